"""A generated class of lab 10, in which some students copy. All that it writes is model-written."""

# ruff: noqa: E501

import random
import re
from functools import cache

from examples.submissions import LAB, solved_cells
from glyphlab.course.reading import Cell, template
from glyphlab.grading.copies import SOLUTIONS, Work

# Everybody makes the same points in the same order, from one stock of phrases: one choice from each ‹…›.
PHRASES = {
    "F2-proof": """
‹Since|Because|As|Given that› `a + b > 0`, ‹both denominators are positive|the union is not empty|we never divide by zero|both scores are defined›.
‹We subtract|Subtracting|Let us compare|I take the difference of› ‹the two scores|the fractions|the two definitions› ‹and get|to find|which gives|and simplify to› `D - J = i(a + b - 2i)/((a + b)(a + b - i))`.
‹The overlap|The intersection|The shared part› ‹cannot exceed|is no larger than|is contained in|fits inside› ‹either mask|both masks|each of the sets›, ‹so|hence|therefore|and thus› ‹the numerator|the top|every factor› ‹is non-negative|is at least zero|cannot be negative›.
‹Equality holds|The scores are equal|The gap vanishes|The two agree› ‹exactly when|if and only if|precisely if› ‹one factor is zero|the numerator is zero|the product vanishes›, ‹that is|which means|in other words› `i = 0` or `a = b = i`.
‹Conversely|For the other direction|Going backwards|On the other hand›, ‹these two cases|those values|such masks› ‹give equal scores|make both scores the same|clearly yield equality›.""",
    "F4-fault": """
‹The function|Your code|This evaluator|The routine› ‹never thresholds|does not binarize|forgets to cut|skips rounding› ‹the probabilities|the sigmoid outputs|its input|the predictions›.
‹So it|Therefore it|As a result it|It thus› ‹computes|returns|reports|gives› ‹a soft score|a soft IoU|a fuzzy overlap|a weighted ratio› ‹that depends on confidence|instead of counting pixels|which punishes doubt|and not a ratio of areas›.
‹It also fails|It breaks too|There is also a problem|Another bug appears› ‹when both masks are empty|on an empty pair|if there is no foreground|for two blank masks›, ‹because|since|as› ‹it divides by zero|the union is zero|the ratio is undefined› ‹and the mean becomes NaN|and we get NaN|which ruins the average›.""",
    "F5-protocol": """
‹The unit is|I resample|My unit of observation is|We treat as independent› ‹the scene|one scene|a whole scene›, ‹because|since|as› ‹its two views|the two images|both pictures› ‹are correlated|are not independent|show the same glyph|look alike›.
‹Each scene gets|The statistic is|I compute|Its score is› ‹the mean IoU|the average IoU|the averaged overlap› ‹of its views|over both images|across the pair›, ‹with a threshold of|cutting at|thresholded at› 0.5, ‹and empty pairs count as|with empty masks scoring|where nothing against nothing is› 1.
‹I drew|We use|There are|The bootstrap has› 20,000 ‹replicates|resamples|draws›, ‹sampled with replacement|picked with repetition|redrawn at random› ‹within each class|per stratum|class by class›, ‹with seed|using seed|seeded by› 0.
‹The result is|I obtain|We find|The segmenter reaches› 0.66, ‹while the baseline|whereas always blank|and predicting nothing› ‹scores|only gets|stays at› 0.
‹The interval|This range|Our error bar› ‹reflects|captures|only describes|accounts for› ‹the sampling of scenes|which scenes were drawn|test set noise›, ‹but not|and ignores|rather than› ‹domain shift|wrong labels|the choice of threshold|other kinds of data›.""",
}
CODE = """
f1_iou = ‹6 / 12|0.5|1 / 2|6 / (10 + 8 - 6)›
f1_dice = ‹12 / 18|2 / 3|0.667|2 * 6 / (10 + 8)›
f1_converted = ‹2 * f1_iou / (1 + f1_iou)|2 / 3|2 * 0.5 / 1.5›
---
def dice_iou_multi(pred, target):
    # ‹check the input|shapes first|one score for each class›
    if ‹pred.shape != target.shape or pred.ndim != 4|pred.ndim != 4 or pred.shape != target.shape|not (len(pred.shape) == 4 and pred.shape == target.shape)›:
        raise ValueError("‹bad shapes|need two equal stacks›")
    both = ‹(pred & target)|np.logical_and(pred, target)|(pred * target)|np.minimum(pred, target)›.sum(‹axis=(2, 3)|axis=(-2, -1)|(2, 3)›)
    either = ‹(pred + target > 0).sum(axis=(2, 3))|np.logical_or(pred, target).sum((-1, -2))|np.count_nonzero(pred + target, axis=(2, 3))›
    table = ‹np.where(either == 0, 1.0, both / np.maximum(either, 1))|np.divide(both, either, out=np.ones(both.shape), where=either > 0)|np.nan_to_num(both / either, nan=1)›
    return ‹table.mean(axis=0), table.mean()|np.mean(table, 0), float(np.mean(table))|table.sum(0) / len(table), table.mean()›
---
def iou_fixed(pred, target):
    hard = ‹pred > 0.5|binarize(pred, 0.5)|(pred > 0.5).astype(np.uint8)|np.where(pred > 0.5, 1, 0)›
    return ‹binary_mask_metrics(hard, target)[0].mean()|dice_iou_multi(hard, target)[1]|float(np.mean(binary_mask_metrics(hard, target)[0]))›
---
def bootstrap_means(values, scenes, strata, replicates, rng):
    total = ‹0|np.zeros(replicates)›
    for group in ‹np.unique(strata)|set(strata)|sorted(set(strata.tolist()))›:
        ids = ‹np.unique(scenes[strata == group])|set(scenes[strata == group])|{one for one, at in zip(scenes, strata) if at == group}›
        pool = ‹np.array([values[scenes == one].mean() for one in ids])|np.asarray([np.mean(values[one == scenes]) for one in ids])|np.fromiter((sum(values[scenes == one]) / 2 for one in ids), float)›
        total += ‹rng.choice(pool, (replicates, len(pool)))|pool[rng.integers(len(pool), size=(replicates, len(pool)))]|rng.choice(pool, size=(replicates, pool.size), replace=True)›.sum(‹1|axis=1|axis=-1›)
    return total / ‹len(set(scenes))|(len(values) / 2)|np.unique(scenes).size›
"""
SCRATCH = """‹print|display|repr›(‹np.round|np.sort|np.unique|np.cumsum|np.diff|np.ravel›(‹test.classes|segmented|three[0]|outputs|truth›[‹:|::|-|1:›‹2|3|4|5|6|7›]‹.sum()|.max()|.T|.std()|.copy()› ‹+|*|-|/› N))"""


def drawn(stock, rng):
    return re.sub("‹(.*?)›", lambda choices: rng.choice(choices[1].split("|")), stock.strip())


@cache
def vocabulary():
    return re.findall(r"[a-z]{2,}", " ".join(PHRASES.values()))


def independent(rng, own_words=True):
    """Stock phrases and, with `own_words`, a remark in each answer and some scratch code."""
    answers = {question: drawn(stock, rng) for question, stock in PHRASES.items()}
    code = drawn(CODE, rng).split("\n---\n")
    if own_words:
        for question, text in answers.items():
            remarks = (" ".join(rng.choices(vocabulary(), k=rng.randint(9, 14))) for _ in range(2))
            answers[question] = ".\n".join([text[:-1], *remarks]) + "."
        code += [drawn(SCRATCH, rng).replace("N", str(rng.randrange(1000))) for _ in range(2)]
    lesson = [Cell(cell.cell_type, cell.source) for cell in template(LAB).cells if "answer" not in cell.metadata]
    return Work(answers, lesson + [Cell("code", source) for source in code])


def reworded(text, rng):
    """With 10 to 15% of the words swapped, a sentence added or dropped, and other order, case and punctuation."""
    sentences = re.split(r"(?<=\.)\s+", text)
    rng.shuffle(sentences)
    sentences = sentences[1:] if rng.random() < 0.5 else [*sentences, "That is how I understand this question."]
    parts = re.split(r"\b([A-Za-z]{2,})\b", " ".join(sentences).replace(",", rng.choice([";", "", " -"])))
    places = range(1, len(parts), 2)
    for place in rng.sample(places, round(len(places) * rng.uniform(0.1, 0.15))):
        parts[place] = rng.choice(vocabulary())
    return rng.choice([str, str.lower, str.upper])("".join(parts))


def renamed(cell, rng):
    if cell.kind != "code":
        return cell
    source = re.sub(
        r"\b(both|either|table|hard|total|group|ids|pool|draws|members)\b", rf"\1_{rng.randrange(99)}", cell.source
    )
    return cell if source == cell.source else Cell("code", re.sub("#.*", "# my own work", source))


def generated(count, seed):
    """The works, and for each copier and source `(student, what)` the students whom a match may name."""
    rng = random.Random(seed)
    works = {f"s{number}": independent(rng) for number in range(count)}
    free, planted = rng.sample(list(works), count), {}
    rings = [(count // 3, "F5-protocol"), (count // 20, ""), (2, ""), (3, "")]
    for size, what in rings + [(size, question) for question in PHRASES for size in (2, 2, 5)]:
        ring = [free.pop() for _ in range(size)]
        planted |= {(student, what): set(ring) - {student} for student in ring}
        for student in ring[1:]:
            if what:
                works[student].answers[what] = reworded(works[ring[0]].answers[what], rng)
            else:
                works[student].cells[:] = [renamed(cell, rng) for cell in works[ring[0]].cells]
    solved = solved_cells()
    for what in [*PHRASES, ""] * 2:
        planted[student := free.pop(), what] = {SOLUTIONS}
        if what:
            works[student].answers[what] = reworded(solved[what], rng)
        else:
            code = [source for key, source in solved.items() if key not in PHRASES]
            works[student].cells[:] = [renamed(Cell("code", source), rng) for source in code]
    return works, planted


def errors(matches, planted):
    """The planted copies that were missed, and the matches that were not planted."""
    false = [match for match in matches if match.other not in planted.get((match.student, match.what), ())]
    return sorted(planted.keys() - {(match.student, match.what) for match in matches}), false
