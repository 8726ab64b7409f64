"""Three segmenters, from useless to decent. Each takes images of shape (N, 1, H, W)."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..masks import binarize
from .scenes import Dataset, load_split


def always_blank(images: np.ndarray) -> np.ndarray:
    """The baseline: predict no foreground anywhere. Returns uint8 masks."""
    return np.zeros(np.shape(images), np.uint8)


def grey_threshold(images: np.ndarray, threshold: float = 0.5) -> np.ndarray:
    """Call every pixel brighter than `threshold` foreground. Returns uint8 masks."""
    return binarize(images, threshold).astype(np.uint8)


@dataclass(frozen=True)
class PixelModel:
    """Logistic regression on each pixel's neighbourhood. Call it on images to get probabilities."""

    weights: tuple[float, ...]

    def logits(self, images: np.ndarray) -> np.ndarray:
        """Each pixel's log-odds of being foreground, as float32."""
        terms = (weight * feature for weight, feature in zip(self.weights, _features(images), strict=True))
        return np.asarray(sum(terms), np.float32)

    def __call__(self, images: np.ndarray) -> np.ndarray:
        return sigmoid(self.logits(images)).astype(np.float32)


def train_model(data: Dataset, steps: int = 10) -> PixelModel:
    """Fit a `PixelModel` to the images and masks of `data` by Newton's method."""
    x = np.stack([feature.ravel() for feature in _features(data.images)], axis=1)
    y = data.masks.ravel()
    weights = np.zeros(x.shape[1])
    for _ in range(steps):
        prob = sigmoid(x @ weights)
        curvature = (x.T * (prob * (1 - prob))) @ x + 0.01 * np.eye(len(weights))
        weights -= np.linalg.solve(curvature, x.T @ (prob - y) + 0.01 * weights)
    # Rounding hides the last-digit differences between processors.
    return PixelModel(tuple(weights.round(3).tolist()))


@cache
def trained_model() -> PixelModel:
    """The course's model, trained on the training split when first asked for.

    Examples
    --------
    >>> trained_model()(load_split("test").images).shape
    (60, 1, 24, 24)
    """
    return train_model(load_split("train"))


def _features(images: np.ndarray) -> list[np.ndarray]:
    """A constant, the pixel, its 3×3 and 5×5 means, and the whole image's median."""
    grey = np.asarray(images, float)
    whole = np.broadcast_to(np.median(grey, axis=(-2, -1), keepdims=True), grey.shape)
    return [np.ones_like(grey), grey, _box_mean(grey, 3), _box_mean(grey, 5), whole]


def _box_mean(grey: np.ndarray, side: int) -> np.ndarray:
    total = np.pad(grey, [(0, 0)] * (grey.ndim - 2) + [(side // 2, side // 2)] * 2, mode="reflect")
    for axis in (-2, -1):
        total = np.moveaxis(sliding_window_view(total, side, axis=axis), -1, 0).copy().sum(axis=0)
    return total / side**2


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits.astype(float) / 2)
