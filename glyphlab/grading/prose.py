"""A student's Markdown as JupyterLab shows it, in HTML that can run nothing and load nothing."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from html import escape, unescape
from typing import Any
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markupsafe import Markup

MAX_FORMULA = 5_000  # characters

# As in JupyterLab, formulas are taken out first, so that Markdown never sees their signs. None spans a blank line.
_BODY = r"(?:[^\\\n$]|\\.|\\?\n(?![ \t]*\n)){1,%d}?" % MAX_FORMULA  # noqa: UP031
_FORMULA = re.compile(
    rf"`[^`\n]*`|\\\$|\$\$(?P<block>{_BODY})\$\$|\$(?P<inline>{_BODY})\$"
    rf"|\\\\\[(?P<bracket>{_BODY})\\\\\]|\\\\\((?P<round>{_BODY})\\\\\)"
    rf"|(?P<whole>\\begin\{{(?P<name>[a-z]+\*?)\}}{_BODY}\\end\{{(?P=name)\}})"
    r"|(?P<times>(?<=[\w)])\*\*?(?=[\w(]))"  # as in 2*i, which is no emphasis
)
_SLOT = re.compile("\ue000(\\d+)\ue001")
_HARMLESS = re.compile(r"&lt;(b|i|u|em|strong|sub|sup|code|mark)&gt;([^<]{0,2000}?)&lt;/\1&gt;")
# Too easy to turn into a formula that never ends.
_MACRO = re.compile(r"\\(def|let|(re)?new(command|environment)|DeclareMathOperator)")
_ATTRIBUTES = re.compile(
    "accent(under)?|columnalign|display(style)?|fence|form|line(break|thickness)|math(color|variant)|movablelimits"
    "|notation|scriptlevel|stretchy"
)


def to_html(markdown: str) -> Markup:
    hidden: list[re.Match[str]] = []
    return Markup(_parser().render(_hide(markdown, hidden), {"hidden": hidden}))


@lru_cache(maxsize=1024)
def line(text: str) -> Markup:
    """Plain text, such as a comment, with only its formulas and `code` set."""
    return Markup(with_formulas(text, lambda rest: re.sub("`([^`\n]+)`", r"<code>\1</code>", escape(rest))))


def with_formulas(text: str, render: Callable[[str], str]) -> str:
    """`render` makes HTML of all but the formulas."""
    hidden: list[re.Match[str]] = []
    return _SLOT.sub(lambda slot: _typeset(hidden[int(slot[1])]), render(_hide(text, hidden)))


def _hide(text: str, hidden: list[re.Match[str]]) -> str:
    def slot(found: re.Match[str]) -> str:
        if found.lastgroup is None:
            return found[0]
        hidden.append(found)
        return f"\ue000{len(hidden) - 1}\ue001"

    return _FORMULA.sub(slot, re.sub("\ue000|&#(x0*e000|0*57344);", "", text, flags=re.I))


def _typeset(found: re.Match[str]) -> str:
    tex = found[found.lastgroup or 0]
    if found.lastgroup == "times":
        return tex
    # The converter knows only one of the environments that line up equations.
    tex = re.sub(r"(\\(?:begin|end))\{(?:aligned|align|split|eqnarray|gather|gathered)\*?\}", r"\1{align*}", tex)
    try:
        if _MACRO.search(tex):
            raise ValueError
        return _mathml(convert_to_element(tex, display="inline" if found.lastgroup in ("inline", "round") else "block"))
    except Exception:  # a faulty formula fails in many ways, and its source is still worth reading
        return f"<code>{escape(found[0])}</code>"


def _mathml(element: Element) -> str:
    """The converter escapes nothing and passes links on, so only what is known to be harmless is written."""
    tag = element.tag if re.fullmatch("m[a-z]+|none", element.tag) and element.tag != "maction" else "mrow"
    attributes = "".join(
        f' {name}="{escape(value)}"'
        for name, value in element.items()
        if _ATTRIBUTES.fullmatch(name)
        or (name in ("width", "lspace", "rspace") and re.fullmatch(r"\d(\.\d+)?em", value))
    )
    return f"<{tag}{attributes}>{escape(unescape(element.text or ''))}{''.join(map(_mathml, element))}</{tag}>"


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.disable(["link", "autolink", "reference"])
    rules = {"text": _text, "image": _image, "code_inline": _code, "code_block": _code, "fence": _code}
    for rule, render in rules.items():
        parser.add_render_rule(rule, render)
    return parser


def _text(_renderer: Any, tokens: Any, index: int, _options: Any, env: Any) -> str:
    html = _HARMLESS.sub(r"<\1>\2</\1>", escape(tokens[index].content))
    html = re.sub(r"&lt;br ?/?&gt;", "<br>", html)
    return _SLOT.sub(lambda slot: _typeset(env["hidden"][int(slot[1])]), html)


def _code(_renderer: Any, tokens: Any, index: int, _options: Any, env: Any) -> str:
    code = escape(_SLOT.sub(lambda slot: env["hidden"][int(slot[1])][0], tokens[index].content))
    return f"<code>{code}</code>" if tokens[index].type == "code_inline" else f"<pre><code>{code}</code></pre>"


def _image(_renderer: Any, tokens: Any, index: int, *_: Any) -> str:
    source = tokens[index].attrGet("src")
    if not source.startswith("data:image/"):
        return "[a picture that is not inside the notebook]"
    return f'<img src="{escape(source)}" alt="A picture in the answer">'
