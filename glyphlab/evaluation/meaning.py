"""Decides which class each tone stands for. It sees all files, since one file alone cannot tell."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError, listed
from .cases import Case, Side, read_again
from .options import MAX_CLASSES, Classes, Options, Value, Values
from .values import DIM, SMALL_ID, SOLID, Tone, runs

Reader = dict[Tone, Value]  # gives a tone's label; a tone that it lacks is void
Table = dict[tuple[Value | None, Value], int]  # pixels for each (predicted, true) pair of labels


class Legend(NamedTuple):
    name: str | None
    colour: str | None


class Meaning(NamedTuple):
    """How to read each side. `classes` is None for binary masks, whose labels are 0 and 1."""

    pred: Reader
    target: Reader
    notes: list[str]
    classes: dict[Value, Legend] | None = None
    background: Value | None = 0

    def table(self, case: Case) -> Table:
        found: Table = {}
        for pred, target, pixels in zip(case.pred.tones, case.target.tones, case.pixels, strict=True):
            if target in self.target:
                key = self.pred.get(pred), self.target[target]
                found[key] = found.get(key, 0) + pixels
        return found

    @property
    def labels(self) -> list[Value]:
        return list(self.classes or (0, 1))

    def pixels(self, case: Case, options: Options, step: int = 1) -> list[np.ndarray]:
        """Every `step`th pixel of both sides, as its place in `labels`. Void is −1."""
        pred, target, valid = read_again(case, options)
        place, some = {label: k for k, label in enumerate(self.labels)}, (slice(None, None, step),) * len(case.shape)
        maps = []
        for layer, reader in ((pred, self.pred), (target, self.target)):
            part = layer.codes[some]
            order: Any = "F" if part.flags.f_contiguous else "C"
            values, lengths = runs(part.ravel(order))
            codes, which = np.unique(values, return_inverse=True)
            places = np.array([place.get(reader.get(layer.tone(code), ""), -1) for code in codes.tolist()], np.int16)
            maps.append(places[which].repeat(lengths).reshape(part.shape, order=order))
        if valid is not None:
            maps[1][~valid[some]] = -1
        return maps


@dataclass
class _Files:
    """One side of all cases: each distinct set of tones, with the first file that holds it."""

    role: str
    option: str
    sets: dict[frozenset[Tone], str]
    traits: frozenset[str]
    settled: dict[Tone, Tone]

    @property
    def tones(self) -> set[Tone]:
        return set().union(*self.sets)

    @property
    def made_binary(self) -> bool:
        return bool(self.traits & {"cut", "mask"})

    def holding(self, test: Callable[[Tone], object]) -> str | None:
        return next((file for tones, file in self.sets.items() if any(map(test, tones))), None)

    @property
    def richest(self) -> tuple[str, list[Tone]]:
        tones = max(self.sets, key=len)
        return self.sets[tones], _by_brightness(tones)


def decide(cases: Sequence[Case], options: Options) -> Meaning:
    """The one sensible reading of these files, or an error that names the doubt."""
    preds, targets = [case.pred for case in cases], [case.target for case in cases]
    pred = _gather("Predictions", "--threshold", preds, targets, options)
    target = _gather("Targets", "--target-threshold", targets, preds, options)
    if not target.tones:
        raise InputError("No pixel is left to count. Check --ignore and --valid.")
    if options.classes:
        meaning = _declared(pred, target, options.classes, options)
    else:
        if options.background is not None and not any(t.among([options.background]) for t in pred.tones | target.tones):
            file, tones = target.richest
            raise InputError(f"--background is {options.background}, which no file holds. {file} has {listed(tones)}.")
        meaning = _binary(pred, target, options) or _label_maps(pred, target, cases, options)
    for files, reader in ((pred, meaning.pred), (target, meaning.target)):
        reader |= {unsure: reader[tone] for unsure, tone in files.settled.items() if tone in reader}
    return meaning


def _gather(role: str, option: str, sides: list[Side], others: list[Side], options: Options) -> _Files:
    first = {side.tones: side.file for side in reversed(sides)}
    traits = frozenset().union(*{side.traits for side in sides})
    inked = any("ink" in side.traits for side in (others if set().union(*first) == {SOLID} else sides))
    verdicts = {DIM: Tone(0 if traits & {"grey", "dim"} else 255), SOLID: Tone(255 if inked else 0)}
    settled = {tone: verdicts[tone] for tones in first for tone in tones if tone in verdicts}
    sets = {frozenset(settled.get(tone, tone) for tone in tones): file for tones, file in first.items()}
    everything = set().union(*sets)
    if "dim" in traits and everything == {Tone(0)} and "grey" not in traits:
        file = next(side.file for side in sides if "dim" in side.traits)
        raise InputError(
            f"{file} holds only small numbers, so {option}, which is on a 0–1 scale, leaves every mask empty. "
            "If they are class ids, pass --binary instead. If they are scores, save them as floats."
        )
    # A prediction of 0 and 255 is a plain mask, even where 255 is void in the target.
    has_void = role == "Targets" or (len(everything) > 2 and not options.classes)
    void = {tone for tone in everything if tone.among(options.ignore)}
    if not has_void or options.binary or "cut" in traits:
        void = set()
    return _Files(role, option, {tones - void: file for tones, file in sets.items()}, traits, settled)


def _by_brightness(tones: Iterable[Tone]) -> list[Tone]:
    return sorted(tones, key=lambda tone: (tone.brightness, str(tone)))


def _binary(pred: _Files, target: _Files, options: Options) -> Meaning | None:
    if options.labels:
        return None
    fronts = [_foreground(pred, target, options), _foreground(target, pred, options)]
    if fronts[0] is None or fronts[1] is None:
        _refuse_doubtful_labels(pred, target, fronts[1] is not None, options.background)
        _refuse_doubtful_labels(target, pred, fronts[0] is not None, options.background)
        return None
    if not (options.binary or pred.made_binary or target.made_binary):
        _refuse_different_classes(pred, target, fronts[0], fronts[1])
    readers, notes = [], []
    for files, front, cut in ((pred, fronts[0], options.threshold), (target, fronts[1], options.target_threshold)):
        parts = {"foreground": front, "background": files.tones - front}
        how = [f"{name} is {listed(_by_brightness(part), 4)}" for name, part in parts.items() if part]
        if cut is not None:
            how = [f"scores were cut at > {cut:g}, with integer images scaled to 0–1"]
            how += ["the darker part is foreground"] if Tone(0) in front else []
        elif options.binary:
            how = [f"every value but {options.background or 0} is foreground"]
        elif "jpeg" in files.traits:
            how.append("JPEG files were split halfway between their two tones")
        readers.append({tone: int(tone in front) for tone in files.tones})
        if not front:
            how.append("no file has any foreground")
        notes.append(f"{files.role}: binary masks; {'; '.join(how)}.")
    return Meaning(dict(readers[0]), dict(readers[1]), notes)


def _foreground(files: _Files, other: _Files, options: Options) -> set[Tone] | None:
    """The foreground tones of one side, or None if its tones have more than two meanings."""
    tones = files.tones
    named = {tone for tone in tones if tone.among([options.background])}
    # The named background holds for a side that has it, or that has nothing which the other side lacks.
    applies = bool(named) or (options.background is not None and tones <= other.tones)
    if options.binary:
        black = {tone for tone in tones if tone.blackish and tone.colour is not None}
        ground = named if applies else black | (tones & {Tone(0)}) or {tone for tone in tones if tone.id == 0}
        if not (ground or applies) and len(tones) > 1:
            raise InputError(
                f"{files.richest[0]} holds {listed(files.richest[1], 6)} and no 0, so --binary would make every "
                "pixel foreground. Name the ground with --background."
            )
        return tones - ground
    light = set() if named == tones else _lighter(files, other)
    if light is None or not applies:
        return light
    return (tones - light if named & light else light) if named else tones


def _lighter(files: _Files, other: _Files) -> set[Tone] | None:
    tones = files.tones
    if "cut" in files.traits:
        return tones - {Tone(0)}
    if any(len(held) > 2 for held in files.sets):
        return None
    looks = [list(dict.fromkeys(tone.channels for tone in _by_brightness(side.tones))) for side in (files, other)]
    for two in looks:  # one colour may sit at several places of a palette
        if len(two) == 2 and set(looks[0]) <= set(two) and (two is looks[0] or not files.made_binary):
            return {tone for tone in tones if tone.channels == two[1]}

    # Several forms of one mask, such as 0/1 beside 0/255, or only one tone in all.
    front = {tone for tone in tones if tone.whitish or tone == Tone(1)}
    back = {tone for tone in tones if tone.blackish or tone.id == 0} - front
    one_of_each = all(len(held & front) <= 1 and len(held & back) <= 1 for held in files.sets)
    return front if front | back == tones and one_of_each else None


def _refuse_different_classes(pred: _Files, target: _Files, *fronts: set[Tone]) -> None:
    """Class 2 against class 3, or red against green, is two tones a side, but hardly a match."""
    hues = [{tone.colour for tone in front if tone.colour and not tone.whitish} for front in fronts]
    tones = pred.tones | target.tones
    small = all(tone.id is not None and 0 <= tone.id < SMALL_ID and not tone.whitish for tone in tones)
    if not hues[0] & hues[1] if all(hues) else small and len({tone.id for tone in tones}) > 2:
        (pred_file, pred_tones), (target_file, target_tones) = pred.richest, target.richest
        raise InputError(
            f"{pred_file} holds {listed(pred_tones)} but {target_file} holds {listed(target_tones)}. "
            "Pass --labels if these are different classes, --binary if every non-zero value is foreground, "
            "or --classes with each side's ids."
        )


def _refuse_doubtful_labels(files: _Files, other: _Files, other_is_binary: bool, background: Value | None) -> None:
    file, tones = files.richest
    greys = all(tone.colour is None for tone in tones)
    brightest = tones[-1].brightness if tones else 0
    many = len(tones) > 32 and (brightest >= 200 or len(tones) > 2 * len(other.tones))
    ids_and_void = all(tone.id == 255 or tone.brightness < SMALL_ID for tone in tones) and len(tones) <= 32
    if greys and len(tones) > 2 and (many or (other_is_binary and brightest >= SMALL_ID and not ids_and_void)):
        raise InputError(
            f"{file} holds {len(tones)} grey levels, which may be probabilities. Pass {files.option} 0.5 "
            "(or your own) to make masks of them, --binary if they number objects, or --labels if they are classes."
        )
    if len(tones) > 32 and any(tone.id is None for tone in tones):
        raise InputError(f"{file} holds {len(tones)} colours: a photo, or a blurred mask. If not, pass --labels.")
    if len(files.tones) == 1 and tones[0].colour and len(other.tones) <= 2:
        raise InputError(
            f"{file} is all {tones[0]}, which may be the ground or an object. Pass --background or --labels."
        )
    if len(files.tones) <= 2 or any(tone.id is None for tone in files.tones | other.tones):
        return
    for void in (tone for tone in files.tones if tone.id in (255, 65535, -1) and not tone.among([background])):
        raise InputError(
            f"{files.holding(void.__eq__)} holds {void.id} beside class ids. Pass --ignore {void.id} if it marks void "
            f"pixels, --background {void.id} if it is the ground, --labels if it is a class, --binary if all "
            f"non-zero is foreground, or {files.option} for scores."
        )
    if other.made_binary or (
        len(other.tones) <= 2 and other.holding(lambda t: t.whitish and not t.among([background]))
    ):
        raise InputError(
            f"{files.holding(lambda tone: tone.id not in (0, 1))} holds class ids but {other.richest[0]} is a "
            f"binary mask. Pass --binary to merge the classes, or {files.option} if they are scores."
        )


def _label_maps(pred: _Files, target: _Files, cases: Sequence[Case], options: Options) -> Meaning:
    tones = pred.tones | target.tones
    entries = {(tone.colour, tone.id) for tone in tones if tone.id is not None and tone.colour is not None}
    reordered = len(dict(entries)) < len(entries)
    agreed = not reordered and len({id for _, id in entries}) == len(entries)
    same_ids, same_colours = (len({t[k] for t in pred.tones} & {t[k] for t in target.tones}) for k in (0, 1))
    if reordered and same_colours < same_ids - 1 and "gif" not in pred.traits | target.traits:
        raise InputError(
            f"{pred.richest[0]} and {target.richest[0]} have palettes that agree neither on ids nor on colours. "
            "Save both sides as ids, or with one palette."
        )
    # GIF writers drop unused entries and renumber the rest, so its ids count only where nothing is amiss.
    renumbered = any(
        "gif" in side.traits
        and any(tone.colour for tone in side.tones)
        and (not agreed or {t.id for t in case.pred.tones} != {t.id for t in case.target.tones})
        for case in cases
        for side in (case.pred, case.target)
    )
    by_colour = reordered or renumbered or any(tone.id is None for tone in tones)
    for ids, colours in ((pred, target), (target, pred)):
        plain = all(tone.colour is None for tone in ids.tones)
        lowest = 1 if any(tone.blackish for tone in colours.tones) else 0  # 0 can only be black
        if by_colour and plain and any(lowest <= tone.brightness < 64 for tone in ids.tones):
            raise InputError(
                f"{ids.richest[0]} holds class ids but {colours.richest[0]} holds colours, and nothing says "
                "which is which. Pass --classes with each side's values, or --binary."
            )

    # A colour goes by its palette id where all palettes agree, and black by 0 unless that is taken.
    id_of: dict[int, Value] = dict(entries) if agreed else {}
    if 0 not in id_of.values():
        id_of.setdefault(0, 0)

    def label(tone: Tone) -> Value:
        colour = int.from_bytes(bytes(min(255, max(0, channel)) for channel in tone.channels))
        return id_of.get(colour, f"#{colour:06x}") if by_colour else tone.id or 0

    label_of = {tone: label(tone) for tone in tones}
    labels = sorted(set(label_of.values()), key=lambda label: (isinstance(label, str), label))
    if len(labels) > MAX_CLASSES:
        raise InputError(
            f"The files hold {len(labels):,} classes, over the limit of {MAX_CLASSES:,}. "
            "If the ids number objects, pass --binary."
        )
    named = {label_of[tone] for tone in tones if tone.among([options.background])}
    background = min(named, key=str) if named else 0 if 0 in labels else None
    note = f"Both sides: label maps, matched by {'colour' if by_colour else 'id'}. The files hold {len(labels)} classes"
    readers = [{tone: label_of[tone] for tone in files.tones} for files in (pred, target)]
    return _with_classes(readers, dict.fromkeys(labels), background, note)


def _declared(pred: _Files, target: _Files, classes: Classes, options: Options) -> Meaning:
    """As the classes file says."""
    names = [name for name, given in classes.target.items() if not given or set(given) - set(options.ignore)]
    readers = []
    for files, side, void in ((pred, "pred", classes.pred_void + options.ignore), (target, "target", ())):
        given: dict[str, Values] = getattr(classes, side)
        label_of = {value: classes.ids[name] for name in names for value in given[name]}
        if "cut" in files.traits and len(names) == 2:  # what is above a threshold is the class that is not 0
            label_of = {on: classes.ids[name] for name in names if 0 not in given[name] for on in (1, 255)} | label_of
        # Where both a palette entry's id and its colour are listed, the colour comes last and holds.
        reader = {t: label_of[n] for t in files.tones for n in sorted(t.names, key=str, reverse=True) if n in label_of}
        for stray in _by_brightness(tone for tone in files.tones - set(reader) if not tone.among(void)):
            raise InputError(
                f"{files.holding(stray.__eq__)} holds {stray}, which is not in the classes file. "
                f"Give it to a class under [{side}], or list it as void."
            )
        readers.append(reader)
    if options.background is None:
        ground = [name for name in names if name.casefold() in ("background", "0")]
    elif not (ground := [name for name in names if options.background in classes.target[name]]):
        raise InputError(f"--background is {options.background}, which is no class of the targets in the classes file.")
    background = classes.ids[ground[0]] if ground else None
    if len(names) == 2 and ground and not (options.labels or classes.regions):
        note = f"Both sides: binary masks, read as the classes file says. The background is {ground[0]}."
        pred_reader, target_reader = ({t: int(label != background) for t, label in one.items()} for one in readers)
        return Meaning(dict(pred_reader), dict(target_reader), [note])
    note = f"Both sides: label maps, read as the classes file says. It has {len(names)} classes"
    return _with_classes(readers, {classes.ids[name]: name for name in names}, background, note)


def _with_classes(
    readers: list[Reader], names: dict[Value, str | None], background: Value | None, note: str
) -> Meaning:
    colours = {label: f"#{t.colour:06x}" for reader in readers for t, label in reader.items() if t.colour is not None}
    ground = "none is the background" if background is None else f"the background is {names[background] or background}"
    classes = {label: Legend(name, colours.get(label)) for label, name in names.items()}
    return Meaning(readers[0], readers[1], [f"{note}; {ground}."], classes, background)


def pooled(tables: Iterable[Table]) -> Table:
    total: Counter[tuple[Value | None, Value]] = Counter()
    for table in tables:
        total.update(table)
    return total
