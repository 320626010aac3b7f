"""The result of `evaluate`: scores and error analysis."""

import pickle

import numpy as np
import pytest
from hypothesis import given

import oracle
import semantic_f1_score as sf
from assertions import assert_allclose
from chunking import patch_chunk_sizes
from properties.strategies import chunk_sizes, problems_with_options
from scoring_problem import to_named_options
from toy_labels import ABC_SIMILARITY

Y_TRUE = [["a", "b"], ["c"], ["b"], ["c"]]
Y_PRED = [["a"], ["c"], ["a"], []]


def compute_credit_matrices(problem, labels, sample_weight):
    """Sum the credits of predicted and of true labels, each by `[true_label, pred_label]`."""
    y_true, y_pred, matrix = problem
    selected_labels = set(labels or range(len(matrix)))
    weights = sample_weight or [1] * len(y_true)
    pred_credits = np.zeros(matrix.shape)
    true_credits = np.zeros(matrix.shape)
    for true_labels, pred_labels, weight in zip(y_true, y_pred, weights, strict=True):
        if not true_labels or not pred_labels:
            continue
        for label in selected_labels & set(pred_labels):
            match = oracle.find_best_match(label, true_labels, matrix[:, label].item)
            pred_credits[match, label] += weight * matrix[match, label]
        for label in selected_labels & set(true_labels):
            match = oracle.find_best_match(label, pred_labels, matrix[label].item)
            true_credits[label, match] += weight * matrix[label, match]
    return np.array([pred_credits, true_credits])


@given(case=problems_with_options(), sizes=chunk_sizes)
def test_partial_credit_and_inexact_share_equal_oracle(case, sizes):
    problem, options = case
    credits = compute_credit_matrices(problem, options["labels"], options["sample_weight"])
    off_diagonal_credits = credits * (1 - np.eye(len(problem.matrix)))

    with patch_chunk_sizes(sizes):
        result = sf.evaluate(
            *problem.arguments,
            labels=to_named_options(options)["labels"],
            sample_weight=options["sample_weight"],
        )
        pred_credits = result.partial_credit("predicted").to_numpy()
        true_credits = result.partial_credit("gold").to_numpy()

    assert_allclose([pred_credits, true_credits], off_diagonal_credits)
    exact_totals = np.trace(credits, axis1=1, axis2=2)
    inexact_totals = off_diagonal_credits.sum(axis=(1, 2))
    expected_share = inexact_totals / np.maximum(inexact_totals + exact_totals, 1e-300)
    assert_allclose(result.inexact_share(), expected_share)


def test_score_overrides_options_of_evaluate():
    result = sf.evaluate(Y_TRUE, Y_PRED, ABC_SIMILARITY, zero_division=0)
    options = {"beta": 2, "labels": ["b"], "zero_division": 1}

    expected = sf.semantic_fbeta_score(Y_TRUE, Y_PRED, ABC_SIMILARITY, **options)
    assert_allclose(result.score(**options), expected)


def test_hard_score_equals_score_without_similarity():
    result = sf.evaluate(Y_TRUE, Y_PRED, ABC_SIMILARITY, zero_division=0)

    expected = sf.semantic_f1_score(Y_TRUE, Y_PRED, average="macro")
    assert_allclose(result.hard().score("macro"), expected)


def test_score_raises_on_unknown_keyword():
    result = sf.evaluate(Y_TRUE, Y_PRED, ABC_SIMILARITY, zero_division=0)

    with pytest.raises(TypeError, match="unexpected keyword argument 'label'"):
        result.score(label="b")


def test_near_misses_aggregates_inexact_matches_by_label_pair():
    result = sf.evaluate(Y_TRUE, Y_PRED, ABC_SIMILARITY)

    assert result.near_misses(side="gold").to_dict() == {
        "gold": ["b"],
        "predicted": ["a"],
        "similarity": [0.7],
        "count": [2],
        "credit": [1.4],
    }


def test_partial_credit_converts_to_pandas_and_polars():
    partial_credit = sf.evaluate(Y_TRUE, Y_PRED, ABC_SIMILARITY).partial_credit()

    assert partial_credit.to_pandas().loc["b", "a"] == 0.7
    assert partial_credit.to_polars()["a"][1] == 0.7


def test_worst_rows_lists_lowest_scoring_samples_with_matches():
    worst_rows = sf.evaluate(Y_TRUE, Y_PRED, ABC_SIMILARITY).worst_rows(2)

    assert worst_rows["row"] == [3, 2]
    assert worst_rows.to_polars()["forward"].to_list() == [
        [],
        [{"label": "a", "match": "b", "credit": 0.7}],
    ]
    assert "a ~ b 0.70" in str(worst_rows)


def test_tables_escape_html_and_keep_label_named_like_average():
    labels = ["<script>x</script>", "micro avg"]

    result = sf.evaluate(labels, labels[::-1], sf.similarity.ordinal(labels, 2))

    for table in result.report(), result.near_misses(), result.worst_rows():
        assert "<script>" not in table._repr_html_()
        assert "&lt;script&gt;" in table._repr_html_()
    assert list(result.report().to_dict()["labels"]) == labels


def test_evaluation_is_picklable_and_unaffected_by_input_mutation():
    y_true = np.arange(3)
    y_pred = np.arange(3)
    sample_weight = np.ones(3)
    result = sf.evaluate(y_true, y_pred, ABC_SIMILARITY, sample_weight=sample_weight)

    y_pred[:] = 0
    sample_weight[:] = 0
    unpickled = pickle.loads(pickle.dumps(result))

    assert unpickled.hard().score(beta=2) == 1
