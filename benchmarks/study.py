"""A joint grid as the study works it out, beside impairing and identifying afresh for every cell.

python -m benchmarks.study
"""

import time
from itertools import product

import numpy as np
from modewatch.analysis import identify
from modewatch.daq import Block, Channel, Impairments, Levels
from modewatch.daq.impair import impair
from modewatch.monitor.engine.workers import all_cores, workers
from modewatch.monitor.settings.model import Watched
from modewatch.study import Cell
from modewatch.study.bench import examine
from threadpoolctl import threadpool_limits

from benchmarks.records import paper_workload

CELLS = [Cell(tuple(range(n)), *rest) for n, *rest in product((1, 2, 3, 4, 8), (600, 1200, 2400, 4800), (3, 4, 6, 8))]
WATCHED = Watched(method="ssi", band_hz=(2.5, 20))


def afresh(block, levels):
    for cell in CELLS:
        [changed] = impair(block.part(0, cell.samples), Impairments(bits=cell.bits, channels=cell.sensors), levels)
        yield identify(changed.samples, 50, band_hz=WATCHED.band_hz).modes


def timed(work):
    started = time.perf_counter()
    found = [[mode.frequency_hz for mode in modes] for record in work() for modes in record]
    return found, time.perf_counter() - started


if __name__ == "__main__":
    blocks = [Block(paper_workload(seed).samples, 50, 0, 0, tuple(map(Channel, "abcdefgh"))) for seed in range(16)]
    levels = Levels.measure(blocks[0].samples, 50, 0)
    with threadpool_limits(1):
        list(afresh(blocks[0], levels))
        expected, slow_s = timed(lambda: (afresh(block, levels) for block in blocks))
    for jobs in (1, all_cores()):
        with workers(jobs) as pool:

            def shared(jobs=jobs):
                pending = []
                for block in blocks:
                    pending.append(pool.submit(examine, block, CELLS, levels, Impairments(), WATCHED))
                    pending[max(0, len(pending) - 2 * jobs)].result()
                return [each.result() for each in pending]

            found, fast_s = timed(shared)
        same = sum(len(a) == len(b) and np.allclose(a, b, rtol=1e-5) for a, b in zip(found, expected, strict=True))
        print(
            f"{len(CELLS)} cells, {jobs} jobs: {fast_s:.1f} s; afresh {slow_s:.1f} s; "
            f"{slow_s / fast_s:.2f} times; {same} of {len(found)} results the same"
        )
