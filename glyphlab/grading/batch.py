"""`grade`: from a pile of submissions to a folder of grades."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import InputError, listed
from ..exercises.catalogue import exercises
from ..exercises.mistakes import mistakes
from ..parallel import cores, in_parallel
from . import confine, decisions, process, reports, summary
from .collect import Submission, collect
from .contents import Contents, Copy, sort_files
from .events import HandIn, Result, Student
from .following import follow
from .grade import Grade
from .gradebook import Gradebook
from .identity import identify_students
from .limits import Limits
from .process import Workers
from .rereading import read_answers
from .runner import run_notebook


def grade(
    source: Path,
    out: Path,
    rules: Limits,
    jobs: int | None = None,
    chosen: Sequence[str] = (),
    course: Path | None = None,
    handed_in: str = "",
) -> str:
    """Grade what is new or changed in `source`, write the reports, and return a summary."""
    if out.resolve() == source.resolve():
        raise InputError("--out must be a folder of its own, not the folder of submissions.")
    if rules.isolated:
        _require_isolation(source, out)
    submissions, times = collect(source, skip=out.resolve()), decisions.Times(handed_in) if handed_in else None
    with closing(Gradebook(out, create=True)) as book:
        told = follow(book, course)
        wanted = sorted(set(map(book.plan.lab_named, chosen))) or _usual_labs(submissions, book.plan.labs)
        ran, keys, unlinked = grade_submissions(book, submissions, wanted, rules, jobs, named=bool(chosen))
        if times:
            graded = ((key, result) for key in keys for lab in wanted for result in book.student(key).hand_ins(lab))
            own = [Grade(book, book.student(key), r) for key, r in graded if r.handin.notebook in keys[key]]
            told += times.record(book, own)
        notices = reports.write(book)
        lines = [
            f"Ran {ran} notebook(s) of {len(submissions)} student(s); any others were unchanged or unreadable.",
            *told,
            *summary.of_batch(book, list(keys), wanted, unlinked),
            *summary.changes(book),
            *summary.of_folder(book, wanted),
            *notices,
        ]
        book.store.set("reported", book.latest)
    return "\n".join(lines)


def grade_submissions(
    book: Gradebook, submissions: list[Submission], labs: list[str], rules: Limits, jobs: int | None, named: bool
) -> tuple[int, dict[str, set[str]], list[str]]:
    """Returns how many notebooks were run, each student's notebooks, and the names that were not linked."""
    with closing(Workers(rules, book.store.seed)) as workers:
        keys, unlinked = identify_students(book, submissions, labs)
        batch = _Batch(book, workers, labs, named, alone=len(submissions) == 1)
        work = list(zip(map(book.student, keys), submissions, strict=True))
        ran = sum(in_parallel(lambda pair: batch.take(*pair), work, jobs or cores(), "Grading"))
    book.refresh()
    return ran, batch.notebooks, unlinked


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


def _usual_labs(submissions: list[Submission], among: list[str]) -> list[str]:
    """Those that most students hand in, or else the commonest. Of equals, the later lab is this week's."""
    contents = (sort_files(submission) for submission in submissions)
    handed = [some for found in contents if (some := {*found.copies, *(f.lab for f in found.damaged)} & {*among})]
    counts = Counter(lab for some in handed for lab in some)
    most = sorted(lab for lab, n in counts.items() if 2 * n > len(handed))
    return most or sorted(counts, key=lambda lab: (counts[lab], lab))[-1:]


@dataclass
class _Batch:
    book: Gradebook
    workers: Workers
    labs: list[str]
    named: bool  # the instructor said which labs it is for
    alone: bool  # it holds one student
    notebooks: dict[str, set[str]] = field(default_factory=dict)

    def take(self, student: Student, submission: Submission) -> int:
        """Record one student's results together, and return how many notebooks had to be run."""
        contents = sort_files(submission)
        found = (copy.handin.notebook for copies in contents.copies.values() for copy in copies)
        self.notebooks.setdefault(student.key, set()).update(found)
        unscored = self._unscored(student, submission, contents)
        results = [result for result in unscored.values() if self._is_news(student, result)]
        graded = []
        for lab, copies in contents.copies.items():
            for copy in copies[:5]:
                handin = replace(copy.handin, batch=self.labs)
                counts = lab not in unscored and self._may_replace(student, lab, handin)
                result = Result(student=student.key, lab=lab, handin=handin, counts=counts)
                graded.append((copy, *self._graded(student, result, copy, contents)))
        with self.book.store.transaction():
            for copy, result, detail in graded:
                if self._is_news(student, result):
                    self.book.store.keep(copy.data)
                    result.detail = self.book.store.keep(json.dumps(detail).encode()) if detail else result.detail
                    results.append(result)
            for result in results:
                self.book.add(result)
        return sum(bool(detail) for *_, detail in graded)

    def _may_replace(self, student: Student, lab: str, handin: HandIn) -> bool:
        """Whether a file takes the place of the stored result with no review."""
        stored = student.results.get(lab)
        if stored is None or (self.named and self.alone and lab in self.labs):
            return True
        if lab not in self.labs and not set(stored.handin.batch) & set(self.labs):
            return False  # a stray
        if stored.points is None:
            return True
        if handin.attachment and stored.handin.attachment and int(handin.attachment) < int(stored.handin.attachment):
            return False
        if handin.platform == "moodle" and handin.sent < stored.handin.sent and not handin.same_file(stored.handin):
            return False
        # An old download that is graded again must not undo a file that was graded in its place.
        replaced = stored.handin.source != handin.source and stored.handin.notebook != handin.notebook
        return not (replaced and any(r.counts and handin.same_file(r.handin) for r in student.history))

    def _unscored(self, student: Student, submission: Submission, contents: Contents) -> dict[str, Result]:
        """For each lab that is left with no one notebook to grade, a result that says why."""
        reasons: dict[str, tuple[HandIn, str]] = {}
        lacking = [lab for lab in self.labs if lab not in contents.copies]
        for file in contents.damaged:
            for lab in [file.lab] if file.lab in self.labs else self.labs if len(self.labs) == 1 else lacking or [""]:
                reasons[lab] = file.handin, file.reason
        for lab, copies in contents.copies.items():
            if len(copies) > 1:
                names = listed([copy.handin.file for copy in copies], 5)
                reasons[lab] = copies[0].handin, f"more than one notebook for this lab: {names}"
        first = submission.files[0].handin if submission.files else submission.owner
        if not contents.copies and not contents.damaged:
            reason = (
                f"not a GlyphLab notebook: {listed(contents.others, 5)}" if contents.others else "no file handed in"
            )
            reasons = {
                lab: (first, reason) for lab in self.labs or [""] if submission.files or lab not in student.results
            }
        elif len(self.labs) == 1 and lacking and lacking[0] not in student.results and not contents.damaged:
            # In a folder that simply mixes labs, a student with another lab lacks nothing.
            closed = (r.handin for lab, r in student.results.items() if lab in contents.copies)
            one_assignment = self.named or (self.book.course and first.platform)
            if one_assignment or any(not set(h.batch) & set(self.labs) and not contents.holds(h) for h in closed):
                reasons[lacking[0]] = first, f"handed in {listed(list(contents.copies))} instead"

        results = {}
        for lab, (handin, reason) in reasons.items():
            handin = replace(handin, batch=self.labs)
            elsewhere = any(r.lab not in (lab, "") and handin.same_file(r.handin) for r in student.history)
            if self._may_replace(student, lab, handin) and not (elsewhere and lab in student.results):
                results[lab] = Result(student=student.key, lab=lab, handin=handin, note=reason)
            elif len(contents.copies.get(lab, ())) > 1:
                results[lab] = Result(student=student.key, lab=lab, handin=handin, note=reason, counts=False)
        return results

    def _graded(self, student: Student, result: Result, copy: Copy, contents: Contents) -> tuple[Result, Any]:
        """The result with its points, and its detail if the notebook had to be run."""
        beside = contents.beside(copy)
        files = {name: hashlib.sha256(data).hexdigest() for name, data in beside.items()}
        facts = [copy.notebook, files, contents.others, repr(self.workers.rules), _course_digest()]
        version = hashlib.sha256(json.dumps(facts).encode()).hexdigest()
        for earlier in reversed(student.history):
            if earlier.version == version and earlier.total is not None:
                return replace(earlier, student=student.key, handin=result.handin, counts=result.counts, who=""), None

        run = run_notebook(result.lab, copy.notebook, beside, self.workers)
        causes = {cause: [key for key in run.doubts if run.doubts[key] == cause] for cause in run.doubts.values()}
        doubts = [f"{listed(keys)} may be right, but {cause}" for cause, keys in causes.items() if keys]
        unused = [name for name in contents.others if not name.endswith(".py")]
        notes = [*doubts, *run.problems[:3], *([f"also handed in, not graded: {listed(unused, 5)}"] if unused else [])]
        result.version, result.note, result.typed_id = version, "; ".join(notes), run.typed_id
        result.points = {
            k: None if k in run.doubts else round(exercises()[k].points * v.share, 6) for k, v in run.verdicts.items()
        }
        result.mistakes = {
            k: [mistakes()[id]._asdict() for id in v.mistakes] for k, v in run.verdicts.items() if v.mistake
        }
        result.slips, answers = run.slips, read_answers(result, copy.notebook, self.book.plan)
        feedback = {key: {"html": verdict.html(), "text": str(verdict)} for key, verdict in run.verdicts.items()}
        detail = {"feedback": feedback, "problems": run.problems, "answers": answers, "code": run.code}
        return result, detail | {"doubts": run.doubts}

    @staticmethod
    def _is_news(student: Student, result: Result) -> bool:
        return result != student.results.get(result.lab) if result.counts else result not in student.history


@cache
def _course_digest() -> str:
    """Changes with the package's code and its messages, so that a mended exercise is graded again."""
    paths = sorted(path for path in process.PACKAGE.rglob("*") if path.suffix in (".py", ".toml"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, paths))).hexdigest()
