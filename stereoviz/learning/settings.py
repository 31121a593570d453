"""What a user may choose about learning. The defaults are the paper's."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from stereoviz.errors import MAX_SEED, require_choice, require_range, whole_number
from stereoviz.matching.settings import Placement
from stereoviz.pursuit.energy import MAX_RHO, Variances
from stereoviz.sphere.pair import ROWS_RANGE

Preset: TypeAlias = Literal["paper", "tuned"]

MAX_ITERATIONS = 5_000
PATCH_SIZE_RANGE = (4, 40)
_COUNTS = {
    "iterations": ("The number of iterations", 1, MAX_ITERATIONS),
    "seed": ("The seed", 0, MAX_SEED),
    "patches": ("The number of patch pairs", 1, 5_000),
    "held_out": ("The number of held-out patch pairs", 1, 5_000),
    "patch_size": ("The patch size", *PATCH_SIZE_RANGE),
    "atoms": ("The number of atoms", 1, 16),
    "rows": ("The number of rows", *ROWS_RANGE),
}
# Guided patches show one surface, so a large ρ rewards the scales whose atoms repeat between the views. With
# only three atoms, the scales would fit each patch's strongest edge and nothing else.
_TUNED = {"rho": 20.0, "placement": "guided", "atoms": 12}


@dataclass(frozen=True)
class LearnSettings:
    """An iteration draws `patches` pairs of `patch_size` pixels a side, and chooses `atoms` pairs in each.

    Patches are cut from panoramas of `rows` rows, or at the dictionary's pitch. With
    `estimate_variances`, `variances` serve only for a first pursuit, which measures those to use.
    """

    rho: float = 1.0
    iterations: int = 50
    placement: Placement = "same-centre"
    seed: int = 0
    patches: int = 50
    held_out: int = 50
    patch_size: int = 12
    atoms: int = 3
    rows: int | None = None
    variances: Variances = field(default_factory=Variances)
    estimate_variances: bool = False

    def __post_init__(self) -> None:
        require_range("rho", self.rho, 0, MAX_RHO)
        object.__setattr__(self, "rho", float(self.rho))
        require_choice("placement", self.placement, Placement)
        for name, (label, low, high) in _COUNTS.items():
            if name != "rows" or self.rows is not None:
                object.__setattr__(self, name, whole_number(label, getattr(self, name), low, high))

    def pitch_or(self, usual: float) -> float:
        """The pitch of the patches: that of `rows`, if given."""
        return usual if self.rows is None else np.pi / self.rows


def preset_values(preset: Preset) -> dict[str, Any]:
    """The settings in which the presets differ."""
    require_choice("preset", preset, Preset)
    if preset == "paper":
        return {name: getattr(LearnSettings, name) for name in _TUNED}
    return dict(_TUNED)


def preset_of(settings: LearnSettings) -> Preset | None:
    """The preset whose values the settings have."""
    values = vars(settings).items()
    return next((preset for preset in get_args(Preset) if preset_values(preset).items() <= values), None)
