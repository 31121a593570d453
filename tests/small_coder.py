"""Shrinks the images and rates of the window's coding layout, so that its tests are quick."""

from stereoviz.workspace import compress_jobs, compress_results

ROWS, RATES = 64, (0.05, 0.1)


def shrink_the_coder(monkeypatch):
    monkeypatch.setattr(compress_jobs, "ROWS", ROWS)
    for module in (compress_jobs, compress_results):
        monkeypatch.setattr(module, "CURVE_RATES", RATES)
