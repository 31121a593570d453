"""A COLMAP, OpenSfM or nerfstudio project as a data set."""

from collections import Counter
from collections.abc import Iterable
from os.path import isfile
from pathlib import Path

from stereoviz.errors import InputError
from stereoviz.io.calibration.recognise import project_files, read_rig
from stereoviz.io.calibration.rig import RigCamera, name_list, written_path
from stereoviz.io.paths import path_from
from stereoviz.io.reading import natural_order
from stereoviz.io.results.dataset import DataSetManifest
from stereoviz.sphere.dataset import ViewFiles

# How many parent folders are searched for the images: from project/sparse/0, they are two up.
_LEVELS = 3


def list_project(model: Path) -> DataSetManifest:
    """`model` is the file that holds the poses. Views come in the order of their names."""
    everything = read_rig(model).entries
    frame, warnings = Counter(entry.frame for entry in everything).most_common(1)[0][0], []
    entries = [entry for entry in everything if entry.frame == frame]
    if others := len(everything) - len(entries):
        warnings.append(
            f"{model} has several reconstructions. The largest is used, without {others:,} images."
        )
    above = model.resolve().parents[:_LEVELS]
    folder = max(
        [*(parent / "images" for parent in above), *above],
        key=lambda place: sum(isfile(path_from(place, entry.name)) for entry in entries),  # noqa: PTH113
    )
    entries.sort(key=lambda entry: natural_order(Path(entry.name)))
    present = {entry: path for entry in entries if isfile(path := path_from(folder, entry.name))}  # noqa: PTH113
    absent = name_list([entry.name for entry in entries if entry not in present])
    if len(present) < 2:
        raise InputError(
            f"{model} names images that are not there: {absent}. Put them into {folder}."
            if absent
            else f"{model} has a pose for only one image. Give a project of at least two."
        )
    if absent:
        warnings.append(f"These images of {model} are not in {folder}, and are left out: {absent}.")
    # A cluster's workers open these files from another working folder.
    files, lenses = [], model.absolute()
    for entry, image in present.items():
        files.append(ViewFiles(image, None, _mask(model, folder, entry), lenses, entry.name))
    poses = tuple(entry.camera_from_world for entry in present if entry.camera_from_world)
    return DataSetManifest(tuple(files), poses, None, tuple(warnings))


def is_project_mask(mask: object, image: Path, calibrations: Iterable[Path]) -> bool:
    """Whether it is the mask that one of these calibrations, as a project, has for the image."""
    if not isinstance(mask, Path):
        return False
    projects = [path for path in calibrations if project_files(path)]
    if "masks" in mask.absolute().parts[:-1] and mask.name in _mask_names(image.name):
        return bool(projects)
    named = (entry.mask for path in projects for entry in read_rig(path).entries if entry.mask)
    return any(written_path(name).name == mask.name for name in named)


def _mask(model: Path, images: Path, entry: RigCamera) -> Path | None:
    if entry.mask:
        return path_from(model.resolve().parent, entry.mask)
    return next(
        filter(isfile, (path_from(images.parent / "masks", name) for name in _mask_names(entry.name))), None
    )


def _mask_names(image: str) -> tuple[str, str]:
    """In COLMAP's order of preference."""
    return f"{image}.png", f"{image.removesuffix(written_path(image).suffix)}.png"
