"""Opening data sets, and rendering the stand-in. Importing this module loads neither numba nor scipy."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from os.path import isfile
from pathlib import Path

from PIL import Image

from stereoviz.api.aloud import finish_aloud
from stereoviz.api.opening import FileName, PairFiles, as_path
from stereoviz.api.posing import doubts_of_listed, scaled_pose_steps
from stereoviz.errors import InputError, NoAnswerError, require_range
from stereoviz.formats.calibration.colmap import model_files
from stereoviz.formats.calibration.project import list_project
from stereoviz.formats.calibration.read import read_camera
from stereoviz.formats.calibration.recognise import model_file, project_files
from stereoviz.formats.dataset_file import Listing, read_dataset, write_dataset
from stereoviz.formats.image_file import IMAGE_SUFFIXES
from stereoviz.formats.optics import PANORAMA, Optics
from stereoviz.formats.output import folder_of_outputs, require_writable, staged_files
from stereoviz.formats.panorama import read_view
from stereoviz.formats.panorama_folder import list_folder_steps
from stereoviz.formats.range_file import MAX_RANGE_ROWS, read_ranges, write_ranges
from stereoviz.formats.reading import require_reachable
from stereoviz.geometry.neighbours import following_pairs, nearest_pairs
from stereoviz.geometry.pose import Pose
from stereoviz.matching.settings import MAX_SEED, ROWS_RANGE
from stereoviz.progress import Job, Progress, as_part, finish
from stereoviz.sphere.dataset import DataSet, ViewFiles
from stereoviz.sphere.pair import StereoPair, View

DATASET_NAME = "dataset.json"
STAND_IN_VIEWS = 54
STAND_IN_ROWS = 512

_STAND_IN = "A rendered stand-in for the Mede database: one room, first with its plants and then without."


def is_dataset(path: Path) -> bool:
    """Whether a path that is given alone is meant as a data set."""
    require_reachable(path)
    return path.is_dir() or path.suffix.lower() == ".json" or model_files(path) is not None


def open_dataset_steps(path: Path, seed: int = 0, calibration: Path | None = None) -> Job[DataSet]:
    """A data set file, a folder that holds one, a project or a folder of panoramas. `seed` is for poses."""
    require_range("The seed", seed, 0, MAX_SEED)
    require_reachable(path)
    stage = f"Opening {path.name}"
    yield Progress(0.0, stage)
    if isfile(path / DATASET_NAME):  # noqa: PTH113
        path /= DATASET_NAME
    if project := project_files(path):
        listing = list_project(project[-1])
    elif path.is_dir():
        listing = yield from as_part(list_folder_steps(path, calibrated=bool(calibration)), 0.0, 0.9)
    elif path.suffix.lower() in IMAGE_SUFFIXES:
        raise InputError(f"{path} is one image. Give a data set file, or a folder of panoramas.")
    else:
        listing = read_dataset(path)
    for warning in listing.warnings:
        yield Progress(0.9, stage, warning=warning)
    files, poses = listing.files, listing.camera_from_world
    if calibration is not None:
        files = _calibrated(path, files, calibration)
    listed = listing.pairs or (following_pairs(len(files)) if poses is None else nearest_pairs(poses))
    opener = _open_or_leave_out if path.is_dir() and not project else open_view
    dataset = DataSet(path, files, poses, listed, opener, partial(_estimate_pose, seed))
    notice = None if poses else f"{path} gives no poses, so each pair's is estimated."
    if project:
        notice = f"{path} states no unit, so its lengths are called metres."
    yield Progress(1.0, stage, dataset, notice=notice)


def checked_dataset_steps(path: Path, seed: int = 0, calibration: Path | None = None) -> Job[DataSet]:
    """The same, with the first pair's given pose checked, as a wrong convention is wrong in all."""
    dataset = yield from as_part(open_dataset_steps(path, seed, calibration), 0.0, 0.5)
    doubts = []
    if dataset.camera_from_world is not None:
        # A pair with no answer is reported by the job that meets it.
        with suppress(NoAnswerError):
            doubts = doubts_of_listed(dataset.pairs[0])
    yield Progress(1.0, "Checking the poses", dataset, warning=" ".join(doubts) or None)


def open_dataset(path: FileName, *, calibration: FileName | None = None, seed: int = 0) -> DataSet:
    """Open a data set file, a COLMAP or OpenSfM project, or a folder of panoramas. Images load when needed.

    `calibration` is the lens of every view that names none. Missing poses are estimated pair by pair,
    with `seed`.
    """
    lens = None if calibration is None else as_path("calibration", calibration)
    return finish_aloud(open_dataset_steps(as_path("path", path), seed, lens))


def open_view(files: ViewFiles) -> View:
    """Every view of a data set is opened here."""
    camera = read_camera(files.calibration, files.image, files.camera) if files.calibration else None
    view = read_view(files.image, files.mask, camera)
    return view if files.range is None else replace(view, ranges=read_ranges(files.range))


def pair_files(dataset: DataSet, left: int, right: int) -> PairFiles:
    """Two views as a pair of its own, which can be saved and reopened without the data set."""
    first, second = dataset.files[left], dataset.files[right]
    pose = dataset.given_pose(left, right)
    return PairFiles(
        first.image, second.image, pose, None, first.mask, second.mask, first.range, _optics(first, second)
    )


def render_stand_in_steps(
    folder: Path, views: int = STAND_IN_VIEWS, rows: int = STAND_IN_ROWS, seed: int = 0
) -> Job[Path]:
    """Render the stand-in into a folder. The result is its data set file, which is written last."""
    from stereoviz.scenes.lighting import Quality, light_steps
    from stereoviz.scenes.render import panorama_steps
    from stereoviz.scenes.stand_in import stand_in

    require_range("The number of rows", rows, ROWS_RANGE[0], MAX_RANGE_ROWS)
    require_range("The seed", seed, 0, MAX_SEED)
    plan, stage, path = stand_in(views, seed), "Rendering the stand-in", folder / DATASET_NAME
    files, room = [], None
    with folder_of_outputs(folder):
        require_writable(path)
        with staged_files(folder / "views") as drafts:
            for number, planned in enumerate(plan.views):
                start, end = number / views, (number + 1) / views
                if planned.room is not room:
                    room = planned.room
                    lit = yield from as_part(light_steps(room, Quality()), start, start, stage)
                job = panorama_steps(lit, planned.camera_from_world, rows, seed=seed * views + number)
                view = yield from as_part(job, start, end, stage)
                assert view.ranges is not None
                name = f"{number:0{max(len(str(views - 1)), 2)}}"
                image, ranges = f"{name}.png", f"{name}-range-mm.png"
                Image.fromarray(view.image.colour).save(drafts / image, compress_level=3)
                write_ranges(drafts / ranges, view.ranges)
                files.append(ViewFiles(folder / "views" / image, folder / "views" / ranges))
        poses = tuple(planned.camera_from_world for planned in plan.views)
        write_dataset(path, Listing(tuple(files), poses, plan.pairs), _STAND_IN)
    yield Progress(1.0, stage, path)


def _calibrated(path: Path, files: tuple[ViewFiles, ...], calibration: Path) -> tuple[ViewFiles, ...]:
    bare = [view for view in files if view.calibration is None]
    if not bare:
        raise InputError(f"Every view of {path} has its calibration. Leave out {calibration}.")
    # A faulty calibration is one error here, not a warning for each of a folder's views.
    read_camera(calibration, bare[0].image, bare[0].camera)
    lens = model_file(calibration).absolute()
    return tuple(replace(view, calibration=view.calibration or lens) for view in files)


def _optics(first: ViewFiles, second: ViewFiles) -> Optics:
    if not (first.calibration or second.calibration):
        return Optics()
    paths = (first.calibration or PANORAMA, second.calibration or PANORAMA)
    names = (first.camera or "", second.camera or "")
    return Optics(paths, cameras=names if any(names) else None)


def _open_or_leave_out(files: ViewFiles) -> View:
    """Nobody chose a folder's files one by one, so a damaged one costs only its pairs."""
    try:
        return open_view(files)
    except InputError as error:
        raise NoAnswerError(str(error)) from error


def _estimate_pose(seed: int, pair: StereoPair) -> Pose:
    return finish(scaled_pose_steps(pair, seed=seed))
