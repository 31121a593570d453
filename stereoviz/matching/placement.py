"""Where to cut patch pairs, over the whole sphere.

`same-centre` cuts both in the same direction, as the paper does. `guided` first finds, along the epipolar
circle, the right patch that shows what the left one does. With no translation the two are the same.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from stereoviz import parallel
from stereoviz.geometry.epipolar import epipolar_frames
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import even_rays, upright_frame
from stereoviz.matching.epipolar_search import Outcome, search_strips
from stereoviz.matching.rectification import Band, bands, circle_frames
from stereoviz.matching.settings import MatchSettings
from stereoviz.progress import Job, Progress
from stereoviz.records import Array, Rows
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.patches import PATCH_SIZE

SPACING = 6
_CENTRES_PER_TASK = 900


@dataclass(frozen=True, eq=False)
class Places(Rows):
    """The frames of patch pairs whose pixels are `pitch` apart."""

    left_frames: Array
    right_frames: Array
    pitch: float


def same_centre(pose: Pose, left_rays: Array, pitch: float) -> Places:
    frames = upright_frame(left_rays)
    return Places(frames, pose.R @ frames, pitch)


def placement_tasks(
    pair: StereoPair, rows: int, settings: MatchSettings, spacing: int = SPACING
) -> list[Callable[[], Places]]:
    """Independent pieces of work that together place patches `spacing` pixels apart at one level."""
    pose, pitch = pair.known_pose, np.pi / rows
    if settings.placement == "same-centre" or pose.rotation_only:
        centres = even_rays(round(4 * np.pi / (spacing * pitch) ** 2))
        centres = centres[_worth_trying(pair, centres[:, None])]
        parts = parallel.chunks(len(centres), _CENTRES_PER_TASK)
        return [partial(same_centre, pose, centres[part], pitch) for part in parts]
    tasks: list[Callable[[], Places]] = []
    for band in bands(pitch, np.radians(settings.max_parallax_deg), spacing):
        circles = np.arange(round(2 * np.pi / (band.step * spacing)))
        if pair.left.image.valid is not None:
            own = band.rays(np.array([*band.own[::spacing], band.own[-1]]))
            frames = circle_frames(pose, band.step * spacing * circles)
            circles = circles[_worth_trying(pair, own @ np.swapaxes(frames, 1, 2))]
        pieces = -(-len(circles) * len(band.own) // (spacing * _CENTRES_PER_TASK))
        tasks += [
            partial(_guided, pair, rows, band, part, spacing) for part in np.array_split(circles, pieces)
        ]
    return tasks


def place_steps(pair: StereoPair, rows: int, settings: MatchSettings) -> Job[Places]:
    """All places at the level of `rows` rows."""
    tasks, found = placement_tasks(pair, rows, settings), []
    for places in parallel.imap(lambda task: task(), tasks):
        found.append(places)
        yield Progress(len(found) / (len(tasks) + 1), "Placing patches")
    yield Progress(1.0, "Placing patches", Places.concatenate(found))


def _worth_trying(pair: StereoPair, rays: Array) -> Array:
    """Which rows of rays the left view may show any of. The first always is, so that there is a result."""
    if pair.left.image.valid is None:
        return np.ones(len(rays), bool)
    return pair.left.image.may_show(rays).any(axis=1) | (np.arange(len(rays)) == 0)


def _guided(pair: StereoPair, rows: int, band: Band, circles: Array, spacing: int) -> Places:
    pose = pair.known_pose
    strip_rows = np.unique(spacing * circles[:, None] + np.arange(PATCH_SIZE))
    frames = circle_frames(pose, band.step * (strip_rows - (PATCH_SIZE - 1) / 2))
    # Every other circle is shifted by half a step, which spreads the centres more evenly.
    windows = np.array(band.own[::spacing]) + circles[:, None] % 2 * min(spacing // 2, PATCH_SIZE)
    outcomes, partners = search_strips(
        band.sample(pair.left.image.level(rows), frames),
        band.sample(pair.right.image.level(rows), pose.R @ frames),
        np.searchsorted(strip_rows, spacing * circles),
        windows,
        band.spans,
    )
    found = outcomes == Outcome.FOUND
    frames = circle_frames(pose, band.step * spacing * circles)[np.nonzero(found)[0]]
    left, right = (np.einsum("nij,nj->ni", frames, band.rays(side[found])) for side in (windows, partners))
    return Places(*epipolar_frames(pose, left, right @ pose.R.T), np.pi / rows)
