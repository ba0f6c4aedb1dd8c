"""Samples in delimited text. They are parsed once into a scratch file, and read from there on demand."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .dataset import Dataset
from .delimited import Layout, frames, numbers, sniff
from .labels import Label, stated_rates
from .times import parse_times

_IN_MEMORY_BYTES = 2**26


def read_text(path: Path, stack: ExitStack, timezone: str) -> list[Dataset]:
    layout = sniff(path)
    if re.fullmatch(r"freq\w*", layout.labels[0].name.casefold()) or layout.labels[0].unit.casefold() == "hz":
        raise ValueError(
            "It holds a spectrum or a table of frequencies, not a time history. Give the samples themselves."
        )
    dated = [i for i, is_dated in enumerate(layout.dated) if is_dated]
    plain = [i for i, is_dated in enumerate(layout.dated) if not is_dated]
    labels = [Label("time", "s")] * bool(dated) + [layout.labels[i] for i in plain]
    scratch = stack.enter_context(tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES))  # noqa: SIM115
    skipped: list[int] = []
    for chunk in _chunks(path, layout, dated, plain, timezone, skipped):
        scratch.write(chunk.tobytes())
    row_bytes = 8 * len(labels)

    def rows(first: int, last: int) -> NDArray[Any]:
        scratch.seek(first * row_bytes)
        return np.frombuffer(scratch.read((last - first) * row_bytes)).reshape(-1, len(labels))

    fields = layout.fields()
    starts = [value for key, value in fields.items() if re.fullmatch(r"start(ed)?[ _]?(time|date)?|t0", key.casefold())]
    notes = [f"{sum(skipped)} rows of text among the numbers were left out."] * any(skipped)
    return [
        Dataset(
            "text", scratch.tell() // row_bytes, labels, rows, stated_rates(fields), next(iter(starts), None), notes
        )
    ]


def _chunks(
    path: Path, layout: Layout, dated: list[int], plain: list[int], timezone: str, skipped: list[int]
) -> Iterator[NDArray[Any]]:
    for frame in frames(path, layout):
        parsed = [numbers(frame[i], layout.decimal) for i in plain]
        values, wordy = (np.column_stack(each) for each in zip(*parsed, strict=True))
        # A row of headings or remarks has words and no numbers, or begins with a word.
        text = wordy.any(axis=1) & np.isnan(values).all(axis=1) | wordy[:, 0] & (wordy[:, 0].mean() < 0.5)
        empty = np.isnan(values).all(axis=1) & (len(layout.labels) > 1)
        skipped.append(int(text.sum()))
        if (drop := text | empty).any():
            values, frame = values[~drop], frame[~drop]
        if dated:
            stamps = frame[dated[0]] + " " + frame[dated[1]] if len(dated) > 1 else frame[dated[0]]
            values = np.column_stack([parse_times(stamps, timezone), values])
        yield values
