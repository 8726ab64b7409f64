"""Runs the blank labs, and puts the site together."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell

from ..course.lesson import ID_LINE
from ..course.plan import Plan
from ..course.tailoring import course_files
from ..display import page
from ..errors import InputError
from ..exercises.personal import ID_NAME
from ..grading.exports import package_files
from ..parallel import cores, in_parallel
from . import pages, runtime

WRITTEN = ".glyphlab-site"  # lists what is ours in the folder, which may also hold `.git` or `CNAME`
_AT_HAND = {*runtime.NEEDS, "glyphlab", "IPython", "traitlets"}  # loaded with the kernel


def build(out: Path, plan: Plan) -> None:
    """The site is made aside. Only when it is whole does it replace an earlier one."""
    if out.exists() and not (out / WRITTEN).is_file() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} exists and is not a GlyphLab site. Choose another --out, so that nothing is lost.")
    if not shutil.which("npm"):
        raise InputError("The site needs npm, to fetch Python for the browser. Install Node.js, which includes it.")
    with tempfile.TemporaryDirectory() as scratch:
        site = _assemble(Path(scratch), plan)
        ours = (out / WRITTEN).read_text("utf-8").split() if (out / WRITTEN).exists() else []
        names = sorted(path.name for path in site.iterdir())
        if taken := [name for name in names if name not in ours and (out / name).exists()]:
            raise InputError(f"The site needs the name {out / taken[0]}. Move that file away, so that it is not lost.")
        out.mkdir(parents=True, exist_ok=True)
        for path in out.iterdir():
            if path.name in ours:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        (out / WRITTEN).write_text("\n".join(names), "utf-8")
        for name in names:
            shutil.move(site / name, out)


def _assemble(scratch: Path, plan: Plan) -> Path:
    site, package, files = scratch / "site", package_files(plan), course_files(plan)
    labs = [*in_parallel(lambda lab: _rehearse(lab, files[f"{lab}.ipynb"], scratch), plan.labs, cores(), "Running")]
    for lab in labs:
        if lab.libraries:  # Pyodide loads a library only when a cell names it
            notebook = nbformat.v4.reads(files[f"{lab.name}.ipynb"].decode())
            lines = ["# Run this first. In a browser, it downloads what this lab needs."]
            cell = new_code_cell("\n".join([*lines, *(f"import {name}" for name in lab.libraries)]), id="libraries")
            notebook.cells.insert([one.cell_type for one in notebook.cells].index("code"), cell)
            files[f"{lab.name}.ipynb"] = nbformat.v4.writes(notebook).encode()
    for name in files:
        if name.endswith(".svg"):  # JupyterLite garbles a picture that is not ASCII
            files[name] = files[name].decode().encode("ascii", "xmlcharrefreplace")
    _write(scratch / "contents", files)
    _write(site, {".nojekyll": b""} | {name: html.encode() for name, html in pages.pages(plan, labs, files).items()})

    digest = runtime.pyodide(site / runtime.PYODIDE, scratch, package, {name for lab in labs for name in lab.libraries})
    (scratch / "lite").mkdir()
    runtime.jupyterlite(site / "work", scratch / "lite", scratch / "contents", digest)
    app = site / "work/lab/index.html"
    app.write_text(app.read_text("utf-8").replace("<head>", f"<head>{page('site_work.html')}", 1), "utf-8")
    return site


def _rehearse(name: str, blank: bytes, folder: Path) -> pages.Lab:
    """Run a lab unanswered, in a Python of its own."""
    cells = nbformat.v4.reads(blank.decode()).cells
    code = [cell for cell in cells if cell.cell_type == "code"]
    for cell in code:
        cell.source = ID_LINE.sub(f'{ID_NAME} = "example"', cell.source)
    sources = json.dumps([cell.source for cell in code])
    shown, imported = json.loads(runtime.run(folder, sys.executable, "-m", f"{__package__}.rehearsal", given=sources))
    for cell, outputs in zip(code, shown, strict=True):
        cell.outputs = outputs
    return pages.Lab(name, cells, [one for one in imported if one not in _AT_HAND])


def _write(folder: Path, files: dict[str, bytes]) -> None:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
