"""A student's own copy of the labs."""

import json
from enum import Enum
from pathlib import Path

from ..files import write_whole
from . import memory
from .companion import companions

_PACKAGE = Path(__file__).parents[1]

DEFAULT = Path("glyphlab-work")
PUBLIC = "course.json"  # beside the labs of a bundle: the students' part of course.toml
State = Enum("State", "CURRENT OLDER UNKNOWN DAMAGED")


def lab_folder() -> Path:
    """Where the blank labs are: inside an installed package, or beside it in a checkout."""
    return _PACKAGE / "labs" if (_PACKAGE / "labs").is_dir() else _PACKAGE.parent / "lab"


def lab_notebooks() -> list[Path]:
    return sorted(lab_folder().glob("[0-9]*.ipynb"))


def lab_files() -> list[Path]:
    """The notebooks, then the summary, the glossary and the still pictures."""
    return [*lab_notebooks(), *sorted(lab_folder().glob("*.md")), *sorted(lab_folder().glob("stills/*.svg"))]


def copy_labs(folder: Path) -> list[Path]:
    """Copy the files that `folder` lacks, and return them. What is there stays as it is."""
    (folder / memory.HIDDEN).mkdir(parents=True, exist_ok=True)
    copied = []
    for source in lab_files():
        copy = folder / source.relative_to(lab_folder())
        if not copy.exists():
            copy.parent.mkdir(exist_ok=True)
            if copy.suffix == ".ipynb":
                memory.forget(folder, copy.stem)
            write_whole(copy, source.read_bytes(), durable=True)
            copied.append(copy)
    return copied


def state(notebook: Path) -> State:
    """Which edition of its lab a student's notebook is."""
    try:
        edition, tailored = _edition(notebook)
    except (ValueError, AttributeError):
        return State.DAMAGED
    if (edition, tailored) == _edition(lab_folder() / notebook.name):
        return State.CURRENT
    # The published labs must not take the place of an instructor's.
    known = edition in (None, *companions()[notebook.stem]["editions"])
    return State.OLDER if known and (not tailored or (lab_folder() / PUBLIC).exists()) else State.UNKNOWN


def _edition(notebook: Path) -> tuple[str | None, list[str] | None]:
    about = json.loads(notebook.read_text("utf-8-sig", "replace")).get("metadata", {}).get("glyphlab", {})
    return about.get("fingerprint"), about.get("tailored")


def news(folder: Path) -> str:
    """What `glyphlab update` would mend, or nothing."""
    states = {path.stem: state(folder / path.name) for path in lab_notebooks()}
    told = {State.OLDER: "There is a newer edition of", State.DAMAGED: "These cannot be opened:"}
    found = {words: [lab for lab in states if states[lab] is kind] for kind, words in told.items()}
    lines = [f"{words} {', '.join(names)}." for words, names in found.items() if names]
    where = "" if folder == DEFAULT else f' "{folder}"'
    checkout = f" or `python start.py update{where}`" if (_PACKAGE.parent / "start.py").exists() else ""
    advice = f"Run `glyphlab update{where}`{checkout}. It keeps your work, and a backup."
    return "\n".join([*lines, advice]) if lines else ""
