"""The course and the report, in real JupyterLab and Chromium."""

import pytest
from playwright.sync_api import expect

from glyphlab import evaluate

from .course import LABS, notebook
from .evaluation.test_files import PRED, TARGET, save
from .jupyterlab import CHROMIUM, browser_page, run_all, server
from .test_interactives import INTERACTIVES

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH, such as Debian's package chromium")
expect.set_options(timeout=60_000)

PICTURE = ".glyphlab-interactive svg[role=img]"
KEYS = {
    ".noUi-handle": "ArrowRight",
    "select": "ArrowDown",
    "input[type=checkbox]": " ",
    "[role=checkbox][tabindex='0']": " ",
}


@pytest.fixture(scope="module")
def page():
    with browser_page() as page:
        yield page


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with server("start", tmp_path_factory.mktemp("work")) as url:
        yield url


def says(locator, words):
    expect(locator).to_contain_text(words)


def test_it_opens_on_the_first_lab_whose_slider_moves(page, url):
    run_all(page, url())
    assert page.url.endswith(f"{LABS[0]}.ipynb")
    says(page.locator(PICTURE), "80 of 576 pixels")
    handle, track = page.locator(".noUi-handle"), page.locator(".noUi-base")
    handle.drag_to(track, target_position={"x": 1, "y": 1})
    says(page.locator(PICTURE), "4 of 576 pixels")
    expect(handle).to_have_attribute("aria-valuenow", "1.0")
    handle.press("ArrowRight")
    says(page.locator(PICTURE), "12 of 576 pixels")  # radius 2: a 4×4 square less its corners


def test_painting_gives_the_right_fractions(page, url):
    run_all(page, url("lab/tree/02_dice_and_iou.ipynb"))
    picture = page.locator(PICTURE)
    says(picture, "IoU = 8 / (8 + 4 + 4) = 1/2")
    page.get_by_label("Prediction, row 2, column 2").click()
    says(picture, "IoU = 9 / (9 + 4 + 3) = 9/16")
    page.mouse.down()  # start on that painted pixel, and so erase as far as the drag goes
    page.get_by_label("Prediction, row 2, column 3").hover()
    page.mouse.up()
    says(picture, "IoU = 7 / (7 + 4 + 5) = 7/16")
    page.get_by_label("Target, row 0, column 0").focus()
    for key in ("ArrowDown", "ArrowDown", "ArrowRight", "ArrowRight", " "):
        page.keyboard.press(key)
    says(picture, "Dice = 2 × 7 / (2 × 7 + 4 + 4) = 7/11")


@pytest.mark.parametrize("name", INTERACTIVES)
def test_every_control_works_from_the_keyboard(page, url, name):
    lab = next(lab for lab in LABS if name.startswith(f"ch{lab[:2]}"))
    calls = sorted(INTERACTIVES, key=lambda other: str(notebook("lab", lab).cells).find(f"{other}("))
    position = [other for other in calls if other[:4] == name[:4]].index(name)
    run_all(page, url(f"lab/tree/{lab}.ipynb"))
    view = page.locator(".glyphlab-interactive").nth(position)
    picture = view.locator("svg[role=img]")
    expect(view.locator(", ".join(KEYS))).to_have_count(len(INTERACTIVES[name]().controls))
    for selector, key in KEYS.items():
        for control in view.locator(selector).all():
            before = picture.get_attribute("aria-label")
            at_end = selector == ".noUi-handle" and control.get_attribute("aria-valuenow") == control.get_attribute(
                "aria-valuemax"
            )
            control.press("ArrowLeft" if at_end else key)
            expect(picture).not_to_have_attribute("aria-label", before, timeout=30_000)
            expect(control).to_be_focused()


def test_the_report_is_offline_and_names_stay_text(page, tmp_path):
    name = "<img src=x onerror=window.ran=1>.png"
    evaluate(save(tmp_path / "p" / name, PRED), save(tmp_path / "t" / name, TARGET)).to_html(tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    says(page.locator("figcaption"), name)
    assert page.evaluate("[...document.images].every(i => i.src.startsWith('data:') && i.naturalWidth && i.alt)")
