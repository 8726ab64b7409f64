"""Sorts what one student handed in: notebooks by lab, damaged files, and the rest."""

import hashlib
import posixpath
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..course.lesson import REFERENCE
from ..course.reading import Notebook, identify, read_notebook
from ..errors import InputError
from ..exercises.catalogue import labs
from . import limits
from .collect import File, Submission
from .events import HandIn


class Copy(NamedTuple):
    """A readable notebook of a lab."""

    handin: HandIn
    own_name: str
    notebook: Notebook
    data: bytes


class Damaged(NamedTuple):
    handin: HandIn
    reason: str
    lab: str  # that its name suggests, or ""


@dataclass
class Contents:
    copies: dict[str, list[Copy]] = field(default_factory=dict)
    damaged: list[Damaged] = field(default_factory=list)
    rest: list[File] = field(default_factory=list)

    @property
    def others(self) -> list[str]:
        return [file.handin.file for file in self.rest]

    def holds(self, handin: HandIn) -> bool:
        """Whether this very hand-in is here again."""
        return any(handin.same_file(copy.handin) for copies in self.copies.values() for copy in copies)

    def beside(self, copy: Copy) -> dict[str, bytes]:
        """The other files, as the notebook saw them on the student's computer: code first, as far as there is room."""
        folder, found, room = posixpath.join(posixpath.dirname(copy.own_name), ""), {}, limits.BESIDE_BYTES
        near = [file for file in self.rest if file.own_name.startswith(folder)]
        for file in sorted(near, key=lambda file: not file.own_name.endswith(".py"))[: limits.BESIDE_FILES]:
            with suppress(InputError):
                if room > 0 and (room := room - len(data := file.read())) >= 0:
                    found[name := file.own_name.removeprefix(folder)] = data
                    if file.handin.attachment:  # Canvas numbers a file that is uploaded again
                        found.setdefault(re.sub(r"-\d+(?=\.\w+$)", "", name), data)
        return found


def sort_files(submission: Submission) -> Contents:
    contents, files = Contents(), []
    for file in submission.files:
        try:
            files += file.unzipped()
        except InputError as error:
            contents.damaged.append(Damaged(file.handin, str(error), ""))
    notebooks = [file for file in files if re.search(r"\.ipynb|\.json$", file.own_name, re.I)]
    if len(notebooks) > limits.NOTEBOOKS_PER_STUDENT:
        reason = f"more than {limits.NOTEBOOKS_PER_STUDENT} notebooks, which is the limit"
        return Contents(damaged=[Damaged(notebooks[0].handin, reason, "")])
    for file in files:
        handin, lab = file.handin, None
        try:
            if file in notebooks:
                handin = replace(handin, notebook=hashlib.sha256(data := file.read()).hexdigest())
                lab = identify((notebook := read_notebook(handin.file, data)).cells)
        except InputError as error:
            if file.own_name.lower().endswith(".ipynb"):
                named = next((lab for lab in labs() if lab in file.own_name.lower()), "")
                contents.damaged.append(Damaged(handin, str(error), named))
                continue
        if lab and not any(notebook.cells == copy.notebook.cells for copy in contents.copies.get(lab, ())):
            contents.copies.setdefault(lab, []).append(Copy(handin, file.own_name, notebook, data))
        elif not lab and not file.own_name.endswith((".svg", *REFERENCE)):  # what any work folder holds
            contents.rest.append(file)
    return contents
