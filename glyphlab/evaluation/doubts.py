"""Stops a run whose files were probably not meant as they were read. A model that is only bad passes."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice, permutations

import numpy as np

from ..errors import InputError, listed
from .cases import Case, Side
from .meaning import Meaning, Reader, Table, pooled
from .options import Options, Value
from .values import DIM, SMALL_ID, Tone

MIN_MATCH = 16  # pixels: smaller areas coincide by chance


def refuse_doubts(cases: Sequence[Case], tables: Sequence[Table], meaning: Meaning, options: Options) -> None:
    if options.classes and options.classes.by_side:  # the user has said what each side holds
        return
    total = pooled(tables)
    if options.background is None and not options.classes:
        _light_ground(cases, meaning)
    _swapped_axes(cases, tables, total, meaning, options)
    if meaning.classes is None:
        _inverted(cases, total, meaning, options)
    else:
        _numbered_objects(cases, tables, meaning.background)
        _another_numbering(cases, tables, total, meaning.background)
        if not (options.labels or options.classes):
            _other_classes(cases, total, meaning.background)


def _light_ground(cases: Sequence[Case], meaning: Meaning) -> None:
    """A dark object on a light ground would have its ground scored."""
    binary = meaning.classes is None
    suspect = _bordered([case.target for case in cases], meaning.target, meaning.background)
    rim = suspect.border if suspect else None
    if suspect and rim and (rim.whitish or (binary and rim.id != 1 and rim.brightness >= SMALL_ID)):
        raise _which_ground(suspect, meaning.target, "is lighter along its border than inside")
    if binary:
        _doubtful_colours([(case.target, case.pixels) for case in cases], meaning.target)
        _doubtful_colours([(case.pred, case.pixels) for case in cases], meaning.pred)


def _doubtful_colours(files: list[tuple[Side, tuple[int, ...]]], reader: Reader) -> None:
    """Away from black, or against a palette's order, the lighter tone is the object only if it is the rarer."""
    front = {tone for tone, label in reader.items() if label}
    tinted = [tone for tone in reader.keys() - front if not tone.blackish]
    suspects = [(side, sizes) for side, sizes in files if tinted or "reversed" in side.traits]
    if not (front and suspects):
        return
    side = max((side for side, _ in suspects), key=lambda side: ("reversed" in side.traits, len(set(side.tones))))
    if any(np.ptp(tone.channels) > 64 for tone in tinted) and any(tone.whitish for tone in front):
        raise _which_ground(side, reader, "has a colour on white")
    if tinted and "reversed" in side.traits:
        raise _which_ground(side, reader, "has a palette whose first colour is the lighter")
    if (
        sum(n if tone in front else -n for one, sizes in suspects for tone, n in zip(one.tones, sizes, strict=True))
        >= 0
    ):
        raise _which_ground(side, reader, "is mostly in its lighter tone")


def _bordered(sides: list[Side], reader: Reader, background: Value | None) -> Side | None:
    """A file with foreground all along its border, if most files that show anything have the same."""
    shown = [side for side in sides if len({reader.get(tone) for tone in side.tones} - {None}) > 1]
    found = [side for side in shown if side.border and reader.get(side.border, background) != background]
    if found:
        commonest = Counter(reader[side.border] for side in found if side.border).most_common(1)[0][0]
        found = [side for side in found if side.border and reader[side.border] == commonest]
    return found[0] if 2 * len(found) > len(shown) else None


def _which_ground(side: Side, reader: Reader, sign: str) -> InputError:
    tones = sorted({tone for tone in side.tones if tone in reader} or reader, key=lambda tone: tone.brightness)
    dark, light = (t.id if t.colour is None else f"'#{t.colour:06x}'" for t in (tones[0], tones[-1]))
    return InputError(
        f"{side.file} {sign}, so it may show a dark object on a light ground. "
        f"If it does, pass --background {light}. If the dark part is the ground, pass --background {dark}."
    )


def _inverted(cases: Sequence[Case], total: Table, meaning: Meaning, options: Options) -> None:
    """The predictions alone have their two tones the other way round."""
    ground = [tone for tone, label in meaning.pred.items() if label == 0]
    confirmed = options.background is not None and all(tone.blackish for tone in ground)
    if confirmed or meaning.pred.keys() <= {Tone(0), Tone(1), DIM}:
        return
    tp, fp, fn, tn = (total.get(key, 0) for key in ((1, 1), (1, 0), (0, 1), (0, 0)))
    as_read, flipped = tp / max(1, tp + fp + fn), fn / max(1, tp + fn + tn)
    suspect = _bordered([case.pred for case in cases], meaning.pred, 0)
    if suspect and flipped > max(0.1, 2 * as_read):
        raise InputError(
            f"{suspect.file} has foreground all along its border, and the predictions fit the targets far better "
            "with their two tones swapped. Pass --classes with each side's values under [pred] and [target]."
        )


def _matches(table: Table) -> dict[tuple[Value, Value], bool]:
    """The (predicted, true) labels that cover the same area, at an IoU over 0.5, each with whether it is crossed.

    A match of two different labels is crossed if neither has much to do with its namesake on the other side.
    """
    predicted, true = Counter[Value | None](), Counter[Value | None]()
    for (p, t), pixels in table.items():
        predicted[p] += pixels
        true[t] += pixels
    return {
        (p, t): 10 * table.get((p, p), 0) <= predicted[p] and 10 * table.get((t, t), 0) <= true[t]
        for (p, t), pixels in table.items()
        if p is not None and pixels >= MIN_MATCH and 3 * pixels > predicted[p] + true[t]
    }


def _numbered_objects(cases: Sequence[Case], tables: Sequence[Table], background: Value | None) -> None:
    """In instance masks the same objects have other ids, differently in each file."""
    found = [{key: crossed for key, crossed in _matches(t).items() if background not in key} for t in tables]
    crossed = [[key for key in matches if matches[key]] for matches in found]
    worst = max(range(len(cases)), key=lambda row: len(crossed[row]))
    # The more the ids look like a count of each file's objects, the fewer crossings it takes.
    held = [{t for _, t in table} - {background} for table in tables]
    if len(set(map(len, held))) > 1 and all(ids <= set(range(len(ids) + 1)) for ids in held):
        share, least = 0.1, 3
    elif all(ids <= set(range(2 * len(ids) + 1)) for ids in held):
        share, least = 0.5, 4
    else:
        share, least = 0.9, 5
    if len(crossed[worst]) >= least and sum(map(len, crossed)) > share * sum(map(len, found)):
        raise _other_ids(cases[worst], crossed[worst])


def _another_numbering(cases: Sequence[Case], tables: Sequence[Table], total: Table, background: Value | None) -> None:
    """The same ids are crossed in all the files. One wrong class in one picture is only a model's mistake."""
    predicted, true = ({key[k] for key in total} for k in (0, 1))
    crossed = [key for key, is_crossed in _matches(total).items() if is_crossed]
    seen_in = {key: [c for c, t in zip(cases, tables, strict=True) if t.get(key, 0) >= MIN_MATCH] for key in crossed}
    classes = len(true - {background})
    most = 2 * len(crossed) > classes or (2 * len(crossed) == classes and all(k[::-1] in crossed for k in crossed))
    often = [key for key in crossed if len(seen_in[key]) >= 3 or any(len(case.shape) == 3 for case in seen_in[key])]
    # Where each of two ids occurs on one side alone, one crossing may tell: 255 for 1, or another ground.
    foreign = [(p, t) for p, t in crossed if p != background and p not in true and t not in predicted]
    telling = [
        (p, t) for p, t in foreign if 255 in (p, t) or (t == background and 4 * total[p, t] > sum(total.values()))
    ]
    if (len(crossed) >= 2 and most) or len(often) >= 2 or telling or set(foreign) & set(often):
        raise _other_ids(next((case for some in seen_in.values() for case in some), cases[0]), crossed)


def _other_classes(cases: Sequence[Case], total: Table, background: Value | None) -> None:
    """The two sides have no class in common, or one is a 0/1 mask of all the other's classes."""
    predicted, true = ({key[k] for key in total} - {None, background} for k in (0, 1))
    right = sum(n for (p, t), n in total.items() if p == t != background)
    both = sum(n for key, n in total.items() if background not in key)
    either = sum(n for key, n in total.items() if key != (background, background))
    coincide = (background, background) in total and 2 * both > either > 2 * right
    fewer, more = sorted((predicted, true), key=len)
    apart = bool(fewer) and not fewer & more and (coincide or len(fewer) > 1)
    if apart or (coincide and fewer == {1} and len(more) >= 3):
        raise InputError(
            f"The predictions, such as {cases[0].pred.file}, hold {listed(sorted(predicted, key=str), 6)} but the "
            f"targets hold {listed(sorted(true, key=str), 6)}. Pass --binary to merge the classes, --classes with "
            "each side's ids, or --labels if equal ids do mean equal classes."
        )


def _other_ids(case: Case, crossed: list[tuple[Value, Value]]) -> InputError:
    examples = listed([f"{p} on {t}" for p, t in sorted(crossed, key=str)], 4)
    return InputError(
        f"{case.pred.file} and {case.target.file} give the same areas different ids: {examples}. If the ids number "
        "objects, pass --binary. If they are classes, pass --classes with each side's ids under [pred] and [target]."
    )


def _swapped_axes(
    cases: Sequence[Case], tables: Sequence[Table], total: Table, meaning: Meaning, options: Options
) -> None:
    """Where two axes are equally long, only the content shows that their order differs."""
    ground = meaning.background
    right = sum(n for (p, t), n in total.items() if p == t != ground)
    if right >= 0.7 * sum(n for key, n in total.items() if key != (ground, ground)):
        return
    square = (
        case
        for case, table in zip(cases, tables, strict=True)
        if len(set(case.shape)) < len(case.shape) and sum(n for (_, t), n in table.items() if t != ground) >= 100
    )
    sample = list(islice(square, 3))
    place = -2 if ground is None else meaning.labels.index(ground)
    orders = []
    for case in sample:
        pred, target = meaning.pixels(case, options, step=1 + int((np.prod(case.shape) / 4e6) ** (1 / len(case.shape))))
        possible = [order for order in permutations(range(pred.ndim)) if pred.transpose(order).shape == target.shape]
        errors = {order: _disagreement(pred.transpose(order), target, place) for order in possible}
        orders.append(best := min(errors, key=errors.__getitem__))
        front = np.argwhere(target != place)
        lone_box = len(sample) == 1 and len(front) and len(front) == np.prod(np.ptp(front, axis=0) + 1)
        if lone_box or errors[best] >= min(0.25, errors[possible[0]] / 3):  # one box may fit its mirror by chance
            return
    if len(set(orders)) == 1:
        raise InputError(
            f"{sample[0].pred.file} fits {sample[0].target.file} only with its axes in the order {orders[0]}: the "
            "axis order differs, as in (z, y, x) against (x, y, z). Transpose the arrays before you save them."
        )


def _disagreement(pred: np.ndarray, target: np.ndarray, ground: int) -> float:
    either = (target >= 0) & ((pred != ground) | (target != ground))
    return float((pred != target)[either].mean()) if either.any() else 1.0
