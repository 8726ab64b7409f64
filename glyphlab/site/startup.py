"""Runs in the browser, whenever a kernel starts."""

from pathlib import Path
from typing import Any

import pyodide_js
from IPython import get_ipython

from ..course.memory import HIDDEN

NOT_LOADED = """\
The library {0} is not loaded. Your browser downloads it from
Pyodide's distribution when a cell says: import {0}

Check your connection, and run that cell again. If your network
blocks it, click Download at the top of this page, and go on
with GlyphLab installed on a computer."""


def _say_plainly(shell: Any, kind: type, error: ModuleNotFoundError, *_: Any, **__: Any) -> None:
    if any(error.name in entry["imports"] for entry in pyodide_js.lockfile.to_py()["packages"].values()):
        shell._showtraceback(kind, error, [NOT_LOADED.format(error.name)])  # still an error, so that Run All stops
    else:
        shell.showtraceback()


get_ipython().set_custom_exc((ModuleNotFoundError,), _say_plainly)
Path(HIDDEN).mkdir(exist_ok=True)
