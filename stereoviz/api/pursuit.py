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
    """Sparse-code patch pairs by multi-view matching pursuit (equations 27–29).

    Each step takes the exact best of all pairs of a left and a right atom.

    Parameters
    ----------
    patches : PatchPairs
        n whitened patch pairs, as from `sample_patches`.
    dictionary : Dictionary, path or {"default", "paper", "log-spaced"}, optional
        The atoms' scales; by default `Dictionary.default`.
    atoms : int, default 3
        The atom pairs to choose in each patch pair.
    rho : float, default 1.0
        The weight of the epipolar and coefficient terms, up to 100. At 0, each view is coded independently.
    variances : Variances, optional
        The variances of the energy.

    Returns
    -------
    CodedPatches
        ``left.ray`` has shape (n, atoms, 3), and ``left.coefficient`` shape (n, atoms).

    Examples
    --------
    >>> patches = sv.sample_patches([sv.open_pair("left.jpg", "right.jpg", "pose.json")], count=20)
    >>> coupled, independent = sv.mvmp(patches, rho=10), sv.mvmp(patches, rho=0)
    >>> bool(coupled.W.mean() < independent.W.mean())
    True
    """
    require_type("patches", patches, PatchPairs, "the result of stereoviz.sample_patches")
    if patches.left.ndim != 2:
        raise InputError("The patches have the wrong shape; for a single one, give patches[n : n + 1].")
    return pursuit.mvmp(
        patches, open_dictionary(dictionary), atoms, rho, variances=given_variances(variances)
    )
