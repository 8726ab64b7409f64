"""Writing that a full disk or Ctrl-C cannot leave half done."""

import io
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError


def write_whole(path: Path, data: bytes, *, durable: bool = False) -> None:
    """Replace a file in one step. A `durable` one is on the disk first, so that it survives a power cut too."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with draft.open("wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def require_new(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} exists. Choose another --out, so that nothing is overwritten.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}. Make it, or choose another --out.")


@contextmanager
def new_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    """The file appears once it is whole."""
    require_new(path)
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        yield archive
    write_whole(path, data.getvalue())
