"""Hypothesis strategies shared by several test files.

A `Problem` is `(y_true, y_pred, matrix)`: two lists of lists of label indices, and a similarity
matrix. Problems are small, so empty samples, duplicate labels and ties are frequent.
"""

from math import inf, nan

import numpy as np
from hypothesis import strategies as st
from scipy import sparse

from scoring_problem import AVERAGES, Problem

MAX_LABELS = 12
MAX_SAMPLES = 9
ALL_AVERAGES = (*AVERAGES, None)

betas = st.sampled_from([0, 0.5, 1, 2, inf])
countings = st.sampled_from(["paper", "two-sided"])
# Values for `patch_chunk_sizes` that put a chunk, block or tile boundary every few samples.
chunk_sizes = st.fixed_dictionaries(
    {
        "semantic_f1_core.matching.blocks.CHUNK_ROWS": st.integers(1, 4),
        "semantic_f1_core.matching.blocks.BLOCK_PAIRS": st.sampled_from([1, 6, 500]),
        "semantic_f1_core.matching.blocks.SETUP_PAIRS": st.sampled_from([0, 20, 9999]),
        "semantic_f1_score._chunks.CHUNK_ENTRIES": st.integers(1, 160),
        "semantic_f1_core.thresholds.candidates.CHUNK_STEPS": st.integers(1, 30),
        "semantic_f1_core.matching.shared_nodes.TABLE_CELLS": st.sampled_from([1, 32, 4096]),
        "semantic_f1_core.matching.ancestors.CHUNK_ANCESTORS": st.integers(1, 30),
        "semantic_f1_core.matching.best.MAX_FLAT_PAIRS": st.sampled_from([0, 0, 4096]),
        "semantic_f1_score._containers.column.CHUNK_VALUES": st.integers(1, 40),
        "semantic_f1_score._containers.column.FIRST_CHUNK_ROWS": st.integers(1, 3),
        "semantic_f1_score._containers.column.OFFSET_STRIDE": st.integers(1, 3),
    }
)


@st.composite
def similarity_matrices(draw, label_count, matrix_kind):
    """Draw a square matrix with values in [0, 1].

    `matrix_kind` is "identity", "symmetric" (with a unit diagonal), "unit_diagonal" or "any".
    """
    if matrix_kind == "identity":
        return np.eye(label_count)
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    shape = (label_count, label_count)
    has_ties = draw(st.booleans())
    matrix = rng.choice([0, 0.25, 0.5, 1], shape) if has_ties else rng.random(shape).round(4)
    if matrix_kind == "symmetric":
        matrix = np.triu(matrix) + np.triu(matrix, 1).T
    if matrix_kind != "any" or draw(st.booleans()) or not matrix.diagonal().any():
        np.fill_diagonal(matrix, 1)
    return matrix


@st.composite
def problems(
    draw,
    matrix_kind="any",
    min_labels=1,
    max_labels=MAX_LABELS,
    min_set_size=0,
    max_set_size=12,
    min_samples=1,
):
    """Draw a `Problem`. The set sizes bound the length of each sample's label list."""
    label_count = draw(st.integers(min_labels, max_labels))
    sample_count = draw(st.integers(min_samples, MAX_SAMPLES))
    label_indices = st.integers(0, label_count - 1)
    label_lists = st.lists(label_indices, min_size=min_set_size, max_size=max_set_size)
    targets = st.lists(label_lists, min_size=sample_count, max_size=sample_count)
    y_true = draw(targets)
    y_pred = draw(targets)
    matrix = draw(similarity_matrices(label_count, matrix_kind))
    return Problem(y_true, y_pred, matrix)


def sample_weights(sample_count):
    """Draw `sample_count` non-negative weights, at least one of them positive."""
    values = st.sampled_from([0, 1, 2, 0.3, 17.5])
    return st.lists(values, min_size=sample_count, max_size=sample_count).filter(any)


def scoring_options(problem, averages=ALL_AVERAGES):
    """Draw the keyword arguments of a metric for `problem`. `labels` contains indices."""
    label_indices = st.integers(0, len(problem.matrix) - 1)
    return st.fixed_dictionaries(
        {
            "average": st.sampled_from(averages),
            "labels": st.none() | st.lists(label_indices, min_size=1, unique=True),
            "sample_weight": st.none() | sample_weights(len(problem.y_true)),
            "zero_division": st.sampled_from([0.0, 1.0, nan]),
            "counting": countings,
        }
    )


@st.composite
def problems_with_options(draw, averages=ALL_AVERAGES, **constraints):
    """Draw `(problem, options)`. `constraints` are the parameters of `problems`."""
    problem = draw(problems(**constraints))
    options = draw(scoring_options(problem, averages))
    return problem, options


@st.composite
def problems_with_scores(draw, averages=AVERAGES, allow_sparse=True, **constraints):
    """Draw `(problem, y_score, options)`, with one score per sample and label in `y_score`."""
    problem, options = draw(
        problems_with_options(averages, min_labels=2, max_labels=6, **constraints)
    )
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    shape = (len(problem.y_true), len(problem.matrix))
    has_ties = draw(st.booleans())
    y_score = rng.integers(-1, 3, shape) / 10 if has_ties else rng.normal(size=shape)
    y_score = y_score.astype(draw(st.sampled_from([np.float32, np.float64])))
    if allow_sparse and draw(st.booleans()):
        is_stored = rng.random(shape) < 0.6
        y_score = sparse.csr_array(y_score * is_stored)
    return problem, y_score, options
