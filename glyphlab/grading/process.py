"""The grader's end of a worker: starts it, talks JSON with it, watches it and kills it."""

import json
import os
import site
import socket
import subprocess
import sys
import sysconfig
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any

import psutil

from . import limits
from .limits import Limits

PACKAGE = Path(__file__).resolve().parents[1]
START_SECONDS = 120


class Died(Exception):
    """The worker is gone. The message says why."""


def readable() -> list[str]:
    """All that an isolated submission may read: Python, installed packages and system libraries."""
    python = [sysconfig.get_path("stdlib"), *(f"{prefix}/lib" for prefix in {sys.prefix, sys.base_prefix})]
    system = ["/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/share/fonts", "/usr/share/zoneinfo", "/etc/ld.so.cache"]
    return [str(PACKAGE), *_site_packages(), *python, *system, "/dev/urandom"]


def _site_packages() -> list[str]:
    return [*site.getsitepackages(), *([site.getusersitepackages()] if site.ENABLE_USER_SITE else [])]


class Worker:
    """One process for one submission."""

    def __init__(self, pid: int, requests: IO[bytes], replies: IO[bytes], scratch: str, rules: Limits) -> None:
        self.process, self.requests, self.replies = psutil.Process(pid), requests, replies
        self.scratch, self.rules = scratch, rules
        self.deadline, self.reason = float("inf"), "ended the Python process"
        self.offspring: set[psutil.Process] = set()
        self.finished = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def ask(self, action: str, allowed: float, /, **arguments: Any) -> dict[str, Any]:
        """Send a request and wait up to `allowed` seconds for the reply, which is only ever parsed as JSON."""
        self.deadline = time.monotonic() + allowed
        try:
            self.requests.write(json.dumps([action, arguments]).encode() + b"\n")
            self.requests.flush()
            reply = json.loads(self.replies.readline(limits.REPLY_BYTES))
        except (OSError, ValueError, RecursionError):
            raise Died(self.reason) from None
        self.deadline = float("inf")
        if not isinstance(reply, dict):
            raise Died(self.reason)
        return reply

    def kill(self) -> None:
        self.finished.set()
        self._count_offspring()
        for process in (self.process, *self.offspring):
            with suppress(psutil.Error):
                process.kill()

    def _count_offspring(self) -> None:
        if not self.rules.isolated:  # an isolated worker can have none
            with suppress(psutil.Error):
                self.offspring = self.offspring | set(self.process.children(recursive=True))

    def _watch(self) -> None:
        while not self.finished.wait(0.1):
            self._count_offspring()
            with suppress(psutil.Error):
                if reason := self._breach():
                    self.reason = reason
                    self.kill()

    def _breach(self) -> str | None:
        if time.monotonic() > self.deadline:
            return f"ran for more than {self.rules.seconds:g} seconds"
        if self.process.memory_info().rss > self.rules.memory_mb * limits.MB:
            return f"used more than {self.rules.memory_mb} MB of memory"
        size = count = 0
        with suppress(OSError, RecursionError):
            for parent, folders, names in os.walk(self.scratch):
                count += len(folders) + len(names)
                size += sum(os.lstat(os.path.join(parent, name)).st_size for name in names)
                if size > limits.SCRATCH_BYTES or count > limits.SCRATCH_FILES:
                    return "wrote too much to its folder"
        return None


class Workers:
    """Hands out fresh workers to any number of threads. Close it to end them all."""

    def __init__(self, rules: Limits, seed: int) -> None:
        self.rules, self.seed = rules, seed
        self._idle: SimpleQueue[socket.socket] = SimpleQueue()
        self._busy: set[Worker] = set()
        self._lock, self._cleanup, self.closed = threading.Lock(), ExitStack(), False
        self._home = self._cleanup.enter_context(_folder())

    @contextmanager
    def fresh(self, lab: str) -> Iterator[Worker]:
        if self.closed:
            raise OSError("Grading was stopped.")
        start = self._forked if self.rules.isolated else self._spawned
        with _folder(self._home) as scratch, start(scratch) as (pid, requests, replies):
            worker = Worker(pid, requests, replies, scratch, self.rules)
            self._busy.add(worker)
            try:
                try:
                    worker.ask("start", START_SECONDS, lab=lab, seed=self.seed, seconds=self.rules.seconds)
                except Died:
                    raise OSError("The process for a submission did not start. Is --memory too low?") from None
                yield worker
            finally:
                worker.kill()
                self._busy.discard(worker)
                for pipe in (requests, replies):
                    with suppress(OSError):
                        pipe.close()

    def close(self) -> None:
        with self._lock:
            self.closed = True
            for worker in list(self._busy):
                worker.kill()
            self._cleanup.close()

    @contextmanager
    def _spawned(self, scratch: str) -> Iterator[tuple[int, Any, Any]]:
        process = self._python(scratch, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        try:
            yield process.pid, process.stdin, process.stdout
        finally:
            if sys.platform != "win32":
                with suppress(OSError):
                    os.killpg(process.pid, 9)
            process.wait()

    @contextmanager
    def _forked(self, scratch: str) -> Iterator[tuple[int, Any, Any]]:
        try:
            control = self._idle.get_nowait()
        except Empty:
            control = self._warm_process()
        (its_requests, requests), (replies, its_replies) = os.pipe(), os.pipe()
        socket.send_fds(control, [os.fsencode(scratch)], [its_requests, its_replies])
        os.close(its_requests)
        os.close(its_replies)
        if not (pid := control.recv(32)):
            raise OSError("The process that runs submissions did not start.")
        try:
            yield int(pid), os.fdopen(requests, "wb"), os.fdopen(replies, "rb")
        finally:
            control.send(b".")
            control.recv(1)
            self._idle.put(control)

    def _warm_process(self) -> socket.socket:
        ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        settings = json.dumps({"seed": self.seed, "memory_mb": self.rules.memory_mb, "readable": readable()})
        with self._lock, theirs:
            home = self._cleanup.enter_context(_folder(self._home))
            silent = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
            process = self._python(home, str(theirs.fileno()), settings, pass_fds=[theirs.fileno()], **silent)
            self._cleanup.callback(process.wait)
            self._cleanup.callback(process.kill)
            self._cleanup.enter_context(ours)
        return ours

    def _python(self, home: str, *arguments: str, **options: Any) -> subprocess.Popen[bytes]:
        """A new interpreter that knows nothing of the instructor's environment."""
        needed = ("SYSTEMROOT", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE")
        environment = {name: os.environ[name] for name in needed if name in os.environ}
        environment |= dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "IPYTHONDIR"), home)
        environment |= dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "PYTHONUTF8"), "1")
        paths = dict.fromkeys([str(PACKAGE.parent), *_site_packages()])
        environment |= {"MPLBACKEND": "Agg", "PYTHONPATH": os.pathsep.join(paths)}
        command = [sys.executable, "-B", "-m", "glyphlab.grading.worker", *arguments]
        return subprocess.Popen(
            command, cwd=home, env=environment, stderr=subprocess.DEVNULL, start_new_session=True, **options
        )


def _folder(parent: str | None = None) -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="glyphlab-", dir=parent, ignore_cleanup_errors=True)
