"""A piece of SVG with a size and alt text, and ways to lay such pieces out."""

from base64 import b64encode
from dataclasses import dataclass, replace
from fractions import Fraction
from html import escape
from math import isclose, isfinite, isnan
from typing import Any
from uuid import uuid4

from .palette import CARD, GRID, INK

MARGIN = 14
FONT = "Arial, 'Liberation Sans', Helvetica, sans-serif"


@dataclass(frozen=True)
class Picture:
    """Shown by Jupyter when it is the last value of a cell. `alt` says in words what it shows."""

    body: str
    width: float
    height: float
    alt: str

    def described(self, alt: str) -> "Picture":
        """The same picture with other alt text."""
        return replace(self, alt=alt)

    def titled(self, title: str) -> "Picture":
        """The picture under a bold title."""
        if not title:
            return self
        return column(text(title, bold=True), self, gap=4).described(f"{title}: {self.alt}")

    def svg(self) -> str:
        """A whole SVG document."""
        width, height = round(self.width) + 2 * MARGIN, round(self.height) + 2 * MARGIN
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" role="img" aria-label="{escape(self.alt)}" '
            f'font-family="{FONT}" style="max-width:100%;height:auto">'
            f'<rect x=".5" y=".5" width="{width - 1}" height="{height - 1}" rx="8" fill="{CARD}" stroke="{GRID}"/>'
            f"{self.at(MARGIN, MARGIN)}</svg>"
        )

    def inline(self) -> str:
        """The SVG with ids of its own, for a page that holds other pictures."""
        return self.svg().replace("gl-fill-", f"gl-{uuid4().hex[:8]}-")

    def img(self) -> str:
        """An <img> tag. Unlike inline SVG, it is shown in a notebook that is not yet trusted."""
        data = b64encode(self.svg().encode()).decode()
        return f'<img src="data:image/svg+xml;base64,{data}" alt="{escape(self.alt)}" style="max-width:100%">'

    def at(self, x: float, y: float) -> str:
        """The SVG elements, moved to (x, y)."""
        return f'<g transform="translate({x:g} {y:g})">{self.body}</g>'

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        return {"text/html": self.img(), "text/plain": repr(self)}

    def __repr__(self) -> str:
        return f"[Picture: {self.alt}]"


def label(
    x: float, y: float, words: str, *, size: int = 13, colour: str = INK, anchor: str = "start", bold: bool = False
) -> str:
    """One SVG text element, with its baseline at y."""
    weight = ' font-weight="bold"' if bold else ""
    return (
        f'<text x="{x:.1f}" y="{y:.1f}" font-size="{size}" fill="{colour}" text-anchor="{anchor}"{weight} '
        f'xml:space="preserve">{escape(words)}</text>'
    )


def text_width(words: str, size: int = 13) -> float:
    """A generous estimate, since the reader's browser picks the font."""
    # Whole hundredths, because Python versions add floats differently and pictures must not change.
    return size * sum(34 if c in " .,:;/()iljtfr'" else 74 if c.isupper() else 60 for c in words) / 100


def text(*lines: str, size: int = 14, colour: str = INK, bold: bool = False) -> Picture:
    """Lines of text."""
    step = round(size * 1.45)
    body = "".join(label(0, size + i * step, line, size=size, colour=colour, bold=bold) for i, line in enumerate(lines))
    return Picture(
        body, max(text_width(line, size) for line in lines), len(lines) * step, "; ".join(filter(None, lines))
    )


def row(*pictures: Picture, gap: int = 20) -> Picture:
    """Pictures side by side, aligned at the top."""
    body, x = "", 0.0
    for picture in pictures:
        body += picture.at(round(x), 0)
        x += picture.width + gap
    return Picture(body, x - gap, max(p.height for p in pictures), _joined(pictures))


def column(*pictures: Picture, gap: int = 12) -> Picture:
    """Pictures one under another, aligned at the left."""
    body, y = "", 0.0
    for picture in pictures:
        body += picture.at(0, round(y))
        y += picture.height + gap
    return Picture(body, max(p.width for p in pictures), y - gap, _joined(pictures))


def fraction(value: float) -> str:
    """A score as an exact fraction where it is one, and as a decimal.

    >>> fraction(4 / 9), fraction(1.0), fraction(float("nan")), fraction(0.4999995)
    ('4/9 = 0.444', '1', 'undefined (0/0)', '0.4999995')
    """
    if not isfinite(value):
        return "undefined (0/0)" if isnan(value) else str(value)
    exact = Fraction(float(value)).limit_denominator(20_000)
    if abs(exact - value) > 1e-13:
        return decimal(value)
    return str(exact) if exact.denominator == 1 else f"{exact} = {half_up(value):.3f}"


def half_up(value: Any) -> float:
    """The value, ready to be rounded as by hand. Python rounds a half to the even digit.

    >>> f"{9 / 16:.3f}, {half_up(9 / 16):.3f}"
    '0.562, 0.563'
    """
    return value if value % 1 == 0 else value * (1 + 1e-12)


def decimal(value: float) -> str:
    """Seven digits, or as many as it takes not to pass for a rounder number.

    >>> decimal(0.25), decimal(2**0.5), decimal(1 / (1 + 1e-8))
    ('0.25', '1.414214', '0.99999999')
    """
    forms = (f"{value:.{digits}g}" for digits in range(7, 18))
    return next(
        form for form in forms if float(form) != float(f"{value:.4g}") or isclose(float(form), value, rel_tol=1e-14)
    )


def _joined(pictures: tuple[Picture, ...]) -> str:
    return " ".join(p.alt.rstrip(".") + "." for p in pictures if p.alt)
