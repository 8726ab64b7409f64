"""The marking page in real Chromium, with two windows."""

import re
import sqlite3
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from ..jupyterlab import browser_page, needs_chromium
from .handins import LAB, brief, by_student
from .test_marking import QUESTION, marking_server

pytestmark = needs_chromium


@pytest.fixture(scope="module")
def browser():
    with browser_page() as page:
        yield page.context.browser


@pytest.fixture
def window(browser):
    """Opens a window as a named marker. No script on the page may fail."""
    errors, pages = [], []

    def window(url, who):
        pages.append(page := browser.new_page())
        page.on("pageerror", lambda error: errors.append(error))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(url)
        page.get_by_label("Marker").fill(who)
        page.keyboard.press("Escape")
        expect(page.locator("#answer")).to_be_visible()
        return page

    yield window
    [page.close() for page in pages]
    assert not errors


def proofs(**texts):
    return {f"{name}.ipynb": brief(1, LAB, text) for name, text in texts.items()}


def press(page, *keys):
    """Waits after each key until the page has dealt with it."""
    for key in keys:
        page.keyboard.press(key)
        page.wait_for_function("() => !moving && (!dirty() || alarm)")


def says(page, place, words):
    expect(page.locator(place)).to_contain_text(words)


def marks(out):
    return {name: row[QUESTION] for name, row in by_student(out).items()}


def test_one_marker_at_the_keyboard(grade, window, tmp_path):
    markup = '<script>window.ran = 1</script><img src=x onerror="window.ran = 1"> [x](javascript:window.ran=1)'
    grade(proofs(zelda=rf"Since $i \le a$. {markup}", yuri=rf"As $i \le b$. {markup}", xena="", wim=""))
    with marking_server(tmp_path / "out") as (url, _):
        page = window(url, "Al")
        page.get_by_text("Give 0 to all 2 blank answers").click()
        says(page, "#questions", "2 of 4 marked")
        press(page, "u")
        says(page, "#questions button >> nth=0", "0 of 4 marked")
        page.get_by_text("Give 0 to all 2 blank answers").click()
        says(page, "#news", "2 blank")
        press(page, "Enter")
        answer = page.locator("#answer")
        says(page, "#answer", "<script>")
        assert answer.locator("math").count() == 1 and answer.locator("script, img, a").count() == 0
        assert page.evaluate("window.ran") is None and not re.search("zelda|yuri", page.content())
        first = "zelda" if "Since" in answer.inner_text() else "yuri"
        press(page, "s", "a", "x", "1", "2", "3", "u", "c")
        says(page, "#source", r"$i \le")
        page.keyboard.type("Say why 1 is 0.")
        page.get_by_text("Next to mark").dblclick()
        says(page, "#points", "Not marked")
        press(page, "ArrowRight", "ArrowLeft", "r", "Enter", "Escape")
        expect(page.get_by_label("Comment")).to_have_value("Say why 1 is 0.")
        press(page, "b", "b", "b")
        says(page, "#points", "2 of")
    assert marks(tmp_path / "out") == {"zelda": "", "yuri": "", "xena": "0", "wim": "0"} | {first: "2"}
    assert "Say why 1 is 0." in (tmp_path / f"out/feedback/{first}.html").read_text(encoding="utf-8")


def test_two_windows_through_a_regrade_and_a_restart(grade, window, tmp_path):
    out, texts = tmp_path / "out", {name: f"Proof {k}." for k, name in enumerate(("ann", "ben", "cyd"))}
    grade(proofs(**texts))
    with marking_server(out) as (url, process):
        al, bo = window(url, "Al"), window(url, "Bo")
        first, second = (list(texts)[int(page.locator("#answer").inner_text()[6])] for page in (al, bo))
        assert first != second

        # A comment that is being typed stays on its answer while the other window moves.
        al.get_by_label("Comment").press_sequentially("For the first")
        press(bo, "ArrowLeft")
        al.get_by_label("Comment").press_sequentially(" only.")
        press(al, "Escape", "1")
        says(bo, "#shared", "Another window")
        press(bo, "2")
        says(bo, "#alarm", "NOT SAVED. Al has changed this mark")
        expect(bo.get_by_label("Comment")).to_have_value("For the first only.")
        press(bo, "b", "1", "2")

        grade(proofs(**texts | {second: "A new proof."}))
        says(bo, "#alarm", "A regrade has changed this answer")
        press(bo, "3")
        says(bo, "#alarm", "NOT SAVED")
        says(bo, "#answer", "A new proof.")
        expect(bo.locator("#changed")).to_be_visible()
        assert by_student(out)[second]["status"] == "needs-review"
        press(bo, "k")

        process.kill(), process.wait()
        press(al, "3", "Enter")
        says(al, "#alarm", "NOT SAVED")
        says(al, "#answer", texts[first])
        says(bo, "#alarm", "does not answer")
    with marking_server(out, urlsplit(url).port):
        says(al, "#state", "Saved by Al")
        expect(bo.locator("#alarm")).to_be_hidden()

        # A save that the gradebook refuses is announced too, and outlives a reload.
        with closing(sqlite3.connect(out / "grading.sqlite", isolation_level=None)) as db:
            db.execute("CREATE TRIGGER full BEFORE INSERT ON events BEGIN SELECT raise(ABORT, 'disk is full'); END")
            press(bo, "3")
            says(bo, "#alarm", "disk is full")
            bo.reload()
            says(bo, "#alarm", "NOT SAVED")
            db.execute("DROP TRIGGER full")
        says(bo, "#state", "Saved by Bo")
    assert marks(out) == dict.fromkeys(texts, "") | {first: "2", second: "3"}
    assert [page.stem for page in out.glob("feedback/*") if "first only" in page.read_text(encoding="utf-8")] == [first]
    assert {row["status"] for row in by_student(out).values()} == {"graded"} and not list(out.glob("grades-edited*"))


def test_a_student_is_looked_up_and_settled(grade, browser, tmp_path):
    (tmp_path / "course.toml").write_text("[deadlines]\n2 = 2026-01-01\n[late]\nper_day = 50")
    grade({"<b>ada/a.ipynb": brief(1), "<b>ada/b.ipynb": brief(3), "ben.ipynb": brief(2)})
    with marking_server(tmp_path / "out") as (url, _), browser.new_page() as page:
        page.goto(url)  # lab 2 has no written answer
        page.get_by_label("Find a student").fill("ADA")
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text("<b>ada")
        page.get_by_role("button", name="Count this one").last.click()

        def send(form, value, reason="Asked"):
            form.locator("[name=value]").fill(value)
            form.locator("[name=reason]").fill(reason)
            form.get_by_role("button", name="Save").click()

        send(page.locator("form:has([value=time])"), "1")
        expect(page.get_by_role("status")).to_contain_text("The mark for lab 02 is 2 of 6")
        page.locator("summary", has_text="size-effect").click()
        send(form := page.locator("form:has([value=size-effect])"), "7", "A long reason")
        expect(page.get_by_role("alert")).to_contain_text("from 0 to 1")
        expect(form.locator("[name=reason]")).to_have_value("A long reason")
        send(form, "0.5")
        expect(page.locator(".large")).to_have_text("Total: 2.5 of 6")
        page.reload()
        form.get_by_role("button", name="Undo").click()
        expect(page.locator(".large")).to_have_text("Total: 2 of 6")
        assert page.request.get(url.partition("?")[0] + "students").status == 403
        assert page.request.post(url.partition("?")[0] + "students").status == 403
    assert by_student(tmp_path / "out")["<b>ada"]["total"] == "2"
