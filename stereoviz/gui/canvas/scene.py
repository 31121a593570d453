"""Everything that the spheres show, as frozen records.

Only changed fields are processed again, so pass the same image, pose and marks objects until they change.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias, TypedDict

from stereoviz.atoms.atom import Atom
from stereoviz.atoms.functions import PAPER_FUNCTION
from stereoviz.geometry.pose import Pose
from stereoviz.gui.canvas.projections import Box
from stereoviz.records import Array, Rows
from stereoviz.sphere.image import SphereImage
from stereoviz.workspace.views.models import CloudModel, SurfaceModel
from stereoviz.workspace.views.options import ViewMode
from stereoviz.workspace.views.tools import SideName

PointerMode: TypeAlias = Literal["select", "point", "paint", "measure"]

SIDES: tuple[SideName, SideName] = ("left", "right")
NO_ROW = -1


@dataclass(frozen=True, eq=False)
class Marks(Rows):
    """Correspondences to draw. `colour` is (n, 4) RGBA from 0 to 1. Where they crowd, the greatest `strength`
    wins.

    A finite `depth`, along the left ray and in the unit of the pose, places a correspondence in the 3D view.
    It lies there on a `plane`, given as a normal that points away from the left camera.
    """

    left: Atom
    right: Atom
    colour: Array
    strength: Array
    depth: Array | None = None
    plane: Array | None = None


@dataclass(frozen=True, eq=False)
class BatchOverlay:
    """A learning batch, drawn over faded correspondences. Atoms morph if the next batch has the same centres.

    The atoms are flat lists, and `colour` is (atoms, 4). The frames, (patches, 3, 3), place square patches
    that are `patch_width` radians wide. `dimming` darkens the spheres, but a lone patch stays lit. With
    `lines`, corresponding atoms are connected.
    """

    left: Atom
    right: Atom
    colour: Array
    left_frames: Array
    right_frames: Array
    patch_width: float
    dimming: float = 0.25
    lines: bool = False
    right_colour: Array | None = None
    """That of the right atoms, if it differs."""

    def colour_on(self, side: SideName) -> Array:
        return self.colour if side == "left" or self.right_colour is None else self.right_colour


@dataclass(frozen=True, eq=False)
class Divider:
    """A vertical line on each sphere, at a `position` from 0 to 1, with these images to the left of it.

    The scene's own images lie to the right of it. `labels` name both, in that order.
    """

    left: SphereImage
    right: SphereImage
    position: float
    labels: tuple[str, str]


@dataclass(frozen=True, eq=False)
class Marker:
    """A labelled point, such as the probe or the first click of a new correspondence."""

    side: SideName
    ray: Array
    label: str = ""
    with_circle: bool = False
    """Also draw the ray's epipolar circle on the other sphere."""


@dataclass(frozen=True, eq=False)
class SpherePaths:
    """Paths on one sphere, as rays (paths, points, 3)."""

    side: SideName
    rays: Array
    colour: str
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class Ruler:
    """A measurement between two `points`, or its first alone: in the left camera's frame, or the cloud's."""

    points: Array
    label: str
    chosen: bool = False


@dataclass(frozen=True)
class Legend:
    """A colour bar through `colours` with `labels` along it or, with `swatches`, one label per colour."""

    title: str
    colours: tuple[str, ...]
    labels: tuple[str, ...]
    swatches: bool = False


@dataclass(frozen=True)
class Colours:
    """The first three follow the theme. The others are drawn on photographs, with a dark outline."""

    background: str = "#16191e"
    text: str = "#e6e9ee"
    muted: str = "#939ba8"
    selection: str = "#ffb000"
    hover: str = "#ffffff"
    epipolar: str = "#56c8f5"


@dataclass(frozen=True, eq=False)
class InitialView:
    """The initial view of a photograph that is not a full upright panorama: its axes, and the ray to face.

    An ordinary photograph has `bounds` in those axes: in radians, east across and south down.
    """

    axes: Array
    ray: Array
    zoom: float
    bounds: Box | None = None


@dataclass(frozen=True, eq=False)
class SphereScene:
    left: SphereImage | None = None
    right: SphereImage | None = None
    left_label: str = "Left"
    right_label: str = "Right"
    initial_views: tuple[InitialView, InitialView] | None = None
    pose: Pose | None = None
    marks: Marks | None = None
    selected: int = NO_ROW
    isolated: bool = False
    """Draw only the selected correspondence, if there is one."""
    batch: BatchOverlay | None = None
    divider: Divider | None = None
    markers: tuple[Marker, ...] = ()
    outlines: tuple[SpherePaths, ...] = ()
    rulers: tuple[Ruler, ...] = ()
    readout: Callable[[SideName, Array], str] | None = None
    """Gives the text beside the pointer, from the ray under it."""
    model: SurfaceModel | CloudModel | None = None
    """What the 3D view draws. Times `model_scale`, its lengths are in the unit of the pose and the rulers."""
    model_scale: float = 1.0
    overview: bool = True
    """The 3D view orbits the scene. Otherwise it stands at the share `glide` of the way along the cameras."""
    glide: float = 0.0
    legend: Legend | None = None
    caption: str = ""
    """One line under the spheres, such as what a learning step does."""
    empty_text: str = "Drop two 360° photographs here, or choose Open."
    linked: bool = True
    """Both spheres rotate together, related by the pose."""
    view_mode: ViewMode = "globe"
    lines: bool = True
    """Connect a few dozen correspondences. The selected and the hovered one are always connected."""
    waveforms: bool = False
    """Draw atoms as the generating `function` itself, not as ellipses."""
    function: str = PAPER_FUNCTION
    epipoles: bool = True
    fan: bool = False
    """Draw a fan of epipolar circles."""
    follow_pointer: bool = True
    """Draw the epipolar circle of the ray under the pointer on the other sphere."""
    tool: PointerMode = "select"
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


class SceneFields(TypedDict, total=False):
    """The fields of `SphereScene` that one feature sets. It has the same keys and types."""

    left: SphereImage | None
    right: SphereImage | None
    left_label: str
    right_label: str
    initial_views: tuple[InitialView, InitialView] | None
    pose: Pose | None
    marks: Marks | None
    selected: int
    isolated: bool
    batch: BatchOverlay | None
    divider: Divider | None
    markers: tuple[Marker, ...]
    outlines: tuple[SpherePaths, ...]
    rulers: tuple[Ruler, ...]
    readout: Callable[[SideName, Array], str] | None
    model: SurfaceModel | CloudModel | None
    model_scale: float
    overview: bool
    glide: float
    legend: Legend | None
    caption: str
    empty_text: str
    linked: bool
    view_mode: ViewMode
    lines: bool
    waveforms: bool
    function: str
    epipoles: bool
    fan: bool
    follow_pointer: bool
    tool: PointerMode
    brush_radius: float
    presenting: bool
    colours: Colours
