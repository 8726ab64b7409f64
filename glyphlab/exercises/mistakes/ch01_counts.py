"""Wrong ways to count TP, FP, FN and TN, for chapter 1."""

from collections.abc import Callable, Iterator
from itertools import permutations, product
from typing import Any

import numpy as np

from ..feedback import Mistake
from ..formulas import areas
from ..functions import Function
from ..shared_mistakes import NOTHING_RETURNED
from .ch01 import SQUARE_ONLY, returns_nothing, to_set

SWAPPED = Mistake(
    "fp-fn-swapped",
    "Your FP and FN have changed places. You call a missed target pixel a false positive, but positive and "
    "negative name what the prediction said.",
    "1.2",
)
OUT_OF_ORDER = Mistake(
    "counts-out-of-order", "These are the right four numbers, but not in the order that was asked for.", "1.2"
)
SIZES_FOR_ERRORS = Mistake(
    "sizes-for-errors",
    "You count the whole of a mask as errors, including the pixels that it shares with the other mask.",
    "1.2",
)
AGREEMENT = Mistake(
    "agreement-for-one-count",
    "You count every pixel on which the masks agree. They can agree in two ways, and each has a count of its own.",
    "1.2",
)
TN_TOO_WIDE = Mistake(
    "tn-includes-errors",
    "Your TN includes pixels that one of the masks calls foreground, so some pixels are counted under two names.",
    "1.2",
)
TN_TOO_NARROW = Mistake(
    "overlap-removed-twice",
    "Your TN is the image less both masks' sizes. That takes each shared pixel away twice.",
    "1.2",
)
ERRORS_MERGED = Mistake(
    "errors-merged",
    "Your FP and FN each count every pixel on which the masks differ. A `!=` does that, and so does a "
    "subtraction in uint8, where 0 − 1 is 255 and so above zero.",
    "1.3",
)
UINT8_NOT = Mistake(
    "uint8-not",
    "Your counts are those that `~` gives on uint8. There it flips all eight bits, turning 0 into 255 and 1 "
    "into 254, and neither of those is zero.",
    "1.3",
)
UINT8_MINUS = Mistake(
    "uint8-subtraction",
    "Your counts are those that subtracting the masks gives in uint8. It has no negative numbers: 0 − 1 is 255.",
    "1.3",
)
UINT8_TOTAL = Mistake(
    "uint8-overflow",
    "A count wraps round: it is added up in uint8, where 255 + 1 is 0. Small masks hide this.",
    "1.3",
)
NOT_COUNTED = Mistake(
    "not-counted",
    "You pick out the right pixels, but leave them as arrays or sets, or total one axis only. Each count is "
    "one number.",
    "1.3",
)
SHARES = Mistake("shares-for-counts", "Those are shares of the image, not numbers of pixels.", "1.3")
LENGTHS = Mistake(
    "length-for-count", "You measure an array, or count its rows, instead of counting the True pixels in it.", "1.3"
)
ANY_FOR_COUNT = Mistake(
    "whether-for-how-many", "You record whether there are pixels of a kind, not how many there are.", "1.3"
)
PART_COUNTED = Mistake(
    "part-counted",
    "You count only part of the image, as when a loop starts late, ends early or resets its totals.",
    "1.3",
)
WRONG_TOTAL = Mistake(
    "wrong-image-size",
    "You take TN as what is left of a total, but that total is not the number of pixels in the image.",
    "1.2",
)
SIZES_COMPARED = Mistake(
    "sizes-compared",
    "Your errors come from the difference between the masks' sizes, so an FP in one place cancels an FN in another.",
    "1.2",
)
NOT_FOUR = Mistake("not-four-numbers", "You count rightly, but do not return four numbers one after another.", "1.3")
WRONG_LEVEL = Mistake(
    "test-never-changes",
    "Your test for foreground comes out the same on 0 and on 1, as `== 255`, `> 1`, `>= 0` and `is True` do, "
    "or its result is never added up.",
    "1.3",
)
OR_FOR_AND = Mistake(
    "or-for-and",
    "You count the pixels that meet either of two conditions, as `|` does, and `+` on bools. Each kind of pixel "
    "meets both of its two.",
    "1.3",
)
WHOLE_ARRAY_TEST = Mistake(
    "array-as-one-truth",
    "Your function fails once there is more than one pixel. `and`, `or`, `not` and `if` want a single True or "
    "False, and do not work pixel by pixel.",
    "1.3",
)
WRONG_KIND = [
    Mistake(
        f"wrong-pixels-for-{name.lower()}",
        f"The first count to go wrong is {name}. Your test for it does not pick out just the pixels {words}.",
        "1.2",
    )
    for name, words in [("TP", "found"), ("FP", "marked wrongly"), ("FN", "missed"), ("TN", "rightly left alone")]
]


def four_counts(pred: np.ndarray, target: np.ndarray) -> tuple[int, int, int, int]:
    i, a, b, n = map(int, areas(pred, target))
    return i, b - i, a - i, n - a - b + i


def _from_counts(*formulas: Callable[..., Any]) -> list[Function]:
    def on_masks(formula: Callable[..., Any]) -> Function:
        return lambda pred, target: formula(*four_counts(pred, target))

    return [on_masks(formula) for formula in formulas]


def _reordered(order: tuple[int, ...]) -> Callable[..., Any]:
    return lambda *counts: [counts[k] for k in order]


def _with_errors(errors: Callable[..., tuple[int, int]]) -> list[Function]:
    """A wrong FP and FN, with TN either counted rightly or taken as whatever is left."""
    return _from_counts(
        lambda tp, fp, fn, tn: (tp, *errors(tp, fp, fn), tn),
        lambda tp, fp, fn, tn: (tp, *errors(tp, fp, fn), fp + fn + tn - sum(errors(tp, fp, fn))),
    )


def _four_regions(reduce: Function) -> Function:
    return lambda pred, target: [reduce((pred == p) & (target == t)) for p, t in [(1, 1), (1, 0), (0, 1), (0, 0)]]


def _within(part: Any) -> Function:
    return lambda p, t: [int(((p[part] == x) & (t[part] == y)).sum()) for x in (1, 0) for y in (1, 0)]


def _square(axis: int) -> Function:
    return lambda p, t: _within(np.ix_(range(p.shape[axis]), range(p.shape[axis])))(p, t)


def _from_shape(*totals: Function) -> list[Function]:
    def leftover(total: Function) -> Function:
        return lambda p, t: (*(three := four_counts(p, t)[:3]), total(*p.shape) - sum(three))

    return [leftover(total) for total in totals]


def _wrong_conditions(position: int) -> Iterator[Callable[..., Any]]:
    """One count taken over any other choice of the four kinds, and the counts that may follow from it."""

    def variants(kinds: tuple[int, ...]) -> list[Callable[..., Any]]:
        def alone(*counts: int) -> list[int]:
            total = sum(count * chosen for count, chosen in zip(counts, kinds, strict=True))
            return [*counts[:position], total, *counts[position + 1 :]]

        def mirrored(tp: int, fp: int, fn: int, tn: int) -> list[int]:
            return [tp, alone(tp, fp, fn, tn)[1], alone(tp, fn, fp, tn)[1], tn]

        def from_sizes(tp: int, fp: int, fn: int, tn: int) -> list[int]:
            extra = alone(tp, fp, fn, tn)[0] - tp
            return [tp + extra, fp - extra, fn - extra, tn]

        def rest_is_tn(way: Callable[..., Any]) -> Callable[..., Any]:
            return lambda *counts: [*way(*counts)[:3], sum(counts) - sum(way(*counts)[:3])]

        ways: list[Callable[..., Any]] = [alone, *[[from_sizes], [mirrored], [], []][position]]
        return ways if position == 3 else [*ways, *map(rest_is_tn, ways)]

    for kinds in product((0, 1), repeat=4):
        yield from variants(kinds)


def _catalogue() -> dict[Mistake, list[Function]]:
    table: dict[Mistake, list[Function]] = {
        SWAPPED: _from_counts(_reordered((0, 2, 1, 3))),
        OUT_OF_ORDER: _from_counts(
            *(_reordered(order) for order in permutations(range(4)) if (order[0], order[3]) != (0, 3))
        ),
        SIZES_FOR_ERRORS: [
            *_with_errors(lambda tp, fp, fn: (tp + fp, tp + fn)),
            *_with_errors(lambda tp, fp, fn: (tp + fp, fn)),
            *_with_errors(lambda tp, fp, fn: (fp, tp + fn)),
        ],
        AGREEMENT: _from_counts(
            lambda tp, fp, fn, tn: (tp + tn, fp, fn, tn),
            lambda tp, fp, fn, tn: (tp + tn, fp, fn, 0),
            lambda tp, fp, fn, tn: (tp, fp, fn, tp + tn),
            lambda tp, fp, fn, tn: (tp + tn, fp, fn, tp + tn),
            lambda tp, fp, fn, tn: (tp + tn, fp - tn, fn - tn, 2 * tn),
        ),
        TN_TOO_WIDE: _from_counts(
            lambda tp, fp, fn, tn: (tp, fp, fn, tn + fp),
            lambda tp, fp, fn, tn: (tp, fp, fn, tn + fn),
            lambda tp, fp, fn, tn: (tp, fp, fn, tn + fp + fn),
        ),
        TN_TOO_NARROW: _from_counts(lambda tp, fp, fn, tn: (tp, fp, fn, tn - tp)),
        ERRORS_MERGED: _with_errors(lambda tp, fp, fn: (fp + fn, fp + fn)),
        UINT8_NOT: [
            lambda p, t: (*four_counts(p, t)[:3], (~p & ~t).sum()),
            lambda p, t: (*four_counts(p, t)[:3], np.count_nonzero(~p & ~t)),
            lambda p, t: [np.logical_and(x, y).sum() for x in (p, ~p) for y in (t, ~t)],
            lambda p, t: [np.count_nonzero(x * y) for x in (p, ~p) for y in (t, ~t)],
            lambda p, t: (*four_counts(p, t)[:3], (~(p & t)).sum()),
            lambda p, t: [(x * y).sum() for x in (p, ~p) for y in (t, ~t)],
        ],
        UINT8_MINUS: [
            *_with_errors(lambda tp, fp, fn: (fp, 0)),
            *_with_errors(lambda tp, fp, fn: (fp + fn, 0)),
            *_with_errors(lambda tp, fp, fn: (fp + 255 * fn, fn + 255 * fp)),
        ],
        UINT8_TOTAL: _from_counts(
            lambda *counts: [count % 256 for count in counts],
            lambda tp, fp, fn, tn: (tp % 256, fp, fn, tn),
            lambda tp, fp, fn, tn: (tp % 256, fp + tp - tp % 256, fn + tp - tp % 256, tn - tp + tp % 256),
        ),
        NOT_COUNTED: [
            _four_regions(reduce)
            for reduce in (
                np.asarray,
                np.ravel,
                sum,
                lambda region: region.sum(axis=1),
                np.argwhere,
                np.nonzero,
                to_set,
            )
        ],
        SHARES: [_four_regions(np.mean), _four_regions(lambda region: 100 * region.mean())],
        LENGTHS: [
            _four_regions(reduce)
            for reduce in (
                len,
                np.size,
                lambda region: len(np.nonzero(region)),
                lambda region: np.argwhere(region).size,
            )
        ],
        ANY_FOR_COUNT: [
            _four_regions(np.any),
            _four_regions(np.all),
            _four_regions(lambda region: region.any(axis=1).sum()),
        ],
        PART_COUNTED: [
            _within(part)
            for part in (
                np.s_[:1],
                np.s_[-1:],
                np.s_[:, :1],
                np.s_[:, -1:],
                np.s_[:1, :1],
                np.s_[-1:, -1:],
                np.s_[:-1, :-1],
                np.s_[:-1],
                np.s_[:, :-1],
                np.s_[1:, 1:],
                np.s_[1:],
                np.s_[:, 1:],
            )
        ],
        SQUARE_ONLY: [_square(0), _square(1), *_from_shape(lambda h, w: h * h, lambda h, w: w * w)],
        WRONG_TOTAL: _from_shape(lambda h, w: h, lambda h, w: w, lambda h, w: h + w, lambda h, w: 2 * h * w),
        SIZES_COMPARED: [
            *_with_errors(lambda tp, fp, fn: (fp - fn, fn - fp)),
            *_with_errors(lambda tp, fp, fn: (max(fp - fn, 0), max(fn - fp, 0))),
            *_with_errors(lambda tp, fp, fn: (abs(fp - fn), abs(fp - fn))),
        ],
        NOT_FOUR: _from_counts(
            lambda *counts: counts[:3],
            lambda *counts: set(counts),
            lambda *counts: dict(zip(("tp", "fp", "fn", "tn"), counts, strict=True)),
            lambda *counts: dict(zip(("TP", "FP", "FN", "TN"), counts, strict=True)),
            lambda tp, fp, fn, tn: [[tp, fp], [fn, tn]],
            lambda tp, fp, fn, tn: [[tn, fp], [fn, tp]],
            lambda *counts: [counts],
        ),
        WRONG_LEVEL: _from_counts(
            lambda *counts: (0, 0, 0, sum(counts)),
            lambda *counts: (sum(counts), 0, 0, 0),
            lambda *counts: (0, 0, 0, 0),
            lambda tp, fp, fn, tn: (0, 0, 0, tn),
        ),
        OR_FOR_AND: _from_counts(lambda *counts: [sum(counts) - count for count in counts[::-1]]),
        WHOLE_ARRAY_TEST: [lambda p, t: [int(bool(x and y)) for x in (p == 1, p == 0) for y in (t == 1, t == 0)]],
        NOTHING_RETURNED: [returns_nothing],
    }
    # A wrong condition that has a name of its own keeps it. These counts tell all such sums apart.
    counts = (1, 5, 23, 101)
    pair = [np.repeat(np.array(on, np.uint8), counts)[None] for on in ([1, 1, 0, 0], [1, 0, 1, 0])]
    named = (SWAPPED, OUT_OF_ORDER, SIZES_FOR_ERRORS, AGREEMENT, TN_TOO_WIDE, ERRORS_MERGED, UINT8_NOT, UINT8_MINUS)
    taken = {counts, *(tuple(variant(*pair)) for slip in named for variant in table[slip])}
    for position, slip in enumerate(WRONG_KIND):
        table[slip] = _from_counts(*(way for way in _wrong_conditions(position) if tuple(way(*counts)) not in taken))
    table[WRONG_KIND[3]] += _from_counts(
        lambda tp, fp, fn, tn: (tp, fp, fn, tn + 2 * fn),
        lambda tp, fp, fn, tn: (tp, fp, fn, tn + 2 * fp + 2 * fn),
        lambda tp, fp, fn, tn: (tp, fp, fn, tn - 2 * tp),
    )
    return table


WRONG_COUNTS = _catalogue()
