"""The core does not mutate its arguments, and raises on label indices that are out of range."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

import semantic_f1_core as core
from chunking import patch_chunk_sizes
from parametrization import parametrize_named
from properties.strategies import chunk_sizes, problems
from scoring_problem import AVERAGES
from semantic_f1_core import LabelSets


def call_hungarian_pairs(true_sets, pred_sets, similarity):
    """Call `hungarian_pairs` on `LabelSets` that contain one sample."""
    return core.hungarian_pairs(true_sets.indices, pred_sets.indices, similarity)


MATCH_FUNCTIONS = {
    "match": core.match,
    "partners": core.partners,
    "hungarian_rows": core.hungarian_rows,
    "hungarian_pairs": call_hungarian_pairs,
}


@parametrize_named("match_function", MATCH_FUNCTIONS)
@parametrize_named(
    "similarity", {"dense": core.Dense(np.eye(3)), "sparse": core.Sparse(csr_array(np.eye(3)))}
)
@pytest.mark.parametrize(("true_index", "pred_index"), [(3, 0), (0, 3), (-1, 0), (0, -1)])
def test_matching_raises_on_out_of_range_index(match_function, similarity, true_index, pred_index):
    true_sets = LabelSets.from_single_labels(np.array([true_index]))
    pred_sets = LabelSets.from_single_labels(np.array([pred_index]))
    with pytest.raises(IndexError, match="outside the 3 labels"):
        match_function(true_sets, pred_sets, similarity)


def test_label_sums_raises_on_out_of_range_index():
    label_sets = LabelSets.from_rows([[3]])
    credits = core.match(label_sets, label_sets, core.Identity())
    with pytest.raises(IndexError, match="3 is outside the 3 labels"):
        core.label_sums(credits, n_labels=3)


def test_label_sets_from_rows_raises_on_negative_index():
    with pytest.raises(IndexError, match="negative"):
        LabelSets.from_rows([[0, -1]])


@given(problem=problems(), sizes=chunk_sizes)
def test_matching_and_averaging_do_not_mutate_arguments(problem, sizes):
    """The input arrays are read-only, so any write to them raises."""
    true_sets = LabelSets.from_rows(problem.y_true)
    pred_sets = LabelSets.from_rows(problem.y_pred)
    similarity = core.Dense(problem.matrix)
    sample_weight = np.ones(len(true_sets))
    for array in [
        true_sets.offsets,
        true_sets.indices,
        pred_sets.offsets,
        pred_sets.indices,
        similarity.values,
        sample_weight,
    ]:
        array.flags.writeable = False
    initial_state = pickle.dumps(similarity)

    with patch_chunk_sizes(sizes):
        core.partners(true_sets, pred_sets, similarity)
        core.hungarian_rows(true_sets, pred_sets, similarity)
        for kind in AVERAGES:
            average = core.Average(
                kind=kind, n_labels=len(problem.matrix), sample_weight=sample_weight
            )
            credits = core.match(true_sets, pred_sets, similarity)
            average.whole_mean(average.unit_sums(credits), core.F1)

    assert pickle.dumps(similarity) == initial_state


def test_released_core_example_keeps_its_scores():
    true = core.LabelSets.from_rows([[0, 1], [2]])
    pred = core.LabelSets.from_rows([[0], [2]])
    pairs = core.Dense(np.array([[1, 0.7, 0.1], [0.7, 1, 0.2], [0.1, 0.2, 1]]))
    credits = core.match(true, pred, pairs)
    macro = core.Average(kind="macro", n_labels=3, n_listed=3)
    mean_sums = macro.whole_mean(macro.unit_sums(credits), core.F1)
    assert mean_sums.mean(zero_division=0) == pytest.approx([2 / 3])


@pytest.mark.parametrize("dtype", list(np.typecodes["AllInteger"]))
@settings(max_examples=settings().max_examples // 8)
@given(seed=st.integers(0, 2**16))
def test_scores_do_not_depend_on_the_integer_dtype_of_indices(dtype, seed):
    """Products of these indices overflow 8 bits, which is what pandas' categorical codes have."""
    rng = np.random.default_rng(seed)
    matrix = rng.random((120, 120))
    true, pred, groups = rng.integers(120, size=(3, 60))

    def compute_results(true, pred, groups):
        """Return the results of the functions that multiply or add indices."""
        true_sets = LabelSets.from_single_labels(true)
        pred_sets = LabelSets(np.arange(61, dtype=pred.dtype), pred)
        results = [LabelSets.from_sizes(np.full(20, 3, true.dtype), true).indices]
        for pairs in core.Dense(matrix), core.Sparse(csr_array(matrix)), core.Identity():
            results.extend(core.hungarian_pairs(true[:4], pred[:3], pairs))
            results.append(core.hungarian_rows(true_sets, pred_sets, pairs))
            for match in core.match, core.match_one_to_one:
                credits = match(true_sets, pred_sets, pairs)
                sums = core.label_sums(credits, 120, groups=groups, n_groups=120)
                results.extend([sums.group, sums.label, *sums.counts])
                results.extend(core.pooled_sums(credits, groups=groups, n_groups=120).counts)
        return np.concatenate(results)

    actual = compute_results(true.astype(dtype), pred.astype(dtype), groups.astype(dtype))

    np.testing.assert_array_equal(actual, compute_results(true, pred, groups))
