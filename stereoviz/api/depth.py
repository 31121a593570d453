"""The depth map of an image pair that may lack a pose."""

from functools import partial

import numpy as np

from stereoviz.api.auto_mask import mask_notice
from stereoviz.api.pose import after_pose_steps, require_pair
from stereoviz.api.reporting import enlargement_warning, finish_with_warnings, no_parallax_warning
from stereoviz.depth.depth_map import DepthMap, depth_steps
from stereoviz.matching.settings import MatchSettings
from stereoviz.progress import Job, Progress
from stereoviz.sphere.pair import StereoPair


def pose_and_depth_steps(pair: StereoPair, settings: MatchSettings, seed: int) -> Job[DepthMap]:
    """Of `settings`, only the resolution and the limit on disparity apply."""
    job = partial(depth_steps, rows=settings.rows, max_disparity=np.radians(settings.max_parallax_deg))
    pair, depth = yield from after_pose_steps(pair, seed, job)
    yield Progress(
        1.0, "Mapping the depth", depth, mask_notice(pair), _warning_about(pair, depth, settings.rows)
    )


def _warning_about(pair: StereoPair, depth: DepthMap, rows: int) -> str | None:
    if warning := enlargement_warning(pair, rows, "depths are less certain than stated"):
        return warning
    if not np.isfinite(depth.range[depth.reliable]).any():
        return no_parallax_warning(pair)
    return None


def estimate_depth(
    pair: StereoPair,
    *,
    rows: int | None = None,
    max_parallax_deg: float = MatchSettings.max_parallax_deg,
    seed: int = 0,
) -> DepthMap:
    """Estimate the distance along the ray of every pixel of the left image.

    Parameters
    ----------
    pair : StereoPair
        From `open_pair`. A missing pose is estimated, and a given one is checked against the images.
    rows : int, optional
        The resolution, as the height of an equirectangular image: 512, or more for a narrow lens.
    max_parallax_deg : float, default 180
        A limit on disparity, in degrees; by default there is none.
    seed : int, default 0
        Seeds pose estimation.

    Returns
    -------
    DepthMap
        Its ``range`` has a best estimate everywhere, and ``reliable`` says where to trust it.

    Raises
    ------
    NoAnswerError
        If the images are blank or unrelated, or differ only by a rotation.

    Examples
    --------
    >>> depth = sv.estimate_depth(sv.open_pair("left.jpg", "right.jpg", baseline=0.1), rows=128)
    >>> measured = depth.reliable & np.isfinite(depth.range)
    >>> points = depth.rays[measured] * depth.range[measured, None]
    >>> points.shape[1], depth.pose.unit
    (3, 'metres')
    """
    require_pair(pair)
    rows = pair.default_rows if rows is None else rows
    settings = MatchSettings(rows=rows, max_parallax_deg=max_parallax_deg)
    return finish_with_warnings(pose_and_depth_steps(pair, settings, seed))
