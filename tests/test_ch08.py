"""Chapter 8: model-written answers to its exercises, and its interactive and record against hand calculation."""

import json
import math
import re
from fractions import Fraction

import numpy as np
import pytest

from glyphlab import boundary_iou, check, count_pixels, hausdorff, mask_scores
from glyphlab.data import examples
from glyphlab.viz.chapters import ch08

from .answers import equivalent, right, wrong
from .course import master, notebook, optional_sections, printed, run_master, solutions, tagged

right("trace-by-hand", np.int64(192), Fraction(960, 1344))
right("trace-by-hand", 192.0, 0.714)
wrong("trace-by-hand", "rows-for-columns", 56 * 2, 65 / 79)
wrong("trace-by-hand", "arms-counted-apart", 2 * 96 + 2 * 8, 944 / 1360)
wrong("trace-by-hand", "one-row-shift", 96, 1056 / 1248)
wrong("trace-by-hand", "fp-and-fn-together", 384, 5 / 7)
wrong("trace-by-hand", "divided-by-one-mask", 192, 960 / 1152)
wrong("trace-by-hand", None, 192, 0.9)


def drawn(*rows):
    return [[int(c == "#") for c in row] for row in rows]


right("corner-cut", drawn("####.#####", "####.#####", "#####.####", "#####.####"))
right("corner-cut", drawn("#####....#", "#....#####", "#........#", "#........#"))
wrong("corner-cut", "joined-by-sides", np.ones((4, 10)))
wrong("corner-cut", "joined-by-sides", drawn(*["####.#####"] * 3, "##########"))
wrong("corner-cut", "no-corner-contact", drawn(*["####.#####"] * 4))
wrong("corner-cut", None, drawn("####.#####", "#...#....#", "#........#", "#........#"))
wrong("corner-cut", None, np.eye(4, 10))
wrong("corner-cut", None, [[1, 0], [0, 1]])


def square(add=np.s_[:0], erase=np.s_[:0]):
    mask = np.zeros((24, 24), np.uint8)
    mask[7:17, 7:17] = mask[add] = 1
    mask[erase] = 0
    return mask


far, near = square(add=np.s_[23, 7:17]), square(add=np.s_[17, 7:17])
right("split-verdict", far, near.tolist())
wrong("split-verdict", None, near, far)
wrong("split-verdict", "bands-tie", far, far)
wrong("split-verdict", "bands-tie", square(add=np.s_[0, 10]), square(add=np.s_[6, 10]))
wrong("split-verdict", "bands-tie", square(add=np.s_[0, 10:12]), square(add=np.s_[6, 10:12]))
right("split-verdict", square(add=np.s_[0, 10:13]), square(add=np.s_[6, 10:13]))
wrong("split-verdict", "distances-tie", square(add=np.s_[6, 8:14:2]), square(add=np.s_[6, 10:13]))
wrong("split-verdict", None, far, square(add=np.s_[17, 7:12]))
wrong("split-verdict", None, square() * 0, square() * 0)
wrong("split-verdict", "same-winner", square(erase=np.s_[7, 7]), square(erase=np.s_[11, 11]))

right("millimetres", math.hypot(15 * 0.2, 8 * 0.5), Fraction(768, 1536))
wrong("millimetres", "distance-in-pixels", 17, 0.5)
wrong("millimetres", "spacing-swapped", 7.669, 0.5)
wrong("millimetres", "one-scale", 8.5, 0.5)
wrong("millimetres", "one-scale", 17 * 0.35, 0.5)
wrong("millimetres", "along-the-grid", 7, 0.5)
wrong("millimetres", "shape-as-alignment", 5, 1)
wrong("millimetres", "wrong-mirror", 5, 0.2)
wrong("millimetres", "distance-in-pixels shape-as-alignment", 17, 1)
wrong("millimetres", None, 5, 0)


def framed(mask):
    big = np.zeros((mask.shape[0] + 40, mask.shape[1] + 40))
    big[20:-20, 20:-20] = mask
    return big


def compared(s, p, t):
    return [s(t, t), s(t, p), s(framed(p), framed(t))], [1, s(p, t), s(p, t)]


right("properties", lambda s, p, t: np.isclose(*compared(s, p, t)))
right("properties", lambda s, p, t: [abs(x - y) < 1e-9 for x, y in zip(*compared(s, p, t), strict=True)])
right("properties", lambda s, p, t: tuple(map(math.isclose, *compared(s, p, t))))
wrong("properties", "scores-compared-exactly", lambda s, p, t: np.equal(*compared(s, p, t)))
wrong("properties", "verdicts-merged", lambda s, p, t: np.allclose(*compared(s, p, t)))
wrong("properties", "verdicts-out-of-order", lambda s, p, t: np.isclose(*compared(s, p, t))[::-1])


@wrong("properties", "scores-compared-exactly")
def exactly_one(s, p, t):
    return s(t, t) == 1, np.isclose(s(p, t), s(t, p)), np.isclose(s(p, t), s(framed(p), framed(t)))


@wrong("properties", "perfect-match-on-the-pair")
def perfect(s, p, t):
    return np.isclose(s(p, t), 1), np.isclose(s(p, t), s(t, p)), np.isclose(s(p, t), s(framed(p), framed(t)))


@wrong("properties", "property-cannot-fail")
def padding_thrown_away(s, p, t):
    before = s(p, t)
    np.pad(p, 20), np.pad(t, 20)
    return np.isclose(s(t, t), 1), np.isclose(before, s(t, p)), np.isclose(before, s(p, t))


@wrong("properties", "stops-at-first-failure")
def asserts(s, p, t):
    assert np.allclose(*compared(s, p, t))
    return True, True, True


def but(position, test):
    def answer(s, p, t):
        verdicts = list(np.isclose(*compared(s, p, t)))
        verdicts[position] = test(s, p, t)
        return verdicts

    return answer


def prints(s, p, t):
    print(np.isclose(*compared(s, p, t)))


def pads_first(s, p, t):
    p, t = framed(p), framed(t)
    return np.isclose(*compared(s, p, t))[:2].tolist() + [True]


def eq(x, y):
    return abs(x - y) < 1e-8


right("properties", lambda s, p, t: np.equal(*np.round(compared(s, p, t), 8)))
right("properties", but(2, lambda s, p, t: eq(s(np.pad(p, 1), np.pad(t, 1)), s(p, t))))
for mistake, answer in [
    ("perfect-match-on-the-prediction", but(0, lambda s, p, t: eq(s(p, p), 1))),
    ("masks-changed-not-swapped", but(1, lambda s, p, t: eq(s(p, t), s(np.fliplr(p), np.fliplr(t))))),
    ("symmetry-of-other-things", but(1, lambda s, p, t: eq(s(t, t), s(p, p)))),
    ("margin-not-background", but(2, lambda s, p, t: eq(s(p, t), s(1 - framed(~p), 1 - framed(~t))))),
    ("margin-on-another-pair", but(2, lambda s, p, t: eq(s(t, t), s(framed(t), framed(t))))),
    ("margin-against-another-value", but(2, lambda s, p, t: eq(1, s(framed(p), framed(t))))),
    ("one-mask-padded", but(2, lambda s, p, t: eq(s(p, t), s(framed(p), t)))),
    ("property-cannot-pass", but(2, lambda s, p, t: np.array_equal(p, framed(p)))),
    ("property-cannot-fail", pads_first),
    ("tolerance-too-wide", lambda s, p, t: np.equal(*np.round(compared(s, p, t), 2))),
    ("tolerance-too-wide", lambda s, p, t: np.isclose(*compared(s, p, t), atol=1e-3)),
    ("difference-with-its-sign", lambda s, p, t: np.subtract(*compared(s, p, t)) < 1e-6),
    ("verdict-inverted", lambda s, p, t: abs(np.subtract(*compared(s, p, t))) > 1e-6),
    ("verdicts-missing", lambda s, p, t: np.isclose(*compared(s, p, t))[:2]),
    ("scores-for-verdicts", lambda s, p, t: compared(s, p, t)[0]),
    ("verdicts-wrapped", lambda s, p, t: dict(zip("zyx", np.isclose(*compared(s, p, t)), strict=True))),
    ("nothing-returned", prints),
    (None, lambda s, p, t: s(p)),
]:
    wrong("properties", mistake, answer)


@wrong("properties", "perfect-match-on-the-pair scores-compared-exactly")
def exact_and_on_the_pair(s, p, t):
    return s(p, t) == 1, s(p, t) == s(t, p), s(p, t) == s(framed(p), framed(t))


@wrong("properties", "tolerance-too-wide verdicts-merged")
def one_rough_verdict(s, p, t):
    return np.allclose([s(t, t), s(t, p), s(framed(p), framed(t))], [1, s(p, t), s(p, t)], atol=0.01)


@wrong("properties", "scores-compared-exactly property-cannot-fail margin-not-background")
def one_slip_in_each(s, p, t):
    wide = [np.pad(mask, 20, constant_values=True) for mask in (p, t)]
    return s(t, t) == 1, eq(s(p, t), s(p, t)), eq(s(*wide), s(p, t))


@wrong("properties", "difference-with-its-sign margin-against-another-value")
def no_abs(s, p, t):
    return s(t, t) - 1 < 1e-9, s(t, p) - s(p, t) < 1e-9, s(framed(p), framed(t)) - 1 < 1e-9


for width in (19, 21):
    equivalent("properties", f"padded = [np.pad(mask, {width}) for mask in (pred, target)]", "any margin")


@pytest.mark.parametrize(("exercise", "answer"), [("trace-by-hand", (192, 0.9)), ("millimetres", (17, 0.5))])
def test_each_question_earns_its_half(exercise, answer):
    assert check(exercise, *answer).share == 0.5


@pytest.mark.parametrize("width", [1, 2, 20, 100])
@pytest.mark.parametrize("form", [tuple, list, np.array])
def test_properties_takes_any_margin_and_any_row_of_bools(width, form):
    def answer(s, p, t):
        return form(np.isclose([s(t, t), s(t, p), s(np.pad(p, width), np.pad(t, width))], [1, s(p, t), s(p, t)]))

    assert check("properties", answer).passed


def measures(missing, distance):
    alt = ch08.wrong_pixels().draw(missing=missing, distance=distance).alt
    assert "TP 174, FP 6, FN 6" in alt
    return {name: float(value) for name, value in re.findall(r"measure (.*?), value (\d+(?:\.\d+)?)", alt)}


@pytest.mark.parametrize(
    ("missing", "pieces"),
    [("along the edge", (1, 1)), ("in a hole", (1, 1)), ("in a straight cut", (2, 2)), ("in a diagonal cut", (2, 1))],
)
def test_pieces_change_and_iou_does_not(missing, pieces):
    for distance, loose in ((1, 0), (2, 1), (14, 1)):
        shown = measures(missing, distance)
        assert shown["IoU"] == round(174 / 186, 3)
        assert (shown["pieces, 4 neighbours"] - loose, shown["pieces, 8 neighbours"] - loose) == pieces


def test_distance_matters_to_hausdorff_and_the_larger_hd95_only():
    for distance in (5, 14):
        shown = measures("along the edge", distance)
        assert (shown["Hausdorff"], shown["HD95, larger"], shown["HD95, joined"]) == (distance, distance, 1)
        # The target's band has 68 pixels. The notch takes 6 and uncovers 8, and 6 lie outside.
        assert shown["Boundary IoU, d = 1"] == round(62 / 82, 3)
    assert measures("along the edge", 1)["Boundary IoU, d = 1"] == round(58 / 82, 3)


def test_outline_measures_do_not_condemn_the_cut():
    hole, cut = measures("in a hole", 1), measures("in a straight cut", 1)
    assert hole["Hausdorff"] == cut["Hausdorff"] == 2
    assert (hole["Boundary IoU, d = 1"], cut["Boundary IoU, d = 1"]) == (round(64 / 88, 3), round(62 / 82, 3))


def test_the_line_is_the_hausdorff_distance():
    assert f"{7 * np.sqrt(2):.4f} pixels" in ch08.farthest(*examples.stray_blob()).alt


def test_the_printed_record():
    cell = next(c for c in notebook("solutions", "08_what_overlap_misses").cells if c.source.startswith("shown ="))
    lines = printed(cell).replace("\n  ", " ").splitlines()
    record = {key: json.loads(value) for key, value in (line.split(": ", 1) for line in lines)}
    assert record["target_sha256"] == "a9acd6c8e0ceeacfb0b7c0aabb0fc278aaf077e315511a673b65447c3bfd0cc0"
    assert record["versions"] == ["python", "glyphlab", "numpy", "scipy"]
    assert [record[case]["pieces"] for case in ("shifted", "broken", "blank", "both-empty")] == [1, 2, 0, 0]
    assert record["both-empty"]["iou"] is None


LAB = "08_what_overlap_misses"


def test_the_quoted_scikit_learn_calls_give_the_quoted_values_and_ours():
    (code,) = re.findall(r"```python\n(from sklearn.*?)```", "".join(cell.source for cell in master(LAB).cells), re.S)
    names = dict(solutions(LAB)["trace-by-hand"][1])
    exec(code, names)
    quoted = re.findall(r"^(.*)  # ([\d.]+)$", code, re.M)
    values = [eval(call, names) for call, _ in quoted]
    assert [f"{value:.4f}" for value in values] == [digits for _, digits in quoted]
    ours = mask_scores(*examples.board_trace("broken"))
    assert values == pytest.approx([71 / 72, 142 / 143], abs=1e-12) == [ours["iou"], ours["dice"]]


def test_a_hollow_square_is_perfect_to_the_outline_measures():
    names = solutions(LAB)["split-verdict"][1]
    pair = names["hollow"], names["filled"]
    assert count_pixels(*pair).iou == pytest.approx(56 / 225, abs=1e-12)
    assert (boundary_iou(*pair, width=1), hausdorff(*pair)) == (1, 0)


def test_the_right_guess_is_the_narrowest_gap_that_scores_below_the_shift():
    shifted, trace = examples.board_trace("shifted")
    cut = np.array([trace] * 60)
    for gap, mask in enumerate(cut):
        mask[:, 30 : 30 + gap] = False
    below = count_pixels(cut, np.broadcast_to(trace, cut.shape)).iou < count_pixels(shifted, trace).iou
    assert below.argmax() == 26 and "- [x] 26 pixels" in tagged(LAB, "guess")[0].source


@pytest.mark.parametrize("section", ["8.6", "8.7", "8.8"])
def test_an_optional_section_needs_only_the_core(section):
    assert optional_sections(LAB) == {"8.6", "8.7", "8.8"}
    run_master(LAB, optional_sections(LAB) - {section})
