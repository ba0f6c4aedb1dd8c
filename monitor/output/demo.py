"""Telling how a finished simulated run went. Only this looks at the truth; the detector never does."""

from collections import Counter
from pathlib import Path

from ...daq.model import DAY_S, HOUR_S
from ..settings.model import Settings
from .results import read_results


def story(settings: Settings, folder: Path) -> str:
    scenario, results = settings.simulation, read_results(folder)
    assert scenario
    corrosion, elapsed_s = scenario.damage[0], results.series.time - scenario.start.timestamp()
    healthy = Counter(
        s for s, t in zip(results.states, elapsed_s, strict=True) if t < corrosion.start and s != "baseline"
    )
    lines = [
        f"Baseline: learned {results.series.frequencies_hz.shape[1]} modes "
        f"from {results.states.count('baseline')} records.",
        f"Healthy:  {healthy['damage']} of the next {healthy.total()} records were alarmed.",
        f"Day {corrosion.start / DAY_S:g}:   corrosion began, over {corrosion.span_m * 100:g} cm.",
    ]
    alarms = [
        alarm for alarm in results.alarms if alarm.kind == "damage" and elapsed_s[alarm.first_record] >= corrosion.start
    ]
    if not alarms:
        return "\n".join([*lines, "No damage alarm has been raised."])
    at_s = elapsed_s[alarms[0].first_record]
    lost = scenario.truth(at_s).damage[0, 0]
    alarm = (
        f"Alarm:    {(at_s - corrosion.start) / HOUR_S:.0f} hours later, at {lost * 100:.1f} "
        f"% loss of height ({lost * scenario.rod.height_m * 1e3:.2f} mm)."
    )
    return "\n".join([*lines, alarm, alarms[0].message])
