"""Whole processes: `glyphlab evaluate` and `import glyphlab`."""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from .metrics import islands
from .race import duration, header, measured, medians, race

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled once

PLAIN_SCRIPT = """
import sys, pathlib, numpy as np
from PIL import Image
pred, target = map(pathlib.Path, sys.argv[1:])
def dice(path):
    a, b = np.asarray(Image.open(pred / path.name)) > 0, np.asarray(Image.open(path)) > 0
    return 2 * np.count_nonzero(a & b) / (np.count_nonzero(a) + np.count_nonzero(b))
print(np.mean([dice(path) for path in target.iterdir()]))
"""


def write_pairs(folder: Path, count: int, side: int) -> list[Path]:
    shapes = [islands(side / 20, side, side) for _ in range(min(20, count // 40 + 1))]
    sides = [folder / f"{name}-{count}-{side}" for name in ("pred", "target")]
    for k, path in enumerate(sides):
        path.mkdir()
        for number in range(count):
            Image.fromarray(np.roll(shapes[number % len(shapes)][k], number, 1) * np.uint8(255)).save(
                path / f"{number}.png"
            )
    return sides


def output(*arguments: object) -> str:
    return subprocess.check_output([sys.executable, *map(str, arguments)], text=True)


def race_evaluate(folder: Path, count: int, side: int) -> None:
    sides = write_pairs(folder, count, side)
    command = ["-m", "glyphlab", "evaluate", *sides, "--json"]
    race(
        f"`glyphlab evaluate`, {count:,} PNG pairs of {side}×{side}",
        lambda: json.loads(output(*command))["scores"][3]["value"],
        {},
        [lambda: float(output("-c", PLAIN_SCRIPT, *sides))],
        peak=measured([sys.executable, *command[:-1]]).peak,
    )


def main() -> None:
    header()
    with tempfile.TemporaryDirectory() as folder:
        for count, side in ((10, 256), (10_000, 256), (200, 2048)):
            race_evaluate(Path(folder), count, side)
    times = medians({name: partial(output, "-c", f"import {name}") for name in ("glyphlab", "numpy")}, rounds=41)
    print(
        f"\n`import glyphlab` {duration(times['glyphlab'])}, {times['glyphlab'] / times['numpy']:.2f}× `import numpy`"
    )
