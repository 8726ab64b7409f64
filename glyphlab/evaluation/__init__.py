"""Score mask files under every protocol, and find the protocol behind a reported number."""

from .detective import Explanation, explain
from .presets import PRESETS, preset
from .report import Report
from .run import evaluate

__all__ = ["PRESETS", "Explanation", "Report", "evaluate", "explain", "preset"]
