"""Information content and the default kernel parameters equal reference loops or scipy."""

from math import inf, log, nan
from statistics import median, quantiles

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from assertions import assert_allclose
from semantic_f1_core import LabelSets
from semantic_f1_core.similarity.calibration import estimate_bandwidth, estimate_cosine_baseline
from semantic_f1_core.similarity.information import (
    compute_ancestor_maximum,
    compute_information_content,
)

seeds = st.integers(0, 2**16)


def make_random_taxonomy(rng, node_count):
    """Return the parents and the ancestors of each node. A node is among its own ancestors."""
    parents = []
    ancestors = []
    for node in range(node_count):
        parents.append([other for other in range(node) if rng.random() < 0.4])
        ancestors.append({node}.union(*(ancestors[parent] for parent in parents[node])))
    return parents, ancestors


@given(st.integers(1, 8), st.integers(1, 5), seeds)
def test_information_content_equals_loop(node_count, sample_count, seed):
    rng = np.random.default_rng(seed)
    parents, ancestors = make_random_taxonomy(rng, node_count)
    sample_labels = rng.integers(node_count, size=sample_count)
    counts = [
        sum(node in ancestors[label] for label in sample_labels) for node in range(node_count)
    ]
    smoothed_counts = []
    for node, count in enumerate(counts):
        # A node that never occurs gets half of its smallest parent count, and at most 0.5.
        parent_counts = [smoothed_counts[parent] for parent in parents[node]]
        pseudo_count = min([1, *parent_counts]) / 2
        smoothed_counts.append(count if count > 0 else pseudo_count)
    actual = compute_information_content(
        np.array(counts, float), sample_count, LabelSets.from_rows(parents)
    )
    assert_allclose(actual, [-log(count / sample_count) for count in smoothed_counts])


@given(st.integers(1, 8), seeds)
def test_ancestor_maximum_equals_loop(node_count, seed):
    rng = np.random.default_rng(seed)
    _, ancestors = make_random_taxonomy(rng, node_count)
    values = rng.normal(size=node_count)
    expected = [max(values[node] for node in node_ancestors) for node_ancestors in ancestors]
    assert_allclose(compute_ancestor_maximum(values, LabelSets.from_rows(ancestors)), expected)


@given(st.lists(st.floats(0.01, 100), min_size=1, max_size=8), st.integers(0, 4))
def test_estimate_bandwidth_maps_median_distance_to_low_similarity(distances, invalid_count):
    """The similarity is about 0.05, or 0 if linear. Distances of 0, inf and NaN are ignored."""
    values = np.array(distances + [0, inf, nan] * invalid_count)
    decays = {
        "gaussian": lambda ratio: np.exp(-(ratio**2) / 2),
        "exponential": lambda ratio: np.exp(-ratio),
        "inverse": lambda ratio: 1 / (1 + ratio),
    }
    for kernel_name, decay in decays.items():
        bandwidth = estimate_bandwidth(values, kernel_name)
        median_similarity = decay(median(distances) / bandwidth)
        assert 0.049 < median_similarity < 0.05 + 1e-12
    assert_allclose(estimate_bandwidth(values, "linear"), median(distances))


def test_estimate_bandwidth_is_one_without_positive_finite_distances():
    assert estimate_bandwidth(np.array([0, inf, nan]), "gaussian") == 1


@given(st.integers(3, 8), seeds, st.sampled_from([0, 1, 50]), st.sampled_from([0, 0.6]))
def test_cosine_baseline_equals_clipped_percentile(vector_count, seed, offset, minimum):
    vectors = np.random.default_rng(seed).normal(offset, size=(vector_count, 6))
    cosines = np.maximum(1 - pdist(vectors, "cosine"), 0)
    percentile_95 = quantiles(cosines, n=20, method="inclusive")[-1]
    expected = np.clip(round(percentile_95, 2), minimum, 0.99)
    assert_allclose(estimate_cosine_baseline(vectors, minimum), expected)
