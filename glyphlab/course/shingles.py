"""Hashes of every short run of words or of code, which survive the edits that disguise a copy."""

import keyword
import re
import zlib
from collections.abc import Iterator
from typing import Any

Piece = tuple[int, int, int]  # a hash, and where its text starts and ends

DIGITS = 6  # of a hash, in hexadecimal
WORDS, TOKENS = 3, 8  # in a run
_PICTURE = 30  # one picture counts as this many runs

# Links, LaTeX commands, numbers and single letters are no words, so a formula counts for next to nothing.
_WORD = re.compile(r"(?P<picture>\[picture \w+\])|\]\([^()\s]*\)|\\[a-zA-Z]+|(?P<word>[^\W\d_]{2,})")
_TOKEN = re.compile(
    r"(?P<line>(?:#.*|\n)(?:\s|#.*)*)"
    r"""|(?P<text>(?s:"{3}.*?"{3}|'{3}.*?'{3})|".*?"|'.*?')"""
    rf"|(?:{'|'.join(keyword.kwlist)})\b|\.\w+|\w+(?=\()|(?P<name>[^\W\d]\w*)|\w+|\S"
)


def of_prose(text: str) -> Iterator[Piece]:
    found = list(_WORD.finditer(text))
    for picture in (one for one in found if one["picture"]):
        yield from ((_hash(f"{picture[0]}{n}"), *picture.span()) for n in range(_PICTURE))
    words = [one for one in found if one["word"]]
    yield from ((_hash(run.casefold()), start, end) for run, start, end in _runs(words, [w[0] for w in words], WORDS))


def of_code(source: str) -> Iterator[Piece]:
    """All variables read alike, as do all strings, and comments are left out. The code need not be valid."""
    tokens = list(_TOKEN.finditer(f"{source}\n"))
    tokens = tokens[1:] if tokens[0]["line"] else tokens
    for run, start, end in _runs(tokens, [token.lastgroup or token[0] for token in tokens], TOKENS):
        if "name name" not in run:  # which is prose
            yield _hash(run), start, end


def hashes(text: str, *, code: bool = False) -> set[int]:
    return {piece[0] for piece in (of_code if code else of_prose)(text)}


def packed(some: set[int]) -> str:
    """In the order of their values, which says nothing of the text's."""
    return "".join(f"{one:0{DIGITS}x}" for one in sorted(some))


def unpacked(line: str) -> set[int]:
    return {int(line[at : at + DIGITS], 16) for at in range(0, len(line), DIGITS)}


def solved_parts(solution: Any) -> dict[str, list[str]]:
    """What only the solution notebook holds: each written answer under its id, and the cells of code under ""."""
    parts: dict[str, list[str]] = {}
    for cell in solution.cells:
        if "answer" in cell.metadata or (cell.cell_type == "code" and "solution" in cell.metadata.get("tags", [])):
            parts.setdefault("" if cell.cell_type == "code" else cell.metadata.answer, []).append(cell.source)
    return parts


def _runs(found: list[re.Match[str]], read_as: list[str], length: int) -> Iterator[tuple[str, int, int]]:
    for at in range(len(found) - length + 1):
        yield " ".join(read_as[at : at + length]), found[at].start(), found[at + length - 1].end()


def _hash(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace")) % 16**DIGITS
