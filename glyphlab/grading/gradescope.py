"""Run by the exported autograder: grades one student's folder, and writes Gradescope's results.json."""

import json
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from . import confine
from .batch import grade_students
from .collect import Student, walk
from .grades import grades
from .limits import Limits
from .store import Store


def results(lab: str, submission: Path) -> dict[str, Any]:
    """The automatic points. Written answers are marked in Gradescope itself."""
    with tempfile.TemporaryDirectory() as folder:
        # Gradescope gives each submission a container of its own, so go on where that hides Landlock.
        rules = Limits(isolated=confine.problem() is None)
        grade_students([Student("student", files=list(walk(submission)))], Path(folder), rules, jobs=1)
        with closing(Store(Path(folder))) as store:
            found = list(grades(store))
            grade = next((g for g in found if g.result.notebook == lab and g.result.points is not None), None)
            if grade is None:
                notes = "; ".join(g.note or f"this is {g.result.notebook}" for g in found)
                # With no score, Gradescope reports a failed run, which nobody mistakes for a 0.
                return {"output": f"No gradable copy of {lab} was found: {notes}. Please hand it in again."}
            detail = store.detail(grade.result)
    tests = [
        {
            "name": exercise.title,
            "number": exercise.id,
            "score": grade.points(exercise),
            "max_score": exercise.points,
            "output": detail["feedback"][exercise.id]["text"],
            "visibility": "visible",
        }
        for exercise in grade.exercises
        if exercise.names
    ]
    formats = {"output_format": "text", "test_output_format": "text"}
    return {"score": grade.total(written=False)[0], "output": "\n".join(detail["problems"]), "tests": tests, **formats}


if __name__ == "__main__":
    lab, submission, out = sys.argv[1:]
    Path(out).parent.mkdir(exist_ok=True)
    Path(out).write_text(json.dumps(results(lab, Path(submission))), encoding="utf-8")
