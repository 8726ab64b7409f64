"""Plays a six-week unit with a made-up class, one command after another, and then opens the marking page.

    python examples/sample_class.py [FOLDER] [--moodle] [--no-launch] [--no-isolation]

The course is the one in the instructor guide. Every answer is model-written, or taken from solutions/.
"""

import argparse
import csv
import json
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
import zipfile
from collections.abc import Callable
from datetime import datetime, timedelta
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import nbformat

HERE = Path(__file__).resolve().parent
ANSWERS = tomllib.loads((HERE / "sample_answers.toml").read_text("utf-8"))
COURSE = re.findall(r"(?s)```toml\n(.*?)```", (HERE.parent / "docs/instructors.md").read_text("utf-8"))[0]
LABS = {2: "02_dice_and_iou", 4: "04_empty_masks", 10: "10_tasks_f1_f5"}
DUE = {2: datetime(2026, 10, 9, 23, 59), 4: datetime(2026, 10, 23, 23, 59), 10: datetime(2026, 11, 13, 17)}
HOURS_LATE = {("Late", 2): 30, ("Extension", 4): 60}
GLYPHLAB = [sys.executable, "-m", "glyphlab"]


class Unit:
    """`run` takes a command's arguments, and runs it in `folder`."""

    def __init__(self, folder: Path, platform: str, run: Callable[..., object], options: list[str]) -> None:
        self.folder, self.platform, self.run, self.options = folder, platform, run, options

    def play(self) -> None:
        week(1, "Hand out the course.")
        (self.folder / "course.toml").write_text(COURSE.partition("[questions")[0], "utf-8")
        self.run("export", "bundle", "--out", "course-1.zip")

        week(2, "Lab 2 is due. One student is 30 hours late.")
        self.grade(2)
        if self.platform == "canvas":
            self.run("adjust", "grades", "Sample Late", 2, "--days-late", 2, "--reason", "It came on Sunday morning.")
        self.send_back(2)

        week(3, "Correct lab 4: it gains a question of your own. One student keeps the old edition.")
        (self.folder / "course.toml").write_text(COURSE, "utf-8")
        self.run("export", "bundle", "--out", "course-2.zip")

        week(4, "Lab 4 is due, with one extension. Two assistants mark copies, and disagree on one answer.")
        self.grade(4)
        for copy, ticks in {
            "first": ticks_for("Steady", "Late", "Extension"),
            "second": ticks_for("Regrade", "Copy") | dict.fromkeys(ticks_for("Extension"), [0, 1, 2]),
        }.items():
            shutil.copytree(self.folder / "grades", self.folder / f"{copy}-laptop/grades")
            self.mark(f"{copy}-laptop/grades", f"{copy} assistant", ticks)
        self.run("merge", "grades", "first-laptop/grades", "second-laptop/grades")
        self.run("adjust", "grades", "Sample Extension", "own-rule", 2, "--reason", "You do not name a rule.")
        self.send_back(4)

        week(5, "A student asks for a regrade of lab 2. The correction outlasts grading it again.")
        self.run("adjust", "grades", "Sample Regrade", "dice", 1, "--reason", "Only the factor 2 is missing.")
        self.grade(2)

        week(6, "Lab 10 is due. One student hands in the solutions, and one nothing. Then the total.")
        self.grade(10)
        self.mark("grades", "instructor", ticks_for(*ANSWERS), otherwise="all")
        self.send_back(10)
        self.run("export", self.platform, "grades", self.sheet(0), "--total", "--out", "filled-total.csv")

    def grade(self, lab: int) -> None:
        with zipfile.ZipFile(self.folder / f"lab-{lab}.zip", "w") as download:
            for name in ANSWERS.keys() - ({"Edition"} if lab == 10 else set()):
                number, late = self.number(name, lab), "_LATE" if (name, lab) in HOURS_LATE else ""
                paths = {
                    "canvas": f"{name.lower()}sample{late}_{number}_{number}{lab:02}_{LABS[lab]}.ipynb",
                    "moodle": f"Sample {name}_{number}_assignsubmission_file/{LABS[lab]}.ipynb",
                }
                downloaded = (DUE[lab] + timedelta(days=3)).timetuple()[:6]
                download.writestr(zipfile.ZipInfo(paths[self.platform], downloaded), self.notebook(name, lab))
        times = ["--handed-in", self.sheet(lab)] if self.platform == "moodle" else []
        self.run("grade", f"lab-{lab}.zip", "--out", "grades", *times, *self.options)

    def send_back(self, lab: int) -> None:
        self.run("export", self.platform, "grades", self.sheet(lab), "--lab", lab, "--out", f"filled-{lab}.csv")
        self.run("export", "feedback", "grades", "--lab", lab, "--out", f"feedback-{lab}.zip")

    def notebook(self, name: str, lab: int) -> str:
        solutions = nbformat.read(HERE.parent / f"solutions/{LABS[lab]}.ipynb", 4)
        if (name, lab) == ("Copy", 10):
            return nbformat.writes(solutions)
        with zipfile.ZipFile(self.folder / f"course-{1 if lab == 2 or name == 'Edition' else 2}.zip") as bundle:
            notebook = nbformat.reads(bundle.read(f"glyphlab/labs/{LABS[lab]}.ipynb").decode(), 4)
        solved = {c.metadata.get("answer"): re.sub(r".*# \w+ SOLUTION\n?", "", c.source) for c in solutions.cells}
        for cell in (cell for cell in notebook.cells if "answer" in cell.metadata):
            answer = ANSWERS[name].get(cell.metadata.answer, solved.get(cell.metadata.answer) if lab != 10 else "")
            if isinstance(answer, dict):
                answer = f"{cell.source.splitlines()[0]}\n\n{answer['text']}"
            cell.source = answer or cell.source
        return nbformat.writes(notebook)

    def number(self, name: str, lab: int) -> int:
        """Moodle numbers the students anew for each assignment."""
        return 1001 + (list(ANSWERS).index(name) + (lab if self.platform == "moodle" else 0)) % len(ANSWERS)

    def sheet(self, lab: int) -> str:
        """As the platform gives it. Lab 0 stands for the total."""
        maximum, rows = {0: 100, 2: 8, 4: 10, 10: 30}[lab], []
        for name in ANSWERS:
            sent = DUE.get(lab, DUE[10]) + timedelta(hours=HOURS_LATE.get((name, lab), -5))
            canvas = {"Student": f"{name}, Sample", "ID": self.number(name, lab), "Section": "A", f"Marks ({lab})": ""}
            moodle = {
                "Identifier": f"Participant {self.number(name, lab)}",
                "Full name": f"Sample {name}",
                "Status": "",
                "Grade": "",
                "Maximum grade": f"{maximum}.00",
                "Last modified (submission)": f"{sent:%A, %d %B %Y, %I:%M %p}",
                "Last modified (grade)": "-",
                "Feedback comments": "",
            }
            rows.append(canvas if self.platform == "canvas" else moodle)
        with open(self.folder / f"sheet-{lab}.csv", "w", newline="") as file:
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
        return f"sheet-{lab}.csv"

    def mark(self, grades: str, who: str, ticks: dict[str, list[int]], otherwise: str = "") -> None:
        """Does what a marker's browser would: goes through the answers, and ticks lines."""
        print(f"$ glyphlab mark {grades}    # as the {who}", flush=True)
        command = [*GLYPHLAB, "mark", grades, "--no-browser", "--port", "0"]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, text=True) as server:
            host, token = next(
                m for line in server.stdout or () if (m := re.search(r"//(\S+)/\?token=(\w+)", line))
            ).groups()

            def post(action: str, question: str, answer: str, **more: object) -> Any:
                body = json.dumps({"window": who, "who": who, "question": question, "answer": answer, **more})
                (connection := HTTPConnection(host)).request("POST", f"/api/{action}", body, {"Authorization": token})
                return json.load(connection.getresponse())

            try:
                for question in post("go", "", "", move=0)["questions"]:
                    at = ""
                    for _ in range(question["total"] if question["marked"] < question["total"] else 0):
                        view = post("go", question["id"], at, move=1)
                        answer, every = view["answer"], list(range(len(view["question"]["rubric"])))
                        at, lines = answer["id"], ticks.get(answer["source"], every if otherwise else None)
                        now = {"ticks": lines, "comment": "", "answer": answer["shown"]}
                        change = {"answer": at, "shown": answer["shown"], "was": answer["state"], "now": now}
                        post("save", question["id"], at, changes=[change] if lines is not None else [])
            finally:
                server.terminate()
                server.communicate()


def ticks_for(*names: str) -> dict[str, list[int]]:
    """Under each answer's text, since a marker sees no names. Only Copy leaves lab 4's question blank."""
    written = [answer for name in names for answer in ANSWERS[name].values() if isinstance(answer, dict)]
    return {answer["text"]: answer["ticks"] for answer in written} | ({"": []} if "Copy" in names else {})


def week(number: int, what: str) -> None:
    print(f"\n# Week {number}. {what}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, default=Path("sample-class"))
    for flag in ("--moodle", "--no-launch", "--no-isolation"):
        parser.add_argument(flag, action="store_true")
    options = parser.parse_args()
    folder = options.folder

    def run(*arguments: object) -> None:
        print("$ glyphlab", shlex.join(words := [*map(str, arguments)]), flush=True)
        if code := subprocess.call([*GLYPHLAB, *words], cwd=folder):
            sys.exit(code)

    if not (folder / "filled-total.csv").exists():
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            sys.exit(f"{folder} holds other files. Name a new folder.")
        isolation = ["--no-isolation"] if options.no_isolation else []
        Unit(folder, "moodle" if options.moodle else "canvas", run, isolation).play()
    print(f"\n# {folder / 'grades/totals.csv'}\n{(folder / 'grades/totals.csv').read_text('utf-8')}", flush=True)
    if not options.no_launch:
        run("mark", "grades")


if __name__ == "__main__":
    main()
