"""Every overlap score as one row of steps, and the slips in them that all scoring exercises share.

In a formula, i = |A ∩ B|, a = |A| (target), b = |B| (prediction), and n is the pixels in all.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from .steps import Slip, Unspecified, rounded

Step = Callable[..., Any]

IMAGE, STACK = (2, 3), (0, 2, 3)
SKIP = "skip"


def areas(pred: np.ndarray, target: np.ndarray, axes: tuple[int, ...]) -> tuple[Any, ...]:
    i, a, b = (np.add.reduce(x, axes, float, keepdims=True) for x in (pred * target, target, pred))
    return i, a, b, pred.size // i.size


def mean(scores: np.ndarray, weights: np.ndarray) -> Any:
    return scores @ weights / weights.sum()


def score(
    pred: np.ndarray,
    target: np.ndarray,
    *,
    cut: Step = lambda pred: pred != 0,
    select: Step = lambda pred, target: (pred, target),
    axes: tuple[int, ...] = IMAGE,
    count: Step = areas,
    top: Step = lambda i, a, b, n: i,
    bottom: Step = lambda i, a, b, n: a + b - i,
    smooth: tuple[float, float] = (0, 0),
    each: Step = lambda scores: scores,
    is_empty: Step = lambda i, a, b, n: a + b == 0,
    empty: float | str | None = None,
    weight: Step = lambda i, a, b, n: 1,
    over_images: Step = mean,
    absent: str | None = None,
    classes: Step = lambda means, a, b: 1,
    over_classes: Step = mean,
    report: Step = lambda means, overall: overall,
) -> Any:
    """The per-image mean IoU of masks or stacks, until a step is replaced.

    With no rule for an `empty` pair, or for a class that is `absent` from all that counts, the result is left open.
    """
    pred, target = select(*(x.reshape((1,) * (4 - x.ndim) + x.shape) for x in (cut(pred), target != 0)))
    if not pred.size:
        raise Unspecified
    sizes = count(pred, target, axes)
    blank, weights = is_empty(*sizes), np.ones(sizes[0].shape) * weight(*sizes)
    scores = each((top(*sizes) + smooth[0]) / (bottom(*sizes) + smooth[1]))
    if not (np.isfinite(scores) | blank | (weights == 0)).all() or (empty is None and weights[blank].any()):
        raise Unspecified
    if empty == SKIP:
        weights = weights * ~blank
    scores = np.where(blank, 0 if empty in (SKIP, None) else empty, scores)

    columns = [(scores[:, c].ravel(), weights[:, c].ravel()) for c in range(scores.shape[1])]
    present = weights.any(axis=STACK)
    if not present.all() and absent != SKIP:
        raise Unspecified
    means = np.array(
        [summarize(over_images, *column) if there else 0 for column, there in zip(columns, present, strict=True)]
    )
    if means.ndim > 1:  # the images were not averaged
        return report(means.T, means.squeeze(0) if len(means) == 1 else means.mean())
    shares = present * classes(means, sizes[1].sum(STACK), sizes[2].sum(STACK))
    return report(means, summarize(over_classes, means, shares))


def summarize(how: Step, scores: np.ndarray, weights: np.ndarray) -> Any:
    """Of the scores that have any weight. With none left, one answer returns 0 and another raises."""
    if not (kept := weights > 0).any():
        raise Unspecified
    return how(scores[kept], weights[kept] * 1.0)


def _counted(change: Step) -> Step:
    return lambda pred, target, axes: change(*areas(pred, target, axes))


def _in_bytes(pred: np.ndarray, target: np.ndarray, axes: tuple[int, ...]) -> tuple[Any, ...]:
    """Python's own `sum` goes along the first axis of a mask, in the mask's type."""
    i, a, b = (
        np.add.reduce(x.sum(2, keepdims=True) % 256, axes, float, keepdims=True) for x in (pred * target, target, pred)
    )
    return i, a, b, pred.size // i.size


def parts(*indices: Any) -> list[Step]:
    """Ways to select only part of both stacks."""
    return [lambda pred, target, part=part: (pred[part], target[part]) for part in indices]


def above(level: float) -> Step:
    return lambda pred: pred > level


def _agreeing(i: Any, a: Any, b: Any, n: Any) -> Any:
    return n - a - b + 2 * i


def _times(factor: int, *counts: Step) -> list[Step]:
    return [lambda *sizes, count=count: factor * count(*sizes) for count in counts]


def formula_slips(factor: int) -> list[Slip]:
    """What goes wrong in counting and dividing for IoU, whose top has the `factor` 1, and for Dice, with 2."""
    overlap, one = [lambda i, a, b, n: i], [lambda i, a, b, n: 1 + 0 * i]
    constants = (1e-9, 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1)  # the first stands for all that are smaller
    wrapped = [lambda i, a, b, n: (i % 256, a, b, n), lambda i, a, b, n: (i % 256, a % 256, b % 256, n)]
    wrapped.append(lambda i, a, b, n: (i % 2**16, a % 2**16, b % 2**16, n))
    return [
        Slip("recall", top=overlap, bottom=[lambda i, a, b, n: a]),
        Slip("precision", top=overlap, bottom=[lambda i, a, b, n: b]),
        Slip("accuracy", top=[_agreeing], bottom=[lambda i, a, b, n: n + 0 * i]),
        Slip("divided-by-image", bottom=[lambda i, a, b, n: n + 0 * i, lambda i, a, b, n: 2 * n - i * (2 - factor)]),
        Slip("twice-over-union", top=_times(2, *overlap), bottom=[lambda i, a, b, n: a + b - i]),
        Slip("agreement-for-overlap", top=_times(factor, _agreeing)),
        Slip(
            "wrong-numerator",
            top=_times(factor, lambda i, a, b, n: a, lambda i, a, b, n: b, lambda i, a, b, n: a + b - i)[: 1 + factor],
        ),
        Slip("overlap-never-found", top=[lambda i, a, b, n: 0 * i]),
        Slip("any-for-count", top=_times(factor, lambda i, a, b, n: i > 0)),
        Slip("any-for-count", top=[lambda i, a, b, n: i > 0], bottom=one),
        Slip("any-for-count", count=[_counted(lambda i, a, b, n: (np.minimum(i, 1), a, b, n))]),
        Slip("sizes-only", count=[_counted(lambda i, a, b, n: (np.minimum(a, b), a, b, n))]),
        Slip("background-scored", select=[lambda pred, target: (pred == 0, target == 0)], empty=[None]),
        Slip(
            "one-mask-in-denominator",
            top=overlap,
            bottom=[lambda i, a, b, n, f=f: f(a, b) for f in (np.maximum, np.minimum)],
        ),
        Slip("overlap-added", bottom=[lambda i, a, b, n: a + b + i]),
        Slip(
            "precision-and-recall-averaged", top=[lambda i, a, b, n: i * (a + b)], bottom=[lambda i, a, b, n: 2 * a * b]
        ),
        Slip("always-one", top=one, bottom=one),
        Slip("count-for-score", top=overlap, bottom=one),
        Slip("upside-down", each=[np.reciprocal]),
        Slip("one-minus-score", each=[lambda scores: 1 - scores]),
        Slip("integer-division", each=[np.floor]),
        Slip("uint8-overflow", count=[*map(_counted, wrapped), _in_bytes]),
        Slip(
            "uint8-overflow",
            top=[lambda i, a, b, n: factor * (i % 256)],
            bottom=[lambda i, a, b, n: (a + b - i * (2 - factor)) % 256],
        ),
        Slip("smoothing-constant", smooth=[(times * c, c) for c in constants for times in range(factor + 1)]),
    ]


def _unbracketed(*formulas: Step) -> Slip:
    return Slip("missing-brackets", top=formulas, bottom=[lambda i, a, b, n: 1])


IOU = [
    Slip("dice-for-iou", top=[lambda i, a, b, n: 2 * i], bottom=[lambda i, a, b, n: a + b]),
    Slip("overlap-counted-twice", bottom=[lambda i, a, b, n: a + b]),
    Slip("overlap-not-in-union", bottom=[lambda i, a, b, n: a + b - 2 * i]),
    Slip("errors-misweighed", bottom=[lambda i, a, b, n: 2 * a + 2 * b - 3 * i, lambda i, a, b, n: a + 2 * b - 2 * i]),
    _unbracketed(
        lambda i, a, b, n: i / a + b - i, lambda i, a, b, n: i / b + a - i, lambda i, a, b, n: i / i + a + b - 2 * i
    ),
    *formula_slips(1),
]
DICE_STEPS: dict[str, Any] = {"top": lambda i, a, b, n: 2 * i, "bottom": lambda i, a, b, n: a + b}
DICE = [
    Slip("missing-factor-2", top=[lambda i, a, b, n: i]),
    Slip("iou-for-dice", top=[lambda i, a, b, n: i], bottom=[lambda i, a, b, n: a + b - i]),
    Slip("factor-2-twice", bottom=[lambda i, a, b, n: (a + b) / 2]),
    Slip("overlap-subtracted", bottom=[lambda i, a, b, n: a + b - 2 * i]),
    Slip("one-error-kind", bottom=[lambda i, a, b, n: i + a, lambda i, a, b, n: i + b]),
    _unbracketed(
        lambda i, a, b, n: 2 * i / a + b, lambda i, a, b, n: 2 * i / b + a, lambda i, a, b, n: i * i + a + b - 2 * i
    ),
    *formula_slips(2),
]


def summary_slips(step: str) -> list[Slip]:
    """What goes wrong in taking a mean, of images or of classes."""

    def slip(mistake: str, *summaries: Step) -> Slip:
        return Slip(mistake, **{step: [lambda scores, _, summary=summary: summary(scores) for summary in summaries]})

    def by_one_less(scores: np.ndarray) -> Any:
        return summarize(lambda kept, _: scores.sum() / len(kept), scores[1:], np.ones(len(scores) - 1))

    return [
        slip("sum-not-divided", np.sum),
        slip("median", lambda s: (np.sort(s)[len(s) // 2] + np.sort(s)[(len(s) - 1) // 2]) / 2),
        slip("best-or-worst", np.max, np.min),
        slip("wrong-divisor", by_one_less, lambda s: s.sum() / (len(s) + 1), lambda s: s.mean() / len(s)),
        slip("equal-scores-merged", lambda s: np.mean(list(set(s.tolist())))),
        slip("wrong-weights", lambda s: reduce(lambda x, y: (x + y) / 2, s)),
    ]


def _with_total(which: int) -> Step:
    """One of the counts is taken over the whole stack."""
    return _counted(lambda *sizes: tuple(x.sum(0) + 0 * x if k == which else x for k, x in enumerate(sizes)))


# Either of these may go wrong in any score of a stack.
STACKS = [
    Slip("one-image-only", select=parts(np.s_[:1], np.s_[-1:])),
    Slip("image-left-out", select=parts(np.s_[1:], np.s_[:-1])),
    Slip("images-mispaired", select=[lambda p, t: (p, t[[0] * len(t)]), lambda p, t: (p[[0] * len(t)], t)]),
    Slip("wrong-axes", axes=[(3,), (2,), (0,), (0, 2), (0, 3)]),
    Slip(
        "empty-targets-dropped",
        select=[lambda p, t: (p * t.any(IMAGE, keepdims=True), t)],
        weight=[lambda i, a, b, n: a > 0],
    ),
    Slip(
        "empty-predictions-dropped",
        select=[lambda p, t: (p, t * p.any(IMAGE, keepdims=True))],
        weight=[lambda i, a, b, n: b > 0],
    ),
    Slip("uint8-as-bool", bottom=[lambda i, a, b, n: 255 * (a - i) + b, lambda i, a, b, n: 255 * (b - i) + a]),
    Slip("rounded", each=[partial(rounded, digits=digits) for digits in (2, 3, 4)]),
    Slip("one-minus-score", over_images=[lambda scores, weights: 1 - mean(scores, weights)]),
]

# A per-image mean in which an empty pair counts as 1.
MEANS = [
    Slip("global-for-mean", axes=[STACK]),
    *STACKS,
    *IOU,
    Slip("empty-nan", empty=[np.nan]),
    Slip("empty-as-zero", empty=[0]),
    Slip("empty-skipped", empty=[SKIP]),
    Slip("empty-target-as-one", is_empty=[lambda i, a, b, n: a == 0]),
    Slip("empty-prediction-as-one", is_empty=[lambda i, a, b, n: b == 0]),
    Slip("either-empty-as-one", is_empty=[lambda i, a, b, n: a * b == 0]),
    Slip("no-overlap-as-one", is_empty=[lambda i, a, b, n: i == 0]),
    Slip("empty-pair-decides-all", is_empty=[lambda i, a, b, n: (a + b == 0).any(axis=0) | (i < 0)]),
    Slip("zero-scores-dropped", weight=[lambda i, a, b, n: i > 0, lambda i, a, b, n: (i > 0) | (a + b == 0)]),
    Slip("wrong-weights", weight=[lambda i, a, b, n: a, lambda i, a, b, n: b, lambda i, a, b, n: a + b]),
    Slip("totals-not-reset", count=[_counted(lambda i, a, b, n: (i.cumsum(0), a.cumsum(0), b.cumsum(0), n))]),
    Slip("image-and-stack-mixed", count=list(map(_with_total, range(3)))),
    Slip("image-and-stack-mixed", bottom=[lambda i, a, b, n: (a + b - i).sum(0)], empty=[None]),
    Slip("one-image-only", over_images=[lambda s, _: s[0] / len(s), lambda s, _: s[-1] / len(s)]),
    Slip("image-left-out", over_images=[lambda s, _: s[1:].sum() / len(s), lambda s, _: s[:-1].sum() / len(s)]),
    Slip("not-averaged", over_images=[lambda scores, _: scores]),
    Slip("mean-converted", over_images=[lambda s, w: (dice := mean(2 * s / (1 + s), w)) / (2 - dice)]),
    *summary_slips("over_images"),
]
