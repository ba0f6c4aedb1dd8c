"""Fitted peaks that belong to machines or to clipping after all. No frequency is both a mode and a tone."""

from ..spectra.tones import LEAST_DAMPING, Tone
from .modes import Mode

_MAINS_HZ = (50.0, 60.0)
_MAINS_WANDER = 1e-3  # of its frequency, which grids keep within
_REMNANT = 0.03  # of a tone's power
_MOST_HARMONIC = 20


def sort_out(modes: list[Mode], tones: list[Tone], bin_hz: float) -> tuple[list[Mode], list[float]]:
    """The true modes, and the frequencies of all the tones."""
    modes = [mode for mode in modes if not any(_is_remnant(mode, tone, bin_hz) for tone in tones)]
    lines = [mode for mode in modes if _is_line(mode, tones, bin_hz)]
    tones_hz = [tone.centre * bin_hz for tone in tones]
    for line in lines:
        spread = 4 * max(bin_hz, line.damping_ratio * line.frequency_hz)
        tones_hz += [line.frequency_hz] * (
            not line.weak and all(abs(line.frequency_hz - hz) > spread for hz in tones_hz)
        )
    return [mode for mode in modes if mode not in lines], tones_hz


def without_harmonics(modes: list[Mode]) -> list[Mode]:
    """Of a clipped record, whose strongest mode gains fainter copies at its odd multiples."""
    if not modes:
        return []
    parent = max(modes, key=lambda mode: mode.rms)

    def is_copy(mode: Mode) -> bool:
        times = 2 * round((mode.frequency_hz / parent.frequency_hz - 1) / 2) + 1
        exact = abs(mode.frequency_hz / max(times, 1) / parent.frequency_hz - 1) < 2 * parent.damping_ratio
        return times > 1 and exact and mode.rms < parent.rms / times  # which even a square wave's does not pass

    return [mode for mode in modes if not is_copy(mode)]


def near_mains(mode: Mode) -> bool:
    return any(_is_whole(mode.frequency_hz / hz, _MAINS_WANDER) for hz in _MAINS_HZ)


def _is_line(mode: Mode, tones: list[Tone], bin_hz: float) -> bool:
    """Whether it is too narrow for a mode, or in step with a tone and no wider than that one's wandering makes it."""
    if mode.frequency_hz > 1000 * bin_hz and mode.damping_ratio < LEAST_DAMPING:
        return True
    for tone in tones:
        ratio, wander = mode.frequency_hz / bin_hz / tone.centre, tone.width / tone.centre
        if tone.reach and mode.damping_ratio < 2 * wander and _is_whole(max(ratio, 1 / ratio), 0.7 * wander):
            return True
    return mode.damping_ratio < 0.7 * _MAINS_WANDER and near_mains(mode)


def _is_remnant(mode: Mode, tone: Tone, bin_hz: float) -> bool:
    """Whether it lies under the tone, or is too faint beside it to be more than what its removal left."""
    apart, width = abs(mode.frequency_hz / bin_hz - tone.centre), mode.damping_ratio * mode.frequency_hz / bin_hz
    under = apart < max(tone.reach, 2) + min(width, tone.reach) and width < max(tone.reach, 6)
    return under or mode.rms**2 < _REMNANT * tone.rms**2 and apart < 2 * (width + tone.reach) + 4


def _is_whole(ratio: float, slack: float) -> bool:
    return 0 < round(ratio) <= _MOST_HARMONIC and abs(ratio / round(ratio) - 1) < slack
