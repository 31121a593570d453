"""Choosing among rival poses by how much of the scene each explains, or saying why none can be chosen."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from stereoviz.geometry.matches import Matches
from stereoviz.geometry.pose import Pose, pose_difference
from stereoviz.pose.atoms import atom_match_steps
from stereoviz.pose.dense import Evidence, refined_evidence_steps
from stereoviz.pose.hypotheses import hypotheses, same_pose
from stereoviz.pose.inliers import coverage, on_few_objects, support_of
from stereoviz.pose.result import NoPoseError, PoseEstimate, PoseMethod
from stereoviz.pose.scene import Scene
from stereoviz.pose.sift import first_rows, sift_match_steps
from stereoviz.progress import Job, Progress, as_part
from stereoviz.records import Array

_STAGE = "Comparing possible poses"
_SAME_START, _SAME_POSE = np.radians(0.5), np.radians(2)
# With little disparity, the direction of translation is loose. Such poses explain the same windows.
_LOOSELY_SAME, _SAME_WINDOWS = np.radians(10), 0.9
# The weight of a window on a pose's main plane, which may be clouds or a carpet. Other windows weigh 1.
_PLANE_WEIGHT = 0.1
# The least ratio of the winner's own support to a rival's, and a margin as a fraction of all it explains.
_LEAD, _MIN_MARGIN = 2.0, 0.01
# The explained fractions at which no rival is sought: off a translation's main plane, and for a rotation.
_DECISIVE_OFF_PLANE, _DECISIVE_SHARE = 0.5, 0.8
# Things that move before a still camera explain at most this share of what its rotation does.
_MAX_MOVING, _NEGLIGIBLE = 0.25, 0.02
_GROUND_BELOW = np.sin(np.radians(30))
_MAX_CANDIDATES = 4
# Different places that look alike explain up to this fraction, sparsely. A true overlap fills its cells.
_LOOK_ALIKE, _MIN_FILLED = 0.05, 0.3
_MIN_COARSE_MATCHES = 100


@dataclass(frozen=True, eq=False)
class Choice:
    """The pose that won, and the feature matches. `evidence` is None if it had no rival."""

    pose: Pose
    matches: Matches
    evidence: Evidence | None = None


def choose_steps(
    scene: Scene,
    method: PoseMethod,
    features: int | None,
    seed: int,
    known: tuple[Array, Array] | None = None,
) -> Job[Choice]:
    """Raises `NoPoseError` if no pose wins clearly. More features are sought only while none does."""
    scene.require_texture()
    tried: list[Pose] = []
    rivals: list[Evidence] = []
    found = [] if known is None else [Matches(*known, np.pi / scene.rows)]
    start = 0.0
    if method == "auto" and known is None and features is None:
        start, rows = 0.15, first_rows(scene.pair)
        matches = yield from as_part(sift_match_steps(scene.pair, rows), 0.0, start)
        matches = matches[scene.off_rig(matches)]
        first = next(hypotheses(scene, matches, seed), None) if len(matches) >= _MIN_COARSE_MATCHES else None
        # A translation may show only at the full resolution.
        if first and first.dominant and not first.pose.rotation_only:
            yield Progress(1.0, _STAGE, Choice(first.pose, matches))
            return
    for finder, rows in _feature_sources(scene, method):
        end = (1 + start) / 2
        more = yield from as_part(finder(scene.pair, rows, features), start, end)
        found.append(Matches(more.left, more.right, np.pi / scene.rows))
        matches = Matches.concatenate(found).distinct()
        matches = matches[scene.off_rig(matches)]
        for hypothesis in hypotheses(scene, matches, seed):
            if hypothesis.dominant and not rivals:
                yield Progress(1.0, _STAGE, Choice(hypothesis.pose, matches))
                return
            if any(same_pose(hypothesis.pose, pose, _SAME_START) for pose in tried):
                continue
            start, end = end, end + (1 - end) / 5
            rivals.append((yield from as_part(refined_evidence_steps(scene, hypothesis.pose), start, end)))
            tried += [hypothesis.pose, rivals[-1].pose]
            if _is_decided(rivals):
                break
        ranked, start = _ranked(rivals), end
        if ranked and ranked[0].confirms and all(_beats(ranked[0], rival) for rival in ranked[1:]):
            yield Progress(1.0, _STAGE, Choice(ranked[0].pose, matches, ranked[0]))
            return
    raise _refusal(scene, ranked, matches, method, features)


def _feature_sources(scene: Scene, method: PoseMethod) -> Iterator[tuple[Callable[..., Job[Matches]], int]]:
    yield atom_match_steps if method == "atoms" else sift_match_steps, scene.rows
    if method == "auto":
        yield atom_match_steps, scene.rows
        # Across a wide baseline, what is near in one view is small in the other.
        if min(scene.pair.left.image.rows, scene.pair.right.image.rows) >= 1.5 * scene.rows:
            yield sift_match_steps, 3 * scene.rows // 2


def _is_decided(rivals: list[Evidence]) -> bool:
    best = _ranked(rivals)[0]
    if best.pose.rotation_only:
        return len(rivals) > 1 and best.share >= _DECISIVE_SHARE
    return (
        best.confirms
        and best.share_off_plane >= _DECISIVE_OFF_PLANE
        and best.on_plane.sum() < _DECISIVE_SHARE * best.explained.sum()
    )


def _ranked(rivals: list[Evidence]) -> list[Evidence]:
    """The distinct poses, the best first, without translations that only moving objects support."""
    rotations = [each for each in rivals if each.pose.rotation_only and each.confirms]
    kept: list[Evidence] = []
    for each in sorted(rivals, key=lambda each: -each.explained.sum()):
        if not any(_same(each, other) for other in kept) and not any(
            _only_objects(each, r) for r in rotations
        ):
            kept.append(each)
    wins = [sum(_own_support(each, other) > _own_support(other, each) for other in kept) for each in kept]
    return [kept[number] for number in np.argsort(np.negative(wins), kind="stable")]


def _same(first: Evidence, second: Evidence) -> bool:
    shared = np.sum(first.explained & second.explained) >= _SAME_WINDOWS * first.explained.sum()
    return same_pose(first.pose, second.pose, _LOOSELY_SAME if shared else _SAME_POSE)


def _only_objects(motion: Evidence, rotation: Evidence) -> bool:
    """Whether what a translation explains beyond a rotation is a few objects, or stands on still ground."""
    if motion.pose.rotation_only:
        return False
    scene, own = motion.scene, motion.explained & ~rotation.explained
    share = own.sum() / rotation.explained.sum()
    if share > _MAX_MOVING:
        return False
    ground = scene.sample_rays @ scene.pair.left.down > _GROUND_BELOW
    still_ground = np.sum(rotation.explained & ground) > max(0.75 * ground.sum(), own.sum())
    return bool(share < _NEGLIGIBLE or still_ground or on_few_objects(scene.sample_rays[own], scene.seen))


def _own_support(ours: Evidence, theirs: Evidence) -> float:
    return float(np.sum(np.where(ours.on_plane, _PLANE_WEIGHT, 1)[ours.explained & ~theirs.explained]))


def _beats(best: Evidence, rival: Evidence) -> bool:
    lead = _own_support(best, rival) - _LEAD * _own_support(rival, best)
    return bool(lead > _MIN_MARGIN * best.explained.sum())


def _is_plausible(evidence: Evidence) -> bool:
    spread = coverage(evidence.scene.sample_rays[evidence.explained], evidence.scene.seen)
    return evidence.above_chance and evidence.share > min(_LOOK_ALIKE, _MIN_FILLED * spread)


def _refusal(
    scene: Scene, ranked: list[Evidence], matches: Matches, method: PoseMethod, features: int | None
) -> NoPoseError:
    names, plausible = scene.pair.names, [each for each in ranked if _is_plausible(each)][:_MAX_CANDIDATES]
    candidates = tuple(
        PoseEstimate(each.pose, method, support_of(each.pose, matches, scene.seen), confirmed=False)
        for each in plausible
    )
    use = "Allow more features, or use" if features else "Use"
    if not plausible:
        return NoPoseError(
            f"No pose fits {names}, which seem unrelated: of {len(matches):,} matches, none lead to a pose "
            f"that explains the view. {use} two photographs of one scene taken close together."
        )
    best = plausible[0]
    rival = next((each for each in plausible[1:] if not _beats(best, each)), None)
    if rival is not None and best.share >= _DECISIVE_OFF_PLANE / 2:
        apart = np.degrees(max(pose_difference(best.pose, rival.pose)))
        how = f"two poses {apart:.0f}° apart"
        if best.pose.status != rival.pose.status:
            how = "a pure rotation and a translation"
        return NoPoseError(
            f"The pose of {names} is ambiguous: {how} explain {best.share:.0%} and {rival.share:.0%} of the "
            "texture, as when the view is one plane, repeats itself or moves. Give the pose, or mask what "
            "repeats or moves.",
            "ambiguous",
            candidates,
        )
    where = f"over {coverage(scene.sample_rays[best.explained], scene.seen):.0%} of the view"
    if best.on_plane.sum() > 0.8 * best.explained.sum() and not best.pose.rotation_only:
        where = "nearly all on one plane"
    return NoPoseError(
        f"There is too little overlap for a pose between {names}, if they show one place at all: the best "
        f"pose explains {best.share:.0%} of the texture, {where}. {use} photographs taken closer together, "
        "or give the pose.",
        "too little overlap",
        candidates,
    )
