"""Adjustments, lateness, totals, edited tables and assistants' copies."""

import csv
import io
import re
import shlex
import shutil
import zipfile
from contextlib import closing

import nbformat
import pytest

from glyphlab.course.reading import read_notebook, written_answers
from glyphlab.errors import InputError
from glyphlab.grading import batch, decisions, lookup, merging, reports
from glyphlab.grading.gradebook import Gradebook
from glyphlab.grading.limits import Limits
from glyphlab.grading.marking import Marking, by_hidden_id

from .handins import LAB, brief, by_student, change, mark_all, read_csv, rows

ADA, BEN = "valeada_101", "orrben_102"
RULE = "[deadlines]\n2 = 2026-03-10 12:00:00\n[late]\nper_day = 10\nmost = 25\ngrace_minutes = 5\n"
SHEET = 'Student,ID,Section,Lab (1)\n"Vale, Ada",101,A,\n"Orr, Ben",102,A,\n'


@pytest.fixture
def run(glyphlab, tmp_path):
    def run(line, code=0):
        done = glyphlab(*shlex.split(line), cwd=tmp_path, code=code)
        return done.stderr if code else done.stdout

    (tmp_path / "sheet.csv").write_text(SHEET)
    return run


@pytest.fixture
def two(grade):
    """Lab 2, where Ada has 2 of 6 and Ben 4."""
    return grade({f"{ADA}_7_lab.ipynb": brief(1), f"{BEN}_8_lab.ipynb": brief(2)})


def column(out, *names):
    return {student: tuple(row[name] for name in names) for student, row in by_student(out).items()}


def totals_of(out):
    return {row["student"]: row["total"] for row in read_csv(out / "totals.csv")}


def act(out, student, **form):
    with closing(Gradebook(out)) as book:
        id, found = next(item for item in by_hidden_id(book).items() if item[1].name == student)
        seen = f"{found.changed_at} {book.latest_course}"
        lookup.act(book, {"id": id, "seen": seen, "who": "me", "value": "", "reason": "Why"} | form)
        reports.write(book)


def test_an_adjustment_is_shown_flagged_kept_and_undone(two, grade, run, tmp_path):
    out = tmp_path / "out"
    assert "dice: 0 → 1.5 of 2" in run("adjust out 'ada  VALE' Dice 1,5 --reason '<b>Nearly</b>'")
    grade({f"{ADA}_7_lab.ipynb": brief(1), f"{BEN}_8_lab.ipynb": brief(2)})
    assert column(out, "status", "total") == {ADA: ("graded", "3.5"), BEN: ("graded", "4")}
    assert "&lt;b&gt;Nearly" in (out / f"feedback/{ADA}.html").read_text("utf-8")

    assert "dice to adjust again" in grade({f"{ADA}_9_lab.ipynb": brief(3)})
    assert column(out, "status", "total")[ADA] == ("needs-review", "")
    act(out, ADA, do="keep", topic="points", of="dice")
    assert column(out, "status", "total")[ADA] == ("graded", "4.5")
    (tmp_path / "course.toml").write_text("[points]\ndice = 4")
    assert f"{ADA}, 02_dice_and_iou: 4.5 of 6 → 6 of 8" in run("export history out")
    assert "gave 3 point(s)" in (tmp_path / "history.csv").read_text("utf-8")
    assert "dice: 3 → 4 of 4" in run("adjust out 101 dice --undo")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("'Ada Vail' iou 1 --reason r", f"The nearest is '{ADA}'"),
        ("101 dise 1 --reason r", "The nearest is 'dice'"),
        ("101 dice 20 --reason r", "from 0 to 2"),
        ("101 dice +1 --reason r", "Give the new points"),
        ("101 dice 1", "Give a reason"),
        ("101 dice --undo", "no adjustment"),
        ("101 F3 1 --reason r", "Adjust the whole lab: 10"),
        ("101 2 --days-late 1 --reason r", "no deadline"),
    ],
)
def test_a_doubtful_adjustment_is_refused(two, run, tmp_path, line, said):
    assert said in run(f"adjust out {line}", code=2)
    assert column(tmp_path / "out", "total")[ADA] == ("2",)


def test_a_name_that_two_share_is_refused(grade, tmp_path):
    grade({f"Ada Vale_{n}_assignsubmission_file/lab.ipynb": brief(n) for n in (1, 2)})
    with closing(Gradebook(tmp_path / "out")) as book, pytest.raises(InputError, match="Ada Vale_1, Ada Vale_2"):
        book.find("Ada Vale")


def test_the_chosen_hand_in_counts_until_another_comes(grade, tmp_path):
    out, files = tmp_path / "out", {"ada/a.ipynb": brief(1), "ada/b.ipynb": brief(3), "ben/a.ipynb": b"{"}
    grade(files)
    with closing(Gradebook(out)) as book:
        chosen = book.find("ada").hand_ins("02_dice_and_iou")[1].handin.notebook
    act(out, "ada", do="file", of="02_dice_and_iou", value=chosen)
    act(out, "ben", do="points", of="02_dice_and_iou", value="1")
    assert "→" not in grade(files)
    assert column(out, "status", "total") == {"ada": ("graded", "5"), "ben": ("graded", "1")}
    assert by_student(out)["ada"]["note"] == ""
    grade({"ada/c.ipynb": brief(2), "ben/a.ipynb": brief(4)})
    assert column(out, "status", "total") == {"ada": ("graded", "4"), "ben": ("needs-review", "")}
    with pytest.raises(InputError, match="has changed since you opened it"):
        act(out, "ben", do="points", of="02_dice_and_iou", value="1", seen="0 0")


def dated(tmp_path, dates, course=RULE, handed_in=""):
    """Grades a download of full marks, with a date in March 2026 for each file."""
    (tmp_path / "course.toml").write_text(course)
    with zipfile.ZipFile(tmp_path / "download.zip", "w") as archive:
        for name, date in dates.items():
            archive.writestr(zipfile.ZipInfo(f"{name}.ipynb", (2026, 3, *date, 0)), brief(4))
    said = batch.grade(tmp_path / "download.zip", tmp_path / "out", Limits(isolated=False), 1, handed_in=handed_in)
    return said, [(row["days_late"], row["total"]) for row in rows(tmp_path / "out")]


def test_a_files_own_date_sets_the_penalty_and_a_later_copy_does_not(grade, tmp_path):
    dates = {"a": (10, 12, 5), "b": (10, 12, 9), "c": (11, 12, 0), "d": (11, 12, 6), "e": (20, 0, 0), "f": (21, 0, 0)}
    course = f"{RULE}[extensions]\nF = {{ 2 = 2026-03-20 }}"
    expected = [("0", "6"), ("1", "5.4"), ("1", "5.4"), ("2", "4.8"), ("10", "4.5"), ("0", "6")]
    assert dated(tmp_path, dates, course)[1] == expected
    assert dated(tmp_path, dict.fromkeys(dates, (30, 0, 0)), course)[1] == expected


def test_a_downloads_date_takes_no_points(grade, tmp_path):
    said, found = dated(tmp_path, dict.fromkeys("abc", (15, 9, 0)))
    assert found == [("", "")] * 3 and "--handed-in" in said
    assert dated(tmp_path, dict.fromkeys("abc", (15, 9, 0)), handed_in="2026-03-10 11:00")[1] == [("0", "6")] * 3


def test_canvas_says_who_is_late_and_a_misspelt_extension_costs_nothing(grade, tmp_path):
    dates = {
        "ann_1_7_x": (15, 9, 0),
        "bo_LATE_2_8_x": (15, 9, 0),
        "cy_LATE_3_9_x": (15, 9, 0),
        "dora_LATE_4_6_x": (12, 0, 0),
    }
    said, found = dated(tmp_path, dates, f"{RULE}[extensions]\n3 = {{ 2 = 2026-03-15 }}\nDorra = {{ 2 = 2026-03-15 }}")
    assert found == [("0", "6"), ("", ""), ("0", "6"), ("", "")]
    assert "No student is called 'Dorra'. The nearest is 'dora_4'" in said


def test_the_total_waits_for_what_is_not_known(grade, run, tmp_path):
    grade({f"{name}.ipynb": brief(2) for name in "abcde"})  # 4 of 6
    grade({"a.ipynb": brief(1, LAB), "b.ipynb": brief(0, LAB)})  # 3 and 0 of 30
    course = "[deadlines]\n10 = 2026-01-01\n[extensions]\nc = { 10 = 'excused' }\nd = { 10 = 2999-01-01 }"
    (tmp_path / "course.toml").write_text(course)
    for key in ("F2-proof", "F4-fault", "F5-protocol"):
        run(f"adjust out a {key} 2 --reason r")
    # (4 + 3 + 6) / 36, and 4 / 36
    assert list(totals_of(tmp_path / "out").values()) == ["36.11", "", "66.67", "", "11.11"]
    run("adjust out e 10 14 --reason 'An oral exam'")
    assert "e,66.67,46.67,50," in (tmp_path / "out/totals.csv").read_text()


def test_the_course_is_followed_from_anywhere_and_kept_when_its_file_is_gone(two, glyphlab, run, tmp_path):
    (tmp_path / "mine.toml").write_text("[points]\niou = 10")
    run("adjust out 102 dice 0 --reason r --course mine.toml")
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (elsewhere / "course.toml").write_text("[points]\niou = 1")
    (tmp_path / "mine.toml").rename(tmp_path / "gone")
    assert "copy of it holds" in glyphlab("export", "history", tmp_path / "out", cwd=elsewhere).stdout
    assert column(tmp_path / "out", "total") == {ADA: ("10",), BEN: ("10",)}


def worksheet(path, when="Monday, 9 March 2026, 9:00 AM", **groups):
    header = "Identifier,Full name,Group,Grade,Maximum grade,Last modified (submission)"
    lines = [f'Participant {n},{name} Vale,{group},,6,"{when}"' for n, (name, group) in enumerate(groups.items(), 1)]
    path.write_text("\n".join([header, *lines]))
    return str(path)


def test_each_of_a_students_files_keeps_its_own_time(grade, tmp_path):
    (tmp_path / "course.toml").write_text(RULE)

    def download(right, day, when):
        with zipfile.ZipFile(path := tmp_path / f"{right}.zip", "w") as archive:
            name = "Ada Vale_1_assignsubmission_file/lab.ipynb"
            archive.writestr(zipfile.ZipInfo(name, (2026, 3, day, 0, 0, 0)), brief(right))
        sheet = worksheet(tmp_path / "sheet.csv", f"March {when}, 2026, 9:00 AM", Ada="")
        batch.grade(path, tmp_path / "out", Limits(isolated=False), 1, handed_in=sheet)
        return column(tmp_path / "out", "days_late", "total")["Ada Vale_1"]

    assert download(2, 15, 9) == ("0", "4")
    assert download(4, 25, 20) == download(2, 15, 9) == download(2, 15, 20) == download(1, 12, 8) == ("10", "4.5")
    with closing(Gradebook(tmp_path / "out")) as book:
        first = book.find("1").history[0].handin.notebook
    act(tmp_path / "out", "Ada Vale_1", do="file", of="02_dice_and_iou", value=first)
    assert download(4, 25, 20) == ("0", "4")


def test_a_mended_file_is_not_late_on_its_date_alone(grade, tmp_path):
    (tmp_path / "course.toml").write_text(RULE)
    grade({"a.ipynb": b"{", "b.ipynb": brief(4)})
    assert dated(tmp_path, {"a": (20, 0, 0), "b": (1, 0, 0)})[1][0] == ("", "")


def test_days_that_were_set_can_be_undone(grade, run, tmp_path):
    dated(tmp_path, {"a": (11, 0, 0), "b": (1, 0, 0)})
    assert "on time. The mark for lab 02 is 6 of 6" in run("adjust out a 2 --days-late 0 --reason Ill")
    assert "1 day(s) late. The mark for lab 02 is 5.4 of 6" in run("adjust out a 2 --undo")


def test_a_moodle_groups_mark_reaches_its_members_totals(grade, run, tmp_path):
    alone = {"Ada Vale_1": 4, "Ben Vale_2": 2, "Di Vale_4": 1}
    grade({f"{name}_assignsubmission_file/lab.ipynb": brief(right, "04_empty_masks") for name, right in alone.items()})
    grade({"Owls_1_assignsubmission_file/lab.ipynb": brief(2)})  # 4 of 6, beside 7, 3 and 2 of 7
    assert set(totals_of(tmp_path / "out").values()) == {""}
    worksheet(tmp_path / "sheet.csv", Ada="Owls", Ben="Owls", Cy="Owls", Di="")
    run("adjust out 'Ben Vale' 2 1 --reason r")
    run("export moodle out sheet.csv --lab 2 --out lab.csv")
    assert totals_of(tmp_path / "out")["Cy Vale"] == ""  # Di, who has only lab 4, might be Cy
    run("adjust out 'Di Vale' 2 0 --reason r")
    run("export moodle out sheet.csv --total --scale --out total.csv")
    marks = [re.findall(r",([\d.]*),6,", (tmp_path / name).read_text()) for name in ("lab.csv", "total.csv")]
    assert marks[0] == ["4", "1", "4", ""] and marks[1] == [f"{6 * points / 13:.2f}" for points in (11, 4, 4, 2)]


def test_no_zero_is_counted_for_one_whose_work_may_be_there(grade, tmp_path):
    grade({f"{name}_7_lab.ipynb": brief(4) for name in (ADA, BEN, "cy_103")})
    grade({"owls_101_8_lab.ipynb": brief(4, "04_empty_masks"), "cy_103_9_lab.ipynb": brief(4, "04_empty_masks")})
    assert totals_of(tmp_path / "out") == {"cy_103": "100", BEN: "", "owls_101": "100"}


def test_a_name_typed_otherwise_next_week_is_one_student(grade, tmp_path):
    grade({"Ada Vale.ipynb": brief(4)})
    for _ in range(2):
        grade({"ada_vale.ipynb": brief(4, "04_empty_masks")})
    assert totals_of(tmp_path / "out") == {"ada_vale": "100"}


def test_a_question_is_read_later_and_another_rubric_needs_new_marks(grade, run, tmp_path):
    notebook = nbformat.reads(brief(4), 4)
    notebook.cells.append(nbformat.v4.new_markdown_cell("**Your answer (why)**\n\nBecause."))
    grade({"ada.ipynb": nbformat.writes(notebook), "ben.ipynb": brief(2)})
    course = "[questions.why]\nlab = 2\ntask = 'Why?'\npoints = 3\nrubric = ['a', 'b']"
    (tmp_path / "course.toml").write_text(course)
    run("export history out --out 1.csv")
    mark_all(tmp_path / "out")
    assert column(tmp_path / "out", "total") == {"ada": ("7.5",), "ben": ("6",)}  # 6 + 3/2, and 4/6 of 9
    (tmp_path / "course.toml").write_text(course.replace("'b'", "'b', 'c'"))
    run("export history out --out 2.csv")
    assert column(tmp_path / "out", "total")["ada"] == ("",)


def resaved(path, edit):
    """As a spreadsheet with decimal commas would."""
    edit(table := read_csv(path))
    lines = [[re.sub(r"^(\d+)$", r"\1,0", cell) for cell in row.values()] for row in reversed(table)]
    with open(path, "w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows([table[0], *lines])


def test_an_edited_table_stops_exports_until_its_lines_are_run(two, grade, run, tmp_path):
    out = tmp_path / "out"
    resaved(out / "grades.csv", lambda table: None)
    run("export canvas out sheet.csv --out first.csv")

    def edit(table):
        table[1] |= {"dice": "1,5", "auto_points": "3,5", "note": "It's $(fine)"}
        table[0] |= {"auto_points": "5"}

    resaved(out / "grades.csv", edit)
    grade({f"{ADA}_7_lab.ipynb": brief(1)})  # which rewrites the table
    run("export feedback out", code=2)
    lines = re.findall("^glyphlab (.*)", run("export canvas out sheet.csv --out filled.csv", code=2), re.M)
    assert not (tmp_path / "filled.csv").exists() and not (tmp_path / "feedback.zip").exists()
    assert [shlex.split(line)[2:] for line in lines] == [
        [ADA, "dice", "1.5", "--reason", "It's $(fine)"],
        [BEN, "02", "5", "--reason", "Corrected by your instructor"],
    ]
    for line in lines:
        run(line)
    run("export canvas out sheet.csv --out filled.csv")
    assert re.findall(r"A,(.*)", (tmp_path / "filled.csv").read_text()) == ["3.5", "5"]

    (out / "totals.csv").write_text((out / "totals.csv").read_text().replace("58.33,\n", "60,\n"))
    assert "total '60'" in run("export feedback out", code=2)
    next(out.glob("totals-edited-*")).unlink()
    run("export feedback out")


def test_copies_of_the_folder_merge_in_any_order_and_as_often_as_one_likes(grade, tmp_path):
    grade({f"{name}.ipynb": brief(7, LAB, f"By {name}.") for name in "abc"})
    for copy in ("one", "two"):
        shutil.copytree(tmp_path / "out", tmp_path / copy)

    def tick(folder, **ticks):
        with closing(Gradebook(tmp_path / folder)) as book:
            marking = Marking(book)
            entries = {entry.student.name: entry for entry in marking.questions["F2-proof"]}
            marking.save(folder, "F2-proof", [change(entries[name], [*range(n)]) for name, n in ticks.items()])

    def merge(into, copy):
        with closing(Gradebook(tmp_path / into)) as book:
            said = merging.merge(book, tmp_path / copy)
            reports.write(book)
        return re.findall(r"\d+(?= mark| conflict)", said), [
            (r["F2-proof"], r["status"][0]) for r in rows(tmp_path / into)
        ]

    tick("one", a=1, b=2, c=4)
    tick("two", b=2, c=3)
    assert merge("out", "one") == (["3", "0"], [("1", "g"), ("2", "g"), ("4", "g")])
    assert merge("out", "two/grading.sqlite") == (["0", "1"], [("1", "g"), ("2", "g"), ("4", "n")])
    assert merge("out", "two")[0] == ["0", "0"]
    act(tmp_path / "out", "c", do="conflict", topic="mark", of="F2-proof", value="theirs")
    tick("one", a=0)
    with closing(Gradebook(tmp_path / "one")) as book:
        decisions.adjust(book, book.find("b"), "F2-proof", "0.5", "Why")
    final = [("0", "g"), ("0.5", "g"), ("3", "g")]
    assert merge("out", "one") == (["2", "0"], final)
    assert merge("one", "out")[1] == merge("two", "out")[1] == final
    Gradebook(tmp_path / "other", create=True).close()
    with pytest.raises(InputError, match="not a copy"):
        merge("out", "other")


def test_a_marked_notebook_keeps_text_as_text_and_can_be_handed_in_again(grade, run, tmp_path):
    with zipfile.ZipFile(own := io.BytesIO(), "w") as archive:
        archive.writestr("lab.ipynb", brief(7, LAB, "Zipped."))
    files = {"team_2_LATE_101_700_link.ipynb": brief(7, LAB, "Mine."), f"{BEN}_8_work.zip": own.getvalue()}
    grade(files | {"cy_103_9_lab.ipynb": b"{"})
    mark_all(tmp_path / "out", comment="<script>x</script>\n\n# *a* [b](c)")
    assert "Need review: cy_103" in run("export feedback out")
    archive = zipfile.ZipFile(tmp_path / "feedback.zip")
    assert archive.namelist() == [f"{BEN}_8_feedback.zip", "team_101_700_feedback.ipynb"]
    assert zipfile.ZipFile(archive.open(archive.namelist()[0])).namelist() == [f"{LAB}.ipynb"]
    data = archive.read("team_101_700_feedback.ipynb")
    assert b"&lt;script&gt;x&lt;/script&gt;&#10;&#10;# *a*" in data and b"<script" not in data
    assert written_answers(LAB, read_notebook("", data).cells) == {
        "F2-proof": "Mine.",
        "F4-fault": "",
        "F5-protocol": "",
    }


@pytest.mark.parametrize("last", ["Feedback comments", "Feedback als Kommentar"])
def test_moodles_comments_are_filled_but_never_replaced(grade, run, tmp_path, last):
    grade({f"{name}_assignsubmission_file/lab.ipynb": brief(1) for name in ("Ada Vale_11", "Ben Orr_12")})
    run("adjust out 11 dice 1 --reason '=é<i>'")
    english, theirs = last.endswith("s"), "Well done" if last.endswith("s") else ""
    header = "Identifier,Full name,Status,Grade,Maximum grade" if english else "ID,Name,Status,Bewertung,Bestwertung"
    people = [
        f"Participant {who},,,6.00,Yes,-,-,{said}"
        for who, said in [("11,Ada Vale", "GlyphLab: old"), ("12,Ben Orr", theirs)]
    ]
    (tmp_path / "sheet.csv").write_text("\n".join([f"{header},a,b,c,{last}", *people]))
    run("export moodle out sheet.csv --out filled.csv")
    ada, ben = (row[last] for row in read_csv(tmp_path / "filled.csv"))
    assert ada.startswith("GlyphLab") and "1 of 2. =&#233;&lt;i&gt;" in ada and "old" not in ada
    assert ben == theirs if english else ben.startswith("GlyphLab")
