"""What nbval does not see: blank labs, leaks, sizes, links and the numbers in the prose."""

import copy
import re
from fractions import Fraction

import pytest
from nbclient import NotebookClient

from glyphlab.course.build import build
from glyphlab.exercises.catalogue import labs

from .course import LABS, ROOT, notebook, printed

each_lab = pytest.mark.parametrize("name", LABS, ids=[f"ch{name}" for name in LABS])


def checks(name, cells):
    calls = [exercise.call for exercise in labs()[name] if exercise.names]
    found = [printed(cell) for cell in cells if cell.source in calls]
    assert len(found) == len(calls)
    return found


@each_lab
def test_generated_files_are_fresh(name):
    assert build(ROOT, [name], write=False) == [], "run: glyphlab build"


@each_lab
def test_blank_lab_runs_and_passes_no_check(name, tmp_path):
    lab = copy.deepcopy(notebook("lab", name))
    assert not any(cell.get("outputs") for cell in lab.cells)
    NotebookClient(lab, timeout=120).execute(cwd=tmp_path)
    assert not [out for cell in lab.cells for out in cell.get("outputs", []) if out.get("name") == "stderr"]
    assert all("not attempted yet" in result for result in checks(name, lab.cells))


@each_lab
def test_solution_is_executed_and_passes_every_check(name):
    cells = notebook("solutions", name).cells
    assert all(cell.execution_count for cell in cells if cell.cell_type == "code")
    assert all(result.startswith("✓ Correct") for result in checks(name, cells))
    assert (ROOT / "solutions" / f"{name}.ipynb").stat().st_size < 500_000


def leaks(solution, published):
    """Lines of answers and explanations that a student can read in `published`."""
    secret = []
    for cell in solution.cells:
        if cell.cell_type == "code":
            secret += re.findall(r"# BEGIN SOLUTION\n(.*?)# END SOLUTION", cell.source, re.S)
        elif "answer" in cell.metadata or "solution" in cell.metadata.get("tags", []):
            secret.append(cell.source.split("\n", 1)[-1])
    lines = [line.strip() for line in "\n".join(secret).splitlines()]
    return [line for line in [*lines, "# BEGIN SOLUTION"] if len(line) > 15 and line in published and _telling(line)]


def _telling(line):
    """Short, everyday lines such as ``rng = default_rng(0)`` give nothing away."""
    return len(line) > 45 or line.startswith(("return ", "#"))


@each_lab
def test_no_answer_leaks_into_any_lab(name):
    published = "\n".join(cell.source for lab in LABS for cell in notebook("lab", lab).cells)
    solution = notebook("solutions", name)
    assert leaks(solution, published) == []
    assert leaks(solution, "\n".join(cell.source for cell in solution.cells))


@each_lab
def test_every_answer_is_explained(name):
    parts = re.split(r"\?", "".join(map(role, notebook("solutions", name).cells)))[1:]
    assert all("!" in part for part in parts)


def role(cell):
    explains = cell.cell_type == "markdown" and "solution" in cell.metadata.get("tags", [])
    return "?" if "exercise" in cell.metadata else "!" * explains


@each_lab
def test_links_lead_somewhere_and_on_to_the_next_chapter(name):
    prose = "\n".join(cell.source for cell in notebook("lab", name).cells if cell.cell_type == "markdown")
    links = re.findall(r'(?:\]\(|src=")(?!http|#)([^)"#]+)', prose)
    assert [link for link in links if not (ROOT / "lab" / link).exists()] == []
    following = LABS[LABS.index(name) + 1 :][:1]
    assert all(f"{lab}.ipynb" in links for lab in following)


NUMBER = re.compile(r"(?<![\w.])(\d+/\d+(?![\d.]*\d)|\d+(?:\.\d+)?)(%?)")
NOT_A_RESULT = re.compile(
    r"^#+ [\d.]+|[Ss]ections? [\d.]+(?: (?:and|to) [\d.]+)?|About \d+ minutes|\]\([^)]*\)|\b(?:19|20)\d\d\b"
    r"|(?:TorchMetrics|MONAI|scikit-learn|MedPy|nnU-Net|Python|NumPy) [\d.]+|SHA-256",
    re.M,
)


def numbers_in(text):
    text = re.sub(r"\\[dt]?frac\{(\d+)\}\{(\d+)\}", r" \1/\2 ", text)
    text = re.sub(r"(?<=\d)(?:,|\{,\}|_)(?=\d{3}\b)", "", text).replace("\\%", "%")
    return NUMBER.findall(re.sub(r"Fraction\((\d+), (\d+)\)", r"\1/\2", text))


def unsupported(prose, computed):
    """Numbers in the prose that no cell prints or sets, to the digits given. Counting up to 12 is free."""
    known = {Fraction(n) / (100 if percent else 1) for n, percent in numbers_in(computed) if not n.endswith("/0")}
    known |= {Fraction(part) for n, _ in numbers_in(computed) for part in n.split("/")}
    missing = []
    for n, percent in numbers_in(NOT_A_RESULT.sub("", prose)):
        if n.endswith("/0") or (n.isdigit() and int(n) <= 12 and not percent):
            continue
        scale = 100 if percent else 1
        exact = not percent and n.isdigit()
        slack = 0 if exact else Fraction(1, 10**9) if "/" in n else Fraction(1, 2 * 10 ** len(n.partition(".")[2]))
        if not any(abs(value * scale - Fraction(n)) <= slack for value in known):
            missing.append(n + percent)
    return missing


@each_lab
def test_numbers_in_the_prose_come_from_cells(name):
    cells = notebook("solutions", name).cells
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    computed = "\n".join(f"{cell.source}\n{printed(cell)}" for cell in cells if cell.cell_type == "code")
    assert unsupported(prose, computed) == []


def test_a_drifted_number_is_noticed():
    assert unsupported(r"0.48, 48%, $\frac{13}{27}$, but 0.49, 14/27 and 1,000", "13/27 0.4815") == [
        "0.49",
        "14/27",
        "1000",
    ]
