"""Tells which student of the gradebook each hand-in belongs to. In doubt, it is a new one."""

from collections import Counter, defaultdict

from .collect import Submission
from .events import HandIn
from .gradebook import Gradebook
from .migration import UNKNOWN_PLATFORM
from .platforms import likeness, squeezed


def identify_students(book: Gradebook, submissions: list[Submission], batch: list[str]) -> tuple[list[str], list[str]]:
    """Each submission's key, and the labels that may belong to an earlier student but were not linked to one."""
    known: dict[tuple[str, str], dict[str, list[HandIn]]] = defaultdict(lambda: defaultdict(list))
    for student in book.students.values():
        for handin in (result.handin for result in student.history):
            for fact in ("number", "label", "attachment"):
                known[fact, getattr(handin, fact)][student.key].append(handin)
            known["spelling", squeezed(handin.label)][student.key].append(handin)

    def having(fact: str, value: str, *platforms: str) -> dict[str, list[HandIn]]:
        found = {
            key: [h for h in some if h.platform in platforms] for key, some in known.get((fact, value), {}).items()
        }
        return {key: some for key, some in found.items() if some and value}

    def on_canvas(owner: HandIn, attachments: list[str]) -> list[str]:
        """The id is for good. An anonymous download and a named one are linked by their attachments."""
        keys = list(having("number", owner.number, owner.platform, UNKNOWN_PLATFORM))
        other = "anonymous" if owner.platform == "canvas" else "canvas"
        linked = [key for attachment in attachments for key in having("attachment", attachment, other)]
        return list(
            dict.fromkeys((keys or [f"canvas:{owner.number}"]) + linked if other == "anonymous" else linked + keys)
        )

    def on_moodle(owner: HandIn) -> list[str]:
        """The number holds for one assignment only, so from one lab to the next there is only the name."""
        numbered = having("number", owner.number, "moodle", UNKNOWN_PLATFORM)
        if same := [key for key, some in numbered.items() if any(h.label == owner.label for h in some)]:
            return same[:1]
        for key, some in numbered.items():
            if any(set(h.batch) & set(batch) and not labels[h.label] and likeness(h.label, owner.label) for h in some):
                return [key]  # renamed
        named = having("label", owner.label, "moodle", UNKNOWN_PLATFORM)
        if len(named) == labels[owner.label] == 1 and not any(set(h.batch) & set(batch) for h in [*named.values()][0]):
            return list(named)
        if named:
            unlinked.append(owner.label)
        return []

    def in_own_folder(owner: HandIn) -> list[str]:
        """A name may be typed otherwise from one lab to the next. Within a lab, Bo and bo are two."""
        alike = having("spelling", squeezed(owner.label), "")
        if same := [key for key, some in alike.items() if any(h.label == owner.label for h in some)]:
            return same[:1]
        elsewhere = [key for key, some in alike.items() if not any(set(h.batch) & set(batch) for h in some)]
        return elsewhere if len(elsewhere) == len(alike) == spelt[squeezed(owner.label)] == 1 else []

    spelt = Counter(squeezed(submission.owner.label) for submission in submissions)
    labels, keys, unlinked = Counter(submission.owner.label for submission in submissions), list[str](), list[str]()
    for submission in submissions:
        owner = submission.owner
        new = ":".join([owner.platform or "name", *filter(None, [owner.number])])
        if owner.platform == "moodle":
            found, new = on_moodle(owner), f"{new}:{owner.label}"
        elif owner.platform:
            found = on_canvas(owner, [file.handin.attachment for file in submission.files])
        else:
            found, new = in_own_folder(owner), f"name:{owner.label}"
        keys.append(found[0] if found else new)
        for other in found[1:]:
            book.merge(other, keys[-1])
    book.refresh()
    return keys, sorted(set(unlinked))
