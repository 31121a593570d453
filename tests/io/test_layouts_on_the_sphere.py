"""Files of every layout show a sky whose colour is its direction, so any misplaced pixel shows."""

import json
import random

import cv2
import numpy as np
import pytest
from PIL import Image

import stereoviz as sv
from stereoviz.api.inputs import PairFiles, open_pair_steps
from stereoviz.geometry.cameras import Equirectangular, pixel_rays
from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import lonlat_from_ray, ray_from_lonlat, unit
from stereoviz.io.images.gpano import cropped_camera, gpano_tags
from stereoviz.io.images.optics import Optics
from stereoviz.io.images.view import read_view
from tests.io.calibration_samples import LEFT_FROM_WORLD, kalibr, shot

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

ROTATION = cv2.Rodrigues(np.array([0.0, 0.3, 0.1]))[0]
FISHEYE = (200, 160, 60.0, 60.0, 99.5, 79.5)
NO_DISTORTION = (0.0, 0.0, 0.0, 0.0)


def sky(rays):
    return np.rint(np.nan_to_num(150 + 100 * rays)).astype(np.uint8)


def panorama_rays(width, height, lon=(-180, 180), lat=(90, -90)):
    across, down = (
        np.radians(start + (end - start) * (np.arange(count) + 0.5) / count)
        for (start, end), count in ((lon, width), (lat, height))
    )
    return ray_from_lonlat(across, down[:, None])


def plane(width, height):
    return np.meshgrid(np.arange(width) - (width - 1) / 2, np.arange(height) - (height - 1) / 2)


def round_rays(width, height, angle_at, radii=(0, np.inf)):
    x, y = plane(width, height)
    radius = np.hypot(x, y)
    angle = np.where((radii[0] <= radius) & (radius <= radii[1]), angle_at(radius), np.nan)
    return np.dstack([x / radius * np.sin(angle), y / radius * np.sin(angle), np.cos(angle)])


def fisheye_rays(width=200, height=160):
    return round_rays(width, height, lambda radius: radius / (0.3 * width))


@pytest.fixture
def save(tmp_path):
    def saved(content, name="a.png", **options):
        if isinstance(content, str):
            (tmp_path / name).write_text(content)
        else:
            Image.fromarray(sky(content)).save(tmp_path / name, lossless=True, **options)
        return tmp_path / name

    return saved


def assert_shows_the_sky(view, rays, coverage=1.0, rotation=None):
    """`rays` are those of the file's stored pixels, NaN where this view has none. 3 levels are 1.7°."""
    sphere = pixel_rays(Equirectangular(2 * view.image.rows, view.image.rows))
    valid = np.ones(sphere.shape[:2], bool) if view.image.valid is None else view.image.valid
    expected = sky(sphere if rotation is None else sphere @ rotation)
    assert np.abs(view.image.colour.astype(int) - expected)[valid].max() <= 3
    assert view.image.share == pytest.approx(coverage, rel=0.08)
    seen = np.isfinite(rays[..., 0])
    np.testing.assert_allclose(pixel_rays(view.camera)[seen], rays[seen], atol=1e-6)


def band_coverage(across, top, bottom):
    return across / 360 * (np.sin(np.radians(top)) - np.sin(np.radians(bottom))) / 2


def xmp(elements=False, **tags):
    tags = {"ProjectionType": "equirectangular"} | tags
    written = "<G:{0}>{1}</G:{0}>" if elements else ' G:{0}="{1}"'
    text = "".join(written.format(*each) for each in tags.items())
    return (
        '<?xpacket begin="\ufeff"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:G="http://ns.google.com/photos/1.0/panorama/"'
        f"{'>' + text if elements else text + '>'}</rdf:Description></rdf:RDF></x:xmpmeta>"
        '<?xpacket end="w"?>'
    ).encode()


def crop(width=2000, height=1000, left=1000, top=500):
    sizes = {"FullPanoWidth": 4000, "FullPanoHeight": 2000, "CroppedAreaLeft": left, "CroppedAreaTop": top}
    sizes |= {"CroppedAreaImageWidth": width, "CroppedAreaImageHeight": height}
    return {f"{name}Pixels": value for name, value in sizes.items()}


@pytest.mark.parametrize("elements", [False, True], ids=["attributes", "elements"])
@pytest.mark.parametrize(("left", "lon"), [(1000, (-90, 90)), (3000, (90, 270))], ids=["middle", "seam"])
def test_a_gpano_crop_is_placed_and_nothing_outside_it_is_used(save, elements, left, lon):
    rays = panorama_rays(200, 100, lon, (45, -45))
    view = read_view(save(rays, "a.webp", xmp=xmp(elements, **crop(left=left))))
    assert_shows_the_sky(view, rays, band_coverage(180, 45, -45))


@pytest.mark.parametrize(("width", "corner"), [(2000, (-89.955, 44.955)), (1000, (-89.91, 44.91))])
def test_a_gpano_crop_may_have_been_resized(width, corner):
    camera = cropped_camera(gpano_tags(xmp(**crop())), width, width // 2)
    np.testing.assert_allclose(np.degrees(lonlat_from_ray(camera.ray_from_pixel(np.zeros(2)))), corner)


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        (crop(height=700), "another shape"),
        (crop(top=1500), "does not lie in"),
        (crop(2, 1, 0, 0) | {"FullPanoHeightPixels": 0}, "does not lie in"),
        (crop(left="?"), "lacks CroppedAreaLeftPixels"),
    ],
)
def test_a_gpano_crop_that_is_inconsistent_is_ignored_with_a_warning(save, tags, cause):
    path = save(panorama_rays(64, 32), "a.jpg", xmp=xmp(**tags))
    with pytest.warns(UserWarning, match=f"{cause}.*ignored"):
        assert sv.open_pair(path, path).left.camera == Equirectangular(64, 32)


@pytest.mark.parametrize(
    "packet", [xmp(**crop()).replace(b"google", b"example"), xmp(**crop(), ProjectionType="cylindrical")]
)
def test_other_xmp_counts_as_untagged(save, packet):
    assert read_view(save(panorama_rays(64, 32), "a.jpg", xmp=packet)).camera == Equirectangular(64, 32)


def test_a_gpano_heading_moves_no_pixel(save):
    rays = panorama_rays(128, 64)
    view = read_view(save(rays, "a.webp", xmp=xmp(PoseHeadingDegrees=90, PosePitchDegrees=30)))
    assert_shows_the_sky(view, rays)


def test_damaged_xmp_gives_a_crop_none_or_a_message():
    rng, packet, outcomes = random.Random(0), xmp(**crop()), set()
    for _ in range(500):
        start = rng.randrange(len(packet))
        noise = rng.choice([b"", b"0", b"-", b"e9", b"nan", b"<", b"\xff", b"\0", b"&a;"])
        try:
            tags = gpano_tags(packet[:start] + noise + packet[start + rng.randrange(5) :])
            outcomes.add(cropped_camera(tags, 200, 100) is None)
        except sv.InputError:
            outcomes.add("message")
    assert outcomes == {True, False, "message"}


def test_an_untagged_strip_needs_its_lens_and_is_not_stretched(save):
    rays = panorama_rays(300, 50, lat=(30, -30))
    with pytest.raises(sv.InputError, match=r"300×50, not 2:1.*--lens and --fov"):
        sv.open_pair(save(rays), save(rays))
    assert_shows_the_sky(sv.open_pair(save(rays), save(rays), lens="panorama", fov_deg=360).left, rays, 0.5)


def test_an_image_too_wide_to_remap_is_reduced_first(tmp_path):
    path = tmp_path / "a.tif"
    Image.fromarray(sky(panorama_rays(32768, 1)).repeat(128, axis=0)).save(path)
    view = sv.open_pair(path, path, lens="panorama", fov_deg=360).left
    rays = ray_from_lonlat(np.linspace(-3, 3, 50), 0.0)
    assert view.camera.width == 32768
    assert np.abs(view.image.colour_at(rays).astype(int) - sky(rays)).max() <= 2


@pytest.mark.parametrize("rows", [[" U  ", "LFRB", " D  "], [" U ", "LFR", " D ", " b "], ["RLUDFB"]])
def test_cube_maps(save, rows):
    x, y = np.array(plane(48, 48)) / 24
    one = np.ones_like(x)
    faces = {"F": (x, y, one), "R": (one, y, -x), "L": (-one, y, x), "B": (-x, y, -one), "b": (x, -y, -one)}
    faces |= {"U": (x, -one, y), "D": (x, one, -y), " ": [np.nan * x] * 3}
    rays = unit(np.vstack([np.hstack([np.dstack(faces[face]) for face in row]) for row in rows]))
    assert_shows_the_sky(sv.open_pair(save(rays), save(rays), lens="cube").left, rays)


@pytest.mark.parametrize(("split", "join"), [("top-bottom", np.vstack), ("side-by-side", np.hstack)])
def test_two_eyes_in_one_file_bring_a_hint_to_split_and_a_warning(save, split, join):
    rays, rotation = panorama_rays(128, 64), cv2.Rodrigues(np.array([0, 0.1, 0]))[0]
    path = save(join([rays, rays @ rotation]))
    with pytest.raises(sv.InputError, match=f"--split {split}"):
        sv.open_pair(path, path)
    with pytest.warns(UserWarning, match="no single centre"):
        pair = sv.open_pair(path, path, split=split)
    assert_shows_the_sky(pair.left, join([rays, np.nan * rays]))
    assert_shows_the_sky(pair.right, join([np.nan * rays, rays]), rotation=rotation)


def test_the_top_of_the_sample_stereo_panorama_is_the_left_eye(shared_data):
    path = shared_data / "top-bottom" / "walrus.jpg"
    with pytest.warns(UserWarning, match="no single centre"):
        pair = sv.open_pair(path, path, split="top-bottom")
    left, right = (view.image.colour[768:1280, :, 1].copy() for view in (pair.left, pair.right))
    corners = cv2.goodFeaturesToTrack(left, 300, 0.01, 20)
    across, down = np.median(cv2.calcOpticalFlowPyrLK(left, right, corners, None)[0] - corners, axis=(0, 1))
    assert -5 < across < -1.5 and abs(down) < 0.3


def two_discs(back_from_front):
    disc = round_rays(160, 160, lambda radius: radius / 80 * np.radians(100), (0, 80))
    return np.hstack([disc, disc @ back_from_front])


@pytest.mark.parametrize("packet", [b"", xmp()], ids=["untagged", "tagged"])
def test_two_fisheye_discs_are_called_unstitched(save, packet):
    path = save(two_discs(np.diag([-1, 1, -1])), "a.jpg", xmp=packet)
    with pytest.warns(UserWarning, match="two fisheye discs"):
        sv.open_pair(path, path)


def test_a_dual_fisheye_frame_by_its_field_of_view(save):
    rays = two_discs(np.diag([-1, 1, -1]))
    options = {"lens": "dual-fisheye", "fov_deg": 200, "circle": (79.5, 79.5), "outer_radius": 80}
    assert_shows_the_sky(sv.open_pair(save(rays), save(rays), **options).left, rays)


@pytest.mark.parametrize("scale", [1, 2])
def test_a_dual_fisheye_frame_by_its_calibration(save, scale):
    back = Pose(cv2.Rodrigues(np.array([0.05, 3.1, -0.2]))[0], [0, 0, -0.02])
    lens = (*[160 * scale] * 2, *[float(80 * scale / np.radians(100))] * 2, *[80 * scale - 0.5] * 2)
    chain = save(kalibr(0, lens, k=NO_DISTORTION) + kalibr(1, lens, back, k=NO_DISTORTION), "chain.yaml")
    rays = two_discs(back.R)
    pair = sv.open_pair(save(rays), save(rays), lens="dual-fisheye", calibration=chain)
    assert pair.pose is None
    assert_shows_the_sky(pair.right, rays)


def test_a_mirrors_black_centre_and_surround_are_found_and_ignored(save):
    rays = round_rays(
        400, 400, lambda radius: 2 * np.arctan(radius / 190 * np.tan(np.radians(55))), (45, 190)
    )
    view = sv.open_pair(*[save(rays)] * 2, lens="mirror", fov_deg=220).left
    assert view.camera.cx == pytest.approx(199.5, abs=0.3) and view.camera.cy == pytest.approx(199.5, abs=0.3)
    assert_shows_the_sky(view, np.nan * rays, 0.54)


def test_two_different_cameras_in_one_pair(save):
    x, y = plane(120, 90)
    pinhole = unit(np.dstack([x, y, np.full_like(x, 70)]))
    right = kalibr(1, (120, 90, 70, 70, 59.5, 44.5), Pose(ROTATION, [1, 0, 0]), distortion="none", k=())
    chain = save(kalibr(0, FISHEYE, k=NO_DISTORTION) + right, "chain.yaml")
    pair = sv.open_pair(save(fisheye_rays()), save(pinhole @ ROTATION, "b.png"), calibration=chain)
    assert_shows_the_sky(pair.left, fisheye_rays(), 0.55)
    assert_shows_the_sky(
        pair.right, pinhole, np.arcsin(60 * 45 / np.hypot(60, 70) / np.hypot(45, 70)) / np.pi, ROTATION
    )
    np.testing.assert_allclose(pair.pose.R, ROTATION)


def test_a_panorama_beside_a_calibrated_lens(save):
    lens = "image_size: [200, 160]\nK: [60, 0, 99.5, 0, 60, 79.5, 0, 0, 1]\nD: [0, 0, 0, 0]"
    images = save(panorama_rays(128, 64)), save(fisheye_rays(), "b.png")
    pair = sv.open_pair(*images, calibration=["panorama", save(lens, "k.yml")], calibration_model="fisheye")
    assert_shows_the_sky(pair.left, panorama_rays(128, 64))
    assert_shows_the_sky(pair.right, fisheye_rays(), 0.55)


def test_a_calibration_is_of_the_stored_pixels_and_the_view_opens_upright(save):
    exif = Image.Exif()
    exif[0x0112] = 6
    path = save(fisheye_rays(), "a.jpg", exif=exif, quality=100, subsampling=0)
    view = sv.open_pair(path, path, calibration=save(kalibr(0, FISHEYE, k=NO_DISTORTION), "k.yaml")).left
    assert (view.camera.width, view.camera.height) == (200, 160)
    rays = fisheye_rays()[20:-20, 20:-20].reshape(-1, 3)
    assert np.abs(view.image.colour_at(rays).astype(int) - sky(rays)).max() <= 5
    # Rotated clockwise, the stored image's left edge is on top.
    np.testing.assert_allclose(view.upright @ [0, -1, 0], [-1, 0, 0])


def test_a_resized_image_scales_its_calibration_and_a_cropped_one_is_refused(save):
    rays, chain = fisheye_rays(100, 80), save(kalibr(0, FISHEYE, k=NO_DISTORTION), "k.yaml")
    records = list(open_pair_steps(PairFiles(save(rays), save(rays), optics=Optics((chain,)))))
    assert any("calibration was scaled" in (record.notice or "") for record in records)
    assert_shows_the_sky(records[-1].value.left, rays, 0.55)
    with pytest.raises(sv.InputError, match="100×70, but was calibrated at 200×160, another shape"):
        sv.open_pair(save(rays[:70]), save(rays[:70]), calibration=chain)


def test_a_resized_opensfm_band_stays_a_band(save):
    cameras = {"a": {"projection_type": "spherical", "width": 600, "height": 100}}
    model = save(json.dumps([{"cameras": cameras, "shots": {"a.png": shot("a", LEFT_FROM_WORLD)}}]), "r.json")
    rays = panorama_rays(300, 50, lat=(30, -30))
    assert_shows_the_sky(sv.open_pair(save(rays), save(rays), calibration=model).left, rays, 0.5)
