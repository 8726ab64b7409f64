"""Recognises the course's own cells, of any edition, by digests of what they say."""

import hashlib
from collections.abc import Iterable
from functools import cache

from .companion import companions


def digest(text: str, length: int = 8) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:length]


def first_line(source: str) -> str:
    return source.strip().partition("\n")[0].strip()


def signature(source: str) -> str:
    """Of the first line, which survives most of a student's edits, and then of the whole."""
    whole = source.replace("\r\n", "\n").strip()
    return f"{digest(first_line(whole))} {digest(whole, 12)}"


@cache
def _published(lab: str) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for known in companions()[lab]["cells"]:
        found.setdefault(known.split()[0], set()).add(known)
    return found


def learn(lab: str, signatures: Iterable[str]) -> None:
    """Of cells that an instructor's course has changed or added."""
    for known in signatures:
        _published(lab).setdefault(known.partition(" ")[0], set()).add(known)


def versions(lab: str, source: str) -> set[str]:
    """The signatures of the lab's cells that begin as this one does."""
    return _published(lab).get(digest(first_line(source)), set())


def is_untouched(lab: str, source: str) -> bool:
    return signature(source) in versions(lab, source)
