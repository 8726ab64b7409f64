"""Decides which class each tone stands for. It sees all files, since one file alone cannot tell."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..errors import InputError, listed
from .pairs import Case, Options, Side
from .tones import Tone

MAX_CLASSES = 1024
SMALL_ID = 32  # below this, a grey value is more likely a class id than a brightness

Label = int | str
Reader = dict[Tone, Label]  # a tone that it lacks is void


class Meaning(NamedTuple):
    """How to read each side. `classes` is None for binary masks, whose labels are 0 and 1."""

    pred: Reader
    target: Reader
    classes: dict[Label, str | None] | None  # each with its colour, if it has one
    notes: list[str]


@dataclass
class _Files:
    """One side of all cases: each distinct set of tones, with the first file that holds it."""

    role: str
    option: str
    sets: dict[frozenset[Tone], str]
    hows: set[str]

    @property
    def tones(self) -> set[Tone]:
        return set().union(*self.sets)

    def holding(self, test: Callable[[Tone], object]) -> str | None:
        return next((file for tones, file in self.sets.items() if any(map(test, tones))), None)

    @property
    def richest(self) -> tuple[str, list[Tone]]:
        tones = max(self.sets, key=len)
        return self.sets[tones], _by_brightness(tones)


def decide(cases: Sequence[Case], options: Options) -> Meaning:
    """The one sensible reading of these files, or an error that names the doubt."""
    pred = _gather("Predictions", "--threshold", [case.pred for case in cases], options)
    target = _gather("Targets", "--target-threshold", [case.target for case in cases], options)
    if not options.labels:
        splits = [
            _split(pred, target, options.threshold, options.binary),
            _split(target, pred, options.target_threshold, options.binary),
        ]
        if splits[0] and splits[1]:
            _refuse_different_ids(pred, target, options)
            return Meaning(splits[0][0], splits[1][0], None, [splits[0][1], splits[1][1]])
        _refuse_doubtful_labels(pred, target, splits[1] is not None)
        _refuse_doubtful_labels(target, pred, splits[0] is not None)
    return _label_maps(pred, target)


def _gather(role: str, option: str, sides: list[Side], options: Options) -> _Files:
    held: dict[frozenset[Tone], str] = {}
    void: set[Tone] = set()
    for side in sides:
        held.setdefault(frozenset(side.tones), side.file)
    hows = {side.how for side in sides}
    if not hows & {"threshold", "non-zero"}:
        everything = set().union(*held)
        # A prediction of 0 and 255 is a plain mask, even where 255 is void in the target.
        if role == "Targets" or len(everything) > 2:
            void = {tone for tone in everything if tone.among(options.ignore)}
    return _Files(role, option, {tones - void: file for tones, file in reversed(held.items())}, hows)


def _by_brightness(tones: Iterable[Tone]) -> list[Tone]:
    return sorted(tones, key=lambda tone: (tone.brightness, str(tone)))


def _split(files: _Files, other: _Files, threshold: float | None, binary: bool) -> tuple[Reader, str] | None:
    """The binary reading of one side and a note on it, or None if it has more than two meanings."""
    tones = _by_brightness(files.tones)
    if threshold is not None and "threshold" in files.hows:
        how = f"scores were cut at > {threshold:g}, with integer images scaled to 0–1"
        front = {tone for tone in tones if tone.id == 255 or (tone.id or 0) / 255 > threshold}
    elif binary:
        how = "every non-zero value is foreground"
        # In a palette, zero is black, wherever it stands.
        black = {tone for tone in tones if tone.blackish} or {tone for tone in tones if tone.id == 0}
        front = set(tones) - black
    else:
        found = _foreground(files, other)
        if found is None:
            return None
        front = found
        parts = {"foreground": front, "background": set(tones) - front}
        how = "; ".join(f"{name} is {listed(_by_brightness(part), 4)}" for name, part in parts.items() if part)
        if "jpeg" in files.hows:
            how += " (JPEG files were split halfway between their two tones)"
    if not front:
        how += "; no file has any foreground"
    return {tone: int(tone in front) for tone in tones}, f"{files.role}: binary masks; {how}."


def _foreground(files: _Files, other: _Files) -> set[Tone] | None:
    tones = _by_brightness(files.tones)
    looks = list(dict.fromkeys(tone.channels for tone in tones))  # one colour may sit at several indices
    if any(len(held) > 2 for held in files.sets):
        return None
    if len(looks) == 2:
        if tones[-1].whitish and max(looks[0]) - min(looks[0]) > 64:
            raise InputError(
                f"{files.richest[0]} has a colour on white, so either may be the foreground. "
                "Save it with a black background."
            )
        return {tone for tone in tones if tone.channels == looks[1]}
    theirs = [tone.channels for tone in _by_brightness(other.tones)]
    if len(looks) == 1 and len(theirs) == 2 and looks[0] in theirs:
        return set(tones) if looks[0] == theirs[1] else set()

    # Several forms of one mask, such as 0/1 beside 0/255, or only one tone in all.
    front = {tone for tone in tones if tone.whitish or tone == Tone(1, None)}
    back = {tone for tone in tones if tone.blackish} - front
    one_of_each = all(len(held & front) <= 1 and len(held & back) <= 1 for held in files.sets)
    stray_ids = any(tone.brightness and frozenset({tone, Tone(0, None)}) in files.sets for tone in back)
    return front if len(front | back) == len(tones) and one_of_each and not stray_ids else None


def _refuse_different_ids(pred: _Files, target: _Files, options: Options) -> None:
    """Class 2 against class 3 is two tones a side, but hardly a match."""
    if options.binary or (pred.hows | target.hows) != {"stored"}:
        return
    tones = pred.tones | target.tones
    ids = all(tone.colour is None and 0 <= tone.brightness < SMALL_ID for tone in tones)
    hues = [
        {tone.channels for tone in files.tones if not tone.blackish and tone.colour and not tone.whitish}
        for files in (pred, target)
    ]
    if (ids and len(tones) > 2) or (all(hues) and not hues[0] & hues[1]):
        (pred_file, pred_tones), (target_file, target_tones) = pred.richest, target.richest
        raise InputError(
            f"{pred_file} holds {listed(pred_tones)} but {target_file} holds {listed(target_tones)}. "
            "Pass --labels if these are different classes, or --binary if every non-zero value is foreground."
        )


def _refuse_doubtful_labels(files: _Files, other: _Files, other_is_binary: bool) -> None:
    file, tones = files.richest
    greys = all(tone.colour is None for tone in tones)
    brightest = tones[-1].brightness if tones else 0
    many = len(tones) > 32 and (brightest >= 200 or len(tones) > 2 * len(other.tones))
    ids_and_void = all(tone.id == 255 or tone.brightness < SMALL_ID for tone in tones) and len(tones) <= 32
    if greys and len(tones) > 2 and (many or (other_is_binary and brightest >= SMALL_ID and not ids_and_void)):
        raise InputError(
            f"{file} holds {len(tones)} grey levels, which may be probabilities. Pass {files.option} 0.5 "
            "(or your own) to make masks of them, --labels if they are class ids, or --binary."
        )
    if len(tones) > 32 and any(tone.id is None for tone in tones):
        raise InputError(f"{file} holds {len(tones)} colours: a photo, or a blurred mask. If not, pass --labels.")
    if not any(tone.id is None for tone in files.tones | other.tones):
        if len(files.tones) > 2 and (file_with := files.holding(lambda tone: tone.id in (255, 65535, -1))):
            void = next(tone.id for tone in files.tones if tone.id in (255, 65535, -1))
            raise InputError(
                f"{file_with} holds {void} beside class ids. Pass --ignore {void} if it marks void pixels, "
                f"--labels if it is a class, --binary if all non-zero is foreground, or {files.option} for scores."
            )
        two_tone = len(other.tones) <= 2 and other.holding(lambda tone: tone.whitish)
        if len(files.tones) > 2 and (two_tone or other.hows != {"stored"}):
            raise InputError(
                f"{files.holding(lambda tone: tone.id not in (0, 1))} holds class ids but {other.richest[0]} is a "
                f"binary mask. Pass --binary to merge the classes, or {files.option} if they are scores."
            )


def _label_maps(pred: _Files, target: _Files) -> Meaning:
    tones = pred.tones | target.tones
    id_of = {tone.colour: tone.id for tone in tones if tone.id is not None and tone.colour is not None}
    reordered = any(id_of[tone.colour] != tone.id for tone in tones if tone.id is not None and tone.colour is not None)
    by_colour = reordered or any(tone.id is None for tone in tones)
    same_ids, same_colours = (len({t[k] for t in pred.tones} & {t[k] for t in target.tones}) for k in (0, 1))
    if reordered and same_colours < same_ids - 1:
        raise InputError(
            f"{pred.richest[0]} and {target.richest[0]} have palettes that agree neither on ids nor on colours. "
            "Save both sides as ids, or with one palette."
        )
    if by_colour:
        for ids, colours in ((pred, target), (target, pred)):
            if all(tone.colour is None for tone in ids.tones) and ids.holding(lambda tone: 0 < tone.brightness < 64):
                raise InputError(
                    f"{ids.richest[0]} holds class ids but {colours.richest[0]} holds colours, and nothing says "
                    "which is which. Save both as ids or with one palette, or pass --binary."
                )

    # A colour goes by its palette id where all palettes agree, and black by 0 unless that is taken.
    names: dict[int, Label] = {} if reordered or len(set(id_of.values())) < len(id_of) else dict(id_of)
    if 0 not in names.values():
        names.setdefault(0, 0)

    def label(tone: Tone) -> Label:
        if not by_colour:
            return tone.id or 0
        colour = int.from_bytes(bytes(min(255, max(0, channel)) for channel in tone.channels))
        return names.get(colour, f"#{colour:06x}")

    colours_of = {label(tone): f"#{tone.colour:06x}" for tone in _by_brightness(tones) if tone.colour is not None}
    labels = sorted({label(tone) for tone in tones}, key=lambda label: (isinstance(label, str), label))
    if len(labels) > MAX_CLASSES:
        raise InputError(f"The files hold {len(labels):,} classes, over the limit of {MAX_CLASSES:,}.")
    note = f"Both sides: label maps with {len(labels)} classes, matched by {'colour' if by_colour else 'id'}."
    read_pred, read_target = ({tone: label(tone) for tone in files.tones} for files in (pred, target))
    return Meaning(read_pred, read_target, {label: colours_of.get(label) for label in labels}, [note])
