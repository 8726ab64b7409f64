"""Turns a gradebook of format 1, which kept only the latest of everything, into events."""

import json
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import Any

from ..exercises.catalogue import labs

UNKNOWN_PLATFORM = "unknown"  # format 1 kept an id, but not whose it was


def back_up(path: Path) -> None:
    names = (f"grading-format-1{f'-{n}' if n > 1 else ''}.sqlite" for n in count(1))
    backup = next(path.with_name(name) for name in names if not path.with_name(name).exists())
    draft = path.with_name(".backup.part")
    draft.unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(draft)) as copy:
        source.backup(copy)
    draft.replace(backup)


def events_of_format_1(sql: Callable[..., list[Any]], keep: Callable[[bytes], str]) -> Iterator[tuple[str, Any]]:
    used = {notebook for (notebook,) in sql("SELECT DISTINCT notebook FROM results")} & labs().keys()
    for row, student, notebook, summary in sql("SELECT rowid, student, notebook, summary FROM results ORDER BY 2, 3"):
        old, detail = json.loads(summary), sql("SELECT detail FROM results WHERE rowid = ?", row)[0][0]
        number, lab = old["platform_id"], notebook if notebook in used else ""
        # An unreadable file stood under its own name. In a folder of one lab, it is a try at that lab.
        has_lab = sql("SELECT 1 FROM results WHERE student = ? AND notebook = ?", student, min(used, default=""))
        if not lab and len(used) == 1 and not has_lab:
            lab = min(used)
        handin = {
            "platform": UNKNOWN_PLATFORM if number else "",
            "number": number,
            "label": student.removesuffix(f"_{number}") if number else student,
            "file": "" if notebook in used else notebook,
            "batch": [lab],
        }
        mistakes = {
            key: [_mistake(id, json.loads(detail)["feedback"][key]["text"])] for key, id in old["mistakes"].items()
        }
        kept = {name: old[name] for name in ("note", "points", "answer_digests")}
        yield (
            "result",
            {
                "student": f"name:{student}",
                "lab": lab,
                "handin": handin,
                "mistakes": mistakes,
                "detail": keep(detail.encode()),
                **kept,
            },
        )
    for student, exercise, ticks, comment, answer in sql("SELECT * FROM marks"):
        yield (
            "mark",
            {
                "student": f"name:{student}",
                "exercise": exercise,
                "ticks": json.loads(ticks),
                "comment": comment,
                "answer": answer,
            },
        )


def _mistake(id: str, feedback: str) -> dict[str, str]:
    said = re.search(r"^(.*) See section (\S+)\.$", feedback, re.M)
    return {"id": id, "message": said[1] if said else id, "section": said[2] if said else ""}
