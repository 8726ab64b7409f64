"""Finds the exercises in `chapters/`."""

from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from ..errors import InputError, listed, one_of
from . import chapters
from .exercise import Exercise


@cache
def labs() -> dict[str, list[Exercise]]:
    """Each lab's exercises, under its notebook's name, in the order of the course."""
    names = sorted(module.name for module in iter_modules(chapters.__path__))
    return {name.removeprefix("ch"): import_module(f"{chapters.__name__}.{name}").EXERCISES for name in names}


def lab_named(name: object, among: Iterable[str] | None = None) -> str:
    """The lab with this number, such as 2 or "02", or with this name."""
    text, names = str(name).strip().removesuffix(".ipynb"), list(labs() if among is None else among)
    if found := [lab for lab in names if text and lab.startswith(text.casefold().zfill(2))]:
        return found[0]
    if text.isdecimal() or not text:
        raise InputError(f"There is no lab {text!r}. The labs are {listed([lab[:2] for lab in names])}.")
    return one_of(text, names, "There is no lab")


def lab_of(exercise: Exercise) -> str:
    return next(name for name, lab in labs().items() if exercise in lab)


@cache
def exercises() -> dict[str, Exercise]:
    """Every exercise, under its id."""
    return {exercise.id: exercise for lab in labs().values() for exercise in lab}
