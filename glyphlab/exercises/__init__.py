"""Exercises, each defined once for the student's `check` and the instructor's grader."""

from .session import check, hint, progress

__all__ = ["check", "hint", "progress"]
