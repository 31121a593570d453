"""Both images rebuilt from atoms: whiten, code overlapping patch pairs by MVMP, overlap-add, and un-whiten.

Whitening removes the lowest frequencies, so no atom carries them. They are taken from the photographs.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TypeAlias

import cv2
import numpy as np
from scipy import fft
from scipy.interpolate import CubicSpline
from scipy.spatial import KDTree

from stereoviz import parallel
from stereoviz.atoms.atom import Atom
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.errors import NoAnswerError
from stereoviz.geometry.rays import dot, fibonacci_rays, moved_frames, upright_frame
from stereoviz.progress import Job, Progress
from stereoviz.pursuit.coded import CodedPatches
from stereoviz.pursuit.energy import Variances, Weights
from stereoviz.pursuit.mvmp import Pursuit
from stereoviz.records import Array
from stereoviz.sphere.blending import blend_patches
from stereoviz.sphere.image import Level, SphereImage, all_valid
from stereoviz.sphere.pair import StereoPair
from stereoviz.sphere.patches import PATCH_SIZE, PatchPairs
from stereoviz.sphere.sampling import sample_windows
from stereoviz.sphere.whitening import PATCH_VARIANCE, whitening_gain

CorrespondenceMap: TypeAlias = Callable[[Array], tuple[Array, Array]]
"""From left rays (n, 3) to the right rays that show the same points, and whether each is known."""

# In cycles per pixel: the photographs supply what a Gaussian filter of this width lets through.
LOW_FREQUENCIES = 0.035
_NYQUIST = 0.5
_SPACING = 6
# In pixels: the farthest that a point of the right sphere may be from a patch's centre.
_MAX_GAP = 4.5
# Keeps the inverse filter finite where whitening has removed the highest frequencies.
_REGULARISATION = 0.03
# A whitened patch with a smaller standard deviation holds only rounding errors.
_BLANK_BELOW = 1e-5
# Each record waits its turn on the pool, which learning and scoring use too.
_PATCHES_PER_RECORD = 4096
_STAGE = "Choosing atoms"


@dataclass(frozen=True, eq=False)
class Approximation:
    """Both images of a pair, rebuilt from atoms; see `approximate`.

    Attributes
    ----------
    left, right : ndarray of float32, shape (rows, 2·rows)
        Equirectangular grey images, from 0 to 1, and NaN where masked. Their lowest frequencies, with
        periods above about 30 pixels, come from the photographs.
    energy_captured : float
        The fraction of the whitened images' energy that the atoms capture, from 0 to 1, by solid angle.
    atom_pairs : int
        The number of atom pairs in the two images.

    Examples
    --------
    >>> rebuilt = sv.approximate(sv.open_pair("left.jpg", "right.jpg", "pose.json"), rows=64)
    >>> rebuilt.left.shape, 0 < rebuilt.energy_captured < 1
    ((64, 128), True)
    """

    left: Array
    right: Array
    energy_captured: float
    atom_pairs: int


@dataclass(frozen=True, eq=False)
class WhitenedView:
    """One view, ready to be rebuilt from patches at `frames`, each of which has been divided by its `gain`.

    The images have the shape (rows, 2·rows). `area` is each pixel's solid angle, and zero where masked.
    """

    whitened: Array
    low_frequencies: Array
    area: Array
    frames: Array
    gains: Array

    @property
    def energy(self) -> float:
        return float(np.sum(self.area * self.whitened**2))

    def rebuilt(self, patches: Array) -> tuple[Array, float]:
        """The grey image with these patches in place of its own, and the whitened energy that they leave."""
        rows = len(self.whitened)
        # Blending is bilinear, which would blur patches at their own resolution.
        squares = (patches * self.gains[:, None]).reshape(-1, PATCH_SIZE, PATCH_SIZE)
        doubled = _doubling_matrix() @ squares @ _doubling_matrix().T
        sums, weights = np.zeros((2, rows, 2 * rows), np.float32)
        blend_patches(self.frames, doubled, np.pi / rows / 2, 1.0, sums, weights)
        whitened = sums / np.maximum(weights, np.float32(1))
        grey = (self.low_frequencies + _filtered(whitened, _inverse_gain(rows))).clip(0, 1)
        grey[self.area == 0] = np.nan
        return grey, float(np.sum(self.area * (self.whitened - whitened) ** 2))


@dataclass(frozen=True, eq=False)
class WhitenedPair:
    """Patch pairs that cover both spheres. They serve any number of dictionaries."""

    views: tuple[WhitenedView, WhitenedView]
    patches: PatchPairs

    @classmethod
    def of(cls, pair: StereoPair, rows: int, right_rays: CorrespondenceMap) -> "WhitenedPair":
        pitch, images = np.pi / rows, (pair.left.image, pair.right.image)
        frames = _covering_frames(pair.known_pose.R, pitch, right_rays)
        filtered = list(parallel.imap(lambda image: _whiten(image, rows), images))
        windows = np.array(
            [
                sample_windows(each[0], at, PATCH_SIZE, pitch)
                for each, at in zip(filtered, frames, strict=True)
            ]
        )
        deviations = np.sqrt(dot(windows, windows) / PATCH_SIZE**2)
        kept = deviations.max(axis=0) > _BLANK_BELOW
        if not kept.any():
            raise NoAnswerError(f"Atoms cannot rebuild {pair.names}, which are blank or masked all over.")
        frames, windows, deviations = frames[:, kept], windows[:, kept], deviations[:, kept]
        blank, gains = deviations <= _BLANK_BELOW, deviations / np.float32(np.sqrt(PATCH_VARIANCE))
        windows /= np.maximum(gains, np.float32(_BLANK_BELOW))[..., None]
        # MVMP is very slow on a blank patch, so it gets a copy of the other view's, with no gain.
        windows[blank], gains[blank] = windows[::-1][blank], 0
        left, right = (
            WhitenedView(*filtered[side][1:], np.ascontiguousarray(frames[side]), gains[side])
            for side in range(2)
        )
        patches = PatchPairs.posed(windows[0], windows[1], frames[0], frames[1], pair.known_pose, pitch)
        return cls((left, right), patches)


@dataclass(frozen=True, eq=False)
class AtomSequence:
    """All atom pairs of an image pair. `order` lists their flat indices in `coded`, as MVMP picks them."""

    whitened: WhitenedPair
    coded: CodedPatches
    waveforms: tuple[Array, Array]
    order: Array

    def __len__(self) -> int:
        return len(self.order)

    def atoms(self, ranks: slice) -> tuple[Atom, Atom]:
        """The left and the right atoms at these ranks of `order`."""
        index = np.unravel_index(self.order[ranks], self.coded.W.shape)
        return self.coded.left[index], self.coded.right[index]

    def approximation(self, count: int | None = None) -> Approximation:
        """From the first `count` atom pairs, or from all."""
        coded, views = self.coded, self.whitened.views
        used = np.zeros(coded.W.shape, np.float32)
        used.flat[self.order[:count]] = 1

        def rebuild(side: int) -> tuple[Array, float]:
            atoms, index = (coded.right, coded.right_index) if side else (coded.left, coded.left_index)
            coefficients = used * atoms.coefficient.astype(np.float32)
            return views[side].rebuilt(np.einsum("na,nap->np", coefficients, self.waveforms[side][index]))

        (left, left_residual), (right, right_residual) = parallel.imap(rebuild, range(2))
        captured = 1 - (left_residual + right_residual) / (views[0].energy + views[1].energy)
        return Approximation(left, right, max(captured, 0.0), len(self.order[:count]))


def sequence_steps(
    whitened: WhitenedPair, dictionary: Dictionary, atoms: int, rho: float
) -> Job[AtomSequence]:
    """Choose `atoms` pairs in each patch pair, and order them all."""
    patches, parts = whitened.patches, []
    weights = Weights.of(rho, Variances(), patches.pitch)
    pursuit = Pursuit(dictionary, patches.size, patches.pitch, atoms, len(patches))
    for rows in parallel.chunks(len(patches), _PATCHES_PER_RECORD):
        yield Progress(rows.start / len(patches), _STAGE)
        parts.append(pursuit.code(patches[rows], weights))
    coded = CodedPatches.concatenate(parts)
    sides = zip(whitened.views, (coded.left, coded.right), strict=True)
    removed = np.sum([(view.gains[:, None] * each.coefficient) ** 2 for view, each in sides], axis=0)
    # The next pair is always the one that removes most energy, of those that are next in their own patches.
    order = np.argsort(-np.minimum.accumulate(removed, axis=1).ravel(), kind="stable")
    left, right = (table.waveforms for table in pursuit.tables)
    yield Progress(1.0, _STAGE, AtomSequence(whitened, coded, (left, right), order))


def low_frequency_chroma(image: SphereImage, rows: int) -> Array:
    """RGB minus grey, (rows, 2·rows, 3), at the frequencies that atoms leave out. It colours a grey image."""
    size = (2 * rows, rows)
    colour = cv2.resize(image.colour, size, interpolation=cv2.INTER_AREA) / np.float32(255)
    chroma = colour - cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)[..., None]
    valid, gain = np.isfinite(image.level(rows).grey), _low_pass(_frequencies(rows))
    return np.dstack([_filtered(_filled(chroma[..., channel], valid), gain) for channel in range(3)])


def _covering_frames(rotation: Array, pitch: float, right_rays: CorrespondenceMap) -> Array:
    """Frames (2, n, 3, 3): evenly spaced on the left, and at the corresponding points on the right if known.

    Gaps that this leaves on the right get further patch pairs, which face the same direction.
    """
    count = round(4 * np.pi / (_SPACING * pitch) ** 2)
    left = upright_frame(fibonacci_rays(count))
    rotated, (seen, known) = rotation @ left, right_rays(left[..., 2])
    right = np.where(known[:, None, None], moved_frames(rotated, seen), rotated)
    probes = fibonacci_rays(8 * count)
    gaps = probes[KDTree(right[..., 2]).query(probes)[0] > _MAX_GAP * pitch]
    extra = np.unique(KDTree(rotated[..., 2]).query(gaps)[1])
    extra = extra[known[extra]]
    return np.array([np.concatenate([left, left[extra]]), np.concatenate([right, rotated[extra]])])


def _whiten(image: SphereImage, rows: int) -> tuple[Level, Array, Array, Array]:
    """The whitened image at twice the resolution, to cut patches from, and a `WhitenedView`'s images."""
    grey, size = image.level(2 * rows).grey, (2 * rows, rows)
    valid = np.isfinite(grey)
    filled, frequency = _filled(grey, valid), 2 * _frequencies(2 * rows)
    fine = _filtered(filled, whitening_gain(frequency))
    # Away from the equator, a row holds finer detail than a patch can, and it would alias.
    along_rows = frequency[0] / _row_lengths(2 * rows)
    fine = valid * fft.irfft(fft.rfft(fine) * np.exp(-(np.minimum(along_rows / _NYQUIST, 2) ** 8)))
    padded = np.pad(np.pad(fine, ((1, 1), (0, 0)), "edge"), ((0, 0), (1, 1)), "wrap")
    whitened = cv2.resize(fine, size, interpolation=cv2.INTER_CUBIC)
    low = cv2.resize(_filtered(filled, _low_pass(frequency)), size, interpolation=cv2.INTER_AREA)
    return Level(padded), whitened, low, all_valid(valid, size) * _row_lengths(rows)


def _row_lengths(rows: int) -> Array:
    """Each row's circumference relative to the equator's, as a column."""
    return np.sin(np.pi * (np.arange(rows, dtype=np.float32) + 0.5) / rows)[:, None]


def _filled(grey: Array, valid: Array) -> Array:
    """Masked pixels continue their surroundings smoothly, so that a mask's outline is not an edge."""
    if valid.all() or not valid.any():
        return np.nan_to_num(grey)
    sums, weights = (
        cv2.resize(each, [(side + 1) // 2 for side in grey.shape[::-1]], interpolation=cv2.INTER_AREA)
        for each in (np.where(valid, grey, 0), valid.astype(np.float32))
    )
    coarse = _filled(sums / np.maximum(weights, 1e-6), weights > 0)
    return np.where(valid, grey, cv2.resize(coarse, grey.shape[::-1], interpolation=cv2.INTER_LINEAR))


def _filtered(image: Array, gain: Array) -> Array:
    """A panorama wraps around at its seam, and is mirrored at the poles."""
    spectrum = fft.rfft(fft.dct(image, axis=0), axis=1) * gain
    return fft.idct(fft.irfft(spectrum, axis=1), axis=0)


def _frequencies(rows: int) -> Array:
    """The radial frequency of each term of `_filtered`'s spectrum, in cycles per pixel."""
    steps = np.arange(rows + 1, dtype=np.float32) / np.float32(2 * rows)
    return np.hypot(steps[:-1, None], steps)


def _low_pass(frequency: Array) -> Array:
    return np.exp(-((frequency / LOW_FREQUENCIES) ** 2))


@lru_cache(maxsize=2)
def _inverse_gain(rows: int) -> Array:
    frequency = np.maximum(_frequencies(rows), np.float32(1e-6))
    roll_off = whitening_gain(frequency) / frequency
    inverse = (1 + _REGULARISATION) * roll_off / (roll_off**2 + _REGULARISATION)
    return (1 - _low_pass(frequency)) / frequency * inverse


@cache
def _doubling_matrix() -> Array:
    """Interpolates a patch's rows at every half pixel."""
    pixels = np.arange(PATCH_SIZE)
    return CubicSpline(pixels, np.eye(PATCH_SIZE))(np.arange(2 * PATCH_SIZE - 1) / 2).astype(np.float32)
