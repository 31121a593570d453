"""Matching a pair that may lack a pose."""

from stereoviz.api.aloud import finish_aloud
from stereoviz.api.opening import FileName, open_dictionary
from stereoviz.api.posing import posed_steps
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.matching.match import match_steps
from stereoviz.matching.pairs import Pairs
from stereoviz.matching.settings import MatchSettings, Placement
from stereoviz.progress import Job, Progress, as_part
from stereoviz.sphere.pair import StereoPair


def pose_and_match_steps(
    pair: StereoPair, dictionary: Dictionary, settings: MatchSettings, seed: int
) -> Job[Pairs]:
    """All of MVMP's pairs, with their verdicts."""
    share = 0.5 if pair.pose is None else 0.2
    pair = yield from as_part(posed_steps(pair, seed), 0.0, share)
    pairs = yield from as_part(match_steps(pair, dictionary, settings), share, 1.0)
    warning = None
    if not pairs.verified.any():
        warning = (
            f"No pair of {pair.names} could be verified. Check the pose, the masks and the parallax limit."
        )
    yield Progress(1.0, "Matching", pairs, warning=warning)


def match(
    pair: StereoPair,
    dictionary: Dictionary | FileName | None = None,
    *,
    placement: Placement = MatchSettings.placement,
    rho: float = MatchSettings.rho,
    rows: int = MatchSettings.rows,
    max_parallax_deg: float = MatchSettings.max_parallax_deg,
    rejected: bool = False,
    seed: int = 0,
) -> Pairs:
    """The verified atom pairs of two views; with `rejected`, the rest of MVMP's pairs too.

    A missing pose is estimated, and is then in the result's `pose`. `rho` weighs the epipolar term, `rows`
    is the working height, and partners are sought up to `max_parallax_deg` apart.
    """
    settings = MatchSettings(placement, rho, rows, max_parallax_deg)
    pairs = finish_aloud(pose_and_match_steps(pair, open_dictionary(dictionary), settings, seed))
    return pairs if rejected else pairs[pairs.verified]
