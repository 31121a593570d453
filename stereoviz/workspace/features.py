"""The list of features that have rules. Each has an `add_rules(workspace)`; they run in this order."""

from stereoviz.workspace import matching
from stereoviz.workspace.workspace import Workspace

RULES = (
    matching.add_rules,
)  # fmt: skip


def new_workspace(seed: int = 0) -> Workspace:
    workspace = Workspace(seed)
    for add_rules in RULES:
        add_rules(workspace)
    return workspace
