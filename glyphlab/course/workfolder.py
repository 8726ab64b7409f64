"""A student's own copy of the labs."""

import shutil
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def lab_folder() -> Path:
    """Where the blank labs are: inside an installed package, or beside it in a checkout."""
    return _PACKAGE / "labs" if (_PACKAGE / "labs").is_dir() else _PACKAGE.parent / "lab"


def lab_files() -> list[Path]:
    """The notebooks, then their still pictures."""
    return sorted(lab_folder().glob("[0-9]*.ipynb")) + sorted(lab_folder().glob("stills/*.svg"))


def copy_labs(folder: Path) -> list[Path]:
    """Copy the files that `folder` lacks, and return them. What is there stays as it is."""
    copied = []
    for source in lab_files():
        copy = folder / source.relative_to(lab_folder())
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            copied.append(Path(shutil.copyfile(source, copy)))
    return copied
