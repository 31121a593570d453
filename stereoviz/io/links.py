"""How one file names another."""

import os
from pathlib import Path


def relative_path(target: Path, file: Path) -> str:
    """How `file` refers to `target`: with forward slashes, and in full only from another drive."""
    # Folders are resolved, as ".." leaves a linked folder by its real parent.
    full, folder = target.parent.resolve() / target.name, file.resolve().parent
    written = Path(os.path.relpath(full, folder)) if full.drive == folder.drive else full
    return os.fsencode(written.as_posix()).decode(errors="replace")


def path_from(folder: Path, written: str) -> Path:
    """A path as a file holds it, which may have been written on Windows."""
    return folder / written.replace("\\", "/")
