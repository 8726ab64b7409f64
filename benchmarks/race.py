"""Times rivals in turns, so that a busy moment slows them all alike."""

import statistics
import subprocess
import threading
import time
import timeit
import tracemalloc
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import psutil

Rival = Callable[[], Any]


def header() -> None:
    print("| Work | GlyphLab | Fastest library | Library ÷ GlyphLab | Plain NumPy ÷ GlyphLab | Our memory |")
    print("|---|--:|---|--:|--:|--:|")


def medians(rivals: dict[str, Rival], rounds: int, repeat: int = 1) -> dict[str, float]:
    return {name: statistics.median(times) for name, times in _in_turns(rivals, rounds, repeat).items()}


def _in_turns(rivals: dict[str, Rival], rounds: int, repeat: int = 1) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {name: [] for name in rivals}
    for _ in range(rounds):
        for name, rival in rivals.items():
            times[name].append(timeit.timeit(rival, number=repeat) / repeat)
    return times


def race(
    work: str,
    ours: Rival,
    libraries: dict[str, Rival],
    plain: Sequence[Rival] = (),
    *,
    tolerance: float = 1e-5,
    peak: float | None = None,
) -> None:
    """Check that all agree, then print one row of best times. `peak` is in bytes, if it was measured elsewhere."""
    by_hand = {f"plain way {number}": rival for number, rival in enumerate(plain)}
    expected, first = ours(), {}
    for name, peer in (libraries | by_hand).items():
        start = time.perf_counter()
        found = peer()
        first[name] = time.perf_counter() - start
        np.testing.assert_allclose(np.ravel(found), np.ravel(expected), atol=tolerance, err_msg=f"{work}: {name}")
    if peak is None:
        tracemalloc.start()
        ours()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()

    def contenders(group: dict[str, Rival]) -> dict[str, Rival]:
        return {name: peer for name, peer in group.items() if first[name] < 2 * min(map(first.get, group)) + 0.05}

    def best(group: dict[str, Rival]) -> str:
        return min(group.keys() & times.keys(), key=times.__getitem__, default="")

    rivals = contenders(libraries) | contenders(by_hand)
    seconds = sum(map(first.get, rivals))
    turns = _in_turns({"ours": ours} | rivals, int(np.clip(3 / seconds, 3, 50)), int(np.clip(0.03 / seconds, 1, 1000)))
    times = {name: min(values) for name, values in turns.items()}
    ratios = [f"{times[best(group)] / times['ours']:.2f}×" if group else "" for group in (libraries, by_hand)]
    cells = [work, duration(times["ours"]), best(libraries), *ratios, f"{peak / 1e6:.1f} MB"]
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
