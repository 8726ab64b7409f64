import math
from fractions import Fraction

import numpy as np

from glyphlab import binarize, count_pixels, data, global_binary_metrics

from . import equivalent, right, wrong

right("soft-against-hard", np.float32([[0.6, 0.6, 0.5, 0.5]]), [1, 1, 1, 0])
right("soft-against-hard", [0.51, 0.4, 0.4, 0.4], [0.5, 0.5, 0, 0])
wrong("soft-against-hard", "same-side-of-threshold", [0.6, 0.6, 0.4, 0.4], [1, 1, 0, 0])
wrong("soft-against-hard", None, [1, 1, 1, 0], [0.6, 0.6, 0.4, 0.4])  # the wrong way round
wrong("soft-against-hard", None, [1, 1, 0, 0], [1, 1, 1, 0])  # both scores agree
wrong("soft-against-hard", None, [0.6, 0.6, 0.4, 0.4], [2, 2, 1, 0])

right("logit-cut", lambda t: math.log(t) - math.log1p(-t))
right("logit-cut", lambda t: -np.log(1 / np.float32(t) - 1))
right("logit-cut", lambda t: 2 * np.arctanh(2 * t - 1))
wrong("logit-cut", "probability-as-logit", lambda t: t)
wrong("logit-cut", "sigmoid-for-its-inverse", lambda t: np.exp(t) / (1 + np.exp(t)))
wrong("logit-cut", "cut-always-zero", lambda t: 0.0 * t)
wrong("logit-cut", "odds-for-logit", lambda t: 1 / t - 1)
wrong("logit-cut", "log-of-probability", lambda t: np.log(t))
wrong("logit-cut", "logit-sign", lambda t: np.log(1 / t - 1))
wrong("logit-cut", "logarithm-base", lambda t: np.log10(t / (1 - t)))
for mistake, answer in [
    ("straight-line-cut", lambda t: 2 * t - 1),
    ("exp-for-log", lambda t: math.exp(t / (1 - t))),
    ("false-inverse", lambda t: 1 / (1 - math.log(t))),
    ("logarithm-split", lambda t: math.log(t, 1 - t)),
    ("equation-rearranged", lambda t: -np.log(1 / t + 1)),
    ("logarithm-undefined", lambda t: np.log(t / (t - 1))),
    ("logarithm-undefined", lambda t: np.log(t / 1 - t)),
    ("logit-scaled", lambda t: np.arctanh(2 * t - 1)),
    ("logit-confined", lambda t: abs(np.log(1 / t - 1))),
    ("logit-nudged", lambda t: np.log(t + 1e-6) - np.log(1 - t + 1e-6)),
    ("decision-for-cut", lambda t: np.log(t / (1 - t)) > 0),
    ("cut-to-whole-number", lambda t: int(np.log(t / (1 - t)))),
    ("rounded", lambda t: round(-math.log(1 / t - 1), 2)),
    ("number-wrapped", lambda t: np.log([t / (1 - t)])),
    ("nothing-returned", lambda t: print(np.log(t / (1 - t)))),
    (None, lambda t: np.tan(np.pi * (t - 0.5))),
]:
    wrong("logit-cut", mistake, answer)


def by_loop(split, light=0.8):
    images = data.load_split(split)
    prob = data.trained_model()(images.images * light)
    return {t: global_binary_metrics(prob > t, images.masks)[0] for t in [*(k / 25 for k in range(1, 25)), 0.5]}


validation, test = by_loop("validation"), by_loop("test")
chosen, peeked = max(validation, key=validation.get), max(test, key=test.get)
right("choose-threshold", chosen, test[chosen])
right("choose-threshold", np.float32(chosen), round(test[chosen], 3))
wrong("choose-threshold", "tuned-on-test", peeked, test[peeked])
wrong("choose-threshold", "tuned-on-test", chosen, test[peeked])
wrong("choose-threshold", "validation-score-reported", chosen, validation[chosen])
wrong("choose-threshold", "default-threshold", 0.5, test[0.5])
wrong("choose-threshold", "default-threshold", chosen, test[0.5])
bright = by_loop("validation", 1)
wrong("choose-threshold", "tuned-or-scored-in-full-light", max(bright, key=bright.get), test[chosen])
wrong("choose-threshold", "tuned-or-scored-in-full-light", chosen, by_loop("test", 1)[chosen])
wrong("choose-threshold", "index-for-threshold", list(validation).index(chosen), test[chosen])
wrong("choose-threshold", "score-for-threshold", validation[chosen], test[chosen])


def J(p, t):
    return np.logical_and(p, t).sum() / np.logical_or(p, t).sum()


def by_product(p, t):
    both = np.sum(p * t)
    return both / (np.sum(p) + np.sum(t) - both)


right("stored-masks", lambda p, t: J(p >= 128, t >= 128))
right("stored-masks", lambda p, t: by_product(np.round(p / 255), np.round(t / 255)))
right("stored-masks", lambda p, t: count_pixels(binarize(p, 7), binarize(t, 247)).iou)
wrong("stored-masks", "mask-0-255", by_product)
wrong("stored-masks", "mask-0-255", lambda p, t: np.sum(p & t) / np.sum(p | t))
wrong("stored-masks", "noise-as-foreground", J)
wrong("stored-masks", "noise-as-foreground", lambda p, t: count_pixels(p > 0.5, t > 0.5).iou)
wrong("stored-masks", "only-255-as-foreground", lambda p, t: J(p // 255, t // 255))
wrong("stored-masks", "rescaled-not-thresholded", lambda p, t: by_product(p / 255, t / 255))
wrong("stored-masks", "dice-for-iou", lambda p, t: count_pixels(p > 99, t > 99).dice)
for mistake, answer in [
    ("one-array-thresholded", lambda p, t: J(p > 127, t)),
    ("one-array-thresholded", lambda p, t: J(p == 255, t > 127)),
    ("cut-in-light-noise", lambda p, t: count_pixels(binarize(p, 248), binarize(t, 248)).iou),
    ("cut-in-dark-noise", lambda p, t: J(p >= 7, t >= 7)),
    ("mask-inverted", lambda p, t: J(p < 128, t < 128)),
    ("threshold-from-image", lambda p, t: J(p / p.max() > 0.5, t / t.max() > 0.5)),
    ("bytes-compared", lambda p, t: np.mean(p == t)),
    ("thresholded-too-late", lambda p, t: np.sum(p * t >= 128) / np.sum(p + t >= 128)),
    ("same-score-always", lambda p, t: J(p / 255 > 127, t / 255 > 127)),
    ("same-score-always", lambda p, t: J(t > 127, t > 127)),
    ("rows-scored-apart", lambda p, t: np.mean([J(a > 99, b > 99) for a, b in zip(p, t, strict=True)])),
    (None, lambda p, t: J(p > 127, t > 127) ** 2),
]:
    wrong("stored-masks", mistake, answer)
for mistake, score in [
    ("overlap-counted-twice", lambda p, t: np.sum(p & t) / (p.sum() + t.sum())),
    ("overlap-not-in-union", lambda p, t: np.sum(p & t) / np.sum(p ^ t)),
    ("twice-over-union", lambda p, t: 2 * np.sum(p & t) / np.sum(p | t)),
    ("recall", lambda p, t: p[t].mean()),
    ("precision", lambda p, t: np.sum(p & t) / p.sum()),
    ("accuracy", lambda p, t: np.mean(p == t)),
    ("divided-by-image", lambda p, t: np.mean(p & t)),
    ("upside-down", lambda p, t: np.sum(p | t) / np.sum(p & t)),
    ("one-minus-score", lambda p, t: np.sum(p ^ t) / np.sum(p | t)),
    ("integer-division", lambda p, t: np.sum(p & t) // np.sum(p | t)),
    ("uint8-overflow", lambda p, t: np.sum(p & t, dtype="u1") / np.sum(p | t, dtype="u1")),
    ("smoothing-constant", lambda p, t: np.sum(p & t) / (np.sum(p | t) + 1e-6)),
    ("rounded", lambda p, t: round(J(p, t), 3)),
    ("percentage", lambda p, t: J(p, t) * 100),
    ("number-wrapped", lambda p, t: (J(p, t),)),
    ("nothing-returned", lambda p, t: print(J(p, t))),
]:
    wrong("stored-masks", mistake, lambda p, t, score=score: score(p > 127, t > 127))
for cut in ("> 126", "> 128", ">= 127"):
    for line in (f"pred {cut}, target > 127", f"pred > 127, target {cut}"):
        equivalent("stored-masks", f"return count_pixels({line}).iou", "no stored value lies near the middle")

# One test for all five: 300 of 400 pixels found, and a false alarm; the value 0.5 is background.
prob, target = np.zeros((2, 2, 1, 20, 20))
target[0] = 1
prob[0, 0, :15], prob[0, 0, 15:], prob[1, 0, 0, 0] = 0.75, 0.5, 1
right("expose-faults", [(prob, target, Fraction(3, 8))])

edge = ([[0.5, 1]], [[1, 1]], 0.5)
alarm = ([[[1, 1]], [[1, 0]]], [[[1, 1]], [[0, 0]]], 0.5)
large = (np.arange(300)[None] < 200, np.ones((1, 300)), 0.667)
right("expose-faults", (edge, alarm, large))
wrong("expose-faults", None, [edge, alarm])
wrong("expose-faults", None, [edge, large])
wrong("expose-faults", None, [alarm, large])
wrong("expose-faults", None, [edge, alarm, large, ([[1]], [[1]], 0)])  # fails the correct evaluator too
wrong("expose-faults", None, edge)
wrong("expose-faults", None, [([[1, 0]], [[1], [0]], 1)])
wrong("expose-faults", None, [([[1, 0]], [[255, 0]], 1)])
wrong("expose-faults", None, [([[1, 0]], [[1, 0]], float("nan"))])
