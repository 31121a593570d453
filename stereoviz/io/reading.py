"""Opening a user's file, with errors that name it."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path

from stereoviz.errors import InputError

MAX_TEXT_BYTES = 256 * 2**20


def missing_file(path: Path) -> InputError:
    return InputError(f"{path} does not exist. Check its name and folder.")


def natural_order(path: Path) -> list[str | int]:
    """A key that sorts names in any letter case, and 9 before 10."""
    pieces = re.split(r"(\d{1,100})", str(path).casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]


def require_reachable(path: Path) -> None:
    """Refuse a path for which even `Path.exists` raises an error: too long, or in a locked folder."""
    try:
        path.exists()
    except OSError as error:
        raise _unreadable(path, error) from error


def open_input(path: Path) -> BufferedReader:
    try:
        return path.open("rb")
    except FileNotFoundError as error:
        raise missing_file(path) from error
    except IsADirectoryError as error:
        raise InputError(f"{path} is a folder. Give a file.") from error
    except OSError as error:
        raise _unreadable(path, error) from error


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    with open_input(path) as file:
        data = file.read(max_bytes + 1)
    if len(data) > max_bytes:
        raise InputError(
            f"{path} is over {max_bytes // 2**20} MB, the limit for its format. "
            "Check that it is the right file."
        )
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not UTF-8 text. Check that it is the right file, and save it as UTF-8."
        ) from error
    if not text.strip():
        raise InputError(f"{path} is empty. Check that it is the right file.")
    return text


@contextmanager
def prefix_errors(path: object) -> Iterator[None]:
    """Prefix the file's name to any InputError raised in the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _unreadable(path: Path, error: OSError) -> InputError:
    return InputError(
        f"{path} cannot be read: {str(error.strerror).lower()}. Check its name and permissions."
    )


def digest_of(path: Path) -> str:
    with open_input(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
