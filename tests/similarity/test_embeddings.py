"""Similarities computed from vectors score like the dense matrix, in every frontend."""

from unittest.mock import patch

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist

import semantic_f1_score as sf
from assertions import assert_allclose, assert_raises
from chunking import patch_chunk_sizes
from frontends import FRONTENDS
from parametrization import parametrize_named
from properties.strategies import chunk_sizes, problems_with_options
from scoring_problem import LABEL_NAMES, to_named_options
from semantic_f1_score import similarity as sim
from toy_labels import ABC_LABELS

VECTORS = np.random.default_rng(0).normal(0.5, 1, (len(LABEL_NAMES), 4)).astype(np.float32)
FLOAT32_ATOL = 1e-6
# Pairs of (kernel options, expected matrix). The default is cosine with a baseline of 0.4.
KERNEL_CASES = [
    ({}, np.clip((0.6 - cdist(VECTORS, VECTORS, "cosine")) / 0.6, 0, 1)),
    ({"scale": "shift"}, 1 - cdist(VECTORS, VECTORS, "cosine") / 2),
    ({"kernel": "exponential", "bandwidth": 2}, np.exp(-cdist(VECTORS, VECTORS) / 2)),
]


def encode_label_names(texts):
    """Return the row of `VECTORS` for each label name in `texts`."""
    return VECTORS[[LABEL_NAMES.index(text) for text in texts]]


@parametrize_named(
    ("similarity", "expected_upper_triangle"),
    {
        "pandas with an id column": (
            sim.from_embeddings(
                pd.DataFrame({"n": [7, 8, 9], "x": [1, 2, 0], "y": [0, 0, 1]}), [7, 8, 9]
            ),
            [1, 0, 0],
        ),
        "polars with labels reversed": (
            sim.from_embeddings(
                pl.DataFrame({"n": ABC_LABELS, "x": [1, 2, 0], "y": [0, 0, 1]}), ABC_LABELS[::-1]
            ),
            [0, 0, 1],
        ),
        "default baseline": (sim.from_embeddings([[1, 0], [3, 4], [-1, 0]]), [1 / 3, 0, 0]),
        "shifted": (sim.from_embeddings([[1, 0], [3, 4], [-1, 0]], scale="shift"), [0.8, 0, 0.2]),
        "dict with a baseline": (
            sim.from_embeddings({"b": [3, 4], "c": [0, 1], "a": [1, 0]}, ABC_LABELS, baseline=0.2),
            [0.5, 0, 0.75],
        ),
        "large offset": (
            sim.from_embeddings([[1e9], [1e9 + 1], [1e9 + 3]], kernel="linear"),
            [0.5, 0, 0],
        ),
    },
)
def test_from_embeddings_returns_expected_matrix(similarity, expected_upper_triangle):
    ab, ac, bc = expected_upper_triangle
    assert_allclose(similarity.to_numpy(), [[1, ab, ac], [ab, 1, bc], [ac, bc, 1]])
    assert similarity.to_numpy().diagonal().tolist() == [1, 1, 1]


@parametrize_named("frontend", FRONTENDS)
@settings(max_examples=settings().max_examples // 2)
@given(
    case=problems_with_options(min_labels=12),
    kernel_case=st.sampled_from(KERNEL_CASES),
    sizes=chunk_sizes,
)
def test_embedding_encoder_and_sparse_scores_match_dense_matrix(frontend, case, kernel_case, sizes):
    problem, options = case
    kernel_options, matrix = kernel_case
    y_true, y_pred, _ = problem.arguments
    options = {**to_named_options(options), "beta": 1}
    dense_similarity = sf.Similarity(matrix, LABEL_NAMES)
    expected = sf.semantic_fbeta_score(y_true, y_pred, dense_similarity, **options)

    with (
        # Otherwise a similarity over so few labels is converted to a dense matrix.
        patch("semantic_f1_score.similarity._similarity.MAX_TABULATED_LABELS", 0),
        patch_chunk_sizes(sizes),
    ):
        for similarity in (
            sim.from_embeddings(VECTORS, LABEL_NAMES, **kernel_options),
            sim.from_encoder(encode_label_names, LABEL_NAMES, **kernel_options),
            sf.Similarity(sparse.csr_array(matrix), LABEL_NAMES),
        ):
            actual = frontend(y_true, y_pred, similarity, **options)
            assert_allclose(actual, expected, atol=FLOAT32_ATOL)


@given(
    case=problems_with_options(["samples", "micro"], min_labels=12),
    kernel_case=st.sampled_from(KERNEL_CASES),
    sizes=chunk_sizes,
)
def test_continuous_scores_match_dense_matrix(case, kernel_case, sizes):
    """Passing the vectors themselves as labels gives the same score as passing their indices."""
    problem, options = case
    kernel_options, matrix = kernel_case
    options = {**options, "labels": None, "sample_weight": None}
    expected = sf.semantic_f1_score(
        sf.from_ids(problem.y_true), sf.from_ids(problem.y_pred), matrix, **options
    )
    similarity = sim.continuous(**kernel_options)
    y_true = [VECTORS[sample] for sample in problem.y_true]
    y_pred = [VECTORS[sample] for sample in problem.y_pred]
    columns = {
        "true": [sample.tolist() for sample in y_true],
        "pred": [sample.tolist() for sample in y_pred],
    }
    schema = dict.fromkeys(columns, pl.List(pl.List(pl.Float32)))
    accumulator = sf.Accumulator(similarity)
    for true_sample, pred_sample in zip(y_true, y_pred, strict=True):
        accumulator.update([true_sample], [pred_sample])
    accumulator_options = {key: value for key, value in options.items() if key != "sample_weight"}

    with patch_chunk_sizes(sizes):
        scores = [
            sf.semantic_f1_score(y_true, y_pred, similarity, **options),
            sf.pandas.score(pd.DataFrame(columns), "true", "pred", similarity, **options),
            accumulator.score(**accumulator_options),
        ]
        for vector_dtype in pl.List(pl.Float32), pl.Array(pl.Float32, 4):
            frame = pl.DataFrame(columns, schema).cast(pl.List(vector_dtype))
            expression = sf.polars.score("true", "pred", similarity, **options)
            scores.append(frame.select(expression).item())

    assert_allclose(scores, [expected] * len(scores), atol=FLOAT32_ATOL)


def test_pointwise_score_with_continuous_returns_matched_vectors():
    similarity = sim.continuous(scale="clip")

    score, pairs = sf.pointwise_semantic_f1_score([[3, 4]], [[1, 0]], similarity)[:2]

    assert score == pytest.approx(0.6)
    assert pairs == [((3, 4), (1, 0))]


def test_report_with_continuous_accepts_3d_array_and_has_no_per_label_scores():
    y_true = VECTORS.reshape(6, 2, 4)
    y_pred = y_true[:, ::-1]

    report = sf.evaluate(y_true, y_pred, sim.continuous(scale="clip")).report().to_dict()

    assert report["averages"]["micro"]["f1"] == 1
    assert report["labels"] == {}


def test_large_embedding_similarity_is_transformed_and_scored_without_densifying():
    vectors = np.random.default_rng(0).normal(size=(30_000, 3))
    similarity = sim.cutoff(sim.mix(sim.from_embeddings(vectors, scale="shift")), 0.01)
    cosine_distance = cdist(vectors[[7]], vectors[-1:], "cosine").item()
    # The shifted cosine is (2 - distance) / 2, and mixing with the identity halves it.
    expected = (2 - cosine_distance) / 4

    assert_allclose(sf.semantic_f1_score([7], [29_999], similarity), expected)
    assert similarity.fingerprint in repr(similarity)
    with pytest.raises(ValueError, match=r"7\.2 GB.*from_embeddings"):
        similarity.to_numpy()


@parametrize_named("swap_inputs", {"large y_true": False, "large y_pred": True})
def test_from_embeddings_scores_sample_with_very_unequal_set_sizes(swap_inputs):
    vectors = np.random.default_rng(0).normal(size=(3000, 400))
    unit_vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    credits = (1 + unit_vectors[2:] @ unit_vectors[:2].T) / 2
    inputs = [[set(range(2, 3000))], [{0, 1}]]
    expected = [credits.max(axis=0).mean(), credits.max(axis=1).mean()]  # Precision, recall.
    if swap_inputs:
        inputs.reverse()
        expected.reverse()

    similarity = sim.from_embeddings(vectors, scale="shift")
    scores = sf.semantic_precision_recall_fscore_support(*inputs, similarity, average="samples")

    assert_allclose(scores[:2], expected)


@parametrize_named("frame_type", {"pandas": pd.DataFrame, "polars": pl.DataFrame})
def test_from_embeddings_raises_on_id_column_without_labels(frame_type):
    columns = {"x": [1.0, 0], "y": [0.0, 1.0]}
    with assert_raises("'class_id'"):
        sim.from_embeddings(frame_type(columns | {"class_id": [70, 71]}))
    assert_allclose(sim.from_embeddings(frame_type(columns), [70, 71])[70, 71], 0)


@parametrize_named(
    ("invalid_call", "message"),
    {
        "zero vector": (
            lambda: sim.from_embeddings([[1, 0], [0, 0]], ["a", "b"]),
            "label 'b', has a vector of all zeros",
        ),
        "NaN": (
            lambda: sim.from_embeddings([[np.nan, 0], [0, 1]], ["a", "b"]),
            "label 'a', has a vector with NaN",
        ),
        "unequal lengths": (lambda: sim.from_embeddings([[1, 0], [1]]), "rows of equal length"),
        "too few labels": (
            lambda: sim.from_embeddings(VECTORS, ["a"]),
            r"shape \(1, n_dimensions\)",
        ),
        "continuous, no bandwidth": (
            lambda: sim.continuous(kernel="gaussian"),
            "needs a `bandwidth`",
        ),
        "continuous, dimension mismatch": (
            lambda: sf.semantic_f1_score([[[1, 0]]], [[[1, 0, 0]]], sim.continuous()),
            "y_pred.0.`.*of 2 dimensions",
        ),
        "continuous, zero vector": (
            lambda: sf.semantic_f1_score([[], [[0, 0]]], [[], []], sim.continuous()),
            "y_true.1.`.*all zeros",
        ),
        "continuous, 2-D input": (
            lambda: sf.semantic_f1_score(VECTORS, VECTORS, sim.continuous()),
            "list of vectors",
        ),
        "continuous, macro average": (
            lambda: sf.semantic_f1_score([], [], sim.continuous(), average="macro"),
            "no labels",
        ),
    },
)
def test_vector_similarity_raises_on_invalid_input(invalid_call, message):
    with assert_raises(message):
        invalid_call()


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@parametrize_named("scale", {"unscaled": 1, "scaled by 1e-4": 1e-4})
def test_identical_vectors_score_exactly_one_and_are_deduplicated(dtype, scale):
    vectors = (np.random.default_rng(0).random((3000, 768)) * scale).astype(dtype)
    y_true = [vectors[start : start + 1 + start % 9] for start in range(0, 2900, 10)]
    # Each prediction has the true vectors, a duplicate of the first, and one false positive.
    y_pred = [np.concatenate([sample[::-1], sample[:1], vectors[-1:]]) for sample in y_true]
    y_pred_unique = [np.delete(sample, -2, axis=0) for sample in y_pred]

    for similarity in sim.continuous(), sim.continuous(baseline=0.9):
        assert sf.semantic_recall_score(y_true, y_pred, similarity) == 1
        actual = sf.semantic_f1_score(y_true, y_pred, similarity)
        expected = sf.semantic_f1_score(y_true, y_pred_unique, similarity)
        assert_allclose(actual, expected, atol=FLOAT32_ATOL)

    # Labels i and i + 3000 have the same vector.
    tiled_similarity = sim.from_embeddings(np.tile(vectors, (2, 1)))
    assert sf.semantic_f1_score(np.arange(3000), np.arange(3000, 6000), tiled_similarity) == 1


def test_nearly_identical_vectors_are_not_rounded_to_one():
    angle = 0.01
    y_true = np.zeros((1, 1, 768), np.float32)
    y_true[..., :2] = (1, 0)
    y_pred = np.zeros((1, 1, 768), np.float32)
    y_pred[..., :2] = (np.cos(angle), np.sin(angle))

    score = sf.semantic_f1_score(y_true, y_pred, sim.continuous(scale="clip"))

    assert_allclose(score, np.cos(angle), atol=FLOAT32_ATOL)
