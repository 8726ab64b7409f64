"""The course's colours. TP, FP and FN differ in hue, in lightness and by a mark."""

TP = "#0072b2"  # dark blue, plain
FP = "#e69f00"  # orange, marked +: the prediction added it
FN = "#f3c6e2"  # pale pink, marked −: the prediction lacks it

CARD = "#ffffff"  # every picture brings its own background, so it reads in any theme
BACKGROUND = "#f4f5f7"
GRID = "#d3d7dc"
INK = "#1b1f24"
MUTED = "#59626c"
MASK = "#3d4650"

# For models, classes and curves, so that the three colours above keep their meaning.
SERIES = ("#00795a", "#6a3d9a", "#b84a00", "#3d4650", "#8a7400")
