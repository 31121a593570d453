"""The default dictionary on held-out image pairs: `python -m benchmarks.default_dictionary`."""

import numpy as np

from benchmarks.report import report
from benchmarks.scenes.samples import ROOMS, rendered_pairs, sample_pairs
from stereoviz.atoms.dictionary import Dictionary
from stereoviz.learning.evaluation.curves import CurveSettings, at_threshold
from stereoviz.learning.evaluation.evaluate import curves_steps
from stereoviz.matching.match import match_steps
from stereoviz.matching.settings import MatchSettings
from stereoviz.progress import finish
from stereoviz.sphere.ground_truth import CORRECT_WITHIN, ground_truth_error
from stereoviz.sphere.pair import StereoPair

SETTINGS = CurveSettings(patches=600, patch_size=28, atoms=10)


def main() -> None:
    dictionaries = {
        "Table I's initial scales": Dictionary.paper(),
        "`log-spaced`": Dictionary.log_spaced(),
        "default": Dictionary.default(),
    }
    groups = {
        "sample rooms": sample_pairs(ROOMS),
        "plaza": sample_pairs(("plaza",)),
        "rendered": rendered_pairs(3),
    }
    rows = [
        "| Image pairs | Dictionary | Correspondences with d_A ≤ 1e-4 | Residual energy "
        "| Correct correspondences from `match` |",
        "|---" * 5 + "|",
    ]
    for group, named in groups.items():
        if pairs := list(named.values()):
            curves = finish(curves_steps(pairs, dictionaries, SETTINGS))
            for index, (name, dictionary) in enumerate(dictionaries.items()):
                count, energy = at_threshold(curves.found[index]).mean(), curves.energy[index, :, -1].mean()
                correct = (
                    f"{sum(_correct_count(pair, dictionary) for pair in pairs):,}"
                    if pairs[0].true_pose
                    else ""
                )
                rows.append(f"| {group} | {name} | {count:.2f} | {energy:.3f} | {correct} |")
    report("default_dictionary", rows)


def _correct_count(pair: StereoPair, dictionary: Dictionary) -> int:
    pairs = finish(match_steps(pair, dictionary, MatchSettings()))
    pairs = pairs[pairs.verified]
    return int(np.sum(ground_truth_error(pair, pairs.left.ray, pairs.right.ray) < CORRECT_WITHIN))


if __name__ == "__main__":
    main()
