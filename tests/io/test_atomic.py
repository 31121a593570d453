import errno
import json
import os
import stat

import numpy as np
import pytest

from stereoviz.errors import InputError
from stereoviz.io.atomic import atomic_write, require_writable
from stereoviz.io.json_file import write_json
from stereoviz.io.paths import relative_path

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
