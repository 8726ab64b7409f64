"""Inputs that the loops were not designed around. For masks, libraries get the same arrays as we do."""

import numpy as np

from .metrics import blobs, islands, race_distances, race_labels, race_masks, race_one_mask, race_sweep, regions, rng
from .race import header


def main() -> None:
    header()
    race_one_mask(256)
    race_masks("5,000 masks of 37×53", *blobs(5000, 37, 53), convert=False)
    pair = blobs(100, 481, 643)
    race_masks("100 masks of 481×643", *pair, convert=False)
    race_masks("… Fortran order", *map(np.asfortranarray, pair), convert=False)
    race_masks("… int64", *(mask.astype(np.int64) for mask in pair), convert=False)
    maps = regions(40, 512, 683, 150)
    race_labels("40 label maps of 512×683, 150 classes", *maps, 150)
    race_labels("… int64", *(labels.astype(np.int64) for labels in maps), 150)
    race_labels("… sparse int64 ids", *maps, 150, ids=np.arange(150) * 1_000_003)
    race_labels("… noise", *rng.integers(0, 150, (2, 40, 512, 683), np.uint8), 150)
    race_labels("5,000 label maps of 32×32, 4 classes", *regions(5000, 32, 32, 4), 4)
    race_sweep("256 thresholds over one 64×64 map", 256, 1, 64, 64)
    race_distances("512×512, ragged", *islands(4, 512, 512))
    race_distances("96³ volume", *islands(8, 96, 96, 96))
