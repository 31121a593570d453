from numba.core import caching

from stereoviz.kernels import kernel


def double(value):
    return 2 * value


def test_a_kernel_runs_where_no_cache_can_be_written(monkeypatch):
    def refuse(locator):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    compiled = kernel(double)
    assert compiled(21) == 42 and compiled.stats.cache_path is None
