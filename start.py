"""Sets GlyphLab up in .venv, then opens the labs, updates them or runs the tests.

    python start.py [JupyterLab options]
    python start.py update [DIR]
    python start.py test [pytest options]

Needs only the standard library. The test tools are installed by the first `test`.
"""

import hashlib
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PIP = PYTHON.with_stem("pip")
STAMP = VENV / "glyphlab-installed"
LABS, EVERYTHING = "requirements-labs.txt", "requirements.txt"
# Those from an index. GlyphLab itself comes from this folder, and is installed again in any case.
WITH_COMMANDS = """
from importlib.metadata import distributions
for package in distributions():
    if package.entry_points.select(group="console_scripts") and not package.read_text("direct_url.json"):
        print(f"{package.name}=={package.version}")
"""


def install(requirements: str) -> None:
    """The stamp is completed last, so the next run repeats an install that was interrupted."""
    recipe = [ROOT.joinpath(name).read_bytes() for name in (LABS, EVERYTHING, "pyproject.toml")]
    wanted = hashlib.sha256(b"".join([*recipe, os.fsencode(ROOT)])).hexdigest()
    installed = STAMP.read_text() if STAMP.exists() and PYTHON.exists() else ""
    here = b'[!" ]' + re.escape(os.fsencode(PYTHON.parent))  # as a command names its Python
    moved = installed == "moved" or bool(installed and PIP.exists() and not re.search(here, PIP.read_bytes()))
    if installed in (wanted + requirements, wanted + EVERYTHING) and not moved:
        return
    try:
        VENV.mkdir(exist_ok=True)
        # Any stamp spares the packages that the user has added. Only a half-made environment is cleared.
        STAMP.write_text("moved" if moved else installed and "unfinished")
    except OSError as error:
        sys.exit(f"Cannot write to {VENV} ({error.strerror}). Copy {ROOT} to a folder of your own, and run it there.")
    print(f"Installing {requirements} into .venv. This takes a minute or so, once.", flush=True)
    if subprocess.call([sys.executable, "-m", "venv", *([] if installed else ["--clear"]), str(VENV)]):
        sys.exit("Could not make a virtual environment. On Debian or Ubuntu, install python3-venv first.")
    pip("-r", requirements)
    if moved:  # each command in .venv still names the Python at the old place
        packages = subprocess.check_output([PYTHON, "-c", WITH_COMMANDS], text=True).split()
        pip("--force-reinstall", "--no-deps", *packages)
    STAMP.write_text(wanted + requirements)


def pip(*arguments: str) -> None:
    # Most modules are never imported. Python compiles the others when they first are.
    if subprocess.call([str(PYTHON), "-m", "pip", "install", "--no-compile", *arguments], cwd=ROOT):
        sys.exit("The install failed; pip's message is above. Run this command again to retry.")


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"GlyphLab needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    arguments = sys.argv[1:]
    testing = arguments[:1] == ["test"]
    try:
        install(EVERYTHING if testing else LABS)
    except KeyboardInterrupt:
        sys.exit("\nStopped. Run this command again to install.")
    if testing:
        module = ["pytest", "-n", "auto", *arguments[1:]]
    else:
        module = ["glyphlab", *([] if arguments[:1] == ["update"] else ["start"]), *arguments]
    os.chdir(ROOT)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every start would compile them again
    os.environ["PATH"] = f"{PYTHON.parent}{os.pathsep}{os.environ.get('PATH', '')}"
    command = [str(PYTHON), "-m", *module]
    if os.name == "nt":  # there, exec would hand the console back at once
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)


if __name__ == "__main__":
    main()
