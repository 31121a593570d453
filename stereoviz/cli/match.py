"""`stereoviz match`."""

from typing import Annotated, Any

import typer

from stereoviz.cli import options
from stereoviz.cli.optics import NONE_GIVEN, with_optics
from stereoviz.errors import InputError
from stereoviz.io.images.optics import Optics
from stereoviz.matching.settings import MatchSettings

Rows = Annotated[
    int | None,
    typer.Option(
        "--rows", metavar="N", help="The resolution, as rows of a panorama: 512, or more for a narrow lens."
    ),
]
MaxParallax = Annotated[
    float, typer.Option("--max-parallax", metavar="DEG", help="How far along its circle a partner is sought.")
]
Rejected = Annotated[bool, typer.Option("--all", help="Write the outliers too, each with its reason.")]


@with_optics
def match(
    left: options.Source,
    output: options.OutputOrFolder,
    right: options.RightIfAny = None,
    pose: options.PoseFile = None,
    baseline: options.Baseline = None,
    mask_left: options.MaskLeft = None,
    mask_right: options.MaskRight = None,
    optics: Optics = NONE_GIVEN,
    dictionary: options.DictionaryName = None,
    placement: options.PlacementName = MatchSettings.placement,
    rho: options.Rho = MatchSettings.rho,
    rows: Rows = None,
    max_parallax: MaxParallax = MatchSettings.max_parallax_deg,
    rejected: Rejected = False,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    quiet: options.Quiet = False,
) -> None:
    """Find and verify the atom correspondences of two photographs. Writes JSON or a .stereoviz workspace.

    Given a data set, match each of its image pairs and build tracks.
    """
    from stereoviz.cli.inputs import DataSetFiles, pair_or_dataset

    settings = MatchSettings(placement, rho, MatchSettings.rows if rows is None else rows, max_parallax)
    files = pair_or_dataset(left, right, pose, baseline, mask_left, mask_right, optics)
    chosen: dict[str, Any] = {
        "use_default_rows": rows is None,
        "rejected": rejected,
        "seed": seed,
        "quiet": quiet,
    }
    if isinstance(files, DataSetFiles):
        from stereoviz.cli.match_dataset import match_dataset

        match_dataset(files, output, dictionary, settings, scheduler=scheduler, **chosen)
    elif scheduler is None:
        from stereoviz.cli.match_pair import match_pair

        match_pair(files, output, dictionary, settings, **chosen)
    else:
        raise InputError(
            "A scheduler distributes the image pairs of a data set. Leave it out for two images."
        )
