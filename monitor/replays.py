"""Settings for monitoring files, from a few options."""

from collections.abc import Mapping
from typing import Any

from ..daq import Files
from ..daq.recording import Recording
from .settings import Settings, stored_settings
from .store import DATABASE, Store


def replay_settings(files: Files, speed: float = 0, **options: Mapping[str, Any]) -> Settings:
    """`options` are values for the `records`, `impairments` and `structure` tables, with None for those not given.

    The replay of a run's recording starts from that run's own settings.
    """
    folder = Recording.find(files.paths[0])
    earlier: dict[str, Any] = {}
    if folder and (folder.parent / DATABASE).exists():
        with Store(folder.parent) as store:
            stored = stored_settings(store)
        earlier = stored.model_dump(exclude_unset=True) | {"records": stored.schedule.model_dump()}
    elif folder:
        earlier = {"records": {"duration": 3600}}
    given = {
        table: {key: value for key, value in values.items() if value is not None} for table, values in options.items()
    }
    tables = {table: dict(earlier.get(table, {})) | given.get(table, {}) for table in ("records", "impairments")}
    structures = [dict(each) | given.get("structure", {}) for each in earlier.get("structure", [{}])]
    return Settings.model_validate(tables | {"speed": speed, "files": files, "structure": structures})
