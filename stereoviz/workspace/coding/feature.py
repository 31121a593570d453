"""Registers the coder with the workspace. Its results are not saved."""

from stereoviz.workspace.coding.state import (
    CodingResults,
    code_stream,
    coding_inputs,
    follow_coding_inputs,
    measure_curves,
    requested_stream,
)
from stereoviz.workspace.core.feature import Feature, Rule

FEATURE = Feature(
    rules=(
        Rule(lambda state: (coding_inputs(state), state[CodingResults].prepared), follow_coding_inputs),
        Rule(requested_stream, code_stream),
        Rule(lambda state: bool(state[CodingResults].coded), measure_curves),
    )
)
