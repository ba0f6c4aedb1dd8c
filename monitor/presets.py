"""The settings files that `init` writes, and the demo's."""

import tomllib
from importlib.resources import files

from .settings import Keeping, Settings

KINDS = ("tie-rod", "bridge", "ni")


def template(kind: str) -> str:
    if kind.lower() not in KINDS:
        raise ValueError(f"There is no kind {kind!r}. Choose from: {', '.join(KINDS)}.")
    return (files("modewatch.monitor") / "templates" / f"{kind.lower()}.toml").read_text(encoding="utf-8")


def demo_settings() -> Settings:
    return preset().model_copy(update={"recording": Keeping(enabled=False)})


def preset(kind: str = "tie-rod") -> Settings:
    return Settings.model_validate(tomllib.loads(template(kind)))
