"""The checks of the search and of verification, in plain words, with their values and limits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stereoviz.gui.inspector.facts import Fact
from stereoviz.matching.checks import Check
from stereoviz.matching.pairs import Pairs, Verdict


@dataclass(frozen=True)
class _Wording:
    """`failure` is a sentence with places for the value and the limit; `outcome` heads a search's."""

    name: str
    meaning: str
    failure: str
    unit: str = ""
    scale: float = 1.0
    decimals: int = 2
    outcome: str = ""


_CONTRAST = "The standard deviation of grey, in levels of 255."
_WORDS = {
    "epipole": _Wording(
        "From epipole",
        "The distance from the line through both cameras, in pixels of the working size.",
        "The spot is {} from an epipole, and must be {} away. Points hardly move there.",
        " px", decimals=1, outcome="beside an epipole",
    ),
    "masked": _Wording(
        "Masked",
        "The share of a patch that is masked, or outside the photograph.",
        "A mask, or the photograph's edge, covers {} of a patch here, and {} is allowed.",
        "%", 100, 0, "masked",
    ),
    "flat": _Wording(
        "Contrast",
        _CONTRAST,
        "A patch here varies by only {} grey levels, and needs {}. Below that there is nothing but noise.",
        "", 255, 1, "flat",
    ),
    "places": _Wording(
        "Places tried",
        "How many places on the circle are neither flat nor masked.",
        "The other photograph is flat or masked all along the circle: it offers {} places, and {} is needed.",
        decimals=0, outcome="nothing alike",
    ),
    "best": _Wording(
        "Best NCC",
        "The correlation of the patch with the most similar place on its circle; 1 is alike.",
        "The best place on the circle has an NCC of {}, and needs {}. The spot may be hidden from the other "
        "camera, or the pose may be wrong.",
        outcome="nothing alike",
    ),
    "runner-up": _Wording(
        "Runner-up NCC",
        "The best correlation over 3 pixels from the peak. The limit follows the peak's height.",
        "A second place on the circle is nearly as good as the best: its NCC is {}, over {}. Repeated "
        "patterns do this, and edges that run along the circle.",
        decimals=3, outcome="several alike",
    ),
    "way back": _Wording(
        "Way back",
        "How far from the spot the search ends when it is run backwards from the best place.",
        "Searching back from the best place ends {} from this spot, and {} is allowed. That place looks more "
        "like something else.",
        " px", decimals=0, outcome="no way back",
    ),
    "contrast": _Wording(
        "Contrast",
        f"{_CONTRAST} It counts as 0 where a mask intrudes.",
        "The window round the left atom varies by {} grey levels, and needs {}. A masked one counts as 0.",
        "", 255, 1,
    ),
    "ncc": _Wording(
        "Likeness",
        "The correlation (NCC) of the aligned windows. It counts as 0 if the alignment ran away.",
        "Even when aligned, the windows have a likeness (NCC) of only {}, and need {}.",
        decimals=3,
    ),
    "moved": _Wording(
        "Moved",
        "How far alignment moved the right atom from where MVMP put it.",
        "The windows align {} from MVMP's right atom, and {} is allowed: the atoms mark different points.",
        " px",
    ),
    "sharpness": _Wording(
        "Sharpness",
        "How fast likeness falls as the window slides along the circle, in 1/pixel².",
        "The window can slide along the circle and hardly change: its sharpness is {}, and needs to be {}.",
        decimals=3,
    ),
    "sigma": _Wording(
        "Uncertainty",
        "The standard deviation of the place along the circle. Strong windows have a stricter limit.",
        "The place along the circle is uncertain by {}, and {} is allowed.",
        " px",
    ),
    "weakest half": _Wording(
        "Worst half",
        "How well gradients agree, from −1 to 1, in the worst half of the window.",
        "In one half of the window the gradients agree by only {}, and need {}. It may span two surfaces.",
    ),
    "error": _Wording(
        "Off circle",
        "How far the aligned window is from where the pose allows. The limit follows the median error.",
        "The windows align {} from any place that the pose allows, and the limit is {}.",
        " px",
    ),
    "beyond infinity": _Wording(
        "Past infinity",
        "How far the point moved the wrong way along its circle.",
        "The point moved {} the wrong way along its circle, as if behind the cameras; {} is allowed.",
        " px",
    ),
    "gap": _Wording(
        "Better pair at",
        "The distance to a finer or surer pair, if there is one close by.",
        "A finer or surer pair lies {} away, and pairs must be {} apart. That one marks this point.",
        " px", decimals=1,
    ),
    "agreeing": _Wording(
        "Neighbours",
        "The share of the 12 nearest pairs whose depth agrees with this one's.",
        "Only {} of the nearest pairs agree with its depth, and {} must.",
        "%", 100, 0,
    ),
    "roughness": _Wording(
        "Roughness",
        "How far the nearest pairs lie from one plane, in pixels of parallax. Faint windows are exempt.",
        "The nearest pairs miss a common plane by {}, and {} is allowed. It may be on the rim of an object.",
        " px",
    ),
}  # fmt: skip
# How a pair that passed every check comes to be rejected.
_BY_HAND = {
    Verdict.REMOVED_BY_HAND: "It passed every check, but you rejected it.",
    Verdict.DUPLICATE: "A pair that you added marks this point.",
}


def verdict_of(pair: Pairs, checks: Sequence[Check] | None) -> tuple[str, str]:
    """A headline, and the reason in a sentence once the checks are known."""
    if pair.added:
        return "Added by hand", "No pursuit chose this pair, and it is kept whatever the checks say."
    if pair.verified:
        return "Verified", "It passed every check."
    verdict = Verdict(int(pair.verdict))
    why = "" if checks is None else _failure(checks) or _BY_HAND.get(verdict, "")
    return f"Rejected: {verdict.reason}", why


def outcome_of(search: Sequence[Check]) -> tuple[str, str]:
    """Why a search found no patch pair: in a word or two, and in a sentence."""
    return _WORDS[search[-1].name].outcome, _failure(search)


def check_facts(checks: Sequence[Check]) -> list[Fact]:
    facts = [
        Fact("Check", "Checks are made in this order, until one fails.", ("Measured", "Limit"), "caption")
    ]
    for check in checks:
        words, (value, limit) = _WORDS[check.name], _numbers(check)
        name = f"{'✗' if check.failed else '✓'} {words.name}"
        limit = f"{'≤' if check.at_most else '≥'} {limit}" if np.isfinite(check.limit) else limit
        facts.append(Fact(name, words.meaning, (value, limit), "warning" if check.failed else ""))
    return facts if checks else []


def _failure(checks: Sequence[Check]) -> str:
    return next((_WORDS[each.name].failure.format(*_numbers(each)) for each in checks if each.failed), "")


def _numbers(check: Check) -> tuple[str, str]:
    """The value and the limit, with enough decimals that a failure shows."""
    words = _WORDS[check.name]
    for decimals in range(words.decimals, words.decimals + 4):
        value, limit = (
            f"{words.scale * number:.{decimals}f}{words.unit}" if np.isfinite(number) else "none"
            for number in (check.value, check.limit)
        )
        if value != limit or not check.failed:
            break
    return value, limit
