"""What a command's file arguments stand for."""

from dataclasses import dataclass
from pathlib import Path

from stereoviz.api.inputs import PairFiles
from stereoviz.cli.options import require_dataset
from stereoviz.errors import InputError
from stereoviz.io.images.optics import Optics
from stereoviz.io.images.photograph import holds_two_views


@dataclass(frozen=True)
class DataSetFiles:
    """`calibration` is for the views that name none."""

    path: Path
    calibration: Path | None
    auto_mask: bool

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.path, self.calibration) if path]


def right_image(left: Path, right: Path | None, optics: Optics) -> Path:
    """The left file itself, if that holds both views."""
    if right is None and not (optics.split or holds_two_views(left)):
        raise InputError(f"{left} is given alone. Give RIGHT as well, or --split if it holds both views.")
    return right or left


def pair_or_dataset(
    left: Path,
    right: Path | None,
    pose: Path | None,
    baseline: float | None,
    mask_left: Path | None,
    mask_right: Path | None,
    optics: Optics,
    auto_mask: bool,
) -> PairFiles | DataSetFiles:
    if right is not None or optics.split or holds_two_views(left):
        return PairFiles(
            left, right or left, pose, baseline, mask_left, mask_right, optics=optics, auto_mask=auto_mask
        )
    shared = optics.calibration[:1]
    require_dataset(left, pose, baseline, mask_left, mask_right, None if optics == Optics(shared) else optics)
    return DataSetFiles(left, shared[0] if shared else None, auto_mask)
