"""Requests that concern the whole run: pausing, speed, new settings, and experiments."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...daq import Impaired, Impairments, Paced, Record, Source
from ...daq.model import DAY_S
from ...sim import Damage, Scenario, Simulation
from ..errors import sentence
from ..store.events import Control, Event


class Controls:
    """`reached` is the end of what has been read, where a change takes effect."""

    def __init__(
        self, source: Source, paced: Paced, impaired: Impaired, stop: Callable[[], None], reload: Callable[[bool], str]
    ) -> None:
        self._reload = reload
        self._source, self._paced, self._impaired, self._stop = source, paced, impaired, stop
        self._spoiled: list[list[float]] = []
        self.paused, self.reached = False, 0.0

    def __call__(self, event: Event) -> Event:
        """Applies a request, new or logged earlier. Gives its event, with all that a replay will need."""
        if event.at is None:
            event = replace(event, at=self.reached, on_hardware=self._source.live)
        assert isinstance(event.request, Control) and event.at is not None
        try:
            return replace(event, outcome=self._apply(event.request, event.at, event.on_hardware))
        except ValueError as error:
            raise ValueError(sentence(error)) from None

    def _apply(self, request: Control, at: float, on_hardware: bool) -> str:
        match request.kind:
            case "stop":
                self._stop()
                return "Stopped."
            case "reload":
                return self._reload(request.agreed)
            case "pause" | "resume" | "speed" if self._source.live:
                raise ValueError("Hardware runs in real time. Stop it, or mark maintenance.")
            case "pause" | "resume":
                self.paused = request.kind == "pause"
                return "Paused." if self.paused else "Resumed."
            case "speed":
                speed = self._paced.speed = max(0.0, float(request.speed))
                return f"Speed set to {speed:g} times real time." if speed else "Speed set to the fastest."
            case "impair":
                return self._impair(request, at, on_hardware)
            case "simulate":
                return self._simulate(request, at)
        raise ValueError(f"There is no request {request.kind!r}. Use the same version of modewatch as the monitor.")

    def _impair(self, request: Control, at: float, on_hardware: bool) -> str:
        snr_db, bits, usual = request.snr_db, request.bits, self._impaired.impairments
        given = {"snr_db": snr_db, "noise_density": None} if snr_db is not None else {}
        changed = Impairments.model_validate(usual.model_dump() | given | ({} if bits is None else {"bits": bits}))
        self._impaired.changes.append((at, changed))
        if self._spoiled:
            self._spoiled[-1][1] = min(self._spoiled[-1][1], at)
        if on_hardware and changed != usual:
            self._spoiled.append([at, np.inf])
        said = [f"noise at {snr_db:g} dB SNR"] if snr_db is not None else []
        said += [f"{bits}-bit steps"] * (bits is not None)
        return f"Added {' and '.join(said)}." if changed != usual else "Took added noise and steps away."

    def spoiled(self, record: Record) -> bool:
        """Whether an experiment touched a record of real hardware, which must then be neither learned nor judged."""
        return any(first < record.end - 1e-3 and record.start < last - 1e-3 for first, last in self._spoiled)

    def _simulate(self, request: Control, at: float) -> str:
        if not isinstance(self._source, Simulation):
            raise ValueError("Only a simulation's damage and temperature can be changed.")
        scenario, said = self._source.scenario, []
        changes: dict[str, object] = {}
        if (fields := request.damage) is not None:
            damage = Damage.model_validate(fields | {"start": max(0.0, at - scenario.start.timestamp())})
            changes["damage"] = (*scenario.damage, damage)
            said.append(
                f"Added {damage.kind} of {damage.amount:g}"
                + (f" over {damage.over / DAY_S:g} days." if damage.over else ".")
            )
        if (warmer_k := request.warmer_k) is not None:
            weather = scenario.weather or scenario.structure.climate
            changes["weather"] = weather.model_copy(update={"mean_c": weather.mean_c + float(warmer_k)})
            said.append(f"Changed the temperature by {warmer_k:+g} K.")
        self._source.scenario = Scenario.model_validate(dict(scenario) | changes)
        return " ".join(said)
