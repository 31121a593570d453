"""Rendered walks through a furnished room, as folders of photographs with their ground truth apart."""

from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from stereoviz.api.datasets import DATASET_NAME, open_dataset
from stereoviz.geometry.cameras import Equirectangular, pixel_rays
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.pose_refinement import best_rotations
from stereoviz.io.images.ranges import write_ranges
from stereoviz.io.results.dataset import DataSetManifest, write_dataset
from stereoviz.progress import finish
from stereoviz.records import Array
from stereoviz.sphere.dataset import DataSet, ViewFiles
from stereoviz.synthetic.lighting import RenderSettings, light_steps
from stereoviz.synthetic.pairs import camera_at
from stereoviz.synthetic.render import panorama_steps
from stereoviz.synthetic.rooms import furnished_room

_HEIGHT, _STEP, _RADIUS = 1.35, 0.4, 1.7


def handheld_path(views: int, seed: int, closed: bool) -> list[Pose]:
    """Across the room in steps of 0.4 m, or once round it. The camera sways and turns as in a hand."""
    rng = np.random.default_rng([seed, views])
    if closed:
        headings = 2 * np.pi * np.arange(views) / views
        x, z = -_RADIUS * np.cos(headings), _RADIUS * np.sin(headings)
    else:
        z = _STEP * (np.arange(views) - (views - 1) / 2)
        headings, x = 0.4 * z, 0.2 * z**2
    places = np.column_stack([x, np.full(views, -_HEIGHT), z]) + rng.normal(0, 0.02, (views, 3))
    angles = rng.normal(0, (0.2, 0.04, 0.04), (views, 3)) + np.outer(headings, [1, 0, 0])
    return list(map(camera_at, places, Rotation.from_euler("YXZ", angles).as_matrix()))


def rendered_walk(folder: Path, poses: list[Pose], seed: int, rows: int = 512) -> DataSet:
    """The ground truth of `folder`/photographs, which is rendered unless it is there already."""
    if not (folder / DATASET_NAME).exists():
        (folder / "photographs").mkdir(parents=True, exist_ok=True)
        lit, files = finish(light_steps(furnished_room(seed), RenderSettings())), []
        for number, pose in enumerate(poses):
            view = finish(panorama_steps(lit, pose, rows, seed=number))
            files.append(
                ViewFiles(folder / f"photographs/{number:02}.jpg", folder / f"{number:02}-range.png")
            )
            Image.fromarray(view.image.colour).save(files[-1].image, quality=95)
            write_ranges(files[-1].range, view.ranges)
        write_dataset(folder / DATASET_NAME, DataSetManifest(tuple(files), tuple(poses)), "A rendered walk.")
    return open_dataset(folder)


def similarity(estimated: list[Pose], true: list[Pose]) -> Array:
    """The (4, 3) matrix that best takes the estimated centres, with a 1 appended, onto the true ones.

    Centres near one line leave the roll about it open, so the rotation also heeds the cameras' axes.
    """
    ours, theirs = (np.array([pose.centre for pose in poses]) for poses in (estimated, true))
    offsets, true_offsets = ours - ours.mean(axis=0), theirs - theirs.mean(axis=0)
    scale = np.linalg.norm(true_offsets) / np.linalg.norm(offsets)
    left = np.vstack([scale * offsets, *(0.2 * pose.R for pose in estimated)])
    right = np.vstack([true_offsets, *(0.2 * pose.R for pose in true)])
    linear = scale * best_rotations(left, right).T
    return np.vstack([linear, theirs.mean(axis=0) - ours.mean(axis=0) @ linear])


def camera_errors(estimated: list[Pose], true: list[Pose]) -> Array:
    """Each camera's distance from its true place after one similarity, in the truth's unit."""
    matrix = similarity(estimated, true)
    ours, theirs = (np.array([pose.centre for pose in poses]) for poses in (estimated, true))
    return np.linalg.norm(ours @ matrix[:3] + matrix[3] - theirs, axis=1)


def surface_errors(points: Array, truth: DataSet, views: int = 6) -> Array:
    """Each point's distance from the ray-traced points of some views, over its distance from any camera."""
    poses, surface = truth.camera_from_world, []
    for number in np.unique(np.linspace(0, len(poses), views, endpoint=False).astype(int)):
        ranges, pose = truth.views[number].ranges, poses[number]
        local = pixel_rays(Equirectangular(*ranges.shape[::-1])) * ranges[..., None]
        surface.append((local.reshape(-1, 3) - pose.t) @ pose.R)
    tree = KDTree(np.vstack(surface), balanced_tree=False, compact_nodes=False)
    return tree.query(points)[0] / KDTree([pose.centre for pose in poses]).query(points)[0]
