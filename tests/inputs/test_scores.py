"""`from_scores` binarizes scores with an explicit `threshold` or `top_k`."""

from math import nan

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.multioutput import MultiOutputClassifier
from sklearn.tree import DecisionTreeClassifier

import semantic_f1_score as sf
from assertions import assert_allclose, assert_raises
from parametrization import parametrize_named
from semantic_f1_score import from_scores
from toy_labels import (
    ABC_IDENTITY,
    ABC_LABELS,
    ABC_SIMILARITY,
    MICRO_AVERAGE,
    OPEN_SIMILARITY,
    PERMUTED_ONEHOT,
    a,
    b,
    c,
    make_abc_frame,
)

# float32(0.7) is less than float64(0.7), so an upcast would put it below a threshold of 0.7.
FLOAT32_SCORES = np.float32([0.7, 0, 0])


@parametrize_named(
    ("y_true", "y_pred", "similarity", "options", "expected"),
    {
        "logits at 0": (
            [[1, 1, 0]],
            from_scores([[2, 0.3, -1]], threshold=0),
            ABC_IDENTITY,
            MICRO_AVERAGE,
            1,
        ),
        "top_k ties broken by similarity order": (
            [[a, b]],
            from_scores(make_abc_frame([[1, 1, 1]], [c, b, a]), top_k=2),
            ABC_IDENTITY,
            {},
            1,
        ),
        "thresholds by label for reordered columns": (
            [[c]],
            from_scores(make_abc_frame([[2, 2, 2]], [c, b, a]), threshold={a: 3, b: 3, c: 1}),
            ABC_IDENTITY,
            {},
            1,
        ),
        "dict of thresholds": (
            [[c]],
            from_scores([[2, 2, 2]], {c: 1, a: 3, b: 3}),
            ABC_IDENTITY,
            {},
            1,
        ),
        "top k of a sparse matrix with labels": (
            [[c]],
            from_scores(sparse.csr_array([[0.5, 0, 0.2]]), top_k=1, labels=[c, b, a]),
            ABC_IDENTITY,
            {},
            1,
        ),
    },
)
def test_from_scores_binarizes_by_threshold_or_top_k(y_true, y_pred, similarity, options, expected):
    assert_allclose(sf.semantic_f1_score(y_true, y_pred, similarity, **options), expected)


@parametrize_named(
    ("y_true", "y_pred", "similarity", "expected"),
    {
        "array": (
            [[1, 0, 0]],
            from_scores(np.float32([[0.7, 0, 0]]), threshold=0.7),
            ABC_IDENTITY,
            1,
        ),
        "array, float64 threshold": (
            [[1, 0, 0]],
            from_scores(np.float32([[0.3, 0, 0]]), threshold=np.float64(0.3)),
            ABC_IDENTITY,
            1,
        ),
        "pandas, mixed columns": (
            [[a]],
            from_scores(make_abc_frame([[0.7, 0, 0]]).astype({a: "float32"}), threshold=0.7),
            ABC_IDENTITY,
            1,
        ),
        "polars, mixed columns": (
            [[a]],
            from_scores(pl.DataFrame({c: [0.0], a: np.float32([0.7]), b: [0]}), 0.7),
            ABC_IDENTITY,
            1,
        ),
        "list of arrays": ([[a]], from_scores([FLOAT32_SCORES], 0.7), ABC_SIMILARITY, 1),
        "series of arrays": (
            [[a]],
            from_scores(pd.Series([FLOAT32_SCORES]), 0.7),
            ABC_SIMILARITY,
            1,
        ),
        "list of scalars": ([[a]], from_scores([list(FLOAT32_SCORES)], 0.7), ABC_SIMILARITY, 1),
        "dict": ([[a]], from_scores([{a: FLOAT32_SCORES[0]}], np.float64(0.7)), ABC_SIMILARITY, 1),
        "frame with a string column": (
            [[a]],
            from_scores(pl.DataFrame({a: FLOAT32_SCORES[:1], b: ["0"], c: [0]}), 0.7),
            ABC_SIMILARITY,
            1,
        ),
        "categorical and sparse columns": (
            [[a, b]],
            from_scores(
                make_abc_frame([FLOAT32_SCORES[[0, 0, 1]]]).astype(
                    {a: "category", b: "Sparse[float32]"}
                ),
                0.7,
            ),
            ABC_SIMILARITY,
            1,
        ),
        "arrow-backed pandas": (
            [[a]],
            from_scores(
                pd.DataFrame([FLOAT32_SCORES], columns=ABC_LABELS).astype("float[pyarrow]"), 0.7
            ),
            ABC_SIMILARITY,
            1,
        ),
    },
)
def test_float32_score_equal_to_threshold_is_positive(y_true, y_pred, similarity, expected):
    assert_allclose(sf.semantic_f1_score(y_true, y_pred, similarity), expected)


@parametrize_named(
    ("y_true", "y_pred", "similarity", "message"),
    {
        "2-D scores": (
            [[1, 0, 0]],
            [[0.9, 0.1, 0.2]],
            ABC_IDENTITY,
            r"`y_pred\[0\]` contains 0.9, .*from_scores",
        ),
        "1-D scores": ([0, 1], [0.9, 0.1], None, r"`y_pred\[0\]` contains 0.9, .*from_scores"),
        "label and score pairs": ([[a]], [[(a, 0.9)]], None, "a label with its score"),
    },
)
def test_scores_without_from_scores_raise(y_true, y_pred, similarity, message):
    with assert_raises(message):
        sf.semantic_f1_score(y_true, y_pred, similarity)


@parametrize_named(
    ("y_true", "y_pred", "similarity", "message"),
    {
        "extra column": (
            [[a]],
            from_scores(make_abc_frame([[1, 0, 0, 7]], [*ABC_LABELS, "id"]), 0.5),
            OPEN_SIMILARITY,
            "extra column: 'id'",
        ),
        "missing score": (
            [a],
            from_scores([[1, nan, 0]], 0.5),
            ABC_SIMILARITY,
            r"`y_pred\[0\]`, column 1, is a missing score",
        ),
        "label without threshold": (
            [a],
            from_scores([[1, 0, 0]], {a: 0.5}),
            ABC_SIMILARITY,
            "no value for 'b'",
        ),
        "too few thresholds": (
            [a],
            from_scores([[1, 0, 0]], [0.5, 0.5]),
            ABC_SIMILARITY,
            "2 values for 3 columns",
        ),
        "1-D scores": (
            [a],
            from_scores([0.3], 0.5),
            ABC_SIMILARITY,
            "`y_pred` has one value per sample",
        ),
    },
)
def test_from_scores_raises_on_invalid_scores_or_thresholds(y_true, y_pred, similarity, message):
    with assert_raises(message):
        sf.semantic_f1_score(y_true, y_pred, similarity)


def test_score_dicts_require_from_scores():
    scores = [{a: 0.9, b: 0.1}]
    with assert_raises("from_scores"):
        sf.semantic_f1_score([[a]], scores, ABC_SIMILARITY)
    assert_allclose(sf.semantic_f1_score([[a]], from_scores(scores, 0.5), ABC_SIMILARITY), 1)


def test_score_array_requires_labels_when_y_true_columns_are_permuted():
    scores = PERMUTED_ONEHOT.values * 0.9
    with assert_raises("labels="):
        sf.semantic_f1_score(PERMUTED_ONEHOT, from_scores(scores, 0.5), ABC_SIMILARITY)
    y_pred = from_scores(scores, 0.5, labels=PERMUTED_ONEHOT.columns)
    assert_allclose(sf.semantic_f1_score(PERMUTED_ONEHOT, y_pred, ABC_SIMILARITY), 1)


def test_multioutput_predict_proba_requires_column_stack():
    y_true = np.eye(3, dtype=int)
    classifier = MultiOutputClassifier(DecisionTreeClassifier()).fit(y_true, y_true)
    probabilities = classifier.predict_proba(y_true)
    with pytest.raises(ValueError, match="column_stack"):
        sf.semantic_f1_score(y_true, from_scores(probabilities, 0.5))
    positive_scores = np.column_stack([output[:, 1] for output in probabilities])
    assert sf.semantic_f1_score(y_true, from_scores(positive_scores, 0.5)) == 1


def test_top_k_tie_breaking_ignores_dict_insertion_order():
    for scores in [{"b": 1.0, "a": 1.0}, {"a": 1.0, "b": 1.0}]:
        assert sf.semantic_f1_score([["b"]], from_scores([scores], top_k=1)) == 0


def test_from_scores_applies_both_threshold_and_top_k():
    y_pred = from_scores([[0.9, 0.8, 0.7], [0.1, 0.6, 0.2]], 0.5, 2)
    assert sf.semantic_f1_score([[1, 1, 0], [0, 1, 0]], y_pred) == 1


@pytest.mark.parametrize("convert", [list, pl.Series, pa.array])
def test_from_scores_parses_label_score_records_in_any_container(convert):
    integer_similarity = sf.Similarity(sf.similarity.identity([3, 4]), unknown="unrelated")
    record_lists = convert([[{"id": 3, "p": 0.9}]])
    assert sf.semantic_f1_score([[3]], from_scores(record_lists, 0.5), integer_similarity) == 1
    single_records = convert([{"label": "a", "confidence": 0.9}])
    assert sf.semantic_f1_score([["a"]], from_scores(single_records, 0.5), ABC_SIMILARITY) == 1


def test_from_scores_raises_on_duplicate_threshold_label():
    with pytest.raises(ValueError, match="'a' more than once"):
        sf.semantic_f1_score(
            [["a"]], from_scores([{"a": 0.9}], {"a": 0.5, "A": 0.95}), ABC_SIMILARITY
        )


@parametrize_named(
    "make_table",
    {
        "pandas": pd.DataFrame,
        "polars": pl.DataFrame,
        "polars struct": lambda columns: pl.DataFrame(columns).to_struct(),
        "arrow": pa.table,
    },
)
@parametrize_named(
    "id_column",
    {
        "CSV index": {"Unnamed: 0": [0, 1]},
        "integers": {"document": [101, 102]},
        "text": {"document": ["01", "02"]},
    },
)
def test_id_column_among_float_scores_raises(make_table, id_column):
    scores = make_table({**id_column, a: [0.9, 0.1], b: [0.1, 0.9]})
    column_name = next(iter(id_column))
    message = f"has the column '{column_name}', which is not float.*Drop it"
    with assert_raises(message):
        sf.semantic_f1_score([[a], [b]], from_scores(scores, top_k=1))
    with assert_raises(message):
        sf.precision_recall_curve([[a], [b]], scores)
    # Integer columns are valid scores if the table has no float column.
    integer_scores = make_table({a: [3, 0], b: [0, 2]})
    assert sf.semantic_f1_score([[a], [b]], from_scores(integer_scores, 1)) == 1


def test_from_scores_treats_float_column_named_id_as_label():
    scores = pd.DataFrame({"id": [7.0, 8.0], a: [0.9, 0.1]})
    assert sf.semantic_f1_score([["id"], ["id"]], from_scores(scores, top_k=1)) == 1
