"""The `glyphlab` command. Each subcommand imports what it needs, so that all start quickly."""

import contextlib
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from .errors import InputError

app = typer.Typer(
    help="GlyphLab: a course on Dice and IoU, its grader, and a scorer for your own masks.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
PASS_ON = {"allow_extra_args": True, "ignore_unknown_options": True}


@app.command(context_settings=PASS_ON)
def start(
    context: typer.Context,
    folder: Annotated[str, Argument(metavar="[DIR]", help="Your work folder.")] = "glyphlab-work",
    launch: Annotated[bool, Option(help="Open JupyterLab, or only copy.")] = True,
) -> None:
    """Copy the labs to a work folder and open the first. Further options go to JupyterLab."""
    from .course.workfolder import copy_labs, lab_files

    options = context.args
    if folder.startswith("-"):  # no folder was given: this is JupyterLab's first option
        folder, options = "glyphlab-work", [folder, *options]
    copied = [path for path in copy_labs(Path(folder)) if path.suffix == ".ipynb"]
    print(f"Copied {len(copied)} notebooks to {folder}. Those already there were left as they are.", flush=True)
    if launch:
        _jupyterlab(Path(folder) / lab_files()[0].name, options)


@app.command()
def build(
    chapters: Annotated[list[str] | None, Argument(help="Chapter numbers, such as 02. Default: all.")] = None,
    check: Annotated[bool, Option("--check", help="Write nothing; exit with 1 if a file is stale.")] = False,
) -> None:
    """Make lab/ and solutions/ from the masters in solutions/src/."""
    try:
        from .course.build import build
    except ModuleNotFoundError as error:
        raise InputError(f"Building needs {error.name}. Run: pip install -r requirements.txt") from None

    stale = build(Path(), chapters or (), write=not check)
    print("\n".join(f"{'stale' if check else 'wrote'} {path}" for path in stale) or "Everything is up to date.")
    raise typer.Exit(int(check and bool(stale)))


def _jupyterlab(notebook: Path, options: list[str]) -> None:
    opening = f"--LabApp.default_url=/lab/tree/{notebook.name}"
    command = [sys.executable, "-m", "jupyterlab", opening, *options]
    with subprocess.Popen(command, cwd=notebook.parent) as server:
        while server.returncode is None:
            with contextlib.suppress(KeyboardInterrupt):  # JupyterLab gets Ctrl-C too, and asks before it stops
                server.wait()
    raise typer.Exit(server.returncode)


def main() -> None:
    """Run a subcommand. Bad input exits with 2 and a short message."""
    try:
        app()
    except (InputError, OSError) as error:
        print(f"glyphlab: {error}", file=sys.stderr)
        sys.exit(2)
