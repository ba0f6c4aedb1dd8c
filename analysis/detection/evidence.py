"""Testing records for a step, and for a level that has crept."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import Floats
from .changes import Change
from .contrast import Contrast
from .learning import Learning
from .model import Model
from .windows import BEFORE, LEAST_ROWS, LEVEL, MONTH, Rows, Scale

_NOTABLE = 0.6  # of the limit, from which a step is looked at more closely
_STILL = 0.4  # of a step, that the last two records must still show


@dataclass(frozen=True, eq=False)
class Evidence:
    """One test, for the windows that end before each of some rows. `index` is 1 at its limit."""

    model: Model
    scale: Scale
    contrast: Contrast
    index: Floats

    @classmethod
    def of_step(cls, model: Model, scale: Scale, ends: Rows, floor: int, alarmed: bool = False) -> Self:
        """A window against the one before it, neither of which reaches back past the row `floor`.

        Unless it is `alarmed`, a step back towards last month's level is none, nor after frost towards the usual one.
        """
        time = model.history.time.all
        middle = np.maximum(scale.start(time, ends), floor)
        first = np.maximum(scale.start(time, middle, BEFORE), floor)
        month = model.means(np.maximum(MONTH.start(time, first), floor), first)
        after, before = model.means(middle, ends), model.means(first, middle).backed_by(month)
        contrast = model.step(scale, after, before)
        index = model.index(scale, contrast)
        if len(high := np.flatnonzero(index > _NOTABLE)) and not alarmed:
            thawed = [np.where(month.frost[:, None] > 0, 0, month.residual)] * bool(month.frost.any())
            for level in (month.residual, *thawed):
                rest = contrast.rows(high).less((level - before.residual)[high])
                index[high] = np.minimum(index[high], model.index(scale, rest).clip(_NOTABLE))
        if len(high) and scale is model.scales[0]:
            last = model.means(np.maximum(ends - 2, 0)[high], ends[high], 1).residual - before.residual[high]
            passed = Contrast(last, contrast.covariance[high]).amplitude(contrast.shift[high])[0] < _STILL
            index[high[passed]] = _NOTABLE
        return cls(model, scale, contrast, index)

    @classmethod
    def of_level(cls, model: Model, ends: Rows, floor: int) -> Self:
        first = np.maximum(LEVEL.start(model.history.time.all, ends), floor)
        contrast = model.level(model.means(first, ends, LEAST_ROWS))
        return cls(model, LEVEL, contrast, model.index(LEVEL, contrast))

    def without(self, channel: int) -> Self:
        contrast = self.contrast.without(np.eye(self.model.history.width)[channel])
        index = np.minimum(self.index, self.model.index(self.scale, contrast))
        return type(self)(self.model, self.scale, contrast, index)

    def change(self, place: int, row: int, floor: int) -> Change:
        """What it shows in that place, which is the history's `row`."""
        return Change.of(self.model, self.scale, self.contrast.rows([place]), row, floor)


def step_in_baseline(learning: Learning) -> Change | None:
    """Finds an abrupt and lasting step, and then marks only its longer side as healthy."""
    history, count = learning.history, len(learning.history)
    if count < learning.least + 2 * LEAST_ROWS:
        return None
    model, ends = learning.latest(history.gauges), np.arange(2 * LEAST_ROWS, count + 1)
    end = ends[[Evidence.of_step(model, model.scales[0], ends, 0).contrast.gram()[:, 0, 0].argmax()]]
    edge, healthy, whole = int(end[0]) - LEAST_ROWS, history.healthy.all, learning.models
    healthy[slice(edge - LEAST_ROWS, None) if 2 * edge > count else slice(edge + LEAST_ROWS)] = False
    if healthy.sum() >= learning.least:
        learning.models = {}
        model = learning.latest(history.gauges)
        step = Evidence.of_step(model, model.scales[0], end, 0)
        if model.index(step.scale, step.contrast)[0] > 2:
            change = step.change(0, int(end[0]) - 1, 0)
            lasting = change.now(np.array([count])).amplitude(change.shift)[0][0] > 0.5
            if lasting and change.onset >= 2 * LEAST_ROWS and change.cause == "structure" and change.is_abrupt():
                healthy[:] = (np.arange(count) < change.onset) == (2 * edge > count)
                return change
    healthy[:], learning.models = True, whole
    return None
