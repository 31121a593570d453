"""What learning draws its patches from: the open pair, or the open data set."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from stereoviz.learning.records import Run
from stereoviz.sphere.pair import StereoPair
from stereoviz.workspace.opening import posed_pair
from stereoviz.workspace.state import State, derived

if TYPE_CHECKING:
    from stereoviz.learning.sampler import PatchSampler
    from stereoviz.sphere.patches import PatchPairs


class Source:
    """Jobs share its sampler, so that the pairs are read once for a sweep and for every look back."""

    def __init__(self, pairs: Sequence[StereoPair], name: str, is_dataset: bool = False) -> None:
        self.pairs, self.name, self.is_dataset = pairs, name, is_dataset
        self._lock = threading.Lock()
        self._samplers: dict[object, PatchSampler] = {}

    def draw(self, run: Run, count: int, rng: np.random.Generator) -> "PatchPairs":
        from stereoviz.learning.sampler import PatchSampler

        key = run.settings.placement, run.settings.pitch_or(run.start.pitch), run.settings.patch_size
        with self._lock:
            if key not in self._samplers:
                self._samplers = {key: PatchSampler(self.pairs, *key)}
            return self._samplers[key].draw(count, rng)

    @property
    def skipped(self) -> dict[int, str]:
        """Why pairs were left out, by their numbers."""
        return {key: why for each in self._samplers.values() for key, why in each.skipped.copy().items()}


@derived(posed_pair)
def pair_source(pair: StereoPair | None) -> Source | None:
    if pair is None:
        return None
    names = [view.path.name for view in (pair.left, pair.right) if view.path]
    return Source([pair], " and ".join(names) or pair.names)


@dataclass(frozen=True)
class DataSetSource:
    source: Source | None = None


def dataset_source(state: State) -> Source | None:
    return state[DataSetSource].source
