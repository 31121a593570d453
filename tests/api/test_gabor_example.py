import re
import runpy
from pathlib import Path

from stereoviz.atoms import functions
from stereoviz.synthetic.demo import DEMO_FILES

EXAMPLE = Path(__file__).parents[2] / "examples" / "gabor.py"


def test_the_example_learns_gabor_atoms_and_compares_them(capsys, monkeypatch):
    monkeypatch.setattr(functions, "_FUNCTIONS", dict(functions._FUNCTIONS))
    runpy.run_path(str(EXAMPLE))["main"](*DEMO_FILES)
    found = re.findall(r"(\w+): ([\d.]+) at the start, ([\d.]+) learned", capsys.readouterr().out)
    assert [name for name, _, _ in found] == ["ridge", "gabor"]
    assert all(float(after) < 0.95 * float(before) for _, before, after in found)
    assert found[0][1:] != found[1][1:]
    assert len(EXAMPLE.read_text().splitlines()) < 50
