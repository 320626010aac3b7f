"""`matching="one-to-one"` uses the assignment with the highest total similarity."""

from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import semantic_f1_score as sf
from assertions import assert_allclose, assert_raises
from chunking import patch_chunk_sizes
from frontends import FRONTENDS, LABEL_ANALYSES
from parametrization import parametrize_named
from properties.strategies import chunk_sizes, problems, problems_with_options
from scoring_backends import make_similarity_backends
from scoring_problem import AVERAGES, to_named_options
from semantic_f1_core import LabelSets, match_one_to_one
from toy_labels import ABC_SIMILARITY


def compute_optimal_total(true_labels, pred_labels, matrix):
    """Return the highest total similarity of a one-to-one assignment, by exhaustive search."""
    true_labels = sorted(set(true_labels))
    pred_labels = sorted(set(pred_labels))
    if len(true_labels) > len(pred_labels):
        return compute_optimal_total(pred_labels, true_labels, matrix.T)
    assignments = permutations(pred_labels, len(true_labels))
    return max(matrix[true_labels, list(assignment)].sum() for assignment in assignments)


@given(problem=problems(max_set_size=5), sizes=chunk_sizes)
def test_credits_sum_to_optimal_assignment_total(problem, sizes):
    """In each sample, the true and the predicted credits each sum to the optimal total."""
    expected_totals = [
        compute_optimal_total(true_labels, pred_labels, problem.matrix)
        for true_labels, pred_labels in zip(problem.y_true, problem.y_pred, strict=True)
    ]
    true_sets = LabelSets.from_rows(problem.y_true)
    pred_sets = LabelSets.from_rows(problem.y_pred)

    result = sf.evaluate(*problem.arguments, zero_division=0, matching="one-to-one")
    assert_allclose(result.rows()["recall"] * true_sets.sizes, expected_totals, atol=1e-8)

    for similarity in make_similarity_backends(problem.matrix):
        with patch_chunk_sizes(sizes):
            credits = match_one_to_one(true_sets, pred_sets, similarity)
        assert_allclose(credits.true_credits.sum_per_sample(), expected_totals, atol=1e-8)
        assert_allclose(credits.pred_credits.sum_per_sample(), expected_totals, atol=1e-8)


@parametrize_named("frontend", FRONTENDS | LABEL_ANALYSES)
@settings(max_examples=settings().max_examples // 2)
@given(case=problems_with_options(averages=AVERAGES, min_samples=2), random=st.randoms())
def test_frontends_are_invariant_to_sample_and_label_order(frontend, case, random):
    """With samples reversed and labels shuffled, every frontend equals `semantic_f1_score`."""
    problem, options = case
    y_true, y_pred, similarity = problem.arguments
    options = to_named_options(options) | {"matching": "one-to-one"}
    expected = sf.semantic_f1_score(y_true, y_pred, similarity, **options)

    reordered_true = [random.sample(sample, len(sample)) for sample in reversed(y_true)]
    reordered_pred = [random.sample(sample, len(sample)) for sample in reversed(y_pred)]
    if options["sample_weight"] is not None:
        options["sample_weight"] = options["sample_weight"][::-1]

    assert_allclose(frontend(reordered_true, reordered_pred, similarity, **options), expected)


def test_surplus_prediction_gets_no_credit():
    """A second prediction near the same true label has credit only under best matching."""
    assert sf.semantic_precision_score([["a"]], [["a", "b"]], ABC_SIMILARITY) == 0.85

    components = sf.pointwise_semantic_f1_score(
        ["a", "b"], ["a"], ABC_SIMILARITY, return_components=True, matching="one-to-one"
    )
    assert components["precision"] == 0.5
    assert components["forward_pairs"] == [("a", "a")]

    ratings = {1: [["a"], ["c"]], 2: [["a", "b"], ["c"]]}
    agreement = sf.agreement(ratings, ABC_SIMILARITY, matching="one-to-one")
    assert agreement.observed == pytest.approx(5 / 6)


def test_tied_assignments_prefer_exact_matches():
    """The assignments {a-b, b-c} and {a-c, b-b} have equal totals, and the second is chosen."""
    similarity = sf.similarity.ordinal(["a", "b", "c"])

    precision = sf.semantic_precision_score(
        [["a", "b"]],
        [["b", "c"]],
        similarity,
        labels=["b", "c"],
        average=None,
        matching="one-to-one",
    )

    assert precision.tolist() == [1, 0]


def test_report_signature_includes_matching():
    """A report records that it used one-to-one matching."""
    result = sf.evaluate(["a"], ["b"], ABC_SIMILARITY, matching="one-to-one")

    assert result.report().signature.endswith("matching one-to-one")


def test_mixing_matchings_raises():
    """A result cannot change its matching, and accumulators with different ones cannot merge."""
    result = sf.evaluate(["a"], ["b"], ABC_SIMILARITY, matching="one-to-one")
    with assert_raises("fixed at construction"):
        result.score(matching="best")

    accumulator = sf.Accumulator(ABC_SIMILARITY, matching="one-to-one")
    with assert_raises("matching"):
        sf.Accumulator(ABC_SIMILARITY).merge(accumulator)


@pytest.mark.parametrize(
    "analysis", [sf.precision_recall_curve, sf.precision_recall_at_k, sf.tune_thresholds]
)
def test_threshold_analyses_reject_one_to_one_matching(analysis):
    """Curves and threshold tuning support only best matching."""
    with assert_raises("require matching='best'"):
        analysis(["a"], [{"a": 1.0}], ABC_SIMILARITY, matching="one-to-one")
