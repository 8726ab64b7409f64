"""What the scorer and the grader share in showing their work: pages and safe text."""

import re
from functools import cache
from typing import Any


def printable(text: str) -> str:
    """Text whose control characters cannot act on a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else "?" for c in text)


def shown(points: float | None) -> str:
    return "" if points is None else f"{round(points, 2):g}"


def spreadsheet_text(text: str) -> str:
    """Text that a spreadsheet cannot take for a formula."""
    text = printable(text).replace("\n", " ")
    # Where the list separator is a semicolon, a spreadsheet starts a new cell after each.
    return re.sub(r"(^|;)(?=[\s\"]*[=+\-@])", r"\1'", text)


def page(template: str, **values: Any) -> str:
    """An offline HTML page from `templates/`. Every value is escaped."""
    return templates().get_template(template).render(values)


@cache
def templates() -> Any:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    return Environment(
        loader=PackageLoader("glyphlab"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        auto_reload=False,
    )
