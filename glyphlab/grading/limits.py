"""The limits on a submission. docs/grader.md states them."""

from dataclasses import dataclass

MB = 1 << 20

NOTEBOOK_BYTES = 50 * MB
NOTEBOOKS_PER_STUDENT = 100
ARCHIVE_FILES = 200_000
BESIDE_BYTES = 64 * MB  # of the files that are put beside a notebook
BESIDE_FILES = 1_000
OUTPUT_BYTES = 10 * MB  # printed by one cell
REPLY_BYTES = 16 * MB  # of the values that one answer hands to the grader
FILE_BYTES = 32 * MB
SCRATCH_BYTES = 128 * MB
SCRATCH_FILES = 5_000
RESTARTS = 40

# As multiples of the CPU time of one step.
WHOLE_NOTEBOOK = 12
WAITING = 3  # asleep or blocked, which a busy machine does not lengthen
WALL_CLOCK = 60


@dataclass(frozen=True)
class Limits:
    """Those that can be set."""

    seconds: float = 10  # of CPU time, for one statement or for trying one answer
    memory_mb: int = 2048
    isolated: bool = True
    user: int | None = None  # whom to run as, for a grader that is root and cannot isolate
