"""Random patch pairs from any number of image pairs, in bounded memory."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from stereoviz import parallel
from stereoviz.errors import InputError, NoAnswerError, require_range
from stereoviz.geometry.rays import frame_from, ray_from_plane
from stereoviz.learning.records import Run
from stereoviz.matching.placement import place, surface_for
from stereoviz.matching.settings import MatchSettings, Placement
from stereoviz.records import Array
from stereoviz.sphere.image import Level
from stereoviz.sphere.pair import ROWS_RANGE, StereoPair
from stereoviz.sphere.patches import FLAT_BELOW, PATCH_SIZE, PatchPairs, contrast
from stereoviz.sphere.sampling import sample_windows
from stereoviz.sphere.whitening import MARGIN, whiten

_PLACES_PER_TASK = 1000
_KEPT_BYTES = 2**28
# Patch centres lie 3 pixels apart, or farther at fine pitches, where there would be too many to keep.
_MIN_SPACING = 3
_PLACES_FROM_POLE_TO_POLE = 85
# Beyond a few pixels, shifting both guided patches equally takes them to different scene points.
_MAX_SHIFT = 3.0


@dataclass(frozen=True, eq=False)
class _Source:
    """All that is kept of an image pair. `frames`, (places, 2, 3, 3), are where both views have texture."""

    levels: tuple[Level, Level]
    essential_and_rotation: Array
    frames: Array

    @property
    def nbytes(self) -> int:
        return self.frames.nbytes + sum(level.padded.nbytes for level in self.levels)


class PatchSampler:
    """Each patch pair comes from a random image pair, at a random position where both views have texture.

    `pairs` have poses. They are asked for one at a time and only their working levels are kept, so a
    sequence may load them lazily. One that raises `NoAnswerError`, or has no texture, is left out;
    `skipped` says why.
    """

    def __init__(
        self, pairs: Sequence[StereoPair], placement: Placement, pitch: float, size: int = PATCH_SIZE
    ) -> None:
        if not len(pairs):
            raise InputError("There are no image pairs to cut patches from; give at least one.")
        require_range("The pitch in radians", pitch, np.pi / ROWS_RANGE[1], np.pi / ROWS_RANGE[0])
        self.skipped: dict[int, str] = {}
        self._pairs, self._pitch, self._window = pairs, pitch, size + 2 * MARGIN
        self._settings = MatchSettings(placement, rows=round(np.pi / pitch))
        self._spacing = max(_MIN_SPACING, self._settings.rows // _PLACES_FROM_POLE_TO_POLE)
        self._sources: dict[int, _Source] = {}
        self._bytes = 0

    def draw(self, count: int, rng: np.random.Generator) -> PatchPairs:
        """Exactly `count` patch pairs. They depend on `rng` alone, not on earlier draws."""
        picks, shifts = rng.random(count), self._random_shifts(count, rng)
        windows = np.empty((2, count, self._window**2), np.float32)
        frames, poses = np.empty((count, 2, 3, 3)), np.empty((count, 2, 3, 3))
        numbers, waiting = np.empty(count, int), np.arange(count)
        candidates = np.arange(len(self._pairs))
        while len(waiting):
            if not len(candidates):
                raise NoAnswerError(self.skipped[0])
            numbers[waiting] = candidates[rng.integers(len(candidates), size=len(waiting))]
            empty = []
            for number in np.unique(numbers[waiting]):
                if (source := self._source(int(number))) is None:
                    empty.append(number)
                    continue
                rows = waiting[numbers[waiting] == number]
                places = source.frames[(picks[rows] * len(source.frames)).astype(int)]
                frames[rows], windows[:, rows] = self._cut_near(source, places, shifts[rows])
                poses[rows] = source.essential_and_rotation
            waiting = waiting[np.isin(numbers[waiting], empty)]
            candidates = candidates[~np.isin(candidates, empty)]
        between = np.swapaxes(frames[:, 1:], -1, -2) @ poses @ frames[:, :1]
        with parallel.serial_blas():
            left, right = whiten(windows[0]), whiten(windows[1])
        return PatchPairs(
            left, right, frames[:, 0], frames[:, 1], between[:, 0], between[:, 1], numbers, self._pitch
        )

    def _random_shifts(self, count: int, rng: np.random.Generator) -> Array:
        """Small rotations that fill the gaps between patch centres, so that no patch repeats."""
        reach = min(self._spacing / 2, _MAX_SHIFT) * self._pitch
        centres = ray_from_plane(*rng.uniform(-reach, reach, (2, count)))
        return frame_from(centres, np.array([1.0, 0.0, 0.0]))[:, None]

    def _cut_near(self, source: _Source, places: Array, shifts: Array) -> tuple[Array, Array]:
        frames = places @ shifts
        windows = self._cut(source, frames)
        lost = ~_textured(windows)
        if lost.any():
            frames[lost], windows[:, lost] = places[lost], self._cut(source, places[lost])
        return frames, windows

    def _cut(self, source: _Source, frames: Array) -> Array:
        sides = enumerate(source.levels)
        return np.array(
            [sample_windows(level, frames[:, i], self._window, self._pitch) for i, level in sides]
        )

    def _source(self, number: int) -> _Source | None:
        if number not in self._sources and number not in self.skipped:
            try:
                source = self._prepare(self._pairs[number])
            except NoAnswerError as error:
                self.skipped[number] = str(error)
                return None
            while self._sources and self._bytes + source.nbytes > _KEPT_BYTES:
                self._bytes -= self._sources.pop(next(iter(self._sources))).nbytes
            self._sources[number] = source
            self._bytes += source.nbytes
        return self._sources.get(number)

    def _prepare(self, pair: StereoPair) -> _Source:
        pose, rows = pair.known_pose, self._settings.rows
        left, right = parallel.imap(lambda view: view.image.level(rows), (pair.left, pair.right))
        source = _Source((left, right), np.array([pose.essential, pose.R]), np.empty(0))

        places = place(pair, surface_for(pair, self._settings), rows, self._spacing)
        # The right patches are not warped, as that would make the epipolar and coefficient terms trivial.
        frames = np.stack([places.left_frames, places.right_frames], axis=1)
        parts = (frames[part] for part in parallel.chunks(len(frames), _PLACES_PER_TASK))
        frames = np.concatenate(
            list(parallel.imap(lambda some: some[_textured(self._cut(source, some))], parts))
        )
        if not len(frames):
            raise NoAnswerError(
                f"No patch of {pair.names} has texture in both views. Use two photographs of one place, "
                "and check the pose and the masks."
            )
        return replace(source, frames=frames)


class SharedSampler:
    """A thread-safe sampler for all runs on the same image pairs. Equal patch settings share one cache."""

    def __init__(self, pairs: Sequence[StereoPair]) -> None:
        self.pairs, self._lock = pairs, threading.Lock()
        self._latest: tuple[object, PatchSampler] | None = None

    def draw(self, run: Run, count: int, rng: np.random.Generator) -> PatchPairs:
        key = run.settings.placement, run.settings.pitch_or(run.start.pitch), run.settings.patch_size
        with self._lock:
            if self._latest is None or self._latest[0] != key:
                self._latest = key, PatchSampler(self.pairs, *key)
            return self._latest[1].draw(count, rng)

    @property
    def skipped(self) -> dict[int, str]:
        """Why image pairs were left out, by their numbers."""
        return {} if self._latest is None else self._latest[1].skipped.copy()

    def __reduce__(self) -> tuple[type, tuple[Sequence[StereoPair]]]:
        return SharedSampler, (self.pairs,)


def _textured(windows: Array) -> Array:
    return contrast(windows).min(axis=0) > FLAT_BELOW
