"""Starts workers, each in a scratch folder of its own, and clears up after them."""

import json
import os
import site
import socket
import subprocess
import sys
import sysconfig
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from .limits import Limits
from .watch import Died, Worker

PACKAGE = Path(__file__).resolve().parents[1]
START_SECONDS = 120

# Its input ends when the grader does, even by SIGKILL.
_JANITOR = """
import os, shutil, sys, time
sys.stdin.read()
for _ in range(20):
    shutil.rmtree(sys.argv[1], ignore_errors=True)
    if not os.path.exists(sys.argv[1]):
        break
    time.sleep(0.1)
"""


def readable() -> list[str]:
    """All that an isolated submission may read: Python, installed packages and system libraries."""
    python = [sysconfig.get_path("stdlib"), *(f"{prefix}/lib" for prefix in {sys.prefix, sys.base_prefix})]
    system = ["/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/share/fonts", "/usr/share/zoneinfo", "/etc/ld.so.cache"]
    return [str(PACKAGE), *_site_packages(), *python, *system, "/dev/urandom"]


def _site_packages() -> list[str]:
    return [*site.getsitepackages(), *([site.getusersitepackages()] if site.ENABLE_USER_SITE else [])]


class Workers:
    """Hands out fresh workers to any number of threads. Close it to end them all."""

    def __init__(self, rules: Limits, seed: int) -> None:
        self.rules, self.seed = rules, seed
        self._asking = threading.Lock()
        self._busy: set[Worker] = set()
        self._lock, self._cleanup, self.closed = threading.Lock(), ExitStack(), False
        self._home = self._cleanup.enter_context(_folder())
        janitor = [sys.executable, "-I", "-S", "-c", _JANITOR, self._home]
        self._cleanup.enter_context(subprocess.Popen(janitor, stdin=subprocess.PIPE, start_new_session=True))
        if rules.user is not None:
            os.chmod(self._home, 0o711)

    @contextmanager
    def fresh(self, lab: str, files: dict[str, bytes], newer_python: bool) -> Iterator[Worker]:
        """A worker in a new folder that holds `files`."""
        if self.closed:
            raise OSError("Grading was stopped.")
        start = self._forked if self.rules.isolated else self._spawned
        with _folder(self._home) as scratch, start(lab, scratch) as (pid, requests, replies):
            worker = Worker(pid, requests, replies, scratch, self.rules)
            self._busy.add(worker)
            try:
                try:
                    worker.ask("start", START_SECONDS, lab=lab, seed=self.seed, newer_python=newer_python)
                except Died:
                    raise OSError("The process for a submission did not start. Is --memory too low?") from None
                _fill(Path(scratch), files, self.rules.user)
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
    def _spawned(self, lab: str, scratch: str) -> Iterator[tuple[int, Any, Any]]:
        settings = {"user": self.rules.user, "lab": lab}
        process = self._python(scratch, settings, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        try:
            yield process.pid, process.stdin, process.stdout
        finally:
            if sys.platform != "win32":
                with suppress(OSError):
                    os.killpg(process.pid, 9)
            process.wait()

    @contextmanager
    def _forked(self, lab: str, scratch: str) -> Iterator[tuple[int, Any, Any]]:
        (its_requests, requests), (replies, its_replies) = os.pipe(), os.pipe()
        pid = self._ask_warm_process([lab, scratch], its_requests, its_replies)
        os.close(its_requests)
        os.close(its_replies)
        if not pid:
            raise OSError("The process that runs submissions did not start.")
        try:
            yield int(pid), os.fdopen(requests, "wb"), os.fdopen(replies, "rb")
        finally:
            with suppress(OSError):
                self._ask_warm_process(int(pid))

    def _ask_warm_process(self, request: object, *pipes: int) -> bytes:
        with self._asking:
            socket.send_fds(self._warm_process, [json.dumps(request).encode()], pipes)
            return self._warm_process.recv(32)

    @cached_property
    def _warm_process(self) -> socket.socket:
        ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        settings = {"control": theirs.fileno(), "readable": readable()}
        with self._lock, theirs:
            home = self._cleanup.enter_context(_folder(self._home))
            silent = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
            process = self._python(home, settings, pass_fds=[theirs.fileno()], **silent)
            self._cleanup.callback(process.wait)
            self._cleanup.callback(process.kill)
            self._cleanup.enter_context(ours)
        return ours

    def _python(self, home: str, settings: dict[str, Any], **options: Any) -> subprocess.Popen[bytes]:
        """A new interpreter that knows nothing of the instructor's environment."""
        needed = ("SYSTEMROOT", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE")
        environment = {name: os.environ[name] for name in needed if name in os.environ}
        environment |= dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "IPYTHONDIR"), home)
        environment |= dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MALLOC_ARENA_MAX", "PYTHONUTF8"), "1")
        paths = dict.fromkeys([str(PACKAGE.parent), *_site_packages()])
        environment |= {"MPLBACKEND": "Agg", "PYTHONPATH": os.pathsep.join(paths)}
        settings = settings | {"seed": self.seed, "memory_mb": self.rules.memory_mb}
        command = [sys.executable, "-P", "-m", "glyphlab.grading.worker", json.dumps(settings)]
        return subprocess.Popen(
            command, cwd=home, env=environment, stderr=subprocess.DEVNULL, start_new_session=True, **options
        )


def _fill(scratch: Path, files: dict[str, bytes], owner: int | None) -> None:
    for name, data in files.items():
        with suppress(OSError, ValueError):  # a name that this system cannot hold is as good as missing
            if (path := (scratch / name).resolve()).is_relative_to(scratch.resolve()):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
    if owner is not None:
        for path in (scratch, *scratch.rglob("*")):
            os.chown(path, owner, owner)


def _folder(parent: str | None = None) -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="glyphlab-", dir=parent, ignore_cleanup_errors=True)
