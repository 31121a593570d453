"""A dictionary: the scales of the left and right atoms, and what they mean."""

import json
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from stereoviz.assets import RESOURCES
from stereoviz.atoms.atom import Atom
from stereoviz.atoms.functions import PAPER_FUNCTION, function_named
from stereoviz.errors import InputError, require_range, whole_number
from stereoviz.records import Array
from stereoviz.sphere.grid import patch_rays

PAPER_PITCH = np.pi / 128
# The range in which learning keeps the scales, at the paper's pitch.
SCALE_RANGE = (1.5, 40.0)
MAX_SCALES = 32
MAX_ORIENTATIONS = 32
DEFAULT_FILE = RESOURCES / "dictionary.json"

# The initial columns of the paper's Table I.
_TABLE_LEFT = [(13.15, 5.98), (14.06, 7.78), (6.27, 10.47), (14.13, 14.58), (11.32, 14.65)]
_TABLE_RIGHT = [(6.58, 6.42), (14.71, 9.22), (14.57, 14.16), (9.85, 12.92), (13.00, 14.59)]


@dataclass(frozen=True, eq=False)
class Dictionary:
    """The scales of the left and right atoms (the paper's Φ and Ψ).

    Each scale appears at every pixel of a patch, and at every orientation.

    Parameters
    ----------
    left, right : array_like, shape (scales, 2)
        Rows of (α, β) in 1/radian, across and along the ridge; 1 to 32 rows on each side.
    pitch : float, default π/128
        The angle between pixels, in radians, for which the scales hold. At another resolution they are
        rescaled, so that the atoms keep their size in pixels.
    orientations : int, default 4
        The number of orientations, in even steps over 180°.
    function : str, default "ridge"
        The generating function: the paper's, or one from `register_function`.

    Examples
    --------
    >>> sv.Dictionary.paper().left.shape
    (5, 2)
    >>> sv.Dictionary([[20, 10]], [[20, 10]], orientations=8).waveforms().shape
    (2, 1, 8, 12, 12)
    """

    left: Array
    right: Array
    pitch: float = PAPER_PITCH
    orientations: int = 4
    function: str = PAPER_FUNCTION

    def __post_init__(self) -> None:
        require_range("The pitch in radians", self.pitch, 1e-5, 0.2)
        orientations = whole_number("The number of orientations", self.orientations, 1, MAX_ORIENTATIONS)
        object.__setattr__(self, "orientations", orientations)
        function_named(self.function)
        for side in ("left", "right"):
            object.__setattr__(self, side, _checked_scales(side, getattr(self, side), self.pitch))

    @classmethod
    def paper(cls) -> Self:
        """The scales from which the paper starts learning."""
        return cls(np.array(_TABLE_LEFT), np.array(_TABLE_RIGHT))

    @classmethod
    def log_spaced(cls, scales: int = 5) -> Self:
        """A baseline that needs no learning: α in geometric steps from 4 to 28, and β = 0.75α."""
        whole_number("The number of scales", scales, 1, MAX_SCALES)
        rows = np.geomspace(4, 28, scales)[:, None] * [1, 0.75]
        return cls(rows, rows)

    @classmethod
    def random(cls, seed: int = 0, scales: int = 5) -> Self:
        """Scales drawn evenly from 5 to 15, as the paper draws its start."""
        whole_number("The number of scales", scales, 1, MAX_SCALES)
        left, right = np.random.default_rng(seed).uniform(5, 15, (2, scales, 2))
        return cls(left, right)

    @classmethod
    def default(cls) -> Self:
        """The dictionary that matching uses unless given another; scripts/learn_default.py learns it."""
        fields = json.loads(DEFAULT_FILE.read_bytes())
        return cls(*(fields[name] for name in ("left", "right", "pitch", "orientations", "function")))

    def waveforms(self, size: int = 12) -> Array:
        """The atoms as images: every scale at every orientation, centred on a patch.

        Parameters
        ----------
        size : int, default 12
            The patch's side in pixels, which are `pitch` radians apart.

        Returns
        -------
        ndarray, shape (2, scales, orientations, size, size)
            The left atoms, then the right ones, each of unit norm. Orientation k has its ``across``
            axis rotated by k·180°/orientations from x (columns) towards y (rows). If one side has
            fewer scales than the other, its missing atoms are NaN.

        Examples
        --------
        >>> sv.Dictionary.paper().waveforms().shape
        (2, 5, 4, 12, 12)
        """
        size = whole_number("The patch size", size, 2, 256)
        angles = np.pi * np.arange(self.orientations) / self.orientations
        count = max(len(self.left), len(self.right))
        images = np.full((2, count, self.orientations, size * size), np.nan)
        for side, scales in zip(images, (self.left, self.right), strict=True):
            atoms = Atom.at(0, 0, angles, scales[:, :1], scales[:, 1:])
            values = function_named(self.function)(*atoms.coordinates_of(patch_rays(size, self.pitch)))
            side[: len(scales)] = values / np.linalg.norm(values, axis=-1, keepdims=True)
        return images.reshape(*images.shape[:3], size, size)

    def equals(self, other: "Dictionary") -> bool:
        """Whether the values are the same; `==` asks whether it is the same object."""
        return all(map(np.array_equal, vars(self).values(), vars(other).values()))

    def at_pitch(self, pitch: float) -> Self:
        """The same shapes, measured in pixels, for pixels `pitch` apart."""
        zoom = self.pitch / pitch
        return replace(self, left=self.left * zoom, right=self.right * zoom, pitch=pitch)


def _checked_scales(side: str, values: Array, pitch: float) -> Array:
    try:
        scales = np.array(values, dtype=float)
    except (TypeError, ValueError):
        scales = np.empty(0)
    if scales.ndim != 2 or scales.shape[1] != 2 or not 1 <= len(scales) <= MAX_SCALES:
        raise InputError(f"The {side} scales have the wrong shape; give 1 to {MAX_SCALES} rows of [α, β].")
    for extreme in (scales.min(), scales.max()):
        # From atoms a hundred pixels wide down to a quarter of one.
        require_range(f"A {side} scale", extreme, 0.01 / pitch, 4 / pitch)
    scales.flags.writeable = False
    return scales
