"""What sensors, samples, bits and noise cost in accuracy."""

from .findings import Findings
from .plan import Cell, Plan, volume_bytes
from .run import run_study

__all__ = ["Cell", "Findings", "Plan", "run_study", "volume_bytes"]
