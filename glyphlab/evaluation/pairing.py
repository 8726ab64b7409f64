"""Finds mask files and pairs them by name, never by order."""

import glob
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable

from ..errors import InputError, listed

SUFFIX = re.compile(r"\.(png|tiff?|gif|bmp|p[bgpn]m|jpe?g|npy|nii|nii\.gz|nrrd)$", re.I)
FORMATS = "PNG, TIFF, GIF, BMP, PPM, JPEG, .npy, NIfTI and NRRD"
# Text, documents and what a file manager leaves behind. Any other file may be a mask.
NO_MASK = re.compile(
    r"(^[a-z_ -]+|\.(txt|md|rst|log|[ct]sv|json|jsonl|xml|ya?ml|toml|ini|cfg|db|html?|pdf|docx?|xlsx?|py|ipynb|sh))$",
    re.I,
)
MAX_FILES = 1_000_000

_ROLE = re.compile(
    r"(?<![^\W\d_])(pred(ict(ion|ed))?s?|outputs?|results?|probs?|masks?|labels?|gt|ground|truth|true|targets?|ref(erences?)?"
    r"|seg(mentations?)?|ann(otations?)?|valid|fov|roi|(manual|observer|rater)\d?)(?![^\W\d_])"
)

Key = tuple[str, ...]


def find(source: str) -> tuple[dict[str, str], list[str]]:
    """The masks in a file, a folder or a glob, each path with its name below the common folder; and the other files."""
    source = os.path.expanduser(source)
    if os.path.isfile(source):
        if not SUFFIX.search(source):
            raise InputError(f"{source} is in a format that is not read. Save it as one of: {FORMATS}.")
        return {source: os.path.basename(source)}, []
    folders = [source] if os.path.isdir(source) else glob.glob(source, recursive=True)
    files = set()
    for match in folders:
        below = glob.iglob(os.path.join(glob.escape(match), "**"), recursive=True)
        for path in below if os.path.isdir(match) else [match]:
            if "__MACOSX" not in path and not os.path.isdir(path):
                files.add(os.path.normpath(path))
            if len(files) > MAX_FILES:
                raise InputError(f"{source} holds more than {MAX_FILES:,} files, which is the limit.")
    paths = {path for path in files if SUFFIX.search(path)}
    others = sorted(files - paths)
    # A file named as a mask is, such as the probabilities beside it, is no case of its own.
    stems = {SUFFIX.sub("", path) for path in paths} | paths if others else set()
    unread = [p for p in others if not NO_MASK.search(os.path.basename(p)) and os.path.splitext(p)[0] not in stems]
    if unread:
        raise InputError(
            f"These files may be masks, in a format that is not read: {listed(unread)}. Leaving masks out would change "
            f"the score. Save them as one of {FORMATS} or, if they are no masks, choose the rest with a glob."
        )
    if not paths:
        raise InputError(f"Found no mask files in {source}. Give a file, a folder, or a glob in quotes.")
    root = os.path.normpath(source) if os.path.isdir(source) else os.path.commonpath(map(os.path.dirname, paths))
    start = 0 if root in ("", ".") else len(os.path.join(root, ""))
    return {path: path[start:].replace(os.sep, "/") for path in sorted(paths)}, others


def match(targets: dict[str, str], others: dict[str, str], role: str) -> list[str]:
    """For each target in order, its one partner among `others`. Anything unpaired is an error."""
    if len(targets) == len(others) == 1 and not all(
        _words(_stem(name)) for name in (*targets.values(), *others.values())
    ):
        return list(others)  # such as pred.nii.gz, which names no case
    attempts: list[tuple[set[Key], dict[Key, list[str]], dict[Key, list[str]]]] = []
    for key, trim in _RULES:
        # Once some names agree as they are, trimming could only pair the others wrongly.
        if trim and any(shared for shared, *_ in attempts[:4]):
            break
        keys = [[key(name) for name in files.values()] for files in (targets, others)]
        wanted, offered = map(_grouped, (targets, others), _trimmed(*keys) if trim else keys)
        shared = (wanted.keys() & offered.keys()) - {()}
        if len(shared) == len(targets) == len(others):
            return [offered[key][0] for key in wanted]
        attempts.append((shared, wanted, offered))

    shared, wanted, offered = max(attempts, key=lambda attempt: len(attempt[0]))
    problems = {
        f"Targets with no {role}": [targets[p] for key in wanted.keys() - shared for p in wanted[key]],
        f"{role.capitalize()}s with no target": [others[p] for key in offered.keys() - shared for p in offered[key]],
        "Doubled targets": [targets[p] for key in shared if len(wanted[key]) > 1 for p in wanted[key]],
        f"Doubled {role}s": [others[p] for key in shared if len(offered[key]) > 1 for p in offered[key]],
    }
    lines = [f"  {problem}: {listed(sorted(names))}" for problem, names in problems.items() if names]
    advice = "Leaving these out would change the score. Add or rename files, or choose some with a glob."
    raise InputError("\n".join(["The files do not pair up by name.", *lines, advice]))


def _grouped(files: dict[str, str], keys: list[Key]) -> dict[Key, list[str]]:
    groups = defaultdict(list)
    for path, key in zip(files, keys, strict=True):
        groups[key].append(path)
    return groups


def _path(name: str) -> str:
    return unicodedata.normalize("NFC", SUFFIX.sub("", SUFFIX.sub("", name))).casefold()


def _stem(name: str) -> str:
    return _path(name.rpartition("/")[2])


def _words(text: str) -> Key:
    """Words and numbers, less those such as "pred" and "mask" that only say which side a file is on."""
    words = re.findall(r"\d+|[^\W\d_]+", _ROLE.sub(" ", text))
    return tuple(str(int(word)) if word.isdecimal() else word for word in words)


def _trimmed(ours: list[Key], theirs: list[Key]) -> list[list[Key]]:
    """Each side's keys, less the suffix and the prefix that set that whole side apart."""
    sides = [ours, theirs]
    for _ in ("suffix", "prefix"):
        sides = [[key[::-1] for key in keys] for keys in sides]
        affixes = [os.path.commonprefix(keys) for keys in sides]
        # "patient1" against "patient2" is other data, not another name for the same.
        if len({tuple(word.isdecimal() or word for word in affix) for affix in affixes}) > 1:
            sides = [[key[len(affix) :] for key in keys] for keys, affix in zip(sides, affixes, strict=True)]
    return sides


# From strict to loose: how a name becomes a key, and whether to trim the keys.
_RULES: list[tuple[Callable[[str], Key], bool]] = [
    (lambda name: (_path(name),), False),
    (lambda name: (_stem(name),), False),
    *((lambda name, part=part: _words(part(name)), trim) for trim in (False, True) for part in (_path, _stem)),  # type: ignore[misc]
]
