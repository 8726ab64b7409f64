"""Random weeks of a course, against a model of who should have which mark."""

import random
from contextlib import closing, suppress
from dataclasses import dataclass, field

import pytest

from glyphlab.grading import reports
from glyphlab.grading.gradebook import Gradebook
from glyphlab.grading.marking import Marking
from glyphlab.grading.store import Store

from .handins import LAB, brief, change, rows

OTHER = "02_dice_and_iou"
POINTS = {LAB: [0, 3, 4, 9], OTHER: [0, 2, 4, 5]}  # for the first n answers right
QUESTION = "F2-proof"


@dataclass
class Person:
    """`work` is their latest for each lab: (answers right, proof, attachment). The proof says who they are."""

    id: int
    name: str
    work: dict = field(default_factory=dict)
    mark: tuple | None = None  # (ticks, comment, the proof that was marked)


class Course:
    def __init__(self, seed, platform, grade, out, monkeypatch):
        self.rng, self.platform, self.grade, self.out, self.monkeypatch = (
            random.Random(seed),
            platform,
            grade,
            out,
            monkeypatch,
        )
        self.people = [Person(100 + k, f"Given{k} Family{k}") for k in range(5)]
        self.numbers = {lab: self.rng.sample(range(1, 6), 5) for lab in POINTS}  # Moodle's, anew for each lab
        self.uploads, self.screens = 1000, [None, None]
        self.hand_in(LAB, self.people)
        self.hand_in(OTHER, self.people)
        self.markers = [Marking(Gradebook(out)) for _ in self.screens]

    def path(self, person, lab, attachment, file):
        if self.platform == "canvas":
            return f"{person.name.replace(' ', '').lower()}_{person.id}_{attachment}_{file}.ipynb"
        return f"{person.name}_{self.numbers[lab][person.id - 100]}_assignsubmission_file/{file}.ipynb"

    def hand_in(self, lab, people, strays=(), cut_short=False):
        for person in people:
            self.uploads += 1
            person.work[lab] = (
                self.rng.randrange(4),
                f"By {person.id % 100}, try {self.rng.randrange(2)}.",
                self.uploads,
            )
        files = {}
        for person in self.people:
            right, proof, attachment = person.work[lab]
            files[self.path(person, lab, attachment, "lab")] = brief(right, lab, proof if lab == LAB else None)
            if person in strays:
                other = LAB if lab == OTHER else OTHER
                files[self.path(person, lab, self.uploads + 1, "old")] = brief(self.rng.randrange(4), other, "A stray.")
        said = self.interrupted(lambda: self.grade(files), self.rng.randrange(30)) if cut_short else None
        return said or self.grade(files)

    def interrupted(self, work, after):
        real, calls = Store.sql, iter(range(10**6))

        def sql(store, query, *values):
            if query != "ROLLBACK" and next(calls) == after:
                raise KeyboardInterrupt
            return real(store, query, *values)

        with self.monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            patch.setattr(Store, "sql", sql)
            return work()

    def step(self):
        rng = self.rng
        action, marker = rng.choice(["hand in", "rename", "look", "look", "save", "save", "restart"]), rng.randrange(2)
        if action in ("hand in", "rename"):
            lab, people = rng.choice(list(POINTS)), rng.sample(self.people, rng.randrange(3))
            before = [POINTS[lab][person.work[lab][0]] for person in self.people]
            if action == "rename":
                person = rng.choice(self.people)
                person.name = f"{person.name.split()[0]} Married{rng.randrange(1000)}"
            said = self.hand_in(lab, people, rng.sample(self.people, rng.randrange(3)), cut_short=rng.random() < 0.5)
            for person, old in zip(self.people, before, strict=True):
                new = POINTS[lab][person.work[lab][0]]
                assert old == new or f"{lab}: {old} → {new}" in said
        elif action == "look":
            entry = rng.choice(self.markers[marker].questions[QUESTION])
            text = self.markers[marker].look(str(marker), QUESTION, entry.id)["answer"]["source"]
            person = self.people[int(text.split()[1].strip(","))]
            ticks = sorted(rng.sample(range(3), rng.randrange(4)))
            self.screens[marker] = person, text, person.mark, change(entry, ticks, f"To {person.id}: {rng.random()}")
        elif action == "save" and self.screens[marker]:
            (person, text, seen, wanted), self.screens[marker] = self.screens[marker], None
            if rng.random() < 0.3:  # the marker's page then tries again
                self.interrupted(lambda: self.markers[marker].save("ta", QUESTION, [wanted]), rng.randrange(5))
            made = self.markers[marker].save("ta", QUESTION, [wanted])
            assert bool(made) == (person.mark == seen and person.work[LAB][1] == text)
            if made:
                person.mark = wanted["now"]["ticks"], wanted["now"]["comment"], text
        elif action == "restart":
            self.markers[marker].book.close()
            self.markers[marker] = Marking(Gradebook(self.out))

    def verify(self):
        with closing(Gradebook(self.out)) as book:
            reports.write(book)
        table = rows(self.out)
        assert len(table) == 2 * len(self.people) and not list(self.out.glob("grades-edited*"))
        for k, person in enumerate(self.people):
            other, own = (row for row in table if f"given{k}" in row["student"].lower())
            assert [other["auto_points"], own["auto_points"]] == [
                str(POINTS[lab][person.work[lab][0]]) for lab in (OTHER, LAB)
            ]
            assert own[QUESTION] == (str(len(person.mark[0])) if person.mark else "")
            assert (own["status"] == "graded") == (not person.mark or person.mark[2] == person.work[LAB][1])
            page = (self.out / "feedback" / reports.page_name(own["student"])).read_text(encoding="utf-8")
            assert person.work[LAB][1] in page and page.count("To 10") == bool(person.mark)
            assert not person.mark or person.mark[1] in page


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("platform", ["canvas", "moodle"])
def test_no_mark_is_lost_or_moves(grade, tmp_path, monkeypatch, platform, seed):
    course = Course(seed, platform, grade, tmp_path / "out", monkeypatch)
    for _ in range(50):
        course.step()
        course.verify()
    assert any(person.mark for person in course.people)
