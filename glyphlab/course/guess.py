"""A chapter's opening guess, and the return to it at the end."""

from typing import Any

from ..exercises.catalogue import lab_named
from ..viz import text
from . import memory
from .companion import Question, companions

_KEY = "opening guess"


def make_a_guess(chapter: str) -> Any:
    """The chapter's question, with a button for each choice."""
    from ipywidgets import HTML, Button, VBox

    from ..viz.live import Live

    lab, question = _question(chapter)
    wide = {"width": "100%", "max_width": "520px", "height": "auto", "min_height": "32px"}
    buttons = [Button(description=choice["text"], layout=wide) for choice in question["choices"]]
    status = HTML()

    def show() -> None:
        guessed = memory.recall(lab).get(_KEY)
        for button in buttons:
            button.button_style, button.icon = ("primary", "check") if button.description == guessed else ("", "")
        noted = any(button.icon for button in buttons)
        status.value = "Noted. The end of the chapter comes back to it." if noted else "Click one. It costs no points."

    def choose(button: Any) -> None:
        memory.remember(lab, _KEY, button.description)
        show()

    for button in buttons:
        button.on_click(choose)
    show()
    return Live(VBox([*buttons, status]), lambda: text(*(f"○ {choice['text']}" for choice in question["choices"])))


def back_to_guess(chapter: str) -> Any:
    """The student's guess beside the answer."""
    from IPython.display import Markdown

    lab, question = _question(chapter)
    right = next(choice for choice in question["choices"] if choice["right"])
    guessed = memory.recall(lab).get(_KEY)
    guess = next((choice for choice in question["choices"] if choice["text"] == guessed), None)
    answer = f"**The answer: {right['text'].rstrip('.')}.** {right['reply']}"
    if guess is None:
        return Markdown(f"You made no guess. {answer}")
    if guess is right:
        return Markdown(f"**✓ You guessed right: {right['text'].rstrip('.')}.** {right['reply']}")
    return Markdown(f"**You guessed: {guess['text'].rstrip('.')}.** {guess['reply']}\n\n{answer}")


def _question(chapter: str) -> tuple[str, Question]:
    lab = lab_named(chapter, companions())
    if guess := companions()[lab]["guess"]:
        return lab, guess
    raise ValueError(f"Chapter {chapter} has no opening guess.")
