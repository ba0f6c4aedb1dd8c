import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from modewatch.daq import Block, Cutter, Files, Replay, Schedule

from tests.helpers import START, Array

RAMP = np.arange(2600.0)[:, None]


def cut(blocks, **schedule):
    cutter = Cutter(Schedule(**schedule))
    return [*(record for block in blocks if isinstance(block, Block) for record in cutter.feed(block)), *cutter.flush()]


@given(st.integers(1, 3000))
def test_scheduled_records_whatever_the_block_size(size):
    records = cut(Array(RAMP, size=size), duration="4s", every="10s")
    assert [(r.samples[0, 0], len(r.samples), r.start - START) for r in records] == [
        (0, 400, 0),
        (1000, 400, 10),
        (2000, 400, 20),
    ]


def test_a_remainder_under_half_is_dropped():
    assert [len(r.samples) for r in cut(Array(RAMP), duration=10)] == [1000, 1000, 600]
    assert [len(r.samples) for r in cut(Array(RAMP), duration=11)] == [1100, 1100]


def test_a_gap_is_not_joined_over():
    blocks = list(Array(RAMP, size=100))
    first = cut(blocks[:3] + blocks[4:], duration=10)[0].samples[:, 0]
    assert np.isnan(first[300:400]).all() and first[400] == 400


def test_only_files_known_to_be_contiguous_share_a_record(tmp_path):
    def lengths(names):
        folder = tmp_path / names[0]
        folder.mkdir()
        for name in names:
            np.save(folder / name, np.random.default_rng(0).normal(size=6000))
        return [len(r.samples) for r in cut(Replay(Files(paths=[folder], rate_hz=100)), duration=100)]

    assert lengths(["x_20260301_130000", "x_20260301_130100"]) == [10_000]
    assert lengths(["y_20260301_130000", "y_20260301_130200"]) == [6000, 6000]
    assert lengths(["a", "b"]) == [6000, 6000]
