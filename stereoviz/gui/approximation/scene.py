"""The spheres rebuilt from atoms, with the divider and the words that explain them."""

import numpy as np

from stereoviz.gui.canvas.scene import NO_ROW, BatchOverlay, Colours, Divider, SceneFields
from stereoviz.gui.canvas.shapes import rgba
from stereoviz.workspace.approximation.records import RESIDUAL_GAIN, Content, Rebuilt
from stereoviz.workspace.approximation.state import (
    Comparison,
    Mode,
    comparison_of,
    shown_mode,
    shown_rebuilt,
)
from stereoviz.workspace.core.state import State, derived

CONTENT_NAMES: dict[Content, str] = {
    "start": "Start",
    "photograph": "Photograph",
    "atoms": "Atoms",
    "residual": f"Residual ×{RESIDUAL_GAIN}",
}
# Nothing that belongs to the correspondences is drawn.
_BARE = SceneFields(
    marks=None, selected=NO_ROW, legend=None, markers=(), fan=False, follow_pointer=False, epipoles=False
)
_BLUR = "Only a coloured blur comes from the photographs."


@derived(shown_mode, shown_rebuilt, comparison_of)
def approximation_scene(mode: Mode | None, rebuilt: Rebuilt | None, comparison: Comparison) -> SceneFields:
    if mode is None:
        return {}
    if rebuilt is None:
        return _BARE | {"caption": "Choosing atoms all over both spheres…"}
    return rebuilt_fields(rebuilt, comparison)


def rebuilt_fields(rebuilt: Rebuilt, comparison: Comparison) -> SceneFields:
    # A residual that has just been asked for comes with the next result.
    first, second = (each if each in rebuilt.images else "atoms" for each in comparison.contents)
    left, right = rebuilt.images[second]
    labels = _label(rebuilt, first), _label(rebuilt, second)
    return _BARE | {
        "left": left,
        "right": right,
        "divider": None if first == second else Divider(*rebuilt.images[first], comparison.position, labels),
        "batch": _newest_atoms(rebuilt),
        "caption": _caption(rebuilt),
    }


def readout(rebuilt: Rebuilt) -> str:
    energy = f"{rebuilt.energy_captured:.0%} of the energy"
    if rebuilt.request.start is None:
        return f"{rebuilt.count:,} atom {'pair' if rebuilt.count == 1 else 'pairs'} · {energy}"
    return f"Iteration {rebuilt.request.iteration} · {energy}, from {rebuilt.start_energy_captured:.0%}"


def shown_readout(state: State) -> str:
    rebuilt = shown_rebuilt(state)
    return readout(rebuilt) if rebuilt else ""


def _label(rebuilt: Rebuilt, content: Content) -> str:
    learned = content == "atoms" and rebuilt.request.start is not None
    return f"Iteration {rebuilt.request.iteration}" if learned else CONTENT_NAMES[content]


def _caption(rebuilt: Rebuilt) -> str:
    request = rebuilt.request
    if request.start is not None:
        atoms = f"{request.atoms} atoms per patch"
        return f"Drawn from {atoms}, which show more detail as learning adapts them. {_BLUR}"
    return (
        "MVMP adds atoms in pairs, one on each sphere, that fit both the images and the epipolar geometry."
        f"\nThe newest are outlined. {_BLUR} Dictionary: {request.name}."
    )


def _newest_atoms(rebuilt: Rebuilt) -> BatchOverlay | None:
    if rebuilt.request.start is not None or not rebuilt.count:
        return None
    (left, right), no_frames = rebuilt.newest, np.empty((0, 3, 3))
    colours = np.tile(rgba(Colours.selection), (len(left), 1))
    return BatchOverlay(left, right, colours, no_frames, no_frames, 0.0, dimming=0.0, lines=True)
