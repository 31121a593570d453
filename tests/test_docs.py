"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from PIL import Image

import stereoviz as sv
from stereoviz.cli.app import run
from stereoviz.cli.routing import opens_window

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RELEASED_EXAMPLES = ROOT / "tests" / "released" / "manual.md"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def pages_with(language):
    return pytest.mark.parametrize(
        "page",
        [page for page in [*PAGES, RELEASED_EXAMPLES] if blocks(page, language)],
        ids=lambda page: page.name,
    )


@pytest.fixture
def photographs(room, room_files, tmp_path, monkeypatch):
    """The working folder holds the files that most examples name."""
    for name, view in (("left", room.left), ("right", room.right)):
        Image.fromarray(view.image.colour).save(tmp_path / f"{name}.jpg", quality=95)
    shutil.copy(room_files / "pose.json", tmp_path)
    monkeypatch.chdir(tmp_path)


@pages_with("python")
def test_python_examples_run(page, photographs):
    names = {"sv": sv}
    for block in blocks(page, "python"):
        exec(compile(block, page, "exec"), names)


@pages_with("sh")
def test_commands_run_or_at_least_have_those_options(page, photographs, capsys):
    lines = [shlex.split(line, comments=True) for block in blocks(page, "sh") for line in block.splitlines()]
    for arguments in [words[1:] for words in lines if words[:1] == ["stereoviz"] and len(words) > 2]:
        output = arguments[arguments.index("-o") + 1] if "-o" in arguments else None
        inputs = [Path(word) for word in arguments if word != output and Path(word).suffix[1:].isalpha()]
        # The others need a display, a cluster, a camera's own files, or minutes.
        runs = inputs and all(map(Path.is_file, inputs)) and not opens_window(arguments)
        runs = runs and not {"--lens", "--scheduler"} & {*arguments}
        assert run(arguments if runs else [*arguments, "--help"]) == 0, capsys.readouterr().err
        assert not runs or Path(output).exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_every_public_name_is_documented():
    manual = (ROOT / "docs" / "python.md").read_text("utf-8")
    assert [name for name in sv.__all__ if not re.search(rf"[`.]{name}\b", manual)] == []
