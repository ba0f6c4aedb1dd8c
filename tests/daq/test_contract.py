"""What every source promises."""

import os
from itertools import islice, pairwise

import numpy as np
import pytest
from modewatch.daq import Block, Files, Impaired, Impairments, Paced, Replay
from modewatch.daq.ni.config import NI
from modewatch.daq.ni.source import NISource
from modewatch.sim import Simulation
from scipy.io import savemat

from tests.helpers import Array, deck, ni


def replay_of(suffix, save):
    def make(request):
        path = request.getfixturevalue("tmp_path") / f"record{suffix}"
        save(path, deck(0))
        return Paced(Replay(Files(paths=[path], rate_hz=100)), speed=5000 / 10)

    return make


SOURCES = {
    "own": lambda request: Array(),
    "rod": lambda request: Simulation(block_s=1),
    "npy": replay_of(".npy", np.save),
    "mat": replay_of(".mat", lambda path, samples: savemat(path, {"x": samples})),
    "csv": replay_of(".csv", lambda path, samples: np.savetxt(path, samples, delimiter=",")),
    "ni": lambda request: NISource(ni(request.getfixturevalue("chassis")(speed=20)[1])),
    "impaired": lambda request: Impaired(Simulation(block_s=1), Impairments(snr_db=10, bits=8)),
}


def real_module(request):
    sensor = {"channel": os.environ["MODEWATCH_CHANNEL"], "mv_per_g": 100}
    return NISource(NI(server=os.environ.get("MODEWATCH_SERVER"), accelerometer=sensor))


@pytest.mark.parametrize(
    "make",
    [
        *(pytest.param(make, id=name) for name, make in SOURCES.items()),
        pytest.param(real_module, marks=pytest.mark.hardware),
    ],
)
def test_blocks_are_well_formed_and_join(make, request):
    with make(request) as source:
        blocks = list(islice((item for item in source if isinstance(item, Block)), 4))
    assert len(blocks) > 1
    for block in blocks:
        assert block.samples.ndim == 2 and block.samples.shape[1] == len(block.channels)
        assert block.samples.dtype.kind == "f" and np.isfinite(block.samples).all() and block.samples.std() > 0
    for first, second in pairwise(blocks):
        assert second.first_sample == first.first_sample + len(first.samples)
        assert second.start == pytest.approx(first.end, abs=0.5 / first.rate_hz)
        assert (second.rate_hz, second.channels) == (first.rate_hz, first.channels)
