"""A scenario's vibration, as a source."""

from collections.abc import Iterator
from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray

from ..daq import Block, Channel, Schedule, Source
from ..daq.model import HOUR_S
from .beam import Floats
from .scenario import Scenario, Truth

FRAME_S = 20.0
THERMOMETER_NOISE_K = 0.05
LOAD_CELL_NOISE_N = 5.0
_MACHINE_SWINGS_S = (7.0, 29.0)  # a radian of each swing in a machine's speed
_KNOTS_S = np.linspace(0, HOUR_S, 13)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _ring(
    state: NDArray[np.complex128],
    poles: NDArray[np.complex128],
    glides: NDArray[np.complex128],
    drives: Floats,
    forces: NDArray[np.float32],
) -> Floats:
    """Modal responses, (modes, samples), while each pole turns by its glide a sample. Updates `state`."""
    out = np.empty((len(state), len(forces)))
    for m in range(0, len(state), 2):  # two at a time, since each step waits on the one before
        k = min(m + 1, len(state) - 1)
        y, z, p, q, g, h, a, b = (state[m], state[k], poles[m], poles[k], glides[m], glides[k], drives[m], drives[k])
        for n in range(len(forces)):
            p, q = p * g, q * h
            y, z = p * y + a * forces[n, 0], q * z + b * forces[n, 1]
            out[m, n], out[k, n] = y.imag, z.imag
        state[m], state[k] = y, z
    return out


def _traffic(count: int, rate_hz: float, rng: np.random.Generator) -> Floats:
    """The level of the forces as vehicles of random weight cross, about one in eight seconds."""
    time_s = np.arange(count) / rate_hz
    arrivals = rng.uniform(0, time_s[-1], rng.poisson(time_s[-1] / 8))
    weights = rng.lognormal(0, 0.5, len(arrivals))
    return 0.35 + np.exp(-((np.subtract.outer(time_s, arrivals) / 1.2).clip(-9, 9) ** 2)) @ weights


@dataclass(frozen=True, eq=False)
class Hour:
    """One hour's truth every five minutes and at onsets, each mode's level (0 if unexcited), and any machine's tone."""

    knots_s: Floats
    truth: Truth
    levels: Floats
    tone_hz: float | None

    def frequencies_hz(self, at_s: float) -> Floats:
        knot, share = divmod(np.interp(at_s, self.knots_s, np.arange(len(self.knots_s)) * (1 - 1e-9)), 1)
        before, after = self.truth.frequencies_hz[int(knot) : int(knot) + 2]
        return before + share * (after - before)


class Simulation(Source):
    """Simulates the spans that `schedule` asks for, from `after` on. `scenario` may be replaced as it runs."""

    def __init__(
        self,
        scenario: Scenario | None = None,
        schedule: Schedule | None = None,
        block_s: float = FRAME_S,
        after: float = -np.inf,
    ) -> None:
        self.scenario = scenario = scenario or Scenario()
        self._schedule, self._block_s, self._after = schedule or Schedule(), block_s, after
        structure, counts = scenario.structure, scenario.mode_counts()
        shapes = np.vstack([plane[:n] for plane, n in zip(structure.pickup(), counts, strict=True)])
        self.shapes = shapes * structure.signal_rms / max(np.sqrt((shapes**2).sum(axis=0).mean()), 1e-9)
        self.damping_ratios = np.random.default_rng([scenario.seed, 4]).uniform(*structure.damping, len(shapes))
        self.channels = tuple(Channel(f"a{i + 1}") for i in range(shapes.shape[1]))

    def hour(self, index: int) -> Hour:
        how = self.scenario.excitation
        onsets_s = [(each.start - before_s) % HOUR_S for each in self.scenario.damage for before_s in (1e-3, 0)]
        knots_s = np.union1d(_KNOTS_S, onsets_s).clip(max=HOUR_S - 1e-3)
        truth = self.scenario.truth(index * HOUR_S + knots_s)
        rng = np.random.default_rng([self.scenario.seed, 5, index])
        modes = len(self.shapes)
        levels = np.exp(how.variation * (rng.normal() + rng.normal(size=modes) / 2 - how.variation))
        levels *= rng.random(modes) >= how.unexcited_share
        tone_hz = rng.choice(truth.frequencies_hz[0, : truth.main_modes]) + rng.choice([-1, 1]) * how.machine_offset_hz
        return Hour(knots_s, truth, levels, float(tone_hz) if rng.random() < how.machine_share else None)

    def __iter__(self) -> Iterator[Block]:
        rate_hz, origin = self.scenario.rate_hz, self.scenario.start.timestamp()
        length, step = self._schedule.in_samples(rate_hz)
        end = 2**62 if self.scenario.duration is None else round(self.scenario.duration * rate_hz)
        first = round(max(self._after - origin, 0) * rate_hz)
        if length == step:
            yield from self._span(first, end)
            return
        for start in range(-(-first // step) * step, end, step):
            yield from self._span(start, min(start + length, end))

    def _span(self, first: int, last: int) -> Iterator[Block]:
        """One continuous stretch, begun in the steady state."""
        rate_hz = self.scenario.rate_hz
        rng = np.random.default_rng([self.scenario.seed, 6, first])
        state, key, hour = None, None, None
        while first < last:
            index, at_s = divmod(first / rate_hz + 1e-7, HOUR_S)
            if hour is None or key != (index, id(self.scenario)):
                key, hour = (index, id(self.scenario)), self.hour(int(index))
            if state is None:
                state = hour.levels * (rng.normal(size=len(self.shapes)) + 1j * rng.normal(size=len(self.shapes)))
            count = min(last - first, max(1, round(min(FRAME_S, HOUR_S - at_s) * rate_hz)))
            if (how := self.scenario.excitation).tap_every:
                period = max(1, round(how.tap_every * rate_hz))
                wait = (period // 10 - first) % period
                state += how.tap_strength * (wait == 0) * rng.uniform(0.5, 1)
                count = min(count, wait or period)
            samples = self._frame(hour, at_s, count, state, rng)
            start = self.scenario.start.timestamp() + first / rate_hz
            block = Block(
                samples, rate_hz, start, first, self.channels, self._slow(hour, at_s + count / rate_hz / 2, rng)
            )
            yield from block.split(max(1, round(self._block_s * rate_hz)))
            first += count
            self.progress = self.scenario.duration and first / rate_hz / self.scenario.duration

    def _frame(
        self, hour: Hour, at_s: float, count: int, state: NDArray[np.complex128], rng: np.random.Generator
    ) -> Floats:
        rate_hz, structure = self.scenario.rate_hz, self.scenario.structure
        turn = 2 * np.pi * (1j * np.sqrt(1 - self.damping_ratios**2) - self.damping_ratios) / rate_hz
        before, after = hour.frequencies_hz(at_s), hour.frequencies_hz(at_s + (count - 1) / rate_hz)
        poles = np.exp(turn * before)
        forces = rng.standard_normal((count, 2), np.float32)
        if structure.has_traffic:
            forces *= _traffic(count, rate_hz, rng)[:, None]
        drives = hour.levels * np.sqrt(2 * (1 - np.abs(poles) ** 2))
        samples = _ring(state, poles, np.exp(turn * (after - before) / count), drives, forces).T @ self.shapes
        noise_rms = structure.signal_rms * self.scenario.excitation.noise_ratio
        samples += noise_rms * rng.standard_normal(samples.shape, np.float32)
        if hour.tone_hz:
            time_s = at_s + np.arange(count) / rate_hz
            ahead_s = sum(np.sin(time_s / each) * each for each in _MACHINE_SWINGS_S) / len(_MACHINE_SWINGS_S)
            phase = 2 * np.pi * hour.tone_hz * (time_s + self.scenario.excitation.machine_wander * ahead_s)
            samples += np.outer(np.sin(phase), self.shapes.sum(axis=0) / 3)
        return samples

    def _slow(self, hour: Hour, at_s: float, rng: np.random.Generator) -> dict[str, float]:
        temperature = np.interp(at_s, hour.knots_s, hour.truth.temperature_c) + rng.normal() * THERMOMETER_NOISE_K
        load = np.interp(at_s, hour.knots_s, hour.truth.load_n) + rng.normal() * LOAD_CELL_NOISE_N
        has_load = "slip" in self.scenario.structure.suffers
        return {"temperature": float(temperature)} | ({"load": float(load)} if has_load else {})
