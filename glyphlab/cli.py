"""The `glyphlab` command. Each subcommand imports what it needs, so that all start quickly."""

import json
import math
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from .course.workfolder import DEFAULT, copy_labs, news
from .display import printable
from .errors import InputError

app = typer.Typer(
    help="GlyphLab: a course on Dice and IoU, its grader, and a scorer for your own masks.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
export = typer.Typer(help="Write the course or the marks for another system.", no_args_is_help=True)
app.add_typer(export, name="export")
Graded = Annotated[Path, Argument(metavar="DIR", help="The folder that `glyphlab grade` wrote.")]
Course = Annotated[Path | None, Option(metavar="TOML", help="Your course file. Default: course.toml, if there is one.")]
PASS_ON = {"allow_extra_args": True, "ignore_unknown_options": True}


@app.command(context_settings=PASS_ON)
def start(
    context: typer.Context,
    folder: Annotated[str, Argument(metavar="[DIR]", help="Your work folder.")] = str(DEFAULT),
    launch: Annotated[bool, Option(help="Open JupyterLab, or only copy.")] = True,
) -> None:
    """Copy the labs to a work folder and open it. Further options go to JupyterLab."""
    from .course.launch import launch as jupyterlab

    options = context.args
    if folder.startswith("-"):  # no folder was given: this is JupyterLab's first option
        folder, options = str(DEFAULT), [folder, *options]
    copied = [path for path in copy_labs(Path(folder)) if path.suffix == ".ipynb"]
    print(f"Copied {len(copied)} notebooks to {folder}. Those already there were left as they are.", flush=True)
    if notice := news(Path(folder)):
        print(notice, flush=True)
    if launch:
        raise typer.Exit(jupyterlab(Path(folder), options, notice))


@app.command()
def update(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Your work folder.")] = DEFAULT,
) -> None:
    """Bring in the labs' latest text. Your answers and your own cells are kept, and so is a backup."""
    from .course.update import update

    line = None
    for line in update(folder):
        print(line, flush=True)
    if line is None:
        print("Everything is up to date.")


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


@app.command()
def evaluate(
    pred: Annotated[str, Argument(help="A file, a folder, or a glob in quotes.")],
    target: Annotated[str, Argument(help="The same for the targets.")],
    threshold: Annotated[
        float | None, Option(help="For predictions: 0–1 for integer images, as stored for floats.")
    ] = None,
    target_threshold: Annotated[float | None, Option(help="The same for soft targets.")] = None,
    binary: Annotated[bool, Option("--binary", help="Every value but the background is foreground.")] = False,
    labels: Annotated[bool, Option("--labels", help="Every value is a class, 255 too.")] = False,
    ignore: Annotated[list[str] | None, Option(metavar="VALUE", help="A void id or #rrggbb in the targets.")] = None,
    background: Annotated[str | None, Option(metavar="VALUE", help="The id or #rrggbb of the ground.")] = None,
    classes: Annotated[Path | None, Option(metavar="FILE", help="TOML: names, each side's ids, void, regions.")] = None,
    valid: Annotated[str | None, Option(metavar="MASKS", help="Count only pixels inside these masks.")] = None,
    resize: Annotated[bool, Option("--resize", help="Scale predictions to their targets (nearest).")] = False,
    volume: Annotated[bool, Option("--volume", help="A stack, or a scene's slices, is one volume.")] = False,
    scenes: Annotated[str | None, Option(metavar="REGEX", help="Its first group in a name is the scene.")] = None,
    explain: Annotated[str | None, Option(metavar="NUMBER", help="List the protocols that give it.")] = None,
    preset: Annotated[list[str] | None, Option(metavar="NAME", help="Also score as this library does.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print only JSON.")] = False,
    html: Annotated[Path | None, Option(metavar="FILE", help="Also write an offline page.")] = None,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Also write a row for each case and class.")] = None,
) -> None:
    """Score masks under every common protocol."""
    from . import evaluation

    if html:
        evaluation.run.check_output(html, "--html", (".html", ".htm"))
    report = evaluation.evaluate(
        pred,
        target,
        threshold=threshold,
        target_threshold=target_threshold,
        binary=binary,
        labels=labels,
        ignore=ignore,
        background=background,
        classes=classes,
        valid=valid,
        resize=resize,
        volume=volume,
        scenes=scenes,
        csv=csv,
    )
    explanation = None if explain is None else evaluation.explain(explain, report)
    presets = {name: evaluation.preset(name, report.counts) for name in preset or ()}
    extras = [f"{evaluation.PRESETS[name].call} would give {value:.6f}." for name, value in presets.items()]
    if presets and not (report.binary or classes):
        extras.append("A library also counts the classes that no file holds. To name those, pass --classes.")
    if explanation:
        extras.append(str(explanation))
    if html:
        report.to_html(html, extras)
    if as_json:
        record = report.to_json() | {
            "explanation": explanation and explanation.to_json(),
            "presets": {name: None if math.isnan(value) else value for name, value in presets.items()},
        }
        print(json.dumps(record, allow_nan=False))
    else:
        print(report, *extras, sep="\n\n")


@app.command()
def grade(
    submissions: Annotated[Path, Argument(help="A notebook, a folder, or a Canvas or Moodle zip.")],
    out: Annotated[Path, Option(metavar="DIR", help="For the grades. Use it again to go on or to regrade.")],
    lab: Annotated[list[str] | None, Option(help="The lab that it is for. Default: what most hand in.")] = None,
    timeout: Annotated[float, Option(min=0.1, max=3600, help="CPU seconds for one statement or one answer.")] = 10,
    memory: Annotated[int, Option(min=512, help="Megabytes for one submission.")] = 2048,
    jobs: Annotated[int | None, Option(min=1, help="Submissions at a time. Default: one a core.")] = None,
    isolation: Annotated[bool, Option(help="Without it, students' code runs with all your rights.")] = True,
    handed_in: Annotated[str, Option(metavar="WHEN", help="A time, or Moodle's worksheet, for lateness.")] = "",
    course: Course = None,
) -> None:
    """Grade submissions, each in an isolated process."""
    from .grading.batch import grade
    from .grading.limits import Limits

    print(printable(grade(submissions, out, Limits(timeout, memory, isolation), jobs, lab or (), course, handed_in)))


@app.command()
def mark(
    folder: Graded,
    port: Annotated[int | None, Option(min=0, max=65535, help="Default: 8765, or any free one.")] = None,
    browser: Annotated[bool, Option(help="Open the page, or only print its address.")] = True,
    course: Course = None,
) -> None:
    """Mark the written answers on a local web page, look a student up, and settle what needs review."""
    from .grading.server import serve

    serve(folder, course, port, browser)


@app.command()
def adjust(
    folder: Graded,
    student: Annotated[str, Argument(help="An id or a name.")],
    exercise: Annotated[str, Argument(help="Its id, or a lab's number for that lab's final mark.")],
    points: Annotated[str | None, Argument(help="The new points, not the change.")] = None,
    reason: Annotated[str, Option(metavar="TEXT", help="The student will read it.")] = "",
    days_late: Annotated[int | None, Option(min=0, max=999, help="For a lab, in place of POINTS.")] = None,
    undo: Annotated[bool, Option("--undo", help="Take the adjustment back.")] = False,
    course: Course = None,
) -> None:
    """Correct a mark. The correction outlasts regrading."""
    from .grading import decisions
    from .grading.following import opened

    if (points is not None) + (days_late is not None) + undo != 1:
        raise InputError("Give one of POINTS, --days-late and --undo.")
    with opened(folder, course) as book:
        if days_late is None:
            print(printable(decisions.adjust(book, book.find(student), exercise, points, reason)))
        else:
            print(printable(decisions.set_lateness(book, book.find(student), exercise, str(days_late), reason)))


@app.command()
def merge(
    folder: Graded,
    copies: Annotated[list[Path], Argument(help="Assistants' copies of DIR, or just their grading.sqlite.")],
    course: Course = None,
) -> None:
    """Take in the marks that assistants made on copies of the folder, and list any conflict."""
    from .grading import merging
    from .grading.following import opened

    with opened(folder, course) as book:
        for copy in copies:
            print(printable(merging.merge(book, copy)))


@export.command()
def bundle(out: Annotated[Path, Option(metavar="ZIP")] = Path("glyphlab-course.zip"), course: Course = None) -> None:
    """A zip for students: the package and the blank labs, with no solutions."""
    from .course import plan
    from .grading import exports

    exports.bundle(out, chosen := plan.find(course))
    print(f"Wrote {out}, with {len(chosen.labs)} labs{'' if chosen.text else ' and no course.toml'}.")


@export.command("moodle", help="Fill marks into a copy of your Moodle grading worksheet.")
@export.command("canvas", help="Fill marks into a copy of your Canvas gradebook.")
def sheet(
    context: typer.Context,
    folder: Graded,
    sheet: Annotated[Path, Argument(help="The CSV file that you downloaded.")],
    out: Annotated[Path, Option(metavar="CSV", help="The filled copy.")],
    lab: Annotated[list[str] | None, Option(help="Its number, if the folder holds several labs.")] = None,
    column: Annotated[list[str] | None, Option(help="The column to fill, if the sheet leaves a doubt.")] = None,
    scale: Annotated[bool, Option("--scale", help="Convert marks to the sheet's maximum.")] = False,
    auto_only: Annotated[bool, Option("--auto-only", help="Leave the written answers out.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace other values that the sheet holds.")] = False,
    total: Annotated[bool, Option("--total", help="The weighted mark across labs, out of 100.")] = False,
    course: Course = None,
) -> None:
    from .grading import filling
    from .grading.following import opened

    choices = filling.Choices(_once("--lab", lab), _once("--column", column), scale, auto_only, overwrite, total)
    with opened(folder, course, to_send=True) as book:
        print(printable(filling.fill(str(context.info_name), book, sheet, out, choices)))


@export.command()
def feedback(
    folder: Graded,
    out: Annotated[Path, Option(metavar="ZIP")] = Path("feedback.zip"),
    lab: Annotated[list[str] | None, Option(help="Its number, if the folder holds several labs.")] = None,
    auto_only: Annotated[bool, Option("--auto-only", help="Do not wait for the written answers.")] = False,
    course: Course = None,
) -> None:
    """One lab's feedback, as a zip that Canvas or Moodle hands back to each student."""
    from .grading import returning
    from .grading.following import opened

    with opened(folder, course, to_send=True) as book:
        print(printable(returning.write_zip(book, out, _once("--lab", lab), auto_only)))


@export.command()
def history(
    folder: Graded, out: Annotated[Path, Option(metavar="CSV")] = Path("history.csv"), course: Course = None
) -> None:
    """Every hand-in, mark and decision: who, what and when."""
    from .grading.following import opened
    from .grading.reports import write_history

    with opened(folder, course) as book:
        write_history(book, out)
    print(f"Wrote {out}.")


@export.command()
def nbgrader(
    out: Annotated[Path, Option(metavar="DIR", help="Your nbgrader course folder.")],
    lab: Annotated[list[str] | None, Option(help="Its number; repeat it for several. Default: all.")] = None,
    course: Course = None,
) -> None:
    """Source notebooks for nbgrader."""
    from .course import plan
    from .grading import exports

    chosen = plan.find(course)
    exports.nbgrader(out, chosen, [*map(chosen.lab_named, lab or chosen.labs)])
    print(f"Wrote {out / 'source'}.")


@export.command()
def gradescope(
    out: Annotated[Path, Option(metavar="ZIP")] = Path("autograder.zip"),
    lab: Annotated[list[str] | None, Option(help="Its number. Default: 10.")] = None,
    course: Course = None,
) -> None:
    """An autograder zip for Gradescope."""
    from .course import plan
    from .grading import exports

    chosen = plan.find(course)
    exports.gradescope(out, chosen, chosen.lab_named(_once("--lab", lab) or "10"))
    print(f"Wrote {out}.")


@export.command()
def site(
    out: Annotated[Path, Option(metavar="DIR", help="A new folder, or an earlier site.")], course: Course = None
) -> None:
    """A static web site, on which the labs can be read and run with nothing to install."""
    from .course import plan

    try:
        from .site.build import build
    except ModuleNotFoundError as error:
        raise InputError(
            f'The site needs {error.name}. Install GlyphLab\'s folder or wheel again, as in: pip install ".[site]"'
        ) from None

    build(out, plan.find(course))
    print(f'Wrote {out}. To look at it, run: python -m http.server --bind 127.0.0.1 --directory "{out}"')


def _once(option: str, values: list[str] | None) -> str | None:
    if values and len(set(values)) > 1:
        raise InputError(f"This export takes one {option}, not {' and '.join(values)}. Run it once for each.")
    return values[0] if values else None


def main() -> None:
    """Run a subcommand. Bad input exits with 2 and a short message."""
    # A redirected stream on Windows cannot hold every character of a name.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(windows_expand_args=False)  # a quoted glob is ours to expand
    except (InputError, OSError) as error:
        print(printable(f"glyphlab: {error}"), file=sys.stderr)
        sys.exit(2)
