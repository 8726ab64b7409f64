"""Inputs that the loops were not designed around. Peers get the same arrays as we do."""

import tempfile

import numpy as np
import torch

from .metrics import blobs, islands, race_distances, race_labels, race_masks, race_sweep, regions, rng
from .race import header


def main() -> None:
    header()
    race_masks("One mask of 8×8", *blobs(1, 8, 8), convert=False)
    race_masks("5,000 masks of 37×53", *blobs(5000, 37, 53), convert=False)
    race_masks("2,000 masks of 101×97", *blobs(2000, 101, 97), convert=False)
    pair = blobs(100, 481, 643)
    race_masks("100 masks of 481×643", *pair, convert=False)
    race_masks("… every other column", *(mask[..., ::2] for mask in pair), convert=False)
    race_masks("… transposed", *(mask.transpose(0, 2, 1) for mask in pair), convert=False)
    race_masks("… Fortran order", *map(np.asfortranarray, pair), convert=False)
    for dtype in ("int64", "float32"):
        race_masks(f"… {dtype}", *(mask.astype(dtype) for mask in pair), convert=False)
    race_masks("… CPU torch tensors", *map(torch.from_numpy, pair), convert=False)
    with tempfile.TemporaryDirectory() as folder:
        for number, mask in enumerate(pair):
            np.save(f"{folder}/{number}.npy", mask.astype(np.uint8))
        race_masks(
            "… memory-mapped uint8", *(np.load(f"{folder}/{n}.npy", mmap_mode="r") for n in (0, 1)), convert=False
        )
    maps = regions(40, 512, 683, 150)
    race_labels("40 label maps of 512×683, 150 classes", *maps, 150)
    race_labels("… sparse int64 ids", *maps, 150, ids=np.arange(150) * 1_000_003)
    race_labels("… noise", *rng.integers(0, 150, (2, 40, 512, 683), np.uint8), 150)
    race_labels("5,000 label maps of 32×32, 4 classes", *regions(5000, 32, 32, 4), 4)
    race_sweep("256 thresholds over one 64×64 map", 1, 64, 64)
    race_distances("512×512, ragged", *islands(4, 512, 512))
    race_distances("96³ volume", *islands(8, 96, 96, 96))
    small = np.zeros((2, 512, 512), bool)
    small[0, 200:240, 200:250] = small[1, 203:245, 198:246] = True
    race_distances("512×512, one small object", *small)
