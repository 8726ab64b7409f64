"""Each mark reaches its own student, and each lab stands alone. All names are made up."""

import csv
from contextlib import closing

import pytest

from glyphlab.errors import InputError
from glyphlab.grading.filling import Choices, fill
from glyphlab.grading.gradebook import Gradebook
from glyphlab.grading.platforms import sender

from .handins import LAB, brief, by_student, mark_all, restore, rows

ONE, TWO = "01_masks_are_sets", "02_dice_and_iou"  # in lab 2, the first n answers earn 2, 4, 5 and 6 points
CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Lab (501)
"Vale, Ada",4101,102,ada,A,{}
"Orr, Ben",4102,S2,bo,A,{}
"Quill, Cy",102,S3,cy,A,{}
"""
MOODLE = """\
Identifier,Full name,Status,Grade,Maximum grade
Participant {},Ada Vale,Submitted,,6.00
Participant {},Ben Orr,Submitted,,6.00
"""
TEAMS = """\
Identifier,Full name,Status,Group,Grade,Maximum grade
Participant 11,Ada Vale,Submitted,Owls,,6.00
Participant 12,Ben Orr,Submitted,Owls,,6.00
Participant 13,Cy Quill,Submitted,Hawks,,6.00
Participant 14,Di Fenn,Submitted,Hawks,,6.00
"""


@pytest.fixture
def export(tmp_path):
    def export(sheet=CANVAS, **choices):
        """The marks in the filled sheet, and the summary."""
        platform, filled = "canvas" if sheet.startswith("Student") else "moodle", tmp_path / "filled.csv"
        (tmp_path / "sheet.csv").write_text(sheet.replace("{}", ""), encoding="utf-8")
        filled.unlink(missing_ok=True)
        with closing(Gradebook(tmp_path / "out")) as book:
            said = fill(platform, book, tmp_path / "sheet.csv", filled, Choices(**choices))
        lines = list(csv.reader(filled.read_text(encoding="utf-8").splitlines()))[1:]
        return [line[-1 if platform == "canvas" else -2] for line in lines], said

    return export


def moodle(name, number):
    return f"{name}_{number}_assignsubmission_file/lab.ipynb"


def scores(tmp_path, lab):
    return {
        row["student"]: (row["status"], row["auto_points"]) for row in rows(tmp_path / "out") if row["notebook"] == lab
    }


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("müllerjo_12_345_10_tasks_f1_f5.ipynb", ("canvas", "müllerjo", "12", "345", False)),
        ("leeann_LATE_12_345_lab (1).ipynb", ("canvas", "leeann", "12", "345", True)),
        ("team_2_4101_7001_00_start_here.ipynb", ("canvas", "team_2", "4101", "7001", False)),
        ("_4102_7002_00_start_here.ipynb", ("canvas", "", "4102", "7002", False)),
        ("anon_4103_7003_00_start_here.ipynb", ("canvas", "anon", "4103", "7003", False)),
        ("vale_ada4101_question_880_7001_00_start_here.ipynb", ("canvas", "vale_ada", "4101", "7001", False)),
        ("orrben_4102_text.html", ("canvas", "orrben", "4102", "", False)),
        ("quillcy_LATE_4103_link.html", ("canvas", "quillcy", "4103", "", True)),
        ("LATE_anon_aB3x9_345_10_tasks.ipynb", ("anonymous", "anon", "aB3x9", "345", True)),
        ("Ann Lee_77_assignsubmission_file_/lab.ipynb", ("moodle", "Ann Lee", "77", "", False)),
        ("Ann Lee_77_assignsubmission_file/10_1_2_lab.ipynb", ("moodle", "Ann Lee", "77", "", False)),
        ("Ann Lee_77_assignsubmission_file_10_tasks.ipynb", ("moodle", "Ann Lee", "77", "", False)),
        ("smith_101_02_dice_and_iou.ipynb", ("", "smith_101", "", "", False)),
        ("smith_101_10_tasks_f1_f5.ipynb", ("", "smith_101", "", "", False)),
        ("ann/lab_1_2_x.ipynb", ("", "ann", "", "", False)),
        ("ann.lee.ipynb", ("", "ann.lee", "", "", False)),
    ],
)
def test_whose_file_it_is(path, expected):
    handin = sender(path)[0]
    assert (handin.platform, handin.label, handin.number, handin.attachment, handin.late) == expected


def test_a_text_entry_is_matched_and_needs_review(grade, export):
    grade(
        {"vale_ada4101_question_8_70_lab.ipynb": brief(4), "orrben_4102_text.html": "", "_102_71_lab.ipynb": brief(1)}
    )
    marks, said = export()
    assert marks == ["6", "", "2"] and "Need review: orrben_4102" in said


@pytest.mark.parametrize(
    "sheet", [TEAMS, TEAMS.replace("Full name,Status,Group", "Name,Status,Gruppe").replace("Identifier", "ID")]
)
def test_every_member_of_a_moodle_group_gets_its_mark(grade, export, sheet):
    grade({moodle("Owls", 13): brief(4), moodle("Hawks", 12): brief(1)})
    assert export(sheet)[0] == ["6", "6", "2", "2"]


def test_a_group_is_never_taken_for_a_participant(grade, export):
    grade({moodle("Owls", 11): brief(4), moodle("Hawks-Cy Quill", 13): brief(1)})
    marks, said = export(MOODLE.format(11, 12))
    assert marks == ["", ""] and "Owls_11 (could be Ada Vale (11))" in said
    assert export(TEAMS.replace("Owls", "Larks"))[0] == ["", "", "2", ""]


def test_a_renamed_student_is_still_one(grade, export, tmp_path):
    grade({"valeada_4101_7001_lab.ipynb": brief(0, LAB, "Proof.")})
    mark_all(tmp_path / "out")
    said = grade({"marshada_LATE_4101_7009_lab.ipynb": brief(1, LAB, "Proof.")})
    assert f"marshada_4101, {LAB}: 0 → 3 (F1 0 → 3)" in said and export()[0] == ["6", "", ""]
    assert [page.name for page in (tmp_path / "out/feedback").iterdir()] == ["marshada_4101.html"]
    grade({"valeada_4101_7001_lab.ipynb": brief(0, LAB, "Proof.")})  # the older download again
    assert export()[0] == ["6", "", ""]
    with closing(Gradebook(tmp_path / "out")) as book:
        (student,) = book.students.values()
        assert [(r.handin.attachment, r.handin.late) for r in student.history if r.counts] == [
            ("7001", False),
            ("7009", True),
        ]
        assert book.store.blob(student.history[0].handin.notebook).decode() == brief(0, LAB, "Proof.")


def test_a_student_of_format_1_is_found_by_id(grade, export, tmp_path):
    restore(
        tmp_path / "out",
        1,
        lambda sql: sql.replace("answered-1", "valeada_4101").replace('"platform_id": ""', '"platform_id": "4101"'),
    )
    assert export()[0] == ["22", "", ""]
    grade({"marshada_4101_7009_lab.ipynb": brief(1, LAB)})
    assert [(row["student"], row["manual_points"]) for row in rows(tmp_path / "out")] == [("marshada_4101", "3")]


@pytest.mark.parametrize(
    "names",
    [["102"], ["smith_4101_02_dice_and_iou"], ["Bo", "bo"], ["ada", "valeada_4101_70_lab"], ["orrben_4101_70_lab"]],
)
def test_a_match_that_could_mean_two_people_is_not_written(grade, export, names):
    grade({f"{name}.ipynb": brief(right) for right, name in enumerate(names)})
    marks, said = export()
    assert marks == ["", "", ""] and said.count("could be") == len(names) and "Ambiguous" in said


def test_a_folder_of_ones_own_is_matched_by_id_login_or_name(grade, export):
    grade({"4101.ipynb": brief(1), "BO.ipynb": brief(2), "Quill, Cy/lab.ipynb": brief(3)})
    assert export()[0] == ["2", "4", "5"]


def test_canvas_groups_and_anonymous_work_say_what_canvas_needs(grade, export, tmp_path):
    grade({"anon_aB3xZ_7001_lab.ipynb": brief(1, LAB, "Proof.")})
    mark_all(tmp_path / "out")
    assert "grades are posted" in export()[1]
    grade({"projectgroup1_4101_7001_lab.ipynb": brief(1, LAB, "Proof.")})
    marks, said = export()
    assert (
        marks == ["6", "", ""]
        and "individually" in said
        and list(by_student(tmp_path / "out")) == ["projectgroup1_4101"]
    )


def test_another_value_in_the_sheet_is_kept_and_listed(grade, export):
    grade({"a_4101_70_lab.ipynb": brief(4), "b_4102_71_lab.ipynb": brief(4), "c_102_72_lab.ipynb": brief(4)})
    marks, said = export(CANVAS.format("EX", "5", "6.00"))
    assert marks == ["EX", "5", "6.00"] and "Vale, Ada (4101) has EX, ours is 6; Orr, Ben (4102) has 5" in said
    marks, said = export(CANVAS.format("EX", "5", "6.00"), overwrite=True)
    assert marks == ["6", "6", "6.00"] and "Replaced: Vale" in said


@pytest.mark.parametrize("header", ["Grade,Scale", "Bewertung,Skala"])
def test_a_moodle_scale_stops(grade, export, header):
    grade({moodle("Ada Vale", 11): brief(4)})
    with pytest.raises(InputError, match="scale"):
        export(MOODLE.format(11, 12).replace("Grade,Maximum grade", header).replace("6.00", '"Fail\nPass"'))


def test_moodle_numbers_differ_between_assignments(grade, export, tmp_path):
    grade({moodle("Ada Vale", 11): brief(0, ONE), moodle("Ben Orr", 12): brief(9, ONE)})
    grade({moodle("Ada Vale", 12): brief(4), moodle("Ben Orr", 11): brief(1)})
    assert [row["student"] for row in rows(tmp_path / "out")] == ["Ada Vale_11"] * 2 + ["Ben Orr_12"] * 2
    assert export(MOODLE.format(12, 11), lab="2")[0] == ["6", "2"]
    assert export(MOODLE.format(11, 12), lab="1", scale=True)[0] == ["0", "6"]


def test_moodle_namesakes_are_not_linked(grade, tmp_path):
    grade({moodle("Ada Vale", 11): brief(0, ONE), moodle("Ada Vale", 12): brief(9, ONE)})
    assert "Ambiguous" in grade({moodle("Ada Vale", 21): brief(4)})
    assert len(by_student(tmp_path / "out")) == 3


@pytest.mark.parametrize("chosen", [(), (TWO,)])
def test_a_stray_file_replaces_nothing_until_the_instructor_chooses(grade, export, tmp_path, chosen):
    grade({"a_4101_70_lab.ipynb": brief(9, ONE), "b_4102_71_lab.ipynb": "{", "c_102_72_lab.ipynb": brief(9, ONE)})
    week_1, sheet = scores(tmp_path, ONE), export()[0]
    stray = {"a_4101_80_lab.ipynb": brief(0, ONE)}
    for _ in range(2):
        said = grade(stray | {"b_4102_81_lab.ipynb": brief(4), "c_102_82_lab.ipynb": "{"}, *chosen)
        assert "a_4101_80_lab.ipynb would get 0" in said and "changed:" not in said
        assert (
            scores(tmp_path, ONE) == week_1 and export(lab="01")[0] == sheet and week_1["b_4102"][0] == "needs-review"
        )
        assert scores(tmp_path, TWO) == {
            "a_4101": ("needs-review", ""),
            "b_4102": ("graded", "6"),
            "c_102": ("needs-review", ""),
        }
    assert "→ 0" in grade(stray | {"b_4102_81_lab.ipynb": brief(4), "c_102_82_lab.ipynb": "{"}, ONE)
    assert scores(tmp_path, ONE) == week_1 | {"a_4101": ("graded", "0")}


def test_an_old_download_does_not_undo_a_mended_file(grade, tmp_path):
    download = {"ann.ipynb": brief(1), "bo.ipynb": "{", "cy.ipynb": brief(1)}
    grade(download)
    grade({"ann.ipynb": brief(4), "bo.ipynb": brief(4)}, name="mended.zip")
    grade(download)
    assert [score for _, score in scores(tmp_path, TWO).values()] == ["6", "6", "2"]


def test_a_folder_with_several_labs_for_each_student(grade, tmp_path):
    work = {f"{name}/{lab}.ipynb": brief(0, lab) for name in ("ann", "bo", "cy") for lab in (ONE, TWO)}
    grade(work | {"ann/extra.ipynb": brief(0, LAB)})
    said = grade(work | {"ann/extra.ipynb": brief(1, LAB), f"bo/{TWO}.ipynb": brief(1), f"cy/{ONE}.ipynb": "{"})
    assert "3 mark(s) changed" in said and scores(tmp_path, LAB) == {"ann": ("graded", "3")}
    assert [row["student"] + row["notebook"] for row in rows(tmp_path / "out") if row["status"] != "graded"] == [
        f"cy{ONE}"
    ]


def test_two_identical_files_are_one(grade, tmp_path):
    grade({"a_1_70_lab.ipynb": brief(4), "a_1_71_lab-1.ipynb": brief(4)})
    assert scores(tmp_path, TWO) == {"a_1": ("graded", "6")}


def test_two_labs_on_one_sheet_stop(glyphlab):
    assert (
        "one --lab"
        in glyphlab(*["export", "canvas", "a", "b", "--out", "c", "--lab", "02", "--lab", "05"], code=2).stderr
    )
