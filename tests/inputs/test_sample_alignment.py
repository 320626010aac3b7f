"""Samples are aligned by position. Conflicting pandas indexes raise."""

import numpy as np
import pandas as pd

import semantic_f1_score as sf
from assertions import assert_allclose, assert_raises
from parametrization import parametrize_named
from semantic_f1_score import from_scores
from toy_labels import ABC_IDENTITY, ABC_LABELS, ABC_SIMILARITY, a, b, c, make_abc_frame

INDEXED_LABELS = pd.Series(ABC_LABELS, ["x1", "x2", "x3"])


@parametrize_named(
    ("y_true", "y_pred", "similarity", "expected"),
    {
        "default index in y_pred": (pd.Series([a, b], [5, 6]), pd.Series([a, b]), ABC_IDENTITY, 1),
        "default index in y_true": (pd.Series([a, b]), pd.Series([a, b], [7, 0]), None, 1),
        "MultiIndex in y_true": (
            pd.Series([a, b], pd.MultiIndex.from_tuples([(1, 2), (0, 1)])),
            pd.Series([a, b]),
            None,
            1,
        ),
    },
)
def test_default_index_aligns_with_any_index_by_position(y_true, y_pred, similarity, expected):
    assert_allclose(sf.semantic_f1_score(y_true, y_pred, similarity, average="samples"), expected)


@parametrize_named(
    ("y_true", "y_pred", "similarity", "message"),
    {
        "different lengths": (
            [a, a, a],
            [a],
            ABC_SIMILARITY,
            "`y_true` has length 3 but `y_pred` has length 1",
        ),
        "no samples": ([], [], ABC_SIMILARITY, "`y_true` and `y_pred` have 0 samples"),
        "permuted index": (
            pd.Series([a, b]),
            pd.Series([b, a], [1, 0]),
            ABC_SIMILARITY,
            "different order",
        ),
        "permuted index of scores": (
            pd.Series([a, b]),
            from_scores(make_abc_frame(np.eye(3)[:2])[::-1], 0.5),
            ABC_SIMILARITY,
            "different order",
        ),
    },
)
def test_misaligned_or_empty_inputs_raise(y_true, y_pred, similarity, message):
    with assert_raises(message):
        sf.semantic_f1_score(y_true, y_pred, similarity)


def test_index_mismatch_error_reports_unmatched_keys():
    with assert_raises("only `y_true` has 'x2'.*only `y_pred` has 'x22'"):
        sf.semantic_f1_score(
            INDEXED_LABELS, INDEXED_LABELS[::-1].rename({"x2": "x22"}), average="samples"
        )
    assert_allclose(
        sf.semantic_f1_score(
            INDEXED_LABELS, INDEXED_LABELS[::-1].loc[INDEXED_LABELS.index], average="samples"
        ),
        1,
    )


def test_shifted_index_requires_reset_index():
    y_true = pd.Series(ABC_LABELS, index=[5, 6, 7])
    y_pred = pd.Series([b, c, a], index=[6, 7, 8])
    with assert_raises("only `y_true` has 5.*reset_index"):
        sf.semantic_f1_score(y_true, y_pred, average="samples")
    assert_allclose(
        sf.semantic_f1_score(
            y_true.reset_index(drop=True), y_pred.reset_index(drop=True), average="samples"
        ),
        0,
    )
