"""The misunderstandings that a check can name. Code knows each by its id, and mistakes.toml has its words."""

import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Mistake(NamedTuple):
    id: str
    message: str
    section: str  # that teaches it, such as "2.3"
    minor: bool


@cache
def mistakes() -> dict[str, Mistake]:
    """Under their ids."""
    sections = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    minor = sections.pop("minor")
    return {id: Mistake(id, text, at, id in minor) for at, some in sections.items() for id, text in some.items()}


def is_minor(mistake: str | None) -> bool:
    return mistake is not None and mistakes()[mistake].minor
