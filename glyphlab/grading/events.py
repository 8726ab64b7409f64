"""What a gradebook records: results, marks and decisions, each about one student."""

from dataclasses import dataclass, field
from typing import Any, Literal

Topic = Literal["mark", "points", "time", "file"]
Slot = tuple[Topic, str]  # what a person can settle: a topic, and the exercise or lab that it is about


@dataclass(frozen=True)
class HandIn:
    """Who handed in which file, as the download says."""

    platform: str  # "canvas", "anonymous" (also Canvas), "moodle", or "" for a folder of the instructor's own
    number: str  # the platform's id
    label: str
    file: str = ""
    attachment: str = ""
    late: bool = False
    sent: str = field(default="", compare=False)  # the file's date, which a new download may change
    dated: bool = field(default=False, compare=False)  # that date is the file's own, and not a download's
    notebook: str = ""  # the key of its bytes in the store
    source: str = field(default="", compare=False)  # the zip or folder
    batch: list[str] = field(default_factory=list)  # the labs that this was for

    def same_file(self, other: "HandIn") -> bool:
        return (self.file, self.notebook) == (other.file, other.notebook)


@dataclass(kw_only=True)
class Event:
    student: str
    id: int = field(default=0, compare=False)
    uid: str = field(default="", compare=False)  # the same in every copy of the folder
    who: str = field(default="", compare=False)
    at: str = field(default="", compare=False)


@dataclass(kw_only=True)
class Result(Event):
    """One grading of one hand-in. The latest that `counts` is the student's result for the lab."""

    lab: str  # "" if nothing says which
    handin: HandIn
    counts: bool = True
    version: str = ""  # of what was graded, and how
    note: str = ""
    points: dict[str, float | None] | None = None  # of the published maxima. None: not known, for all or for one
    mistakes: dict[str, list[dict[str, str]]] = field(default_factory=dict)
    slips: dict[str, list[list[str]]] = field(default_factory=dict)  # of each version with only named mistakes
    answer_digests: dict[str, str] = field(default_factory=dict)
    unasked: list[str] = field(default_factory=list)  # the exercises that its edition of the lab never had
    typed_id: str = ""  # that its personal exercises were drawn from
    detail: str = field(default="", compare=False)  # the key of its feedback, code and written answers

    @classmethod
    def from_event(cls, data: dict[str, Any]) -> "Result":
        return cls(handin=HandIn(**data["handin"]), **{name: data[name] for name in data.keys() - {"handin"}})

    @property
    def total(self) -> float | None:
        known = [points for points in (self.points or {}).values() if points is not None]
        return round(sum(known), 6) if self.points is not None and len(known) == len(self.points) else None

    @property
    def state(self) -> str:
        return self.handin.notebook if self.points is not None else f"{self.handin.notebook} {self.note}"


@dataclass(kw_only=True)
class Mark(Event):
    exercise: str
    ticks: list[int] | None = None  # the rubric's lines that are met; None is not marked
    comment: str = ""
    answer: str = ""  # the digest of the text that was marked
    lines: int = 0  # that the rubric had

    @property
    def slot(self) -> Slot:
        return "mark", self.exercise

    @property
    def about(self) -> str:
        return self.exercise

    @property
    def value(self) -> object:
        return self.ticks, self.comment.strip()


@dataclass(kw_only=True)
class Decision(Event):
    """An instructor's word on some points, on the time of a hand-in, or on the file that counts.

    Points are a share of the maximum, which course.toml may change later. A `value` of None takes a decision back.
    """

    topic: Topic
    of: str  # an exercise or a lab. A time is of "lab notebook".
    value: Any = None
    reason: str = ""
    notebook: str = ""  # that it was made on
    answer: str = ""  # the digest of the answer that it was made on

    @property
    def slot(self) -> Slot:
        return self.topic, self.of

    @property
    def about(self) -> str:
        return self.of.partition(" ")[0]


KINDS: dict[str, type[Mark | Decision]] = {"mark": Mark, "decision": Decision}


@dataclass
class Student:
    """`key` never changes. `name` is for people, and follows the latest download."""

    key: str
    name: str = ""
    label: str = ""
    history: list[Result] = field(default_factory=list)
    results: dict[str, Result] = field(default_factory=dict)  # as `grade` left them; see `counted`
    settled: dict[Slot, Any] = field(default_factory=dict)  # the latest mark or decision
    conflicts: dict[Slot, Any] = field(default_factory=dict)  # what another copy of the folder has there
    members: dict[str, list[str]] = field(default_factory=dict)  # of a group, in each lab
    changed_at: int = 0  # the id of their latest event

    def decision(self, topic: Topic, of: str) -> Decision | None:
        found = self.settled.get((topic, of))
        return found if found and found.value is not None else None

    def counted(self) -> dict[str, Result]:
        """Each lab's result. A chosen file counts until another is handed in."""
        results = dict(self.results)
        for lab, result in self.results.items():
            if (choice := self.decision("file", lab)) and choice.notebook == result.state:
                chosen = [r for r in self.hand_ins(lab) if r.handin.notebook == choice.value]
                results[lab] = chosen[0] if chosen else result
                if not lab:  # all that can be decided is to pass over it
                    del results[lab]
        for topic, lab in self.settled:
            if topic == "points" and lab[0].isdigit() and lab not in results and self.decision(topic, lab):
                last = self.history[-1].handin
                results[lab] = Result(student=self.key, lab=lab, handin=HandIn(last.platform, last.number, last.label))
        return results

    def hand_ins(self, lab: str) -> list[Result]:
        """The latest grading of each notebook."""
        return list({r.handin.notebook: r for r in self.history if r.lab == lab and r.points is not None}.values())
