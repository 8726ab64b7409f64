"""The worked examples, the GlyphLab scenes and three segmenters. Nothing is downloaded."""

from . import examples
from .scenes import GLYPHS, Dataset, inspection_set, large_set, load_split, make_scenes, multiclass_set
from .segmenters import PixelModel, always_blank, grey_threshold, train_model, trained_model

__all__ = [
    "GLYPHS",
    "Dataset",
    "PixelModel",
    "always_blank",
    "examples",
    "grey_threshold",
    "inspection_set",
    "large_set",
    "load_split",
    "make_scenes",
    "multiclass_set",
    "train_model",
    "trained_model",
]
