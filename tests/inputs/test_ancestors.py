"""`with_ancestors` adds the ancestors of each label to its sample."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import semantic_f1_score as sf
from assertions import assert_allclose
from parametrization import parametrize_named
from semantic_f1_score import with_ancestors

EDGES = [("root", "x"), ("root", "y"), ("x", "a"), ("x", "b"), ("y", "b"), ("y", "c")]
SCORES = pd.DataFrame({"a": [0.9], "c": [0.2]})
ONEHOT = pd.DataFrame({"cat": [1, 0], "dog": [0, 1], "oak": [1, 0]})


@parametrize_named(
    "y_pred",
    {
        "strings": with_ancestors(["a"], EDGES),
        "text": with_ancestors(sf.from_text(["a, x"]), EDGES),
        "ids": with_ancestors(sf.from_ids([[0]], ["a"]), EDGES),
        "one-hot": with_ancestors(SCORES > 0.5, EDGES),
        "binarized before expansion": with_ancestors(sf.from_scores(SCORES, top_k=1), EDGES),
        "binarized after expansion": sf.from_scores(with_ancestors(SCORES, EDGES), 0.5),
        "dicts of scores": sf.from_scores(
            with_ancestors([{"a": 0.9, "x": 0.1, "c": 0.2}], EDGES), top_k=2
        ),
    },
)
def test_with_ancestors_expands_every_input_format(y_pred):
    assert sf.semantic_f1_score([["x", "a"]], y_pred) == 1


def test_polars_score_accepts_with_ancestors():
    """The expanded samples have 4 true and 5 predicted labels, of which 3 match."""
    frame = pl.DataFrame({"true": ["a", "c"], "pred": ["b", "c"]})
    score = sf.polars.score(
        with_ancestors("true", EDGES), with_ancestors("pred", EDGES), average="micro"
    )
    assert_allclose(frame.select(score).item(), 2 / 3)


def test_precision_recall_curve_accepts_with_ancestors():
    """At threshold 0.2, "c" and its parent "y" are 2 false positives among 4 predictions."""
    curve = sf.precision_recall_curve(with_ancestors(["a"], EDGES), with_ancestors(SCORES, EDGES))
    assert_allclose(curve.thresholds, [0.2, 0.9])
    assert_allclose(curve.precision, [2 / 4, 1])


def test_with_ancestors_raises_on_integer_ancestor_of_named_columns():
    samples = with_ancestors(ONEHOT, {0: ["cat", "dog"], 1: ["oak"]})
    with pytest.raises(ValueError, match="would be read as a position"):
        sf.semantic_f1_score(samples, samples)


def test_with_ancestors_requires_column_labels_for_string_nodes():
    edges = {"animal": ["cat", "dog"], "plant": ["oak"]}
    onehot = np.eye(2, dtype=bool)
    with pytest.raises(ValueError, match=r"from_onehot\(y, labels\)"):
        sf.semantic_f1_score(with_ancestors(onehot, edges), with_ancestors(~onehot, edges))

    y_true = with_ancestors(sf.from_onehot(onehot, ["cat", "dog"]), edges)
    y_pred = with_ancestors(sf.from_onehot(~onehot, ["cat", "dog"]), edges)
    assert sf.semantic_f1_score(y_true, y_pred) == 0.5  # Only "animal" matches.


def test_cooccurrence_includes_ancestors_of_onehot_columns():
    samples = with_ancestors(ONEHOT, {"animal": ["cat", "dog"], "tree": ["oak"]})
    assert sf.similarity.cooccurrence(samples)["cat", "animal"] == 0.5


@parametrize_named(
    ("call", "message"),
    {
        "misspelled label": (
            lambda: sf.semantic_f1_score(with_ancestors(["roo"], EDGES), ["a"]),
            "`y_true` contains 'roo'.*closest known label is 'root'",
        ),
        "integer not in edges": (
            lambda: sf.semantic_f1_score(with_ancestors([1], EDGES), [1]),
            "`y_true` contains 1, which is in no edge",
        ),
        "ancestor not in similarity": (
            lambda: sf.semantic_f1_score(
                with_ancestors(["a"], EDGES), ["a"], sf.similarity.identity(["a"])
            ),
            "ancestor",
        ),
    },
)
def test_with_ancestors_raises_on_unknown_label(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def fill_ancestor_scores(scores, parents):
    """Return `scores` with each missing or zero score set to the maximum over the children."""
    filled = dict(scores)
    for node in reversed(range(len(parents))):  # A child has a higher index than its parents.
        if node not in filled:
            continue
        for parent in parents[node]:
            if scores.get(parent, 0) == 0:
                filled[parent] = max(filled.get(parent, 0), filled[node])
    return filled


@given(st.data())
def test_propagate_fill_keeps_nonzero_scores_and_fills_others_with_child_maximum(data):
    parents = [set()]
    for node in range(1, 8):
        parents.append(data.draw(st.sets(st.integers(0, node - 1), max_size=2)))
    edges = []
    for node, node_parents in enumerate(parents):
        edges.extend((parent, node) for parent in node_parents or [None])
    score_dicts = st.dictionaries(
        st.integers(0, 7), st.sampled_from([0, 0.1, 0.5, 0.9]), max_size=4
    )
    samples = data.draw(st.lists(score_dicts, min_size=1, max_size=3))
    expected = [fill_ancestor_scores(scores, parents) for scores in samples]

    actual = with_ancestors(
        samples, edges, order="parent-child", propagate="fill", include_root=True
    )

    for threshold in [0.1, 0.5, 0.9]:
        expected_labels = sf.from_scores(expected, threshold)
        actual_labels = sf.from_scores(actual, threshold)
        assert sf.semantic_f1_score(expected_labels, actual_labels, zero_division=1) == 1
