"""A list of numbers may be IDs or a one-hot row. Ambiguous lists raise."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import semantic_f1_score as sf
from assertions import assert_allclose, assert_raises
from parametrization import parametrize_named
from semantic_f1_score import from_ids, from_onehot, from_scores
from toy_labels import ABC_IDENTITY, ABC_LABELS, ABC_SIMILARITY, a, b, c

SIX_LABEL_IDENTITY = sf.similarity.identity(list("abcdef"))
# Graded ratings, which are valid neither as one-hot rows nor as arrays of distinct IDs.
INTENSITIES = np.array([[0, 3, 3, 0, 1], [2, 0, 0, 1, 0]])
REPEATED_INTEGER_MESSAGE = r"`y_true\[0\]` repeats an integer.*from_onehot.*from_scores.*from_ids"


@parametrize_named(
    ("y_true", "y_pred", "similarity", "expected"),
    {
        "single-label matrix": ([[0], [0]], [[0], []], np.eye(1), 0.5),
        "sets are ids": ([{0, 1}, {0, 1}], np.ones((2, 2), int), np.eye(2), 1),
        "shorter than the matrix": ([[0, 1]], [[0, 1]], ABC_SIMILARITY, 1),
        "ragged lists": (
            [[0, 2], [1]],
            [[0], [1]],
            ABC_SIMILARITY,
            sf.semantic_f1_score([[a, c], [b]], [[a], [b]], ABC_SIMILARITY),
        ),
        "IDs 0 and 1 versus ID 0": ([[0, 1]], [[0]], ABC_SIMILARITY, 34 / 37),
        "full-width list containing 2": ([[0, 1, 2]], [[a, b, c]], ABC_SIMILARITY, 1),
        "one-hot and IDs": ([[1, 0, 0], [0, 1, 1]], [[0], [1, 2]], ABC_SIMILARITY, 1),
        "array of IDs": (np.array([[2, 0], [1, 0]]), [[a, c], [a, b]], ABC_SIMILARITY, 1),
        "negative labels of the matrix": (
            [[-1, 1]],
            [[-1]],
            sf.similarity.identity([-1, 0, 1]),
            2 / 3,
        ),
    },
)
def test_unambiguous_integer_lists_infer_format(y_true, y_pred, similarity, expected):
    assert_allclose(sf.semantic_f1_score(y_true, y_pred, similarity), expected)


@parametrize_named(
    ("y_true", "y_pred", "similarity", "message"),
    {
        "two columns and single IDs": (
            [[0, 1], [0, 1]],
            [[0], [1]],
            np.eye(2),
            "`y_true` .*one-hot rows of two labels, or two IDs",
        ),
        "two columns in both inputs": (
            [[0, 1], [1, 0]],
            [[0, 1], [1, 0]],
            ABC_IDENTITY,
            "`y_true` .*one-hot rows of two labels, or two IDs",
        ),
        "zeros and ones as text": (
            [["1", "0", "0"]],
            [["0", "0", "1"]],
            None,
            REPEATED_INTEGER_MESSAGE,
        ),
        "longer one-hot row": (
            [[1, 0, 0], [0, 0, 1, 0]],
            [a, a],
            ABC_SIMILARITY,
            REPEATED_INTEGER_MESSAGE,
        ),
        "shorter one-hot row": (
            [[1, 0, 0], [0, 1], [0, 0, 1]],
            [a, a, a],
            ABC_IDENTITY,
            REPEATED_INTEGER_MESSAGE,
        ),
        "empty rows among one-hot rows": (
            [[1, 0, 0], [], []],
            [a, a, a],
            ABC_SIMILARITY,
            REPEATED_INTEGER_MESSAGE,
        ),
    },
)
def test_ambiguous_or_invalid_integer_lists_raise(y_true, y_pred, similarity, message):
    with assert_raises(message):
        sf.semantic_f1_score(y_true, y_pred, similarity)


@parametrize_named(
    "convert",
    {"array": np.array, "lists": np.ndarray.tolist, "pandas": pd.DataFrame, "polars": pl.Series},
)
def test_full_width_non_binary_integers_require_declared_format(convert):
    six_columns = convert(np.pad(INTENSITIES, [(0, 0), (0, 1)]))
    with assert_raises(
        r"`y_true\[0\]`(, column 1, is 3| repeats an integer).*from_scores.*from_ids"
    ):
        sf.semantic_f1_score(six_columns, six_columns, SIX_LABEL_IDENTITY)
    assert_allclose(
        sf.semantic_f1_score(
            from_scores(six_columns, 1), [[b, c, "e"], [a, "d"]], SIX_LABEL_IDENTITY
        ),
        1,
    )
    assert_allclose(
        sf.semantic_f1_score(
            from_ids(convert(INTENSITIES)), [[a, b, "d"], ABC_LABELS], SIX_LABEL_IDENTITY
        ),
        1,
    )


@parametrize_named("convert", {"array": np.array, "pandas": pd.DataFrame})
def test_array_narrower_than_matrix_raises_on_repeated_integer(convert):
    with assert_raises(REPEATED_INTEGER_MESSAGE):
        sf.semantic_f1_score(convert(INTENSITIES), convert(INTENSITIES), SIX_LABEL_IDENTITY)


@parametrize_named("convert", {"lists": list, "polars": pl.Series})
def test_lists_narrower_than_matrix_with_repeated_integer_parse_as_ids(convert):
    samples = convert(INTENSITIES.tolist())
    assert_allclose(sf.semantic_f1_score(samples, [[a, b, "d"], ABC_LABELS], SIX_LABEL_IDENTITY), 1)


def test_binary_digit_strings_require_declared_format():
    samples = [["1", "0", "0"]]
    with assert_raises(REPEATED_INTEGER_MESSAGE):
        sf.semantic_f1_score(samples, [a], ABC_SIMILARITY)
    assert_allclose(sf.semantic_f1_score(from_onehot(samples), [a], ABC_SIMILARITY), 1)
    assert_allclose(sf.semantic_f1_score(from_ids(samples), [[a, b]], ABC_SIMILARITY), 1)


@parametrize_named("step", {"ID first": 1, "ID last": -1})
def test_ragged_lists_with_a_non_binary_value_are_ids(step):
    samples = [[2]] + [[1, 0, 0, 1]] * 300
    expected = [[c]] + [[a, b]] * 300
    assert_allclose(sf.semantic_f1_score(samples[::step], expected[::step], ABC_SIMILARITY), 1)


def test_inferred_id_format_applies_to_all_chunks():
    """One sample containing 2, first or last, makes all the binary lists parse as IDs."""
    non_binary_first = [[0, 2]] + [[0, 1]] * 70_000 + [[1, 0]] * 70_000
    labels = [[ABC_LABELS[index] for index in sample] for sample in non_binary_first]
    assert sf.semantic_f1_score(non_binary_first, labels, ABC_IDENTITY) == 1
    non_binary_last = [[0, 1]] * 70_000 + [[2]]
    assert sf.semantic_f1_score(non_binary_last, non_binary_last, ABC_IDENTITY) == 1


def test_ragged_binary_lists_narrower_than_matrix_raise():
    with pytest.raises(ValueError, match=REPEATED_INTEGER_MESSAGE):
        sf.semantic_f1_score([[1, 0, 0], [0, 1, 1, 0]], [[0, 1, 0], [1, 0, 0, 1]], np.eye(5))


@pytest.mark.parametrize("dtype", [np.int8, np.int64])
def test_long_index_array_matches_list_and_is_bounds_checked(dtype):
    y_true, y_pred = np.random.default_rng(0).integers(3, size=(2, 2000)).astype(dtype)
    similarity = sf.similarity.ordinal(list("abcde"))
    expected = sf.semantic_f1_score(y_true.tolist(), y_pred.tolist(), similarity, average="macro")
    assert sf.semantic_f1_score(y_true, y_pred, similarity, average="macro") == expected

    y_true[1500] = 5
    with pytest.raises(ValueError, match=r"`y_true\[1500\]` contains 5, which is not a position"):
        sf.semantic_f1_score(y_true, y_pred, similarity)


@parametrize_named("irregular_sample", {"set": set(), "digit string": [1, 0, "1"]})
def test_onehot_lists_with_one_irregular_sample_raise(irregular_sample):
    with assert_raises("from_onehot"):
        sf.semantic_f1_score(
            [[0, 1, 1], [1, 0, 0], irregular_sample],
            [[1, 0, 0], [0, 1, 1], irregular_sample],
            np.eye(3),
        )


def test_large_score_column_without_from_scores_raises():
    scores = pl.Series(np.random.default_rng(0).random((3000, 100))).cast(pl.List(pl.Float64))
    with assert_raises("`y_pred` contains fractions.*Wrap scores in `from_scores"):
        sf.semantic_f1_score(np.arange(3000) % 100, scores)
