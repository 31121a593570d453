"""What the Compress layout says: why there is nothing to see yet, and what went wrong in the decoder."""

from stereoviz.workspace.compress import Compression, coded_on_show, is_coding
from stereoviz.workspace.opening import Opened
from stereoviz.workspace.posing import POSE, pose_in_use
from stereoviz.workspace.state import State
from stereoviz.workspace.workspace import Activity

_NOTABLE_BLANK = 0.005


def needs_pose(state: State) -> bool:
    """Whether a pair is open that has no pose, and none is on its way."""
    return state[Opened].pair is not None and pose_in_use(state) is None and not state[Activity].task(POSE)


def why_nothing_is_coded(state: State) -> str:
    """Empty once a stream is on show."""
    if state[Opened].pair is None:
        return "Open two photographs, to code the right one for a decoder that has the left."
    if needs_pose(state):
        return "The decoder needs the pose. Estimate it, or drop a pose file on the window."
    if pose_in_use(state) is None:
        return "Coding begins once the pose is estimated."
    if state[Compression].refusal or coded_on_show(state):
        return state[Compression].refusal
    return "Coding each view on its own…" if is_coding(state) else "Coding was stopped. Press Continue."


def decoder_warning(state: State) -> str:
    coded, prepared = coded_on_show(state), state[Compression].prepared
    if coded is None or prepared is None:
        return ""
    if coded.refused:
        return (
            "The decoder gave no image: the left view explains too few cosets. Check the pose; for "
            "cameras far apart, choose Depth."
        )
    if coded.fell_back:
        return (
            "The left view and the pose do not explain this stream, so the decoder fell back to the "
            "stream alone. Check the pose, or raise the rate."
        )
    if prepared.blank > _NOTABLE_BLANK:
        return (
            f"{prepared.blank:.0%} of the right sphere is masked or unseen. It is coded as a smooth "
            "filling, which counts in the PSNR."
        )
    return ""
