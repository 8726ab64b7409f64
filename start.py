"""Sets GlyphLab up in .venv, then opens the labs or runs the tests.

    python start.py [JupyterLab options]
    python start.py test [pytest options]

Needs only the standard library.
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = VENV / "glyphlab-installed"


def install() -> None:
    """The stamp is written last, so an interrupted install starts afresh on the next run."""
    recipe = [ROOT.joinpath(name).read_bytes() for name in ("requirements.txt", "pyproject.toml")]
    wanted = hashlib.sha256(b"".join([*recipe, os.fsencode(ROOT)])).hexdigest()
    installed = STAMP.read_text() if STAMP.exists() and PYTHON.exists() else ""
    if installed == wanted:
        return
    print("Installing GlyphLab into .venv. This takes a few minutes, once.", flush=True)
    if installed:
        STAMP.unlink()
    # Packages that the user has added survive an update. Only a half-made environment is cleared.
    if subprocess.call([sys.executable, "-m", "venv", *([] if installed else ["--clear"]), str(VENV)]):
        sys.exit("Could not make a virtual environment. On Debian or Ubuntu, install python3-venv first.")
    if subprocess.call([str(PYTHON), "-m", "pip", "install", "-r", "requirements.txt"], cwd=ROOT):
        sys.exit("The install failed; pip's message is above. Run this command again to retry.")
    STAMP.write_text(wanted)


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"GlyphLab needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    try:
        install()
    except KeyboardInterrupt:
        sys.exit("\nStopped. Run this command again to install.")
    arguments = sys.argv[1:]
    module = (
        ["pytest", "-n", "auto", *arguments[1:]] if arguments[:1] == ["test"] else ["glyphlab", "start", *arguments]
    )
    os.chdir(ROOT)
    os.environ["PATH"] = f"{PYTHON.parent}{os.pathsep}{os.environ.get('PATH', '')}"
    command = [str(PYTHON), "-m", *module]
    if os.name == "nt":  # there, exec would hand the console back at once
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)


if __name__ == "__main__":
    main()
