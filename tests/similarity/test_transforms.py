"""Transforms that derive a new similarity from an existing one."""

import numpy as np
import pytest

import semantic_f1_score as sf
from assertions import assert_allclose
from parametrization import parametrize_named
from semantic_f1_score import similarity as sim
from toy_labels import ABC_SIMILARITY

ASYMMETRIC_SIMILARITY = sf.Similarity([[1, 0.8], [0.2, 1]], ["a", "b"], symmetric=False)


@parametrize_named(
    ("similarity", "expected_upper_triangle"),
    {
        "subset": (sim.subset(ABC_SIMILARITY, ["c", "a", "b"]), [0.1, 0.2, 0.7]),
        "rescale with low": (sim.rescale(ABC_SIMILARITY, 0.2), [0.625, 0, 0]),
        "rescale with high": (sim.rescale(ABC_SIMILARITY, 0, 2), [0.35, 0.05, 0.1]),
        "cutoff": (sim.cutoff(ABC_SIMILARITY, 0.2), [0.7, 0, 0.2]),
        "cap": (sim.cap(ABC_SIMILARITY, {"g": ["b", "c"]}, across=0.15), [0.15, 0.1, 0.2]),
        "mix with identity": (sim.mix(ABC_SIMILARITY), [0.35, 0.05, 0.1]),
        "mix, aligned by name": (
            sim.mix(ABC_SIMILARITY, sim.ordinal(["b", "c", "a"]), 0.2),
            [0.56, 0.18, 0.26],
        ),
        "add_noise, spread=0": (sim.add_noise(ABC_SIMILARITY, 0), [0.7, 0.1, 0.2]),
    },
)
def test_transform_returns_expected_matrix(similarity, expected_upper_triangle):
    ab, ac, bc = expected_upper_triangle
    assert_allclose(similarity.to_numpy(), [[1, ab, ac], [ab, 1, bc], [ac, bc, 1]])
    assert similarity.to_numpy().diagonal().tolist() == [1, 1, 1]


@pytest.mark.parametrize(("method", "expected"), [("mean", 0.5), ("min", 0.2), ("max", 0.8)])
def test_symmetrize_combines_both_directions_by_method(method, expected):
    similarity = sim.symmetrize(ASYMMETRIC_SIMILARITY.to_pandas(), method)
    assert_allclose(similarity.to_numpy(), [[1, expected], [expected, 1]])


def test_add_noise_is_symmetric_and_reproducible():
    constant_similarity = sim.groups({}, range(300), across=0.5)

    matrix = sim.add_noise(constant_similarity, 0.05, rng=1).to_numpy()

    assert_allclose(matrix, matrix.T)
    assert_allclose(matrix, sim.add_noise(constant_similarity, 0.05, rng=1).to_numpy())


def test_add_noise_is_gaussian_and_uncorrelated():
    constant_similarity = sim.groups({}, range(300), across=0.5)
    upper_triangle = np.triu_indices(300, 1)

    noise = sim.add_noise(constant_similarity, 0.05, rng=1).to_numpy()[upper_triangle] - 0.5
    other_seed_values = sim.add_noise(constant_similarity, 0.05, rng=2).to_numpy()[upper_triangle]

    assert_allclose(noise.mean(), 0, atol=0.003)
    assert_allclose(noise.std(), 0.05, atol=0.003)
    # A normal distribution has 4.55% of its mass beyond two standard deviations.
    assert_allclose(np.mean(abs(noise) > 0.1), 0.0455, atol=0.003)
    assert_allclose(np.corrcoef(noise, other_seed_values)[0, 1], 0, atol=0.02)
    assert_allclose(np.corrcoef(noise[1:], noise[:-1])[0, 1], 0, atol=0.02)


def test_permute_rows_changes_only_row_order():
    similarity = sim.ring(range(9), scale="shift")
    original_rows = similarity.to_numpy().tolist()

    permuted_rows = sim.permute_rows(similarity).to_numpy().tolist()

    assert original_rows != permuted_rows
    assert sorted(original_rows) == sorted(permuted_rows)


@parametrize_named(
    ("invalid_call", "message"),
    {
        "subset of an unknown label": (
            lambda: sim.subset(ABC_SIMILARITY, ["d"]),
            "`labels` contains 'd'",
        ),
        "mix, size mismatch": (
            lambda: sim.mix(ABC_SIMILARITY, ASYMMETRIC_SIMILARITY),
            "3 labels and `other` has 2",
        ),
        "rescale, low equals high": (lambda: sim.rescale(ABC_SIMILARITY, 0.5, 0.5), "below `high`"),
        "add_noise, encoder without labels": (
            lambda: sim.add_noise(sim.from_encoder(list)),
            "fixed list of labels",
        ),
    },
)
def test_transform_raises_on_invalid_arguments(invalid_call, message):
    with pytest.raises(ValueError, match=message):
        invalid_call()
