import numpy as np
import pytest

from stereoviz import parallel
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.coding.atom_matrix import AtomMatrix
from stereoviz.coding.encoder import encode_steps
from stereoviz.coding.grid import pixel_grid, working_grey
from stereoviz.coding.metrics import jpeg2000_psnr, psnr, rate_point_steps
from stereoviz.coding.pursuit import pursuit_steps
from stereoviz.coding.shapes import shapes_for
from stereoviz.progress import finish


def test_tiled_atoms_equal_their_formula_at_the_poles_the_seam_and_a_partial_tile():
    shapes, rng = shapes_for(None, 45), np.random.default_rng(0)
    shape = np.repeat(np.arange(len(shapes)), 6)
    position = rng.integers(0, shapes.position_count[shape])
    position[::6], position[1::6] = 0, shapes.position_count - 1
    indices = np.column_stack([shape, position, rng.integers(0, shapes.orientation_count[shape])])
    grid, matrix = pixel_grid(45), AtomMatrix(shapes, indices)
    u, v = shapes.atoms(indices).coordinates_of(grid.rays)
    atoms = np.where(shapes.is_ridge[shape, None], 2 - 4 * u * u, 1) * np.exp(-u * u - v * v)
    atoms *= shapes.amplitude[shape, None]
    assert np.abs((matrix.matrix.toarray() - atoms) / shapes.amplitude[shape, None]).max() < 0.005
    atoms -= np.average(atoms, axis=1, weights=grid.area)[:, None]
    assert np.abs(matrix.gram - (atoms * grid.area) @ atoms.T).max() < 0.005


def test_the_pursuit_finds_planted_atoms():
    shapes = shapes_for(None, 64)
    planted = np.array([[26, 0, 3], [29, 1200, 15], [34, 2500, 8], [38, 3000, 5]])
    grey = 128 + AtomMatrix(shapes, planted).synthesise(np.array([500.0, -400, 300, -200]))
    assert finish(pursuit_steps(grey, 0.02)).indices[:4].tolist() == planted.tolist()


def test_a_stream_depends_on_neither_the_threads_nor_how_far_the_pursuit_went(right_pursuit, monkeypatch):
    expected = finish(encode_steps(right_pursuit, 0.02)).data
    monkeypatch.setattr(parallel, "_threads", parallel._threads)
    parallel.set_threads(1)
    serial = finish(encode_steps(finish(pursuit_steps(right_pursuit.grey, 0.02)), 0.02)).data
    parallel.shut_down()
    assert serial == expected


def test_files_fill_their_rate_and_psnr_rises_past_jpeg_2000(right_pursuit):
    points = {bpp: finish(rate_point_steps(right_pursuit, bpp, "alone")) for bpp in (0.004, 0.02, 0.05)}
    for bpp, point in points.items():
        assert 0 <= bpp * 256 * 128 / 8 - len(point.encoded.data) < 4
    assert (
        points[0.004].psnr < points[0.02].psnr < jpeg2000_psnr(right_pursuit.grey, 0.05) < points[0.05].psnr
    )


@pytest.mark.parametrize("dictionary", [None, Dictionary.paper()], ids=["uniform", "learned"])
@pytest.mark.parametrize(("gradient", "min_psnr"), [(0, 100), (7, 45)], ids=["blank", "ramp"])
def test_smooth_images_are_reconstructed_accurately(gradient, min_psnr, dictionary):
    grey = np.full((33, 66), 20.0) + gradient * np.arange(33)[:, None]
    assert finish(rate_point_steps(finish(pursuit_steps(grey, 1, dictionary)), 1, "alone")).psnr > min_psnr


def test_masked_parts_are_inpainted_smoothly_and_the_rest_is_kept(room):
    valid = np.ones((64, 128), bool)
    valid[40:, 20:90] = False
    original, inpainted = (
        working_grey(image, 64) for image in (room.left.image, room.left.image.masked(valid))
    )
    assert np.array_equal(inpainted[:38], original[:38])
    roughness = [np.abs(np.diff(each[44:60, 30:80])).mean() for each in (inpainted, original)]
    assert roughness[0] < roughness[1] / 4


def test_psnr_weighs_pixels_by_their_area():
    cap = np.zeros((60, 120))
    cap[:20] = 255  # North of 30° lies a quarter of the sphere.
    assert psnr(cap, np.zeros_like(cap)) == pytest.approx(10 * np.log10(4))
