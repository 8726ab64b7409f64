# %% [markdown]
# # 10 · Tasks F1–F5
#
# *About 90 to 150 minutes; you can stop and continue later. You will calculate, prove, implement, debug and
# run an experiment. This is the graded problem set.*

# %% [markdown] tags=["recall"]
# Two models are scored on the same scenes. Their two intervals overlap widely. How do you find out whether one is better?
#
# - [ ] You cannot: the overlap shows that they are equal
#   Both intervals are wide because the scenes differ. One model can still be better on almost every scene. See section 9.4.
# - [x] Subtract scene by scene, then bootstrap
#   A hard scene lowers both scores. When you subtract first, most of that effect disappears.
# - [ ] Draw more replicates, until the intervals separate
#   More replicates do not make an interval narrower. Only more scenes do. See section 9.2.

# %% [markdown] tags=["recall"]
# One image has a large object, and another has a tiny one. Which image has more weight in the *global* IoU?
#
# - [x] The one with the large object
#   The counts are summed first, so the weight of an image is the size of its union.
# - [ ] The one with the tiny object
#   One wrong pixel changes a tiny object's own IoU a lot. But it adds very little to the summed counts. See section 5.3.
# - [ ] Neither: they have the same weight
#   That is true of the per-image mean. The global score sums the counts first. See section 5.3.

# %% [markdown]
# **How it is marked.** Code and numbers are marked by the same `check` that you run here, on new
# test inputs. `F1` and `F5-result` earn points part by part. Each of the other checked exercises earns all of its
# points or none, unless your instructor gives part credit.
# A person marks the written answers, point by point. You may check as often as you like, and hints cost nothing.
#
# **How to answer.** Keep the given names of variables and functions, because the marking looks for them. You may add cells.
# Type each written answer in its own cell, under the bold line that is already there.
#
# **How to type mathematics.** A text cell uses Markdown, which gives `<` and `*` special meanings. They can disappear, and
# the text after a `<` can disappear too. So put every formula between two backticks (`` ` ``), or between two dollar signs:
#
# | You type | The reader sees |
# |---|---|
# | `` `x < 2*y/(y + 1)` `` | `x < 2*y/(y + 1)` |
# | `$x < 2y/(y + 1)$` | $x < 2y/(y + 1)$ |
# | `$x \le y$ and $y \ge x$` | $x \le y$ and $y \ge x$ |
#
# Then press Shift+Enter, and read your answer to make sure that nothing is missing.
#
# **How to hand it in.**
#
# 1. Save the notebook. The progress list looks for your written answers in the *saved* file.
# 2. Choose *Kernel → Restart Kernel and Run All Cells*.
# 3. Read the progress list at the end. A ⚠ marks a written answer that is still blank.
# 4. Save again. Hand in the `.ipynb` file itself, not a PDF or a screenshot.
#
# **The tasks.**
#
# | Task | Kind | Difficulty | Builds on |
# |---|---|---|---|
# | F1 | concept | 1 of 3 | chapters 2 and 3 |
# | F2 | derivation | 2 of 3 | chapter 3 |
# | F3 | implementation | 2 of 3 | chapters 4, 5 and 7 |
# | F4 | debugging | 2 of 3 | chapters 4 and 6 |
# | F5 | experiment | 3 of 3 | chapter 9 |
#
# Throughout, $a$ is the size of the target, $b$ the size of the prediction and $i$ the size of their
# overlap. $J$ is IoU and $D$ is Dice. Functions take the prediction first.

# %%
import numpy as np

from glyphlab import binary_mask_metrics, viz
from glyphlab.data import (
    always_blank,
    examples,
    grey_threshold,
    load_split,
)
from glyphlab.viz.chapters import ch05, ch10

# %% [markdown]
# ## 10.1 Task F1: two scores, one pair
#
# *Concept · difficulty 1 of 3*
#
# On a 10×10 grid, a target has $a = 10$ pixels and a prediction has $b = 8$. They share $i = 6$.

# %%
ch10.grid_pair()

# %% [markdown] exercise="F1"
# 1. Find $J$ and $D$ from the three sizes, as `f1_iou` and `f1_dice`. Give fractions such as `4 / 9`, or three decimals.
# 2. Confirm the identity: put your $J$ into $2J/(1 + J)$, and call the result `f1_converted`.
# 3. There are two different ways for a pair of masks to have $D = J$. Give a pair for each, of any
#    size, as `f1_first_pair` and `f1_second_pair`. Write a pair as `(pred, target)`, for example
#    `([[1, 1, 0]], [[0, 1, 1]])`. The two masks of a pair must not both be empty.

# %% answer="F1"
# BEGIN SOLUTION
f1_iou = 6 / (10 + 8 - 6)
f1_dice = 2 * 6 / (10 + 8)
f1_converted = 2 * f1_iou / (1 + f1_iou)
f1_first_pair = ([[1, 0]], [[0, 1]])
f1_second_pair = ([[1, 0]], [[1, 0]])
# END SOLUTION

# %% tags=["solution"]
[viz.fraction(score) for score in (f1_iou, f1_dice, f1_converted)]

# %% [markdown] tags=["solution"]
# **Why it works.** The union has $10 + 8 - 6 = 12$ pixels, so $J = 1/2$, while $D = 2/3$. The identity
# agrees, and the size of the grid plays no part. The scores meet at 0, for masks that share no pixel,
# and at 1, for equal masks. Two empty masks are not a third way: both scores are then $0/0$, and any
# value they get comes from a convention.

# %% [markdown]
# ## 10.2 Task F2: Dice is never below IoU
#
# *Derivation · difficulty 2 of 3*
#
# > **Claim.** If $a + b > 0$, then $D \ge J$. Equality holds exactly when $i = 0$ or $a = b = i$.
#
# Start with an example in which the inequality is strict, and then prove the claim for all masks.

# %% [markdown] exercise="F2"
# Give sizes $a$, $b$ and $i$ that two real masks could have, and for which $0 < J < 1$. The check shows
# you the two scores and the gap between them.

# %% answer="F2"
# BEGIN SOLUTION
f2_a, f2_b, f2_i = 6, 6, 3
# END SOLUTION

# %% [markdown] tags=["solution"]
# **Why it works.** Any overlap that is neither nothing nor everything is right. Here $J = 1/3$ and
# $D = 1/2$, so Dice is higher by $1/6$.

# %% [markdown] exercise="F2-proof"
# Prove the claim, starting from $J = i/(a + b - i)$ and $D = 2i/(a + b)$. If you use chapter 3's identity, derive it.
# Say where you use $a + b > 0$.
# "Exactly when" has two directions, and you need both. Put each formula between backticks or dollar signs, as in `` `D - J = ...` ``.

# %% [markdown] answer="F2-proof"
# The overlap lies in both masks, so $0 \le i \le a$ and $i \le b$. The union $u = a + b - i$ is therefore
# at least as large as either mask, and $a + b > 0$ makes it positive. So both scores are defined, and
# $0 \le J \le 1$. Since $a + b = u + i$, dividing top and bottom by $u$ gives
#
# $$D = \frac{2i}{u + i} = \frac{2J}{1 + J}, \qquad\text{and so}\qquad D - J = \frac{J\,(1 - J)}{1 + J}.$$
#
# Neither factor on top is negative, and the bottom is positive. Hence $D \ge J$, with equality if and
# only if $J = 0$ or $J = 1$.
#
# Now $J = 0$ if and only if $i = 0$. And $J = 1$ if and only if $2i = a + b$, that is,
# $(a - i) + (b - i) = 0$. Neither bracket is negative, so their sum is 0 if and only if both are,
# which says that $a = b = i$. ∎

# %% [markdown]
# ## 10.3 Task F3: several classes
#
# *Implementation · difficulty 2 of 3*
#
# With $C$ classes, each image has one binary mask for each class, and a stack has the shape
# `(N, C, H, W)`. One class is the special case $C = 1$, such as the "Three pairs" of chapter 5.

# %%
three = examples.three_pairs()
ch05.images(*three)

# %% [markdown] exercise="F3"
# Write `dice_iou_multi(pred, target)` for two uint8 stacks of 0s and 1s. In spite of its name, it reports IoU only.
#
# - Return `(per_class, mean)`. `per_class` has shape `(C,)` and holds each class's per-image mean IoU.
#   `mean` is the mean of those $C$ numbers. No class is left out.
# - An empty pair counts as 1. Do not round the results, and leave the arguments unchanged.
# - Stop with an error if the two shapes differ, or do not have four axes. `pred.ndim` is the number of axes,
#   and `raise ValueError("why")` is the usual way to stop; an `assert` is accepted too.
#
# You may call `binary_mask_metrics`, but not the package's own `dice_iou_multi`. Before you check, work
# out by hand what your function should return for `three`, and try it.


# %% answer="F3"
def dice_iou_multi(pred, target):
    """Each class's per-image mean IoU, and the mean of those."""
    # BEGIN SOLUTION
    if pred.shape != target.shape or pred.ndim != 4:
        raise ValueError(
            f"Need two (N, C, H, W) stacks, not {pred.shape} and {target.shape}."
        )
    table, _ = binary_mask_metrics(pred, target)
    per_class = table.mean(axis=0)
    return per_class, per_class.mean()
    # END SOLUTION


# %% tags=["solution"]
per_class, overall = dice_iou_multi(*three)
per_image = binary_mask_metrics(*three)[0].ravel()
print("per image:", [viz.fraction(score) for score in per_image])
print("per class:", [viz.fraction(score) for score in per_class])
print("mean:     ", viz.fraction(overall))

# %% [markdown] tags=["solution"]
# **Why it works.** Scoring each pair leaves a table of shape `(N, C)`. A mean removes the axis that it
# runs along, so averaging over the images, axis 0, leaves one value for each class. On "Three pairs" the
# only column is $4/9$, 0, 1, and both results are $13/27$. The shape test matters because NumPy would
# stretch a stack with one class to fit a stack with three, and return a believable number.

# %% [markdown]
# ## 10.4 Task F4: a faulty evaluator
#
# *Debugging · difficulty 2 of 3*
#
# A colleague gives a network's sigmoid outputs to this function, and reports the result as "mean IoU".
# It raises no error, and its numbers look reasonable.


# %%
def iou_bad(pred, target):
    axes = (-2, -1)  # the last two axes
    intersection = (pred * target).sum(axis=axes)
    union = pred.sum(axis=axes) + target.sum(axis=axes) - intersection
    return np.mean(intersection / union)


outputs = np.array([0.6, 0.4]).reshape(1, 1, 1, 2)
truth = np.array([1, 0]).reshape(1, 1, 1, 2)
viz.row(viz.grey(outputs, "Sigmoid outputs"), viz.grey(truth, "Target"))

# %% [markdown] exercise="F4-value"
# What does `iou_bad(outputs, truth)` return? Work it out by hand, and give a fraction or at least three decimals.

# %% answer="F4-value"
# BEGIN SOLUTION
f4_value = 0.6 / (1 + 1 - 0.6)
# END SOLUTION

# %% tags=["solution"]
viz.fraction(iou_bad(outputs, truth))

# %% [markdown] tags=["solution"]
# **Why it works.** The "intersection" is 0.6 and each array sums to 1, which gives $3/7$. Yet the
# model is on the right side of 0.5 for both pixels: its mask equals the target, and its IoU is 1.

# %% [markdown] exercise="F4"
# Write `iou_fixed(pred, target)`. `pred` holds float32 probabilities and `target` is a uint8 mask, both
# of shape `(N, 1, H, W)`. A pixel is predicted when its probability is strictly above 0.5. Return the
# per-image mean IoU as one number, with an empty pair counted as 1. You may call `binarize` and
# `binary_mask_metrics`; import the first from `glyphlab` if you want it.
# Do not round the result, and leave the arguments unchanged.


# %% answer="F4"
def iou_fixed(pred, target):
    """The per-image mean IoU of thresholded probabilities."""
    # BEGIN SOLUTION
    per_image, _ = binary_mask_metrics(pred > 0.5, target)
    return float(per_image.mean())
    # END SOLUTION


# %% [markdown] tags=["solution"]
# **Why it works.** The comparison turns probabilities into a set of pixels, and from there on the
# counts are real counts. It also makes empty predictions common, where a sigmoid is hardly ever exactly
# 0. So the repair needs an empty rule, or it would swap a wrong number for NaN.

# %% [markdown] exercise="F4-fault"
# Explain the fault to your colleague in a few sentences. What does `iou_bad` compute on sigmoid outputs,
# and why is that not IoU? Then name one input on which it fails even when it is given proper masks.

# %% [markdown] answer="F4-fault"
# The function never applies a threshold. Its products and sums count pixels only when `pred` holds 0s
# and 1s. On probabilities each pixel counts in part, and the result is a soft IoU, which mixes how sure
# the model is with where it is right: $3/7$ in the example, whose mask has IoU 1. That is a fair quantity
# to train on, but it must not be reported as IoU.
#
# On proper masks it fails for an empty pair. That gives $0/0$, and the one NaN spreads to the mean.

# %% [markdown]
# ## 10.5 Task F5: how sure is the score?
#
# *Experiment · difficulty 3 of 3*
#
# You are asked for the per-image mean IoU of the grey-threshold segmenter on the test split, with an
# interval. Here are the data, the segmenter's masks, and the first scene of each glyph class.

# %%
test = load_split("test")
segmented = grey_threshold(test.images, 0.5)
print(test)
print("scenes of each glyph class:", np.bincount(test.classes) // 2)
ch10.scenes(test, segmented)

# %% [markdown]
# [Chapter 9](09_uncertainty.ipynb) explains the method, and this is all that the code needs. For the protocol, also read section 9.7.
#
# - The two views of a **scene** share a glyph and its lighting, so their scores rise and fall together.
#   A scene's score is the mean of its views' scores.
# - A **stratum** is a group of scenes whose number was fixed in advance. Here the strata are the three
#   glyph classes in `test.classes`. They group scenes, and are not the class axis of a mask.
# - A **replicate** imitates a new test set. From each stratum it draws as many scenes as that stratum
#   holds, with replacement. Its mean is the mean score of all the scenes drawn.
# - The 95% **interval** runs from the 2.5% quantile of the replicate means to the 97.5% quantile.

# %%
REPLICATES = 20_000
QUANTILES = [0.025, 0.975]  # the middle 95%

# %% [markdown] exercise="F5"
# Write `bootstrap_means`, which returns one mean for each replicate, as an array of shape `(replicates,)`.
#
# - `values`, `scenes` and `strata` have shape `(N,)`. They give each image's score, scene and stratum.
# - Every scene has two views, and both are in the same stratum. The images may come in any order.
# - Scenes may have any whole numbers as labels. No two scenes share a label, even in different strata.
# - There may be any number of strata, and they may differ in size.
# - `rng` is a NumPy random generator, such as `np.random.default_rng(0)`. All randomness must come from it:
#   draw with `rng.choice` or `rng.integers`.
#
# Do not round the means, and leave the three arrays unchanged. Do not call `scene_bootstrap`.
#
# The check looks at how your means are spread, so any right way of drawing passes.


# %% answer="F5"
def bootstrap_means(values, scenes, strata, replicates, rng):
    """The replicate means of a stratified bootstrap on scenes."""
    # BEGIN SOLUTION
    draws = []
    for stratum in np.unique(strata):
        members = np.unique(scenes[strata == stratum])
        pool = [values[scenes == member].mean() for member in members]
        draws.append(rng.choice(pool, size=(replicates, len(pool))))
    return np.hstack(draws).mean(axis=1)
    # END SOLUTION


# %% [markdown] tags=["solution"]
# **Why it works.** Each scene becomes one number before anything is drawn, so its views can never be
# separated. Each stratum then fills its own columns of a table that has one row for each replicate. A scene
# that is drawn twice appears twice in its row, and that is what makes the row means vary.

# %% [markdown] exercise="F5-result"
# Run the experiment on `segmented`, with at least `REPLICATES` replicates and a seed of your choice.
#
# - `f5_estimate` is the per-image mean IoU on the test split, with empty pairs counted as 1.
# - `f5_low` and `f5_high` are the ends of its stratified 95% interval, to three decimals or more. The check allows for chance.
# - `f5_baseline` is the same mean for `always_blank(test.images)`.
#
# If your `bootstrap_means` does not pass yet, you may import `scene_bootstrap` from `glyphlab` and use it here.
# Give it the scores, the scenes, the strata and `replicates=REPLICATES`. Its result has `.low` and `.high`.

# %% answer="F5-result"
# BEGIN SOLUTION
test_scores = binary_mask_metrics(segmented, test.masks)[0].ravel()
replicate_means = bootstrap_means(
    test_scores,
    test.scenes,
    test.classes,
    REPLICATES,
    np.random.default_rng(0),
)
f5_estimate = test_scores.mean()
f5_low, f5_high = np.quantile(replicate_means, QUANTILES)
f5_baseline = binary_mask_metrics(
    always_blank(test.images), test.masks
)[0].mean()
# END SOLUTION

# %% tags=["solution"]
print(f"IoU {f5_estimate:.2f}, always blank {f5_baseline:.2f}")
print(f"95% interval {f5_low:.2f} to {f5_high:.2f}")
print("empty targets:", (~test.masks.any(axis=(1, 2, 3))).sum())

# %% [markdown] tags=["solution"]
# **Why it works.** Every scene has two views, so the mean of the scene scores is the plain mean of the
# 60 image scores. The replicates add only the spread around it. Always blank scores 0 because every
# test image holds a glyph. On a set with clean frames, the empty rule would give it a score above 0.

# %% [markdown] exercise="F5-protocol"
# Write the protocol of your experiment, so that a reader could repeat it without your code. Give a
# sentence or two on each of these:
#
# 1. The unit of observation, and why you chose it.
# 2. The statistic (the score) of one unit, with every convention that it depends on.
# 3. The replicates (how many, drawn how, with which seed), and how the interval comes from them.
# 4. Your result, beside the trivial baseline.
# 5. A limit of the conclusion: which uncertainty does the interval measure, and which does it not?

# %% [markdown] answer="F5-protocol"
# 1. The unit is the scene. Its two views are correlated, so the 60 images are 30 pieces of evidence.
# 2. A pixel is predicted when its grey value is strictly above 0.5. Each image gets its foreground IoU,
#    and a scene gets the mean of its two. An empty pair would count as 1, but there is none.
# 3. Each of 20,000 replicates draws 10 scenes with replacement within each of the 3 glyph classes, and
#    averages the 30. The interval joins the 2.5% and 97.5% quantiles of those means (seed 0).
# 4. The mean IoU is 0.66, with a 95% interval from 0.59 to 0.73. Always blank, scored in the same way,
#    gets 0, far below the interval.
# 5. The interval covers the luck of drawing these test scenes, for this one segmenter. It says nothing
#    about another generator of scenes or about real photographs (domain shift). For a trained model, it
#    would not cover other training seeds either.

# %% [markdown]
# ## Limits
#
# A passed check says that your code was right on the inputs it was given. It cannot say that you chose
# the right score for a real problem, or described it so that others can repeat it. That is why a person
# reads three of your answers, and it is the subject of the capstone.
#
# ## Recap
#
# - Save, and then choose *Kernel → Restart Kernel and Run All Cells*.
# - Read the progress list below. Every checked exercise should show ✓. The three written answers, `F2-proof`, `F4-fault` and `F5-protocol`, should show ✎ and not ⚠.
# - Save again, and hand in the `.ipynb` file.
