"""Everything that the spheres show, as frozen records.

A scene is applied by difference: pass the same image, pose and marks objects while they stand.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from stereoviz.atoms.atom import Atom
from stereoviz.atoms.functions import PAPER_FUNCTION
from stereoviz.geometry.pose import Pose
from stereoviz.records import Array, Rows
from stereoviz.sphere.image import SphereImage
from stereoviz.workspace.tools import Side

Projection: TypeAlias = Literal["globe", "inside", "flat", "3d"]
Tool: TypeAlias = Literal["select", "point", "paint"]

SIDES: tuple[Side, Side] = ("left", "right")
NO_ROW = -1


@dataclass(frozen=True, eq=False)
class Marks(Rows):
    """Pairs of atoms. `colour` is (n, 4) RGBA from 0 to 1; where they crowd, the greatest `strength` shows.

    `depth`, along the left ray in the unit of the pose, places a pair in the 3D view if it is finite.
    """

    left: Atom
    right: Atom
    colour: Array
    strength: Array
    depth: Array | None = None


@dataclass(frozen=True, eq=False)
class Batch:
    """A learning batch, drawn over faded pairs. Atoms morph when the next batch has the same centres.

    The atoms are flat lists, and `colour` is (atoms, 4). The frames, (patches, 3, 3), place square
    patches that are `patch_width` radians wide.
    """

    left: Atom
    right: Atom
    colour: Array
    left_frames: Array
    right_frames: Array
    patch_width: float


@dataclass(frozen=True, eq=False)
class Marker:
    """A labelled point, such as a probe or the first half of a pair being added."""

    side: Side
    ray: Array
    label: str = ""
    with_circle: bool = False
    """Also draw the ray's epipolar circle on the other sphere."""


@dataclass(frozen=True, eq=False)
class Outline:
    """Paths on one sphere, as rays (paths, points, 3)."""

    side: Side
    rays: Array
    colour: str
    opacity: float = 1.0


@dataclass(frozen=True)
class Legend:
    """A ramp through `colours` with `labels` spread along it or, with `swatches`, one label a colour."""

    title: str
    colours: tuple[str, ...]
    labels: tuple[str, ...]
    swatches: bool = False


@dataclass(frozen=True)
class Colours:
    """The first three follow the theme; the others lie on photographs, within a dark outline."""

    background: str = "#16191e"
    text: str = "#e6e9ee"
    muted: str = "#939ba8"
    selection: str = "#ffb000"
    hover: str = "#ffffff"
    epipolar: str = "#56c8f5"


@dataclass(frozen=True, eq=False)
class Home:
    """The first view of a photograph that is no upright whole panorama: its axes, and what to face."""

    axes: Array
    ray: Array
    zoom: float


@dataclass(frozen=True, eq=False)
class SphereScene:
    left: SphereImage | None = None
    right: SphereImage | None = None
    left_label: str = "Left"
    right_label: str = "Right"
    homes: tuple[Home, Home] | None = None
    pose: Pose | None = None
    marks: Marks | None = None
    selected: int = NO_ROW
    isolated: bool = False
    """Draw the selected pair alone, if there is one."""
    batch: Batch | None = None
    markers: tuple[Marker, ...] = ()
    outlines: tuple[Outline, ...] = ()
    legend: Legend | None = None
    caption: str = ""
    """One line under the spheres, such as what a learning step does."""
    empty_text: str = "Drop two 360° photographs here, or choose Open."
    linked: bool = True
    """Both spheres turn together, through the pose."""
    projection: Projection = "globe"
    lines: bool = True
    """Join a few dozen partners; the selected and the hovered pair are always joined."""
    waveforms: bool = False
    """Draw atoms as the generating `function` itself, not as ellipses."""
    function: str = PAPER_FUNCTION
    fan: bool = False
    """Draw a fan of epipolar circles."""
    follow_pointer: bool = True
    """Draw the epipolar circle of the ray under the pointer on the other sphere."""
    tool: Tool = "select"
    brush_radius: float = 0.08
    """In radians."""
    presenting: bool = False
    colours: Colours = Colours()

    @property
    def has_selection(self) -> bool:
        return self.marks is not None and 0 <= self.selected < len(self.marks)

    @property
    def epipolar_pose(self) -> Pose | None:
        """The pose, if it has epipoles and circles."""
        return None if self.pose is None or self.pose.rotation_only else self.pose
