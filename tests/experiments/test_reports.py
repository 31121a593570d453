import csv
import re
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from stereoviz.api.datasets import open_dataset, render_dataset_steps
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.cli.app import run
from stereoviz.executor import ClusterError, LocalExecutor
from stereoviz.experiments import fig3_patches, fig8_coding, reproduction, table2_table3_pose
from stereoviz.experiments.study import CodingPlan, Plan, Study
from stereoviz.io.results.dictionary import write_run
from stereoviz.learning.evaluation.curves import CurveSettings
from stereoviz.learning.evaluation.evaluate import curves_steps
from stereoviz.learning.records import Run
from stereoviz.learning.settings import LearnSettings
from stereoviz.pose import eight_point
from stereoviz.progress import finish

SMALL = CurveSettings(patches=6, patch_size=12)
CODING = CodingPlan(1, 0, (0.02,), 0.04)
TINY = Plan(6, 128, 2, LearnSettings(iterations=2, patches=10, held_out=1), 2, SMALL, 1, CODING)
SECTIONS = ["fig3", "table1", "fig4", "fig5", "fig6", "fig7", "fig8", "table2", "table3"]


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return finish(render_dataset_steps(tmp_path_factory.mktemp("synthetic"), TINY.views, TINY.rows))


@pytest.fixture(autouse=True)
def tiny_plan(monkeypatch):
    monkeypatch.setattr(Plan, "quick", lambda: TINY)
    monkeypatch.setattr(eight_point, "_SAMPLES", 30)


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_reproduce_writes_a_whole_report_with_no_input(tmp_path, capsys):
    assert run(["reproduce", "-o", str(tmp_path), "--quick"]) == 0
    assert "Verdicts on the paper's 23 claims" in capsys.readouterr().out
    files = {f"{name}.{kind}" for name in SECTIONS for kind in ("csv", "svg")} | {"verdicts.csv"}
    assert {path.name for path in tmp_path.iterdir()} == files | {"report.html"}
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count("<svg") == len(SECTIONS)
    assert "<image" not in page and "src=" not in page
    assert set(re.findall(r'href="([^#].*?)"', page)) == files
    assert "paper 8.61, 6.34" in page and "0.0917" in page and "share no views" in page
    for name in SECTIONS:
        ElementTree.parse(tmp_path / f"{name}.svg")
    last = [row for row in rows_of(tmp_path / "table1.csv") if row["iteration"] == "2"]
    assert len({(row["alpha"], row["beta"]) for row in last}) > 40
    assert len({row["dictionary"] for row in rows_of(tmp_path / "fig6.csv")}) == 10
    assert len({row["claim"] for row in rows_of(tmp_path / "verdicts.csv")}) == 29


def test_an_interrupted_run_leaves_nothing(dataset, tmp_path, monkeypatch):
    def interrupted(study):
        raise KeyboardInterrupt

    monkeypatch.setattr(reproduction, "EXPERIMENTS", {interrupted: 1})
    assert run(["reproduce", str(dataset), "-o", str(tmp_path / "out"), "--quick", "-q"]) == 130
    assert not list(tmp_path.iterdir())


def test_a_lost_cluster_leaves_a_report_of_the_finished_experiments(dataset, tmp_path, monkeypatch, capsys):
    def lost(study):
        raise ClusterError("The last worker is lost.")

    experiments = {fig8_coding.section_steps: 1, fig3_patches.section_steps: 1, lost: 1}
    monkeypatch.setattr(reproduction, "EXPERIMENTS", experiments)
    # Without the coder's package, too, which must cost only Fig. 8.
    monkeypatch.setitem(sys.modules, "constriction", None)
    assert run(["reproduce", str(dataset), "-o", str(tmp_path), "--quick", "-q"]) == 2
    said, (kept,) = capsys.readouterr().err, tmp_path.iterdir()
    assert "Fig. 8 is left out" in said and f"The finished experiments are in {kept}" in said
    assert {path.name for path in kept.iterdir()} >= {"fig3.svg", "report.html"}
    page = (kept / "report.html").read_text(encoding="utf-8")
    assert "This report is unfinished" in page and "Fig. 8 is left out" in page


def test_the_pose_tables_use_image_pairs_along_their_axis(dataset):
    scales = {table2_table3_pose.RHO: np.tile([Dictionary.paper().left], (1, 1, 2, 1, 1))}
    study = Study(TINY, open_dataset(dataset).pairs, LocalExecutor(), scales, {})
    estimates = finish(table2_table3_pose.translation_steps(study, "z"))
    np.testing.assert_allclose(np.abs(estimates.ground_truth), [[0, 0, 1]], atol=1e-9)
    assert estimates.errors("SIFT").max() < 0.5
    none = finish(table2_table3_pose.section_steps(replace(study, held_out=[]), "x"))
    assert {claim.verdict for claim in none.claims} == {"unclear"}


def test_evaluate_gives_the_measured_curves_and_keeps_names_as_text(dataset, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "=$a$&amp;.json"
    write_run(Path(name), Run(LearnSettings(), Dictionary.random(3)))
    options = ["--dictionary", name, "--dictionary", "paper", "--patches", "6", "--patch-size", "12"]
    assert run(["evaluate", str(dataset), "-o", "out", *options]) == 0
    expected = finish(curves_steps(open_dataset(dataset).pairs, {"": Dictionary.random(3)}, SMALL))
    rows = [row for row in rows_of(Path("out/curves.csv")) if row["dictionary"] == f"'{name}"]
    for kind in ("found", "true", "energy"):
        written = [float(row["mean"]) for row in rows if row["curve"] == kind]
        np.testing.assert_allclose(written, getattr(expected, kind)[0].mean(axis=0), rtol=1e-6)
    assert f'"\'{name}",' in Path("out/curves.csv").read_text(encoding="utf-8")
    assert name in ElementTree.parse("out/curves.svg").getroot().itertext()
    assert name not in Path("out/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--dictionary", "papr"], "is unknown"),
        (["--patch-size", "13"], "even"),
        (["--scheduler", "?"], "address"),
    ],
)
def test_evaluate_refuses_bad_input_and_writes_nothing(dataset, tmp_path, capsys, arguments, cause):
    assert run(["evaluate", str(dataset), "-o", str(tmp_path / "out"), *arguments]) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
