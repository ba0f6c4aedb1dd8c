"""What the modes so far leave of a record's spans: its noise, and where further modes may be."""

from collections.abc import Iterator

import numpy as np
from scipy import fft, special

from ..arrays import Floats
from ..modal.modes import MOST_DAMPING
from ..spectra.fourier import power
from ..spectra.prepare import Signal
from .ringing import Ringing, Spans

LEAST_CYCLES = 4
_DYNAMIC_RANGE = 1e-7  # of power: no sensor is linear beyond this


class Residual:
    """`pieces` are the spans' samples, each channels × samples, and `spans` their transforms."""

    def __init__(self, signal: Signal, spans: list[slice]) -> None:
        pieces, self._lost = [signal.samples[:, span] for span in spans], [signal.lost[:, span] for span in spans]
        self.pieces = [piece - piece.mean(axis=1, keepdims=True, dtype=float) for piece in pieces]
        self.lengths = np.array([piece.shape[1] for piece in pieces])
        least = min(40 * np.pi / self.lengths.sum(), np.pi / 2)  # a band of noise has 20 bins or more
        self._knots = np.r_[0, np.pi]
        for knot in np.r_[np.linspace(0, np.pi, 17), np.pi / 16 * 0.6 ** np.arange(1, 12)]:
            if np.abs(self._knots - knot).min() >= least:
                self._knots = np.sort(np.r_[self._knots, knot])
        self.subtract([])

    def subtract(self, modes: list[Ringing]) -> None:
        """Takes the modes out, and measures each channel's noise in the rest. The modes fill in lost samples."""
        self._rest, exponents = [], np.array([mode.exponent for mode in modes], complex)
        shape = len(modes), len(self.lengths), len(self.pieces[0])
        initial = np.reshape([mode.initial(self.lengths) for mode in modes], shape)
        for piece, lost, amplitudes in zip(self.pieces, self._lost, initial.transpose(1, 2, 0), strict=True):
            block = int(np.sqrt(piece.shape[1])) + 1
            coarse, fine = (np.exp(np.outer(step * np.arange(block), exponents)) for step in (block, 1))
            rest = piece - 2 * (amplitudes[:, None] * coarse @ fine.T).real.reshape(len(piece), -1)[:, : piece.shape[1]]
            rest -= rest.mean(axis=1, keepdims=True)
            if modes:
                piece -= rest * lost
            self._rest.append(rest * ~lost)
        self.spans = Spans.of(self.pieces)
        powers = power(Spans.of(self._rest).values)
        bands = np.searchsorted(self._knots[1:-1], np.concatenate([2 * np.pi * fft.rfftfreq(n) for n in self.lengths]))
        floors = np.array([np.median(powers[bands == k], axis=0) for k in range(len(self._knots) - 1)]) / np.log(2)
        self._floors = np.log(floors.T + _DYNAMIC_RANGE * power(self.spans.values).mean(axis=0)[:, None] + 1e-30)

    def explained(self) -> float:
        whole, rest = (  # as blocks × channels, and so without any drift
            np.array([block.var(axis=1) for block in np.array_split(np.hstack(each), 32, axis=1)])
            for each in (self.pieces, self._rest)
        )
        above = whole.mean(axis=0) - np.quantile(rest, 0.25, axis=0)
        return float(np.max((whole - rest).mean(axis=0) / above.clip(1e-30)))

    def noise(self, angles: Floats) -> Floats:
        """As channels × angles."""
        return np.exp([np.interp(angles, (self._knots[1:] + self._knots[:-1]) / 2, each) for each in self._floors])

    def candidates(self, modes: list[Ringing]) -> Iterator[Ringing]:
        """Peaks of filters matched to each rate of decay, the high and narrow first."""
        longest, channels = self.lengths.max(), len(self._floors)
        rates = np.exp(np.arange(np.log(1 / longest), np.log(MOST_DAMPING * np.pi), np.log(3)))
        tried: list[tuple[float, float]] = []
        for _, rate, angle in sorted((peak for each in rates for peak in self._peaks(each, modes)), reverse=True):
            if all(abs(angle - other) > 3 * min(rate, wide) + rate for wide, other in tried):
                tried.append((rate, angle))
                amplitudes = np.zeros((len(self.lengths), channels), complex)
                yield Ringing(complex(-rate, angle), amplitudes, np.zeros((channels, channels), complex))

    def _peaks(self, rate: float, modes: list[Ringing]) -> Iterator[tuple[float, float, float]]:
        """Of one filter: just after the taps, and throughout for modes that they missed. As rank, rate and angle."""
        longest = self.lengths.max()
        size = fft.next_fast_len(int(min(longest, 5 / rate)), real=True)
        angles, time = 2 * np.pi * fft.rfftfreq(2 * size), rate * np.arange(size)
        window, noise = np.exp(-time) * -np.expm1(-4 * time), self.noise(angles)  # it skips the tap itself
        for mode in modes:
            if mode.free < 0.999:
                bell = (1 + rate / mode.rate) / ((angles - mode.angle) ** 2 + (mode.rate + rate) ** 2)
                noise += np.outer(mode.ambient.diagonal().real, bell)
        outputs = []
        for rest in self._rest:
            part = window[: rest.shape[1]]
            segments = rest[:, : rest.shape[1] // len(part) * len(part)].reshape(len(rest), -1, len(part))
            spectra = power(fft.rfft((segments * part).astype(np.float32), 2 * size))
            outputs.append(np.einsum("csk,ck->sk", spectra, 2 / (part @ part) / noise))
        allowed = (angles > max(rate / 2 / MOST_DAMPING, 2 * np.pi * LEAST_CYCLES / longest)) & (angles < 3.1)
        for rows in (np.array([each[0] for each in outputs]), np.vstack(outputs)):
            total, freedom = rows.sum(axis=0), 2 * len(rows) * len(noise)
            excess = total - max(special.chdtri(freedom, 0.1 / longest), freedom + 4 * len(rows))
            highest = (total > np.roll(total, 1)) & (total >= np.roll(total, -1))
            for k in np.flatnonzero(allowed & highest & (excess > 0)):
                yield excess[k] / np.sqrt(rate * len(rows)), rate, angles[k]
