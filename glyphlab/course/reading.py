"""Reads a student's notebook by its content: names, ids and outputs do not count."""

import ast
import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any, NamedTuple
from uuid import uuid4

import nbformat

from ..errors import InputError
from ..exercises.exercise import WrittenExercise
from ..exercises.personal import normal_id
from ..names import statements
from .companion import companions
from .editions import first_line, versions
from .lesson import HEADING, ID_LINE, OWN_TASK_END, PLACEHOLDER, WRITTEN_TASK_END, answer_label
from .plan import Plan, installed
from .tailoring import tailored, template, unlinked

MOST_CELLS = 2_000
FEEDBACK = "<!-- GlyphLab feedback -->"  # begins each cell that a marked notebook has gained
FEEDBACK_END = "<!-- end of feedback -->"
MISPLACED = "*Nothing under this task. Elsewhere in the notebook:*"


class Cell(NamedTuple):
    kind: str
    source: str


class Notebook(NamedTuple):
    cells: list[Cell]
    python: tuple[int, ...] = ()  # the version that it was last run on, if it says
    edition: Any = None  # what it says of the lab that it was copied from


def parse(data: bytes) -> Any:
    """A notebook of any nbformat version."""
    return nbformat.convert(nbformat.reader.reads(data.decode("utf-8-sig", "replace")), 4)


def read_notebook(name: str, data: bytes) -> Notebook:
    try:
        notebook = parse(data)
        cells = [Cell(cell["cell_type"], _with_attachments(cell)) for cell in notebook.cells]
    except Exception:  # nbformat raises whatever the damage happens to cause
        raise InputError(f"{name} is damaged or cut short, or is not a notebook") from None
    if len(cells) > MOST_CELLS:
        raise InputError(f"{name} has more than {MOST_CELLS:,} cells, which is the limit")
    version = re.search(r"'version': '(\d)\.(\d\d?)", str(notebook.get("metadata")))
    edition = notebook.metadata.get("glyphlab") if isinstance(notebook.get("metadata"), dict) else None
    return Notebook(cells, tuple(map(int, version.groups())) if version else (), edition)


def without_feedback(source: str) -> str:
    """A marked notebook may be mended and handed in again."""
    return source.partition(FEEDBACK_END)[2].strip() if source.startswith(FEEDBACK) else source


def give_unique_ids(cells: list[Any]) -> None:
    taken: set[str] = set()
    for cell in cells:
        if not cell.get("id") or cell.id in taken:
            cell.id = uuid4().hex[:8]
        taken.add(cell.id)


def _with_attachments(cell: Any) -> str:
    """The cell's text, with a pasted photo of a handwritten proof made part of it."""
    source = cell["source"].replace("\r\n", "\n").encode(errors="replace").decode()
    source = without_feedback(source)
    for name, bundle in (cell.get("attachments") or {}).items():
        for mime, data in bundle.items():
            source = source.replace(f"attachment:{name}", f"data:{mime};base64,{''.join(data.split())}", 1)
    return source


@cache
def _signs() -> dict[str, set[str]]:
    """For each lab, the lines and answer names that only it has."""
    signs = {lab: _lines(cell.source for cell in template(lab).cells) for lab in companions()}
    return {lab: own.difference(*(other for other in signs.values() if other is not own)) for lab, own in signs.items()}


def _lines(sources: Any) -> set[str]:
    text = "\n".join(sources)
    lines = {line.strip() for line in text.splitlines() if len(line.strip()) > 30}
    checks = re.findall(r"""\bcheck\(\s*["']([\w-]+)["']""", text)
    return lines | {f"check {name}" for name in checks} | set(re.findall(r"^def \w+", text, re.M))


def identify(cells: list[Cell]) -> str | None:
    """The lab that this notebook was made from, or None."""
    lines = _lines(cell.source for cell in cells)
    shared = {lab: signs & lines for lab, signs in _signs().items()}
    lab = max(shared, key=lambda lab: len(shared[lab]))
    return lab if len(shared[lab]) >= 3 or any(sign.startswith("check ") for sign in shared[lab]) else None


def written_answers(lab: str, cells: list[Cell], plan: Plan | None = None) -> dict[str, str]:
    """What the student wrote between each written task and the next cell of the lab's own."""
    plan = plan or installed()
    tasks = [exercise for exercise in plan.exercises(lab) if isinstance(exercise, WrittenExercise)]
    originals = tailored(plan, lab).cells
    asked_at = {cell.metadata.get("exercise"): place for place, cell in enumerate(originals)}
    found: dict[str | None, list[str]] = {task.id: [] for task in tasks}
    strays: list[str] = []
    current, begun = None, False
    for cell in cells:
        text = cell.source.strip()
        labelled = next((task for task in tasks if answer_label(task) in text), None)
        place = _places(plan, lab).get(_opening(text))
        if labelled:
            current, text = labelled.id, text.replace(answer_label(labelled), "")
        # Scratch code often begins as an earlier cell of the lab does, with an import.
        elif place is not None and not (cell.kind == "code" and current in found and place < asked_at[current]):
            current = originals[place].metadata.get("exercise")
            # What was typed into the task's own cell.
            text = text.partition(WRITTEN_TASK_END)[2] or text.partition(OWN_TASK_END)[2]
        elif cell.kind != "code" and (versions(lab, text) or OWN_TASK_END in text):  # an earlier edition's
            current, text = None, ""
        begun |= current is not None
        if text := text.replace(PLACEHOLDER, "").strip():
            if current in found and not re.fullmatch(r"hint\(.*\)", text):
                found[current].append(
                    "\n".join(f"    {line}" for line in text.splitlines()) if cell.kind == "code" else text
                )
            # What stands above the first exercise, or is only a few words, is a name or a heading.
            elif cell.kind != "code" and begun and (len(text.split()) > 7 or re.search(r"[=$]|!\[", text)):
                strays.append(text)
    # A marker should see text that was put in the wrong place.
    elsewhere = [MISPLACED, *strays] if strays else []
    return {task.id: "\n\n".join(found[task.id] or elsewhere) for task in tasks}


def never_asked(lab: str, notebook: Notebook, plan: Plan) -> list[str]:
    """The exercises that were added after this notebook was copied, and of which it shows no trace."""
    said, known = notebook.edition if isinstance(notebook.edition, dict) else {}, companions()[lab]
    edition = next((n for n, one in enumerate(known["editions"]) if one == said.get("fingerprint")), 0)
    had = [key for key, first in known["since"].items() if first <= edition]
    had += said["questions"] if isinstance(said.get("questions"), list) else []
    text = "\n".join(cell.source for cell in notebook.cells)
    return [
        e.id
        for e in plan.exercises(lab)
        if e.id not in had and not any(sign in text for sign in (answer_label(e), f'"{e.id}"', f": {e.title} ("))
    ]


def id_line(code: Iterable[str]) -> str:
    """The line that gives a notebook its id: the last such line of the first code cell that has one."""
    return next((lines[-1] for source in code if (lines := ID_LINE.findall(source))), "")


def typed_id(line: str) -> str:
    """The id that is typed out on this line, or "". It is read and not run, so no other cell can change it."""
    match statements(line[:1000]):
        case [ast.Assign(value=ast.Constant(value)) | ast.AnnAssign(value=ast.Constant(value)), *_]:
            return normal_id(value)
    return ""


def own_text(lab: str, cells: list[Cell]) -> list[tuple[int, str]]:
    """The student's cells that are not code, with their numbers."""
    numbered = enumerate(cells, 1)
    return [(n, cell.source) for n, cell in numbered if cell.kind != "code" and not versions(lab, cell.source)]


def section_of(lab: str, exercise: str) -> str:
    """The number of the section in which an exercise stands, such as "2.4". An instructor's own has none."""
    cells = template(lab).cells
    place = next((place for place, cell in enumerate(cells) if cell.metadata.get("exercise") == exercise), 0)
    headings = HEADING.findall("\n".join(cell.source for cell in cells[:place] if cell.cell_type != "code"))
    return headings[-1][0] if headings else ""


@lru_cache(maxsize=32)
def _places(plan: Plan, lab: str) -> dict[str, int]:
    return {_opening(cell.source): place for place, cell in enumerate(tailored(plan, lab).cells)}


def _opening(source: str) -> str:
    """The lab's own cells go by their first line, since another release may word the rest differently."""
    return re.sub(r" \([\d.]+ points?\)$", "", unlinked(first_line(source)[:2000]))
