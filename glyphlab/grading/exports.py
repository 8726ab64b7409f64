"""The course in other forms: a student bundle, nbgrader sources and a Gradescope autograder."""

import copy
import json
import re
import zipfile
from pathlib import Path
from typing import Any

import nbformat

from ..course import companion
from ..course.plan import Plan
from ..course.project import project_file
from ..course.tailoring import course_files, file_names, tailored, unlinked
from ..course.workfolder import PUBLIC
from ..errors import InputError
from ..exercises.exercise import Exercise, WrittenExercise
from ..files import new_zip
from .process import PACKAGE

SHIPPED = (".py", ".js", ".css", ".html", ".json", ".toml", ".npz", ".md")

BUNDLE_README = """\
# GlyphLab

With Python 3.11 or newer, in this folder:

    python -m venv .venv
    source .venv/bin/activate        (on Windows: .venv\\Scripts\\activate)
    pip install .
    glyphlab start

Your work is saved in the folder glyphlab-work. Hand in the notebook that your instructor names.

If you get a corrected bundle, unzip it over this folder. Then, with .venv active:

    pip install .
    glyphlab update

That keeps your answers.
"""

SETUP = """\
#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"
python=python3
if ! python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))'; then
    apt-get update
    apt-get install -y python3.11-venv && python=python3.11 || apt-get install -y python3-venv
fi
ldconfig -p | grep -q libseccomp.so.2 || { apt-get update && apt-get install -y libseccomp2; } || true
$python -m venv venv
venv/bin/pip install .
"""

RUN_AUTOGRADER = """\
#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"
[ -d submission ] || cd ..
source/venv/bin/python -I -m glyphlab.grading.gradescope {lab} submission results/results.json
"""


def bundle(out: Path, plan: Plan) -> None:
    """A zip that installs the package with its blank labs."""
    _zip_package(out, plan, {"pyproject.toml": project_file(exact=False), "README.md": BUNDLE_README})


def gradescope(out: Path, plan: Plan, lab: str) -> None:
    """An autograder zip for one lab."""
    scripts = {"setup.sh": SETUP, "run_autograder": RUN_AUTOGRADER.format(lab=lab)}
    _zip_package(out, plan, {"pyproject.toml": project_file(exact=True), **scripts})


def package_files(plan: Plan) -> dict[str, bytes]:
    """The package as a course's students get it, under each file's path."""
    files = {f"glyphlab/labs/{name}": data for name, data in course_files(plan).items()}
    files[f"glyphlab/labs/{PUBLIC}"] = json.dumps(plan.public()).encode()
    for path in sorted(PACKAGE.rglob("*")):
        name = path.relative_to(PACKAGE.parent).as_posix()
        if path.parent == companion.FOLDER:
            if path.stem in plan.labs:
                files[name] = unlinked(path.read_text("utf-8"), file_names(plan)).encode()
        elif path.suffix in SHIPPED and not name.startswith("glyphlab/labs/"):
            files[name] = path.read_bytes()
    return files


def _zip_package(out: Path, plan: Plan, extras: dict[str, str]) -> None:
    files = package_files(plan)
    # A bundle may be unzipped over an earlier one, whose other files must not be installed.
    extras["pyproject.toml"] += f"\n[tool.hatch.build.targets.wheel]\nonly-include = {json.dumps([*files], indent=4)}\n"
    files |= {name: text.encode() for name, text in extras.items()}
    with new_zip(out) as archive:
        for name, data in files.items():
            member = zipfile.ZipInfo(name)
            member.create_system, member.external_attr = 3, (0o100755 if data.startswith(b"#!") else 0o100644) << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)


def nbgrader(course: Path, plan: Plan, chosen: list[str]) -> None:
    """An assignment for each lab, under `source/` in an nbgrader course folder."""
    paths = {lab: course / "source" / lab / f"{lab}.ipynb" for lab in chosen}
    if taken := [path for path in paths.values() if path.exists()]:
        raise InputError(f"{taken[0]} exists. Move it away first, so that nothing is overwritten.")
    for lab, path in paths.items():
        notebook = copy.deepcopy(tailored(plan, lab))
        notebook.cells = [cell for cell in notebook.cells if not cell.id.endswith("-still")]
        # Each assignment is fetched into a folder of its own, so no other lab is at hand.
        notebook.cells = [cell for cell in notebook.cells if not cell.source.startswith("**Next:**")]
        if plan.points or plan.questions:  # the kernel's package may know other points
            notebook.cells = [cell for cell in notebook.cells if not cell.source.startswith("progress(")]
        calls = {exercise.call: exercise for exercise in plan.exercises(lab)}
        for cell in notebook.cells:
            if cell.cell_type == "markdown":
                cell.source = unlinked(cell.source)
            if exercise := plan.by_id.get(cell.metadata.get("answer")):
                written = isinstance(exercise, WrittenExercise)
                _tag(cell, f"answer-{exercise.id}", solution=True, points=exercise.points if written else None)
                cell.source = _with_solution_markers(cell.source, exercise)
            elif exercise := calls.get(cell.source):
                _tag(cell, exercise.id, solution=False, points=exercise.points)
                cell.source = (
                    f"feedback = {exercise.call}\ndisplay(feedback)\n"
                    f"earned = feedback.earns({exercise.points}, {plan.deductions(exercise.id)})\n"
                    "assert earned or feedback.passed\nNone if feedback.passed else earned  # part points"
                )
        path.parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(notebook, path)


def _tag(cell: Any, name: str, *, solution: bool, points: float | None) -> None:
    graded = {} if points is None else {"points": points}
    flags = {"grade": bool(graded), "solution": solution, "locked": not solution, "task": False}
    cell.metadata["nbgrader"] = {"schema_version": 3, "grade_id": name, **flags, **graded}


def _with_solution_markers(source: str, exercise: Exercise) -> str:
    """Without markers nbgrader blanks the whole cell, signature and variable names included."""
    if isinstance(exercise, WrittenExercise):
        label, _, placeholder = source.partition("\n\n")
        return f"{label}\n\nBEGIN SOLUTION\n{placeholder}\nEND SOLUTION"
    marked, gaps = re.subn(
        r"^( +)(return \.\.\..*)$", r"\1### BEGIN SOLUTION\n\1\2\n\1### END SOLUTION", source, flags=re.M
    )
    # nbgrader puts `raise NotImplementedError()` between the markers, which must not outlast the gaps.
    guard = f"if {exercise.names[-1]} is ...:  # stops this cell until you have filled in the gaps above"
    return marked if gaps else f"{source}\n\n{guard}\n    ### BEGIN SOLUTION\n    pass\n    ### END SOLUTION"
