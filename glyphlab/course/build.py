"""Writes lab/, the companions and the executed solutions/ from solutions/src/."""

import itertools
import json
import re
import tempfile
from base64 import b64decode
from collections.abc import Iterator, Sequence
from pathlib import Path

import jupytext
import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from ..errors import InputError
from . import lesson, shingles
from .companion import Companion
from .editions import digest, signature


def build(root: Path, chapters: Sequence[str] = (), *, write: bool = True) -> list[Path]:
    """Build the chapters whose names start as given, or all. Returns the files that were stale."""
    masters = sorted((root / "solutions" / "src").glob("[0-9]*.py"))
    chosen = [master for master in masters if master.name.startswith(tuple(chapters) or "")]
    if not chosen:
        raise InputError(f"No master to build in {root / 'solutions' / 'src'}. Run this in a GlyphLab checkout.")
    if write:
        for master in chosen:
            for folder in ("lab", "solutions"):
                _refuse_if_worked_in(root / folder / f"{master.stem}.ipynb")

    files = [_files(root, one, next(((m.stem, _title(m)) for m in masters if m > one), None)) for one in chosen]
    pages = [(f"lab/{page}", (root / "docs" / page).read_text(encoding="utf-8")) for page in lesson.REFERENCE]
    stale = []
    for name, text in itertools.chain(pages, *files):
        path = root / name
        if not path.exists() or path.read_bytes() != text.encode():
            stale.append(path)
            if write:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text.encode())
    return list(dict.fromkeys(stale))


def _files(root: Path, path: Path, following: tuple[str, str] | None) -> Iterator[tuple[str, str]]:
    name, master = path.stem, lesson.with_links(jupytext.read(path, fmt="py:percent"))
    solution, companion = lesson.solved(name, master, following), lesson.companion(master)
    lab, beside = lesson.blanked(solution), f"glyphlab/course/companions/{name}.json"
    if (root / beside).exists():
        earlier = json.loads((root / beside).read_bytes())
        companion = earlier | {part: text for part, text in companion.items() if part not in ("editions", "cells")}
    yield beside, _as_json(companion)  # before the solution runs, since its checks show the explanations

    _execute(name, solution)
    numbers = itertools.count(1)
    for cell in solution.cells:
        for output in cell.get("outputs", []):
            # A stored widget has no kernel behind it, and would hide the still picture.
            if output.get("data", {}).pop(lesson.WIDGET, None) and "make_a_guess" not in cell.source:
                still = f"stills/{name[:2]}-{next(numbers)}.svg"
                yield f"lab/{still}", _add_still(lab, cell.id, output.data["text/html"], still)
    yield f"lab/{name}.ipynb", _sealed(lab)
    yield f"solutions/{name}.ipynb", _sealed(solution)
    yield beside, _as_json(with_edition(companion, lab, solution))


def with_edition(earlier: Companion, lab: NotebookNode, solution: NotebookNode) -> Companion:
    """The companion, knowing this edition of its lab as well."""
    editions = list(dict.fromkeys([*earlier["editions"], _fingerprint(lab)]))
    asked = [cell.metadata.exercise for cell in lab.cells if "exercise" in cell.metadata]
    return earlier | {
        "editions": editions,
        "cells": sorted({*earlier["cells"], *(signature(cell.source) for cell in lab.cells)}),
        "since": dict.fromkeys(asked, editions.index(_fingerprint(lab))) | earlier.get("since", {}),
        "solved": {
            what: [shingles.packed(shingles.hashes(source, code=not what)) for source in sources]
            for what, sources in shingles.solved_parts(solution).items()
        },
    }


def _as_json(companion: object) -> str:
    return json.dumps(companion, indent=1, ensure_ascii=False) + "\n"


def _execute(name: str, notebook: NotebookNode) -> None:
    metadata = dict(notebook.metadata)
    with tempfile.TemporaryDirectory() as scratch:
        client = NotebookClient(
            notebook,
            timeout=120,
            record_timing=False,
            coalesce_streams=True,
            store_widget_state=False,
            extra_arguments=["--log-level=ERROR"],
        )
        try:
            client.execute(cwd=scratch)
        except CellExecutionError as error:
            raise InputError(f"A cell of {name} failed.\n{error}") from None
    notebook.metadata = metadata


def _add_still(lab: NotebookNode, after: str, img: str, path: str) -> str:
    """Put a folded picture under an interactive, and return its SVG."""
    data, alt = re.findall(r'base64,([^"]*)" alt="([^"]*)"', img)[0]
    source = (
        "<details><summary>Reading without running? Open a still picture of this interactive.</summary>\n\n"
        f'<img src="{path}" alt="{alt}">\n\n</details>'
    )
    position = [cell.id for cell in lab.cells].index(after)
    lab.cells.insert(position + 1, new_markdown_cell(source, id=f"{after}-still"))
    return b64decode(data).decode() + "\n"


def _title(master: Path) -> str:
    return re.findall(r"^# # (.*)$", master.read_text(encoding="utf-8"), re.M)[0]


def _fingerprint(notebook: NotebookNode) -> str:
    """Of what a person types. Running or saving a notebook does not change it."""
    typed = [cell.source for cell in notebook.cells if cell.source.strip()]
    return digest(json.dumps(typed), 16)


def _sealed(notebook: NotebookNode) -> str:
    notebook.metadata["glyphlab"] = {**notebook.metadata["glyphlab"], "fingerprint": _fingerprint(notebook)}
    return nbformat.writes(notebook) + "\n"


def _refuse_if_worked_in(path: Path) -> None:
    if not path.exists():
        return
    try:
        notebook = nbformat.read(path, as_version=4)
        untouched = notebook.metadata["glyphlab"]["fingerprint"] == _fingerprint(notebook)
    except (ValueError, KeyError, AttributeError, nbformat.ValidationError):
        untouched = False
    if not untouched:
        raise InputError(f"Someone has worked in {path}. Move it elsewhere, then build again. Nothing was written.")
