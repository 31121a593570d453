"""Registers the views with the workspace."""

from stereoviz.workspace.core.feature import Feature, Rule, ViewPart
from stereoviz.workspace.inputs.images import open_images
from stereoviz.workspace.views.cloud import ShownCloud
from stereoviz.workspace.views.cloud_model import prepare_cloud
from stereoviz.workspace.views.layers import LayerState, clear_layer_cache, layer_inputs, render_layer
from stereoviz.workspace.views.options import DisplayOptions, Glide, Viewpoint

FEATURE = Feature(
    rules=(
        Rule(open_images, clear_layer_cache),
        Rule(layer_inputs, render_layer),
        Rule(lambda state: state[ShownCloud].cloud, prepare_cloud),
    ),
    on_open=lambda state: [Viewpoint(), Glide()],
    view=(
        ViewPart("showing", DisplayOptions),
        ViewPart("layers", LayerState, transient=("cache",)),
        ViewPart("viewpoint", Viewpoint, optional=True),
        ViewPart("glide", Glide, optional=True),
    ),
)
