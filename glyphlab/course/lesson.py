"""Turns a master into its two notebooks. docs/contributing.md describes the masters' format."""

import copy
import re

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from ..errors import InputError, several
from ..exercises.catalogue import exercises, labs
from ..exercises.exercise import Exercise, WrittenExercise
from ..exercises.personal import BLANK_ID, ID_NAME
from . import questions
from .companion import Companion, cell_id, linked

FORMAT = 1
PLACEHOLDER = "*Double-click this cell and write your answer here.*"
WRITTEN_TASK_END = "` in a code cell."
OWN_TASK_END = "Write it in the next cell."
WIDGET = "application/vnd.jupyter.widget-view+json"
HEADING = re.compile(r"^## (\d+\.\d+) (.*)", re.M)
ID_LINE = re.compile(rf"^{ID_NAME} *[:=](?!=).*", re.M)
REFERENCE = ("summary.md", "glossary.md")  # of docs/, and beside every lab

_CHECKER = "from glyphlab import check, hint, progress"
_GUESS = "**Your guess.** "
_BLOCK = re.compile(r"^( *)# BEGIN SOLUTION\n.*?^ *# END SOLUTION$", re.M | re.S)


def answer_label(exercise: Exercise) -> str:
    """The first line of a written answer's cell."""
    return f"**Your answer ({exercise.id})**"


def task_heading(exercise: Exercise) -> str:
    return f"### Exercise: {exercise.title} ({several(exercise.points, 'point')})"


def with_links(master: NotebookNode) -> NotebookNode:
    master = copy.deepcopy(master)
    for cell in master.cells:
        if cell.cell_type == "markdown":
            cell.source = linked(cell.source, labs())
    return master


def companion(master: NotebookNode) -> Companion:
    """What the lab keeps back until it is earned."""
    explanations, guess, exercise = {}, None, ""
    for cell in master.cells:
        exercise = cell.metadata.get("exercise", exercise)
        if _tagged(cell, "why"):
            if exercise in explanations or not (exercise and exercises()[exercise].names):
                raise InputError(f'A "why" cell must be the only one of a checked exercise:\n{cell.source}')
            explanations[exercise] = cell.source
        elif _tagged(cell, "guess"):
            guess = questions.parse(cell.source)
    return Companion(sections=headings(master), explanations=explanations, guess=guess, editions=[], cells=[])


def headings(notebook: NotebookNode) -> dict[str, str]:
    return dict(HEADING.findall("\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")))


def solved(name: str, master: NotebookNode, following: tuple[str, str] | None) -> NotebookNode:
    """The master with its headings, checks, rubrics and ending. `following` is the next lab and its title."""
    asked = [cell.metadata.exercise for cell in master.cells if "exercise" in cell.metadata]
    answered = [cell.metadata.answer for cell in master.cells if "answer" in cell.metadata]
    defined = [exercise.id for exercise in labs().get(name, [])]
    if not asked == answered == defined:
        raise InputError(f"{name} asks for {asked} and answers {answered}, but its module defines {defined}.")

    chapter, originals = name[:2], copy.deepcopy(master.cells)
    for number, cell in enumerate([cell for cell in originals if _tagged(cell, "recall")], 1):
        cell.source = questions.as_folds(questions.parse(cell.source), f"Warm-up {number}.")
        if number == 1:
            cell.source = f"*First, two questions on earlier chapters. Click your answer. No points.*\n\n{cell.source}"
    cells = [part for cell in originals for part in _expand(cell, chapter)]
    first_code = next(cell for cell in cells if cell.cell_type == "code")
    first_code.source = re.sub(r"^(?=from glyphlab)", f"{_CHECKER}\n", first_code.source, count=1, flags=re.M)
    if _CHECKER not in first_code.source:
        first_code.source = f"{_CHECKER}\n{first_code.source}"
    for guess in (cell for cell in originals if _tagged(cell, "guess")):
        again = new_markdown_cell(f"## Back to your guess\n\n{guess.source.removeprefix(_GUESS)}")
        cells += [again, _calling("back_to_guess", chapter)]
    cells.append(new_code_cell(f'progress("{chapter}")'))
    ending = "To look something up: the [summary]({}) of formulas, and the [glossary]({})."
    cells.append(new_markdown_cell(ending.format(*(f"../docs/{page}" for page in REFERENCE))))
    if following:
        cells.append(new_markdown_cell("**Next:** [{1}]({0}.ipynb)".format(*following)))
    for number, cell in enumerate(cells):
        heading = HEADING.match(cell.source) if cell.cell_type == "markdown" else None
        cell.id = cell_id(heading[1]) if heading else f"{chapter}-{number:03}"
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
    lab.cells = [cell for cell in lab.cells if not _tagged(cell, "solution")]
    for cell in lab.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
            cell.source = ID_LINE.sub(BLANK_ID, cell.source)
        cell.source = cell.source.replace("](../docs/", "](")
        if "answer" in cell.metadata:
            cell.source = _blank(cell.source, exercises()[cell.metadata.answer])
    return lab


def _tagged(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


def _expand(cell: NotebookNode, chapter: str) -> list[NotebookNode]:
    if cell.cell_type == "markdown" and not cell.metadata.keys() & {"exercise", "answer", "tags"}:
        return [new_markdown_cell(part.strip()) for part in re.split(r"(?m)^(?=## )", cell.source) if part.strip()]
    if _tagged(cell, "why"):
        return []  # the check shows it
    if _tagged(cell, "guess"):
        cell.source = _GUESS + questions.parse(cell.source)["text"]
        return [cell, _calling("make_a_guess", chapter)]
    if _tagged(cell, "seen"):
        cell.source = questions.fold("What you should see (try it first)", cell.source)
    if "exercise" in cell.metadata:
        exercise = exercises()[cell.metadata.exercise]
        cell.source = f"{task_heading(exercise)}\n\n{cell.source}"
        if isinstance(exercise, WrittenExercise):
            cell.source += f'\n\nA person grades this answer. For a hint, run `hint("{exercise.id}"){WRITTEN_TASK_END}'
    if "answer" not in cell.metadata:
        return [cell]
    exercise = exercises()[cell.metadata.answer]
    if not isinstance(exercise, WrittenExercise):
        return [cell, new_code_cell(exercise.call)]
    cell.source = f"{answer_label(exercise)}\n\n{cell.source}"
    each = "one point" if exercise.earned(1) == 1 else f"{exercise.earned(1):.3g} points"
    rubric = "\n".join([f"**Rubric**, {each} each:\n", *(f"- {criterion}" for criterion in exercise.rubric)])
    return [cell, new_markdown_cell(rubric, metadata={"tags": ["solution"]})]


def _calling(function: str, chapter: str) -> NotebookNode:
    return new_code_cell(f'from glyphlab import {function}\n\n{function}("{chapter}")')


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
