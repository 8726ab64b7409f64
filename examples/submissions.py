"""Any number of submissions of lab 10, for tests and benchmarks: the solutions, some with a model-written slip."""

import ast
import copy
import csv
import random
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
from nbformat.v4 import new_code_cell

from glyphlab.exercises.catalogue import exercises

LAB = "10_tasks_f1_f5"
ROOT = Path(__file__).resolve().parents[1]

# For each exercise, edits that spoil its solution.
SLIPS = {
    "F1": [("(10 + 8 - 6)", "(10 + 8)"), ("2 * 6 /", "6 /")],
    "F2": [("6, 6, 3", "6, 6, 6"), ("6, 6, 3", "2, 6, 3")],
    "F3": [("axis=0", "axis=1"), ("(pred, target)\n    per", "(pred, target, 0)\n    per"), ("table, _", "_, table")],
    "F4-value": [("0.6 / (1 + 1 - 0.6)", "1")],
    "F4": [("> 0.5", ">= 0.5"), ("pred > 0.5", "pred.astype(bool)"), ("per_image.mean()", "per_image[0, 0]")],
    "F5": [
        ("len(pool))))", "len(pool) + 9)))"),
        ("[values[scenes == member].mean() ", "[values[scenes == member][0] "),
    ],
    "F5-result": [("test_scores.mean()", "test_scores.max()")],
    "F2-proof": [("Now $J = 0$", "It is obvious that $J = 0$")],
    "F4-fault": [("never applies a threshold", "has the wrong union")],
    "F5-protocol": [("The unit is the scene", "The unit is the image")],
}
# The points that some edits leave: three or four of F1's five parts, and all of F5-result but the estimate.
PART_POINTS = {"(10 + 8)": 1.8, "6 /": 2.4, "test_scores.max()": 1.5}
SCRATCH = ["%pip install numpy", "!ls", "print(np.ones((3, 3)))", "undefined_name", "for for", "%matplotlib inline"]


def solved_cells() -> dict[str, str]:
    """Each exercise's solution, as a student would leave it."""
    cells = nbformat.read(ROOT / "solutions" / f"{LAB}.ipynb", as_version=4).cells
    return {
        cell.metadata.answer: "".join(line for line in cell.source.splitlines(True) if " SOLUTION" not in line)
        for cell in cells
        if "answer" in cell.metadata
    }


def submissions(count: int, lab: Any = None) -> Iterator[tuple[Any, dict[str, float]]]:
    """Notebooks made from the blank `lab`, each with the automatic points that it should get."""
    lab = lab or nbformat.read(ROOT / "lab" / f"{LAB}.ipynb", as_version=4)
    solved, rng = solved_cells(), random.Random(0)
    for number in range(count):
        notebook, points = copy.deepcopy(lab), {}
        for cell in notebook.cells:
            if key := cell.metadata.get("answer"):
                kind = rng.choices(["right", "wrong", "blank"], [7, 2, 1])[0]
                old, new = rng.choice(SLIPS[key]) if kind == "wrong" else ("", "")
                source = solved[key].replace(old, new)
                if key == "F5-result" and not points["F5"]:  # the task allows the package's bootstrap instead
                    source = _with_package_bootstrap(source)
                cell.source = cell.source if kind == "blank" else source
                if exercises()[key].names:
                    points[key] = exercises()[key].points if kind == "right" else PART_POINTS.get(new, 0)
        scratch = new_code_cell(f"# notes {number}\n{rng.choice(SCRATCH)}")
        notebook.cells.insert(rng.randrange(2, len(notebook.cells)), scratch)
        yield notebook, points


def _with_package_bootstrap(source: str) -> str:
    lines = [line for line in map(ast.unparse, ast.parse(source).body) if "replicate_means" not in line]
    lines += ["from glyphlab import scene_bootstrap", "found = scene_bootstrap(test_scores, test.scenes, test.classes)"]
    return "\n".join([*lines, "f5_low, f5_high = found.low, found.high"])


def write_canvas_download(folder: Path, count: int) -> dict[str, dict[str, float]]:
    """Write submissions.zip and gradebook.csv, and return each student's expected points."""
    expected = {}
    folder.mkdir(parents=True, exist_ok=True)
    with (
        zipfile.ZipFile(folder / "submissions.zip", "w", zipfile.ZIP_DEFLATED) as archive,
        open(folder / "gradebook.csv", "w", newline="") as file,
    ):
        sheet = csv.writer(file)
        sheet.writerow(["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Tasks F1-F5 (4321)"])
        for number, (notebook, points) in enumerate(submissions(count), 1000):
            archive.writestr(f"sample_{number}_{number + 50000}_{LAB}.ipynb", nbformat.v4.writes(notebook))
            sheet.writerow([f"Sample {number}", number, "", "", "A", ""])
            expected[f"sample_{number}"] = points
    return expected
