"""The search for copies in a generated class, and in one ten times as large."""

import time

from glyphlab.grading.copies import find
from tests.grading.copied_class import LAB, errors, generated


def main() -> None:
    find(LAB, [])  # reads the course's own text, once
    for count, seeds in ((300, 20), (3000, 2)):
        seconds = copied = missed = false = 0
        for seed in range(seeds):
            works, planted = generated(count, seed)
            start = time.process_time()
            matches = find(LAB, works.items())
            seconds += time.process_time() - start
            lost, wrong = errors(matches, planted)
            copied, missed, false = copied + len(planted), missed + len(lost), false + len(wrong)
        print(
            f"{seeds} classes of {count}: {seconds / seeds:.2f} s of CPU each; "
            f"{missed} of {copied} planted missed, {false} false matches",
            flush=True,
        )
