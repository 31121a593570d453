"""A depth map as an array, an image, a point cloud or a textured mesh."""

from collections.abc import Generator, Iterable
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from PIL import Image
from PIL.ExifTags import Base
from PIL.PngImagePlugin import PngInfo

from stereoviz.depth.mesh import MeshDetail, mesh_steps, texture_steps
from stereoviz.errors import InputError, NoAnswerError
from stereoviz.geometry.pose import DepthUnit
from stereoviz.io.atomic import atomic_write
from stereoviz.io.exports.ply_file import LEFT_CAMERA_FRAME, write_points
from stereoviz.io.images.photograph import opened_image
from stereoviz.io.outputs import require_output, would_replace
from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array

if TYPE_CHECKING:
    from stereoviz.depth.depth_map import DepthMap

DepthFormat: TypeAlias = Literal["npy", "tif", "png", "ply", "glb"]

_STAGE = "Writing the depth"
_SOFTWARE = "stereoviz"
_MAX_MILLIMETRES = 2**16 - 1
_JPEG_QUALITY = 92
# glTF has y up and looks along −z.
_GLTF_FROM_UPRIGHT = np.diag([1.0, -1.0, -1.0])
_UNLIT = "KHR_materials_unlit"


def require_depth_output(
    path: Path, kind: DepthFormat, inputs: Iterable[Path | None], overwrite: bool
) -> None:
    """A depth image has a photograph's suffix, so only the file's content shows what would be lost."""
    require_output(path, kind, inputs, overwrite)
    if kind not in ("png", "tif") or overwrite or not path.is_file() or not path.stat().st_size:
        return
    software = None
    # Pillow cannot read every kind of TIFF, but it can read those written here.
    with suppress(InputError), opened_image(path) as image:
        tags: Any = image.info if image.format == "PNG" else image.getexif()
        software = tags.get("Software") or tags.get(Base.Software)
    if software != _SOFTWARE:
        raise would_replace(f"{path} exists, and is not an earlier depth map", "Give the output another name")


def require_metres(path: Path, unit: DepthUnit) -> None:
    if unit != "metres":
        raise InputError(
            f"{path} would hold millimetres, but the distance between the cameras is not known. Give that "
            "baseline in metres (--baseline), or write .tif or .npy, which can hold depths in baselines."
        )


def depth_file_steps(depth: "DepthMap", kind: DepthFormat, path: Path, fill: bool) -> Job[str]:
    """Writes the reliable pixels, or with `fill` all estimates. The result says what was written."""
    yield Progress(0.0, _STAGE)
    ranges, warning = np.where(fill | depth.reliable, depth.range, np.float32("nan")), None
    what, unit = f"{ranges.shape[1]}×{len(ranges)} ranges", str(depth.pose.unit)
    if kind in ("ply", "glb", "png") and not np.isfinite(ranges).any():
        raise NoAnswerError(
            f"Everything is too far to measure, so {path} would be empty. Take the photographs farther apart."
        )
    if kind == "glb":
        what = f"{(yield from _glb_steps(depth, path, fill)):,} textured triangles"
    elif kind == "ply":
        colours = yield from as_part(texture_steps(depth.view, *ranges.shape), 0.0, 0.5, _STAGE)
        kept = np.isfinite(ranges)
        write_points(path, depth.rays[kept] * ranges[kept, None], colours[kept], unit, LEFT_CAMERA_FRAME)
        what = f"{np.count_nonzero(kept):,} points"
    elif kind == "png":
        require_metres(path, depth.pose.unit)
        unit, warning = "millimetres", _write_png(path, ranges)
    else:
        with atomic_write(path) as temporary, temporary.open("wb") as file:
            file.write(_npy(ranges) if kind == "npy" else _tiff(ranges, unit))
    yield Progress(1.0, _STAGE, f"Wrote {what}, in {unit}, to {path}.", warning=warning)


def _npy(ranges: Array) -> bytes:
    np.save(data := BytesIO(), ranges)
    return data.getvalue()


def _tiff(ranges: Array, unit: str) -> bytes:
    description = f"The distance along each ray, in {unit}"
    Image.fromarray(ranges).save(data := BytesIO(), "TIFF", software=_SOFTWARE, description=description)
    return data.getvalue()


def _write_png(path: Path, metres: Array) -> str | None:
    """Zero means no value. Ranges that do not fit become zero, as clipping them would make a false wall."""
    millimetres = np.maximum(np.rint(1000 * metres.astype(float)), 1)
    fits, measured = millimetres <= _MAX_MILLIMETRES, np.isfinite(millimetres)
    limit = f"beyond {_MAX_MILLIMETRES / 1000} m, the most that {path} can hold"
    if not fits.any():
        raise InputError(f"All ranges are {limit}. Write .tif or .npy.")
    tags = PngInfo()
    tags.add_text("Software", _SOFTWARE)
    with atomic_write(path) as temporary, temporary.open("wb") as file:
        Image.fromarray(np.where(fits, millimetres, 0).astype(np.uint16)).save(file, "PNG", pnginfo=tags)
    if lost := np.count_nonzero(measured & ~fits):
        return (
            f"{lost:,} pixels are {limit}, and are written as 0 (no value). To keep them, write .tif or .npy."
        )
    return None


def _glb_steps(depth: "DepthMap", path: Path, fill: bool) -> Generator[Progress[Any], None, int]:
    """Returns the number of triangles."""
    import trimesh

    # At a short baseline every range is imprecise, which must not make shards of the reliable ones.
    depth = replace(depth, sigma=np.zeros_like(depth.sigma))
    mesh = yield from as_part(mesh_steps(depth, MeshDetail(), fill=fill), 0.0, 0.9)
    if not len(mesh.faces):
        remedy = "Write .ply or .tif" if fill else "Try --fill"
        raise NoAnswerError(f"Too few pixels have a reliable depth to make a mesh for {path}. {remedy}.")
    used, faces = np.unique(mesh.faces, return_inverse=True)
    points = mesh.points[used] if depth.view.upright is None else mesh.points[used] @ depth.view.upright
    # trimesh embeds a texture as JPEG only if it was read from one.
    Image.fromarray(mesh.texture).save(jpeg := BytesIO(), "JPEG", quality=_JPEG_QUALITY)
    material = trimesh.visual.material.PBRMaterial(baseColorTexture=Image.open(jpeg), metallicFactor=0.0)
    # trimesh's v runs upwards.
    visual = trimesh.visual.TextureVisuals(mesh.uv[used] * (1, -1) + (0, 1), material)
    surface = trimesh.Trimesh(points @ _GLTF_FROM_UPRIGHT, faces.reshape(-1, 3), visual=visual, process=False)

    def describe(tree: dict[str, Any]) -> None:
        tree["asset"] |= {"generator": _SOFTWARE, "extras": {"unit": depth.pose.unit}}
        # The photograph holds the scene's own lighting.
        tree["materials"][0]["extensions"] = {_UNLIT: {}}
        tree["extensionsUsed"] = [_UNLIT]

    data = trimesh.exchange.gltf.export_glb(trimesh.Scene(surface), tree_postprocessor=describe)
    with atomic_write(path) as temporary:
        temporary.write_bytes(data)
    return len(mesh.faces)
