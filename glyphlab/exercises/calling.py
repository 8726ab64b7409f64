"""Calls a student's function so that nothing it does can disturb the check."""

import copy
import dis
import io
import sys
import sysconfig
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from .json_values import plain

# {"value": ...} or {"error": ..., "message": ..., "line": ...}, with "changed" if an input was.
Outcome = dict[str, Any]

PACKAGE = str(Path(__file__).parents[1])
LIBRARIES = (PACKAGE, *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")))


MAX_PRINTED = 10_000_000

watchers: list[Callable[[BaseException | None], None]] = []  # told how each call ends; the grader's worker has one


class _Silence(io.TextIOBase):
    """Drops what is printed, and stops a function that would never finish printing."""

    size = 0

    def write(self, text: str) -> int:
        self.size += len(text)
        if self.size > MAX_PRINTED:
            raise OverflowError(f"it printed more than {MAX_PRINTED:,} characters")
        return len(text)


@contextmanager
def quiet() -> Iterator[None]:
    """Hide prints and warnings, which would repeat for every probe."""
    with redirect_stdout(_Silence()), warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        yield


def call(function: Callable[..., Any], args: Sequence[Any]) -> Outcome:
    """Call `function` on copies of `args`, and say what happened."""
    copies = [copy.deepcopy(arg) for arg in args]
    try:
        outcome = {"value": plain(function(*copies))}
    except (Exception, SystemExit) as error:
        for watcher in watchers:
            watcher(error)
        frames = [f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith(LIBRARIES)]
        line = f"line {frames[-1].lineno} in {frames[-1].name}:  {frames[-1].line}" if frames else ""
        return {"error": type(error).__name__, "message": str(error)[:300], "line": line[:300]}
    for watcher in watchers:
        watcher(None)
    if any(_differs(before, after) for before, after in zip(args, copies, strict=True)):
        outcome["changed"] = True
    return outcome


@contextmanager
def borrowings(forbidden: Sequence[Any]) -> Iterator[list[str]]:
    """Lists the package functions through which a `call` reaches a `forbidden` one, under any alias."""
    codes = {getattr(item, "fget", item).__code__ for item in forbidden}
    names: list[str] = []

    def watch(frame: FrameType, event: str, _: object) -> None:
        if event == "call" and frame.f_code in codes:
            while (caller := frame.f_back) and caller.f_code is not call.__code__ and _ours(caller):
                frame = caller
            names.append(frame.f_code.co_qualname)

    previous = sys.gettrace()
    sys.settrace(watch)  # it returns None, so only calls are reported
    try:
        yield names
    finally:
        sys.settrace(previous)


def does_nothing(function: Callable[..., Any]) -> bool:
    """Whether the body is only `...`, `pass` or a docstring."""
    if not hasattr(function, "__code__"):
        return False
    idle = ("NOP", "LOAD_CONST", "RETURN_CONST", "RETURN_VALUE")
    return all(step.opname in idle and step.argval is None for step in list(dis.get_instructions(function))[1:])


def _ours(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith(PACKAGE)


def _differs(before: Any, after: Any) -> bool:
    if isinstance(before, np.ndarray):
        return before.shape != after.shape or before.tobytes() != after.tobytes()
    return isinstance(before, list | set) and plain(before) != plain(after)
