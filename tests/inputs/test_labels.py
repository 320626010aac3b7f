"""Label types, label normalization and unknown labels."""

import datetime
import enum

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import semantic_f1_score as sf
from assertions import assert_allclose, assert_raises
from parametrization import parametrize_named
from semantic_f1_score import from_ids, from_text
from toy_labels import (
    ABC_IDENTITY,
    ABC_LABELS,
    ABC_SIMILARITY,
    MICRO_AVERAGE,
    OPEN_SIMILARITY,
    a,
    b,
    c,
    relabel_similarity,
)

Colour = enum.Flag("Colour", "RED BLUE")


@parametrize_named(
    ("y_true", "y_pred", "similarity", "options", "expected"),
    {
        "huge integers": (
            [10**12, 7],
            np.array([10**12, 10**12]),
            relabel_similarity([10**12, 7, 3]),
            {},
            0.85,
        ),
        "floats": ([0.5], [1.5], relabel_similarity([0.5, 1.5, 2.5]), {}, 0.7),
        "tuples and enums": (
            [[(1, 2), Colour.RED]],
            [[Colour.RED, (1, 2)]],
            None,
            {"average": "macro"},
            1,
        ),
        "combined flag is one label": ([Colour.RED | Colour.BLUE], [Colour.RED], None, {}, 0),
        "equal strings": (["joy"], ["joy"], None, MICRO_AVERAGE, 1),
        "strings are not split into characters": (["joy"], ["yoj"], None, MICRO_AVERAGE, 0),
        "duplicate counts once": ([[a, a, c]], [[a]], ABC_IDENTITY, {}, 2 / 3),
    },
)
def test_f1_score_accepts_hashable_label_types(y_true, y_pred, similarity, options, expected):
    options = {"average": "samples"} | options
    assert_allclose(sf.semantic_f1_score(y_true, y_pred, similarity, **options), expected)


@parametrize_named(
    ("y_true", "y_pred", "similarity", "options", "expected"),
    {
        "integers with string-labeled similarity": (
            [20],
            ["30"],
            relabel_similarity(["020", "30", "x|y"]),
            {},
            0.7,
        ),
        "strings with integer-labeled similarity": (
            ["20"],
            [30],
            relabel_similarity([20, 30, 40]),
            {},
            0.7,
        ),
        "integers and strings without similarity": ([-1, 1], ["-1", "1"], None, {}, 1),
        "composed and decomposed accents": (["\u00e9"], ["e\u0301"], None, MICRO_AVERAGE, 1),
        "decomposed accent with similarity": (
            ["e\u0301"],
            ["x"],
            relabel_similarity(["\u00e9", "x", "y"]),
            {},
            0.7,
        ),
        "case and spaces": ([[a]], [["A "]], ABC_SIMILARITY, {}, 1),
        "case and spaces, unknown labels allowed": ([[a]], [["A "]], OPEN_SIMILARITY, {}, 1),
        "exact match takes precedence": (["A"], [a], relabel_similarity([a, "A", c]), {}, 0.7),
        "case with encoder similarity": (
            ["A"],
            [a],
            sf.similarity.from_encoder(lambda texts: np.eye(3)[: len(texts)], ABC_LABELS),
            {},
            1,
        ),
    },
)
def test_label_variants_resolve_to_canonical_label(y_true, y_pred, similarity, options, expected):
    assert_allclose(sf.semantic_f1_score(y_true, y_pred, similarity, **options), expected)


@parametrize_named(
    ("y_true", "y_pred", "similarity", "expected"),
    {
        "same unknown label in both inputs": ([[a, "zz"]], [[b, "zz"]], OPEN_SIMILARITY, 0.85),
        "different unknown labels": ([["yy"]], [["zz"]], OPEN_SIMILARITY, 0),
        "unknown and known label": ([[c]], [["zz"]], OPEN_SIMILARITY, 0),
    },
)
def test_unknown_unrelated_scores_unknown_labels_by_exact_match(
    y_true, y_pred, similarity, expected
):
    assert_allclose(sf.semantic_f1_score(y_true, y_pred, similarity), expected)


@parametrize_named(
    ("y_true", "y_pred", "similarity", "message"),
    {
        "typo": (
            [[a], ["bb"]],
            [[a], []],
            ABC_SIMILARITY,
            r"`y_true\[1\]` contains 'bb'.*closest known label is 'b'",
        ),
        "typo late in a polars column": (
            pl.Series([[a]] * 400 + [["bb"]]),
            [a] * 401,
            ABC_SIMILARITY,
            r"`y_true\[400\]` contains 'bb'.*closest known label is 'b'",
        ),
        "strings with unlabeled matrix": ([a], [a], np.eye(3), r"Similarity\(values, labels\)"),
        "integer matches two labels": (
            [7],
            [7],
            relabel_similarity(["7", "07", "x"]),
            "could be '7' or '07'",
        ),
    },
)
def test_unknown_or_ambiguous_label_raises(y_true, y_pred, similarity, message):
    with assert_raises(message):
        sf.semantic_f1_score(y_true, y_pred, similarity)


@parametrize_named(
    ("y_true", "y_pred", "similarity", "message"),
    {
        "integers": ([a], [0], None, "can never be equal"),
        "integers read from text": ([[a]], from_text(["0"]), None, "can never be equal"),
    },
)
def test_string_and_integer_inputs_raise_without_similarity(y_true, y_pred, similarity, message):
    with assert_raises(message):
        sf.semantic_f1_score(y_true, y_pred, similarity)


CONTAINERS = {"list": list, "polars": pl.Series, "arrow": pa.array, "pandas": pd.Series}


@parametrize_named("convert", CONTAINERS)
def test_blank_label_raises(convert):
    with assert_raises(r"`y_true\[0\]` contains '', which is blank"):
        sf.semantic_f1_score(convert([[a, ""]]), convert([[c, " "]]))
    assert_allclose(sf.semantic_f1_score(convert([[a]]), convert([[c]])), 0)


def test_empty_string_sample_requires_from_text():
    with assert_raises(r"`y_true\[1\]` .*is blank.*from_text"):
        sf.semantic_f1_score([a, ""], [a, b], OPEN_SIMILARITY)
    assert_allclose(sf.semantic_f1_score(from_text([a, ""]), [a, b], OPEN_SIMILARITY), 0.5)


def test_label_type_mismatch_is_detected_after_many_empty_samples():
    y_true = [[]] * 300 + [[a]]
    y_pred = [[]] * 300 + [[0]]
    with assert_raises("can never be equal"):
        sf.semantic_f1_score(y_true, y_pred)
    assert_allclose(sf.semantic_f1_score(y_true, from_ids(y_pred, ABC_LABELS), average="micro"), 1)
    assert_allclose(sf.semantic_f1_score(y_true, y_pred, ABC_SIMILARITY, average="micro"), 1)


def test_string_and_integer_inputs_raise_despite_one_numeric_string():
    names = ["cat", "2020"]
    with assert_raises("names but `y_pred` contains integers"):
        sf.semantic_f1_score(names, [0, 1], average="samples")
    assert_allclose(sf.semantic_f1_score(names, from_ids([0, 1], names), average="samples"), 1)


def test_bytes_and_string_inputs_raise():
    with assert_raises("bytes objects.*convert both to strings"):
        sf.semantic_f1_score([b"a"], [a], average="samples")
    assert_allclose(sf.semantic_f1_score([b"a".decode()], [a], average="samples"), 1)


def test_date_and_string_inputs_raise():
    day = datetime.date(2020, 1, 2)
    with assert_raises("date objects"):
        sf.semantic_f1_score([day], ["2020-01-02"], average="samples")
    assert_allclose(sf.semantic_f1_score([str(day)], ["2020-01-02"], average="samples"), 1)


def test_label_variants_without_similarity_stay_distinct_and_warn_once():
    with pytest.warns(UserWarning, match="'A ' and 'a' count as different") as caught:
        assert sf.semantic_f1_score([a, b], ["A ", "B"], average="samples") == 0
    assert len(caught) == 1


def test_unknown_label_error_omits_suggestion_without_close_match():
    with pytest.raises(ValueError, match=r"not a known label\. Correct it"):
        sf.semantic_f1_score(["id"], ["joy"], sf.similarity.identity(["sadness", "joy"]))


def test_unknown_label_error_suggests_closest_label_in_large_vocabulary():
    similarity = sf.similarity.identity([f"label_{index}" for index in range(100_000)])
    for typo in ["lable_77777", "label_77777x"]:
        with pytest.raises(ValueError, match="closest known label is 'label_77777'"):
            sf.semantic_f1_score([typo], [typo], similarity)


@parametrize_named("step", {"integer first": 1, "string first": -1})
def test_integer_and_digit_string_merge_across_chunks_unless_ambiguous(step):
    y_true = [7] * 20_000 + ["7"] * 20_000
    y_pred = ["7"] * 40_000
    assert sf.semantic_f1_score(y_true[::step], y_pred, average=None).tolist() == [1]
    with pytest.raises(ValueError, match=r"\[7, '0*7', '0*7'\] may be one"):
        sf.semantic_f1_score([*y_true, "007"][::step], [*y_pred, "7"])
