import io
import json
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
import pytest

from stereoviz.api.inputs import PairFiles
from stereoviz.geometry.pose import Pose
from stereoviz.io.results import workspace as workspace_file
from stereoviz.learning.evaluation.curves import CurveSettings
from stereoviz.sphere.pair import StereoPair
from stereoviz.workspace.core.messages import Messages
from stereoviz.workspace.core.workspace import Activity
from stereoviz.workspace.document.file import content_of
from stereoviz.workspace.document.loading import MissingFile, locate, open_workspace
from stereoviz.workspace.document.recent import MAX_RECENT, recent_entries, remember_recent
from stereoviz.workspace.document.saving import PendingDiscard, is_unsaved, save_workspace, saved_path
from stereoviz.workspace.editing.addition import click_to_add
from stereoviz.workspace.editing.masks import mask_upper_half
from stereoviz.workspace.editing.rejection import reject_selected, restore_all
from stereoviz.workspace.editing.undo import undo
from stereoviz.workspace.inputs.drop import drop_files
from stereoviz.workspace.inputs.images import Inputs, edits_of, open_demo, open_files
from stereoviz.workspace.learning.control import change_learn_settings, set_full_speed, start_learning
from stereoviz.workspace.learning.evaluation import EvaluationState, evaluate
from stereoviz.workspace.learning.runs import hide_run
from stereoviz.workspace.learning.state import LearningState
from stereoviz.workspace.matching.display import (
    Colouring,
    count_of,
    shown_correspondences,
    shown_is_out_of_date,
)
from stereoviz.workspace.matching.filters import Filter, set_limits
from stereoviz.workspace.matching.selection import select, selected_index
from stereoviz.workspace.matching.state import MatchingState, is_matching
from stereoviz.workspace.pose.commands import estimate_pose, swap_sides
from stereoviz.workspace.pose.state import PoseState, pose_fit
from stereoviz.workspace.views.options import DisplayOptions
from tests.workspace.helpers import SMALL_WORKSPACE, copy_small_workspace


def assert_equal(first, second, place=""):
    if isinstance(first, Pose):
        first, second = (first.matrix, first.unit), (second.matrix, second.unit)
    if is_dataclass(first):
        for field in fields(first):
            assert_equal(getattr(first, field.name), getattr(second, field.name), f"{place}.{field.name}")
    elif isinstance(first, Mapping):
        assert_equal(sorted(first.items()), sorted(second.items()), place)
    elif isinstance(first, tuple | list):
        for items in zip(first, second, strict=True):
            assert_equal(*items, place)
    else:
        assert not isinstance(first, np.ndarray) or first.dtype == second.dtype, place
        np.testing.assert_equal(first, second, place)


@pytest.fixture
def stored(tmp_path):
    return copy_small_workspace(tmp_path)


@pytest.fixture
def reopen(workspace, run_until):
    """Open a workspace file, and give the last message."""

    def run(path=None):
        if path:
            open_workspace(workspace, path)
        run_until(lambda: not workspace.state[Activity].task("open"))
        return next(reversed(workspace.state[Messages].items), None)

    return run


def rewrite(path, change_index=lambda index: None, **members):
    with zipfile.ZipFile(path) as archive:
        content = {name: archive.read(name) for name in archive.namelist()}
    index = json.loads(content["workspace.json"])
    change_index(index)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (content | {"workspace.json": json.dumps(index)} | members).items():
            archive.writestr(name, data)


def test_a_moved_workspace_reopens_equal_with_nothing_computed(
    workspace, run_until, reopen, room_files, tmp_path
):
    folder = shutil.copytree(room_files, tmp_path / "before")
    open_files(workspace, PairFiles(folder / "left.png", folder / "right.png", folder / "pose.json"))
    run_until()
    mask_upper_half(workspace)
    swap_sides(workspace)
    estimate_pose(workspace, "sift")
    run_until()
    select(workspace, 3)
    reject_selected(workspace)
    correspondences = shown_correspondences(workspace.state).correspondences
    click_to_add(workspace, "left", correspondences.left.ray[np.argmax(correspondences.ncc)])
    change_learn_settings(workspace, iterations=2, patches=5, held_out=5)
    set_full_speed(workspace, True)
    start_learning(workspace)
    run_until()
    set_limits(workspace, "depth", (1.0, np.inf))
    workspace.update(DisplayOptions, projection="flat")
    workspace.put(Colouring("W"))
    select(workspace, 2)
    (folder / "work").mkdir()
    save_workspace(workspace, folder / "work" / "é.stereoviz")
    run_until()

    def summary(state):
        image_pair, learning = state[Inputs].image_pair, state[LearningState]
        return (
            (
                image_pair.left.image.colour,
                image_pair.left.image.valid,
                image_pair.right.image.valid,
                image_pair.pose,
                edits_of(state),
            ),
            {key: match.correspondences for key, match in state[MatchingState].results.items()},
            (
                shown_correspondences(state).correspondences,
                selected_index(state),
                state[Filter],
                state[DisplayOptions],
                state[Colouring],
            ),
            (
                state[PoseState],
                state[MatchingState].settings,
                learning.runs,
                learning.settings,
            ),
        )

    before = summary(workspace.state)
    assert edits_of(workspace.state).added and len(workspace.state[LearningState].runs[0].run.steps) == 2
    reopen(SMALL_WORKSPACE / "room.stereoviz")
    assert reopen(folder.rename(tmp_path / "after") / "work" / "é.stereoviz") is None
    assert {task.kind for task in workspace.state[Activity].tasks} <= {"inspect", "auto-mask"}
    assert_equal(before, summary(workspace.state))
    assert not shown_is_out_of_date(workspace.state) and not is_unsaved(workspace.state)


def test_the_first_version_of_the_format_still_opens(workspace, reopen, stored):
    assert reopen(stored) is None
    state = workspace.state
    edits = edits_of(state)
    assert (count_of(state, "verified"), count_of(state, "guided"), count_of(state, "paper")) == (12, 21, 20)
    assert (len(edits.rejected), len(edits.added), len(edits.left_strokes)) == (1, 1, 1)
    assert not state[Inputs].image_pair.right.image.valid[0].any()
    assert state[Inputs].image_pair.pose.baseline == pytest.approx(0.3)
    assert (state[PoseState].source, pose_fit(state)) == ("from pose.json", "fits")
    assert (state[DisplayOptions].projection, state[Colouring].by, selected_index(state)) == ("flat", "W", 2)
    assert state[Filter].limits == {"depth": (0.5, np.inf)}
    assert state[LearningState].runs[0].run.steps[1].iteration == 2
    assert not is_matching(state)


def test_a_moved_image_is_asked_for_and_the_other_is_found_beside_it(workspace, reopen, stored, tmp_path):
    alone = stored.rename(tmp_path / stored.name)
    message = reopen(alone)
    assert "needs left.jpg" in message.text and message.error and workspace.state[Inputs].image_pair is None
    message.button.command(workspace)
    locate(
        workspace,
        workspace.state[MissingFile],
        (stored.parent / "left.jpg").rename(stored.parent / "new.jpg"),
    )
    assert reopen() is None
    assert workspace.state[Inputs].files.right == stored.parent / "right.jpg"
    assert count_of(workspace.state, "verified") == 12 and is_unsaved(workspace.state)


def test_a_changed_image_marks_the_results_out_of_date_even_after_saving(
    workspace, run_until, reopen, stored
):
    shutil.copy(stored.parent / "left.jpg", stored.parent / "right.jpg")
    assert "right.jpg has changed" in reopen(stored).text
    assert shown_is_out_of_date(workspace.state) and not is_matching(workspace.state)
    assert workspace.state[LearningState].runs[0].out_of_date
    save_workspace(workspace, stored)
    run_until()
    reopen(stored)
    assert shown_is_out_of_date(workspace.state) and is_matching(workspace.state)


def test_unknown_fields_and_views_from_a_later_release_are_ignored(workspace, reopen, stored):
    def grow(index):
        index["content"]["inputs"]["lens"] = "fisheye"
        index["content"]["view"]["filter"]["limits"] = {"novelty": [0, 1]}

    rewrite(stored, grow)
    assert reopen(stored) is None and workspace.state[Filter] == Filter()


def test_a_saved_resolution_is_kept_even_if_the_lenses_default_to_another(
    workspace, reopen, stored, monkeypatch
):
    rewrite(stored, lambda index: index["content"]["settings"].update(rows=512))
    monkeypatch.setattr(StereoPair, "default_rows", 256)
    reopen(stored)
    assert workspace.state[MatchingState].settings.rows == 512


def _npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def _flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[data.index(b"\x93NUMPY") + 140] ^= 1
    path.write_bytes(data)


FAULTS = {
    "empty": (lambda path: path.write_bytes(b""), "not a stereoviz workspace"),
    "image": (lambda path: shutil.copy(path.parent / "left.jpg", path), "not a stereoviz workspace"),
    "other zip": (lambda path: zipfile.ZipFile(path, "w").close(), "not a stereoviz workspace"),
    "other kind": (lambda path: rewrite(path, lambda index: index.update(format="x")), "'x' file"),
    "newer": (lambda path: rewrite(path, lambda index: index.update(version=2)), "Update stereoviz"),
    "cut short": (lambda path: path.write_bytes(path.read_bytes()[:-500]), "damaged"),
    "flipped bit": (_flip_a_bit, "damaged"),
    "pickle": (lambda path: rewrite(path, **{"arrays/0.npy": _npy(np.array([{}]))}), "damaged"),
    "wrong shape": (lambda path: rewrite(path, **{"arrays/0.npy": _npy(np.zeros(2))}), "wrong shape"),
    "deep": (lambda path: rewrite(path, **{"workspace.json": "[" * 100_000}), "damaged"),
    "wrong field": (
        lambda path: rewrite(path, lambda index: index["content"]["settings"].update(rows="many")),
        "content.settings.rows",
    ),
    "absent": (Path.unlink, "does not exist"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_file_is_refused_by_name_and_what_is_open_stays(workspace, reopen, stored, fault):
    reopen(stored)
    opened, (spoil, cause) = workspace.state[Inputs], FAULTS[fault]
    spoil(stored)
    text = reopen(stored).text
    assert cause in text and str(stored) in text and workspace.state[Inputs] is opened


def test_the_size_limit_holds_for_reading_and_for_writing(workspace, run_until, reopen, stored, monkeypatch):
    reopen(stored)
    monkeypatch.setattr(workspace_file, "MAX_BYTES", 1000)
    assert "limit" in reopen(stored).text
    save_workspace(workspace, stored)
    run_until()
    assert "would have over" in workspace.state[Messages].items[-1].text


def test_unsaved_edits_hold_back_opening_until_they_are_saved_or_undone(workspace, run_until, reopen, stored):
    reopen(stored)
    restore_all(workspace)
    drop_files(workspace, [stored, stored.parent / "left.jpg"])
    assert workspace.state[PendingDiscard].command and not workspace.state[Activity].task("open")
    save_workspace(workspace, stored.parent / "left.jpg", then=open_demo)
    run_until()
    assert "one of the inputs" in workspace.state[Messages].items[-1].text
    assert is_unsaved(workspace.state) and saved_path(workspace.state) == stored
    undo(workspace)
    drop_files(workspace, [stored])
    assert workspace.state[Activity].task("open")


# Opens a workspace and saves it over itself, but stops for good after some arrays are written.
SAVER = """
import sys, time
from pathlib import Path
import numpy as np
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.document.loading import open_workspace
from stereoviz.workspace.document.saving import can_save, save_workspace
from stereoviz.workspace.editing.rejection import restore_all
from stereoviz.workspace.features import FEATURES

def stall(*arguments, write=np.lib.format.write_array, calls=[], **options):
    write(*arguments, **options)
    calls.append(None)
    if len(calls) == 5:
        print("saving", flush=True)
        time.sleep(200)

np.lib.format.write_array = stall
workspace, path = Workspace(), Path(sys.argv[1])
workspace.install(FEATURES)
open_workspace(workspace, path)
while not can_save(workspace.state):
    workspace.collect()
    time.sleep(0.01)
workspace.cancel("inspect")
restore_all(workspace)
save_workspace(workspace, path)
workspace.collect()
"""


def test_killing_the_process_during_a_save_leaves_the_earlier_file_whole(stored):
    with subprocess.Popen([sys.executable, "-c", SAVER, stored], stdout=subprocess.PIPE) as process:
        printed = process.stdout.readline()
        process.kill()
    assert printed.strip() == b"saving"
    assert stored.read_bytes() == (SMALL_WORKSPACE / stored.name).read_bytes()


def test_match_writes_a_whole_workspace_without_qt(workspace, reopen, room_files, tmp_path):
    script = (
        "import sys; from stereoviz.cli.app import run; "
        "sys.exit(run(sys.argv[1:]) or 'PySide6' in sys.modules)"
    )
    path = tmp_path / "Room.STEREOVIZ"
    arguments = ["match", "left.png", "right.png", "--pose", "pose.json", "--rows", "128", "-o", path]
    done = subprocess.run([sys.executable, "-c", script, *arguments], cwd=room_files, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert reopen(path) is None and not is_matching(workspace.state)
    assert f"Verified {count_of(workspace.state, 'verified'):,} of".encode() in done.stdout


def test_recent_files_are_newest_first_with_all_their_inputs(tmp_path, monkeypatch):
    monkeypatch.setenv("STEREOVIZ_HOME", str(tmp_path))
    (tmp_path / "recent.json").write_text("{")
    files = PairFiles(tmp_path / "a.jpg", tmp_path / "b.jpg", baseline=0.5, mask_right=tmp_path / "m.png")
    paths = [tmp_path / f"{number}.stereoviz" for number in range(12)]
    for source in (*paths, files, paths[5]):
        remember_recent(source)
    assert recent_entries()[:3] == [paths[5], files, paths[11]]
    assert len(set(recent_entries())) == MAX_RECENT


def test_runs_cursor_and_evaluation_are_restored(workspace, stored, reopen, run_until):
    reopen(stored)
    change_learn_settings(workspace, iterations=2, patches=5, held_out=5, rho=2.0)
    set_full_speed(workspace, True)
    start_learning(workspace)
    workspace.update(EvaluationState, settings=CurveSettings(patches=4, patch_size=8, atoms=2))
    run_until(lambda: not workspace.busy)
    evaluate(workspace)
    run_until(lambda: not workspace.busy)
    hide_run(workspace, workspace.state[LearningState].shown, True)
    workspace.update(LearningState, cursor=1, comparing=False)
    save_workspace(workspace, stored)
    run_until(lambda: not workspace.busy)
    before = content_of(workspace.state, 0)["learning"], workspace.state[EvaluationState]
    workspace.put(LearningState())
    workspace.put(EvaluationState())
    reopen(stored)
    assert before[1].measured is not None
    assert_equal((content_of(workspace.state, 0)["learning"], workspace.state[EvaluationState]), before)
