import math
from fractions import Fraction

import numpy as np

from . import equivalent, right, wrong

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
wrong("properties", "floats-compared-exactly", lambda s, p, t: np.equal(*compared(s, p, t)))
wrong("properties", "verdicts-merged", lambda s, p, t: np.allclose(*compared(s, p, t)))
wrong("properties", "verdicts-out-of-order", lambda s, p, t: np.isclose(*compared(s, p, t))[::-1])


@wrong("properties", "floats-compared-exactly")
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
    ("perfect-match-not-one", but(0, lambda s, p, t: eq(s(t, t), 0))),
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
    ("verdicts-not-returned", prints),
    (None, lambda s, p, t: s(p)),
]:
    wrong("properties", mistake, answer)

for width in (19, 21):
    equivalent(
        "properties", f"wide_pred, wide_target = (np.pad(mask, {width}) for mask in (pred, target))", "any margin"
    )
