"""The pages to read, and the command."""

import html
import os
import re
import subprocess
import sys
import zipfile

import pytest

from glyphlab.course.companion import companions

from ..course import LABS, master
from ..test_notebooks import leaks
from .visiting import visitor

LOOK = """() => ({
  links: [...document.links].map((link) => link.href),
  ids: [...document.querySelectorAll("[id]")].map((node) => node.id),
  broken: [...document.images].filter((image) => !image.naturalWidth).length,
  width: document.documentElement.scrollWidth,
  prose: [...document.querySelectorAll(".text, .task")].map((node) => node.innerHTML).join()
    .replace(/<code>.*?<.code>/gs, ""),
})"""


def assert_sound(browser, folder, address):
    """On a phone: no dead link, no broken picture, no raw formula, and nothing wider than the screen."""
    with visitor(browser, width=390) as page:
        seen = {}
        for path in folder.glob("*.html"):
            page.goto(f"{address}/{path.name}")
            seen[path.name] = one = page.evaluate(LOOK)
            assert (one["broken"], one["width"], re.findall(r"\$|\\[a-z]+|\*\*\w+ ", one["prose"])) == (0, 390, []), (
                path
            )
        assert page.blocked == []
    for link in {link for one in seen.values() for link in one["links"] if not link.startswith("https://")}:
        name, _, anchor = link.removeprefix(f"{address}/").partition("#")
        assert (folder / name.replace("lab/index.html?open=", "files/")).is_file(), link
        assert not anchor or anchor in seen[name]["ids"], link
    return set(seen)


def test_every_page_is_sound(browser, built, site):
    assert assert_sound(browser, built, site) == {f"{name}.html" for name in [*LABS, "index", "summary", "glossary"]}
    text = (built / "02_dice_and_iou.html").read_text("utf-8")
    assert "<mfrac>" in text and 'class="still"' in text and "<details>" in text


def test_no_solution_no_earned_explanation_and_no_noise(built):
    pages = "\n".join(html.unescape(re.sub("<[^>]*>", "", path.read_text("utf-8"))) for path in built.glob("*.html"))
    notebooks = "\n".join(path.read_text("utf-8") for path in built.rglob("*.ipynb")).replace('\\"', '"')
    assert [line for lab in LABS for line in leaks(master(lab), pages + notebooks)] == []
    assert all(text.startswith("**Why it works.") for text in companions()[LABS[2]]["explanations"].values())
    assert re.findall(r"Why it works\.|○ not attempted yet|No id yet|Progress: |Double-click this", pages) == []
    with zipfile.ZipFile(next(built.glob("*/glyphlab-*.whl"))) as wheel:
        assert not any(b"BEGIN SOLUTION" in wheel.read(name) for name in wheel.namelist() if ".ipynb" in name)


def test_the_site_follows_the_course_file(browser, built, site, glyphlab, tmp_path):
    question = "lab = 3\ntask = 'Is <b>x</b> below $\\frac12$?'\nrubric = ['Only for markers']"
    (tmp_path / "short.toml").write_text(f"labs = [3]\n[questions.mine]\n{question}")
    folder = built.with_name("short")
    glyphlab("export", "site", "--out", folder, "--course", "short.toml", cwd=tmp_path, fresh=True)
    names = assert_sound(browser, folder, site.replace("whole", "short"))
    assert names == {"index.html", "03_the_identity.html", "summary.html", "glossary.html"}
    assert "Is &lt;b&gt;x&lt;/b&gt; below <math" in (folder / "03_the_identity.html").read_text("utf-8")
    assert not any(b"Only for markers" in path.read_bytes() for path in folder.rglob("*.*") if path.is_file())
    assert not any(folder.glob("*/imgviz*"))


@pytest.mark.parametrize("out", [".", "thesis.txt"])
def test_nothing_else_is_overwritten(glyphlab, tmp_path, out):
    (tmp_path / "thesis.txt").write_text("years")
    assert "is not a GlyphLab site" in glyphlab("export", "site", "--out", out, code=2, cwd=tmp_path, fresh=True).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["years"]


def test_a_missing_tool_is_named(glyphlab, tmp_path):
    words = ["export", "site", "--out", str(tmp_path / "site")]
    assert "Install Node.js" in glyphlab(*words, code=2, env=os.environ | {"PATH": str(tmp_path)}).stderr
    code = "import sys; sys.modules['jupyterlite_pyodide_kernel'] = None; from glyphlab.cli import main; main()"
    assert '".[site]"' in subprocess.run([sys.executable, "-c", code, *words], capture_output=True, text=True).stderr
    assert not any(tmp_path.iterdir())
