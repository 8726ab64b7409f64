"""Wrong answers to the function exercises of chapter 7."""

from functools import partial, reduce
from itertools import permutations
from typing import Any

import numpy as np

from .. import formulas
from ..feedback import Mistake
from ..formulas import merged, wrong_forms
from ..shared_mistakes import NOTHING_RETURNED
from .ch06 import Catalogue, Function, then, wrong_returns

VOID = 255

CLASS_AXIS = Mistake(
    "class-axis-misplaced",
    "Your masks are right, but the class axis is in the wrong place. A score would take the wrong axes for the "
    "images, the classes or the pixels.",
    "7.1",
)
RESHAPED = Mistake(
    "reshaped-not-moved",
    "The shape is right, but the pixels are scrambled. `reshape` keeps the numbers in their old order and only cuts "
    "them up anew: it does not move an axis.",
    "7.1",
)
CLASSES_FROM_DATA = Mistake(
    "classes-from-data",
    "You make masks only for the classes that the labels reveal. A prediction and its target can hold different "
    "classes, and their channels would then not line up.",
    "7.1",
)
NO_BACKGROUND_CHANNEL = Mistake(
    "no-background-channel",
    "Class 0 gets no mask of its own, so background pixels are 1 in no channel. One-hot means exactly one.",
    "7.1",
)
IDS_IN_MASKS = Mistake(
    "ids-in-masks",
    "Your channels hold the class id where they should hold 1. That is not a binary mask, and the mask of class 0 "
    "vanishes.",
    "7.1",
)
ABSENT_AS_ONE = Mistake(
    "absent-as-one",
    "Where a class is in neither the target nor the prediction, you count a score of 1. That is a reward for "
    "finding nothing, and it grows with the list of classes.",
    "7.3",
)
ABSENT_AS_ZERO = Mistake(
    "absent-as-zero",
    "Where a class is in neither the target nor the prediction, you in effect count a score of 0: it still adds to "
    "the number that you divide by. Even a perfect prediction can then score below 1.",
    "7.3",
)
ABSENT_AS_NAN = Mistake(
    "absent-as-nan", "An absent class has IoU 0/0, which is NaN, and one NaN turns your whole mean into NaN.", "7.3"
)
ZEROS_DROPPED = Mistake(
    "zero-scores-dropped",
    "You leave out scores of 0 as well. A 0 is a real result, a class wholly missed or wholly imagined, so your "
    "mean hides the worst failures.",
    "7.3",
)
EMPTY_TARGETS_DROPPED = Mistake(
    "class-not-in-target-dropped",
    "You skip every class that the targets lack, even one that was predicted. Its false alarms then never get their 0.",
    "7.3",
)
BACKGROUND_DROPPED = Mistake(
    "background-left-out", "You leave class 0 out of the mean. In this protocol it is a class like any other.", "7.3"
)
NOT_POOLED = Mistake(
    "images-not-pooled",
    "You score each image on its own and average the scores. That is another order: a small object then weighs as "
    "much as a large one of its class.",
    "7.2",
)
CLASSES_POOLED = Mistake(
    "classes-pooled",
    "You add up the counts of all classes before you divide. The largest class then decides the score, and no mean "
    "over classes is taken.",
    "7.2",
)
VOID_COUNTED = Mistake(
    "void-counted",
    "What is predicted on a void pixel counts as an FP in your score. Nobody knows the truth there, so no "
    "prediction can be wrong.",
    "7.5",
)
VOID_AS_BACKGROUND = Mistake(
    "void-as-background",
    "You treat void pixels as background. That invents a truth for them, and the model is paid or charged for it.",
    "7.5",
)
MARKER_AVERAGED = Mistake(
    "marker-averaged",
    "A −1 enters your result as if it were a score. It only marks an absent class, and it drags the result down.",
    "7.6",
)
TRANSPOSED = Mistake(
    "rows-and-columns-swapped",
    "Your masks have their rows and columns exchanged, so the shape ends in (W, H). Swapping two axes, or reversing "
    "them all, moves more than the class axis.",
    "7.1",
)
AXES_SHUFFLED = Mistake(
    "axes-shuffled",
    "The right values are all there, but the axes are out of order, and the image axis is among those that moved. "
    "`transpose` lists, for each new position, the old axis that goes there.",
    "7.1",
)
AXES_COUNT = Mistake(
    "wrong-number-of-axes",
    "Your result does not always have four axes. Joining along an existing axis, flattening or squeezing loses one, "
    "and an extra `None` adds one.",
    "7.1",
)
LAST_CHANNEL = Mistake(
    "last-channel-missing", "The last class gets no mask. `range(k)` already stops just before k.", "7.1"
)
CHANNEL_COUNT = Mistake(
    "wrong-number-of-channels",
    "The number of your channels is not `n_classes`: it is one too many, or a fixed number, or the length of "
    "another axis.",
    "7.1",
)
COMPARISON = Mistake(
    "wrong-comparison",
    "Your channel c does not answer the question 'is this pixel's id exactly c?', but another one, such as 'is it "
    "larger?' or 'is it different?'. Ids are names, and each pixel belongs in exactly one channel.",
    "7.1",
)
SAME_CHANNELS = Mistake(
    "channels-all-alike",
    "All your channels are the same. What goes into a channel does not depend on its class, or each turn of a loop "
    "writes over all of them.",
    "7.1",
)
CHANNELS_MOVED = Mistake(
    "channels-out-of-order",
    "Your masks are right, but they are in the wrong channels. Channel c must hold class c.",
    "7.1",
)
ONE_CHANNEL = Mistake(
    "one-class-encoded",
    "Only the first or the last class gets its mask. Look for a `return` inside the loop, or a line that has "
    "slipped out of it.",
    "7.1",
)
ONE_IMAGE = Mistake(
    "one-image-only",
    "You use only one image of the stack, the first or the last. The first axis holds N images, and all of them count.",
    "7.1",
)
NOT_ONE = Mistake(
    "mask-not-0-and-1", "The right pixels are marked, but not with 1 on 0. A mask holds only those two values.", "7.1"
)
IMAGES_MIXED = Mistake(
    "images-mixed",
    "A mask of yours is marked because of labels at other pixels or in other images. An array used as an index, or "
    "a `:`, writes to many places at once.",
    "7.1",
)
VOID_CORRECT = Mistake(
    "void-as-correct",
    "You count each void pixel as correctly predicted. That is a free TP where nobody knows the truth.",
    "7.5",
)
VOID_AS_CLASS = Mistake(
    "void-as-class",
    "The void pixels get a score as if they were a class, or are folded into the last class. The id 255 says only "
    "that the truth is unknown.",
    "7.5",
)
VOID_PRESENCE = Mistake(
    "presence-before-void",
    "You decide which classes are present while the void pixels are still there. A class that is predicted only on "
    "void pixels is absent, yet it enters your mean.",
    "7.5",
)
WRONG_PIXELS = Mistake(
    "wrong-pixels-ignored",
    "You strike out pixels whose truth is known, such as the background or a whole image. Their errors then go "
    "uncounted.",
    "7.5",
)
UNPREDICTED_DROPPED = Mistake(
    "class-not-predicted-dropped",
    "You skip a class that was never predicted, even when the targets hold it. A wholly missed class then never "
    "gets its 0.",
    "7.3",
)
CLASSES_MISSED = Mistake(
    "class-range-short",
    "Your loop ends before the last class: its range is too short, or it stops at the first absent class. The "
    "classes after that never enter the mean.",
    "7.3",
)
ONE_SCORE = Mistake(
    "one-class-scored",
    "Your result comes from a single class, the first or the last. Look for a `return` inside the loop, or a "
    "variable that each turn overwrites.",
    "7.2",
)
CARRIED_OVER = Mistake(
    "counts-carried-over",
    "Your counts run on from one class to the next, so each score includes the pixels of the classes before it.",
    "7.2",
)
NOT_BY_CLASS = Mistake(
    "classes-not-separated",
    "You work on the label maps as a whole where one class's masks are needed. Pixels of different classes are then "
    "counted together.",
    "7.1",
)
TN_IN_OVERLAP = Mistake(
    "agreement-for-overlap",
    "Your overlap is every pixel on which the two masks agree, even those where neither shows the class. Those are TN.",
    "7.1",
)
WEIGHTED = Mistake(
    "classes-weighted",
    "You weight each class by its size. In a plain mean over classes, a rare class counts as much as a common one.",
    "7.2",
)
NOT_AVERAGED = Mistake(
    "scores-not-averaged",
    "You return the classes' scores, or their sum. The last step, which makes them one mean, is missing.",
    "7.2",
)
OTHER_SUMMARY = Mistake(
    "not-the-mean",
    "You have the right scores, but what you make of them is not their mean. A median, an extreme, a product or a "
    "running average of pairs does not weigh them all alike.",
    "7.2",
)
DIVISOR = Mistake(
    "wrong-divisor",
    "You add up the right scores, but divide by something other than the number of scores that you added.",
    "7.3",
)
FLOORED = Mistake(
    "mean-cut-to-whole-number",
    "A step of yours drops the decimals, as `//`, `int` or an integer array does. Scores lie between 0 and 1, so "
    "almost nothing is left.",
    "2.4",
)
BY_POSITION = Mistake(
    "dropped-by-position",
    "You drop an entry because of where it stands, or because it is the lowest. Any number of classes may be "
    "absent, in any place, and class 0 counts like the rest.",
    "7.6",
)
SOME_MARKERS = Mistake(
    "some-markers-left",
    "You remove some of the −1s but not all. `remove` and `index` find only the first, and a loop that deletes from "
    "its own list skips entries.",
    "7.6",
)
STOPS_AT_MARKER = Mistake("stops-at-marker", "You stop at the first −1, so the scores after it are lost.", "7.6")
WRONG_ENTRIES = Mistake(
    "wrong-entries-kept",
    "Your test picks the wrong entries. Every value from 0 to 1, both ends included, is a real score, and only −1 "
    "is not.",
    "7.6",
)
SELECTOR = Mistake(
    "selector-averaged",
    "You average the result of your test, its Trues and Falses or their positions, or use those as numbers. The "
    "scores that it picks out are never averaged.",
    "7.6",
)
DUPLICATES = Mistake(
    "equal-scores-merged",
    "Equal scores count only once in your mean, as they do in a set. Two classes with the same score are still two "
    "classes.",
    "7.6",
)


def masks_of(labels: np.ndarray, ids: Any, test: Function = np.equal) -> np.ndarray:
    """An (N, C, H, W) array with a channel for each id."""
    return test(labels[:, None], np.asarray(ids, int)[:, None, None]).astype(int)


def _hot(labels: np.ndarray, n: int, test: Function = np.equal) -> np.ndarray:
    return masks_of(labels, range(n), test)


def _ids(*choices: Function) -> list[Function]:
    """One-hot masks of the ids that each function chooses, given the labels and the number of classes."""
    return [partial(lambda ids, x, n: masks_of(x, ids(x, n)), ids) for ids in choices]


def _tests(*tests: Function) -> list[Function]:
    return [partial(_hot, test=test) for test in tests]


def _orders(wanted: Function) -> list[Function]:
    orders = [order for order in permutations(range(4)) if order != (0, 1, 2, 3) and wanted(order)]
    return then(_hot, *(partial(np.transpose, axes=order) for order in orders))


def _others(order: tuple[int, ...]) -> list[int]:
    return [axis for axis in order if axis != 1]


def _only(index: Any, masks: np.ndarray) -> np.ndarray:
    kept = np.zeros_like(masks)
    kept[index] = masks[index]
    return kept


def _reshaped(labels: np.ndarray, n: int, *, to: int) -> np.ndarray:
    return np.moveaxis(_hot(labels, n), 1, to).reshape(len(labels), n, *labels.shape[1:])


def _packed(labels: np.ndarray, n: int) -> np.ndarray:
    return _hot(np.searchsorted(np.unique(labels), labels), n)


def _spread(axis: tuple[int, ...], masks: np.ndarray) -> np.ndarray:
    return np.broadcast_to(masks.any(axis, keepdims=True), masks.shape)


ONE_HOT: Catalogue = {
    CLASS_AXIS: _orders(lambda order: _others(order) == [0, 2, 3]),
    TRANSPOSED: _orders(lambda order: order.index(3) < order.index(2) and _others(order) in ([0, 3, 2], [3, 2, 0])),
    AXES_SHUFFLED: _orders(lambda order: _others(order) not in ([0, 2, 3], [0, 3, 2], [3, 2, 0])),
    RESHAPED: [partial(_reshaped, to=to) for to in (0, 2, 3)],
    AXES_COUNT: then(
        _hot,
        *(partial(lambda axis, m: np.concatenate(m.swapaxes(0, 1), axis), axis) for axis in range(3)),
        *(partial(np.expand_dims, axis=axis) for axis in range(3)),
        np.squeeze,
        np.concatenate,
        lambda m: m.reshape(*m.shape[:2], -1),
        lambda m: np.moveaxis(m, 1, -1).reshape(-1, m.shape[1]),
        lambda m: m.argmax(axis=1),
        lambda m: m.sum(axis=1),
        lambda m: m.sum(axis=(2, 3)),
    ),
    CLASSES_FROM_DATA: [
        *_ids(
            lambda x, n: np.unique(x),
            lambda x, n: range(x.max() + 1),
            lambda x, n: range(x.max()),
            lambda x, n: range(len(np.unique(x))),
            lambda x, n: np.unique(x[0]),
            lambda x, n: range(x.min(), x.max() + 1),
        ),
        lambda x, n: np.stack([x == c for c in range(x.max())], axis=1),
        _packed,
    ],
    NO_BACKGROUND_CHANNEL: [
        *_ids(lambda x, n: range(1, n), lambda x, n: range(1, n + 1)),
        lambda x, n: np.stack([x == c for c in range(1, n)], axis=1),
        *then(_hot, partial(_only, np.s_[:, 1:])),
    ],
    LAST_CHANNEL: [
        *then(_hot, lambda m: m[:, :-1], partial(_only, np.s_[:, :-1])),
        lambda x, n: np.stack([x == c for c in range(n - 1)], axis=1),
        *_ids(lambda x, n: range(-1, n - 1)),
    ],
    CHANNEL_COUNT: [
        *_ids(lambda x, n: range(n + 1), lambda x, n: range(len(x)), lambda x, n: range(x.shape[1])),
        *(partial(lambda k, x, n: _hot(x, k), k) for k in (2, 3, 4)),
    ],
    IDS_IN_MASKS: _tests(lambda x, c: (x == c) * c),
    COMPARISON: _tests(
        np.not_equal,
        np.greater,
        np.greater_equal,
        np.less,
        np.less_equal,
        np.bitwise_and,
        np.logical_and,
        np.multiply,
        lambda x, c: x & c > 0,
        lambda x, c: x & c == c,
        lambda x, c: x >> c & 1,
    ),
    SAME_CHANNELS: [
        *_tests(
            lambda x, c: x + 0 * c,
            lambda x, c: x + 0 * c > 0,
            lambda x, c: x + 0 * c == 1,
            lambda x, c: x + 0 * c == 0,
            lambda x, c: x + 0 * c == c.max(),
            lambda x, c: x + c < 0,
            lambda x, c: x + c >= 0,
        ),
    ],
    CHANNELS_MOVED: then(
        _hot, lambda m: m[:, ::-1], partial(np.roll, shift=1, axis=1), partial(np.roll, shift=-1, axis=1)
    ),
    ONE_CHANNEL: then(
        _hot,
        partial(_only, np.s_[:, 0]),
        partial(_only, np.s_[:, -1]),
        lambda m: m[:, 0],
        lambda m: m[:, -1],
        lambda m: m[:, :1],
        lambda m: m[:, -1:],
    ),
    ONE_IMAGE: then(
        _hot,
        partial(_only, 0),
        partial(_only, -1),
        lambda m: m[0],
        lambda m: m[-1],
        lambda m: m[:1],
        lambda m: m[-1:],
        lambda m: m[[0] * len(m)],
        lambda m: m[[-1] * len(m)],
    ),
    NOT_ONE: then(_hot, lambda m: 255 * m, lambda m: 2 * m - 1, lambda m: np.where(m, 1, np.nan)),
    IMAGES_MIXED: then(_hot, *(partial(_spread, axis) for axis in [(0,), (2, 3), (0, 2, 3)])),
    NOTHING_RETURNED: then(_hot, lambda m: None),
}


def _means(*selections: Function) -> list[Function]:
    """The mean of each selection. A mean of nothing is NaN in NumPy, an error in Python, or 0 if guarded."""
    endings = (np.mean, lambda s: float(s.sum()) / len(s), lambda s: s.sum() / max(len(s), 1))
    return [variant for select in selections for variant in then(select, *endings)]


def _present(scores: np.ndarray) -> np.ndarray:
    return scores[scores >= 0]


def _before_absent(scores: np.ndarray) -> np.ndarray:
    return scores[np.logical_and.accumulate(scores >= 0)]


def _mean(scores: np.ndarray) -> Any:
    return _present(scores).mean()


# The last step of both remaining exercises: from a score for each class, −1 if absent, to their mean.
_AVERAGING: Catalogue = merged(
    {
        MARKER_AVERAGED: [
            np.mean,
            lambda s: s.sum() / (s >= 0).sum(),
            lambda s: max(s.mean(), 0),
            lambda s: abs(s.mean()),
        ],
        ABSENT_AS_ZERO: [lambda s: s.clip(0).mean()],
        ABSENT_AS_ONE: [lambda s: abs(s).mean()],
        ABSENT_AS_NAN: [lambda s: np.where(s < 0, np.nan, s).mean()],
        ZEROS_DROPPED: _means(lambda s: s[s > 0]),
        ONE_SCORE: [
            *then(_present, lambda s: s[0], lambda s: s[-1], lambda s: s[0] / len(s), lambda s: s[-1] / len(s)),
            *_means(lambda s: _present(s[:1]), lambda s: _present(s[-1:])),
        ],
        NOT_AVERAGED: [*then(_present, np.asarray, np.sum), lambda s: np.where(s < 0, np.nan, s)],
        OTHER_SUMMARY: then(
            _present,
            np.median,
            np.max,
            np.min,
            np.prod,
            lambda s: s.prod() ** (1 / len(s)),
            lambda s: (s.min() + s.max()) / 2,
            partial(reduce, lambda a, b: (a + b) / 2),
            lambda s: reduce(lambda a, b: (a + b) / 2, s, 0),
        ),
        DIVISOR: [
            *then(
                _present,
                lambda s: s.sum() / (len(s) - 1),
                lambda s: float(s.sum()) / (len(s) - 1),
                lambda s: s.sum() / (len(s) + 1),
                lambda s: s.mean() / len(s),
            ),
            *(partial(lambda k, s: _present(s).sum() / k, k) for k in (2, 3, 4)),
            lambda s: _present(s).sum() / (len(s) - 1),
            lambda s: float(_present(s).sum()) / (len(s) - 1),
            lambda s: _present(s).sum() / (s < 0).sum(),
            lambda s: float(_present(s).sum()) / int((s < 0).sum()),
            lambda s: _present(s).sum() / np.count_nonzero(s),
            lambda s: _mean(s) / len(s),
        ],
        FLOORED: then(_present, lambda s: s.sum() // len(s), lambda s: np.floor(s).mean()),
        formulas.DISTANCE: [lambda s: 1 - _mean(s)],
    },
    wrong_forms(_mean),
    {formulas.ROUNDED: [partial(lambda digits, s: _present(s).round(digits).mean(), digits) for digits in (2, 3, 4)]},
    wrong_returns(_mean),
)


def _without_first_marker(scores: np.ndarray) -> np.ndarray:
    return np.delete(scores, np.flatnonzero(scores < 0)[:1])


def _removed_while_looping(scores: np.ndarray) -> np.ndarray:
    left = scores.tolist()
    for score in left:
        if score < 0:
            left.remove(score)
    return np.array(left)


MINUS_ONE: Catalogue = merged(
    _AVERAGING,
    {
        MARKER_AVERAGED: [
            np.sum,
            np.median,
            lambda s: (s.sum() + 1) / len(s),
            lambda s: (s.sum() - (s < 0).sum()) / (s >= 0).sum(),
        ],
        ABSENT_AS_ONE: [lambda s: abs(s).sum() / (s >= 0).sum()],
        BY_POSITION: _means(
            lambda s: s[:-1],
            lambda s: s[1:],
            lambda s: _present(s[1:]),
            lambda s: _present(s[:-1]),
            lambda s: _present(s)[1:],
            lambda s: _present(s)[:-1],
            lambda s: np.sort(s)[1:],
            lambda s: s[s > s.min()],
        ),
        SOME_MARKERS: [
            *_means(_without_first_marker, _removed_while_looping),
            lambda s: np.delete(s, s.tolist().index(-1)).mean(),
        ],
        STOPS_AT_MARKER: _means(_before_absent),
        WRONG_ENTRIES: _means(
            lambda s: s[s < 0],
            lambda s: s[s <= 0],
            lambda s: s[s != 0],
            lambda s: s[s != 1],
            lambda s: s[abs(s) != 1],
            lambda s: s[(s > 0) & (s < 1)],
            lambda s: s[s > 0.5],
            lambda s: s[s >= 0.5],
            lambda s: s[s == 1],
        ),
        SELECTOR: [
            lambda s: (s >= 0).mean(),
            lambda s: (s < 0).mean(),
            lambda s: (s > 0).mean(),
            lambda s: (s >= 0).sum(),
            lambda s: np.flatnonzero(s >= 0).mean(),
            lambda s: s[(s >= 0).astype(int)].mean(),
        ],
        DUPLICATES: [lambda s: _mean(np.unique(s))],
    },
)


def _known(pred: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return pred[target != VOID], target[target != VOID]


def _areas(pred: np.ndarray, target: np.ndarray, n: int) -> tuple[Any, Any, Any, Any]:
    """(i, a, b, n) as in `formulas`, for each class. No pixel is ignored."""
    i, a, b = (np.bincount(x.ravel(), minlength=n)[:n] for x in (target[pred == target], target, pred))
    return i, a, b, pred.size


def _scores(i: Any, a: Any, b: Any, n: Any, formula: formulas.Formula = formulas.iou) -> np.ndarray:
    return np.where(a + b > 0, formula(i, a, b, n), -1)


def _known_areas(pred: np.ndarray, target: np.ndarray, n: int) -> tuple[Any, Any, Any, Any]:
    return _areas(*_known(pred, target), n)


def _known_scores(pred: np.ndarray, target: np.ndarray, n: int) -> np.ndarray:
    return _scores(*_known_areas(pred, target, n))


def _from_areas(*steps: Function) -> list[Function]:
    return [partial(lambda step, *args: step(*_known_areas(*args)), step) for step in steps]


def _by_formula(*wrong: formulas.Formula) -> list[Function]:
    """The mean of each formula over the present classes. A 0/0 within it is kept, skipped or counted as 0."""
    scores = _from_areas(*(partial(lambda f, i, a, b, n: f(i, a, b, n)[a + b > 0], formula) for formula in wrong))
    return [
        v
        for score in scores
        for v in then(
            score, np.mean, np.nanmean, lambda s: np.nan_to_num(s, posinf=0).mean(), lambda s: s[np.isfinite(s)].mean()
        )
    ]


def _scores_of(maps: tuple[np.ndarray, np.ndarray], n: int) -> np.ndarray:
    return _scores(*_areas(*maps, n))


def _relabelled(*changes: Function, classes: int | None = None) -> list[Function]:
    """The mIoU of the two maps that each change makes of the prediction and the target."""
    return _means(
        *(
            partial(lambda change, p, t, n: _present(_scores_of(change(p, t), classes or n)), change)
            for change in changes
        )
    )


def _keeping(*tests: Function) -> list[Function]:
    return _relabelled(*(partial(lambda keep, p, t: (p[keep(p, t)], t[keep(p, t)]), test) for test in tests))


def _early_presence(pred: np.ndarray, target: np.ndarray, n: int) -> np.ndarray:
    return formulas.iou(*_known_areas(pred, target, n))[_scores(*_areas(pred, target, n)) >= 0]


def _grid(pred: np.ndarray, target: np.ndarray, n: int) -> np.ndarray:
    return np.array([formulas.iou(*_known_areas(p, t, n)) for p, t in zip(pred, target, strict=True)])


def _on_maps(*scores: Function) -> list[Function]:
    return [partial(lambda score, p, t, n: score(*_known(p, t)), score) for score in scores]


POOLED_MIOU: Catalogue = merged(
    {mistake: then(_known_scores, *steps) for mistake, steps in _AVERAGING.items()},
    {
        VOID_COUNTED: _relabelled(lambda p, t: (p, t)),
        VOID_AS_BACKGROUND: _relabelled(
            lambda p, t: (p, t * (t != VOID)),
            lambda p, t: (p * (t != VOID), t * (t != VOID)),
            lambda p, t: (p * (t != VOID), t),
        ),
        VOID_CORRECT: _relabelled(lambda p, t: (p, np.where(t == VOID, p, t))),
        VOID_AS_CLASS: [
            *_relabelled(lambda p, t: (p, t), lambda p, t: (np.where(t == VOID, t, p), t), classes=VOID + 1),
            lambda p, t, n: _mean(_known_scores(p, t.clip(0, n - 1), n)),
        ],
        VOID_PRESENCE: then(
            _early_presence, np.mean, lambda s: np.nan_to_num(s).mean(), lambda s: np.nan_to_num(s, nan=1).mean()
        ),
        WRONG_PIXELS: _keeping(
            lambda p, t: (t != VOID) & (t != 0),
            lambda p, t: (t != VOID) & (p != 0),
            lambda p, t: (t != VOID) & ((p != 0) | (t != 0)),
            lambda p, t: t != 0,
            lambda p, t: t == VOID,
            lambda p, t: (t != VOID).all(axis=(1, 2)),
        ),
        BACKGROUND_DROPPED: [*then(_known_scores, *_means(lambda s: _present(s[1:])))],
        CLASSES_MISSED: [
            *then(_known_scores, *_means(lambda s: _present(s[:-1]), _before_absent)),
            *(variant for k in (2, 3, 4) for variant in _relabelled(_known, classes=k)),
            *_means(
                lambda p, t, n: _present(_known_scores(p, t, n)[: _known(p, t)[1].max() + 1]),
                lambda p, t, n: _present(_known_scores(p, t, n)[: _known(p, t)[1].max()]),
                lambda p, t, n: _present(_known_scores(p, t, n)[: p.max() + 1]),
            ),
        ],
        EMPTY_TARGETS_DROPPED: _from_areas(lambda i, a, b, n: formulas.iou(i, a, b, n)[a > 0].mean()),
        UNPREDICTED_DROPPED: [
            *_means(
                *_from_areas(
                    lambda i, a, b, n: formulas.iou(i, a, b, n)[b > 0],
                    lambda i, a, b, n: formulas.iou(i, a, b, n)[a * b > 0],
                )
            ),
            lambda p, t, n: _mean(_known_scores(p, t, n)[np.unique(p)]),
        ],
        ABSENT_AS_ZERO: _from_areas(
            *(partial(lambda c, i, a, b, n: (i / (a + b - i + c)).mean(), c) for c in (1e-5, 1e-6))
        ),
        ABSENT_AS_ONE: _from_areas(
            *(partial(lambda c, i, a, b, n: ((i + c) / (a + b - i + c)).mean(), c) for c in (1, 1e-5, 1e-6))
        ),
        NOT_POOLED: then(
            _grid,
            np.nanmean,
            *(partial(lambda axis, s: np.nanmean(np.nanmean(s, axis)), axis) for axis in (0, 1)),
            np.mean,
            lambda s: np.nan_to_num(s).mean(),
            lambda s: np.nan_to_num(s, nan=1).mean(),
        ),
        ONE_IMAGE: _relabelled(lambda p, t: _known(p[0], t[0]), lambda p, t: _known(p[-1], t[-1])),
        CLASSES_POOLED: _from_areas(lambda i, a, b, n: i.sum() / (a + b - i).sum()),
        CARRIED_OVER: _from_areas(
            lambda i, a, b, n: np.nanmean(i.cumsum() / (a + b - i).cumsum()),
            lambda i, a, b, n: (i.cumsum() / (a + b - i).cumsum())[a + b > 0].mean(),
        ),
        WEIGHTED: _from_areas(
            lambda i, a, b, n: np.nansum(formulas.iou(i, a, b, n) * a) / n,
            lambda i, a, b, n: np.nansum(formulas.iou(i, a, b, n) * b) / n,
        ),
        NOT_BY_CLASS: [
            *_on_maps(
                lambda p, t: (p & t).sum() / (p | t).sum(),
                lambda p, t: np.logical_and(p, t).sum() / np.logical_or(p, t).sum(),
            ),
            *_by_formula(lambda i, a, b, n: i.sum() / (a + b - i)),
        ],
        TN_IN_OVERLAP: _by_formula(lambda i, a, b, n: (n - a - b + 2 * i) / (a + b - i)),
        formulas.DICE_FOR_IOU: _by_formula(formulas.dice),
        formulas.UNION_DOUBLE: _by_formula(lambda i, a, b, n: i / (a + b)),
        formulas.OVERLAP_SUBTRACTED_TWICE: _by_formula(lambda i, a, b, n: i / (a + b - 2 * i)),
        formulas.TWICE_OVER_UNION: _by_formula(lambda *x: 2 * formulas.iou(*x)),
        formulas.RECALL: _by_formula(lambda i, a, b, n: i / a),
        formulas.PRECISION: _by_formula(lambda i, a, b, n: i / b),
        formulas.ACCURACY: [
            *_on_maps(lambda p, t: (p == t).mean()),
            *_by_formula(lambda i, a, b, n: (n - a - b + 2 * i) / n),
        ],
        formulas.WHOLE_IMAGE: _by_formula(lambda i, a, b, n: i / n),
        formulas.UPSIDE_DOWN: _by_formula(lambda i, a, b, n: (a + b - i) / i),
        formulas.OVERFLOW: _by_formula(lambda i, a, b, n: i % 256 / ((a + b - i) % 256)),
        formulas.SMOOTHING: [
            variant
            for c in (1, 1e-2, 1e-3, 1e-4, 1e-5)
            for top in (0, c)
            for variant in _by_formula(partial(lambda top, c, i, a, b, n: (i + top) / (a + b - i + c), top, c))[:1]
        ],
    },
)
