"""The mosaics against a plain computation: pixel by pixel over all patches, with a real Fourier transform."""

from dataclasses import replace

import numpy as np
import pytest

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.geometry.cameras import Equirectangular, pixel_rays
from stereoviz.geometry.rays import fibonacci_rays, upright_frame
from stereoviz.matching.match import match_steps
from stereoviz.matching.mosaic import BACKGROUND_WEIGHT, mosaic_steps
from stereoviz.matching.settings import MatchSettings
from stereoviz.progress import finish
from stereoviz.sphere.sampling import sample_windows

ROWS = 96
PITCH = np.pi / ROWS


def plain_patches(image, frames):
    windows = sample_windows(image.level(ROWS), frames, 16).reshape(-1, 16, 16).astype(float)
    f = np.hypot(*np.meshgrid(np.fft.fftfreq(16), np.fft.fftfreq(16)))
    patches = np.fft.ifft2(np.fft.fft2(windows) * f * np.exp(-((f / 0.4) ** 4))).real[:, 2:-2, 2:-2]
    patches -= patches.mean(axis=(1, 2), keepdims=True)
    patches *= np.sqrt(0.1) / patches.std(axis=(1, 2), keepdims=True)
    return np.where(windows.std(axis=(1, 2), keepdims=True) > 1.5 / 255, patches, 0)


def plain_atom(atom, frame):
    """Without its coefficient or normalisation. The frame may hold a warp."""
    x, y = np.meshgrid(*[(np.arange(12) - 5.5) * PITCH] * 2)
    rays = np.stack([4 * x, 4 * y, 4 - x * x - y * y], axis=-1) / (4 + x * x + y * y)[..., None] @ frame.T
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    stretch = 2 / (1 + rays @ atom.ray)
    u = atom.alpha * stretch * (rays @ atom.across)
    v = atom.beta * stretch * (rays @ np.cross(atom.ray, atom.across))
    return (2 - 4 * u * u) * np.exp(-u * u - v * v)


def plain_mean(rays, frames, patches, weights):
    local = np.einsum("ri,pij->rpj", rays, frames)
    place = 2 * local[..., :2] / (1 + local[..., 2:]) / PITCH
    tents = weights * np.clip(5.5 - np.abs(place), 0, None).prod(axis=-1)
    across, down = np.moveaxis(np.clip(1 - np.abs(place[..., None] + 5.5 - np.arange(12)), 0, None), 2, 0)
    values = (np.einsum("rpi,pij->rpj", down, patches) * across).sum(axis=-1)
    return (tents * values).sum(axis=1) / tents.sum(axis=1)


@pytest.fixture(scope="module")
def pair(room):
    valid = np.ones((32, 64), bool)
    valid[10:16, 20:30] = False
    return replace(room, left=replace(room.left, image=room.left.image.masked(valid)))


@pytest.mark.parametrize("placement", ["guided", "same-centre"])
def test_every_layer_equals_the_plain_one_also_at_the_poles_and_the_seam(pair, placement):
    pairs = finish(match_steps(pair, Dictionary.default(), MatchSettings(placement, rows=ROWS)))
    images, fine = (pair.left.image, pair.right.image), pairs[pairs.origin.pitch < 1.5 * PITCH]
    layers = {
        shares: finish(mosaic_steps(images, ROWS, (pairs, "ridge"), *shares))
        for shares in ((1, 0), (0, 1), (1, -1))
    }
    rows, columns = np.random.default_rng(0).integers(0, [2 * ROWS, 4 * ROWS], (200, 2)).T
    rows[:10], rows[10:20], columns[20:30], columns[30:40] = 0, -1, 0, -1
    rays = pixel_rays(Equirectangular(4 * ROWS, 2 * ROWS))[rows, columns]
    fillers = upright_frame(fibonacci_rays(round(4 * np.pi / (6 * PITCH) ** 2)))
    sides = (fine.origin.left_frame, fine.left), (fine.origin.right_frame, fine.mvmp_right)
    for side, (own, atoms) in enumerate(sides):
        frames = np.concatenate([own[::3], fillers])
        weights = np.where(np.arange(len(frames)) < len(own) // 3, 1, BACKGROUND_WEIGHT)
        patches, coded = plain_patches(images[side], frames), np.zeros((len(frames), 12, 12))
        for row, frame in enumerate(own):
            seen = frame
            if side and placement == "guided":
                warp = pair.pose.R + np.outer(pair.pose.right_epipole, fine.origin.plane[row])
                seen = warp @ fine.origin.left_frame[row]
            gain = atoms[row].coefficient / np.linalg.norm(plain_atom(atoms[row], seen))
            coded[row // 3] += gain * plain_atom(atoms[row], frame)
        for (of_patches, of_atoms), mosaics in layers.items():
            expected = plain_mean(rays, frames, of_patches * patches + of_atoms * coded, weights)
            np.testing.assert_allclose(mosaics[side][rows, columns], expected, atol=2e-3)
        assert 0.1 < layers[1, -1][side].std() < 0.9 * layers[1, 0][side].std()
