"""A whole class: grading, going on, marking and exporting."""

import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
import zipfile
from contextlib import closing, suppress
from functools import partial

import nbformat
import pytest

from examples.submissions import write_canvas_download
from glyphlab.grading import gradescope, reports
from glyphlab.grading.gradebook import Gradebook

from ..course import LABS, ROOT, answer
from .handins import (
    COPIED,
    FULL,
    ISOLATION,
    LAB,
    HandIn,
    by_student,
    mark_all,
    needs_isolation,
    points,
    read_csv,
    restore,
    rows,
)

AUTO = sum(FULL.values())


def graded_so_far(out):
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{out}/grading.sqlite?mode=ro", uri=True)) as db:
        return db.execute("SELECT count(*) FROM events").fetchone()[0]
    return 0


@needs_isolation
def test_300_students_get_exactly_their_marks_across_an_interruption(glyphlab, tmp_path):
    expected = write_canvas_download(tmp_path, 300)
    command = ["grade", tmp_path / "submissions.zip", "--out", tmp_path / "out"]
    first = subprocess.Popen([sys.executable, "-m", "glyphlab", *command], stderr=subprocess.PIPE)
    while first.poll() is None and graded_so_far(tmp_path / "out") < 20:
        time.sleep(0.05)
    first.send_signal(signal.SIGINT)
    assert b"Traceback" not in first.communicate()[1]
    done = graded_so_far(tmp_path / "out")
    assert 20 <= done < 300 and f"Ran {300 - done} " in glyphlab(*command).stdout
    assert {name: points(row) for name, row in by_student(tmp_path / "out").items()} == expected
    page = (tmp_path / "out/class.html").read_text(encoding="utf-8")
    assert "300 graded" in page and "Section 2.2, IoU: divide by the union" in page


def test_every_solution_gets_full_marks_and_every_blank_lab_none(glyphlab, tmp_path):
    for folder in ("lab", "solutions"):
        shutil.copytree(ROOT / folder, tmp_path / "class" / folder, ignore=shutil.ignore_patterns("src"))
    shutil.copytree(ROOT / "solutions", tmp_path / "class/lab/backups/2030-01-01")  # as an update leaves them
    glyphlab("grade", tmp_path / "class", "--out", tmp_path / "out", "--timeout", 60, *ISOLATION)
    found = rows(tmp_path / "out")
    assert [row["notebook"] for row in found] == LABS * 2
    shared = "the id 'example' is also used by the published solutions; "
    assert [row["note"].removeprefix(shared) for row in found] == [""] * len(LABS) + [COPIED] * len(LABS)
    assert [row["auto_points"] for row in found] == ["0"] * len(LABS) + [row["auto_max"] for row in found[: len(LABS)]]


@pytest.fixture(scope="module")
def pristine(glyphlab, tmp_path_factory):
    root = tmp_path_factory.mktemp("small")
    HandIn().save(root / "class/ann_1_9_lab.ipynb")
    HandIn().edit("F4", "> 0.5", ">= 0.5").save(root / "class/bo_2_9_lab.ipynb")
    (root / "class/cy_3_9_lab.pdf").write_text("%PDF")
    HandIn().add("raise ValueError('<script>;=1+1')").save(root / "class/=HYPERLINK(<b>).ipynb")
    glyphlab("grade", root / "class", "--out", root / "out", *ISOLATION)
    return root


@pytest.fixture
def small(pristine, tmp_path):
    return shutil.copytree(pristine, tmp_path / "copy")


def test_names_and_messages_stay_text(small):
    row = rows(small / "out")[0]
    assert row["student"] == "'=HYPERLINK(<b>)" and ";'=1+1" in row["note"]
    pages = "".join(path.read_text(encoding="utf-8") for path in (small / "out").rglob("*.html"))
    assert "&lt;script&gt;" in pages and "<script" not in pages and "<b>" not in pages


def test_regrading_keeps_marks_and_flags_a_changed_answer(glyphlab, small):
    out = small / "out"
    mark_all(out)
    assert "&lt;i&gt;Good" in (out / "feedback/ann_1.html").read_text(encoding="utf-8")
    HandIn().edit("F2-proof", "The overlap", "Our overlap").save(small / "class/ann_1_9_lab.ipynb")
    (small / "class/bo_2_9_lab.ipynb").write_text("{")
    (out / "grades.csv").write_text("my own edits")
    assert "edited by hand" in glyphlab("grade", small / "class", "--out", out, *ISOLATION).stdout
    assert [path.read_text() for path in out.glob("grades-edited-*")] == ["my own edits"]
    HandIn().save(small / "class/bo_2_9_lab.ipynb")
    glyphlab("grade", small / "class", "--out", out, *ISOLATION)
    ann, bo = by_student(out)["ann_1"], by_student(out)["bo_2"]
    assert (ann["manual_points"], ann["status"], ann["note"]) == (
        "3",
        "needs-review",
        f"F2-proof has changed since it was marked; {COPIED}",
    )
    assert (bo["manual_points"], bo["status"], points(bo)) == ("3", "graded", FULL)


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_gradebook_opens_whole(glyphlab, tmp_path, version):
    stored, out = ROOT / "tests/stored", tmp_path / "out"
    before = restore(out, version)
    with closing(Gradebook(out)) as book:
        reports.write(book)
    for regrade in (False, True):
        if regrade:
            assert "changed:" not in glyphlab("grade", stored / "answered-1.ipynb", "--out", out, *ISOLATION).stdout
        (row,) = rows(out)
        assert (row["status"], row["auto_points"], row["manual_points"]) == ("graded", "19", "3")
        assert (out / "feedback/answered-1.html").read_text(encoding="utf-8").count("&lt;i&gt;Good") == 3
    assert [path.name for path in out.glob("grading-*")] == ["grading-format-1.sqlite"] * (version == 1)
    for backup in out.glob("grading-*"):
        with closing(sqlite3.connect(backup)) as db:
            assert list(db.iterdump()) == before


def test_a_stored_course_and_its_decisions_open_whole(tmp_path):
    restore(tmp_path, 3)
    with closing(Gradebook(tmp_path)) as book:
        reports.write(book)
    (row,) = rows(tmp_path)
    # F3 is worth 15 and adjusted to 11, a line of each rubric is met, and a day late costs a tenth of 40.
    assert (row["status"], row["auto_points"], row["manual_points"], row["total"]) == ("graded", "25", "3", "24")


def test_a_regrade_after_an_upgrade_lists_what_it_changed(glyphlab, tmp_path):
    restore(tmp_path / "out", 1, lambda sql: sql.replace('"F3": 5', '"F3": 0'))
    command = ["grade", ROOT / "tests/stored/answered-1.ipynb", "--out", tmp_path / "out", *ISOLATION]
    assert f"answered-1, {LAB}: 14 → 19 (F3 0 → 5)" in glyphlab(*command).stdout
    assert "→" not in glyphlab(*command).stdout
    glyphlab("export", "history", tmp_path / "out", "--out", tmp_path / "history.csv")
    assert [row["score"] for row in read_csv(tmp_path / "history.csv")] == ["14", *["lines met: [1]"] * 3, "19"]


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX limits and signals")
def test_a_full_disk_or_a_kill_leaves_a_message_and_no_folders(glyphlab, tmp_path):
    import resource

    write_canvas_download(tmp_path, 40)
    (scratch := tmp_path / "tmp").mkdir()
    command = ["grade", tmp_path / "submissions.zip", "--out", tmp_path / "out", *ISOLATION]
    options = {"env": os.environ | {"TMPDIR": str(scratch)}}
    full = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (100_000, resource.RLIM_INFINITY))
    said = glyphlab(*command, code=2, preexec_fn=full, **options).stderr
    assert "What was saved before is kept" in said and len(said.splitlines()) == 1
    done = graded_so_far(tmp_path / "out")
    with subprocess.Popen([sys.executable, "-m", "glyphlab", *command], **options) as process:
        while process.poll() is None and graded_so_far(tmp_path / "out") == done:
            time.sleep(0.02)
        process.kill()
    deadline = time.monotonic() + 30
    while any(scratch.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert process.returncode == -signal.SIGKILL and not any(scratch.iterdir())


CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Tasks (12)
    Points Possible,,,,,{top}
"Lée, Ann",1,007,a,A,{ann}
"Wu, Bo",2,008,b,A,{bo}
"Cy, C",3,009,c,A,5
"Di, D",4,010,d,A,
"""
MOODLE = """\
ID;Vollständiger Name;Status;Bewertung;Bestwertung;Zuletzt geändert (Bewertung)
Teilnehmer/in1;Ann Lée;Abgegeben;{ann};{top},00;-
Teilnehmer/in2;Bo Wu;Abgegeben;{bo};{top},00;-
Teilnehmer/in3;Cy;Abgegeben;;{top},00;-
Teilnehmer/in4;Di;Keine Abgabe;;{top},00;-
"""


REORDERED = """\
Maximum Grade,Full name,Grade,Identifier
{top}.00,Ann Lée,{ann},Participant 1
{top}.00,Bo Wu,{bo},Participant 2
{top}.00,Cy,,Participant 3
{top}.00,Di,,Participant 4
"""


@pytest.mark.parametrize(
    ("platform", "sheet"),
    [("canvas", CANVAS), ("moodle", MOODLE), ("moodle", REORDERED)],
    ids=["canvas", "de", "moved"],
)
@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("cp1252"),
        lambda text: ("Week 3 marks\n\n" + text.upper() + "\n").encode(),
    ],
    ids=["clean", "excel", "cp1252", "titled"],
)
def test_only_the_marks_in_a_sheet_change(glyphlab, small, platform, sheet, saved):
    (small / "in.csv").write_bytes(saved(sheet.format(top=AUTO, ann="", bo="")))
    command = ["export", platform, small / "out", small / "in.csv", "--out", small / "filled.csv", "--auto-only"]
    said = glyphlab(*command).stdout
    assert (small / "filled.csv").read_bytes() == saved(sheet.format(top=AUTO, ann=AUTO, bo=AUTO - FULL["F4"]))
    assert "Need review: cy_3" in said and "Not in the sheet: =HYP" in said and "(4)" in said
    assert "exists" in glyphlab(*command, code=2).stderr


def test_unmarked_work_stays_blank_and_another_maximum_needs_scale(glyphlab, small):
    (small / "in.csv").write_text(MOODLE.format(top=10, ann="", bo=""), encoding="utf-8")
    command = ["export", "moodle", small / "out", small / "in.csv", "--out"]
    assert "Filled in 0" in glyphlab(*command, small / "a.csv").stdout
    mark_all(small / "out")
    assert "--scale" in glyphlab(*command, small / "b.csv", code=2).stderr
    glyphlab(*command, small / "b.csv", "--scale")
    assert ";7,33;10,00" in (small / "b.csv").read_text(encoding="utf-8")  # 19 + 3 of 30


def test_the_bundle_has_every_lab_and_no_solution(glyphlab, tmp_path):
    glyphlab("export", "bundle", "--out", tmp_path / "course.zip")
    shutil.unpack_archive(tmp_path / "course.zip", tmp_path)
    glyphlab("start", "work", "--no-launch", cwd=tmp_path, fresh=True)  # so that the unpacked package runs
    assert sorted(path.stem for path in (tmp_path / "work").glob("*.ipynb")) == LABS
    assert not any(b"BEGIN SOLUTION" in path.read_bytes() for path in tmp_path.rglob("*.ipynb"))


def test_nbgrader_sources_carry_the_points(glyphlab, tmp_path):
    glyphlab("export", "nbgrader", "--out", tmp_path, "--lab", "10")
    lab = nbformat.read(tmp_path / f"source/{LAB}/{LAB}.ipynb", as_version=4)
    tags = [cell.metadata.nbgrader for cell in lab.cells if "nbgrader" in cell.metadata]
    assert {tag.grade_id: tag.points for tag in tags if tag.locked} == FULL
    assert not any(".ipynb)" in cell.source for cell in lab.cells)
    released = re.sub("(?s)### BEGIN.*END SOLUTION", "raise NotImplementedError()", answer(lab, "F4-value").source)
    exec(released.replace("= ...", "= 1"), {})
    with pytest.raises(NotImplementedError):
        exec(released, {})


@pytest.mark.skipif(os.name == "nt", reason="Gradescope runs Linux")
def test_the_gradescope_zip_runs_in_its_folder_layout(glyphlab, tmp_path):
    glyphlab("export", "gradescope", "--out", tmp_path / "autograder.zip")
    shutil.unpack_archive(tmp_path / "autograder.zip", tmp_path / "source")
    assert zipfile.ZipFile(tmp_path / "autograder.zip").getinfo("run_autograder").external_attr >> 16 & 0o111
    (tmp_path / "source/venv").symlink_to(sys.prefix)  # in place of setup.sh, which would download
    shutil.copy(tmp_path / "source/run_autograder", tmp_path)

    def results():
        subprocess.run(["bash", tmp_path / "run_autograder"], check=True)
        return json.loads((tmp_path / "results/results.json").read_text())

    path = HandIn().edit("F4", "> 0.5", ">= 0.5").save(tmp_path / "submission/any name.ipynb")
    assert {test["number"]: test["score"] for test in results()["tests"]} == FULL | {"F4": 0}
    path.write_text("{")
    broken = results()
    assert (broken["score"], broken["tests"]) == (0, []) and "not a mark" in broken["output"]


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="needs to be root, as on Gradescope")
def test_gradescope_without_landlock_is_not_root_and_fits_its_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(gradescope.confine, "problem", lambda: "no Landlock")
    work = HandIn().add("raise ValueError(__import__('os').getuid())").add("big = bytearray(600 << 20)")
    found = gradescope.results(LAB, work.add("open('own', 'w').write('x')").save(tmp_path / "lab.ipynb").parent)
    assert found["score"] == AUTO and "ValueError: 65534" in found["output"] and "MemoryError" in found["output"]
    assert "own" not in found["output"]
