import numpy as np
import pytest
from modewatch.analysis import estimate_load
from modewatch.analysis.rods.tension import beam_frequencies
from modewatch.sim import Rod

SIZES = ("length_m", "width_m", "height_m", "modulus_pa", "density_kg_m3")


def test_the_equation_has_the_textbook_roots():
    assert np.sqrt(beam_frequencies(0, 1, [1, 2, 3])) == pytest.approx([4.7300, 7.8532, 10.9956], abs=1e-4)


@pytest.mark.parametrize("load_n", [2000, 8000, 30_000])
@pytest.mark.parametrize("fixity", [0, 0.8, 0.97, 1])
@pytest.mark.parametrize(("modes", "noise_hz"), [([0, 1, 2, 3, 4, 5], 0.002), ([2, 3, 4], 0)])
def test_load_and_fixity_of_the_finite_element_rod(load_n, fixity, modes, noise_hz):
    rod = Rod(load_n=load_n, fixity=fixity)
    measured = rod.beams()[0].frequencies_hz(load_n)[modes] + np.random.default_rng(0).normal(0, noise_hz, len(modes))
    found = estimate_load(measured.tolist(), **{name: getattr(rod, name) for name in SIZES})
    assert found.load_n == pytest.approx(load_n, rel=0.02) and found.fixity == pytest.approx(
        fixity, abs=0.02 if fixity else 0.15
    )


def test_the_command_leaves_out_the_other_plane(cli):
    rod = ["--length", 4, "--width", 0.015, "--height", 0.025, "--modulus", 69, "--density", 2700]
    found = cli.json("load", 12.9, 14.62, 32.67, 43.76, 56.18, 86.04, 122.63, *rod)
    assert found["load_n"] == pytest.approx(8000, rel=0.02) and found["orders"] == [0, 1, 2, 0, 3, 4, 5]
