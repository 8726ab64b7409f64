# %% [markdown]
# # 9 · Uncertainty
#
# *About 45 to 65 minutes, and 25 to 40 more minutes for the two optional sections. You will put an interval round a
# score, and compare two models fairly. You need no statistics: only means and counting.*

# %% [markdown] tags=["recall"]
# A prediction of a long, thin wire has IoU 0.99. What does that tell you about gaps in the predicted wire?
#
# - [ ] There is no gap
#   A gap of a few pixels cuts the wire, and hardly changes the IoU. See section 8.1.
# - [ ] There is at most one gap
#   IoU counts the wrong pixels. It does not say in how many places they lie. See section 8.2.
# - [x] There may be gaps
#   IoU counts the wrong pixels, but ignores where they are. To find a gap, count the connected pieces.

# %% [markdown] tags=["recall"]
# How do you *pool* several images into one global IoU?
#
# - [ ] Score each image, then average the scores
#   That is the per-image mean, in which every image has the same weight. See section 5.1.
# - [x] Sum TP, FP and FN, then score once
#   The images are treated as one large image, so a large object has more weight than a small one.
# - [ ] Average the masks, then score the average
#   An average of masks is not a mask. Pooling adds up the counts. See section 5.2.

# %% [markdown]
# We test the grey threshold on 60 images, and get a mean IoU of 0.612. On 60 other images it would get another
# score. How wrong might our number be? That depends on how much evidence we have. So,
# **are 60 images 60 pieces of evidence?** Run the cell, and look at six of them.
#
# This chapter makes a test set of its own. It has the same design as the test split, which we keep for task F5.

# %%
from collections import Counter
from itertools import product

import numpy as np

from glyphlab import (
    binary_mask_metrics,
    count_pixels,
    data,
    paired_scene_bootstrap,
    scene_bootstrap,
    viz,
)
from glyphlab.viz.chapters import ch09


def image_ious(pred, target):
    """One IoU for each image, as a flat array."""
    iou, dice = binary_mask_metrics(pred, target)
    return iou[:, 0]


test = data.make_scenes(10, seed=4)
ious = image_ious(data.grey_threshold(test.images), test.masks)
print(f"mean IoU {ious.mean():.3f} over {len(ious)} images")
ch09.two_views(test, ious, scenes=[15, 19, 23])

# %% [markdown] tags=["guess"]
# A test set has 60 images: 30 glyphs, each pictured twice, with a small shift and new noise. How many separate
# pieces of evidence about a model is that worth?
#
# - [ ] About 60: every image is different
#   The pixels differ, but the two scores of a scene are almost the same. Counting 60 makes the interval too narrow, as section 9.2 shows.
# - [ ] About 45: a second picture counts half
#   That could be true if the two views were less alike. Here the first score almost tells you the second. See section 9.1.
# - [x] About 30: a second picture adds little
#   The two views of a scene are almost copies. That is why we average them, and resample scenes.
# - [ ] Many thousands: every pixel counts
#   The pixels of an image share one glyph and one lighting, so they are right or wrong together. See section 9.1.

# %% [markdown]
# ## 9.1 The unit of observation
#
# The images come in pairs. A **scene** is one glyph under one lighting, and its two images are its **views**.
# If one view is hard, so is the other. Two scores are **independent** when one tells you nothing about the other.
# They are **correlated** when they tend to be high or low together.

# %%
ch09.view_against_view(ious)

# %% [markdown]
# On the left, the dots lie close to the diagonal: the first view almost tells you the second. On the right, each
# view is matched with another scene, and the pattern is gone. A copy of an image would teach us nothing new, and
# a second view is almost a copy. We have about 30 pieces of evidence, not 60.
#
# So the scene is our **unit of observation**: the thing that was drawn independently. We give each scene one score,
# the mean of its views, and call it the **scene mean**. `test.scenes` holds each image's scene id.

# %%
print("scene ids:", test.scenes[:6])
print("IoUs:     ", ious[:6].round(2))
# Here, the two views of each scene are neighbours in the array.
per_scene = (ious[0::2] + ious[1::2]) / 2
print(f"{len(per_scene)} scene means, with mean {per_scene.mean():.3f}")

# %% [markdown]
# The mean is the same, because every scene has two views. When the numbers of views differ, scene means still
# give every scene the same weight.
#
# **A 3-D scan needs one step more.** In a hospital, the unit is the patient. A scan is a **volume**: a stack of
# slices, whose pixels are called **voxels**. But slices are not views. A view shows the whole object, and a
# slice shows only a part of it. Here is a small volume of four slices.

# %%
scan_pred, scan_target = ch09.small_volume()
by_slice = count_pixels(scan_pred, scan_target)
print(f"mean of the slices' IoUs: {by_slice.iou.mean():.2f}")
print(f"IoU of the pooled voxels: {by_slice.sum().iou:.2f}")
ch09.slices(scan_pred, scan_target)

# %% [markdown]
# Most of the object was found, yet the mean of the slices is only 0.44. The two end slices have one wrong voxel
# each, and they get half of the weight. So **first pool the voxels** of a volume, which gives one score: 0.82.
# **Only then is the patient one unit**, with that score. Papers call it the **per-case** score.

# %% [markdown] exercise="scene-means"
# Back to scenes and views. Real data is less tidy than ours. Write `scene_means` for two arrays with one value for each image: its score, and its
# scene's id, a whole number. The images may come in any order, and a scene may have any number of views.
# Return one mean per scene, in increasing order of id, as a list or an array. Do not round them, and leave
# both arrays unchanged.
# `np.unique` gives an array's distinct values, sorted.


# %% answer="scene-means"
def scene_means(scores, scenes):
    """The mean score of each scene, in increasing order of scene id."""
    # BEGIN SOLUTION
    return [scores[scenes == s].mean() for s in np.unique(scenes)]
    # END SOLUTION


# %% [markdown] tags=["why"]
# **Why it works.** Only the id says which images belong together. `scores[scenes == s].mean()` finds the views of scene
# `s` wherever they are, and divides by their number. Averaging neighbours, as the lesson did, would also run on shuffled data.
# It would mix different scenes, and raise no error.

# %% [markdown]
# ## 9.2 The bootstrap
#
# We want to know the **true mean**: the mean IoU over all the scenes that could ever come. These scenes are the
# **population**. The test set's mean is only an **estimate** of the true mean. To see how much estimates vary, we would
# like to collect many more test sets. We cannot. But we have something that looks like the population: the test set itself.
#
# The **bootstrap** draws new test sets from the one we have. Put the scenes in a bag. Draw one, note its score,
# and *put it back*. That is drawing **with replacement**. Repeat until you have as many scores as there are scenes. The
# result is a **replicate**, in which some scenes appear twice or more, and others not at all. Papers call it a
# **bootstrap sample**, and say that the scenes are **resampled**.
#
# Try three scenes, which score 0.3, 0.6 and 0.9. Drawing the first, the first again and the third gives the mean
# $(0.3 + 0.3 + 0.9) \div 3 = 0.5$. There are $3 \times 3 \times 3 = 27$ equally likely ways to draw. Before you run the
# cell, count by hand how many give the mean 0.3, and how many give 0.4.

# %%
tiny = [0.3, 0.6, 0.9]
draws = list(product(tiny, repeat=3))  # every sequence of three draws
means = sorted(np.mean(draw) for draw in draws)
ways = Counter(f"mean {mean:.1f}" for mean in means)
viz.bars(ways, top=7, form="{:.0f} of 27")

# %% [markdown]
# Only one way gives 0.3. Three give 0.4, because the 0.6 can come first, second or third. An extreme mean needs
# every draw to be extreme, so it is rare. Without replacement, every replicate would hold the same three scenes,
# and nothing would vary.
#
# With 30 scenes there are too many replicates to list, so we draw 2,000 at random. Then we leave out the lowest
# 2.5% of their means and the highest 2.5%. The two limits are **quantiles**: `np.quantile(values, 0.025)` is the number that
# has 2.5% of the values below it. A quantile is a percentile, given as a share instead of in per cent.
# `rng.choice(values, size=30)` draws 30 of the values, with replacement.

# %%
rng = np.random.default_rng(0)  # a seed makes the draws repeatable
replicates = [
    rng.choice(per_scene, size=30, replace=True).mean()
    for _ in range(2000)
]
low, high = np.quantile(replicates, [0.025, 0.975])
ch09.replicate_histogram(replicates, low, high)

# %% [markdown]
# The middle 95% is a **95% confidence interval**, or *interval* for short. Papers write **95% CI**, and call this method
# the **percentile bootstrap**. The idea is that the replicates differ from our estimate about as much as our estimate
# may differ from the true mean. We printed 0.612 with three decimals, but even the first is uncertain.
#
# `scene_bootstrap` does all this for you, with more replicates. Give it each *image's* score and scene id. Its result has
# `.estimate`, `.low` and `.high`. Let us also give it false ids, which say that every image is a scene of its own.

# %%
of_scenes = scene_bootstrap(ious, test.scenes)
of_images = scene_bootstrap(ious, np.arange(60))
ch09.intervals({"30 scenes": of_scenes, "60 images": of_images})

# %% [markdown]
# The false ids give a narrower interval, which looks better. But it only counts the same evidence twice.
# More *replicates* would not make an interval narrower. They only make its last digits vary less from seed to seed.
# For half the width, you need about four times as many *scenes*.
#
# ## 9.3 Strata
#
# Our test set was not drawn from one bag. It was built to hold exactly 10 ring scenes, 10 cross scenes and 10
# triangle scenes, and the three are not equally hard.

# %%
ch09.by_class(ious, test.classes)

# %% [markdown]
# Our replicates so far could hold five crosses or fifteen, and that made their means vary more. No real
# test set of this design varies in that way. A replicate should be drawn *as the test set was*. So use three bags, draw 10
# scenes with replacement from each, and take the mean of all 30.
#
# Each bag is a **stratum** (plural *strata*), and the bootstrap is now **stratified**. The strata are groups of
# *scenes*, here by their glyph. They are not chapter 7's class masks: each image still has one mask and one score.

# %%
stratified = scene_bootstrap(ious, test.scenes, strata=test.classes)
ch09.intervals({"One bag": of_scenes, "Three bags": stratified})

# %% [markdown]
# The estimate is the same, and the interval is a little narrower. This time there is a good reason: the mix of classes
# really was fixed. But be careful with small strata. A few scenes show less variety than their class has, so the interval
# becomes too narrow. With 10 scenes in a stratum the effect is small, and with two or three it is large.
# With strata of 10 scenes or fewer, say in your report that the interval may be too narrow.
#
# The next test set is too small for a real interval, but you can work it out by hand.

# %%
viz.table(
    ["Stratum", "One scene", "The other"],
    [["rings", 0.7, 0.9], ["crosses", 0.2, 0.4]],
)

# %% [markdown] exercise="stratified-by-hand"
# A test set has just the four scene means above. By hand, find `lowest_mean`, the lowest mean that a
# *stratified* replicate can have, and `lowest_chance`, the share of all stratified replicates that have it.
# Give fractions, or at least three decimals.

# %% answer="stratified-by-hand"
# BEGIN SOLUTION
lowest_mean = (0.7 + 0.7 + 0.2 + 0.2) / 4
lowest_chance = 1 / (2 * 2 * 2 * 2)
# END SOLUTION

# %% tags=["solution"]
rings, crosses = [0.7, 0.9], [0.2, 0.4]
every_draw = list(product(rings, rings, crosses, crosses))
every_mean = np.mean(every_draw, axis=1)
chance = np.mean(every_mean == every_mean.min())
print(f"lowest {every_mean.min():.2f}, chance {viz.fraction(chance)}")

# %% [markdown] tags=["why"]
# **Why it works.** Every replicate has two rings and two crosses. The lowest has the worse ring twice and the
# worse cross twice, with the mean 0.45. Each of the four draws has two outcomes, so this is one replicate in 16. From a single bag the
# mean could fall to 0.2, with four crosses and no ring. This design can never produce such a test set.

# %% [markdown]
# ## 9.4 Is one model better?
#
# The grey threshold misses the faint parts of some glyphs. A colleague wants to lower it from 0.5 to 0.47.
# Here are both versions on our test set. Can you say which is better?

# %%
new_masks = data.grey_threshold(test.images, 0.47)
new_ious = image_ious(new_masks, test.masks)
new = scene_bootstrap(new_ious, test.scenes, test.classes)
ch09.intervals({"Old": stratified, "New": new})

# %% [markdown]
# The intervals overlap widely, so it seems that we cannot tell. But they are wide because some scenes
# are easy and some are hard, and *both models were tested on the same scenes*. A hard scene lowers both scores, and does not tell us
# which model is better. So subtract first, scene by scene, and bootstrap the differences. This is a **paired** comparison.
# A **paired replicate** draws its scenes once, and scores both models on that same draw.
# `paired_scene_bootstrap(first, second, scenes, strata)` does this for first minus second. You may leave out `strata`.

# %%
gain = paired_scene_bootstrap(new_ious, ious, test.scenes, test.classes)
ch09.intervals({"New minus old": gain}, "Difference in mean IoU")

# %% [markdown]
# This interval is much narrower, and all of it lies below 0. The new threshold is worse, by about 0.035, and the luck of the test
# set does not explain that well. Papers call such a difference **statistically significant**, which does not mean that it is large.
#
# When an interval includes 0, we cannot say which model is better. That does not show that they are equal.
# Now try the idea by hand, on two other models.

# %%
viz.table(
    ["Scene mean", "A", "B", "C"],
    [["new model", 0.9, 0.6, 0.3], ["old model", 0.8, 0.55, 0.15]],
)

# %% [markdown] exercise="paired-difference"
# Two models were tested on the three scenes above, in a single stratum. Work out three values of *new minus old*, each a
# difference of mean scores. Give fractions, or at least three decimals.
#
# - `replicate_gain`, in the paired replicate that draws A, C, C;
# - `lowest_paired`, the lowest that any paired replicate can give;
# - `lowest_unpaired`, the lowest if each model gets three draws of its own.

# %% answer="paired-difference"
# BEGIN SOLUTION
replicate_gain = (0.1 + 0.15 + 0.15) / 3
lowest_paired = 0.6 - 0.55
lowest_unpaired = 0.3 - 0.8
# END SOLUTION

# %% tags=["solution"]
np.round([replicate_gain, lowest_paired, lowest_unpaired], 3)

# %% [markdown] tags=["why"]
# **Why it works.** The gains on A, B and C are 0.1, 0.05 and 0.15. A paired replicate is a mean of three such gains, so it never
# falls below 0.05. Unpaired, the new model can draw C, C, C while the old one draws A, A, A. Then the new model loses by 0.5,
# although it is better on every scene. That replicate compares two scenes, not two models.

# %% [markdown]
# ## 9.5 Does 95% mean 95%? (optional)
#
# *Task F5 does not need this section or the next, and you may go on to section 9.7. The two exercises here still earn their points.*
#
# The true mean is a fixed number, and any one interval either holds it or does not. The 95% is a promise about
# the *method*: over many test sets, 95% of the intervals should hold the true mean. The share that really do is
# the method's **coverage**. Papers call the promised 95% the **nominal** level.
#
# With real data you cannot check, because you never learn the true mean. Here we can. We treat the 1,500 scenes
# of `data.large_set()` as the whole population, and score them all.

# %%
large = data.large_set()
population = image_ious(data.grey_threshold(large.images), large.masks)
truth = population.mean()
print(f"the true mean of {len(large) // 2} scenes: {truth:.3f}")

# %% [markdown]
# Now we run a **simulation**: we repeat the whole evaluation 400 times. Each time, `draw_test_set` draws 10 scenes of
# each class from the population, and returns their images' scores, scenes and classes. A method sees only that test
# set, and makes its interval. We try three methods. Which do you expect to break its promise?
#
# An interval can miss in two ways. It is **too high** if all of it lies above the true mean, and **too low** if all of it lies below.


# %%
def by_image(scores, scenes, classes):
    own_ids = np.arange(len(scores))
    return scene_bootstrap(scores, own_ids, replicates=1000)


def by_scene(scores, scenes, classes):
    return scene_bootstrap(scores, scenes, replicates=1000)


def by_class(scores, scenes, classes):
    return scene_bootstrap(scores, scenes, classes, replicates=1000)


# %%
def simulate(method, per_class=10):
    """The lower ends and the upper ends of 400 intervals."""
    lows, highs = np.zeros(400), np.zeros(400)
    for seed in range(400):
        test_set = ch09.draw_test_set(population, seed, per_class)
        interval = method(*test_set)
        lows[seed], highs[seed] = interval.low, interval.high
    return lows, highs


methods = {
    "images": by_image,
    "scenes": by_scene,
    "scenes within classes": by_class,
}
simulated = {name: simulate(method) for name, method in methods.items()}
ch09.coverage_table(simulated, truth)

# %% [markdown]
# Resampling images promises 95% and gives 83.5%. It misses about three times as often as it should. Both scene
# methods do much better. These numbers are estimates too: another 400 test sets could move them by two or three percentage points.
#
# Why does the stratified interval reach only 91.8%? A few scenes tend to vary less than their population, so a
# bootstrap from bags of 10 is a little too narrow. The one-bag interval has a little of that fault too. But its changing
# mix of classes makes it too wide, and here the two errors happen to cancel: it reaches 94.8%.
#
# **So which should you use?** When the design fixed the mix, stratify. That interval comes closer to 95% as the strata grow.
# The one-bag interval stays too wide, and much too wide if the classes differ a lot. But with small strata, if a decision
# depends on one end of your interval, check the one-bag interval too.

# %% [markdown] exercise="coverage"
# The table counted for you; now do it yourself. `lows` and `highs` are arrays with the two ends of each interval, and
# `truth` is a number. Return the share of the intervals that hold it, from 0 to 1. Do not round it, and leave both
# arrays unchanged.
# The ends belong to the interval.


# %% answer="coverage"
def coverage(lows, highs, truth):
    """The share of the intervals that hold the true value."""
    # BEGIN SOLUTION
    return ((lows <= truth) & (truth <= highs)).mean()
    # END SOLUTION


# %% [markdown] tags=["why"]
# **Why it works.** An interval holds the truth only if it passes two tests, one for each end. On arrays,
# `(lows <= truth) & (truth <= highs)` gives one bool for each interval, and the mean of bools is the share
# that are true. Python's `low <= truth <= high` works for one interval, but raises an error on arrays of several.

# %% [markdown] exercise="small-test-set"
# A team can afford only two scenes of each class, and reports a stratified 95% interval. What is its real coverage? Guess,
# and then measure it with `simulate` and your own `coverage`. Give the share, from 0 to 1, as `small_coverage`.
# Two decimals are enough.

# %% answer="small-test-set"
# BEGIN SOLUTION
small_coverage = coverage(*simulate(by_class, per_class=2), truth)
# END SOLUTION

# %% tags=["solution"]
print(f"{small_coverage:.1%}")

# %% [markdown] tags=["why"]
# **Why it works.** Only about seven intervals in ten hold the truth. A replicate holds only scenes of the test set,
# and two scenes say little about a class. If they happen to be alike, the bootstrap treats the whole class as alike. The
# unit and the strata are right, and you still cannot trust the interval.

# %% [markdown]
# ## 9.6 Watch the intervals miss (optional)
#
# Each vertical line is the interval from one test set. The picture shows the latest 50, and the table counts all of them so far.
#
# 1. Switch between images and scenes. The test sets stay the same. What happens to the lines, and to the misses?
# 2. Resample images, and move the slider from 400 down to 50, in steps of 50. Each step shows other test sets.
#    How many misses does each picture have? Are 50 test sets enough to measure coverage?
# 3. At 400, resample scenes within classes and choose the trained model. Are the misses more often too high or too low?
#    This model's scores are **skewed**: most scenes score well, and a few very badly. What happens to the
#    mean, and to the width of the interval, when a test set has none of those few?

# %%
ch09.coverage_watch()

# %% tags=["solution"]
lows, highs = simulated["images"]
held = ((lows <= truth) & (truth <= highs)).reshape(8, 50)
print("misses:  ", *(~held).sum(axis=1))
print("coverage:", *(f"{share:.0%}" for share in held.mean(axis=1)))

# %% [markdown] tags=["seen"]
# 1. The lines stay in about the same place and grow longer, so most of the misses become hits.
# 2. Seven of the eight pictures have 5 to 10 misses, a coverage of 80% to 90%. The first 50 test sets are unusually
#    bad, with 16 misses, or 68%. So 50 test sets give only a rough value, and sometimes a misleading one.
# 3. Too high. A test set with none of the bad scenes has a high mean, *and* its scores vary little. So its interval is
#    narrow exactly when it is wrong.

# %% [markdown]
# ## 9.7 What the interval does not measure
#
# An interval answers one question: *how much might this score change with other test scenes from the same source?* Everything
# else was the same in every replicate, so the interval says nothing about it:
#
# - **Training.** Other training scenes would give another model. For many models, so would another random seed.
# - **The source.** All our scenes come from one generator. Another camera or other lighting gives another population. Papers call that a **domain shift**.
# - **The targets.** If the masks are wrong, every replicate is wrong in the same way.
# - **The protocol.** The threshold, the empty rule and the averaging order are choices. A threshold tuned on the test set makes every replicate look too good.
#
# And a narrow interval does not mean a good model. Here is our result again, then the same model under a weaker lamp, and then the always-blank baseline.


# %%
def interval_of(masks):
    scores = image_ious(masks, test.masks)
    return scene_bootstrap(scores, test.scenes, test.classes)


dimmed = 0.7 * test.images
results = {
    "Normal lamp": stratified,
    "Weaker lamp": interval_of(data.grey_threshold(dimmed)),
    "Always blank": interval_of(data.always_blank(test.images)),
}
ch09.intervals(results)

# %% [markdown]
# The weaker lamp puts the score far outside the first interval, which promised nothing about other lamps.
# The baseline's score is completely certain, and completely useless. Report it anyway, because it shows what doing nothing earns.
#
# In task F5 you will write the stratified bootstrap yourself, and use it to evaluate the grey threshold on the test split.
#
# ## Limits
#
# The bootstrap needs independent units, and enough of them. Only you can know what the unit is: in a video, for example, it is the clip
# and not the frame. Also, we bootstrapped a mean of scores. For a global score, each replicate must pool the counts of its own scenes.
#
# ## Recap
#
# - Average the views of a scene, or pool the voxels of a volume. Then resample these units, within the strata of the design.
# - To compare two models on the same scenes, subtract first, and put the interval round the difference.
# - An interval measures the luck of the test set and nothing else. With few scenes, or small strata, it is too narrow.
