"""The blank labs as one course has them: its points, its own questions, and no link to a lab that it leaves out."""

import copy
import re
from collections.abc import Container
from functools import cache, lru_cache
from typing import Any

import nbformat
from nbformat.v4 import new_markdown_cell

from .editions import first_line, signature
from .lesson import OWN_TASK_END, PLACEHOLDER, answer_label, task_heading
from .plan import OwnQuestion, Plan
from .workfolder import lab_files, lab_folder

_LINK = re.compile(r"\[([^][]*)\]\(([\w.]+\.(?:ipynb|md))[^)]*\)")


@cache
def template(lab: str) -> Any:
    """The blank lab, as this package holds it."""
    return nbformat.v4.reads((lab_folder() / f"{lab}.ipynb").read_text("utf-8"))


def lab_title(lab: str) -> str:
    """Such as "2 · Dice and IoU"."""
    return first_line(template(lab).cells[0].source).lstrip("# ")


def unlinked(text: str, files: Container[str] = ()) -> str:
    """A link to any other of the course's files becomes its words."""
    return _LINK.sub(lambda link: link[0] if link[2] in files else link[1], text)


def file_names(plan: Plan) -> set[str]:
    """Of the files that a course hands out, each as a path from the labs' folder."""
    numbers = tuple(lab[:2] for lab in plan.labs)
    kept = (path for path in lab_files() if path.suffix == ".md" or path.name.startswith(numbers))
    return {path.relative_to(lab_folder()).as_posix() for path in kept}


@lru_cache(maxsize=32)
def tailored(plan: Plan, lab: str) -> Any:
    notebook, files = copy.deepcopy(template(lab)), file_names(plan)
    following = next((other for other in plan.labs if other > lab), None)
    own = [exercise for exercise in plan.exercises(lab) if isinstance(exercise, OwnQuestion)]
    cells = []
    for cell in notebook.cells:
        if cell.source.startswith("**Next:**"):
            cell.source = f"**Next:** [{lab_title(following)}]({following}.ipynb)" if following else ""
        if key := cell.metadata.get("exercise"):
            cell.source = cell.source.replace(first_line(cell.source), task_heading(plan.by_id[key]), 1)
        if cell.cell_type == "markdown":
            cell.source = unlinked(cell.source, files)
        if cell.source.startswith("## Recap") and own:
            cells.append(new_markdown_cell("## From your instructor", id="own"))
            for number, one in enumerate(own):
                task = f"{task_heading(one)}\n\n{one.task}\n\nA person grades this answer. {OWN_TASK_END}"
                for kind, source in (("exercise", task), ("answer", f"{answer_label(one)}\n\n{PLACEHOLDER}")):
                    cells.append(new_markdown_cell(source, id=f"own-{number}-{kind}", metadata={kind: one.id}))
        if cell.source and not cell.id.startswith("own"):  # those of an installed bundle make way
            cells.append(cell)
    notebook.cells = cells
    # A later edition must be able to tell these cells from a student's, and the grader which questions were asked.
    published = {cell.source for cell in template(lab).cells}
    if changed := [signature(cell.source) for cell in cells if cell.source not in published]:
        about = notebook.metadata.glyphlab
        about.update(tailored=[*about.get("tailored", []), *changed], questions=[one.id for one in own])
    return notebook


def course_files(plan: Plan) -> dict[str, bytes]:
    """The labs, the summary, the glossary and the still pictures, under their paths."""
    files = {name: (lab_folder() / name).read_bytes() for name in sorted(file_names(plan))}
    return files | {f"{lab}.ipynb": (nbformat.v4.writes(tailored(plan, lab)) + "\n").encode() for lab in plan.labs}
