"""Integer IDs resolve to matrix indices, integer labels or the keys of a mapping."""

import numpy as np
import polars as pl
import pytest

import semantic_f1_score as sf
from assertions import assert_allclose, assert_raises
from parametrization import parametrize_named
from semantic_f1_score import from_ids, from_text
from semantic_f1_score.hungarian import hungarian_score
from toy_labels import (
    ABC_IDENTITY,
    ABC_LABELS,
    ABC_SIMILARITY,
    OPEN_SIMILARITY,
    a,
    b,
    c,
    relabel_similarity,
)


@parametrize_named(
    ("y_true", "y_pred", "similarity", "expected"),
    {
        "integer labels take precedence over indices": (
            [2],
            [0],
            relabel_similarity([2, 0, 1]),
            0.7,
        ),
        "mapping with digit string keys": (
            from_ids(from_text(["7,8"]), {"7": a, "8": b}),
            [[a, b]],
            ABC_SIMILARITY,
            1,
        ),
        "padded with -1": (from_ids([[3, -1]], pad=-1), from_ids([[7, -1]], pad=-1), None, 0),
        "padded with 0": (from_ids(np.array([[2, 0, 0]]), pad=0), [[c]], ABC_SIMILARITY, 1),
        "padded, with a mapping": (from_ids([[1, -100]], ABC_LABELS, pad=-100), [[b]], None, 1),
        "negative ID in mapping": (from_ids([[-1]], {-1: a}), [[a]], ABC_SIMILARITY, 1),
    },
)
def test_ids_resolve_to_labels(y_true, y_pred, similarity, expected):
    assert_allclose(sf.semantic_f1_score(y_true, y_pred, similarity), expected)


@parametrize_named(
    ("y_true", "y_pred", "similarity", "message"),
    {
        "-100 in a list": (
            [0, 1, -100],
            [0, 1, 1],
            ABC_IDENTITY,
            r"`y_true\[2\]` contains -100, .*pad=",
        ),
        "-1 in an array": (
            np.array([0, 1, -1]),
            [0, 1, 1],
            ABC_IDENTITY,
            r"`y_true\[2\]` contains -1, .*pad=",
        ),
        "index out of range": (
            np.array([3]),
            [0],
            ABC_IDENTITY,
            r"`y_true\[0\]` contains 3, which is not a position",
        ),
        "negative index into label list": (
            from_ids([[-1]], ABC_LABELS),
            [[a]],
            ABC_IDENTITY,
            r"`y_true\[0\]` contains -1, which is not an ID in the mapping",
        ),
        "mapped to an unknown label": (
            from_ids([[0]], ["aa"]),
            [[a]],
            ABC_IDENTITY,
            "0, which maps to 'aa', which is not a known",
        ),
        "digit string": (
            [[a]],
            [["0"]],
            ABC_SIMILARITY,
            r"`y_pred\[0\]` .*not a position. Convert IDs to integers",
        ),
    },
)
def test_unresolvable_id_raises(y_true, y_pred, similarity, message):
    with assert_raises(message):
        sf.semantic_f1_score(y_true, y_pred, similarity)


@parametrize_named(
    "convert",
    {
        "from_ids": from_ids,
        "lists": list,
        "polars": pl.Series,
        "sets": lambda samples: list(map(set, samples)),
    },
)
def test_negative_padding_requires_pad_argument(convert):
    y_true = [[3, -1], [2]]
    y_pred = [[7, -1], [2]]
    with assert_raises(r"`y_true\[0\]` contains -1, which is negative.*pad=-1"):
        sf.semantic_f1_score(convert(y_true), convert(y_pred))
    assert_allclose(sf.semantic_f1_score(from_ids(y_true, pad=-1), from_ids(y_pred, pad=-1)), 0.5)


def test_digit_strings_require_from_ids_when_unknown_labels_are_allowed():
    with assert_raises("not a position.*from_ids"):
        sf.semantic_f1_score([[a]], [["0"]], OPEN_SIMILARITY)
    assert_allclose(sf.semantic_f1_score([[a]], from_ids([["0"]]), OPEN_SIMILARITY), 1)


def decode_ids(ids):
    """Map the IDs 0, 1 and 2 of one sample to "c", "b" and "a"."""
    return ["cba"[index] for index in ids]


def test_num_to_str_fn_is_applied_per_sample():
    """[a] and [a, b] have credits 1 and 0.7, so their mean is 0.85 and F1 is 34/37."""
    pointwise = sf.pointwise_semantic_f1_score([2], [2, 1], ABC_SIMILARITY, decode_ids)
    assert_allclose(pointwise.f1, 0.918919, atol=1e-6)
    assert_allclose(hungarian_score([[2]], [[2, 1]], ABC_SIMILARITY, decode_ids), 0.85)
    score = sf.semantic_f1_score(
        np.array([[0, 1]]), [["c", "b"]], ABC_SIMILARITY, num_to_str_fn=decode_ids
    )
    assert_allclose(score, 1)


@parametrize_named(
    ("y_true", "message"),
    {
        "out of range": ([[7]], r"`y_true\[0\]` is \[7\], for which `num_to_str_fn` raised"),
        "negative": ([[-1]], "negative"),
        "one-hot": ([[1, 0, 0]], "looks one-hot"),
    },
)
def test_num_to_str_fn_raises_on_invalid_ids(y_true, message):
    with pytest.raises(ValueError, match=message):
        sf.semantic_f1_score(y_true, [["a"]], ABC_SIMILARITY, num_to_str_fn=decode_ids)
