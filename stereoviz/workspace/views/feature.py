"""Registers the views with the workspace."""

from stereoviz.workspace.core.feature import Feature, Rule, ViewPart
from stereoviz.workspace.inputs.images import open_images
from stereoviz.workspace.views.layers import LayerState, clear_layer_cache, layer_inputs, render_layer
from stereoviz.workspace.views.options import DisplayOptions, Viewpoint

FEATURE = Feature(
    rules=(Rule(open_images, clear_layer_cache), Rule(layer_inputs, render_layer)),
    on_open=lambda state: [Viewpoint()],
    view=(
        ViewPart("showing", DisplayOptions),
        ViewPart("layers", LayerState, transient=("cache",)),
        ViewPart("viewpoint", Viewpoint, optional=True),
    ),
)
