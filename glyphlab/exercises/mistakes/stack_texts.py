"""What is said about each wrong way to score a stack. The ways are in `averaging`."""

from ..feedback import Mistake

WRONG_AXES = Mistake(
    "wrong-axes",
    "You count along the wrong axes, so what you score is a row, a column, or one position in every "
    "image. An image is one set of pixels, and it spans both the H and the W axis of (N, C, H, W).",
    "5.1",
)
SQUEEZED = Mistake(
    "squeezed",
    "Your function loses every axis of length 1, as a bare `squeeze()` does. With one image, or one row, "
    "the axes that are left no longer mean what you take them for.",
    "5.1",
)
ONE_IMAGE = Mistake(
    "one-image-only",
    "Only the first or the last image reaches your result. An index can do that, and so can a `return` "
    "inside a loop, or a total that is overwritten each time round.",
    "5.1",
)
IMAGE_LEFT_OUT = Mistake("image-left-out", "The first or the last image never reaches your result.", "5.1")
NOT_DIVIDED = Mistake(
    "sum-not-divided",
    "You add scores up and stop there. The total grows with every one, and soon passes 1.",
    "5.1",
)
WRONG_DIVISOR = Mistake(
    "wrong-divisor",
    "You divide a total of scores by something other than the number of scores in it.",
    "5.1",
)
NOT_REDUCED = Mistake(
    "not-averaged",
    "You return a score for each image. The task asks for the stack as a whole.",
    "5.1",
)
ARRAY_FOR_NUMBER = Mistake(
    "array-for-number",
    "The value is right, but it is still inside an array: an axis of length 1 is left over.",
    "5.1",
)
MEDIAN = Mistake(
    "median",
    "That is a median: the middle score. It does not move however bad the worst scores become.",
    "5.1",
)
EXTREME = Mistake("best-or-worst", "That is the score of the best or the worst image alone.", "5.1")
GLOBAL_FOR_MEAN = Mistake(
    "global-for-mean",
    "That is the global IoU: you pool the pixels of all the images and divide once, so large objects "
    "outweigh small ones. In a per-image mean every image has the same say.",
    "5.2",
)
MEAN_FOR_GLOBAL = Mistake(
    "mean-for-global",
    "That is a per-image mean: you divide for each image and then average, so every image has the same "
    "say. In a global score every pixel of the union has.",
    "5.2",
)
WRONG_WEIGHTS = Mistake(
    "wrong-weights",
    "You average the images' scores with the wrong weights. The per-image mean weighs all images alike, "
    "and only weighing each by its union gives the global score.",
    "5.3",
)
MEAN_CONVERTED = Mistake(
    "mean-converted",
    "You put a mean through the identity between Dice and IoU. The identity holds for one set of counts. "
    "It is a curve, so it does not carry a mean to a mean.",
    "5.4",
)
EMPTY_UNHANDLED = Mistake(
    "empty-nan",
    "An empty pair makes your function divide 0 by 0. NumPy answers NaN, which spreads to the whole "
    "result, and plain Python raises an error.",
    "4.2",
)
EMPTY_ZERO = Mistake(
    "empty-as-zero",
    "You score an empty pair 0, so a model that rightly predicts nothing is marked as wholly wrong. That "
    "is a rule in use, but this task states another.",
    "4.2",
)
EMPTY_SKIPPED = Mistake(
    "empty-skipped",
    "You leave empty pairs out of the mean. That is a rule in use, but this task states another.",
    "4.2",
)
EMPTY_TARGETS_DROPPED = Mistake(
    "empty-targets-dropped",
    "You leave out every image whose target is empty. Its prediction may not be, and then a false alarm costs nothing.",
    "4.3",
)
EMPTY_PREDICTIONS_DROPPED = Mistake(
    "empty-predictions-dropped",
    "You leave out every image whose prediction is empty. Its target may not be, and then a missed "
    "object costs nothing.",
    "4.1",
)
ZEROS_DROPPED = Mistake(
    "zero-scores-dropped",
    "You leave out images whose masks share no pixel. Those are the model's worst failures, so the score is too high.",
    "4.1",
)
EMPTY_TARGET_ONE = Mistake(
    "empty-target-as-one",
    "You give 1 whenever the target is empty, whatever was predicted, so a false alarm earns full marks. "
    "In an empty pair both masks are empty.",
    "4.1",
)
EMPTY_PREDICTION_ONE = Mistake(
    "empty-prediction-as-one",
    "You give 1 whenever the prediction is empty, whatever the target holds, so a model that is always "
    "blank would be perfect. In an empty pair both masks are empty.",
    "4.1",
)
EITHER_EMPTY_ONE = Mistake(
    "either-empty-as-one",
    "You give 1 when either mask is empty, so misses and false alarms earn full marks. In an empty pair both are.",
    "4.1",
)
NO_OVERLAP_ONE = Mistake(
    "no-overlap-as-one",
    "You give 1 whenever the intersection is empty. That is also true of two masks that miss each other "
    "altogether, which is the worst case and not the best.",
    "4.1",
)
EMPTY_ADDS = Mistake(
    "empty-pairs-counted",
    "Each empty pair adds a pixel that does not exist to your totals. A global score needs no empty rule: "
    "such a pair has no TP, FP or FN to add.",
    "5.2",
)
BYTES_AS_BOOLS = Mistake(
    "uint8-as-bool",
    "You use `~` or `-` on masks stored as uint8. There `~1` is 254, `~0` is 255 and `0 - 1` is 255, so "
    "the wrong pixels are miscounted.",
    "5.1",
)
NOT_RESET = Mistake(
    "totals-not-reset",
    "A running total is used where one image's or one class's own value belongs, so what came earlier is "
    "counted again in everything that follows.",
    "5.1",
)
LEVELS_MIXED = Mistake(
    "image-and-stack-mixed",
    "One of your counts is for a single image and another is for the whole stack. A sum that lacks its axes "
    "does that, and so does a total that is overwritten each time round a loop.",
    "5.1",
)
MISPAIRED = Mistake(
    "images-mispaired",
    "You mix one image's pixels or counts with another's. A fixed index or a loop within a loop does that, "
    "and so does dividing shape (N, 1) by shape (N,), which NumPy stretches to (N, N).",
    "5.1",
)
EMPTY_ENDS = Mistake(
    "empty-pair-decides-all",
    "One empty pair settles the result for the whole stack, as a `return` or a `break` inside the loop does. "
    "The other images still have their say.",
    "5.1",
)
EQUAL_SCORES_MERGED = Mistake(
    "equal-scores-merged",
    "Images with equal scores count only once between them, as they do in a set. Every image has its own say.",
    "5.1",
)
ANY_FOR_COUNT = Mistake(
    "any-for-count", "You only ask whether the masks share a pixel, as `any` or `max` does, and not how many.", "2.4"
)
EXTRA_AVERAGE = Mistake(
    "divided-by-image-count",
    "The top or the bottom of your fraction is divided by the number of images, and the other is not. A global "
    "score is one total over another, however many images there are.",
    "5.2",
)
