"""Where the views look. The window notes it here before a save, and follows it after reopening."""

from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Viewpoint:
    """Each gaze is longitude, latitude and zoom: the left sphere's, the right one's and the 3D view's."""

    gazes: (
        tuple[tuple[float, float, float], tuple[float, float, float], tuple[float, float, float]] | None
    ) = None
    shift: tuple[float, float] = (0.0, 0.0)
    serial: int = 0
