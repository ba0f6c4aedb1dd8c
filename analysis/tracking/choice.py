"""Which tracks are worth judging."""

from collections.abc import Sequence

import numpy as np

from ..modal.modes import are_alike
from .track import Track

ESTABLISHED_HITS = 8
MOST_FOLLOWED = 16
_STEADY, _SELDOM = 0.75, 0.25  # shares of the baseline
_SPELL = 6  # records in a row, on average: such a mode is quiet at times, and not lost in the noise
_FAINT, _BESIDE = np.log(8), np.log(1.75)  # ratios of level and frequency; a fundamental lies further from the next


def choose(tracks: Sequence[Track]) -> list[int]:
    """The steady ones, and those that are merely quiet at times, but not the faint ones of the other plane."""
    age = max(track.age for track in tracks)
    grown = [t for t in tracks if t.hits >= max(min(ESTABLISHED_HITS, age), _SELDOM * age, 1)]
    faint = [(t, other) for t in grown for other in grown if _outshines(other, t)]
    # A mode's twin in the other plane has its shape, as the sensors pick it up by their cross-sensitivity.
    twins = {t.id for t, other in faint if are_alike(np.nan_to_num(t.shape), np.nan_to_num(other.shape))}
    # Once the other plane shows twice, every faint mode is taken for one of it, as its twin may be out of the band.
    left_out = {t.id for t, _ in faint} if len(twins) > 1 else twins
    grown = [t for t in grown if t.id not in left_out]
    lowest = min((t.log_frequency for t in grown if t.hits >= _STEADY * age), default=np.inf)
    chosen = [t for t in grown if t.hits >= min(_STEADY * age, _SPELL * t.spells) or t.log_frequency < lowest]
    return [t.id for t in sorted(chosen, key=lambda track: track.log_frequency)[:MOST_FOLLOWED]]


def _outshines(first: Track, second: Track) -> bool:
    return first.log_rms - second.log_rms > _FAINT and abs(first.log_frequency - second.log_frequency) < _BESIDE
