"""Every example in the manual runs, and the reference is whole."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path
from typing import get_args

import pytest
from modewatch.cli import app
from modewatch.daq.model import Model
from modewatch.monitor import Settings, load_settings, preset
from modewatch.monitor.settings.presets import KINDS
from modewatch.study import Plan

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, cli, tmp_path, monkeypatch):
    text, printed, names = page.read_text(encoding="utf-8"), "", {}
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "sh":
            for line in code.splitlines():
                printed = cli(*shlex.split(line, comments=True)[1:], status=2 * ("exits with 2" in line)).stdout
        elif language == "output":
            assert code.strip() in printed
        elif language == "python":
            exec(code, names)
        elif language == "toml":
            Settings.model_validate({"simulation": {}} | tomllib.loads(code))
    assert [link for link in re.findall(r"\]\((?!http)([^)#]+)", text) if not (page.parent / link).exists()] == []


def test_example_and_template_settings_load():
    assert all([*map(load_settings, (ROOT / "examples").glob("*.toml")), *map(preset, KINDS)])


def keys(kind):
    """The keys of a settings table that hold values, and those of the tables inside it."""
    if not (isinstance(kind, type) and issubclass(kind, Model)):
        return {key for part in get_args(kind) for key in keys(part)}
    return {
        key
        for name, field in kind.model_fields.items()
        if not field.exclude
        for key in keys(field.annotation) or [name]
    }


@pytest.mark.parametrize(("page", "kind"), [("settings.md", Settings), ("study.md", Plan)])
def test_every_setting_is_described(page, kind):
    words = set(re.findall(r"\w+", (ROOT / "docs" / page).read_text(encoding="utf-8")))
    assert keys(kind) - words - {"origin"} == set()


def test_every_command_is_described():
    text = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    assert [
        each.callback.__name__ for each in app.registered_commands if f"`{each.callback.__name__} " not in text
    ] == []
