"""COLMAP's camera models. Its pixel (0, 0) is the image's corner, half a pixel from ours."""

from dataclasses import dataclass

from stereoviz.errors import InputError, require_range
from stereoviz.geometry import lenses
from stereoviz.geometry.cameras import Camera, Equirectangular

# Each model's parameters, in the order of the models' ids.
PARAMETERS = {
    "SIMPLE_PINHOLE": "f cx cy",
    "PINHOLE": "fx fy cx cy",
    "SIMPLE_RADIAL": "f cx cy k1",
    "RADIAL": "f cx cy k1 k2",
    "OPENCV": "fx fy cx cy k1 k2 p1 p2",
    "OPENCV_FISHEYE": "fx fy cx cy k1 k2 k3 k4",
    "FULL_OPENCV": "fx fy cx cy k1 k2 p1 p2 k3 k4 k5 k6",
    "FOV": "fx fy cx cy omega",
    "SIMPLE_RADIAL_FISHEYE": "f cx cy k1",
    "RADIAL_FISHEYE": "f cx cy k1 k2",
    "THIN_PRISM_FISHEYE": "fx fy cx cy k1 k2 p1 p2 k3 k4 sx1 sy1",
    "RAD_TAN_THIN_PRISM_FISHEYE": "fx fy cx cy k0 k1 k2 k3 k4 k5 p0 p1 s0 s1 s2 s3",
    "SIMPLE_DIVISION": "f cx cy k",
    "DIVISION": "fx fy cx cy k",
    "SIMPLE_FISHEYE": "f cx cy",
    "FISHEYE": "fx fy cx cy",
    "EUCM": "fx fy cx cy alpha beta",
    "EQUIRECTANGULAR": "w h",
    # SphereSfM's name for the same model. It has no id of its own.
    "SPHERE": "f cx cy",
}
MODELS = tuple(PARAMETERS)


@dataclass(frozen=True)
class ColmapCamera:
    model: str
    width: int
    height: int
    parameters: tuple[float, ...]

    def camera(self) -> Camera:
        if self.model in ("EQUIRECTANGULAR", "SPHERE"):
            for side in (self.width, self.height):
                require_range("A side of the image", side, 1, lenses.MAX_SIDE)
            return Equirectangular(self.width, self.height)
        if self.model == "RAD_TAN_THIN_PRISM_FISHEYE":
            raise InputError(f"The camera model {self.model} is not supported. Use OPENCV_FISHEYE.")
        values = self.parameters
        fx, fy, cx, cy, *rest = (values[0], *values) if PARAMETERS[self.model].startswith("f ") else values
        lens = (self.width, self.height, fx, fy, cx - 0.5, cy - 0.5)
        if self.model == "EUCM":
            return lenses.Eucm(*lens, rest[0], rest[1])
        if self.model == "THIN_PRISM_FISHEYE":
            k1, k2, p1, p2, k3, k4, sx, sy = rest
            return lenses.ThinPrismFisheye(*lens, (k1, k2, k3, k4), p1, p2, sx, sy)
        if self.model == "FOV":
            return lenses.FieldOfView(*lens, rest[0])
        if "DIVISION" in self.model:
            # The ray (a, b, 1 + k r²) is OCamCalib's, with a polynomial of the second degree.
            pinhole = lenses.Pinhole(*lens)
            return lenses.Ocam(*lens[:2], (-fx, 0.0, -rest[0] / fx), (), pinhole.cy, pinhole.cx, fy / fx)
        return (lenses.Fisheye if "FISHEYE" in self.model else lenses.Pinhole)(*lens, tuple(rest))


def parameter_count(model: str) -> int:
    return len(PARAMETERS[model].split())
