"""What the scorer and the grader share in showing their work: pages, a progress bar and safe text."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item], jobs: int, title: str) -> Iterator[Result]:
    """Results in order, with a progress bar on a terminal. Only a few items are under way at a time."""

    def results() -> Iterator[Result]:
        pool = ThreadPoolExecutor(jobs)
        waiting: deque[Future[Result]] = deque()
        try:
            for item in items:
                waiting.append(pool.submit(work, item))
                if len(waiting) > 32 * jobs:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    if not sys.stderr.isatty():
        return results()
    from rich.console import Console
    from rich.progress import track

    return iter(track(results(), title, total=len(items), console=Console(stderr=True), transient=True))


def cores() -> int:
    """The processor cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def printable(text: str) -> str:
    """Text whose control characters cannot act on a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else "?" for c in text)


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
