"""Runs one notebook in a worker, and judges its answers here, in the grader's own process.

An exercise earns its points if any version of its answer in the notebook is right. Every version of a personal
exercise is judged for the id in the first cell, whatever id was in force when it was given.
"""

import json
import sys
import threading
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from ..course.reading import Notebook, id_line, own_text, typed_id
from ..exercises.catalogue import exercises, labs
from ..exercises.exercise import Exercise
from ..exercises.feedback import Feedback, wrong
from ..exercises.personal import PersonalExercise
from ..names import defined_in
from . import limits
from .process import Workers
from .watch import Died, Worker

_JUDGING = threading.Lock()  # judging silences output and warnings, which all threads share


@dataclass
class Run:
    """What running a notebook showed."""

    verdicts: dict[str, Feedback] = field(default_factory=dict)  # the best on each exercise
    code: dict[str, str] = field(default_factory=dict)  # the cells that earned it
    slips: dict[str, list[list[str]]] = field(default_factory=dict)  # of each version with only named mistakes
    doubts: dict[str, str] = field(default_factory=dict)  # why the grader may have cost an exercise its points
    problems: list[str] = field(default_factory=list)  # a line on each cell that failed
    typed_id: str = ""  # in a lab with personal exercises


def run_notebook(lab: str, notebook: Notebook, beside: dict[str, bytes], workers: Workers) -> Run:
    """`beside` holds the files that were handed in with it."""
    return _Runner(lab, notebook, beside, workers).run()


class _Runner:
    def __init__(self, lab: str, notebook: Notebook, beside: dict[str, bytes], workers: Workers) -> None:
        self.lab, self.notebook, self.beside, self.workers = lab, notebook, beside, workers
        self.exercises = {exercise.id: exercise for exercise in labs()[lab] if exercise.names}
        cells = enumerate(notebook.cells, 1)
        self.code = {number: cell.source for number, cell in cells if cell.kind == "code" and cell.source.strip()}
        self.personal = [key for key, exercise in self.exercises.items() if isinstance(exercise, PersonalExercise)]
        self.found = Run(typed_id=typed_id(id_line(self.code.values())) if self.personal else "")
        self.problems: dict[int, str] = {}
        self.unknown_names = ""  # why names that the notebook may have imported are missing
        self.judged: set[int] = set()
        # What killed a worker is left out when the next starts: a cell's statement, or a version of an answer.
        self.fatal: dict[int | str, dict[str, str]] = {}
        self.doing: tuple[int | str, str] = (0, "")

    def run(self) -> Run:
        allowance = max(60, self.workers.rules.seconds * limits.WHOLE_NOTEBOOK)
        deaths: Counter[object] = Counter()
        while allowance > 0 and deaths.total() < limits.RESTARTS:
            with self.workers.fresh(self.lab, self.beside, self.notebook.python > sys.version_info[:2]) as worker:
                worker.spent, worker.allowance = 0, allowance
                try:
                    self._run_cells(worker)
                    break
                except Died as death:
                    allowance -= worker.spent
                    deaths[self.doing, worker.step] += 1
                    # Once may be the machine's doing, as when it runs short of memory.
                    if allowance > 0 and (death.blame != "unknown" or deaths[self.doing, worker.step] > 1):
                        self._blame(death, worker.step)
        else:
            self.found.doubts |= dict.fromkeys(self.exercises, "the notebook as a whole ran out of time (--timeout)")
        for exercise in self.exercises.values():
            self._conclude(exercise)
        if not self.found.typed_id:
            tried = [key for key in self.personal if self.found.verdicts[key].status != "blank"]
            self.found.doubts |= dict.fromkeys(tried, "no id is typed in the first code cell")
        starts = {number: self.code[number].strip().partition("\n")[0][:60] for number in sorted(self.problems)}
        self.found.problems = [f"Cell {n} ({start}) {self.problems[n]}" for n, start in starts.items()]
        return self.found

    def _run_cells(self, worker: Worker) -> None:
        lacked_a_name = [number for number in self.code if self._run_cell(worker, number)]
        # A student may have run the cells in another order, so those get another turn.
        for number in lacked_a_name:
            self.problems.pop(number, None)
            self._run_cell(worker, number)
        self._run_cell(worker, 0)

    def _run_cell(self, worker: Worker, number: int) -> bool:
        seconds, skip = worker.rules.seconds, self.fatal.get(number, {})
        if "0" in skip:  # it was fatal before its first statement
            return False
        self.doing = number, ""
        reply = worker.ask("run", seconds, number=number, source=self.code.get(number, ""), skip=skip)
        if number and (
            problem := next(iter(skip.values()), "").removeprefix("a statement ") or _text(reply, "problem")
        ):
            self.problems[number] = problem
        for key, cause in self._table(reply, "doubts").items():
            self.found.doubts.setdefault(key, str(cause)[:300])
        self.unknown_names = _text(reply, "unknown_names")
        for tag, key in self._table(reply, "due").items():
            if isinstance(key, str) and key in self.exercises:
                self.doing = tag, key
                wanted = not self.found.verdicts.get(key) and tag not in self.fatal
                observed = worker.ask("observe", seconds, tag=tag, wanted=wanted)
                if wanted:
                    self._judge(key, observed)
        return bool(reply.get("lacked_a_name"))

    @staticmethod
    def _table(reply: dict[str, Any], name: str) -> dict[str, Any]:
        return reply[name] if isinstance(reply.get(name), dict) else {}

    def _blame(self, death: Died, step: int) -> None:
        place, key = self.doing
        earlier = self.fatal.setdefault(place, {})
        earlier["0" if str(step) in earlier else str(step)] = f"a statement {death}"
        if isinstance(place, int):
            if place:
                self.problems[place] = str(death)
            if "0" in earlier:
                lost = defined_in(self.code.get(place, ""))
                keys = [key for key, exercise in self.exercises.items() if lost & set(exercise.names)]
                self.found.doubts |= dict.fromkeys(keys, f"its cell {death}")
            return
        self._offer(wrong(key, f"When it was tried, your answer {death}."), [int(place.split()[1])])
        if death.blame == "limit":
            self.found.doubts[key] = f"it {death}, and may only be slow or large"

    def _judge(self, key: str, observed: dict[str, Any]) -> None:
        if doubt := _text(observed, "doubt"):
            self.found.doubts.setdefault(key, doubt)
        if (digest := hash((key, json.dumps(observed.get("seen"))))) in self.judged:
            return
        self.judged.add(digest)
        with _JUDGING:
            try:
                verdict = exercises()[key].judge(observed["seen"], self.workers.seed)
                if key in self.personal:
                    own = exercises()[key].judge([self.found.typed_id, *observed["seen"][1:]], self.workers.seed)
                    if self.found.typed_id and verdict.share > own.share:
                        return  # it answers another id's problem, and could fit this one only by chance
                    verdict = own
            except Exception:  # the values come from the submission, and may have any form
                verdict = wrong(key, "The grader could not make sense of what this answer returned.")
        self._offer(verdict, observed.get("cells"))

    def _offer(self, feedback: Feedback, cells: Any) -> None:
        def rank(verdict: Feedback) -> tuple[float, ...]:
            return (
                verdict.share,
                verdict.explained,
                -len(verdict.slips),
                bool(verdict.mistake),
                verdict.status == "wrong",
            )

        key = feedback.exercise
        if feedback.slips and [*feedback.slips] not in self.found.slips.setdefault(key, []):
            self.found.slips[key].append([*feedback.slips])
        if rank(feedback) >= rank(self.found.verdicts.get(key, feedback)):
            self.found.verdicts[key] = feedback
            numbers = cells if isinstance(cells, list) else []
            self.found.code[key] = "\n\n".join(source for number, source in self.code.items() if number in numbers)

    def _conclude(self, exercise: Exercise) -> None:
        """Keep a doubt only where points were lost, and look for an answer that never ran."""
        key, names, found = exercise.id, set(exercise.names), self.found
        verdict = found.verdicts.setdefault(key, exercise.blank())
        if verdict.passed:
            found.doubts.pop(key, None)
        if verdict.status != "blank":
            return
        for number, problem in self.problems.items():
            if names & defined_in(self.code[number]):
                self._offer(wrong(key, f"Cell {number}, with your answer, {problem}"), [number])
                return
        texts = {f"text cell {number}": text for number, text in own_text(self.lab, self.notebook.cells)}
        texts |= {name: data.decode(errors="replace") for name, data in self.beside.items() if name.endswith(".py")}
        if place := next((place for place, text in texts.items() if names <= defined_in(text)), None):
            found.doubts.setdefault(key, f"an answer stands in {place}, but never ran")
        elif self.unknown_names:
            found.doubts.setdefault(key, self.unknown_names)


def _text(reply: dict[str, Any], name: str) -> str:
    return str(reply.get(name, ""))[:300]
