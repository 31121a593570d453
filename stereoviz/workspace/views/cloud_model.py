"""The supplied point cloud, prepared for the 3D view."""

from dataclasses import dataclass
from functools import partial

from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.views.cloud import ShownCloud
from stereoviz.workspace.views.models import STAGE, CloudModel, cloud_model_steps
from stereoviz.workspace.views.options import DisplayOptions

CLOUD_MODEL = "cloud-model"


@dataclass(frozen=True, eq=False)
class PreparedCloud:
    model: CloudModel | None = None


def shows_cloud(state: State) -> bool:
    return state[ShownCloud].cloud is not None and state[DisplayOptions].projection == "3d"


def cloud_model(state: State) -> CloudModel | None:
    """None unless the view shows a cloud, and it is ready."""
    model = state[PreparedCloud].model
    return model if model and shows_cloud(state) and model.cloud is state[ShownCloud].cloud else None


def prepare_cloud(workspace: Workspace) -> None:
    workspace.cancel(CLOUD_MODEL)
    workspace.put(PreparedCloud())
    if cloud := workspace.state[ShownCloud].cloud:
        job = partial(cloud_model_steps, cloud)
        workspace.start(
            CLOUD_MODEL, STAGE, job, on_done=lambda model: workspace.put(PreparedCloud(model)), quiet=True
        )
