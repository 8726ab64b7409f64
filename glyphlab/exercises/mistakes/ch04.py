"""Wrong ways to treat empty masks and to list false alarms, for chapter 4."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import formulas
from ..feedback import Mistake
from ..formulas import Formula, areas
from ..functions import Function
from ..shared_mistakes import NOTHING_RETURNED
from .ch01 import returns_nothing

NO_GUARD = Mistake(
    "empty-pair-unguarded",
    "When both masks are empty, the 0/0 gets through as NaN, `None` or an error. The caller's rule is never applied.",
    "4.1",
)
FIXED_RULE = Mistake(
    "rule-ignored",
    "An empty pair gets a fixed score that is not the `empty_score` asked for. The rule is the caller's choice.",
    "4.2",
)
ALARM_AS_EMPTY = Mistake(
    "false-alarm-as-empty-pair",
    "You treat every empty target as an empty pair. If something was predicted there, the frame is a "
    "false alarm, and its score is not 0/0.",
    "4.1",
)
MISS_AS_EMPTY = Mistake(
    "miss-as-empty-pair",
    "You treat every empty prediction as an empty pair. If the target holds something, the frame is a "
    "miss, and its score is not 0/0.",
    "4.1",
)
EITHER_AS_EMPTY = Mistake(
    "one-empty-mask-as-empty-pair",
    "You apply the empty rule as soon as one mask is empty, so it covers misses and false alarms too. "
    "Those are plain errors with a score of their own.",
    "4.1",
)
DISJOINT_AS_EMPTY = Mistake(
    "no-overlap-as-empty-pair",
    "You apply the empty rule whenever the overlap is 0. The top of the fraction is 0 for every "
    "prediction that is wholly wrong; only a 0 at the bottom is a problem.",
    "4.1",
)
RULE_ALTERED = Mistake(
    "rule-altered",
    "You spot the empty pair, but change `empty_score` before returning it, as `or`, `int` or arithmetic would.",
    "4.2",
)
GUARD_REVERSED = Mistake(
    "guard-reversed",
    "Your test is the wrong way round, or nearly always holds: pairs with an ordinary score get `empty_score`.",
    "4.1",
)
EQUAL_AS_EMPTY = Mistake(
    "equal-as-empty-pair",
    "You apply the empty rule whenever the masks, or their sizes, are equal. Masks can be equal without being empty.",
    "4.1",
)
SMALL_AS_EMPTY = Mistake(
    "one-pixel-as-empty-pair",
    "You apply the empty rule to a pair with a single pixel too. Its divisor is not 0.",
    "4.1",
)
WHOLE_ARRAY_TEST = Mistake(
    "array-as-one-truth",
    "Your function fails on masks of several pixels, as it does when `if`, `and` or `not` is given a whole array. "
    "They want a single True or False.",
    "4.1",
)
ONE_EMPTY_WRONG = Mistake(
    "one-empty-mask-misjudged",
    "The empty pair is right, but a miss or a false alarm does not get the score that the formula gives it.",
    "4.1",
)
NOT_DICE = Mistake(
    "rule-right-formula-wrong",
    "Your empty rule is right, but the other pairs do not get Dice: the top or the bottom of your fraction "
    "counts the wrong pixels, or a bracket or the factor 2 is out of place.",
    "2.3",
)
ANY_FP = Mistake(
    "any-false-positive",
    "You list every frame with an FP pixel. Where the target holds a defect, the frame stays in the mean "
    "and pays for those pixels, so nothing is hidden there.",
    "4.3",
)
ALL_CLEAN = Mistake(
    "every-clean-frame",
    "You list every clean frame, including those that the model rightly left blank.",
    "4.3",
)
MISSES = Mistake(
    "misses-for-false-alarms",
    "Those are the misses: something in the target and nothing in the prediction. The prediction is "
    "the first argument.",
    "4.1",
)
EMPTY_PAIRS = Mistake(
    "empty-pairs-for-false-alarms", "Those are the empty pairs, on which the model raised no alarm at all.", "4.1"
)
ALL_ZEROS = Mistake(
    "every-zero-score",
    "You list frames for having no overlap. A prediction beside a defect has none either, but its frame is not clean.",
    "4.1",
)
FLAGS = Mistake(
    "flags-for-indices",
    "You mark the right frames, but with one yes or no for each frame. The task asks for their indices.",
    "4.3",
)
ANY_PREDICTION = Mistake(
    "every-prediction",
    "You list every frame with a prediction: your test of the target is missing, or always holds, as `~` on "
    "uint8 does.",
    "4.3",
)
ONE_EMPTY = Mistake(
    "misses-included", "You list the misses as well as the false alarms. It matters which mask is the empty one.", "4.1"
)
EITHER_CONDITION = Mistake(
    "either-condition",
    "You list a frame if its target is empty or something was predicted. One of the two is not enough.",
    "4.3",
)
WITH_DEFECT = Mistake(
    "defect-frames-listed",
    "Your list includes frames whose target holds a defect. Those are not clean, so they are never false alarms.",
    "4.1",
)
NONE_LISTED = Mistake(
    "never-listed",
    "Your list is empty whatever the frames hold. A test may never hold (`is True` never does for a NumPy value), "
    "or the indices are never added.",
    "4.3",
)
SOME_PIXELS = Mistake(
    "alarm-overlooked",
    "You overlook some false alarms. A single predicted pixel is enough, wherever it lies, and so is a whole frame "
    "of them; and a total kept in uint8 can wrap round to 0.",
    "4.1",
)
HOW_MANY = Mistake(
    "summary-for-indices",
    "You find the false alarms, but report how many there are, their share, or whether there are any. The task "
    "asks which frames they are.",
    "4.3",
)
RENUMBERED = Mistake(
    "frames-renumbered",
    "You find the right frames, but your numbers are not their positions in the whole stack, counted from 0.",
    "4.3",
)
SOME_FRAMES = Mistake(
    "frames-left-out",
    "Only some of the false alarms reach your result, as when a loop starts late, ends early or starts a new list.",
    "4.3",
)
WRAPPED = Mistake(
    "indices-wrapped",
    "The right indices are in there, but nested, repeated or mixed with other numbers. `np.where` and "
    "`np.argwhere` give indices for every axis of their input.",
    "4.3",
)
FRAMES_FOR_INDICES = Mistake(
    "frames-for-indices", "You return the masks of the false alarms, not their indices.", "4.3"
)
NO_ALARMS = Mistake(
    "no-alarms-forgotten",
    "Your function is right until there is no false alarm. Then it does not return an empty list.",
    "4.3",
)
WHOLE_STACK = Mistake(
    "whole-stack-tested",
    "One of your tests looks at the whole stack, so every frame gets the same verdict from it.",
    "4.3",
)


def _guarded(is_empty: Formula, score: Formula = formulas.dice, fixed: float | None = None) -> Callable[..., Any]:
    def dice(pred: np.ndarray, target: np.ndarray, empty_score: float) -> Any:
        sizes = areas(pred, target)
        return (empty_score if fixed is None else fixed) if is_empty(*sizes) else score(*sizes)

    return dice


def _both(i: int, a: int, b: int, n: int) -> bool:
    return a + b == 0


def _never(*_: int) -> bool:
    return False


def _ruling(rule: Function) -> Function:
    return lambda pred, target, empty_score: _guarded(_both)(pred, target, rule(empty_score))


def _scoring(miss: Any, alarm: Any) -> Function:
    return _guarded(_both, lambda i, a, b, n: miss if b == 0 else alarm if a == 0 else 2 * i / (a + b))


def _wrong_rules() -> dict[Mistake, list[Function]]:
    too_wide: dict[Mistake, list[Formula]] = {
        ALARM_AS_EMPTY: [lambda i, a, b, n: a == 0],
        MISS_AS_EMPTY: [lambda i, a, b, n: b == 0],
        EITHER_AS_EMPTY: [lambda i, a, b, n: a * b == 0, lambda i, a, b, n: (a == 0) != (b == 0)],
        DISJOINT_AS_EMPTY: [lambda i, a, b, n: i == 0],
        SMALL_AS_EMPTY: [lambda i, a, b, n: a + b <= 1],
    }
    reversed_tests: list[Formula] = [
        lambda i, a, b, n: a + b > 0,
        lambda i, a, b, n: a * b > 0,
        lambda i, a, b, n: True,
        lambda i, a, b, n: a < n and b < n,
        lambda i, a, b, n: i < n,
        lambda i, a, b, n: a + b - i < n,
        lambda i, a, b, n: b > 0 or a == 0,
        lambda i, a, b, n: a > 0 or b == 0,
    ]
    other_fractions: list[Formula] = [
        lambda i, a, b, n: 2 * i / a + b,
        lambda i, a, b, n: 2 * i / b + a,
        lambda i, a, b, n: 2 * (n - a - b + 2 * i) / (a + b),
        lambda i, a, b, n: 2 * (a + b - i) / (a + b),
        lambda i, a, b, n: 2 * (a + b - 2 * i) / (a + b),
        lambda i, a, b, n: 2 * a * b / (a + b),
        lambda i, a, b, n: 2 * min(a, b) / (a + b),
        lambda i, a, b, n: 2 * (i > 0) / (a + b),
        lambda i, a, b, n: 2 * i / (a * b),
        lambda i, a, b, n: 2 * i / (a + b + i),
        lambda i, a, b, n: 2 * i / (a + b + 2 * i),
        lambda i, a, b, n: 2 * i / (a + b - 2 * i),
        lambda i, a, b, n: 4 * i / (a + b),
        lambda i, a, b, n: i / (a + b) / 2,
        lambda i, a, b, n: i**2 / (a + b),
        lambda i, a, b, n: 2 * i,
    ]
    slips = (
        formulas.MISSING_TWO,
        formulas.IOU_FOR_DICE,
        formulas.TWICE_OVER_UNION,
        formulas.RECALL,
        formulas.PRECISION,
        formulas.ACCURACY,
        formulas.WHOLE_IMAGE,
        formulas.UPSIDE_DOWN,
        formulas.DISTANCE,
        formulas.INTEGER_DIVISION,
    )
    smoothed = formulas.WRONG_DICE[formulas.SMOOTHING]
    return {
        NO_GUARD: [
            _guarded(_never),
            _guarded(_never, lambda i, a, b, n: 2 * int(i) / int(a + b)),
            _ruling(lambda rule: None),
        ],
        FIXED_RULE: [_guarded(_both, fixed=value) for value in (0, 1, 0.5, -1)],
        RULE_ALTERED: [
            _ruling(rule)
            for rule in (int, bool, lambda e: e or 1, lambda e: e or np.nan, lambda e: 1 - e, lambda e: 2 * e)
        ],
        **{
            slip: [_guarded(test, fixed=value) for test in tests for value in (None, 1)]
            for slip, tests in too_wide.items()
        },
        EQUAL_AS_EMPTY: [_guarded(lambda i, a, b, n: a == b), _guarded(lambda i, a, b, n: a == b == i)],
        GUARD_REVERSED: [_guarded(test) for test in reversed_tests],
        ONE_EMPTY_WRONG: [_scoring(*scores) for scores in [(None, 0), (0, None), (None, None), (np.nan, np.nan)]],
        WHOLE_ARRAY_TEST: [lambda p, t, e: _guarded(_both)(p, t, e) if p or t else e],
        NOT_DICE: [_guarded(_both, score) for score in other_fractions],
        **{slip: [_guarded(_both, score) for score in formulas.WRONG_DICE[slip]] for slip in slips},
        formulas.SMOOTHING: [_guarded(test, score) for test in (_both, _never) for score in smoothed],
        formulas.ROUNDED: [_guarded(_both, score) for score in formulas.wrong_forms(formulas.dice)[formulas.ROUNDED]],
        formulas.PERCENT: [_guarded(_both, lambda *sizes: 100 * formulas.dice(*sizes))],
        NOTHING_RETURNED: [returns_nothing, _guarded(_both, lambda *sizes: None)],
    }


def _listing(*tests: Formula) -> list[Function]:
    def frames(test: Formula) -> Function:
        return lambda pred, target: np.flatnonzero(test(*areas(pred, target, (1, 2, 3))))

    return [frames(test) for test in tests]


def _flags(pred: np.ndarray, target: np.ndarray) -> Any:
    return pred.any((1, 2, 3)) & ~target.any((1, 2, 3))


def _reporting(*forms: Function) -> list[Function]:
    """The right indices and the number of frames, turned into something else."""

    def report(form: Function) -> Function:
        return lambda pred, target: form(np.flatnonzero(_flags(pred, target)).tolist(), len(pred))

    return [report(form) for form in forms]


WRONG_RULES = _wrong_rules()
WRONG_FRAMES: dict[Mistake, list[Function]] = {
    ANY_FP: _listing(lambda i, a, b, n: b > i),
    ALL_CLEAN: _listing(lambda i, a, b, n: a == 0),
    MISSES: _listing(lambda i, a, b, n: (a > 0) & (b == 0)),
    EMPTY_PAIRS: _listing(lambda i, a, b, n: a + b == 0),
    ALL_ZEROS: _listing(
        lambda i, a, b, n: (i == 0) & (a + b > 0), lambda i, a, b, n: (i == 0) & (b > 0), lambda i, a, b, n: i == 0
    ),
    ANY_PREDICTION: _listing(lambda i, a, b, n: b > 0),
    ONE_EMPTY: _listing(lambda i, a, b, n: (a == 0) != (b == 0), lambda i, a, b, n: a * b == 0),
    EITHER_CONDITION: _listing(lambda i, a, b, n: (a == 0) | (b > 0)),
    WITH_DEFECT: _listing(
        lambda i, a, b, n: a > 0,
        lambda i, a, b, n: b == 0,
        lambda i, a, b, n: i > 0,
        lambda i, a, b, n: b > a,
        lambda i, a, b, n: b != a,
        lambda i, a, b, n: a > i,
        lambda i, a, b, n: a >= 0,
        lambda i, a, b, n: a + b > 0,
        lambda i, a, b, n: a * b > 0,
        lambda i, a, b, n: a + b > 2 * i,
        lambda i, a, b, n: (a == 0) == (b == 0),
        lambda i, a, b, n: (a > 0) | (b == 0),
        lambda i, a, b, n: (a < n) & (b > 0),
        lambda i, a, b, n: (a > 0) & (b > i),
        lambda i, a, b, n: (a == i) & (b > i),
        lambda i, a, b, n: (a <= 1) & (b > 0),
    ),
    SOME_PIXELS: [
        *_listing(
            lambda i, a, b, n: (a == 0) & (b > 1),
            lambda i, a, b, n: (a == 0) & (b == 1),
            lambda i, a, b, n: (a == 0) & (b == n),
            lambda i, a, b, n: (a == 0) & (b % 256 > 0),
        ),
        lambda p, t: np.flatnonzero(_flags(p[:, :, :1], t)),
    ],
    NONE_LISTED: [lambda p, t: []],
    FLAGS: [_flags, lambda p, t: _flags(p, t)[:, None], lambda p, t: _flags(p, t).astype(int)],
    HOW_MANY: [
        *_reporting(
            lambda found, n: len(found),
            lambda found, n: [len(found)],
            lambda found, n: len(found) / n,
            lambda found, n: bool(found),
        ),
    ],
    RENUMBERED: [
        *_reporting(
            lambda found, n: [k + 1 for k in found],
            lambda found, n: [k - 1 for k in found],
            lambda found, n: range(len(found)),
            lambda found, n: range(1, len(found) + 1),
            lambda found, n: [0] * len(found),
        ),
        lambda p, t: np.flatnonzero(_flags(p, t)[~t.any((1, 2, 3))]),
        lambda p, t: np.flatnonzero(_flags(p, t)[p.any((1, 2, 3))]),
    ],
    SOME_FRAMES: _reporting(
        lambda found, n: found[:1],
        lambda found, n: found[-1:],
        lambda found, n: found[:1] or None,
        lambda found, n: found[0] if found else None,
        lambda found, n: found[0] if found else [],
        lambda found, n: found[0],
        lambda found, n: [k for k in found if k == 0],
        lambda found, n: [k for k in found if k > 0],
        lambda found, n: [k for k in found if k == n - 1],
        lambda found, n: [k for k in found if k < n - 1],
    ),
    WRAPPED: [
        *_reporting(
            lambda found, n: [found],
            lambda found, n: [[k] for k in found],
            lambda found, n: [[k, 0] for k in found],
            lambda found, n: [found, [0] * len(found)],
            lambda found, n: found + [0] * len(found),
        ),
        lambda p, t: np.nonzero(p * _flags(p, t)[:, None, None, None])[0],
    ],
    FRAMES_FOR_INDICES: [lambda p, t: p[_flags(p, t)], lambda p, t: p[_flags(p, t), 0], lambda p, t: t[_flags(p, t)]],
    NO_ALARMS: _reporting(lambda found, n: found or None, lambda found, n: found or 0, lambda found, n: found or -1),
    WHOLE_STACK: _listing(
        lambda i, a, b, n: (a.sum() == 0) & (b > 0),
        lambda i, a, b, n: (a == 0) & (b.sum() > 0),
        lambda i, a, b, n: np.full(len(a), a.sum() == 0 and b.sum() > 0),
    ),
    NOTHING_RETURNED: [returns_nothing],
}
