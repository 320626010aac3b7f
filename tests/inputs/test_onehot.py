"""One-hot input: cell validation and the alignment of columns with labels."""

from math import nan

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier

import semantic_f1_score as sf
from assertions import assert_allclose, assert_raises
from parametrization import parametrize_named
from scoring_problem import AVERAGES
from semantic_f1_score import from_onehot
from toy_labels import (
    ABC_IDENTITY,
    ABC_LABELS,
    ABC_SIMILARITY,
    MICRO_AVERAGE,
    PERMUTED_ONEHOT,
    a,
    b,
    c,
    make_abc_frame,
    relabel_similarity,
)


@parametrize_named(
    ("y_true", "y_pred", "similarity", "options", "expected"),
    {
        "frames that differ": (
            make_abc_frame([[1, 0, 0]]),
            make_abc_frame([[0, 1, 1]]),
            ABC_IDENTITY,
            MICRO_AVERAGE,
            0,
        ),
        "reordered columns": (
            make_abc_frame([[1, 0, 0]]),
            make_abc_frame([[1, 0, 0]])[[c, a, b]],
            ABC_IDENTITY,
            MICRO_AVERAGE,
            1,
        ),
        "reordered columns, no matrix": (
            make_abc_frame([[1, 0, 0]]),
            make_abc_frame([[1, 0, 0]])[[c, a, b]],
            None,
            MICRO_AVERAGE,
            1,
        ),
        "unlabeled matrix": (
            make_abc_frame([[1, 0, 0]]),
            make_abc_frame([[0, 1, 0]]),
            ABC_SIMILARITY.to_numpy(),
            {},
            0.7,
        ),
        "frame and label lists": (make_abc_frame([[1, 0, 0]]), [[a]], None, {}, 1),
        "integer column names": (
            make_abc_frame([[0, 1, 0]], [0, 1, 2]),
            [1],
            relabel_similarity([1, 2, 0]),
            {},
            1,
        ),
        "column order differs from similarity": (
            PERMUTED_ONEHOT,
            [[c], [a], [b]],
            ABC_SIMILARITY,
            {},
            1,
        ),
        "frame and array": (
            PERMUTED_ONEHOT[ABC_LABELS],
            PERMUTED_ONEHOT[ABC_LABELS].to_numpy(),
            ABC_SIMILARITY,
            {},
            1,
        ),
        "case and spaces in column names": (
            PERMUTED_ONEHOT,
            PERMUTED_ONEHOT.rename(columns=lambda name: f" {name.upper()}"),
            ABC_SIMILARITY,
            {},
            1,
        ),
        "default columns and digit labels": (
            pd.DataFrame([[1, 0, 0]]),
            [["0"]],
            relabel_similarity(["2", "0", "1"]),
            {},
            1,
        ),
        "index-to-label mapping": (
            from_onehot([[0, 1, 0]], {"0": a, "1": b, "2": c}),
            [b],
            None,
            {},
            1,
        ),
        "label-to-index mapping": (from_onehot([[0, 1, 0]], {c: 2, b: 1, a: 0}), [b], None, {}, 1),
    },
)
def test_onehot_columns_align_with_labels(y_true, y_pred, similarity, options, expected):
    assert_allclose(sf.semantic_f1_score(y_true, y_pred, similarity, **options), expected)


@parametrize_named(
    ("y_true", "y_pred", "similarity", "options", "expected"),
    {
        "booleans, floats and digits": (
            make_abc_frame([[1, False, 0.0]]),
            make_abc_frame([["1", "0", "0"]]),
            ABC_SIMILARITY,
            {},
            1,
        ),
        "single column": (
            from_onehot(np.array([[1], [0]])),
            [[a], []],
            sf.similarity.identity([a]),
            {"zero_division": 1},
            1,
        ),
        "explicit zero in sparse matrix": (
            sparse.csr_array(([1, 0, 1], [2, 1, 0], [0, 3])),
            [[a, c]],
            ABC_SIMILARITY,
            {},
            1,
        ),
        "sparse pandas filled with NaN": (
            pd.DataFrame([[1, nan, nan]], columns=ABC_LABELS).astype(pd.SparseDtype(float)),
            [[a]],
            ABC_SIMILARITY,
            {},
            1,
        ),
        "sparse pandas filled with NA": (
            pd.DataFrame([[1, pd.NA, 0]], columns=ABC_LABELS, dtype="Float64").astype(
                pd.SparseDtype(float, pd.NA)
            ),
            [[a]],
            ABC_SIMILARITY,
            {},
            1,
        ),
    },
)
def test_onehot_accepts_cell_dtypes(y_true, y_pred, similarity, options, expected):
    assert_allclose(sf.semantic_f1_score(y_true, y_pred, similarity, **options), expected)


@parametrize_named(
    ("y_true", "y_pred", "similarity", "message"),
    {
        "extra column": (
            make_abc_frame([[1, 0, 0, 0]], [*ABC_LABELS, "id"]),
            [[a]],
            ABC_IDENTITY,
            "`y_true` has an extra column: 'id'",
        ),
        "missing column": (
            [[a]],
            make_abc_frame([[1, 0]], [a, b]),
            ABC_IDENTITY,
            "`y_pred` has no column for the label 'c'",
        ),
        "duplicate column": (
            make_abc_frame([[1, 0, 0]], [a, a, b]),
            [[a]],
            ABC_IDENTITY,
            "'a' more than once",
        ),
        "different column orders with unlabeled matrix": (
            make_abc_frame([[1, 0, 0]]),
            make_abc_frame([[1, 0, 0]])[[c, b, a]],
            np.eye(3),
            "no names",
        ),
        "too many unnamed columns": (
            [[1, 0, 0, 0]],
            [[1, 0, 0, 0]],
            ABC_IDENTITY,
            "4 columns, but there are 3 labels",
        ),
        "too few unnamed columns": (
            np.array([[1.0, 0.0], [0.0, 1.0]]),
            [a, b],
            ABC_IDENTITY,
            "2 columns, but there are 3 labels",
        ),
    },
)
def test_onehot_raises_on_mismatched_columns(y_true, y_pred, similarity, message):
    with assert_raises(message):
        sf.semantic_f1_score(y_true, y_pred, similarity)


@parametrize_named(
    ("y_true", "y_pred", "similarity", "message"),
    {
        "non-numeric string": (
            make_abc_frame([[1, "yes", 0]]),
            [[a]],
            ABC_IDENTITY,
            r"`y_true\[0\]`, column 'b', contains 'yes', which is not a number",
        ),
        "pandas null": (
            make_abc_frame([[1, None, 0]]).astype("Int64"),
            [[a]],
            ABC_IDENTITY,
            r"`y_true\[0\]`, column 'b', is nan",
        ),
        "polars null": (
            pl.DataFrame({a: [True], b: [None], c: [False]}),
            [[a]],
            ABC_IDENTITY,
            r"`y_true\[0\]`, column 'b', is nan",
        ),
        "2 in sparse matrix": (
            sparse.csr_array([[0, 0, 0], [0, 2, 0]]),
            [a, a],
            ABC_IDENTITY,
            r"`y_true\[1\]`, column 1, is 2",
        ),
    },
)
def test_onehot_raises_on_non_binary_cell(y_true, y_pred, similarity, message):
    with assert_raises(message):
        sf.semantic_f1_score(y_true, y_pred, similarity)


@parametrize_named(
    "convert",
    {
        "lists": list,
        "bool": np.bool_,
        "float16": np.float16,
        "nullable pandas": lambda rows: pd.DataFrame(rows, dtype="Int64"),
        "csr": sparse.csr_array,
        "lil": sparse.lil_matrix,
    },
)
@parametrize_named("similarity", {"no matrix": None, "identity": np.eye(2)})
def test_two_column_binary_input_parses_as_onehot(convert, similarity):
    y_true = convert([[1, 0], [0, 1]])
    y_pred = convert([[1, 0], [1, 1]])
    # Two true positives and one false positive.
    assert sf.semantic_f1_score(y_true, y_pred, similarity, **MICRO_AVERAGE) == 0.8


@pytest.mark.parametrize("value", [10, -1, -100, nan])
@parametrize_named(
    "convert",
    {
        "array": np.array,
        "from_onehot of lists": from_onehot,
        "from_onehot of polars": lambda rows: from_onehot(pl.Series(rows)),
    },
)
@parametrize_named("similarity", {"no matrix": None, "identity": ABC_IDENTITY})
def test_invalid_onehot_error_reports_sample_and_column(value, convert, similarity):
    rows = np.array([[1, 0, 0], [1, 0, value]]).tolist()
    with pytest.raises(ValueError, match=rf"`y_pred\[1\]`, column 2, is {value}"):
        sf.semantic_f1_score(np.eye(3)[:2], convert(rows), similarity)


@parametrize_named(
    ("value", "message"),
    {
        **{str(value): (value, r"`y_pred\[0\]` repeats an integer") for value in (10, -1, -100)},
        "nan": (nan, r"`y_pred\[1\]` contains nan, which is null"),
    },
)
@parametrize_named("convert", {"lists": list, "polars": pl.Series})
@parametrize_named("similarity", {"no matrix": None, "identity": ABC_IDENTITY})
def test_undeclared_onehot_lists_raise_on_non_binary_value(value, message, convert, similarity):
    rows = np.array([[1, 0, 0], [1, 0, value]]).tolist()
    with pytest.raises(ValueError, match=f"{message}.*from_onehot"):
        sf.semantic_f1_score(np.eye(3)[:2], convert(rows), similarity)


def test_permuted_frame_and_array_require_explicit_label_order():
    array = PERMUTED_ONEHOT.values
    with assert_raises(r"subset\(S, names\).*labels="):
        sf.semantic_f1_score(PERMUTED_ONEHOT, array, ABC_SIMILARITY)

    permuted_similarity = sf.similarity.subset(ABC_SIMILARITY, PERMUTED_ONEHOT.columns)
    assert_allclose(sf.semantic_f1_score(PERMUTED_ONEHOT, array, permuted_similarity), 1)
    labeled_array = from_onehot(array, labels=PERMUTED_ONEHOT.columns)
    assert_allclose(sf.semantic_f1_score(PERMUTED_ONEHOT, labeled_array, ABC_SIMILARITY), 1)


def test_permuted_frame_and_argmax_ids_require_explicit_label_order():
    frame = pd.DataFrame({"c": [1, 0], "b": [0, 0], "a": [0, 1]})
    ids = frame.to_numpy().argmax(1)
    with assert_raises(r"subset.*from_ids"):
        sf.semantic_f1_score(frame, ids, ABC_SIMILARITY)
    assert_allclose(
        sf.semantic_f1_score(frame, ids, sf.similarity.subset(ABC_SIMILARITY, frame.columns)), 1
    )
    assert_allclose(sf.semantic_f1_score(frame, sf.from_ids(ids, frame.columns), ABC_SIMILARITY), 1)


def test_from_onehot_ignores_nan_cells_in_sparse_frame():
    frame = pd.DataFrame({"a": [1, np.nan], "b": [0, 1.0]}).astype(pd.SparseDtype(float))
    assert_allclose(sf.semantic_f1_score(from_onehot(frame, ignore=np.nan), [["a"], ["a", "b"]]), 1)


def test_permuted_polars_frame_and_sparse_matrix_require_explicit_label_order():
    y_true = sparse.csr_array(PERMUTED_ONEHOT.values)
    y_pred = pl.from_pandas(PERMUTED_ONEHOT)
    with assert_raises("subset"):
        sf.semantic_f1_score(y_true, y_pred, ABC_SIMILARITY)
    permuted_similarity = sf.similarity.subset(ABC_SIMILARITY, PERMUTED_ONEHOT.columns)
    assert_allclose(sf.semantic_f1_score(y_true, y_pred, permuted_similarity), 1)


def test_fewer_columns_than_labels_require_similarity_subset():
    frame = PERMUTED_ONEHOT[[a, b]]
    with assert_raises("no column for the label 'c'.*subset"):
        sf.semantic_f1_score(frame, frame, ABC_SIMILARITY, average="macro")
    subset = sf.similarity.subset(ABC_SIMILARITY, [a, b])
    assert_allclose(sf.semantic_f1_score(frame, frame, subset, average="macro"), 1)


def test_cross_val_score_on_permuted_frame_requires_explicit_label_order():
    """The estimator predicts an array, which has the frame's column order but no names."""
    targets = pd.concat([PERMUTED_ONEHOT] * 10, ignore_index=True)

    def cross_validate_tree(similarity):
        """Return the fold scores of a tree whose features equal its targets."""
        scorer = make_scorer(sf.semantic_f1_score, similarity=similarity)
        return cross_val_score(
            DecisionTreeClassifier(), targets, targets, scoring=scorer, error_score="raise"
        )

    with pytest.raises(ValueError, match="subset"):
        cross_validate_tree(ABC_SIMILARITY)
    assert_allclose(cross_validate_tree(sf.similarity.subset(ABC_SIMILARITY, targets.columns)), 1)


@pytest.mark.parametrize("density", [0.003, 0.07, 0.4])
@pytest.mark.parametrize("average", AVERAGES)
def test_multi_chunk_onehot_matches_sklearn(density, average):
    y_true, y_pred = np.random.default_rng(0).random((2, 70_000, 20)) < density
    options = {"average": average, "zero_division": 1}
    actual = sf.semantic_f1_score(y_true, y_pred.astype(float), np.eye(20), **options)
    expected = f1_score(sparse.csr_array(y_true), sparse.csr_array(y_pred), **options)
    assert_allclose(actual, expected)
