"""The display options, and the directions in which the views look."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from stereoviz.errors import require_range

ViewMode: TypeAlias = Literal["globe", "inside", "flat", "3d"]
CorrespondenceSet: TypeAlias = Literal["paper", "guided", "verified"]


@dataclass(frozen=True)
class DisplayOptions:
    """The field names are stored in workspace files. Most are also fields of the canvas's `SphereScene`."""

    pair_set: CorrespondenceSet = "verified"
    atoms: bool = True
    linked: bool = True
    projection: ViewMode = "globe"
    lines: bool = True
    waveforms: bool = False
    fan: bool = False
    follow_pointer: bool = True
    isolated: bool = False


@dataclass(frozen=True, eq=False)
class Viewpoint:
    """The view cameras, which the window records before a save and restores after loading.

    Each of `gazes` is a longitude, a latitude and a zoom: of the left sphere, the right sphere and the 3D
    view.
    """

    gazes: (
        tuple[tuple[float, float, float], tuple[float, float, float], tuple[float, float, float]] | None
    ) = None
    shift: tuple[float, float] = (0.0, 0.0)


@dataclass(frozen=True)
class Glide:
    """Unless in `overview`, the 3D view stands at `position`, from 0 at the first camera to 1 at the last."""

    overview: bool = True
    position: float = 0.0

    def __post_init__(self) -> None:
        require_range("The viewpoint's position", self.position, 0, 1)
