"""`evaluate`: from files to counts."""

import math
import os
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ..counts import Counts
from ..display import cores, in_parallel
from ..errors import InputError
from .meaning import Meaning, decide
from .pairing import find, match
from .pairs import Case, Options, Sources, count_cases
from .report import Report

REMARKS = {
    "resized": "{} prediction(s) were resized to their targets, by nearest neighbour.",
    "affine": "In {} pair(s) the NIfTI affines differ. Voxels were compared by index: check that they are aligned.",
}


def evaluate(
    pred: Any,
    target: Any,
    *,
    threshold: float | None = None,
    target_threshold: float | None = None,
    binary: bool = False,
    labels: bool = False,
    ignore: int | str | Sequence[int | str] | None = None,
    valid: Any = None,
    resize: bool = False,
    volume: bool = False,
    scenes: str | Sequence[Any] | None = None,
) -> Report:
    """Score predictions against targets under every common protocol.

    Parameters
    ----------
    pred, target : path or array_like
        A file, a folder (searched recursively), a glob, or an array as it would be in a
        ``.npy`` file. Files are paired by name.
    threshold, target_threshold : float, optional
        Foreground is above it: on a 0–1 scale for integer images, as stored for floats.
    binary : bool
        Every non-zero value is foreground.
    labels : bool
        Every value is a class, 255 too.
    ignore : int, "#rrggbb" or a list of these, optional
        Target pixels with this value are not counted.
    valid : path or array_like, optional
        Only pixels inside these masks are counted. One mask may serve all pairs.
    resize : bool
        Scale each prediction to its target, by nearest neighbour.
    volume : bool
        Read a 3-D array or a multi-page TIFF as one volume, not as a stack of images.
    scenes : str or sequence, optional
        Groups images for the interval: a regular expression whose first group, in the
        target's name, is the scene; or one label per image.

    Returns
    -------
    Report

    Raises
    ------
    ValueError
        If a file is missing, doubled, damaged or ambiguous. The message names it.

    Examples
    --------
    >>> from glyphlab.data import examples
    >>> evaluate(*examples.three_pairs()).to_json()["totals"]
    {'tp': 4, 'fp': 7, 'fn': 0, 'tn': 37}
    """
    cuts = [cut for cut in (threshold, target_threshold) if cut is not None]
    if not all(map(math.isfinite, cuts)):
        raise InputError("A threshold must be a finite number, such as 0.5.")
    if labels and (binary or cuts):
        raise InputError("--labels cannot go with --binary or a threshold, which make binary masks.")
    options = Options(threshold, target_threshold, binary, labels, _ignored(ignore), resize, volume)
    sources = _sources(pred, target, valid)
    cases = _count_all(sources, options)
    meaning = decide(cases, options)

    reading = [
        f"{len(cases)} image(s) in {len(sources)} pair(s), such as {cases[0].pred.file} with {cases[0].target.file}."
    ]
    reading += meaning.notes
    if options.ignore:
        reading.append(f"Target pixels of value {', '.join(map(str, options.ignore))} were not counted.")
    if valid is not None:
        reading.append("Only pixels inside the valid region were counted.")
    for remark, text in REMARKS.items():
        if n := sum(remark in case.remarks for case in cases):
            reading.append(text.format(n))
    return Report(_counts(cases, meaning), cases, meaning, options, _scenes(scenes, cases), reading)


def _ignored(ignore: int | str | Sequence[int | str] | None) -> tuple[int | str, ...]:
    words = [str(value).lower() for value in np.ravel(np.array(() if ignore is None else ignore, object))]
    for word in words:
        if not re.fullmatch(r"-?\d+|#[0-9a-f]{6}", word):
            raise InputError(f"--ignore takes a whole number or a colour such as '#e0e0c0', not {word!r}.")
    return tuple(word if word.startswith("#") else int(word) for word in words)


def _sources(pred: Any, target: Any, valid: Any) -> list[Sources]:
    def is_path(source: Any) -> bool:
        return isinstance(source, str | os.PathLike)

    def is_single(source: Any) -> bool:
        return not is_path(source) or os.path.isfile(os.path.expanduser(source))

    def only(source: Any) -> Any:
        return next(iter(find(os.fspath(source)))) if is_path(source) else source

    targets = find(os.fspath(target)) if is_path(target) else {"array": "array"}
    columns = []
    for source, role in ((pred, "prediction"), (valid, "valid region")):
        if is_single(source) and (is_single(target) or source is valid):
            columns.append([only(source)] * len(targets))
        elif is_path(source) and is_path(target):
            columns.append(match(targets, find(os.fspath(source)), role))
        else:
            raise InputError("An array has no names to pair with a folder of files. Give two arrays or two folders.")
    paths = list(targets) if is_path(target) else [target]
    return list(map(Sources, targets.values(), columns[0], paths, columns[1]))


def _attempt(pair: Sources, options: Options) -> list[Case] | str:
    try:
        return count_cases(pair, options)
    except InputError as error:
        return str(error)


def _count_all(sources: list[Sources], options: Options) -> list[Case]:
    cases, problems = [], []
    # Once it has freed a large block, glibc keeps freed memory, and each image no longer faults its pages in anew.
    np.empty(30_000_000, np.uint8)
    # Much of opening a file is Python, which threads cannot share out. Arrays would have to be copied.
    fork = len(sources) >= 100 and not isinstance(sources[0].valid, np.ndarray)
    for result in in_parallel(partial(_attempt, options=options), sources, min(cores(), 8), "Scoring", fork=fork):
        if isinstance(result, str):
            problems.append(result)
        else:
            cases += result
    if problems:
        more = [f"… and {len(problems) - 20} more."] * (len(problems) > 20)
        raise InputError("\n".join(problems[:20] + more))
    return cases


def _counts(cases: list[Case], meaning: Meaning) -> Counts:
    """(N,) counts of the foreground, or (N, C) counts of the classes."""
    column = {label: k for k, label in enumerate([0, 1] if meaning.classes is None else meaning.classes)}
    tp, fp, fn = np.zeros((3, len(cases), len(column)), np.int64)
    for row, case in enumerate(cases):
        for pred_tone, target_tone, pixels in zip(case.pred.tones, case.target.tones, case.pixels, strict=True):
            pred, target = meaning.pred.get(pred_tone), meaning.target.get(target_tone)
            if target is not None:
                (tp if pred == target else fn)[row, column[target]] += pixels
                if pred is not None and pred != target:
                    fp[row, column[pred]] += pixels
    if not (pixels := (tp + fn).sum(axis=1, keepdims=True)).any():
        raise InputError("No pixel is left to count. Check --ignore and --valid.")
    tn = pixels - tp - fp - fn
    if meaning.classes is None:
        return Counts(tp[:, 1], fp[:, 1], fn[:, 1], tn[:, 1])
    # Counts name classes by number, so a class known only by its colour goes by a number below 0.
    return Counts(tp, fp, fn, tn, tuple(label if isinstance(label, int) else -1 - k for label, k in column.items()))


def _scenes(scenes: str | Sequence[Any] | None, cases: list[Case]) -> list[str] | None:
    if scenes is None:
        return None
    if not isinstance(scenes, str):
        if len(scenes) != len(cases):
            raise InputError(f"scenes has {len(scenes)} entries for {len(cases)} images.")
        return list(map(str, scenes))
    try:
        pattern = re.compile(scenes)
    except re.error as error:
        raise InputError(f"--scenes is not a regular expression: {error}") from None
    names = []
    for case in cases:
        if not (found := pattern.search(case.name)):
            raise InputError(f"--scenes {scenes!r} does not match {case.name}.")
        names.append(found[min(1, pattern.groups)] or "")
    return names
