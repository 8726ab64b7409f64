"""Python for the browser: Pyodide, with the wheels that the site serves itself, and JupyterLite around it."""

import hashlib
import json
import shutil
import subprocess
import sys
import tarfile
import zipfile
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

from jupyterlite_pyodide_kernel.constants import PYODIDE_CDN_URL, PYODIDE_LOCK, PYODIDE_PYTHON_VERSION, PYODIDE_VERSION
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from .. import __version__
from ..errors import InputError

PYODIDE = f"pyodide-{PYODIDE_VERSION}"  # its folder; the version keeps a browser from mixing two
NEEDS = ("numpy", "anywidget", "ipywidgets", "nbformat")  # of every lab
_FRONT_ENDS = ("@jupyterlite/pyodide-kernel-extension", "@jupyter-widgets/jupyterlab-manager", "anywidget")
_MARKERS = {"sys_platform": "emscripten", "python_version": PYODIDE_PYTHON_VERSION, "extra": ""}
_SETTINGS = {
    "@jupyterlab/apputils-extension:themes": {"adaptive-theme": True},
    "@jupyterlab/docmanager-extension:plugin": {
        "autosaveInterval": 1,
        "defaultViewers": {"markdown": "Markdown Preview"},
    },
    "@jupyterlab/notebook-extension:tracker": {"kernelShutdown": True},
}


def pyodide(folder: Path, scratch: Path, package: dict[str, bytes], imported: set[str]) -> str:
    """Fill `folder`, and return the digest of its lock file. What it lacks comes from Pyodide's distribution."""
    run(scratch, shutil.which("npm") or "npm", "pack", f"pyodide@{PYODIDE_VERSION}")
    folder.mkdir(parents=True)
    with tarfile.open(scratch / f"{PYODIDE}.tgz") as archive:
        for member in archive:
            if member.name.endswith((".mjs", ".wasm", ".zip", PYODIDE_LOCK)) and (file := archive.extractfile(member)):
                (folder / Path(member.name).name).write_bytes(file.read())
    lock = json.loads((folder / PYODIDE_LOCK).read_bytes())
    known = lock["packages"]
    for entry in known.values():
        entry["file_name"] = f"{PYODIDE_CDN_URL}/{entry['file_name']}"

    # Pure Python comes at the versions that Pyodide was tested with. Widgets must match their front ends here.
    pins = [f"{name}=={entry['version']}" for name, entry in known.items() if entry["file_name"].endswith("any.whl")]
    (scratch / "pins.txt").write_text("\n".join(pins))
    target = [
        "--python-version",
        PYODIDE_PYTHON_VERSION,
        f"--platform=pyemscripten_{lock['info']['abi_version']}_wasm32",
    ]
    download = [sys.executable, "-m", "pip", "download", "--only-binary=:all:", *target, "-c", "pins.txt", "-d", folder]
    run(scratch, *download, "micropip", "ipython", *(name if name in known else _as_here(name) for name in NEEDS))
    owners = metadata.packages_distributions()
    if further := {*_not_in(known, (owners[module][0] for module in imported))}:
        run(scratch, *download, "--no-deps", *further)  # pip cannot see the compiled ones that they need
    _write_wheel(folder, package)

    for wheel in folder.glob("*.whl"):
        if wheel.name.startswith(("widgetsnbextension", "jupyterlab_widgets")):  # megabytes of front end
            wheel.unlink()
        else:
            known |= _entry(wheel)
    for entry in known.values():
        entry["depends"] = [name for name in entry["depends"] if canonicalize_name(name) in known]
    (folder / PYODIDE_LOCK).write_text(json.dumps(lock, sort_keys=True))
    return _digest((folder / PYODIDE_LOCK).read_bytes())[:12]


def jupyterlite(folder: Path, scratch: Path, contents: Path, lock_digest: str) -> None:
    """Storage keeps its default name, which holds the site's path and no version."""
    kernel = {
        "pyodideUrl": f"./../{PYODIDE}/pyodide.mjs",
        "disablePyPIFallback": True,
        "loadPyodideOptions": {"lockFileURL": f"../{PYODIDE}/{PYODIDE_LOCK}?{lock_digest}", "packages": ["glyphlab"]},
    }
    config = {
        "appName": "GlyphLab",
        "exposeAppInBrowser": True,
        "litePluginSettings": {"@jupyterlite/pyodide-kernel-extension:kernel": kernel},
        "settingsOverrides": _SETTINGS,
        # A remembered layout would start one Python for every lab that was ever opened.
        "enableMemoryStorage": True,
        "workspacesStorageDrivers": ["memoryStorageDriver"],
    }
    (scratch / "jupyter-lite.json").write_text(json.dumps({"jupyter-config-data": config}))
    installed = Path(sys.prefix, "share/jupyter/labextensions")
    build = {"ignore_sys_prefix": True, "federated_extensions": [str(installed / name) for name in _FRONT_ENDS]}
    build |= {"apps": ["lab"], "no_sourcemaps": True, "contents": [str(contents)], "output_dir": str(folder)}
    (scratch / "jupyter_lite_config.json").write_text(json.dumps({"LiteBuildConfig": build}))
    run(scratch, sys.executable, "-m", "jupyterlite_core", "build")


def run(folder: Path, *command: str | Path, given: str = "") -> str:
    result = subprocess.run(command, cwd=folder, input=given, capture_output=True, encoding="utf-8", errors="replace")
    if result.returncode:
        ending = "\n".join((result.stdout + result.stderr).splitlines()[-12:])
        raise InputError(f"This step failed, and no site was written: {' '.join(map(str, command[:4]))}\n{ending}")
    return result.stdout


def _as_here(name: str) -> str:
    return f"{name}=={metadata.version(name)}"


def _not_in(known: dict[str, Any], names: Iterable[str]) -> Iterator[str]:
    """Those of the libraries, and of all that they need, which Pyodide lacks."""
    for name in names:
        if canonicalize_name(name) not in known:
            yield _as_here(name)
            yield from _not_in(known, _depends(metadata.distribution(name)))


def _depends(library: metadata.Distribution) -> list[str]:
    needs = map(Requirement, library.requires or [])
    return [canonicalize_name(need.name) for need in needs if not need.marker or need.marker.evaluate(_MARKERS)]


def _entry(wheel: Path) -> dict[str, Any]:
    """A wheel as Pyodide's lock file lists it."""
    with zipfile.ZipFile(wheel) as archive:
        top = list(zipfile.Path(archive).iterdir())
        library = metadata.PathDistribution(next(path for path in top if path.name.endswith(".dist-info")))
        imports = [name for path in top if (name := path.name.removesuffix(".py")).isidentifier()]
        entry = {"name": library.name, "version": library.version, "imports": imports, "depends": _depends(library)}
    entry |= {"file_name": wheel.name, "sha256": _digest(wheel.read_bytes())}
    return {canonicalize_name(wheel.name.partition("-")[0]): entry | {"install_dir": "site", "package_type": "package"}}


def _write_wheel(folder: Path, package: dict[str, bytes]) -> None:
    """Its name changes with its content, so that no cache can serve an earlier one."""
    name, draft = f"glyphlab-{__version__}", folder / "draft"
    about = ["Metadata-Version: 2.1", "Name: glyphlab", f"Version: {__version__}"]
    files = {
        f"{name}.dist-info/METADATA": "\n".join([*about, *(f"Requires-Dist: {need}" for need in NEEDS)]).encode(),
        f"{name}.data/data/etc/ipython/startup/course.py": b"__import__('glyphlab.site.startup')",
    }
    with zipfile.ZipFile(draft, "w") as archive:
        for path, data in (package | files).items():
            archive.writestr(zipfile.ZipInfo(path), data, zipfile.ZIP_DEFLATED)
    draft.rename(folder / f"{name}-0{_digest(draft.read_bytes())[:12]}-py3-none-any.whl")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
