"""One `read` for every format."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from . import arrays
from .data import DataFile, Reading, choose
from .dataset import Dataset
from .errors import about

SUFFIXES = {".npy", ".npz", ".mat", ".csv", ".txt", ".tsv", ".dat", ".asc"}
_SIGNATURES: dict[bytes, Callable[[Path, ExitStack], list[Dataset]]] = {
    b"\x93NUMPY": arrays.read_npy,
    b"PK": arrays.read_npz,
    b"MATLAB 5": arrays.read_mat,
}


def read(path: Path | str, how: Reading | None = None, **options: Any) -> DataFile:
    """Opens a data file, whose format is told from its content. `options` are the fields of `Reading`."""
    path, how = Path(path), how or Reading(**options)
    with about(path), ExitStack() as stack:
        dataset = choose(_datasets(path, stack, how), how.variable)
        data = DataFile(path, dataset, how, closer := ExitStack())
        closer.push(stack.pop_all())
        return data


def _datasets(path: Path, stack: ExitStack, how: Reading) -> list[Dataset]:
    with path.open("rb") as file:
        head = file.read(1024)
    if not head:
        raise ValueError("It is empty.")
    for signature, reader in _SIGNATURES.items():
        if head.startswith(signature):
            return reader(path, stack)
    from .text import read_text

    return read_text(path, stack, how.timezone)
