"""When the model is learned again, and from which records."""

import numpy as np

from .history import History
from .model import YEAR_S, Model
from .regressors import DAY_S
from .windows import LEAST_ROWS

_REFIT_SHARE, _LONGEST_REFIT_S = 1 / 6, 30 * DAY_S  # of its age, after which the model is learned again
_STEP_LAG_S = 4 * DAY_S  # how long a record waits before it is learned
_LEVEL_LAGS_S = (30 * DAY_S, 90 * DAY_S, YEAR_S)  # the ages of the earlier models that slow damage is measured by
_LEAST_LAG = 24  # records, so that a step is not learned while it is still being tested
_LEAST_LEVEL_S = 13 * DAY_S  # of records, to know a level from


class Learning:
    """Holds the latest model and the older ones, each fitted when it is first asked for with a set of gauges."""

    def __init__(self, history: History, least: int, false_alarms_a_year: float) -> None:
        self.history, self.least, self._false_alarms = history, least, false_alarms_a_year
        self.models: dict[tuple[int, tuple[str, ...]], Model] = {}
        self.vouch(len(history))

    def vouch(self, rows: int) -> None:
        """Learns so many records without the usual wait."""
        self._vouched, self._past = rows, []
        self._relearn(rows)

    def holds_until(self, row: int) -> int:
        """Learns again if that is due at this row, and gives the row at which it next is."""
        time = self.history.time.all
        if row >= self._due[0] and time[row] >= self._due[1]:
            self._relearn(row)
        return max(self._due[0], int(np.searchsorted(time, self._due[1])), row + 1)

    def latest(self, gauges: tuple[str, ...]) -> Model:
        return self._model(self._until, gauges)

    def older(self, gauges: tuple[str, ...]) -> list[Model]:
        return [self._model(until, gauges) for until in self._levels]

    def _relearn(self, rows: int) -> None:
        time = self.history.time.all[:rows]
        age_s = time[-1] - time[0]
        waited = int(np.searchsorted(time, time[-1] - min(_STEP_LAG_S, age_s / 8)))
        self._until = max(self._vouched, min(waited, rows - _LEAST_LAG))
        self._past += [self._until] * bool(time[self._until - 1] - time[0] > _LEAST_LEVEL_S)
        ages_s = time[-1] - time[np.array(self._past, int) - 1]
        self._levels = sorted({self._past[np.abs(ages_s - lag_s).argmin()] for lag_s in _LEVEL_LAGS_S if self._past})
        self._past = [each for each in self._past if each >= self._levels[0]]
        self.models = {key: each for key, each in self.models.items() if key[0] in self._past and key[0] < rows}
        for model in self.models.values():
            model.forget()
        self._due = rows + LEAST_ROWS, time[-1] + min(age_s * _REFIT_SHARE, _LONGEST_REFIT_S)

    def _model(self, until: int, gauges: tuple[str, ...]) -> Model:
        """With those of the gauges that enough of its records have."""
        if (until, gauges) not in self.models:
            history, usable, kept = self.history, self.history.healthy.all[:until], ()
            for name in gauges:
                if (also := usable & history.trusted[name].all[:until]).sum() >= max(self.least, usable.sum() / 3):
                    usable, kept = also, (*kept, name)
            self.models[until, gauges] = Model(history, until, kept, self._false_alarms)
        return self.models[until, gauges]
