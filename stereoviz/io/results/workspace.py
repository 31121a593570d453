"""The container of a workspace: a zip of one JSON file and `.npy` arrays, with a list of its input files."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from stereoviz.errors import InputError
from stereoviz.io.atomic import atomic_write
from stereoviz.io.json_file import parse_json
from stereoviz.io.paths import relative_path
from stereoviz.io.reading import open_input
from stereoviz.io.results.record_codec import RecordEncoder
from stereoviz.progress import Job, Progress
from stereoviz.records import Array

SUFFIX = ".stereoviz"
MAX_JSON_BYTES = 128 * 2**20
MAX_BYTES = 4 * 2**30
MAX_MEMBERS = 100_000

_INDEX = "workspace.json"
_KIND = "stereoviz-workspace"
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, KeyError, RuntimeError)


class InputFile(BaseModel):
    """An input file: its path from the workspace's folder, and the SHA-256 of its content."""

    path: str
    sha256: str


class _ArchiveIndex(BaseModel):
    format: str = _KIND
    version: int = 1
    files: list[InputFile]
    arrays: int
    content: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Archive:
    """`content` is still JSON, which refers to `files` and `arrays` by number."""

    files: list[InputFile]
    arrays: list[Array]
    content: dict[str, Any]
    fingerprint: str


def is_workspace(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def write_archive_steps(
    path: Path,
    content: Mapping[str, Any],
    digest: Callable[[Path], str],
    before_replacing: Callable[[str], object] | None = None,
) -> Job[Path]:
    """Stopping the job, or the process, leaves an earlier file as it was.

    So does an error from `before_replacing`, which is called last, with the new file's fingerprint.
    """
    stage = f"Saving {path.name}"
    arrays: list[Array] = []
    paths: list[Path] = []
    encoded = RecordEncoder(_numbering(arrays), _numbering(paths)).encode(content)
    files = [InputFile(path=relative_path(each, path), sha256=digest(each)) for each in paths]
    index = _ArchiveIndex(files=files, arrays=len(arrays), content=encoded).model_dump_json().encode()
    total = len(index) + sum(array.nbytes + 256 for array in arrays)
    if excess := _exceeded_limit(len(index), total, len(arrays) + 1):
        raise InputError(f"{path} would have {excess}. Match at fewer rows, or keep fewer runs or edits.")
    with atomic_write(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        # Members carry no date, so the same content gives the same bytes.
        archive.writestr(zipfile.ZipInfo(_INDEX), index, zipfile.ZIP_DEFLATED)
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(_member(number)), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
            yield Progress(number / len(arrays), stage)
        yield Progress(1.0, stage)
        if before_replacing:
            before_replacing(_fingerprint(archive))
    yield Progress(1.0, stage, path)


def read_archive(path: Path, *, arrays: bool = True) -> Archive:
    """With `arrays=False`, only the JSON is read, which is quick at any size."""
    with open_input(path) as file:
        if file.read(2) != b"PK":
            raise _not_a_workspace(path)
        with _reporting_damage(path), zipfile.ZipFile(file) as archive:
            sizes = {member.filename: member.file_size for member in archive.infolist()}
            if _INDEX not in sizes:
                raise _not_a_workspace(path)
            if excess := _exceeded_limit(sizes[_INDEX], sum(sizes.values()), len(sizes)):
                raise InputError(f"{path} has {excess}. Check that it is the right file.")
            index = _parse_index(path, archive.read(_INDEX).decode("utf-8-sig"))
            loaded = [_read_array(archive, _member(number)) for number in range(index.arrays * arrays)]
            return Archive(index.files, loaded, index.content, _fingerprint(archive))


def read_fingerprint(path: Path) -> str:
    """Identifies a workspace file's content, quickly at any size. It is empty if the file is unreadable."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _fingerprint(archive)
    except _ZIP_ERRORS:
        return ""


def _fingerprint(archive: zipfile.ZipFile) -> str:
    members = [(member.filename, member.file_size, member.CRC) for member in archive.infolist()]
    return hashlib.sha256(json.dumps(members).encode()).hexdigest()


def damaged(path: Path, cause: object) -> InputError:
    return InputError(f"{path} is damaged: {str(cause).rstrip('.'):.200}. Open another copy, or its images.")


@contextmanager
def _reporting_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (*_ZIP_ERRORS, MemoryError) as error:
        raise damaged(path, "a part of it is missing or has been altered") from error


def _parse_index(path: Path, text: str) -> _ArchiveIndex:
    data = json.loads(text)
    if not isinstance(data, dict) or "format" not in data:
        raise _not_a_workspace(path)
    try:
        return parse_json(text, _ArchiveIndex)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _read_array(archive: zipfile.ZipFile, name: str) -> Array:
    with archive.open(name) as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        # Reading on to the end is what checks the member's CRC.
        if member.read(1):
            raise ValueError
    return array


def _exceeded_limit(json_bytes: int, all_bytes: int, members: int) -> str:
    if json_bytes > MAX_JSON_BYTES:
        return f"over {MAX_JSON_BYTES // 2**20} MB of JSON, a workspace's limit"
    if all_bytes > MAX_BYTES:
        return f"over {MAX_BYTES // 2**30} GB of data, a workspace's limit"
    return f"over {MAX_MEMBERS:,} arrays, a workspace's limit" if members > MAX_MEMBERS else ""


def _not_a_workspace(path: Path) -> InputError:
    return InputError(f"{path} is not a stereoviz workspace. Give a file that stereoviz saved as {SUFFIX}.")


def _member(number: int) -> str:
    return f"arrays/{number}.npy"


def _numbering(items: list[Any]) -> Callable[[Any], int]:
    """A function that appends each new item to `items`, and returns the index of any item."""
    numbers: dict[object, int] = {}

    def number_of(item: Any) -> int:
        key = item if isinstance(item, Path) else id(item)
        if key not in numbers:
            numbers[key] = len(items)
            items.append(item)
        return numbers[key]

    return number_of
