import numpy as np
import pytest

from stereoviz import parallel
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.coding.basis import Basis
from stereoviz.coding.encoder import encode_steps
from stereoviz.coding.grid import grid_of, working_grey
from stereoviz.coding.measures import jpeg2000_psnr, psnr, rate_point_steps
from stereoviz.coding.pursuit import pursuit_steps
from stereoviz.coding.shapes import shapes_for
from stereoviz.progress import finish


def test_tiled_atoms_equal_their_formula_at_the_poles_the_seam_and_a_ragged_edge():
    shapes, rng = shapes_for(None, 45), np.random.default_rng(0)
    shape = np.repeat(np.arange(len(shapes)), 6)
    site = rng.integers(0, shapes.sites[shape])
    site[::6], site[1::6] = 0, shapes.sites - 1
    codes = np.column_stack([shape, site, rng.integers(0, shapes.turns[shape])])
    grid, basis = grid_of(45), Basis(shapes, codes)
    u, v = shapes.atoms(codes).coordinates_of(grid.rays)
    waves = np.where(shapes.ridge[shape, None], 2 - 4 * u * u, 1) * np.exp(-u * u - v * v)
    waves *= shapes.height[shape, None]
    assert np.abs((basis.matrix.toarray() - waves) / shapes.height[shape, None]).max() < 0.005
    waves -= np.average(waves, axis=1, weights=grid.area)[:, None]
    assert np.abs(basis.gram - (waves * grid.area) @ waves.T).max() < 0.005


def test_the_pursuit_finds_planted_atoms():
    shapes = shapes_for(None, 64)
    planted = np.array([[26, 0, 3], [29, 1200, 15], [34, 2500, 8], [38, 3000, 5]])
    grey = 128 + Basis(shapes, planted).image(np.array([500.0, -400, 300, -200]))
    assert finish(pursuit_steps(grey, 0.02)).codes[:4].tolist() == planted.tolist()


def test_a_stream_depends_on_neither_the_threads_nor_how_far_the_pursuit_went(right_pursuit, monkeypatch):
    expected = finish(encode_steps(right_pursuit, 0.02)).data
    monkeypatch.setattr(parallel, "_threads", parallel._threads)
    parallel.set_threads(1)
    alone = finish(encode_steps(finish(pursuit_steps(right_pursuit.grey, 0.02)), 0.02)).data
    parallel.shut_down()
    assert alone == expected


def test_files_fill_their_rate_and_quality_rises_past_jpeg_2000(right_pursuit):
    points = {bpp: finish(rate_point_steps(right_pursuit, bpp, "alone")) for bpp in (0.004, 0.02, 0.05)}
    for bpp, point in points.items():
        assert 0 <= bpp * 256 * 128 / 8 - len(point.encoded.data) < 4
    assert (
        points[0.004].psnr < points[0.02].psnr < jpeg2000_psnr(right_pursuit.grey, 0.05) < points[0.05].psnr
    )


@pytest.mark.parametrize("dictionary", [None, Dictionary.paper()], ids=["uniform", "learned"])
@pytest.mark.parametrize(("slope", "least"), [(0, 100), (7, 45)], ids=["blank", "ramp"])
def test_smooth_images_come_back_well(slope, least, dictionary):
    grey = np.full((33, 66), 20.0) + slope * np.arange(33)[:, None]
    assert finish(rate_point_steps(finish(pursuit_steps(grey, 1, dictionary)), 1, "alone")).psnr > least


def test_masked_parts_are_filled_smoothly_and_the_rest_is_kept(room):
    valid = np.ones((64, 128), bool)
    valid[40:, 20:90] = False
    whole, filled = (working_grey(image, 64) for image in (room.left.image, room.left.image.masked(valid)))
    assert np.array_equal(filled[:38], whole[:38])
    roughness = [np.abs(np.diff(each[44:60, 30:80])).mean() for each in (filled, whole)]
    assert roughness[0] < roughness[1] / 4


def test_psnr_weighs_pixels_by_their_area():
    cap = np.zeros((60, 120))
    cap[:20] = 255  # North of 30° lies a quarter of the sphere.
    assert psnr(cap, np.zeros_like(cap)) == pytest.approx(10 * np.log10(4))
