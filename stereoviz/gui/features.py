"""The list of the window's features. Menus, the toolbar and tabs fill in this order."""

from stereoviz.gui.approximation import feature as approximation
from stereoviz.gui.coding import feature as coding
from stereoviz.gui.dataset import feature as dataset
from stereoviz.gui.depth import feature as depth
from stereoviz.gui.document import feature as document
from stereoviz.gui.editing import feature as editing
from stereoviz.gui.export import feature as export
from stereoviz.gui.inputs import feature as inputs
from stereoviz.gui.inspector import feature as inspector
from stereoviz.gui.learning import feature as learning
from stereoviz.gui.matching import feature as matching
from stereoviz.gui.measuring import feature as measuring
from stereoviz.gui.pose import feature as pose
from stereoviz.gui.tracks import feature as tracks
from stereoviz.gui.views import feature as views

FEATURES = (
    inputs.install,
    dataset.install,
    document.install,
    export.install,
    depth.install,
    tracks.install,
    views.install,
    pose.install,
    matching.install,
    inspector.install,
    approximation.install,
    learning.install,
    editing.install,
    measuring.install,
    coding.install,
)
