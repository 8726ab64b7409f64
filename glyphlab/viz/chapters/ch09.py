"""Chapter 9: correlated views, replicates, and how often an interval holds the truth."""

from collections.abc import Mapping, Sequence

import numpy as np

from ... import data, viz
from ...bootstrap import scene_bootstrap
from ...counts import count_pixels

RUNS, REPLICATES, SHOWN = 400, 1000, 50
METHODS = ("images", "scenes", "scenes within classes")
HIT, MISS = viz.MUTED, viz.SERIES[2]


def draw_test_set(population: np.ndarray, seed: int, per_class: int = 10) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A new test set from the per-image scores of `data.large_set()`: its scores, scenes and classes."""
    n_classes = len(data.GLYPHS)
    views = population.reshape(-1, n_classes, 2)  # the scenes take the classes in turn
    rounds = np.random.RandomState(seed).randint(len(views), size=(per_class, n_classes), dtype=np.int32)
    scenes = np.repeat(np.arange(rounds.size), 2)
    return views[rounds, np.arange(n_classes)].ravel(), scenes, scenes % n_classes


def two_views(dataset: data.Dataset, scores: np.ndarray, scenes: Sequence[int]) -> viz.Picture:
    """Both views of the scenes at these positions, each with its IoU."""

    def view(n: int) -> viz.Picture:
        return viz.column(viz.grey(dataset.images[n], side=96), viz.text(f"IoU {scores[n]:.2f}", size=13), gap=4)

    ids = dataset.scenes[::2]
    pairs = [viz.row(view(2 * k), view(2 * k + 1), gap=6).titled(f"Scene {ids[k]}") for k in scenes]
    return viz.row(*pairs, gap=32).described(
        "; ".join(f"the views of scene {ids[k]} score {scores[2 * k]:.2f} and {scores[2 * k + 1]:.2f}" for k in scenes)
    )


def view_against_view(scores: np.ndarray) -> viz.Picture:
    """Each first view against its own second view, and against that of the next scene."""

    def scatter(title: str, y_label: str, partner: np.ndarray) -> viz.Picture:
        chart = viz.Chart("IoU of a first view", y_label, width=230, height=230)
        chart.line([0, 1], [0, 1], viz.MUTED, dash="5 4", weight=1).dots(scores[::2], partner, radius=3)
        return chart.picture(f"the two scores differ by {abs(scores[::2] - partner).mean():.2f} on average").titled(
            title
        )

    return viz.row(
        scatter("The same scene", "IoU of its second view", scores[1::2]),
        scatter("Different scenes", "IoU of the next scene's second view", np.roll(scores[1::2], -1)),
    )


def replicate_histogram(means: Sequence[float], low: float, high: float) -> viz.Picture:
    """The replicates' means, and the interval that holds their middle."""
    first, last = int(min(means) * 20), int(max(means) * 20) + 1
    heights, edges = np.histogram(means, np.arange(5 * first, 5 * last + 1) / 100)
    step = 10 * (int(heights.max()) // 50 + 1)
    ticks = [tick / 20 for tick in range(first, last + 1)]
    chart = viz.Chart("Mean IoU of a replicate", "Replicates", ticks, range(0, 6 * step, step), width=520)
    chart.histogram(edges, heights)
    for end, words, anchor in [(low, f"low {low:.3f} ", "end"), (high, f" high {high:.3f}", "start")]:
        chart.line([end, end], [0, 5 * step], viz.INK, dash="5 4", weight=1.5)
        chart.note(end, 4.5 * step, words, anchor=anchor)
    return chart.picture(f"A hill of {len(means)} replicate means, with its middle marked from {low:.3f} to {high:.3f}")


def by_class(scores: np.ndarray, classes: np.ndarray) -> viz.Picture:
    """The mean score of each glyph class."""
    return viz.bars({name: scores[classes == k].mean() for k, name in enumerate(data.GLYPHS)}).titled("Mean IoU")


def coverage_table(simulated: Mapping[str, tuple[np.ndarray, np.ndarray]], truth: float) -> viz.Picture:
    """For each method's (lows, highs): how the intervals fared against the truth."""
    rows = []
    for name, (lows, highs) in simulated.items():
        above, below = int((lows > truth).sum()), int((highs < truth).sum())
        held = len(lows) - above - below
        rows.append([name, held, above, below, f"{held / len(lows):.1%}", f"{(highs - lows).mean():.3f}"])
    return viz.table(["Resampled", "Held the truth", "Too high", "Too low", "Coverage", "Mean width"], rows)


def coverage_watch() -> viz.Interactive:
    """Test set after test set, each with its interval, against the true mean."""
    large = data.large_set()
    predictions = {
        "grey threshold": data.grey_threshold(large.images),
        "trained model": data.trained_model()(large.images) > 0.5,
    }
    populations = {name: count_pixels(pred, large.masks).iou[:, 0] for name, pred in predictions.items()}
    simulated = {name: _simulate(population) for name, population in populations.items()}

    def draw(method: str, model: str, runs: int) -> viz.Picture:
        lows, highs = simulated[model][:runs, METHODS.index(method)].T
        truth = populations[model].mean()
        return viz.column(_latest(lows, highs, truth), coverage_table({method: (lows, highs)}, truth))

    return viz.Interactive(
        draw,
        method=viz.choice("Resample", METHODS),
        model=viz.choice("Model", list(populations)),
        runs=viz.slider("Test sets drawn", 10, RUNS, RUNS, 10),
    )


def _simulate(population: np.ndarray) -> np.ndarray:
    """The ends of an interval for each run and method: shape (RUNS, 3, 2)."""
    ends = []
    for seed in range(RUNS):
        scores, scenes, classes = draw_test_set(population, seed)
        units = [(np.arange(len(scores)), None), (scenes, None), (scenes, classes)]
        found = (scene_bootstrap(scores, unit, strata, replicates=REPLICATES) for unit, strata in units)
        ends.append([(interval.low, interval.high) for interval in found])
    return np.array(ends)


def _latest(lows: np.ndarray, highs: np.ndarray, truth: float) -> viz.Picture:
    """The last intervals as upright lines. A miss is thick, and has a cross over it."""
    start = max(0, len(lows) - SHOWN)
    middle = round(20 * truth)
    y_ticks = [tick / 20 for tick in range(middle - 5, min(middle + 5, 20) + 1)]
    chart = viz.Chart("Test set", "Mean IoU", range(start, start + SHOWN + 1, 10), y_ticks, width=600, height=240)
    misses = 0
    for run in range(start, len(lows)):
        x, missed = run + 0.5, not lows[run] <= truth <= highs[run]
        chart.line([x, x], [lows[run], highs[run]], MISS if missed else HIT, weight=5 if missed else 2)
        if missed:
            misses += 1
            chart.note(x, y_ticks[-1] - 0.02, "×", MISS, anchor="middle")
    chart.line([start, start + SHOWN], [truth, truth], viz.INK, dash="6 4", weight=1.5)
    chart.note(start + 0.5, y_ticks[0] + 0.025, f"dashed line: the true mean, {truth:.3f}      × marks a miss")
    return chart.picture(f"Of the latest {len(lows) - start} intervals, {misses} miss the true mean {truth:.3f}")
