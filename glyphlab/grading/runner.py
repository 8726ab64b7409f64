"""Runs one notebook in a worker, and judges its answers here, in the grader's own process.

An exercise earns its points if any version of its answer in the notebook is right.
"""

import json
import re
import threading
import time
from dataclasses import dataclass, field
from typing import Any

from ..errors import InputError
from ..exercises.catalogue import exercises, labs
from ..exercises.feedback import Feedback, wrong
from . import limits
from .notebook import Cell
from .process import Died, Worker, Workers

_JUDGING = threading.Lock()  # judging silences output and warnings, which all threads share

Step = tuple[int, str]  # a cell's number, and the exercise tried after it or ""


@dataclass
class Run:
    """The best verdict on each exercise, and what went wrong in which cell."""

    verdicts: dict[str, Feedback] = field(default_factory=dict)
    problems: dict[int, str] = field(default_factory=dict)
    fatal: set[Step] = field(default_factory=set)
    judged: set[int] = field(default_factory=set)
    step: Step = (0, "")

    def offer(self, feedback: Feedback) -> None:
        def rank(verdict: Feedback) -> tuple[bool, ...]:
            return verdict.passed, verdict.mistake is not None, verdict.status == "wrong"

        if rank(feedback) >= rank(self.verdicts.get(feedback.exercise, feedback)):
            self.verdicts[feedback.exercise] = feedback


def run_notebook(lab: str, cells: list[Cell], workers: Workers) -> tuple[dict[str, Feedback], list[str]]:
    """Each automatic exercise's verdict, and a line on each cell that failed."""
    code = {number: cell.source for number, cell in enumerate(cells, 1) if cell.kind == "code" and cell.source.strip()}
    run = Run()
    deadline = time.monotonic() + max(60, workers.rules.seconds * limits.STEPS_OF_TIME)
    while True:
        try:
            with workers.fresh(lab) as worker:
                _run_cells(code, worker, run, workers.seed, deadline)
            break
        except Died as death:  # start again, without the step that killed the process
            run.fatal.add(run.step)
            _blame(run, str(death))

    verdicts = {}
    for exercise in labs()[lab]:
        if exercise.names:
            verdict = run.verdicts.get(exercise.id, exercise.blank())
            defines = re.compile(rf"^(def +)?({'|'.join(exercise.names)})\b", re.M)
            failed = [number for number in run.problems if defines.search(code[number])]
            if verdict.status == "blank" and failed:
                verdict = wrong(exercise.id, f"Cell {failed[0]}, with your answer, {run.problems[failed[0]]}")
            verdicts[exercise.id] = verdict
    first_lines = {number: code[number].strip().partition("\n")[0][:60] for number in run.problems}
    return verdicts, [f"Cell {n} ({first_lines[n]}) {run.problems[n]}" for n in sorted(run.problems)]


def _run_cells(code: dict[int, str], worker: Worker, run: Run, seed: int, deadline: float) -> None:
    def ask(step: Step, action: str, **arguments: Any) -> dict[str, Any]:
        if time.monotonic() > deadline:
            raise InputError("the notebook as a whole ran out of time; raise --timeout, or look at it by hand")
        if step in run.fatal:
            return {}
        run.step = step
        # Beyond the worker's own interrupt, which keeps what the cell has defined so far.
        reply = worker.ask(action, 2 * worker.rules.seconds + 1, **arguments)
        if problem := str(reply.get("problem", ""))[:300]:
            _blame(run, problem)
            if problem.startswith("ran for"):
                slow.add(step)
        return reply

    def run_cell(number: int, source: str) -> None:
        due = ask((number, ""), "run", source=source, last=number == 0).get("due")
        for key in due if isinstance(due, list) else []:
            if isinstance(key, str) and key in exercises() and not run.verdicts.get(key) and hangs(key) < 2:
                seen = ask((number, key), "observe", key=key).get("seen")
                for observation in seen if isinstance(seen, list) else []:
                    _judge(run, key, observation, seed)

    def hangs(key: str) -> int:
        return sum(tried == key for _, tried in slow | run.fatal)

    slow: set[Step] = set()
    for number, source in code.items():
        run_cell(number, source)
    # A student may have run the cells in another order, so give those that lacked a name another turn.
    for number in [number for number, problem in run.problems.items() if problem.startswith("raised NameError")]:
        del run.problems[number]
        run_cell(number, code[number])
    run_cell(0, "")


def _blame(run: Run, problem: str) -> None:
    number, key = run.step
    if key:
        run.offer(wrong(key, f"When it was tried, your answer {problem}."))
    elif number:
        run.problems[number] = problem


def _judge(run: Run, key: str, seen: Any, seed: int) -> None:
    if (digest := hash((key, json.dumps(seen)))) in run.judged:
        return
    run.judged.add(digest)
    with _JUDGING:
        try:
            run.offer(exercises()[key].judge(seen, seed))
        except Exception:  # the values come from the submission, and may have any form
            run.offer(wrong(key, "The grader could not make sense of what this answer returned."))
