"""The students' bundle among old libraries. It downloads them, so it is not part of the usual tests."""

import csv
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.course import LABS, ROOT

ENVIRONMENTS = {
    "colab": ["-r", Path(__file__).with_name("colab.txt")],
    "minimum": ["-r", "course/pyproject.toml", "--resolution", "lowest-direct"],
}


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_the_bundle_replaces_nothing_and_every_lab_earns_its_points(name, tmp_path):
    scripts, uv = tmp_path / "venv/bin", find_uv_bin()
    variables = {key: value for key, value in os.environ.items() if not key.startswith("PYTHON")}
    variables["OPENBLAS_NUM_THREADS"] = "1"

    def run(program, *arguments):
        """A bare name is the scratch environment's program, and never one on the PATH."""
        return subprocess.check_output([scripts / program, *arguments], cwd=tmp_path, env=variables, text=True)

    run(sys.executable, "-m", "glyphlab", "export", "bundle", "--out", "course.zip")
    shutil.unpack_archive(tmp_path / "course.zip", tmp_path / "course")
    run(uv, "venv", "--python", sys.executable, "venv")
    run(uv, "pip", "install", "--python", "venv", "pip>=26", *ENVIRONMENTS[name])
    before = set(run("pip", "freeze").split())
    run("pip", "install", "--no-compile", "course.zip")  # as a student would: pip chooses otherwise than uv
    assert "ipython==7.34.0" in before and before <= set(run("pip", "freeze").split())

    folder = shutil.copytree(ROOT / "solutions", tmp_path / "class/student", ignore=shutil.ignore_patterns("src"))
    run("jupyter-nbconvert", "--execute", "--inplace", *folder.glob("*.ipynb"))
    points = {}
    for lab in LABS:
        text = (folder / f"{lab}.ipynb").read_text(encoding="utf-8")
        earned, points[lab] = re.findall(r"Progress: ([\d.]+) of (\d+) checked points", text)[-1]
        assert earned == points[lab], lab
        assert '"output_type": "error"' not in text, lab  # a widget that cannot be shown does not fail its cell

    run("glyphlab", "grade", "class", "--out", "grades")
    with open(tmp_path / "grades/grades.csv", encoding="utf-8") as file:
        assert {row["notebook"]: row["auto_points"] for row in csv.DictReader(file)} == points
