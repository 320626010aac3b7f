"""Curves and threshold tuning without a similarity, where labels are inferred from the inputs.

The macro average includes a label absent from `y_true` only at thresholds that predict it.
"""

import numpy as np
import pytest

import semantic_f1_score as sf
from assertions import assert_allclose

BINARY_Y_TRUE = [0, 1, 1]
BINARY_Y_SCORE = [0.1, 0.6, 0.9]


@pytest.mark.parametrize("zero_division", [0.0, 1.0, np.nan])
@pytest.mark.parametrize("seed", range(15))
def test_macro_curves_and_tuning_equal_f1_score_with_inferred_labels(seed, zero_division):
    rng = np.random.default_rng(seed)
    options = {"average": "macro", "zero_division": zero_division}
    y_true = [rng.choice(list("abc"), 2).tolist() for _ in range(5)]
    y_score = []
    for _ in y_true:
        scored_labels = rng.choice(list("abcxyz"), 3).tolist()
        y_score.append({label: round(rng.random(), 1) for label in scored_labels})

    def compute_f1(threshold=None, top_k=None):
        """Return the F1 of `y_score` binarized with `threshold` or `top_k`."""
        return sf.semantic_f1_score(y_true, sf.from_scores(y_score, threshold, top_k), **options)

    curve = sf.precision_recall_curve(y_true, y_score, **options)
    top_k_curve = sf.precision_recall_at_k(y_true, y_score, k=1, **options)
    global_tuning = sf.tune_thresholds(y_true, y_score, **options)
    per_label_tuning = sf.tune_thresholds(y_true, y_score, per_label=True, **options)

    assert_allclose(curve.fscore, [compute_f1(threshold) for threshold in curve.thresholds])
    assert_allclose(top_k_curve.fscore, [compute_f1(top_k=1)])
    assert_allclose(global_tuning.score, curve.fscore.max())
    # No change to a single label's threshold improves the score. A threshold of 2 predicts nothing.
    neighbor_scores = [
        compute_f1({**per_label_tuning.threshold, label: threshold})
        for label in per_label_tuning.threshold
        for threshold in [*curve.thresholds, 2]
    ]
    assert_allclose(per_label_tuning.score, max(neighbor_scores))


def test_per_label_curves_of_1d_scores_contain_only_positive_label():
    curves = sf.precision_recall_curve(BINARY_Y_TRUE, BINARY_Y_SCORE, average=None)

    assert list(curves) == [1]


def test_apply_raises_on_1d_scores_and_suggests_threshold_comparison():
    tuned = sf.tune_thresholds(BINARY_Y_TRUE, BINARY_Y_SCORE)

    with pytest.raises(ValueError, match=r"y_score >= tuned\.threshold"):
        tuned.apply(BINARY_Y_SCORE)
    y_pred = np.array(BINARY_Y_SCORE) >= tuned.threshold
    assert sf.semantic_f1_score(BINARY_Y_TRUE, y_pred, average="binary") == 1
