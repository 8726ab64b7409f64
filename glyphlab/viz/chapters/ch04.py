"""Chapter 4: the empty cases, and what clean frames do to a mean."""

from collections.abc import Sequence

import numpy as np

from ... import data, viz
from ...aggregate import inspection_summary, under_rule
from ...counts import Counts, count_pixels, ratio

RULES = {"count as 1": "one", "skip": "skip", "count as 0": "zero", "drop empty targets": "skip-target"}


def frames(pred: np.ndarray, target: np.ndarray) -> viz.Picture:
    """A column for each frame: its target, its prediction and their overlay."""
    side = 80
    names = (viz.Picture(viz.text(n, size=13).at(0, 30), 70, side, "") for n in ("Target", "Prediction", "Overlay"))
    columns, alts = [viz.column(*names).titled(" ")], []
    for k, (p, t) in enumerate(zip(pred, target, strict=True)):
        panels = [viz.mask(t, side=side), viz.mask(p, side=side), viz.overlay(p, t, side=side)]
        drawn = viz.column(*panels).titled(f"Frame {k}")
        columns.append(viz.Picture(drawn.body, 100, drawn.height, ""))
        alts.append(f"Frame {k}: target size {t.sum()}, prediction size {p.sum()}, overlap {(p & t).sum()}.")
    return viz.column(viz.row(*columns), viz.legend()).described(" ".join(alts))


def gallery(dataset: data.Dataset, pred: np.ndarray, chosen: Sequence[int]) -> viz.Picture:
    """Some frames of a data set, each above the overlay of its prediction."""
    columns, alts = [], []
    for k in chosen:
        counts = count_pixels(pred[k, 0], dataset.masks[k, 0])
        name = "Defect" if dataset.masks[k].any() else "Clean"
        score = "empty pair" if np.isnan(counts.iou) else f"IoU {viz.half_up(counts.iou):.2f}"
        overlay = viz.overlay(pred[k], dataset.masks[k], side=144)
        columns.append(viz.column(viz.grey(dataset.images[k], name, side=144), overlay, viz.text(score), gap=6))
        alts.append(f"{name} frame, FP {counts.fp}: {score}.")
    return viz.column(viz.row(*columns), viz.legend()).described(" ".join(alts))


def running_means(counts: Counts, rule: str) -> tuple[np.ndarray, np.ndarray]:
    """For every k, the mean IoU of the first k + 1 frames under a rule, and how many of them it uses."""
    scores, used = under_rule(counts.map(np.ravel), "iou", rule)
    return ratio(np.cumsum(scores * used), np.cumsum(used)), np.cumsum(used)


def add_clean_frames() -> viz.Interactive:
    """Start from the frames with a defect, and add the clean ones under each rule."""
    line = data.inspection_set()
    clean = ~line.masks.any(axis=(1, 2, 3))
    order = np.argsort(clean, kind="stable")
    images, target = line.images[order], line.masks[order]
    defects, steps = int((~clean).sum()), np.arange(clean.sum() + 1)
    models = {"perfect": target, "grey threshold": data.grey_threshold(images), "always blank": np.zeros_like(target)}
    counts = {name: count_pixels(pred, target) for name, pred in models.items()}
    curves = {(name, rule): running_means(counts[name], rule) for name in models for rule in RULES.values()}
    alarms = np.cumsum([0, *(counts["grey threshold"].fp[defects:, 0] > 0)])

    def draw(added: int, rule: str) -> viz.Picture:
        chart = viz.Chart("clean frames added", "mean IoU", (0, 20, 40, 60, int(steps[-1])), width=250)
        rows, keys = [], []
        for name, colour, dash in zip(models, viz.SERIES, ("2 4", "", "9 5"), strict=False):
            means, used = (values[defects - 1 :] for values in curves[name, rule])
            chart.line(steps, means, colour, dash=dash).dots([added], [means[added]], colour)
            rows.append((name, f"{viz.half_up(means[added]):.3f}", f"{used[added]} of {defects + added}"))
            stroke = f'<path d="M0 9H24" stroke="{colour}" stroke-width="2.5" stroke-dasharray="{dash or 24}"/>'
            keys.append(viz.row(viz.Picture(stroke, 24, 18, ""), viz.text(name, size=13), gap=6))
        facts = viz.text(
            f"Frames with a defect: {defects}",
            f"Clean frames: {added}",
            f"False alarms of the grey threshold: {alarms[added]}",
            size=13,
        )
        plot = viz.column(chart.picture("Mean IoU as clean frames are added"), viz.row(*keys, gap=12).described(""))
        return viz.row(plot, viz.column(viz.table(("Model", "mean IoU", "frames used"), rows), facts, gap=18), gap=10)

    return viz.Interactive(
        draw, added=viz.slider("Clean frames added", 0, int(steps[-1]), 8), rule=viz.choice("Rule", RULES)
    )


def trade_off(dataset: data.Dataset, thresholds: Sequence[float]) -> viz.Picture:
    """Each grey threshold as a point: its false-alarm rate against its score on defects."""
    chart = viz.Chart("false-alarm rate on clean frames", "mean IoU on defects", width=400, height=240)
    reports = [
        inspection_summary(count_pixels(data.grey_threshold(dataset.images, t), dataset.masks)) for t in thresholds
    ]
    rates, scores = np.array([(report.false_alarm_rate, report.defect_score) for report in reports]).T
    chart.line(rates, scores, viz.SERIES[1], weight=1.5).dots(rates, scores, viz.SERIES[1])
    for threshold, rate, score in zip(thresholds, rates, scores, strict=True):
        chart.note(rate + 0.02, score - 0.04, f"{threshold:g}", viz.SERIES[1])
    chart.dots([0], [1], viz.SERIES[0]).note(0.025, 0.96, "perfect", viz.SERIES[0])
    chart.dots([0], [0], viz.SERIES[2]).note(0.025, 0.04, "always blank", viz.SERIES[2])
    return chart.picture(
        "Score on defects against false-alarm rate. As the grey threshold rises, both fall towards the "
        "always-blank model at the origin. A perfect model is alone at the top left."
    )
