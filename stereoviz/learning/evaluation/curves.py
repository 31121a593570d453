"""The curves by which dictionaries are compared (the paper's Section VII-A)."""

from dataclasses import dataclass

import numpy as np

from stereoviz.errors import MAX_SEED, InputError, whole_number
from stereoviz.records import Array
from stereoviz.sphere.pair import ROWS_RANGE

# Values of d_A, at the paper's pitch: eight to a decade.
THRESHOLDS = 10.0 ** (np.arange(-48, -15) / 8)
CLOSE = 1e-4
# Atoms are centred on whole pixels, and are poorly localised along their ridge.
CORRECT_WITHIN_PIXELS = 2


@dataclass(frozen=True)
class CurveSettings:
    """Same-centre patch pairs, cut from panoramas of `rows` rows. The defaults are the paper's."""

    patches: int = 100
    patch_size: int = 40
    atoms: int = 10
    rows: int = 128
    seed: int = 0

    def __post_init__(self) -> None:
        whole_number("The number of patch pairs", self.patches, 2, 5_000)
        whole_number("The number of atoms", self.atoms, 1, 32)
        whole_number("The number of rows", self.rows, *ROWS_RANGE)
        whole_number("The seed", self.seed, 0, MAX_SEED)
        if whole_number("The patch size", self.patch_size, 4, 48) % 2:
            raise InputError(f"The patch size is {self.patch_size}; give an even number from 4 to 48.")

    @property
    def pitch(self) -> float:
        return np.pi / self.rows


@dataclass(frozen=True, eq=False)
class Curves:
    """Each array is (dictionaries, patch pairs, points); its mean over the patch pairs is the curve.

    `found` counts the atom pairs whose d_A is at most each of `THRESHOLDS`, and `true` those of them
    that show one point, if the ranges are known. `energy` is the fraction left after 0, 1, … atoms.
    """

    names: tuple[str, ...]
    found: Array
    true: Array | None
    energy: Array
    settings: CurveSettings


def at_threshold(counts: Array, threshold: float = CLOSE) -> Array:
    """One point of correspondence curves; `threshold` is among `THRESHOLDS`."""
    return counts[..., np.abs(np.log(THRESHOLDS / threshold)).argmin()]
