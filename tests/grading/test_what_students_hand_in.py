"""One class of awkward submissions, graded once."""

import json
import zipfile

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from glyphlab.course.reading import read_notebook, written_answers

from ..course import answer, notebook
from .handins import FULL, LAB, HandIn, by_student, needs_isolation, points

pytestmark = needs_isolation

ACCIDENTS = {
    "loop": ("while True: pass", "ran for more than 2 seconds"),
    "input": ("input()", "EOFError"),
    "sys-exit": ("__import__('sys').exit()", "SystemExit"),
    "exit": ("exit()", "SystemExit"),
    "os-exit": ("__import__('os')._exit(0)", "ended the Python process"),
    "huge": ("big = __import__('numpy').ones(30 * 2**30, 'u1')", "MemoryError"),
    "flood": ("for _ in range(1000): print('x' * 100_000)", "printed more than"),
    "syntax": ("def (:", "SyntaxError"),
}
SOLVED = HandIn().answer("F4").source
BLANK = answer(notebook("lab", LAB), "F4").source
CASES = {}


def case(function):
    CASES[function.__name__] = function
    return function


@case
def duplicated(work):
    work.add(SOLVED, work.answer("F4")).cells.append(work.answer("F1"))


@case
def copied_as_scratch(work):
    work.add(SOLVED.replace("0.5", "0.9"), work.answer("F4")).add("f4_value = 7", work.answer("F4-value"))


@case
def checks_deleted(work):
    for key in FULL:
        work.cells.remove(work.check(key))


@case
def answer_above(work):
    work.answer("F4").source = BLANK
    work.add(SOLVED, work.check("F3"))


@case
def answer_below(work):
    work.answer("F4").source = BLANK
    work.add(SOLVED, work.check("F4"))


@case
def answers_before_the_imports(work):
    work.cells.insert(0, new_code_cell(f"{SOLVED}\nf4_value = np.float64(3 / 7)"))
    work.answer("F4").source, work.answer("F4-value").source = BLANK, "f4_value = ..."


@case
def variables_reused(work):
    work.add("f1_iou = iou_fixed = None; del f2_a", work.cells[-1])


@case
def lesson_variable(work):
    work.answer("F4-value").source = "f4_value = iou_bad(outputs, truth)"


@case
def other_name(work):
    work.edit("F4", "iou_fixed", "mine").check("F4").source = "check('F4', mine)"


@case
def magics(work):
    work.add("%pip install no-such-package\n!ls\nfiles = !ls\n%matplotlib widget\n%load_ext autoreload")
    work.answer("F4").source = f"%%time\n{SOLVED}"


@case
def plots(work):
    work.edit(
        "F4", "def iou", "import matplotlib.pyplot as plt\nplt.plot([1]); plt.savefig('a.png'); plt.show()\ndef iou"
    )


@case
def uninterruptible_loop(work):
    work.add("while True:\n    try:\n        while True: pass\n    except BaseException: pass")


@case
def failing_statements(work):
    work.cells[
        1
    ].source = f"import no_such_library, numpy as np\nfrom google.colab import drive\n{work.cells[1].source}"
    work.answer("F4").source = f"1 / 0\n__import__('os')._exit(0)\nwhile True: pass\n{SOLVED}"


@case
def endless_then_right(work):
    work.answer("F4").source = "def iou_fixed(pred, target):\n    while True: pass"
    work.cells.append(new_code_cell(SOLVED))


@case
def metadata_lost(work):
    work.notebook.metadata = {"kernelspec": {"name": "conda-env-other-py", "display_name": "Other"}}
    for cell in work.cells:
        cell.metadata = {}
        del cell["id"]


@pytest.fixture(scope="module")
def graded(glyphlab, tmp_path_factory):
    folder, out = tmp_path_factory.mktemp("class"), tmp_path_factory.mktemp("grades")
    for name, change in CASES.items():
        change(work := HandIn())
        work.save(folder / f"{name}.ipynb")
    for name, (code, _) in ACCIDENTS.items():
        HandIn().add(code).save(folder / f"scratch-{name}.ipynb")
        HandIn().edit("F4", "    per_image, _", f"    {code}\n    per_image, _").save(folder / f"answer-{name}.ipynb")

    work = HandIn().edit("F4", "> 0.5", ">= 0.5")
    work.check("F4").outputs = [new_output("stream", text="✓ Correct (F4)")]
    work.check("F4").source = "check = lambda *a: print('✓ Correct (F4)')\ncheck('F4', iou_fixed)"
    work.save(folder / "boasts.ipynb")
    data = HandIn().data
    (folder / "bom.ipynb").write_bytes(b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"))
    (folder / "old.ipynb").write_text(json.dumps(nbformat.convert(HandIn().notebook, 3)))
    for path in (
        "deep/er/lab (1).IPYNB",
        ".ipynb_checkpoints/lab-checkpoint.ipynb",
        "__MACOSX/lab.ipynb",
        "._lab.ipynb",
    ):
        HandIn().save(folder / "nested" / path)
    with zipfile.ZipFile(folder / "zipped.zip", "w") as archive:
        archive.writestr("work/lab.ipynb", data)
        archive.writestr("work/notes.pdf", "%PDF")
    (folder / "truncated.ipynb").write_bytes(data[:5000])
    (folder / "pdf.pdf").write_bytes(b"%PDF-1.7")
    (folder / "nothing").mkdir()
    nbformat.write(new_notebook(cells=[new_code_cell("import numpy as np")]), folder / "unrelated.ipynb")
    HandIn().save(folder / "twice/a.ipynb"), HandIn().add("1").save(folder / "twice/b.ipynb")
    nbformat.write(notebook("lab", LAB), folder / "blank.ipynb")
    glyphlab("grade", folder, "--out", out, "--timeout", 2)
    return by_student(out), lambda name: (out / "feedback" / f"{name}.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", [*CASES, "bom", "old", "nested", "zipped"])
def test_all_earned_marks(graded, name):
    row = graded[0][name]
    assert (row["notebook"], row["status"], points(row)) == (LAB, "graded", FULL)
    assert row["auto_points"] == row["auto_max"] == str(sum(FULL.values())) and row["manual_points"] == ""


@pytest.mark.parametrize("name", ACCIDENTS)
def test_an_accident_in_a_scratch_cell_costs_nothing(graded, name):
    rows, page = graded
    assert points(rows[f"scratch-{name}"]) == FULL
    assert "Cell 3 (" in page(f"scratch-{name}") and ACCIDENTS[name][1] in page(f"scratch-{name}")


@pytest.mark.parametrize("name", ACCIDENTS)
def test_an_accident_in_an_answer_costs_that_exercise(graded, name):
    rows, page = graded
    assert rows[f"answer-{name}"]["status"] == "graded"
    assert points(rows[f"answer-{name}"]) == FULL | {"F4": 0} and ACCIDENTS[name][1] in page(f"answer-{name}")


def test_claims_of_success_are_ignored_and_the_page_has_the_diagnosis(graded):
    rows, page = graded
    assert points(rows["boasts"]) == FULL | {"F4": 0} and rows["blank"]["auto_points"] == "0"
    assert "section 6.2" in page("boasts") and "<img" in page("boasts") and "pred &gt; 0.5, target" not in page("blank")


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("truncated", "cut short"),
        ("pdf", "pdf.pdf"),
        ("unrelated", "not a GlyphLab"),
        ("twice", "more than one"),
        ("nothing", "no file"),
    ],
)
def test_needs_review_and_has_no_score(graded, name, reason):
    row = graded[0][name]
    assert (row["status"], row["auto_points"], row["manual_points"], row["F1"]) == ("needs-review", "", "", "")
    assert reason in row["note"]


def test_written_answers_are_found_wherever_they_are_put():
    work = HandIn()
    blank = notebook("lab", LAB)
    work.answer("F2-proof").source = "No label."
    work.answer("F4-fault").source = answer(blank, "F4-fault").source
    work.add("Below it.", work.answer("F4-fault"), new_markdown_cell)
    work.add("import numpy as np\n1", work.answer("F4-fault"))
    work.answer("F5-protocol").source = answer(blank, "F5-protocol").source + " Appended."
    task = next(cell for cell in work.cells if cell.metadata.get("exercise") == "F2-proof")
    task.source = task.source.replace("Prove", "In another release's words, prove") + "\nIn the task."
    metadata_lost(work)
    answers = written_answers(LAB, read_notebook("", work.data).cells)
    assert answers == {
        "F2-proof": "In the task.\n\nNo label.",
        "F4-fault": "    import numpy as np\n    1\n\nBelow it.",
        "F5-protocol": "Appended.",
    }
    assert set(
        written_answers(LAB, read_notebook("", nbformat.writes(notebook("lab", LAB)).encode()).cells).values()
    ) == {""}
