"""Results and manual marks, in one SQLite file. Grading writes only results, and marking only marks."""

import hashlib
import json
import secrets
import sqlite3
import threading
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError

FORMAT = 1
FILE = "grading.sqlite"

_SCHEMA = f"""
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE results (student TEXT, notebook TEXT, digest TEXT, summary TEXT, detail TEXT,
                      PRIMARY KEY (student, notebook));
CREATE TABLE marks (student TEXT, exercise TEXT, ticks TEXT, comment TEXT, answer_digest TEXT,
                    PRIMARY KEY (student, exercise));
PRAGMA user_version = {FORMAT};
"""


@dataclass
class Result:
    """One student's notebook. `notebook` is the lab, or the name of a file that is none."""

    student: str
    platform_id: str
    notebook: str
    note: str = ""
    points: dict[str, int] | None = None  # None: it could not be graded
    mistakes: dict[str, str] = field(default_factory=dict)
    answer_digests: dict[str, str] = field(default_factory=dict)


class Mark(NamedTuple):
    """`ticks` lists the rubric's criteria that are met; None means not yet marked."""

    ticks: list[int] | None
    comment: str
    answer_digest: str


def digest(text: str) -> str:
    """Of a text, its spacing aside."""
    return hashlib.sha256(" ".join(text.split()).encode(errors="replace")).hexdigest()[:16]


class Store:
    """Each write is one transaction, so an interruption loses nothing that was finished."""

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self.folder = folder
        if create:
            folder.mkdir(parents=True, exist_ok=True)
        elif not (folder / FILE).is_file():
            raise InputError(f"{folder} holds no grades. Give the folder that `glyphlab grade --out` wrote.")
        self._lock = threading.Lock()
        try:
            self._db = sqlite3.connect(folder / FILE, timeout=60, check_same_thread=False)
            version = self._db.execute("PRAGMA user_version").fetchone()[0]
            if version == 0:
                self._db.executescript(f"BEGIN; {_SCHEMA} COMMIT;")
        except sqlite3.DatabaseError as error:
            raise InputError(f"{folder / FILE} cannot be opened: {error}") from None
        if version > FORMAT:
            raise InputError(f"{folder / FILE} was written by a newer GlyphLab. Upgrade to open it.")

    @property
    def seed(self) -> int:
        """Drawn once for a folder, so that the whole class meets the same fresh probes."""
        if self.setting("seed") is None:
            self.set("seed", str(secrets.randbelow(2**31) + 1))
        return int(self.setting("seed") or 0)

    def setting(self, name: str) -> str | None:
        return next((value for (value,) in self._sql("SELECT value FROM settings WHERE name = ?", name)), None)

    def set(self, name: str, value: str) -> None:
        self._sql("REPLACE INTO settings VALUES (?, ?)", name, value)

    def has(self, student: str, notebook: str, version: str) -> bool:
        query = "SELECT 1 FROM results WHERE student = ? AND notebook = ? AND digest = ?"
        return bool(self._sql(query, student, notebook, version))

    def save(self, result: Result, version: str = "", detail: dict[str, Any] | None = None) -> None:
        """`version` identifies what was graded, and how. `detail` holds feedback and written answers."""
        values = result.student, result.notebook, version, json.dumps(asdict(result)), json.dumps(detail or {})
        self._sql("REPLACE INTO results VALUES (?, ?, ?, ?, ?)", *values)

    def forget(self, student: str, notebook: str) -> None:
        self._sql("DELETE FROM results WHERE student = ? AND notebook = ?", student, notebook)

    def students(self) -> list[str]:
        return [name for (name,) in self._sql("SELECT DISTINCT student FROM results ORDER BY student")]

    def results(self, student: str | None = None) -> Iterator[Result]:
        """Of one student, or of all."""
        for name in self.students() if student is None else [student]:
            for (summary,) in self._sql("SELECT summary FROM results WHERE student = ? ORDER BY notebook", name):
                yield Result(**json.loads(summary))

    def detail(self, result: Result) -> dict[str, Any]:
        query = "SELECT detail FROM results WHERE student = ? AND notebook = ?"
        return json.loads(self._sql(query, result.student, result.notebook)[0][0])

    def marks(self, student: str) -> dict[str, Mark]:
        rows = self._sql("SELECT exercise, ticks, comment, answer_digest FROM marks WHERE student = ?", student)
        return {exercise: Mark(json.loads(ticks), comment, answer) for exercise, ticks, comment, answer in rows}

    def save_mark(self, student: str, exercise: str, mark: Mark) -> None:
        values = student, exercise, json.dumps(mark.ticks), mark.comment, mark.answer_digest
        self._sql("REPLACE INTO marks VALUES (?, ?, ?, ?, ?)", *values)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _sql(self, query: str, *values: str) -> list[Any]:
        with self._lock, self._db:
            return self._db.execute(query, values).fetchall()
