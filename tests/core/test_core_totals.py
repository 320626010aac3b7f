"""`compute_f_score`, `Batch` and `Totals` equal the oracle, in one pass or merged from chunks."""

from itertools import pairwise, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import fbeta_score

import oracle
from assertions import assert_allclose
from parametrization import parametrize_named
from properties.strategies import (
    betas,
    problems,
    problems_with_options,
    sample_weights,
    scoring_options,
)
from scoring_problem import AVERAGES, to_onehot
from semantic_f1_core import Average, Dense, LabelSets, Metric, compute_f_score
from semantic_f1_core.batch import Batch
from semantic_f1_core.scored import ScoredLabels
from semantic_f1_core.scoring.totals import compute_totals, merge_totals

seeds = st.integers(0, 2**16)


def to_label_lists(label_sets):
    """Convert `LabelSets` to one list of label indices per sample."""
    return [labels.tolist() for labels in np.split(label_sets.indices, label_sets.offsets[1:-1])]


def to_optional_array(values, dtype):
    """Convert `values` to an array of `dtype`, unless it is None."""
    return None if values is None else np.array(values, dtype)


def make_batch(problem, sample_weight=None, **fields):
    """Return a `Batch` of `problem`. `fields` are further arguments of `Batch`."""
    return Batch(
        true=LabelSets.from_rows(problem.y_true),
        pred=LabelSets.from_rows(problem.y_pred),
        pairs=Dense(problem.matrix),
        sample_weight=to_optional_array(sample_weight, float),
        **fields,
    )


def take_samples(problem, indices):
    """Return `problem` with only the samples at `indices`."""
    return problem._replace(
        y_true=[problem.y_true[index] for index in indices],
        y_pred=[problem.y_pred[index] for index in indices],
    )


def make_average(problem, options, sample_weight=None):
    """Return the `Average` that corresponds to the scoring `options`."""
    return Average(
        kind=options["average"],
        n_labels=len(problem.matrix),
        labels=to_optional_array(options["labels"], np.intp),
        n_listed=len(options["labels"] or problem.matrix),
        sample_weight=sample_weight,
        counting=options["counting"],
    )


def compute_batch_totals(batch, problem, options, beta):
    """Match the labels of `batch` and return its `Totals` for F-beta."""
    average = make_average(problem, options, batch.sample_weight)
    credits = batch.compute_credits("best")
    return compute_totals(batch, credits, average, [Metric(beta)], [average.kind])


def compute_scores_from_totals(totals, problem, options, beta):
    """Return the F-beta score of each group in `totals`."""
    (means,) = totals.compute_means(make_average(problem, options), [Metric(beta)])
    return means.mean(options["zero_division"])


@given(problems(), betas, st.data())
def test_compute_f_score_equals_oracle(problem, beta, data):
    options = data.draw(scoring_options(problem))
    del options["labels"]
    for average in (*AVERAGES, None):
        options["average"] = average
        expected = oracle.compute_score(*problem, beta, labels=None, **options)
        assert_allclose(compute_f_score(*problem, beta=beta, **options), expected)


@given(problems(matrix_kind="identity", min_labels=2), st.sampled_from([*AVERAGES, None]))
def test_compute_f_score_equals_sklearn_under_identity(problem, average):
    y_true = to_onehot(problem.y_true, len(problem.matrix))
    y_pred = to_onehot(problem.y_pred, len(problem.matrix))
    expected = fbeta_score(y_true, y_pred, beta=2, average=average, zero_division=0)
    assert_allclose(compute_f_score(*problem, beta=2, average=average), expected)


@given(problems(max_labels=5, min_set_size=1, max_set_size=4))
def test_one_to_one_f_score_equals_best_permutation(problem):
    scores = []
    for true_sample, pred_sample in zip(problem.y_true, problem.y_pred, strict=True):
        true_labels = list(set(true_sample))
        pred_labels = list(set(pred_sample))
        # Pad with zeros to a square matrix, so that each assignment is a permutation.
        size = max(len(true_labels), len(pred_labels))
        block = np.zeros((size, size))
        block[: len(true_labels), : len(pred_labels)] = problem.matrix[
            np.ix_(true_labels, pred_labels)
        ]
        credit = max(block[range(size), order].sum() for order in permutations(range(size)))
        scores.append(2 * credit / (len(true_labels) + len(pred_labels)))
    assert_allclose(compute_f_score(*problem, matching="one-to-one"), np.mean(scores))


def test_compute_f_score_does_not_overflow_on_int8_indices():
    label_sets = LabelSets.from_single_labels(np.arange(100, dtype=np.int8))
    assert compute_f_score(label_sets, label_sets, np.eye(100)) == 1


@parametrize_named(
    ("overrides", "error_type", "message"),
    {
        "invalid average": ({"average": "binary"}, ValueError, "`average`"),
        "invalid counting": ({"counting": "both"}, ValueError, "`counting`"),
        "invalid matching": ({"matching": "greedy"}, ValueError, "`matching`"),
        "sample count mismatch": ({"pred": [[0], [1]]}, ValueError, "`pred` has 2"),
        "non-square matrix": ({"matrix": np.ones((2, 3))}, ValueError, "`matrix`"),
        "weight count mismatch": ({"sample_weight": [1, 2]}, ValueError, "`sample_weight`"),
        "index out of range": ({"pred": [[2]]}, IndexError, "outside"),
    },
)
def test_compute_f_score_raises_on_invalid_arguments(overrides, error_type, message):
    arguments = {"true": [[0]], "pred": [[1]], "matrix": np.eye(2)} | overrides
    with pytest.raises(error_type, match=message):
        compute_f_score(**arguments)


@given(problems_with_options(AVERAGES, min_samples=3), betas, st.data())
def test_merged_totals_equal_one_pass_and_oracle(case, beta, data):
    problem, options = case
    batch = make_batch(problem, options["sample_weight"])
    splits = data.draw(st.lists(st.integers(0, batch.sample_count), min_size=1, max_size=3))
    bounds = pairwise([0, *sorted(splits), batch.sample_count])
    chunks = [batch.take_samples(np.arange(start, stop)) for start, stop in bounds]
    total_weight = sum(options["sample_weight"] or [1] * batch.sample_count)
    for kind in AVERAGES:
        options = {**options, "average": kind}
        merged = merge_totals(
            [compute_batch_totals(chunk, problem, options, beta) for chunk in chunks]
        )
        for totals in (merged, compute_batch_totals(batch, problem, options, beta)):
            actual = compute_scores_from_totals(totals, problem, options, beta)
            assert_allclose(actual, [oracle.compute_score(*problem, beta, **options)])
            assert_allclose(totals.group_weights, [total_weight])


@given(problems(max_labels=3), st.permutations([0, 1]))
def test_merge_totals_combines_weighted_and_multiclass_flags(problem, order):
    """The result is weighted if any input is, and multiclass only if all inputs are."""
    options = {"average": "micro", "labels": None, "counting": "paper"}
    batches = [
        make_batch(problem, is_multiclass=True),
        make_batch(problem, [2] * len(problem.y_true)),
    ]
    batch_totals = [compute_batch_totals(batches[index], problem, options, 1) for index in order]
    merged = merge_totals(batch_totals)
    assert merged.is_weighted
    assert not merged.is_multiclass
    # Each sample has weight 1 in the first batch and 2 in the second.
    assert_allclose(merged.group_weights, [3 * len(problem.y_true)])


@given(problems_with_options(AVERAGES), seeds)
def test_remapped_groups_equal_oracle_on_each_group(case, seed):
    problem, options = case
    rng = np.random.default_rng(seed)
    sample_weight = rng.choice([0.5, 1, 3], len(problem.y_true))
    groups = rng.integers(3, size=len(problem.y_true))
    new_indices = rng.permutation(4)[:3]
    batch = make_batch(problem, sample_weight, groups=groups, group_count=3)
    totals = compute_batch_totals(batch, problem, options, 1).remap_groups(new_indices, 4)
    scores = compute_scores_from_totals(totals, problem, options, 1)
    assert totals.group_count == 4
    for group in set(groups):
        (indices,) = np.nonzero(groups == group)
        group_options = {**options, "sample_weight": sample_weight[indices]}
        expected = oracle.compute_score(*take_samples(problem, indices), **group_options)
        assert_allclose(scores[new_indices[group]], expected)
        assert_allclose(totals.group_weights[new_indices[group]], sample_weight[indices].sum())


@given(problems_with_options(["macro", "weighted"]), seeds)
def test_remapped_labels_keep_their_scores(case, seed):
    problem, options = case
    new_indices = np.random.default_rng(seed).permutation(len(problem.matrix))
    options = {**options, "labels": options["labels"] or [0]}
    totals = compute_batch_totals(
        make_batch(problem, options["sample_weight"]), problem, options, 1
    )
    remapped_options = {**options, "labels": new_indices[options["labels"]].tolist()}
    actual = compute_scores_from_totals(
        totals.remap_labels(new_indices), problem, remapped_options, 1
    )
    assert_allclose(actual, [oracle.compute_score(*problem, **options)])


@given(problems(), st.data())
def test_batch_subsets_stay_aligned_and_exclude_ignored_labels(problem, data):
    sample_count = len(problem.y_true)
    sample_weight = data.draw(sample_weights(sample_count))
    indices = data.draw(st.lists(st.integers(0, sample_count - 1), min_size=1, max_size=6))
    ignored = problem.y_true[::-1]
    batch = make_batch(problem, sample_weight, ignored=LabelSets.from_rows(ignored))
    subset = batch.replace_predictions(batch.pred).take_samples(np.array(indices))

    expected = [sorted(set(problem.y_pred[index]) - set(ignored[index])) for index in indices]
    assert to_label_lists(subset.pred) == expected
    assert to_label_lists(subset.true) == [sorted(set(problem.y_true[index])) for index in indices]
    assert to_label_lists(subset.unfiltered_pred) == [
        sorted(set(problem.y_pred[index])) for index in indices
    ]
    assert_allclose(subset.sample_weight, [sample_weight[index] for index in indices])

    scored = ScoredLabels(subset.unfiltered_pred, subset.unfiltered_pred.indices / 2)
    filtered = subset.remove_ignored_scores(scored)
    assert to_label_lists(filtered.label_sets) == expected
    assert_allclose(filtered.scores, [label / 2 for labels in expected for label in labels])


@given(problems(), seeds)
def test_occurring_classes_equal_set_union(problem, seed):
    labels = set().union(*problem.y_true, *problem.y_pred)
    classes = np.random.default_rng(seed).integers(5, size=len(problem.matrix))
    assert make_batch(problem).find_occurring_classes().tolist() == sorted(labels)
    actual = make_batch(problem, class_indices=classes).find_occurring_classes()
    assert actual.tolist() == sorted({classes[label] for label in labels})


@given(problems())
def test_removing_partial_credit_counts_exact_matches(problem):
    credits = make_batch(problem).remove_partial_credit().compute_credits("best")
    expected = [
        len(set(true_labels) & set(pred_labels))
        for true_labels, pred_labels in zip(problem.y_true, problem.y_pred, strict=True)
    ]
    assert_allclose(credits.pred_credits.sum_per_sample(), expected)
