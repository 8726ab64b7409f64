"""Shows a widget so that it is at home in JupyterLab, today and when the notebook is opened again."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import anywidget
from IPython.display import display
from ipywidgets import VBox

from .picture import Picture

_WAKE = (
    '<p class="glyphlab-wake"><button class="jp-mod-styled jp-mod-accept" type="button" '
    "onclick=\"this.closest('.jp-Cell').dataset.glyphlabWoken=1\" "
    'data-commandlinker-command="notebook:run-all-cells">▶ Run this chapter</button> '
    "This is a still picture. To use it, click the button, or choose Run ▸ Run All Cells.</p>"
)
# A saved notebook keeps a widget's name but not the widget, and JupyterLab prints an error in its place.
# So a second output takes over whenever the first holds no working widget.
_DEAD = ".jp-OutputArea-child:not(:has(.glyphlab-interactive:not(.jupyter-widgets-disconnected)))"
_STYLE = (
    f"<style>{_DEAD}:has(+ * .glyphlab-asleep){{display:none}}"
    f"{_DEAD} + * .glyphlab-asleep{{display:block!important}}"
    ".glyphlab-asleep .glyphlab-wake{animation:glyphlab-wait 1s step-end}"
    "@keyframes glyphlab-wait{from{visibility:hidden}}</style>"
)


class KeepKeys(anywidget.AnyWidget):
    """Invisible. Without it, `x` in a slider cuts the cell, and an arrow key in a menu moves to the next one."""

    _esm = Path(__file__).with_name("keys.js").read_text(encoding="utf-8")


class Live:
    """`still` draws what stands in for the widget where there is no kernel."""

    def __init__(self, widget: Any, still: Callable[[], Picture]) -> None:
        self.widget, self.still = VBox([widget, KeepKeys()]).add_class("glyphlab-interactive"), still

    def _ipython_display_(self) -> None:
        picture = self.still()
        html = picture.img() + _WAKE
        view = {"version_major": 2, "version_minor": 0, "model_id": self.widget.model_id}
        display(
            {"application/vnd.jupyter.widget-view+json": view, "text/html": html, "text/plain": repr(picture)}, raw=True
        )
        display({"text/html": f'<div class="glyphlab-asleep" style="display:none">{html}</div>{_STYLE}'}, raw=True)
