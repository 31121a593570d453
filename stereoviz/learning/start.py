"""The initial dictionary of a learning run."""

from dataclasses import replace

from stereoviz.atoms.dictionary import MAX_SCALES, Dictionary
from stereoviz.errors import InputError, whole_number

# These can be made with any number of scales.
GENERATED = ("random", "log-spaced")


def start_dictionary(
    start: Dictionary | str, seed: int, scales: int | None = None, orientations: int | None = None
) -> Dictionary:
    """`start` is a dictionary or one of `GENERATED`. A count that is None stays as the start has it."""
    if scales is not None:
        scales = whole_number("The number of scales", scales, 1, MAX_SCALES)
    if isinstance(start, str):
        count = scales or len(Dictionary.paper().left)
        start = Dictionary.random(seed, count) if start == "random" else Dictionary.log_spaced(count)
    elif scales not in (None, len(start.left)):
        raise InputError(
            f"This start has {len(start.left)} scales, not {scales}. For another number, start from "
            "random or log-spaced scales."
        )
    if orientations in (None, start.orientations):
        return start
    return replace(start, orientations=orientations)
