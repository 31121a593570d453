"""The paths by which one file refers to another."""

import os
from pathlib import Path


def relative_path(target: Path, file: Path) -> str:
    """The path of `target` relative to `file`, with forward slashes. On another drive it is absolute."""
    # Folders are resolved, as ".." leaves a linked folder by its real parent.
    full, folder = target.parent.resolve() / target.name, file.resolve().parent
    written = Path(os.path.relpath(full, folder)) if full.drive == folder.drive else full
    return os.fsencode(written.as_posix()).decode(errors="replace")


def path_from(folder: Path, written: str) -> Path:
    """Resolve a path that was read from a file in `folder`. It may have been written on Windows."""
    return folder / written.replace("\\", "/")
