"""The open pair of photographs. Other features follow it through rules on `open_serial` and `posed_pair`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from stereoviz.api.inputs import PairFiles, open_pair_steps
from stereoviz.io.reading import digest_of
from stereoviz.matching.edits import Edits, with_strokes
from stereoviz.progress import Job, Progress, as_part
from stereoviz.sphere.pair import StereoPair
from stereoviz.synthetic.demo import DEMO_FILES
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Workspace

OPEN = "open"


@dataclass(frozen=True, eq=False)
class Opened:
    """`pair` has the pose in use and the painted masks; `unpainted` has the photographs as they were read.

    `serial` rises whenever other photographs take the spheres, and `session` too unless they only change
    sides. `files` stay as they were opened, even when `swapped`; `digests` tell their content at that time.
    """

    files: PairFiles | None = None
    pair: StereoPair | None = None
    serial: int = 0
    session: int = 0
    unpainted: StereoPair | None = None
    edits: Edits = field(default_factory=Edits)
    swapped: bool = False
    digests: Mapping[Path, str] = field(default_factory=dict)

    def with_edits(self, edits: Edits) -> "Opened":
        """The pair stays the same object, and so its results up to date, unless a stroke changes."""
        pair, strokes = self.pair, (edits.left_strokes, edits.right_strokes)
        if pair and self.unpainted and strokes != (self.edits.left_strokes, self.edits.right_strokes):
            painted = with_strokes(self.unpainted, *strokes)
            pair = replace(pair, left=painted.left, right=painted.right)
        return replace(self, pair=pair, edits=edits)

    def with_sides_swapped(self) -> "Opened":
        return replace(
            self,
            pair=self.pair and self.pair.swapped(),
            unpainted=self.unpainted and self.unpainted.swapped(),
            edits=self.edits.swapped(),
            swapped=not self.swapped,
            serial=self.serial + 1,
        )


@dataclass(frozen=True)
class Requested:
    """The files that were last asked for, whether or not they opened."""

    files: PairFiles | None = None


def open_serial(state: State) -> int:
    return state[Opened].serial


def posed_pair(state: State) -> StereoPair | None:
    """The open pair once it has a pose; another object after any change to its images, masks or pose."""
    pair = state[Opened].pair
    return pair if pair and pair.pose else None


def working_folder(state: State) -> Path:
    """Where a file dialog starts: beside the user's open photographs."""
    files = state[Opened].files
    return files.left.parent if files and files.left not in DEMO_FILES else Path()


def open_files(workspace: Workspace, files: PairFiles) -> None:
    """What is open stays so, and its jobs go on, until the new files have been read."""
    workspace.put(Requested(files))
    workspace.start(OPEN, "Opening", partial(read_steps, files), on_done=partial(show_opened, workspace))


def open_demo(workspace: Workspace) -> None:
    open_files(workspace, PairFiles(*DEMO_FILES))


def read_steps(files: PairFiles) -> Job[Opened]:
    pair = yield from as_part(open_pair_steps(files), 0.0, 0.9)
    digests = {path: digest_of(path) for path in files.paths if path.is_file()}
    yield Progress(1.0, "Opened", Opened(files, pair, digests=digests))


def show_pair(workspace: Workspace, pair: StereoPair, files: PairFiles | None = None) -> None:
    show_opened(workspace, Opened(files, pair))


def show_opened(workspace: Workspace, opened: Opened) -> None:
    serial = open_serial(workspace.state) + 1
    with workspace.batch():
        workspace.unsay(lambda message: message.topic != OPEN)
        workspace.put(
            replace(opened, serial=serial, session=serial, unpainted=opened.unpainted or opened.pair)
        )
