"""Learning follows the data set that is being browsed."""

from stereoviz.workspace.dataset import Browsed, shown_views
from stereoviz.workspace.learning_source import DataSetSource, Source
from stereoviz.workspace.learning_state import Learning
from stereoviz.workspace.opening import Opened
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Workspace


def add_rules(workspace: Workspace) -> None:
    workspace.when(lambda state: state[Browsed].dataset, _take_dataset)
    workspace.when(lambda state: state[Opened].session, _leave_dataset)


def shown_pair_number(state: State) -> int | None:
    """The open pair's place in the data set's list."""
    dataset, views = state[Browsed].dataset, shown_views(state)
    return dataset.listed.index(views) if dataset and views and views in dataset.listed else None


def _take_dataset(workspace: Workspace) -> None:
    dataset = workspace.state[Browsed].dataset
    workspace.put(
        DataSetSource(Source(dataset.pairs, dataset.path.name, is_dataset=True) if dataset else None)
    )
    workspace.update(Learning, from_dataset=dataset is not None)


def _leave_dataset(workspace: Workspace) -> None:
    """Whoever opens photographs from elsewhere means to learn from those."""
    if workspace.state[Browsed].dataset is not None and shown_views(workspace.state) is None:
        workspace.update(Learning, from_dataset=False)
