"""MVMP on patches that a user brings, and on whole images."""

from stereoviz.api.inputs import FileName, open_dictionary
from stereoviz.api.learning import given_variances
from stereoviz.api.pose import posed_steps, require_pair
from stereoviz.api.reporting import finish_with_warnings
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.errors import InputError, require_range, require_type, whole_number
from stereoviz.learning.evaluation.reference import estimated_reference_steps
from stereoviz.progress import Job, Progress, as_part
from stereoviz.pursuit import mvmp as pursuit
from stereoviz.pursuit.approximate import Approximation, WhitenedPair, sequence_steps
from stereoviz.pursuit.coded import CodedPatches
from stereoviz.pursuit.energy import MAX_RHO, Variances
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.patches import PatchPairs

_ROWS_RANGE = (32, 2048)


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


def approximate(
    pair: StereoPair,
    dictionary: Dictionary | FileName | None = None,
    atoms: int = 3,
    rows: int = 256,
    *,
    rho: float = 1.0,
) -> Approximation:
    """Rebuild both images from the atoms that MVMP chooses in overlapping patch pairs.

    The images are whitened, and covered with 12×12 patches that are 6 pixels apart. The patches' atoms are
    overlap-added, and the whitening is undone. Only the lowest frequencies come from the photographs.

    Parameters
    ----------
    pair : StereoPair
        From `open_pair`. A missing pose is estimated.
    dictionary : Dictionary, path or {"default", "paper", "log-spaced"}, optional
        The atoms' scales; by default `Dictionary.default`.
    atoms : int, default 3
        The atom pairs in each patch pair, up to 64.
    rows : int, default 256
        The resolution, as the height of an equirectangular image, from 32 to 2,048.
    rho : float, default 1.0
        The weight of the epipolar and coefficient terms, up to 100. At 0, each view is coded independently.

    Returns
    -------
    Approximation
        ``left`` and ``right`` have shape (rows, 2·rows).

    Raises
    ------
    NoAnswerError
        If the images are blank or unrelated.

    Examples
    --------
    >>> pair = sv.open_pair("left.jpg", "right.jpg", "pose.json")
    >>> start, learned = (sv.approximate(pair, name, rows=64) for name in ("paper", "default"))
    >>> start.energy_captured < learned.energy_captured
    True
    """
    require_pair(pair)
    atoms = whole_number("The number of atoms", atoms, 1, pursuit.MAX_ATOMS)
    rows = whole_number("The number of rows", rows, *_ROWS_RANGE)
    require_range("rho", rho, 0, MAX_RHO)
    opened = open_dictionary(dictionary)
    whitened = finish_with_warnings(whitened_steps(finish_with_warnings(posed_steps(pair)), rows))
    return finish_with_warnings(sequence_steps(whitened, opened, atoms, rho)).approximation()


def whitened_steps(pair: StereoPair, rows: int) -> Job[WhitenedPair]:
    """Cover an image pair that has a pose with patch pairs, positioned by a coarse depth map."""
    reference = yield from as_part(estimated_reference_steps(pair, rows // 2), 0, 0.7)
    yield Progress(1.0, "Whitening", WhitenedPair.of(pair, rows, reference.right_rays))
