"""What is said about each wrong formula for one pair. The formulas are in `formulas`."""

from ..feedback import Mistake

UNION_DOUBLE = Mistake(
    "overlap-counted-twice",
    "You divide the overlap by the two sizes added up. That sum counts every shared pixel twice, so "
    "it is larger than the union, and even a perfect prediction gets only 1/2.",
    "2.2",
)
MISSING_TWO = Mistake(
    "missing-factor-2",
    "You compare the overlap, counted once, with a total in which it is counted twice. Every score "
    "comes out at half its value, and a perfect prediction gets only 1/2.",
    "2.3",
)
DICE_FOR_IOU = Mistake(
    "dice-for-iou",
    "That is Dice, not IoU. Dice compares the overlap with the masks' average size, which is smaller "
    "than their union, so it comes out higher.",
    "2.3",
)
IOU_FOR_DICE = Mistake(
    "iou-for-dice",
    "That is IoU, not Dice. IoU compares the overlap with the union, which is larger than the masks' "
    "average size, so it comes out lower.",
    "2.3",
)
RECALL = Mistake(
    "recall",
    "That is recall: the share of the target that was found. It never looks at pixels predicted "
    "outside the target, so painting the whole image would score 1.",
    "2.1",
)
PRECISION = Mistake(
    "precision",
    "That is precision: the share of the prediction that is right. It never looks at the target "
    "pixels that were missed, so one safe pixel would score 1.",
    "2.1",
)
ACCURACY = Mistake(
    "accuracy",
    "That is pixel accuracy: the share of all pixels that agree. It rewards empty background, which "
    "an overlap score ignores.",
    "2.1",
)
WHOLE_IMAGE = Mistake(
    "divided-by-image",
    "You divide by the number of pixels in the whole image, so more background lowers the score. An "
    "overlap score depends on the foreground pixels alone.",
    "2.1",
)
UPSIDE_DOWN = Mistake("upside-down", "Your fraction is upside down: it grows past 1 as the masks drift apart.", "2.2")
DISTANCE = Mistake(
    "one-minus-score",
    "That is one minus the score. It measures how far apart the masks are, so a perfect prediction gets 0.",
    "2.2",
)
OVERLAP_SUBTRACTED_TWICE = Mistake(
    "overlap-not-in-union",
    "Your denominator holds only the pixels on which the masks differ, but the shared pixels belong to the "
    "union too. Do you take the overlap away from a total that held it only once? On bools, `+` means or.",
    "2.2",
)
TWICE_OVER_UNION = Mistake(
    "twice-over-union",
    "You double the overlap, as Dice does, but divide by the union, as IoU does. The mixture gives a "
    "perfect prediction 2. On bools `+` means or, so adding the masks before counting gives the union.",
    "2.3",
)
INTEGER_DIVISION = Mistake(
    "integer-division",
    "Your result is cut down to a whole number, as `//`, `int` or an integer array does, so every "
    "imperfect prediction scores 0.",
    "2.4",
)
ROUNDED = Mistake(
    "rounded",
    "Your result is right but rounded. Round when you print a score, not when you compute it.",
    "2.4",
)
PERCENT = Mistake("percentage", "That is a percentage. The score itself lies between 0 and 1.", "2.4")
SMOOTHING = Mistake(
    "smoothing-constant",
    "You add a small constant to the fraction. That avoids 0/0, but it shifts "
    "the score of every pair, and of small objects most.",
    "2.4",
)
OVERFLOW = Mistake(
    "uint8-overflow",
    "Your counts wrap round: they are added up in 8 bits, where 255 + 1 is 0. Small masks hide this, "
    "and large ones get nonsense.",
    "2.4",
)

AGREEMENT_FOR_OVERLAP = Mistake(
    "agreement-for-overlap",
    "On top you count every pixel on which the masks agree, as `==` does. That takes in the shared "
    "background, but the overlap is shared foreground only.",
    "2.1",
)
WRONG_TOP = Mistake(
    "wrong-numerator",
    "The bottom of your fraction is right, but the top is not the overlap: it counts pixels outside it.",
    "2.1",
)
SIZES_FOR_PIXELS = Mistake(
    "sizes-only",
    "Your result depends only on how large the masks are, not on where they lie. `&`, `|`, `min` or `max` of "
    "two totals compares numbers, and no longer pixels.",
    "2.4",
)
ONE_MASK_BELOW = Mistake(
    "one-mask-in-denominator",
    "The bottom of your fraction is the size of just the larger or the smaller mask. Errors on the other side "
    "are then free, but both kinds of error must cost.",
    "2.1",
)
BRACKETS = Mistake(
    "missing-brackets",
    "Only part of your denominator ends up below the line. Python divides from left to right, and before it "
    "adds or subtracts.",
    "2.4",
)
OVERLAP_ADDED = Mistake(
    "overlap-added",
    "You add the overlap to the two sizes, which already hold each shared pixel twice. Even a perfect "
    "prediction cannot reach 1.",
    "2.2",
)
ERRORS_MISWEIGHED = Mistake(
    "errors-misweighed",
    "In the bottom of your fraction, FP and FN do not each count once: one is doubled, halved, or taken away.",
    "2.2",
)
SIZES_MULTIPLIED = Mistake(
    "sizes-multiplied",
    "The two sizes are multiplied somewhere in your formula. Both scores only ever add them.",
    "2.2",
)
PRECISION_AND_RECALL = Mistake(
    "precision-and-recall-averaged",
    "That is the plain average of precision and recall. One safe pixel makes precision 1, and so earns over 1/2.",
    "2.3",
)
BACKGROUND_SCORED = Mistake(
    "background-scored",
    "You score the background, alone or averaged with the foreground. Background is plentiful and easy, "
    "and an overlap score leaves it out.",
    "2.1",
)
ALWAYS_ONE = Mistake(
    "always-one",
    "Every pair gets 1, so the top and the bottom count the same thing. `len` and `size` count the False pixels "
    "too, and on bools `+` and `|` both give the union.",
    "2.4",
)
NOT_A_RATIO = Mistake("count-for-score", "You return a number of pixels. A score divides it by a size.", "2.1")
DOUBLED_TWICE = Mistake(
    "factor-2-twice",
    "You double the overlap and also divide by the masks' average size. Either makes Dice; both give a perfect "
    "prediction 2.",
    "2.3",
)
ONE_ERROR_KIND = Mistake(
    "one-error-kind",
    "The bottom of your fraction holds only one kind of error, FP or FN, so the other kind costs nothing.",
    "2.3",
)
TP_ONCE_BELOW = Mistake(
    "overlap-subtracted",
    "The bottom of your fraction holds only the pixels on which the masks differ. Dice has the shared "
    "pixels there too.",
    "2.3",
)
