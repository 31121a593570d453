"""The list of features that have rules. Each has an `add_rules(workspace)`; they run in this order."""

from stereoviz.workspace import (
    adding,
    compress,
    filters,
    hints,
    history,
    inspection,
    layers,
    learning,
    learning_cursor,
    learning_dataset,
    lenses,
    matching,
    posing,
    probing,
    reopening,
    table,
)
from stereoviz.workspace.workspace import Workspace

RULES = (
    posing.add_rules,
    matching.add_rules,
    filters.add_rules,
    table.add_rules,
    layers.add_rules,
    probing.add_rules,
    inspection.add_rules,
    learning_dataset.add_rules,
    learning.add_rules,
    learning_cursor.add_rules,
    adding.add_rules,
    history.add_rules,
    hints.add_rules,
    lenses.add_rules,
    compress.add_rules,
    # Last, as it puts back what the others clear away for a new pair.
    reopening.add_rules,
)


def add_every_rule(workspace: Workspace) -> Workspace:
    with workspace.batch():
        for add_rules in RULES:
            add_rules(workspace)
    return workspace


def new_workspace(seed: int = 0) -> Workspace:
    return add_every_rule(Workspace(seed))
