"""The docs' examples run, and their tables keep up with the code."""

import doctest
import re
import shlex

import pytest

import glyphlab as package
from examples.submissions import write_canvas_download
from glyphlab.evaluation import PRESETS
from glyphlab.exercises.catalogue import exercises

from .course import LABS, ROOT
from .evaluation.test_files import PRED, TARGET, save
from .grading.handins import ISOLATION

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def text(name):
    return PAGES[name].read_text(encoding="utf-8")


@pytest.mark.parametrize("name", PAGES)
def test_python_examples_and_links(name):
    assert doctest.testfile(str(PAGES[name]), module_relative=False, encoding="utf-8").failed == 0
    links = re.findall(r"\]\((?!http)([^)#]+)", text(name))
    assert [link for link in links if not (PAGES[name].parent / link).exists()] == []


@pytest.mark.parametrize("name", [name for name in PAGES if "\nglyphlab " in text(name)])
def test_commands(name, glyphlab, tmp_path):
    write_canvas_download(tmp_path, 2)
    save(tmp_path / "pred/scene1.png", PRED), save(tmp_path / "target/scene1.png", TARGET)
    for line in re.findall(r"^glyphlab (?!mark|merge)(.*)", text(name), re.M):  # the sample class runs those
        words = shlex.split(line, comments=True)
        assert glyphlab(*words, *ISOLATION * (words[0] == "grade"), cwd=tmp_path, fresh=True).stdout


def test_nothing_is_missing_from_the_tables():
    assert [name for name in package.__all__ if f"`{name}" not in text("api.md")] == []
    assert [name for name in PRESETS if f"`{name}`" not in text("scoring.md")] == []
    assert [lab for lab in LABS if f"lab/{lab}.ipynb" not in text("README.md")] == []
    criteria = [line for exercise in exercises().values() for line in getattr(exercise, "rubric", ())]
    assert re.findall(r"^- (.*)", text("rubrics.md"), re.M) == criteria
