"""Registers the inputs with the workspace."""

from stereoviz.workspace.core.feature import Feature, Rule
from stereoviz.workspace.inputs.lens import ask_if_lens_unknown, unknown_lens_error

FEATURE = Feature(rules=(Rule(unknown_lens_error, ask_if_lens_unknown),))
