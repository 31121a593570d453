"""A COLMAP or OpenSfM project as a data set."""

from collections import Counter
from os.path import isfile
from pathlib import Path

from stereoviz.errors import InputError
from stereoviz.io.calibration.recognise import read_rig
from stereoviz.io.calibration.rig import name_list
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
        mask = path_from(folder.parent / "masks", f"{entry.name}.png")
        files.append(ViewFiles(image, None, mask if isfile(mask) else None, lenses, entry.name))  # noqa: PTH113
    poses = tuple(entry.camera_from_world for entry in present if entry.camera_from_world)
    return DataSetManifest(tuple(files), poses, None, tuple(warnings))
