"""What the user says about the files: the options of `evaluate`, and the classes file."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError, listed

MAX_CLASSES = 1024
KEYS = ("classes", "void", "pred", "target", "regions")

Value = int | str  # an id, a grey level or "#rrggbb"
Values = tuple[Value, ...]


@dataclass(frozen=True)
class Classes:
    """A classes file. `pred` and `target` give each name the values that stand for it on that side."""

    ids: dict[str, Value]
    pred: dict[str, Values]
    target: dict[str, Values]
    pred_void: Values
    target_void: Values
    regions: dict[str, tuple[str, ...]]
    by_side: bool  # the file has [pred] or [target]


@dataclass(frozen=True)
class Options:
    """The options of `evaluate` that bear on reading."""

    threshold: float | None
    target_threshold: float | None
    binary: bool
    labels: bool
    ignore: Values
    background: Value | None
    classes: Classes | None
    resize: bool
    volume: bool


def values(given: Any, what: str) -> Values:
    """One value or a list of them, as typed."""
    words = [str(value).strip().lower() for value in np.ravel(np.array(() if given is None else given, object))]
    for word in words:
        if not re.fullmatch(r"-?\d{1,20}|#[0-9a-f]{6}", word):
            raise InputError(f"{what} takes a whole number or a colour such as '#e0e0c0', not {word!r}.")
    return tuple(word if word.startswith("#") else int(word) for word in words)


def read_classes(source: Any) -> Classes:
    """From a TOML file, a dict with the same content, or what its `classes` key would hold."""
    is_file = isinstance(source, str | os.PathLike)
    try:
        if is_file:
            source = tomllib.loads(Path(name := source).expanduser().read_text(encoding="utf-8-sig"))
        return _parsed(
            source if is_file or (isinstance(source, Mapping) and "classes" in source) else {KEYS[0]: source}
        )
    except (ValueError, OSError, RecursionError) as error:
        raise InputError(f"{name if is_file else 'classes'}: {getattr(error, 'strerror', None) or error}") from None


def _parsed(table: Mapping[str, Any]) -> Classes:
    table = _keyed(table, KEYS, "The file")
    declared = table.get("classes")
    if isinstance(declared, int | np.integer):
        declared = range(min(declared, MAX_CLASSES + 1))
    if isinstance(declared, Mapping):
        pairs = list(declared.items())
    elif isinstance(declared, list | tuple | range):  # names take their positions as ids
        pairs = [(name, k if isinstance(name, str) else name) for k, name in enumerate(declared)]
    else:
        raise InputError('It needs a line such as classes = ["background", "cat", "dog"], or classes = 3.')
    shared = {str(name): values(given, f"The class {name}") for name, given in pairs}
    names = {name.casefold() for name in shared} - {"void"}
    if not 2 <= len(names) == len(pairs) <= MAX_CLASSES or not all(shared.values()):
        raise InputError(f"It must give 2 to {MAX_CLASSES:,} classes with different names. Void has a key of its own.")
    _refuse_shared_values(shared, "classes")

    sides = []
    for side in ("pred", "target"):
        own = _keyed(table.get(side, {}), (*shared, "void"), f"[{side}]")
        void = values(own.pop("void", table.get("void")), "void")
        sides.append((shared | {name: values(given, f"[{side}] {name}") for name, given in own.items()}, void))
        _refuse_shared_values(sides[-1][0], f"[{side}]")

    name_of = {str(value): name for name in shared for value in shared[name]} | {n.casefold(): n for n in shared}
    regions = {}
    for region, members in _table(table.get("regions", {}), "[regions]").items():
        words = [str(member).casefold() for member in (members if isinstance(members, list | tuple) else [members])]
        if not words or set(words) - set(name_of):
            raise InputError(f"The region {region} must list some of the classes: {listed(list(shared))}.")
        regions[str(region)] = tuple(name_of[word] for word in words)
    (pred, pred_void), (target, target_void) = sides
    ids = {name: given[0] for name, given in shared.items()}
    return Classes(ids, pred, target, pred_void, target_void, regions, by_side="pred" in table or "target" in table)


def _table(table: Any, where: str) -> Mapping[str, Any]:
    if not isinstance(table, Mapping):
        raise InputError(f"{where} must be a table, with one line for each name.")
    return table


def _keyed(table: Any, allowed: tuple[str, ...], where: str) -> dict[str, Any]:
    """The table with its keys spelt as in `allowed`, whatever their letter case."""
    spelt = {key.casefold(): key for key in allowed}
    for key in _table(table, where):
        if str(key).casefold() not in spelt:
            raise InputError(f"{where} has the key {key!r}, which is not one of: {listed(allowed)}.")
    return {spelt[str(key).casefold()]: value for key, value in table.items()}


def _refuse_shared_values(classes: dict[str, Values], where: str) -> None:
    owners: dict[Value, str] = {}
    for name, given in classes.items():
        for value in given:
            if owners.setdefault(value, name) != name:
                raise InputError(f"In {where}, {value} stands for both {owners[value]} and {name}. Give each its own.")
