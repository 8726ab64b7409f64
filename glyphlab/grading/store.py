"""The gradebook's file: a log of events that is only ever added to, and the notebooks that they refer to."""

import getpass
import hashlib
import json
import secrets
import sqlite3
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ..errors import InputError
from .migration import back_up, events_of_format_1

FORMAT = 3
FILE = "grading.sqlite"

# Format 3 has the tables of 2, and kinds of event that an older release would pass over.
# `uid` tells events apart across copies of a folder.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE events (id INTEGER PRIMARY KEY, uid TEXT UNIQUE, kind TEXT, who TEXT, at TEXT, data TEXT);
CREATE TABLE blobs (digest TEXT PRIMARY KEY, data BLOB);
CREATE TABLE places (window TEXT PRIMARY KEY, question TEXT, answer TEXT, until REAL)
"""


def digest(text: str) -> str:
    """Of a text, its spacing aside."""
    return hashlib.sha256(" ".join(text.split()).encode(errors="replace")).hexdigest()[:16]


def user() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError):  # a container's user may have no name
        return "unknown"


class Store:
    """Any number of threads and processes may use one file. An interruption loses nothing that was finished."""

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self.folder, self.path = folder, folder if folder.is_file() and not create else folder / FILE
        if create:
            folder.mkdir(parents=True, exist_ok=True)
        elif not self.path.is_file():
            raise InputError(f"{folder} holds no grades. Give the folder that `glyphlab grade --out` wrote.")
        self.lock = threading.RLock()
        with self._guarded():
            self._db = sqlite3.connect(self.path, timeout=10, check_same_thread=False, isolation_level=None)
        if self._version != FORMAT:
            with self.transaction():
                self._upgrade()
        self.seed = int(self.setting("seed") or 0)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Nobody else writes meanwhile, and all of it is kept or none."""
        with self.lock:
            if self._db.in_transaction:
                yield
                return
            self.sql("BEGIN IMMEDIATE")
            try:
                yield
                self.sql("COMMIT")
            finally:
                if self._db.in_transaction:
                    self.sql("ROLLBACK")

    def append(
        self, kind: str, data: dict[str, Any], who: str | None = None, at: str | None = None, uid: str = ""
    ) -> None:
        at = datetime.now(UTC).isoformat(timespec="seconds") if at is None else at
        values = uid or secrets.token_hex(12), kind, user() if who is None else who, at, json.dumps(data)
        self.sql("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?)", *values)

    def events(self, after: int = 0) -> Iterator[tuple[str, dict[str, Any]]]:
        """Each kind with its data, which here includes `id`, `uid`, `who` and `at`."""
        for id, uid, kind, who, at, data in self.sql("SELECT * FROM events WHERE id > ?", after):
            yield kind, json.loads(data) | {"id": id, "uid": uid, "who": who, "at": at}

    def keep(self, data: bytes) -> str:
        """Store bytes once, and return the key that `blob` takes."""
        key = hashlib.sha256(data).hexdigest()
        self.sql("INSERT OR IGNORE INTO blobs VALUES (?, ?)", key, zlib.compress(data, 1))
        return key

    def blob(self, key: str) -> bytes:
        return zlib.decompress(self.sql("SELECT data FROM blobs WHERE digest = ?", key)[0][0])

    def setting(self, name: str) -> str:
        return next((value for (value,) in self.sql("SELECT value FROM settings WHERE name = ?", name)), "")

    def set(self, name: str, value: object) -> None:
        self.sql("REPLACE INTO settings VALUES (?, ?)", name, str(value))

    def sql(self, query: str, *values: object) -> list[Any]:
        with self.lock, self._guarded():
            return self._db.execute(query, values).fetchall()

    def close(self) -> None:
        with self.lock:
            self._db.close()

    @property
    def _version(self) -> int:
        return int(self.sql("PRAGMA user_version")[0][0])

    def _upgrade(self) -> None:
        if (version := self._version) > FORMAT:
            raise InputError(f"{self.path} was written by a newer GlyphLab. Upgrade to open it.")
        if version == FORMAT:  # another process was quicker
            return
        if version == 1:
            with self._guarded():
                back_up(self.path)
        for statement in _SCHEMA.split(";") if version < 2 else ():
            self.sql(statement)
        if version == 1:
            for kind, data in events_of_format_1(self.sql, self.keep):
                self.append(kind, data, who="", at="")  # format 1 did not record them
            self.set("reported", self.sql("SELECT coalesce(max(id), 0) FROM events")[0][0])
            self.sql("DROP TABLE results")
            self.sql("DROP TABLE marks")
        # Drawn once for a folder, so that the whole class meets the same fresh probes.
        self.sql("INSERT OR IGNORE INTO settings VALUES ('seed', ?)", str(secrets.randbelow(2**31) + 1))
        self.sql(f"PRAGMA user_version = {FORMAT}")

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise OSError(f"{self.path} cannot be used: {error}. What was saved before is kept.") from None
