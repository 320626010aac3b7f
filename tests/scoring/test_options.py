"""The options of the scoring functions, on small inputs with known scores."""

from math import nan

import numpy as np
import pytest

import semantic_f1_score as sf
from assertions import assert_allclose, assert_raises
from parametrization import parametrize_named
from toy_labels import ABC_IDENTITY, ABC_SIMILARITY, a, b, c


@parametrize_named(
    ("similarity", "expected"),
    {"identity": (ABC_IDENTITY, 0), "partial credit": (ABC_SIMILARITY, 0.45)},
)
def test_similarity_determines_partial_credit(similarity, expected):
    """In `ABC_SIMILARITY`, (a, b) is 0.7 and (b, c) is 0.2, with a mean of 0.45."""
    assert_allclose(sf.semantic_f1_score([[a], [b]], [[b], [c]], similarity), expected)


def test_macro_average_excludes_labels_absent_from_data():
    assert_allclose(sf.semantic_f1_score([a, b], [a, b], ABC_IDENTITY, average="macro"), 1)


def test_micro_average_includes_only_selected_labels():
    score = sf.semantic_f1_score([[a], [c]], [[a], [b]], ABC_IDENTITY, average="micro", labels=[a])
    assert_allclose(score, 1)


def test_binary_average_scores_pos_label():
    """For `a`, precision is (1 + 0.7) / 2 and recall is 1, so F1 is 34 / 37."""
    score = sf.semantic_f1_score([a, b], [a, a], ABC_SIMILARITY, average="binary", pos_label=a)
    assert_allclose(score, 34 / 37)


@parametrize_named(
    ("zero_division", "expected"),
    {"zero": (0, 0.5), "one": (1, 1), "NaN excludes the sample": (nan, 1)},
)
def test_zero_division_sets_score_of_empty_sample(zero_division, expected):
    samples = [[], [a]]
    score = sf.semantic_f1_score(samples, samples, ABC_IDENTITY, zero_division=zero_division)
    assert_allclose(score, expected)


@parametrize_named(
    ("samples", "average", "expected_f1"),
    {
        "empty sample": ([[], [a]], "samples", 0.5),
        "unused label": (np.eye(3)[:2], "macro", 2 / 3),
    },
)
def test_undefined_scores_warn_once(samples, average, expected_f1):
    with pytest.warns(sf.UndefinedMetricWarning) as recorded_warnings:
        _, _, f1, _ = sf.semantic_precision_recall_fscore_support(
            samples, samples, ABC_IDENTITY, average=average
        )
    assert_allclose(f1, expected_f1)
    assert len(recorded_warnings) == 1


@parametrize_named(
    ("options", "message"),
    {
        "empty labels": ({"labels": []}, "`labels` is empty"),
        "duplicate label": ({"labels": [a, a]}, "'a' more than once"),
        "label and its index": ({"labels": [a, 0]}, "'a' more than once"),
        "string as labels": ({"labels": "ab"}, "`labels` must be a list"),
        "unknown label": ({"labels": ["bb"]}, "`labels` contains 'bb'"),
        "invalid average": ({"average": "mean"}, "`average` must be one of"),
        "binary without pos_label": ({"average": "binary"}, "pos_label=1 is not a label"),
        "invalid counting": ({"counting": "both"}, "`counting` must be one of"),
        "invalid zero_division": ({"zero_division": 0.5}, "`zero_division` must be"),
    },
)
def test_f1_score_raises_on_invalid_options(options, message):
    with assert_raises(message):
        sf.semantic_f1_score([a, b], [a, b], ABC_SIMILARITY, **options)


def test_warn_for_selects_metrics_that_warn():
    """Only precision is undefined. The pytest configuration turns other warnings into errors."""
    precision, *_ = sf.semantic_precision_recall_fscore_support(
        [[a]], [[]], average="samples", warn_for=("recall",)
    )
    assert precision == 0
    with pytest.warns(sf.UndefinedMetricWarning):
        sf.semantic_precision_recall_fscore_support(
            [[a]], [[]], average="samples", warn_for={"precision"}
        )
