"""Covariances of channels that miss records."""

import numpy as np
from scipy import linalg

from ..arrays import Floats


def patterns_in(known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The different rows of a mask, and which of them each row is."""
    keys = np.ascontiguousarray(np.packbits(known, axis=1))
    _, first, inverse = np.unique(keys.view(f"V{keys.shape[1]}").ravel(), return_index=True, return_inverse=True)
    return known[first], inverse


def masked_inverse(covariances: Floats, known: np.ndarray) -> Floats:
    """For each row of `known`, the inverse of the covariance of those channels, and zero for the rest."""
    both = known[..., :, None] & known[..., None, :]
    return np.linalg.inv(np.where(both, covariances, np.eye(known.shape[-1]))) * both


def positive(covariance: Floats, count: int, size: Floats) -> Floats:
    """With these deviations, and no direction narrower than so many records can show."""
    spread = np.sqrt(covariance.diagonal()) + 1e-12
    values, vectors = np.linalg.eigh(covariance / np.outer(spread, spread) + np.diag(spread < 1e-11))
    return (vectors * values.clip(min=min(1, max(0.002, len(size) / count)))) @ vectors.T * np.outer(size, size)


def scatter_of(residuals: Floats, weights: Floats, resolution: Floats) -> Floats:
    """One record's covariance about its neighbours, from the differences between successive sightings."""
    known = np.isfinite(residuals)
    latest = np.maximum.accumulate(np.where(known, np.arange(len(known))[:, None], 0), axis=0)
    steps = np.diff(np.take_along_axis(residuals, latest, axis=0), axis=0)
    own = np.where(known[1:], steps, np.nan)
    both = np.where(known[1:] & known[:-1], steps, np.nan)
    weights = weights[1:]
    size = np.sqrt(moment(own, weights).diagonal() / 2) + 1e-12
    return positive(moment(both, weights), len(residuals), size) + np.diag(resolution**2 / 12)


def moment(values: Floats, weights: Floats) -> Floats:
    """The mean product of each two columns, where both are known."""
    known, values = np.isfinite(values), np.nan_to_num(values)
    return (values.T * weights) @ values / np.maximum((known.T * weights) @ known, 1e-9)


def wander_of(shifts: Floats, noise: Floats, weights: Floats, freedom: float) -> Floats:
    """The covariance that shifts have beyond their noise, in the directions where chance cannot explain it."""
    known, width = np.isfinite(shifts), shifts.shape[1]
    if not weights.any():
        return np.zeros((width, width))
    usual = np.median(noise[weights > 0].diagonal(axis1=1, axis2=2), axis=0)
    weights = weights / weights.sum()
    typical = np.tensordot(
        weights, noise * np.sqrt(np.einsum("ni,nj->nij", *[usual / noise.diagonal(axis1=1, axis2=2)] * 2)), 1
    )
    if known[weights > 0].all() and (noise[weights > 0].diagonal(axis1=1, axis2=2) < 4 * usual).all():
        total = moment(shifts, weights)
    else:  # expectation-maximization, to what shifts with the typical noise would have been
        wander = np.diag(moment(shifts, weights).diagonal())
        for _ in range(8):
            precisions = masked_inverse(wander + noise, known)
            pulls = np.einsum("nij,nj->ni", precisions, np.nan_to_num(shifts))
            wander = wander + wander @ ((pulls.T * weights) @ pulls - np.tensordot(weights, precisions, 1)) @ wander
        total = wander + typical
    sizes, vectors = linalg.eigh(total, typical)
    axes = typical @ vectors
    return (axes * np.where(sizes > (1 + np.sqrt(width / freedom)) ** 2, sizes - 1, 0)) @ axes.T
