"""Output files appear whole or not at all."""

import errno
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from stereoviz.errors import InputError

DISK_FULL = "The disk is full. Free some space and try again; earlier files are as they were."

# For each folder of outputs that is being written, what waits for the end of its block.
_WAITING: dict[Path, ExitStack] = {}


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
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
        with ExitStack() as _WAITING[folder]:
            yield
    finally:
        _WAITING.pop(folder, None)
        if new:
            with suppress(OSError):
                folder.rmdir()


@contextmanager
def staged_files(folder: Path) -> Iterator[Path]:
    """Yield a folder to write to, whose files move into `folder` if the block succeeds.

    Directly within a `folder_of_outputs` they wait for that block, so that a failure to write the file
    which lists them never leaves new files under an old list.
    """
    with ExitStack() as own:
        yield _WAITING.get(folder.parent, own).enter_context(_staged(folder))


def require_writable(path: Path, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse, before any work, an output that cannot be written or would replace an input."""
    with _write_errors(path):
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the name of a file to write.")
        if path.exists():
            if any(given and os.path.exists(given) and path.samefile(given) for given in inputs):  # noqa: PTH110
                raise InputError(f"{path} is one of the inputs. Give the output another name.")
            if not os.access(path, os.W_OK):
                raise InputError(f"{path} is read-only. Give the output another name.")
        if not _is_stream(path):
            tempfile.TemporaryFile(dir=Path(os.path.realpath(path)).parent).close()


def is_disk_full(error: Exception) -> bool:
    """It may also be met outside any output file: by numba's cache, or by a redirected summary."""
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _why_unwritable(error: OSError, folder: Path) -> str:
    """The cause and the remedy, as the end of a sentence."""
    place = f"the folder {folder if folder.name else folder.absolute()}"
    if error.errno in (errno.ENOENT, errno.ENOTDIR):
        return f"{place} does not exist. Create it, or write somewhere else."
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "the disk is full. Free some space, or write somewhere else."
    if error.errno == errno.EFBIG:
        return "it is larger than a file may be there. Write somewhere else."
    if error.errno in (errno.EACCES, errno.EROFS):
        return f"{place} is read-only to you. Write somewhere else."
    return f"{(error.strerror or str(error)).lower()}. Choose another name or folder."


@contextmanager
def _staged(folder: Path) -> Iterator[Path]:
    with _write_errors(folder, within=True), folder_of_outputs(folder):
        real = folder.resolve()
        tempfile.TemporaryFile(dir=real).close()
        # Beside the folder if that can be, where relative paths are the same.
        beside = os.access(real.parent, os.W_OK) and not os.path.ismount(real)
        drafts = (real.parent if beside else real) / f".stereoviz-{secrets.token_hex(6)}"
        try:
            drafts.mkdir()
            yield drafts
            try:
                _move_all(drafts, folder)
            except KeyboardInterrupt:
                _move_all(drafts, folder)
                raise
        except InputError as error:
            error.args = (str(error).replace(str(drafts), str(folder)),)
            raise
        finally:
            shutil.rmtree(drafts, ignore_errors=True)


def _move_all(drafts: Path, folder: Path) -> None:
    for draft in list(drafts.glob("[!.]*")):
        draft.replace(folder / draft.name)


def _is_stream(path: Path) -> bool:
    """A pipe or a device, such as /dev/stdout, is written in place and never replaced."""
    return path.exists() and not path.is_file()


@contextmanager
def _write_errors(path: Path, within: bool = False) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        # A writer that cleans up after a failed write may fail anew, as matplotlib's PDF writer does.
        cause = error if isinstance(error, OSError) else error.__context__
        if not isinstance(cause, OSError) or not (cause is error or is_disk_full(cause)):
            raise
        reason = _why_unwritable(cause, path if within else path.parent)
        raise InputError(f"{path} cannot be written: {reason}") from cause
