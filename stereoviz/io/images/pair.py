"""The two images of an image pair, which share a scaling and may share a file."""

from dataclasses import replace

from stereoviz.io.images.arrays import ImageSource
from stereoviz.io.images.optics import Optics
from stereoviz.io.images.photograph import DecodedImage, holds_two_views, read_image, scaled_alike


def read_both(
    sources: tuple[ImageSource, ImageSource], optics: Optics, panorama: int | None
) -> tuple[DecodedImage, DecodedImage]:
    """`panorama` is the index of the only 2:1 image, if there is one."""
    left, right = sources
    first = read_image(left)
    if right != left:
        second = read_image(right)
    elif not optics.split and holds_two_views(left):
        second = read_image(left, right_view=True)
    else:
        return first, first
    images = list(scaled_alike(first, second))
    # One panorama's seam may be too plain to tell, but the other image shows what both are.
    wrapping = any(
        image.lens and image.frame.is_two_to_one and image.frame.wraps_around() for image in images
    )
    for side, image in enumerate(images):
        if (wrapping and panorama is None) or (optics.lens and side == panorama):
            images[side] = replace(image, lens=None)
    return images[0], images[1]
