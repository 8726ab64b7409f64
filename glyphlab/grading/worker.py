"""The process that a submission runs in. Started by `process`, never by hand.

With isolation, one warm process imports what a lab needs once, and forks a confined child for each
submission. The warm process never sees a submission, so no child inherits another's work.
"""

import gc
import json
import os
import re
import socket
import sys
import tempfile
import threading
from functools import cache
from importlib import import_module
from typing import Any, BinaryIO

from ..course.workfolder import lab_folder
from ..data import trained_model
from ..exercises.catalogue import labs
from ..exercises.functions import FunctionExercise, cases
from . import confine
from .kernel import Kernel, share_locks_between_threads_only


def serve(kernel: Kernel, requests: BinaryIO, replies: BinaryIO) -> None:
    """Answer one line of JSON with another, until the grader hangs up."""
    lock = threading.Lock()

    def send(message: dict[str, Any]) -> None:
        with lock:
            replies.write(json.dumps(message).encode() + b"\n")
            replies.flush()

    null = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(null, stream)
    kernel.tell = send
    for line in requests:
        action, arguments = json.loads(line)
        send(getattr(kernel, action)(**arguments))


@cache
def warm_up(lab: str, seed: int) -> None:
    """Do once what every submission of the lab would do."""
    cells = json.loads((lab_folder() / f"{lab}.ipynb").read_bytes())["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    widgets = ["glyphlab.viz.live"] if "make_a_guess" in code else []
    for module in widgets + re.findall(r"^(?:from|import) ([\w.]+)", code, re.M):
        import_module(module)
    if "trained_model" in code:
        trained_model()
    for exercise in labs()[lab]:
        if isinstance(exercise, FunctionExercise):
            cases(exercise, seed)
    gc.freeze()  # so that a child's collector does not copy every inherited page


def fork_on_request(kernel: Kernel, control: socket.socket, settings: dict[str, Any]) -> None:
    kernel.run(0, "pass", {})
    share_locks_between_threads_only()
    confine.system_call_rules()
    while True:
        request, pipes, *_ = socket.recv_fds(control, 8192, 2)
        if not request:
            return
        if not pipes:  # reap a child only when told to: until then its process id cannot pass to another
            os.waitpid(int(request), 0)
            control.send(b".")
            continue
        lab, scratch = json.loads(request)
        warm_up(lab, settings["seed"])
        if (child := os.fork()) == 0:
            try:
                control.close()
                os.chdir(scratch)
                os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = os.getcwd()
                confine.confine(os.getcwd(), settings["readable"], settings["memory_mb"])
                serve(kernel, os.fdopen(pipes[0], "rb"), os.fdopen(pipes[1], "wb"))
            finally:
                os._exit(0)
        for pipe in pipes:
            os.close(pipe)
        control.send(str(child).encode())


def main(settings: dict[str, Any]) -> None:
    kernel = Kernel()
    if "control" in settings:
        return fork_on_request(kernel, socket.socket(fileno=settings["control"]), settings)
    if settings["user"] is not None:
        kernel.run(0, "pass", {})
        warm_up(settings["lab"], settings["seed"])
        confine.become(settings["user"], settings["memory_mb"])
    serve(kernel, os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
    os._exit(0)
