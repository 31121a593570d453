from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import stereoviz as sv
from benchmarks.scenes.hard_scenes import RIG, SCENE, SKY
from stereoviz.cli.app import run
from stereoviz.io.results.pose import write_pose
from stereoviz.matching.probe import probe
from stereoviz.sphere.image import values_at
from tests.pose.scenes import posed_scene


@pytest.mark.parametrize(("kind", "label"), [("along-wind", SKY), ("tripod, sliding", RIG)])
def test_clouds_and_a_tripod_are_matched_only_without_the_mask(kind, label):
    pair, labels = posed_scene(kind)
    masked, unmasked = (
        values_at(labels, sv.match(each, rows=192).left.ray)
        for each in (pair, replace(pair, auto_mask=False))
    )
    assert np.mean(masked == label) < 0.005 < np.mean(unmasked == label)
    assert np.sum(masked == SCENE) > 0.7 * np.sum(unmasked == SCENE)


def test_the_sky_is_infinitely_far_and_the_rig_has_no_depth():
    for kind, label, marked in (("along-wind", SKY, np.isposinf), ("tripod, sliding", RIG, np.isnan)):
        pair, labels = posed_scene(kind)
        depth = sv.estimate_depth(pair, rows=128)
        shown = values_at(labels, depth.rays)
        assert marked(depth.range[shown == label]).mean() > 0.85
        assert marked(depth.range[shown == SCENE]).mean() < 0.25
        # What the rig hides from the other camera is not filled in with the rig's zero disparity.
        assert label == SKY or not np.isinf(depth.range).any()


def test_a_white_ceiling_is_not_sky():
    assert sv.auto_mask(posed_scene("white room")[0]).empty


def test_the_probe_names_the_sky():
    pair, up = posed_scene("along-wind")[0], np.array([0.0, -1, 0])
    attempts = probe(pair, sv.Dictionary.default(), sv.MatchSettings(rows=192), up)
    assert [each.search[-1].name for each in attempts] == ["sky", "sky"]


def test_the_commands_write_the_mask_and_switch_it_off(tmp_path, monkeypatch, capsys):
    pair, labels = posed_scene("along-wind")
    monkeypatch.chdir(tmp_path)
    for name, view in (("l.png", pair.left), ("r.png", pair.right), ("mine.png", pair.left)):
        Image.fromarray(view.image.colour).save(name)
    write_pose(tmp_path / "pose.json", pair.pose)
    inputs = ["l.png", "r.png", "--pose", "pose.json"]
    assert run(["mask", *inputs, "-o", "mine.png"]) == 2
    assert run(["mask", *inputs, "-o", "mask.png"]) == 0
    assert "Found the sky" in capsys.readouterr().out
    assert np.mean((np.array(Image.open("mask.png")) == 0) == (labels == SKY)) > 0.98
    assert run(["depth", *inputs, "--rows", "64", "--fill", "--no-auto-mask", "-o", "depth.npy"]) == 0
    assert np.isfinite(np.load("depth.npy")[:10]).mean() > 0.5
