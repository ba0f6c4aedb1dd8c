"""The exact frequency equation of a tensioned beam."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats


def beam_frequencies(tension: ArrayLike, fixity: ArrayLike, orders: ArrayLike) -> Floats:
    """ω L² √(m / EI) under a `tension` of N L² / EI, with a rotary spring of EI / L × f / (1 − f) at each end."""
    tension, fixity, orders = np.broadcast_arrays(tension, fixity, orders)
    wave = orders * np.pi
    for _ in range(25):
        decay = np.sqrt(wave**2 + tension)
        edge = np.tanh(decay / 2) ** np.where(orders % 2, 1, -1)
        wave = orders * np.pi + 2 * np.arctan2(
            fixity * wave, (1 - fixity) * (decay**2 + wave**2) + fixity * decay * edge
        )
    return wave * np.sqrt(wave**2 + tension)
