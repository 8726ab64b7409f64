import re

import pytest

from glyphlab.exercises.catalogue import labs
from glyphlab.exercises.feedback import Feedback
from glyphlab.grading import batch
from glyphlab.grading.limits import Limits
from glyphlab.grading.runner import Run

from .handins import write_zip


@pytest.fixture
def grade(tmp_path, monkeypatch):
    """Grades a zip of `brief` notebooks into tmp_path/out. They are not run: each says how many answers are right."""

    def run_notebook(lab, notebook, beside, workers):
        right = int(re.search(r"right = (\d+)", str(notebook.cells))[1])
        keys = [exercise.id for exercise in labs()[lab] if exercise.names]
        return Run({key: Feedback(key, "right" if k < right else "wrong") for k, key in enumerate(keys)})

    def grade(files, *chosen, name="download.zip"):
        return batch.grade(write_zip(tmp_path / name, files), tmp_path / "out", Limits(isolated=False), 2, chosen)

    monkeypatch.setattr(batch, "run_notebook", run_notebook)
    return grade
