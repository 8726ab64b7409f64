"""Puts a student's cells into the latest edition of their lab."""

import ast
import copy
import re
from collections import defaultdict
from itertools import product
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from ..exercises.personal import BLANK_ID
from ..names import bound, defined_in, read, statements
from .editions import first_line, is_untouched, learn, signature, versions
from .lesson import WIDGET, answer_label
from .plan import installed
from .reading import give_unique_ids, id_line, typed_id
from .tailoring import template

Cells = list[NotebookNode]

SAME = 2  # how well two cells match if they are one exercise's, or say the same; reworded ones score under 1
ALIKE = 0.25  # the least share of words that a reworded cell has kept


def merged(lab: str, old: NotebookNode) -> NotebookNode:
    """Only cells that are word for word the course's are dropped. All others stay, in their order."""
    new, cells = copy.deepcopy(template(lab)), [cell for cell in old.cells if cell.source.strip()]
    learn(lab, [one for notebook in (old, new) for one in notebook.metadata.get("glyphlab", {}).get("tailored", [])])
    line = id_line(cell.source for cell in cells if cell.cell_type == "code")
    line = line if typed_id(line) else BLANK_ID
    cells = [_without_id(lab, cell, line) for cell in cells]
    own = {id(cell) for cell in cells if not is_untouched(lab, cell.source)}
    places = _aligned(lab, cells, new.cells)
    slots: list[Cells] = [[cell] for cell in new.cells]
    before: dict[int, Cells] = defaultdict(list)

    answered = {_answers(lab, cell) for cell in cells if id(cell) in own and _answers(lab, cell)}
    for place, cell in enumerate(new.cells):
        if cell.metadata.get("answer") in answered and place not in places.values():
            slots[place] = []  # the student has moved this answer, and a blank one would undo it

    here = before[0]
    for number, cell in enumerate(cells):
        if number in places:
            here = slots[places[number]]
            (fresh,) = here
            if id(cell) not in own:
                if signature(cell.source) == signature(fresh.source) and cell.cell_type == fresh.cell_type == "code":
                    fresh.outputs, fresh.execution_count = cell.get("outputs", []), cell.get("execution_count")
            elif "answer" in fresh.metadata or versions(lab, cell.source) == {signature(fresh.source)}:
                cell.id, here[0] = fresh.id, cell  # links lead to a cell by its id
            else:
                here.append(cell)  # the student and the course have both changed it
        elif id(cell) in own:
            here.append(cell)
        else:  # this text is gone, so what follows it belongs with what comes next
            here = before[min((place for later, place in places.items() if later > number), default=len(slots))]

    laid_out = [cell for place, slot in enumerate([*slots, []]) for cell in (*before[place], *slot)]
    new.cells = _with_needs(_with_settings(lab, laid_out, cells, own), cells)
    for cell in new.cells:
        if cell.cell_type == "code" and id(cell) not in own:
            cell.source = cell.source.replace(BLANK_ID, line)
    new.metadata = {key: value for key, value in old.metadata.items() if key != "widgets"} | {
        "glyphlab": new.metadata.glyphlab
    }
    return _tidied(new)


def _without_id(lab: str, cell: NotebookNode, line: str) -> NotebookNode:
    """A cell in which only the id was typed is still the course's, and its next edition takes the id over."""
    blank = cell.source.replace(line, BLANK_ID)
    return NotebookNode(cell, source=blank) if blank != cell.source and is_untouched(lab, blank) else cell


def _answers(lab: str, cell: NotebookNode) -> str | None:
    """The exercise that a cell is the answer to. Some editors drop a cell's metadata."""
    names = defined_in(cell.source) if cell.cell_type == "code" else set()
    found = (e.id for e in installed().exercises(lab) if answer_label(e) in cell.source or names & set(e.names))
    return cell.metadata.get("answer") or next(found, None)


def _aligned(lab: str, old: Cells, new: Cells) -> dict[int, int]:
    """Where old cells stand in the new edition: the best pairs that keep both orders."""
    answers = [_answers(lab, cell) for cell in old]
    known = [k for k, cell in enumerate(old) if answers[k] or versions(lab, cell.source)]
    words = {id(cell): set(re.findall(r"\w+", cell.source)) for cell in (*old, *new)}

    def match(number: int, other: NotebookNode) -> float:
        cell = old[number]
        if cell.source == other.source:
            return SAME
        if "answer" in other.metadata:  # of several attempts, the one in the lab's own cell
            return (SAME + ("answer" in cell.metadata)) * (answers[number] == other.metadata.answer)
        if "exercise" in other.metadata:
            return SAME if first_line(cell.source) == first_line(other.source) else 0
        if "answer" in cell.metadata or cell.cell_type != other.cell_type:
            return 0
        ours, theirs = words[id(cell)], words[id(other)]
        share = len(ours & theirs) / len(ours | theirs or {""})
        return share if share >= ALIKE else 0

    # best[i, j] is for the first i known cells and the first j new ones: its score, and its pairs as a linked list.
    best: dict[tuple[int, int], tuple[float, Any]] = defaultdict(lambda: (0, None))
    for (i, number), (j, cell) in product(enumerate(known, 1), enumerate(new, 1)):
        options = [best[i - 1, j], best[i, j - 1]]
        if score := match(number, cell):
            options.append((best[i - 1, j - 1][0] + score, (number, j - 1, best[i - 1, j - 1][1])))
        best[i, j] = max(options, key=lambda option: option[0])
    places, pairs = {}, best[len(known), len(new)][1]
    while pairs:
        number, places[number], pairs = pairs
    return places


def _with_settings(lab: str, cells: Cells, old: Cells, own: set[int]) -> Cells:
    """A setting, which is a name in capitals, keeps the value under which the student has answered."""
    last = max((k for k, cell in enumerate(old) if id(cell) in own and _answers(lab, cell)), default=0)
    earlier = {name: line for cell in old[:last] if id(cell) not in own for name, line in _settings(cell).items()}
    result = []
    for cell in cells:
        result.append(cell)
        changed = [earlier[name] for name, line in _settings(cell).items() if earlier.get(name, line) != line]
        if changed and id(cell) not in own:
            result.append(new_code_cell("\n".join(["# Kept from the edition in which you answered.", *changed])))
    return result


def _settings(cell: NotebookNode) -> dict[str, str]:
    constants = (s for s in _code(cell) if isinstance(s, ast.Assign) and not read(s))
    return {name: ast.unparse(s) for s in constants for name in bound(s) if name.isupper() and len(name) > 1}


def _with_needs(cells: Cells, old: Cells) -> Cells:
    """Bring back an old cell that sets a name which the student's code uses, and the new edition does not set."""
    sets = {id(cell): {name for s in _code(cell) for name in bound(s)} for cell in (*cells, *old)}
    position = {id(cell): number for number, cell in enumerate(old)}
    placed, known, result = set(map(id, cells)), set[str](), []

    def add(cell: NotebookNode) -> None:
        for name in sorted({name for s in _code(cell) for name in read(s)}) if id(cell) in position else ():
            source = next((other for other in reversed(old[: position[id(cell)]]) if name in sets[id(other)]), None)
            if name not in known and source is not None and id(source) not in placed:
                placed.add(id(source))
                add(source)
        known.update(sets[id(cell)])
        result.append(cell)

    for cell in cells:
        add(cell)
    return result


def _code(cell: NotebookNode) -> list[ast.stmt]:
    return statements(cell.source) if cell.cell_type == "code" else []


def _tidied(notebook: NotebookNode) -> NotebookNode:
    give_unique_ids(notebook.cells)
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            output.get("data", {}).pop(WIDGET, None)  # its kernel is gone, and it would hide the still picture
    return notebook
