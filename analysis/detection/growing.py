"""Columns that grow a few rows at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


class Growing:
    """An array that is extended in amortized constant time."""

    def __init__(self, *shape: int, dtype: Any = float) -> None:
        self._held, self._count = np.empty((0, *shape), dtype), 0

    def __len__(self) -> int:
        return self._count

    @property
    def all(self) -> NDArray[Any]:
        return self._held[: self._count]

    def extend(self, rows: NDArray[Any]) -> None:
        if (count := self._count + len(rows)) > len(self._held):
            self._held = np.concatenate([self.all, np.empty((count, *self._held.shape[1:]), self._held.dtype)])
        self._held[self._count : count], self._count = rows, count

    def accumulate(self, rows: NDArray[Any]) -> None:
        """Extends a running sum, in the same order of operations however the rows are split."""
        self.extend(np.cumsum(np.concatenate([self.all[-1:], rows]), axis=0)[1:])
