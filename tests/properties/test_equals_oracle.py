"""Every score equals that of `oracle.py`, which implements the definitions as plain loops.

A `backend` evaluates the public function passed to it, by calling it or with the core alone.
"""

import numpy as np
import pytest
from hypothesis import given

import oracle
import semantic_f1_score as sf
from assertions import assert_allclose
from chunking import patch_chunk_sizes
from parametrization import parametrize_named
from properties.strategies import chunk_sizes, problems_with_options
from public_metrics import METRIC_PARAMETERS, METRICS
from scoring_backends import SCORING_BACKENDS


@parametrize_named("backend", SCORING_BACKENDS)
@parametrize_named("metric", METRICS)
@given(case=problems_with_options(matrix_kind="any"), sizes=chunk_sizes)
def test_scores_equal_oracle_for_any_chunk_size(backend, metric, case, sizes):
    """Every metric equals the oracle, with the default chunk sizes and with small ones."""
    (y_true, y_pred, matrix), options = case
    beta, star = METRIC_PARAMETERS[metric]
    expected = oracle.compute_score(y_true, y_pred, matrix, beta, star, **options)

    assert_allclose(backend(metric, y_true, y_pred, matrix, **options), expected)
    with patch_chunk_sizes(sizes):
        assert_allclose(backend(metric, y_true, y_pred, matrix, **options), expected)


def generate_skewed_samples(rng, sample_count, label_count):
    """Return lists of label indices whose lengths follow a geometric distribution."""
    lengths = rng.geometric(0.1, sample_count) - 1
    return [rng.integers(label_count, size=length).tolist() for length in lengths]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("average", ["samples", None])
def test_f1_equals_oracle_with_skewed_set_sizes(seed, average):
    """F1 equals the oracle on 300 samples whose set sizes vary widely within a chunk."""
    rng = np.random.default_rng(seed)
    y_true = generate_skewed_samples(rng, sample_count=300, label_count=60)
    y_pred = generate_skewed_samples(rng, sample_count=300, label_count=60)
    matrix = rng.random((60, 60))
    np.fill_diagonal(matrix, 1)
    options = {
        "average": average,
        "labels": None,
        "sample_weight": None,
        "zero_division": 0,
        "counting": "two-sided",
    }
    expected = oracle.compute_score(y_true, y_pred, matrix.tolist(), **options)

    for setup_pairs in (10, 8192):
        sizes = {
            "semantic_f1_core.matching.blocks.CHUNK_ROWS": 128,
            "semantic_f1_core.matching.blocks.BLOCK_PAIRS": 2000,
            "semantic_f1_core.matching.blocks.SETUP_PAIRS": setup_pairs,
            "semantic_f1_score._chunks.CHUNK_ENTRIES": 10**6,
        }
        with patch_chunk_sizes(sizes):
            similarity = sf.Similarity(matrix, symmetric=False)
            actual = sf.semantic_f1_score(y_true, y_pred, similarity, **options)
        assert_allclose(actual, expected)
