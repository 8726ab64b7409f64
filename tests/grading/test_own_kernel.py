"""The mark is the one that the student's own kernel shows, or the status is needs-review."""

import json
import os
import subprocess
import sys
from contextlib import closing

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from glyphlab.grading.limits import Limits
from glyphlab.grading.process import Workers
from glyphlab.grading.watch import Died

from .handins import ISOLATION, LAB, by_student, needs_isolation, rows, write_zip

IOU = "def iou(pred, target):\n    return (pred & target).sum() / (pred | target).sum()\n"
WRONG = IOU.replace("(pred | target).sum()", "pred.size")
SIZES = "dice_small, dice_large = 2 * 4 / (4 + 8), 2 * 400 / (400 + 404)\n"
BUSY = "import time\nstart = time.process_time()\nwhile time.process_time() < start + {}: pass\n"


def within(line):
    return IOU.replace("    return", f"    {line}\n    return")


# Each is a list of cells, and files to lay beside them. The student has the module `theirs`; the grader has not.
AGREE = {
    "plain": [IOU],
    "wrong": [WRONG],
    "unused-import": [f"import theirs\n{IOU}"],
    "unused-import-and-wrong": ["import theirs\ntable = theirs.SIX", WRONG],
    "pip-and-wrong": ["%pip --version\n!echo hello", WRONG],
    "writefile": [f"%%writefile mine.py\n{IOU}", "from mine import iou"],
    "run": [f"%%writefile mine.py\n{IOU}", "%run mine.py"],
    "autoreload": [
        "%load_ext autoreload\n%autoreload 2\n%matplotlib inline\n%config InlineBackend.figure_format='svg'",
        IOU,
    ],
    "helper": ["from helper import iou", {"helper.py": IOU}],
    "package": ["from tools.scores import *", {"tools/scores.py": IOU}],
    "data": [f"{IOU}six = int(open('data/six.txt').read())", "dice_small = 4 / six", {"data/six.txt": "6"}],
    "await": ["import asyncio\nsix = await asyncio.sleep(0, 6)", f"dice_small = 4 / six\n{IOU}"],
    "task": [
        "import asyncio\ntask = asyncio.create_task(asyncio.to_thread(int, 6))",
        f"dice_small = 4 / await task\n{IOU}",
    ],
    "threadpool": [
        f"from multiprocessing.pool import ThreadPool\n{IOU}dice_small = 4 / ThreadPool(2).map(abs, [-6])[0]"
    ],
    "futures": ["from concurrent.futures import ThreadPoolExecutor as Pool", within("list(Pool(2).map(abs, [1, 2]))")],
    "capture": [f"%%capture out\n{IOU}print(6)", "dice_small = 4 / int(out.stdout)"],
    "time": [f"%%time\n{IOU}", "%time dice_small = 4 / 6"],
    "check-is-true": [f"if not check('iou', lambda p, t: 0.5).passed:\n    exec({IOU!r})"],
    "check-gives-nothing-away": [f"{WRONG}if check('iou', iou):\n    exec({IOU!r})"],
    "changes-input": [within("pred &= target")],
    "raises": [within("pred.no_such_thing")],
    "undefined": [within("nowhere")],
    "syntax": [f"{IOU}def (:"],
    "reset": [IOU, "%reset -f", f"from glyphlab import check\n{IOU}{SIZES}"],
}
REVIEW = {
    "needs-import": ["import theirs", within("theirs.SIX")],
    "imports-inside": [within("import theirs")],
    "star": ["from theirs import *"],
    "caught": ["try:\n    from theirs import SIX\nexcept ImportError:\n    SIX = 1", f"{IOU}dice_small = 4 / SIX"],
    "appended": [f"{IOU}found = [1]", "import theirs\nfound.append(theirs.SIX)", "dice_small = 4 / found[-1]"],
    "shell": [f"{IOU}six = !echo 6", "dice_small = 4 / int(six[0])"],
    "bash": [f"%%bash\ncat > mine.py <<END\n{IOU}END", "from mine import iou"],
    "subprocess": [f"{IOU}import subprocess\ndice_small = 4 / int(subprocess.check_output(['echo', '6']))"],
    "not-handed-in": [f"{IOU}dice_small = 4 / int(open('../six.txt').read())"],
    "slow-value": [f"{IOU}def slow():\n    exec({BUSY.format(3)!r}, {{}})\n    return 6", "dice_small = 4 / slow()"],
    "slow-function": [within(f"exec({BUSY.format(0.15)!r}, {{}})")],
    "sleepy-value": [f"{IOU}import time\ndice_small = time.sleep(8) or 4 / 6"],
}
NEVER_RAN = {
    "in-text": [new_markdown_cell(f"```python\n{IOU}```")],
    "in-file": [{"answer.py": IOU}],
    "timeit": [f"%%timeit -n1\n{IOU}"],
}
CHECKS = ['check("iou", iou)', 'check("size-effect", dice_small, dice_large)']


def write(folder, parts):
    cells = [new_code_cell(f"from glyphlab import check\niou = ...\n{SIZES}")]
    folder.mkdir(parents=True)
    for part in parts:
        if type(part) is dict:
            for name, text in part.items():
                (folder / name).parent.mkdir(exist_ok=True)
                (folder / name).write_text(text)
        else:
            cells.append(new_code_cell(part) if isinstance(part, str) else part)
    if any("dice_small =" in cell.source for cell in cells[1:]):
        cells[0].source = cells[0].source.replace("2 * 4 / (4 + 8)", "...")
    notebook = new_notebook(cells=cells + list(map(new_code_cell, CHECKS)))
    nbformat.write(notebook, folder / "lab.ipynb")
    return notebook


@pytest.fixture(scope="module")
def both(glyphlab, tmp_path_factory):
    root = tmp_path_factory.mktemp("kernel")
    notebooks = {name: write(root / "class" / name, parts) for name, parts in (AGREE | REVIEW | NEVER_RAN).items()}
    glyphlab("grade", root / "class", "--out", root / "out", "--timeout", 2)
    (root / "theirs.py").write_text(f"SIX = 6\n{IOU}")
    (root / "class/six.txt").write_text("6")

    def in_own_kernel(name):
        client = NotebookClient(
            notebooks[name], allow_errors=True, resources={"metadata": {"path": root / "class" / name}}
        )
        cells = client.execute(env=os.environ | {"PYTHONPATH": str(root)}).cells[-2:]
        return ["✓ Correct" in json.dumps(cell.outputs, ensure_ascii=False) for cell in cells]

    return by_student(root / "out"), in_own_kernel


@needs_isolation
@pytest.mark.parametrize("name", AGREE)
def test_the_marks_agree(both, name):
    row = both[0][name]
    assert row["status"] == "graded" and [row["iou"] == "2", row["size-effect"] == "1"] == both[1](name)


@needs_isolation
@pytest.mark.parametrize("name", REVIEW)
def test_what_the_grader_cannot_repeat_needs_review(both, name):
    row = both[0][name]
    assert both[1](name) == [True, True]
    assert (row["status"], row["auto_points"]) == ("needs-review", "") and "may be right, but" in row["note"]
    assert "0" not in (row["iou"], row["size-effect"])


@needs_isolation
@pytest.mark.parametrize("name", NEVER_RAN)
def test_an_answer_that_never_ran_needs_review(both, name):
    assert (both[0][name]["status"], both[0][name]["iou"], both[0][name]["size-effect"]) == ("needs-review", "", "1")


def test_a_newer_python_is_not_the_students_fault(glyphlab, tmp_path):
    notebook = write(tmp_path / "class/ann", [f"{IOU}some future syntax"])
    notebook.metadata.language_info = {"name": "python", "version": "3.99.0"}
    nbformat.write(notebook, tmp_path / "class/ann/lab.ipynb")
    glyphlab("grade", tmp_path / "class", "--out", tmp_path / "out", *ISOLATION)
    assert "newer Python" in rows(tmp_path / "out")[0]["note"]


@pytest.mark.parametrize(
    "names",
    [
        ("ann_11_501_lab.ipynb", "ann_11_502_helper-1.py"),
        ("Ann_11_assignsubmission_file/lab.ipynb", "Ann_11_assignsubmission_file/helper.py"),
        ("Ann_11_assignsubmission_file_lab.ipynb", "Ann_11_assignsubmission_file_helper.py"),
    ],
)
def test_a_helper_gets_its_own_name_back(glyphlab, tmp_path, names):
    data = nbformat.writes(write(tmp_path / "ann", ["from helper import iou"]))
    download = write_zip(tmp_path / "all.zip", dict(zip(names, (data, IOU), strict=True)))
    glyphlab("grade", download, "--out", tmp_path / "out", *ISOLATION)
    assert rows(tmp_path / "out")[0]["iou"] == "2"


@pytest.mark.skipif(sys.platform != "linux", reason="pins processes to a core")
def test_a_busy_machine_changes_no_mark(glyphlab, tmp_path):
    write(
        tmp_path / "class/ann",
        [f"def slow():\n    exec({BUSY.format(1)!r}, {{}})\n    return 6", "dice_small = 4 / slow()"],
    )
    core = {"preexec_fn": lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])}
    hogs = [
        subprocess.Popen([sys.executable, "-c", "while True: pass"], start_new_session=True, **core) for _ in range(2)
    ]
    try:
        glyphlab("grade", tmp_path / "class", "--out", tmp_path / "out", "--timeout", 2, *ISOLATION, **core)
    finally:
        for hog in hogs:
            hog.kill(), hog.wait()
    assert rows(tmp_path / "out")[0]["size-effect"] == "1"


def test_behind_a_launcher_the_child_is_the_one_that_is_watched(monkeypatch):
    """A Windows venv's python.exe starts the real interpreter as its child."""
    real = subprocess.Popen

    def launched(command, **options):
        return real([sys.executable, "-c", f"import subprocess; subprocess.call({command!r})"], **options)

    workers = Workers(Limits(memory_mb=512, isolated=False), seed=1)
    monkeypatch.setattr(subprocess, "Popen", launched)
    with pytest.raises(Died, match="512 MB"), workers.fresh("02_dice_and_iou", {}, False) as worker:
        worker.ask("run", 10, number=1, source="big = b'x' * (600 << 20); __import__('time').sleep(20)", skip={})
    workers.close()


def test_a_check_that_was_exported_for_nbgrader_is_noted_and_not_judged_in_the_worker(glyphlab, tmp_path):
    glyphlab("export", "nbgrader", "--out", tmp_path, "--lab", "10")
    cells = nbformat.read(tmp_path / f"source/{LAB}/{LAB}.ipynb", as_version=4).cells
    (check,) = (cell.source for cell in cells if 'feedback = check("F4-value"' in cell.source)
    with closing(Workers(Limits(isolated=not ISOLATION), seed=1)) as workers, workers.fresh(LAB, {}, False) as worker:
        worker.ask("run", 10, number=1, source="from glyphlab import check; f4_value = 1", skip={})
        reply = worker.ask("run", 10, number=2, source=check, skip={})
        assert not reply["problem"] and list(reply["due"].values()) == ["F4-value"]
        edited = check.replace("\n", "\nmine = 1\n", 1)  # so every line runs
        assert worker.ask("run", 10, number=3, source=edited, skip={})["problem"] == "raised AssertionError"


def test_a_picture_that_nobody_sees_is_not_drawn_but_its_arguments_are_worked_out():
    cells = {
        "from glyphlab.viz.chapters import ch10; ch01 = []": "",
        "ch10.scenes(*[ch01.append(1)], pred=ch01.append(2))": "",
        "ch01.append(3); assert ch01 == [1, 2, 3]": "",
        "kept = ch10.scenes(None, None)": "raised AttributeError",
        "ch10.scenes(missing)": "raised NameError",
    }
    with closing(Workers(Limits(isolated=not ISOLATION), seed=1)) as workers, workers.fresh(LAB, {}, False) as worker:
        for source, problem in cells.items():
            assert worker.ask("run", 10, number=1, source=source, skip={})["problem"].partition(":")[0] == problem


def test_the_interval_is_judged_by_the_notebooks_own_replicates(glyphlab, tmp_path):
    """These ends are 0.004 outside the exact ones: likely enough with 2,000 replicates, and not with 20,000."""
    answer = "f5_estimate, f5_low, f5_high, f5_baseline = 0.6626, 0.591, 0.732, 0"
    call = 'from glyphlab import check\ncheck("F5-result", f5_estimate, f5_low, f5_high, f5_baseline)'
    (tmp_path / "class").mkdir()
    for count in (2_000, 20_000):
        notebook = new_notebook(cells=list(map(new_code_cell, [f"REPLICATES = {count}", answer, call])))
        nbformat.write(notebook, tmp_path / f"class/r{count}.ipynb")
        shown = json.dumps(NotebookClient(notebook).execute().cells[-1].outputs, ensure_ascii=False)
        assert ("✓ Correct" in shown) == (count == 2_000)
    glyphlab("grade", tmp_path / "class", "--out", tmp_path / "out", *ISOLATION)
    assert {row["student"]: row["F5-result"] for row in rows(tmp_path / "out")} == {"r2000": "2", "r20000": "1"}
