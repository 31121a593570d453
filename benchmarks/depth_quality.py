"""Dense depth and wide baselines, beside OpenCV's SGBM and DIS: `python -m benchmarks.depth_quality`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

import stereoviz as sv
from benchmarks.baselines.dense import dis_disparity, partners_by, sgbm_disparity
from benchmarks.report import headline, report
from benchmarks.scenes import depth_scenes
from stereoviz.depth.depth_map import DepthMap, depth_steps
from stereoviz.geometry.lenses import Pinhole
from stereoviz.geometry.rays import unit
from stereoviz.progress import finish
from stereoviz.records import Array
from stereoviz.sphere.ground_truth import CORRECT_WITHIN, ground_truth_error, range_along
from stereoviz.sphere.mapping import to_sphere
from stereoviz.sphere.pair import StereoPair, View
from stereoviz.synthetic.rooms import furnished_room

BASELINES = (0.3, 0.6, 1.2, 2.0, 2.6)
# None of these rooms was used while the method was developed.
SEEDS = (901, 902, 903)
_HEADLINES = (0.3, 1.2)
_EPIPOLE_MARGIN = np.radians(10)
_LIGHTS = {
    "another exposure": depth_scenes.with_other_exposure,
    "a light on the camera": depth_scenes.with_headlamp,
    "faint texture": depth_scenes.with_faint_texture,
}


def main() -> None:
    report("depth", [*_room_rows(), "", *_motorcycle_rows()])


def _room_rows() -> Iterator[str]:
    yield "| Room | Apart | Wrong | SGBM | DIS | Coverage, precision | `match`: correct, precision |"
    yield "|---" * 7 + "|"
    for kind, make in (("Boxes", depth_scenes.box_room), ("Furnished", furnished_room)):
        rooms = [depth_scenes.pairs_in(make(seed), seed, BASELINES) for seed in SEEDS]
        for baseline, pairs in zip(BASELINES, zip(*rooms, strict=True), strict=True):
            yield _row(kind, baseline, pairs)
        for light, change in _LIGHTS.items():
            yield _row(f"{kind}, {light}", BASELINES[1], [change(room[1]) for room in rooms])


def _row(name: str, baseline: float, pairs: list[StereoPair]) -> str:
    figures = []
    for pair in pairs:
        depth = finish(depth_steps(pair, 512))
        theirs = baselines_wrong(pair, depth.rays)
        figures.append((*depth_figures(pair, depth), *theirs, *match_figures(pair)))
    wrong, coverage, precision, sgbm, dis, count, match_precision = np.mean(figures, axis=0)
    if name == "Furnished" and baseline in _HEADLINES:
        label = f"Wrong pixels in a depth map, cameras {baseline} m apart"
        headline(label, f"{wrong:.1%}", f"SGBM: {sgbm:.1%}; DIS: {dis:.1%}")
    cells = (
        f"{name} | {baseline} m | {wrong:.1%} | {sgbm:.1%} | {dis:.1%} | {coverage:.0%}, {precision:.1%}",
        f"{count:,.0f}, {match_precision:.1%}",
    )
    return f"| {' | '.join(cells)} |"


def pixel_weights(pair: StereoPair, rays: Array) -> Array:
    """Each panorama pixel's share of the solid angle that both cameras see, away from the epipoles."""
    pose = pair.true_pose
    points = (rays * range_along(pair.left.ranges, rays)[..., None]) @ pose.R.T + pose.t
    seen = np.linalg.norm(points, axis=-1) < 1.02 * range_along(pair.right.ranges, unit(points))
    off_axis = np.abs(rays @ pose.left_epipole) < np.cos(_EPIPOLE_MARGIN)
    weights = np.hypot(rays[..., 0], rays[..., 2]) * (seen & off_axis)
    return weights / weights.sum()


def correct_pixels(pair: StereoPair, depth: DepthMap) -> Array:
    partners = depth.rays @ depth.pose.R.T + depth.pose.t / depth.range[..., None]
    return ground_truth_error(pair, depth.rays, partners) < CORRECT_WITHIN


def depth_figures(pair: StereoPair, depth: DepthMap) -> tuple[float, float, float]:
    """The share of wrong pixels when filled; the coverage and the precision of the reliable ones."""
    weights, correct = pixel_weights(pair, depth.rays), correct_pixels(pair, depth)
    # A reliable pixel counts against the precision wherever it is, also where the right camera cannot see it.
    given = np.hypot(depth.rays[..., 0], depth.rays[..., 2]) * depth.reliable
    return weights[~correct].sum(), weights[depth.reliable].sum(), given[correct].sum() / given.sum()


def baselines_wrong(pair: StereoPair, rays: Array) -> tuple[float, float]:
    """SGBM's share, with the best of three disparity ranges, and that of DIS."""
    weights = pixel_weights(pair, rays)
    *sgbm, dis = (
        weights[ground_truth_error(pair, rays, partners_by(method, pair, rays)) >= CORRECT_WITHIN].sum()
        for method in (*(partial(sgbm_disparity, disparities=n) for n in (64, 128, 256)), dis_disparity)
    )
    return min(sgbm), dis


def match_figures(pair: StereoPair) -> tuple[int, float]:
    pairs = sv.match(pair)
    correct = ground_truth_error(pair, pairs.left.ray, pairs.right.ray) < CORRECT_WITHIN
    return correct.sum(), correct.mean()


def motorcycle() -> tuple[StereoPair, list[Array], Array]:
    """Middlebury 2014's pair (Scharstein et al.) as scikit-image ships it: its images and true disparity."""
    import skimage

    folder = Path(skimage.__file__).parent / "data"
    images = [
        cv2.imread(str(folder / f"motorcycle_{side}.png"))[..., ::-1].copy() for side in ("left", "right")
    ]
    cameras = [Pinhole(741, 500, 994.978, 994.978, 311.193 + shift, 254.877) for shift in (0, 31.086)]
    spheres = [to_sphere(image, None, camera) for image, camera in zip(images, cameras, strict=True)]
    left, right = (
        View(sphere, camera, share=sphere.share) for sphere, camera in zip(spheres, cameras, strict=True)
    )
    pair = StereoPair(left, right, sv.Pose(np.eye(3), [-0.193001, 0, 0]))
    return pair, images, np.load(folder / "motorcycle_disp.npz")["arr_0"]


def disparity_of(pair: StereoPair, depth: DepthMap) -> Array:
    partners = depth.rays + depth.pose.t / depth.range[..., None]
    return np.arange(depth.range.shape[1]) - pair.right.camera.pixel_from_ray(unit(partners))[..., 0]


def _motorcycle_rows() -> Iterator[str]:
    pair, images, true = motorcycle()
    depth, known = finish(depth_steps(pair, pair.default_rows)), np.isfinite(true)
    greys = [cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in images]
    found = disparity_of(pair, depth), sgbm_disparity(*greys, 64), dis_disparity(*greys)
    wrong = [~(np.abs(each - true) <= 1) for each in found]
    yield "| Photographs | Errors over 1 pixel | SGBM | DIS | Coverage, precision |"
    yield "|---" * 5 + "|"
    coverage, precision = depth.reliable[known].mean(), 1 - wrong[0][known & depth.reliable].mean()
    shares = " | ".join(f"{each[known].mean():.1%}" for each in wrong)
    yield f"| Motorcycle | {shares} | {coverage:.0%}, {precision:.1%} |"


if __name__ == "__main__":
    main()
