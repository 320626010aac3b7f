"""Peak memory is bounded by the chunk size, for any shape of input."""

import tracemalloc
from contextlib import contextmanager

import numpy as np
import pytest
from scipy import sparse

import semantic_f1_score as sf


@contextmanager
def assert_peak_memory_below(megabytes):
    """Assert that the peak memory allocated in the block is less than `megabytes`."""
    tracemalloc.start()
    try:
        yield
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes / 1e6 < megabytes


@pytest.mark.parametrize("average", ["samples", "macro"])
def test_f1_score_peak_memory_with_many_sparse_samples(average):
    sample_count = 8_000_000
    values = np.ones(sample_count, bool)
    label_indices = np.arange(sample_count) % 50_000
    offsets = np.arange(sample_count + 1)
    onehot = sparse.csr_array((values, label_indices, offsets))

    with assert_peak_memory_below(megabytes=100):
        sf.semantic_f1_score(onehot, onehot, average=average)


@pytest.mark.parametrize("average", ["samples", "macro"])
def test_f1_score_peak_memory_with_many_labels_in_one_sample(average):
    samples = [list(range(8_000))]

    with assert_peak_memory_below(megabytes=20):
        sf.semantic_f1_score(samples, samples, average=average)


def test_accumulator_peak_memory_with_new_unknown_label_per_batch():
    with assert_peak_memory_below(megabytes=150):
        edges = [(f"n{node // 5}", f"n{node}") for node in range(1, 20_000)]
        similarity = sf.Similarity(sf.similarity.hierarchy(edges), unknown="unrelated")
        accumulator = sf.Accumulator(similarity)
        for batch_index in range(300):
            accumulator.update([["n7"]], [[f"other {batch_index}"]])
        accumulator.score()


def test_report_peak_memory_with_many_labels_per_sample():
    rng = np.random.default_rng(0)

    with assert_peak_memory_below(megabytes=150):
        onehot = rng.random((100, 2000)) < 0.1
        sf.evaluate(onehot, onehot[::-1]).report()


def test_overlap_similarity_peak_memory_with_deep_hierarchy():
    rng = np.random.default_rng(0)

    with assert_peak_memory_below(megabytes=150):
        # Ten chains of 300 nodes each.
        edges = [(node - 10 if node >= 10 else None, node) for node in range(3000)]
        similarity = sf.similarity.hierarchy(edges, method="overlap")
        y_true, y_pred = rng.integers(3000, size=(2, 20_000))
        sf.semantic_f1_score(y_true, y_pred, similarity)


def test_groups_peak_memory_with_one_label_in_many_groups():
    with assert_peak_memory_below(megabytes=150):
        similarity = sf.similarity.groups({index: ["all", f"l{index}"] for index in range(10_000)})
        assert similarity["all", "l7"] == 0.5
        assert similarity["l7", "l8"] == 0
        assert sf.semantic_f1_score(["all", "l1"], ["l2", "l3"], similarity) == 0.25


def test_macro_confidence_interval_peak_memory_with_many_samples():
    y_true, y_pred = np.random.default_rng(0).random((2, 200_000, 28)) < 0.07

    with assert_peak_memory_below(megabytes=130):
        sf.confidence_interval(y_true, y_pred, average="macro")
