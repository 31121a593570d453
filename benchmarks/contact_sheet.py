"""Fifty random verified correspondences side by side, for inspection where there is no ground truth.

`python -m benchmarks.contact_sheet LEFT RIGHT SHEET.png`
"""

import sys

import cv2
import numpy as np

import stereoviz as sv
from stereoviz.geometry.epipolar import epipolar_frames
from stereoviz.sphere.sampling import sample_windows

_SIDE = 72
_GRID = (5, 10)


def main(left_path: str, right_path: str, sheet_path: str) -> None:
    pair = sv.open_pair(left_path, right_path)
    pairs = sv.match(pair)
    pairs = pairs[np.random.default_rng(0).choice(len(pairs), np.prod(_GRID), replace=False)]
    frames = epipolar_frames(pairs.pose, pairs.left.ray, pairs.right.ray)
    windows = np.stack(
        [
            np.nan_to_num(sample_windows(view.image.level(512), side, _SIDE, np.pi / 512 / 2.5))
            for view, side in zip((pair.left, pair.right), frames, strict=True)
        ]
    )
    windows -= windows.min(axis=-1, keepdims=True)
    greys = (255 * windows / windows.max(axis=-1, keepdims=True)).astype(np.uint8)
    tiles = np.repeat(greys.reshape(2, -1, _SIDE, _SIDE, 1), 3, axis=-1)
    for tile in tiles.reshape(-1, _SIDE, _SIDE, 3):
        cv2.circle(tile, (_SIDE // 2, _SIDE // 2), 4, (0, 140, 255), 1, cv2.LINE_AA)
    framed = np.pad(np.concatenate(tiles, axis=2), ((0, 0), (4, 4), (4, 4), (0, 0)), constant_values=255)
    cv2.imwrite(sheet_path, np.vstack([np.hstack(row) for row in np.split(framed, _GRID[0])]))


if __name__ == "__main__":
    main(*sys.argv[1:])
