"""The grader against nbgrader on the same submissions, on a class ten times as large, and the marking page."""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import nbformat
import numpy as np

from examples.submissions import LAB, submissions, write_canvas_download

from .race import Usage, measured

GLYPHLAB = [sys.executable, "-m", "glyphlab"]


def grade(source: Path, expected: dict[str, dict[str, float]]) -> Usage:
    usage = measured([*GLYPHLAB, "grade", source, "--out", source.with_name("grades")])
    with open(source.with_name("grades") / "grades.csv", encoding="utf-8") as file:
        got = {
            row["student"]: {key: float(row[key]) for key in expected[row["student"]]} for row in csv.DictReader(file)
        }
    assert got == expected
    return usage


def against_nbgrader(course: Path, count: int) -> tuple[Usage, Usage]:
    """Release the exported assignment with real nbgrader, then grade its copies with both. The marks must agree."""
    from nbgrader.api import Gradebook

    def nbgrader(*arguments: str) -> Usage:
        # nbgrader looks for alembic on PATH, and really runs the submissions' `%pip install` lines.
        extra = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", "PIP_DRY_RUN": "1"}
        return measured([sys.executable, "-m", "nbgrader", *arguments], cwd=course, env=os.environ | extra)

    measured([*GLYPHLAB, "export", "nbgrader", "--out", course, "--lab", LAB])
    nbgrader("generate_assignment", LAB)
    release = nbformat.read(course / "release" / LAB / f"{LAB}.ipynb", as_version=4)
    expected = {}
    for number, (notebook, points) in enumerate(submissions(count, release)):
        folder = course / "submitted" / f"s{number}" / LAB
        folder.mkdir(parents=True)
        nbformat.write(notebook, folder / f"{LAB}.ipynb")
        expected[f"s{number}"] = points
    ours, theirs = grade(course / "submitted", expected), nbgrader("autograde", LAB)
    with Gradebook(f"sqlite:///{course}/gradebook.db") as book:
        for student, points in expected.items():
            assert {key: book.find_grade(key, LAB, LAB, student).score for key in points} == points
    return ours, theirs


def save_times(grades: Path, saves: int = 400) -> np.ndarray:
    """Round trips to the real marking server, as its page makes them, while it rewrites the reports."""
    command = [*GLYPHLAB, "mark", str(grades), "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        address = urlsplit(server.stdout.readline().split()[2])
        connection, key = HTTPConnection(address.netloc), address.query.replace("token=", "Bearer ")

        def post(action: str, **body: object) -> dict:
            connection.request("POST", f"/api/{action}", json.dumps(place | body), {"Authorization": key})
            return json.load(connection.getresponse())

        place, times = {"window": "w", "who": "benchmark", "question": "F2-proof", "answer": ""}, []
        for _ in range(saves):
            answer = post("go", move=1)["answer"]
            place["answer"] = answer["id"]
            now = {"ticks": [0], "comment": f"Comment {len(times)}", "answer": answer["shown"]}
            change = {"answer": answer["id"], "shown": answer["shown"], "was": answer["state"], "now": now}
            start = time.perf_counter()
            assert post("save", changes=[change])["made"]
            times.append(time.perf_counter() - start)
            time.sleep(0.05)
        server.terminate()
    return np.array(times)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = against_nbgrader(Path(folder), count := 60)
    print(
        f"CPU per submission, of {count}: GlyphLab {ours.cpu_seconds / count:.3f} s, nbgrader "
        f"{theirs.cpu_seconds / count:.2f} s: {theirs.cpu_seconds / ours.cpu_seconds:.1f}×",
        flush=True,
    )
    for count in (300, 3000):
        with tempfile.TemporaryDirectory() as folder:
            usage = grade(Path(folder, "submissions.zip"), write_canvas_download(Path(folder), count))
            saves = save_times(Path(folder, "grades")) * 1000
        print(
            f"{count} submissions: {usage.seconds:.1f} s, {usage.peak / 1e6:.0f} MB in the grader's process; a save "
            f"takes {np.median(saves):.1f} ms, {np.quantile(saves, 0.99):.1f} ms at the 99th percentile",
            flush=True,
        )
