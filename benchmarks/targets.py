"""The headline figures, in under two minutes."""

import tempfile
from pathlib import Path

import numpy as np

from .commands import race_evaluate
from .metrics import blobs, race_labels, race_masks, race_one_mask, race_sweep, regions
from .race import header


def main() -> None:
    header()
    race_one_mask(8)
    pair = blobs(100, 481, 643)
    race_masks("100 float32 masks of 481×643", *(mask.astype(np.float32) for mask in pair), convert=False)
    race_masks("100 bool masks of 481×643, every other column", *(mask[..., ::2] for mask in pair), convert=False)
    race_masks("9,000 uint8 masks of 28×28", *(mask.astype(np.uint8) for mask in blobs(9000, 28, 28)))
    race_labels("30 label maps of 720×1280, 21 classes", *regions(30, 720, 1280, 21), 21)
    race_sweep("200 thresholds over 60×300×400", 200, 60, 300, 400)
    with tempfile.TemporaryDirectory() as folder:
        race_evaluate(Path(folder), 2000, 512)
