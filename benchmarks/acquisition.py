"""The monitor's share of a core while it reads the virtual chassis, which runs in another process.

python -m benchmarks.acquisition [SECONDS_WIDE SECONDS_FAST]
"""

import subprocess
import sys
import tempfile
import threading
import time

from modewatch.monitor import Monitor, Settings, read_results


def measure(address, channels, rate_hz, record_s, seconds):
    sensors = [{"channel": each, "mv_per_g": 100} for each in channels]
    tables = {
        "ni": {"server": address, "rate_hz": rate_hz, "accelerometer": sensors},
        "records": {"duration": record_s},
    }
    marks = []
    with tempfile.TemporaryDirectory() as folder:
        monitor = Monitor(Settings.model_validate(tables | {"structure": {"baseline": 1000}}), folder)
        threading.Timer(seconds + 8, monitor.stop).start()
        monitor.run(lambda update: marks.append((time.process_time(), time.monotonic())))
        results = read_results(folder)
    share = (marks[-1][0] - marks[0][0]) / (marks[-1][1] - marks[0][1])
    print(
        f"{4 * len(channels)} channels at {rate_hz} Hz for {seconds:g} s: "
        f"{share:.1%} of a core after the first record, "
        f"{len(results.states)} records, {len(results.extras['gaps'])} gaps"
    )


if __name__ == "__main__":
    wide_s, fast_s = map(float, sys.argv[1:] or (180, 600))
    command = [sys.executable, "-m", "modewatch.cli", "chassis", "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, text=True
    ) as chassis:
        try:
            address = chassis.stdout.readline().split()[-1]
            measure(address, [f"cDAQ2Mod{slot}/ai0:3" for slot in range(1, 9)], 512, 60, wide_s)
            measure(address, ["cDAQ1Mod1/ai0:3"], 51200, 60, fast_s)
        finally:
            chassis.terminate()
