"""What `glyphlab build` takes from a master for the package to show later, and the links to its sections."""

import json
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NotRequired, TypedDict

FOLDER = Path(__file__).with_name("companions")

_NUMBER = r"\d+\.\d+"
_MENTION = re.compile(rf"(?<!\[)\b[Ss]ections?\s{_NUMBER}(?:(?:,|\sand|\sto)\s{_NUMBER})*")


class Choice(TypedDict):
    text: str
    right: bool
    reply: str


class Question(TypedDict):
    text: str
    choices: list[Choice]


class Companion(TypedDict):
    """One lab's. `editions` and `cells` only grow: they tell the course's words from a student's in any copy."""

    sections: dict[str, str]
    explanations: dict[str, str]
    guess: Question | None
    editions: list[str]
    cells: list[str]
    since: NotRequired[dict[str, int]]  # for each exercise ever set, the index of the first edition that had it
    solved: NotRequired[dict[str, list[str]]]  # the hashes of `shingles.solved_parts`, a line for each cell


@cache
def companions() -> dict[str, Companion]:
    """Under each lab's name."""
    return {path.stem: json.loads(path.read_bytes()) for path in sorted(FOLDER.glob("*.json"))}


@cache
def section_titles() -> dict[str, str]:
    """Under their numbers, such as "2.4"."""
    return {number: title for one in companions().values() for number, title in one["sections"].items()}


def cell_id(section: str) -> str:
    """Of the cell that begins with a section's heading. JupyterLab cannot find a heading that holds a `?` or `%`."""
    return f"section-{section.replace('.', '-')}"


def linked(text: str, labs: Iterable[str], form: str = "[{words}]({url})") -> str:
    """The text with a link on each mention of a section."""
    lab_numbered = {int(lab[:2]): lab for lab in labs}

    def link(found: re.Match[str]) -> str:
        lab = lab_numbered.get(int(found[1].partition(".")[0]))
        return form.format(words=found[0], url=f"{lab}.ipynb#cell-id={cell_id(found[1])}") if lab else found[0]

    return _MENTION.sub(lambda mention: re.sub(rf"(?:^\w+\s)?({_NUMBER})", link, mention[0]), text)
