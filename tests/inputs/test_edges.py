"""Parsing and validation of the `edges` argument of `hierarchy` and `with_ancestors`."""

import io
from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest

import semantic_f1_score as sf
from assertions import assert_allclose, assert_raises
from parametrization import parametrize_named
from toy_labels import ABC_LABELS, a, b, c

EDGES = [("root", "x"), ("root", "y"), ("x", "a"), ("x", "b"), ("y", "b"), ("y", "c")]


@parametrize_named(
    "variant", {"capitalized": "Dog", "trailing space": "dog ", "leading space": " dog"}
)
def test_hierarchy_raises_on_parent_name_variant(variant):
    with pytest.raises(ValueError, match="use the same string for both"):
        sf.similarity.hierarchy([("animal", "cat"), ("animal", "dog"), (variant, "pug")])


def test_hierarchy_raises_on_leaf_whitespace_variant():
    with pytest.raises(ValueError, match="use the same string for both"):
        sf.similarity.hierarchy([("r", "a"), ("r", "b"), ("a", "x"), ("b", "x ")])


def test_hierarchy_warns_on_leaf_case_variant():
    with pytest.warns(UserWarning, match="count as two nodes"):
        sf.similarity.hierarchy([("r", "a"), ("r", "b"), ("a", "x"), ("b", "X")])


def test_hierarchy_keeps_integer_labels_in_column_with_null():
    """The null makes pandas store the parent column as float."""
    edges = pd.DataFrame({"parent": [None, 1, 1], "child": [1, 2, 3]})
    assert repr(sf.similarity.hierarchy(edges).labels) == "(1, 2, 3)"


def test_hierarchy_merges_integer_and_digit_string_nodes():
    edges = [("ROOT", 3), ("3", 2), ("3", 4), ("2", 0), ("4", 5)]
    assert sf.similarity.hierarchy(edges)[0, 5] == 0.5


def test_onehot_column_index_maps_to_equal_integer_node():
    similarity = sf.similarity.hierarchy([(3, 2), (3, 4), (2, 0), (2, 1), (4, 5)])
    assert sf.semantic_f1_score([[0]], np.eye(6, dtype=bool)[[0]], similarity) == 1


def test_hierarchy_ignores_blank_parents():
    frame = pd.read_csv(io.StringIO("child,parent\na,\nb, \nc,a"), keep_default_na=False)
    assert sf.similarity.hierarchy(frame)[a, b] == 0


def test_groups_ignores_blank_group_names():
    assert sf.similarity.groups({a: "", b: ""})[a, b] == 0
    assert sf.similarity.groups({"": [a, b]})[a, b] == 0


@parametrize_named(
    "edges",
    {
        "pandas": pd.DataFrame({"id": [a, b], "is_a": [c, c]}),
        "polars with a root": pl.DataFrame({"id": ABC_LABELS, "is_a": [c, c, None]}),
        "dict of lists": {a: [c], b: [c]},
        "dict of parents": {a: c, b: c, c: None},
        "pairs": [(a, c), (b, c)],
    },
)
def test_hierarchy_requires_order_for_child_parent_edges(edges):
    with assert_raises('order="child-parent"'):
        sf.similarity.hierarchy(edges)
    assert_allclose(sf.similarity.hierarchy(edges, order="child-parent")[a, b], 0.5)


def test_hierarchy_requires_order_if_roots_outnumber_leaves():
    edges = [(a, c), (b, c)]
    with assert_raises('order="parent-child"'):
        sf.similarity.hierarchy(edges)
    assert_allclose(sf.similarity.hierarchy(edges, order="parent-child")[a, b], 0)


def test_hierarchy_accepts_networkx_digraph_in_either_direction():
    expected = sf.similarity.hierarchy([*EDGES, (None, "isolated")])
    graph = nx.DiGraph(EDGES)
    graph.add_node("isolated")
    assert sf.similarity.hierarchy(graph).fingerprint == expected.fingerprint

    reversed_graph = nx.MultiDiGraph(graph.reverse())
    with pytest.raises(ValueError, match="4 roots and only 2 leaves"):
        sf.similarity.hierarchy(reversed_graph)
    assert (
        sf.similarity.hierarchy(reversed_graph, order="child-parent").fingerprint
        == expected.fingerprint
    )


def test_hierarchy_raises_on_undirected_graph():
    with pytest.raises(TypeError, match="undirected"):
        sf.similarity.hierarchy(nx.Graph(EDGES))


TYPED_EDGES = [
    ("b", "a", "is_a"),
    ("c", "b", "part_of"),
    ("d", "c", "regulates"),
    ("d", "a", "is_a"),
]


@parametrize_named(
    "edges",
    {
        "obonet multigraph": nx.MultiDiGraph([(*edge, {}) for edge in TYPED_EDGES]),
        "multigraph edge view": nx.MultiDiGraph([(*edge, {}) for edge in TYPED_EDGES]).edges,
        "edge attributes": nx.DiGraph(
            [(child, parent, {"relation": relation}) for child, parent, relation in TYPED_EDGES]
        ),
        "triples": TYPED_EDGES,
        "pandas": pd.DataFrame(TYPED_EDGES, columns=["child", "parent", "relation"]),
        "polars": pl.DataFrame(TYPED_EDGES, ["subject", "object", "predicate"], orient="row"),
    },
)
def test_edges_with_multiple_relations_require_valid_relations_argument(edges):
    with assert_raises("several relations"):
        sf.similarity.hierarchy(edges, order="child-parent")
    with assert_raises(r"`relations` contains \['part-of'\]"):
        sf.similarity.hierarchy(edges, order="child-parent", relations=["is_a", "part-of"])
    y_true = sf.with_ancestors(
        ["d", "c"], edges, order="child-parent", relations=["is_a", "part_of"], include_root=True
    )
    assert sf.semantic_f1_score(y_true, [["a", "d"], ["a", "b", "c"]]) == 1


def test_hierarchy_requires_order_for_typed_edges():
    graph = nx.MultiDiGraph([("b", "a", "is_a", {})])
    with assert_raises("order="):
        sf.similarity.hierarchy(graph)


def test_hierarchy_raises_on_multigraph_edge_view_without_keys():
    graph = nx.MultiDiGraph([("b", "a", "is_a", {})])
    with assert_raises("hides their relations"):
        sf.similarity.hierarchy(graph.edges(), order="child-parent")


def test_hierarchy_raises_on_relations_argument_for_untyped_edges():
    with assert_raises(r"`relations` is \['is_a'\], but `edges` has no relations"):
        sf.similarity.hierarchy([("a", "b")], relations="is_a")


def test_hierarchy_raises_on_float_formatted_parent_id():
    with assert_raises("'1'. and '1.0'"):
        sf.similarity.hierarchy([("1", None), ("2", "1.0"), ("3", "1.0")], order="child-parent")
    assert sf.similarity.hierarchy([("250", "250.0")]).labels == ("250", "250.0")


def test_hierarchy_treats_null_child_as_leaf_marker_with_explicit_order():
    assert sf.similarity.hierarchy([("a", "b"), ("b", None)], order="parent-child").labels == (
        "a",
        "b",
    )


def test_hierarchy_accepts_networkx_edge_view():
    assert sf.similarity.hierarchy(nx.DiGraph([("a", "b"), ("a", "c")]).edges())["b", "c"] == 0.5


def test_shared_ancestors_count_once_toward_max_ancestors(monkeypatch):
    """Three fully connected layers of 40 nodes exceed the limit only if duplicates count."""
    monkeypatch.setattr("semantic_f1_score._taxonomy.MAX_ANCESTORS", 5000)
    edges = [
        (f"{layer}:{parent}", f"{layer + 1}:{child}")
        for layer, parent, child in product(range(2), range(40), range(40))
    ]
    assert sf.similarity.hierarchy(edges)["2:0", "2:1"] == pytest.approx(2 / 3)


def test_hierarchy_raises_on_full_width_parent_variant():
    with assert_raises("use the same string for both"):
        sf.similarity.hierarchy([("ab", "c"), ("\uff41\uff42", "d")])


def test_hierarchy_parses_third_column_as_relation_and_raises_on_fourth():
    relations = ["is_a", "is_a", "regulates"]
    edges = pd.DataFrame({"parent": list("rrx"), "child": list("xyy"), "rel_type": relations})
    with pytest.raises(ValueError, match="several relations"):
        sf.similarity.hierarchy(edges)
    assert sf.similarity.hierarchy(edges, relations="is_a")["x", "y"] == 0.5
    with pytest.raises(ValueError, match="pass two columns"):
        sf.similarity.hierarchy(edges.assign(source="obo"))


@pytest.mark.parametrize("columns", [["parent", "child"], ["parent_id", "child_id"]])
def test_hierarchy_raises_if_order_contradicts_column_names(columns):
    edges = pd.DataFrame([["r", "x"], ["r", "y"]], columns=columns)
    with pytest.raises(ValueError, match="`order` is 'child-parent'"):
        sf.similarity.hierarchy(edges, order="child-parent")
    assert sf.similarity.hierarchy(edges, order="parent-child")["x", "y"] == 0.5


def test_hierarchy_raises_on_series_with_duplicate_index():
    with pytest.raises(ValueError, match="'x' more than once"):
        sf.similarity.hierarchy(pd.Series(["r", "s"], ["x", "x"]), order="child-parent")


@pytest.mark.parametrize("column", ["parent_id", "ParentTerm"])
def test_hierarchy_infers_order_from_parent_column_name(column):
    edges = pd.DataFrame([("m", "a"), ("c", "m"), ("d", "m")], columns=["term", column])
    assert_allclose(sf.similarity.hierarchy(edges, order="child-parent")["c", "d"], 2 / 3)
    assert_allclose(sf.similarity.hierarchy(edges)["c", "d"], 2 / 3)


@pytest.mark.parametrize("column", ["child_of", "isChildOf", "childhood"])
def test_hierarchy_does_not_infer_order_from_child_substring_in_column_name(column):
    edges = pd.DataFrame([("m", "a"), ("c", "m"), ("d", "m")], columns=["term", column])
    assert_allclose(sf.similarity.hierarchy(edges, order="child-parent")["c", "d"], 2 / 3)
    with pytest.raises(ValueError, match="may have the child first"):
        sf.similarity.hierarchy(edges)


def test_hierarchy_raises_on_dict_of_columns():
    with pytest.raises(TypeError, match="dict of columns"):
        sf.similarity.hierarchy({"parent": list("amm"), "child": list("mcd")})


@pytest.mark.parametrize("cell", ["x|y", "x, y", "x;y", "['x', 'y']", "{x,y}", "['x']"])
def test_hierarchy_raises_on_delimited_parents_in_one_cell(cell):
    with assert_raises("give each edge a row"):
        sf.similarity.hierarchy([("root", "x"), ("root", "y"), (cell, a)], order="parent-child")
    assert sf.similarity.hierarchy([("x, z", "x"), ("x, z", "y")])["x", "y"] == 0.5


@pytest.mark.parametrize("marker", [-1, "-1", "NULL", "NA", "n/a", "None", r"\N"])
def test_hierarchy_raises_on_null_marker_as_undeclared_root(marker):
    with assert_raises("means no parent"):
        sf.similarity.hierarchy([(marker, a), (marker, b)])
    assert sf.similarity.hierarchy([(a, marker), (a, b)])[a, b] > 0
    assert sf.similarity.hierarchy([(None, marker), (marker, a), (marker, b)])[a, b] == 0.5


def test_hierarchy_raises_on_delimited_children_in_one_cell():
    with assert_raises("give each edge a row"):
        sf.similarity.hierarchy([("root", "x,y"), ("x", a), ("y", b)], order="parent-child")
    assert (
        sf.similarity.hierarchy([("root", "x, y"), ("root", "x"), ("root", "y")])["x", "x, y"]
        == 0.5
    )
