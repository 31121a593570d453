import pytest

from stereoviz.learning.settings import preset_values
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.learning.control import change_learn_settings, set_full_speed
from stereoviz.workspace.learning.feature import FEATURE
from tests.workspace.helpers import show_image_pair


@pytest.fixture
def workspace(room):
    workspace = Workspace(seed=7)
    workspace.install([FEATURE])
    change_learn_settings(workspace, iterations=3, patches=10, held_out=10, **preset_values("paper"))
    set_full_speed(workspace, True)
    show_image_pair(workspace, room)
    yield workspace
    assert workspace.close(60)
