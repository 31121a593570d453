"""The recently opened workspaces and image pairs. All windows share the list."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from stereoviz.api.inputs import PairFiles
from stereoviz.errors import InputError
from stereoviz.io.json_file import read_json, write_json
from stereoviz.io.results.record_codec import RecordDecoder, RecordEncoder
from stereoviz.workspace.shell.preferences import user_folder

MAX_RECENT = 10

_FILE_NAME = "recent.json"
_ENCODER = RecordEncoder(lambda array: array.tolist(), lambda path: str(path.absolute()))
_DECODER = RecordDecoder(np.array, Path, lambda record: record)


class _RecentFile(BaseModel):
    format: str = "stereoviz-recent"
    version: int = 1
    entries: list[Any]


def recent_entries() -> list[Path | PairFiles]:
    """Newest first; a path is that of a workspace. A list that cannot be read is empty."""
    try:
        entries = read_json(user_folder() / _FILE_NAME, _RecentFile).entries
        return _DECODER.decode(entries, list[Path | PairFiles], "entries")
    except InputError:
        return []


def remember_recent(source: Path | PairFiles) -> None:
    entry = _ENCODER.encode(source)
    _write([entry, *(other for other in _ENCODER.encode(recent_entries()) if other != entry)][:MAX_RECENT])


def forget_recent() -> None:
    _write([])


def _write(entries: list[Any]) -> None:
    # Failing to store this list is not worth interrupting the user's work.
    with suppress(OSError, ValueError):
        user_folder().mkdir(parents=True, exist_ok=True)
        write_json(user_folder() / _FILE_NAME, _RecentFile(entries=entries).model_dump(mode="json"))
