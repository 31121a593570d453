"""MVMP on patches that a user brings."""

from stereoviz.api.inputs import FileName, open_dictionary
from stereoviz.api.learning import given_variances
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.errors import InputError, require_type
from stereoviz.pursuit import mvmp as pursuit
from stereoviz.pursuit.coded import CodedPatches
from stereoviz.pursuit.energy import Variances
from stereoviz.sphere.patches import PatchPairs


def mvmp(
    patches: PatchPairs,
    dictionary: Dictionary | FileName | None = None,
    atoms: int = 3,
    rho: float = 1.0,
    *,
    variances: Variances | None = None,
) -> CodedPatches:
    """Choose `atoms` pairs of atoms in each patch pair; every step is the best of all possible pairs.

    `dictionary` is as in `match`, and `rho` weighs the epipolar term.
    """
    require_type("patches", patches, PatchPairs, "the result of stereoviz.sample_patches")
    if patches.left.ndim != 2:
        raise InputError("The patches have the wrong shape; for a single one, give patches[n : n + 1].")
    return pursuit.mvmp(
        patches, open_dictionary(dictionary), atoms, rho, variances=given_variances(variances)
    )
