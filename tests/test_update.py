"""Coming back to a work folder: `glyphlab update`, a copy that was cut short, and what `progress` remembers."""

import copy
import json
import os
import zipfile
from functools import partial
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from glyphlab import progress
from glyphlab.course import lesson, reading
from glyphlab.course.merge import merged
from glyphlab.course.update import update
from glyphlab.course.workfolder import copy_labs, news

from .commands import python
from .course import LABS, ROOT, answer, notebook
from .grading.handins import ISOLATION, rows

STORED = zipfile.ZipFile(ROOT / "tests/stored/answered-labs-1.zip")
OLD_LABS = [Path(name).stem for name in STORED.namelist()]
TWO, TEN = LABS[2], LABS[10]


def stored(lab):
    return nbformat.reads(STORED.read(f"{lab}.ipynb").decode(), 4)


def sources(cells):
    return [cell.source for cell in cells]


def with_scratch(lab):
    """The lab with cells of the student's own all through it, and all that is theirs."""
    cells, theirs = [], []
    for number, cell in enumerate(lab.cells):
        cells.append(cell)
        if "answer" in cell.metadata:
            theirs.append(cell)
        if number % 3 == 0 or "answer" in cell.metadata:
            scratch = new_code_cell(f"import numpy as np\nmine = {number}", outputs=[new_output("stream", text="kept")])
            theirs.append(scratch if number % 2 else new_markdown_cell(f"My note on cell {number}."))
            cells.append(theirs[-1])
    lab.cells = cells
    return lab, theirs


@pytest.fixture(scope="module")
def updated(glyphlab, tmp_path_factory):
    root = tmp_path_factory.mktemp("update")
    (work := root / "work").mkdir()
    for lab in OLD_LABS:
        nbformat.write(with_scratch(stored(lab))[0], work / f"{lab}.ipynb")
    before = {path.name: path.read_bytes() for path in work.iterdir()}
    told = glyphlab("start", work, "--no-launch").stdout
    assert "newer edition" in told and all(lab in told for lab in OLD_LABS) and "glyphlab update" in told
    assert glyphlab("update", work).stdout.count("updated, with your answers") == len(OLD_LABS)
    assert {path.name: path.read_bytes() for path in work.glob("backups/*/*")} == before
    return work


@pytest.mark.parametrize("lab", OLD_LABS)
def test_a_stored_lab_gets_the_new_text_and_loses_nothing(updated, lab):
    old, theirs = with_scratch(stored(lab))
    new = nbformat.read(updated / f"{lab}.ipynb", 4)
    nbformat.validate(new)
    kept = [cell for cell in new.cells if cell.source in sources(theirs)]
    assert [(c.source, c.get("outputs")) for c in kept] == [(c.source, c.get("outputs")) for c in theirs]
    text = [cell.source for cell in notebook("lab", lab).cells if "answer" not in cell.metadata]
    assert [source for source in sources(new.cells) if source in text] == text
    assert all(cell.cell_type == "code" for cell in new.cells if cell.source not in text + sources(theirs))
    written = [
        reading.written_answers(lab, reading.read_notebook("", json.dumps(n).encode()).cells) for n in (old, new)
    ]
    assert written[0] == written[1]
    assert all(text.startswith(answer(old, key).source.split("\n\n", 1)[1]) for key, text in written[0].items())
    assert all(text.count("\n\n") <= answer(old, key).source.count("\n\n") for key, text in written[0].items())
    assert sources(merged(lab, new).cells) == sources(new.cells)


def test_stored_labs_get_full_marks_before_and_after(glyphlab, updated, tmp_path):
    for student, folder in {"after": updated, "before": next(updated.glob("backups/*"))}.items():
        (tmp_path / "class" / student).mkdir(parents=True)
        for lab in OLD_LABS:
            (tmp_path / "class" / student / f"{lab}.ipynb").write_bytes((folder / f"{lab}.ipynb").read_bytes())
    glyphlab("grade", tmp_path / "class", "--out", tmp_path / "out", "--timeout", 60, *ISOLATION)
    found = [(row["notebook"], row["auto_points"] == row["auto_max"]) for row in rows(tmp_path / "out")]
    assert found == [(lab, True) for lab in OLD_LABS] * 2
    # No cell fails. The two students are alike, as they should be.
    assert all(" matches " in part for row in rows(tmp_path / "out") for part in row["note"].split("; ") if part)


def test_the_stored_hand_in_is_a_known_edition(tmp_path):
    (tmp_path / f"{TEN}.ipynb").write_bytes((ROOT / "tests/stored/answered-1.ipynb").read_bytes())
    assert f"{TEN}.ipynb: updated, with your answers and your own cells." in update(tmp_path)


def test_a_second_update_has_nothing_to_do(updated):
    assert list(update(updated)) == [] and news(updated) == "" and len(list(updated.glob("backups/*"))) == 1


def test_an_edited_lesson_cell_is_kept_beside_the_new_one():
    old = stored(TWO)
    old.cells[0].source += "\n\nMy remark."
    check = next(cell for cell in old.cells if cell.source == 'check("iou", iou)')
    check.source += "\nprint('mine')"
    new = sources(merged(TWO, old).cells)
    assert notebook("lab", TWO).cells[0].source in new and old.cells[0].source in new
    assert check.source in new and 'check("iou", iou)' not in new  # the course has not changed that one


@pytest.mark.parametrize("move", [False, True])
def test_answers_without_metadata_or_in_another_place_are_not_blanked(move):
    old = stored(TEN)
    answers = [answer(old, key) for key in ("F4", "F2-proof")]
    for cell in old.cells:
        cell.metadata = {}
        del cell["id"]
    if move:
        old.cells = [cell for cell in old.cells if cell not in answers] + answers
    new = merged(TEN, old)
    nbformat.validate(new)
    assert all(sources(new.cells).count(cell.source) == 1 for cell in answers)
    assert not any("return ..." in source or lesson.PLACEHOLDER in source for source in sources(new.cells))


def test_a_setting_stays_only_for_one_who_has_answered_under_it():
    def replicates(lab):
        return [line for s in sources(merged(TEN, lab).cells) for line in s.splitlines() if line.startswith("REPLICA")]

    assert replicates(stored(TEN)) == ["REPLICATES = 20_000", "REPLICATES = 2000"]
    blank = stored(TEN)
    blank.cells = [cell for cell in blank.cells if "answer" not in cell.metadata]
    assert replicates(blank) == ["REPLICATES = 20_000"]


def test_a_cell_that_the_student_relies_on_outlives_its_edition(monkeypatch):
    later = copy.deepcopy(notebook("lab", TWO))
    later.cells = [cell for cell in later.cells if "examples" not in cell.source]
    monkeypatch.setattr("glyphlab.course.merge.template", lambda lab: later)
    old = stored(TWO)
    assert not any("examples" in source for source in sources(merged(TWO, old).cells))
    answer(old, "size-effect").source = "%%time\ndice_small, dice_large = count_pixels(loose, exact).dice"
    code = "\n".join(sources(merged(TWO, old).cells))
    assert code.index("import examples") < code.index("examples.size()") < code.index("(loose, exact).dice")


def test_what_is_not_an_earlier_edition_is_never_merged(tmp_path):
    later = copy.deepcopy(notebook("lab", TWO))
    later.metadata.glyphlab.fingerprint = "of a later release"
    other = stored(TEN)
    del other.metadata["glyphlab"]
    files = {TWO: nbformat.writes(later), LABS[3]: nbformat.writes(other), LABS[4]: nbformat.writes(later)[:900]}
    for lab, text in files.items():
        (tmp_path / f"{lab}.ipynb").write_text(text, encoding="utf-8")
    copy_labs(tmp_path)
    assert f"cannot be opened: {LABS[4]}" in news(tmp_path) and TWO not in news(tmp_path)
    said = "\n".join(update(tmp_path))
    assert "a later or a changed release" in said and "not the lab that its name says" in said
    assert all((tmp_path / f"{lab}.ipynb").read_text(encoding="utf-8") == files[lab] for lab in (TWO, LABS[3]))
    assert [path.read_text(encoding="utf-8") for path in tmp_path.glob("backups/*/*")] == [files[LABS[4]]]
    assert nbformat.read(tmp_path / f"{LABS[4]}.ipynb", 4) == notebook("lab", LABS[4])


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX limits")
def test_a_full_disk_leaves_no_half_file(glyphlab, tmp_path, monkeypatch):
    import resource

    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # Python would leave half a cache file

    def full_at(size):
        return {"code": 2, "preexec_fn": partial(resource.setrlimit, resource.RLIMIT_FSIZE, (size, size))}

    glyphlab("start", tmp_path, "--no-launch", **full_at(2000))
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []
    copy_labs(tmp_path)
    (path := tmp_path / f"{TWO}.ipynb").write_bytes(old := STORED.read(f"{TWO}.ipynb"))
    for size in (2000, len(old) + 1):  # while the backup is written, and then the notebook
        glyphlab("update", tmp_path, **full_at(size))
        assert path.read_bytes() == old and not list(tmp_path.rglob("*.part"))
    assert [path.read_bytes() for path in tmp_path.glob("backups/*/*")] == [old]


def test_ctrl_c_leaves_the_notebook_whole(tmp_path, monkeypatch):
    copy_labs(tmp_path)
    (path := tmp_path / f"{TWO}.ipynb").write_bytes(old := STORED.read(f"{TWO}.ipynb"))
    syncs = iter([None])

    def interrupted(descriptor):
        if next(syncs, True):
            raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupted)
    with pytest.raises(KeyboardInterrupt):
        list(update(tmp_path))
    assert path.read_bytes() == old and not list(tmp_path.rglob("*.part"))


def in_new_kernel(folder, code):
    return python(f"from glyphlab import check, progress\n{code}", folder)


def test_progress_outlives_the_kernel_but_not_the_notebook(tmp_path):
    in_new_kernel(tmp_path, "check('F4-value', 3 / 7)")
    assert list(tmp_path.iterdir()) == []  # not a work folder
    copy_labs(tmp_path)
    in_new_kernel(tmp_path, "check('F4-value', 3 / 7); check('F1', 1 / 2, 2 / 3, ..., ..., ...)")
    assert "Progress: 2.2 of 19" in in_new_kernel(tmp_path, "print(progress(10))")  # 1, and two fifths of 3
    (tmp_path / f"{TEN}.ipynb").rename(tmp_path / "first try.ipynb")
    copy_labs(tmp_path)
    assert "Progress: 0 of 19" in in_new_kernel(tmp_path, "print(progress(10))")


def test_progress_warns_of_a_blank_written_answer_in_the_notebook_at_hand(tmp_path, monkeypatch):
    copy_labs(tmp_path)
    monkeypatch.chdir(tmp_path)
    assert str(progress(10)).count("⚠") == 3
    mine = stored(TEN)
    answer(mine, "F4-fault").source = answer(notebook("lab", TEN), "F4-fault").source
    nbformat.write(mine, tmp_path / "mine.ipynb")
    monkeypatch.setenv("JPY_SESSION_NAME", str(tmp_path / "mine.ipynb"))
    assert [line[:21] for line in progress(10).lines if "⚠" in line] == ["⚠ F4, the explanation"]
