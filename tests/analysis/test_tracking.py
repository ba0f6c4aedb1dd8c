import numpy as np
import pytest
from modewatch.analysis import Mode, Tracker
from modewatch.analysis.tracking.machines import Machines
from modewatch.sim import Scenario


def modes(frequencies, levels=None, shapes=None):
    count = len(frequencies)
    each = zip(frequencies, [1] * count if levels is None else levels, shapes or [[1.0]] * count, strict=True)
    return sorted(
        (Mode(hz, 2e-4 * hz, 0.003, np.array(shape), level) for hz, level, shape in each), key=lambda m: m.frequency_hz
    )


def follow(records, tracker=None, learning=30):
    tracker = tracker or Tracker()
    found = [tracker.update(record, i < learning) for i, record in enumerate(records)]
    return np.array([[each[key].frequency_hz if key in each else np.nan for key in tracker.followed] for each in found])


def test_crossing_modes_keep_their_tracks():
    rising, falling = np.linspace(9.7, 10.3, 200), np.linspace(10.3, 9.7, 200)
    tracks = follow([modes([4, a, b], shapes=[[1, 1], [1, -1], [1, 1]]) for a, b in zip(rising, falling, strict=True)])
    assert tracks[:, 1] == pytest.approx(rising) and tracks[:, 2] == pytest.approx(falling)


def test_a_mode_is_found_again_after_a_jump():
    tracks = follow([modes([5, 12 if i < 50 else 10.5, 20]) for i in range(60)])
    assert tracks[53:, 1] == pytest.approx([10.5] * 7)


def test_a_silent_mode_does_not_take_its_weak_neighbour():
    tracks = follow([modes([5, 12], [1, 1]) if i < 50 else modes([5, 12.6], [1, 0.02]) for i in range(70)])
    assert np.isnan(tracks[50:, 1]).all()


def test_named_modes_alone_are_followed():
    tracker = Tracker()
    tracker.name([33, 85])
    assert follow([modes([14.6, 32.7, 56.2, 86.0])] * 5, tracker).tolist() == [[32.7, 86.0]] * 5


@pytest.mark.parametrize("seed", range(3))
def test_a_rod_is_followed_through_seasons_and_a_slip(seed):
    rng = np.random.default_rng(seed)
    truth = Scenario(seed=seed, damage=[{"kind": "slip", "amount": 0.4, "start": "100d"}]).truth(
        7200.0 * np.arange(1300)
    )
    measured = truth.frequencies_hz + 0.01 * rng.normal(size=truth.frequencies_hz.shape)
    levels = np.r_[[1] * 6, [0.04] * 8] * np.exp(0.4 * rng.normal(size=measured.shape))
    seen = rng.random(measured.shape) < np.r_[[0.96] * 6, [0.5] * 8]
    tracks = follow([modes(f[s], level[s]) for f, level, s in zip(measured, levels, seen, strict=True)], learning=200)
    right = tracks == measured[:, :6]
    assert right[seen[:, :6]].mean() > 0.995 and right[1203:][seen[1203:, :6]].mean() > 0.99
    assert (~right & np.isfinite(tracks)).mean() < 0.005


@pytest.mark.parametrize("drop", [0.07, 0.3])
def test_a_cables_tracks_do_not_move_on_to_their_neighbours(drop):
    true = np.outer(np.where(np.arange(50) < 40, 1, 1 - drop), 1.3 * np.arange(1, 16))
    assert follow([modes(each) for each in true]) == pytest.approx(true)


def test_tracks_do_not_swap_after_large_local_damage():
    damage = {"kind": "corrosion", "amount": 0.5, "at": 0.5, "span_m": 0.5, "start": "40h"}
    true = Scenario(damage=[damage]).truth(3600.0 * np.arange(50)).frequencies_hz[:, :6]
    tracks = follow([modes(each) for each in true])
    assert ((tracks == true) | np.isnan(tracks)).all() and (tracks[-1] == true[-1]).all()


@pytest.mark.parametrize("quiet", [range(120), range(40, 150), [i for i in range(200) if i % 24 > 9]])
def test_a_fundamental_that_is_quiet_at_times_is_followed(quiet):
    tracks = follow([modes([14.6, 32.7, 56.2][i in quiet :]) for i in range(201)], learning=200)
    assert tracks[-1].tolist() == [14.6, 32.7, 56.2]


def test_faint_modes_of_the_other_plane_are_not_followed():
    tracks = follow([modes([11.2, 14.6, 24.1, 32.7], [0.04, 1, 0.04, 1])] * 31)
    assert tracks[-1].tolist() == [14.6, 32.7]


def test_a_weak_chance_peak_does_not_hide_a_jump():
    records = [modes([5, 12 if i < 50 else 11.3, 20]) for i in range(60)]
    records[52].append(Mode(12, 0.01, 0.003, np.ones(1), 1, confidence=0.1))
    records[51].append(Mode(12, 0.01, 0.003, np.ones(1), 1))
    assert follow(records)[57:, 1] == pytest.approx([11.3] * 3)


def test_a_faint_mode_with_a_shape_of_its_own_is_followed():
    assert follow([modes([3.9, 5.1], [1, 0.08], [[1, 1], [1, -1]])] * 31)[-1].tolist() == [3.9, 5.1]


def test_a_mode_is_doubted_where_a_regular_tone_has_gone_out_of_sight():
    machines, (near, far) = Machines(), modes([14.6, 32.7])
    for _ in range(5):
        machines.note([14.7])
    assert machines.doubt(near) is near
    machines.note([])
    assert machines.doubt(near).frequency_std_hz > 0.003 * 14.6 and machines.doubt(far) is far
