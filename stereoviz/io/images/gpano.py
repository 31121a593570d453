"""Google's GPano tags in XMP, which say where a cropped image lies in the full panorama."""

from contextlib import suppress

import numpy as np
from defusedxml import ElementTree

from stereoviz.errors import InputError
from stereoviz.geometry.layouts import CroppedPanorama
from stereoviz.io.images.frame import is_two_to_one

_NAMESPACE = "{http://ns.google.com/photos/1.0/panorama/}"
_CROP = (
    "FullPanoWidthPixels",
    "FullPanoHeightPixels",
    "CroppedAreaImageWidthPixels",
    "CroppedAreaImageHeightPixels",
    "CroppedAreaLeftPixels",
    "CroppedAreaTopPixels",
)


def is_tagged_panorama(xmp: bytes | str | None) -> bool:
    """Whether the image has GPano tags, of any projection and even if the XMP is damaged."""
    data = xmp.encode() if isinstance(xmp, str) else xmp or b""
    return _NAMESPACE.strip("{}").encode() in data and b"ProjectionType" in data


def gpano_tags(xmp: bytes | str | None) -> dict[str, float]:
    """The numbers among the tags of an equirectangular image; none if its XMP is absent or damaged."""
    if not xmp:
        return {}
    try:
        root = ElementTree.fromstring((xmp.encode() if isinstance(xmp, str) else xmp).strip(b"\0 \r\n"))
    except (SyntaxError, ValueError, LookupError):
        return {}
    named = (item for each in root.iter() for item in [(each.tag, each.text or ""), *each.attrib.items()])
    texts = {name.removeprefix(_NAMESPACE): text for name, text in named if name.startswith(_NAMESPACE)}
    numbers = {}
    if texts.get("ProjectionType", "").strip().lower() == "equirectangular":
        for name, text in texts.items():
            with suppress(ValueError):
                numbers[name] = float(text)
    return {name: value for name, value in numbers.items() if abs(value) < 1e9}


def cropped_camera(tags: dict[str, float], width: int, height: int) -> CroppedPanorama | None:
    """None if the tags describe no crop. The image may have been resized since they were written."""
    if missing := [name for name in _CROP if name not in tags]:
        sides = zip(_CROP[:2], _CROP[2:4], strict=True)
        if any(tags.get(part, np.inf) < tags.get(full, 0) for full, part in sides):
            raise InputError(f"Its GPano crop lacks {missing[0]}, so the tags are ignored.")
        return None
    full_width, full_height, across, down, left, top = (tags[name] for name in _CROP)
    if not (1 <= across <= full_width and 1 <= down <= full_height and 0 <= top <= full_height - down + 1):
        raise InputError("Its GPano crop does not lie in its panorama, so the tags are ignored.")
    if abs(across * height - down * width) > 1.5 * max(across, down):
        raise InputError(
            f"Its GPano crop is {across:g}×{down:g}, another shape than its {width}×{height} pixels, "
            "so the tags are ignored."
        )
    if (across, down) == (full_width, full_height) and is_two_to_one(width, height):
        return None
    fractions = left / full_width, top / full_height, across / full_width, down / full_height
    return CroppedPanorama(width, height, *fractions)
