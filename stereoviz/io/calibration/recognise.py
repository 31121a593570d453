"""Recognising the format of a calibration file by its content."""

import re
from functools import lru_cache
from os.path import isdir, isfile
from pathlib import Path

from stereoviz.errors import InputError
from stereoviz.io.calibration.formats import (
    bare_matrix,
    basalt,
    camodocal,
    colmap,
    kalibr,
    kitti,
    middlebury,
    nerfstudio,
    ocamcalib,
    opencv,
    opensfm,
    slam,
)
from stereoviz.io.calibration.rig import Rig
from stereoviz.io.reading import open_input, prefix_errors, read_text

MAX_BYTES = 2 * 2**20
FORMATS = (
    "OpenCV, ROS, Kalibr, EuRoC, Basalt, CamOdoCal, ORB-SLAM, stella_vslam, OCamCalib, KITTI, Middlebury, "
    "COLMAP, OpenSfM or nerfstudio"
)

_START_BYTES = 4096
# What marks the start of a file that is not read, what it is, and the remedy.
_UNSUPPORTED = (
    (rb"<document\b[^<]*<chunk\b", "a Metashape project", "Export its cameras in COLMAP's format."),
    (rb"<calibration>\s*<projection>", "a Metashape calibration", "Save it in OpenCV's format."),
    (rb'"sfm_data_version"', "an OpenMVG project", "Convert it with openMVG_main_openMVG2Colmap."),
)
_JSON_START = re.compile(r"\s*(\{|//|/\*)")
_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\\r\n])*+"?)|//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z)')
_YAML_FIELD = re.compile(r"(?m)(^|\r)[ \t{]*[\"']?[\w.]+[\"']?[ \t]*:")


def project_files(path: Path) -> tuple[Path, ...]:
    """A project's files, of which the last holds the poses; none for any other path."""
    if found := colmap.model_files(path):
        return found
    if isdir(path):  # noqa: PTH112
        inside = (path / opensfm.FILE_NAME, path / "opensfm" / opensfm.FILE_NAME, path / nerfstudio.FILE_NAME)
        return tuple(filter(isfile, inside))[:1]
    if not isfile(path):  # noqa: PTH113
        return ()
    with open_input(path) as file:
        start = file.read(_START_BYTES)
    for marker, kind, remedy in _UNSUPPORTED:
        if re.search(marker, start, re.IGNORECASE):
            raise InputError(f"{path} is {kind}, which stereoviz does not read. {remedy}")
    return (path,) if opensfm.is_reconstruction(start) or nerfstudio.is_transforms(start) else ()


def model_file(path: Path) -> Path:
    """For a project's folder, the file that holds its poses. Any other path stays as it is."""
    return (path, *project_files(path))[-1] if isdir(path) else path  # noqa: PTH112


def read_rig(path: Path) -> Rig:
    if files := project_files(path):
        return _read_project(files, tuple((stat.st_mtime_ns, stat.st_size) for stat in map(Path.stat, files)))
    if isdir(path):  # noqa: PTH112
        raise InputError(
            f"{path} is a folder with no COLMAP, OpenSfM or nerfstudio model in it. Give a file."
        )
    if path.stem in colmap.PARTS and (path.suffix == ".bin" or path.name == "images.txt") and path.exists():
        raise InputError(f"{path} is part of a COLMAP model. Keep its cameras and images files together.")
    text = read_text(path, MAX_BYTES)
    with prefix_errors(path):
        if rig := parse_rig(text):
            return rig
        raise InputError(f"There is no calibration in it. Give a file from {FORMATS}.")


def parse_rig(text: str) -> Rig | None:
    """None for text in none of the formats."""
    if _JSON_START.match(text):
        # OpenCV writes comments into JSON. Their line ends are kept, for the line numbers in messages.
        text = _STRING_OR_COMMENT.sub(lambda found: found[1] or re.sub(r"[^\r\n]", "", found[0]), text)
    uncommented = re.sub(r"#[^\r\n]*", "", text)
    is_xml = text.lstrip().startswith("<")
    if not is_xml:
        if middlebury.is_middlebury(uncommented):
            return middlebury.parse_middlebury(text)
        if colmap.is_camera_list(uncommented):
            return colmap.parse_camera_list(text)
        if kitti.is_kitti(uncommented):
            return kitti.parse_kitti(text)
        if ocamcalib.is_ocamcalib(text):
            return ocamcalib.parse_ocamcalib(text)
        if bare_matrix.is_bare_matrix(text):
            return bare_matrix.parse_bare_matrix(text)
        if not _YAML_FIELD.search(uncommented):
            return None
    from stereoviz.io.calibration.yaml_xml import parse_xml, parse_yaml

    fields = parse_xml(text) if is_xml else parse_yaml(text)
    if kalibr.is_camchain(fields):
        return kalibr.parse_camchain(fields)
    if basalt.is_basalt(fields):
        return basalt.parse_basalt(fields)
    if camodocal.is_camodocal(fields):
        return camodocal.parse_camodocal(fields)
    if slam.is_slam_settings(fields):
        return slam.parse_slam_settings(fields)
    return opencv.parse_storage(fields) or (
        kalibr.parse_euroc_sensor(fields) if kalibr.is_euroc_sensor(fields) else None
    )


@lru_cache(maxsize=2)
def _read_project(files: tuple[Path, ...], _stamps: tuple[tuple[int, int], ...]) -> Rig:
    """Cached until the files change, because each view of a data set asks for its camera."""
    if len(files) == 2:
        return colmap.read_model(*files)
    text = read_text(files[0], opensfm.MAX_BYTES)
    with prefix_errors(files[0]):
        is_list = text.lstrip().startswith("[")
        return opensfm.parse_reconstruction(text) if is_list else nerfstudio.parse_transforms(text)
