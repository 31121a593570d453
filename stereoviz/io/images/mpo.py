"""MPO files: a JPEG with further frames, which may be the right view, a preview or a gain map."""

import re
from typing import Any

_MAX_FRAMES = 8
_AUXILIARY = re.compile(rb"(?i)gain-?map|hdrgm|auxiliaryImageType|iso:ts:21496")


def right_view_frame(image: Any) -> int | None:
    """The first later frame that is like the first, whatever type it declares. It moves to that frame."""
    if image.format != "MPO":
        return None
    first = image.size, image.mode
    for number in range(1, min(image.n_frames, _MAX_FRAMES)):
        try:
            image.seek(number)
        except (OSError, SyntaxError, ValueError):
            # Editors drop the later frames, and keep the index that lists them.
            return None
        auxiliary = any(_AUXILIARY.search(segment) for _, segment in image.applist)
        if (image.size, image.mode) == first and not auxiliary:
            return number
    return None
