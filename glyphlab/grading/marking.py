"""The marking view: one question across all students, names hidden, every change saved at once."""

from html import escape
from pathlib import Path
from typing import Any

import ipywidgets as widgets
import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from ..errors import InputError
from ..exercises.catalogue import exercises
from ..exercises.exercise import WrittenExercise
from ..viz.keyboard import KeepKeys
from . import reports
from .notebook import template
from .prose import to_html
from .store import Mark, Result, Store, digest


def write_notebook(folder: Path) -> Path:
    """The notebook that opens the view. It holds no marks, and one that exists is left alone."""
    _questions(Store(folder))
    path = folder / "marking.ipynb"
    if not path.exists():
        cells = [
            new_markdown_cell(
                "# Marking\n\nRun the cell below with Shift+Enter. Every tick and comment is saved at once."
            ),
            new_code_cell("from glyphlab.grading.marking import MarkingView\n\nMarkingView()"),
        ]
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)
    return path


def _questions(store: Store) -> dict[str, list[Result]]:
    """Each written exercise's results, in an order that tells nothing about the names."""
    seed = store.seed
    results = sorted(store.results(), key=lambda result: digest(f"{seed} {result.student}"))
    questions = {key: [result for result in results if key in result.answer_digests] for key in exercises()}
    if not any(questions.values()):
        raise InputError(f"{store.folder} holds no written answers to mark.")
    return {key: answers for key, answers in questions.items() if answers}


class MarkingView(widgets.VBox):
    """Marks the written answers in a folder that `glyphlab grade` wrote."""

    def __init__(self, folder: str | Path = ".") -> None:
        self.store = Store(Path(folder))
        self.questions = _questions(self.store)
        self.question = widgets.Dropdown(description="Question", options=list(self.questions))
        self.task, self.answer, self.state = widgets.HTMLMath(), widgets.HTMLMath(), widgets.HTML()
        self.answer.layout = {"border": "1px solid var(--jp-border-color1)", "padding": "4px 12px"}
        self.answer.add_class("glyphlab-answer")
        self.rubric = widgets.VBox()
        self.comment = widgets.Textarea(description="Comment", layout={"width": "95%"})
        moves = {"Previous": self._back, "Confirm mark and go on": self._confirm, "Next to mark": self._skip}
        buttons = [widgets.Button(description=name, layout={"width": "auto"}) for name in moves]
        for button, move in zip(buttons, moves.values(), strict=True):
            button.on_click(move)
        wrap = widgets.HTML("<style>.glyphlab-interactive .widget-checkbox label { white-space: normal }</style>")
        task = widgets.Accordion([self.task], titles=["The task"])
        super().__init__(
            [
                self.question,
                task,
                self.state,
                self.answer,
                self.rubric,
                self.comment,
                widgets.HBox([*buttons, KeepKeys(), wrap]),
            ]
        )
        self.add_class("glyphlab-interactive")
        self.question.observe(self._open_question, "value")
        self.comment.observe(self._commented, "value")
        self._open_question()

    @property
    def _results(self) -> list[Result]:
        return self.questions[self.question.value]

    def _mark(self, result: Result) -> Mark:
        return self.store.marks(result.student).get(self.question.value, Mark(None, "", ""))

    def _needs_marking(self, result: Result) -> bool:
        mark = self._mark(result)
        return mark.ticks is None or mark.answer_digest != result.answer_digests[self.question.value]

    def _open_question(self, _change: Any = None) -> None:
        exercise = exercises()[self.question.value]
        assert isinstance(exercise, WrittenExercise)
        cells = template(self._results[0].notebook).cells
        self.task.value = to_html(next(cell.source for cell in cells if cell.metadata.get("exercise") == exercise.id))
        self.ticks = [
            widgets.Checkbox(description=c, indent=False, layout={"width": "95%", "height": "auto"})
            for c in exercise.rubric
        ]
        for tick in self.ticks:
            tick.observe(self._ticked, "value")
        self.rubric.children = self.ticks
        self.position = -1
        self._skip()

    def _show(self, position: int) -> None:
        self.position, self.loading = position % len(self._results), True
        result = self._results[self.position]
        mark = self._mark(result)
        text = self.store.detail(result)["answers"][self.question.value]
        self.answer.value = to_html(text or "*No answer was found in this notebook.*")
        for number, tick in enumerate(self.ticks):
            tick.value = number in (mark.ticks or [])
        self.comment.value = mark.comment
        self.loading = False
        self._show_state()

    def _show_state(self) -> None:
        result = self._results[self.position]
        ticks = self._mark(result).ticks
        state = "not marked" if ticks is None else f"saved: {len(ticks)} of {len(self.ticks)}"
        if ticks is not None and self._needs_marking(result):
            state += ", but the answer has changed since"
        left = sum(map(self._needs_marking, self._results))
        self.state.value = (
            f"<b>Answer {self.position + 1} of {len(self._results)}</b>, {escape(state)}. {left} left to mark."
        )

    def _save(self, mark: Mark) -> None:
        student = self._results[self.position].student
        self.store.save_mark(student, self.question.value, mark)
        reports.write_feedback(self.store, student)

    def _commented(self, _change: Any) -> None:
        if not self.loading:
            self._save(self._mark(self._results[self.position])._replace(comment=self.comment.value))

    def _ticked(self, _change: Any = None) -> None:
        if not self.loading:
            ticks = [number for number, tick in enumerate(self.ticks) if tick.value]
            self._save(
                Mark(ticks, self.comment.value, self._results[self.position].answer_digests[self.question.value])
            )
            self._show_state()
            reports.write_class(self.store)

    def _confirm(self, _button: Any) -> None:
        """Also how an answer with no tick gets its 0."""
        self._ticked()
        self._show(self.position + 1)

    def _back(self, _button: Any) -> None:
        self._show(self.position - 1)

    def _skip(self, _button: Any = None) -> None:
        later = range(self.position + 1, self.position + 1 + len(self._results))
        self._show(next((n for n in later if self._needs_marking(self._results[n % len(self._results)])), later[0]))
