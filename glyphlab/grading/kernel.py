"""Runs a submission's cells and tries its answers. It only reports values; it never marks them."""

import ast
import io
import json
import multiprocessing.context
import os
import re
import sys
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from traitlets.config import Config

import glyphlab

from ..exercises import calling, session
from ..exercises.catalogue import exercises, labs
from ..exercises.exercise import Exercise
from ..exercises.feedback import Feedback
from ..exercises.functions import FunctionExercise
from ..names import bound
from . import limits
from .shell import Shell
from .suspicion import ANY_NAME, Suspicion

MOST_CHECKS = 20  # of one exercise in one cell
# A check as the nbgrader export wraps it. The other lines only hand its points to nbgrader.
_FOR_NBGRADER = re.compile(r"\Afeedback = (check\(.*\))(\n(display|earned =|assert|None if).*)+# part points\s*\Z")


class Discard(io.TextIOBase):
    """Counts what is printed."""

    size = 0
    encoding = "utf-8"

    def write(self, text: str) -> int:
        self.size += len(text)
        return len(text)


class Answer(NamedTuple):
    """One version of an answer: a function, or values as they were when they were found."""

    exercise: str
    function: Any
    values: Any
    cells: list[int]


class Kernel:
    """Answers the grader's requests: `start`, then `run` and `observe` in any order."""

    def __init__(self) -> None:
        self.shell = Shell.instance(config=Config(HistoryManager={"enabled": False}))
        self.shell.listener = self
        self.output, self.suspicion = Discard(), Suspicion()
        self.waiting: dict[str, Answer] = {}
        self.tags: dict[tuple[str, object], tuple[str, Answer]] = {}  # holding an answer keeps its id unique
        self.latest: dict[str, str] = {}
        self.defined: dict[str, int] = {}  # the cell that last set each name
        self.exercises: dict[str, Exercise] = {}
        self.tell: Callable[[dict[str, Any]], object] = dict  # sends word of progress, once there is a grader to tell
        self.last_beat = 0.0

    def start(self, lab: str, seed: int, newer_python: bool) -> dict[str, Any]:
        self.seed, self.newer_python = seed, newer_python
        self.exercises = {exercise.id: exercise for exercise in labs()[lab] if exercise.names}
        sys.stdout = sys.stderr = self.output
        sys.dont_write_bytecode = True  # a module that is rewritten within a second must be read again
        sys.path.insert(next((k for k, path in enumerate(sys.path) if path.endswith("-packages")), 0), "")
        sys.meta_path.append(self.suspicion)
        calling.watchers.append(self._called)
        glyphlab.check = glyphlab.exercises.check = self._check  # type: ignore[assignment]
        return {}

    def run(self, number: int, source: str, skip: dict[str, str]) -> dict[str, Any]:
        """Run a cell, less the statements that `skip` gives a cause for. Cell 0 is the end of the notebook."""
        self.number, self.skip, self.count = number, skip, 0
        self.errors: list[BaseException] = []
        self.doubts: dict[str, str] = {}
        self.output.size = 0
        sys.path_importer_cache.pop(os.getcwd(), None)  # a module may have been written a moment ago
        if error := self.shell.run_cell(_FOR_NBGRADER.sub(r"\1", source)).error_before_exec:
            self.errors.append(error)
            if self.newer_python:
                self.suspicion.never_ran(source, "it was written for a newer Python than the grader's")
        for key, exercise in self.exercises.items():
            if any(name in self.shell.user_ns for name in exercise.names):
                answer = [self.shell.user_ns.get(name, ...) for name in exercise.arguments]
                self._queue(key, answer, only_if_new=number > 0)
            for name in self.suspicion.doubted.keys() & exercise.names:
                self.doubts[key] = self.suspicion.doubted[name]
        return {
            "problem": self._problem(),
            "lacked_a_name": any(isinstance(error, NameError) for error in self.errors),
            "due": {tag: answer.exercise for tag, answer in self.waiting.items()},
            "doubts": self.doubts,
            "unknown_names": self.suspicion.doubted.get(ANY_NAME, ""),
        }

    def observe(self, tag: str, wanted: bool) -> dict[str, Any]:
        """What a waiting answer is or does."""
        answer = self.waiting.pop(tag)
        if answer.values is not None or not wanted:
            return {"seen": answer.values, "cells": answer.cells}
        self.suspicion.cause, self.errors = "", []
        seen = exercises()[answer.exercise].observe([answer.function], self.seed)
        if any(isinstance(error, NameError) for error in self.errors):  # what it lacks may be defined further down
            self.waiting[tag] = answer
        return {"seen": seen, "cells": answer.cells, "doubt": self.suspicion.cause}

    def before(self, statement: ast.stmt) -> bool:
        self.count += 1
        self.statement, self.suspicion.cause = statement, self.skip.get(str(self.count), "")
        if self.suspicion.cause:
            self._follow(statement, failed=True)
            return False
        self.tell({"step": self.count})
        return True

    def after(self, statement: ast.stmt, error: BaseException | None) -> None:
        if error is not None:
            self.errors.append(error)
            self.suspicion.note(error)
        if isinstance(error, EOFError):
            self.suspicion.cause = "it waits for input, which nobody types here"
        self._follow(statement, failed=error is not None)

    def passed_over(self, what: str, body: str = "") -> None:
        self.suspicion.cause = f"the grader does not run {what}"
        self.suspicion.never_ran(body, self.suspicion.cause)

    def _follow(self, statement: ast.stmt, failed: bool) -> None:
        self.defined |= dict.fromkeys(bound(statement), self.number)
        if cause := self.suspicion.follow(statement, failed, self.shell.user_ns):
            texts = {node.value for node in ast.walk(statement) if isinstance(node, ast.Constant)}
            self.doubts |= dict.fromkeys(self.exercises.keys() & texts, cause)  # as in check("iou", mine)
        self.suspicion.cause = ""

    def _problem(self) -> str:
        if not self.errors:
            flood = self.output.size > limits.OUTPUT_BYTES
            return f"printed more than {limits.OUTPUT_BYTES // limits.MB} MB" if flood else ""
        error = self.errors[0]
        message = f"{error.msg}, line {error.lineno}" if isinstance(error, SyntaxError) else str(error)
        return f"raised {type(error).__name__}: {message[:200]}".removesuffix(": ")

    def _check(self, exercise_id: str, *answer: Any) -> Feedback:
        """`check`, which also notes the answer, whatever its variable is called."""
        exercise = self.exercises.get(str(exercise_id))
        if exercise and len(answer) == len(exercise.arguments) and self._versions(exercise.id) < MOST_CHECKS:
            self._queue(exercise.id, list(answer))
        # Judging takes time, and nobody sees the result of a check that stands alone on its line.
        match self.statement:
            case ast.Expr(ast.Call(ast.Name("check"))) if sys._getframe(1).f_locals is self.shell.user_ns:
                return Feedback(str(exercise_id), "note")
        errors, self.errors = self.errors, []  # those of its probes are not the cell's
        try:
            return session.check(exercise_id, *answer)
        finally:
            self.errors = errors

    def _queue(self, key: str, answer: list[Any], only_if_new: bool = False) -> None:
        """A later cell may reuse the variables, so each version waits under a tag that no restart changes."""
        exercise = self.exercises[key]
        values = None if isinstance(exercise, FunctionExercise) else exercise.observe(answer, self.seed)
        identity = id(answer[0]) if values is None else json.dumps(values)
        names = [getattr(answer[0], "__name__", "")] if values is None else exercise.names
        cells = sorted({self.defined.get(str(name), self.number) for name in names} - {0})
        new = f"{key} {self.number} {self._versions(key)}", Answer(key, answer[0], values, cells)
        tag, found = self.tags.setdefault((key, identity), new)
        if not only_if_new or self.latest.get(key) != tag:
            self.waiting[tag if self.number else f"{tag} at the end"] = found
            self.latest[key] = tag

    def _versions(self, key: str) -> int:
        return sum(tag.startswith(f"{key} {self.number} ") for tag, _ in self.tags.values())

    def _called(self, error: BaseException | None) -> None:
        """Each probe that comes back shows that the answer is slow at worst, and not stuck."""
        if error is not None:
            self.errors.append(error)
            self.suspicion.note(error)
        if time.monotonic() > self.last_beat + 0.05:
            self.last_beat = time.monotonic()
            self.tell({"beat": True})


def share_locks_between_threads_only() -> None:
    """A `ThreadPool` asks for the system's semaphores, which isolation hides. With one process, it needs none."""
    context: Any = multiprocessing.context.BaseContext
    context.Lock, context.RLock = staticmethod(threading.Lock), staticmethod(threading.RLock)
