"""Similarities from a taxonomy, and information content."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import semantic_f1_score as sf
from assertions import assert_allclose
from parametrization import parametrize_named
from semantic_f1_score import similarity as sim
from toy_labels import ABC_LABELS

# Edges are (parent, child). Both graphs are DAGs: "b" has two parents.
EDGES_WITH_ISOLATED_NODE = [
    ("root", "x"),
    ("root", "y"),
    ("x", "a"),
    ("x", "b"),
    ("y", "b"),
    (None, "alone"),
]
EDGES = [("root", "x"), ("root", "y"), ("x", "a"), ("x", "b"), ("y", "b"), ("y", "c")]


@parametrize_named(
    ("similarity", "expected_upper_triangle"),
    {
        "a frame with a parent column": (
            sim.hierarchy(
                pd.DataFrame({"id": ABC_LABELS, "parent_id": ["x", "x", "y"]}), ABC_LABELS
            ),
            [0.5, 0, 0],
        ),
        "wu-palmer on a DAG": (
            sim.hierarchy(EDGES_WITH_ISOLATED_NODE, ["a", "b", "y"]),
            [4 / 6, 2 / 5, 4 / 5],
        ),
        "overlap": (
            sim.hierarchy(
                pd.DataFrame(EDGES_WITH_ISOLATED_NODE), ["a", "b", "alone"], method="overlap"
            ),
            [2 / 5, 0, 0],
        ),
        "a dict of children": (sim.hierarchy({"a": ["b", "c"]}), [2 / 3, 2 / 3, 0.5]),
        "polars, child first": (
            sim.hierarchy(pl.DataFrame({"child": ["b", "c"], "parent": ["a", "b"]})),
            [2 / 3, 0.5, 0.8],
        ),
    },
)
def test_hierarchy_returns_expected_matrix(similarity, expected_upper_triangle):
    ab, ac, bc = expected_upper_triangle
    assert_allclose(similarity.to_numpy(), [[1, ab, ac], [ab, 1, bc], [ac, bc, 1]])
    assert similarity.to_numpy().diagonal().tolist() == [1, 1, 1]


def test_hierarchy_scales_to_500_000_nodes():
    similarity = sim.hierarchy([((child - 1) // 4, child) for child in range(1, 500_000)])
    # Wu-Palmer is 2 * depth(common ancestor) / (sum of depths). The siblings have depth 11.
    sibling_credit = 10 / 11
    ancestor_credit = 4 / 13  # Node 1 is their ancestor at depth 2.
    precision = sibling_credit
    recall = (sibling_credit + ancestor_credit) / 2

    score = sf.semantic_f1_score(
        [[499_997, 1]], [[499_998]], similarity, counting="two-sided", average="micro"
    )

    assert similarity[499_997, 499_998] == sibling_credit
    assert_allclose(score, 2 / (1 / precision + 1 / recall))
    assert "500,000 labels" in repr(similarity)


def test_lin_gives_no_credit_through_root_despite_empty_samples():
    information = sim.information_content([["a"], ["c"], [], ["a", "x"]], EDGES)
    # log(3 non-empty samples / count). The unobserved node "b" has a count of 0.5.
    expected_information = np.log([1, 1.5, 1.5, 6])
    assert_allclose([information[node] for node in ("root", "x", "a", "b")], expected_information)

    similarity = sim.hierarchy(EDGES, method="lin", information=pd.Series(information))
    assert similarity["a", "c"] == 0
    assert similarity["root", "a"] == 0
    assert similarity["root", "root"] == 1

    # An information content of 0 also marks a node as unobserved.
    zero_filled = sim.hierarchy(EDGES, method="lin", information=information | {"b": 0})
    assert zero_filled.fingerprint == similarity.fingerprint


@parametrize_named(
    ("invalid_call", "message"),
    {
        "a cycle": (
            lambda: sim.hierarchy([*EDGES_WITH_ISOLATED_NODE, ("a", "root")]),
            "cycle: 'root' -> 'x' -> 'a' -> 'root'",
        ),
        "label not in edges": (
            lambda: sim.hierarchy(EDGES_WITH_ISOLATED_NODE, ["alon"]),
            "'alon', which is in no edge.*'alone'",
        ),
        "edge of length 4": (lambda: sim.hierarchy([("a", "b", "c", "d")]), r"edges\[0\]"),
    },
)
def test_hierarchy_raises_on_invalid_edges_or_labels(invalid_call, message):
    with pytest.raises(ValueError, match=message):
        invalid_call()


@parametrize_named(
    ("invalid_call", "message"),
    {
        "lin without information": (
            lambda: sim.hierarchy(EDGES, method="lin"),
            "method='lin' requires `information`",
        ),
        "node missing from information": (
            lambda: sim.hierarchy(EDGES[:1], method="lin", information={"root": 0}),
            "for 'x'",
        ),
        "information decreases with depth": (
            lambda: sim.hierarchy(EDGES[:1], method="lin", information={"root": 1, "x": 0.5}),
            "must not decrease from parent to child",
        ),
        "too many ancestors": (
            lambda: sim.hierarchy([(node, node + 1) for node in range(11_000)]),
            "50,000,000 ancestors",
        ),
    },
)
def test_hierarchy_raises_on_invalid_information_or_excessive_depth(invalid_call, message):
    with pytest.raises(ValueError, match=message):
        invalid_call()


def test_lin_similarity_of_unobserved_node_to_other_nodes_is_below_one():
    edges = {"root": ["a", "z"], "a": ["seen", "unseen", "also unseen"], "unseen": ["below"]}
    information = sim.information_content([["seen"], ["z"], ["z"], ["z"]], edges)

    # An unobserved node has half the count of its parent.
    counts = {node: 4 * np.exp(-value) for node, value in information.items()}
    assert [counts[node] for node in ("a", "unseen", "below")] == pytest.approx([1, 0.5, 0.25])

    # Other tools give unobserved nodes an information content of 0.
    zero_filled = {
        node: value if counts[node] > 0.9 else 0.0 for node, value in information.items()
    }
    for node_information in information, zero_filled:
        similarity = sim.hierarchy(edges, method="lin", information=node_information)
        assert similarity["seen", "unseen"] == pytest.approx(0.8)
        assert max(similarity["unseen", node] for node in ("a", "also unseen", "below")) < 0.9
