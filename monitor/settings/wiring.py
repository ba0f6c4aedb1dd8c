"""Which of a source's channels are a structure's own."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from ...analysis.detection.series import LOAD, TEMPERATURE
from .model import Settings, Watched

_NONE = ("", "none")


@dataclass(frozen=True)
class Wiring:
    """`named` has the slow channel of each condition, and `promised` those conditions that the settings say exist.

    Every other slow channel is a condition too, under its own name, unless it is among the `others`' or that is None.
    """

    channels: tuple[int | str, ...]
    named: Mapping[str, str]
    promised: frozenset[str]
    others: frozenset[str] | None

    @classmethod
    def of(cls, settings: Settings, watched: Watched) -> Self:
        """The air is shared unless a structure names its own thermometer. A load cell is never shared unasked."""
        alone, ni = len(settings.structure) == 1, settings.ni
        thermometers, cells = (
            [each.name for each in kind] for kind in ((ni.thermocouple, ni.load) if ni else ((), ()))
        )
        claimed = {name.casefold() for each in settings.structure for name in _set_in(each).values()}

        def unclaimed(usual: str, wired: list[str]) -> str:
            free = [name for name in wired if name.casefold() not in claimed]
            return usual if usual in map(str.casefold, wired) or not free else free[0]

        usual = {TEMPERATURE: unclaimed("temperature", thermometers), LOAD: unclaimed("load", cells) if alone else ""}
        named = {
            name: channel for name, channel in (usual | _set_in(watched)).items() if channel.casefold() not in _NONE
        }
        wired = {
            *map(str.casefold, thermometers + cells),
            *["temperature"] * bool(settings.files and settings.files.temperature),
        }
        promised = {name for name, channel in named.items() if name in _set_in(watched) or channel.casefold() in wired}
        # A channel that is not taken for the temperature or the load, though it bears that name, was turned down.
        others = claimed | {"temperature", "load"} | (set() if alone else set(map(str.casefold, cells)))
        if watched.conditions is None:
            taken = others | set(map(str.casefold, named.values()))
            named |= {name: name for name in thermometers + cells if name.casefold() not in taken}
            promised |= named.keys() & {*thermometers, *cells}
        return cls(
            watched.channels, named, frozenset(promised), frozenset(others) if watched.conditions is None else None
        )

    def conditions(self, slow: Mapping[str, float]) -> dict[str, float]:
        """A record's conditions, from its slow channels."""
        readings = {name.casefold(): value for name, value in slow.items()}
        found = {name: readings[key] for name, channel in self.named.items() if (key := channel.casefold()) in readings}
        if self.others is None:
            return found
        taken = self.others | set(map(str.casefold, self.named.values()))
        return {name: value for name, value in slow.items() if name.casefold() not in taken} | found


def _set_in(watched: Watched) -> dict[str, str]:
    """The conditions that a structure's own table names."""
    roles = {"temperature": TEMPERATURE, "load": LOAD}
    named = {name: getattr(watched, key) for key, name in roles.items() if key in watched.model_fields_set}
    return named | {name: name for name in watched.conditions or () if name not in named.values()}
