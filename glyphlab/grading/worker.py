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
import threading
from importlib import import_module
from typing import Any, BinaryIO

from ..data import trained_model
from ..exercises.catalogue import exercises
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


def warm_up(kernel: Kernel, seed: int) -> None:
    for module in ("matplotlib.pyplot", "ipywidgets", "scipy.ndimage", "scipy.spatial"):
        import_module(module)
    trained_model()
    for exercise in exercises().values():
        if isinstance(exercise, FunctionExercise):
            cases(exercise, seed)
    kernel.run(0, "pass", {})


def fork_on_request(kernel: Kernel, control: socket.socket, settings: dict[str, Any]) -> None:
    warm_up(kernel, settings["seed"])
    share_locks_between_threads_only()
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


def main(settings: dict[str, Any]) -> None:
    kernel = Kernel()
    if "control" in settings:
        return fork_on_request(kernel, socket.socket(fileno=settings["control"]), settings)
    if settings["user"] is not None:
        warm_up(kernel, settings["seed"])
        confine.become(settings["user"], settings["memory_mb"])
    serve(kernel, os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
    os._exit(0)
