"""The last minute of samples, made ready to be shown."""

from dataclasses import dataclass

import numpy as np

from ...analysis.spectra.fourier import spectrogram, welch
from ...analysis.spectra.health import is_clipped
from ...analysis.spectra.prepare import MIN_SAMPLES
from ...daq import Block
from ...daq.impair import present

WAVEFORM_S, MEMORY_S = 8.0, 60.0
_MOST_SAMPLES, _BUCKETS = 2**15, 512


@dataclass(frozen=True, eq=False)
class Trace:
    """`envelope` is (channels, points): the lowest and highest of each short span, at `seconds` before `end`."""

    end: float
    names: list[str]
    unit: str
    seconds: np.ndarray
    envelope: np.ndarray
    rms: np.ndarray
    clipped: list[bool]
    frequency_hz: np.ndarray
    decibels: np.ndarray
    picture: np.ndarray
    picture_s: float


def extend(held: Block | None, block: Block) -> Block:
    """The latest samples that follow one another."""
    if held and block.follows(held):
        start = block.start - len(held.samples) / block.rate_hz
        samples = np.concatenate([held.samples, block.samples])
        block = Block(samples, block.rate_hz, start, held.first_sample, block.channels, block.slow)
    return block.part(max(0, len(block.samples) - min(_MOST_SAMPLES, round(MEMORY_S * block.rate_hz))))


def trace(held: Block, channels: tuple[int | str, ...]) -> Trace | None:
    if len(held.samples) < MIN_SAMPLES or not (columns := present(channels, held.channels)):
        return None
    samples, rate_hz = np.nan_to_num(held.samples[:, columns]), held.rate_hz
    shown = min(len(samples), round(WAVEFORM_S * rate_hz))
    size = max(1, round(WAVEFORM_S * rate_hz) // _BUCKETS)
    # Spans are tied to sample numbers, so that the picture does not shimmer as it moves.
    spare = (held.first_sample + len(samples)) % size
    recent = samples[: len(samples) - spare][-(max(1, (shown - spare) // size) * size) :].T
    spans = (recent - recent.mean(axis=1, keepdims=True)).reshape(len(columns), -1, size)
    envelope = np.stack([spans.min(axis=2), spans.max(axis=2)], axis=2).reshape(len(columns), -1)
    seconds = (np.arange(envelope.shape[1]) - envelope.shape[1]) * size / 2 / rate_hz - spare / rate_hz
    frequency_hz, density = welch(samples, rate_hz, min(len(samples) / 3, 2048) / rate_hz, most=12)
    picture = spectrogram(samples[:, :2], rate_hz, min(len(samples) / 4, 512) / rate_hz)[1]
    return Trace(
        held.end,
        [held.channels[i].name for i in columns],
        held.channels[columns[0]].unit,
        seconds,
        envelope,
        recent.std(axis=1),
        [is_clipped(each) for each in recent],
        frequency_hz[1:],
        10 * np.log10(density.mean(axis=1)[1:] + 1e-30),
        10 * np.log10(picture + 1e-30),
        len(samples) / rate_hz,
    )
