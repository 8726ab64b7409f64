"""Finds mask files and pairs them by name, never by order."""

import glob
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence

from ..errors import InputError, listed

SUFFIX = re.compile(r"\.(png|tiff?|gif|bmp|p[bgpn]m|jpe?g|npy|nii|nii\.gz)$", re.I)
MAX_FILES = 1_000_000

_ROLE = re.compile(
    r"(?<![^\W\d_])(pred(ict(ion|ed))?s?|outputs?|results?|probs?|masks?|labels?|gt|ground|truth|true|targets?"
    r"|seg(mentations?)?|ann(otations?)?|valid|fov|roi|(manual|observer|rater)\d?)(?![^\W\d_])"
)

Key = tuple[str, ...]


def find(source: str) -> dict[str, str]:
    """The mask files of a file, a folder or a glob: each path, with its name below the common folder."""
    source = os.path.expanduser(source)
    if os.path.isfile(source):
        if not SUFFIX.search(source):
            raise InputError(f"{source} is not a PNG, TIFF, GIF, BMP, PPM, JPEG, .npy or NIfTI file.")
        return {source: os.path.basename(source)}
    folders = [source] if os.path.isdir(source) else glob.glob(source, recursive=True)
    paths = set()
    for match in folders:
        below = glob.iglob(os.path.join(glob.escape(match), "**"), recursive=True)
        for path in below if os.path.isdir(match) else [match]:
            if SUFFIX.search(path) and "__MACOSX" not in path and not os.path.isdir(path):
                paths.add(os.path.normpath(path))
            if len(paths) > MAX_FILES:
                raise InputError(f"{source} holds more than {MAX_FILES:,} mask files, which is the limit.")
    if not paths:
        raise InputError(f"Found no mask files in {source}. Give a file, a folder, or a glob in quotes.")
    root = os.path.normpath(source) if os.path.isdir(source) else os.path.commonpath(map(os.path.dirname, paths))
    start = 0 if root in ("", ".") else len(os.path.join(root, ""))
    return {path: path[start:].replace(os.sep, "/") for path in sorted(paths)}


def match(targets: dict[str, str], others: dict[str, str], role: str) -> list[str]:
    """For each target in order, its one partner among `others`. Anything unpaired is an error."""
    attempts = []
    for keys in (_paths, _stems, _without_roles(_paths), _without_roles(_stems), _cores(_paths), _cores(_stems)):
        # Once some names agree as they are, a looser rule could only pair the others wrongly.
        if len(attempts) == 4 and any(shared for shared, *_ in attempts):
            break
        wanted, offered = _grouped(targets, keys), _grouped(others, keys)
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


Keys = Callable[[Sequence[str]], list[Key]]


def _grouped(files: dict[str, str], keys: Keys) -> dict[Key, list[str]]:
    groups = defaultdict(list)
    for path, key in zip(files, keys(list(files.values())), strict=True):
        groups[key].append(path)
    return groups


def _paths(names: Sequence[str]) -> list[Key]:
    return [(unicodedata.normalize("NFC", SUFFIX.sub("", SUFFIX.sub("", name))).casefold(),) for name in names]


def _stems(names: Sequence[str]) -> list[Key]:
    return _paths([name.rpartition("/")[2] for name in names])


def _words(text: str) -> Key:
    return tuple(str(int(word)) if word.isdecimal() else word for word in re.findall(r"\d+|[^\W\d_]+", text))


def _without_roles(keys: Keys) -> Keys:
    """Words and numbers, less those such as "pred" and "mask" that only say which side a file is on."""
    return lambda names: [_words(_ROLE.sub(" ", text)) for (text,) in keys(names)]


def _cores(keys: Keys) -> Keys:
    """Words and numbers, less the prefix and the suffix that all names on this side share."""

    def cores(names: Sequence[str]) -> list[Key]:
        words = [_words(text) for (text,) in keys(names)]
        for _ in ("prefix", "suffix"):
            shared = len(os.path.commonprefix(words))  # type: ignore[arg-type]
            words = [key[shared:][::-1] for key in words]
        return words

    return cores
