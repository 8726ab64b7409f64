"""`grade`: from a pile of submissions to a folder of grades."""

import hashlib
import json
from collections import defaultdict
from contextlib import closing
from functools import cache
from pathlib import Path

from ..display import cores, in_parallel
from ..errors import InputError, listed
from ..exercises.catalogue import exercises, labs
from . import confine, limits, process, reports
from .collect import Student, collect
from .limits import Limits
from .notebook import Cell, identify, read_cells, written_answers
from .process import Workers
from .runner import run_notebook
from .store import Result, Store, digest


def grade(source: Path, out: Path, rules: Limits, jobs: int | None = None) -> str:
    """Grade what is new or changed in `source`, write the reports, and return a summary."""
    if out.resolve() == source.resolve():
        raise InputError("--out must be a folder of its own, not the folder of submissions.")
    if rules.isolated:
        _require_isolation(source, out)
    return grade_students(collect(source, skip=out.resolve()), out, rules, jobs)


def grade_students(students: list[Student], out: Path, rules: Limits, jobs: int | None = None) -> str:
    with closing(Store(out, create=True)) as store, closing(Workers(rules, store.seed)) as workers:
        ran = sum(in_parallel(lambda one: _grade_student(one, store, workers), students, jobs or cores(), "Grading"))
        summary = reports.write_all(store)
    return f"Ran {ran} notebook(s) of {len(students)} student(s); any others were unchanged or unreadable.\n{summary}"


def _require_isolation(*private: Path) -> None:
    if reason := confine.problem():
        raise InputError(
            f"Submissions cannot be isolated here: {reason}. Grade on Linux (a virtual machine or WSL 2 may do), "
            "use `glyphlab export gradescope`, or pass --no-isolation to let students' code run with all your rights."
        )
    for path in (*private, Path.home()):
        for folder in process.readable():
            if path.resolve().is_relative_to(Path(folder).resolve()):
                raise InputError(f"{path} lies inside {folder}, which submissions can read. Move it elsewhere.")


def _grade_student(student: Student, store: Store, workers: Workers) -> int:
    """Store the student's results, and return how many notebooks had to be run."""
    found, unreadable, others = _sort_files(student)
    if not found and not unreadable:
        unreadable = (
            {others[0]: f"not a GlyphLab notebook: {listed(others, 5)}"} if others else {"": "no file handed in"}
        )
    for old in list(store.results(student.name)):
        if old.notebook not in labs():
            store.forget(student.name, old.notebook)
    for name, reason in unreadable.items():
        store.save(Result(student.name, student.platform_id, name, reason))

    ran = 0
    for lab, notebooks in found.items():
        result, (_, cells) = Result(student.name, student.platform_id, lab), notebooks[0]
        version = hashlib.sha256(
            json.dumps([cells, others, repr(workers.rules), _course_digest()]).encode()
        ).hexdigest()
        if len(notebooks) > 1:
            result.note = f"more than one notebook for this lab: {listed([name for name, _ in notebooks], 5)}"
            store.save(result)
        elif not store.has(student.name, lab, version):
            result.note = f"also handed in, not graded: {listed(others, 5)}" * bool(others)
            _grade_notebook(result, cells, version, store, workers)
            ran += 1
    return ran


def _sort_files(student: Student) -> tuple[dict[str, list[tuple[str, list[Cell]]]], dict[str, str], list[str]]:
    """The notebooks of each lab, the reason for each unreadable file, and the names of all others."""
    found, unreadable, others = defaultdict(list), {}, []
    try:
        files = list(student.unzipped())
        notebooks = [file for file in files if ".ipynb" in file.name.lower() or file.name.lower().endswith(".json")]
        if len(notebooks) > limits.NOTEBOOKS_PER_STUDENT:
            raise InputError(f"more than {limits.NOTEBOOKS_PER_STUDENT} notebooks, which is the limit")
    except InputError as error:
        return {}, {student.files[0].name: str(error)}, []
    for file in files:
        name, lab = file.name.encode(errors="replace").decode(), None
        try:
            if file in notebooks:
                lab = identify(cells := read_cells(name, file.read()))
        except InputError as error:
            if name.lower().endswith(".ipynb"):
                unreadable[name] = str(error)
                continue
        if lab:
            found[lab].append((name, cells))
        elif not name.endswith(".svg"):  # a work folder's still pictures
            others.append(name)
    return found, unreadable, others


def _grade_notebook(result: Result, cells: list[Cell], version: str, store: Store, workers: Workers) -> None:
    try:
        verdicts, problems = run_notebook(result.notebook, cells, workers)
    except InputError as error:
        result.note = str(error)
        return store.save(result)
    answers = written_answers(result.notebook, cells)
    result.points = {key: exercises()[key].points * verdict.passed for key, verdict in verdicts.items()}
    result.mistakes = {key: verdict.mistake for key, verdict in verdicts.items() if verdict.mistake}
    result.answer_digests = {key: digest(answer) for key, answer in answers.items()}
    result.note = "; ".join(filter(None, [*problems[:3], result.note]))
    feedback = {key: {"html": verdict._repr_html_(), "text": str(verdict)} for key, verdict in verdicts.items()}
    store.save(result, version, {"feedback": feedback, "problems": problems, "answers": answers})


@cache
def _course_digest() -> str:
    """Changes with any of the package's code, so that a mended exercise is graded again."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(process.PACKAGE.rglob("*.py")))).hexdigest()
