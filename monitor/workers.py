"""Where records are summarized: on a thread, on every core, or on a Dask cluster."""

import os
import signal
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, cast

from threadpoolctl import threadpool_limits

_WORTH_PROCESSES_S = 1.0
_IDLE_WORKER_S = 15


@dataclass(frozen=True)
class Workers:
    """`slots` is how many calls can run at once."""

    submit: Callable[..., Future[Any]]
    slots: int


@cache
def _one_thread() -> None:
    threadpool_limits(1)


def _in_worker(function: Callable[..., Any], *args: Any) -> Any:
    """BLAS keeps to one thread, so that results are the same wherever they were worked out."""
    _one_thread()
    return function(*args)


def _ignore_interrupts() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def workers(jobs: int = 1, scheduler: str | None = None) -> Iterator[Workers]:
    """Processes take seconds to start, so a thread works until there has been enough to do to be worth them."""
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        if scheduler:
            yield _cluster(scheduler, stack)
            return
        thread, busy_s, pool = stack.enter_context(ThreadPoolExecutor(1)), 0.0, None

        def timed(function: Callable[..., Any], *args: Any) -> Any:
            nonlocal busy_s
            started = time.perf_counter()
            result = function(*args)
            busy_s += time.perf_counter() - started
            return result

        def submit(function: Callable[..., Any], *args: Any) -> Future[Any]:
            nonlocal pool
            if jobs == 1 or busy_s < _WORTH_PROCESSES_S:
                return thread.submit(timed, function, *args)
            if pool is None:
                from loky import ProcessPoolExecutor

                pool = stack.enter_context(
                    ProcessPoolExecutor(jobs, timeout=_IDLE_WORKER_S, initializer=_ignore_interrupts)
                )
            return pool.submit(_in_worker, function, *args)

        yield Workers(submit, jobs)


def _cluster(address: str, stack: ExitStack) -> Workers:
    """Samples travel to the workers, so these need modewatch but not the files."""
    try:
        from distributed import Client
    except ImportError:
        raise ValueError('A cluster needs Dask. In the modewatch folder, run: pip install ".[cluster]"') from None
    stack.enter_context(warnings.catch_warnings())
    warnings.filterwarnings("ignore", "Sending large graph")
    try:
        client = stack.enter_context(Client(address, timeout=10, set_as_default=False))
        client.wait_for_workers(1, timeout=30)
    except (OSError, TimeoutError):
        raise ValueError(
            f"No Dask scheduler with workers answers at {address}. Start `dask scheduler` and `dask worker`."
        ) from None
    executor = client.get_executor(pure=False)
    return Workers(
        lambda *call: executor.submit(_in_worker, *call), sum(cast(dict[str, int], client.nthreads()).values())
    )
