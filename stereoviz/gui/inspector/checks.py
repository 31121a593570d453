"""The labels and explanations of the checks made by patch placement and by verification."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stereoviz.gui.inspector.info_table import InfoRow
from stereoviz.matching.checks import Check
from stereoviz.matching.pairs import Pairs, Verdict


@dataclass(frozen=True)
class _Wording:
    """`failure` is a sentence with fields for the value and the limit. `outcome` names a failed placement."""

    name: str
    meaning: str
    failure: str
    unit: str = ""
    scale: float = 1.0
    decimals: int = 2
    outcome: str = ""


_CONTRAST = "The standard deviation of the intensity, in grey levels of 255."
_WORDS = {
    "epipole": _Wording(
        "Epipole distance",
        "The distance from the nearer epipole, in pixels at the matching resolution.",
        "The point is {} from an epipole, and must be at least {} away. There is almost no disparity there.",
        " px", decimals=1, outcome="near epipole",
    ),
    "masked": _Wording(
        "Masked fraction",
        "The fraction of a patch that is masked, or outside the photograph.",
        "A mask, or the photograph's edge, covers {} of a patch here, and {} is allowed.",
        "%", 100, 0, "masked",
    ),
    "sky": _Wording(
        "Sky fraction",
        "The fraction of the patch pair that the automatic mask takes for sky.",
        "The automatic mask takes {} of this patch pair for sky, and {} is allowed: drifting clouds would "
        "give false depths. The Pose tab switches the mask off.",
        "%", 100, 0, "sky",
    ),
    "rig": _Wording(
        "Rig fraction",
        "The fraction of the patch pair that the automatic mask takes for something fixed to the camera.",
        "The automatic mask takes {} of this patch pair for the rig, which moves with the camera, and {} is "
        "allowed. The Pose tab switches the mask off.",
        "%", 100, 0, "rig",
    ),
    "flat": _Wording(
        "Contrast",
        _CONTRAST,
        "A patch here has a contrast of only {} grey levels, and needs {}. Below that there is only noise.",
        "", 255, 1, "no texture",
    ),
    "surface cost": _Wording(
        "Matching cost",
        "The photometric cost of the surface's plane at the patch's centre: 0 if the plane warps one image "
        "exactly onto the other, and about 1 if they are unrelated.",
        "The best plane here has a matching cost of {}, and {} is allowed. The point may be occluded in the "
        "other view, or the pose may be wrong.",
        outcome="no match",
    ),
    "left-right": _Wording(
        "Left-right error",
        "The left-right consistency check: the distance by which the two views' disparities disagree, in "
        "pixels at the surface's resolution.",
        "The disparities of the two views disagree by {} here, and {} is allowed (the left-right check). The "
        "point may be occluded in the other view, or outside it.",
        " px", decimals=1, outcome="inconsistent",
    ),
    "disparity": _Wording(
        "Disparity",
        "The angle by which the surface moves the patch along its epipolar circle. The Matching tab can set "
        "a limit.",
        "The surface has a disparity of {} here, above the limit of {}.",
        "°", 180 / np.pi, 1, "too near",
    ),
    "contrast": _Wording(
        "Contrast",
        f"{_CONTRAST} It counts as 0 if part of the window is masked.",
        "The window around the left atom has a contrast of {} grey levels, and needs {}. A masked window "
        "counts as 0.",
        "", 255, 1,
    ),
    "ncc": _Wording(
        "Aligned NCC",
        "The normalised cross-correlation of the aligned windows. It counts as 0 if the alignment diverged.",
        "Even after alignment, the windows have an NCC of only {}, and need {}.",
        decimals=3,
    ),
    "moved": _Wording(
        "Alignment shift",
        "How far the alignment moved the right atom from MVMP's position.",
        "The windows align {} from MVMP's right atom, and {} is allowed: the atoms mark different points.",
        " px",
    ),
    "sharpness": _Wording(
        "Peak curvature",
        "How fast the NCC falls as the window moves along the epipolar circle, in 1/pixel².",
        "The window hardly changes along the epipolar circle (the aperture problem): the curvature of its "
        "peak is {}, and must be at least {}.",
        decimals=3,
    ),
    "sigma": _Wording(
        "Disparity σ",
        "The standard deviation of the disparity. High-contrast windows have a stricter limit.",
        "The standard deviation of the disparity is {}, and {} is allowed.",
        " px",
    ),
    "weakest half": _Wording(
        "Gradient match",
        "The correlation of the two windows' gradients, from −1 to 1, in the half where it is lowest.",
        "In one half of the window the gradients correlate by only {}, and need {}. The window may lie "
        "across an occlusion boundary.",
    ),
    "error": _Wording(
        "Epipolar error",
        "The distance from the aligned window to the epipolar circle. The limit scales with the median "
        "error.",
        "The epipolar error after alignment is {}, and {} is allowed.",
        " px",
    ),
    "beyond infinity": _Wording(
        "Cheirality",
        "The amount of negative disparity, which would put the point behind the cameras.",
        "The point has a negative disparity of {}, as if it were behind the cameras; {} is allowed.",
        " px",
    ),
    "gap": _Wording(
        "Duplicate dist.",
        "The distance to a finer or more precise correspondence, if there is one close by.",
        "A finer or more precise correspondence lies {} away, and they must be {} apart. This one is its "
        "duplicate.",
        " px", decimals=1,
    ),
    "agreeing": _Wording(
        "Depth support",
        "The fraction of the 12 nearest correspondences whose depth agrees with this one's.",
        "Only {} of the nearest correspondences agree with its depth, and {} must. It is probably an "
        "outlier.",
        "%", 100, 0,
    ),
    "roughness": _Wording(
        "Plane residual",
        "How far the nearest correspondences lie from a common plane, in pixels of disparity. Low-contrast "
        "windows are exempt.",
        "The nearest correspondences deviate from a common plane by {}, and {} is allowed. It may lie on "
        "an occlusion boundary.",
        " px",
    ),
}  # fmt: skip
_GROUPS = {
    "Patch placement": "A patch pair is cut only where the estimated surface passes these checks.",
    "Verification": "The correspondence goes through these checks in order, until one fails.",
}
# The reasons for rejecting a correspondence that passed every check.
_BY_HAND = {
    Verdict.REMOVED_BY_HAND: "It passed every check, but you rejected it.",
    Verdict.DUPLICATE: "A correspondence that you added marks this point.",
}


def verdict_of(correspondence: Pairs, checks: Sequence[Check] | None) -> tuple[str, str]:
    """A headline, and the reason in a sentence once the checks are known."""
    if correspondence.added:
        return (
            "Added by hand",
            "MVMP did not choose this correspondence, and it is kept whatever the checks say.",
        )
    if correspondence.verified:
        return "Verified", "Both atoms mark the same point of the scene: they passed every check."
    verdict = Verdict(int(correspondence.verdict))
    why = "" if checks is None else _failure(checks) or _BY_HAND.get(verdict, "")
    return f"Rejected: {verdict.reason}", why


def outcome_of(search: Sequence[Check]) -> tuple[str, str]:
    """Why a point got no patch pair: in a word or two, and in a sentence."""
    return _WORDS[search[-1].name].outcome, _failure(search)


def check_rows(placement: Sequence[Check], verification: Sequence[Check]) -> list[InfoRow]:
    rows = []
    for (title, meaning), checks in zip(_GROUPS.items(), (placement, verification), strict=True):
        if checks:
            rows += [InfoRow(title, meaning, ("Measured", "Limit"), "caption"), *map(_check_row, checks)]
    return rows


def _check_row(check: Check) -> InfoRow:
    words, (value, limit) = _WORDS[check.name], _numbers(check)
    unlimited = not np.isfinite(check.limit) or (check.name == "disparity" and check.limit >= np.pi)
    limit = "no limit" if unlimited else f"{'≤' if check.at_most else '≥'} {limit}"
    name = f"{'✗' if check.failed else '✓'} {words.name}"
    return InfoRow(name, words.meaning, (value, limit), "warning" if check.failed else "")


def _failure(checks: Sequence[Check]) -> str:
    return next((_WORDS[each.name].failure.format(*_numbers(each)) for each in checks if each.failed), "")


def _numbers(check: Check) -> tuple[str, str]:
    """The value and the limit, with enough decimals to tell them apart if the check failed."""
    words = _WORDS[check.name]
    for decimals in range(words.decimals, words.decimals + 4):
        value, limit = (
            f"{words.scale * number:.{decimals}f}{words.unit}" if np.isfinite(number) else "none"
            for number in (check.value, check.limit)
        )
        if value != limit or not check.failed:
            break
    return value, limit
