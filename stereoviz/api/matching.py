"""Matching an image pair that may lack a pose."""

from functools import partial

import numpy as np

from stereoviz.api.auto_mask import mask_notice
from stereoviz.api.inputs import FileName, open_dictionary
from stereoviz.api.pose import after_pose_steps, require_pair
from stereoviz.api.reporting import enlargement_warning, finish_with_warnings, no_parallax_warning
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.matching.match import match_steps
from stereoviz.matching.pairs import Pairs
from stereoviz.matching.settings import MatchSettings, Placement
from stereoviz.progress import Job, Progress
from stereoviz.sphere.pair import StereoPair


def pose_and_match_steps(
    pair: StereoPair, dictionary: Dictionary, settings: MatchSettings, seed: int
) -> Job[Pairs]:
    """All of MVMP's pairs, with their verdicts."""
    job = partial(match_steps, dictionary=dictionary, settings=settings, snapshots=False)
    pair, pairs = yield from after_pose_steps(pair, seed, job)
    yield Progress(1.0, "Matching", pairs, mask_notice(pair), _warning_about(pair, pairs))


def _warning_about(pair: StereoPair, pairs: Pairs) -> str | None:
    """A warning if the result is less reliable than it appears."""
    effect = "many verified correspondences are false, and depths less certain than stated"
    if warning := enlargement_warning(pair, pairs.settings.rows, effect):
        return warning
    if not pairs.verified.any():
        return f"No correspondence of {pair.names} could be verified. Check the pose and the masks."
    if pairs.depth is not None and not np.isfinite(pairs.depth).any():
        return no_parallax_warning(pair)
    return None


def match(
    pair: StereoPair,
    dictionary: Dictionary | FileName | None = None,
    *,
    placement: Placement = MatchSettings.placement,
    rho: float = MatchSettings.rho,
    rows: int | None = None,
    max_parallax_deg: float = MatchSettings.max_parallax_deg,
    rejected: bool = False,
    seed: int = 0,
) -> Pairs:
    """Find atom correspondences between two views by MVMP, and verify them.

    Parameters
    ----------
    pair : StereoPair
        From `open_pair`. A missing pose is estimated, and a given one is checked against the images.
    dictionary : Dictionary, path or {"default", "paper", "log-spaced"}, optional
        The atoms' scales; by default `Dictionary.default`.
    placement : {"guided", "same-centre"}, default "guided"
        Whether the right patch is cut where it shows the same surface as the left one, or in the same
        direction, as in the paper.
    rho : float, default 1.0
        The weight of the epipolar and coefficient terms, up to 100. At 0, each view is coded independently.
    rows : int, optional
        The resolution, as the height of an equirectangular image: 512, or more for a narrow lens.
    max_parallax_deg : float, default 180
        A limit on disparity, in degrees; by default there is none.
    rejected : bool, default False
        Whether to return the outliers too, each with its reason.
    seed : int, default 0
        Seeds pose estimation.

    Returns
    -------
    Pairs
        The verified correspondences, with their depths and the pose that was used.

    Raises
    ------
    NoAnswerError
        If the images are blank or unrelated.

    Examples
    --------
    >>> pairs = sv.match(sv.open_pair("left.jpg", "right.jpg", baseline=0.1), rows=128)
    >>> bool(pairs.verified.all()), pairs.pose.unit
    (True, 'metres')
    """
    require_pair(pair)
    settings = MatchSettings(placement, rho, pair.default_rows if rows is None else rows, max_parallax_deg)
    pairs = finish_with_warnings(pose_and_match_steps(pair, open_dictionary(dictionary), settings, seed))
    return (pairs if rejected else pairs[pairs.verified]).located_in(pair)
