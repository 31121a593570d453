"""The decoded right view on one sphere, and what it is compared with on the other."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from stereoviz.geometry.pose import Pose
from stereoviz.gui.spheres.scene import NO_ROW, Legend, Outline
from stereoviz.sphere.image import SphereImage
from stereoviz.workspace.compress import Companion, Compressing, coded_on_show, is_compressing
from stereoviz.workspace.compress_advice import why_nothing_is_coded
from stereoviz.workspace.compress_results import Coded, Fate, Painted
from stereoviz.workspace.posing import pose_in_use
from stereoviz.workspace.quantities import brief, depth_unit
from stereoviz.workspace.showing import Showing
from stereoviz.workspace.state import State, derived

# Both spheres show one view, so they turn as one, and the pointer marks the same point on each.
_SAME_VIEW = Pose(np.eye(3), np.zeros(3))
_NO_IMAGE = SphereImage(np.full((8, 16, 3), 96, np.uint8))
_FATES: dict[Fate, tuple[str, str]] = {
    "full": ("in full", "#ffc94d"),
    "right": ("decoded rightly", "#2fd4a5"),
    "wrong": ("wrongly", "#ff6f61"),
    "lost": ("not decoded", "#a9a2f5"),
}
_BROAD = np.radians(17)
# The point tool, as a click with the other would end the selection of a pair that is out of sight.
_NO_PAIRS = {
    "marks": None,
    "selected": NO_ROW,
    "batch": None,
    "markers": (),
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
    outlines: tuple[Outline, ...] = ()


def compress_fields(state: State) -> dict[str, Any]:
    if not is_compressing(state):
        return {}
    fields = _NO_PAIRS | (_spheres(state) or {"caption": why_nothing_is_coded(state)})
    if state[Showing].projection == "3d":
        fields |= {"projection": "globe", "caption": "The 3D view is of pairs: F2 goes back to them"}
    return fields


@derived(coded_on_show, lambda state: state[Compressing].companion, pose_in_use)
def _spheres(coded: Coded | None, companion: Companion, pose: Pose | None) -> dict[str, Any]:
    if coded is None or pose is None:
        return {}
    beside = _companion(coded, companion, pose)
    return {
        "left": beside.image,
        "left_label": beside.label,
        "right": coded.pictures.decoded or _NO_IMAGE,
        "right_label": _decoded_label(coded),
        "legend": beside.legend,
        "caption": beside.caption,
        "outlines": beside.outlines,
        "pose": _SAME_VIEW,
        "linked": True,
    }


def _decoded_label(coded: Coded) -> str:
    if coded.refused:
        return f"No image · the decoder refused these {coded.size} bytes"
    how = "Fell back to the stream alone" if coded.fell_back else f"Decoded, {coded.scheme}"
    return f"{how} · {coded.size} bytes · {coded.psnr:.1f} dB"


def _companion(coded: Coded, companion: Companion, pose: Pose) -> _Sphere:
    pictures = coded.pictures
    if companion == "alone":
        return _Sphere(pictures.alone, f"The same rate without the left view · {coded.alone_psnr:.1f} dB")
    if companion == "atoms":
        return _atoms(coded)
    if companion == "error" and pictures.error:
        labels = (f"{value:+.0f}".replace("-", "−") if value else "0" for value in pictures.error.values)
        return _painted(pictures.error, "Error", "Decoded less original (grey levels of 255)", *labels)
    if companion == "depth" and pictures.depth:
        title = f"Depth from the right camera ({depth_unit(pose)})"
        return _painted(pictures.depth, "The decoder's depth map", title, *map(brief, pictures.depth.values))
    caption = "" if companion == "original" else f"No {companion} map: {_why_no_map(coded, pose)}"
    return _Sphere(pictures.original, "Original · the right view, as the coder sees it", caption=caption)


def _painted(painted: Painted, label: str, title: str, *labels: str) -> _Sphere:
    return _Sphere(painted.image, label, Legend(title, painted.colours, labels))


def _atoms(coded: Coded) -> _Sphere:
    outlines, label = coded.pictures.outlines, f"The {coded.count()} atoms sent, over the original"
    legend = Legend(
        "Sent in full, or as a coset",
        tuple(_FATES[fate][1] for fate in outlines),
        tuple(f"{coded.count(fate)} {_FATES[fate][0]}" for fate in outlines),
        swatches=True,
    )
    drawn = []
    for fate, rims in outlines.items():
        # A rim's mean is near the sphere only if the atom is small.
        broad = np.linalg.norm(rims.mean(axis=1), axis=-1) < np.cos(_BROAD)
        for rows, opacity in ((broad, 0.25), (~broad, 1.0)):
            drawn += [Outline("left", rims[rows], _FATES[fate][1], opacity)] if rows.any() else []
    dimmed = SphereImage(coded.pictures.original.colour // 2)
    shown = tuple(sorted(drawn, key=lambda each: each.opacity))
    return _Sphere(
        dimmed, label, legend if coded.scheme == "coset" else None, "Broad atoms are drawn faintly", shown
    )


def _why_no_map(coded: Coded, pose: Pose) -> str:
    if coded.refused:
        return "the decoder gave no image"
    if coded.scheme == "alone":
        return "this scheme does not use the left view"
    if coded.fell_back:
        return "the decoder fell back to the stream alone"
    return "the camera only turned" if pose.rotation_only else "the decoder found no parallax"
