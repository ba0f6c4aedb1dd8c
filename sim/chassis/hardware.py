"""The virtual modules, their wiring, their clock and their faults."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ...daq import Impaired, Impairments
from ...daq.block import STANDARD_GRAVITY
from ...daq.model import suggestion
from ...daq.ni.config import INPUT_V, RATES_HZ
from ...daq.resample import Floats, Tap, at_rate
from ..scenario import Scenario
from ..simulation import Simulation

SENSOR_MV_PER_G = 100.03
BRIDGE_MV_PER_V_PER_N = 2 / 20_000
FAULTS = ("overflow", "underflow", "unplug", "reserve", "stall", "thermocouple")
LOOPBACK, OUTPUT, WITH_TEDS = "cDAQ1Mod3", "cDAQ1Mod4", "cDAQ1Mod1"
MODULES = {
    "cDAQ1Mod1": "NI 9234",  # the first rod
    "cDAQ1Mod2": "NI 9234",  # the second rod, which stays healthy
    LOOPBACK: "NI 9234",
    OUTPUT: "NI 9260",
    "cDAQ1Mod5": "NI 9211",
    "cDAQ1Mod6": "NI 9237",
} | {f"cDAQ2Mod{slot}": "NI 9234" for slot in range(1, 9)}  # the two rods in turn
_SENSORS_AT = (0.1, 0.23, 0.437, 0.71)
_DELAY_SAMPLES, _NOISE_V, _BIAS_V, _COUPLING_S = 40, 25e-6, 10.0, 0.32


class Refused(Exception):
    """An NI error: its code, then its text."""


def channels_of(module: str) -> list[str]:
    return [f"{module}/ao{i}" for i in range(2)] if module == OUTPUT else [f"{module}/ai{i}" for i in range(4)]


@dataclass
class Line:
    """A channel in a task. `scale` turns its volts, degrees or mV/V into the unit that was asked for."""

    module: str
    index: int
    scale: float = 1.0
    powered: bool = False
    coupled: bool = False
    limit: float = INPUT_V
    mv_per_g: float = 0.0


@dataclass
class Task:
    """`done` counts the samples read or written, and `started` is on the chassis' clock."""

    lines: dict[str, Line] = field(default_factory=dict)
    rate_hz: float = 0.0
    buffer: int = 0
    started: float | None = None
    done: int = 0
    error: Refused | None = None
    taps: dict[int, Tap] = field(default_factory=dict)
    written: list[Floats] = field(default_factory=list)

    @property
    def modules(self) -> set[str]:
        return {line.module for line in self.lines.values()}


class Chassis:
    """Two rods, as `scenario` describes them, with damage on the first. Outputs are wired back to inputs.

    Above a `speed` of 1, the clock waits for clients that cannot keep up, rather than overflowing.
    """

    def __init__(
        self, scenario: Scenario | None = None, impairments: Impairments | None = None, speed: float = 1.0
    ) -> None:
        if not 0 < speed < np.inf:
            raise ValueError(f"The speed must be above 0, not {speed}.")
        scenario = (scenario or Scenario()).model_copy(update={"duration": None})
        if not scenario.rod.sensors_at:
            scenario = scenario.model_copy(update={"rod": scenario.rod.model_copy(update={"sensors_at": _SENSORS_AT})})
        self.rods = scenario, scenario.model_copy(update={"seed": scenario.seed + 1, "damage": ()})
        self._impairments, self._speed = impairments or Impairments(), speed
        self.tasks: dict[str, Task] = {}
        self.played: deque[tuple[float, float, Floats]] = deque(maxlen=400)  # start, rate, volts on both outputs
        self.lock = threading.Condition()
        self._faults: dict[str, float] = {}
        self._now, self._wall, self._rng = 0.0, time.monotonic(), np.random.default_rng(scenario.seed)

    def fault(self, kind: str, seconds: float = 5.0) -> None:
        """Causes one of `FAULTS`. Those that last do so for `seconds` of real time."""
        if kind not in FAULTS:
            raise ValueError(f"There is no fault {kind!r}. {suggestion(kind, list(FAULTS))}")
        with self.lock:
            self._faults[kind] = time.monotonic() + seconds
            for task in self.tasks.values():
                if task.started is not None and (error := _error_for(kind, task)):
                    self.halt(task, error)

    def suffers(self, kind: str) -> bool:
        return time.monotonic() < self._faults.get(kind, 0)

    def now(self) -> float:
        wall = time.monotonic()
        free = self._now + (wall - self._wall) * self._speed
        holds = [
            task.started + (task.done + (0 if OUTPUT in task.modules else task.buffer // 2)) / task.rate_hz
            for task in self.tasks.values()
            if self._speed > 1 and task.started is not None and task.rate_hz > 100 and not task.error
        ]
        self._now, self._wall = max(self._now, min([free, *holds])), wall
        return self._now

    def coerce(self, task: Task, rate_hz: float) -> float:
        """The next rate up that the modules have, without a word."""
        slow = all(MODULES[module] == "NI 9211" for module in task.modules)
        if not 0 < rate_hz <= (14 if slow else RATES_HZ[-1]):
            raise Refused(-200077, f"A sample rate of {rate_hz:g} is not supported.")
        return rate_hz if slow else next(each for each in RATES_HZ if each >= rate_hz * (1 - 1e-12))

    def start(self, task: Task) -> None:
        if not task.rate_hz:
            raise Refused(-201087, "The task has no timing.")
        busy = [other for other in self.tasks.values() if other.started is not None and other.modules & task.modules]
        if busy or self.suffers("reserve"):
            raise Refused(-50103, "The resource is reserved.")
        task.started, waiting = self.now(), task.written
        if OUTPUT in task.modules:
            task.done, task.written = 0, []
            for volts in waiting:
                self._queue(task, volts)

    def halt(self, task: Task, error: Refused | None = None) -> None:
        """Stops a task. An output drops what it has not yet played, and holds its last value."""
        if OUTPUT in task.modules and task.started is not None and not task.error:
            now = self.now()
            kept = [(at, rate, volts[: int((now - at) * rate) + 1]) for at, rate, volts in self.played if at <= now]
            self.played = deque(kept, self.played.maxlen)
        task.error = error
        if error is None:
            task.started, task.done, task.taps = None, 0, {}
        self.lock.notify_all()

    def read(self, task: Task, count: int, timeout_s: float) -> Floats:
        """Channels × samples, fewer than `count` if the time runs out."""

        def ready() -> int:
            assert task.started is not None
            waiting = int((self.now() - task.started) * task.rate_hz) - task.done
            if waiting > task.buffer:
                self.halt(task, Refused(-200279, "The samples were overwritten before they were read."))
            return 0 if self.suffers("stall") else waiting

        count = min(count, self._wait(task, ready, count, timeout_s))
        assert task.started is not None
        since_s = (task.done + np.arange(count)) / task.rate_hz
        rods: dict[int, Floats] = {}
        rows = [self._measure(task, line, since_s, rods) * line.scale for line in task.lines.values() if count]
        task.done += count
        self.lock.notify_all()
        return np.array(rows).reshape(len(task.lines), count)

    def write(self, task: Task, volts: Floats, timeout_s: float) -> None:
        """`volts` is samples × channels."""
        if not (np.abs(volts) <= [line.limit for line in task.lines.values()]).all():
            raise Refused(-200561, "A sample lies outside the channel's limits.")
        if task.started is None:
            task.written.append(volts)
            return

        def room() -> int:
            assert task.started is not None
            ahead = task.done - int((self.now() - task.started) * task.rate_hz)
            if ahead < 0:
                self.halt(task, Refused(-200290, "The output ran out of samples."))
            return task.buffer - ahead

        if self._wait(task, room, len(volts), timeout_s) < len(volts):
            raise Refused(-200292, "The write timed out.")
        self._queue(task, volts)
        self.lock.notify_all()

    def _wait(self, task: Task, have: Callable[[], int], wanted: int, timeout_s: float) -> int:
        deadline = time.monotonic() + timeout_s
        while True:
            if task.started is None:
                raise Refused(-88709, "The task is not running.")
            count = 0 if task.error else have()
            if task.error:
                raise task.error
            left_s = deadline - time.monotonic()
            if count >= wanted or left_s <= 0:
                return count
            self.lock.wait(min(left_s, max(1e-3, (wanted - count) / task.rate_hz / self._speed)))

    def _queue(self, task: Task, volts: Floats) -> None:
        assert task.started is not None
        both = np.zeros((len(volts), 2))
        both[:, [line.index for line in task.lines.values()]] = volts
        self.played.append((task.started + task.done / task.rate_hz, task.rate_hz, both))
        task.done += len(volts)

    def _measure(self, task: Task, line: Line, since_s: Floats, rods: dict[int, Floats]) -> Floats:
        assert task.started is not None
        time_s, product = task.started + since_s, MODULES[line.module]
        if product != "NI 9234":
            truth = self.rods[line.index % 2].truth(time_s[0])
            return np.full(
                len(time_s), truth.temperature_c[0] if product == "NI 9211" else truth.load_n[0] * BRIDGE_MV_PER_V_PER_N
            )
        volts = _NOISE_V * self._rng.normal(size=len(time_s))
        if line.module == LOOPBACK and line.index < 2:
            volts += self._output(time_s - _DELAY_SAMPLES / task.rate_hz, line.index)
        elif line.module != LOOPBACK and line.powered:
            rod = (int(line.module[-1]) - 1) % 2
            if rod not in rods:
                rods[rod] = self._tap(task, rod).take(len(time_s))
            volts += rods[rod][:, line.index % rods[rod].shape[1]] * SENSOR_MV_PER_G / 1000 / STANDARD_GRAVITY
        if line.powered:
            volts += _BIAS_V * (np.exp(-np.minimum(since_s / _COUPLING_S, 99)) if line.coupled else 1)
        step = 2 * INPUT_V / 2**24
        return np.round(volts.clip(-INPUT_V, INPUT_V) / step) * step

    def _tap(self, task: Task, rod: int) -> Tap:
        if rod not in task.taps:
            scenario = self.rods[rod]
            source = Simulation(scenario, after=scenario.start.timestamp() + (task.started or 0))
            task.taps[rod] = Tap(at_rate(Impaired(source, self._impairments), task.rate_hz))
        return task.taps[rod]

    def _output(self, time_s: Floats, index: int) -> Floats:
        """The output's voltage: the nearest sample played, or the last one before a pause."""
        volts = np.zeros(len(time_s))
        for at, rate_hz, played in reversed(self.played):
            place = np.floor((time_s - at) * rate_hz + 1e-3).astype(int) if at <= time_s[-1] else None
            if place is not None:
                due = place >= 0
                volts[: len(due)][due] = played[place[due].clip(max=len(played) - 1), index]
                if not len(time_s := time_s[~due]):
                    break
        return volts


def _error_for(kind: str, task: Task) -> Refused | None:
    plays, slow = OUTPUT in task.modules, task.rate_hz < 100
    hit = {"overflow": not plays and not slow, "underflow": plays, "thermocouple": slow, "stall": False}.get(kind, True)
    code = {"overflow": -200279, "underflow": -200290, "reserve": -50103}.get(kind, -201003)
    return Refused(code, f"Injected fault: {kind}.") if hit else None
