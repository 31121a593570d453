"""The Open dialog and drops."""

from stereoviz.gui.inputs.open_dialog import OpenDialog


def test_a_bad_drop_is_reported_literally_in_a_banner_that_can_be_dismissed(
    hands, settle, room_files, tmp_path
):
    bad = tmp_path / "<b>notes & more.png"
    bad.write_text("not a picture")
    hands.drop(bad, room_files / "left.png")
    settle()
    assert str(bad) in hands.banner
    hands.click("Dismiss")
    assert not hands.banner


def test_the_dialog_takes_both_photographs_from_one_browse(hands, room_files, monkeypatch):
    monkeypatch.chdir(room_files)
    hands.click("Open")
    dialog = hands.window.findChild(OpenDialog)
    hands.click("Browse left")
    hands.name_file('"right.png" "left.png"')
    assert [dialog.boxes[side].text() for side in ("left", "right")] == [
        str(room_files / "left.png"),
        str(room_files / "right.png"),
    ]
    dialog.reject()
