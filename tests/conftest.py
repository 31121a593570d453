import json
import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings
from PIL import Image

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_configure():
    # A shell starts its background jobs deaf to Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Window tests share one pointer and focus, so one worker runs them all. Other files stay whole."""
    for item in items:
        in_window = item.path.is_relative_to(Path(__file__).parent / "gui")
        item.add_marker(pytest.mark.xdist_group("window" if in_window else item.path.stem))


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        # CI has the data, so there its absence would silently drop these tests.
        give_up = pytest.fail if os.environ.get("STEREOVIZ_REQUIRE_DATA") else pytest.skip
        give_up("the sample data in ../shared/data is absent")
    return folder


@pytest.fixture(scope="session")
def room():
    """A rendered pair with its true pose and ranges: 256 rows, 0.3 m apart, turned by 25°."""
    from stereoviz.synthetic.pairs import room_pair

    return room_pair(0, baseline=0.3, rotation_deg=25, rows=256)


@pytest.fixture(scope="session")
def wide_room():
    """The same at 512 rows, 1.2 m apart, and rotated by 150°."""
    from stereoviz.synthetic.pairs import room_pair

    return room_pair(7, baseline=1.2, rotation_deg=150)


@pytest.fixture(scope="session")
def room_files(room, tmp_path_factory):
    """A folder with the `room` pair's left.png, right.png and pose.json. Shared: write nothing into it."""
    folder = tmp_path_factory.mktemp("room")
    Image.fromarray(room.left.image.colour).save(folder / "left.png")
    Image.fromarray(room.right.image.colour).save(folder / "right.png")
    (folder / "pose.json").write_text(json.dumps({"R": room.pose.R.tolist(), "t": room.pose.t.tolist()}))
    return folder


@pytest.fixture(scope="session", autouse=True)
def user_folder_of_the_tests(tmp_path_factory):
    """No test touches the real user's recent files, autosaves or layout."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STEREOVIZ_HOME", str(tmp_path_factory.mktemp("user")))
        yield


@pytest.fixture(scope="session")
def dataset_file(tmp_path_factory):
    """The file of a small synthetic data set: 3 views of 192 rows. Shared: write nothing beside it."""
    from stereoviz.api.datasets import render_dataset_steps
    from stereoviz.progress import finish

    return finish(render_dataset_steps(tmp_path_factory.mktemp("synthetic-data-set"), views=3, rows=192))
