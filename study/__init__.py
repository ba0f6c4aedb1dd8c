"""What sensors, samples, bits and noise cost in accuracy."""

from .plan import Cell, Plan, volume_bytes
from .search import Findings, run_study

__all__ = ["Cell", "Findings", "Plan", "run_study", "volume_bytes"]
