"""`tune_thresholds`: optimality, and applying the tuned thresholds."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from scipy import sparse

import semantic_f1_score as sf
from assertions import assert_allclose, assert_raises
from properties.strategies import betas, problems_with_scores
from scoring_problem import to_named_options
from toy_labels import ABC_SIMILARITY, PERMUTED_ONEHOT


@settings(max_examples=settings().max_examples * 4)
@given(case=problems_with_scores(), beta=betas)
def test_tuned_thresholds_are_optimal_and_reproduce_reported_score(case, beta):
    """The global threshold is a global optimum; per-label thresholds are coordinate-wise optima."""
    problem, raw_scores, options = case
    y_score = sf.from_scores(raw_scores, labels=problem.label_names)
    y_true, _, similarity = problem.arguments
    options = to_named_options(options) | {"beta": beta}
    stored_scores = raw_scores.data if sparse.issparse(raw_scores) else raw_scores
    candidates = np.unique(stored_scores).tolist()

    def compute_fbeta(y_pred):
        """Return the F-beta score of `y_pred`."""
        return sf.semantic_fbeta_score(y_true, y_pred, similarity, **options)

    global_tuning = sf.tune_thresholds(y_true, y_score, similarity, per_label=False, **options)
    per_label_tuning = sf.tune_thresholds(y_true, y_score, similarity, per_label=True, **options)

    for tuned in global_tuning, per_label_tuning:
        assert_allclose(compute_fbeta(tuned.apply(y_score)), tuned.score)
    # The comparisons are negated so that NaN scores pass.
    assert not per_label_tuning.score < global_tuning.score - 1e-12
    for threshold in [*candidates, np.inf]:
        assert not compute_fbeta(sf.from_scores(y_score, threshold)) > global_tuning.score + 1e-9
    for label in problem.label_names[:3]:
        for threshold in [*candidates[::3], np.inf]:
            y_pred = sf.from_scores(y_score, {**per_label_tuning.threshold, label: threshold})
            assert not compute_fbeta(y_pred) > per_label_tuning.score + 1e-9


def test_per_label_thresholds_are_applied_by_column_name():
    y_true = [["a"], ["b"]]
    y_score = pd.DataFrame({"a": [0.9, 0.8], "b": [0.1, 0.2]})

    tuned = sf.tune_thresholds(y_true, y_score, per_label=True, average="macro")

    assert tuned.threshold == {"a": 0.9, "b": 0.2}
    assert tuned.score == 1
    assert sf.semantic_f1_score(y_true, tuned.apply(y_score[["b", "a"]])) == 1


def test_tuning_scores_correct_empty_prediction_as_one_by_default():
    y_true = [["a"], ["a"], [], [], []]
    y_score = [{"a": score} for score in (0.9, 0.2, 0.5, 0.4, 0.3)]

    tuned = sf.tune_thresholds(y_true, y_score)

    assert tuned.threshold == 0.9
    assert tuned.score == 0.8  # Only the second sample is wrong.
    expected_note = (
        "3 of 5 samples have no true and no predicted labels. In the samples average, each "
        "counts as 1"
    )
    assert expected_note in str(tuned)
    assert sf.tune_thresholds(y_true, y_score, zero_division=0).threshold == 0.2


def test_tuning_reports_overprediction_and_hard_score_under_high_similarity():
    similarity = sf.similarity.groups({"g": [0, 1, 2]}, within=0.95)
    y_true = np.arange(90) % 3
    y_score = np.random.default_rng(0).random((90, 3))

    tuned = sf.tune_thresholds(y_true, y_score, similarity, "macro", per_label=True)

    assert tuned.gold_labels_per_row == 1
    assert tuned.labels_per_row > 2
    expected_hard_score = sf.semantic_f1_score(y_true, tuned.apply(y_score), average="macro")
    assert_allclose(tuned.hard_score, expected_hard_score)


def test_thresholds_tuned_on_reordered_frame_raise_on_array():
    y_score = pd.DataFrame({"b": [0.9], "a": [0.1]})
    similarity = sf.similarity.identity(["a", "b"])
    tuned = sf.tune_thresholds(["b"], y_score, similarity)

    with pytest.raises(ValueError, match="Pass a frame here too"):
        sf.semantic_f1_score(["b"], tuned.apply(y_score.values), similarity)


def test_tuning_on_score_array_requires_true_columns_in_similarity_order():
    y_score = PERMUTED_ONEHOT.values * 0.9
    reordered_similarity = sf.similarity.subset(ABC_SIMILARITY, PERMUTED_ONEHOT.columns)

    with assert_raises("subset"):
        sf.tune_thresholds(PERMUTED_ONEHOT, y_score, ABC_SIMILARITY)
    assert_allclose(sf.tune_thresholds(PERMUTED_ONEHOT, y_score, reordered_similarity).score, 1)


@pytest.mark.parametrize("scale", [1, 1e-12, 1e12])
def test_per_label_tuning_is_invariant_to_sample_weight_scale(scale):
    """Rounding error must not change which thresholds the search selects."""
    y_true = [[0], [2, 6]]
    y_score = [{0: 0.0, 3: 0.86}, {0: 0.35, 3: 0.63, 6: 0.23}]
    similarity = sf.similarity.ring(range(8))

    for average in "samples", "micro", "weighted":
        arguments = (y_true, y_score, similarity, average)
        global_tuning = sf.tune_thresholds(*arguments)
        unweighted = sf.tune_thresholds(*arguments, per_label=True)
        weighted = sf.tune_thresholds(*arguments, per_label=True, sample_weight=[scale] * 2)
        assert unweighted.score >= global_tuning.score - 1e-12
        assert weighted.threshold == unweighted.threshold
