"""Finds each student's files in a notebook, a folder, or a Canvas or Moodle zip.

A zip is read in memory, and no name in it is trusted as a path.
"""

import io
import os
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from ..errors import InputError
from . import limits
from .events import HandIn
from .lateness import own_dates
from .platforms import sender

_CLUTTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "backups"}  # the last is from `glyphlab update`

Entry = tuple[str, str, Callable[[], IO[bytes]]]  # a path, a date, and how to open it


class File(NamedTuple):
    """A file that is not yet read. `own_name` is the path that it had on the student's computer."""

    handin: HandIn
    own_name: str
    open: Callable[[], IO[bytes]]

    def read(self) -> bytes:
        try:
            with self.open() as stream:
                data = stream.read(limits.NOTEBOOK_BYTES + 1)
        except Exception as error:  # a damaged or encrypted member fails in many ways
            raise InputError(f"{self.handin.file} cannot be read: {error}") from None
        if len(data) > limits.NOTEBOOK_BYTES:
            raise InputError(f"{self.handin.file} is over the limit of {limits.NOTEBOOK_BYTES // limits.MB} MB")
        return data

    def unzipped(self) -> list["File"]:
        """Itself or, for a zip that the student made, what that holds."""
        if not self.own_name.lower().endswith(".zip"):
            return [self]
        members = _zipped(self.handin.file, io.BytesIO(self.read()))
        return [File(replace(self.handin, file=f"{self.handin.file}/{name}"), name, open) for name, _, open in members]


@dataclass
class Submission:
    """One student's, or one group's, files."""

    owner: HandIn
    files: list[File] = field(default_factory=list)


def collect(source: Path, skip: Path | None = None) -> list[Submission]:
    """The submissions in `source`, by name. The folder `skip` is passed over."""
    folders = []
    if source.is_dir():
        entries = list(walk(source, skip))
        folders = [path.name for path in source.iterdir() if path.is_dir() and path.resolve() != skip]
    elif source.suffix.lower() == ".zip" and source.is_file():
        entries = _zipped(source.name, source)
        if all(name.startswith(f"{source.stem}/") for name, *_ in entries):  # a zipped folder
            entries = [(name.partition("/")[2], date, open) for name, date, open in entries]
    elif source.is_file():
        entries = [_plain(source.name, str(source.resolve()))]
    else:
        raise InputError(f"{source} does not exist.")

    submissions: dict[tuple[str, ...], Submission] = {}
    origin = str(source.resolve()).encode(errors="replace").decode()

    def of(handin: HandIn) -> Submission:
        key = handin.platform, handin.number, "" if handin.platform == "canvas" else handin.label
        return submissions.setdefault(key, Submission(replace(handin, source=origin)))

    senders = [sender(name) for name, *_ in entries]
    dated = own_dates([((h.number, h.label), date) for (h, _), (_, date, _) in zip(senders, entries, strict=True)])
    for (handin, own_name), (_, date, open) in zip(senders, entries, strict=True):
        handin = replace(handin, sent=date, dated=date in dated, source=origin)
        of(handin).files.append(File(handin, own_name, open))
    for name in filter(_wanted, folders):  # an empty folder is a student to ask about
        of(replace(sender(f"{name}/")[0], file=""))
    if not submissions:
        raise InputError(f"{source} holds no submissions.")
    return sorted(submissions.values(), key=lambda submission: (submission.owner.label, submission.owner.number))


def walk(folder: Path, skip: Path | None = None) -> Iterator[Entry]:
    """The files below a folder."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if _wanted(name) and Path(parent, name).resolve() != skip)
        for name in sorted(filter(_wanted, names)):
            path = os.path.join(parent, name)
            yield _plain(os.path.relpath(path, folder).replace(os.sep, "/"), path)


def _plain(name: str, path: str) -> Entry:
    date = datetime.fromtimestamp(max(0, os.lstat(path).st_mtime)).isoformat(timespec="seconds")
    return name, date, partial(_open_plain, path)


def _open_plain(path: str) -> IO[bytes]:
    # A link could point at the solutions, or at a classmate's work.
    if os.path.islink(path) or not os.path.isfile(path):
        raise OSError("it is a link or a special file")
    return open(path, "rb")


def _zipped(name: str, source: Path | IO[bytes]) -> list[Entry]:
    try:
        archive = zipfile.ZipFile(source)
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        raise InputError(f"{name} is not a readable zip: {error}") from None
    if len(archive.filelist) > limits.ARCHIVE_FILES:
        raise InputError(f"{name} holds more than {limits.ARCHIVE_FILES:,} files, which is the limit.")
    entries: list[Entry] = []
    for member in archive.filelist:
        parts = [part for part in re.split(r"[/\\]", member.filename) if part not in ("", ".", "..")]
        if parts and not member.is_dir() and all(map(_wanted, parts)):
            date = "{}-{:02}-{:02}T{:02}:{:02}:{:02}".format(*member.date_time)
            entries.append(("/".join(parts), date, partial(archive.open, member)))
    return entries


def _wanted(name: str) -> bool:
    return not name.startswith(".") and name.lower() not in _CLUTTER
