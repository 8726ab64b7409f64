"""What a student sees. All text is escaped here; only `backticks` become markup."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Literal

from ..course.companion import companions, linked
from ..viz import Picture
from .mistakes import is_minor, mistakes


@dataclass(frozen=True)
class Finding:
    """One thing that a check has to say, with its evidence."""

    text: str = ""
    mistake: str | None = None
    picture: Picture | None = None
    verbatim: str = ""  # shown as it is: a student's line, or a call to paste

    @property
    def lines(self) -> list[str]:
        named = self.mistake and "{0.message} See section {0.section}.".format(mistakes()[self.mistake])
        return list(filter(None, [named, self.text]))


Status = Literal["right", "wrong", "blank", "note"]

_HEADINGS = {"right": "✓ Correct", "wrong": "✗ Not yet", "blank": "○ not attempted yet", "note": "Note"}
_COLOURS = {"right": "#009e73", "wrong": "#d55e00", "blank": "#8a929b", "note": "#8a929b"}


@dataclass(frozen=True)
class Feedback:
    """The result of a check.

    Attributes
    ----------
    passed : bool
    mistakes : tuple of str
        The ids of the known mistakes that the answer makes, the most important first.
    mistake : str or None
        The first of them.
    share : float
        Of the exercise's points. It lies between 0 and 1 if only some parts are right.
    """

    exercise: str
    status: Status
    findings: tuple[Finding, ...] = ()
    part_credit: float = 0
    explained: bool = False  # nothing is wrong but the named mistakes
    in_lab: bool = False  # where links to the lessons lead somewhere
    explanation: str = ""  # in Markdown

    @property
    def passed(self) -> bool:
        return self.status == "right"

    @property
    def share(self) -> float:
        return 1 if self.passed else self.part_credit

    @property
    def mistakes(self) -> tuple[str, ...]:
        return tuple(sorted(dict.fromkeys(one.mistake for one in self.findings if one.mistake), key=is_minor))

    @property
    def slips(self) -> tuple[str, ...]:
        """The mistakes, if nothing else is wrong."""
        return self.mistakes if self.explained else ()

    @property
    def mistake(self) -> str | None:
        return next(iter(self.mistakes), None)

    def earns(self, points: float, deductions: Mapping[str, float]) -> float:
        """Of `points`, where `deductions` says what some mistakes cost."""
        return round(max(points * self.share, after_deductions(points, self.slips, deductions)), 2)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        parts = ([*one.lines, one.verbatim, repr(one.picture) if one.picture else ""] for one in self.findings)
        return "\n".join(filter(None, [self._heading, "\n\n".join("\n".join(filter(None, part)) for part in parts)]))

    def _repr_html_(self) -> str | None:
        return None if self.explanation else self.html()  # Jupyter would prefer it to the Markdown

    def _repr_markdown_(self) -> str | None:
        below = f'<div style="{_edge(_COLOURS[self.status])}">\n\n{self.explanation}\n\n</div>'
        return self.html() + below if self.explanation else None

    def html(self) -> str:
        blocks = []
        for one in self.findings:
            code = one.verbatim and f'<pre style="margin:6px 0;white-space:pre-wrap">{escape(one.verbatim)}</pre>'
            blocks.append(_paragraphs(one.lines, self.in_lab) + code + (one.picture.img() if one.picture else ""))
        rule = '<hr style="margin:10px 0;border:0;border-top:1px solid #8885">'
        return _box(self._heading, rule.join(blocks), _COLOURS[self.status])

    @property
    def _heading(self) -> str:
        return f"{_HEADINGS[self.status]} ({self.exercise})"


@dataclass(frozen=True)
class Note:
    """A hint or a progress summary."""

    heading: str
    lines: tuple[str, ...]

    def __repr__(self) -> str:
        return "\n".join([self.heading, *self.lines])

    def _repr_html_(self) -> str:
        return _box(self.heading, _paragraphs(self.lines, in_lab=True), _COLOURS["note"])


def after_deductions(points: float, mistakes: Sequence[str], deductions: Mapping[str, float]) -> float:
    """For an answer with just these mistakes. One that has no deduction costs all the points."""
    return max(0, points - sum(deductions.get(mistake, points) for mistake in mistakes)) if mistakes else 0


def wrong(exercise: str, text: str) -> Feedback:
    """Feedback on an answer that could not be tried at all."""
    return Feedback(exercise, "wrong", (Finding(text),))


def _paragraphs(lines: Iterable[str], in_lab: bool) -> str:
    marked = (re.sub("`([^`]+)`", r"<code>\1</code>", escape(line)) for line in lines)
    html = "".join(f'<p style="margin:6px 0">{line}</p>' for line in marked)
    return linked(html, companions(), '<a href="{url}">{words}</a>') if in_lab else html


def _edge(colour: str) -> str:
    return f"border-left:4px solid {colour};padding:4px 12px;max-width:760px"


def _box(heading: str, body: str, colour: str) -> str:
    # The classes keep MathJax away from dollar signs in a student's text.
    return (
        f'<div class="glyphlab-feedback tex2jax_ignore mathjax_ignore" style="{_edge(colour)}">'
        f"<div><strong>{escape(heading)}</strong></div>{body}</div>"
    )
