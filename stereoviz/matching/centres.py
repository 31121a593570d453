"""Verified pairs from the centres of guided patches, with no atoms: quick evidence on a pose."""

from collections.abc import Callable

import numpy as np

from stereoviz import parallel
from stereoviz.matching.alignment import Alignment, align
from stereoviz.matching.pairs import Verdict
from stereoviz.matching.placement import SPACING, Places, placement_tasks
from stereoviz.matching.settings import MatchSettings
from stereoviz.matching.verification import judge_each
from stereoviz.progress import Job, Progress
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair

_STAGE = "Checking patches along their circles"
# Along a plain edge the alignment stays where the pose put it, which would only confirm that pose.
_LEAST_SHARPNESS_ACROSS = 0.04


def verified_centres(
    pair: StereoPair, rows: int = 512, max_parallax_deg: float = 45.0, spacing: int = SPACING
) -> Job[tuple[Array, Array]]:
    """Left and right rays. The right ones are where the texture puts them, on the circle or not."""

    def find(task: Callable[[], Places]) -> tuple[Places, Alignment]:
        places = task()
        return places, align(pair, rows, places.left_frames[..., 2], places.right_frames[..., 2])

    tasks = placement_tasks(pair, rows, MatchSettings(max_parallax_deg=max_parallax_deg), spacing)
    found = []
    for part in parallel.imap(find, tasks):
        found.append(part)
        yield Progress(len(found) / (len(tasks) + 1), _STAGE)
    places = Places.concatenate([part[0] for part in found])
    aligned = Alignment.concatenate([part[1] for part in found])
    left_rays = places.left_frames[..., 2]
    verdict = judge_each(pair.known_pose, left_rays, places.right_frames[..., 2], aligned)
    kept = np.flatnonzero((verdict == Verdict.VERIFIED) & (aligned.across > _LEAST_SHARPNESS_ACROSS))
    yield Progress(1.0, _STAGE, (left_rays[kept], aligned.ray[kept]))
