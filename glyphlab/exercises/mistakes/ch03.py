"""Wrong ways from Dice back to IoU, for chapter 3."""

from itertools import product
from math import sqrt

from .. import formulas
from ..feedback import Mistake
from ..functions import Function
from ..shared_mistakes import NOTHING_RETURNED
from .ch01 import returns_nothing

WRONG_WAY = Mistake(
    "converted-the-wrong-way",
    "You put Dice into the formula that expects an IoU. That moves the score up again, and IoU is never above Dice.",
    "3.4",
)
HALVED = Mistake(
    "dice-halved",
    "That is half of Dice. The two scores differ below the line as well as above it: a perfect pair gets 1 on both.",
    "3.4",
)
SIGN_SLIP = Mistake(
    "sign-slip",
    "A sign is wrong, as when a term crosses the equals sign and keeps its sign. Try a perfect pair: Dice 1 "
    "has to give IoU 1.",
    "3.4",
)
NO_BRACKETS = Mistake(
    "missing-brackets",
    "Python divides before it adds or subtracts, so only the first term of your denominator is below the line.",
    "3.4",
)
STRAY_TWO = Mistake("stray-factor-2", "That is twice the IoU: a perfect pair would get 2.", "3.4")
NOT_CONVERTED = Mistake(
    "not-converted", "That is the Dice score itself. Between 0 and 1, the same pair has a different IoU.", "3.4"
)
RECIPROCAL = Mistake(
    "reciprocal-for-inverse",
    "You turn the identity's fraction upside down. That gives one over its result; it does not undo it.",
    "3.4",
)
INVERTED = Mistake("one-over-iou", "That is 1/J, one over the IoU: it is never below 1.", "3.4")
COMPLEMENT = Mistake("one-minus", "That is one minus a score: a perfect pair would get 0.", "3.4")
AT_ZERO = Mistake(
    "fails-at-an-end",
    "Your formula is right between the ends, but not at Dice 0 or Dice 1. Both are ordinary scores, so "
    "dividing by D, or by 1 − D, is not safe.",
    "3.4",
)
UNSOLVED = Mistake(
    "j-on-both-sides",
    "That is what comes of leaving J on both sides of the equation and putting D in its place on one.",
    "3.4",
)
CUT_DOWN = Mistake("floor-division", "Your result is cut down to a whole number, as `//` and `int` do.", "3.4")
GAP = Mistake("gap-for-iou", "That is the gap between the two scores, not the IoU.", "3.6")
WRONG_ENDS = Mistake(
    "wrong-at-the-ends",
    "Your formula fails the quickest test of the algebra: Dice 0 has to give IoU 0, and Dice 1 IoU 1. "
    "Try those two on each line of your working, to find the step where a term or a factor went astray.",
    "3.4",
)
WRONG_CURVE = Mistake(
    "wrong-between-the-ends",
    "Your formula is right at 0 and 1, but follows another curve between them. Put your J back into the "
    "identity: it does not return the Dice score that you began with.",
    "3.4",
)


def _fraction(p: int, q: int, r: int, s: int) -> Function:
    return lambda d: (p * d + q) / (r * d + s)


def _except_at(end: int, value: float | None) -> Function:
    return lambda d: value if d == end else d / (2 - d)


def _catalogue() -> dict[Mistake, list[Function]]:
    table: dict[Mistake, list[Function]] = {
        WRONG_WAY: [lambda d: 2 * d / (1 + d)],
        HALVED: [lambda d: d / 2],
        SIGN_SLIP: [lambda d: d / (2 + d), lambda d: d / (d - 2), lambda d: -d / (2 + d)],
        NO_BRACKETS: [lambda d: d / 2 - d, lambda d: d / 2 + d],
        STRAY_TWO: [lambda d: 2 * d / (2 - d)],
        NOT_CONVERTED: [lambda d: d],
        RECIPROCAL: [lambda d: (1 + d) / (2 * d)],
        INVERTED: [lambda d: (2 - d) / d, lambda d: (2 - d) / d if d else 0],
        COMPLEMENT: [lambda d: 1 - d, lambda d: 1 - d / (2 - d)],
        AT_ZERO: [
            lambda d: 1 / (2 / d - 1),
            lambda d: d * (1 - d) / ((2 - d) * (1 - d)),
            *(_except_at(end, value) for end in (0, 1) for value in (None, 1 - end, float("nan"))),
        ],
        UNSOLVED: [lambda d: d * (1 + d) / 2],
        CUT_DOWN: [lambda d: d // (2 - d)],
        GAP: [lambda d: d - d / (2 - d), lambda d: d * (1 - d) / (1 + d)],
        WRONG_CURVE: [
            sqrt,
            lambda d: d * d,
            lambda d: d * (2 - d),
            lambda d: d * d / (2 - d),
            lambda d: d / (2 - d * d),
            lambda d: d / (2 - d) ** 2,
            lambda d: d * d / (2 - d * d),
            lambda d: d - d * (1 - d) / (1 + d),
        ],
        WRONG_ENDS: [
            lambda d: d * (1 - d) / 2,
            lambda d: d * (2 - d) / 2,
            lambda d: d * (1 + d),
            lambda d: d * (1 - d),
            lambda d: d * (2 + d),
            lambda d: d / (4 - 2 * d),
            lambda d: d / (4 - d),
            lambda d: d / (3 - d),
            lambda d: d - 0.1,
            lambda d: 1 / (2 / d + 1),
            lambda d: 1 / (1 / d - 1),
            lambda d: 1 / (2 / d - 2),
            lambda d: 1 / (1 - 2 / d),
        ],
    }
    # A lost term, sign or factor leaves some (pD + q)/(rD + s). One inner value tells these apart.
    inner = 0.37193
    taken = {round(variant(inner), 9) for slip in table for variant in table[slip] if slip is not WRONG_ENDS}
    for p, q, r, s in product(range(-2, 3), repeat=4):
        if p * s != q * r and (value := round(_fraction(p, q, r, s)(inner), 9)) not in taken:
            taken.add(value)
            table[WRONG_CURVE if q == 0 and p == r + s else WRONG_ENDS].append(_fraction(p, q, r, s))
    return formulas.merged(table, formulas.wrong_forms(lambda d: d / (2 - d)), {NOTHING_RETURNED: [returns_nothing]})


WRONG_INVERSE = _catalogue()
