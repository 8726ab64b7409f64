"""Runs `glyphlab`, or some Python, in a process of its own."""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path
from subprocess import CompletedProcess, check_output

CAN_FORK = "forkserver" in multiprocessing.get_all_start_methods()
LOADED = ["cli", "evaluation", "grading.batch", "grading.exports", "grading.returning", "course.update"]


def python(code, cwd=None):
    """What the code prints in a new interpreter."""
    return check_output([sys.executable, "-c", code], cwd=cwd, encoding="utf-8")


def forked(arguments, cwd=None):
    """The command, forked from a process that has done the imports. So it is this checkout's, whatever `cwd` holds."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([f"glyphlab.{module}" for module in LOADED])
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("out", "err")]
        process = context.Process(target=_main, args=(arguments, cwd or os.getcwd(), dict(os.environ), streams))
        process.start()
        process.join()
        return CompletedProcess(arguments, process.exitcode, *(path.read_text("utf-8", "replace") for path in streams))


def _main(arguments, cwd, environment, streams):
    from glyphlab.cli import main

    for descriptor, path in enumerate(streams, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    multiprocessing.set_start_method(None, force=True)  # the platform's own, as in a new interpreter
    sys.argv = ["glyphlab", *arguments]
    main()
