import json
from dataclasses import replace

import cv2
import numpy as np
import pycolmap
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stereoviz.errors import InputError
from stereoviz.geometry.cameras import Equirectangular, pixel_rays
from stereoviz.geometry.layouts import CroppedPanorama, CubeMap, Inset
from stereoviz.geometry.lenses import (
    DoubleSphere,
    Eucm,
    FieldOfView,
    Fisheye,
    Ocam,
    Pinhole,
    ThinPrismFisheye,
    Unified,
)
from stereoviz.geometry.rays import angle_between
from stereoviz.io.calibration.formats.colmap_cameras import MODELS, PARAMETERS, ColmapCamera
from stereoviz.io.images.optics import FACING_BACK, dual_lens
from stereoviz.io.images.orientation import Reoriented
from stereoviz.io.results.cameras import camera_fields, camera_from_fields

BASE = (1000, 800, 260.0, 255.0, 510.5, 390.25)
K = np.array([[260, 0, 510.5], [0, 255, 390.25], [0, 0, 1]])
RADTAN = (-0.12, 0.03, 0.002, -0.001, 0.004, 0.01, 0.002, 0.001)
FISHEYE = Fisheye(*BASE, (-0.02, 0.004, -0.001, 0.0001))
OCAM = Ocam(1000, 800, (-300.0, 0.0, 1e-3, -4e-7, 2e-9), (), 390.25, 510.5, 1.002, 0.003, -0.002)
LENSES = [
    Pinhole(*BASE, RADTAN),
    FISHEYE,
    Unified(*BASE, 1.3, RADTAN[:4], 0.7),
    DoubleSphere(*BASE, -0.2, 0.58),
    Eucm(*BASE, 0.62, 1.05),
    FieldOfView(*BASE, 0.93),
    OCAM,
    ThinPrismFisheye(*BASE, FISHEYE.k, 0.002, -0.001, 0.003, -0.002),
]
LAYOUTS = [
    Equirectangular(64, 32),
    CroppedPanorama(60, 20, 0.8, 0.3, 0.5, 1 / 3),
    CubeMap(64, 48, "cross"),
    CubeMap(48, 64, "upright-cross"),
    CubeMap(96, 16, "strip"),
    Inset(64, 64, Equirectangular(64, 32), 0, 32),
    Reoriented(Pinhole(40, 30, 30, 30, 18, 14), 6),
]


def named(camera):
    return type(camera).__name__


def rays_within(degrees, count=300):
    off, around = np.linspace(0, np.radians(degrees), count), 2.4 * np.arange(count)
    return np.column_stack([np.sin(off) * np.cos(around), np.sin(off) * np.sin(around), np.cos(off)])


def small(*limits):
    return st.tuples(*(st.floats(-limit, limit) for limit in limits))


def drawn(kind, *rest):
    return st.builds(kind, *map(st.just, BASE), *rest)


# Each model over the parameters that calibrations give, and how far off axis all of those hold.
FAMILIES = {
    "pinhole": (drawn(Pinhole, small(0.1, 0.02, 0.005, 0.005, 0.005, 0.05, 0.01, 0.005)), 45),
    "fisheye": (drawn(Fisheye, small(0.02, 0.002, 2e-4, 2e-5)), 115),
    "thin prism": (
        drawn(ThinPrismFisheye, small(0.02, 0.002, 2e-4, 2e-5), *[st.floats(-0.003, 0.003)] * 4),
        110,
    ),
    "unified": (drawn(Unified, st.floats(0.9, 2), small(0.01, 0.001, 0.002, 0.002), st.floats(-2, 2)), 110),
    "double sphere": (drawn(DoubleSphere, st.floats(-0.3, 0.3), st.floats(0.45, 0.62)), 105),
    "eucm": (drawn(Eucm, st.floats(0.45, 0.68), st.floats(0.8, 1.3)), 110),
    "field of view": (drawn(FieldOfView, st.floats(0.5, 1.5)), 120),
    "ocam": (
        st.builds(lambda a: replace(OCAM, direct=(-300, 0, a, -4e-7, 2e-9)), st.floats(7e-4, 2e-3)),
        120,
    ),
}
# Far beyond those, where a curve turns back inside the image.
WILD = st.one_of(
    drawn(Pinhole, small(1, 1, 0, 0, 1, 1, 1, 1)),
    drawn(Pinhole, small(0.5, 0.3, 0.01, 0.01)),
    drawn(Fisheye, small(0.5, 0.2, 0.1, 0.05)),
    drawn(Unified, st.floats(-0.9, 4), small(0.5, 0.2)),
    drawn(DoubleSphere, st.floats(-0.9, 3), st.floats(0, 1)),
    drawn(Eucm, st.floats(0, 1), st.floats(0.1, 5)),
    drawn(FieldOfView, st.floats(-3, 3)),
    st.builds(lambda terms: replace(OCAM, direct=(-300, 0, *terms)), small(3e-3, 1e-5, 1e-8)),
)


@pytest.mark.parametrize("family", FAMILIES)
@settings(max_examples=15)
@given(st.data())
def test_every_lens_round_trips_also_past_90_degrees(family, data):
    lenses, degrees = FAMILIES[family]
    lens, rays = data.draw(lenses), rays_within(degrees)
    assert angle_between(lens.ray_from_pixel(lens.pixel_from_ray(rays)), rays).max() < 1e-7


@settings(max_examples=120)
@given(WILD)
def test_no_lens_folds_a_ray_onto_another_rays_pixel(lens):
    rays = rays_within(179)
    pixels = lens.pixel_from_ray(rays)
    seen = np.abs(pixels).max(axis=1) < 5000
    assert seen[0]
    errors = angle_between(lens.ray_from_pixel(pixels[seen]), rays[seen])
    assert not (errors > 1e-3).any()
    assert np.isnan(errors).mean() < 0.02


@settings(max_examples=120)
@given(WILD)
def test_a_pixel_has_no_ray_or_one_that_comes_back_to_it(lens):
    pixels = np.stack(np.meshgrid(np.linspace(0, 999, 21), np.linspace(0, 799, 17)), axis=-1)
    rays = lens.ray_from_pixel(pixels)
    has_ray = np.isfinite(rays).all(axis=-1)
    np.testing.assert_allclose(lens.pixel_from_ray(rays[has_ray]), pixels[has_ray], atol=0.01)


def test_a_200_degree_fisheye_keeps_a_ray_behind_its_image_plane():
    lens, angle = Fisheye(1000, 1000, *[500 / np.radians(100)] * 2, 499.5, 499.5), np.radians(95)
    ray = np.array([np.sin(angle), 0, np.cos(angle)])
    np.testing.assert_allclose(lens.pixel_from_ray(ray), [499.5 + 475, 499.5])
    np.testing.assert_allclose(lens.ray_from_pixel(np.array([974.5, 499.5])), ray, atol=1e-9)


@pytest.mark.parametrize(("kind", "turning_angle"), [(Fisheye, 1.0), (Pinhole, np.pi / 4)])
def test_past_the_monotonic_range_there_is_no_answer(kind, turning_angle):
    # r − r³/3 turns back at r = 1, where it is 2/3.
    lens = kind(*BASE, (-1 / 3,))
    before, past = lens.ray_from_pixel(np.array([[510.5 + 260 * r, 390.25] for r in (0.66, 0.67)]))
    assert np.isfinite(before).all() and np.isnan(past).all()
    angles = turning_angle + np.array([-0.01, 0.01])
    before, past = lens.pixel_from_ray(np.column_stack([np.sin(angles), [0, 0], np.cos(angles)]))
    assert np.isfinite(before).all() and np.isnan(past).all()


@pytest.mark.parametrize("count", [4, 5, 8])
def test_pinhole_agrees_with_opencv(count):
    rays = rays_within(55)
    theirs = cv2.projectPoints(rays, np.zeros(3), np.zeros(3), K, np.array(RADTAN[:count]))[0][:, 0]
    np.testing.assert_allclose(Pinhole(*BASE, RADTAN[:count]).pixel_from_ray(rays), theirs, atol=1e-8)


def test_fisheye_agrees_with_opencv_up_to_90_degrees():
    rays = rays_within(89)
    theirs = cv2.fisheye.projectPoints(rays[None], np.zeros(3), np.zeros(3), K, np.array(FISHEYE.k))[0]
    np.testing.assert_allclose(FISHEYE.pixel_from_ray(rays), theirs.reshape(-1, 2), atol=1e-8)


def test_unified_is_opencvs_pinhole_seen_from_behind_the_spheres_centre():
    rays = rays_within(120)
    u, v = cv2.projectPoints(rays, np.zeros(3), np.array([0, 0, 1.3]), K, np.array(RADTAN[:4]))[0][:, 0].T
    theirs = np.column_stack([u + 0.7 * (v - 390.25) / 255, v])
    np.testing.assert_allclose(Unified(*BASE, 1.3, RADTAN[:4], 0.7).pixel_from_ray(rays), theirs, atol=1e-8)


def test_double_sphere_is_pycolmaps_eucm_seen_from_a_second_centre():
    rays = rays_within(75)
    peer = pycolmap.Camera(model="EUCM", width=1000, height=800, params=[*BASE[2:], 0.58, 1])
    theirs = peer.img_from_cam(rays - [0, 0, 0.2])
    np.testing.assert_allclose(DoubleSphere(*BASE, -0.2, 0.58).pixel_from_ray(rays), theirs, atol=1e-8)


@pytest.mark.parametrize(
    "model", [model for model in MODELS if model not in ("SPHERE", "RAD_TAN_THIN_PRISM_FISHEYE")]
)
def test_colmap_models_agree_with_pycolmap(model):
    values = {"f": 260, "fx": 260, "fy": 255, "cx": 511, "cy": 390, "omega": 0.9, "alpha": 0.6, "beta": 1.1}
    values |= dict(zip(["k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"], RADTAN, strict=True))
    parameters = tuple(
        (values | {"k": -0.1, "sx1": 0.003, "sy1": -0.002, "w": 1000, "h": 500})[name]
        for name in PARAMETERS[model].split()
    )
    peer = pycolmap.Camera(model=model, width=1000, height=500, params=parameters)
    rays = rays_within(170 if model == "EQUIRECTANGULAR" else 50)
    ours = ColmapCamera(model, 1000, 500, parameters).camera()
    assert int(peer.model) == MODELS.index(model)
    np.testing.assert_allclose(ours.pixel_from_ray(rays), peer.img_from_cam(rays) - 0.5, atol=1e-4)


@pytest.mark.parametrize("lens", LENSES, ids=named)
def test_a_resized_lens_sees_the_same_through_resized_pixels(lens):
    rays = rays_within(55)
    expected = (lens.pixel_from_ray(rays) + 0.5) * (0.333, 0.33375) - 0.5
    np.testing.assert_allclose(lens.resized(333, 267).pixel_from_ray(rays), expected, atol=1e-5)


@pytest.mark.parametrize("camera", LAYOUTS, ids=named)
def test_every_layout_round_trips(camera):
    pixels = np.stack(np.meshgrid(range(camera.width), range(camera.height)), axis=-1)
    rays = pixel_rays(camera)
    used = np.isfinite(rays[..., 0])
    assert used.mean() in (0.5, 1)
    np.testing.assert_allclose(camera.pixel_from_ray(rays[used]), pixels[used], atol=1e-9)


CAMERAS = [*LENSES, *LAYOUTS, dual_lens(2000, 800, FISHEYE, OCAM, FACING_BACK)]


@pytest.mark.parametrize("camera", CAMERAS, ids=named)
def test_a_camera_survives_json(camera):
    assert camera_from_fields(json.loads(json.dumps(camera_fields(camera)))) == camera


@pytest.mark.filterwarnings("error")
@settings(max_examples=150)
@given(
    st.sampled_from(CAMERAS),
    st.integers(0, 99),
    st.sampled_from([None, "x", 0, -1, 10**19, 1e300, float("nan"), [], [0] * 9, {}, {"model": "inset"}]),
)
def test_damaged_camera_fields_give_a_camera_or_a_message(camera, place, value):
    fields = camera_fields(camera)
    fields[list(fields)[place % len(fields)]] = value
    try:
        damaged = camera_from_fields(fields)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert damaged.ray_from_pixel(damaged.pixel_from_ray(rays_within(170, 9))).shape == (9, 3)
