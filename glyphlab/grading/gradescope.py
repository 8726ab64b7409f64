"""Run by the exported autograder: grades one student's folder, and writes Gradescope's results.json."""

import json
import os
import sys
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from . import confine
from .batch import grade_submissions
from .collect import File, Submission, walk
from .events import HandIn
from .gradebook import Gradebook
from .limits import Limits

MEMORY_MB = 448  # with the grader's own processes, this fits Gradescope's default of 768 MB
NOBODY = 65534


def limits() -> Limits:
    """Gradescope gives each submission a container of its own, so go on where that hides Landlock, but not as root."""
    isolated = confine.problem() is None
    return Limits(memory_mb=MEMORY_MB, isolated=isolated, user=NOBODY if not isolated and os.geteuid() == 0 else None)


def results(lab: str, submission: Path) -> dict[str, Any]:
    """The automatic points. Written answers are marked in Gradescope itself."""
    owner = HandIn("", "", "student")
    files = [File(replace(owner, file=name), name, open) for name, _, open in walk(submission)]
    with tempfile.TemporaryDirectory() as folder, closing(Gradebook(Path(folder), create=True)) as book:
        grade_submissions(book, [Submission(owner, files)], [lab], limits(), 1, named=True)
        grade = next(grade for grade in book.grades() if grade.result.lab == lab)
        detail = grade.detail
    formats = {"output_format": "text", "test_output_format": "text", "extra_data": {"status": grade.status}}
    if grade.result.points is None:  # the format has no way to leave a score out
        said = f"Not graded, and this 0 is not a mark. No gradable copy of {lab} was found: {grade.result.note}."
        return {"score": 0, "output": f"{said} Please hand it in again.", "tests": [], **formats}
    tests = [
        {
            "name": exercise.title,
            "number": exercise.id,
            "score": grade.points(exercise) or 0,
            "max_score": exercise.points,
            "output": detail["feedback"][exercise.id]["text"],
            "visibility": "visible",
        }
        for exercise in grade.exercises
        if exercise.names
    ]
    doubts = [f"Needs review: {key} may be right, but {cause}." for key, cause in detail["doubts"].items()]
    if doubts:
        doubts.append("This score is not final. Mend the cause and hand in again, or ask your instructor.")
    output = "\n".join(doubts + detail["problems"])
    return {"score": sum(test["score"] for test in tests), "output": output, "tests": tests, **formats}


if __name__ == "__main__":
    lab, submission, out = sys.argv[1:]
    Path(out).parent.mkdir(exist_ok=True)
    Path(out).write_text(json.dumps(results(lab, Path(submission))), encoding="utf-8")
