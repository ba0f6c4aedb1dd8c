"""Following modes from record to record.

The environment moves all modes at once, each by its own *lean* times one common shift. So the shift that
explains the most modes is found first, and then modes go to tracks by frequency, shape, damping and level.
Every mode seen gets a track, so that one that comes and goes is not mistaken for its neighbour.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from ..arrays import Floats
from ..modal.modes import Mode, mac

MOST_FOLLOWED = 16
_CLUTTER = 3.0  # stray modes for each unit of log frequency
_SHIFT = 0.01
_LEAST_SCATTER = 0.001
_ESTABLISHED_HITS = 8
_REFIND_HITS = 3
_REPLACED_AFTER = 6
_MEMORY = 0.1


@dataclass
class Track:
    """`place`, `damping` and `level` are logarithms. `scatter` is that of `place` about the common shift."""

    id: int
    place: float
    lean: float
    scatter: float = 0.012
    shape: list[float] = field(default_factory=list)
    damping: float = 0.0
    level: float = 0.0
    lean_weight: float = 1e-4
    hits: int = 0
    age: int = 0
    missing: int = 0

    @property
    def presence(self) -> float:
        """The share of records that showed it, up to its last sighting."""
        return self.hits / max(1, self.age - self.missing)

    def see(self, mode: Mode, shift: float, teach: bool) -> None:
        miss, variance = (np.log(mode.frequency_hz) - self.place, (mode.frequency_std_hz / mode.frequency_hz) ** 2)
        pace = max(_MEMORY, 1 / (self.hits + 1))
        if self.hits and teach:
            self.lean_weight = 0.99 * self.lean_weight + shift**2
            self.lean += shift * miss / (self.lean_weight + 100 * self.scatter**2)
            self.scatter = max(_LEAST_SCATTER, np.sqrt(self.scatter**2 + pace * (miss**2 - self.scatter**2)))
        self.place += miss * (max(0.3, self.scatter**2 / (self.scatter**2 + variance)) if teach else 1)
        old = np.array(self.shape) if self.shape else mode.shape
        self.shape = (old + pace * (mode.shape * np.sign(mode.shape @ old) - old)).tolist()
        self.damping += pace * (np.log(mode.damping_ratio) - self.damping)
        self.level += pace * (np.log(mode.rms) - self.level)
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
        """Follows the modes near these frequencies, and no others."""
        self.followed = [self._add(hz, min(frequencies_hz), 0.03).id for hz in sorted(frequencies_hz)]
        self.named = bool(self.followed)

    def update(
        self, modes: Sequence[Mode], learning: bool, trusted: NDArray[np.bool_] | None = None
    ) -> dict[int, Mode]:
        """Gives each mode a track's id. `trusted` marks the channels whose part of a shape can be believed."""
        if not modes:
            return {}
        unlike = self._unlikeness(modes, trusted)
        shift, pairs = self._match(modes, unlike)
        for track in self.tracks:
            track.place += track.lean * shift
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
        """A new track, which leans as its nearest steady neighbour does, or else as a tensioned beam's would."""
        place = float(np.log(frequency_hz))
        steady = [track for track in self.tracks if track.hits >= _ESTABLISHED_HITS]
        nearest = min(steady, key=lambda track: abs(track.place - place), default=None)
        lean = nearest.lean if nearest else (frequency_hz / lowest_hz) ** -0.4
        self.tracks.append(Track(self.next_id, place, lean, scatter))
        self.next_id += 1
        return self.tracks[-1]

    def _unlikeness(self, modes: Sequence[Mode], trusted: NDArray[np.bool_] | None) -> Floats:
        """How little each mode resembles each track apart from frequency, in log likelihood."""
        shapes = np.array([mode.shape for mode in modes])
        known = np.array([track.shape or shapes[0] for track in self.tracks]).reshape(-1, shapes.shape[1])
        use = slice(None) if trusted is None else trusted
        own = np.array([(t.damping, t.level, t.hits > 0) for t in self.tracks]).reshape(-1, 3)
        damping = own[:, :1] - np.log([mode.damping_ratio for mode in modes])
        level = own[:, 1:2] - np.log([mode.rms for mode in modes])
        cost = 8 * (1 - mac(known[:, use], shapes[:, use])) + np.minimum(damping**2, 3) + np.minimum(level**2 / 2, 6)
        # A named mode that was never seen prefers the strongest one near it.
        return np.where(own[:, 2:] > 0, cost, np.minimum((level - level.min(initial=np.inf)) / 2, 1.5))

    def _match(self, modes: Sequence[Mode], unlike: Floats) -> tuple[float, dict[int, int]]:
        """The common shift, and the track (by position) of each mode that has one."""
        if not self.tracks:
            return 0.0, {}
        table = [(t.place, t.lean, t.scatter, t.missing, (t.hits + 1) / (t.age + 2)) for t in self.tracks]
        place, lean, scatter, missing, chance = np.array(table).T[..., None]
        chance = np.where([[t.id in self.followed] for t in self.tracks], np.maximum(chance, 0.8), chance).clip(
            max=0.97
        )
        offsets = np.log([mode.frequency_hz for mode in modes]) - place
        noise = np.array([(mode.frequency_std_hz / mode.frequency_hz) ** 2 for mode in modes])
        variance = scatter**2 * (1 + 0.3 * np.minimum(missing, 10)) + noise

        def gains(shifts: Floats) -> Floats:
            moved = lean * shifts[:, None, None]
            spread = variance + (0.1 * moved) ** 2
            density = 0.375 / np.sqrt(spread) * (1 + (offsets - moved) ** 2 / spread / 4) ** -2.5
            return np.log(density / _CLUTTER * chance / (1 - chance)) - unlike + 0.5

        proposals = offsets / np.maximum(lean, 0.1)
        best = np.argsort((unlike - 3 * chance + 10 * np.abs(proposals)).ravel())[:24]
        shifts = np.append(proposals.ravel()[best].clip(-0.5, 0.5), 0.0)
        support = gains(shifts).max(axis=2).clip(0).sum(axis=1) - np.log1p((shifts / _SHIFT) ** 2)
        gain = gains(shifts[[support.argmax()]])[0].clip(0)
        rows, columns = linear_sum_assignment(gain, maximize=True)
        rows, columns = rows[gain[rows, columns] > 0], columns[gain[rows, columns] > 0]
        weights = lean[rows, 0] / variance[rows, columns]
        shift = weights @ offsets[rows, columns] / (weights @ lean[rows, 0] + 1 / (5 * _SHIFT) ** 2)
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
            [((n.place - t.place) / 0.15) ** 2 + 99 * (n.age > t.missing + 1 or n.presence < 0.7) for n in new]
            for t in lost
        ]
        for row, column in zip(*linear_sum_assignment(np.minimum(cost, 9)), strict=True):
            if cost[row, column] < 4:
                self.tracks.remove(new[column])
                found[lost[row].id] = found.pop(new[column].id)
                lost[row].age -= lost[row].missing - 1
                lost[row].see(found[lost[row].id], 0.0, teach=False)

    def replaced(self) -> tuple[list[int], list[float]]:
        """Dependable tracks that went silent, and the frequencies of strong modes that came then, too far off."""
        sharp = [
            t for t in self.tracks if t.hits >= _REPLACED_AFTER and t.presence >= 0.85 and t.damping < np.log(0.03)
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
            and abs(new.level - old.level) < 1
        ]
        return sorted({old.id for old, _ in pairs}), sorted({float(np.exp(new.place)) for _, new in pairs})

    def _choose(self) -> None:
        age = max(track.age for track in self.tracks)
        grown = [t for t in self.tracks if t.hits >= min(_ESTABLISHED_HITS, age) and 3 * t.age >= age]
        # One that merely faded for a while before it vanished is dropped; a steady one is missed.
        grown = [t for t in grown if t.missing < 6 or t.hits >= 12 and t.presence > 0.85]
        steady = [t for t in grown if t.presence >= 0.75] or [t for t in grown if t.presence >= 0.4]
        self.followed = [t.id for t in sorted(steady, key=lambda track: track.place)[:MOST_FOLLOWED]]
