import numpy as np

from stereoviz.atoms.dictionary import Dictionary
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


def test_a_dictionarys_waveforms_are_the_papers_ridges():
    """Equation 31, written out on the patch's pixel grid."""
    dictionary = Dictionary(np.array([[20.0, 8.0], [12.0, 30.0]]), np.array([[9.0, 15.0]]), np.pi / 128, 4)
    images = dictionary.waveforms(10)
    assert images.shape == (2, 2, 4, 10, 10) and np.isnan(images[1, 1]).all()
    x, y = np.meshgrid(*2 * [(np.arange(10) - 4.5) * dictionary.pitch])
    for side, scales in enumerate((dictionary.left, dictionary.right)):
        for row, (alpha, beta) in enumerate(scales):
            for step, angle in enumerate(np.radians([0, 45, 90, 135])):
                u = alpha * (x * np.cos(angle) + y * np.sin(angle))
                v = beta * (y * np.cos(angle) - x * np.sin(angle))
                ridge = (2 - 4 * u**2) * np.exp(-(u**2) - v**2)
                np.testing.assert_allclose(images[side, row, step], ridge / np.linalg.norm(ridge), atol=3e-3)
