"""What a format's reader hands over: columns of numbers, and whatever the file says about them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field, PositiveFloat

from ..model import Model
from .labels import Label, stated_rates
from .times import zone


class Reading(Model):
    """How to read files. `variable` chooses among a file's arrays or groups; `unit` is for files with none.

    `thermometer` chooses a column of the Z-24's .env files. `head_only` reads only the start of a text file.
    """

    rate_hz: PositiveFloat | None = None
    variable: str | None = None
    channels: tuple[int | str, ...] = ()
    unit: str = ""
    timezone: Annotated[str, AfterValidator(lambda name: zone(name) and name)] = "UTC"
    thermometer: str | None = None
    head_only: bool = Field(default=False, exclude=True)


@dataclass(frozen=True, eq=False)
class Dataset:
    """`rows(first, last)` reads samples × columns on demand. `rates` is as `stated_rates` gives it."""

    name: str
    length: int
    labels: Sequence[Label]
    rows: Callable[[int, int], NDArray[Any]]
    rates: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    start: Any = None
    notes: Sequence[str] = ()
    slow: Mapping[str, float] = field(default_factory=dict)
    steady: tuple[str, ...] = ()  # the channels that every file of its archive has
    only_by_name: bool = False
    fixed_roles: bool = False  # every column is a sensor, whatever it holds

    @classmethod
    def of_array(cls, name: str, array: Any, fields: Mapping[str, Any]) -> Self:
        """From anything that slices like an array. One stored as channels × samples is turned."""
        axes = [axis for axis, size in enumerate(array.shape) if size > 1] or [0]
        along = max(axes, key=lambda axis: array.shape[axis])
        width = int(np.prod(array.shape)) // array.shape[along]

        def rows(first: int, last: int) -> NDArray[Any]:
            part = np.asarray(array[(slice(None),) * along + (slice(first, last),)])
            return np.moveaxis(part, along, 0).reshape(-1, width)

        lower = {key.casefold(): value for key, value in fields.items()}

        def listed(keys: str, default: list[str]) -> list[str]:
            given = [np.atleast_1d(lower[key]).ravel().tolist() for key in keys.split() if key in lower]
            fitting = [each for each in given if len(each) in (1, width) and isinstance(each[0], str)]
            return [str(each).strip() for each in fitting[0]] * (width // len(fitting[0])) if fitting else default

        short = name.rpartition("/")[2]
        names = listed("channels channel_names names labels labelshulp columns", [short] if width == 1 else [])
        names = names if len(set(names)) == width else [f"channel {i + 1}" for i in range(width)]
        units = listed("unit units unit_string", [""] * width)
        labels = [Label(n, u) if u else Label.parse(n) for n, u in zip(names, units, strict=True)]
        start = next(
            (lower[key] for key in ("start", "start_time", "starttime", "t0", "timestamp") if key in lower), None
        )
        scalars = {key: value for key, value in fields.items() if np.ndim(value) == 0}
        slow = {key: float(x) for key, x in lower.items() if isinstance(x, int | float) and Label(key).is_condition}
        return cls(name, array.shape[along], labels, rows, stated_rates(scalars), start, slow=slow)

    def stretched_to(self, other: "Dataset") -> Self | None:
        """This slow channel, repeated to stand beside a faster one, where that is possible."""
        if self.length == other.length:
            return self
        if not (self.rates and other.rates) or self.labels[0].role not in ("temperature", "load"):
            return None
        ratio = next(iter(self.rates.values()))[0] / next(iter(other.rates.values()))[0]

        def rows(first: int, last: int) -> NDArray[Any]:
            at = np.minimum(np.arange(first, last) * ratio, self.length - 1).astype(int)
            return self.rows(at[0], at[-1] + 1)[at - at[0]]

        return replace(self, length=other.length, rows=rows, rates={})

    def without_dummy_row(self) -> Self:
        """Some loggers begin with a row of zeros, far from the signal."""
        head = self.rows(0, min(self.length, 64))
        if len(head) < 64 or head[0].any() or not (np.abs(head[1:].mean(axis=0)) > 20 * head[1:].std(axis=0)).any():
            return self
        notes = [*self.notes, "Its first row, all zeros, was left out."]
        return replace(self, length=self.length - 1, rows=lambda a, b: self.rows(a + 1, b + 1), notes=notes)

    def only(self, column: int) -> Self:
        """One signal column, with the columns that are no signal."""
        kept = [i for i, label in enumerate(self.labels) if i == column or label.role != "signal"]
        return replace(self, labels=[self.labels[i] for i in kept], rows=lambda a, b: self.rows(a, b)[:, kept])

    @classmethod
    def beside(cls, name: str, parts: Sequence["Dataset"]) -> Self:
        """Datasets of one length as the columns of one."""

        def rows(first: int, last: int) -> NDArray[Any]:
            return np.array([column for part in parts for column in part.rows(first, min(last, length)).T]).T

        length = min(part.length for part in parts)
        labels = [label for part in parts for label in part.labels]
        rates = {key: rate for part in parts for key, rate in part.rates.items()}
        start = next((part.start for part in parts if part.start is not None), None)
        return cls(
            name,
            length,
            labels,
            rows if len(parts) > 1 else parts[0].rows,
            rates,
            start,
            slow=parts[0].slow,
        )
