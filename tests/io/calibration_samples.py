"""One pair of cameras, written in each format by the format's own tool where that is at hand."""

import json
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pycolmap

from stereoviz.geometry.lenses import Fisheye, Ocam, Pinhole, Unified
from stereoviz.geometry.pose import Pose
from stereoviz.io.calibration.read import read_calibration

IMAGES = (Path("left.png"), Path("right.png"))
ROTATION_VECTOR, T = np.array([0.1, -0.25, 0.05]), np.array([-0.125, 0.02, 1e-05])
POSE = Pose(cv2.Rodrigues(ROTATION_VECTOR)[0], T)
# The left camera in a world or on a body, and the right one in the same.
LEFT_FROM_WORLD = Pose(cv2.Rodrigues(np.array([0.7, 0.2, -1.1]))[0], [1.5, -2.25, 0.5])
RIGHT_FROM_WORLD = Pose(POSE.R @ LEFT_FROM_WORLD.R, POSE.R @ LEFT_FROM_WORLD.t + T)
D = (-0.05, 0.0125, 0.001, 1e-05)
LEFT, RIGHT = (640, 480, 400.5, 401.25, 321.5, 238.75), (640, 480, 398.5, 399.75, 317.25, 241.5)
PINHOLES = Pinhole(*LEFT, (*D, 0.002)), Pinhole(*RIGHT, (*D, 0.002))
FISHEYES = Fisheye(*LEFT, D), Fisheye(*RIGHT, D)
OCAM = Ocam(640, 480, (-210.5, 0, 0.0015, -2e-07), (310.5, 180.25, 9.5), 230.5, 333.25, 1.001, 0.002, -0.003)
OCAM_TEXT = """#polynomial coefficients for the DIRECT mapping function

4 -2.105000e+02 0.000000e+00 1.500000e-03 -2.000000e-07

#inverse

3 310.5 180.25 9.5

#row and column

230.5 333.25

#c, d and e

1.001 0.002 -0.003

#height and width

480 640
"""
MIDDLEBURY = """cam0=[400.5 0 321.5; 0 401.25 238.75; 0 0 1]
cam1=[398.5 0 317.25; 0 399.75 241.5; 0 0 1]
doffs=-4.25
baseline=193.001
width=640
height=480
ndisp=64
"""


@dataclass(frozen=True)
class Sample:
    """The first file is the one to vary, and `given` are the files that a user names."""

    files: dict
    given: tuple
    cameras: tuple
    pose: Pose | None = POSE

    @property
    def content(self):
        return next(iter(self.files.values()))

    def read(self, folder, content=None, **options):
        first = next(iter(self.files))
        for name, each in (self.files | {first: self.content if content is None else content}).items():
            (folder / name).write_bytes(each.encode() if isinstance(each, str) else each)
        paths = [folder / name for name in self.given]
        return read_calibration(paths, IMAGES, size_of=lambda _: (640, 480), **options)

    def check(self, found):
        assert_same_rays((found.left, found.right), self.cameras)
        assert (found.pose is None) == (self.pose is None)
        if self.pose:
            np.testing.assert_allclose(found.pose.matrix, self.pose.matrix, atol=1e-9)


def assert_same_rays(cameras, expected):
    pixels = np.array([[0.0, 0], [639, 100], [300, 470], [320, 240]])
    for camera, other in zip(cameras, expected, strict=True):
        assert (camera.width, camera.height) == (other.width, other.height)
        rays = camera.ray_from_pixel(pixels)
        np.testing.assert_allclose(rays, other.ray_from_pixel(pixels), atol=1e-9, equal_nan=False)


def matrix(lens, skew=0.0):
    fx, fy, cx, cy = lens[2:]
    return np.array([[fx, skew, cx], [0, fy, cy], [0, 0, 1]])


def storage(suffix, **fields):
    file = cv2.FileStorage(suffix, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    for name, value in fields.items():
        file.write(name, np.array(value) if isinstance(value, tuple) else value)
    return file.releaseAndGetString()


SIZE = {"image_width": 640, "image_height": 480}
INTRINSICS = {"M1": matrix(LEFT), "D1": (*D, 0.002), "M2": matrix(RIGHT), "D2": (*D, 0.002)} | SIZE
EXTRINSICS = {"R": POSE.R, "T": T[:, None], "R1": np.eye(3), "P1": np.eye(3, 4), "Q": np.eye(4)}


def kalibr(number, lens=LEFT, link=None, model="pinhole", leading=(), distortion="equidistant", k=D):
    rows = "".join(f"  - {row}\n" for row in link.matrix.tolist()) if link else ""
    return (
        f"cam{number}:\n  camera_model: {model}\n  intrinsics: {[*leading, *lens[2:]]}\n"
        f"  distortion_model: {distortion}\n  distortion_coeffs: {list(k)}\n  resolution: {list(lens[:2])}\n"
    ) + (rows and f"  T_cn_cnm1:\n{rows}")


def euroc(lens, camera_from_body):
    rows = ",\n         ".join(str(row)[1:-1] for row in np.linalg.inv(camera_from_body.matrix).tolist())
    return (
        f"%YAML:1.0\nsensor_type: camera\nT_BS:\n  cols: 4\n  rows: 4\n  data: [{rows}]\n"
        f"resolution: [640, 480]\ncamera_model: pinhole\nintrinsics: {list(lens[2:])} #fu, fv, cu, cv\n"
        f"distortion_model: equidistant\ndistortion_coefficients: {list(D)}\n"
    )


def write_colmap(folder, images, binary=False, keypoints=2):
    """`images` holds each one's name, model, size, parameters and `camera_from_world`."""
    model = pycolmap.Reconstruction()
    for key, (name, kind, (width, height), parameters, pose) in enumerate(images, 1):
        camera = pycolmap.Camera(camera_id=key, model=kind, width=width, height=height, params=parameters)
        model.add_camera_with_trivial_rig(camera)
        image = pycolmap.Image(name, np.full((keypoints, 2), 7.5), key, key)
        model.add_image_with_trivial_frame(image, pycolmap.Rigid3d(pose.matrix[:3]))
    folder.mkdir(parents=True, exist_ok=True)
    (model.write_binary if binary else model.write_text)(folder)


def colmap_image(name, lens, pose):
    return name, "OPENCV_FISHEYE", lens[:2], [*lens[2:4], lens[4] + 0.5, lens[5] + 0.5, *D], pose


def shot(camera, pose):
    return {
        "camera": camera,
        "rotation": cv2.Rodrigues(pose.R)[0][:, 0].tolist(),
        "translation": list(pose.t),
    }


def brown(lens):
    width, height, fx, fy, cx, cy = lens
    centre = {"c_x": (cx - (width - 1) / 2) / width, "c_y": (cy - (height - 1) / 2) / width}
    fields = {"width": width, "height": height, "focal_x": fx / width, "focal_y": fy / width} | centre
    return {
        "projection_type": "brown",
        **fields,
        **dict(zip(["k1", "k2", "p1", "p2"], D, strict=True)),
        "k3": 0.002,
    }


RECONSTRUCTION = {
    "cameras": {"a": brown(LEFT), "b": brown(RIGHT)},
    "shots": {"right.png": shot("b", RIGHT_FROM_WORLD), "left.png": shot("a", LEFT_FROM_WORLD)},
    "points": {"1": {"coordinates": [1.5, 2.5, 3.5]}},
}


def rectification(cameras=PINHOLES):
    """OpenCV's R1, R2, P1 and P2."""
    given = [
        part
        for lens, camera in zip((LEFT, RIGHT), cameras, strict=True)
        for part in (matrix(lens), camera.distortion)
    ]
    return cv2.stereoRectify(*given, (640, 480), POSE.R, T[:, None])[:4]


def ros(lens, rotation, projection, model="plumb_bob", k=(*D, 0.002)):
    parts = {
        "camera_matrix": matrix(lens),
        "distortion_coefficients": np.array([k]),
        "rectification_matrix": rotation,
        "projection_matrix": projection,
    }
    return f"image_width: {lens[0]}\nimage_height: {lens[1]}\ndistortion_model: {model}\n" + "".join(
        f"{name}:\n  rows: {len(part)}\n  cols: {part.shape[1]}\n  data: {part.ravel().tolist()}\n"
        for name, part in parts.items()
    )


def fields(names, values, prefix=""):
    return "".join(f"{prefix}{name}: {value}\n" for name, value in zip(names.split(), values, strict=True))


def spaced(values):
    return " ".join(map(str, np.ravel(values).tolist()))


def kitti_raw():
    text, (*rotations, first, second) = "calib_time: 09-Jan-2012 13:57:47\n", rectification()
    poses = Pose(np.eye(3), np.zeros(3)), POSE
    for number, (lens, pose, R, P) in enumerate(
        zip((LEFT, RIGHT), poses, rotations, (first, second), strict=True)
    ):
        values = lens[:2], matrix(lens), (*D, 0.002), pose.R, pose.t, lens[:2], R, P
        names = " ".join(
            f"{name}_0{number}" for name in ("S", "K", "D", "R", "T", "S_rect", "R_rect", "P_rect")
        )
        text += fields(names, map(spaced, values))
    return text


def orb_slam():
    """Version 3, with a key as tight against its value as in the project's own files."""
    text = '%YAML:1.0\nCamera.type: "KannalaBrandt8"\nCamera.width: 640\nCamera.height:480\n'
    for number, lens in ((1, LEFT), (2, RIGHT)):
        text += fields("fx fy cx cy k1 k2 k3 k4", (*lens[2:], *D), f"Camera{number}.")
    left_from_right = np.linalg.inv(POSE.matrix).ravel().tolist()
    return (
        text + f"Stereo.T_c1_c2: !!opencv-matrix\n  rows: 4\n  cols: 4\n  dt: f\n  data:{left_from_right}\n"
    )


def stella():
    first, second, projection, to_right = rectification()
    text = "Camera:\n  setup: stereo\n  model: perspective\n" + fields(
        "cols rows fx fy cx cy focal_x_baseline",
        (640, 480, *projection[[0, 1, 0, 1], [0, 1, 2, 2]], -to_right[0, 3]),
        "  ",
    )
    text += "StereoRectifier:\n"
    for side, lens, rotation in (("left", LEFT, first), ("right", RIGHT, second)):
        values = matrix(lens).ravel().tolist(), [*D, 0.002], rotation.ravel().tolist()
        text += fields(f"K_{side} D_{side} R_{side}", values, "  ")
    return text


def basalt():
    poses, intrinsics = [], []
    for lens, pose in ((LEFT, LEFT_FROM_WORLD), (RIGHT, RIGHT_FROM_WORLD)):
        to_imu = pycolmap.Rigid3d(pose.matrix[:3]).inverse()
        names = ["px", "py", "pz", "qx", "qy", "qz", "qw"]
        poses.append(dict(zip(names, (*to_imu.translation, *to_imu.rotation.quat), strict=True)))
        values = dict(zip(["fx", "fy", "cx", "cy", "k1", "k2", "k3", "k4"], (*lens[2:], *D), strict=True))
        intrinsics.append({"camera_type": "kb4", "intrinsics": values})
    lists = {"T_imu_cam": poses, "intrinsics": intrinsics, "resolution": [[640, 480]] * 2}
    return json.dumps({"value0": lists}, indent=1)


def nerfstudio():
    frames = []
    for image, lens, pose in zip(IMAGES, (LEFT, RIGHT), (LEFT_FROM_WORLD, RIGHT_FROM_WORLD), strict=True):
        to_world = np.linalg.inv(pose.matrix) * [1, -1, -1, 1]
        frame = {"file_path": f"./images/{image}", "transform_matrix": to_world.tolist()}
        frames.append(frame | {"fl_x": lens[2], "fl_y": lens[3], "cx": lens[4] + 0.5, "cy": lens[5] + 0.5})
    shared = dict(zip(["w", "h", "k1", "k2", "p1", "p2", "k3"], (640, 480, *D, 0.002), strict=True))
    return json.dumps({"camera_model": "OPENCV", **shared, "frames": frames}, indent=1)


def camodocal():
    return (
        "%YAML:1.0\n---\nmodel_type: MEI\nimage_width: 640\nimage_height: 480\n"
        "mirror_parameters:\n  xi: 0.95\n"
        f"distortion_parameters:\n{fields('k1 k2 p1 p2', D, '  ')}"
        f"projection_parameters:\n{fields('gamma1 gamma2 u0 v0', LEFT[2:], '  ')}"
    )


def one_file(name, text, cameras, pose=POSE):
    return Sample({name: text}, (name,), cameras, pose)


def all_samples(folder):
    images = [
        colmap_image("right.png", RIGHT, RIGHT_FROM_WORLD),
        colmap_image("left.png", LEFT, LEFT_FROM_WORLD),
    ]
    write_colmap(folder, images)
    write_colmap(folder, images, binary=True)
    omnidir = {"extrinsic_parameters": (*ROTATION_VECTOR, *T)} | SIZE
    for number, lens in ((1, LEFT), (2, RIGHT)):
        omnidir |= {f"camera_matrix_{number}": matrix(lens, 0.25), f"distortion_coefficients_{number}": D}
        omnidir[f"xi_{number}"] = 0.95
    apart = {"extrinsics.yml": storage(".yml", **EXTRINSICS), "intrinsics.yml": storage(".yml", **INTRINSICS)}
    sensors = {"left.yaml": euroc(LEFT, LEFT_FROM_WORLD), "right.yaml": euroc(RIGHT, RIGHT_FROM_WORLD)}
    rectified = Pose(np.eye(3), [-0.193001, 0, 0])
    R1, R2, P1, P2 = rectification()
    infos = {"right.yaml": ros(RIGHT, R2, P2), "left.yaml": ros(LEFT, R1, P1)}
    kitti = fields(
        "P0 P1",
        (
            spaced(matrix(lens) @ pose.matrix[:3])
            for lens, pose in ((LEFT, Pose(np.eye(3), np.zeros(3))), (RIGHT, rectified))
        ),
    )
    bare = "".join(f"{spaced(row)}\n" for row in (*matrix(LEFT), 0.193001))
    samples = {
        "ros": Sample(infos, ("left.yaml", "right.yaml"), PINHOLES),
        "kitti": one_file("calib.txt", kitti, (Pinhole(*LEFT), Pinhole(*RIGHT)), rectified),
        "kitti-raw": one_file("calib_cam_to_cam.txt", kitti_raw(), PINHOLES),
        "bare": one_file("K.txt", bare, [Pinhole(*LEFT)] * 2, rectified),
        "orb-slam": one_file("orb.yaml", orb_slam(), FISHEYES),
        "stella": one_file("stella.yaml", stella(), PINHOLES),
        "basalt": one_file("calibration.json", basalt(), FISHEYES),
        "nerfstudio": one_file("transforms.json", nerfstudio(), PINHOLES),
        "camodocal": one_file("image_02.yaml", camodocal(), [Unified(*LEFT, 0.95, D)] * 2, None),
        "kalibr": one_file("camchain.yaml", kalibr(0) + kalibr(1, RIGHT, POSE), FISHEYES),
        "euroc": Sample(sensors, tuple(sensors), FISHEYES),
        "opencv-apart": Sample(apart, tuple(apart), PINHOLES),
        "omnidir": one_file(
            "omni.xml", storage(".xml", **omnidir), [Unified(*lens, 0.95, D, 0.25) for lens in (LEFT, RIGHT)]
        ),
        "ocamcalib": one_file("calib_results.txt", OCAM_TEXT, (OCAM, OCAM), None),
        "middlebury": one_file("calib.txt", MIDDLEBURY, (Pinhole(*LEFT), Pinhole(*RIGHT)), rectified),
        "opensfm": one_file("reconstruction.json", json.dumps([RECONSTRUCTION], indent=1), PINHOLES),
    }
    for suffix in ("yml", "xml", "json"):
        text = storage(f".{suffix}", **INTRINSICS, **EXTRINSICS)
        samples[f"opencv-{suffix}"] = one_file(f"stereo.{suffix}", text, PINHOLES)
    for suffix, read in (("txt", Path.read_text), ("bin", Path.read_bytes)):
        for parts in (("cameras", "images"), ("images", "cameras")):
            files = {f"{part}.{suffix}": read(folder / f"{part}.{suffix}") for part in parts}
            samples[f"{parts[0]}.{suffix}"] = Sample(files, (".",), FISHEYES)
    return samples


TEXT_FORMATS = [
    *("kalibr", "euroc", "opencv-yml", "opencv-xml", "opencv-json", "opencv-apart", "omnidir"),
    *("ocamcalib", "middlebury", "opensfm", "cameras.txt", "images.txt"),
    *("ros", "kitti", "kitti-raw", "bare", "orb-slam", "stella", "basalt", "nerfstudio", "camodocal"),
]
FORMATS = [*TEXT_FORMATS, "cameras.bin", "images.bin"]
