"""The pages to read: the first one, each lab as it looks when run unanswered, the summary and the glossary."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from markdown_it import MarkdownIt
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from .. import count_pixels, viz
from ..course.companion import companions
from ..course.lesson import PLACEHOLDER, REFERENCE, WIDGET
from ..course.plan import Plan
from ..course.questions import as_folds
from ..course.tailoring import file_names, lab_title, unlinked
from ..display import page
from ..exercises.catalogue import exercises
from ..grading import prose

_PICTURE = re.compile(r'<img src="data:[^>]*>')


class Lab(NamedTuple):
    name: str
    cells: list[Any]  # with their outputs
    libraries: list[str]  # that it imports besides NumPy

    @property
    def address(self) -> str:
        return f"work/lab/index.html?open={self.name}.ipynb"


def pages(plan: Plan, labs: list[Lab], files: dict[str, bytes]) -> dict[str, str]:
    """Under their file names."""
    made, cards = {}, []
    for lab in labs:
        blocks = [block for cell in lab.cells for block in _blocks(cell, lab.name, plan)]
        title, sections = lab_title(lab.name), companions()[lab.name]["sections"]
        made[f"{lab.name}.html"] = page("site_page.html", title=title, blocks=blocks, lab=lab, sections=sections)
        minutes, about = re.findall(
            r"\*About (\d+ to \d+) minutes.*?\. (You.*?\.)[ *]", " ".join(lab.cells[0].source.split())
        )[0]
        picture = Markup(_PICTURE.findall("".join(html for _, html in blocks))[0])
        cards.append({"lab": lab, "title": title, "minutes": minutes, "about": about, "picture": picture})
    for name in REFERENCE:
        title, blocks = name.removesuffix(".md"), [("text", _markdown(files[name].decode(), plan))]
        made[f"{title}.html"] = page("site_page.html", title=title.title(), blocks=blocks, lab=None, sections={})
    return made | {"index.html": page("site_index.html", cards=cards, lab=None, **_showcase())}


def _blocks(cell: Any, lab: str, plan: Plan) -> Iterator[tuple[str, Markup]]:
    """Each part's kind and its HTML. What only makes sense beside a kernel is left out."""
    guess = companions()[lab]["guess"]
    if cell.cell_type == "markdown":
        if not cell.id.endswith("-still") and PLACEHOLDER not in cell.source:
            ours = not cell.id.startswith("own")  # an instructor's text stays text
            yield "task" if "exercise" in cell.metadata else "text", _markdown(cell.source, plan, html=ours)
    elif guess and "make_a_guess(" in cell.source:
        yield "text", _markdown("\n".join(f"- {choice['text']}" for choice in guess["choices"]), plan)
    elif guess and "back_to_guess(" in cell.source:
        yield "text", _markdown(as_folds({**guess, "text": ""}, "Click the choice that you made."), plan)
    elif "glyphlab-feedback" not in str(cell.outputs):
        yield "code", Markup(highlight(cell.source, PythonLexer(), HtmlFormatter()))
        for data in cell.outputs:
            if WIDGET in data:
                yield "still", Markup(_PICTURE.findall(data["text/html"])[0])
            elif "text/html" not in data:
                yield "output", Markup("<pre>{}</pre>").format(data["text/plain"].rstrip())
            elif "glyphlab-asleep" not in data["text/html"]:
                yield "output", Markup(data["text/html"])


def _markdown(text: str, plan: Plan, html: bool = True) -> Markup:
    parser = MarkdownIt("commonmark", {"html": html}).enable("table")
    text = prose.with_formulas(unlinked(text, file_names(plan)), parser.render)
    text = re.sub(r'href="(\w+)\.(?:ipynb|md)(?:(#)cell-id=)?', r'href="\1.html\2', text)
    text = re.sub(r"<h2>(?=(\d+)\.(\d+) )", r'<h2 id="section-\1-\2">', text)
    return Markup(re.sub(r"<mo(?=[^>]*>[|/]<)", '<mo lspace="0" rspace="0"', text))  # as TeX sets |A| and 1/2


def _showcase() -> dict[str, Markup]:
    """For the first page: a pair of masks with its scores, and what the checker really says to a wrong answer."""
    rows, columns = np.indices((15, 19))
    target, pred = (np.hypot(rows - row, columns - column) < 5.6 for row, column in [(7, 7), (7, 11)])
    counts = count_pixels(pred, target)
    scores = [f"IoU = {viz.fraction(counts.iou)}", f"Dice = {viz.fraction(counts.dice)}"]
    scored = viz.row(*(viz.text(score, size=17, bold=True) for score in scores))
    hero = viz.column(viz.overlay(pred, target, side=437), viz.legend(), scored)
    exercise, answer = exercises()["iou"], [lambda pred, target: (pred & target).sum() / target.sum()]
    diagnosis = exercise.judge(exercise.observe(answer, 0), 0, answer)
    return {"hero": Markup(hero.img()), "diagnosis": Markup(diagnosis.html())}
