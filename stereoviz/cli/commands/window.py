"""`stereoviz` with no command: the window."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from stereoviz import __version__
from stereoviz.cli import options
from stereoviz.cli.optics import NONE_GIVEN, with_optics
from stereoviz.cli.reporting import summarise
from stereoviz.errors import InputError
from stereoviz.io.atomic import require_writable
from stereoviz.io.images.optics import Optics
from stereoviz.io.reading import missing_file
from stereoviz.system import display_problem

Images = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="LEFT RIGHT | WORKSPACE | DATASET",
        help="Two images, a .stereoviz file or a data set; by default, the demo pair.",
        readable=False,
    ),
]
Learn = Annotated[bool, typer.Option("--learn", help="Start learning the dictionary.")]
Screenshot = Annotated[
    Path | None,
    options.file_option("--screenshot", help="Save the window as a PNG once its work is done, and exit."),
]
Version = Annotated[bool, typer.Option("--version", help="Show the version and exit.")]


@contextmanager
def _without_collector() -> Iterator[None]:
    """Collecting garbage while modules load is wasted time, and the window collects on its own timer."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@with_optics
@_without_collector()
def window(
    images: Images = None,
    pose: options.PoseFile = None,
    baseline: options.Baseline = None,
    mask_left: options.MaskLeft = None,
    mask_right: options.MaskRight = None,
    no_auto_mask: options.NoAutoMask = False,
    optics: Optics = NONE_GIVEN,
    dictionary: options.DictionaryName = None,
    learn: Learn = False,
    screenshot: Screenshot = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    quiet: options.Quiet = False,
    version: Version = False,
) -> int:
    """See which atoms pair up between two 360° photographs, and watch their dictionary learn."""
    if version:
        summarise(f"stereoviz {__version__}")
        return 0
    from stereoviz.api.inputs import PairFiles, open_dictionary
    from stereoviz.io.images.photograph import holds_two_views

    files: PairFiles | Path | None = None
    for_images = any(given is not None for given in (pose, baseline, mask_left, mask_right, optics or None))
    for_images = for_images or no_auto_mask
    if images and _has_workspace(images):
        if len(images) > 1 or for_images or dictionary is not None:
            raise InputError("A workspace holds its own images, pose, masks and dictionary. Give it alone.")
        files = images[0]
    elif images and _is_one_dataset(images):
        options.require_dataset(images[0], pose, baseline, mask_left, mask_right, no_auto_mask or None)
        files = images[0]
    elif images:
        both_in_one = len(images) == 1 and (optics.split or holds_two_views(images[0]))
        left, right = _two(images * 2 if both_in_one else images)
        files = PairFiles(
            left, right, pose, baseline, mask_left, mask_right, optics=optics, auto_mask=not no_auto_mask
        )
    elif for_images:
        raise InputError("A pose, baseline, mask or lens belongs to two images. Give LEFT and RIGHT as well.")
    inputs = files.paths if isinstance(files, PairFiles) else images or []
    for path in inputs:
        if not path.exists():
            raise missing_file(path)
    if screenshot is not None:
        if screenshot.suffix.lower() != ".png":
            raise InputError(f"The screenshot {screenshot} would be a PNG file. End its name in .png.")
        require_writable(screenshot, inputs)
    scales = None if dictionary is None else open_dictionary(dictionary)
    if problem := display_problem():
        raise InputError(problem)

    from stereoviz.gui.shell.launch import run_window

    code = run_window(files, dictionary=scales, learn=learn, screenshot=screenshot, seed=seed)
    if screenshot is not None and code == 0:
        summarise(f"Saved the window to {screenshot}.", quiet=quiet)
    return code


def _has_workspace(paths: list[Path]) -> bool:
    from stereoviz.io.results.workspace import is_workspace

    return any(map(is_workspace, paths))


def _is_one_dataset(paths: list[Path]) -> bool:
    if len(paths) != 1:
        return False
    # Imported here, so that opening two photographs does not wait for it.
    from stereoviz.api.datasets import is_dataset

    return is_dataset(paths[0])


def _two(images: list[Path]) -> list[Path]:
    if len(images) != 2:
        raise InputError(
            f"The window opens two images, not {len(images)}. Give LEFT and RIGHT, a .stereoviz workspace, "
            "a data set, or nothing for the demo."
        )
    return images
