import errno
import json
import os
import stat
import subprocess
import sys
from subprocess import PIPE

import numpy as np
import pytest

from stereoviz.errors import InputError
from stereoviz.io.atomic import atomic_write, require_writable, staged_files
from stereoviz.io.json_file import write_json
from stereoviz.io.paths import relative_path
from tests.mishaps import access_denied_on_windows

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links, modes or pipes")


@pytest.fixture
def older(tmp_path):
    (tmp_path / "out.json").write_text("older")
    return tmp_path / "out.json"


@pytest.mark.parametrize(
    ("failure", "raised", "message"),
    [
        (OSError(errno.ENOSPC, "no space"), InputError, "disk is full"),
        (KeyboardInterrupt(), KeyboardInterrupt, None),
    ],
)
def test_a_failed_write_leaves_the_older_file_and_nothing_else(older, failure, raised, message):
    with pytest.raises(raised, match=message), atomic_write(older) as temporary:
        temporary.write_text("half")
        raise failure
    assert [path.read_text() for path in older.parent.iterdir()] == ["older"]


@posix_only
def test_a_link_and_a_mode_outlive_the_write(older):
    older.chmod(0o640)
    link = older.with_name("link.json")
    link.symlink_to(older)
    write_json(link, {"a": 1})
    assert link.is_symlink()
    assert (json.loads(older.read_text()), stat.S_IMODE(older.stat().st_mode)) == ({"a": 1}, 0o640)


@posix_only
def test_a_pipe_is_written_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_json(tmp_path / "pipe", {"a": 1})
        assert json.load(reader) == {"a": 1}


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent/a.json", "does not exist"),
        (".", "is a folder"),
        ("out.json", "one of the inputs"),
        (300 * "a", "cannot be written"),
    ],
)
def test_an_impossible_output_is_refused(older, name, cause):
    with pytest.raises(InputError, match=cause):
        require_writable(older.parent / name, [None, older])


def test_json_is_strict_and_takes_arrays(older):
    write_json(older, {"rows": [{"a": np.array([np.inf, 0.1])}, {"a": float("nan")}], "é": np.float32(0.5)})
    assert json.loads(older.read_bytes()) == {"rows": [{"a": [None, 0.1]}, {"a": None}], "é": 0.5}


@posix_only
def test_a_relative_path_holds_from_a_linked_folder(older, tmp_path):
    (tmp_path / "deep" / "down").mkdir(parents=True)
    (tmp_path / "short").symlink_to(tmp_path / "deep" / "down")
    assert relative_path(older, tmp_path / "short" / "pairs.json") == "../../out.json"


def test_what_a_killed_write_left_is_removed_by_the_next_and_a_running_one_is_spared(tmp_path):
    code = (
        "from pathlib import Path; from stereoviz.io.atomic import *\n"
        "with atomic_write(Path('a.json')), staged_files(Path('pairs')) as staging:\n"
        "    (staging / 'b.json').touch(); print(flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, stdin=PIPE, stdout=PIPE) as writer:
        writer.stdout.readline()
        write_json(tmp_path / "c.json", {})
        while_running = list(tmp_path.glob(".*"))
        writer.kill()
    assert len(while_running) == 2 and all(path.exists() for path in while_running)
    write_json(tmp_path / "c.json", {})
    assert not list(tmp_path.glob(".*"))


def test_a_temporary_file_of_an_unknown_writer_is_removed_once_it_is_old(tmp_path):
    old = [".stereoviz-0123456789ab.json", ".stereoviz-00000000-12-0123456789ab", ".stereoviz-notes"]
    for name in [*old, ".stereoviz-00000000-13-0123456789ab"]:
        (tmp_path / name).touch()
    for name in old:
        os.utime(tmp_path / name, (0, 0))
    write_json(tmp_path / "c.json", {})
    assert {path.name for path in tmp_path.glob(".*")} == {old[2], ".stereoviz-00000000-13-0123456789ab"}


def test_a_folder_that_denies_access_is_tried_only_once(tmp_path):
    with access_denied_on_windows(tmp_path):
        with pytest.raises(InputError, match="read-only to you"):
            require_writable(tmp_path / "a.json")
        with pytest.raises(InputError, match="read-only to you"), staged_files(tmp_path):
            pass
