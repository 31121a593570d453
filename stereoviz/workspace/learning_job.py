"""The job that grows runs side by side, half an iteration at a time."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, zip_longest

from stereoviz.learning.records import LearnStep
from stereoviz.progress import Progress
from stereoviz.workspace.learning_source import Source
from stereoviz.workspace.learning_state import KeptRun, Phase


def phase_steps(source: Source, planned: list[KeptRun]) -> Iterator[Progress[Phase]]:
    from stereoviz.learning.em import continue_run

    def steps(kept: KeptRun) -> Iterator[tuple[KeptRun, LearnStep]]:
        return ((kept, step) for step in continue_run(kept.run, partial(source.draw, kept.run)))

    total = sum(kept.run.settings.iterations for kept in planned)
    done, skipped = sum(len(kept.run.steps) for kept in planned), source.skipped
    title = "Learning" if len(planned) == 1 else "Sweeping ρ"
    for kept, step in filter(None, chain.from_iterable(zip_longest(*map(steps, planned)))):
        stage, done = f"{title}: iteration {step.iteration} of {kept.run.settings.iterations}", done + 1
        yield Progress((done - 0.5) / total, stage, Phase("E", step, kept.number))
        yield Progress(done / total, stage, Phase("M", step, kept.number))
    warning = None
    if lost := [why for number, why in source.skipped.items() if number not in skipped]:
        warning = f"Learning left out {len(lost)} of the {len(source.pairs)} pairs. {lost[0]}"
    # A paused job waits here, so the last M step stays on show like any other.
    yield Progress(1.0, title, warning=warning)
