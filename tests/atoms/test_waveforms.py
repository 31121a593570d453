import numpy as np

from stereoviz.atoms.waveforms import with_derivatives


def test_the_ridge_kernel_matches_the_formula_and_its_differences():
    rng = np.random.default_rng(0)
    scales, (x, y) = rng.uniform(1, 9, (50, 2)), rng.uniform(-1, 1, (2, 50, 99)).astype(np.float32)

    def ridge(grow_u=1.0, grow_v=1.0):
        u, v = grow_u * scales[:, :1] * x, grow_v * scales[:, 1:] * y
        return (2 - 4 * u**2) * np.exp(-(u**2) - v**2)

    up, down = np.exp(1e-5), np.exp(-1e-5)
    expected = [ridge(), (ridge(up) - ridge(down)) / 2e-5, (ridge(1, up) - ridge(1, down)) / 2e-5]
    assert np.abs(with_derivatives("ridge", scales, x, y) - expected).max() < 2e-6
