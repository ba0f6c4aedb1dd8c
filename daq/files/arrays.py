"""Files of named arrays: NumPy, MAT and HDF5."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .dataset import Dataset, Reading
from .errors import SPECTRUM
from .instruments import refuse_over_limit
from .z24 import as_damage_test
from .zips import check_expansion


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


def read_npy(path: Path, stack: ExitStack, how: Reading) -> list[Dataset]:
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    if array.dtype.names:
        return _datasets({name: array[name] for name in array.dtype.names})
    return _datasets({"samples": Mapped(path, array.dtype, array.shape, array.offset, not array.flags.c_contiguous)})


def read_npz(path: Path, stack: ExitStack, how: Reading) -> list[Dataset]:
    refuse_over_limit(path)
    with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        check_expansion(arrays.zip)
        return _datasets(dict(arrays))


def read_mat(path: Path, stack: ExitStack, how: Reading) -> list[Dataset]:
    from scipy.io import loadmat

    def flatten(values: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
        for name, value in values.items():
            if isinstance(value, dict):
                yield from flatten(value, f"{prefix}{name}/")
            elif not name.startswith("__") and isinstance(value, np.ndarray | str | int | float):
                yield prefix + name, np.asarray(value)

    refuse_over_limit(path)
    arrays = dict(flatten(loadmat(path, simplify_cells=True), ""))
    return [
        as_damage_test(each) if each.name == "data" and "labelshulp" in arrays else each for each in _datasets(arrays)
    ]


def read_hdf5(path: Path, stack: ExitStack, how: Reading) -> list[Dataset]:
    """Any HDF5 file, which includes MAT v7.3."""
    import h5py

    file = stack.enter_context(h5py.File(path))
    arrays, attributes = {}, {"": dict(file.attrs)}

    def visit(name: str, item: Any) -> None:
        attributes[name] = dict(item.attrs)
        if (
            not isinstance(item, h5py.Dataset)
            or name.startswith("#")
            or item.shape is None
            or "MATLAB_empty" in item.attrs
        ):
            return
        if item.attrs.get("MATLAB_class") == b"char":
            arrays[name] = np.array(["".join(map(chr, row)) for row in np.atleast_2d(item[()]).T])
        elif item.dtype.names and item.dtype.names != ("real", "imag"):
            arrays.update({f"{name}/{column}": item[column] for column in item.dtype.names})
        else:
            arrays[name] = item

    file.visititems(visit)
    if "modewatch_recording" in file.attrs:
        arrays.pop("blocks", None)
    return _datasets(arrays, attributes)


def _is_plain(value: Any) -> bool:
    """Whether it is numbers or text, and not references or nested arrays."""
    kind = getattr(value, "dtype", np.dtype(str)).kind
    return kind in "fiuSU" or kind == "O" and all(isinstance(each, str | bytes) for each in np.ravel(value[...]))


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
            found |= {
                key: _small(value) for key, value in (attributes or {}).get(group, {}).items() if _is_plain(value)
            }
            inside = [other for other in small if other.rpartition("/")[0] == group]
            found |= {other.rpartition("/")[2]: _small(arrays[other]) for other in inside}
        return found

    small = [name for name in arrays if 0 < sizes[name] <= 4096 and name not in numeric and _is_plain(arrays[name])]
    if any(
        re.fullmatch(r"f|freqs?|frequenc(y|ies)(_hz)?", name.rpartition("/")[2].lower()) and sizes[name] > 64
        for name in numeric
    ):
        axes = {
            sizes[name]
            for name in numeric
            if name.rpartition("/")[2].lower().startswith("f") and (np.diff(np.ravel(arrays[name])) > 0).all()
        }
        if not (numeric := [name for name in numeric if max(arrays[name].shape) not in axes]):
            raise ValueError(SPECTRUM)
    signals: dict[tuple[str, int], list[Dataset]] = {}
    companions = []
    for name in numeric:
        dataset = Dataset.of_array(name, arrays[name], fields(name))
        group, _, short = name.rpartition("/")
        if len(dataset.labels) == 1 and short not in ("samples", "data") and dataset.labels[0].role != "signal":
            companions.append(dataset)
        else:
            signals.setdefault((group if len(dataset.labels) == 1 else name, dataset.length), []).append(dataset)
    return [
        Dataset.beside("+".join(p.name for p in parts), [*parts, *(c for c in companions if c.length == length)])
        for (_, length), parts in signals.items()
    ]
