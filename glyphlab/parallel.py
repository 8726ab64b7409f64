"""Shares work out among threads or processes, with a progress bar."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_parallel(
    work: Callable[[Item], Result], items: Sequence[Item], jobs: int, title: str, *, fork: bool = False
) -> Iterator[Result]:
    """Results in order, with a progress bar on a terminal. Only a few items are under way at a time.

    With `fork`, the work is done in forked processes where that is safe: on Linux, with no other thread.
    """
    if sys.platform == "emscripten":  # in a browser, Python can start no thread
        return map(work, items)
    fork = fork and sys.platform == "linux" and threading.active_count() == 1
    pool = _forked(jobs) if fork else ThreadPoolExecutor(jobs)
    step = 16 if fork else 1
    batches = (pool.submit(_each, work, items[start : start + step]) for start in range(0, len(items), step))
    waiting = deque(islice(batches, 32 * jobs))  # before the progress bar starts a thread

    def results() -> Iterator[Result]:
        try:
            while waiting:
                yield from waiting.popleft().result()
                waiting.extend(islice(batches, 1))
        finally:
            pool.shutdown(wait=fork, cancel_futures=True)

    if not sys.stderr.isatty():
        return results()
    from rich.console import Console
    from rich.progress import track

    return iter(track(results(), title, total=len(items), console=Console(stderr=True), transient=True))


def _each(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return list(map(work, items))


def _forked(jobs: int) -> Executor:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    # Ctrl-C is the parent's to handle.
    return ProcessPoolExecutor(jobs, get_context("fork"), signal.signal, (signal.SIGINT, signal.SIG_IGN))


def cores() -> int:
    """The processor cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
