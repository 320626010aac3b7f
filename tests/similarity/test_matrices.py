"""Construction and validation of `Similarity` from a matrix."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import semantic_f1_score as sf
from assertions import assert_allclose
from parametrization import parametrize_named
from toy_labels import ABC_LABELS, ABC_SIMILARITY, a, b, c

VALUES = np.array([[1, 0.7, 0.1], [0.7, 1, 0.2], [0.1, 0.2, 1]])
FRAME = pd.DataFrame(VALUES, ABC_LABELS, ABC_LABELS)


def make_frame_with_entry(value, index=(0, 1)):
    """Return a copy of `FRAME` with the entry at `index` set to `value`."""
    frame = FRAME.copy()
    frame.iloc[index] = value
    return frame


@parametrize_named(
    "arguments",
    {
        "array": (VALUES, ABC_LABELS),
        "lists": (VALUES.tolist(), np.array(ABC_LABELS)),
        "pandas": (FRAME,),
        "pandas, columns reordered": (FRAME[["c", "a", "b"]],),
        "pandas, rows reordered": (FRAME.iloc[::-1], ABC_LABELS),
        "pandas, labels in a column": (FRAME.reset_index(),),
        "pandas, no row labels": (FRAME.reset_index(drop=True),),
        "nullable pandas": (FRAME.astype("Float64"),),
        "nested dict": (FRAME.to_dict(),),
        "polars": (pl.DataFrame(VALUES, ABC_LABELS),),
        "polars, labels in a column": (
            pl.DataFrame({"label": ABC_LABELS, **FRAME[["c", "b", "a"]].to_dict("list")}),
        ),
        "sparse": (sparse.coo_matrix(VALUES), ABC_LABELS),
        "a Similarity": (sf.Similarity(FRAME),),
    },
)
def test_similarity_is_identical_for_all_container_types(arguments):
    similarity = sf.Similarity(*arguments)

    assert similarity.labels == tuple(ABC_LABELS)
    assert_allclose(similarity.to_numpy(), VALUES)
    assert similarity.fingerprint == sf.Similarity(FRAME).fingerprint
    assert similarity.fingerprint == pickle.loads(pickle.dumps(similarity)).fingerprint


@parametrize_named(
    ("y_true", "y_pred", "similarity", "expected"),
    {
        "a frame of integers": (
            [[a, b]],
            [[a]],
            pd.DataFrame(np.eye(3, dtype=int), ABC_LABELS, ABC_LABELS),
            2 / 3,
        ),
        "a frame of booleans": (
            [[a, b]],
            [[a]],
            pd.DataFrame(np.eye(3, dtype=bool), ABC_LABELS, ABC_LABELS),
            2 / 3,
        ),
        "a dok array": (
            [a],
            [b],
            sf.Similarity(sparse.dok_array(ABC_SIMILARITY.to_numpy()), ABC_LABELS),
            0.7,
        ),
        "index-to-label dict": (
            [a],
            [b],
            sf.Similarity(ABC_SIMILARITY.to_numpy(), {2: c, 0: a, 1: b}),
            0.7,
        ),
    },
)
def test_score_accepts_matrix_dtypes_and_formats(y_true, y_pred, similarity, expected):
    assert_allclose(sf.semantic_f1_score(y_true, y_pred, similarity), expected)


@parametrize_named(
    ("values", "message"),
    {
        "NaN": (make_frame_with_entry(np.nan), r"\['a', 'b'\]` is nan"),
        "above 1": (make_frame_with_entry(70), r"\['a', 'b'\]` is 70"),
        "negative": (make_frame_with_entry(-0.5, (2, 1)), r"\['c', 'b'\]` is -0.5"),
        "above 1, sparse": (sparse.csr_array(make_frame_with_entry(70)), r"\[0, 1\]` is 70"),
        "non-numeric entry": (
            FRAME.astype(str).replace("0.2", "high"),
            "similarity.1.`, column 'c', contains 'high', which is not a number",
        ),
        "missing dict entry": ({"a": {"a": 1, "b": 0.5}, "b": {"b": 1}}, r"\['b', 'a'\]` is"),
        "not square": (VALUES[:2], "square"),
        "a missing column": (FRAME[["a", "b"]], "row for 'c' but no column"),
        "a missing row": (FRAME.iloc[:2], "column for 'c' but no row"),
        "duplicate label": (pd.DataFrame(VALUES, list("aab"), list("aab")), "'a' more than once"),
        "distances": (1 - FRAME, "looks like distances"),
        "asymmetric": (make_frame_with_entry(0.3), r"\['a', 'b'\]` is 0.3 but .*symmetric=False"),
        "asymmetric, sparse": (
            sparse.csr_array(make_frame_with_entry(0.3)),
            r"\[0, 1\]` is 0.3 but",
        ),
        "a file name": ("matrix.csv", "read_csv"),
    },
)
def test_similarity_raises_on_invalid_matrix(values, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sf.Similarity(values)


def test_non_unit_diagonal_warns_once_and_is_used_in_scores():
    with pytest.warns(UserWarning, match=r"\['a', 'a'\]` is 0.8") as recorded_warnings:
        similarity = sf.Similarity(make_frame_with_entry(0.8, (0, 0)))
    assert len(recorded_warnings) == 1
    assert_allclose(sf.semantic_f1_score(["a"], ["a"], similarity), 0.8)


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_asymmetric_matrix_is_indexed_by_true_then_predicted_label(convert):
    matrix = convert(make_frame_with_entry(0.3).to_numpy())
    similarity = sf.Similarity(matrix, ABC_LABELS, symmetric=False)

    assert_allclose(sf.semantic_f1_score(["a"], ["b"], similarity), 0.3)
    assert_allclose(sf.semantic_f1_score(["b"], ["a"], similarity), 0.7)


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_similarity_corrects_float32_rounding_error(convert):
    """The diagonal becomes exactly 1, the matrix symmetric, and -1e-7 is clipped to 0."""
    values = np.float32([[1.0000002, 0.5, -1e-7], [0.5000002, 0.9999998, 0], [0, 0, 1]])
    similarity = sf.Similarity(convert(values))

    assert sf.semantic_f1_score([0, 1], [0, 1], similarity) == 1
    assert similarity[0, 1] == similarity[1, 0]
    assert similarity[0, 2] == 0


def test_similarity_copies_input_and_output_arrays():
    values = VALUES.copy()
    similarity = sf.Similarity(values)

    values[:] = 0
    similarity.to_numpy()[:] = 0

    assert_allclose(similarity.to_numpy(), VALUES)


def test_fingerprint_is_pinned_and_depends_on_labels_values_and_unknown_option():
    assert sf.Similarity(FRAME).fingerprint == "41907068f7ba"
    variants = [
        sf.Similarity(VALUES),
        sf.similarity.cutoff(FRAME, 0.15),
        sf.Similarity(FRAME, unknown="unrelated"),
    ]
    assert len({"41907068f7ba", *(variant.fingerprint for variant in variants)}) == 4


def test_repr_escapes_markup_and_control_characters_in_labels():
    similarity = sf.Similarity(VALUES, ["<b>$x$", "a\n\x1b[2J", "c"])
    assert "<b>" not in similarity._repr_html_()
    assert "$x$" not in similarity._repr_html_()
    assert "\x1b" not in repr(similarity)
    assert len(repr(similarity).splitlines()) == 5


def test_repr_truncates_large_matrix():
    assert "30 labels (the first 8 shown)" in repr(sf.similarity.ring(range(30)))


def test_similarity_copy_can_override_unknown_option():
    strict = sf.Similarity(sf.Similarity(FRAME, unknown="unrelated"), unknown="error")
    with pytest.raises(ValueError, match="not a known label"):
        strict["a", "z"]


def test_similarity_copy_inherits_unknown_option():
    assert sf.Similarity(sf.Similarity(FRAME, unknown="unrelated"))["a", "z"] == 0
