"""Finding the modes of free decays: each pass looks in what the modes so far leave unexplained."""

from dataclasses import replace

import numpy as np
from scipy import special

from ..modal.modes import MOST_DAMPING
from ..spectra.prepare import Signal
from .pencil import guess
from .residual import LEAST_CYCLES, Residual
from .ringing import Ringing, fit

_PASSES = 8
_MOST_MODES = 100
_MOST_FAILURES = 12  # in one pass
_FALSE_MODES = 1e-5  # in a record of white noise
_CROWD, _CROWDED_BINS = 3, 30
# Until its close neighbour is fitted, a mode seems to owe much to ambient forces.
FREE, _FREE_AT_FIRST = 0.7, 0.4
_SPLIT_UNDER = 0.95
_PROVISIONAL, _WEAK = 0.4, 0.7  # shares of the evidence needed: before its neighbours are fitted, and after


class Search:
    """`needed` is the evidence that confirms a mode."""

    def __init__(self, signal: Signal, spans: list[slice]) -> None:
        self._left = Residual(signal, spans)
        self.lengths = self._left.lengths
        self.modes: list[Ringing] = []
        freedom = 2 * len(spans) + 2 * len(signal.samples) + 1
        self.needed = float(special.chdtri(freedom, _FALSE_MODES / self.lengths.max()))

    def is_free(self, least: float = _FREE_AT_FIRST) -> bool:
        """Whether the modes so far, or else the strongest, owe this share of their energy to the taps."""
        if len(self.modes) < 3:
            self._add(3 - len(self.modes))
        return sum(mode.shown * (mode.free - least) for mode in self.modes) > 0

    def run(self) -> list[Ringing]:
        self._grow()
        if self._is_crowded():
            alone, self.modes = self.modes, [mode for mode in guess(self._left.pieces) if self._may_be(mode)]
            self._left.subtract(self.modes)
            self._refit(_PROVISIONAL)
            self._grow()
            if self._count(self.modes) <= self._count(alone) + 1:  # one more may be chance
                self.modes = alone
        if sum([self._split(mode) for mode in list(self.modes) if mode.free < _SPLIT_UNDER]):
            self._grow()
        # What a false mode took of a rattle goes back to the noise, which then tells against the next.
        for _ in range(_PASSES):
            count = len(self.modes)
            self._refit(_WEAK)
            self.modes = [mode for mode in self.modes if mode.evidence / mode.inflation > _WEAK * self.needed]
            if len(self.modes) == count:
                break
        return self.modes

    def explained(self) -> float:
        """In the best channel, the share of the energy above the quiet level that the decaying modes account for."""
        self._left.subtract([mode for mode in self.modes if mode.rate > mode.std])
        return self._left.explained()

    def _grow(self) -> None:
        for _ in range(_PASSES):
            self._refit(_WEAK)
            self._left.subtract(self.modes)
            strong = sum(mode.evidence > self.needed for mode in self.modes)
            self._add(_MOST_MODES - len(self.modes))
            self._refit(_PROVISIONAL)
            for parent in sorted(self.modes, key=lambda mode: -mode.shown):
                # A mode that is not quite linear, or not evenly sampled, leaves a crowd of poles on its skirts.
                if len(crowd := [mode for mode in self.modes if mode.hides_under(parent, self.lengths)]) >= _CROWD:
                    self.modes = [mode for mode in self.modes if mode not in crowd]
            if sum(mode.evidence > self.needed for mode in self.modes) <= strong:
                break

    def _is_crowded(self) -> bool:
        """Whether some modes lie within each other's bands."""
        angles = np.sort([mode.angle for mode in self.modes])
        return bool(np.any(np.diff(angles) * self.lengths.max() < 2 * np.pi * _CROWDED_BINS))

    def _count(self, modes: list[Ringing]) -> int:
        return sum(mode.evidence > self.needed * mode.inflation for mode in modes)

    def _split(self, mode: Ringing) -> bool:
        """Tries two poles for one. The beats of a close pair look like ambient forces on a single, wider mode."""
        others, noise = (
            [each for each in self.modes if each is not mode],
            self._left.noise(np.array([mode.angle]))[:, 0],
        )
        half = replace(mode, amplitudes=mode.amplitudes / 2, ambient=0 * mode.ambient)
        first, second = (replace(half, exponent=mode.exponent + mode.rate * (0.6 + way)) for way in (-1j, 1j))
        for _ in range(6):
            first, second = fit(self._left.spans, second, [*others, first], noise), first
            if not self._may_be(first) or first.free < mode.free / 2:
                return False
        if all(each.free > mode.free and each.evidence > self.needed * each.inflation for each in (first, second)):
            self.modes = [*others, first, second]
        return mode not in self.modes

    def _add(self, most: int) -> None:
        known, failures = len(self.modes), 0
        for start in self._left.candidates(self.modes):
            if len(self.modes) - known >= most or failures > _MOST_FAILURES:
                break
            if all(abs(start.angle - m.angle) > 2 * (start.rate + m.rate) for m in self.modes[known:]):
                found = self._fit(start, _PROVISIONAL)
                self.modes, failures = self.modes + found, failures + (not found)

    def _refit(self, least: float) -> None:
        for mode in sorted(self.modes, key=lambda mode: -mode.evidence):
            self.modes.remove(mode)
            self.modes += self._fit(mode, least)

    def _fit(self, start: Ringing, least: float) -> list[Ringing]:
        """The mode, if it has the share `least` of the evidence that one needs."""
        noise, blur = self._left.noise(np.array([start.angle]))[:, 0], 8 / self.lengths.max()
        mode = fit(self._left.spans, start, self.modes, noise)
        if self._may_be(mode) and not 0.4 < (mode.rate + blur) / (start.rate + blur) < 2.5:
            mode = fit(self._left.spans, mode, self.modes, noise)
        usual = np.median([each.rate / each.angle for each in self.modes] or [0]) * start.angle
        if usual > 3 * mode.rate and (mode.evidence < least * self.needed or mode.free < FREE):
            # It may have settled on one chance line of a wider peak.
            wider = fit(self._left.spans, replace(start, exponent=complex(-usual, start.angle)), self.modes, noise)
            mode = max(mode, wider, key=lambda each: each.evidence)
        apart = not any(mode.blends_into(other, self.lengths) for other in self.modes)
        needed = least * self.needed * max(1, mode.inflation / 4)  # unfitted neighbours explain some inflation
        return [mode] if apart and self._may_be(mode) and mode.evidence > needed else []

    def _may_be(self, mode: Ringing) -> bool:
        lowest = 2 * np.pi * LEAST_CYCLES / self.lengths.max()
        return lowest < mode.angle < np.pi - lowest - 2 * mode.rate and mode.rate < 2 * MOST_DAMPING * mode.angle
