"""A workspace file's `content`: a header, each feature's record, and the view."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from stereoviz.api.inputs import PairFiles
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.errors import MAX_SEED, InputError, require_range
from stereoviz.io.atomic import require_writable
from stereoviz.io.reading import digest_of
from stereoviz.io.results.record_codec import RecordDecoder
from stereoviz.io.results.workspace import Archive, damaged, write_archive_steps
from stereoviz.progress import Job
from stereoviz.workspace.core.feature import DocumentPart, Installed, ViewPart
from stereoviz.workspace.core.state import State, same
from stereoviz.workspace.inputs.images import Inputs


@dataclass(frozen=True, eq=False)
class Header:
    """`inputs` are as they were opened; every other record is as it stands after the sides are `swapped`.

    In an autosave, `saved_as` is the absolute path of the workspace file that the work belongs to, and
    `saved_fingerprints` are the versions of that file that the window had read or written.
    """

    inputs: PairFiles
    swapped: bool = False
    seed: int = 0
    saved_as: str | None = None
    saved_fingerprints: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        require_range("The seed", self.seed, 0, MAX_SEED)


@dataclass(frozen=True, eq=False)
class Document:
    """A decoded file. `records` holds each feature's, and `view` the parts of the state that are its view."""

    header: Header
    records: Mapping[DocumentPart[Any], Any]
    view: list[object]


def content_of(state: State, seed: int) -> dict[str, Any]:
    inputs, installed = state[Inputs], state[Installed]
    assert inputs.files is not None, "only an image pair that came from files can be saved"
    header = Header(inputs.files, inputs.swapped, seed)
    content: dict[str, Any] = {}
    for part in installed.document_parts:
        content |= vars(part.save(state))
    view = {part.key: values for part in installed.view_parts if (values := _view_values(state, part))}
    # Sorted, so that the file does not depend on the order of the features.
    return {**vars(header), **dict(sorted(content.items())), "view": dict(sorted(view.items()))}


def write_content_steps(
    path: Path,
    content: Mapping[str, Any],
    digests: Mapping[Path, str],
    before_replacing: Callable[[str], object] | None = None,
) -> Job[Path]:
    """An input file that has no entry in `digests` is read for one."""
    require_writable(path, content["inputs"].paths)
    return write_archive_steps(
        path, content, lambda file: digests.get(file) or digest_of(file), before_replacing
    )


def decode_document(path: Path, archive: Archive, files: list[Path], installed: Installed) -> Document:
    """`files` are the paths at which the archive's input files were found."""
    dictionaries: dict[object, Dictionary] = {}

    def share_dictionaries(record: Any) -> Any:
        # The workspace tells dictionaries apart by identity.
        if isinstance(record, Dictionary):
            values = tuple(np.asarray(value).tobytes() for value in vars(record).values())
            return dictionaries.setdefault(values, record)
        return record

    decoder, content = (
        RecordDecoder(archive.arrays.__getitem__, files.__getitem__, share_dictionaries),
        archive.content,
    )
    try:
        return Document(
            decoder.decode(content, Header, "content"),
            {part: decoder.decode(content, part.record, "content") for part in installed.document_parts},
            [_decode_view_part(content, part, decoder) for part in installed.view_parts],
        )
    except InputError as error:
        raise damaged(path, error) from error


def _view_values(state: State, part: ViewPart) -> dict[str, Any]:
    names = [each.name for each in fields(part.kind) if each.name not in part.transient]
    values, defaults = (
        tuple(getattr(each, name) for name in names) for each in (state[part.kind], part.kind())
    )
    return {} if part.optional and same(values, defaults) else dict(zip(names, values, strict=True))


def _decode_view_part(content: Mapping[str, Any], part: ViewPart, decoder: RecordDecoder) -> object:
    """A part that is absent, or that only a later release can read, gets its defaults."""
    try:
        stored = content["view"][part.key].items()
        values = {name: value for name, value in stored if name not in part.transient}
        return decoder.decode(values, part.kind, part.key)
    except (InputError, LookupError, TypeError, AttributeError):
        return part.kind()
