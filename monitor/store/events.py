"""What can be asked of a run, and the log of what was."""

from dataclasses import asdict, dataclass, fields
from typing import Any, Literal, Self

# A person asks for the first of these. The last three follow from a change of settings or of the files.
ActionKind = Literal[
    "ack", "note", "baseline-add", "baseline-remove", "baseline-restart", "maintenance", "maintenance-end",
    "settings", "sensing", "recalibration",
]  # fmt: skip
ControlKind = Literal["stop", "pause", "resume", "speed", "impair", "simulate", "reload", "settings", "retime"]


@dataclass(frozen=True)
class Action:
    """It concerns the records that start from `first` to `last`. With no `first` that is the one now being read."""

    kind: ActionKind
    structure: str
    text: str = ""
    alarm: int | None = None
    first: float | None = None
    last: float | None = None


@dataclass(frozen=True)
class Control:
    """It concerns the whole run. `damage` has the fields of a simulation's damage, and `agreed` answers a question."""

    kind: ControlKind
    speed: float = 0.0
    snr_db: float | None = None
    bits: int | None = None
    damage: dict[str, Any] | None = None
    warmer_k: float | None = None
    agreed: bool = False


Request = Action | Control


def request_from(values: dict[str, Any]) -> Request:
    kind = Action if "structure" in values else Control
    return kind(**{field.name: values[field.name] for field in fields(kind) if field.name in values})


@dataclass(frozen=True)
class Event:
    """A request, and what came of it. It was handled before the `record`, when the run had reached `time`.

    An experiment took effect `at` the samples of that time, and was `on_hardware` or not.
    """

    id: str
    request: Request
    time: float
    record: int
    outcome: str = ""
    refused: bool = False
    at: float | None = None
    on_hardware: bool = False

    @classmethod
    def of(cls, id: str, values: dict[str, Any]) -> Self:
        return cls(id, request_from(values), **{f.name: values[f.name] for f in fields(cls)[2:] if f.name in values})

    def values(self) -> dict[str, Any]:
        return asdict(self.request) | {field.name: getattr(self, field.name) for field in fields(self)[2:]}

    @property
    def kind(self) -> str:
        return self.request.kind

    @property
    def when(self) -> float:
        """The time that it concerns."""
        return isinstance(self.request, Action) and self.request.first or self.at or self.time

    @property
    def text(self) -> str:
        """What a person wrote with it."""
        return self.request.text if isinstance(self.request, Action) and self.kind != "recalibration" else ""
