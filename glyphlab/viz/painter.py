"""A grid to paint a mask on, with the mouse or the keyboard."""

from pathlib import Path

import anywidget
import numpy as np
import traitlets
from numpy.typing import ArrayLike


class Painter(anywidget.AnyWidget):
    """A control whose `value` is a mask, as rows of 0 and 1."""

    _esm = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    _css = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
    description = traitlets.Unicode().tag(sync=True)
    value: "traitlets.List[list[int]]" = traitlets.List().tag(sync=True)

    def __init__(self, name: str, mask: ArrayLike) -> None:
        super().__init__(description=name, value=np.asarray(mask, int).tolist())
