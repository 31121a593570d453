"""Every kind of job, each for the first time in its process, so with its imports and its compiling."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.window.timing import Finding, longest_stall, opened_window, settle, stalled
from stereoviz.api.compiling import compiling_ahead
from stereoviz.api.datasets import render_dataset_steps
from stereoviz.geometry.rays import ray_from_lonlat
from stereoviz.gui.export.figures import FLAT, ExportRequest, export_figure
from stereoviz.gui.shell.window import MainWindow
from stereoviz.progress import finish
from stereoviz.records import Array
from stereoviz.workspace.approximation.records import BUILD_UP_STEPS
from stereoviz.workspace.approximation.state import leave_approximation, show_approximation, show_step
from stereoviz.workspace.coding.state import CODING_LAYOUT, displayed_stream
from stereoviz.workspace.core.workspace import Workspace
from stereoviz.workspace.depth.export import export_depth
from stereoviz.workspace.document.loading import open_workspace
from stereoviz.workspace.document.saving import save_workspace
from stereoviz.workspace.inputs.drop import drop_files
from stereoviz.workspace.inputs.images import open_demo
from stereoviz.workspace.learning.control import change_learn_settings, start_learning
from stereoviz.workspace.matching.selection import select_clear_correspondence
from stereoviz.workspace.matching.state import change_match_settings
from stereoviz.workspace.measuring.commands import measure_at
from stereoviz.workspace.pose.commands import estimate_pose
from stereoviz.workspace.shell.appearance import show_layout
from stereoviz.workspace.tracks.reconstruct import reconstruct
from stereoviz.workspace.views.layers import show_layer
from stereoviz.workspace.views.options import DisplayOptions
from stereoviz.workspace.views.tools import use_tool

_ITERATIONS, _DATASET_ROWS, _CURVES_SECONDS = 5, 192, 2


def first_use() -> list[Finding]:
    """In another process, whose kernel cache is empty."""
    with TemporaryDirectory() as folder:
        finish(render_dataset_steps(Path(folder, "room"), views=3, rows=_DATASET_ROWS))
        caches = dict.fromkeys(("NUMBA_CACHE_DIR", "STEREOVIZ_HOME"), folder)
        command = [sys.executable, "-m", __name__, folder]
        printed = subprocess.run(command, env=os.environ | caches, stdout=subprocess.PIPE, check=True).stdout
    return [tuple(finding) for finding in json.loads(printed)]


def _jobs(window: MainWindow, folder: Path) -> dict[str, list[Callable[[], object]]]:
    """Each step waits for the one before it."""
    workspace, saved = window.workspace, folder / "work.stereoviz"
    figure = ExportRequest(FLAT, ".pdf", 170, 170, on_white=True)

    def command(function: Callable[..., object], *given: object, **named: object) -> Callable[[], object]:
        return partial(function, workspace, *given, **named)

    return {
        "the first match, with an empty kernel cache": [command(open_demo)],
        "estimating the pose": [command(estimate_pose)],
        "inspecting": [command(select_clear_correspondence)],
        "the first build-up": [partial(_build_up_at_once, workspace), command(leave_approximation)],
        "the first learning run and its verdict": [
            command(change_learn_settings, iterations=_ITERATIONS),
            command(start_learning),
        ],
        "the depth layer": [command(show_layer, "depth"), command(show_layer, "photograph")],
        "the 3D view and measuring": [
            partial(workspace.update, DisplayOptions, projection="3d"),
            command(use_tool, "measure"),
            *(command(measure_at, "left", ray) for ray in ray_from_lonlat([-0.9, 0.9], -0.9)),
            command(use_tool, "select"),
            partial(workspace.update, DisplayOptions, projection="globe"),
        ],
        "exporting a mesh and a figure": [
            command(export_depth, "glb", folder / "room.glb"),
            partial(export_figure, window, figure, folder / "flat.pdf"),
        ],
        "saving and opening a workspace": [command(save_workspace, saved), command(open_workspace, saved)],
        "opening and reconstructing three views": [
            command(change_match_settings, rows=_DATASET_ROWS),
            command(save_workspace, saved),
            command(drop_files, [folder / "room"]),
            command(reconstruct),
        ],
    }


def _build_up_at_once(workspace: Workspace) -> None:
    with workspace.batch():
        show_approximation(workspace, "build-up")
        show_step(workspace, BUILD_UP_STEPS)


def _measure(folder: Path) -> list[Finding]:
    groups = ("surface", "depth"), ("alignment", "pursuit", "learning")
    with opened_window() as window, compiling_ahead(*groups):
        findings = [
            stalled(name, np.max([settle(window, step) for step in steps], axis=0))
            for name, steps in _jobs(window, folder).items()
        ]
        return [*findings, stalled("compressing", _compress(window))]


def _compress(window: MainWindow) -> Array:
    """The rate–distortion curves take a minute, so it ends soon after the first stream."""
    workspace, shown = window.workspace, []

    def done() -> bool:
        if displayed_stream(workspace.state):
            shown.append(time.monotonic())
        return not workspace.busy or (bool(shown) and shown[-1] > shown[0] + _CURVES_SECONDS)

    return longest_stall(partial(show_layout, workspace, CODING_LAYOUT), done)


if __name__ == "__main__":
    print(json.dumps([(line, bool(met)) for line, met in _measure(Path(sys.argv[1]))]))
