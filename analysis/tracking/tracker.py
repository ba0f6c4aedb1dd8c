"""Following modes from record to record.

The environment moves all modes at once, each by its own *sensitivity* times one common shift. So the shift that
explains the most modes is found first, and then modes go to tracks by frequency, shape, damping and level.
Every mode seen gets a track, so that one that comes and goes is not mistaken for its neighbour.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..modal.modes import Mode

MOST_FOLLOWED = 16
_CLUTTER = 3.0  # stray modes for each unit of log frequency
_SHIFT = 0.01
_LEAST_SCATTER, _UNSEEN_SCATTER = 0.001, 0.03
_ESTABLISHED_HITS = 8
_REFIND_HITS = 3
_REPLACED_AFTER = 6
_MEMORY = 0.1


@dataclass
class Track:
    """`scatter` is that of `log_frequency` about the common shift. `shape` and `log_rms` are NaN where unknown."""

    id: int
    log_frequency: float
    sensitivity: float
    scatter: float = 0.012
    shape: list[float] = field(default_factory=list)
    log_damping: float = 0.0
    log_rms: float = 0.0
    sensitivity_weight: float = 1e-4
    hits: int = 0
    age: int = 0
    missing: int = 0

    @property
    def presence(self) -> float:
        """The share of records that showed it, up to its last sighting."""
        return self.hits / max(1, self.age - self.missing)

    @property
    def rewired(self) -> bool:
        """Whether it was last seen by other sensors, so that its level is unknown and its shape only a hint."""
        return bool(np.isnan(self.log_rms))

    def see(self, mode: Mode, shift: float, teach: bool) -> None:
        miss, variance = (
            np.log(mode.frequency_hz) - self.log_frequency,
            (mode.frequency_std_hz / mode.frequency_hz) ** 2,
        )
        pace = max(_MEMORY, 1 / (self.hits + 1))
        if self.hits and teach:
            self.sensitivity_weight = 0.99 * self.sensitivity_weight + shift**2
            self.sensitivity += shift * miss / (self.sensitivity_weight + 100 * self.scatter**2)
            self.scatter = max(_LEAST_SCATTER, np.sqrt(self.scatter**2 + pace * (miss**2 - self.scatter**2)))
        self.log_frequency += miss * (max(0.3, self.scatter**2 / (self.scatter**2 + variance)) if teach else 1)
        old = np.array(self.shape) if self.shape and not self.rewired else mode.shape
        self.shape = (old + pace * (mode.shape * np.sign(mode.shape @ old) - old)).tolist()
        self.log_damping += pace * (np.log(mode.damping_ratio) - self.log_damping)
        log_rms = float(np.log(mode.rms))
        self.log_rms = log_rms if self.rewired else self.log_rms + pace * (log_rms - self.log_rms)
        self.hits, self.missing = self.hits + 1, 0


@dataclass
class Tracker:
    """Its whole state is plain data. `followed` are the tracks to judge, by rising frequency when chosen."""

    tracks: list[Track] = field(default_factory=list)
    followed: list[int] = field(default_factory=list)
    named: bool = False
    next_id: int = 0
    first_records: list[list[float]] = field(default_factory=list)  # for the bridge paper's tracker

    def name(self, frequencies_hz: Sequence[float]) -> None:
        """Follows the modes near these frequencies, and no others. One that has a track keeps it."""
        free, kept = list(self.tracks), []
        for hz in sorted(frequencies_hz):
            near = [t for t in free if abs(t.log_frequency - np.log(hz)) < _UNSEEN_SCATTER]
            track = min(
                near, key=lambda t: (t.id not in self.followed, abs(t.log_frequency - np.log(hz))), default=None
            )
            free = [t for t in free if t is not track]
            kept.append(track or self._add(hz, min(frequencies_hz), _UNSEEN_SCATTER))
        self.followed, self.first_records = [track.id for track in kept], []
        self.named = bool(self.followed)

    @property
    def followed_tracks(self) -> list[Track]:
        return [track for key in self.followed for track in self.tracks if track.id == key]

    def choose_anew(self) -> None:
        """Follows the steady modes, whichever were named."""
        self.named = False
        if any(track.hits for track in self.tracks):
            self._choose()

    def rewire(self, was: Sequence[int | None]) -> None:
        """Goes on with other sensors. `was` has each one's earlier place in the shapes, or None if it is new."""
        for track in self.tracks:
            track.shape = [np.nan if place is None else track.shape[place] for place in was] if track.shape else []
            track.log_rms = np.nan

    def restart(self) -> None:
        """Keeps only where the followed modes are, as after a repair."""
        self.tracks = [
            Track(t.id, t.log_frequency, t.sensitivity, _UNSEEN_SCATTER) for t in self.tracks if t.id in self.followed
        ]

    def update(
        self, modes: Sequence[Mode], learning: bool, trusted: NDArray[np.bool_] | None = None
    ) -> dict[int, Mode]:
        """Gives each mode a track's id. `trusted` marks the channels whose part of a shape can be believed."""
        if not modes:
            return {}
        unlike = self._unlikeness(modes, trusted)
        shift, pairs = self._match(modes, unlike)
        for track in self.tracks:
            track.log_frequency += track.sensitivity * shift
            track.age, track.missing = track.age + 1, track.missing + 1
        found = {}
        for index, mode in enumerate(modes):
            track = self.tracks[pairs[index]] if index in pairs else self._add(mode.frequency_hz, modes[0].frequency_hz)
            track.age = max(track.age, 1)
            track.see(mode, shift, teach=track.hits > 0)
            found[track.id] = mode
        self._refind(found, trusted)
        self.tracks = [t for t in self.tracks if t.id in self.followed or t.missing <= min(3 * t.hits + 2, 72)]
        if learning and not self.named:
            self._choose()
        return found

    def _add(self, frequency_hz: float, lowest_hz: float, scatter: float = Track.scatter) -> Track:
        """A new track, as sensitive as its nearest steady neighbour, or else as a tensioned beam's mode."""
        log_frequency = float(np.log(frequency_hz))
        steady = [track for track in self.tracks if track.hits >= _ESTABLISHED_HITS]
        nearest = min(steady, key=lambda track: abs(track.log_frequency - log_frequency), default=None)
        sensitivity = nearest.sensitivity if nearest else (frequency_hz / lowest_hz) ** -0.4
        self.tracks.append(Track(self.next_id, log_frequency, sensitivity, scatter))
        self.next_id += 1
        return self.tracks[-1]

    def _unlikeness(self, modes: Sequence[Mode], trusted: NDArray[np.bool_] | None) -> Floats:
        """How little each mode resembles each track apart from frequency, in log likelihood."""
        shapes = np.array([mode.shape for mode in modes])
        known = np.array([track.shape or shapes[0] for track in self.tracks]).reshape(-1, shapes.shape[1])
        use = np.isfinite(known) & (True if trusted is None else trusted)
        known = np.where(use, known, 0)
        norms = (known**2).sum(axis=1, keepdims=True) * (use @ shapes.T**2)
        mac = np.where(use.any(axis=1, keepdims=True), (known @ shapes.T) ** 2 / np.maximum(norms, 1e-300), 1)
        own = np.array([(t.log_damping, t.log_rms, t.hits > 0) for t in self.tracks]).reshape(-1, 3)
        damping = own[:, :1] - np.log([mode.damping_ratio for mode in modes])
        level = np.nan_to_num(own[:, 1:2] - np.log([mode.rms for mode in modes]))
        cost = (
            np.where(np.isnan(own[:, 1:2]), 1, 8) * (1 - mac) + np.minimum(damping**2, 3) + np.minimum(level**2 / 2, 6)
        )
        # A named mode that was never seen prefers the strongest one near it.
        return np.where(own[:, 2:] > 0, cost, np.minimum((level - level.min(initial=np.inf)) / 2, 1.5))

    def _match(self, modes: Sequence[Mode], unlike: Floats) -> tuple[float, dict[int, int]]:
        """The common shift, and the track (by position) of each mode that has one."""
        if not self.tracks:
            return 0.0, {}
        table = [
            (t.log_frequency, t.sensitivity, t.scatter, t.missing, (t.hits + 1) / (t.age + 2)) for t in self.tracks
        ]
        log_frequency, sensitivity, scatter, missing, chance = np.array(table).T[..., None]
        chance = np.where([[t.id in self.followed] for t in self.tracks], np.maximum(chance, 0.8), chance).clip(
            max=0.97
        )
        offsets = np.log([mode.frequency_hz for mode in modes]) - log_frequency
        noise = np.array([(mode.frequency_std_hz / mode.frequency_hz) ** 2 for mode in modes])
        variance = scatter**2 * (1 + 0.3 * np.minimum(missing, 10)) + noise

        def gains(shifts: Floats) -> Floats:
            moved = sensitivity * shifts[:, None, None]
            spread = variance + (0.1 * moved) ** 2
            density = 0.375 / np.sqrt(spread) * (1 + (offsets - moved) ** 2 / spread / 4) ** -2.5
            return np.log(density / _CLUTTER * chance / (1 - chance)) - unlike + 0.5

        proposals = offsets / np.maximum(sensitivity, 0.1)
        best = np.argsort((unlike - 3 * chance + 10 * np.abs(proposals)).ravel())[:24]
        shifts = np.append(proposals.ravel()[best].clip(-0.5, 0.5), 0.0)
        support = gains(shifts).max(axis=2).clip(0).sum(axis=1) - np.log1p((shifts / _SHIFT) ** 2)
        gain = gains(shifts[[support.argmax()]])[0].clip(0)
        rows, columns = _assign(-gain)
        rows, columns = rows[gain[rows, columns] > 0], columns[gain[rows, columns] > 0]
        weights = sensitivity[rows, 0] / variance[rows, columns]
        shift = weights @ offsets[rows, columns] / (weights @ sensitivity[rows, 0] + 1 / (5 * _SHIFT) ** 2)
        return float(shift), dict(zip(columns.tolist(), rows.tolist(), strict=True))

    def _refind(self, found: dict[int, Mode], trusted: NDArray[np.bool_] | None) -> None:
        """Hands a mode that appeared when a followed one vanished, and resembles it, to that one's track."""
        lost = [
            t
            for t in self.tracks
            if t.id in self.followed and t.hits and t.missing >= _REFIND_HITS and (1 - t.presence) ** t.missing < 1e-3
        ]
        new = [t for t in self.tracks if t.id in found and t.id not in self.followed and t.hits >= _REFIND_HITS]
        if not lost or not new:
            return
        cost = self._unlikeness([found[t.id] for t in new], trusted)[[self.tracks.index(t) for t in lost]]
        cost += [
            [
                ((n.log_frequency - t.log_frequency) / 0.15) ** 2 + 99 * (n.age > t.missing + 1 or n.presence < 0.7)
                for n in new
            ]
            for t in lost
        ]
        for row, column in zip(*_assign(np.minimum(cost, 9)), strict=True):
            if cost[row, column] < 4:
                self.tracks.remove(new[column])
                found[lost[row].id] = found.pop(new[column].id)
                lost[row].age -= lost[row].missing - 1
                lost[row].see(found[lost[row].id], 0.0, teach=False)

    def replaced(self) -> tuple[list[int], list[float]]:
        """Dependable tracks that went silent, and the frequencies of strong modes that came then, too far off."""
        sharp = [
            t for t in self.tracks if t.hits >= _REPLACED_AFTER and t.presence >= 0.85 and t.log_damping < np.log(0.03)
        ]
        pairs = [
            (old, new)
            for old in sharp
            for new in sharp
            if old.id in self.followed
            and old.missing >= _REPLACED_AFTER
            and new.id not in self.followed
            and abs(new.age - old.missing) <= 1
            and new.missing < 3
            and abs(new.log_rms - old.log_rms) < 1
        ]
        return sorted({old.id for old, _ in pairs}), sorted({float(np.exp(new.log_frequency)) for _, new in pairs})

    def _choose(self) -> None:
        age = max(track.age for track in self.tracks)
        grown = [t for t in self.tracks if t.hits and t.hits >= min(_ESTABLISHED_HITS, age) and 3 * t.age >= age]
        # One that merely faded for a while before it vanished is dropped; a steady one is missed.
        grown = [t for t in grown if t.missing < 6 or t.hits >= 12 and t.presence > 0.85]
        steady = [t for t in grown if t.presence >= 0.75] or [t for t in grown if t.presence >= 0.4]
        self.followed = [t.id for t in sorted(steady, key=lambda track: track.log_frequency)[:MOST_FOLLOWED]]


def _assign(cost: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    from scipy.optimize import linear_sum_assignment  # slow to import, and reading a run's state needs none of it

    return linear_sum_assignment(cost)
