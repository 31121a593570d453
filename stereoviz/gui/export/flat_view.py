"""The flat view as a figure: the photographs as pixels, and the overlays as paths in degrees."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.geometry.epipolar import circle_normals
from stereoviz.geometry.rays import lonlat_from_ray, ray_from_lonlat
from stereoviz.gui.canvas.camera import ViewCamera
from stereoviz.gui.canvas.layout import PaneLayout
from stereoviz.gui.canvas.navigation import Navigation
from stereoviz.gui.canvas.scene import SIDES, SphereScene
from stereoviz.gui.canvas.shapes import circle_rays, rgba, unit_circle
from stereoviz.gui.canvas.spheres import SphereComposer, fan_normals
from stereoviz.gui.canvas.thinning import Thinning
from stereoviz.io.exports.figures import BackgroundImage, ColourBar, Figure, LegendEntry, Outlines, PlotSpec
from stereoviz.records import Array
from stereoviz.sphere.image import SphereImage, resize_mask
from stereoviz.workspace.inspector.close_ups import sample_panorama
from stereoviz.workspace.views.tools import SideName

_MAX_PHOTOGRAPH_WIDTH = 2400
_ATOM_SIDES, _CIRCLE_SIDES = 32, 720
_LINKS = 12
_PAGE_PIXELS = 860
_MASKED_GREY = 128


@dataclass(frozen=True, eq=False)
class _MapFrame:
    """A rectangle of longitudes and latitudes in the axes `base`: left, right, bottom and top."""

    base: Array
    extent: tuple[float, float, float, float]

    def coordinates(self, rays: Array) -> Array:
        points = np.degrees(np.stack(lonlat_from_ray(rays @ self.base), axis=-1))
        points[..., 0] -= 360 * np.round((points[..., 0] - np.mean(self.extent[:2])) / 360)
        return points

    def holds(self, points: Array) -> Array:
        left, right, bottom, top = self.extent
        return np.asarray(((points >= (left, bottom)) & (points <= (right, top))).all(axis=-1))

    def outlines(self, rays: Array, colours: Array, width: float) -> Outlines:
        """A path that crosses the seam is drawn on both its sides."""
        points = self.coordinates(rays)
        points[..., 0] = np.unwrap(points[..., 0], period=360)
        copies = np.concatenate([np.add(points, (shift, 0)) for shift in (0, -360, 360)])
        left, right, bottom, top = self.extent
        seen = ((copies.max(axis=1) > (left, bottom)) & (copies.min(axis=1) < (right, top))).all(axis=1)
        return Outlines(copies[seen], np.tile(np.broadcast_to(colours, (len(rays), 4)), (3, 1))[seen], width)

    def photograph(self, image: SphereImage) -> BackgroundImage:
        left, right, bottom, top = self.extent
        rows = min(image.rows, round(_MAX_PHOTOGRAPH_WIDTH * 180 / (right - left)))
        colour = cv2.resize(image.colour, (2 * rows, rows), interpolation=cv2.INTER_AREA)
        if image.valid is not None:
            ignored = ~resize_mask(image.valid, rows)
            colour[ignored] = colour[ignored] // 4 + 3 * _MASKED_GREY // 4
        # A zoomed view is upsampled here, because PDF and SVG viewers differ in how they would do it.
        across = int(np.clip(rows * (right - left) / 180, _MAX_PHOTOGRAPH_WIDTH / 2, _MAX_PHOTOGRAPH_WIDTH))
        down = max(round(across * (top - bottom) / (right - left)), 1)
        lon = np.radians(np.linspace(left, right, 2 * across + 1, dtype=np.float32)[1::2])
        lat = np.radians(np.linspace(top, bottom, 2 * down + 1, dtype=np.float32)[1::2])
        rays = ray_from_lonlat(*np.meshgrid(lon, lat)) @ self.base.T.astype(np.float32)
        return BackgroundImage(sample_panorama(colour, rays), self.extent)


def flat_figure(scene: SphereScene, navigation: Navigation, size: tuple[int, int], caveat: str) -> Figure:
    """What the flat view shows in a widget of this size. From any other view, it is the whole images."""
    if scene.view_mode != "flat":
        navigation = Navigation(
            _whole(navigation.left, np.eye(3)), _whole(navigation.right, navigation.right.base)
        )
        scene = replace(scene, view_mode="flat")
    scene, marks = replace(scene, presenting=False), scene.marks if scene.batch is None else None
    # A page has room for more atoms than a small window.
    enlarged = max(_PAGE_PIXELS / PaneLayout.of(scene, *size, 1.0).panes[0].width, 1)
    layout = PaneLayout.of(scene, enlarged * size[0], enlarged * size[1], 1.0)
    thinning = None if marks is None else Thinning.of(marks.left, marks.strength)
    composer = SphereComposer(scene, layout, navigation.projections(scene, layout), thinning)
    frames = {side: _map_frame(composer, side, getattr(navigation, side)) for side in SIDES}
    plots = tuple(_plot(scene, side, frame, composer.chosen) for side, frame in frames.items())
    legend, ramp = scene.legend, None
    keys: list[LegendEntry] = []
    if legend is not None and legend.swatches:
        keys += map(LegendEntry, legend.labels, legend.colours)
    elif legend is not None:
        ramp = ColourBar(legend.title, legend.colours, legend.labels)
    selected = marks is not None and scene.has_selection
    if selected:
        keys.append(LegendEntry("selected correspondence", scene.colours.selection))
    if scene.epipolar_pose is not None and (selected or scene.fan):
        keys.append(LegendEntry("epipolar circle", scene.colours.epipolar))
    left, right, bottom, top = frames["left"].extent
    links = _links(scene, frames, composer.chosen) if marks is not None else ()
    return Figure(plots, tuple(keys), ramp, links, right - left > 1.5 * (top - bottom), caveat)


def _whole(camera: ViewCamera, base: Array) -> ViewCamera:
    return replace(camera, zoom=camera.fitted_zoom) if camera.bounds else ViewCamera(base=base)


def _map_frame(composer: SphereComposer, side: SideName, camera: ViewCamera) -> _MapFrame:
    projection = composer.projections[side]
    lon = camera.kept_in_bounds(composer.layout.panes[SIDES.index(side)]).lon
    left, right = np.degrees(lon + (np.array(projection.box[::2]) - projection.centre[0]) / projection.scale)
    top, bottom = np.degrees((projection.centre[1] - np.array(projection.box[1::2])) / projection.scale)
    return _MapFrame(camera.base, (left, right, bottom, top))


def _plot(scene: SphereScene, side: SideName, frame: _MapFrame, rows: Array) -> PlotSpec:
    pose, marks, colours = scene.epipolar_pose, scene.marks, scene.colours
    outlines, tags = [], []
    if pose is not None and scene.fan:
        outlines.append(
            frame.outlines(circle_rays(fan_normals(pose, side), _CIRCLE_SIDES), rgba(colours.epipolar), 0.3)
        )
    if scene.batch is not None:
        atoms = getattr(scene.batch, side)
        outlines.append(frame.outlines(_atom_outlines(atoms), scene.batch.colour_on(side), 0.6))
    elif marks is not None:
        outlines.append(frame.outlines(_atom_outlines(getattr(marks, side)[rows]), marks.colour[rows], 0.6))
        if scene.has_selection:
            correspondence = marks[[scene.selected]]
            if pose is not None:
                circle = circle_rays(
                    circle_normals(pose, correspondence.left.ray)[SIDES.index(side)], _CIRCLE_SIDES
                )
                outlines.append(frame.outlines(circle, rgba(colours.epipolar), 0.7))
            outlines.append(
                frame.outlines(_atom_outlines(getattr(correspondence, side)), rgba(colours.selection), 1.2)
            )
    own = (each for each in scene.outlines if each.side == side)
    outlines += [frame.outlines(each.rays, rgba(each.colour, each.opacity), 0.6) for each in own]
    named = [(marker.ray, marker.label) for marker in scene.markers if marker.side == side]
    if pose is not None:
        named += [(sign * getattr(pose, f"{side}_epipole"), "epipole") for sign in (1, -1)]
    for ray, name in named:
        if frame.holds(point := frame.coordinates(ray)):
            tags.append((point[0], point[1], name))
    rotated = "" if np.allclose(frame.base, np.eye(3)) else ", in the left camera's frame"
    return PlotSpec(
        f"longitude (°){rotated}",
        "latitude (°)",
        title=getattr(scene, f"{side}_label"),
        photograph=frame.photograph(getattr(scene, side)),
        outlines=tuple(outlines),
        tags=tuple(tags),
    )


def _links(scene: SphereScene, frames: dict[SideName, _MapFrame], rows: Array) -> tuple[Outlines, ...]:
    marks = scene.marks
    assert marks is not None

    def joining(rows: Array, colours: Array, width: float) -> Outlines:
        ends = [frame.coordinates(getattr(marks, side).ray[rows]) for side, frame in frames.items()]
        seen = np.flatnonzero(frames["left"].holds(ends[0]) & frames["right"].holds(ends[1]))[:_LINKS]
        return Outlines(np.stack(ends, axis=1)[seen], colours[seen], width)

    links = [joining(rows, marks.colour[rows] * (1, 1, 1, 0.7), 0.4)] if scene.lines else []
    if scene.has_selection:
        links.append(joining(np.array([scene.selected]), rgba(scene.colours.selection)[None], 0.8))
    return tuple(links)


def _atom_outlines(atoms: Atom) -> Array:
    return atoms.rays_at(*unit_circle(_ATOM_SIDES).T)
