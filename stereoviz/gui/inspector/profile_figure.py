"""The NCC along the epipolar circle, as a figure to export."""

import numpy as np

from stereoviz.gui.theme import LIGHT
from stereoviz.io.exports.figures import Figure, Plot, Series
from stereoviz.workspace.exporting import pairs_caveat
from stereoviz.workspace.inspection import Inspection
from stereoviz.workspace.state import State


def profile_figure(state: State) -> Figure | None:
    inspection = state[Inspection]
    if (profile := inspection.profile) is None or not len(profile.ncc):
        return None
    x, y = np.degrees(profile.parallax), profile.ncc
    blue, orange, _, pink = LIGHT.series[:4]
    least = next(check.limit for check in profile.checks if check.name == "best")
    series = [
        Series(x, y, blue, "NCC"),
        Series(x[[0, -1]], np.full(2, least), LIGHT.muted, "least accepted", 0.6, dashed=True),
    ]
    places = np.degrees(inspection.places)
    if len(places):
        series.append(Series(places[[0, 0]], np.array([-1, 1]), LIGHT.text, "MVMP", 0.6))
    if len(refined := places[1:]):
        series.append(Series(refined, np.interp(refined, x, y), orange, "refined", 0, markers=True))
    if (rival := profile.runner_up) is not None:
        series.append(Series(x[[rival]], y[[rival]], pink, "runner-up", 0, markers=True))
    plot = Plot("parallax along the epipolar circle (°)", "NCC", tuple(series))
    return Figure((plot,), caveat=pairs_caveat(state))
