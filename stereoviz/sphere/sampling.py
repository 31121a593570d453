"""Reading a level along arbitrary rays. All sampling of photographs goes through `read_rays`."""

import numpy as np

from stereoviz.kernels import kernel
from stereoviz.records import Array
from stereoviz.sphere.grid import patch_rays
from stereoviz.sphere.image import Level

f32 = np.float32


@kernel
def arctan2(y: np.float32, x: np.float32) -> np.float32:
    """Within 2e-6 rad, and unlike the library's it compiles to vector instructions."""
    high, low = max(abs(x), abs(y)), min(abs(x), abs(y))
    ratio = low / max(high, f32(1e-30))
    square = ratio * ratio
    series = f32(-0.01172120) * square + f32(0.05265332)
    series = (series * square + f32(-0.11643287)) * square + f32(0.19354346)
    angle = ((series * square + f32(-0.33262347)) * square + f32(0.99997726)) * ratio
    angle = f32(np.pi / 2) - angle if abs(y) > abs(x) else angle
    angle = f32(np.pi) - angle if x < 0 else angle
    return -angle if y < 0 else angle


@kernel
def read_rays(padded: Array, frame: Array, rays: Array, scratch: Array, out: Array) -> None:
    """Fill `out` bilinearly along `frame @ rays`.

    `rays`, (3, n) float32, need not be of unit length; `scratch` is (2, n) float32.
    """
    rows, columns = padded.shape
    per_radian = f32((rows - 2) / np.pi)
    middle_row, middle_column = f32((rows - 1) / 2), f32((columns - 1) / 2)
    xx, xy, xz = f32(frame[0, 0]), f32(frame[0, 1]), f32(frame[0, 2])
    yx, yy, yz = f32(frame[1, 0]), f32(frame[1, 1]), f32(frame[1, 2])
    zx, zy, zz = f32(frame[2, 0]), f32(frame[2, 1]), f32(frame[2, 2])
    first, second, third, us, vs = rays[0], rays[1], rays[2], scratch[0], scratch[1]
    for i in range(len(out)):
        x = xx * first[i] + xy * second[i] + xz * third[i]
        y = yx * first[i] + yy * second[i] + yz * third[i]
        z = zx * first[i] + zy * second[i] + zz * third[i]
        us[i] = middle_column + per_radian * arctan2(x, z)
        vs[i] = middle_row + per_radian * arctan2(y, np.sqrt(x * x + z * z))
    flat = padded.reshape(-1)
    one, stride = np.uint32(1), np.uint32(columns)
    for i in range(len(out)):
        # Unsigned and clamped, so that even a NaN ray stays inside the image.
        column = min(np.uint32(us[i]), np.uint32(columns - 2))
        row = min(np.uint32(vs[i]), np.uint32(rows - 2))
        right, down = us[i] - f32(column), vs[i] - f32(row)
        at = row * stride + column
        top = flat[at] + right * (flat[at + one] - flat[at])
        bottom = flat[at + stride] + right * (flat[at + stride + one] - flat[at + stride])
        out[i] = top + down * (bottom - top)


@kernel
def _read_frames(padded: Array, frames: Array, rays: Array, scratch: Array, out: Array) -> None:
    for index in range(len(frames)):
        read_rays(padded, frames[index], rays, scratch, out[index])


def sample_in_frames(level: Level, frames: Array, rays: Array) -> Array:
    """Grey values along the same rays (n, 3) in each of many frames: (frames, n) float32."""
    out = np.empty((len(frames), len(rays)), f32)
    scratch = np.empty((2, len(rays)), f32)
    _read_frames(
        level.padded, np.array(frames, float, order="C"), np.array(rays.T, f32, order="C"), scratch, out
    )
    return out


def sample_windows(level: Level, frames: Array, size: int, pitch: float | None = None) -> Array:
    """Square windows, (frames, size²), at the level's pitch unless told; NaN where masked."""
    return sample_in_frames(level, frames, patch_rays(size, pitch or level.pitch))
