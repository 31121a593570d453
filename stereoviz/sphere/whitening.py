"""Whitening: multiply the spectrum by f·exp(−(f/0.4)⁴), crop, remove the mean, fix the variance."""

from functools import cache

import numpy as np

from stereoviz.geometry.rays import dot
from stereoviz.records import Array

# Pixels cropped from each side, where the transform wraps around.
MARGIN = 2
PATCH_VARIANCE = 0.1
_CUT_OFF = 0.4


def whiten(windows: Array) -> Array:
    """Square windows (count, n²) to whitened patches (count, (n − 4)²), float32."""
    patches = windows.astype(np.float32, copy=False) @ _whitening_matrix(round(windows.shape[1] ** 0.5))
    variance = np.maximum(dot(patches, patches) / patches.shape[1], np.float32(1e-20))
    return patches * np.sqrt(PATCH_VARIANCE / variance)[:, None]


def whitening_gain(frequency: Array) -> Array:
    """For radial frequencies in cycles per pixel."""
    return frequency * np.exp(-((frequency / _CUT_OFF) ** 4))


@cache
def _whitening_matrix(size: int) -> Array:
    """All steps but the last are linear, so one product whitens a whole batch."""
    frequency = np.hypot(np.fft.fftfreq(size)[:, None], np.fft.rfftfreq(size))
    impulses = np.eye(size * size).reshape(-1, size, size)
    filtered = np.fft.irfft2(np.fft.rfft2(impulses) * whitening_gain(frequency), s=(size, size))
    cropped = filtered[:, MARGIN:-MARGIN, MARGIN:-MARGIN].reshape(size * size, -1)
    return (cropped - cropped.mean(axis=1, keepdims=True)).astype(np.float32)
