"""A pair's numbers, in words."""

from dataclasses import dataclass

import numpy as np

from stereoviz.geometry.epipolar import epipolar_error
from stereoviz.geometry.rays import lonlat_from_ray
from stereoviz.matching.pairs import Pairs
from stereoviz.pursuit.energy import Energy
from stereoviz.records import Array
from stereoviz.workspace.quantities import QUANTITIES, depth_unit

NONE = "–"

TERMS = {
    "fidelity": "What the atoms leave unexplained in both patches. Every pair lowers it.",
    "epipolar": "The price of straying from the epipolar geometry: W, weighted by ρ.",
    "coefficient": "The price of unequal strength in the two views, weighted by ρ.",
    "sparsity": "The price of using atoms at all: 1 for each pair.",
}


@dataclass(frozen=True)
class Fact:
    """A line of the table: one value, or two side by side."""

    name: str
    meaning: str
    values: tuple[str, ...]
    role: str = ""


def energy_facts(change: Energy[float] | None, final: Energy[float] | None) -> list[Fact]:
    """What one pair did to each term, and the term once the pursuit had ended."""
    meaning = "MVMP lowers the sum of these terms: by so much with this pair, and to so much with all three."
    facts = [Fact("Energy", meaning, ("This pair", "After all three"), "caption")]
    for term, meaning in TERMS.items():
        values = (signed(getattr(change, term)), f"{getattr(final, term):.2f}") if change else ("", "")
        facts.append(Fact(term.capitalize(), meaning, values))
    return facts


def signed(value: float) -> str:
    return f"{value:+.{2 if abs(value) < 10 else 1 if abs(value) < 1000 else 0}f}".replace("-", "−")


def facts_of(pair: Pairs) -> list[Fact]:
    """The table for one row of `Pairs`."""
    left, right, chosen = pair.left, pair.right, pair.mvmp_right

    def both(own: str, refined: str) -> tuple[str, str]:
        return own, refined if pair.verified else NONE

    errors = (f"{np.degrees(epipolar_error(pair.pose, left.ray, atom.ray)):.3f}°" for atom in (chosen, right))
    return [
        Fact(
            "Depth", f"{QUANTITIES['depth'].meaning} After ± comes one standard deviation.", (_depth(pair),)
        ),
        Fact("Likeness", QUANTITIES["likeness"].meaning, (_likeness(pair),)),
        Fact("Left at", "The longitude and latitude of the left atom's centre.", (_place(left.ray),)),
        Fact("", "", ("MVMP's own", "Refined"), "caption"),
        Fact(
            "Right at",
            "The longitude and latitude of the right atom: as MVMP chose it, on the patch's pixel grid, "
            "and after alignment.",
            both(_place(chosen.ray), _place(right.ray)),
        ),
        Fact("W", QUANTITIES["W"].meaning, both(_distance(pair.mvmp_W), _distance(pair.W))),
        Fact("Error", QUANTITIES["error"].meaning, both(*errors)),
        Fact("", "", ("Left", "Right"), "caption"),
        Fact(
            "a, b",
            "The coefficients: how strongly each patch holds its atom. A true pair has similar ones.",
            (f"{left.coefficient:.2f}", f"{right.coefficient:.2f}"),
        ),
        Fact(
            "α, β",
            "The scales, in 1/radian, across the atom and along it: the greater, the smaller the atom.",
            (f"{left.alpha:.0f}, {left.beta:.0f}", f"{right.alpha:.0f}, {right.beta:.0f}"),
        ),
    ]


def _depth(pair: Pairs) -> str:
    if pair.depth is None or pair.depth_sigma is None:
        return "none: the camera only turned"
    if not pair.verified:
        return "none for a rejected pair"
    if not np.isfinite(pair.depth):
        return "too far to measure"
    # As many decimals as give the uncertainty two digits.
    decimals = int(np.clip(1 - np.floor(np.log10(max(float(pair.depth_sigma), 1e-9))), 0, 6))
    return f"{pair.depth:.{decimals}f} ± {pair.depth_sigma:.{decimals}f} {depth_unit(pair.pose)}"


def _likeness(pair: Pairs) -> str:
    return f"{pair.ncc:.3f}" if np.isfinite(pair.ncc) else NONE


def _distance(value: Array | None) -> str:
    return NONE if value is None else f"{value:.2e}"


def _place(ray: Array) -> str:
    lon, lat = np.degrees(lonlat_from_ray(ray))
    return f"{lon:.1f}°, {lat:.1f}°"
