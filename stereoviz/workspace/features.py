"""The list of the workspace's features. Their order has no effect."""

from stereoviz.workspace.approximation import feature as approximation
from stereoviz.workspace.coding import feature as coding
from stereoviz.workspace.dataset import feature as dataset
from stereoviz.workspace.depth import feature as depth
from stereoviz.workspace.editing import feature as editing
from stereoviz.workspace.inputs import feature as inputs
from stereoviz.workspace.inspector import feature as inspector
from stereoviz.workspace.learning import feature as learning
from stereoviz.workspace.learning import scoring
from stereoviz.workspace.matching import feature as matching
from stereoviz.workspace.measuring import feature as measuring
from stereoviz.workspace.pose import feature as pose
from stereoviz.workspace.shell import feature as shell
from stereoviz.workspace.tracks import feature as tracks
from stereoviz.workspace.views import feature as views

FEATURES = (
    approximation.FEATURE,
    coding.FEATURE,
    dataset.FEATURE,
    depth.FEATURE,
    editing.FEATURE,
    inputs.FEATURE,
    inspector.FEATURE,
    learning.FEATURE,
    matching.FEATURE,
    measuring.FEATURE,
    pose.FEATURE,
    scoring.FEATURE,
    shell.FEATURE,
    tracks.FEATURE,
    views.FEATURE,
)
