import cv2
import numpy as np
import pytest

from stereoviz.geometry.cameras import Equirectangular, pixel_rays
from stereoviz.geometry.rays import ray_from_plane
from stereoviz.sphere.ground_truth import ground_truth_error
from stereoviz.sphere.image import SphereImage
from stereoviz.workspace.approximation.state import show_approximation, shown_mode
from stereoviz.workspace.export.figures import write_sized
from stereoviz.workspace.inspector.close_ups import sample_panorama
from stereoviz.workspace.inspector.inspection import Inspection, enlarge, inspection_target, is_enlarged
from stereoviz.workspace.inspector.strip import energy_shares, strip_figure
from stereoviz.workspace.matching.display import shown_correspondences
from stereoviz.workspace.matching.examples import corner_strength
from stereoviz.workspace.matching.selection import select_clear_correspondence, selected_index

PIXELS = 64


def rays_of(viewport, outline):
    return ray_from_plane(*((outline.reshape(-1, 2) - 0.5) * viewport.width).T) @ viewport.frame.T


def resemblance(patch, photo):
    """The correlation of a drawn patch with the fine detail of a photograph."""
    grey = photo.mean(axis=-1)
    detail, inside = (
        cv2.GaussianBlur(grey, (0, 0), 2) - cv2.GaussianBlur(grey, (0, 0), 7),
        patch[..., 3] == 255,
    )
    return np.corrcoef(patch[inside, 0], detail[inside])[0, 1]


def test_examples_are_drawn_as_photographed_and_q_lands_on_the_same_points(
    matched, run_until, room, tmp_path
):
    chosen, drawn, as_coded, grid_errors, corner_errors = set(), [], [], [], []
    for _ in range(5):
        select_clear_correspondence(matched)
        run_until()
        chosen.add(selected_index(matched.state))
        inspection, correspondence = (
            matched.state[Inspection],
            inspection_target(matched.state).correspondence,
        )
        steps, (left, right), pitch = (
            inspection.pursuits[1.0],
            inspection.patch_views,
            correspondence.origin.pitch,
        )
        photo, values = (
            sample_panorama(room.right.image.colour, right.viewport.rays(PIXELS)),
            steps[0].before[1],
        )
        drawn.append(resemblance(right.image(values, 1.5, PIXELS), photo))
        as_coded.append(resemblance(left.image(values, 1.5, PIXELS), photo))
        corner_errors.append(np.median(ground_truth_error(room, left.corner_rays, right.corner_rays)) / pitch)
        assert right.in_camera(steps[0].winner.right).alpha == pytest.approx(
            correspondence.right.alpha, rel=1e-4
        )
        sides = zip(inspection.close_ups, inspection.atom_pictures, strict=True)
        grids = [rays_of(close_up.viewport, picture.grid) for close_up, picture in sides]
        grid_errors.append(np.median(ground_truth_error(room, *grids)) / pitch)
        assert energy_shares(steps).sum(axis=0) == pytest.approx([1, 1], abs=1e-4)
        for picture in inspection.atom_pictures:
            visible, hidden = picture.globe.circle
            assert np.linalg.norm(visible - picture.globe.point, axis=1).min() < 0.02
            assert np.linalg.norm(visible - hidden, axis=1).min() > 0.3
    assert len(chosen) == 5
    assert np.mean(drawn) > max(0.8, np.mean(as_coded))
    assert np.median(corner_errors) < 0.5 and np.median(grid_errors) < 1

    write_sized(tmp_path / "strip.svg", lambda: strip_figure(matched.state), 170, 70)
    drawing = (tmp_path / "strip.svg").read_text(encoding="utf-8")
    assert drawing.count("<image") == 12 and f"residual: {energy_shares(steps)[-1, 1]:.0%}" in drawing


def test_the_enlarged_inspector_and_the_build_up_make_way_for_each_other(matched):
    enlarge(matched)
    show_approximation(matched, "build-up")
    assert not is_enlarged(matched.state) and shown_mode(matched.state) == "build-up"
    enlarge(matched)
    assert is_enlarged(matched.state) and shown_mode(matched.state) is None


def test_a_corner_counts_for_more_than_a_line_a_spot_or_a_fainter_corner(matched):
    correspondence = shown_correspondences(matched.state).correspondences[[0]]
    local = (
        pixel_rays(Equirectangular(1024, 512)) @ correspondence.left.frame[0] / correspondence.origin.pitch
    )
    x, y = local[..., 0], local[..., 1]

    def strength(bright, contrast=200):
        image = np.repeat(np.where(bright, 20 + contrast, 20).astype(np.uint8)[..., None], 3, axis=-1)
        return corner_strength(SphereImage(image), correspondence)[0]

    corner = strength((x > 0) & (y > 0))
    assert corner > 3 * max(
        strength(np.abs(x) < 1), strength(np.hypot(x, y) < 2), strength((x > 0) & (y > 0), 50)
    )
