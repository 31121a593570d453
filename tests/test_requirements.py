"""What pyproject.toml asks for on other machines. `scripts/check-install lowest` tries the lower bounds."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
REQUIRED = {
    each.name: each
    for each in map(Requirement, [*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["dask"]])
}


@pytest.mark.parametrize(
    ("system", "machine", "python", "has_wheels"),
    [
        ("linux", "x86_64", "3.11", True),
        ("win32", "AMD64", "3.14", True),
        ("darwin", "arm64", "3.14", True),
        ("linux", "aarch64", "3.12", False),
        ("win32", "ARM64", "3.12", False),
        ("linux", "x86_64", "3.15", False),
    ],
)
@pytest.mark.parametrize("name", ["constriction", "poselib"])
def test_a_package_is_required_only_where_it_has_wheels(name, system, machine, python, has_wheels):
    environment = {"sys_platform": system, "platform_machine": machine, "python_version": python}
    assert REQUIRED[name].marker.evaluate(environment) == has_wheels


@pytest.mark.parametrize(("name", "version"), [("dask", "2025.3.0"), ("opencv-python-headless", "4.10.0.82")])
def test_versions_that_are_known_to_fail_are_not_allowed(name, version):
    assert version not in REQUIRED[name].specifier


def test_all_but_the_coder_works_without_constriction_and_poselib(tmp_path):
    script = """
import sys
sys.modules["constriction"] = sys.modules["poselib"] = None
import stereoviz as sv
import stereoviz.experiments.reproduction, stereoviz.workspace.coding.jobs
from stereoviz.cli.app import run
for name in sv.__all__:
    getattr(sv, name)
released, output = sys.argv[1:]
print(run(["export", f"{released}/pairs.json", "-q", "-o", f"{output}/pairs.csv"]))
views = [f"{released}/room/views/{name}.png" for name in ("00", "01")]
print(run(["pose", *views, "-q", "-o", f"{output}/pose.json"]))
print(run(["encode", f"{released}/room/views/00.png", "--bpp", "0.1", "-o", f"{output}/left.svc"]))
"""
    released = Path(__file__).parent / "released" / "version-1"
    done = subprocess.run([sys.executable, "-c", script, released, tmp_path], capture_output=True, text=True)
    assert done.stdout.split() == ["0", "0", "2"], done.stderr
    assert "The coder needs the package constriction" in done.stderr
