"""The curves of any dictionaries on any data set, as a report."""

from collections.abc import Mapping
from itertools import product
from pathlib import Path

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.executor import Executor
from stereoviz.experiments.curve_plots import (
    Line,
    curves_data,
    curves_figure,
    curves_summary,
    method_text,
    subset,
)
from stereoviz.experiments.plots import GREY, INK, RHO_COLOURS
from stereoviz.experiments.report import plain_name, write_report
from stereoviz.experiments.section import Section
from stereoviz.learning.curves import Curves, CurveSettings
from stereoviz.learning.evaluate import curves_steps
from stereoviz.progress import Job, Progress, as_part
from stereoviz.sphere.dataset import DataSet

LOOKS = list(product(["-", "--", ":", "-."], [GREY, *RHO_COLOURS.values(), INK]))


def evaluate_steps(
    folder: Path,
    dataset: DataSet,
    dictionaries: Mapping[str, Dictionary],
    settings: CurveSettings,
    executor: Executor,
) -> Job[Curves]:
    """There are at most as many dictionaries as `LOOKS`."""
    curves = yield from as_part(curves_steps(dataset.pairs, dictionaries, settings, executor), 0, 0.98)
    lines = [
        Line(plain_name(name), subset(curves, [name]), colour, dashes)
        for name, (dashes, colour) in zip(curves.names, LOOKS, strict=False)
    ]
    title = "Correspondences and energy decay"
    section = Section(
        "curves",
        title,
        method_text(curves),
        curves_data(lines),
        curves_figure({"": lines}),
        curves_summary(lines),
    )
    introduction = (
        f"Patches are drawn with seed {settings.seed} from the {len(dataset.listed)} pairs of "
        f"{plain_name(str(dataset.path))}. A dictionary that was learned on them has an advantage."
    )
    write_report(folder, "Dictionaries compared", [introduction], [section])
    yield Progress(1.0, "Writing the report", curves)
