"""Running every experiment on the stand-in or on a data set, and writing the report."""

from collections.abc import Generator, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from stereoviz import __version__
from stereoviz.api.datasets import open_dataset_steps, render_dataset_steps
from stereoviz.errors import InputError
from stereoviz.executor import Executor
from stereoviz.experiments.catalogue import EXPERIMENTS
from stereoviz.experiments.report import plain_name, write_report
from stereoviz.experiments.section import Section
from stereoviz.experiments.study import Plan, study_steps
from stereoviz.progress import Progress, as_part
from stereoviz.sphere.dataset import DataSet

_TITLE = "Dictionary Learning for Stereo Image Representation"
_PAPER = "I. Tošić and P. Frossard, IEEE Transactions on Image Processing, 2011"


def reproduce_steps(
    folder: Path, path: Path | None, plan: Plan, executor: Executor
) -> Generator[Progress[Sequence[Section]], None, None]:
    """The first half of the data set's pairs is held out: on the stand-in, the room with its plants."""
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
                f"{source} has only one pair. Give at least two: one to learn from, one to test on."
            )
        studying = study_steps(dataset.pairs[half:], dataset.pairs[:half], plan, executor)
        study = yield from as_part(studying, start, 0.6)
        sections: list[Section] = []
        end = 0.6
        for experiment, share in EXPERIMENTS.items():
            start, end = end, end + 0.37 * share / sum(EXPERIMENTS.values())
            sections.append((yield from as_part(experiment(study), start, end, "Running the experiments")))
    yield Progress(0.98, "Writing the report")
    write_report(folder, _TITLE, _introduction(dataset, half, path is None, plan), sections)
    yield Progress(1.0, "Writing the report", sections)


def _introduction(dataset: DataSet, half: int, rendered: bool, plan: Plan) -> list[str]:
    held_out, training = (set().union(*pairs) for pairs in (dataset.listed[:half], dataset.listed[half:]))
    data = (
        f"a rendered stand-in at {plan.rows} rows: one room, learned without its plants and tested with them"
        if rendered
        else f"the data set {plain_name(str(dataset.path))}"
    )
    paragraphs = [
        f"The figures and tables of {_PAPER}, computed by stereoviz {__version__} with seed {plan.seed}.",
        f"The paper's Mede database is not public, so the verdicts speak of other data: {data}. Of its "
        f"{len(dataset.files)} views and {len(dataset.listed)} pairs, the first {half} pairs are held out; "
        f"they share {len(held_out & training) or 'no'} views with those used for learning.",
    ]
    if plan.learning.iterations < Plan().learning.iterations:
        paragraphs.append(
            f"This is a quick run: {plan.learning.iterations} iterations, {plan.seeds} seeds, "
            f"{plan.curves.patches} patch pairs and {plan.random_dictionaries} random dictionaries. "
            "Its verdicts may differ from a full run's."
        )
    return paragraphs
