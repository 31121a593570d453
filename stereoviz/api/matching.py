"""Matching a pair that may lack a pose."""

import numpy as np

from stereoviz.api.inputs import FileName, open_dictionary
from stereoviz.api.pose import posed_steps, require_pair
from stereoviz.api.reporting import finish_with_warnings
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.matching.match import match_steps
from stereoviz.matching.pairs import Pairs
from stereoviz.matching.settings import MatchSettings, Placement
from stereoviz.progress import Job, Progress, as_part
from stereoviz.sphere.pair import StereoPair

# In images enlarged more than this, a window holds under three of their pixels a side.
_MAX_ENLARGED = 4


def pose_and_match_steps(
    pair: StereoPair, dictionary: Dictionary, settings: MatchSettings, seed: int
) -> Job[Pairs]:
    """All of MVMP's pairs, with their verdicts."""
    share = 0.5 if pair.pose is None else 0.2
    pair = yield from as_part(posed_steps(pair, seed), 0.0, share)
    pairs = yield from as_part(match_steps(pair, dictionary, settings, snapshots=False), share, 1.0)
    yield Progress(1.0, "Matching", pairs, warning=_doubt(pair, pairs))


def _doubt(pair: StereoPair, pairs: Pairs) -> str | None:
    """Why a finished match should not be taken at its word."""
    rows = min(pair.left.image.rows, pair.right.image.rows)
    if pairs.settings.rows > _MAX_ENLARGED * rows:
        return (
            f"One of {pair.names} has only {rows} rows, so at {pairs.settings.rows} rows many verified pairs "
            "are false, and depths less sure than stated. Use larger images, or fewer rows."
        )
    if not pairs.verified.any():
        return f"No pair of {pair.names} could be verified. Check the pose, the masks and the parallax limit."
    if pairs.depth is not None and not np.isfinite(pairs.depth).any():
        return (
            f"The pose has a translation, but {pair.names} show no parallax, so no pair has a depth. "
            "Check that they were taken from different places."
        )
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
    """The verified atom pairs of two views; with `rejected`, the rest of MVMP's pairs too.

    A missing pose is estimated, and is then in the result's `pose`. `rho` weighs the epipolar term, `rows`
    is the working height (512, or more for a narrow lens), and partners
    are sought up to `max_parallax_deg` apart.
    """
    require_pair(pair)
    settings = MatchSettings(placement, rho, pair.default_rows if rows is None else rows, max_parallax_deg)
    pairs = finish_with_warnings(pose_and_match_steps(pair, open_dictionary(dictionary), settings, seed))
    return pairs if rejected else pairs[pairs.verified]
