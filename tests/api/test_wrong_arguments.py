"""Slips in a call to `sv.` end in an `InputError` that says what to give."""

import shutil

import numpy as np
import pytest

import stereoviz as sv

ATOM = sv.Atom.at(0, 0, 0, 10, 5)


@pytest.fixture(scope="module")
def patches(room):
    return sv.sample_patches(room, 4)


def test_mvmp_takes_a_dictionary_by_name(patches):
    named, given = sv.mvmp(patches, "paper"), sv.mvmp(patches, sv.Dictionary.paper())
    assert np.array_equal(named.left.coefficient, given.left.coefficient)
    assert not np.array_equal(named.left.coefficient, sv.mvmp(patches).left.coefficient)


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        (lambda pair, patches: sv.mvmp(patches.left), "sample_patches"),
        (lambda pair, patches: sv.mvmp(patches[0]), "single one"),
        (lambda pair, patches: sv.mvmp(patches, variances=(1, 2, 3)), "Variances"),
        (lambda pair, patches: sv.learn([pair], variances=(1, 2, 3)), "Variances"),
        (lambda pair, patches: sv.learn([pair], output=3), "path of a file"),
        (lambda pair, patches: sv.match("left.png", "right.png"), "open_pair"),
        (lambda pair, patches: sv.match(pair, rho=[1, 3]), "a number from 0 to 100"),
        (lambda pair, patches: sv.estimate_pose("left.png"), "open_pair"),
        (lambda pair, patches: sv.epipolar_distance(ATOM, ATOM, (pair.pose.R, pair.pose.t)), "Pose"),
        (lambda pair, patches: sv.Atom.at(30, 45, 0, 10, 5), "radians"),
        (lambda pair, patches: sv.Atom.at([0, 1], [0, 1, 1], 0, 10, 5), "one shape"),
        (lambda pair, patches: sv.Dictionary.log_spaced(2.5), "whole number"),
        (lambda pair, patches: sv.open_pair("x" * 300, "right.png"), "Check its name"),
    ],
)
def test_a_slip_is_named(call, remedy, room, patches):
    with pytest.raises(sv.InputError, match=remedy):
        call(room, patches)


def test_a_name_may_start_with_a_tilde(room_files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(room_files / "left.png", "~left.png")
    assert sv.open_pair("~left.png", room_files / "right.png").left.path.name == "~left.png"
