"""A finite-element Euler-Bernoulli beam under axial load, bending in one plane."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import eigh

Floats = NDArray[np.floating]
RIGID = np.inf
BASIS_MODES = 18

# Cubic Hermite elements. A node has a deflection and a slope times the element's length.
_BENDING = np.array([[12, 6, -12, 6], [6, 4, -6, 2], [-12, -6, 12, -6], [6, 2, -6, 4]])
_TENSION = np.array([[36, 3, -36, 3], [3, 4, -3, -1], [-36, -3, 36, -3], [3, -1, -3, 4]]) / 30
_INERTIA = np.array([[156, 22, 54, -13], [22, 4, 13, -3], [54, 13, 156, -22], [-13, -3, -22, 4]]) / 420


def _assemble(element: NDArray[np.number], scales: Floats) -> Floats:
    dofs = 2 * np.arange(len(scales))[:, None] + np.arange(4)
    matrix = np.zeros((2 * len(scales) + 2,) * 2)
    np.add.at(matrix, (dofs[:, :, None], dofs[:, None, :]), scales[:, None, None] * element)
    return matrix


def overlap(elements: int, centre: float, span: float) -> Floats:
    """The share of each element that a span covers. Positions are fractions of the length."""
    edges = np.linspace(0, 1, elements + 1).clip(centre - span / 2, centre + span / 2)
    return np.diff(edges) * elements


@dataclass(frozen=True, eq=False)
class Beam:
    """A beam reduced to its lowest modes at one load, from which other loads and moduli follow cheaply."""

    bending: Floats
    tension: Floats
    nodal: Floats

    @classmethod
    def build(
        cls,
        length_m: float,
        rigidity_nm2: Floats,
        mass_kg_m: Floats,
        load_n: float,
        supports: Mapping[int, tuple[float, float]],
    ) -> Self:
        """Rigidity and mass have an entry an element; `supports` gives nodes a spring and a rotary spring."""
        size = length_m / len(mass_kg_m)
        bending = _assemble(_BENDING, rigidity_nm2 / size**3)
        tension = _assemble(_TENSION, np.full(len(mass_kg_m), 1 / size))
        mass = _assemble(_INERTIA, mass_kg_m * size)
        springs = np.zeros(len(mass))
        for node, (linear, rotary) in supports.items():
            springs[2 * node : 2 * node + 2] = linear, rotary / size**2
        free = np.isfinite(springs)
        bending += np.diag(np.where(free, springs, 0))
        kept = np.ix_(free, free)
        # The inverse problem keeps the lowest modes accurate on a fine mesh.
        last = int(free.sum()) - 1
        inverse, vectors = eigh(
            mass[kept], (bending + load_n * tension)[kept], subset_by_index=(last - BASIS_MODES + 1, last)
        )
        nodal = np.zeros((len(mass), BASIS_MODES))
        nodal[free] = (vectors / np.sqrt(inverse))[:, ::-1]
        return cls(nodal.T @ bending @ nodal, nodal.T @ tension @ nodal, nodal)

    def frequencies_hz(self, load_n: ArrayLike, modulus_factor: ArrayLike = 1.0) -> Floats:
        """Natural frequencies, (..., modes), for any array of loads and of factors on the modulus."""
        stiffness = np.multiply.outer(modulus_factor, self.bending) + np.multiply.outer(load_n, self.tension)
        return np.sqrt(np.linalg.eigvalsh(stiffness).clip(1e-6)) / (2 * np.pi)

    def shapes(self, positions: ArrayLike) -> Floats:
        """Mode shapes, (modes, positions), each with a largest deflection of 1 and rising from the start."""
        elements = len(self.nodal) // 2 - 1
        place = np.asarray(positions, float) * elements
        element = np.minimum(place.astype(int), elements - 1)
        s = place - element
        weights = [1 - 3 * s**2 + 2 * s**3, s * (1 - s) ** 2, 3 * s**2 - 2 * s**3, s**2 * (s - 1)]
        shapes = sum(weight * self.nodal[2 * element + i].T for i, weight in enumerate(weights))
        return shapes / (np.abs(self.nodal[::2]).max(axis=0) * np.sign(self.nodal[2]))[:, None]
