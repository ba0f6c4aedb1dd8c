"""What measuring hands to judging."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...analysis.arrays import Floats
from ...analysis.modal.modes import Identification
from ...analysis.spectra.health import Health
from ...daq import Channel


@dataclass(frozen=True, eq=False)
class Measurement:
    """One record of one structure. `density` is the channels' mean spectrum, evenly from 0 to half the rate.

    `missing` are channels that the settings name and the record lacks. `promised` has the slow channel of each
    condition that it should have, and `slow` all that the source gave.
    """

    start: float
    end: float
    rate_hz: float
    channels: tuple[Channel, ...]
    missing: list[str]
    found: Identification
    health: list[Health]
    density: Floats
    conditions: Mapping[str, float]
    promised: Mapping[str, str]
    slow: list[str]
