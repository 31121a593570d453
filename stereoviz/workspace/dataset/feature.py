"""Registers the work in a data set with the workspace file."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from stereoviz.api.datasets import open_dataset_steps
from stereoviz.errors import InputError
from stereoviz.io.paths import path_from, relative_path
from stereoviz.progress import Job, Progress, as_part
from stereoviz.sphere.strokes import Stroke
from stereoviz.workspace.core.feature import DocumentPart, Feature
from stereoviz.workspace.core.state import State
from stereoviz.workspace.dataset.browser import DataSetBrowser, views_of
from stereoviz.workspace.dataset.work import DataSetWork, ImagePairWork, canonical, current_work
from stereoviz.workspace.inputs.images import Inputs

_STAGE = "Opening the data set"


@dataclass(frozen=True, eq=False)
class ImagePairRecord:
    left: str
    right: str
    work: ImagePairWork


@dataclass(frozen=True, eq=False)
class DataSetRecord:
    """Paths start at the open left image's folder, so they follow it. The workspace opens without them."""

    path: str
    masks: Mapping[str, tuple[Stroke, ...]] = field(default_factory=dict)
    image_pairs: tuple[ImagePairRecord, ...] = ()


@dataclass(frozen=True, eq=False)
class SavedDataSet:
    dataset: DataSetRecord | None = None


def _save(state: State) -> SavedDataSet:
    work, files = current_work(state), state[Inputs].files
    if work is None or files is None:
        return SavedDataSet()
    name = partial(relative_path, file=files.left)
    masks = {name(path): strokes for path, strokes in work.masks.items()}
    image_pairs = (
        ImagePairRecord(name(left), name(right), each) for (left, right), each in work.image_pairs.items()
    )
    return SavedDataSet(DataSetRecord(name(work.path), masks, tuple(image_pairs)))


def _read_steps(saved: SavedDataSet, inputs: Inputs, seed: int) -> Job[list[object]]:
    parts: list[object] = []
    if saved.dataset:
        try:
            job = open_dataset_steps(_path(inputs, saved.dataset.path), seed)
            dataset = yield from as_part(job, 0.0, 1.0, _STAGE)
        except InputError as error:
            text = f"The workspace's data set did not open, but your work in it is kept. {error}"
            yield Progress(1.0, _STAGE, warning=text)
        else:
            parts.append(DataSetBrowser(dataset, views_of(dataset, inputs)))
    yield Progress(1.0, _STAGE, parts)


def _load(saved: SavedDataSet, state: State, inputs_changed: bool) -> Iterator[object]:
    if record := saved.dataset:
        path = partial(_path, state[Inputs])
        masks = {path(name): strokes for name, strokes in record.masks.items()}
        image_pairs = {(path(each.left), path(each.right)): each.work for each in record.image_pairs}
        yield DataSetWork(state[Inputs].document_id, path(record.path), masks, image_pairs)


def _path(inputs: Inputs, written: str) -> Path:
    assert inputs.files is not None
    return canonical(path_from(inputs.files.left.resolve().parent, written))


def _input_files(state: State) -> list[Path]:
    dataset = state[DataSetBrowser].dataset
    return dataset.paths if dataset else []


# Editing's revision already counts every change to this work.
FEATURE = Feature(
    document=DocumentPart(SavedDataSet, _save, _load, read_steps=_read_steps), input_files=_input_files
)
