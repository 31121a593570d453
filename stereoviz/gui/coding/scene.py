"""The decoded right view on one sphere, and what it is compared with on the other."""

from dataclasses import dataclass

import numpy as np

from stereoviz.geometry.pose import Pose
from stereoviz.gui.canvas.scene import NO_ROW, Legend, SceneFields, SpherePaths
from stereoviz.gui.coding.curves import CURVE_STYLES
from stereoviz.sphere.image import SphereImage
from stereoviz.workspace.coding.results import AtomOutcome, CodedView, FalseColourImage
from stereoviz.workspace.coding.state import (
    CodingOptions,
    Comparison,
    displayed_stream,
    in_coding_layout,
    why_nothing_is_coded,
)
from stereoviz.workspace.core.state import State, derived
from stereoviz.workspace.matching.quantities import depth_unit, format_short
from stereoviz.workspace.pose.state import pose_in_use
from stereoviz.workspace.views.options import DisplayOptions

# Both spheres show the same view, so they rotate together, and the pointer marks the same point on each.
_SAME_VIEW = Pose(np.eye(3), np.zeros(3))
_NO_IMAGE = SphereImage(np.full((8, 16, 3), 96, np.uint8))
_OUTCOMES: dict[AtomOutcome, tuple[str, str]] = {
    "full": ("in full", "#ffc94d"),
    "correct": ("decoded correctly", "#2fd4a5"),
    "wrong": ("decoded wrongly", "#ff6f61"),
    "undecoded": ("not decoded", "#a9a2f5"),
}
_BROAD = np.radians(17)
# With the select tool, a click would clear a selection that this layout hides.
_NO_CORRESPONDENCES: SceneFields = {
    "marks": None,
    "selected": NO_ROW,
    "batch": None,
    "markers": (),
    "rulers": (),
    "readout": None,
    "legend": None,
    "fan": False,
    "tool": "point",
}


@dataclass(frozen=True, eq=False)
class _Sphere:
    image: SphereImage
    label: str
    legend: Legend | None = None
    caption: str = ""
    outlines: tuple[SpherePaths, ...] = ()


def coding_scene(state: State) -> SceneFields:
    if not in_coding_layout(state):
        return {}
    fields = _NO_CORRESPONDENCES | (_spheres(state) or SceneFields(caption=why_nothing_is_coded(state)))
    if state[DisplayOptions].projection == "3d":
        fields |= {
            "view_mode": "globe",
            "caption": "The 3D view shows correspondences: press F2 to return to them",
        }
    return fields


@derived(displayed_stream, lambda state: state[CodingOptions].comparison, pose_in_use)
def _spheres(coded: CodedView | None, comparison: Comparison, pose: Pose | None) -> SceneFields:
    if coded is None or pose is None:
        return {}
    other = _comparison(coded, comparison, pose)
    return {
        "left": other.image,
        "left_label": other.label,
        "right": coded.images.decoded or _NO_IMAGE,
        "right_label": _decoded_label(coded),
        "legend": other.legend,
        "caption": other.caption,
        "outlines": other.outlines,
        "pose": _SAME_VIEW,
        "linked": True,
    }


def _decoded_label(coded: CodedView) -> str:
    if coded.refused:
        return f"No image · the decoder refused these {coded.size} bytes"
    how = "Fell back to the stream alone" if coded.fell_back else f"Decoded, {CURVE_STYLES[coded.scheme][0]}"
    return f"{how} · {coded.size} bytes · {coded.psnr:.1f} dB"


def _comparison(coded: CodedView, comparison: Comparison, pose: Pose) -> _Sphere:
    images = coded.images
    if comparison == "alone":
        return _Sphere(images.alone, f"Independent coding at the same rate · {coded.alone_psnr:.1f} dB")
    if comparison == "atoms":
        return _atoms(coded)
    if comparison == "error" and images.error:
        labels = (f"{value:+.0f}".replace("-", "−") if value else "0" for value in images.error.values)
        return _painted(images.error, "Error", "Decoded minus original (grey levels of 255)", *labels)
    if comparison == "depth" and images.depth:
        title = f"Depth from the right camera ({depth_unit(pose)})"
        return _painted(
            images.depth, "The decoder's depth map", title, *map(format_short, images.depth.values)
        )
    caption = "" if comparison == "original" else f"No {comparison} map: {_why_no_map(coded, pose)}"
    return _Sphere(images.original, "Original · the right view, as the coder sees it", caption=caption)


def _painted(painted: FalseColourImage, label: str, title: str, *labels: str) -> _Sphere:
    return _Sphere(painted.image, label, Legend(title, painted.colours, labels))


def _atoms(coded: CodedView) -> _Sphere:
    outlines, label = coded.images.outlines, f"The {coded.count()} atoms sent, over the original"
    legend = Legend(
        "Sent in full, or as a coset",
        tuple(_OUTCOMES[outcome][1] for outcome in outlines),
        tuple(f"{coded.count(outcome)} {_OUTCOMES[outcome][0]}" for outcome in outlines),
        swatches=True,
    )
    drawn = []
    for outcome, rays in outlines.items():
        # The mean of an outline's rays has a length near 1 only if the atom is small.
        broad = np.linalg.norm(rays.mean(axis=1), axis=-1) < np.cos(_BROAD)
        for rows, opacity in ((broad, 0.25), (~broad, 1.0)):
            drawn += [SpherePaths("left", rays[rows], _OUTCOMES[outcome][1], opacity)] if rows.any() else []
    dimmed = SphereImage(coded.images.original.colour // 2)
    shown = tuple(sorted(drawn, key=lambda each: each.opacity))
    return _Sphere(
        dimmed, label, legend if coded.scheme == "coset" else None, "Large atoms are drawn faintly", shown
    )


def _why_no_map(coded: CodedView, pose: Pose) -> str:
    if coded.refused:
        return "the decoder gave no image"
    if coded.scheme == "alone":
        return "this scheme does not use the left view"
    if coded.fell_back:
        return "the decoder fell back to the stream alone"
    return "the pose is a pure rotation" if pose.rotation_only else "the decoder found no disparity"
