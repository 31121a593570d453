import subprocess
import sys
from pathlib import Path

from stereoviz.kernels import kernel
from tests.mishaps import access_denied_on_windows


def double(value):
    return 2 * value


def test_a_kernel_runs_where_no_cache_can_be_written():
    with access_denied_on_windows(Path(Path(__file__).anchor)):
        compiled = kernel(double)
    assert compiled(21) == 42 and compiled.stats.cache_path is None


def test_editing_a_called_kernel_or_a_constant_in_another_file_takes_effect(tmp_path):
    head = "from stereoviz.kernels import kernel\n"
    (tmp_path / "outer.py").write_text(
        f"{head}from inner import OFFSET, inner\n@kernel\ndef outer(x): return inner(x) + OFFSET\n"
    )

    def result_with(factor, offset):
        (tmp_path / "inner.py").write_text(
            f"{head}OFFSET = {offset}\n@kernel\ndef inner(x): return {factor} * x\n"
        )
        code = "from outer import outer; print(outer(10), sum(outer.stats.cache_hits.values()))"
        return subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path, text=True).split()

    assert result_with(2, 1) == ["21", "0"]
    assert result_with(2, 1) == ["21", "1"]
    assert result_with(3, 5) == ["35", "0"]
