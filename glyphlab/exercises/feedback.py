"""What a student sees. All text is escaped here; only `backticks` become markup."""

import re
from dataclasses import dataclass
from html import escape
from typing import Literal

from ..viz import Picture


@dataclass(frozen=True)
class Mistake:
    """A named misunderstanding.

    `message` says what the answer really computes and why that differs, but not the fix.
    `section` is the number of the heading that teaches it, such as "2.3".
    """

    id: str
    message: str
    section: str


Status = Literal["right", "wrong", "blank", "note"]

_HEADINGS = {"right": "✓ Correct", "wrong": "✗ Not yet", "blank": "○ not attempted yet", "note": "Note"}
_COLOURS = {"right": "#009e73", "wrong": "#d55e00", "blank": "#8a929b", "note": "#8a929b"}


@dataclass(frozen=True)
class Feedback:
    """The result of a check.

    Attributes
    ----------
    passed : bool
    mistake : str or None
        The id of a known mistake, if the answer behaves exactly like one.
    """

    exercise: str
    status: Status
    lines: tuple[str, ...] = ()
    mistake: str | None = None
    picture: Picture | None = None
    verbatim: str = ""  # shown as it is: a student's line, or the inputs of a probe
    diagnosis: tuple[Mistake, ...] = ()

    @property
    def passed(self) -> bool:
        return self.status == "right"

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        drawn = repr(self.picture) if self.picture else ""
        return "\n".join(filter(None, [self._heading, *self.lines, self.verbatim, drawn]))

    def _repr_html_(self) -> str:
        extra = f'<pre style="margin:6px 0;white-space:pre-wrap">{escape(self.verbatim)}</pre>' * bool(self.verbatim)
        drawn = self.picture.img() if self.picture else ""
        return _box(self._heading, self.lines, _COLOURS[self.status], extra + drawn)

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
        return _box(self.heading, self.lines, _COLOURS["note"])


def wrong(
    exercise: str,
    *lines: str,
    mistake: Mistake | None = None,
    picture: Picture | None = None,
    verbatim: str = "",
) -> Feedback:
    """Feedback on a wrong answer, led by the diagnosis if there is one."""
    if mistake:
        lines = (f"{mistake.message} See section {mistake.section}.", *lines)
    named = (mistake.id, (mistake,)) if mistake else (None, ())
    return Feedback(exercise, "wrong", tuple(filter(None, lines)), named[0], picture, verbatim, named[1])


def _box(heading: str, lines: tuple[str, ...], colour: str, extra: str = "") -> str:
    marked = (re.sub("`([^`]+)`", r"<code>\1</code>", escape(line)) for line in lines)
    body = "".join(f'<p style="margin:6px 0">{line}</p>' for line in marked)
    # The classes keep MathJax away from dollar signs in a student's text.
    return (
        f'<div class="glyphlab-feedback tex2jax_ignore mathjax_ignore" style="border-left:4px solid {colour};'
        f'padding:4px 12px;max-width:760px"><div><strong>{escape(heading)}</strong></div>{body}{extra}</div>'
    )
