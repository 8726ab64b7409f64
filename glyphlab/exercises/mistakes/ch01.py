"""Wrong ways from a mask to a set and back, for chapter 1."""

from collections.abc import Callable, Iterable
from itertools import product
from typing import Any

import numpy as np

from ..feedback import Mistake
from ..functions import Function
from ..shared_mistakes import NOTHING_RETURNED

Pixels = set[tuple[int, int]]
Shape = tuple[int, int]

ROW_COLUMN_SWAPPED = Mistake(
    "row-column-swapped",
    "You treat an address as (column, row), like (x, y) on a graph. That mirrors the mask in its diagonal.",
    "1.1",
)
FROM_ONE = Mistake(
    "counted-from-one",
    "Every pixel is one step away from its place, as when rows or columns are numbered from 1.",
    "1.1",
)
BACKGROUND = Mistake(
    "background-for-foreground",
    "You have foreground and background the wrong way round: your result holds just the pixels that it should not.",
    "1.1",
)
EVERY_PIXEL = Mistake("every-pixel", "You collect every address in the grid, whatever the mask holds there.", "1.1")
NOT_A_SET = Mistake(
    "not-a-set",
    "Your addresses are right, but they are in a list, an array or a dict. Those are not sets, and `&` does not "
    "find what two of them share.",
    "1.1",
)
AXES_APART = Mistake(
    "rows-and-columns-apart",
    "You return row numbers or column numbers on their own. A pixel's address is one of each, kept together.",
    "1.1",
)
SQUARE_ONLY = Mistake(
    "square-only",
    "You use one length for both the height and the width, which works only while the mask is square.",
    "1.1",
)
WHOLE_ROWS = Mistake(
    "whole-rows",
    "You switch on whole rows. NumPy reads one number, a list or a slice in square brackets as a choice of rows, "
    "not as the address of a pixel.",
    "1.1",
)
SHARED_ROWS = Mistake(
    "whole-columns",
    "You switch on whole columns. That happens when the row is ignored, or with `[[0] * width] * height`, "
    "whose rows are all the same list.",
    "1.1",
)
ONE_PIXEL_ONLY = Mistake(
    "one-pixel-only",
    "Only one pixel of the set reaches your mask, as when a function returns, or starts a new mask, inside its loop.",
    "1.1",
)
EMPTY_SET = Mistake(
    "empty-set-forgotten",
    "Your function is right until there is no foreground. That case needs no special answer: a blank mask "
    "and the empty set, `set()`, stand for each other.",
    "1.1",
)
FLAT = Mistake(
    "flat-positions",
    "You number the pixels along one long line, as if the rows were laid end to end. That loses the grid.",
    "1.1",
)
WRONG_STRIDE = Mistake(
    "wrong-row-length",
    "You convert between an address and a position along one long line, but not by the length of a row, so "
    "pixels land in the wrong place.",
    "1.1",
)
VALUES = Mistake(
    "values-for-addresses",
    "You return what the mask holds, its True and False values, and not where it holds them.",
    "1.1",
)
SIZE = Mistake("size-for-set", "That is the number of foreground pixels. It does not say which they are.", "1.1")
STOPS_EARLY = Mistake(
    "part-of-the-scan",
    "You keep only the first or the last part of what your loop should find, as when a `return`, a `break` or "
    "a fresh start stands inside it.",
    "1.1",
)
EDGE_SKIPPED = Mistake(
    "edge-skipped",
    "You never visit the first or the last row or column. `range(n)` starts at 0 and already stops before n.",
    "1.1",
)
BAD_INDEX = Mistake(
    "index-never-fits",
    "On every input, your function uses an index that does not fit: one past the end, one axis too many, or "
    "something that is no whole number, such as a set.",
    "1.1",
)
SIDES_SWAPPED = Mistake(
    "height-width-swapped", "You read the shape as (width, height). Only a square mask hides that.", "1.1"
)
CROSSED = Mistake(
    "rows-and-columns-crossed",
    "You combine the row of one pixel with the columns of others, so you get blocks or stripes, not single pixels.",
    "1.1",
)
DIAGONAL = Mistake(
    "diagonal-only", "Your row and column advance together, as in a `zip`, so you visit only the diagonal.", "1.1"
)
NOTHING_KEPT = Mistake(
    "always-empty",
    "Your result is empty whatever the input. Either a test never holds (`is True` never does for a NumPy "
    "value), or a line works something out without storing it.",
    "1.1",
)
NOT_A_TUPLE = Mistake(
    "address-not-a-tuple",
    "Your function cannot put an address into the set as a pair of numbers. A set takes one item at a time, and "
    "a list, an array, a set or a string does not serve as that pair.",
    "1.1",
)
NOT_BOOL = Mistake(
    "not-bool",
    "The right pixels are on, but your mask holds numbers, not True and False. `~` and `mask[other_mask]` do "
    "something else with numbers, or fail.",
    "1.1",
)
SHAPE_IGNORED = Mistake(
    "shape-ignored",
    "You size the mask from the pixels. The set does not record how much background lies beyond them.",
    "1.1",
)
WRONG_SIZE = Mistake(
    "size-off-by-one",
    "Your mask is one too large or too small each way. A shape counts rows and columns; it is not the last address.",
    "1.1",
)
NO_SUCH_METHOD = Mistake(
    "not-a-sets-method",
    "Your function fails as soon as it has a pixel to store, by calling a method that the container lacks. "
    "`{}` is an empty dict, not a set, and lists and sets grow by different methods.",
    "1.1",
)
SLICED = Mistake(
    "slice-for-address",
    "You switch on a block that starts or ends at each pixel. A colon in square brackets makes a range.",
    "1.1",
)
ALL_ON = Mistake("all-foreground", "Your mask is foreground everywhere, whatever the set holds.", "1.1")


def to_set(mask: np.ndarray) -> Pixels:
    return {(row, col) for row, col in np.argwhere(mask).tolist()}


def to_mask(pixels: Pixels, shape: Shape) -> np.ndarray:
    mask = np.zeros(shape, bool)
    for pixel in pixels:
        mask[pixel] = True
    return mask


def _raising(error: type[Exception]) -> Function:
    def fail(*_: Any) -> None:
        raise error

    return fail


def _when_empty(function: Function, *results: Function) -> list[Function]:
    """`function`, with each of these in its place where there is no foreground."""

    def variant(result: Function) -> Function:
        def answer(given: Any, *shape: Shape) -> Any:
            return function(given, *shape) if (given if shape else given.any()) else result(*shape)

        return answer

    return [variant(result) for result in results]


def returns_nothing(*args: Any) -> None:
    """The checker would take an empty body for a blank answer."""
    del args


def _blank(shape: Shape) -> np.ndarray:
    return np.zeros(shape, bool)


_FAILURES = [returns_nothing, *map(_raising, (ValueError, IndexError, TypeError, UnboundLocalError))]
_STEPS = [(1, 1), (1, 0), (0, 1), (-1, -1)]
# The rows and columns that a loop visits, from the height and the width.
_SCANS: dict[Mistake, list[Callable[[int, int], Iterable[tuple[int, int]]]]] = {
    SQUARE_ONLY: [lambda h, w: product(range(h), range(h)), lambda h, w: product(range(w), range(w))],
    SIDES_SWAPPED: [lambda h, w: product(range(w), range(h))],
    DIAGONAL: [lambda h, w: zip(range(h), range(w), strict=False)],
    EDGE_SKIPPED: [
        lambda h, w: product(range(h - 1), range(w - 1)),
        lambda h, w: product(range(h - 1), range(w)),
        lambda h, w: product(range(h), range(w - 1)),
        lambda h, w: product(range(1, h), range(1, w)),
        lambda h, w: product(range(1, h), range(w)),
        lambda h, w: product(range(h), range(1, w)),
        lambda h, w: product(range(1, h - 1), range(1, w - 1)),
    ],
    STOPS_EARLY: [
        lambda h, w: product([0], range(w)),
        lambda h, w: product([h - 1], range(w)),
        lambda h, w: product(range(h), [0]),
        lambda h, w: product(range(h), [w - 1]),
        lambda h, w: [(0, 0)],
        lambda h, w: [(h - 1, w - 1)],
    ],
}


def _scanning(scan: Function) -> Function:
    return lambda mask: {pixel for pixel in scan(*mask.shape) if mask[pixel]}


def _addressed(address: Function) -> Function:
    return lambda mask: {address(row, col) for row, col in to_set(mask)}


def _shifted(down: int, across: int) -> Function:
    return lambda row, col: (row + down, col + across)


def _one_a_row(pick: Function) -> Function:
    return lambda mask: {(row, pick(np.flatnonzero(line))) for row, line in enumerate(mask) if line.any()}


def _wrong_sets() -> dict[Mistake, list[Function]]:
    table: dict[Mistake, list[Function]] = {
        ROW_COLUMN_SWAPPED: [
            lambda m: to_set(m.T),
            lambda m: {(r, c) for r, c in np.ndindex(m.shape) if m[c, r]},
        ],
        FROM_ONE: [_addressed(_shifted(*step)) for step in _STEPS],
        BACKGROUND: [lambda m: to_set(~m)],
        EVERY_PIXEL: [lambda m: set(np.ndindex(m.shape))],
        NOT_A_SET: [
            np.argwhere,
            lambda m: list(to_set(m)),
            lambda m: np.argwhere(m.T)[:, ::-1],
            lambda m: dict.fromkeys(to_set(m), True),
            lambda m: dict.fromkeys(to_set(m)),
        ],
        AXES_APART: [
            np.nonzero,
            lambda m: {tuple(axis) for axis in np.nonzero(m)},
            lambda m: [set(axis) for axis in np.nonzero(m)],
            lambda m: set(np.argwhere(m).flat),
            lambda m: set(np.nonzero(m)[0]),
            lambda m: set(np.nonzero(m)[1]),
            lambda m: {(row,) for row in np.nonzero(m)[0]},
        ],
        FLAT: [np.flatnonzero, lambda m: set(np.flatnonzero(m))],
        WRONG_STRIDE: [lambda m: {divmod(k, len(m)) for k in np.flatnonzero(m)}],
        VALUES: [np.copy, lambda m: m[m], lambda m: set(m[m]), lambda m: set(m.flat), lambda m: set(map(tuple, m))],
        SIZE: [np.count_nonzero],
        STOPS_EARLY: [
            _one_a_row(min),
            _one_a_row(max),
            lambda m: to_set(m & (m.any(axis=1).cumsum() == 1)[:, None]),
            lambda m: to_set(np.logical_and.accumulate(m, axis=1)),
            *_when_empty(lambda m: {min(to_set(m))}, set, *_FAILURES),
            *_when_empty(lambda m: {max(to_set(m))}, set, *_FAILURES),
            *_when_empty(lambda m: min(to_set(m)), set, returns_nothing),
        ],
        CROSSED: [lambda m: set(product(*np.nonzero(m)))],
        NOTHING_KEPT: [lambda m: set()],
        NO_SUCH_METHOD: _when_empty(_raising(AttributeError), set, dict, list),
        NOT_A_TUPLE: [
            lambda m: set(np.argwhere(m)),
            _addressed(lambda r, c: frozenset({r, c})),
            *(_addressed(form.format) for form in ("({}, {})", "({},{})", "{},{}", "{}, {}")),
        ],
        EMPTY_SET: _when_empty(to_set, dict, list, *_FAILURES),
        BAD_INDEX: [_raising(IndexError)],
        NOTHING_RETURNED: [returns_nothing],
    }
    return table | {slip: [*table.get(slip, []), *map(_scanning, scans)] for slip, scans in _SCANS.items()}


def _painting(index: Function = lambda r, c: (r, c), size: Function = lambda h, w: (h, w)) -> Function:
    """Switches on `index(row, col)` for each pixel, in a blank mask of shape `size(height, width)`."""

    def paint(pixels: Pixels, shape: Shape) -> np.ndarray:
        mask = _blank(size(*shape))
        for pixel in pixels:
            mask[index(*pixel)] = True
        return mask

    return paint


def _testing(size: Function) -> Function:
    """Asks of each address in a grid of shape `size(height, width)` whether it is in the set."""
    return lambda pixels, shape: to_mask(pixels & set(np.ndindex(size(*shape))), size(*shape))


def _visiting(scan: Function) -> Function:
    return lambda pixels, shape: to_mask(pixels & set(scan(*shape)), shape)


def _along_a_line(position: Function) -> Function:
    def paint(pixels: Pixels, shape: Shape) -> np.ndarray:
        mask = _blank(shape)
        mask.put([position(*pixel, *shape) for pixel in pixels], True)
        return mask

    return paint


def _as_numbers(function: Function) -> Function:
    return lambda pixels, shape: None if (mask := function(pixels, shape)) is None else mask.astype(int)


def _wrong_masks() -> dict[Mistake, list[Function]]:
    def sized(*sizes: Function) -> list[Function]:
        return [way(size=size) for size in sizes for way in (_painting, _testing)]

    def fitted(pixels: Pixels, shape: Shape) -> np.ndarray:
        return to_mask(pixels, tuple(np.max(list(pixels), axis=0) + 1))

    def crossed(pixels: Pixels, shape: Shape) -> np.ndarray:
        mask = to_mask(pixels, shape)
        return np.outer(mask.any(axis=1), mask.any(axis=0))

    def boxed(pixels: Pixels, shape: Shape) -> np.ndarray:
        rows, cols = zip(*pixels, strict=True)
        return to_mask(set(product(range(min(rows), max(rows) + 1), range(min(cols), max(cols) + 1))), shape)

    def fragile(function: Function) -> list[Function]:
        return _when_empty(function, _blank, *_FAILURES)

    by_row, by_column = _painting(lambda r, c: r), _painting(lambda r, c: np.s_[:, c])
    table: dict[Mistake, list[Function]] = {
        ROW_COLUMN_SWAPPED: [
            *fragile(_painting(lambda r, c: (c, r))),
            lambda p, s: to_mask(p, s).T,
            lambda p, s: _testing(lambda h, w: (h, w))({(c, r) for r, c in p}, s),
        ],
        FROM_ONE: [
            *(_painting(_shifted(sign * down, sign * across)) for down, across in _STEPS[:3] for sign in (1, -1)),
            lambda p, s: _testing(lambda h, w: (h, w))({(r - 1, c - 1) for r, c in p}, s),
        ],
        BACKGROUND: [lambda p, s: ~to_mask(p, s)],
        SIDES_SWAPPED: sized(lambda h, w: (w, h)),
        SQUARE_ONLY: sized(lambda h, w: (h, h), lambda h, w: (w, w), lambda h, w: (max(h, w),) * 2),
        WRONG_SIZE: sized(lambda h, w: (h + 1, w + 1), lambda h, w: (h - 1, w - 1)),
        SHAPE_IGNORED: [*fragile(fitted), *_when_empty(fitted, lambda s: _blank((0, 0)), lambda s: _blank((1, 1)))],
        EDGE_SKIPPED: [_visiting(scan) for scan in _SCANS[EDGE_SKIPPED]],
        STOPS_EARLY: [_visiting(scan) for scan in _SCANS[STOPS_EARLY]],
        WHOLE_ROWS: [*fragile(_painting(lambda r, c: [r, c])), by_row, _painting(slice)],
        SHARED_ROWS: [by_column],
        SLICED: [
            _painting(lambda r, c: np.s_[:r, :c]),
            _painting(lambda r, c: np.s_[r:, c:]),
            _painting(lambda r, c: np.s_[: r + 1, : c + 1]),
        ],
        CROSSED: [*fragile(crossed), *fragile(boxed), lambda p, s: by_row(p, s) | by_column(p, s)],
        FLAT: [lambda p, s: to_mask(p, s).ravel()],
        WRONG_STRIDE: [
            _along_a_line(lambda r, c, h, w: r * h + c),
            _along_a_line(lambda r, c, h, w: c * h + r),
            _along_a_line(lambda r, c, h, w: r * c),
            _along_a_line(lambda r, c, h, w: r + c),
            _along_a_line(lambda r, c, h, w: [r, c]),
        ],
        ONE_PIXEL_ONLY: [
            *fragile(lambda p, s: to_mask({next(iter(p))}, s)),
            *fragile(lambda p, s: to_mask({list(p)[-1]}, s)),
        ],
        NOTHING_KEPT: [lambda p, s: _blank(s)],
        ALL_ON: [lambda p, s: ~_blank(s)],
        EMPTY_SET: _when_empty(to_mask, lambda s: ~_blank(s), lambda s: np.zeros(0, bool), *_FAILURES),
    }
    # A mask of numbers with the wrong pixels on is told about the pixels first.
    return {
        **{slip: [*variants, *map(_as_numbers, variants)] for slip, variants in table.items()},
        NOT_BOOL: [_as_numbers(to_mask), lambda p, s: 255 * to_mask(p, s), *_when_empty(to_mask, np.zeros)],
        BAD_INDEX: [_raising(IndexError)],
        NOTHING_RETURNED: [returns_nothing],
    }


WRONG_SETS = _wrong_sets()
WRONG_MASKS = _wrong_masks()
