"""Which files a result may replace: an earlier result always, but a user's own work only on request."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stereoviz.errors import InputError
from stereoviz.io.atomic import require_writable
from stereoviz.io.images.photograph import IMAGE_SUFFIXES
from stereoviz.io.reading import open_input
from stereoviz.io.results.workspace import SUFFIX, read_archive


@dataclass(frozen=True)
class FileFormat:
    """`name` is for messages. `start` is a pattern for the first bytes of such a file from stereoviz."""

    name: str
    suffixes: tuple[str, ...]
    start: bytes

    def is_written_in(self, path: Path) -> bool:
        with open_input(path) as file:
            return bool(re.match(self.start, file.read(256)))


FORMATS = {
    "json": FileFormat("JSON", (".json",), rb'\{\s*"format": "stereoviz-'),
    "csv": FileFormat("CSV", (".csv",), rb"left_u,left_v,|track,view,"),
    "ply": FileFormat("PLY", (".ply",), rb"ply\n.*\ncomment stereoviz"),
    "pto": FileFormat("a Hugin project", (".pto",), rb"# hugin project file\n"),
    "png": FileFormat("a PNG image", (".png",), rb"\x89PNG"),
    "tif": FileFormat("a TIFF image", (".tif", ".tiff"), rb"II\*\x00"),
    "npy": FileFormat("a NumPy array", (".npy",), rb"\x93NUMPY"),
    "glb": FileFormat("a glTF mesh", (".glb",), rb"glTF"),
    "svc": FileFormat("a stream", (".svc",), rb"\xa1"),
}


def would_replace(what: str, remedy: str) -> InputError:
    return InputError(f"{what}. {remedy}, or replace it with --overwrite (overwrite=True in Python).")


def chosen_format(offered: Sequence[str], path: Path, given: str | None) -> Any:
    """One of the `offered` formats: the `given` one, or else that of the suffix."""
    choice = f"{', '.join(offered[:-1])} or {offered[-1]}".removeprefix(" or ")
    if given is not None:
        if str(given).lower() not in offered:
            raise InputError(f"This result cannot be written in the format {given!r}. Choose {choice}.")
        return given.lower()
    suffix = path.suffix.lower()
    for kind in offered:
        if suffix in (FORMATS[kind].suffixes if kind in FORMATS else (f".{kind}",)):
            return kind
    if len(offered) == 1 and not suffix:
        return offered[0]
    raise InputError(
        f"{path} does not name a format for this result. Choose {choice} by the suffix, "
        "or by --format (format= in Python)."
    )


def require_output(path: Path, kind: str, inputs: Iterable[Path | None], overwrite: bool) -> None:
    """Refuse, before any work, to write the format `kind` of `FORMATS` over a file of another format.

    Inputs are never replaced, even with `overwrite`.
    """
    require_writable(path, inputs)
    wanted, suffix = FORMATS[kind], path.suffix.lower()
    if overwrite or suffix in ("", *wanted.suffixes):
        return
    if path.is_file() and path.stat().st_size and not wanted.is_written_in(path):
        raise would_replace(
            f"{path} would hold {wanted.name} in place of what it holds now",
            f"End the output's name in {wanted.suffixes[0]}",
        )


def require_named_output(path: Path, kind: str, inputs: Iterable[Path | None], overwrite: bool) -> None:
    """The same where no option names the format, so that even a new file's suffix must not name another."""
    require_output(path, kind, inputs, overwrite)
    wanted, suffix = FORMATS[kind], path.suffix.lower()
    known = {*IMAGE_SUFFIXES, SUFFIX, *(each for other in FORMATS.values() for each in other.suffixes)}
    earlier_result = path.is_file() and wanted.is_written_in(path)
    if suffix in known.difference(wanted.suffixes) and not (overwrite or earlier_result):
        convertible = kind == "json" and suffix in (".csv", ".ply", ".pto")
        export = f", and let 'stereoviz export' convert it to {suffix}" if convertible else ""
        raise InputError(f"{path} would hold {wanted.name}. End its name in {wanted.suffixes[0]}{export}.")


def require_workspace_output(path: Path, inputs: Iterable[Path | None], overwrite: bool) -> None:
    """Refuse to replace a workspace that holds what matching again cannot bring back."""
    require_writable(path, inputs)
    if overwrite or not path.is_file():
        return
    with open_input(path) as file:
        if file.read(2) != b"PK":
            return
    try:
        work = _work_in(path)
    except (InputError, AttributeError) as error:
        # A later release, or a repair of the zip, may still read it.
        raise would_replace(
            f"{path} cannot be read, and may hold edits or learning runs", "Give the output another name"
        ) from error
    if work:
        raise would_replace(f"{path} holds {' and '.join(work)}", "Give the output another name")


def _work_in(workspace: Path) -> list[str]:
    content = read_archive(workspace, arrays=False).content
    dataset = content.get("dataset") or {}
    found = {
        "edits": any(content.get("edits", {}).values()) or dataset.get("masks") or dataset.get("image_pairs"),
        "measurements": content.get("measurements", {}).get("items"),
        "learning runs": content.get("learning", {}).get("runs"),
        "a typed pose": content.get("pose", {}).get("source") == "as typed",
    }
    return [name for name, present in found.items() if present]
