"""The marking server, what it shows, and the pages that come of it."""

import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from html import unescape
from http.client import HTTPConnection
from urllib.parse import urlsplit

import nbformat
import psutil
import pytest

from glyphlab.grading import reports
from glyphlab.grading.gradebook import Gradebook
from glyphlab.grading.marking import Marking
from glyphlab.grading.prose import line, to_html

from .handins import ISOLATION, LAB, HandIn, brief, by_student, change, mark_all

QUESTION = "F2-proof"


@contextmanager
def marking_server(out, port=0):
    """Yields the address that `glyphlab mark` prints, and its process."""
    command = [sys.executable, "-m", "glyphlab", "mark", out, "--no-browser", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http\S+", process.stdout.readline())[0], process
        finally:
            process.terminate()
            process.communicate()


@pytest.fixture
def marking(grade, tmp_path):
    def marking(*proofs):
        grade({f"valeada_{4101 + k}_70_lab.ipynb": brief(1, LAB, proof) for k, proof in enumerate(proofs)})
        return Marking(Gradebook(tmp_path / "out"))

    return marking


def text_of(html):
    return " ".join(unescape(re.sub("<[^>]*>", "", html)).split())


def test_the_server_answers_only_its_own_page(marking, tmp_path):
    marking("Proof.")
    with marking_server(tmp_path / "out") as (url, process):
        address = urlsplit(url)
        key = {"Authorization": f"Bearer {address.query.removeprefix('token=')}"}

        def status(path, headers, body=None):
            with closing(HTTPConnection(address.netloc)) as connection:
                connection.request("POST" if body else "GET", path, body, headers)
                return connection.getresponse().status

        body = json.dumps({"window": "w", "question": "", "answer": "", "move": "next"})
        assert status(f"/?{address.query}", {}) == status("/api/go", key, body) == 200
        assert status("/", {}) == status("/?token=%C3%A9", {}) == status("/api/go", {}, body) == 403
        for other in ({"Origin": "http://other.invalid"}, {"Origin": "null"}, {"Host": "other.invalid"}):
            assert status("/api/go", key | other, body) == status(f"/?{address.query}", other) == 403
        assert [status("/api/save", key, bad) for bad in ("{", "[]", body)] == [400] * 3
        assert {c.laddr.ip for c in psutil.Process(process.pid).net_connections() if c.status == "LISTEN"} == {
            "127.0.0.1"
        }


def test_markers_are_handed_different_answers_and_browsing_marks_nothing(marking):
    view = marking("One.", "Two.")
    first, second, third = (view.go(window, QUESTION, "", "next")["answer"] for window in "abc")
    assert {first["source"], second["source"]} == {"One.", "Two."} and third is None
    assert view.go("a", QUESTION, first["id"], 1)["answer"]["shared"]
    view.leave("a")
    assert view.go("c", QUESTION, "", "next")["answer"]["id"] == first["id"]
    assert not any(student.settled for student in view.book.students.values())


def test_a_save_on_top_of_another_is_refused(marking, tmp_path):
    one, other = marking("Proof."), Marking(Gradebook(tmp_path / "out"))
    (entry,) = one.questions[QUESTION]
    mine, theirs = change(entry, [0], "Mine."), change(entry, [1], "Theirs.")
    assert other.save("Bo", QUESTION, [theirs]) and not one.save("Al", QUESTION, [mine])
    shown = one.look("a", QUESTION, entry.id)["answer"]
    assert (shown["who"], shown["state"]) == ("Bo", theirs["now"])
    with pytest.raises(ValueError, match="not a mark"):
        one.save("Al", QUESTION, [change(entry, [17])])


def test_blank_answers_are_marked_at_once(marking, tmp_path):
    view = marking("", "Proof.", "")
    assert len(view.save("Al", QUESTION, view.blanks(QUESTION))) == 2
    reports.write(view.book)
    assert [row[QUESTION] for row in by_student(tmp_path / "out").values()] == ["0", "", "0"]


def test_reports_written_at_once_do_not_disturb_each_other(marking, tmp_path):
    marking("One.", "Two.")

    def work(place):
        view = Marking(Gradebook(tmp_path / "out"))
        for turn in range(20):
            view.save("ta", QUESTION, [change(view.questions[QUESTION][place], [0, 1][: turn % 3])])
            reports.write(view.book)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(work, (0, 1)))
    assert not list(tmp_path.glob("out/grades-edited*"))
    assert [row[QUESTION] for row in by_student(tmp_path / "out").values()] == ["1", "1"]


@pytest.mark.parametrize(
    "cell", ["Ada Vale", "Name: Ada V., in the Tuesday group of the second year", "x = 1 by Ada Vale, 4101"]
)
def test_names_stay_hidden(grade, tmp_path, cell):
    work = HandIn().add("right = 1")
    work.answer(QUESTION).source = ""
    work.add(cell, make=nbformat.v4.new_markdown_cell).add(cell, work.check("F1"), nbformat.v4.new_markdown_cell)
    work.answer("F4-fault").source += "\n\nAda Vale"
    grade({"valeada_4101_70_lab.ipynb": work.data})
    view = Marking(Gradebook(tmp_path / "out"))
    shown = json.dumps([view.go("w", question, "", "next") for question in view.questions])
    assert not re.search(r"(?i)\bada\b|vale\b|valeada|\b4101", shown)


@pytest.mark.parametrize(
    ("markdown", "shown"),
    [
        ("So\n$$\nD\n- J\n+ x\n$$\nholds.", "So D−J+x holds."),
        ("D = 2*i/(a+b) and J = i/(a+b-i), so D*(a+b) = 2*i", "D = 2*i/(a+b) and J = i/(a+b-i), so D*(a+b) = 2*i"),
        ("$a_1 < b_1$ and $ x $, if a<b then D>J", "a1<b1 and x, if a<b then D>J"),
        ("\\begin{aligned}a &= b \\\\ &\\le c\\end{aligned}", "a=b≤c"),
        ("It costs \\$5, and `$x$` is code.\n\n    $y$", "It costs $5, and $x$ is code. $y$"),
        ("*Very* **much** so<br>x<sup>2</sup>", "Very much sox2"),
        (r"$\def\a{\a\a}\a$ \ue000", r"$\def\a{\a\a}\a$ \ue000"),
    ],
)
def test_an_answer_reads_as_it_was_meant(markdown, shown):
    assert text_of(to_html(markdown)) == shown and "<li" not in to_html(markdown)


def test_an_answer_runs_and_loads_nothing():
    typed = r"""<script>x</script> [a](javascript:x) ![b](http://localhost/x) <b onclick=x>c</b> &#xe000;9&#xe001;
    $\href{javascript:x}{c} \text{<img src=x>} \style{color:red}{d} \color{"><a>}e$"""
    for html in (to_html(typed), line(typed)):
        assert "<math" in html and not re.search(r"<(script|a|img|b)\b|<[^>]* (href|style|on\w+)=", html)


def test_the_pages(glyphlab, tmp_path):
    out = tmp_path / "out"
    for name in ("ann", "bo", "cy"):
        HandIn().edit("F4", "> 0.5", ">= 0.5" if name != "cy" else "> 0.5").save(tmp_path / f"class/{name}.ipynb")
    glyphlab("grade", tmp_path / "class", "--out", out, *ISOLATION)
    mark_all(out, comment="Why is $i \\le a$?")
    html = (out / "feedback/ann.html").read_text(encoding="utf-8")
    page = text_of(html)
    assert "Total: 19 of 30" in page and "binary_mask_metrics(pred >= 0.5, target)" in page and "The overlap" in page
    assert (page.count("✓ Met"), page.count("✗ Missed")) == (3, 8) and "Why is i≤a?" in page and "$" not in page

    HandIn().edit(QUESTION, "The overlap", "Our overlap").save(tmp_path / "class/ann.ipynb")
    glyphlab("grade", tmp_path / "class", "--out", out, *ISOLATION)
    page = text_of((out / "feedback/ann.html").read_text(encoding="utf-8"))
    assert "No total yet" in page and "waiting to be marked again" in page and page.count("✓ Met") == 2
    page = text_of((out / "class.html").read_text(encoding="utf-8"))
    assert re.search(r"Section 6\.2, .{5,60} 1 of the 3 students made one mistake in “F4", page)
    assert "2 of the 2 answers marked so far missed" in page and "0 of 2 marked" in page


def test_rubric_lines_share_the_points(marking, tmp_path):
    view = marking("One.", "Two.")
    view.book.store.append("course", {"text": f"[points]\n{QUESTION} = 8"})
    view.save("ta", QUESTION, list(map(change, view.questions[QUESTION], ([0, 1, 2, 3], [2]))))
    reports.write(view.book)
    assert sorted(row[QUESTION] for row in by_student(tmp_path / "out").values()) == ["2", "8"]
