"""A build-up or a run as an animation, seen as the spheres are now.

The frames are drawn on the job's thread, without OpenGL, so the window never waits for them.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from stereoviz.geometry.cameras import Equirectangular
from stereoviz.gui.approximation.scene import readout, rebuilt_fields
from stereoviz.gui.canvas import labels
from stereoviz.gui.canvas.divider import divider_ends, divider_labels
from stereoviz.gui.canvas.draw_list import Sprite
from stereoviz.gui.canvas.layout import PaneLayout
from stereoviz.gui.canvas.navigation import Navigation
from stereoviz.gui.canvas.projections import GlobeProjection, ScreenProjection
from stereoviz.gui.canvas.scene import SIDES, SphereScene
from stereoviz.gui.canvas.shapes import rgba
from stereoviz.gui.shell.window import MainWindow
from stereoviz.io.atomic import require_writable
from stereoviz.io.exports.animation import require_animation_suffix, write_animation
from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array
from stereoviz.sphere.image import SphereImage
from stereoviz.workspace.approximation.records import BUILD_UP_STEPS, Request
from stereoviz.workspace.approximation.state import Comparison, Mode, comparison_of, request_for
from stereoviz.workspace.export.writing import start_writing
from stereoviz.workspace.learning.state import displayed_run

SIZE = (960, 540)
_BUILD_UP_FRAMES, _MAX_RUN_FRAMES = 41, 31
_FRAME_MS = {"build-up": 150, "run": 250}
_STAGE = "Exporting the animation"


class _SphereSampler:
    """Where each pixel of one pane lies in a panorama, and how much of the pixel the sphere covers."""

    def __init__(self, projection: ScreenProjection) -> None:
        left, top, right, bottom = (round(edge) for edge in projection.box)
        self.area = np.s_[top:bottom, left:right]
        self.points = np.stack(np.meshgrid(np.arange(left, right), np.arange(top, bottom)), axis=-1) + 0.5
        rays = projection.unproject(self.points)[0]
        self._places = ((Equirectangular(2, 1).pixel_from_ray(rays) + 0.5) / (2, 1)).astype(np.float32)
        self._rows = round(np.pi * projection.scale)
        inside = projection.scale - np.linalg.norm(self.points - projection.centre, axis=-1, keepdims=True)
        self._coverage = (inside + 0.5).clip(0, 1) if isinstance(projection, GlobeProjection) else 1.0

    def rgba(self, image: SphereImage) -> tuple[Array, Array]:
        """Colours, and an opacity that is zero outside the sphere and where the image is masked."""
        colour = image.colour
        if image.rows > self._rows:
            colour = cv2.resize(colour, (2 * self._rows, self._rows), interpolation=cv2.INTER_AREA)
        valid = np.ones((1, 2), np.uint8) if image.valid is None else image.valid.astype(np.uint8)
        return self._sampled(colour), self._coverage * self._sampled(valid)[..., None]

    def _sampled(self, panorama: Array) -> Array:
        x, y = np.moveaxis(self._places * np.array(panorama.shape[1::-1], np.float32) - 0.5, -1, 0)
        return cv2.remap(panorama, x, y.clip(0, len(panorama) - 1), cv2.INTER_LINEAR, None, cv2.BORDER_WRAP)


class _FrameRenderer:
    def __init__(self, scene: SphereScene, navigation: Navigation) -> None:
        self._layout = PaneLayout.of(scene, *SIZE, 1.0)
        self._projections = navigation.projections(scene, self._layout)
        self._samplers = {side: _SphereSampler(each) for side, each in self._projections.items()}

    def render(self, scene: SphereScene) -> Array:
        layout, divider = self._layout, scene.divider
        frame = np.full((*SIZE[::-1], 3), 255 * rgba(scene.colours.background)[:3], np.float32)
        sprites = labels.footer(scene, layout, None, "")
        for side, title in zip(SIDES, (scene.left_label, scene.right_label), strict=True):
            projection, sampler = self._projections[side], self._samplers[side]
            colour, opacity = sampler.rgba(getattr(scene, side))
            if divider is not None:
                offset = sampler.points[..., :1] - divider_ends(divider, projection)[0, 0]
                colour = np.where(offset < 0, sampler.rgba(getattr(divider, side))[0], colour)
                colour[np.abs(offset[..., 0]) < 1] = 255
                sprites += divider_labels(divider, projection, layout)
            frame[sampler.area] += opacity * (colour - frame[sampler.area])
            sprites.append(labels.title(title, projection.box, layout, scene.colours))
        for sprite in sprites:
            _paste(sprite, frame)
        return frame.round().clip(0, 255).astype(np.uint8)


def export_animation(window: MainWindow, mode: Mode, path: Path) -> None:
    state, spheres = window.workspace.state, window.canvas.spheres
    if (request := request_for(state, mode)) is None:
        return
    if mode == "build-up":
        requests = [replace(request, step=step) for step in _spread(BUILD_UP_STEPS, _BUILD_UP_FRAMES, 1)]
    else:
        # The scales change most at first.
        run = displayed_run(state)
        iterations = _spread(len(run.steps), _MAX_RUN_FRAMES, 2)
        requests = [replace(request, dictionary=run.dictionary_at(n), iteration=n) for n in iterations]
    view_mode = "globe" if spheres.scene.view_mode == "3d" else spheres.scene.view_mode
    scene = replace(spheres.scene, view_mode=view_mode, presenting=False)
    steps = partial(_steps, requests, comparison_of(state, mode), scene, spheres.navigation, _FRAME_MS[mode])
    start_writing(window.workspace, path, _STAGE, steps)


def _spread(last: int, count: int, power: int) -> list[int]:
    return np.unique(np.rint(last * np.linspace(0, 1, count) ** power).astype(int)).tolist()


def _steps(
    requests: Sequence[Request],
    comparison: Comparison,
    scene: SphereScene,
    navigation: Navigation,
    milliseconds: int,
    path: Path,
    inputs: list[Path],
) -> Job[Path]:
    from stereoviz.workspace.approximation.job import rebuilt_steps

    require_animation_suffix(path)
    require_writable(path, inputs)
    renderer, rebuilt, frames = _FrameRenderer(scene, navigation), None, []
    shares = np.linspace(0, 0.9, len(requests) + 1)
    for request, start, end in zip(requests, shares, shares[1:], strict=False):
        rebuilt = yield from as_part(rebuilt_steps(request, rebuilt), start, end, _STAGE)
        fields = rebuilt_fields(rebuilt, comparison) | {"caption": readout(rebuilt)}
        frames.append(renderer.render(replace(scene, **fields)))
    write_animation(path, frames, milliseconds)
    yield Progress(1.0, _STAGE, path, notice=f"Exported {path}.")


def _paste(sprite: Sprite, frame: Array) -> None:
    left, top = sprite.corner.clip(0).astype(int)
    area = frame[top : top + sprite.pixels.shape[0], left : left + sprite.pixels.shape[1]]
    pixels = sprite.pixels[: area.shape[0], : area.shape[1]]
    area[:] = pixels[..., :3] + area * (1 - pixels[..., 3:] / 255)
