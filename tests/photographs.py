"""The rendered room through other lenses, by the textbook formulas and not by our camera models."""

import cv2
import numpy as np
from PIL import ExifTags, Image

SIDE, CIRCLE_RADIUS, CENTRE = 320, 150, (163.0, 157.0)
MIRROR_HOLE = CIRCLE_RADIUS * np.tan(np.radians(35 / 2)) / np.tan(np.radians(110 / 2))
OPTIONS = {"mirror": 220, "fisheye": 190, "pinhole": 80}


def rays_of(lens, pixels):
    """`OPTIONS` holds each lens's field of view. NaN where the image is black."""
    half = np.radians(OPTIONS[lens]) / 2
    if lens == "pinhole":
        planar = (pixels - (SIDE - 1) / 2) * np.tan(half) / (SIDE / 2)
        rays = np.concatenate([planar, np.ones_like(planar[..., :1])], axis=-1)
        return rays / np.linalg.norm(rays, axis=-1, keepdims=True)
    offset = (pixels - CENTRE) @ [1, 1j]
    radius, around = np.abs(offset), np.angle(offset)
    off_axis = (
        half * radius / CIRCLE_RADIUS
        if lens == "fisheye"
        else 2 * np.arctan(np.tan(half / 2) * radius / CIRCLE_RADIUS)
    )
    off_axis[(radius > CIRCLE_RADIUS) | ((radius < MIRROR_HOLE) & (lens == "mirror"))] = np.nan
    return np.stack(
        [np.sin(off_axis) * np.cos(around), np.sin(off_axis) * np.sin(around), np.cos(off_axis)], -1
    )


def save_through(lens, view, path, *, sideways=False):
    """`sideways` rotates it, with EXIF orientation 6: upright (u, v) is stored at (v, SIDE − 1 − u)."""
    x, y, z = np.moveaxis(rays_of(lens, np.stack(np.meshgrid(*[np.arange(SIDE)] * 2), axis=-1)), -1, 0)
    rows = view.image.rows
    where = (np.arctan2(x, z) / np.pi + 1) * rows - 0.5, (np.arcsin(y) / np.pi + 0.5) * rows - 0.5
    maps = (np.nan_to_num(each).astype(np.float32) for each in where)
    colour = cv2.remap(view.image.colour, *maps, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)
    colour[np.isnan(z)] = 0
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6 if sideways else 1
    Image.fromarray(np.rot90(colour) if sideways else colour).save(path, exif=exif, quality=95)
    return path
