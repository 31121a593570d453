"""Atom pairs and dictionary learning for spherical stereo images.

Each name is imported when it is first used, so `import stereoviz` is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

__all__ = [
    "Approximation",
    "Atom",
    "AutoMask",
    "Batch",
    "Camera",
    "CodedPatches",
    "DataSet",
    "Decoded",
    "DenseCloud",
    "DepthMap",
    "Dictionary",
    "Energy",
    "InputError",
    "LearnStep",
    "MatchSettings",
    "NoAnswerError",
    "NoPoseError",
    "Pairs",
    "PatchPairs",
    "Pose",
    "PoseEstimate",
    "Reconstruction",
    "Score",
    "StereoPair",
    "Support",
    "TrackedView",
    "Tracks",
    "Variances",
    "View",
    "approximate",
    "auto_mask",
    "decode",
    "encode",
    "epipolar_distance",
    "estimate_depth",
    "estimate_pose",
    "export",
    "learn",
    "match",
    "match_dataset",
    "mvmp",
    "open_dataset",
    "open_pair",
    "register_function",
    "sample_patches",
]

_HOMES = {
    "Approximation": "pursuit.approximate",
    "Atom": "atoms.atom",
    "AutoMask": "sphere.auto_mask",
    "Batch": "learning.records",
    "Camera": "geometry.cameras",
    "CodedPatches": "pursuit.coded",
    "DataSet": "sphere.dataset",
    "Decoded": "coding.decoder",
    "DepthMap": "depth.depth_map",
    "DenseCloud": "tracks.cloud",
    "Dictionary": "atoms.dictionary",
    "Energy": "pursuit.energy",
    "InputError": "errors",
    "LearnStep": "learning.records",
    "MatchSettings": "matching.settings",
    "NoAnswerError": "errors",
    "NoPoseError": "pose.result",
    "Pairs": "matching.pairs",
    "PatchPairs": "sphere.patches",
    "Pose": "geometry.pose",
    "PoseEstimate": "pose.result",
    "Reconstruction": "io.results.tracks",
    "Score": "learning.evaluation.score",
    "StereoPair": "sphere.pair",
    "Support": "pose.result",
    "TrackedView": "io.results.tracks",
    "Tracks": "tracks.tracks",
    "Variances": "pursuit.energy",
    "View": "sphere.pair",
    "approximate": "api.pursuit",
    "auto_mask": "api.auto_mask",
    "decode": "api.coding",
    "encode": "api.coding",
    "epipolar_distance": "atoms.epipolar_distance",
    "estimate_depth": "api.depth",
    "estimate_pose": "api.pose",
    "export": "api.export",
    "learn": "api.learning",
    "match": "api.matching",
    "match_dataset": "api.tracks",
    "mvmp": "api.pursuit",
    "open_dataset": "api.datasets",
    "open_pair": "api.inputs",
    "register_function": "atoms.functions",
    "sample_patches": "api.learning",
}

if TYPE_CHECKING:
    from stereoviz.api.auto_mask import auto_mask
    from stereoviz.api.coding import decode, encode
    from stereoviz.api.datasets import open_dataset
    from stereoviz.api.depth import estimate_depth
    from stereoviz.api.export import export
    from stereoviz.api.inputs import open_pair
    from stereoviz.api.learning import learn, sample_patches
    from stereoviz.api.matching import match
    from stereoviz.api.pose import estimate_pose
    from stereoviz.api.pursuit import approximate, mvmp
    from stereoviz.api.tracks import match_dataset
    from stereoviz.atoms.atom import Atom
    from stereoviz.atoms.dictionary import Dictionary
    from stereoviz.atoms.epipolar_distance import epipolar_distance
    from stereoviz.atoms.functions import register_function
    from stereoviz.coding.decoder import Decoded
    from stereoviz.depth.depth_map import DepthMap
    from stereoviz.errors import InputError, NoAnswerError
    from stereoviz.geometry.cameras import Camera
    from stereoviz.geometry.pose import Pose
    from stereoviz.io.results.tracks import Reconstruction, TrackedView
    from stereoviz.learning.evaluation.score import Score
    from stereoviz.learning.records import Batch, LearnStep
    from stereoviz.matching.pairs import Pairs
    from stereoviz.matching.settings import MatchSettings
    from stereoviz.pose.result import NoPoseError, PoseEstimate, Support
    from stereoviz.pursuit.approximate import Approximation
    from stereoviz.pursuit.coded import CodedPatches
    from stereoviz.pursuit.energy import Energy, Variances
    from stereoviz.sphere.auto_mask import AutoMask
    from stereoviz.sphere.dataset import DataSet
    from stereoviz.sphere.pair import StereoPair, View
    from stereoviz.sphere.patches import PatchPairs
    from stereoviz.tracks.cloud import DenseCloud
    from stereoviz.tracks.tracks import Tracks
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'stereoviz' has no attribute {name!r}")
        return getattr(import_module(f"stereoviz.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
