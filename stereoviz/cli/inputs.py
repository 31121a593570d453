"""What a command's file arguments stand for."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from stereoviz.api.inputs import PairFiles
from stereoviz.cli.options import require_dataset
from stereoviz.errors import InputError
from stereoviz.io.atomic import require_writable
from stereoviz.io.images.optics import Optics
from stereoviz.io.images.photograph import IMAGE_SUFFIXES
from stereoviz.io.results.workspace import SUFFIX

_EXPORTED = (".csv", ".ply", ".pto")


@dataclass(frozen=True)
class DataSetFiles:
    """`calibration` is for the views that name none."""

    path: Path
    calibration: Path | None

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.path, self.calibration) if path]


def pair_or_dataset(
    left: Path,
    right: Path | None,
    pose: Path | None,
    baseline: float | None,
    mask_left: Path | None,
    mask_right: Path | None,
    optics: Optics,
) -> PairFiles | DataSetFiles:
    if right is not None or optics.split:
        return PairFiles(left, right or left, pose, baseline, mask_left, mask_right, optics=optics)
    shared = optics.calibration[:1]
    require_dataset(left, pose, baseline, mask_left, mask_right, None if optics == Optics(shared) else optics)
    return DataSetFiles(left, shared[0] if shared else None)


def require_json_output(path: Path, inputs: Iterable[Path | None]) -> None:
    """Refuse also a name that promises another format, which may be a photograph given in the wrong place."""
    require_writable(path, inputs)
    if (suffix := path.suffix.lower()) in (*IMAGE_SUFFIXES, *_EXPORTED, SUFFIX):
        export = f", and let 'stereoviz export' convert it to {suffix}" if suffix in _EXPORTED else ""
        raise InputError(f"{path} would hold JSON. End its name in .json{export}.")
