import json
import pickle
import shutil
import weakref
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import stereoviz as sv
from benchmarks.track_quality import worst_errors
from stereoviz.api.datasets import open_view, render_dataset_steps
from stereoviz.cli.app import run
from stereoviz.geometry.rays import angle_between
from stereoviz.io.results.tracks import pixels_of, read_tracks
from stereoviz.sphere.dataset import KEPT_VIEWS, ListedPair
from stereoviz.sphere.ground_truth import CORRECT_WITHIN, range_along


def hand_written(folder, count=3, own_images=False, **fields):
    names = [f"{n if own_images else 0}.png" for n in range(count)]
    Image.new("RGB", (16, 8)).save(folder / "0.png")
    for name in set(names) - {"0.png"}:
        shutil.copy(folder / "0.png", folder / name)
    views = [{"Image": f".\\{name}", "r": np.eye(3).tolist(), "T": [n, 0, 0]} for n, name in enumerate(names)]
    (folder / "set.json").write_text(json.dumps({"views": views, **fields}), "utf-8-sig")
    return folder / "set.json"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"pairs": [[1, 3]]}, "from 0 to 2"),
        ({"pairs": [[-1, 0]]}, "from 0 to 2"),
        ({"pairs": [[1, 1]]}, "with itself"),
        ({"pairs": [[True, 0]]}, "not a number"),
        ({"pairs": []}, "is empty"),
        ({"views": [{"image": "0.png"}, {"image": "gone.png"}]}, r"gone.png of views\[1\] is not there"),
        ({"views": [{"image": "0.png", "t": [0, 0, 0]}] * 2}, r"views\[0\].R is missing"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(tmp_path, fields, cause):
    with pytest.raises(sv.InputError, match=cause):
        sv.open_dataset(hand_written(tmp_path, **fields))


def test_a_repeated_pair_is_used_once(tmp_path):
    with pytest.warns(UserWarning, match="repeats 1"):
        dataset = sv.open_dataset(hand_written(tmp_path, pairs=[[2, 0], [0, 2]]))
    assert dataset.listed == ((2, 0),)
    assert dataset.pairs[0].pose.t.tolist() == [-2, 0, 0]


def test_thousands_of_views_pair_with_neighbours_and_few_stay_loaded(tmp_path):
    alive, most = weakref.WeakSet(), 0

    def counted(files):
        alive.add(view := open_view(files))
        return view

    dataset = sv.open_dataset(hand_written(tmp_path, 2000, own_images=True))
    assert len(pickle.dumps(ListedPair(dataset, 7))) < 3000
    assert len(dataset.listed) < 3 * 2000
    for pair in replace(dataset, open_view=counted).pairs:
        assert pair.pose.baseline <= 4
        most = max(most, len(alive))
    assert 2 <= most <= KEPT_VIEWS + 2


def test_a_stopped_scene_leaves_nothing(tmp_path):
    job = render_dataset_steps(tmp_path / "new", 2, 64)
    next(job)
    job.close()
    assert not list(tmp_path.iterdir())


def test_the_stand_ins_tracks_are_true(dataset_file, tmp_path):
    assert run(["match", str(dataset_file), "-o", str(tmp_path), "--rows", "192"]) == 0
    dataset, found = sv.open_dataset(dataset_file), read_tracks(tmp_path / "tracks.json")
    assert tuple(found.pairs) == dataset.listed and all(path.is_file() for path in found.pairs.values())
    long = found.tracks.where(found.tracks.length > 2)
    assert len(long) > 300
    assert np.mean(worst_errors(dataset, long) < CORRECT_WITHIN) >= 0.98
    first, pose = long.view == 0, dataset.camera_from_world[0]
    seen = long.point[long.track[first]] @ pose.R.T + pose.t
    assert angle_between(seen, long.ray[first]).max() < CORRECT_WITHIN
    ratios = np.linalg.norm(seen, axis=1) / range_along(dataset.views[0].ranges, long.ray[first])
    assert np.median(np.abs(ratios - 1)) < 0.05
    written = json.loads((tmp_path / "tracks.json").read_text())["tracks"][0]["observations"][0]
    assert np.allclose(written["pixel"], pixels_of(found.tracks, found.views)[0], atol=2e-3)


def test_a_folder_is_joined_in_one_frame_without_its_useless_files(dataset_file, tmp_path, capsys):
    truth = sv.open_dataset(dataset_file)
    for files, name in zip(truth.files, ("v2.png", "V9.png", "v10.png"), strict=True):
        shutil.copy(files.image, tmp_path / name)
    (tmp_path / "v11.png").write_bytes(truth.files[0].image.read_bytes()[:5000])
    Image.new("RGB", (8, 8)).save(tmp_path / "square.png")
    assert run(["match", str(tmp_path), "-o", str(tmp_path / "out"), "--rows", "192"]) == 0
    said = capsys.readouterr().err
    assert "square.png is 8×8" in said and "v11.png is truncated" in said
    found = read_tracks(tmp_path / "out" / "tracks.json")
    assert [view.image.name for view in found.views] == ["v2.png", "V9.png", "v10.png", "v11.png"]
    assert found.unit == "baselines" and found.views[3].camera_from_world is None
    place = found.views[2].camera_from_world.centre * truth.given_pose(0, 1).baseline
    assert np.allclose(place, truth.given_pose(0, 2).centre, atol=0.015)


def test_learning_takes_a_data_set(dataset_file, tmp_path):
    dataset = sv.open_dataset(dataset_file.parent)
    assert len(sv.sample_patches(dataset, 30)) == 30
    assert run(["learn", str(dataset_file), "-o", str(tmp_path / "d.json"), "--iterations", "1"]) == 0
    (step,) = sv.learn(dataset, iterations=1)
    assert np.allclose(json.loads((tmp_path / "d.json").read_text())["left"], step.dictionary.left)
