"""A program that runs the cells given on its input, and prints what each shows and which libraries they import."""

import builtins
import json
import os
import sys
import tempfile
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output


def main() -> None:
    os.environ.update(IPYTHONDIR=tempfile.mkdtemp(dir="."), MPLBACKEND="Agg")  # not the user's history or windows
    shell, plain_import, imported, shown = InteractiveShell.instance(), builtins.__import__, set(), []

    def noting(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        if not level and (globals or {}).get("__name__", "").partition(".")[0] in ("glyphlab", "__main__"):
            imported.add(name.partition(".")[0])
        return plain_import(name, globals, locals, fromlist, level)

    builtins.__import__ = noting
    for source in json.load(sys.stdin):
        with shell.display_trap, capture_output() as captured:
            error = shell.run_cell(source).error_in_exec
        if error:
            sys.exit(f"{type(error).__name__}: {error}")
        printed = [{"text/plain": captured.stdout}] if captured.stdout else []
        shown.append([*printed, *(output.data for output in captured.outputs if output.data)])
    json.dump([shown, sorted(imported - sys.stdlib_module_names, key=str.casefold)], sys.stdout)


if __name__ == "__main__":
    main()
