"""Times rivals in turns, so that a busy moment slows them all alike."""

import statistics
import subprocess
import threading
import time
import tracemalloc
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import psutil

Rival = Callable[[], Any]


def header() -> None:
    print("| Work | GlyphLab | Fastest peer | Peer's time | Peer ÷ GlyphLab | Our memory |\n|---|--:|---|--:|--:|--:|")


def medians(rivals: dict[str, Rival], rounds: int, repeat: int = 1) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in rivals}
    for _ in range(rounds):
        for name, rival in rivals.items():
            start = time.perf_counter()
            for _ in range(repeat):
                rival()
            times[name].append((time.perf_counter() - start) / repeat)
    return {name: statistics.median(values) for name, values in times.items()}


def race(
    work: str, ours: Rival, peers: dict[str, Rival], *, tolerance: float = 1e-5, peak: float | None = None
) -> None:
    """Check that all agree, then print one row. `peak` is in bytes, if it was measured elsewhere."""
    expected, first = ours(), {}
    for name, peer in peers.items():
        start = time.perf_counter()
        np.testing.assert_allclose(np.ravel(peer()), np.ravel(expected), atol=tolerance, err_msg=f"{work}: {name}")
        first[name] = time.perf_counter() - start
    if peak is None:
        tracemalloc.start()
        ours()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    best = min(first.values())
    contenders = {name: peer for name, peer in peers.items() if first[name] < 5 * best + 0.2}
    times = medians(
        {"": ours, **contenders},
        rounds=3 if best > 2 else 5 if best > 0.5 else 11,
        repeat=max(1, min(200, int(0.01 / best))),
    )
    own, fastest = times.pop(""), min(times, key=times.__getitem__)
    cells = [
        work,
        duration(own),
        fastest,
        duration(times[fastest]),
        f"{times[fastest] / own:.2f}×",
        f"{peak / 1e6:.1f} MB",
    ]
    print("|", " | ".join(cells), "|", flush=True)


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


class Usage(NamedTuple):
    output: str
    seconds: float
    cpu_seconds: float
    peak: int


def measured(command: Sequence[object], **options: Any) -> Usage:
    """Run a command. CPU time is the whole machine's, so it misses no child; the peak is its own process's."""

    def busy() -> float:
        times = psutil.cpu_times()
        return times.user + times.system + times.nice

    peak, cpu, start = 0, busy(), time.perf_counter()
    process = psutil.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )

    def watch() -> None:
        nonlocal peak
        with suppress(psutil.Error):
            while process.returncode is None:
                peak = max(peak, process.memory_info().rss)
                time.sleep(0.02)

    threading.Thread(target=watch, daemon=True).start()
    output, errors = process.communicate()
    if process.returncode:
        raise RuntimeError(f"{command} failed:\n{errors[-3000:]}")
    return Usage(output, time.perf_counter() - start, busy() - cpu, peak)
