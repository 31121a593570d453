"""The arguments and options that several commands share, as annotations for typer."""

from pathlib import Path
from typing import Annotated, Any

import typer

from stereoviz import parallel
from stereoviz.errors import MAX_SEED, InputError
from stereoviz.io.reading import missing_file
from stereoviz.matching.settings import Placement


def _use_threads(count: int | None) -> int | None:
    if count is not None:
        import cv2

        parallel.set_threads(count)
        cv2.setNumThreads(count)
    return count


def require_dataset(path: Path, *for_two_images: object) -> None:
    """Refuse a lone input that is no data set, and options that only two images can have."""
    from stereoviz.api.datasets import is_dataset

    if not is_dataset(path):
        if not path.exists():
            raise missing_file(path)
        raise InputError(
            f"{path} is given alone. Give RIGHT as well, or a data set: a .json file or a folder."
        )
    if any(given is not None for given in for_two_images):
        raise InputError(
            "A pose, baseline, mask or lens belongs to two images. Put a data set's into its file."
        )


def file_option(*names: str, help: str) -> Any:
    """The readers and writers check files themselves, and explain more than typer would."""
    return typer.Option(*names, metavar="FILE", help=help, readable=False, show_default=False)


Left = Annotated[Path, typer.Argument(metavar="LEFT", help="The left image.", readable=False)]
Source = Annotated[
    Path,
    typer.Argument(
        metavar="LEFT|DATASET", help="The left image; or a data set file or folder.", readable=False
    ),
]
RightIfAny = Annotated[
    Path | None,
    typer.Argument(metavar="RIGHT", help="The right image.", readable=False, show_default=False),
]
OutputOrFolder = Annotated[
    Path, file_option("--output", "-o", help="The file, or a data set's folder, to write.")
]
Output = Annotated[Path, file_option("--output", "-o", help="The file to write.")]
OutputFolder = Annotated[
    Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write into.", readable=False)
]
PoseFile = Annotated[
    Path | None, file_option("--pose", help="right_from_left, as JSON or a matrix. Estimated if absent.")
]
Baseline = Annotated[
    float | None, typer.Option("--baseline", metavar="METRES", help="The distance between the cameras.")
]
MaskLeft = Annotated[Path | None, file_option("--mask-left", help="Black where the left image is ignored.")]
MaskRight = Annotated[
    Path | None, file_option("--mask-right", help="Black where the right image is ignored.")
]
NoAutoMask = Annotated[
    bool, typer.Option("--no-auto-mask", help="Do not leave out the sky and the rig, such as a tripod.")
]
DictionaryName = Annotated[
    str | None, file_option("--dictionary", help="A dictionary file, or 'paper' or 'log-spaced'.")
]
PlacementName = Annotated[
    Placement,
    typer.Option(
        "--placement",
        case_sensitive=False,
        help="Cut the right patch on the left one's surface, or in the same direction as in the paper.",
    ),
]
Rho = Annotated[
    float,
    typer.Option(
        "--rho",
        metavar="X",
        help="Weight of the epipolar and coefficient terms. At 0, each view is coded independently.",
    ),
]
Rows = Annotated[
    int | None,
    typer.Option(
        "--rows", metavar="N", help="The resolution, as rows of a panorama: 512, or more for a narrow lens."
    ),
]
MaxParallax = Annotated[
    float, typer.Option("--max-parallax", metavar="DEG", help="A limit on disparity; 180 is no limit.")
]
Seed = Annotated[
    int, typer.Option("--seed", metavar="N", min=0, max=MAX_SEED, help="Seeds every random choice.")
]
# The option takes effect as it is parsed; a command only has to list it.
Threads = Annotated[
    int | None,
    typer.Option("--threads", metavar="N", callback=_use_threads, help="By default, one for each core."),
]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
Overwrite = Annotated[
    bool,
    typer.Option(
        "--overwrite", help="Replace the output even if it is your own work, not an earlier result."
    ),
]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Show only warnings and errors.")]
