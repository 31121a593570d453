"""The automatic mask of an image pair that may lack a pose."""

from stereoviz.api.pose import posed_steps, require_pair
from stereoviz.api.reporting import finish_with_warnings
from stereoviz.depth.auto_mask import auto_mask_steps
from stereoviz.progress import Job, Progress, as_part, finish
from stereoviz.sphere.auto_mask import AutoMask
from stereoviz.sphere.pair import StereoPair


def pose_and_mask_steps(pair: StereoPair, seed: int) -> Job[AutoMask]:
    pair = yield from as_part(posed_steps(pair, seed), 0.0, 0.8)
    mask = yield from as_part(auto_mask_steps(pair), 0.8, 1.0)
    yield Progress(1.0, "Looking for the sky and the rig", mask)


def mask_notice(pair: StereoPair) -> str | None:
    """For a job that has found the mask already."""
    found = finish(auto_mask_steps(pair)).describe(pair)
    return f"The automatic mask left out {found}; --no-auto-mask switches it off." if found else None


def auto_mask(pair: StereoPair, *, seed: int = 0) -> AutoMask:
    """Find the sky and the rig, which `match` and `estimate_depth` give no finite depth.

    Parameters
    ----------
    pair : StereoPair
        From `open_pair`. A missing pose is estimated. With ``auto_mask=False``, the mask is empty.
    seed : int, default 0
        Seeds pose estimation.

    Returns
    -------
    AutoMask

    Examples
    --------
    >>> sv.auto_mask(sv.open_pair("left.jpg", "right.jpg", "pose.json")).empty
    True
    """
    require_pair(pair)
    return finish_with_warnings(pose_and_mask_steps(pair, seed))
