"""The course in other forms: a student bundle, nbgrader sources and a Gradescope autograder."""

import copy
import re
import zipfile
from pathlib import Path
from typing import Any

import nbformat

from ..course.project import project_file
from ..course.reading import template
from ..course.workfolder import lab_files, lab_folder
from ..errors import InputError
from ..exercises.catalogue import exercises, labs
from ..exercises.exercise import Exercise, WrittenExercise
from .process import PACKAGE

SHIPPED = (".py", ".js", ".css", ".html", ".json", ".npz", ".md")

BUNDLE_README = """\
# GlyphLab

With Python 3.11 or newer, in this folder:

    python -m venv .venv
    source .venv/bin/activate        (on Windows: .venv\\Scripts\\activate)
    pip install .
    glyphlab start

Your work is saved in the folder glyphlab-work. Hand in the notebook that your instructor names.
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


def lab_named(start: str) -> str:
    """The one lab whose name starts like this, such as "10"."""
    found = [lab for lab in labs() if lab.startswith(start.zfill(2))]
    if len(found) != 1:
        raise InputError(f"--lab {start} does not name one lab. The labs are {', '.join(labs())}.")
    return found[0]


def bundle(out: Path) -> None:
    """A zip that installs the package with its blank labs."""
    _zip_package(out, {"pyproject.toml": project_file(exact=False), "README.md": BUNDLE_README})


def gradescope(out: Path, lab: str) -> None:
    """An autograder zip for one lab."""
    scripts = {"setup.sh": SETUP, "run_autograder": RUN_AUTOGRADER.format(lab=lab)}
    _zip_package(out, {"pyproject.toml": project_file(exact=True), **scripts})


def _zip_package(out: Path, extras: dict[str, str]) -> None:
    """This very package, with its blank labs."""
    code = [
        path
        for path in sorted(PACKAGE.rglob("*"))
        if path.suffix in SHIPPED and "labs" not in path.relative_to(PACKAGE).parts
    ]
    with zipfile.ZipFile(out, "x", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in code:
            archive.write(path, path.relative_to(PACKAGE.parent))
        for path in lab_files():
            archive.write(path, "glyphlab/labs" / path.relative_to(lab_folder()))
        for name, text in extras.items():
            member = zipfile.ZipInfo(name)
            member.create_system, member.external_attr = 3, (0o100755 if text.startswith("#!") else 0o100644) << 16
            archive.writestr(member, text)


def nbgrader(course: Path, chosen: list[str]) -> None:
    """An assignment for each lab, under `source/` in an nbgrader course folder."""
    paths = {lab: course / "source" / lab / f"{lab}.ipynb" for lab in chosen}
    if taken := [path for path in paths.values() if path.exists()]:
        raise InputError(f"{taken[0]} exists. Move it away first, so that nothing is overwritten.")
    for lab, path in paths.items():
        notebook = copy.deepcopy(template(lab))
        notebook.cells = [cell for cell in notebook.cells if not cell.id.endswith("-still")]
        # Each assignment is fetched into a folder of its own, so no other lab is at hand.
        notebook.cells = [cell for cell in notebook.cells if not cell.source.startswith("**Next:**")]
        calls = {exercise.call: exercise for exercise in labs()[lab]}
        for cell in notebook.cells:
            if cell.cell_type == "markdown":
                cell.source = re.sub(r"\[([^]]*)\]\(\w+\.(?:ipynb|md)[^)]*\)", r"\1", cell.source)
            if exercise := exercises().get(cell.metadata.get("answer")):
                written = isinstance(exercise, WrittenExercise)
                _tag(cell, f"answer-{exercise.id}", solution=True, points=exercise.points if written else None)
                cell.source = _with_solution_markers(cell.source, exercise)
            elif exercise := calls.get(cell.source):
                _tag(cell, exercise.id, solution=False, points=exercise.points)
                cell.source = (
                    f"feedback = {exercise.call}\ndisplay(feedback)\nassert feedback.share > 0\n"
                    f"None if feedback.passed else round({exercise.points} * feedback.share, 2)  # part points"
                )
        path.parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(notebook, path)


def _tag(cell: Any, name: str, *, solution: bool, points: int | None) -> None:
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
