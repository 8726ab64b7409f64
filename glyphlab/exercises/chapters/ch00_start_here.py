"""The exercise of chapter 0."""

from ...viz.chapters.ch00 import cross_pixels
from ..values import Part, ValueExercise, one_number


def _first_check() -> Part:
    cross = cross_pixels()
    dark = cross.sum()
    usual = {
        "middle-counted-twice": dark + 1,
        "middle-left-out": dark - 1,
        "whole-grid": cross.size,
        "pale-pixels": cross.size - dark,
    }
    return one_number("dark_pixels", dark, usual)


EXERCISES = [
    ValueExercise(
        id="first-check",
        title="count the cross",
        points=1,
        names=("dark_pixels",),
        hints=(
            "Point at each pixel of one stroke, then of the other. Did you point at any pixel twice?",
            "Add the lengths of the two strokes, then take away what they share.",
            "The strokes have 5 pixels each, and they share only the middle one.",
        ),
        parts=[_first_check()],
    ),
]
