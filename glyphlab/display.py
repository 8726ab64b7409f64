"""What the scorer and the grader share in showing their work: pages, a progress bar and safe text."""

import os
import re
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import cache
from itertools import islice
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_parallel(
    work: Callable[[Item], Result], items: Sequence[Item], jobs: int, title: str, *, fork: bool = False
) -> Iterator[Result]:
    """Results in order, with a progress bar on a terminal. Only a few items are under way at a time.

    With `fork`, the work is done in forked processes where that is safe: on Linux, with no other thread.
    """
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


def printable(text: str) -> str:
    """Text whose control characters cannot act on a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else "?" for c in text)


def spreadsheet_text(text: str) -> str:
    """Text that a spreadsheet cannot take for a formula."""
    text = printable(text).replace("\n", " ")
    # Where the list separator is a semicolon, a spreadsheet starts a new cell after each.
    return re.sub(r"(^|;)(?=[\s\"]*[=+\-@])", r"\1'", text)


def page(template: str, **values: Any) -> str:
    """An offline HTML page from `templates/`. Every value is escaped."""
    return _templates().get_template(template).render(values)


@cache
def _templates() -> Any:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    return Environment(
        loader=PackageLoader("glyphlab"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        auto_reload=False,
    )
