"""COLMAP models, in text and binary. Only cameras and poses are read; keypoints are skipped, not loaded."""

import io
import re
import struct
from collections.abc import Iterable, Iterator
from functools import partial
from os.path import isfile
from pathlib import Path
from typing import Any, BinaryIO

from stereoviz.errors import InputError
from stereoviz.geometry.cameras import Camera
from stereoviz.io.calibration.formats.colmap_cameras import MODELS, ColmapCamera, parameter_count
from stereoviz.io.calibration.rig import CameraHints, Rig, RigCamera, require_camera_count
from stereoviz.io.calibration.values import (
    Token,
    data_lines,
    in_part,
    integer,
    lines_of,
    numbers,
    pose_of_quaternion,
    tokens_of,
)
from stereoviz.io.reading import open_input, prefix_errors, read_text

MAX_LINE_CHARACTERS = 2**26
PARTS = ("cameras", "images", "points3D", "rigs", "frames")
SUFFIXES = (".bin", ".txt")

_MAX_CAMERAS_BYTES = 64 * 2**20
# SphereSfM gives its panoramas an id that COLMAP has since used. Their f, cx and cy tell them apart.
_SPHERE_ID = 11
_MAX_NAME_BYTES = 4096
_NUMBERS_ONLY = re.compile(r"[-+.,\deE\s]*")
# Its location for error messages, the quaternion and t, the camera's id, and the image's name.
_ImageRecord = tuple[str, list[float], int, str]


def model_files(path: Path) -> tuple[Path, Path] | None:
    """The cameras and images of a project's folder, a model's folder, or any file of a model."""
    places = [(path / inner, suffix) for inner in ("", "sparse/0", "sparse", "0") for suffix in SUFFIXES]
    if path.stem in PARTS and path.suffix in SUFFIXES and isfile(path):  # noqa: PTH113
        places = [(path.parent, path.suffix)]
    found = ((folder / f"cameras{suffix}", folder / f"images{suffix}") for folder, suffix in places)
    return next((both for both in found if all(map(isfile, both))), None)


def read_model(cameras_path: Path, images_path: Path) -> Rig:
    binary = cameras_path.suffix == ".bin"
    if binary:
        with open_input(cameras_path) as file, prefix_errors(cameras_path):
            cameras = _by_id(_binary_cameras(file))
    else:
        text = read_text(cameras_path, _MAX_CAMERAS_BYTES)
        with prefix_errors(cameras_path):
            cameras = _by_id(_text_cameras(text))
    entries: dict[str, RigCamera] = {}
    with open_input(images_path) as file, prefix_errors(images_path):
        for location, pose, camera, name in _binary_images(file) if binary else _text_images(file):
            require_camera_count(len(entries) + 1)
            with in_part(location):
                if camera not in cameras:
                    raise InputError(f"The camera {camera} is not in {cameras_path.name}. Export both again.")
                if name in entries:
                    raise InputError(f"{name:.80} is listed twice. Keep one.")
                entries[name] = RigCamera(name, partial(_camera, cameras[camera]), pose_of_quaternion(pose))
        return Rig(tuple(entries.values()), project=True, unit_unknown=True)


def is_camera_list(text: str) -> bool:
    return bool(re.search(rf"(?im)(^|\r)[ \t]*\d+[ \t]+({'|'.join(MODELS)})[ \t]", text))


def parse_camera_list(text: str) -> Rig:
    """A cameras.txt with no images beside it."""
    cameras = _by_id(_text_cameras(text))
    return Rig(tuple(RigCamera(f"cam{key}", partial(_camera, cameras[key])) for key in sorted(cameras)))


def _camera(stored: ColmapCamera, _: CameraHints) -> Camera:
    return stored.camera()


def _by_id(cameras: Iterable[tuple[int, ColmapCamera]]) -> dict[int, ColmapCamera]:
    found: dict[int, ColmapCamera] = {}
    for key, camera in cameras:
        require_camera_count(len(found) + 1)
        if found.setdefault(key, camera) is not camera:
            raise InputError(f"The camera {key} is listed twice. Keep one.")
    return found


def _text_cameras(text: str) -> Iterator[tuple[int, ColmapCamera]]:
    for line in data_lines(lines_of(text)):
        tokens = tokens_of(line)
        if len(tokens) < 4 or (model := tokens[1].upper()) not in MODELS:
            raise InputError(
                f"Line {line.line} is not an id, a known model, a width, a height and parameters. "
                "Fix it, or put # before a comment."
            )
        parameters = tuple(numbers(tokens[4:], f"{model}'s parameters", [parameter_count(model)]))
        size = integer(tokens[2], "the width"), integer(tokens[3], "the height")
        yield integer(tokens[0], "the id"), ColmapCamera(model, *size, parameters)


def _text_images(file: BinaryIO) -> Iterator[_ImageRecord]:
    """Keypoint lines are recognised by content, because editors add and drop the empty ones."""
    after_pose = False
    for line in data_lines(_lines(file)):
        tokens = [Token(token, line.line) for token in line.split(maxsplit=9)]
        numeric_name = len(tokens) == 10 and len(tokens[9].split(maxsplit=1)) == 1
        if after_pose and not numeric_name and _NUMBERS_ONLY.fullmatch(line):
            after_pose = False
            continue
        if len(tokens) < 10:
            raise InputError(
                f"Line {line.line} is not an id, a quaternion, t, a camera and a name. "
                "Fix it, or put # before a comment."
            )
        integer(tokens[0], "the id")
        after_pose, pose = True, numbers(tokens[1:8], "the pose", [7])
        yield f"line {line.line}", pose, integer(tokens[8], "the camera"), str(tokens[9])


def _lines(file: BinaryIO) -> Iterator[str]:
    with io.TextIOWrapper(file, "utf-8-sig") as text:
        try:
            while line := text.readline(MAX_LINE_CHARACTERS):
                if len(line) == MAX_LINE_CHARACTERS:
                    raise InputError("A line is over 64 MB, the limit. Save the model as binary.")
                yield line
        except UnicodeDecodeError as error:
            raise InputError("It is not UTF-8 text. Save it as UTF-8.") from error


def _binary_cameras(file: BinaryIO) -> Iterator[tuple[int, ColmapCamera]]:
    for _ in _record_numbers(file):
        key, model, width, height = _unpack(file, "IiQQ")
        if not 0 <= model < MODELS.index("SPHERE"):
            raise InputError(f"The camera {key} has the unknown model {model}. Use OPENCV or OPENCV_FISHEYE.")
        name = MODELS[model]
        start = _unpack(file, f"{min(parameter_count(name), 3)}d")
        if model == _SPHERE_ID and start[1:] == (width / 2, height / 2):
            name = "SPHERE"
        rest = _unpack(file, f"{parameter_count(name) - len(start)}d")
        yield key, ColmapCamera(name, width, height, start + rest)


def _binary_images(file: BinaryIO) -> Iterator[_ImageRecord]:
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    for _ in _record_numbers(file):
        key, *pose, camera = _unpack(file, "I7dI")
        start = file.tell()
        name = file.read(_MAX_NAME_BYTES).partition(b"\0")[0]
        file.seek(start + len(name) + 1)
        end = 24 * _unpack(file, "Q")[0] + file.tell()
        if end > size:
            raise _damaged()
        file.seek(end)
        yield f"image {key}", pose, camera, name.decode(errors="replace")


def _record_numbers(file: BinaryIO) -> Iterator[int]:
    (count,) = _unpack(file, "Q")
    require_camera_count(count)
    yield from range(count)
    if file.read(1):
        raise _damaged()


def _unpack(file: BinaryIO, layout: str) -> tuple[Any, ...]:
    try:
        return struct.unpack(f"<{layout}", file.read(struct.calcsize(f"<{layout}")))
    except struct.error as error:
        raise _damaged() from error


def _damaged() -> InputError:
    return InputError("It is truncated or damaged. Copy or export the model again.")
