"""Settings for monitoring files, from a few options."""

import logging
from collections.abc import Mapping
from typing import Any

from ...daq import Files
from ...daq.recording import Recording
from ..settings.model import Settings
from .sources import earlier_run

log = logging.getLogger(__name__)
STAND_IN = "The default detector stands in for %r, which is code. If you trust it, give it with --detector."


def replay_settings(files: Files, speed: float = 0, **options: Mapping[str, Any]) -> Settings:
    """`options` are values for the `records`, `impairments` and `structure` tables, with None for those not given.

    The replay of a run's recording starts from that run's own settings, except for code that they name.
    """
    folder = Recording.find(files.paths[0])
    stored = next((each.settings for each in earlier_run(folder)[0][-1:]), None) if folder else None
    earlier: dict[str, Any] = {"records": {"duration": 3600}} if folder else {}
    if stored:
        earlier = stored.model_dump(exclude_unset=True) | {"records": stored.schedule.model_dump()}
    given = {
        table: {key: value for key, value in values.items() if value is not None} for table, values in options.items()
    }
    tables = {table: dict(earlier.get(table, {})) | given.get(table, {}) for table in ("records", "impairments")}
    for each, watched in zip(earlier.get("structure", ()), stored.structure if stored else (), strict=False):
        if watched.code and "detector" not in given.get("structure", {}):
            log.warning(STAND_IN, each.pop("detector"))
    structures = [dict(each) | given.get("structure", {}) for each in earlier.get("structure", [{}])]
    return Settings.model_validate(tables | {"speed": speed, "files": files, "structure": structures})
