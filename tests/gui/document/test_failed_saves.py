"""A full disk and a read-only folder in the window: a message says so, and no file changes."""

import pytest

from stereoviz.gui.document import recovery
from stereoviz.gui.export.figures import FLAT, VIEW, ExportRequest, export_figure
from stereoviz.workspace.core.messages import Messages
from stereoviz.workspace.document.saving import is_unsaved, save_workspace
from stereoviz.workspace.editing.rejection import restore_all
from stereoviz.workspace.export.correspondences import export_correspondences, save_correspondences
from stereoviz.workspace.pose.commands import save_pose
from stereoviz.workspace.shell.preferences import Preferences, read_preferences, write_preferences
from tests.mishaps import contents, disk_full, read_only

MISHAPS = {"the disk is full": lambda folder: disk_full(), "read-only to you": read_only}


@pytest.fixture
def folder(stored):
    return stored.parent


@pytest.fixture
def edited(hands, settle, folder):
    hands.drop(folder / "room.stereoviz")
    settle()
    restore_all(hands.window.workspace)
    assert is_unsaved(hands.state)
    return hands


def test_every_save_and_export_reports_its_failure(edited, settle, folder):
    window, workspace = edited.window, edited.window.workspace
    writers = {
        "room.stereoviz": lambda path: save_workspace(workspace, path),
        "pairs.json": lambda path: save_correspondences(workspace, path),
        "new-pose.json": lambda path: save_pose(workspace, path),
        "view.png": lambda path: export_figure(window, ExportRequest(VIEW, ".png", 256, 256, True), path),
        "flat.pdf": lambda path: export_figure(window, ExportRequest(FLAT, ".pdf", 90, 90, True), path),
    }
    for name in list(writers)[1:]:
        (folder / name).write_text("earlier")
    before = contents(folder)
    for cause, mishap in MISHAPS.items():
        for name, write in writers.items():
            workspace.put(Messages())
            with mishap(folder):
                write(folder / name)
                settle()
            assert f"{name} cannot be written" in edited.banner and cause in edited.banner
            assert contents(folder) == before and is_unsaved(edited.state)


def test_a_window_stays_open_if_the_save_that_it_waits_for_fails(edited, settle, folder, qtbot):
    edited.choose("Undo")
    with disk_full():
        save_correspondences(edited.window.workspace, folder / "pairs.json")
        edited.window.close()
        settle()
    qtbot.wait(20)
    assert edited.window.isVisible() and "the disk is full" in edited.banner


def test_closing_waits_for_every_file_and_none_replaces_one_in_use(edited, settle, folder, qtbot):
    window, workspace = edited.window, edited.window.workspace
    edited.choose("Undo")
    before = contents(folder)
    for name in ("left.jpg", "room.stereoviz"):
        save_pose(workspace, folder / name)
        assert f"{name} is one of the inputs" in edited.banner and contents(folder) == before
    export_correspondences(workspace, "csv", folder / "pairs.csv")
    export_figure(window, ExportRequest(VIEW, ".png", 256, 256, True), folder / "view.png")
    assert not window.close()
    qtbot.waitUntil(window.isHidden, timeout=60_000)
    assert (folder / "pairs.csv").is_file() and (folder / "view.png").is_file()


@pytest.mark.parametrize("cause", MISHAPS)
def test_a_failed_autosave_warns_and_keeps_the_earlier_copy(cause, edited, settle, tmp_path, monkeypatch):
    monkeypatch.setattr(recovery, "DELAY_MS", 10)
    keeper = recovery.Recovery(edited.window)
    edited.wait(keeper.path.exists)
    settle()
    before = contents(tmp_path / "user")
    with MISHAPS[cause](tmp_path / "user"):
        edited.choose("Mask the upper half")
        edited.wait(lambda: "a crash would lose it" in edited.banner)
        assert contents(tmp_path / "user") == before
    keeper.finish()


@pytest.mark.parametrize("cause", MISHAPS)
def test_preferences_that_cannot_be_saved_are_reported_in_the_terminal(cause, folder, tmp_path, capsys):
    write_preferences(Preferences(theme="dark"))
    with MISHAPS[cause](tmp_path / "user"):
        write_preferences(Preferences(theme="light"))
    assert cause in capsys.readouterr().err and read_preferences().theme == "dark"
