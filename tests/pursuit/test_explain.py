import numpy as np
import pytest

from stereoviz.atoms.dictionary import PAPER_PITCH
from stereoviz.atoms.epipolar_distance import distance_in_frames, jacobian
from stereoviz.pursuit.energy import Variances, Weights
from stereoviz.pursuit.explain import SIMILAR_ABOVE, explain
from stereoviz.pursuit.mvmp import Pursuit
from tests.pursuit.test_mvmp import DICTIONARY, random_patches


@pytest.mark.parametrize(("rho", "baseline"), [(0, 1), (1, 1), (5, 1), (100, 1), (2, 0)])
def test_winners_rivals_and_their_terms_are_those_of_brute_force(rho, baseline):
    patches, weights = random_patches(rho, 3, baseline), Weights.of(rho, Variances(), PAPER_PITCH)
    pursuit = Pursuit(DICTIONARY, 5, PAPER_PITCH, 3)
    coded, (phi, psi) = pursuit.code(patches, weights), pursuit.tables
    lefts, rights = phi.atoms(np.arange(len(phi))[:, None]), psi.atoms(np.arange(len(psi))[None])
    unlike = [np.abs(table.waveforms @ table.waveforms.T) <= SIMILAR_ABOVE for table in (phi, psi)]
    roles = set()
    for row in range(len(patches)):
        W = distance_in_frames(lefts, rights, patches.essential[row], patches.rotation[row])
        steps = explain(patches[[row]], DICTIONARY, weights, 3)
        assert [step.winner.index for step in steps] == list(
            zip(coded.left_index[row], coded.right_index[row], strict=True)
        )
        assert steps[-1].energy.total == pytest.approx(coded.energy.total[row], rel=1e-4)
        assert steps[-1].after[1] == pytest.approx(coded.right_residual[row], abs=1e-5)
        for step in steps:
            a, b = (phi.waveforms @ step.before[0])[:, None], psi.waveforms @ step.before[1]
            terms = {
                "fidelity": -weights.fidelity * (a**2 + b**2),
                "epipolar": weights.epipolar * W,
                "coefficient": weights.coefficient * (b - a * np.sqrt(jacobian(lefts, rights))) ** 2,
            }
            total, (i, j) = sum(terms.values()) + 1, step.winner.index
            assert step.winner.change.total == pytest.approx(total.min(), abs=1e-3)
            fresh = np.outer(unlike[0][i], unlike[1][j])
            for alternative in step.alternatives:
                roles.add(alternative.role)
                best = {
                    "best alone": total.flat[terms["fidelity"].argmin()],
                    "other partner": total[i, unlike[1][j]].min(),
                    "elsewhere": total[fresh].min(),
                }
                assert alternative.change.total == pytest.approx(best[alternative.role], rel=1e-4, abs=1e-3)
                behind = {name: term[alternative.index] - term[i, j] for name, term in terms.items()}
                assert step.lost_on(alternative) == max(behind, key=behind.get)
                fresh &= np.outer(unlike[0][alternative.index[0]], unlike[1][alternative.index[1]])
    assert roles == {"other partner", "elsewhere", *(["best alone"] if rho else [])}
