"""The labs, run in the browser."""

import hashlib
import io
import json
import re
import shutil
import zipfile

import nbformat
import pytest
from jupyterlite_pyodide_kernel.constants import PYODIDE_CDN_URL
from playwright.sync_api import expect

from glyphlab.exercises.catalogue import labs
from glyphlab.site.build import _rehearse

from ..course import LABS, notebook
from ..grading.handins import ISOLATION, rows
from ..jupyterlab import command, ready, run_all
from .visiting import PANEL, evaluate, open_lab, saved, sitting

FURTHER = [lab for lab in LABS if int(lab[:2]) in (8, 11, 12, 13, 14)]  # these need more than NumPy
LAB = "02_dice_and_iou"
IOU = "def iou(pred, target): return (pred & target).sum() / {}.sum()"


def cell(page, words):
    """The code cell that holds these words, scrolled to."""
    find = f"{PANEL}.model.toJSON().cells.findIndex((c) => c.cell_type === 'code' && c.source.includes(words))"
    page.evaluate(f"(words) => {PANEL}.content.scrollToItem({find}, 'center')", words)
    return page.locator(".jp-CodeCell", has=page.locator(".cm-content", has_text=words))


def answer(page, source):
    """Type over the answer to lab 2's first exercise, and run it and its check."""
    cell(page, "def iou").locator(".cm-content").click()
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(source)
    page.keyboard.press("Shift+Enter")
    expect(cell(page, 'check("iou"')).to_have_class(re.compile("jp-mod-active"))
    page.keyboard.press("Shift+Enter")
    return cell(page, 'check("iou"')


def test_a_student_paints_is_diagnosed_reloads_downloads_and_is_graded(page, site, glyphlab, tmp_path):
    page.goto(f"{site}/{LAB}.html")
    page.get_by_role("link", name="Open to work in", exact=True).click()
    ready(page, LAB)
    expect(page.get_by_text("saved only in this browser")).to_be_visible()
    run_all(page)
    cell(page, "make_a_guess(").get_by_role("button", name="Adding a wrong pixel").click()
    painter = cell(page, "mask_painter()")
    painter.get_by_label("Prediction, row 2, column 2").click()
    expect(painter).to_contain_text("IoU = 9 / (9 + 4 + 3) = 9/16")
    page.wait_for_function("document.querySelector('details img').naturalWidth > 0")  # the folded still
    expect(answer(page, IOU.format("target"))).to_contain_text("recall")
    expect(answer(page, IOU.format("(pred | target)"))).to_contain_text("✓ Correct")
    saved(page)

    page.reload()
    ready(page, LAB)
    remembered = evaluate(page, "import glyphlab as g; print(g.progress(2), g.back_to_guess(2).data)")
    assert "Progress: 2 of 6" in remembered and "You guessed: Adding a wrong pixel" in remembered
    cell(page, "def dice").locator(".cm-content").fill("def dice(p, t): return 2 * (p & t).sum() / (p.sum() + t.sum())")
    with page.expect_download() as download:  # the last edit has been neither run nor saved
        page.get_by_role("button", name="Download notebook").click()
    assert download.value.suggested_filename == f"{LAB}.ipynb" and page.blocked == []
    download.value.save_as(tmp_path / "ada.ipynb")
    glyphlab("grade", "ada.ipynb", "--out", "grades", *ISOLATION, cwd=tmp_path, fresh=True)
    (row,) = rows(tmp_path / "grades")
    assert [float(row[key]) for key in ("iou", "dice", "one-third")] == [2, 2, 0]


def test_work_outlives_a_new_version_and_stays_with_its_own_site(browser, built, site, glyphlab, tmp_path):
    folder, mine = shutil.copytree(built, built.with_name("mine")), site.replace("whole", "mine")
    (folder / "CNAME").write_text("example.org")
    (tmp_path / "course.toml").write_text("labs = [2, 3]\n[points]\niou = 7")
    with sitting(browser, tmp_path / "profile") as page:
        open_lab(page, mine, LAB)
        command(page, "notebook:run-all-cells")
        expect(answer(page, IOU.format("(pred | target)"))).to_contain_text("✓ Correct")
        saved(page)
        page.goto(f"{site}/work/lab/index.html?open={LAB}.ipynb")
        page.wait_for_function(f"window.jupyterapp && {PANEL}?.context?.isReady")
        expect(cell(page, "def iou")).to_contain_text("your code here")
        saved(page)

    glyphlab("export", "site", "--out", folder, cwd=tmp_path, fresh=True)
    with sitting(browser, tmp_path / "profile") as page:
        open_lab(page, mine, LAB)
        expect(cell(page, "def iou")).to_contain_text("(pred | target).sum()")
        assert "Progress: 7 of 11" in evaluate(page, "import glyphlab; print(glyphlab.progress(2))")
    assert (folder / "CNAME").exists() and not (folder / "04_empty_masks.html").exists()


def test_a_library_comes_from_the_distribution_or_is_plainly_missing(page, built, site):
    with zipfile.ZipFile(wheel := io.BytesIO(), "w") as archive:
        archive.writestr("scipy/__init__.py", "__version__ = 'stand-in'")
        archive.writestr("scipy-1.dist-info/METADATA", "Name: scipy")
    lock = json.loads(next(built.glob("*/pyodide-lock.json")).read_bytes())
    lock["packages"]["scipy"]["sha256"] = hashlib.sha256(wheel.getvalue()).hexdigest()
    page.context.route("**/pyodide-lock.json*", lambda route: route.fulfill(json=lock))

    open_lab(page, site, "08_what_overlap_misses")
    page.evaluate("window.jupyterapp.commands.execute('notebook:run-all-cells').catch(() => null)")
    first = cell(page, "Run this first")
    expect(first).to_contain_text("The library scipy is not loaded")
    expect(first).not_to_contain_text("ModuleNotFoundError")
    assert "ModuleNotFoundError" in evaluate(page, "import nunpy")
    assert "scipy is not loaded" in evaluate(page, "import glyphlab; glyphlab.count_components([[1]], connectivity=4)")
    (address,) = set(page.blocked)
    assert address.startswith(f"{PYODIDE_CDN_URL}/scipy-")

    headers = {"Access-Control-Allow-Origin": "*"}
    page.context.route(address, lambda route: route.fulfill(body=wheel.getvalue(), headers=headers))
    assert evaluate(page, "import scipy; print(scipy.__version__)") == "stand-in"
    # The capstone shares its work out, and a browser has no threads.
    assert evaluate(page, "from glyphlab.parallel import *; print(*in_parallel(abs, [-1, 2], 2, ''))") == "1 2"


@pytest.mark.parametrize("lab", [lab for lab in LABS if lab not in FURTHER])
def test_a_solved_lab_reaches_its_full_points(page, built, site, lab):
    assert "Run this first" not in (built / "work/files" / f"{lab}.ipynb").read_text("utf-8")
    solved = json.loads(json.dumps(notebook("solutions", lab)))
    for one in solved["cells"]:
        one.update({"outputs": []} if "outputs" in one else {})
    page.context.route(f"**/files/{lab}.ipynb", lambda route: route.fulfill(json=solved))
    open_lab(page, site, lab)
    command(page, "notebook:run-all-cells")
    outputs = [output for one in page.evaluate(f"{PANEL}.model.toJSON().cells") for output in one.get("outputs", [])]
    assert [output for output in outputs if "traceback" in output or output.get("name") == "stderr"] == []
    points = sum(exercise.points for exercise in labs()[lab] if exercise.names)
    assert f"Progress: {points} of {points} checked points" in str(outputs[-1]) and page.blocked == []


@pytest.mark.parametrize("lab", FURTHER)
def test_a_lab_first_loads_every_library_that_its_solution_needs(built, lab, tmp_path):
    cells = nbformat.read(built / "work/files" / f"{lab}.ipynb", 4).cells
    first = next(one for one in cells if one.cell_type == "code")
    needed = _rehearse(lab, nbformat.writes(notebook("solutions", lab)).encode(), tmp_path).libraries
    assert needed and re.findall("^import (.*)", first.source, re.M) == needed
