"""A folder of panoramas as a data set: its images in the order of their names, with no poses."""

import re
from contextlib import suppress
from pathlib import Path

from PIL import Image

from stereoviz.errors import InputError
from stereoviz.io.images.exif_lens import exif_lens
from stereoviz.io.images.frame import is_two_to_one
from stereoviz.io.images.gpano import cropped_camera, gpano_tags
from stereoviz.io.images.photograph import IMAGE_SUFFIXES, opened_image, xmp_of
from stereoviz.io.reading import natural_order
from stereoviz.io.results.dataset import MAX_VIEWS, DataSetManifest
from stereoviz.progress import Job, Progress
from stereoviz.sphere.dataset import ViewFiles

_MASK_OR_RANGE_NAME = re.compile(r"(^|[\W_])(mask|range-mm)([\W_\d]|$)", re.IGNORECASE)


def list_folder_steps(folder: Path, *, calibrated: bool = False) -> Job[DataSetManifest]:
    """Only the files' headers are read. Each unusable image is left out, with a warning.

    `calibrated` images may have any shape.
    """
    try:
        images = [path for path in folder.absolute().iterdir() if _is_image(path)]
    except OSError as error:
        raise InputError(
            f"{folder} cannot be read: {str(error.strerror).lower()}. Check its permissions."
        ) from error
    if len(images) > MAX_VIEWS:
        raise InputError(
            f"{folder} has {len(images):,} images. Split it into folders of up to {MAX_VIEWS:,}."
        )
    files, reasons = [], []
    for number, path in enumerate(sorted(images, key=lambda path: (natural_order(path), path.name))):
        yield Progress(number / len(images), "Listing the panoramas")
        if reason := _why_unusable(path, calibrated):
            reasons.append(reason)
        else:
            files.append(ViewFiles(path))
    if len(files) < 2:
        remedy = reasons[0] if reasons else "Give a folder with two or more, or a data set file."
        raise InputError(f"{folder} has {'only one' if files else 'no'} panorama. {remedy}")
    warnings = tuple(f"One file is left out. {reason}" for reason in reasons)
    yield Progress(1.0, "Listing the panoramas", DataSetManifest(tuple(files), warnings=warnings))


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".") and path.is_file()


def _why_unusable(path: Path, calibrated: bool) -> str | None:
    if _MASK_OR_RANGE_NAME.search(path.stem):
        return f"{path} is, by its name, a mask or a range image. A data set file can give it to a view."
    try:
        with opened_image(path) as image:
            size, tags = image.size, gpano_tags(xmp_of(image))
            # PNG's own getexif would decode the image, to look for tags after it.
            lens = exif_lens(Image.Image.getexif(image), size)
    except InputError as error:
        return str(error)
    # Either way up, as its EXIF orientation may rotate it.
    if calibrated or is_two_to_one(max(size), min(size)) or (lens and lens.camera(*size)):
        return None
    with suppress(InputError):
        if cropped_camera(tags, *size):
            return None
    return f"{path} is {size[0]}×{size[1]}, not 2:1, and has no EXIF focal length. Give a calibration."
