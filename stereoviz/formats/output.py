"""Output files appear whole or not at all."""

import errno
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from stereoviz.errors import InputError


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a path to write to, with the same suffix; it replaces `path` if the block succeeds."""
    with _write_errors(path):
        if _is_stream(path):
            yield path
            return
        target = Path(os.path.realpath(path))
        draft = target.with_name(f".stereoviz-{secrets.token_hex(6)}{path.suffix}")
        draft.touch(exist_ok=False)
        try:
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def folder_of_outputs(folder: Path) -> Iterator[None]:
    """Make a folder if it is not there, and take it away again if the block leaves it empty."""
    with _write_errors(folder):
        new = not folder.exists()
        if not new and not folder.is_dir():
            raise InputError(f"{folder} is a file. Give the name of a folder to write into.")
        folder.mkdir(parents=True, exist_ok=True)
    try:
        yield
    finally:
        if new:
            with suppress(OSError):
                folder.rmdir()


@contextmanager
def staged_files(folder: Path) -> Iterator[Path]:
    """Yield a folder beside `folder` to write to; its files move into `folder` if the block succeeds."""
    with _write_errors(folder), folder_of_outputs(folder):
        drafts = folder.resolve().with_name(f".stereoviz-{secrets.token_hex(6)}")
        drafts.mkdir()
        try:
            yield drafts
            for draft in list(drafts.glob("[!.]*")):
                draft.replace(folder / draft.name)
        finally:
            shutil.rmtree(drafts, ignore_errors=True)


def require_writable(path: Path, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse, before any work, an output that cannot be written or would replace an input."""
    with _write_errors(path):
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the name of a file to write.")
        if path.exists():
            if any(given and given.exists() and path.samefile(given) for given in inputs):
                raise InputError(f"{path} is one of the inputs. Give the output another name.")
            if not os.access(path, os.W_OK):
                raise InputError(f"{path} is read-only. Give the output another name.")
        if not _is_stream(path):
            tempfile.TemporaryFile(dir=Path(os.path.realpath(path)).parent).close()


def _is_stream(path: Path) -> bool:
    """A pipe or a device, such as /dev/stdout, is written in place and never replaced."""
    return path.exists() and not path.is_file()


@contextmanager
def _write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR):
            reason = f"the folder {path.parent} does not exist. Create it, or write somewhere else."
        elif error.errno in (errno.ENOSPC, errno.EDQUOT):
            reason = "the disk is full. Free some space, or write somewhere else."
        else:
            reason = f"{(error.strerror or str(error)).lower()}. Choose another name or folder."
        raise InputError(f"{path} cannot be written: {reason}") from error
