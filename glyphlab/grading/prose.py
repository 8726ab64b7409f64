"""A student's Markdown as HTML that can run nothing and load nothing."""

import re
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

# TeX commands that would add links, styles or extensions to the page.
_ACTIVE_TEX = re.compile(r"\\(?=href|require|style|class|cssId|data|mmlToken|unicode|bbox)")


def to_html(markdown: str) -> str:
    """Formulas are left between their delimiters, for JupyterLab to typeset."""
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["link", "autolink", "reference"])
    parser.use(dollarmath_plugin, double_inline=True, allow_labels=False).use(amsmath_plugin)
    for rule in ("math_inline", "math_inline_double", "math_block", "amsmath"):
        parser.add_render_rule(rule, _formula)
    parser.add_render_rule("image", _image)
    return _ACTIVE_TEX.sub("", parser.render(markdown))


def _formula(_renderer: Any, tokens: Any, index: int, *_: Any) -> str:
    tex = escape(tokens[index].content)
    return rf"\({tex}\)" if tokens[index].type == "math_inline" else rf"\[{tex}\]"


def _image(_renderer: Any, tokens: Any, index: int, *_: Any) -> str:
    source = tokens[index].attrGet("src")
    if not source.startswith("data:image/"):
        return "[a picture that is not inside the notebook]"
    return f'<img src="{escape(source)}" alt="The student\'s picture" style="max-width:100%">'
