import json
import os
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings
from modewatch.cli import app
from modewatch.sim.chassis import Chassis, serve
from threadpoolctl import threadpool_limits
from typer.testing import CliRunner

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("quick", max_examples=20, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def data():
    """Outside data, which the project may not ship."""
    folder = Path(os.environ.get("MODEWATCH_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"No outside data in {folder}: set MODEWATCH_DATA")
    return folder


@pytest.fixture
def chassis():
    """Starts a virtual chassis, and gives it with its address."""
    with ExitStack() as stack:

        def start(*args, **options):
            virtual = Chassis(*args, **options)
            return virtual, stack.enter_context(serve(virtual))

        yield start


class Cli:
    """Runs the command in this process, and checks its exit status."""

    def __call__(self, *words, status=0):
        result = CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def json(self, *words, status=0):
        return json.loads(self(*words, "--json", status=status).stdout, parse_constant=pytest.fail)

    def error(self, *words):
        result = self(*words, status=2)
        assert not result.stdout
        return result.stderr.splitlines()[-1]


@pytest.fixture(scope="session")
def cli():
    return Cli()
