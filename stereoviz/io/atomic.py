"""Atomic writes: an output file appears complete or not at all."""

import errno
import os
import re
import secrets
import shutil
import socket
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from stereoviz.errors import InputError

DISK_FULL = "The disk is full. Free some space and try again; earlier files are as they were."

# A temporary file or folder is named after its writer: this prefix, the machine and the process.
_PREFIX = ".stereoviz-"
_TEMPORARY = re.compile(rf"{re.escape(_PREFIX)}(?:([0-9a-f]{{8}})-(\d{{1,9}})-)?[0-9a-f]{{12}}(?:\.[^.]*)?")
# Whether a process on another machine still runs cannot be known, so its files are kept this long.
_ABANDONED_AFTER_SECONDS = 7 * 24 * 3600

# For each open `folder_of_outputs`, the staged files to move into place when its block ends.
_PENDING_MOVES: dict[Path, ExitStack] = {}


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a temporary file with the same suffix, which replaces `path` if the block succeeds."""
    with _reporting_write_errors(path):
        if _is_pipe_or_device(path):
            yield path
            return
        target = Path(os.path.realpath(path))
        _remove_abandoned(target.parent)
        temporary = _temporary_in(target.parent, path.suffix)
        temporary.touch(exist_ok=False)
        try:
            yield temporary
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)


@contextmanager
def folder_of_outputs(folder: Path) -> Iterator[None]:
    """Create a folder if it is missing, and remove it again if the block leaves it empty."""
    with _reporting_write_errors(folder):
        new = not folder.exists()
        if not new and not folder.is_dir():
            raise InputError(f"{folder} is a file. Give the name of a folder to write into.")
        folder.mkdir(parents=True, exist_ok=True)
    try:
        with ExitStack() as _PENDING_MOVES[folder]:
            yield
    finally:
        _PENDING_MOVES.pop(folder, None)
        if new:
            with suppress(OSError):
                folder.rmdir()


@contextmanager
def staged_files(folder: Path, replaces: Callable[[Path], bool] | None = None) -> Iterator[Path]:
    """Yield a temporary folder, whose files move into `folder` if the block succeeds.

    `replaces` tells which files in `folder` belong to an earlier result. They are removed at that moment.

    If `folder` is directly inside an open `folder_of_outputs`, the move waits until that block ends. A
    failure to write the file that lists them therefore never leaves new files under an old list.
    """
    with ExitStack() as own:
        yield _PENDING_MOVES.get(folder.parent, own).enter_context(_staged(folder, replaces))


def require_writable(path: Path, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse, before any work, an output that cannot be written or would replace an input."""
    with _reporting_write_errors(path):
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the name of a file to write.")
        if path.exists():
            if any(given and os.path.exists(given) and path.samefile(given) for given in inputs):  # noqa: PTH110
                raise InputError(f"{path} is one of the inputs. Give the output another name.")
            if not os.access(path, os.W_OK):
                raise InputError(f"{path} is read-only. Give the output another name.")
        if not _is_pipe_or_device(path):
            _try_writing_in(Path(os.path.realpath(path)).parent)


def is_disk_full(error: Exception) -> bool:
    """A full disk can also show outside an output file: in numba's cache, or in redirected output."""
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _why_unwritable(error: OSError, folder: Path) -> str:
    """The cause and the remedy, as the end of a sentence."""
    place = f"the folder {folder if folder.name else folder.absolute()}"
    if error.errno in (errno.ENOENT, errno.ENOTDIR):
        return f"{place} does not exist. Create it, or write somewhere else."
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "the disk is full. Free some space, or write somewhere else."
    if error.errno == errno.EFBIG:
        return "it exceeds the largest file size allowed there. Write somewhere else."
    if error.errno in (errno.EACCES, errno.EROFS):
        return f"{place} is read-only to you. Write somewhere else."
    return f"{(error.strerror or str(error)).lower()}. Choose another name or folder."


@contextmanager
def _staged(folder: Path, replaces: Callable[[Path], bool] | None) -> Iterator[Path]:
    with _reporting_write_errors(folder, is_folder=True), folder_of_outputs(folder):
        real = folder.resolve()
        _try_writing_in(real)
        # Stage beside the folder if possible, so that relative paths in the files stay valid.
        beside = os.access(real.parent, os.W_OK) and not os.path.ismount(real)
        staging = _temporary_in(real.parent if beside else real)
        _remove_abandoned(staging.parent)
        try:
            staging.mkdir()
            yield staging
            others = (path for path in real.iterdir() if not (staging / path.name).exists())
            stale = [path for path in others if replaces and replaces(path)]
            try:
                _move_all(staging, folder, stale)
            except KeyboardInterrupt:
                _move_all(staging, folder, stale)
                raise
        except InputError as error:
            error.args = (str(error).replace(str(staging), str(folder)),)
            raise
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def _move_all(staging: Path, folder: Path, stale: list[Path]) -> None:
    for temporary in list(staging.glob("[!.]*")):
        temporary.replace(folder / temporary.name)
    for path in stale:
        path.unlink(missing_ok=True)


def _try_writing_in(folder: Path) -> None:
    """Not with `tempfile`: on Windows, Python 3.11 and 3.12 retry "access denied" for hours."""
    probe = _temporary_in(folder)
    probe.touch(exist_ok=False)
    probe.unlink()


def _temporary_in(folder: Path, suffix: str = "") -> Path:
    return folder / f"{_PREFIX}{_machine()}-{os.getpid()}-{secrets.token_hex(6)}{suffix}"


def _machine() -> str:
    return f"{zlib.crc32(os.fsencode(socket.gethostname())):08x}"


def _remove_abandoned(folder: Path) -> None:
    """Remove the temporary files and folders that killed processes have left."""
    if folder.name.startswith(_PREFIX):
        return
    with suppress(OSError):
        for found in filter(None, map(_TEMPORARY.fullmatch, os.listdir(folder))):  # noqa: PTH208
            path = folder / found[0]
            with suppress(OSError):
                if _is_abandoned(path, *found.groups()):
                    (shutil.rmtree if path.is_dir() else os.unlink)(path)


def _is_abandoned(temporary: Path, machine: str | None, process: str) -> bool:
    if machine != _machine():
        return time.time() - temporary.lstat().st_mtime > _ABANDONED_AFTER_SECONDS
    import psutil

    return not psutil.pid_exists(int(process))


def _is_pipe_or_device(path: Path) -> bool:
    """A pipe or a device, such as /dev/stdout, is written in place and never replaced."""
    return path.exists() and not path.is_file()


@contextmanager
def _reporting_write_errors(path: Path, is_folder: bool = False) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        # A writer that cleans up after a failed write may fail again, as matplotlib's PDF writer does.
        cause = error if isinstance(error, OSError) else error.__context__
        if not isinstance(cause, OSError) or not (cause is error or is_disk_full(cause)):
            raise
        reason = _why_unwritable(cause, path if is_folder else path.parent)
        raise InputError(f"{path} cannot be written: {reason}") from cause
