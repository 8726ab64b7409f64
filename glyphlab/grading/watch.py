"""The grader's end of one worker: talks JSON with it, holds it to its limits and kills it."""

import json
import os
import threading
from contextlib import suppress
from typing import IO, Any, Literal

import psutil

from . import limits
from .limits import Limits

TICK = 0.1
_TOO_FULL = "wrote too much to its folder"


class Died(Exception):
    """The worker is gone. `blame` says whose doing that may be."""

    def __init__(self, reason: str, blame: Literal["code", "limit", "unknown"]) -> None:
        super().__init__(reason)
        self.blame = blame


class Worker:
    """One process for one submission. `step` is the statement that it last began, and `spent` its seconds so far."""

    def __init__(self, pid: int, requests: IO[bytes], replies: IO[bytes], scratch: str, rules: Limits) -> None:
        self.process, self.requests, self.replies = psutil.Process(pid), requests, replies
        self.scratch, self.rules = scratch, rules
        self.step, self.spent, self.allowance = 0, 0.0, float("inf")
        self._seconds, self._turns, self._beats = 0.0, 0, 0
        self._death = Died("ended the Python process", "unknown")
        self._offspring: set[psutil.Process] = set()
        self._finished = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def ask(self, action: str, seconds: float, /, **arguments: Any) -> dict[str, Any]:
        """Send a request, and allow each of its steps `seconds` of CPU time. A reply is only ever parsed as JSON."""
        self.step, self._seconds, self._turns = 0, seconds, self._turns + 1
        try:
            self.requests.write(json.dumps([action, arguments]).encode() + b"\n")
            self.requests.flush()
            while True:
                match json.loads(self.replies.readline(limits.REPLY_BYTES)):
                    case {"step": int(step)}:
                        self.step, self._turns = step, self._turns + 1
                    case {"beat": _}:
                        self._beats += 1
                    case dict() if _too_full(self.scratch):  # or a quick cell would leave the blame to later ones
                        raise Died(_TOO_FULL, "limit")
                    case dict(reply):
                        self._seconds = 0
                        return reply
                    case _:
                        raise self._death
        except (OSError, ValueError, RecursionError):
            raise self._death from None

    def kill(self) -> None:
        self._finished.set()
        for process in self._family():
            with suppress(psutil.Error):
                process.kill()

    def _family(self) -> list[psutil.Process]:
        """In a Windows venv, even the interpreter is a child: of a launcher."""
        if not self.rules.isolated:  # an isolated worker can have none
            with suppress(psutil.Error):
                self._offspring = self._offspring | set(self.process.children(recursive=True))
        return [self.process, *self._offspring]

    def _watch(self) -> None:
        used: dict[int, float] = {}
        turn = beats = -1
        cpu = waiting = wall = stuck = 0.0
        while not self._finished.wait(TICK):
            before, memory, running = sum(used.values()), 0, False
            for process in self._family():
                with suppress(psutil.Error), process.oneshot():
                    used[process.pid] = sum(process.cpu_times()[:2])
                    memory += process.memory_info().rss
                    # Windows calls every process running, so there only the wall clock ends a wait.
                    running |= process.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
            worked, seconds = sum(used.values()) - before, self._seconds
            if turn != self._turns:
                turn, cpu, waiting, wall, stuck = self._turns, 0, 0, 0, 0
            if seconds:
                waited = 0 if running or worked > TICK / 5 else TICK
                cpu, waiting, wall = cpu + worked, waiting + waited, wall + TICK
                stuck, beats = stuck + worked if beats == self._beats else 0, self._beats
                self.spent += worked + waited / limits.WAITING
            if seconds and (cpu > seconds or self.spent > self.allowance):
                death = Died(f"ran for more than {seconds:g} seconds", "code" if stuck > seconds * 0.6 else "limit")
            elif seconds and (waiting > limits.WAITING * seconds or wall > limits.WALL_CLOCK * seconds):
                death = Died(f"had not finished after {wall:.0f} seconds", "limit")
            elif memory > self.rules.memory_mb * limits.MB:
                death = Died(f"used more than {self.rules.memory_mb} MB of memory", "limit")
            elif _too_full(self.scratch):
                death = Died(_TOO_FULL, "limit")
            else:
                continue
            self._death = death
            self.kill()


def _too_full(folder: str) -> bool:
    size = count = 0
    with suppress(OSError, RecursionError):
        for parent, folders, names in os.walk(folder):
            count += len(folders) + len(names)
            size += sum(os.lstat(os.path.join(parent, name)).st_size for name in names)
            if size > limits.SCRATCH_BYTES or count > limits.SCRATCH_FILES:
                return True
    return False
