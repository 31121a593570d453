"""What is asked of the approximation's job, and what it delivers. Importing this module loads no kernel."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

from stereoviz.atoms.atom import Atom
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.records import Array
from stereoviz.sphere.image import SphereImage
from stereoviz.sphere.pair import StereoPair

if TYPE_CHECKING:
    from stereoviz.pursuit.approximate import AtomSequence

Content: TypeAlias = Literal["photograph", "atoms", "residual", "start"]
Images: TypeAlias = tuple[SphereImage, SphereImage]

BUILD_UP_STEPS = 120
# The build-up goes on until it resembles the photograph. A run needs enough atoms to reach the fine detail,
# where good and poor scales differ most, and few enough to keep up with learning.
BUILD_UP_ATOMS, RUN_ATOMS = 10, 6
RESIDUAL_GAIN = 4


@dataclass(frozen=True)
class Request:
    """The `step` of a build-up or, with a `start`, the `iteration` of a run. `name` is the dictionary's."""

    image_pair: StereoPair
    rows: int
    rho: float
    dictionary: Dictionary
    name: str
    with_residual: bool = False
    step: int = BUILD_UP_STEPS
    start: Dictionary | None = None
    iteration: int = 0

    @property
    def atoms(self) -> int:
        return BUILD_UP_ATOMS if self.start is None else RUN_ATOMS


@dataclass(frozen=True, eq=False)
class Rebuilt:
    """The images for a request, from the first `count` atom pairs, of which `newest` are the last few.

    `sequence` and `chroma` are kept for the next request.
    """

    request: Request
    images: Mapping[Content, Images]
    count: int
    energy_captured: float
    start_energy_captured: float
    newest: tuple[Atom, Atom]
    sequence: "AtomSequence"
    chroma: tuple[Array, Array]
