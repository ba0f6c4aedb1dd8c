"""Measuring the path from an output back to the inputs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import signal

from ..block import STANDARD_GRAVITY, Block, Channel, Gap
from ..source import Source
from .config import NI
from .source import NISource

MEASURE_S = 6.0
_LEVEL = 0.1  # of the output's limit, rms


@dataclass(frozen=True)
class Path:
    """One input. `noise_rms` is what the test signal does not explain, and `coherence` the share that it does."""

    channel: str
    gain: float
    delay_s: float
    noise_rms: float
    coherence: float


@dataclass
class _Samples(Source):
    block: Block

    def __iter__(self) -> Iterator[Block]:
        yield self.block


def check_loop(config: NI) -> list[Path]:
    """Plays band-limited noise and compares it with what comes back. The delay is timed by this computer."""
    if config.output is None:
        raise ValueError("Nothing is driven unless the settings name an output. Add an [ni.output] table.")
    output, rate_hz = config.output, config.rate_hz
    count = round((config.settling + output.ramp + MEASURE_S + 5) * rate_hz)
    band = signal.butter(8, [0.04, 0.6], "bandpass", output="sos")
    sent = signal.sosfilt(band, np.random.default_rng(0).normal(size=count))
    sent *= _LEVEL * output.limit_v * 1000 / output.mv_per_g * STANDARD_GRAVITY / sent.std()
    channels = tuple(map(Channel, output.physical))
    source = NISource(config, _Samples(Block(np.tile(sent[:, None], len(channels)), rate_hz, 0.0, 0, channels)))
    blocks = []
    with source:
        assert source.player
        for item in source:
            if isinstance(item, Gap):
                raise ValueError(f"The check was interrupted: {item.cause}. Run it again.")
            if isinstance(item, Block) and item.start > source.player.started + output.ramp:
                blocks.append(item)
    back = np.concatenate([block.samples for block in blocks])[: round(MEASURE_S * rate_hz)]
    elapsed_s = blocks[0].start - source.player.started
    return [_compare(name, sent, column, rate_hz, elapsed_s) for name, column in zip(config.names, back.T, strict=True)]


def _compare(name: str, sent: np.ndarray, back: np.ndarray, rate_hz: float, elapsed_s: float) -> Path:
    lag = int(np.abs(signal.correlate(sent, back, "valid")).argmax())
    # A short filter takes up the fraction of a sample, and any ripple, that a plain lag leaves.
    taps = np.lib.stride_tricks.sliding_window_view(np.pad(sent, 32)[lag : lag + len(back) + 64], 65)
    explained = taps @ np.linalg.lstsq(taps, back)[0]
    coherence = float(explained.var() / max(back.var(), 1e-300))
    gain = float(explained.std() / taps[:, 32].std())
    return Path(
        name, gain, elapsed_s - lag / rate_hz if coherence > 0.2 else np.nan, float((back - explained).std()), coherence
    )
