"""The whitened image, its reconstruction from atoms and the residual, as whole panoramas.

Each patch is whitened on its own, and patches overlap. So a pixel is the mean of the patches that cover
it, each weighted by a tent that falls to zero at its border. Evenly spread background patches, with a
low weight and no atoms, cover the regions where the match placed none.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from stereoviz import parallel
from stereoviz.atoms.atom import Atom
from stereoviz.atoms.functions import function_named
from stereoviz.geometry.epipolar import plane_homography
from stereoviz.geometry.rays import dot, fibonacci_rays, plane_from_ray, upright_frame
from stereoviz.matching.pairs import Pairs
from stereoviz.matching.placement import SPACING
from stereoviz.progress import Job, Progress
from stereoviz.records import Array
from stereoviz.sphere.blending import blend_patches
from stereoviz.sphere.grid import patch_rays
from stereoviz.sphere.image import SphereImage
from stereoviz.sphere.patches import FLAT_BELOW, PATCH_SIZE, contrast
from stereoviz.sphere.sampling import sample_windows
from stereoviz.sphere.whitening import MARGIN, whiten

BACKGROUND_WEIGHT = 0.02
# Up to this height a mosaic has two pixels for each of a patch's, which keeps it as sharp as they are.
_SMOOTH_ROWS = 1024
_PATCHES_PER_TASK = 1000
_STAGE = "Blending patches"


def mosaic_steps(
    images: Sequence[SphereImage],
    rows: int,
    chosen: tuple[Pairs, str] | None,
    of_patches: float,
    of_atoms: float,
) -> Job[list[Array]]:
    """`of_patches` times the whitened patches plus `of_atoms` times their atoms, left and right.

    `chosen` is all of a match's pairs, of which those at the level of `rows` count, and their function.
    """
    pitch = np.pi / rows
    mosaics = [_Mosaic(image, rows, of_patches, of_atoms) for image in images]
    background = upright_frame(fibonacci_rays(round(4 * np.pi / (SPACING * pitch) ** 2)))
    tasks = [
        [partial(mosaic.add_background, background[part]) for mosaic in mosaics]
        for part in parallel.chunks(len(background), _PATCHES_PER_TASK)
    ]
    if chosen is not None:
        pairs, function = chosen[0][np.isclose(chosen[0].origin.pitch, pitch)], chosen[1]
        starts = np.flatnonzero(pairs.origin.step == 0)[_PATCHES_PER_TASK::_PATCHES_PER_TASK]
        for some in (pairs[part] for part in np.split(np.arange(len(pairs)), starts) if len(part)):
            left, right, planes = some.origin.left_frame, some.origin.right_frame, some.origin.plane
            coded = right if planes is None else plane_homography(some.pose, planes) @ left
            sides = (left, left, some.left), (right, coded, some.mvmp_right)
            tasks.append(
                [
                    partial(mosaic.add_coded, *side, some.origin.step, function)
                    for mosaic, side in zip(mosaics, sides, strict=True)
                ]
            )
    for done, both_sides in enumerate(tasks):
        yield Progress(done / len(tasks), _STAGE)
        list(parallel.imap(lambda task: task(), both_sides))
    yield Progress(1.0, _STAGE, [mosaic.mean() for mosaic in mosaics])


class _Mosaic:
    def __init__(self, image: SphereImage, rows: int, of_patches: float, of_atoms: float) -> None:
        self._image, self._rows, self._pitch = image, rows, np.pi / rows
        self._of_patches, self._of_atoms = of_patches, of_atoms
        height = max(rows, min(2 * rows, _SMOOTH_ROWS))
        self._sums, self._weights = np.zeros((2, height, 2 * height), np.float32)

    def add_background(self, frames: Array) -> None:
        self._add(frames, self._patches(frames), BACKGROUND_WEIGHT)

    def add_coded(self, frames: Array, coded: Array, atoms: Atom, steps: Array, function: str) -> None:
        """One frame for each atom, and the warp through which it was `coded`, where its norm is 1.

        A patch's atoms follow each other, from step 0.
        """
        first = np.flatnonzero(steps == 0)
        values = self._patches(frames[first])
        if self._of_atoms:
            shapes = self._waveforms(frames, atoms, function)
            seen = shapes if coded is frames else self._waveforms(coded, atoms, function)
            shapes *= (self._of_atoms * atoms.coefficient / np.sqrt(dot(seen, seen)))[:, None]
            values += np.add.reduceat(shapes, first)
        self._add(frames[first], values, 1.0)

    def _waveforms(self, frames: Array, atoms: Atom, function: str) -> Array:
        # In its patch's axes, every atom meets the same rays.
        local = np.swapaxes(frames, 1, 2) @ atoms.frame
        rays = patch_rays(PATCH_SIZE, self._pitch).astype(np.float32) @ local.astype(np.float32)
        x, y = plane_from_ray(rays / np.sqrt(dot(rays, rays))[..., None])
        alpha, beta = np.array([atoms.alpha, atoms.beta], np.float32)[..., None]
        return function_named(function)(alpha * x, beta * y)

    def mean(self) -> Array:
        self._sums /= np.maximum(self._weights, np.float32(1e-12))
        return self._sums

    def _patches(self, frames: Array) -> Array:
        """Flat and masked ones are zero."""
        patches = np.zeros((len(frames), PATCH_SIZE**2), np.float32)
        if self._of_patches:
            windows = sample_windows(self._image.level(self._rows), frames, PATCH_SIZE + 2 * MARGIN)
            textured = contrast(windows) > FLAT_BELOW
            patches[textured] = self._of_patches * whiten(windows[textured])
        return patches

    def _add(self, frames: Array, values: Array, weight: float) -> None:
        squares = values.reshape(-1, PATCH_SIZE, PATCH_SIZE)
        blend_patches(np.ascontiguousarray(frames), squares, self._pitch, weight, self._sums, self._weights)
