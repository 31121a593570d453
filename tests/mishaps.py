"""Faults of the disk and Ctrl-C, brought about as a file is opened or a temporary file is written."""

import builtins
import errno
import io
import os
import signal
import tempfile
import traceback
from contextlib import contextmanager
from pathlib import Path

import pytest

_open, _os_open, _mkdir, _access = io.open, os.open, os.mkdir, os.access


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@contextmanager
def disk_full(only_in=None):
    """Files can be made, but a write stops after a few bytes."""

    def fail(path):
        if only_in is None or path.parent == only_in.resolve():
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with _on_writing(fail):
        yield


@contextmanager
def ctrl_c_on_writing():
    pressed = []

    def press(path):
        if not pressed:
            pressed.append(path)
            signal.raise_signal(signal.SIGINT)

    with _on_writing(press):
        yield


@contextmanager
def read_only(folder, but=None):
    """Injected, as file modes do not bind root, who runs the tests in a container."""

    def is_read_only(path):
        if isinstance(path, int):
            return False
        path = Path(os.fsdecode(path)).resolve()
        return path.is_relative_to(folder.resolve()) and not (but and path.is_relative_to(but.resolve()))

    def refuse(path):
        if is_read_only(path):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES), path)

    def os_open(path, flags, *rest, **named):
        if flags & (os.O_WRONLY | os.O_RDWR):
            refuse(path)
        return _os_open(path, flags, *rest, **named)

    def plain_open(path, mode="r", *rest, **named):
        if set(mode) & set("wax+"):
            refuse(path)
        return _open(path, mode, *rest, **named)

    def mkdir(path, *rest):
        if not Path(path).exists():
            refuse(path)
        _mkdir(path, *rest)

    def access(path, mode):
        return _access(path, mode) and not (mode & os.W_OK and Path(path).is_dir() and is_read_only(path))

    with _opening_by(plain_open) as patch:
        for name, replacement in {"open": os_open, "mkdir": mkdir, "access": access}.items():
            patch.setattr(os, name, replacement)
        yield


@contextmanager
def access_denied_on_windows(folder):
    """No file can be made in `folder`, though `os.access` allows it. There `tempfile` retries for hours."""

    def os_open(path, flags, *rest, **named):
        if flags & (os.O_WRONLY | os.O_RDWR) and Path(path).resolve().is_relative_to(folder.resolve()):
            if any(frame.filename == tempfile.__file__ for frame in traceback.extract_stack()):
                pytest.fail("tempfile would hang here")
            raise OSError(errno.EACCES, os.strerror(errno.EACCES), path)
        return _os_open(path, flags, *rest, **named)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "open", os_open)
        yield


@contextmanager
def _on_writing(happen):
    class Failing(io.FileIO):
        def write(self, data):
            super().write(bytes(data)[:9])
            happen(Path(self.name).resolve())
            return min(9, len(data)) + super().write(bytes(data)[9:])

        def fileno(self):
            # Or Pillow and numpy would write past this class.
            raise io.UnsupportedOperation

    def plain_open(path, mode="r", buffering=-1, encoding=None, errors=None, newline=None, **named):
        if "w" not in mode or ".stereoviz-" not in str(path):
            return _open(path, mode, buffering, encoding, errors, newline, **named)
        file = io.BufferedWriter(Failing(path, "w"))
        return file if "b" in mode else io.TextIOWrapper(file, encoding, errors, newline)

    with _opening_by(plain_open):
        yield


@contextmanager
def _opening_by(plain_open):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(io, "open", plain_open)
        patch.setattr(builtins, "open", plain_open)
        yield patch
