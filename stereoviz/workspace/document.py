"""What a workspace file holds. These records' field names, and those within them, are the format."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from stereoviz.api.inputs import PairFiles
from stereoviz.atoms.atom import Atom
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.errors import MAX_SEED, InputError, require_range
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import require_rays
from stereoviz.io.atomic import require_writable
from stereoviz.io.reading import digest_of
from stereoviz.io.results.record_codec import Decoder
from stereoviz.io.results.workspace import Archive, damaged, write_archive_steps
from stereoviz.matching.edits import Edits
from stereoviz.matching.pairs import Pairs, Verdict
from stereoviz.matching.settings import MatchSettings, Placement
from stereoviz.pose.result import Support
from stereoviz.progress import Job
from stereoviz.workspace.learning_state import LearningRecord
from stereoviz.workspace.posing import Fit
from stereoviz.workspace.stored import decode_view


@dataclass(frozen=True, eq=False)
class PoseRecord:
    in_use: Pose | None = None
    baseline: float | None = None
    source: str = ""
    support: Support | None = None
    fit: Fit = "unknown"
    given: Pose | None = None
    given_source: str = ""


@dataclass(frozen=True, eq=False)
class Result:
    """One placement's pairs, before any edits."""

    pairs: Pairs
    dictionary: Dictionary
    complete: bool = True
    out_of_date: bool = False


@dataclass(frozen=True, eq=False)
class Document:
    """`inputs` are as they were opened; all the rest is as it stands after the sides are `swapped`.

    `saved_as` is, in an autosave, the full name of the workspace file that it is ahead of.
    """

    inputs: PairFiles
    pose: PoseRecord
    settings: MatchSettings
    dictionary: Dictionary
    dictionary_name: str = "default"
    seed: int = 0
    swapped: bool = False
    results: Mapping[Placement, Result] = field(default_factory=dict)
    edits: Edits = field(default_factory=Edits)
    learning: LearningRecord = field(default_factory=LearningRecord)
    saved_as: str | None = None

    def __post_init__(self) -> None:
        require_range("The seed", self.seed, 0, MAX_SEED)


def write_document_steps(
    path: Path, document: Document, view: Mapping[str, object], digests: Mapping[Path, str]
) -> Job[Path]:
    """`view` is as `view_of` gives it. A file with no entry in `digests` is read for one."""
    require_writable(path, document.inputs.paths)
    content = {each.name: getattr(document, each.name) for each in fields(document)} | {"view": view}
    return write_archive_steps(path, content, lambda file: digests.get(file) or digest_of(file))


def decode_document(path: Path, archive: Archive, files: list[Path]) -> tuple[Document, list[object]]:
    """The document and its stored parts. `files` are where the archive's were found."""
    dictionaries: dict[object, Dictionary] = {}

    def finish(record: Any) -> Any:
        if isinstance(record, Pairs):
            _require_sound(record)
        if isinstance(record, Dictionary):
            # The workspace tells dictionaries apart by identity.
            values = tuple(np.asarray(value).tobytes() for value in vars(record).values())
            return dictionaries.setdefault(values, record)
        return record

    decoder = Decoder(archive.arrays.__getitem__, files.__getitem__, finish)
    try:
        parts = decode_view(archive.content.get("view", {}), decoder)
        return decoder.decode(archive.content, Document, "content"), parts
    except InputError as error:
        raise damaged(path, error) from error


def _require_sound(pairs: Pairs) -> None:
    count = len(pairs.verdict)
    shapes = {
        "ray": (count, 3),
        "across": (count, 3),
        "left_frame": (count, 3, 3),
        "right_frame": (count, 3, 3),
    }
    for record in (pairs, pairs.left, pairs.right, pairs.mvmp_right, pairs.origin):
        for name, column in vars(record).items():
            if isinstance(column, np.ndarray) and column.shape != shapes.get(name, (count,)):
                raise InputError(f"The pairs' {name} has the wrong shape.")
        if isinstance(record, Atom):
            require_rays("A match", record.ray)
    if pairs.verdict.dtype.kind != "i" or not np.isin(pairs.verdict, list(Verdict)).all():
        raise InputError("A pair has an unknown verdict.")
