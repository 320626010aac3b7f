"""Inter-annotator agreement: reference values, input formats and validation."""

from itertools import permutations
from unittest.mock import patch

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import oracle
import semantic_f1_score as sf
from assertions import assert_allclose, ignore_warnings
from parametrization import parametrize_named
from properties.strategies import similarity_matrices
from scoring_problem import LABEL_NAMES

# A rating is a list of label indices, or None if it is missing.
optional_ratings = st.none() | st.lists(st.integers(0, 3), max_size=3)


def compute_pair_agreement(first, second, matrix):
    """Return the oracle's F1 of two ratings, averaged over both argument orders."""
    options = {
        "average": "samples",
        "labels": None,
        "sample_weight": None,
        "zero_division": 1,
        "counting": "paper",
    }
    forward = oracle.compute_score([first], [second], matrix, **options)
    backward = oracle.compute_score([second], [first], matrix, **options)
    return (forward + backward) / 2


def drop_missing_ratings(ratings):
    """Return the ratings that are not None."""
    return [rating for rating in ratings if rating is not None]


def compute_observed_and_chance_agreement(items, matrix):
    """Return the observed and chance agreement over the items with at least two ratings."""
    pooled_ratings = []
    observed_sum = 0
    for item in items:
        ratings = drop_missing_ratings(item)
        if len(ratings) < 2:
            continue
        pooled_ratings.extend(ratings)
        for first, second in permutations(ratings, 2):
            observed_sum += compute_pair_agreement(first, second, matrix) / (len(ratings) - 1)
    pooled_pairs = permutations(pooled_ratings, 2)
    chance = np.mean([compute_pair_agreement(*pair, matrix) for pair in pooled_pairs])
    return observed_sum / len(pooled_ratings), chance


def compute_system_agreement(predictions, items, matrix):
    """Return the mean agreement of `predictions` with the items that have at least two ratings."""
    scores = []
    for prediction, item in zip(predictions, items, strict=True):
        ratings = drop_missing_ratings(item)
        if prediction is not None and len(ratings) > 1:
            scores.extend(compute_pair_agreement(prediction, rating, matrix) for rating in ratings)
    return np.mean(scores) if scores else np.nan


def to_named_rating(rating):
    """Replace the label indices in `rating` with names. A missing rating stays None."""
    if rating is None:
        return None
    return [LABEL_NAMES[index] for index in rating]


def to_long_frame(ratings_by_annotator):
    """Convert `{annotator: ratings}` to a frame with one row per non-missing rating."""
    records = []
    for annotator, ratings in ratings_by_annotator.items():
        for item_index, rating in enumerate(ratings):
            if rating is not None:
                records.append((item_index, annotator, rating))
    return pd.DataFrame(records, columns=["item", "annotator", "labels"])


def to_onehot_frame(ratings):
    """Convert ratings over "a" and "b" to a one-hot frame, with NaN for a missing rating."""
    records = []
    for rating in ratings:
        if rating is None:
            records.append({})
        else:
            records.append({label: label in rating for label in "ab"})
    return pd.DataFrame(records, dtype=float)


def simulate_ratings(rng, item_count, label_count=5):
    """Return the one-hot ratings of three annotators, each a noisy copy of the same labels."""
    shape = (item_count, label_count)
    latent_labels = rng.random(shape) < 1.5 / label_count
    ratings = {}
    for annotator in range(3):
        is_flipped = rng.random(shape) < 0.5 / label_count
        ratings[annotator] = latent_labels ^ is_flipped
    return ratings


@given(
    rows=st.lists(st.lists(optional_ratings, min_size=4, max_size=4), min_size=1, max_size=6),
    matrix=similarity_matrices(4, "any"),
    annotator_order=st.permutations(range(3)),
)
def test_agreement_equals_oracle_in_wide_and_long_format(rows, matrix, annotator_order):
    """Each row has the ratings of three annotators, followed by a system's prediction."""
    items = [row[:3] for row in rows]
    predictions = [row[3] for row in rows]
    assume(any(len(drop_missing_ratings(item)) > 1 for item in items))
    with ignore_warnings():
        similarity = sf.Similarity(matrix, LABEL_NAMES[:4], symmetric=False)
    wide_ratings = {
        annotator: [to_named_rating(item[annotator]) for item in items]
        for annotator in annotator_order
    }
    y_pred = [to_named_rating(prediction) for prediction in predictions]
    observed, chance = compute_observed_and_chance_agreement(items, matrix)

    result = sf.agreement(wide_ratings, similarity, {"model": y_pred})
    long_result = sf.agreement(
        to_long_frame(wide_ratings), similarity, {"model": dict(enumerate(y_pred))}
    )

    assert_allclose([result.observed, result.chance], [observed, chance])
    if chance < 0.999:
        assert_allclose(result.alpha, (observed - chance) / (1 - chance), atol=1e-9)
        assert result.low <= result.alpha <= result.high
    assert_allclose(
        [long_result.alpha, long_result.low, long_result.table["f1"][-1]],
        [result.alpha, result.low, result.table["f1"][-1]],
        atol=1e-9,
    )
    assert_allclose(result.table["f1"][-1], compute_system_agreement(predictions, items, matrix))
    # The observed agreement is the mean of the annotators' F1, weighted by item count.
    item_counts = np.array(result.table["items"][:3])
    annotator_f1 = np.nan_to_num(result.table["f1"][:3])
    assert_allclose(annotator_f1 @ item_counts / item_counts.sum(), observed)


def test_alpha_interval_has_nominal_coverage():
    rng = np.random.default_rng(0)
    population_alpha = sf.agreement(simulate_ratings(rng, 100_000)).alpha

    results = [sf.agreement(simulate_ratings(rng, 100)) for _ in range(300)]

    coverage = np.mean([result.low <= population_alpha <= result.high for result in results])
    assert_allclose(coverage, 0.95, atol=0.03)


def test_sampled_chance_agreement_is_accurate_and_independent_of_annotator_order():
    ratings = simulate_ratings(np.random.default_rng(1), 1000, 30)
    exact = sf.agreement(ratings)

    with patch.multiple(
        "semantic_f1_core.statistics.agreement", MAX_EXACT_PAIRS=0, SAMPLED_PAIRS=500_000
    ):
        sampled = sf.agreement(ratings)
        reordered = sf.agreement(dict(reversed(ratings.items())))

    assert "estimated" in sampled.table.notes[-1]
    assert_allclose(sampled.chance, exact.chance, atol=5e-4)
    assert_allclose(sampled.alpha, reordered.alpha)


@parametrize_named(
    "convert", {"pandas": pd.Series, "polars": pl.Series, "one-hot": to_onehot_frame}
)
def test_agreement_handles_missing_ratings_in_series_and_frames(convert):
    ratings = {
        1: [["a"], None, [], ["a", "b"]],
        2: [["a"], ["b"], [], ["b"]],
        3: [None, ["b"], ["a"], None],
    }
    converted = {annotator: convert(column) for annotator, column in ratings.items()}

    assert_allclose(sf.agreement(converted).alpha, sf.agreement(ratings).alpha)


@parametrize_named(
    ("ratings", "systems", "message"),
    {
        "one annotator": ({"a": ["x"]}, None, "two annotators"),
        "no shared item": ({"a": ["x", None], "b": [None, "x"]}, None, "No item has two"),
        "different lengths": (
            {"a": ["x"], "b": ["x", "y"]},
            None,
            r"`ratings\['a'\]` has length 1 but `ratings\['b'\]` has length 2",
        ),
        "names mixed with ids": ({"a": ["x"], "b": [0]}, None, "can never be equal"),
        "duplicate rating": (
            [(1, "a", "x"), (1, "a", "y"), (1, "b", "x")],
            None,
            "'a' has several rows for the item 1",
        ),
        "system without item keys": (
            [(2, "a", "x"), (1, "a", "y"), (1, "b", "x")],
            {"m": ["x", "y"]},
            "dict by item",
        ),
        "system with disjoint item keys": (
            [(1, "a", "y"), (1, "b", "x")],
            {"m": {"1": "x"}},
            "share no item",
        ),
    },
)
def test_agreement_raises_on_invalid_input(ratings, systems, message):
    with pytest.raises(ValueError, match=message):
        sf.agreement(ratings, None, systems)


@parametrize_named("read_csv", {"pandas": pd.read_csv, "polars": pl.read_csv})
def test_agreement_matches_reference_values_on_brighter_dataset(data_directory, read_csv):
    ratings = read_csv(data_directory / "brighter/ratings_ron.csv")
    plutchik = sf.similarity.plutchik(["anger", "disgust", "fear", "joy", "sadness", "surprise"])

    for similarity, expected in (
        (None, [0.579516, 0.249602, 0.439651]),
        (plutchik, [0.651973, 0.336384, 0.475559]),
    ):
        result = sf.agreement(ratings, similarity, labels=sf.from_text("labels"), blank="no labels")
        assert_allclose([result.observed, result.chance, result.alpha], expected, atol=1e-6)


@parametrize_named("read_csv", {"pandas": pd.read_csv, "polars": pl.read_csv})
def test_agreement_raises_on_delimited_labels_without_from_text(data_directory, read_csv):
    ratings = read_csv(data_directory / "brighter/ratings_ron.csv")

    with pytest.raises(ValueError, match="from_text"):
        sf.agreement(ratings, blank="not rated")


def test_agreement_accepts_long_format_as_dict_arrow_records_and_lazy_frame():
    columns = {"item": list("ttuuvv"), "annotator": list("xyxyxy"), "labels": list("ccaabb")}
    table = pa.table(columns)

    for ratings in columns, table, table.to_pylist(), pl.LazyFrame(columns):
        assert sf.agreement(ratings).alpha == 1


def test_agreement_raises_on_unlabeled_vectors():
    with pytest.raises(ValueError, match="has no labels, but `agreement` compares label sets"):
        sf.agreement({"x": [[[1.0, 0.0]]], "y": [[[0.0, 1.0]]]}, sf.similarity.continuous())


def test_agreement_summary_compares_system_with_annotator_range():
    ratings = {1: list("aabb"), 2: list("aabb"), 3: list("abab")}

    result = sf.agreement(ratings, systems={"vote": list("aabb")})

    text = str(result)
    assert result.annotator_range == (0.5, 0.75)
    assert "vote agrees at 0.833 on its 4 items; the annotators range from 0.500 to 0.750." in text
    assert "contains the ratings that it is scored against" in text
