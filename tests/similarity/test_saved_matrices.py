"""A matrix saved as CSV must load in every later version with the same labels and fingerprint."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import semantic_f1_score as sf
from assertions import assert_allclose, assert_raises
from parametrization import parametrize_named
from semantic_f1_score import similarity as sim
from toy_labels import ABC_LABELS, a

VALUES = np.array([[1, 0.7, 0.1], [0.7, 1, 0.2], [0.1, 0.2, 1]])

CSV_READERS = {
    "pandas": pd.read_csv,
    "pandas with an index": lambda file: pd.read_csv(file, index_col=0),
    "polars": pl.read_csv,
}


@parametrize_named("read_csv", CSV_READERS)
@parametrize_named(
    "labels",
    {
        "letters": ABC_LABELS,
        "leading zeros": ["007", "010", "3"],
        "null markers": ["None", "NA", "x"],
        "header name, comma and non-ASCII": ["label", "x, y", "é"],
        "unsorted digits": ["2", "0", "1"],
    },
)
def test_csv_round_trip_preserves_labels_and_fingerprint(read_csv, labels):
    original = sf.Similarity(VALUES, labels)
    for text in original.to_pandas().to_csv(), original.to_polars().write_csv():
        loaded = sf.Similarity(read_csv(io.BytesIO(text.encode())))
        assert loaded.labels == original.labels
        assert loaded.fingerprint == original.fingerprint


@parametrize_named("read_csv", CSV_READERS)
@parametrize_named(
    "text",
    {
        "whitespace and uppercase": " , A, B\na, 1, 0.5\nb, 0.5, 1\n",
        "blank last row and column": ",a,b,\na,1,0.5,\nb,0.5,1,\n,,,\n",
    },
)
def test_csv_whitespace_header_case_and_blank_lines_are_ignored(read_csv, text):
    similarity = sf.Similarity(read_csv(io.BytesIO(text.encode())))
    assert similarity.labels == ("a", "b")
    assert similarity["a", "b"] == 0.5


@parametrize_named(
    "labels",
    {
        "decimal codes": ["038.9", "345.10"],
        "a decimal and an integer": ["1.5", "2"],
        "integers": [0, 1],
        "digits": ["1", "0"],
    },
)
def test_csv_round_trip_preserves_fingerprint_with_numeric_labels(labels):
    frame = pd.DataFrame([[1, 0.5], [0.5, 1]], labels, labels)
    original = sf.Similarity(frame)
    for table in (
        pd.read_csv(io.StringIO(frame.to_csv())),
        pd.read_csv(io.StringIO(frame.to_csv()), index_col=0),
        pl.read_csv(io.StringIO(original.to_polars().write_csv())),
    ):
        assert sf.Similarity(table).fingerprint == original.fingerprint


def test_pandas_round_trip_preserves_empty_string_label():
    original = sf.Similarity(pd.DataFrame([[1, 0.5], [0.5, 1]], ["", a], ["", a]))
    assert sf.Similarity(original.to_pandas()).labels == original.labels == ("", a)


def test_headerless_csv_requires_header_none_in_pandas():
    text = "1,0.7,0.1\n0.7,1,0.2\n0.1,0.2,1"
    with assert_raises("header=None"):
        sf.Similarity(pd.read_csv(io.StringIO(text)))
    assert_allclose(sf.Similarity(pd.read_csv(io.StringIO(text), header=None))[0, 1], 0.7)


def test_headerless_csv_read_with_index_col_raises():
    text = "1.0,0.5,0.5\n0.5,1,0.2\n0.5,0.2,1"
    with assert_raises("header=None"):
        sf.Similarity(pd.read_csv(io.StringIO(text), index_col=0))


def test_headerless_csv_requires_has_header_false_in_polars():
    text = "1,0,0\n0,1,0.2\n0,0.2,1"
    with assert_raises("has_header=False"):
        sf.Similarity(pl.read_csv(io.StringIO(text)))
    assert_allclose(sf.Similarity(pl.read_csv(io.StringIO(text), has_header=False))[1, 2], 0.2)


@parametrize_named(
    "table",
    {
        "pandas": pd.read_csv(io.StringIO(",a,007\na,1.0,0.25\n007,0.25,1.0\n")),
        "polars": pl.read_csv(io.StringIO("label,a,007\na,1.0,0.25\n007,0.25,1.0\n")),
    },
)
def test_format_version_1_csv_loads_with_pinned_fingerprint(table):
    assert sf.Similarity(table).fingerprint == "ca901c43272d"


@parametrize_named(
    "builder",
    {
        "ring": sim.ring,
        "identity": sim.identity,
        "groups": lambda labels: sim.groups({label: label % 7 for label in labels}),
    },
)
def test_pandas_round_trip_preserves_fingerprint_of_computed_similarity(builder):
    similarity = builder(range(2049))  # One more than MAX_TABULATED_LABELS.
    assert sf.Similarity(similarity.to_pandas()).fingerprint == similarity.fingerprint


def test_large_sparse_fingerprint_depends_on_single_entry_but_not_on_sparse_format():
    banded = sparse.diags_array([0.5, 1, 0.5], offsets=[-1, 0, 1], shape=(30_000, 30_000))
    modified = banded.tolil()
    modified[17, 20_001] = 0.1
    modified[20_001, 17] = 0.1

    fingerprint = sf.Similarity(banded).fingerprint

    assert sf.Similarity(banded.tocoo()).fingerprint == fingerprint
    assert sf.Similarity(modified).fingerprint != fingerprint


@pytest.mark.parametrize("index_col", [None, 0])
def test_similarity_recovers_label_parsed_as_pandas_na(index_col):
    text = io.StringIO(",joy,None\njoy,1,0.25\nNone,0.25,1\n")
    frame = pd.read_csv(text, index_col=index_col, dtype_backend="numpy_nullable")
    assert sf.Similarity(frame)["joy", "None"] == 0.25
