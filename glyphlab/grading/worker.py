"""The process that a submission runs in. Started by `process`, never by hand.

With isolation, one warm process imports everything once and forks a confined child for each
submission. The warm process never sees a submission, so no child inherits another's work.
"""

import gc
import json
import os
import socket
import sys
import tempfile
from importlib import import_module
from typing import BinaryIO

from ..data import trained_model
from ..exercises.catalogue import exercises
from ..exercises.functions import FunctionExercise, cases
from . import confine
from .kernel import Kernel


def serve(kernel: Kernel, requests: BinaryIO, replies: BinaryIO) -> None:
    """Answer one line of JSON with another, until the grader hangs up."""
    null = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(null, stream)
    for line in requests:
        action, arguments = json.loads(line)
        replies.write(json.dumps(getattr(kernel, action)(**arguments)).encode() + b"\n")
        replies.flush()


def fork_on_request(kernel: Kernel, control: socket.socket, settings: dict) -> None:
    for module in ("matplotlib.pyplot", "ipywidgets", "scipy.ndimage", "scipy.spatial"):
        import_module(module)
    trained_model()
    for exercise in exercises().values():
        if isinstance(exercise, FunctionExercise):
            cases(exercise, settings["seed"])
    kernel.shell.run_cell("pass")
    confine.system_call_rules()
    gc.freeze()  # so that a child's collector does not copy every inherited page
    while True:
        scratch, pipes, *_ = socket.recv_fds(control, 4096, 2)
        if not scratch:
            return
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
        # Reap the child only when told to: until then its process id cannot pass to another.
        if not control.recv(1):
            return
        os.waitpid(child, 0)
        control.send(b".")


if __name__ == "__main__":
    if sys.argv[1:]:
        fork_on_request(Kernel(), socket.socket(fileno=int(sys.argv[1])), json.loads(sys.argv[2]))
    else:
        serve(Kernel(), os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    os._exit(0)
