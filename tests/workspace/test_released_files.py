"""A workspace that the first release saved opens whole, and its learning run continues."""

import io
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from stereoviz.workspace.core.messages import Messages
from stereoviz.workspace.document.loading import open_workspace
from stereoviz.workspace.document.saving import save_workspace
from stereoviz.workspace.learning.control import continue_shown_run, set_full_speed
from stereoviz.workspace.learning.state import LearningState
from stereoviz.workspace.matching.display import count_of


@pytest.fixture
def opened(workspace, run_until, tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "released" / "version-1", tmp_path / "copy")
    open_workspace(workspace, folder / "edited.stereoviz")
    run_until()
    assert not workspace.state[Messages].items
    return folder / "edited.stereoviz"


def values_in(path):
    """Every value of a workspace file by its place, read without the product's help."""
    with zipfile.ZipFile(path) as archive:
        index = json.loads(archive.read("workspace.json"))

        def flatten(value, place):
            if isinstance(value, dict) and set(value) == {"array"}:
                yield place, np.load(io.BytesIO(archive.read(f"arrays/{value['array']}.npy"))).tobytes()
            elif isinstance(value, dict) and set(value) == {"file"}:
                yield place, index["files"][value["file"]]
            elif isinstance(value, dict | list):
                for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                    yield from flatten(item, (*place, key))
            else:
                yield place, value

        return dict(flatten(index["content"], ()))


def test_saving_it_again_keeps_every_value(workspace, run_until, opened):
    assert [count_of(workspace.state, name) for name in ("verified", "guided", "paper")] == [11, 28, 21]
    save_workspace(workspace, opened.with_stem("again"))
    run_until()
    before, after = values_in(opened), values_in(opened.with_stem("again"))
    assert {place[1] for place in before if place[0] == "edits"} >= {"rejected", "added", "left_strokes"}
    assert [place for place, value in before.items() if after.get(place, "absent") != value] == []


def test_its_guided_run_continues(workspace, run_until, opened):
    before = workspace.state[LearningState].runs[0].run
    set_full_speed(workspace, True)
    continue_shown_run(workspace)
    run_until()
    (after,) = workspace.state[LearningState].runs
    assert after.run.steps[:2] == before.steps and len(after.run.steps) == 4
    assert not any(message.error for message in workspace.state[Messages].items)
