"""`stereoviz reproduce`: run every experiment on a data set, and write the report."""

from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from stereoviz import __version__
from stereoviz.api.datasets import open_dataset_steps, render_dataset_steps
from stereoviz.coding.entropy import NO_CODER, has_coder
from stereoviz.errors import InputError
from stereoviz.executor import UNFINISHED, ClusterError, Executor
from stereoviz.experiments import (
    fig3_patches,
    fig6_fig7_curves,
    fig8_coding,
    table1_fig4_fig5_scales,
    table2_table3_pose,
)
from stereoviz.experiments.report import Section, printable, write_report
from stereoviz.experiments.study import Plan, Study, study_steps
from stereoviz.io.atomic import folder_of_outputs
from stereoviz.progress import Job, Progress, as_part
from stereoviz.sphere.dataset import DataSet

# In the order of the report, each with its approximate fraction of the run time, for the progress bar.
EXPERIMENTS: dict[Callable[[Study], Job[Section]], int] = {
    fig3_patches.section_steps: 1,
    table1_fig4_fig5_scales.table1_steps: 1,
    table1_fig4_fig5_scales.fig4_steps: 1,
    table1_fig4_fig5_scales.fig5_steps: 1,
    fig6_fig7_curves.fig6_steps: 1,
    fig6_fig7_curves.fig7_steps: 1,
    fig8_coding.section_steps: 50,
    partial(table2_table3_pose.section_steps, axis="x"): 12,
    partial(table2_table3_pose.section_steps, axis="z"): 12,
}

_TITLE = "Dictionary Learning for Stereo Image Representation"
_PAPER = "I. Tošić and P. Frossard, IEEE Transactions on Image Processing, 2011"


def reproduce_steps(
    folder: Path, path: Path | None, plan: Plan, executor: Executor
) -> Generator[Progress[Sequence[Section]], None, None]:
    """Without a `path`, render the synthetic data set. The first half of the image pairs is held out."""
    experiments, remarks = dict(EXPERIMENTS), []
    if not has_coder():
        del experiments[fig8_coding.section_steps]
        remarks.append(f"Fig. 8 is left out. {NO_CODER}")
        yield Progress(0.0, "Opening the data set", warning=remarks[0])
    with ExitStack() as stack:
        source, start = path, 0.0
        if source is None:
            scratch, start = Path(stack.enter_context(TemporaryDirectory(prefix="stereoviz-"))), 0.15
            source = yield from as_part(
                render_dataset_steps(scratch, plan.views, plan.rows, plan.seed), 0, start
            )
        dataset = yield from as_part(open_dataset_steps(source, plan.seed), start, start)
        half = len(dataset.listed) // 2
        if not half:
            raise InputError(
                f"{source} has only one image pair. Give at least two: one for training, one for testing."
            )
        studying = study_steps(dataset.pairs[half:], dataset.pairs[:half], plan, executor)
        study = yield from as_part(studying, start, 0.6)
        sections: list[Section] = []
        introduction, end = [*_introduction(dataset, half, path is None, plan), *remarks], 0.6
        try:
            for experiment, share in experiments.items():
                start, end = end, end + 0.37 * share / sum(experiments.values())
                section = yield from as_part(experiment(study), start, end, "Running the experiments")
                sections.append(section)
        except ClusterError as error:
            with folder_of_outputs(kept := folder / UNFINISHED):
                write_report(kept, _TITLE, [*introduction, f"This report is unfinished. {error}"], sections)
            raise ClusterError(f"{error} The finished experiments are in {kept}.") from error
    yield Progress(0.98, "Writing the report")
    write_report(folder, _TITLE, introduction, sections)
    yield Progress(1.0, "Writing the report", sections)


def _introduction(dataset: DataSet, half: int, rendered: bool, plan: Plan) -> list[str]:
    held_out, training = (set().union(*pairs) for pairs in (dataset.listed[:half], dataset.listed[half:]))
    data = (
        f"a synthetic room rendered at {plan.rows} rows, without its plants for training and with them "
        "for testing"
        if rendered
        else f"the data set {printable(str(dataset.path))}"
    )
    paragraphs = [
        f"The figures and tables of {_PAPER}, computed by stereoviz {__version__} with seed {plan.seed}.",
        f"The paper's Mede database is not public, so the verdicts apply to other data: {data}. It has "
        f"{len(dataset.files)} views and {len(dataset.listed)} image pairs. The first {half} image pairs are "
        f"held out; they share {len(held_out & training) or 'no'} views with those used for training.",
    ]
    if plan.learning.iterations < Plan().learning.iterations:
        paragraphs.append(
            f"This is a quick run: {plan.learning.iterations} iterations, {plan.seeds} seeds, "
            f"{plan.curves.patches} patch pairs and {plan.random_dictionaries} random dictionaries. "
            "Its verdicts may differ from a full run's."
        )
    return paragraphs
