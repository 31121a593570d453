import random
from functools import partial
from typing import get_type_hints

import pytest

from stereoviz.gui.canvas.panel import ScenePart, ScenePriority, compose_scene
from stereoviz.gui.canvas.scene import SceneFields, SphereScene
from stereoviz.workspace.coding.state import CODING_LAYOUT
from stereoviz.workspace.core.state import State
from stereoviz.workspace.learning.control import change_learn_settings, shown_phase, step_learning
from stereoviz.workspace.matching.filters import set_limits
from stereoviz.workspace.matching.selection import select_clear_correspondence
from stereoviz.workspace.pose.commands import preview_pose
from stereoviz.workspace.shell.appearance import show_layout
from stereoviz.workspace.views.layers import show_layer
from stereoviz.workspace.views.options import DisplayOptions
from stereoviz.workspace.views.tools import use_tool


def test_scene_fields_mirror_the_scene():
    assert get_type_hints(SceneFields) == get_type_hints(SphereScene)


def test_two_parts_of_one_priority_may_not_set_the_same_field():
    parts = [ScenePart(lambda state: {"fan": True}, ScenePriority.TOOL)] * 2
    with pytest.raises(ValueError, match="fan"):
        compose_scene(parts, State())


def test_the_order_of_the_parts_has_no_effect_while_they_compete(matched, settle, room):
    workspace, parts = matched.window.workspace, matched.window.canvas.scene_parts
    select_clear_correspondence(workspace)
    change_learn_settings(workspace, patches=4, held_out=4)

    def step_once(_):
        step_learning(workspace)
        matched.wait(lambda: shown_phase(workspace.state))

    # Each of these adds a caption that outranks all those before it.
    for command, caption in (
        (lambda _: workspace.update(DisplayOptions, isolated=True), "Only the selected"),
        (partial(show_layer, layer="whitened"), "Whitened"),
        (partial(use_tool, tool="probe"), "Click any point"),
        (partial(preview_pose, pose=room.pose.inverse()), "edited pose"),
        (partial(set_limits, key="error", limits=(90, 99)), "The filter hides"),
        (step_once, "E step"),
        (partial(show_layout, layout=CODING_LAYOUT), "Coding"),
    ):
        command(workspace)
        scene = compose_scene(parts, workspace.state)
        assert caption in scene.caption
        for order in (parts[::-1], random.Random(0).sample(parts, len(parts))):
            assert vars(compose_scene(order, workspace.state)) == vars(scene)
