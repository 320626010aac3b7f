"""Similarities built from a distance matrix."""

import numpy as np
import pytest

from assertions import assert_allclose
from parametrization import parametrize_named
from semantic_f1_score import similarity as sim
from toy_labels import ABC_SIMILARITY

# Pairwise distances between the points 0, 1 and 3.
DISTANCES = [[0, 1, 3], [1, 0, 2], [3, 2, 0]]


@parametrize_named(
    ("similarity", "expected_upper_triangle"),
    {
        "linear by default": (sim.from_distances(DISTANCES), [0.5, 0, 0]),
        "inverse": (
            sim.from_distances(DISTANCES, kernel="inverse", bandwidth=1),
            [1 / 2, 1 / 4, 1 / 3],
        ),
        "gaussian": (
            sim.from_distances(DISTANCES, kernel="gaussian", bandwidth=1),
            np.exp([-0.5, -4.5, -2]),
        ),
        "exponential, default bandwidth": (
            sim.from_distances(DISTANCES, kernel="exponential"),
            np.exp([-1.5, -4.5, -3]),
        ),
        "cosine": (
            sim.from_distances(np.array(DISTANCES) / 2, kernel="cosine", scale="clip"),
            [0.5, 0, 0],
        ),
    },
)
def test_from_distances_returns_expected_matrix(similarity, expected_upper_triangle):
    ab, ac, bc = expected_upper_triangle
    assert_allclose(similarity.to_numpy(), [[1, ab, ac], [ab, 1, bc], [ac, bc, 1]])
    assert similarity.to_numpy().diagonal().tolist() == [1, 1, 1]


@parametrize_named(
    ("invalid_call", "message"),
    {
        "similarity matrix as input": (
            lambda: sim.from_distances(ABC_SIMILARITY.to_pandas()),
            "similarities already",
        ),
        "negative distances": (
            lambda: sim.from_distances(-np.array(DISTANCES)),
            r"distances\[0, 1\]` is negative",
        ),
        "scale without cosine kernel": (
            lambda: sim.from_distances(DISTANCES, scale="shift"),
            "apply to kernel='cosine'",
        ),
    },
)
def test_from_distances_raises_on_invalid_arguments(invalid_call, message):
    with pytest.raises(ValueError, match=message):
        invalid_call()
