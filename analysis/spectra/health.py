"""Whether each sensor works."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from .faults import clip_levels

_LEARNED_AFTER = 5
_CLIPPED_SHARE = 0.005  # of a record, beyond which its channel is not used


@dataclass(frozen=True)
class Health:
    """One channel in one record. `floor` is its median spectral density, `contrast` the highest over that."""

    rms: float
    floor: float
    contrast: float
    flat: bool
    stuck: bool
    clipped: bool


def is_clipped(samples: NDArray[np.floating]) -> bool:
    return bool(clip_levels(samples, _CLIPPED_SHARE))


def channel_health(samples: NDArray[np.floating], density: Floats, averages: float) -> Health:
    """From a channel's samples, and its spectral density made of so many averages."""
    probe = samples[:: 1 + len(samples) // 32_768].astype(float)
    total, probe = len(probe), probe[np.isfinite(probe)]
    if 2 * len(probe) < total or not density.any():
        return Health(0.0, 0.0, 1.0, flat=True, stuck=True, clipped=False)
    rms, clipped = float(probe.std()), is_clipped(probe)
    changes = np.flatnonzero(np.diff(probe))
    stuck = np.diff(changes, prepend=0, append=len(probe)).max() > len(probe) / 2
    inner = density[len(density) // 200 + 3 : int(0.8 * len(density))]
    floor = max(float(np.median(inner)), 1e-300)
    contrast = float(inner.max()) / floor
    return Health(rms, floor, contrast, contrast < (1 + 3.5 / np.sqrt(averages)) ** 2 + 0.2, bool(stuck), bool(clipped))


@dataclass
class Sensor:
    """What is usual for one sensor, as logarithms that follow its sound records slowly."""

    usual: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0])
    seen: int = 0

    def fault(self, now: Health, shows_modes: bool) -> str | None:
        """What is wrong with it in this record, if anything. `shows_modes` says it is known to see some."""
        if now.stuck:
            return "is stuck at one value"
        if now.clipped:
            return "is clipping"
        logs = np.log([now.rms + 1e-300, now.floor, now.contrast])
        rms, floor, contrast = np.exp((logs - self.usual).clip(-99, 99)) if self.seen >= _LEARNED_AFTER else (1, 1, 1)
        if floor > 10 and contrast < 1 / 5:
            return f"is {np.sqrt(floor):.0f} times as noisy as usual"
        if now.flat and not shows_modes or rms < 1 / 30 and contrast < 1 / 5:
            return "shows nothing but noise, so it may be dead or loose"
        self.seen += 1
        self.usual = (self.usual + (logs - self.usual) / min(self.seen, 200)).tolist()
        return None
