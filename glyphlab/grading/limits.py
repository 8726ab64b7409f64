"""The limits on a submission. docs/instructors.md states them."""

from dataclasses import dataclass

MB = 1 << 20

NOTEBOOK_BYTES = 50 * MB
CELLS = 2_000
NOTEBOOKS_PER_STUDENT = 100
ARCHIVE_FILES = 200_000
OUTPUT_BYTES = 10 * MB  # printed by one cell
REPLY_BYTES = 16 * MB  # of the values that one answer hands to the grader
FILE_BYTES = 32 * MB
SCRATCH_BYTES = 128 * MB
SCRATCH_FILES = 5_000
STEPS_OF_TIME = 12  # a whole submission gets this many times the limit of one cell


@dataclass(frozen=True)
class Limits:
    """Those that an instructor can set."""

    seconds: float = 10  # for one cell, or for trying one answer
    memory_mb: int = 2048
    isolated: bool = True
