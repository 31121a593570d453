"""Cameras as JSON fields: a `model`, that model's parameters, and the EXIF `orientation` of the file.

`width` and `height` are those of the stored pixels; the other parameters describe the upright image.
"""

from dataclasses import fields
from typing import Any, get_type_hints

from pydantic import TypeAdapter, ValidationError

from stereoviz.errors import InputError, require_range
from stereoviz.geometry import layouts, lenses
from stereoviz.geometry.cameras import Camera, Equirectangular
from stereoviz.io.images.orientation import SIDEWAYS, Reoriented

_MODELS: dict[str, Any] = {
    "equirectangular": Equirectangular,
    "cropped-equirectangular": layouts.CroppedPanorama,
    "pinhole": lenses.Pinhole,
    "fisheye": lenses.Fisheye,
    "thin-prism-fisheye": lenses.ThinPrismFisheye,
    "unified": lenses.Unified,
    "double-sphere": lenses.DoubleSphere,
    "eucm": lenses.Eucm,
    "field-of-view": lenses.FieldOfView,
    "ocam": lenses.Ocam,
    "cube-map": layouts.CubeMap,
    "dual-lens": layouts.DualLens,
    "inset": layouts.Inset,
}
_NAMES = {kind: name for name, kind in _MODELS.items()}
_MAX_NESTED = 4


def camera_fields(camera: Camera) -> dict[str, Any]:
    upright: Any = camera.upright if isinstance(camera, Reoriented) else camera
    values = {field.name: getattr(upright, field.name) for field in fields(upright)}
    return {
        "model": _NAMES[type(upright)],
        **{name: camera_fields(value) if type(value) in _NAMES else value for name, value in values.items()},
        "width": camera.width,
        "height": camera.height,
        "orientation": camera.orientation if isinstance(camera, Reoriented) else 1,
    }


def camera_from_fields(data: Any, depth: int = 0) -> Camera:
    name = data.get("model") if isinstance(data, dict) and depth < _MAX_NESTED else None
    if not isinstance(name, str) or name not in _MODELS:
        raise InputError(f"A camera has no known model. Give one of {', '.join(_MODELS)}.")

    def value(field: str, kind: Any) -> Any:
        if kind in (Camera, layouts.Inset):
            part = camera_from_fields(data.get(field), depth + 1)
            if kind is Camera or isinstance(part, kind):
                return part
            raise InputError(f"The {name} camera's {field} is not an inset. Match again.")
        try:
            return TypeAdapter(kind).validate_python(data.get(field))
        except ValidationError as error:
            raise InputError(f"The {name} camera's {field} is missing or malformed. Match again.") from error

    values = {field: value(field, kind) for field, kind in get_type_hints(_MODELS[name]).items()}
    orientation = value("orientation", int) if "orientation" in data else 1
    require_range("A camera's orientation", orientation, 1, 8)
    for side in ("width", "height"):
        require_range(f"A camera's {side}", values[side], 1, lenses.MAX_SIDE)
    if orientation in SIDEWAYS:
        values["width"], values["height"] = values["height"], values["width"]
    upright = _MODELS[name](**values)
    return upright if orientation == 1 else Reoriented(upright, orientation)
