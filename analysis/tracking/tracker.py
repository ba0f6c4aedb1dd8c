"""Following modes from record to record: each has a filter, and a gated assignment says which mode is whose.

Every mode seen gets a track, so that one that comes and goes is not mistaken for its neighbour.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..modal.modes import Mode
from .assignment import STILL, Assignment, assign, mismatch, pair, unlikeness
from .choice import ESTABLISHED_HITS, choose
from .track import NEW_SCATTER, RECENT, UNSEEN_SCATTER, Track
from .wiring import LEAST_CHANGE, are_reshaped, culprits

_BEAM_POWER = -0.4  # of its frequency, which is about how a tensioned beam's mode feels the load
_PATIENCE, _LONGEST_PATIENCE = 3, 72  # records that an unfollowed track may be missing: for each hit, and at most
_RESHAPED_FOR = 24  # records, after which new shapes are the usual ones
_REFIND_HITS, _REFIND_CHANCE = 3, 1e-3  # of the new track, and that the old one's absence is chance
_REFIND_SPREAD, _REFIND_COST, _REFIND_PRESENCE = 0.25, 4.0, 0.7
_REPLACED_AFTER, _REPLACED_PRESENCE = 6, 0.85
_SHARP = np.log(0.03)  # a mode that is more damped comes and goes too easily to prove anything


@dataclass
class Tracker:
    """Its whole state is plain data. `followed` are the tracks to judge, by rising frequency when chosen.

    For the last `reshaped` records, shapes have differed while frequencies have not. `blamed` is the channel that
    seems turned over, or the two that seem swapped.
    """

    tracks: list[Track] = field(default_factory=list)
    followed: list[int] = field(default_factory=list)
    named: bool = False
    next_id: int = 0
    reshaped: int = 0
    blamed: list[int] = field(default_factory=list)
    first_records: list[list[float]] = field(default_factory=list)  # for the bridge paper's tracker

    def name(self, frequencies_hz: Sequence[float]) -> None:
        """Follows the modes near these frequencies, and no others. One that has a track keeps it."""
        free, kept = list(self.tracks), []
        for hz in sorted(frequencies_hz):
            near = [t for t in free if abs(t.log_frequency - np.log(hz)) < UNSEEN_SCATTER]
            track = min(
                near, key=lambda t: (t.id not in self.followed, abs(t.log_frequency - np.log(hz))), default=None
            )
            free = [t for t in free if t is not track]
            kept.append(track or self._add(hz, min(frequencies_hz), UNSEEN_SCATTER))
        self.followed, self.first_records = [track.id for track in kept], []
        self.named = bool(self.followed)

    @property
    def followed_tracks(self) -> list[Track]:
        return [track for key in self.followed for track in self.tracks if track.id == key]

    def choose_anew(self) -> None:
        """Follows the steady modes, whichever were named."""
        self.named = False
        if any(track.hits for track in self.tracks):
            self.followed = choose(self.tracks)

    def rewire(self, was: Sequence[int | None]) -> None:
        """Goes on with other sensors. `was` has each one's earlier place in the shapes, or None if it is new."""
        for track in self.tracks:
            track.shape = [np.nan if place is None else track.shape[place] for place in was] if track.shape else []
            track.log_rms = np.nan

    def restart(self) -> None:
        """Keeps only where the followed modes are, as after a repair."""
        self.tracks = [
            Track(t.id, t.log_frequency, t.sensitivity, UNSEEN_SCATTER) for t in self.tracks if t.id in self.followed
        ]

    def update(
        self, modes: Sequence[Mode], learning: bool, trusted: NDArray[np.bool_] | None = None
    ) -> dict[int, Mode]:
        """The modes by their tracks' ids. A weak one is taken only by a followed track that it fits.

        `trusted` marks the channels whose part of a shape can be believed.
        """
        if not modes:
            return {}
        trusted = np.ones(len(modes[0].shape), bool) if trusted is None else trusted
        found = self._see(modes, trusted) if self.tracks else {}
        strays = [mode for mode in modes if not mode.weak and mode not in found.values()]
        for mode in strays:
            track = self._add(mode.frequency_hz, min(each.frequency_hz for each in modes if not each.weak))
            track.predict(0)
            track.correct(mode, trusted & (not self.reshaped))
            found[track.id] = mode
        self._refind(found, trusted & (not self.reshaped))
        longest = np.inf if learning else _LONGEST_PATIENCE
        self.tracks = [
            t for t in self.tracks if t.id in self.followed or t.missing < min(_PATIENCE * (t.hits + 1), longest)
        ]
        if learning and not self.named and self.tracks:
            self.followed = choose(self.tracks)
        return found

    def _see(self, modes: Sequence[Mode], trusted: NDArray[np.bool_]) -> dict[int, Mode]:
        """One step of every track's filter."""
        if self.reshaped >= _RESHAPED_FOR:
            self.rewire([None] * len(trusted))
        assigned = self._assign(modes, trusted)
        for track, move in zip(self.tracks, assigned.moves.tolist(), strict=True):
            track.predict(move)
        pairs = [(self.tracks[row], modes[column]) for row, column in zip(assigned.tracks, assigned.modes, strict=True)]
        for track, mode in pairs:
            if track.hits:
                track.learn_motion(mode, assigned.shift)
            track.correct(mode, trusted & (not self.reshaped))
        return {track.id: mode for track, mode in pairs}

    def _assign(self, modes: Sequence[Mode], trusted: NDArray[np.bool_]) -> Assignment:
        """By all that is known of the tracks, or with no regard to shapes if the sensors seem to have changed."""
        shapes = np.array([mode.shape for mode in modes])
        mismatches = mismatch(self.tracks, shapes, trusted)
        barred = np.where(
            np.outer([t.id not in self.followed for t in self.tracks], [m.weak for m in modes]), np.inf, 0
        )
        known = np.array([t.id in self.followed and t.hits >= ESTABLISHED_HITS and not t.rewired for t in self.tracks])
        before, self.reshaped = self.reshaped, 0
        usual = assign(self.tracks, self.followed, modes, unlikeness(self.tracks, modes, mismatches) + barred)
        fitting = usual.tracks[mismatches[usual.tracks, usual.modes] < LEAST_CHANGE]
        if trusted.sum() > 1 and known[fitting].sum() < known.sum():
            blind = assign(self.tracks, self.followed, modes, unlikeness(self.tracks, modes, 0) + barred)
            rows, columns = blind.tracks[known[blind.tracks]], blind.modes[known[blind.tracks]]
            tracks = [self.tracks[row] for row in rows]
            still = 2 * len(rows) > known.sum() and np.abs(blind.moves[rows]).max() < STILL
            if still and are_reshaped(tracks, mismatches[rows, columns]):
                self.reshaped, self.blamed = before + 1, culprits(tracks, shapes[columns], trusted)
                return blind
        return usual

    def _add(self, frequency_hz: float, lowest_hz: float, scatter: float = NEW_SCATTER) -> Track:
        """A new track, as sensitive as its nearest steady neighbour, or else as a tensioned beam's mode."""
        log_frequency = float(np.log(frequency_hz))
        steady = [track for track in self.tracks if track.hits >= ESTABLISHED_HITS]
        nearest = min(steady, key=lambda track: abs(track.log_frequency - log_frequency), default=None)
        sensitivity = nearest.sensitivity if nearest else (frequency_hz / lowest_hz) ** _BEAM_POWER
        self.tracks.append(Track(self.next_id, log_frequency, sensitivity, scatter))
        self.next_id += 1
        return self.tracks[-1]

    def _refind(self, found: dict[int, Mode], trusted: NDArray[np.bool_]) -> None:
        """Hands a mode that appeared when a followed one vanished, and resembles it, to that one's track."""
        lost = [t for t in self.followed_tracks if t.hits and t.missing >= _REFIND_HITS]
        lost = [t for t in lost if (1 - t.presence) ** t.missing < _REFIND_CHANCE]
        new = [t for t in self.tracks if t.id in found and t.id not in self.followed and t.hits >= _REFIND_HITS]
        if not lost or not new:
            return
        modes = [found[track.id] for track in new]
        cost = unlikeness(lost, modes, mismatch(lost, np.array([mode.shape for mode in modes]), trusted))
        cost += [[((n.log_frequency - t.log_frequency) / _REFIND_SPREAD) ** 2 for n in new] for t in lost]
        cost[[[_coexist(t, n) or n.presence < _REFIND_PRESENCE for n in new] for t in lost]] = np.inf
        for row, column in zip(*pair(np.minimum(cost, 2 * _REFIND_COST)), strict=True):
            if cost[row, column] < _REFIND_COST:
                self.tracks.remove(new[column])
                found[lost[row].id] = found.pop(new[column].id)
                lost[row].age -= lost[row].missing - 1
                lost[row].correct(modes[column], trusted, afresh=True)

    def replaced(self) -> tuple[list[int], list[float]]:
        """Dependable tracks that went silent, and the frequencies of strong modes that came then, too far off."""
        sharp = [t for t in self.tracks if t.hits >= _REPLACED_AFTER and t.presence >= _REPLACED_PRESENCE]
        sharp = [t for t in sharp if t.log_damping < _SHARP]
        gone = [t for t in sharp if t.id in self.followed and t.missing >= _REPLACED_AFTER]
        come = [t for t in sharp if t.id not in self.followed and t.missing < _REFIND_HITS]
        # One that stands where the old one stood has only changed its shape.
        gone = [old for old in gone if all(abs(n.log_frequency - old.log_frequency) > 3 * old.scatter for n in come)]
        pairs = [(old, new) for old in gone for new in come if abs(new.age - old.missing) <= 1]
        pairs = [(old, new) for old, new in pairs if abs(new.log_rms - old.log_rms) < 1]
        return sorted({old.id for old, _ in pairs}), sorted({float(np.exp(new.log_frequency)) for _, new in pairs})


def _coexist(old: Track, new: Track) -> bool:
    """Whether they have been seen together more than a chance peak explains, and so are two modes."""
    return 4 * (old.recent & new.recent).bit_count() > new.recent.bit_count() or new.age > max(RECENT, old.missing + 1)
