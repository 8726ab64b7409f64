"""Points out work that matches the solutions or a classmate's. A person decides what a match means."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

import numpy as np

from ..course import shingles
from ..course.companion import companions
from ..course.editions import digest, is_untouched
from ..course.reading import MISPLACED, Cell, parse, template
from ..course.workfolder import lab_files, lab_folder
from ..exercises.catalogue import exercises, labs

SOLUTIONS = ""  # the `other` of a match with the published solutions


class Work(NamedTuple):
    answers: dict[str, str]
    cells: list[Cell]


class Match(NamedTuple):
    student: str
    other: str
    what: str  # a written question's id, or "" for the whole notebook, which is judged by its code
    share: float  # of the shorter text's runs


class _Bar(NamedTuple):
    runs: int  # a shorter text counts as this long: short right answers are alike by nature
    share: float
    related: float  # the share that two copies of one text still have
    most: int | None = None  # runs taken from a cell, so that one long function is not a whole notebook


_PROSE, _CODE = _Bar(45, 0.4, 0.18), _Bar(100, 0.8, 0.7, 30)
_TELLING = 3  # of the shared runs must be no common phrases
_SAMPLE = 12  # of the students who use a phrase


def find(lab: str, works: Iterable[tuple[str, Work]], given: str = "") -> list[Match]:
    """Each match between classmates is listed from both sides. `given` is further text that everybody got."""
    known = {code: _course(code) | shingles.hashes(given, code=code) for code in (False, True)}
    solved = {what: shingles.unpacked("".join(lines)) for what, lines in companions()[lab]["solved"].items()}
    pools: dict[str, dict[str, Collection[int]]] = defaultdict(dict)
    found: list[Match] = []
    for student, work in works:
        for what in ("", *work.answers):
            texts, bar = ([text_of(lab, work, what)], _PROSE) if what else (_code(lab, work), _CODE)
            parts = [shingles.hashes(text, code=not what) - known[not what] for text in texts]
            sure = not what and any("# BEGIN SOLUTION" in text for text in texts)  # only the solutions have that line
            share = _share(set().union(*parts), solved.get(what, set()) - known[not what], 1 if sure else bar.runs)
            if share < (bar.share / 2 if sure else bar.share):
                pools[what][student] = array("I", {run for part in parts for run in sorted(part)[: bar.most]})
            elif not found or (found[-1].student, found[-1].what) != (student, ""):  # not the whole already
                found.append(Match(student, SOLUTIONS, what, share))
    ring: dict[str, str] = {}  # those who share a whole notebook, under one of them
    for what, pool in sorted(pools.items()):
        for one, other, share in _pairs(pool, _PROSE if what else _CODE):
            if not what:
                ring[one] = ring.setdefault(other, other)
            if not what or ring.get(one, one) != ring.get(other, other):
                found += [Match(one, other, what, share), Match(other, one, what, share)]
    return sorted(found)


def _pairs(pool: dict[str, Collection[int]], bar: _Bar) -> Iterator[tuple[str, str, float]]:
    """Pairs that are far more alike than the class is, and not only in its common phrases."""
    students = sorted(pool, key=digest)  # so that neighbours are a random pair
    holders = defaultdict(list)
    for student in students:
        for run in pool[student]:
            holders[run].append(student)

    @cache
    def share(one: str, other: str) -> float:
        return _share(set(pool[one]), pool[other], bar.runs)

    # With the zeros, a small class is not its own yardstick.
    usual = median([0] * 4 + [share(a, b) for at, a in enumerate(students) for b in students[at + 1 : at + 4]])
    related, alike = usual + (1 - usual) * bar.related, max(bar.share, usual + 0.3)
    # A ring shares a phrase as widely as a class does, but those who use a common phrase are otherwise unlike.
    common, central = set(), {}
    typical = {student: sum(len(holders[run]) - 1 for run in pool[student]) for student in students}
    for run, some in holders.items():
        votes = [share(*pair) >= related for pair in pairwise(some[:_SAMPLE])]
        if sum(votes) > 0.6 * len(votes):
            central[run] = sorted(some, key=typical.__getitem__)[-3:]  # a ring's source is its most typical member
        elif votes:
            common.add(run)

    def copied(one: set[int], other: set[int]) -> bool:
        """A disguise makes odd phrases, where work of one's own differs in common ones."""
        differing = min(len(common & (one - other)), len(common & (other - one)))
        return len((one & other) - common) >= _TELLING and differing <= 0.3 * len(one & other)

    latest: dict[str, str] = {}  # tried first, so that a ring becomes a chain where it can
    for one in (student for student in students if student not in latest):
        near = Counter(other for run in sorted(pool[one]) for other in central.get(run, ()) if other != one)
        for centre, other in ((c, o) for c, _ in near.most_common(_SAMPLE) for o in (latest.get(c, c), c)):
            if share(one, other) >= alike and copied(set(pool[one]), set(pool[other])):
                latest[centre] = latest[one] = one
                yield one, other, share(one, other)
                break


def _share(one: set[int], other: Collection[int], least: int) -> float:
    """A text counts as at least `least` runs long."""
    return len(one.intersection(other)) / max(least, min(len(one), len(other)))


@cache
def _course(code: bool) -> set[int]:
    """The runs of all that a student may quote."""
    texts = [cell.source for lab in labs() for cell in template(lab).cells]
    texts += [page.read_text(encoding="utf-8") for page in lab_files() if page.suffix == ".md"]
    texts += [text for one in companions().values() for text in one["explanations"].values()]
    texts += ["\n".join((*one.hints, *getattr(one, "rubric", ()))) for one in exercises().values()]
    return {run for text in texts for run in shingles.hashes(text, code=code)}


def _code(lab: str, work: Work) -> list[str]:
    return [cell.source for cell in work.cells if cell.kind == "code" and not is_untouched(lab, cell.source)]


def text_of(lab: str, work: Work, what: str) -> str:
    """A written answer or, for "", the student's own code and all written answers. A picture is only named."""
    if not what:
        return "\n\n".join(filter(None, [*_code(lab, work), *(text_of(lab, work, key) for key in work.answers)]))
    text = work.answers.get(what, "").partition(MISPLACED)[0]  # stray cells may be the instructor's
    return re.sub(r"data:image/[\w+.-]+;base64,[\w+/=]*", lambda found: f"[picture {digest(found[0])}]", text)


@cache
def solution_text(lab: str, what: str) -> str:
    """Empty where the package is installed without the solutions."""
    path = lab_folder().with_name("solutions") / f"{lab}.ipynb"
    parts = shingles.solved_parts(parse(path.read_bytes())) if path.exists() else {}
    return "\n\n".join(source for key in sorted(parts) if what in ("", key) for source in parts[key])


def marked(text: str, other: str) -> list[tuple[str, bool]]:
    """The text in pieces, each with whether `other` has it too."""
    shared = np.zeros(len(text), dtype=bool)
    for pieces in (shingles.of_prose, shingles.of_code):
        theirs = {run for run, _, _ in pieces(other)}
        for run, start, end in pieces(text):
            shared[start:end] |= run in theirs
    flagged = groupby(zip(text, shared.tolist(), strict=True), key=lambda pair: pair[1])
    return [("".join(letter for letter, _ in piece), flag) for flag, piece in flagged]
