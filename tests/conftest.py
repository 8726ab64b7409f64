import subprocess
import sys

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, max_examples=150, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def glyphlab():
    """Runs the command as a user would, and checks its exit code."""

    def run(*arguments, code=0, **options):
        command = [sys.executable, "-m", "glyphlab", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", **options)
        assert result.returncode == code and "Traceback" not in result.stderr, result.stdout + result.stderr
        return result

    return run
