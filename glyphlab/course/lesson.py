"""Turns a master into its two notebooks. docs/authoring.md describes the masters' format."""

import copy
import re

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from ..errors import InputError
from ..exercises.catalogue import exercises, labs
from ..exercises.exercise import Exercise, WrittenExercise

FORMAT = 1
PLACEHOLDER = "*Double-click this cell and write your answer here.*"
WRITTEN_TASK_END = "` in a code cell."

_BLOCK = re.compile(r"^( *)# BEGIN SOLUTION\n.*?^ *# END SOLUTION$", re.M | re.S)


def answer_label(exercise: Exercise) -> str:
    """The first line of a written answer's cell."""
    return f"**Your answer ({exercise.id})**"


def solved(name: str, master: NotebookNode, following: tuple[str, str] | None) -> NotebookNode:
    """The master with its headings, checks, rubrics and ending. `following` is the next lab and its title."""
    asked = [cell.metadata.exercise for cell in master.cells if "exercise" in cell.metadata]
    answered = [cell.metadata.answer for cell in master.cells if "answer" in cell.metadata]
    defined = [exercise.id for exercise in labs().get(name, [])]
    if not asked == answered == defined:
        raise InputError(f"{name} asks for {asked} and answers {answered}, but its module defines {defined}.")

    cells = [part for cell in copy.deepcopy(master.cells) for part in _expand(cell)]
    first_code = next(cell for cell in cells if cell.cell_type == "code")
    first_code.source = _with_checker(first_code.source)
    cells.append(new_code_cell(f'progress("{name[:2]}")'))
    if following:
        cells.append(new_markdown_cell("**Next:** [{1}]({0}.ipynb)".format(*following)))
    for number, cell in enumerate(cells):
        cell.id = f"{name[:2]}-{number:03}"
        cell.metadata = {key: cell.metadata[key] for key in ("exercise", "answer", "tags") if key in cell.metadata}
    kernel = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}
    metadata = {
        "kernelspec": kernel,
        "language_info": {"name": "python"},
        "glyphlab": {"format": FORMAT, "lab": name},
    }
    return new_notebook(cells=cells, metadata=metadata)


def blanked(solution: NotebookNode) -> NotebookNode:
    """The student's notebook: no answers, no explanations, no outputs."""
    lab = copy.deepcopy(solution)
    lab.cells = [cell for cell in lab.cells if "solution" not in cell.metadata.get("tags", [])]
    for cell in lab.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
        if "answer" in cell.metadata:
            cell.source = _blank(cell.source, exercises()[cell.metadata.answer])
    return lab


def _expand(cell: NotebookNode) -> list[NotebookNode]:
    if "exercise" in cell.metadata:
        exercise = exercises()[cell.metadata.exercise]
        points = f"{exercise.points} point{'' if exercise.points == 1 else 's'}"
        cell.source = f"### Exercise: {exercise.title} ({points})\n\n{cell.source}"
        if isinstance(exercise, WrittenExercise):
            cell.source += f'\n\nA person marks this answer. For a hint, run `hint("{exercise.id}"){WRITTEN_TASK_END}'
    if "answer" not in cell.metadata:
        return [cell]
    exercise = exercises()[cell.metadata.answer]
    if not isinstance(exercise, WrittenExercise):
        return [cell, new_code_cell(exercise.call)]
    cell.source = f"{answer_label(exercise)}\n\n{cell.source}"
    each = "one point" if exercise.earned(1) == 1 else f"{exercise.earned(1):.3g} points"
    rubric = "\n".join([f"**Rubric**, {each} each:\n", *(f"- {criterion}" for criterion in exercise.rubric)])
    return [cell, new_markdown_cell(rubric, metadata={"tags": ["solution"]})]


def _with_checker(source: str) -> str:
    """The first code cell, with the checker among its imports."""
    names = "check, hint, progress"
    if re.search(r"^from glyphlab import \w", source, re.M):
        return re.sub(
            r"^from glyphlab import (.*)$",
            lambda m: f"from glyphlab import {', '.join(sorted({*names.split(', '), *m[1].split(', ')}))}",
            source,
            count=1,
            flags=re.M,
        )
    return f"from glyphlab import {names}\n{source}"


def _blank(source: str, exercise: Exercise) -> str:
    if isinstance(exercise, WrittenExercise):
        return f"{answer_label(exercise)}\n\n{PLACEHOLDER}"

    def gap(block: re.Match[str]) -> str:
        if block[1]:
            return f"{block[1]}return ...  # your code here"
        outside = _BLOCK.sub("", source)
        names = [name for name in exercise.names if not re.search(rf"^(def )?{name}\b", outside, re.M)]
        return "\n".join(f"{name} = ..." for name in names) or "# your code here"

    blank, gaps = _BLOCK.subn(gap, source)
    if not gaps:
        raise InputError(f"The answer to {exercise.id} has no '# BEGIN SOLUTION' … '# END SOLUTION' block.")
    return blank
