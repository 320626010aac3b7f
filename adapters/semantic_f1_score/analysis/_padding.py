"""Evidence that a system gains from extra predictions under the paper's counting.

The paper's recall has the credit of the predicted labels in its numerator, so predicting more
labels that resemble a true one can raise it. Two-sided counting has no such effect.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from attrs import evolve

from semantic_f1_core.arrays import TIE_TOLERANCE, Bools, Floats
from semantic_f1_core.batch import Batch
from semantic_f1_core.sets import LabelSets
from semantic_f1_core.statistics.estimates import Estimate
from semantic_f1_score._checks import format_value
from semantic_f1_score._options import Options, get_metric_name

_PRINTED_PRECISION = 5e-4


def compute_labels_per_sample(batch: Batch, label_sets: LabelSets) -> float:
    """Return the weighted mean size of the true or the predicted label sets of `batch`."""
    return float(np.average(label_sets.sizes, weights=batch.sample_weight))


def score_two_sided(estimate: Estimate, options: Options) -> float:
    """Return the F-score of a system under two-sided counting, as the mean over its runs."""
    scores = []
    for jackknife in estimate.jackknives:
        two_sided = evolve(jackknife, average=evolve(jackknife.average, counting="two-sided"))
        scores.append(two_sided.compute_mean_sums(options.f_metric).mean(options.undefined_value))
    return float(np.mean(scores))


def has_different_scores(
    scores: Floats | Sequence[float], other_scores: Floats | Sequence[float]
) -> bool:
    """Return whether any two corresponding scores differ in the three printed decimals."""
    return not np.allclose(scores, other_scores, rtol=0, atol=_PRINTED_PRECISION, equal_nan=True)


def describe_reversed_orders(
    names: Sequence[object],
    scores: Floats,
    two_sided_scores: Floats,
    is_significant: Bools,
    options: Options,
) -> list[str]:
    """Return a note if two-sided counting reverses a significant order of two systems.

    The scores have shape (n_systems,), and `is_significant` has shape (n_systems, n_systems).
    """
    is_higher = scores[:, None] > scores
    two_sided_deficits = two_sided_scores - two_sided_scores[:, None]
    is_reversed = is_significant & is_higher & (two_sided_deficits > TIE_TOLERANCE)
    if not is_reversed.any():
        return []
    largest_deficit = np.where(is_reversed, two_sided_deficits, 0.0).argmax()
    winner, loser = divmod(int(largest_deficit), len(names))
    other_count = np.count_nonzero(is_reversed) - 1
    other_pairs = (
        f" It also reverses {other_count:,} other significant pairs." if other_count else ""
    )
    f_name = get_metric_name(options.f_metric).upper()
    return [
        f"{format_value(names[winner])} beats {format_value(names[loser])} only under the paper's "
        f"counting, which can reward extra predictions. With counting='two-sided', their {f_name} "
        f"is {two_sided_scores[winner]:.3f} and {two_sided_scores[loser]:.3f}.{other_pairs}"
    ]
