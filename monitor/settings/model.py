"""A run's settings: one TOML file."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Self

import tomli_w
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    ValidationError,
    model_validator,
)

from ...analysis.detection.learned import DETECTORS
from ...analysis.detection.series import MIN_BASELINE
from ...daq import Channel, Files, Impairments, Schedule
from ...daq.files.decoding import decode
from ...daq.files.errors import about
from ...daq.impair import channel_indices
from ...daq.model import Duration, Lower, Model, seconds, suggestion
from ...daq.ni.config import NI
from ...sim import Scenario
from ..errors import sentence
from ..output.notices import Notices
from ..store.store import Store

MAX_SETTINGS_BYTES = 1_000_000


def _baseline(value: int | str) -> int | str:
    value = int(value) if isinstance(value, str) and value.strip().isdigit() else value
    if isinstance(value, str):
        seconds(value)
    elif value < MIN_BASELINE:
        raise ValueError(f"A baseline of {value} records is too short to judge from. Give it at least {MIN_BASELINE}.")
    return value


def _detector(name: str) -> str:
    if ":" not in name and name.lower() not in DETECTORS:
        raise ValueError(f"There is no detector {name!r}. {suggestion(name.lower(), list(DETECTORS))}")
    return name if ":" in name else name.lower()


class Watched(Model):
    """One structure. `baseline` is a count of records or a duration; `temperature` and `load` name slow channels."""

    name: str = Field(default="structure", pattern=r"^[^\x00-\x1f]{1,100}$")
    channels: tuple[int | str, ...] = ()
    temperature: str = "temperature"
    load: str = "load"
    baseline: Annotated[int | str, AfterValidator(_baseline)] = "30d"
    detector: Annotated[str, AfterValidator(_detector)] = "default"
    method: Annotated[str, Lower] | None = None
    band_hz: tuple[NonNegativeFloat, PositiveFloat] | None = None
    modes_hz: tuple[PositiveFloat, ...] = ()

    @property
    def code(self) -> str | None:
        """Its detector's name, if that is code from outside modewatch."""
        return self.detector if ":" in self.detector else None


class Plugin(Model):
    """A user's own source, as `module:Class`, and the keywords to construct it with."""

    source: str
    options: dict[str, Any] = {}


class Keeping(Model):
    """Raw samples are recorded unless they come from files. Those older than `keep` are deleted, if that is set."""

    enabled: bool = True
    keep: Duration | None = Field(default=None, gt=0)


class Settings(Model):
    """`speed` is a multiple of real time for simulations and files, or 0 for as fast as possible."""

    speed: NonNegativeFloat = 0.0
    simulation: Scenario | None = None
    files: Files | None = None
    plugin: Plugin | None = None
    ni: NI | None = None
    records: Schedule = Schedule()
    impairments: Impairments = Impairments()
    recording: Keeping = Keeping()
    notices: Notices = Notices()
    study: dict[str, Any] | None = None  # checked by the study, and nothing to a run
    origin: Path | None = None  # the file that these came from, which alone holds the notices
    structure: Annotated[
        tuple[Watched, ...],
        BeforeValidator(lambda value: [value] if isinstance(value, dict) else value),
        Field(min_length=1),
    ] = (Watched(),)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        sources = sum(each is not None for each in (self.simulation, self.files, self.plugin))
        if self.ni and self.ni.output and sources != 1:
            raise ValueError("An output needs something to play. Add one [simulation], [files] or [plugin] table.")
        if not (self.ni and self.ni.output) and sources + bool(self.ni) != 1:
            raise ValueError("Name one source: an [ni], [simulation], [files] or [plugin] table.")
        for each in self.structure if self.ni else ():
            channel_indices(each.channels, tuple(map(Channel, self.ni.names if self.ni else ())))
        if len({each.name.casefold() for each in self.structure}) < len(self.structure):
            raise ValueError("Two structures share a name. Give each [[structure]] its own.")
        step_s = self.schedule.every or self.schedule.duration
        for each in self.structure:
            if isinstance(each.baseline, str) and step_s and seconds(each.baseline) < MIN_BASELINE * step_s:
                raise ValueError(
                    f"A baseline of {each.baseline} holds under {MIN_BASELINE} records. "
                    "Lengthen it, or shorten the records."
                )
        return self

    @property
    def schedule(self) -> Schedule:
        """Records last an hour unless set, or unless they are files."""
        return self.records if self.records.duration or self.files and not self.ni else Schedule(duration=3600)

    @property
    def keeps_samples(self) -> bool:
        return self.recording.enabled and (bool(self.ni) or not self.files)

    @property
    def code(self) -> list[str]:
        """All code from outside modewatch that using these settings would load."""
        tried = {key.lower(): value for key, value in (self.study or {}).items()}.get("detectors")
        names = [self.plugin and self.plugin.source, *(each.code for each in self.structure)]
        names += [name for name in map(str, tried if isinstance(tried, list | tuple) else ()) if ":" in name]
        return list(dict.fromkeys(filter(None, names)))

    def promised(self, watched: Watched) -> list[str]:
        """Which of `temperature` and `load` a structure has, going by the settings."""
        wired = [each.name.casefold() for each in (*self.ni.thermocouple, *self.ni.load)] if self.ni else []
        wired += ["temperature"] * bool(self.files and self.files.temperature)
        names = {role: getattr(watched, role).casefold() for role in ("temperature", "load")}
        return [
            role
            for role, name in names.items()
            if name not in ("", "none") and (name in wired or role in watched.model_fields_set)
        ]

    def identity(self) -> dict[str, Any]:
        """The settings that results depend on, which a run must keep."""
        free = dict.fromkeys(("speed", "notices", "origin", "study"), True) | {
            "recording": {"keep"},
            "simulation": {"duration"},
            "files": {"paths", "temperature", "watch"},
            "ni": {"server", "settling"},
        }
        return self.model_dump(mode="json", exclude=free)


def _forgiven(text: str) -> str:
    """TOML, from TOML with decimal commas (where they cannot be thousands) or with True and False in capitals."""
    value = r"(?m)^(\s*[\w.-]+\s*=\s*)"
    text = re.sub(
        value + r"(-?0(?=,)|-?\d+(?!\d|,\d{3}\b)),(\d+(?:[eE][-+]?\d+)?)(?=\s*(?:#|$))",
        r"\1\2.\3",
        "\n".join(text.splitlines()),
    )
    return re.sub(value + r"(?i:true|false)\b", lambda found: found[0].lower(), text)


def read_toml(path: Path) -> dict[str, Any]:
    with about(path):
        if path.stat().st_size > MAX_SETTINGS_BYTES:
            raise ValueError("It is too large for a settings file. Give the TOML file that `modewatch init` writes.")
        try:
            return tomllib.loads(_forgiven(decode(path.read_bytes())[1]))
        except tomllib.TOMLDecodeError as error:
            raise ValueError(
                f"{error}. In TOML, decimals take a point, text and durations take quotes "
                "(\"5min\"), and Windows paths take single quotes ('C:\\data')."
            ) from None


def load_settings(path: Path | str) -> Settings:
    """Paths in the file count from its own folder."""
    path = Path(path)
    try:
        settings = Settings.model_validate(read_toml(path))
    except ValidationError as error:
        raise ValueError(f"{path}: {sentence(error)}") from None
    return settings.model_copy(
        update={"origin": path.absolute()}
        | ({"files": anchored(settings.files, path.parent)} if settings.files else {})
    )


def anchored(files: Files, folder: Path) -> Files:
    def place(path: Path) -> Path:
        return folder.absolute() / path.expanduser()

    table = files.temperature and place(files.temperature)
    return files.model_copy(update={"paths": tuple(map(place, files.paths)), "temperature": table})


def stored_settings(store: Store) -> Settings:
    """The settings that a run was last started with."""
    return Settings.model_validate(store.get("settings"))


def to_tables(settings: Settings) -> dict[str, Any]:
    """What was set, as a settings file would hold it."""
    return settings.model_dump(mode="json", exclude={"origin"}, exclude_unset=True, exclude_none=True)


def to_toml(settings: Settings) -> str:
    """For run folders and reports, and so without the notices."""
    return tomli_w.dumps({key: table for key, table in to_tables(settings).items() if key != "notices"})


def save_settings(settings: Settings, path: Path) -> None:
    path.write_text(tomli_w.dumps(to_tables(settings)), encoding="utf-8")
