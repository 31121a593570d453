"""The open image pair. Other features follow it through `on_open`, and rules on `posed_image_pair`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from stereoviz.api.inputs import PairFiles, open_pair_steps
from stereoviz.io.reading import digest_of
from stereoviz.matching.edits import Edits, with_strokes
from stereoviz.progress import Job, Progress, as_part
from stereoviz.sphere.image import SphereImage
from stereoviz.sphere.pair import StereoPair
from stereoviz.synthetic.demo import DEMO_FILES
from stereoviz.workspace.core.feature import Installed
from stereoviz.workspace.core.state import State
from stereoviz.workspace.core.workspace import Workspace

OPEN = "open"


@dataclass(frozen=True, eq=False)
class Inputs:
    """The open images. `image_pair` has the pose in use and the painted masks; `unpainted` is as it was read.

    `images_id` increases whenever other photographs are put on the spheres. So does `document_id`, unless
    they are only swapped, read again, or the next of a data set. `files` stay as they were opened, even when
    `swapped`, and `digests` are the hashes of their content at that time.
    """

    files: PairFiles | None = None
    image_pair: StereoPair | None = None
    images_id: int = 0
    document_id: int = 0
    unpainted: StereoPair | None = None
    edits: Edits = field(default_factory=Edits)
    swapped: bool = False
    digests: Mapping[Path, str] = field(default_factory=dict)

    def with_edits(self, edits: Edits) -> "Inputs":
        """Unless a stroke changes, the image pair stays the same object, so its results stay up to date."""
        image_pair, strokes = self.image_pair, (edits.left_strokes, edits.right_strokes)
        if image_pair and self.unpainted and strokes != (self.edits.left_strokes, self.edits.right_strokes):
            painted = with_strokes(self.unpainted, *strokes)
            image_pair = replace(image_pair, left=painted.left, right=painted.right)
        return replace(self, image_pair=image_pair, edits=edits)

    def with_sides_swapped(self) -> "Inputs":
        return replace(
            self,
            image_pair=self.image_pair and self.image_pair.swapped(),
            unpainted=self.unpainted and self.unpainted.swapped(),
            edits=self.edits.swapped(),
            swapped=not self.swapped,
            images_id=self.images_id + 1,
        )


@dataclass(frozen=True)
class RequestedFiles:
    """The files that were last asked for, whether or not they opened."""

    files: PairFiles | None = None


def images_id(state: State) -> int:
    return state[Inputs].images_id


def open_images(state: State) -> tuple[SphereImage, SphereImage] | None:
    """The left and the right image, with their masks."""
    image_pair = state[Inputs].image_pair
    return None if image_pair is None else (image_pair.left.image, image_pair.right.image)


def posed_image_pair(state: State) -> StereoPair | None:
    """The open image pair once it has a pose.

    It is a new object after any change to its images, masks or pose.
    """
    image_pair = state[Inputs].image_pair
    return image_pair if image_pair and image_pair.pose else None


def unscaled_key(image_pair: StereoPair | None) -> tuple[object, ...]:
    """The same for posed image pairs that differ only in the length of their baseline."""
    if image_pair is None or (pose := image_pair.pose) is None:
        return ()
    scaled = ("pose", "true_pose", "baseline")
    others = (value for name, value in vars(image_pair).items() if name not in scaled)
    return (*others, *np.append(pose.R, pose.t / (pose.baseline or 1)).round(9).tolist())


def edits_of(state: State) -> Edits:
    return state[Inputs].edits


def working_folder(state: State) -> Path:
    """Where a file dialog starts: beside the user's open photographs."""
    files = state[Inputs].files
    return files.left.parent if files and files.left not in DEMO_FILES else Path()


def open_files(
    workspace: Workspace, files: PairFiles, show: Callable[[Workspace, Inputs], None] | None = None
) -> None:
    """The current images stay open, and their jobs continue, until the new files have been read.

    They start a new document, unless another `show` than `show_inputs` is given.
    """
    workspace.put(RequestedFiles(files))
    workspace.start(
        OPEN, "Opening", partial(read_steps, files), on_done=partial(show or show_inputs, workspace)
    )


def open_demo(workspace: Workspace) -> None:
    open_files(workspace, PairFiles(*DEMO_FILES))


def read_steps(files: PairFiles) -> Job[Inputs]:
    image_pair = yield from as_part(open_pair_steps(files), 0.0, 0.9)
    digests = {path: digest_of(path) for path in files.paths if path.is_file()}
    yield Progress(1.0, "Opened", Inputs(files, image_pair, digests=digests))


def show_inputs(workspace: Workspace, inputs: Inputs) -> None:
    switch_images(workspace, as_new_document(workspace.state, inputs))


def as_new_document(state: State, inputs: Inputs) -> Inputs:
    number = images_id(state) + 1
    return replace(
        inputs, images_id=number, document_id=number, unpainted=inputs.unpainted or inputs.image_pair
    )


def switch_images(workspace: Workspace, inputs: Inputs, *parts: object) -> None:
    """Put other images on the spheres in one transition. Each feature starts afresh, or from `parts`."""
    fresh = workspace.state[Installed].fresh_parts(workspace.state.with_parts(inputs))
    with workspace.batch():
        workspace.dismiss(lambda message: message.topic != OPEN)
        workspace.put(inputs, *fresh, *parts)
