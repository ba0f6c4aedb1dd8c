"""What a column's or a header field's name says about it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from ..block import ACCELERATION, STANDARD_GRAVITY

Role = Literal["time", "counter", "temperature", "load", "other", "signal"]

_ROLES: dict[Role, str] = {
    "temperature": (
        r"te?mp|temperatur[ea]?|thermo\w*|celsius|deg ?[cf]|(air|" r"amb\w*|deck) t|t ?(air|amb\w*|ext|int)|°[cf]"
    ),
    "time": r"time|times|timestamps?|datetime|date|epoch|elapsed|utc|zeit|datum|uhrzeit|tempo|temps|x value"
    r"|^(t|ts|secs?|seconds|millis|micros|hours?|days?|ora)$",
    "counter": (
        r"index|idx|counter|seq|sequence|unnamed|^(samples?|records?|rows?|"
        r"scan|n|i|no|nr|id|count|#)( (no|nr|number|id))?$"
    ),
    "load": r"load|force|tension|axial load|kraft|carico",
    "other": r"absolute|magnitude|comment|humidity|rh|battery|pressure|wind|"
    r"status|labels?|state|damaged?|score|threshold"
    r"|std|sigma|damping|zeta|dp ?\d\w*|gyro\w*|latitude|longitude",
}
_WEATHER = r"humidity|rh|wind|pressure|rain\w*|radiation|traffic"
_SECONDS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "millis": 1e-3, "us": 1e-6, "μs": 1e-6, "micros": 1e-6}
_SECONDS |= {
    "ns": 1e-9,
    "min": 60.0,
    "h": 3600.0,
    "hour": 3600.0,
    "hours": 3600.0,
    "d": 86400.0,
    "day": 86400.0,
    "days": 86400.0,
}
_ACCELERATIONS = {
    "g": STANDARD_GRAVITY,
    "mg": STANDARD_GRAVITY / 1e3,
    "ug": STANDARD_GRAVITY / 1e6,
    "μg": STANDARD_GRAVITY / 1e6,
}
_ACCELERATIONS |= {
    "m/s2": 1.0,
    "ms-2": 1.0,
    "m/s/s": 1.0,
    "ms2": 1.0,
    "mps2": 1.0,
    "mm/s2": 1e-3,
    "cm/s2": 0.01,
    "gal": 0.01,
}
_CELSIUS = {"c": (1.0, 0.0), "degc": (1.0, 0.0), "f": (5 / 9, -160 / 9), "degf": (5 / 9, -160 / 9), "k": (1.0, -273.15)}
_NEWTONS = {"n": 1.0, "newtons": 1.0, "kn": 1e3, "lbf": 4.4482216}
_SUFFIXES = {*_SECONDS, *_ACCELERATIONS, *_CELSIUS, *_NEWTONS, "hz", "khz"}
_RATE = r"(fs|sr|srate|f ?samp\w*|rate|(sampl\w*|scan|data|output data) ?(rate|freq\w*)|abtastrate)"
_INTERVAL = r"(dt|delta ?[tx]|wf increment|time ?step|(sampl\w* ?)?interval|sampl\w* ?(period|time))"


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z0-9])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|°\w|#", spaced.casefold()))


def _plain(unit: str) -> str:
    return re.sub(r"[\s^°º*·]", "", unit.casefold()).replace("²", "2").replace("sec2", "s2")


@dataclass(frozen=True)
class Label:
    name: str
    unit: str = ""

    @classmethod
    def parse(cls, text: str) -> Self:
        """From headings such as `acc (g)`, `Time [ms]` or `load_kN`."""
        text = text.strip()
        if found := re.fullmatch(r"(.*\S)\s*[(\[](.*)[)\]]", text):
            return cls(found[1], found[2].strip())
        found = re.fullmatch(r".+[_ /](\w+)", text)
        ambiguous = found and found[1].casefold() in "cdfhkn" and not cls(text).role_by_name()
        return cls(text, found[1] if found and _plain(found[1]) in _SUFFIXES and not ambiguous else "")

    def role_by_name(self) -> Role | None:
        words = _words(self.name.removesuffix(self.unit) if len(self.name) > len(self.unit) + 1 else self.name)
        return next((role for role, known in _ROLES.items() if re.search(rf"(?<!\w)({known})(?!\w)", words)), None)

    @property
    def role(self) -> Role:
        unit, named = _plain(self.unit), self.role_by_name()
        if unit in _CELSIUS:
            return "temperature"
        if unit in _ACCELERATIONS or unit == "hz":
            return "other" if named == "other" else "signal"
        if named is None and unit in _NEWTONS:
            return "load"
        return named or ("time" if unit in _SECONDS else "signal")

    @property
    def is_condition(self) -> bool:
        """Whether it names something slow that may move a structure's frequencies."""
        return self.role in ("temperature", "load") or bool(re.search(rf"(?<!\w)({_WEATHER})(?!\w)", _words(self.name)))

    @property
    def is_frequency(self) -> bool:
        return _plain(self.unit) == "hz" or bool(re.match(r"(fn?|mode) ?\d|freq", _words(self.name)))

    @property
    def seconds(self) -> float | None:
        """Seconds in one unit of a time column, where its heading says."""
        return _SECONDS.get(_plain(self.unit)) or _SECONDS.get(self.name.casefold())

    def to_si(self) -> tuple[float, float, str]:
        """The factor and offset that lead to m/s², °C or N, and the unit that results."""
        unit = _plain(self.unit)
        if unit in _ACCELERATIONS:
            return _ACCELERATIONS[unit], 0.0, ACCELERATION
        if unit in _CELSIUS:
            return *_CELSIUS[unit], "°C"
        return (_NEWTONS[unit], 0.0, "N") if unit in _NEWTONS else (1.0, 0.0, self.unit)


def stated_rates(fields: Mapping[str, Any]) -> dict[str, tuple[float, float]]:
    """Each field that states a rate or an interval: the rate in Hz, and how far rounding may have put it off."""
    rates = {}
    for key, value in fields.items():
        label = Label.parse(key)
        words = _words(label.name.removesuffix(label.unit) if label.unit else label.name)
        is_rate = re.fullmatch(_RATE, words)
        found = re.match(r"\s*(\d[\d.,]*(?:e[-+]?\d+)?)\s*(\w*)", str(value).casefold())
        if not found or not (is_rate or re.fullmatch(_INTERVAL, words)):
            continue
        digits, unit = found[1].rstrip(",.").replace(",", "."), found[2] or label.unit.casefold()
        if digits.count(".") > 1 or is_rate and isinstance(value, str) and re.fullmatch(r"[1-9]\d?,\d{3}", found[1]):
            raise ValueError(f"Its {key} is given as {value!r}, which can be read in two ways. Write it like 2048.")
        if number := float(digits):
            mantissa, _, exponent = digits.partition("e")
            rounding = 0.5 * 10.0 ** (int(exponent or 0) - len(mantissa.partition(".")[2])) / number
            rate = number * (1e3 if unit in ("khz", "ks") else 1) if is_rate else 1 / (number * _SECONDS.get(unit, 1))
            rates[key] = (float(np.round(rate, 9)), min(rounding, 0.05))
    return rates
