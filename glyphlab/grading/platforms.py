"""Reads whose file it is from the name that Canvas or Moodle gave it."""

import os
import re
import unicodedata

from ..exercises.catalogue import labs
from .events import HandIn

_MOODLE = re.compile(r"(?P<label>.+?)_(?P<number>\d+)_assignsubmission_[a-z]+(_(?P<own>.*))?")
_ID = r"[1-9]\d*"
_ANONYMOUS = re.compile(
    rf"(?P<late>LATE_)?(?P<label>anon)_(?P<number>(?!\d+_|LATE_)[^\W_]+)_((?P<attachment>{_ID})_)?(?P<own>.+)", re.I
)
_CANVAS = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"(?P<label>.*?)(?P<late>_LATE_)?(?P<number>{_ID})_question_\d+_(?P<attachment>{_ID})_(?P<own>.+)",
        rf"(?P<label>.*?)(?P<late>_LATE)_(?P<number>{_ID})_(?P<attachment>{_ID})_(?P<own>.+)",
        # A name may end in a small number, as "team_2" does. Both ids are then longer.
        r"(?P<label>.*?_\d\d?)(?P<late>)_(?P<number>[1-9]\d{2,})_(?P<attachment>[1-9]\d{2,})_(?P<own>.+)",
        rf"(?P<label>.*?)(?P<late>)_(?P<number>{_ID})_(?P<attachment>\d+)_(?P<own>.+)",
        rf"(?P<label>.*?)(?P<late>_LATE)?_(?P<number>{_ID})(?P<attachment>)_(?P<own>(text|link)\.html)",
    )
]


def sender(path: str) -> tuple[HandIn, str]:
    """Who handed in a file of a download, and the name that it had on their own computer."""
    path = unicodedata.normalize("NFC", path.encode(errors="replace").decode())
    parts = path.split("/")
    for depth, part in enumerate(parts):
        if found := _MOODLE.fullmatch(part):
            own = "/".join(filter(None, [found["own"], *parts[depth + 1 :]]))
            return HandIn("moodle", found["number"], found["label"], path), own
    if len(parts) > 1:
        return HandIn("", "", parts[0], path), "/".join(parts[1:])
    for pattern in (*_CANVAS[:1], _ANONYMOUS, *_CANVAS[1:]):
        if not (found := pattern.fullmatch(path)):
            continue
        attachment = found["attachment"] or ""
        if attachment.startswith("0") or f"{attachment}_{found['own']}".startswith(tuple(labs())):
            # That was a lab's number and no attachment, so the instructor named this file.
            return HandIn("", "", f"{found['label']}_{found['number']}", path), f"{attachment}_{found['own']}"
        platform = "anonymous" if pattern is _ANONYMOUS else "canvas"
        return HandIn(platform, found["number"], found["label"], path, attachment, bool(found["late"])), found["own"]
    return HandIn("", "", os.path.splitext(path)[0], path), path


def words(name: str) -> list[str]:
    """As far as a name survives in a file's name: without accents, letter case or punctuation."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", letters.casefold())


def squeezed(name: str) -> str:
    return "".join(words(name))


def spellings(name: str) -> set[str]:
    """Squeezed, and beginning with each of its words, since Canvas puts the family name first."""
    parts = words(name)
    return {"".join(parts[k:] + parts[:k]) for k in range(len(parts))}


def likeness(label: str, name: str) -> float:
    """The share of a name's words that are in a file's label, where they may stand in any order and run together."""
    run, parts = squeezed(label), [word for word in words(name) if len(word) > 1 or not word.isascii()]
    if run == squeezed(name):
        return 1
    return sum(word in run for word in parts) / len(parts) if parts else 0
