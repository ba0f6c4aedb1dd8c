"""Writing a simulation out as an archive of files, with its truth."""

import csv
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from ...daq import Impaired
from ...daq.files.times import iso
from ...daq.records import cut
from ...sim import Simulation
from ..control.folder import refuse_occupied
from ..settings.model import Settings


def simulate(settings: Settings, folder: Path) -> Iterator[float]:
    """Writes an `.npz` file a record and `truth.csv`, yielding the share done after each."""
    scenario = settings.simulation
    if scenario is None or not scenario.duration:
        raise ValueError('There is nothing to simulate. Add a [simulation] table with a duration, such as "30d".')
    refuse_occupied(folder)
    folder.mkdir(parents=True, exist_ok=True)
    main, second = scenario.mode_counts()
    modes = [f"f{i + 1}_hz" for i in range(main)] + [f"second_plane_{i + 1}" for i in range(second)]
    with (folder / "truth.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(
            ["time", "temperature_c", "load_n", *modes, *(f"damage_{each.kind}" for each in scenario.damage)]
        )
        for record in cut(Impaired(Simulation(scenario, settings.schedule), settings.impairments), settings.schedule):
            count, elapsed_s = len(record.samples), record.start - scenario.start.timestamp()
            np.savez(
                folder / f"{datetime.fromtimestamp(record.start, UTC):%Y-%m-%dT%H-%M-%S}.npz",
                samples=record.samples.astype(np.float32),
                rate_hz=record.rate_hz,
                start=record.start,
                unit=record.channels[0].unit,
                channels=[channel.name for channel in record.channels],
                **record.slow,  # pyright: ignore[reportArgumentType]
            )
            truth = scenario.truth(elapsed_s + (np.arange(12) + 0.5) / 12 * count / record.rate_hz)
            columns = np.column_stack([truth.temperature_c, truth.load_n, truth.frequencies_hz, truth.damage])
            writer.writerow([iso(record.start), *columns.mean(axis=0).round(6)])
            yield (record.until - scenario.start.timestamp()) / scenario.duration
