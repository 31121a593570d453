import time
from itertools import count

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from stereoviz.geometry.pose import Pose
from stereoviz.geometry.rays import angle_between
from stereoviz.matching.match import patches_of
from stereoviz.matching.pairs import Verdict
from stereoviz.progress import Progress
from stereoviz.pursuit.mvmp import mvmp
from stereoviz.workspace.editing.addition import click_to_add
from stereoviz.workspace.inputs.images import posed_image_pair
from stereoviz.workspace.inspector.inspection import Inspection, inspection_target
from stereoviz.workspace.inspector.probe import Probe
from stereoviz.workspace.matching.display import shown_correspondences
from stereoviz.workspace.matching.selection import select
from tests.gui.hands import face, screen_position
from tests.workspace.helpers import show_image_pair


def click_spot(hands, side, ray):
    spheres = hands.window.canvas.spheres
    face(spheres, ray if side == "left" else ray @ posed_image_pair(hands.state).pose.R)
    hands.click_on(spheres, screen_position(spheres, side, ray).toPoint())
    assert hands.state[Probe].ray is not None and not hands.state[Inspection].close_ups
    hands.wait(lambda: hands.state[Inspection].placement)
    assert angle_between(hands.state[Probe].ray, ray) < 0.05


def test_a_correspondence_is_explained_from_its_atoms_to_its_checks(matched, settle):
    hands, inspector = matched, matched.window.docks["Inspector"].widget()
    hands.click("Show me one")
    settle()
    target, results = inspection_target(hands.state), shown_correspondences(hands.state).match
    correspondence, patches = (
        target.correspondence,
        patches_of(target.image_pair, target.correspondences.origin[[target.row]]),
    )
    assert (
        angle_between(correspondence.left.ray, correspondence.origin.left_frame[:, 2])
        < 3.6 * correspondence.origin.pitch
    )
    coded = mvmp(patches, target.dictionary)
    assert coded.left.ray[0, 0] == pytest.approx(correspondence.left.ray)
    assert f"{coded.energy.fidelity[0]:.2f}" in hands.read(inspector)
    assert [tile.marked for tile in inspector.atoms.figure.tiles[1]] == [False, True, False, False]

    hands.click_on(inspector.atoms.figure.tiles[0][2])
    assert "chosen at step 1" in hands.read(inspector) and "lost on" in hands.read(inspector)
    page, left_over = inspector.pursuit, inspector.pursuit.grid.tiles[0][2].image
    hands.press("]")
    assert page.grid.tiles[0][0].image == left_over
    share = (coded.left_residual**2).sum() / (patches.left**2).sum()
    assert page.grid.tiles[0][2].tag == f"{share:.0%}"
    for _ in range(3):
        hands.press("[")
    assert "This step chose your correspondence" in hands.read(inspector)
    winner = page.grid.tiles[1][1].image
    hands.click_on(page.lines[1])
    assert page.grid.tiles[1][1].image != winner

    QTest.keyClick(page.slider, Qt.Key.Key_Home)
    assert "ρ = 0\n" in hands.read(inspector) and page.lines[0].terms["epipolar"].text() == "+0.00"
    assert not hands.window.workspace.busy and shown_correspondences(hands.state).match is results

    hands.press("X")
    still, flickering = inspector.checks.windows
    assert flickering.isVisible() and flickering.image == still.image
    hands.wait(lambda: flickering.image != still.image)
    hands.click("Flicker")
    assert flickering.tag == "Right, aligned"
    plot = inspector.checks.plot
    assert all(name in hands.read(plot) for name in ("atom", "refined", "elsewhere"))
    refined, second_best = plot.chart.plots[0].dots.getData()[1]
    assert refined > max(0.7, second_best)
    checks = hands.read(inspector)
    assert (
        checks.index("✓ Matching cost") < checks.index("✓ Left-right error") < checks.index("✓ Aligned NCC")
    )
    assert "°\nno limit" in checks

    hands.click("Guided")
    guided = shown_correspondences(hands.state).correspondences
    row = int(np.flatnonzero((guided.verdict == Verdict.POOR_ALIGNMENT) & (abs(guided.ncc - 0.7) < 0.1))[0])
    select(hands.window.workspace, row)
    assert still.image.isNull() and not plot.chart.isVisible()
    settle()
    assert f"NCC of only {guided.ncc[row]:.3f}, and need 0.900." in hands.read(inspector)

    click_to_add(hands.window.workspace, "left", correspondence.left.ray)
    settle()
    assert "Added by hand" in hands.read(inspector) and "✓ Aligned NCC" in hands.read(inspector)
    hands.click("Pursuit")
    assert "MVMP did not choose this correspondence." in hands.read(inspector) and not page.slider.isVisible()
    select(hands.window.workspace, target.row)
    settle()
    hands.click("Checks")
    assert "A correspondence that you added marks this point." in hands.read(inspector)


def test_the_probe_answers_on_both_spheres_while_other_jobs_run(matched, settle, room):
    hands, workspace = matched, matched.window.workspace
    inspector, correspondences = (
        hands.window.docks["Inspector"].widget(),
        shown_correspondences(hands.state).correspondences,
    )
    workspace.start("long", "Long", lambda: (Progress(0, "Long", time.sleep(0.02)) for _ in count()))
    workspace.start("paused", "Paused", lambda: (Progress(0, "Paused", 1) for _ in count()), allowed=0)
    hands.press("B")
    for side, atoms in (("left", correspondences.left), ("right", correspondences.right)):
        for ray in atoms.ray[np.argsort(-correspondences.ncc)[:5]]:
            click_spot(hands, side, ray)
            if hands.state[Probe].attempt.verified:
                break
        assert "Verified" in hands.read(inspector) and len(hands.window.canvas.spheres.scene.markers) == 2
        assert "left-right" in [check.name for check in hands.state[Inspection].placement]
    hands.click("Atom 3")
    assert inspection_target(hands.state).row == 2
    click_spot(hands, "right", room.pose.right_epipole)
    assert "No correspondence here: near epipole" in hands.read(inspector)
    assert "must be at least 8.0 px away" in hands.read(inspector)
    assert shown_correspondences(hands.state).correspondences is correspondences
    workspace.cancel("long", "paused")

    show_image_pair(workspace, room.with_pose(Pose(room.pose.R, np.zeros(3))))
    assert inspection_target(hands.state) is None
    settle()
    click_spot(hands, "left", correspondences.left.ray[correspondences.ncc.argmax()])
    hands.click("Checks")
    assert "no epipolar circle to search" in hands.read(inspector)
    hands.press("Esc")
    assert inspection_target(hands.state) is None and not hands.window.canvas.spheres.scene.markers
