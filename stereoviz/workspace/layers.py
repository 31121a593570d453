"""What lies under the atoms: the photographs, or what the pursuit saw, explained and left of them."""

from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeAlias

import cv2

from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array
from stereoviz.sphere.image import SphereImage
from stereoviz.workspace.matching import Match, Matching, is_missing
from stereoviz.workspace.opening import Opened
from stereoviz.workspace.state import State, same
from stereoviz.workspace.workspace import Workspace

LAYER = "layer"
Layer: TypeAlias = Literal["photograph", "whitened", "reconstruction", "residue"]
Images: TypeAlias = tuple[SphereImage, SphereImage]
Recipe: TypeAlias = tuple[Layer, Images, int, Match | None]

# Whitened values of ±1, about three standard deviations, are black and white.
_GREY_PER_UNIT = 127.5
_KEPT = 3
_STAGE = "Drawing the layer"


@dataclass(frozen=True, eq=False)
class Layers:
    """`made` has the last few layers with what they came from, so that switching back is instant."""

    layer: Layer = "photograph"
    made: tuple[tuple[Recipe, Images], ...] = ()


def add_rules(workspace: Workspace) -> None:
    workspace.when(_photographs, lambda _: workspace.update(Layers, made=()))
    workspace.when(layer_recipe, _make)


def show_layer(workspace: Workspace, layer: Layer) -> None:
    with workspace.batch():
        workspace.update(Layers, layer=layer)
        _make(workspace)


def layer_recipe(state: State) -> Recipe | None:
    """None if there is nothing to make, or if the layer needs atoms and matching has not finished."""
    layer, images, settings = state[Layers].layer, _photographs(state), state[Matching].settings
    match = None if is_missing(state, settings.placement) else state[Matching].results[settings.placement]
    if layer == "photograph" or images is None or (match is None and layer != "whitened"):
        return None
    return layer, images, settings.rows, match


def layer_images(state: State) -> Images | None:
    """The chosen layer, once made. An earlier version stands in while the next is being drawn."""
    if (recipe := layer_recipe(state)) is None:
        return None
    versions = [entry for entry in state[Layers].made if entry[0][0] == recipe[0]]
    exact = [images for source, images in versions if same(source, recipe)]
    return exact[0] if exact else versions[-1][1] if versions and recipe[0] == "whitened" else None


def _photographs(state: State) -> Images | None:
    pair = state[Opened].pair
    return None if pair is None else (pair.left.image, pair.right.image)


def _make(workspace: Workspace) -> None:
    workspace.cancel(LAYER)
    recipe = layer_recipe(workspace.state)
    if recipe is None or any(same(source, recipe) for source, _ in workspace.state[Layers].made):
        return

    def keep(images: Images) -> None:
        workspace.update(Layers, made=(*workspace.state[Layers].made, (recipe, images))[-_KEPT:])

    workspace.start(LAYER, _STAGE, partial(_layer_steps, *recipe), on_done=keep)


def _layer_steps(layer: Layer, images: Images, rows: int, match: Match | None) -> Job[Images]:
    from stereoviz.matching.mosaic import mosaic_steps

    shares = {"whitened": (1, 0), "reconstruction": (0, 1), "residue": (1, -1)}[layer]
    chosen = None if match is None else (match.pairs, match.dictionary.function)
    left, right = yield from as_part(mosaic_steps(images, rows, chosen, *shares), 0, 0.95, _STAGE)
    yield Progress(1.0, _STAGE, (_in_grey(left, images[0]), _in_grey(right, images[1])))


def _in_grey(values: Array, photograph: SphereImage) -> SphereImage:
    grey = cv2.addWeighted(values, _GREY_PER_UNIT, values, 0, _GREY_PER_UNIT, dtype=cv2.CV_8U)
    return SphereImage(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), photograph.valid)
