import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import stereoviz as sv
from stereoviz.cli.app import run
from stereoviz.coding.grid import working_grey
from stereoviz.coding.metrics import psnr

SIDE_INFORMATION = "--reference left.sv --pose pose.json"


@pytest.fixture(scope="module")
def streams(room_files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("streams")
    shutil.copytree(room_files, folder, dirs_exist_ok=True)
    (folder / "wrong-pose.json").write_text(
        json.dumps({"R": np.diag([-1, -1, 1]).tolist(), "t": [0.3, 0, 0]})
    )
    Image.new("L", (90, 60)).save(folder / "flat.png")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for line in (
            "left.png --bpp 0.6 -o left.sv",
            "right.png --bpp 0.15 -o alone.sv --dictionary paper",
            "right.png --bpp 0.15 -o depth.sv --role side",
            "right.png --bpp 0.15 -o coset.sv --role SIDE --scheme coset --dictionary uniform",
        ):
            assert run(["encode", *line.split(), "--rows", "64"]) == 0
    (folder / "cut.sv").write_bytes((folder / "left.sv").read_bytes()[:-1])
    (folder / "empty.sv").touch()
    return folder


@pytest.fixture(autouse=True)
def folder(streams, tmp_path, monkeypatch, capsys):
    shutil.copytree(streams, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    capsys.readouterr()


def test_files_fit_their_rate_and_the_reference_helps(room, capsys):
    quality = {}
    for name, more in (
        ("alone", "--dictionary paper"),
        ("depth", SIDE_INFORMATION),
        ("coset", SIDE_INFORMATION),
    ):
        assert 148 < Path(f"{name}.sv").stat().st_size <= 0.15 * 128 * 64 / 8
        assert run(f"decode {name}.sv {more} -o {name}.png".split()) == 0
        with Image.open(f"{name}.png") as image:
            assert (image.format, image.mode, image.size) == ("PNG", "L", (128, 64))
            quality[name] = psnr(working_grey(room.right.image, 64), np.asarray(image))
    assert quality["depth"] > quality["alone"] + 1.5 > 23
    assert capsys.readouterr().err == ""


def test_python_gives_what_the_commands_do(room):
    data = sv.encode("right.png", 0.15, role="side", rows=64)
    assert data == Path("depth.sv").read_bytes()
    assert run(f"decode depth.sv {SIDE_INFORMATION} -o out.png".split()) == 0
    decoded = sv.decode(data, "left.sv", room.pose)
    with Image.open("out.png") as image:
        assert np.array_equal(decoded.image, image)
    with pytest.raises(sv.InputError, match="The reference: The stream is damaged"):
        sv.decode(data, data[:-1], room.pose)


@pytest.mark.parametrize(
    ("line", "warning"),
    [
        ("depth.sv --reference left.sv --pose wrong-pose.json", "decoded alone"),
        (f"left.sv {SIDE_INFORMATION}", "no reference or pose is used"),
    ],
)
def test_warnings_come_with_an_image(line, warning, capsys):
    assert run(f"decode {line} -q -o out.png".split()) == 0
    assert warning in capsys.readouterr().err
    assert Path("out.png").exists()


def test_a_transparent_part_is_inpainted_with_a_notice(capsys):
    with Image.open("left.png") as image:
        pixels = np.array(image.convert("RGBA"))
    pixels[128:, :, 3] = 0
    Image.fromarray(pixels).save("half.png")
    assert run(["encode", "half.png", "--bpp", "0.1", "--rows", "32", "-o", "half.sv"]) == 0
    assert "leaves 50% of the sphere blank" in capsys.readouterr().err
    assert abs(sv.decode("half.sv").image[16:].mean() - pixels[:128, :, :3].mean()) < 40


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("decode coset.sv --reference left.sv --pose wrong-pose.json", 3, "coset.sv: The reference and pose"),
        ("decode depth.sv", 2, "Give --reference and --pose"),
        ("decode depth.sv --reference left.sv", 2, "Give --pose"),
        ("decode depth.sv --reference coset.sv --pose pose.json", 2, "coset.sv is a side stream"),
        (
            "decode depth.sv --reference left.png --pose pose.json",
            2,
            "left.png: It is not a stereoviz stream",
        ),
        ("decode depth.sv --reference cut.sv --pose pose.json", 2, "cut.sv: The stream is damaged"),
        ("decode empty.sv", 2, "empty.sv: It is not a stereoviz stream"),
        ("decode absent.sv", 2, "absent.sv does not exist"),
        ("decode alone.sv", 2, "alone.sv: The stream needs the dictionary"),
        ("decode alone.sv --dictionary log-spaced", 2, "but the one given is"),
        ("decode left.sv -o out.jpg", 2, "End its name in .png"),
        ("encode flat.png --bpp 0.1", 2, "flat.png is 90×60, not 2:1. The coder takes"),
        ("encode left.png --bpp 0.001", 2, "from 0.004 to 1"),
        ("encode left.png --bpp nan", 2, "from 0.004 to 1"),
        ("encode left.png --bpp 0.3 --rows 256", 2, "from 0.001 to 0.25"),
        ("encode left.png --bpp 0.1 --rows 512", 2, "from 32 to 256"),
        ("encode left.png --bpp 0.1 --scheme coset", 2, "Give the role 'side' too"),
        ("encode left.png --bpp 0.1 -o left.png", 2, "one of the inputs"),
        ("encode left.png --bpp 0.1 -o right.png", 2, "right.png would hold a stream"),
    ],
)
def test_an_error_names_its_cause_and_writes_nothing(line, code, message, capsys):
    command, *rest = line.split()
    before = set(Path().iterdir())
    assert run([command, "-o", "out.png" if command == "decode" else "out.sv", *rest]) == code
    assert message in capsys.readouterr().err
    assert set(Path().iterdir()) == before
