from functools import cache

import imgviz
import numpy as np

from glyphlab import data, paired_scene_bootstrap, scene_bootstrap

from . import right, wrong

OWL, HAWK = ("iou", "images", "one"), ("dice", "images", "skip-target")
right("recover-protocols", ["IoU", "images", "one"], np.array(["Dice", "images", "skip-target"]))
wrong("recover-protocols", "other-teams-protocol", HAWK, OWL)
wrong("recover-protocols", "label-trusted", OWL, ("iou", "images", "skip-target"))
wrong("recover-protocols", "empty-pairs-for-empty-targets", OWL, ("dice", "images", "skip"))
wrong("recover-protocols", None, ("dice", "images", "one"), HAWK)
wrong("recover-protocols", None, ("iou", "pixels", None), HAWK)
wrong("recover-protocols", None, ("iou", "mean", 1), HAWK)


def ious(pred, target):
    both, either = (mask.sum(axis=(1, 2, 3)) for mask in (pred & (target == 1), pred | (target == 1)))
    return np.where(either, both / either.clip(1), 1)


line = data.inspection_set()
hawk, owl = (ious(data.trained_model()(line.images) > cut, line.masks) for cut in (0.5, 0.95))
some = line.classes >= 0
h, o, scenes = hawk[some], owl[some], line.scenes[some]
right("hawk-lead", scene_bootstrap(h - o, scenes, seed=1, replicates=2000))
right("hawk-lead", paired_scene_bootstrap(h, o, scenes, line.classes[some]))
wrong("hawk-lead", "frames-as-scenes", paired_scene_bootstrap(h, o, np.arange(18)))
wrong("hawk-lead", "clean-frames-kept", paired_scene_bootstrap(hawk, owl, line.scenes))
wrong("hawk-lead", "difference-backwards", paired_scene_bootstrap(o, h, scenes))
wrong("hawk-lead", "gap-in-dice", paired_scene_bootstrap(2 * h / (1 + h), 2 * o / (1 + o), scenes))
wrong("hawk-lead", "one-team-only", scene_bootstrap(h, scenes))
wrong("hawk-lead", None, paired_scene_bootstrap(h, o, line.classes[some]))
wrong("hawk-lead", None, paired_scene_bootstrap(h, o, scenes, level=0.5))
wrong("hawk-lead", None, paired_scene_bootstrap(h, o, scenes, replicates=10))
wrong("hawk-lead", None, (0.05, 0.33))

scene = imgviz.data.arc2017()
red, green, blue = np.moveaxis(scene["rgb"][::3, ::3] / 255, -1, 0)
right("pink-scissors", np.minimum(red, blue) - green > 0.1)
right("pink-scissors", ((red > green + 0.25) & (blue > green + 0.115)).astype(np.uint8))
wrong("pink-scissors", "target-copied", scene["masks"][5, ::3, ::3] == 1)
wrong("pink-scissors", "mostly-false-positives", blue > green)
wrong("pink-scissors", "mostly-false-negatives", (red > 0.9) & (blue > green + 0.3))
wrong("pink-scissors", None, red - green)


@cache
def report(cut):
    sample = data.make_scenes(3, clean=11)
    pred = np.rint(data.trained_model()(sample.images) * 255) > cut * 255
    scores, clean = ious(pred, sample.masks), sample.classes < 0
    alarms = pred[clean].any(axis=(1, 2, 3))
    return {
        "metric": "iou",
        "over": "images",
        "empty": "one",
        "threshold": 0.8,
        "score": round(scores.mean(), 3),
        "empty_pairs": (~alarms).sum(),
        "defect_iou": scores[~clean].mean(),
        "false_alarm_rate": alarms.mean(),
    }


good = report(0.8)
right("write-report", good | {"classes": "defect only"})
right("write-report", good | {"empty": "skip-target", "score": good["defect_iou"]})
wrong("write-report", "number-from-another-threshold", report(0.5))
wrong("write-report", "number-from-another-protocol", good | {"over": "pixels"})
wrong("write-report", "number-from-another-protocol", good | {"metric": "dice"})
wrong("write-report", "clean-frames-as-empty-pairs", good | {"empty_pairs": 22})
wrong("write-report", "alarms-over-all-frames", good | {"false_alarm_rate": good["false_alarm_rate"] * 22 / 40})
wrong("write-report", None, {"metric": "iou", "score": good["score"]})
wrong("write-report", None, good | {"threshold": 0.5})
wrong("write-report", None, good | {"score": "high"})
wrong("write-report", None, good | {"empty": ["one"]})
