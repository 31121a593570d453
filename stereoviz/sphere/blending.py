"""Overlap-adding square patches into an equirectangular image."""

import numpy as np

from stereoviz.kernels import kernel
from stereoviz.records import Array


@kernel
def blend_patches(
    frames: Array, patches: Array, pitch: float, weight: float, sums: Array, weights: Array
) -> None:
    """Add patches to `sums` under tent windows, and the windows to `weights`.

    Only the pixels of the cap round each patch are visited.
    """
    rows, columns = sums.shape
    step, half = np.pi / rows, (patches.shape[1] - 1) / 2
    reach = np.sqrt(2.0) * half * pitch
    lons = (np.arange(columns) + 0.5) * step - np.pi
    sines, cosines = np.sin(lons), np.cos(lons)
    for index in range(len(frames)):
        f, patch = frames[index], patches[index]
        # South is positive here, as rows run that way.
        south, middle = np.arcsin(min(max(f[1, 2], -1.0), 1.0)), np.arctan2(f[0, 2], f[2, 2])
        top, bottom = int((south - reach) / step + rows / 2), int((south + reach) / step + rows / 2)
        for row in range(max(top, 0), min(bottom + 1, rows)):
            y, radius = np.sin((row + 0.5 - rows / 2) * step), np.cos((row + 0.5 - rows / 2) * step)
            least = (np.cos(reach) - y * f[1, 2]) / max(radius * np.cos(south), 1e-12)
            spread = np.arccos(min(max(least, -1.0), 1.0))
            column = int(np.floor((middle - spread + np.pi) / step)) % columns
            for _ in range(min(int(2 * spread / step) + 2, columns)):
                x, z = radius * sines[column], radius * cosines[column]
                stretch = 2 / (pitch * (1 + f[0, 2] * x + f[1, 2] * y + f[2, 2] * z))
                u = stretch * (f[0, 0] * x + f[1, 0] * y + f[2, 0] * z)
                v = stretch * (f[0, 1] * x + f[1, 1] * y + f[2, 1] * z)
                if max(abs(u), abs(v)) < half - 1e-6:
                    i, j = int(v + half), int(u + half)
                    down, right = v + half - i, u + half - j
                    upper = patch[i, j] + right * (patch[i, j + 1] - patch[i, j])
                    lower = patch[i + 1, j] + right * (patch[i + 1, j + 1] - patch[i + 1, j])
                    tent = weight * (half - abs(u)) * (half - abs(v))
                    sums[row, column] += tent * (upper + down * (lower - upper))
                    weights[row, column] += tent
                column = column + 1 if column + 1 < columns else 0
