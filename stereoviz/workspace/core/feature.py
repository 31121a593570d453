"""What a feature registers with the workspace. `workspace/features.py` lists the features."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar

from stereoviz.progress import Job
from stereoviz.workspace.core.state import Selector, State

if TYPE_CHECKING:
    from stereoviz.workspace.core.workspace import Workspace
    from stereoviz.workspace.inputs.images import Inputs

T = TypeVar("T")
Command: TypeAlias = Callable[["Workspace"], object]


@dataclass(frozen=True, eq=False)
class Rule:
    """Runs `command` whenever the value of `select` changes.

    Rules that are due together run in no particular order, so steps that must follow one another belong in
    one command.
    """

    select: Selector[Any]
    command: Command


@dataclass(frozen=True)
class DocumentPart(Generic[T]):
    """A feature's part of the workspace file.

    Attributes
    ----------
    record
        A dataclass whose fields are keys of the file's `content`. Their names, and those of the records
        within them, are the file format: add to them, but never rename one.
    save
        Builds the record from the state.
    load
        Returns the parts of the state that a record restores. Its arguments are the record, the state with
        the document's images already open, and whether an input file has changed since the save.
    restore_inputs
        Applies the record to the images that were just read. It runs before any `load`.
    read_steps
        A job that reads other files which the record refers to, given those images and the seed. Its value
        is parts of the state, which every `load` sees.
    revision
        A value that changes whenever the feature has new work to save.
    has_user_work
        Whether it holds work that is worth asking about even before the first save.
    survives_opening
        Whether that work stays when other images are opened, so that opening them need not ask about it.
    """

    record: type[T]
    save: Selector[T]
    load: Callable[[T, State, bool], Iterable[object]] = lambda record, state, changed: ()
    restore_inputs: Callable[[T, "Inputs"], "Inputs"] = lambda record, inputs: inputs
    read_steps: Callable[[T, "Inputs", int], Job[list[object]]] | None = None
    revision: Selector[object] = lambda state: None
    has_user_work: Selector[bool] = lambda state: False
    survives_opening: bool = False


@dataclass(frozen=True)
class ViewPart:
    """A part of the state that is stored as `content.view[key]`, apart from its `transient` fields.

    Changing it does not count as unsaved work, and if it cannot be read it starts from its defaults. An
    `optional` part is left out of the file while all its fields have their defaults.
    """

    key: str
    kind: type
    transient: tuple[str, ...] = ()
    optional: bool = False


@dataclass(frozen=True)
class Feature:
    """`on_open` returns the parts of the state that start afresh when other images take the spheres.

    That includes swapping left and right. Parts that a workspace file restores take precedence.
    `input_files` are those that the feature has opened, which no output may replace.
    """

    rules: tuple[Rule, ...] = ()
    on_install: Command = lambda workspace: None
    on_open: Selector[Iterable[object]] = lambda state: ()
    document: DocumentPart[Any] | None = None
    view: tuple[ViewPart, ...] = ()
    input_files: Selector[Iterable[Path]] = lambda state: ()


@dataclass(frozen=True)
class Installed:
    """The installed features. They are part of the state, so that selectors and jobs can consult them."""

    features: tuple[Feature, ...] = ()

    @property
    def document_parts(self) -> list[DocumentPart[Any]]:
        return [feature.document for feature in self.features if feature.document]

    @property
    def view_parts(self) -> list[ViewPart]:
        return [part for feature in self.features for part in feature.view]

    def fresh_parts(self, state: State) -> list[object]:
        """Every `on_open` reads the same state, so their order does not matter."""
        return [part for feature in self.features for part in feature.on_open(state)]
