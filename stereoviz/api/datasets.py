"""Opening data sets, and rendering the synthetic one. Importing this module loads neither numba nor scipy."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from os.path import isfile
from pathlib import Path

from PIL import Image

from stereoviz.api.inputs import FileName, PairFiles, as_path
from stereoviz.api.pose import pose_problem, scaled_pose_steps
from stereoviz.api.reporting import finish_with_warnings
from stereoviz.errors import MAX_SEED, InputError, NoAnswerError, require_range
from stereoviz.geometry.neighbours import following_pairs, nearest_pairs
from stereoviz.geometry.pose import Pose
from stereoviz.io.atomic import folder_of_outputs, require_writable, staged_files
from stereoviz.io.calibration.formats.colmap import model_files
from stereoviz.io.calibration.project import is_project_mask, list_project
from stereoviz.io.calibration.read import read_camera
from stereoviz.io.calibration.recognise import model_file, project_files
from stereoviz.io.images.folder import list_folder_steps
from stereoviz.io.images.optics import PANORAMA, Optics
from stereoviz.io.images.photograph import IMAGE_SUFFIXES
from stereoviz.io.images.ranges import MAX_RANGE_ROWS, read_ranges, write_ranges
from stereoviz.io.images.view import read_view
from stereoviz.io.json_file import load_json
from stereoviz.io.outputs import would_replace
from stereoviz.io.reading import read_text, require_reachable
from stereoviz.io.results.dataset import DataSetManifest, read_dataset, write_dataset
from stereoviz.io.results.tracks import Reconstruction, is_tracks_file, read_tracks
from stereoviz.pose.views_at_fault import fault_warnings
from stereoviz.progress import Job, Progress, as_part, finish
from stereoviz.sphere.dataset import DataSet, ViewFiles
from stereoviz.sphere.pair import ROWS_RANGE, StereoPair, View

DATASET_NAME = "dataset.json"
SYNTHETIC_VIEWS = 54
SYNTHETIC_ROWS = 512
# The number of image pairs in which a view's pose may fail before it is not checked again.
_MAX_CHECKS = 3

# The description marks a data set file as rendered here. Every release's ends in these words.
_SYNTHETIC_MARK = "the Mede database: one room, first with its plants and then without."
_SYNTHETIC_DESCRIPTION = f"A synthetic data set modelled on {_SYNTHETIC_MARK}"
_RENDERED_NAME = re.compile(r"\d{2,}(-range-mm)?\.png")


def is_dataset(path: Path) -> bool:
    """Whether a path that is given alone is meant as a data set."""
    require_reachable(path)
    return path.is_dir() or path.suffix.lower() == ".json" or model_files(path) is not None


def open_dataset_steps(
    path: Path, seed: int = 0, calibration: Path | None = None, auto_mask: bool = True
) -> Job[DataSet]:
    """A data set file, a folder that holds one, a project or a folder of panoramas. `seed` is for poses."""
    require_range("The seed", seed, 0, MAX_SEED)
    require_reachable(path)
    stage = f"Opening {path.name}"
    yield Progress(0.0, stage)
    if isfile(path / DATASET_NAME):  # noqa: PTH113
        path /= DATASET_NAME
    if is_tracks_file(path):
        yield Progress(1.0, stage, dataset_of(read_tracks(path), path, seed, auto_mask))
        return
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
    dataset = DataSet(path, files, poses, listed, opener, partial(_estimate_pose, seed), auto_mask)
    notice = None if poses else f"{path} gives no poses, so each image pair's is estimated."
    if project:
        notice = f"{path} states no unit, so its lengths are called metres."
    yield Progress(1.0, stage, dataset, notice=notice)


def dataset_of(found: Reconstruction, path: Path, seed: int, auto_mask: bool = True) -> DataSet:
    """The views and the image pairs of the tracks file at `path`, with their poses if those are in metres."""
    if len(found.views) < 2:
        raise InputError(f"{path} has fewer than two views. Match again.")
    files = tuple(view.files or ViewFiles(view.image) for view in found.views)
    poses = tuple(view.camera_from_world for view in found.views if view.camera_from_world)
    given = poses if found.unit == "metres" and len(poses) == len(files) else None
    listed = tuple(found.pairs) or following_pairs(len(files))
    return DataSet(path, files, given, listed, _open_or_leave_out, partial(_estimate_pose, seed), auto_mask)


def checked_dataset_steps(
    path: Path, seed: int = 0, calibration: Path | None = None, auto_mask: bool = True
) -> Job[DataSet]:
    """The same, with every view's given pose checked in one image pair, and in more if that fails."""
    dataset = yield from as_part(open_dataset_steps(path, seed, calibration, auto_mask), 0.0, 0.1)
    stage, listed = "Checking the poses", dataset.listed if dataset.camera_from_world else ()
    checks: dict[tuple[int, int], str | None] = {}
    fitting: set[int] = set()
    for number, both in enumerate(listed):
        yield Progress(0.1 + 0.9 * number / len(listed), stage)
        tries = [sum(view in each for each in checks) for view in both if view not in fitting]
        if tries and max(tries) < _MAX_CHECKS:
            # An image pair with no answer is reported by the job that meets it.
            with suppress(NoAnswerError):
                checks[both] = pose_problem(dataset.pair(*both))
                fitting.update(() if checks[both] else both)
        # If every pose so far is wrong, the convention is, and more checks would add nothing.
        if len(checks) >= 2 * _MAX_CHECKS and not fitting:
            break
    for warning in fault_warnings([view.image for view in dataset.files], checks):
        yield Progress(1.0, stage, warning=warning)
    yield Progress(1.0, stage, dataset)


def open_dataset(
    path: FileName, *, calibration: FileName | None = None, auto_mask: bool = True, seed: int = 0
) -> DataSet:
    """Open a data set: many views of one scene. Images are read when they are needed.

    Parameters
    ----------
    path : path
        A data set file or its folder, a COLMAP, OpenSfM or nerfstudio project, or a folder of photographs.
    calibration : path, optional
        A calibration file, for every view that names none.
    auto_mask : bool, default True
        As in `open_pair`, for every image pair.
    seed : int, default 0
        Seeds the estimation of missing poses.

    Returns
    -------
    DataSet

    Examples
    --------
    >>> len(sv.open_dataset("room").views)
    3
    """
    lens = None if calibration is None else as_path("calibration", calibration)
    return finish_with_warnings(open_dataset_steps(as_path("path", path), seed, lens, bool(auto_mask)))


def open_view(files: ViewFiles) -> View:
    """Every view of a data set is opened here."""
    camera = read_camera(files.calibration, files.image, files.camera) if files.calibration else None
    stored = is_project_mask(files.mask, files.image, filter(None, [files.calibration]))
    view = read_view(files.image, files.mask, camera, stored_mask=stored)
    return view if files.range is None else replace(view, ranges=read_ranges(files.range))


def pair_files(dataset: DataSet, left: int, right: int) -> PairFiles:
    """Two views as a pair of its own, which can be saved and reopened without the data set."""
    first, second = dataset.files[left], dataset.files[right]
    pose = dataset.given_pose(left, right)
    return PairFiles(
        first.image, second.image, pose, None, first.mask, second.mask, first.range, _optics(first, second)
    )


def render_dataset_steps(
    folder: Path,
    views: int = SYNTHETIC_VIEWS,
    rows: int = SYNTHETIC_ROWS,
    seed: int = 0,
    overwrite: bool = False,
) -> Job[Path]:
    """Render the synthetic data set into a folder. The result is its data set file, which is written last."""
    from stereoviz.synthetic.dataset import plan_dataset
    from stereoviz.synthetic.lighting import RenderSettings, light_steps
    from stereoviz.synthetic.render import panorama_steps

    require_range("The number of rows", rows, ROWS_RANGE[0], MAX_RANGE_ROWS)
    require_range("The seed", seed, 0, MAX_SEED)
    plan, stage, path = plan_dataset(views, seed), "Rendering the data set", folder / DATASET_NAME
    stems = (f"{number:0{max(len(str(views - 1)), 2)}}" for number in range(views))
    names = [(f"{stem}.png", f"{stem}-range-mm.png") for stem in stems]
    files, room = [], None
    with folder_of_outputs(folder):
        require_writable(path)
        earlier = _rendered_earlier(path)
        if not overwrite:
            _require_only_rendered(path, earlier, names)
        with staged_files(folder / "views", replaces=lambda file: file.name in earlier) as staging:
            for number, planned in enumerate(plan.views):
                start, end = number / views, (number + 1) / views
                if planned.room is not room:
                    room = planned.room
                    lit = yield from as_part(light_steps(room, RenderSettings()), start, start, stage)
                job = panorama_steps(lit, planned.camera_from_world, rows, seed=seed * views + number)
                view = yield from as_part(job, start, end, stage)
                assert view.ranges is not None
                image, ranges = names[number]
                Image.fromarray(view.image.colour).save(staging / image, compress_level=3)
                write_ranges(staging / ranges, view.ranges)
                files.append(ViewFiles(folder / "views" / image, folder / "views" / ranges))
        poses = tuple(planned.camera_from_world for planned in plan.views)
        write_dataset(path, DataSetManifest(tuple(files), poses, plan.pairs), _SYNTHETIC_DESCRIPTION)
    yield Progress(1.0, stage, path)


def _rendered_earlier(path: Path) -> set[str]:
    """The names in views/ that a data set file lists, if it was rendered here and not extended since."""
    with suppress(InputError, LookupError, TypeError, AttributeError):
        content = load_json(read_text(path)) if path.is_file() else {}
        views = content["views"]
        names = {view[field].removeprefix("views/") for view in views for field in ("image", "range")}
        unedited = all(view.keys() == {"image", "range", "R", "t"} for view in views)
        if (
            content["description"].endswith(_SYNTHETIC_MARK)
            and unedited
            and all(map(_RENDERED_NAME.fullmatch, names))
        ):
            return names
    return set()


def _require_only_rendered(path: Path, earlier: set[str], names: list[tuple[str, str]]) -> None:
    remedy = "Give a new or an empty folder"
    if path.exists() and not earlier:
        raise would_replace(f"{path} is a data set that scene did not write, or has been edited", remedy)
    for name in chain.from_iterable(names):
        if name not in earlier and (file := path.parent / "views" / name).exists():
            raise would_replace(f"{file} is not part of a data set that scene wrote", remedy)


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
    """A damaged file in a folder is not an error: only the image pairs that use it are left out."""
    try:
        return open_view(files)
    except InputError as error:
        raise NoAnswerError(str(error)) from error


def _estimate_pose(seed: int, pair: StereoPair) -> Pose:
    return finish(scaled_pose_steps(pair, seed=seed))
