"""Image layers and tools, without a window."""

import numpy as np
import pytest

from stereoviz.workspace.core.workspace import Activity
from stereoviz.workspace.matching.state import change_match_settings
from stereoviz.workspace.views.layers import LAYER, layer_images, show_layer
from stereoviz.workspace.views.options import DisplayOptions
from stereoviz.workspace.views.tools import toggle_tool


def test_a_layer_is_kept_for_switching_back_and_never_outlives_its_match(matched, run_until):
    made = {}
    for layer in ("residue", "whitened", "reconstruction"):
        show_layer(matched, layer)
        run_until()
        made[layer] = layer_images(matched.state)
    whitened, atoms, residual = (
        made[key][1].colour - 127.5 for key in ("whitened", "reconstruction", "residue")
    )
    assert np.percentile(np.abs(whitened - atoms - residual), 98) <= 1.5 < atoms.std()
    show_layer(matched, "residue")
    assert layer_images(matched.state) is made["residue"] and not matched.state[Activity].task(LAYER)
    change_match_settings(matched, rho=5.0)
    assert layer_images(matched.state) is None
    run_until()
    assert (layer_images(matched.state)[0].colour != made["residue"][0].colour).any()


@pytest.mark.parametrize("tool", ["probe", "add", "paint"])
def test_a_tool_leaves_the_3d_view(workspace, tool):
    workspace.update(DisplayOptions, projection="3d")
    toggle_tool(workspace, tool)
    assert workspace.state[DisplayOptions].projection == "globe"
