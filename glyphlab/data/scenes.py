"""The GlyphLab scenes: noisy 24×24 pictures of rings, crosses and triangles.

Only integers and `RandomState`, whose stream NumPy has frozen, are used, so the data is the
same on every machine.
"""

from dataclasses import dataclass

import numpy as np

SEED = 20261020
SIDE = 24
GLYPHS = ("ring", "cross", "triangle")
CLEAN = -1

# For each split: the stream it is drawn from, and its scenes per glyph class.
SPLITS = {"train": (0, 40), "validation": (1, 10), "test": (2, 10)}


@dataclass(frozen=True, eq=False)
class Dataset:
    """Images with their masks. Images 2k and 2k + 1 are two views of one scene.

    Attributes
    ----------
    images : ndarray of float32, shape (N, 1, 24, 24)
        Grey values from 0 to 1.
    masks : ndarray of uint8, shape (N, 1, 24, 24)
        1 on a glyph, 0 elsewhere.
    labels : ndarray of uint8, shape (N, 24, 24)
        0 for background, 1 ring, 2 cross, 3 triangle.
    scenes : ndarray of int, shape (N,)
        Scene ids. No two sets share one.
    classes : ndarray of int, shape (N,)
        The scene's main glyph, as an index into `GLYPHS`; -1 for a clean frame.
    """

    images: np.ndarray
    masks: np.ndarray
    labels: np.ndarray
    scenes: np.ndarray
    classes: np.ndarray

    def __len__(self) -> int:
        return len(self.images)

    def __repr__(self) -> str:
        return f"Dataset({len(self)} images of {len(self) // 2} scenes, {self.masks.mean():.1%} foreground)"


def load_split(split: str = "test", *, seed: int = SEED) -> Dataset:
    """The "train" (120 scenes), "validation" (30) or "test" (30) split.

    Examples
    --------
    >>> load_split("test").masks.shape
    (60, 1, 24, 24)
    """
    if split not in SPLITS:
        raise ValueError(f"split is {split!r}. Choose 'train', 'validation' or 'test'.")
    stream, per_class = SPLITS[split]
    return make_scenes(per_class, seed=seed, stream=stream)


def large_set(*, seed: int = SEED) -> Dataset:
    """1,500 scenes like those of the test split: a population to draw test sets from."""
    return make_scenes(500, seed=seed, stream=3)


def inspection_set(*, seed: int = SEED) -> Dataset:
    """50 scenes, of which 41 are clean: their masks are empty."""
    return make_scenes(3, clean=41, seed=seed, stream=4)


def multiclass_set(*, seed: int = SEED) -> Dataset:
    """30 scenes, about half with a small second glyph of another class. Use its `labels`."""
    return make_scenes(10, second_glyph=True, seed=seed, stream=5)


def make_scenes(
    per_class: int, *, clean: int = 0, second_glyph: bool = False, seed: int = SEED, stream: int = 6
) -> Dataset:
    """Draw `per_class` scenes of each glyph and `clean` without one. Streams are independent."""
    rng = np.random.RandomState([seed, stream])
    classes = [*range(len(GLYPHS))] * per_class + [CLEAN] * clean
    views = [view for glyph in classes for view in _scene(rng, glyph, second_glyph)]
    greys, labels = (np.stack(part).astype(np.uint8) for part in zip(*views, strict=True))
    return Dataset(
        images=greys[:, None] / np.float32(255),
        masks=(labels[:, None] > 0).astype(np.uint8),
        labels=labels,
        scenes=np.repeat(np.arange(len(classes)) + stream * 1_000_000, 2),
        classes=np.repeat(classes, 2),
    )


def _scene(rng: np.random.RandomState, glyph: int, second_glyph: bool) -> list[tuple[np.ndarray, np.ndarray]]:
    """Two views that share a glyph, its lighting and a smudge, and differ by a nudge and noise."""
    rows, cols = np.indices((SIDE + 2, SIDE + 2))

    def draw(low: int, high: int) -> int:
        return int(rng.randint(low, high + 1, dtype=np.int32))

    labels = np.zeros_like(rows)
    if glyph != CLEAN:
        labels[_glyph(glyph, rows - draw(11, 14), cols - draw(11, 14), draw(6, 8))] = glyph + 1
    if second_glyph and draw(0, 1):
        other = (glyph + draw(1, 2)) % len(GLYPHS)
        labels[_glyph(other, rows - 4 - 17 * draw(0, 1), cols - 4 - 17 * draw(0, 1), 2)] = other + 1
    contrast = draw(40, 100) + (20, -5, 5, 0)[glyph]
    light = draw(60, 100) + (draw(-10, 10) * (rows - 12) + draw(-10, 10) * (cols - 12)) // 8
    smudge = (rows - draw(2, 23)) ** 2 + (cols - draw(2, 23)) ** 2 <= draw(1, 7)
    scene = light + np.where(labels > 0, contrast, smudge * draw(0, 55))
    noise = draw(18, 36)

    views = []
    for _ in range(2):
        top, left = draw(0, 2), draw(0, 2)
        window = np.s_[top : top + SIDE, left : left + SIDE]
        grain = rng.randint(-noise, noise + 1, (2, SIDE, SIDE), dtype=np.int32).sum(axis=0)
        views.append(((scene[window] + grain).clip(0, 255), labels[window]))
    return views


def _glyph(glyph: int, y: np.ndarray, x: np.ndarray, radius: int) -> np.ndarray:
    """The glyph centred on y = x = 0."""
    if GLYPHS[glyph] == "ring":
        return (y**2 + x**2 <= radius**2 + 2) & (y**2 + x**2 > (radius - 2) ** 2 + (radius > 2))
    if GLYPHS[glyph] == "cross":
        return (np.minimum(abs(y), abs(x)) <= (radius > 2)) & (np.maximum(abs(y), abs(x)) <= radius)
    return (y < radius - (radius > 2)) & (2 * abs(x) <= y + radius)
