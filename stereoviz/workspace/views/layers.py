"""The image under the atoms: the photograph, the whitened image, the reconstruction or the residual.

The depth feature draws its own layer.
"""

from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeAlias

import cv2

from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array
from stereoviz.sphere.image import SphereImage
from stereoviz.workspace.core.state import State, same
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.inputs.images import open_images
from stereoviz.workspace.matching.state import MatchingState, MatchResult, needs_matching

LAYER = "layer"
# Workspace files store these values.
Layer: TypeAlias = Literal["photograph", "whitened", "reconstruction", "residue", "depth"]
Images: TypeAlias = tuple[SphereImage, SphereImage]
LayerInputs: TypeAlias = tuple[Layer, Images, int, MatchResult | None]

# Whitened values of ±1, about three standard deviations, are black and white.
_GREY_PER_UNIT = 127.5
_CACHE_SIZE = 3
_STAGE = "Drawing the layer"


@dataclass(frozen=True, eq=False)
class LayerState:
    """`cache` holds the last few layers with their inputs, so that switching back is instant."""

    layer: Layer = "photograph"
    cache: tuple[tuple[LayerInputs, Images], ...] = ()


def clear_layer_cache(workspace: Workspace) -> None:
    workspace.update(LayerState, cache=())


def show_layer(workspace: Workspace, layer: Layer) -> None:
    with workspace.batch():
        workspace.update(LayerState, layer=layer)
        render_layer(workspace)


def layer_inputs(state: State) -> LayerInputs | None:
    """None if there is nothing to render, or if the layer needs atoms and matching has not finished."""
    layer, images, settings = state[LayerState].layer, open_images(state), state[MatchingState].settings
    match = (
        None
        if needs_matching(state, settings.placement)
        else state[MatchingState].results[settings.placement]
    )
    if layer in ("photograph", "depth") or images is None or (match is None and layer != "whitened"):
        return None
    return layer, images, settings.rows, match


def layer_images(state: State) -> Images | None:
    """The chosen layer, once it is rendered.

    An earlier whitened image is shown while the next is rendered.
    """
    if (inputs := layer_inputs(state)) is None:
        return None
    versions = [entry for entry in state[LayerState].cache if entry[0][0] == inputs[0]]
    exact = [images for source, images in versions if same(source, inputs)]
    return exact[0] if exact else versions[-1][1] if versions and inputs[0] == "whitened" else None


def render_layer(workspace: Workspace) -> None:
    workspace.cancel(LAYER)
    inputs = layer_inputs(workspace.state)
    if inputs is None or any(same(source, inputs) for source, _ in workspace.state[LayerState].cache):
        return

    def keep(images: Images) -> None:
        workspace.update(
            LayerState, cache=(*workspace.state[LayerState].cache, (inputs, images))[-_CACHE_SIZE:]
        )

    workspace.start(LAYER, _STAGE, partial(_layer_steps, *inputs), on_done=keep)


def _layer_steps(layer: Layer, images: Images, rows: int, match: MatchResult | None) -> Job[Images]:
    from stereoviz.matching.mosaic import mosaic_steps

    weights = {"whitened": (1, 0), "reconstruction": (0, 1), "residue": (1, -1)}[layer]
    chosen = None if match is None else (match.correspondences, match.dictionary.function)
    left, right = yield from as_part(mosaic_steps(images, rows, chosen, *weights), 0, 0.95, _STAGE)
    yield Progress(1.0, _STAGE, (_in_grey(left, images[0]), _in_grey(right, images[1])))


def _in_grey(values: Array, photograph: SphereImage) -> SphereImage:
    grey = cv2.addWeighted(values, _GREY_PER_UNIT, values, 0, _GREY_PER_UNIT, dtype=cv2.CV_8U)
    return SphereImage(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), photograph.valid)
