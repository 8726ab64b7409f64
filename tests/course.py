"""What the tests need to know about the lessons."""

import contextlib
import io
import re
from functools import cache
from pathlib import Path

import jupytext
import nbformat

from glyphlab.exercises.catalogue import labs

ROOT = Path(__file__).parents[1]
LABS = list(labs())
LAB_OF = {exercise.id: name for name, lab in labs().items() for exercise in lab}


@cache
def notebook(folder, name):
    return nbformat.read(ROOT / folder / f"{name}.ipynb", as_version=4)


@cache
def master(name):
    return jupytext.read(ROOT / "solutions" / "src" / f"{name}.py", fmt="py:percent")


def answer(lab, key):
    return next(cell for cell in lab.cells if cell.metadata.get("answer") == key)


def tagged(name, tag):
    return [cell for cell in master(name).cells if tag in cell.metadata.get("tags", [])]


def run_master(name, leave_out=()):
    """The variables at the end of a master, and its `solutions`. `leave_out` has section numbers."""
    namespace, found, section = {}, {}, ""
    with contextlib.redirect_stdout(io.StringIO()):
        for cell in master(name).cells:
            if cell.cell_type == "markdown":
                section = [section, *re.findall(r"^## (\S+)", cell.source, re.M)][-1]
            elif section not in leave_out:
                exec(cell.source, namespace)
                if "answer" in cell.metadata:
                    found[cell.metadata.answer] = cell.source, dict(namespace)
    return namespace, found


@cache
def solutions(name):
    """For each answer cell of a master: its source, and the variables just after it has run."""
    return run_master(name)[1]


def optional_sections(name):
    return {
        number for cell in master(name).cells for number in re.findall(r"(?m)^## (\S+) .*\(optional\)$", cell.source)
    }


def printed(cell):
    """The text of a cell's outputs, which is what nbval compares."""
    return "\n".join(out.get("text") or out.get("data", {}).get("text/plain", "") for out in cell.get("outputs", []))
