"""Files of named arrays: NumPy, MAT and HDF5."""

import math
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .dataset import Dataset
from .labels import Label


@dataclass(frozen=True)
class Mapped:
    """A file's array, mapped only while it is being sliced, so that memory follows the slice."""

    path: Path
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    offset: int = 0
    fortran: bool = False

    def __getitem__(self, where: Any) -> NDArray[Any]:
        order = "F" if self.fortran else "C"
        return np.array(np.memmap(self.path, self.dtype, "r", self.offset, self.shape, order)[where])


def read_npy(path: Path, stack: ExitStack) -> list[Dataset]:
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    if array.dtype.names:
        return _datasets({name: array[name] for name in array.dtype.names})
    return _datasets({"samples": Mapped(path, array.dtype, array.shape, array.offset, not array.flags.c_contiguous)})


def read_npz(path: Path, stack: ExitStack) -> list[Dataset]:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        return _datasets(dict(arrays))


def read_mat(path: Path, stack: ExitStack) -> list[Dataset]:
    from scipy.io import loadmat

    def flatten(values: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
        for name, value in values.items():
            if isinstance(value, dict):
                yield from flatten(value, f"{prefix}{name}/")
            elif not name.startswith("__") and isinstance(value, np.ndarray | str | int | float):
                yield prefix + name, np.asarray(value)

    return _datasets(dict(flatten(loadmat(path, simplify_cells=True), "")))


def _small(value: Any) -> Any:
    """A short array as Python values, with bytes decoded."""
    array = np.asarray(value[...] if hasattr(value, "shape") and not np.isscalar(value) else value)
    items = [item.decode(errors="replace") if isinstance(item, bytes) else item for item in array.ravel().tolist()]
    return items[0] if len(items) == 1 else items


def _datasets(arrays: Mapping[str, Any], attributes: Mapping[str, Mapping[str, Any]] | None = None) -> list[Dataset]:
    """Each matrix, and each group of equally long vectors, with the time and slow vectors that fit it."""
    sizes = {name: math.prod(array.shape) for name, array in arrays.items()}
    numeric = [
        name
        for name, array in arrays.items()
        if array.dtype.kind in "fiu" and sizes[name] > 1 and sum(size > 1 for size in array.shape) <= 2
    ]

    def fields(name: str) -> dict[str, Any]:
        """Small variables and attributes from the root down to the array, the nearest winning."""
        found = {}
        for depth in range(name.count("/") + 2):
            group = "/".join(name.split("/")[:depth])
            found |= {key: _small(value) for key, value in (attributes or {}).get(group, {}).items()}
            inside = [other for other in small if other.rpartition("/")[0] == group]
            found |= {other.rpartition("/")[2]: _small(arrays[other]) for other in inside}
        return found

    small = [name for name in arrays if 0 < sizes[name] <= 4096 and name not in numeric]
    signals: dict[tuple[str, int], list[Dataset]] = {}
    companions = []
    for name in numeric:
        dataset = Dataset.of_array(name, arrays[name], fields(name))
        group, _, short = name.rpartition("/")
        if len(dataset.labels) == 1 and short != "samples" and Label(short, dataset.labels[0].unit).role != "signal":
            companions.append(dataset)
        else:
            signals.setdefault((group if len(dataset.labels) == 1 else name, dataset.length), []).append(dataset)
    return [
        Dataset.beside("+".join(p.name for p in parts), [*parts, *(c for c in companions if c.length == length)])
        for (_, length), parts in signals.items()
    ]
