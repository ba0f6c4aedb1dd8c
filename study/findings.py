"""What a study finds."""

from dataclasses import dataclass, field

import numpy as np

from .plan import Cell, Plan


@dataclass(frozen=True, eq=False)
class Outcome:
    """A cell against the unimpaired result. `lost` is the share of records that lack a mode which that one has."""

    cell: Cell
    bytes_per_record: float
    rmse_hz: float
    lost: float
    frequencies_hz: np.ndarray
    scores: dict[str, dict[str, float]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Findings:
    """`sweeps` are by name, and hold what was varied with its outcome. `confirmed` is on the held-out records."""

    plan: Plan
    names: list[str]
    modes_hz: list[float]
    rate_hz: float
    samples: int
    damage_from: int | None
    reference: Outcome
    sweeps: dict[str, list[tuple[float, Outcome]]]
    grid: list[Outcome]
    front: list[Outcome]
    recommended: Outcome | None
    confirmed: Outcome | None

    def passes(self, outcome: Outcome) -> bool:
        return outcome.rmse_hz <= self.plan.rmse_limit_hz and outcome.lost <= self.plan.lost_limit
