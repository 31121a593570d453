"""What holds for every name in `stereoviz.__all__`, so that a new one is covered by itself."""

import dataclasses
import doctest
import inspect
import json
import shutil
import typing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import stereoviz as sv

RELEASED_ROOM = Path(__file__).parents[1] / "released" / "version-1" / "room"
FUNCTIONS = [name for name in sv.__all__ if inspect.isfunction(getattr(sv, name))]
# Records within records, whose fields the docstring of their owner describes.
DESCRIBED_BY_THEIR_OWNER = {"Fingerprint", "Origin", "SphereImage", "ViewFiles", "Weights"}


@pytest.fixture(scope="module")
def example_files(tmp_path_factory):
    """What the examples may assume: two panoramas of 128 rows, their pose, and a data set of three views."""
    folder = tmp_path_factory.mktemp("examples")
    shutil.copytree(RELEASED_ROOM, folder / "room")
    for side, view in (("left", "00.png"), ("right", "01.png")):
        image = Image.open(RELEASED_ROOM / "views" / view).resize((256, 128), Image.Resampling.LANCZOS)
        image.save(folder / f"{side}.jpg", quality=95)
    (folder / "pose.json").write_text(json.dumps({"R": np.eye(3).tolist(), "t": [-0.1, 0, 0]}))
    return folder


@pytest.mark.parametrize("name", sv.__all__)
def test_the_examples_run(name, example_files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(example_files, tmp_path / "examples"))
    examples = doctest.DocTestFinder().find(getattr(sv, name), name, globs={"sv": sv, "np": np})
    runner, failures = doctest.DocTestRunner(verbose=False), []
    for each in examples:
        runner.run(each, out=failures.append)
    assert not failures, "".join(failures)
    assert runner.tries, f"sv.{name} has no example"


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_parameter_is_documented(name):
    function = getattr(sv, name)
    entries = [line.partition(" : ")[0] for line in inspect.getdoc(function).splitlines() if line[:1] != " "]
    documented = {word for entry in entries for word in entry.split(", ")}
    assert set(inspect.signature(function).parameters) <= documented


def own_types_in(annotation):
    kind = typing.get_origin(annotation) or annotation
    if inspect.isclass(kind) and kind.__module__.startswith("stereoviz."):
        yield kind
    for argument in typing.get_args(annotation):
        yield from own_types_in(argument)


def test_every_type_that_a_function_returns_is_exported():
    pending = [typing.get_type_hints(getattr(sv, name))["return"] for name in FUNCTIONS]
    found, exported = set(), {name: getattr(sv, name) for name in sv.__all__}
    while pending:
        for kind in set(own_types_in(pending.pop())) - found:
            found.add(kind)
            if dataclasses.is_dataclass(kind) and kind.__name__ in sv.__all__:
                hints = typing.get_type_hints(kind, localns=exported)
                pending += [hint for name, hint in hints.items() if name[0] != "_"]
    assert {sv.Decoded, sv.Tracks, sv.Camera, sv.Support} <= found
    missing = {kind.__name__ for kind in found if getattr(sv, kind.__name__, None) is not kind}
    assert missing == DESCRIBED_BY_THEIR_OWNER
