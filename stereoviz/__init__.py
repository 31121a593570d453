"""Atom pairs and dictionary learning for spherical stereo images.

Each name is imported when it is first used, so `import stereoviz` is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

__all__ = [
    "Approximation",
    "Atom",
    "CodedPatches",
    "DataSet",
    "Dictionary",
    "InputError",
    "LearnStep",
    "NoAnswerError",
    "Pairs",
    "PatchPairs",
    "Pose",
    "PoseEstimate",
    "Score",
    "StereoPair",
    "Variances",
    "approximate",
    "decode",
    "encode",
    "epipolar_distance",
    "estimate_pose",
    "learn",
    "match",
    "mvmp",
    "open_dataset",
    "open_pair",
    "register_function",
    "sample_patches",
]

_HOMES = {
    "Approximation": "pursuit.approximate",
    "Atom": "atoms.atom",
    "CodedPatches": "pursuit.coded",
    "DataSet": "sphere.dataset",
    "Dictionary": "atoms.dictionary",
    "InputError": "errors",
    "LearnStep": "learning.records",
    "NoAnswerError": "errors",
    "Pairs": "matching.pairs",
    "PatchPairs": "sphere.patches",
    "Pose": "geometry.pose",
    "PoseEstimate": "pose.result",
    "Score": "learning.score",
    "StereoPair": "sphere.pair",
    "Variances": "pursuit.energy",
    "approximate": "api.pursuit",
    "decode": "api.coding",
    "encode": "api.coding",
    "epipolar_distance": "atoms.distance",
    "estimate_pose": "api.pose",
    "learn": "api.learning",
    "match": "api.matching",
    "mvmp": "api.pursuit",
    "open_dataset": "api.datasets",
    "open_pair": "api.inputs",
    "register_function": "atoms.functions",
    "sample_patches": "api.learning",
}

if TYPE_CHECKING:
    from stereoviz.api.coding import decode, encode
    from stereoviz.api.datasets import open_dataset
    from stereoviz.api.inputs import open_pair
    from stereoviz.api.learning import learn, sample_patches
    from stereoviz.api.matching import match
    from stereoviz.api.pose import estimate_pose
    from stereoviz.api.pursuit import approximate, mvmp
    from stereoviz.atoms.atom import Atom
    from stereoviz.atoms.dictionary import Dictionary
    from stereoviz.atoms.distance import epipolar_distance
    from stereoviz.atoms.functions import register_function
    from stereoviz.errors import InputError, NoAnswerError
    from stereoviz.geometry.pose import Pose
    from stereoviz.learning.records import LearnStep
    from stereoviz.learning.score import Score
    from stereoviz.matching.pairs import Pairs
    from stereoviz.pose.result import PoseEstimate
    from stereoviz.pursuit.approximate import Approximation
    from stereoviz.pursuit.coded import CodedPatches
    from stereoviz.pursuit.energy import Variances
    from stereoviz.sphere.dataset import DataSet
    from stereoviz.sphere.pair import StereoPair
    from stereoviz.sphere.patches import PatchPairs
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'stereoviz' has no attribute {name!r}")
        return getattr(import_module(f"stereoviz.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
