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
from stereoviz.workspace.adding import click_to_add
from stereoviz.workspace.inspection import Inspection, subject_of
from stereoviz.workspace.opening import posed_pair, show_pair
from stereoviz.workspace.probing import Probe
from stereoviz.workspace.selection import select
from stereoviz.workspace.showing import shown_pairs


def press(hands, key):
    hands.window.activateWindow()
    hands.wait(hands.window.isActiveWindow)
    QTest.keyClick(hands.window.windowHandle(), key)


def click_spot(hands, side, ray):
    spheres = hands.window.stage.spheres
    spheres.reset_view(ray if side == "left" else ray @ posed_pair(hands.state).pose.R)
    hands.click_on(spheres, spheres.screen_position(side, ray).toPoint())
    assert hands.state[Probe].ray is not None and not hands.state[Inspection].close_ups
    hands.wait(lambda: hands.state[Inspection].checks)
    assert angle_between(hands.state[Probe].ray, ray) < 0.05


def test_a_pair_is_explained_from_its_atoms_to_its_checks(matched, settle):
    hands, inspector = matched, matched.window.docks["Pair"].widget()
    hands.click("Show me one")
    settle()
    subject, results = subject_of(hands.state), shown_pairs(hands.state).match
    pair, patches = subject.pair, patches_of(subject.photographs, subject.pairs.origin[[subject.row]])
    assert angle_between(pair.left.ray, pair.origin.left_frame[:, 2]) < 3.6 * pair.origin.pitch
    coded = mvmp(patches, subject.dictionary)
    assert coded.left.ray[0, 0] == pytest.approx(pair.left.ray)
    assert f"{coded.energy.fidelity[0]:.2f}" in hands.read(inspector)
    assert [tile.marked for tile in inspector.atoms.figure.tiles[1]] == [False, True, False, False]

    hands.click_on(inspector.atoms.figure.tiles[0][2])
    assert "chosen at step 1" in hands.read(inspector) and "lost on" in hands.read(inspector)
    page, left_over = inspector.pursuit, inspector.pursuit.grid.tiles[0][2].image
    press(hands, Qt.Key.Key_BracketRight)
    assert page.grid.tiles[0][0].image == left_over
    share = (coded.left_residual**2).sum() / (patches.left**2).sum()
    assert page.grid.tiles[0][2].tag == f"{share:.0%}"
    for _ in range(3):
        press(hands, Qt.Key.Key_BracketLeft)
    assert "This step chose your pair" in hands.read(inspector)
    winner = page.grid.tiles[1][1].image
    hands.click_on(page.lines[1])
    assert page.grid.tiles[1][1].image != winner

    QTest.keyClick(page.slider, Qt.Key.Key_Home)
    assert "ρ = 0\n" in hands.read(inspector) and page.lines[0].terms["epipolar"].text() == "+0.00"
    assert not hands.window.workspace.busy and shown_pairs(hands.state).match is results

    press(hands, Qt.Key.Key_X)
    still, flickering = inspector.checks.windows
    assert flickering.isVisible() and flickering.image == still.image
    hands.wait(lambda: flickering.image != still.image)
    hands.click("Flicker")
    assert flickering.tag == "Right, aligned"
    marks = inspector.checks.plot.marks
    assert set(marks) == {"MVMP", "refined", "runner-up"} and marks["refined"][1] > 0.7

    hands.click("Guided")
    guided = shown_pairs(hands.state).pairs
    row = int(np.flatnonzero((guided.verdict == Verdict.POOR_ALIGNMENT) & (abs(guided.ncc - 0.7) < 0.1))[0])
    select(hands.window.workspace, row)
    assert still.image.isNull() and not inspector.checks.plot.marks
    settle()
    assert f"(NCC) of only {guided.ncc[row]:.3f}, and need 0.900." in hands.read(inspector)

    click_to_add(hands.window.workspace, "left", pair.left.ray)
    settle()
    assert "Added by hand" in hands.read(inspector) and "✓ Likeness" in hands.read(inspector)
    hands.click("Pursuit")
    assert "No pursuit chose this pair." in hands.read(inspector) and not page.slider.isVisible()
    select(hands.window.workspace, subject.row)
    settle()
    hands.click("Checks")
    assert "A pair that you added marks this point." in hands.read(inspector)


def test_the_probe_answers_on_both_spheres_while_other_jobs_run(matched, settle, room):
    hands, workspace = matched, matched.window.workspace
    inspector, pairs = hands.window.docks["Pair"].widget(), shown_pairs(hands.state).pairs
    workspace.start("long", "Long", lambda: (Progress(0, "Long", time.sleep(0.02)) for _ in count()))
    workspace.start("paused", "Paused", lambda: (Progress(0, "Paused", 1) for _ in count()), allowed=0)
    press(hands, Qt.Key.Key_B)
    for side, atoms in (("left", pairs.left), ("right", pairs.right)):
        for ray in atoms.ray[np.argsort(-pairs.ncc)[:5]]:
            click_spot(hands, side, ray)
            if hands.state[Probe].attempt.verified:
                break
        assert "Verified" in hands.read(inspector) and len(hands.window.stage.spheres.scene.markers) == 2
    hands.click("Pair 3")
    assert subject_of(hands.state).row == 2
    click_spot(hands, "right", room.pose.right_epipole)
    assert "No pair here: beside an epipole" in hands.read(inspector)
    assert "must be 8.0 px away" in hands.read(inspector)
    assert shown_pairs(hands.state).pairs is pairs
    workspace.cancel("long", "paused")

    show_pair(workspace, room.with_pose(Pose(room.pose.R, np.zeros(3))))
    assert subject_of(hands.state) is None
    settle()
    click_spot(hands, "left", pairs.left.ray[pairs.ncc.argmax()])
    hands.click("Checks")
    assert "no circle to search" in hands.read(inspector)
    press(hands, Qt.Key.Key_Escape)
    assert subject_of(hands.state) is None and not hands.window.stage.spheres.scene.markers
