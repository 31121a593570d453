"""`stereoviz evaluate`: a report of the correspondence and energy curves of any dictionaries."""

from collections.abc import Mapping
from itertools import product
from pathlib import Path

from stereoviz.atoms.dictionary import Dictionary
from stereoviz.executor import Executor
from stereoviz.experiments.curves import (
    CurveGroup,
    curves_data,
    curves_figure,
    curves_summary,
    method_text,
    subset,
)
from stereoviz.experiments.plots import BLACK, GREY, RHO_COLOURS
from stereoviz.experiments.report import Section, printable, write_report
from stereoviz.learning.evaluation.curves import Curves, CurveSettings
from stereoviz.learning.evaluation.evaluate import curves_steps
from stereoviz.progress import Job, Progress, as_part
from stereoviz.sphere.dataset import DataSet

# A line style and a colour for each dictionary.
LINE_STYLES = list(product(["-", "--", ":", "-."], [GREY, *RHO_COLOURS.values(), BLACK]))


def evaluate_steps(
    folder: Path,
    dataset: DataSet,
    dictionaries: Mapping[str, Dictionary],
    settings: CurveSettings,
    executor: Executor,
) -> Job[Curves]:
    """Compare up to `len(LINE_STYLES)` dictionaries, and write the report into `folder`."""
    curves = yield from as_part(curves_steps(dataset.pairs, dictionaries, settings, executor), 0, 0.98)
    groups = [
        CurveGroup(printable(name), subset(curves, [name]), colour, linestyle)
        for name, (linestyle, colour) in zip(curves.names, LINE_STYLES, strict=False)
    ]
    title = "Correspondences and energy decay"
    section = Section(
        "curves",
        title,
        method_text(curves),
        curves_data(groups),
        curves_figure({"": groups}),
        curves_summary(groups),
    )
    introduction = (
        f"Patches are drawn with seed {settings.seed} from the {len(dataset.listed)} image pairs of "
        f"{printable(str(dataset.path))}. A dictionary that was learned on them has an advantage."
    )
    write_report(folder, "Dictionaries compared", [introduction], [section])
    yield Progress(1.0, "Writing the report", curves)
