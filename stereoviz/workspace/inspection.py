"""The pictures that explain the selected pair: its surroundings, patches, atoms and residues."""

from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.atoms.functions import function_named
from stereoviz.geometry.cameras import Equirectangular
from stereoviz.geometry.rays import plane_from_ray
from stereoviz.progress import Job, Progress
from stereoviz.records import Array
from stereoviz.sphere.grid import patch_rays
from stereoviz.sphere.image import SphereImage
from stereoviz.workspace.matching import Match
from stereoviz.workspace.selection import selected_pair
from stereoviz.workspace.workspace import Workspace

INSPECT = "inspect"
# The photograph is shown this many times as wide as the patch.
SURROUNDINGS = 3.0
_PHOTO_PIXELS = 256
_OUTLINE_TURN = np.linspace(0, 2 * np.pi, 48, endpoint=False)


@dataclass(frozen=True, eq=False)
class SidePictures:
    """One side of a pair. `patch`, `atom` and `residue` are square, and in the same whitened units.

    `residue` is what is left after this atom and those chosen before it. The outlines are points from
    0 to 1 across `photo`, of the atom where it ended and where MVMP put it.
    """

    photo: Array
    patch: Array
    atom: Array
    residue: Array
    outline: Array
    mvmp_outline: Array


@dataclass(frozen=True, eq=False)
class Inspection:
    sides: tuple[SidePictures, SidePictures] | None = None


def add_rules(workspace: Workspace) -> None:
    workspace.when(selected_pair, _inspect)


def pictures_of(match: Match, row: int) -> tuple[SidePictures, SidePictures]:
    from stereoviz.matching.match import patches_of

    pairs, origin = match.pairs, match.pairs.origin
    patches = patches_of(match.pair, origin[[row]])
    same_patch = (origin.left_frame == origin.left_frame[row]).all(axis=(1, 2))
    same_patch &= (origin.right_frame == origin.right_frame[row]).all(axis=(1, 2))
    earlier = np.flatnonzero(same_patch & (origin.pitch == patches.pitch) & (origin.step < origin.step[row]))
    size, width = patches.size, SURROUNDINGS * patches.size * patches.pitch

    def side(image: SphereImage, patch: Array, frame: Array, chosen: Atom, final: Atom) -> SidePictures:
        rays = patch_rays(size, patches.pitch) @ frame.T
        parts = _contributions(chosen[[*earlier, row]], rays, match.dictionary.function)
        squares = (values.reshape(size, size) for values in (patch, parts[-1], patch - parts.sum(axis=0)))
        outlines = (_outline(atoms[row], frame, width) for atoms in (final, chosen))
        return SidePictures(_photo(image, frame, width), *squares, *outlines)

    return (
        side(match.pair.left.image, patches.left[0], origin.left_frame[row], pairs.left, pairs.left),
        side(
            match.pair.right.image, patches.right[0], origin.right_frame[row], pairs.mvmp_right, pairs.right
        ),
    )


def _inspect(workspace: Workspace) -> None:
    selected = selected_pair(workspace.state)
    if selected is None:
        workspace.cancel(INSPECT)
        workspace.put(Inspection())
    else:
        job = partial(_inspection_steps, *selected)
        workspace.start(INSPECT, "Inspecting the pair", job, on_done=workspace.put, quiet=True)


def _inspection_steps(match: Match, row: int) -> Job[Inspection]:
    yield Progress(1.0, "Inspecting the pair", Inspection(pictures_of(match, row)))


def _contributions(atoms: Atom, rays: Array, function: str) -> Array:
    waveforms = function_named(function).value(*atoms.coordinates_of(rays))
    return atoms.coefficient[:, None] * waveforms / np.linalg.norm(waveforms, axis=1, keepdims=True)


def _outline(atom: Atom, frame: Array, width: float) -> Array:
    rays = atom.rays_at(np.cos(_OUTLINE_TURN), np.sin(_OUTLINE_TURN))
    return np.column_stack(plane_from_ray(rays @ frame)) / width + 0.5


def _photo(image: SphereImage, frame: Array, width: float) -> Array:
    rays = patch_rays(_PHOTO_PIXELS, width / _PHOTO_PIXELS) @ frame.T
    pixels = Equirectangular(2 * image.rows, image.rows).pixel_from_ray(rays)
    where = pixels.reshape(_PHOTO_PIXELS, _PHOTO_PIXELS, 2).astype(np.float32)
    where[..., 1] = where[..., 1].clip(0, image.rows - 1)
    return cv2.remap(image.colour, where[..., 0], where[..., 1], cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)
