"""Finds each student's files in a notebook, a folder, or a Canvas or Moodle zip.

A zip is read in memory and never unpacked, so no name in it can reach the disk.
"""

import io
import os
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from ..errors import InputError
from . import limits

_MOODLE = re.compile(r"(?P<name>.+)_(?P<id>\d+)_assignsubmission_[a-z]+(_.*)?")
_CANVAS = re.compile(
    r"(LATE_)?(?P<name>anon(?=_))_(?P<id>[^\W_]+)_\d+_.+|(?P<known>.+?)(_LATE)?_(?P<user>\d+)_\d+_.+", re.I
)
_CLUTTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini"}


class File(NamedTuple):
    """A file that is not yet read."""

    name: str
    open: Callable[[], IO[bytes]]

    def read(self) -> bytes:
        try:
            with self.open() as stream:
                data = stream.read(limits.NOTEBOOK_BYTES + 1)
        except Exception as error:  # a damaged or encrypted member fails in many ways
            raise InputError(f"{self.name} cannot be read: {error}") from None
        if len(data) > limits.NOTEBOOK_BYTES:
            raise InputError(f"{self.name} is over the limit of {limits.NOTEBOOK_BYTES // limits.MB} MB")
        return data


@dataclass
class Student:
    """`platform_id` is Canvas's user id or Moodle's participant number."""

    name: str
    platform_id: str = ""
    files: list[File] = field(default_factory=list)

    def unzipped(self) -> Iterator[File]:
        """The files, with a zip that the student made replaced by what it holds."""
        for file in self.files:
            yield from _zipped(file.name, io.BytesIO(file.read())) if file.name.lower().endswith(".zip") else [file]


def collect(source: Path, skip: Path | None = None) -> list[Student]:
    """The students in `source`, by name. The folder `skip` is passed over."""
    if source.is_dir():
        files = list(walk(source, skip))
        folders = [path.name for path in source.iterdir() if path.is_dir() and path.resolve() != skip]
    elif source.suffix.lower() == ".zip" and source.is_file():
        files, folders = _zipped(source.name, source), []
        if all(file.name.startswith(f"{source.stem}/") for file in files):  # a zipped folder
            files = [file._replace(name=file.name.partition("/")[2]) for file in files]
    elif source.is_file():
        files, folders = [File(source.name, partial(_open_plain, str(source.resolve())))], []
    else:
        raise InputError(f"{source} does not exist.")

    students: dict[str, Student] = {}
    for file in files:
        owner = _owner(file.name)
        students.setdefault(owner.name, owner).files.append(file)
    for name in set(filter(_wanted, folders)) - {file.name.partition("/")[0] for file in files}:
        owner = _owner(f"{name}/")  # an empty folder is a student to ask about
        students.setdefault(owner.name, owner)
    if not students:
        raise InputError(f"{source} holds no submissions.")
    return sorted(students.values(), key=lambda student: student.name)


def walk(folder: Path, skip: Path | None = None) -> Iterator[File]:
    """The files below a folder."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if _wanted(name) and Path(parent, name).resolve() != skip)
        for name in sorted(filter(_wanted, names)):
            path = os.path.join(parent, name)
            yield File(os.path.relpath(path, folder).replace(os.sep, "/"), partial(_open_plain, path))


def _open_plain(path: str) -> IO[bytes]:
    # A link could point at the solutions, or at a classmate's work.
    if os.path.islink(path) or not os.path.isfile(path):
        raise OSError("it is a link or a special file")
    return open(path, "rb")


def _zipped(name: str, source: Path | IO[bytes]) -> list[File]:
    try:
        archive = zipfile.ZipFile(source)
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        raise InputError(f"{name} is not a readable zip: {error}") from None
    if len(archive.filelist) > limits.ARCHIVE_FILES:
        raise InputError(f"{name} holds more than {limits.ARCHIVE_FILES:,} files, which is the limit.")
    files = []
    for member in archive.filelist:
        parts = [part for part in re.split(r"[/\\]", member.filename) if part not in ("", ".", "..")]
        if parts and not member.is_dir() and all(map(_wanted, parts)):
            files.append(File("/".join(parts), partial(archive.open, member)))
    return files


def _wanted(name: str) -> bool:
    return not name.startswith(".") and name.lower() not in _CLUTTER


def _owner(path: str) -> Student:
    parts = unicodedata.normalize("NFC", path.encode(errors="replace").decode()).split("/")
    if found := next(filter(None, map(_MOODLE.fullmatch, parts)), None):
        return Student(f"{found['name']}_{found['id']}", found["id"])
    if len(parts) > 1:
        return Student(parts[0])
    if found := _CANVAS.fullmatch(parts[0]):
        number = found["id"] or found["user"]
        return Student(f"{found['name'] or found['known']}_{number}", number)
    return Student(os.path.splitext(parts[0])[0])
