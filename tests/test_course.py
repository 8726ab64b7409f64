"""`start.py`, `glyphlab start`, `glyphlab build`, the wheel, and nbval's power to fail."""

import contextlib
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile

import nbformat
import numpy as np
import pytest

import start
from glyphlab.course.project import project_file

from .commands import python
from .course import LABS, ROOT


def test_start_copies_and_never_overwrites(glyphlab, tmp_path):
    glyphlab("start", "--no-launch", cwd=tmp_path)
    work = tmp_path / "glyphlab-work"
    assert sorted(path.stem for path in work.glob("*.ipynb")) == LABS and list(work.glob("stills/*.svg"))
    assert sorted(path.name for path in work.glob("*.md")) == ["glossary.md", "summary.md"]
    (work / f"{LABS[0]}.ipynb").write_text("mine")
    (work / f"{LABS[1]}.ipynb").unlink()
    assert "Copied 1 " in glyphlab("start", work, "--no-launch").stdout
    assert (work / f"{LABS[0]}.ipynb").read_text() == "mine"
    glyphlab("start", work / f"{LABS[0]}.ipynb", "--no-launch", code=2)


def test_build_notices_stale_files_and_spares_worked_ones(glyphlab, tmp_path):
    for folder in ("lab", "solutions", "docs", "glyphlab/course/companions"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    master, lab = tmp_path / "solutions/src/00_start_here.py", tmp_path / "lab/00_start_here.ipynb"
    master.write_text(master.read_text(encoding="utf-8") + "\n# %% [markdown]\n# More.\n", encoding="utf-8")
    assert "stale" in glyphlab("build", "00", "--check", cwd=tmp_path, code=1).stdout
    notebook = nbformat.read(lab, as_version=4)
    notebook.cells[-1].source += " my note"
    nbformat.write(notebook, lab)
    assert "worked in" in glyphlab("build", "00", cwd=tmp_path, code=2).stderr
    assert "my note" in lab.read_text(encoding="utf-8")


def test_nbval_fails_when_a_metric_is_broken(tmp_path):
    shutil.copytree(ROOT / "glyphlab", tmp_path / "glyphlab")
    counts = tmp_path / "glyphlab/counts.py"
    counts.write_text(
        counts.read_text(encoding="utf-8").replace("ratio(2 * self.tp,", "ratio(self.tp,"), encoding="utf-8"
    )
    shutil.copy(ROOT / "solutions/02_dice_and_iou.ipynb", tmp_path)
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "02_dice_and_iou.ipynb"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert result.returncode == 1 and b"Dice 0.333" in result.stdout


def test_the_wheel_holds_the_labs_and_no_solutions(tmp_path):
    from hatchling.builders.wheel import WheelBuilder

    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        notebooks = [name for name in archive.namelist() if name.endswith(".ipynb")]
        assert sorted(notebooks) == [f"glyphlab/labs/{lab}.ipynb" for lab in LABS]
        assert not any(b"BEGIN SOLUTION" in archive.read(name) for name in notebooks)
        assert {"glyphlab/viz/painter.js", "glyphlab/templates/base.html", "glyphlab/data/nodules.md"} <= set(
            archive.namelist()
        )


@pytest.mark.parametrize(("exact", "ceiling"), [(False, []), (True, [f"numpy<={np.__version__}"])])
def test_an_export_keeps_the_ranges_and_only_an_autograder_has_a_ceiling(exact, ceiling):
    ours = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    project = tomllib.loads(project_file(exact))["project"]
    assert [line for line in project["dependencies"] if line.startswith("numpy")] == ["numpy>=2.0", *ceiling]
    assert project["optional-dependencies"]["nifti"] == ours["optional-dependencies"]["nifti"]
    assert project["scripts"] == ours["scripts"] and project["requires-python"] == ours["requires-python"]


@pytest.fixture
def venv(tmp_path, monkeypatch):
    (tmp_path / "python").touch()
    (tmp_path / "pip").write_text(f"#!{tmp_path / 'python'}\n")
    for name, path in {"VENV": "", "PYTHON": "python", "PIP": "pip", "STAMP": "stamp"}.items():
        monkeypatch.setattr(start, name, tmp_path / path)
    return tmp_path


def test_after_a_move_the_commands_are_installed_again_and_nothing_is_cleared(venv, monkeypatch):
    commands = []
    listed = python(start.WITH_COMMANDS)
    monkeypatch.setattr(subprocess, "call", lambda command, **_: commands.append(command))
    monkeypatch.setattr(subprocess, "check_output", lambda *_, **__: listed)
    start.install(start.LABS)
    (venv / "pip").write_text(f"#!/elsewhere{venv / 'python'}\n")
    start.install(start.LABS)
    assert "--clear" not in commands[2] and "--force-reinstall" in commands[4]
    assert f"pytest=={pytest.__version__}" in commands[4] and "glyphlab" not in listed


def test_a_folder_that_cannot_be_written_is_named_as_the_cause(venv, monkeypatch):
    monkeypatch.setattr(start, "VENV", venv / "python/below-a-file")  # root could write to a read-only folder
    with pytest.raises(SystemExit, match="Cannot write to .* a folder of your own"):
        start.install(start.LABS)


def test_an_install_is_done_once_and_an_interrupted_one_starts_afresh(venv, monkeypatch):
    commands, codes = [], iter([0, 1, 0, 0])
    monkeypatch.setattr(subprocess, "call", lambda command, **_: commands.append(command) or next(codes))
    with pytest.raises(SystemExit, match="again to retry"):
        start.install(start.LABS)
    start.install(start.LABS)
    start.install(start.LABS)
    assert len(commands) == 4 and "--clear" in commands[2]


def test_the_test_tools_are_added_once_and_only_for_the_tests(venv, monkeypatch):
    commands = []
    monkeypatch.setattr(subprocess, "call", lambda command, **_: commands.append(command))
    monkeypatch.setattr(os, "execv", lambda *_: None)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.chdir(venv)
    for arguments in ([], ["update"], ["test"], [], ["test"]):
        monkeypatch.setattr(sys, "argv", ["start.py", *arguments])
        with contextlib.suppress(SystemExit):  # how it ends on Windows
            start.main()
    assert [command[-1] for command in commands if "pip" in command] == ["requirements-labs.txt", "requirements.txt"]
    assert sum("--clear" in command for command in commands) == 1
