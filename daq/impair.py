"""Noise, quantization and faults, on any source."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, model_validator

from .block import Block, Channel, Gap, Idle, Item, split_at_gaps
from .model import HOUR_S, Duration, Fraction, Model, suggestion
from .source import Source, Wrapper

MEASURE_S = 10.0
HEADROOM = 3.0  # of the first seconds' peak, for a range that is not set
_CHUNK = 8192


class Tone(Model):
    frequency_hz: PositiveFloat
    amplitude: NonNegativeFloat


class Impairments(Model):
    """What to do to the signal. Levels are in its unit; channels go by name, or by number from 0."""

    snr_db: float | None = Field(default=None, ge=-100, le=300)
    noise_density: NonNegativeFloat | None = None
    bits: int | None = Field(default=None, ge=1, le=32)
    clip: PositiveFloat | None = None
    tones: tuple[Tone, ...] = ()
    drift_per_hour: float = 0.0
    dropout_share: Fraction = 0.0
    dropout: Duration = Field(default=1.0, gt=0)
    dead: tuple[int | str, ...] = ()
    channels: tuple[int | str, ...] = ()
    signal_rms: PositiveFloat | None = None
    full_scale: PositiveFloat | None = None
    seed: NonNegativeInt = 0

    @model_validator(mode="after")
    def _one_noise(self) -> Self:
        if self.snr_db is not None and self.noise_density is not None:
            raise ValueError("Noise is set twice. Keep either snr_db or noise_density.")
        return self

    @property
    def active(self) -> bool:
        return bool(self.model_dump(exclude_defaults=True).keys() - {"seed", "signal_rms", "full_scale"})


_NONE = Impairments()


def chosen_or_all(chosen: tuple[int | str, ...], channels: tuple[Channel, ...]) -> list[int]:
    return channel_indices(chosen, channels) or list(range(len(channels)))


@dataclass(frozen=True)
class Levels:
    """Each channel's offset, rms and peak about the offset over a source's first seconds, and their start."""

    start: float
    offset: list[float]
    rms: list[float]
    peak: list[float]

    @classmethod
    def measure(cls, samples: NDArray[np.floating], rate_hz: float, start: float) -> Self:
        samples = np.nan_to_num(samples[: max(2, round(MEASURE_S * rate_hz))].astype(float))
        offset = samples.mean(axis=0)
        peak = np.abs(samples - offset).max(axis=0)
        return cls(start, offset.tolist(), samples.std(axis=0).tolist(), peak.tolist())


def channel_indices(wanted: tuple[int | str, ...], channels: tuple[Channel, ...]) -> list[int]:
    """Where the channels that a user named, or numbered from 0, stand."""
    names, known = [channel.name for channel in channels], _places(channels)
    for name in map(str, wanted):
        if name.casefold() not in known:
            raise ValueError(f"There is no channel {name!r}. {suggestion(name, names)}")
    return [known[str(name).casefold()] for name in wanted]


def present(chosen: tuple[int | str, ...], channels: tuple[Channel, ...]) -> list[int]:
    """As `chosen_or_all`, but without those that are not there."""
    known = _places(channels)
    return (
        [known[name] for each in chosen if (name := str(each).casefold()) in known]
        if chosen
        else list(range(len(channels)))
    )


def _places(channels: tuple[Channel, ...]) -> dict[str, int]:
    return {str(i): i for i in range(len(channels))} | {each.name.casefold(): i for i, each in enumerate(channels)}


@lru_cache(maxsize=4)
def _chunk(seed: int, index: int, width: int) -> NDArray[np.float64]:
    return np.random.default_rng([seed, 0, index % 2**63]).standard_normal((_CHUNK, width))


def _noise(seed: int, first: int, count: int, width: int) -> NDArray[np.float64]:
    """Unit noise as a function of the sample's place in time, so neither block size nor a restart matters."""
    chunks = [_chunk(seed, i, width) for i in range(first // _CHUNK, (first + count - 1) // _CHUNK + 1)]
    return np.concatenate(chunks)[first % _CHUNK :][:count]


def impair(block: Block, how: Impairments, levels: Levels) -> Iterator[Block | Gap]:
    """The block after the impairments, in the order that a measuring chain would add them."""
    samples = block.samples.astype(float)
    count, width = samples.shape
    first = round(block.start * block.rate_hz + 1e-3)
    time_s = (first - round(levels.start * block.rate_hz + 1e-3) + np.arange(count)) / block.rate_hz
    for tone in how.tones:
        samples += tone.amplitude * np.sin(2 * np.pi * tone.frequency_hz * time_s)[:, None]
    if how.drift_per_hour:
        samples += how.drift_per_hour / HOUR_S * time_s[:, None]
    samples[:, channel_indices(how.dead, block.channels)] = 0.0
    if how.snr_db is not None:
        rms = how.signal_rms or np.array(levels.rms)
        samples += rms * 10 ** (-how.snr_db / 20) * _noise(how.seed, first, count, width)
    if how.noise_density:
        samples += how.noise_density * np.sqrt(block.rate_hz / 2) * _noise(how.seed, first, count, width)
    if how.clip:
        samples = samples.clip(-how.clip, how.clip)
    if how.bits:
        centre = 0.0 if how.full_scale else np.array(levels.offset)
        span = how.full_scale or HEADROOM * np.maximum(levels.peak, np.finfo(np.float32).tiny)
        half = 2 ** (how.bits - 1)
        samples = centre + (np.floor((samples - centre) / span * half).clip(-half, half - 1) + 0.5) * span / half
    kept = channel_indices(how.channels, block.channels) or list(range(width))
    block = replace(block, samples=samples[:, kept], channels=tuple(block.channels[i] for i in kept))
    if not how.dropout_share:
        yield block
        return
    slots, slot_of = np.unique(time_s // how.dropout, return_inverse=True)
    draws = np.array([np.random.default_rng([how.seed, 1, int(slot) % 2**63]).random() for slot in slots])
    yield from split_at_gaps(block, (draws < how.dropout_share)[slot_of], "injected dropout")


class Impaired(Wrapper):
    """Applies `impairments`, and then each of `changes` from its time on. `levels` are measured unless given."""

    def __init__(
        self,
        source: Source,
        impairments: Impairments,
        levels: Levels | None = None,
        on_levels: Callable[[Levels], None] = lambda levels: None,
    ) -> None:
        super().__init__(source)
        self.impairments, self.levels, self._on_levels = impairments, levels, on_levels
        self.changes: list[tuple[float, Impairments]] = []

    def __iter__(self) -> Iterator[Item]:
        heard: list[Block] = []
        held: list[Item] = []  # what waits for the levels
        for item in self.source:
            if isinstance(item, Block) and heard and len(item.channels) != len(heard[0].channels):
                self._measure(heard)
                yield from self._release(held)
            if isinstance(item, Block) and self.levels and len(self.levels.rms) != len(item.channels):
                self.levels = None
            if isinstance(item, Block) and not self.levels:
                heard.append(item)
                if sum(len(block.samples) for block in heard) >= MEASURE_S * item.rate_hz:
                    self._measure(heard)
            if isinstance(item, Idle) and not item.take_ended:
                yield item
                continue
            held.append(item)
            if self.levels or not any(self._due(each).active for each in held):
                yield from self._release(held)
        if held:
            self._measure(heard)
            yield from self._release(held)

    def _due(self, item: Item) -> Impairments:
        if not isinstance(item, Block):
            return _NONE
        return next((how for at, how in reversed(self.changes) if at <= item.start + 1e-4), self.impairments)

    def _measure(self, heard: list[Block]) -> None:
        self.levels = Levels.measure(
            np.concatenate([block.samples for block in heard]), heard[0].rate_hz, heard[0].start
        )
        self._on_levels(self.levels)
        heard.clear()

    def _release(self, held: list[Item]) -> Iterator[Item]:
        while held:
            how = self._due(item := held.pop(0))
            yield from (
                impair(item, how, self.levels) if how.active and self.levels and isinstance(item, Block) else [item]
            )
