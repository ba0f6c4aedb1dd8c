"""How long a wait is usual, and how long is too long."""

from collections.abc import Sequence

import numpy as np

from .model import DAY_S

OVERDUE = 2.5  # times the usual wait: one delivery may go missing, and the next come a little late
HABIT = 3  # how often a pause must recur before it is a habit, such as a logger's nights off, and no outage
_RECENT_S, _RECENT_PAUSES = 30 * DAY_S, 10


def usual_pause(times: Sequence[float]) -> float | None:
    """The longest pause between these times that has recurred lately: within a month, or ten of its own lengths.

    With too few pauses for that it is the shortest, and with none it is None.
    """
    ordered = np.unique(times)
    if len(ordered) < 2:
        return None
    pauses = np.diff(ordered)
    recent = ordered[-1] - ordered[1:] <= np.maximum(_RECENT_S, _RECENT_PAUSES * pauses)
    recent[-HABIT:] = True
    return float(np.sort(pauses[recent])[-HABIT:][0])
