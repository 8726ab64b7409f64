"""Runs a submission's cells and tries its answers. It only reports values; it never marks them."""

import io
import json
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import glyphlab

from ..exercises.catalogue import exercises, labs
from ..exercises.feedback import Feedback
from ..exercises.functions import FunctionExercise
from . import limits


class OutOfTime(BaseException):
    """Not an Exception, so that `except Exception` in an endless loop does not swallow it."""


class Shell(InteractiveShell):
    """IPython without its outside world: shell commands, and magics that compute nothing, are passed over."""

    def system(self, *_: Any, **__: Any) -> None:
        pass

    def getoutput(self, *_: Any, **__: Any) -> list[str]:
        return []

    def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
        return super().run_line_magic(magic_name, line, _stack_depth + 1) if magic_name == "time" else None

    def run_cell_magic(self, magic_name: str, line: str, cell: str) -> None:
        if magic_name in ("time", "capture", "prun"):
            self.run_cell(cell).raise_error()

    def ask_exit(self) -> None:
        raise SystemExit

    def showtraceback(self, *_: Any, **__: Any) -> None:
        pass

    showsyntaxerror = showindentationerror = showtraceback


class Discard(io.TextIOBase):
    """Counts what is printed."""

    size = 0

    def write(self, text: str) -> int:
        self.size += len(text)
        return len(text)


class Kernel:
    """Answers the grader's requests: `start`, then `run` and `observe` in any order."""

    def __init__(self) -> None:
        config = Config(HistoryManager={"enabled": False}, InteractiveShell={"ast_node_interactivity": "none"})
        self.shell = Shell.instance(config=config)
        self.output = Discard()
        self.latest: dict[str, Any] = {}
        self.waiting: dict[str, list[tuple[Any, ...]]] = {}

    def start(self, lab: str, seed: int, seconds: float) -> dict[str, Any]:
        self.seed, self.seconds = seed, seconds
        self.waiting = {exercise.id: [] for exercise in labs()[lab] if exercise.names}
        sys.stdout = sys.stderr = self.output
        glyphlab.check = glyphlab.exercises.check = self._check  # type: ignore[assignment]
        return {}

    def run(self, source: str, last: bool) -> dict[str, Any]:
        """Run a cell, and say which exercises have an answer that is not yet tried."""
        self.output.size = 0
        with self._timed():
            result = self.shell.run_cell(source)
        error = result.error_before_exec or result.error_in_exec
        problem = ""
        if isinstance(error, OutOfTime):
            problem = f"ran for more than {self.seconds:g} seconds"
        elif error is not None:
            message = f"{error.msg}, line {error.lineno}" if isinstance(error, SyntaxError) else str(error)
            problem = f"raised {type(error).__name__}: {message[:200]}".removesuffix(": ")
        elif self.output.size > limits.OUTPUT_BYTES:
            problem = f"printed more than {limits.OUTPUT_BYTES // limits.MB} MB"
        for key in self.waiting:
            self._notice(key, last)
        return {"problem": problem, "due": [key for key, answers in self.waiting.items() if answers]}

    def observe(self, key: str) -> dict[str, Any]:
        """What each waiting answer to an exercise is or does."""
        answers, self.waiting[key] = self.waiting[key], []
        seen, problem = [], ""
        for answer in answers:
            try:
                with self._timed():
                    seen.append(exercises()[key].observe(answer, self.seed))
            except OutOfTime:
                problem = f"ran for more than {self.seconds:g} seconds"
                continue
            if '"error": "NameError"' in json.dumps(seen[-1]):  # what it lacks may be defined further down
                self.waiting[key].append(answer)
        return {"seen": seen, "problem": problem}

    def _notice(self, key: str, again: bool) -> None:
        """Queue the answer's variables if they have changed, since a later cell may reuse them."""
        exercise, variables = exercises()[key], self.shell.user_ns
        if all(name in variables for name in exercise.names):
            answer = tuple(variables[name] for name in exercise.names)
            is_function = isinstance(exercise, FunctionExercise)
            state = id(answer[0]) if is_function else json.dumps(exercise.observe(answer, self.seed))
            if self.latest.get(key, [None])[0] != state or (again and is_function):
                self.latest[key] = state, answer  # holding the answer keeps its id unique
                self._queue(key, answer)

    def _check(self, exercise_id: str, *answer: Any) -> Feedback:
        """Stands in for `check`. An answer passed to it counts, whatever its variable is called."""
        if exercise_id in self.waiting and len(answer) == len(exercises()[exercise_id].names):
            self._queue(exercise_id, answer)
        return Feedback(exercise_id, "right")  # so that `assert check(...)` does not cut a cell short

    def _queue(self, key: str, answer: tuple[Any, ...]) -> None:
        others = [other for other in self.waiting[key] if list(map(id, other)) != list(map(id, answer))]
        self.waiting[key] = [*others[-4:], answer]

    @contextmanager
    def _timed(self) -> Iterator[None]:
        """Interrupt, as the stop button would. If that fails, or on Windows, the grader kills the process."""

        def interrupt(*_: Any) -> None:
            raise OutOfTime

        if sys.platform == "win32":
            yield
            return
        signal.signal(signal.SIGALRM, interrupt)
        signal.setitimer(signal.ITIMER_REAL, self.seconds)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
