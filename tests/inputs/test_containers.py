"""Samples can be passed in lists, arrays, tensors and the columns of any frame library."""

import copy
from math import nan

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from scipy import sparse

import semantic_f1_score as sf
from assertions import assert_allclose, assert_raises
from parametrization import parametrize_named
from toy_labels import ABC_LABELS, ABC_SIMILARITY, a, b, c, make_abc_frame


class FakeTensor:
    """A minimal array-like that implements only `__array__`."""

    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return np.array(self.values)


@parametrize_named(
    ("y_true", "y_pred", "similarity", "expected"),
    {
        "nested lists": ([[a, b], [c]], [[a], [c]], ABC_SIMILARITY, 71 / 74),
        "polars lists, one empty": (
            pl.Series([[a], [], [c]]),
            pl.Series([[a], [b], [c]]),
            ABC_SIMILARITY,
            2 / 3,
        ),
        "polars lists, all empty": (pl.Series([[], []]), [[a], [b]], ABC_SIMILARITY, 0),
        "frames of one column": (
            make_abc_frame([[a], [b]], ["y"]),
            pl.DataFrame({"y": [a, a]}),
            ABC_SIMILARITY,
            0.85,
        ),
        "arrays of one column": (np.array([[0], [1]]), np.array([[a], [a]]), ABC_SIMILARITY, 0.85),
        "string array and tensor": (
            np.array([[a, b]]),
            FakeTensor([[1, 1, 0]]),
            ABC_SIMILARITY,
            1,
        ),
        "list of tensors": (
            [FakeTensor([0, 2]), FakeTensor([1])],
            [[a, c], [b]],
            ABC_SIMILARITY,
            1,
        ),
        "series of one-hot rows": (
            pl.Series([[1, 0, 0]]),
            pd.Series([np.array([True, False, False])]),
            ABC_SIMILARITY,
            1,
        ),
        "categorical and strings": (
            pd.Categorical([a, b], ["z", b, a]),
            pd.array([a, a], "string"),
            ABC_SIMILARITY,
            0.85,
        ),
        "nullable integers and floats": (
            pd.array([0, 1], "Int64"),
            np.float32([0, 0]),
            ABC_SIMILARITY,
            0.85,
        ),
        "scalar labels mixed with lists": ([a, [a, b]], [[a], [b, a]], ABC_SIMILARITY, 1),
        "arrow scalars": (list(pa.array([a])), [a], None, 1),
        "arrow lists and numpy scalars": (
            list(pa.array([[7, 8]])),
            [[np.int8(7), np.float32(8)]],
            None,
            1,
        ),
    },
)
def test_f1_score_accepts_container_types(y_true, y_pred, similarity, expected):
    assert_allclose(sf.semantic_f1_score(y_true, y_pred, similarity, average="samples"), expected)


@parametrize_named(
    ("y_true", "y_pred", "similarity", "message"),
    {
        "dict": (
            {0: [a]},
            [a],
            ABC_SIMILARITY,
            "`y_true` must be a sequence of samples.*got a dict",
        ),
        "string": (
            "abc",
            ABC_LABELS,
            ABC_SIMILARITY,
            "`y_true` must be a sequence of samples.*got a str",
        ),
        "set": (
            {a, b},
            [a, b],
            ABC_SIMILARITY,
            "`y_true` must be a sequence of samples.*got a set",
        ),
        "dict sample": (
            [{a: 1}],
            [a],
            ABC_SIMILARITY,
            r"`y_true\[0\]` .*not hashable. A dict",
        ),
        "lists nested too deep": (
            [[[a]]],
            [a],
            ABC_SIMILARITY,
            r"`y_true\[0\]` .*not hashable.*from_function",
        ),
        "polars structs nested too deep": (
            pl.Series([[[{"x": 1, "y": 2}]]]),
            [a],
            ABC_SIMILARITY,
            r"`y_true\[0\]` .*not hashable.*from_function",
        ),
    },
)
def test_f1_score_raises_on_invalid_container(y_true, y_pred, similarity, message):
    with assert_raises(message):
        sf.semantic_f1_score(y_true, y_pred, similarity)


@parametrize_named(
    ("y_true", "y_pred", "similarity", "message"),
    {
        "None sample": ([[a], None], [a, a], ABC_SIMILARITY, r"`y_true\[1\]` .*null. Use \[\]"),
        "None label": (
            [[a], [a, None]],
            [a, a],
            ABC_SIMILARITY,
            r"`y_true\[1\]` .*null. Use \[\]",
        ),
        "NaN": ([a, nan], [a, a], None, r"`y_true\[1\]` .*is null"),
        "pandas NA": (pd.Series([[a], pd.NA]), [a, a], None, r"`y_true\[1\]` .*is null"),
        "missing category": (
            pd.Series([a, None], dtype="category"),
            [a, a],
            ABC_SIMILARITY,
            r"`y_true\[1\]` .*is null",
        ),
        "polars null sample": (
            pl.Series([[a], None]),
            [a, a],
            ABC_SIMILARITY,
            r"`y_true\[1\]` .*is null",
        ),
        "polars null label": (
            pl.Series([[a], [a, None]]),
            [a, a],
            ABC_SIMILARITY,
            r"`y_true\[1\]` .*is null",
        ),
        "polars null integer": (
            pl.Series([0, None]),
            [a, a],
            ABC_SIMILARITY,
            r"`y_true\[1\]` .*is null",
        ),
        "arrow null sample": (
            pa.array([[a], None]),
            [a, a],
            ABC_SIMILARITY,
            r"`y_true\[1\]` .*is null",
        ),
        "arrow null label": (
            pa.array([[a], [None]]),
            [a, a],
            ABC_SIMILARITY,
            r"`y_true\[1\]` .*is null",
        ),
        "masked array": (
            np.ma.array([0, 1], mask=[0, 1]),
            [a, a],
            ABC_SIMILARITY,
            r"`y_true\[1\]` .*is null",
        ),
    },
)
def test_null_raises_with_sample_index(y_true, y_pred, similarity, message):
    with assert_raises(message):
        sf.semantic_f1_score(y_true, y_pred, similarity)


def test_f1_score_accepts_list_columns_read_from_parquet(tmp_path):
    path = tmp_path / "samples.parquet"
    pd.DataFrame({"true": [[a, b], [c]], "pred": [[a], [c]]}).to_parquet(path)
    frame = pd.read_parquet(path)
    # The mean of the per-sample scores 34/37 and 1.
    assert_allclose(
        sf.semantic_f1_score(frame["true"], frame["pred"], ABC_SIMILARITY), 0.959459, atol=1e-6
    )


def test_f1_score_does_not_modify_inputs():
    """The inputs are unsorted, contain duplicates or have rounding errors."""
    unsorted = sparse.csr_array(([1, 1], [2, 0], [0, 2]))
    id_lists = [[2, 0, 0, 2]]
    id_array = np.array([[2, 0]])
    matrix = np.float64([[1 + 1e-7, 0.5, 0], [0.5 + 1e-7, 1, 0], [0, 0, 1]])
    original = copy.deepcopy(
        (unsorted.indices.tolist(), id_lists, id_array.tolist(), matrix.tolist())
    )

    assert sf.semantic_f1_score(unsorted, id_lists, matrix) == 1
    assert sf.semantic_f1_score(id_array, id_lists, matrix) == 1

    assert (unsorted.indices.tolist(), id_lists, id_array.tolist(), matrix.tolist()) == original
    assert matrix.flags.writeable


@parametrize_named("dtype", {"int16": pa.int16(), "float32": pa.float32(), "date32": pa.date32()})
def test_f1_score_accepts_arrow_list_value_types(dtype):
    y_true = pa.array([[5, 7], [9]], pa.list_(dtype))
    y_pred = pa.array([[5], [9]], pa.list_(dtype))
    assert_allclose(sf.semantic_f1_score(y_true, y_pred, average="micro"), 0.8)


@parametrize_named(
    "convert",
    {
        "polars strings": pl.Series,
        "polars categorical": lambda labels: pl.Series(labels, dtype=pl.Categorical),
        "polars objects": lambda labels: pl.Series(labels, dtype=pl.Object),
        "arrow strings": pa.array,
        "arrow dictionary": lambda labels: pa.array(labels).dictionary_encode(),
    },
)
def test_column_matches_list_when_vocabulary_grows_across_chunks(convert):
    rng = np.random.default_rng(0)
    # The upper bound grows with the sample index, so every chunk has new labels.
    true_ids = rng.integers(np.arange(1, 140_001) // 7 + 1)
    pred_ids = np.where(true_ids % 3 == 0, true_ids ^ 1, true_ids)
    y_true = np.char.add("x", true_ids.astype(str)).tolist()
    y_pred = np.char.add("x", pred_ids.astype(str)).tolist()

    actual = sf.semantic_f1_score(convert(y_true), convert(y_pred), average=None)

    assert_allclose(actual, sf.semantic_f1_score(y_true, y_pred, average=None))
