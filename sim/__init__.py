"""Structures whose truth is known."""

from .bridge import Bridge
from .rod import Rod
from .scenario import Excitation, Scenario, Truth
from .simulation import Simulation
from .structure import Damage
from .weather import Weather

__all__ = ["Bridge", "Damage", "Excitation", "Rod", "Scenario", "Simulation", "Truth", "Weather"]
