"""The patch pair that Step follows through the E step and the M step."""

from dataclasses import dataclass

import numpy as np

from stereoviz.atoms.atom import Atom
from stereoviz.atoms.functions import function_named
from stereoviz.geometry.rays import dot
from stereoviz.learning.records import Batch
from stereoviz.records import Array
from stereoviz.sphere.grid import patch_rays
from stereoviz.sphere.pair import StereoPair
from stereoviz.workspace.core.state import State, derived
from stereoviz.workspace.dataset.browser import shown_image_pair_index
from stereoviz.workspace.inputs.images import posed_image_pair
from stereoviz.workspace.learning.control import shown_phase
from stereoviz.workspace.learning.cursor import ReplayedBatch
from stereoviz.workspace.learning.state import EmPhase, LearningState, is_stepping

# Enough patch pairs to hold a clear one, and few enough to search at once.
_MAX_CANDIDATES = 100


@dataclass(frozen=True, eq=False)
class CodedPatch:
    """One whitened patch at `frame`, and its atoms: their `parts`, (atoms, pixels), and dictionary `rows`."""

    pixels: Array
    frame: Array
    atoms: Atom
    parts: Array
    rows: Array

    @property
    def residual(self) -> Array:
        return self.pixels - self.parts.sum(axis=0)

    @property
    def residual_share(self) -> float:
        return float(dot(self.residual, self.residual) / dot(self.pixels, self.pixels))


@dataclass(frozen=True, eq=False)
class Spotlight:
    """The left and the right patch, as the E step left them and as they are in this `phase`.

    In a data set, the batch may have no patch pair `on_spheres`.
    """

    phase: EmPhase
    chosen: tuple[CodedPatch, ...]
    now: tuple[CodedPatch, ...]
    on_spheres: bool


def displayed_phase(state: State) -> EmPhase | None:
    return shown_phase(state) if state[LearningState].cursor is None else state[ReplayedBatch].phase


def source_on_spheres(state: State) -> int | None:
    """The index of the open image pair among those that the run learns from."""
    phase, runs = displayed_phase(state), state[LearningState].runs
    from_dataset = phase and any(entry.from_dataset for entry in runs if entry.number == phase.number)
    return shown_image_pair_index(state) if from_dataset else 0


def scale_rows(phase: EmPhase, batch: Batch) -> Array:
    """Which of the dictionary's scales each atom has: (sides, patches, atoms)."""
    per_scale = batch.patches.size**2 * phase.step.dictionary.orientations
    return np.array([batch.coded.left_index, batch.coded.right_index]) // per_scale


@derived(
    lambda state: shown_phase(state) if is_stepping(state) else None, source_on_spheres, posed_image_pair
)
def spotlight(phase: EmPhase | None, source: int | None, image_pair: StereoPair | None) -> Spotlight | None:
    if phase is None or (batch := phase.step.batch) is None or image_pair is None:
        return None
    rows = np.flatnonzero(batch.patches.source == source)[:_MAX_CANDIDATES]
    row = _clearest(batch, rows, image_pair) if len(rows) else 0
    chosen = now = _coded(phase, batch, row, batch.coded.left, batch.coded.right)
    if phase.name == "M":
        now = _coded(phase, batch, row, batch.left_after, batch.right_after)
    return Spotlight(phase, chosen, now, bool(len(rows)))


def _clearest(batch: Batch, rows: Array, image_pair: StereoPair) -> int:
    """The patch pair with most contrast whose two patches look alike."""
    patches = batch.patches[rows]
    rays = patch_rays(patches.size, patches.pitch) @ np.swapaxes(patches.left_frames, 1, 2)
    colours = image_pair.left.image.colour_at(rays.reshape(-1, 3)).reshape(rays.shape)
    similarity = np.maximum(dot(patches.left, patches.right), 0)
    return int(rows[np.argmax(colours.mean(axis=2).std(axis=1) * similarity**4)])


def _coded(phase: EmPhase, batch: Batch, row: int, *atoms: Atom) -> tuple[CodedPatch, ...]:
    patches, function, sides = batch.patches, function_named(phase.step.dictionary.function), []
    for name, own, rows in zip(("left", "right"), atoms, scale_rows(phase, batch), strict=True):
        frame, chosen = getattr(patches, f"{name}_frames")[row], own[row]
        values = function(*chosen.coordinates_of(patch_rays(patches.size, patches.pitch) @ frame.T))
        parts = values * (chosen.coefficient / np.sqrt(dot(values, values)))[:, None]
        sides.append(CodedPatch(getattr(patches, name)[row], frame, chosen, parts, rows[row]))
    return tuple(sides)
