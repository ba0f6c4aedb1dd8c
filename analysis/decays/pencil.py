"""A first guess at all the modes of free decays at once, by the shift invariance of their Hankel matrix (ESPRIT).

It parts modes that crowd each other, which a search for one at a time does not.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Floats
from .ringing import Ringing

_LAGS, _SAMPLES = 200, 1500  # of each span
_ABOVE_NOISE = 5  # times the lower quartile of the eigenvalues


def guess(pieces: list[Floats]) -> list[Ringing]:
    """From spans, each channels × samples."""
    heads = [piece[:, :_SAMPLES] for piece in pieces]
    lags = min(_LAGS, 2 * max(head.shape[1] for head in heads) // 5)
    rows = [sliding_window_view(head[:3], lags, axis=1).reshape(-1, lags) for head in heads if head.shape[1] > lags]
    values, vectors = np.linalg.eigh(sum(each.T @ each for each in rows))
    basis = vectors[:, values > max(_ABOVE_NOISE * values[lags // 4], 1e-9 * values[-1])]
    poles = np.linalg.eigvals(np.linalg.lstsq(basis[:-1], basis[1:])[0])
    exponents = np.log(poles[poles.imag > 0])
    exponents = np.minimum(np.real(exponents), -0.01 / _SAMPLES) + 1j * np.imag(exponents)
    amplitudes = []
    for head, piece in zip(heads, pieces, strict=True):
        waves, length = np.exp(np.outer(np.arange(head.shape[1]), exponents)), piece.shape[1]
        real, imaginary = np.split(
            np.linalg.lstsq(np.hstack([np.real(waves), -np.imag(waves)]), head.T, 1e-6)[0] / 2, 2
        )
        amplitudes.append((real + 1j * imaginary) * -np.expm1(exponents * length)[:, None] / np.sqrt(length))
    still = np.zeros((len(pieces[0]),) * 2, complex)
    return [
        Ringing(exponent, each, still)
        for exponent, each in zip(exponents.tolist(), np.stack(amplitudes, axis=1), strict=True)
    ]
