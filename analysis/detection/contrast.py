"""A shift of the residuals, beside what a healthy structure would show."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import Floats
from .covariance import masked_inverse
from .windows import Rows

PLAIN = 2.0  # deviations, beyond which a channel has plainly moved
_FREE = 1e6  # the variance of a direction that is to be no evidence, in squared shifts


@dataclass(frozen=True, eq=False)
class Contrast:
    """A row for each record: `shift` is NaN for an unseen channel, and `covariance` is its own if all is well."""

    shift: Floats
    covariance: Floats

    def rows(self, rows: Rows | list[int]) -> Self:
        return type(self)(self.shift.take(rows, axis=0), self.covariance.take(rows, axis=0))

    def gram(self, *others: Floats) -> Floats:
        """For each record, the products of its shift and these other vectors, in the metric of its covariance."""
        known = np.isfinite(self.shift)
        sides = np.stack([np.where(known, np.nan_to_num(each), 0) for each in (self.shift, *others)], axis=2)
        covariance = np.where(known[:, :, None] & known[:, None, :], self.covariance, np.eye(known.shape[1]))
        return sides.transpose(0, 2, 1) @ np.linalg.solve(covariance, sides)

    def amplitude(self, direction: Floats) -> tuple[Floats, Floats]:
        """How many times a direction the shift is, and the deviation of that. NaN where it cannot be seen."""
        gram = self.gram(direction)
        weight = np.where(gram[:, 1, 1] > 0, gram[:, 1, 1], np.nan)
        return gram[:, 0, 1] / weight, weight**-0.5

    def pull(self) -> Floats:
        """The weights that show the first record's shift best."""
        return masked_inverse(self.covariance[0], np.isfinite(self.shift[0])) @ np.nan_to_num(self.shift[0])

    def without(self, direction: Floats) -> Self:
        """With movement along a direction taken for no evidence."""
        unit = direction / (np.linalg.norm(direction) + 1e-300)
        size = np.nansum(self.shift**2, axis=1)
        return type(self)(self.shift, self.covariance + _FREE * size[:, None, None] * np.outer(unit, unit))

    def less(self, ways: Floats) -> Self:
        """What is left of each shift once it has gone as far along its own way as fits, and no further than its end."""
        share = np.nan_to_num(self.amplitude(ways)[0]).clip(0, 1)
        return type(self)(self.shift - share[:, None] * np.nan_to_num(ways), self.covariance)

    def own(self) -> Floats:
        """The first record's change. Where the weather could hide it, as few channels as will do have moved.

        That is Tipping's sparse Bayesian learning, with a variance for each channel's change.
        """
        known = np.isfinite(self.shift[0])
        shift, covariance = self.shift[0, known], self.covariance[0][np.ix_(known, known)]
        sparse, own = shift, np.full(len(known), np.nan)
        variances = shift**2 + covariance.diagonal()
        for _ in range(30):
            precision = np.linalg.inv(covariance + np.diag(variances))
            sparse = variances * (precision @ shift)
            variances = np.abs(sparse) / np.sqrt(precision.diagonal())
        own[known] = np.where(shift**2 > PLAIN**2 * covariance.diagonal(), shift, sparse)
        return own
