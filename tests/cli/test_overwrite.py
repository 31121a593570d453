"""A command replaces its own earlier result, and a user's work only with --overwrite."""

import json
import shlex
import shutil
from functools import partial
from pathlib import Path

import pycolmap
import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from stereoviz.cli.app import run
from stereoviz.synthetic import lighting
from tests.mishaps import contents

PAIR = "room/views/00.png room/views/01.png"
MATCH = f"match {PAIR} --pose true-pose.json --rows 64"
SCENE = "scene --views 2 --rows 64"


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(
        shutil.copytree(Path(__file__).parents[1] / "released" / "version-1", tmp_path / "copy")
    )
    monkeypatch.setattr(lighting, "RenderSettings", partial(lighting.RenderSettings, 0.5, 2, 1, 32, 1))
    Path("thesis.tex").write_text("Years of work.")


def refused_until_asked(line, cause, capsys):
    before = contents(Path())
    assert run(line.split()) == 2
    said = capsys.readouterr().err
    assert cause in said and "--overwrite" in said and contents(Path()) == before
    assert run([*line.split(), "--overwrite"]) == 0
    assert contents(Path()) != before
    assert run(line.split()) == 0, "it is now the command's own earlier result"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{MATCH} -o edited.stereoviz", "holds edits and learning runs"),
        (f"{MATCH} -o thesis.tex", "thesis.tex would hold JSON"),
        (f"pose {PAIR} --method sift -o alone.png", "alone.png would hold JSON"),
        (f"learn {PAIR} --pose true-pose.json --iterations 1 --patches 4 -o thesis.tex", "would hold JSON"),
        ("export pairs.json --format csv -o alone.png", "alone.png would hold CSV"),
        ("export pairs.json --format ply -o edited.stereoviz", "would hold PLY"),
        ("export pairs.json --format pto -o guided.json", "would hold a Hugin project"),
        ("encode room/views/00.png --bpp 0.1 --rows 32 -o guided.json", "would hold a stream"),
        ("decode alone.svc -o thesis.tex", "would hold a PNG image"),
        ("decode alone.svc -o room/views/02.png", "not an earlier decoded one"),
    ],
)
def test_a_file_of_the_users_is_replaced_only_on_request(line, cause, capsys):
    refused_until_asked(line, cause, capsys)


def test_a_workspace_that_cannot_be_read_may_still_hold_work(capsys):
    Path("cut.stereoviz").write_bytes(Path("edited.stereoviz").read_bytes()[:-30])
    refused_until_asked(f"{MATCH} -o cut.stereoviz", "cannot be read", capsys)


@pytest.mark.parametrize("change", ["description", "mask", "no file"])
def test_scene_spares_a_data_set_that_is_not_its_own(change, capsys):
    path = Path("room/dataset.json")
    content = json.loads(path.read_bytes())
    if change == "description":
        del content["description"]
    content["views"][0] |= {"mask": "mine.png"} if change == "mask" else {}
    path.write_text(json.dumps(content))
    if change == "no file":
        path.unlink()
    refused_until_asked(f"{SCENE} -o room", "00.png" if change == "no file" else "dataset.json", capsys)


def test_scene_replaces_all_of_its_earlier_views_and_nothing_else():
    Path("room/views/77.png").write_text("mine")
    assert run(f"{SCENE} -o room".split()) == 0
    assert sorted(path.name[:2] for path in Path("room/views").iterdir()) == ["00", "00", "01", "01", "77"]


def test_another_programs_model_is_replaced_whole(capsys):
    assert run(shlex.split("export matched --format colmap -o model")) == 0
    assert "EQUIRECTANGULAR needs COLMAP 4.1 or later" in capsys.readouterr().out
    pycolmap.Reconstruction("model").write("model")
    refused_until_asked("export pairs.json --format colmap -o model", "did not write", capsys)
    assert pycolmap.Reconstruction("model").num_images() == 2


def test_matching_into_a_used_folder_leaves_no_stale_pairs_file():
    content = json.loads(Path("room/dataset.json").read_bytes()) | {"pairs": [[0, 1]]}
    Path("room/fewer.json").write_text(json.dumps(content))
    shutil.copy("pairs.json", "matched/pairs/chosen.json")
    Path("matched/pairs/2024-05.json").write_text("{}")
    assert run(shlex.split("match room/fewer.json --rows 64 -o matched")) == 0
    assert {path.stem for path in Path("matched/pairs").iterdir()} == {"00-01", "chosen", "2024-05"}


def test_a_cloud_that_another_program_saved_is_neither_replaced_nor_removed(capsys):
    match, cloud = "match room --rows 64 -o matched", Path("matched/dense.ply")
    cloud.write_text(cleaned := "ply\nformat ascii 1.0\ncomment VCGLIB generated\n")
    assert run(f"{match} --dense".split()) == 2
    assert "--overwrite" in capsys.readouterr().err and cloud.read_text() == cleaned
    assert run(f"{match} --dense --overwrite".split()) == 0
    assert b"comment stereoviz" in cloud.read_bytes()
    cloud.write_text(cleaned)
    assert run(match.split()) == 0 and cloud.read_text() == cleaned


def test_a_mask_that_was_edited_with_its_tags_kept_is_replaced_only_on_request(capsys):
    line, tags = f"mask {PAIR} --pose true-pose.json -o sky.png", PngInfo()
    assert run(line.split()) == 0
    with Image.open("sky.png") as image:
        for name, text in image.text.items():
            tags.add_text(name, text)
        image.paste(0, (10, 10, 30, 30))
        image.save("sky.png", pnginfo=tags)
    refused_until_asked(line, "has been edited", capsys)
