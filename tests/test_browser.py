"""The course and the report, in real JupyterLab and Chromium."""

import copy
import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from playwright.sync_api import expect

from glyphlab import evaluate

from .course import LABS, answer, notebook
from .evaluation.test_files import PRED, TARGET, save
from .jupyterlab import browser_page, command, hard_to_read, needs_chromium, ready, run_all, server
from .test_interactives import INTERACTIVES

pytestmark = needs_chromium

PICTURE = ".glyphlab-interactive svg[role=img]"
KEYS = {
    ".noUi-handle": "ArrowRight",
    "select": "ArrowDown",
    "input[type=checkbox]": " ",
    "[role=checkbox][tabindex='0']": " ",
}
LETTERS = "xddm"  # to JupyterLab: cut, delete, and turn into Markdown
TYPESET = "![...document.querySelectorAll('.jp-RenderedMarkdown p')].some((p) => /[$]/.test(p.innerText))"
CELLS = "window.jupyterapp.shell.currentWidget.model.toJSON().cells.map((cell) => [cell.cell_type, cell.source])"


@pytest.fixture(scope="module")
def page():
    with browser_page(width=700) as page:
        yield page


class TestInHalfAScreen:
    @pytest.fixture(scope="class")
    @classmethod
    def show(cls, page, tmp_path_factory):
        """Brings a notebook to the front. JupyterLab loads once, since that is slow."""
        work = tmp_path_factory.mktemp("work")
        for lab in LABS:
            nbformat.write(notebook("solutions", lab), work / f"solved_{lab}.ipynb")
        calls = [f"from glyphlab.viz.chapters import {name.partition('.')[0]}\n{name}()" for name in INTERACTIVES]
        calls.append("from glyphlab import make_a_guess\nmake_a_guess(2)")
        cells = [cell for call in calls for cell in (new_code_cell(call), new_markdown_cell("Text."))]
        nbformat.write(new_notebook(cells=cells, metadata=notebook("lab", LABS[0]).metadata), work / "controls.ipynb")

        def show(name, kernel):
            if not page.url.endswith(f"/{name}.ipynb"):
                page.evaluate("window.jupyterapp.shell.currentWidget.dispose()")
                choice = {"shouldStart": kernel, "canStart": kernel}
                command(page, "docmanager:open", path=f"{name}.ipynb", kernelPreference=choice)
                page.wait_for_url(f"**/{name}.ipynb")
                if kernel:
                    ready(page, name)
                    run_all(page)

        with server("start", work) as url:
            page.goto(url())
            ready(page, LABS[0])
            run_all(page)
            yield show

    def test_the_first_lab_fills_the_window_and_its_slider_moves(self, page, show):
        assert page.locator(".jp-Notebook").bounding_box()["width"] > 600
        says(page.locator(PICTURE), "80 of 576 pixels")
        handle, track = page.locator(".noUi-handle"), page.locator(".noUi-base")
        handle.drag_to(track, target_position={"x": 1, "y": 1})
        says(page.locator(PICTURE), "4 of 576 pixels")
        expect(handle).to_have_attribute("aria-valuenow", "1.0")
        page.keyboard.press("ArrowRight")
        says(page.locator(PICTURE), "12 of 576 pixels")  # radius 2: a 4×4 square less its corners

    @pytest.mark.parametrize("lab", LABS)
    def test_a_chapter_can_be_read(self, page, show, lab):
        show(f"solved_{lab}", kernel=False)
        cells = notebook("solutions", lab).cells
        expect(page.locator(".jp-MarkdownOutput")).to_have_count(sum(cell.cell_type == "markdown" for cell in cells))
        page.wait_for_function(TYPESET, polling=100)
        assert hard_to_read(page) == []

    @pytest.mark.parametrize("name", INTERACTIVES)
    def test_every_control_works_from_the_keyboard_and_keeps_its_letters(self, page, show, name):
        show("controls", kernel=True)
        cells, view = page.evaluate(CELLS), page.locator(".jp-CodeCell", has_text=f"{name}()")
        expect(view.locator(", ".join(KEYS))).to_have_count(len(INTERACTIVES[name]().controls))
        for selector, key in KEYS.items():
            for control in view.locator(selector).all():
                moves_by_key(view.locator(PICTURE), control, key)
                page.keyboard.type(LETTERS)
        assert page.evaluate(CELLS) == cells

    def test_a_click_brings_the_keys_into_an_interactive(self, page, show):
        show("controls", kernel=True)
        cells = page.evaluate(CELLS)
        for part in (".glyphlab-interactive .jupyter-button", ".noUi-base", ".widget-readout", PICTURE):
            page.locator(part).first.click()
            page.keyboard.type(LETTERS)
        assert page.evaluate(CELLS) == cells and hard_to_read(page) == []

    def test_painting(self, page, show):
        show("controls", kernel=True)
        paints(page, page.locator(".jp-CodeCell", has_text="mask_painter()"))


def moves_by_key(picture, control, key):
    before, top = picture.get_attribute("aria-label"), control.get_attribute("aria-valuemax")
    control.press("ArrowLeft" if top and top == control.get_attribute("aria-valuenow") else key)
    expect(picture).not_to_have_attribute("aria-label", before, timeout=30_000)
    expect(control).to_be_focused()


def paints(page, source):
    def pixel(row, column):
        return page.get_by_label(f"Prediction, row {row}, column {column}")

    picture = source.locator(PICTURE)
    source.locator(".cm-content").click()
    page.keyboard.press("Shift+Enter")
    says(picture, "IoU = 8 / (8 + 4 + 4) = 1/2")
    expect(source.locator(".glyphlab-interactive[tabindex]")).to_have_count(1)  # it is ready for keys
    page.keyboard.press("Tab")
    expect(page.get_by_label("Target, row 0, column 0")).to_be_focused()
    pixel(2, 2).click()
    says(picture, "IoU = 9 / (9 + 4 + 3) = 9/16 = 0.563")
    page.mouse.down()  # start on that painted pixel, and so erase as far as the drag goes
    pixel(2, 3).hover()
    page.mouse.up()
    says(picture, "IoU = 7 / (7 + 4 + 5) = 7/16")
    pixel(0, 0).click(button="right")
    page.keyboard.press("Escape")
    pixel(7, 0).hover()
    page.mouse.down()
    pixel(7, 7).hover()  # in one jump
    page.mouse.up()
    says(picture, "IoU = 7 / (7 + 12 + 5) = 7/24")
    page.get_by_label("Undo in Prediction").click()
    says(picture, "IoU = 7 / (7 + 4 + 5) = 7/16")
    pixel(0, 0).press("Control+z")
    says(picture, "IoU = 9 / (9 + 4 + 3) = 9/16")


def says(locator, words):
    expect(locator).to_contain_text(words)


def test_the_second_day(page, tmp_path):
    """With JupyterLab's own settings, under which only the cells in view are drawn."""
    lab = copy.deepcopy(notebook("lab", LABS[2]))
    for key, bottom in {"iou": "(pred | target).sum()", "dice": "(pred.sum() + target.sum())"}.items():
        answer(lab, key).source = answer(lab, key).source.replace("...", f"(pred & target).sum() / {bottom}")
    nbformat.write(lab, tmp_path / f"{LABS[2]}.ipynb")

    def scroll_to(words):
        page.evaluate(
            "(words) => { const book = window.jupyterapp.shell.currentWidget.content;"
            "return book.scrollToItem(book.widgets.findIndex((c) => c.model.sharedModel.source.includes(words))); }",
            words,
        )
        return page.locator(".jp-Cell", has_text=words)

    with server("start", tmp_path, windowed=True) as url:
        page.goto(url(f"lab/tree/{LABS[2]}.ipynb"))
        ready(page, LABS[2])
        run_all(page)
        scroll_to('make_a_guess("02")').locator(".jupyter-button").first.click()
        says(scroll_to('make_a_guess("02")'), "Noted.")
        says(scroll_to('check("iou", iou)'), "Why it works")
        scroll_to("mask_painter()").locator("svg[role=img]").wait_for()
        command(page, "docmanager:save")
    assert "widget-view" in (tmp_path / f"{LABS[2]}.ipynb").read_text(encoding="utf-8")

    with server("start", tmp_path, windowed=True) as url:
        page.goto(url())
        ready(page, LABS[2])
        for words in ('make_a_guess("02")', "mask_painter()"):
            cell = scroll_to(words)
            expect(cell.locator("img:visible")).to_have_count(1)
            expect(cell.get_by_text(re.compile("Error|Loading widget")).locator("visible=true")).to_have_count(0)
        cell.get_by_role("button", name="Run this chapter").click()
        expect(cell.locator("svg[role=img]")).to_be_in_viewport()
        expect(cell.locator("img:visible")).to_have_count(0)
        page.get_by_label("Prediction, row 2, column 2").click()
        says(cell, "9/16")
        says(scroll_to('back_to_guess("02")'), re.compile("You guessed"))

        scroll_to('check("dice", dice)').get_by_role("link", name="section 2.3").click()
        expect(page.locator("h2", has_text="2.3 ")).to_be_in_viewport()
        scroll_to("From sets to arrays").get_by_role("link", name="section 1.3").click()
        expect(page.locator("h2", has_text="1.3 ")).to_be_in_viewport()
        scroll_to("To look something up").get_by_role("link", name="glossary").click()
        expect(page.locator(".jp-MarkdownViewer th", has_text="Papers call it")).to_be_visible()


def test_the_report_is_offline_and_names_stay_text(page, tmp_path):
    name = "<img src=x onerror=window.ran=1>.png"
    evaluate(save(tmp_path / "p" / name, PRED), save(tmp_path / "t" / name, TARGET)).to_html(tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    says(page.locator("figcaption"), name)
    expect(page.locator("figure img")).to_have_count(1)
    assert page.evaluate("[...document.images].every(i => i.src.startsWith('data:') && i.naturalWidth && i.alt)")
