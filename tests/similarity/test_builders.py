"""Similarities built from label structure (rings, groups, order) or from labelled samples."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import semantic_f1_score as sf
from assertions import assert_allclose, assert_raises
from input_formats import INPUT_FORMATS
from parametrization import parametrize_named
from properties.strategies import problems
from scoring_problem import to_onehot
from semantic_f1_score import similarity as sim
from toy_labels import ABC_LABELS, a, b

COOCCURRENCE_SAMPLES = [["b", "a"], ["a"], ["c"], ["c"]]


@parametrize_named(
    ("similarity", "expected_upper_triangle"),
    {
        "identity": (sim.identity(ABC_LABELS), [0, 0, 0]),
        "ring": (sim.ring(ABC_LABELS), [0, 0, 0]),
        "ring, shifted": (sim.ring(ABC_LABELS, scale="shift"), [0.25] * 3),
        "ring, angles by label": (sim.ring(ABC_LABELS, {"c": 180, "a": 0, "b": 60}), [0.5, 0, 0]),
        "plutchik": (sim.plutchik(["Joy", "trust", "sadness"]), [0.5**0.5, 0, 0]),
        "plutchik, shifted": (
            sim.plutchik(["joy", "fear", "pessimism"], scale="shift"),
            [0.5, 0, 0.5],
        ),
        "groups, member not in labels": (
            sim.groups({"g": ["a", "c", "other"]}, labels=ABC_LABELS),
            [0, 0.5, 0],
        ),
        "groups, label-to-group mapping": (
            sim.groups({"a": 1, "b": 1, "c": 2}, within=0.8, across=0.1),
            [0.8, 0.1, 0.1],
        ),
        "groups, overlapping": (sim.groups({1: {"a", "b"}, 2: ["b", "c"]}), [0.5, 0, 0.5]),
        "moral foundations": (
            sim.moral_foundations(["Care/Harm", "purity", "equality"]),
            [0, 0.5, 0],
        ),
        "moral foundations, ungrouped labels": (
            sim.moral_foundations(["non-moral", "Thin Morality", "loyalty"]),
            [0, 0, 0],
        ),
        "ordinal from a categorical": (
            sim.ordinal(pd.Categorical(["b", "c", "a"], ABC_LABELS, ordered=True)),
            [0.5, 0, 0.5],
        ),
        "ordinal": (sim.ordinal(ABC_LABELS), [0.5, 0, 0.5]),
        "npmi": (sim.cooccurrence(COOCCURRENCE_SAMPLES, method="npmi"), [0.5, 0, 0]),
        "npmi, shifted": (
            sim.cooccurrence(COOCCURRENCE_SAMPLES, method="npmi", scale="shift"),
            [0.75, 0, 0],
        ),
    },
)
def test_builder_returns_expected_matrix(similarity, expected_upper_triangle):
    ab, ac, bc = expected_upper_triangle
    assert_allclose(similarity.to_numpy(), [[1, ab, ac], [ab, 1, bc], [ac, bc, 1]])
    assert similarity.to_numpy().diagonal().tolist() == [1, 1, 1]


@given(problem=problems(min_labels=2), input_format=st.sampled_from(list(INPUT_FORMATS)))
def test_correlation_and_cooccurrence_match_scipy_distances(problem, input_format):
    labels = problem.label_names
    convert_samples = INPUT_FORMATS[input_format]
    columns = to_onehot(problem.y_true, len(labels)).T
    with np.errstate(all="ignore"):
        centered = columns - columns.mean(axis=1, keepdims=True)
        pearson = np.nan_to_num(1 - cdist(centered, centered, "cosine"))
        cosine = np.nan_to_num(1 - cdist(columns, columns, "cosine"))
    # scipy gives two all-zero columns distance 0, but their expected similarity is 0.
    jaccard = np.where(cosine > 0, 1 - cdist(columns, columns, "jaccard"), 0)

    for builder, options, expected in (
        (sim.correlation, {}, np.maximum(pearson, 0)),
        (sim.correlation, {"scale": "shift"}, (1 + pearson) / 2),
        (sim.cooccurrence, {"method": "cosine"}, cosine),
        (sim.cooccurrence, {}, jaccard),
    ):
        np.fill_diagonal(expected, 1)
        similarity = builder(convert_samples(problem.y_true, labels), labels, **options)
        assert_allclose(similarity.to_numpy(), expected)

    # NPMI has no scipy reference, so check that it passes the validation in `Similarity`.
    y_true = convert_samples(problem.y_true, labels)
    npmi = sim.cooccurrence(y_true, labels, method="npmi").to_numpy()
    assert_allclose(sf.Similarity(npmi).to_numpy(), npmi)


def test_group_members_match_labels_by_normalized_key():
    """Case, surrounding whitespace and the difference between 1 and "1" are ignored."""
    grouped = sim.groups({"g": ["A", " b"], "h": [1, 2]}, ["a", "b", "1", "2"])
    capped = sim.cap(sim.ordinal(ABC_LABELS), {"g": ["A", "B"]})

    assert grouped.to_numpy().sum() == 6  # Four diagonal entries, and four entries of 0.5.
    assert capped["a", "b"] == 0.5


def test_groups_prefers_exact_label_to_case_variant():
    assert sim.groups({"g": ["a", "b"]}, ["a", "A", "b"])["A", "b"] == 0


def test_groups_warns_on_misspelled_member():
    message = "'annoyance' is in no group, but `mapping` has 'annoyence'"
    with pytest.warns(UserWarning, match=message):
        sim.groups({"g": ["anger", "annoyence"]}, ["anger", "annoyance"])


def test_ring_raises_on_angles_in_radians():
    with assert_raises("degrees"):
        sim.ring([a, b], [0, np.pi])


def test_ring_accepts_angles_in_degrees():
    assert_allclose(sim.ring([a, b], np.degrees([0, np.pi]))[a, b], 0)
    assert_allclose(sim.ring([a, b], [360, 363])[a, b], np.cos(np.radians(3)))


@parametrize_named(
    ("invalid_call", "message"),
    {
        "plutchik, unknown emotion": (
            lambda: sim.plutchik(["joy", "neutral"]),
            "'neutral', which is not in Plutchik",
        ),
        "moral foundations, misspelled label": (
            lambda: sim.moral_foundations(["loyality"]),
            "closest known label is 'loyalty'",
        ),
        "groups, no member in labels": (
            lambda: sim.groups({"g": ["x", "y"]}, ABC_LABELS),
            "`mapping` contains none of the labels",
        ),
        "ring, too few angles": (lambda: sim.ring(ABC_LABELS, [0, 90]), "3 finite numbers"),
        "correlation, unknown label": (
            lambda: sim.correlation([["a", "d"]], ABC_LABELS),
            "y.0.` contains 'd'",
        ),
    },
)
def test_builder_raises_on_invalid_arguments(invalid_call, message):
    with pytest.raises(ValueError, match=message):
        invalid_call()
