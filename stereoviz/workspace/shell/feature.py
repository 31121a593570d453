"""Registers the first-run hints with the workspace."""

from stereoviz.workspace.core.feature import Feature, Rule
from stereoviz.workspace.shell.hints import hint_conditions, update_hints

FEATURE = Feature(rules=(Rule(hint_conditions, update_hints),))
