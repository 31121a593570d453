"""Recognising the images that a run was learned from, whatever their poses and masks."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np

from stereoviz.errors import InputError, NoAnswerError
from stereoviz.records import Array
from stereoviz.sphere.pair import StereoPair

_THUMBNAIL_SIZE = (16, 8)
# In grey levels. Another JPEG decoder rounds differently, so a hash of the pixels would be too strict.
_TOLERANCE = 2


@dataclass(frozen=True)
class Fingerprint:
    """The number of image pairs, and tiny grey `thumbnails` of the "first" and the "last", in hexadecimal."""

    image_pairs: int
    thumbnails: Mapping[str, str]

    def __post_init__(self) -> None:
        try:
            intact = all(
                len(_grey(each)) == 2 * np.prod(_THUMBNAIL_SIZE) for each in self.thumbnails.values()
            )
        except ValueError:
            intact = False
        if not intact:
            raise InputError("The fingerprint of the images is damaged. Start a new run from this file.")

    @classmethod
    def of(cls, pairs: Sequence[StereoPair]) -> "Fingerprint":
        thumbnails = {}
        for name, number in {"first": 0, "last": len(pairs) - 1}.items():
            # A data set gives no image pair whose pose it cannot estimate.
            with suppress(NoAnswerError):
                if name == "first" or number > 0:
                    thumbnails[name] = _thumbnails(pairs[number])
        return cls(len(pairs), thumbnails)

    def matches(self, other: "Fingerprint") -> bool:
        return self.image_pairs == other.image_pairs and all(
            np.abs(_grey(self.thumbnails[name]) - _grey(other.thumbnails[name])).max() <= _TOLERANCE
            for name in self.thumbnails.keys() & other.thumbnails.keys()
        )


def _thumbnails(pair: StereoPair) -> str:
    small = [
        cv2.resize(view.image.colour, _THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA)
        for view in (pair.left, pair.right)
    ]
    return cv2.cvtColor(np.vstack(small), cv2.COLOR_RGB2GRAY).tobytes().hex()


def _grey(thumbnails: str) -> Array:
    return np.frombuffer(bytes.fromhex(thumbnails), np.uint8).astype(int)
