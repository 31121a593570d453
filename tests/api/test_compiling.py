import subprocess
import sys

from stereoviz.api import compiling

# Prints the kernels that real work needs and the groups' jobs do not compile.
_UNCOVERED = """
import gc
import stereoviz as sv
from stereoviz import kernels
from stereoviz.api import compiling
from stereoviz.synthetic.demo import DEMO_FILES

def signatures():
    found = (each for each in gc.get_objects() if type(each) is kernels._Kernel)
    return {(each.py_func.__module__, each.__name__, str(one)) for each in found for one in each.signatures}

for group in compiling._GROUPS.values():
    group.job()
    assert compiling._kernel(group.last).signatures, group.last
ahead = signatures()
pair = sv.open_pair(*DEMO_FILES)
sv.match(pair, rows=128), sv.estimate_depth(pair, rows=128), list(sv.learn([pair], iterations=1))
print(*sorted(signatures() - ahead), sep="\\n", end="")
"""


def test_compiling_ahead_covers_the_kernels_that_real_work_calls():
    assert subprocess.check_output([sys.executable, "-c", _UNCOVERED], text=True) == ""


def test_no_process_starts_for_kernels_that_are_cached(monkeypatch):
    compiling._GROUPS["alignment"].job()
    started = []
    monkeypatch.setattr(subprocess, "Popen", lambda *given, **_: started.append(given))
    with compiling.compiling_ahead(("alignment",)):
        assert not started
