"""Read and validate the edges of a taxonomy, from any container and in either direction."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Mapping, Set
from itertools import chain, filterfalse
from typing import Any, Literal, NamedTuple, TypeAlias
from unicodedata import normalize

import numpy as np

from semantic_f1_core.arrays import Bools, Ints, find_sorted_unique
from semantic_f1_score._checks import check_choice, format_value, series_to_dict, to_list, warn_user
from semantic_f1_score._labels import (
    check_integer_aliases,
    find_integer_aliases,
    find_variant_pairs,
    is_blank,
    is_hashable,
    to_python_scalar,
)
from semantic_f1_score._libraries import is_frame, is_library_instance

EdgeOrder: TypeAlias = Literal["parent-child", "child-parent"]
Relations: TypeAlias = str | Iterable[Hashable]

# Matches the name of a column or an edge attribute that contains the relation of each edge.
_RELATION_NAME_PATTERN = re.compile(
    r"^rel(_|$)|relat|predicate|^(edge.?|link.?)?(type|kind|key)$", re.IGNORECASE
)
# Placeholders for a missing parent, in lower case. The last is the `\N` of database dumps.
_NULL_MARKERS = ("-", "-1", "-999", "null", "none", "nan", "na", "n/a", "#n/a", "<na>", r"\n")
# Matches a delimiter or an opening bracket, which suggests several nodes in one string.
_LIST_SYNTAX_PATTERN = re.compile(r"[,;|[{]")
_ORDER_HINT = (
    'Pass order="child-parent" if each edge starts with the child, or order="parent-child" if it '
    "starts with the parent."
)
_PATH_HINT = "If these are paths from the root, convert them with `similarity.build_edges(paths)`."


class _RawEdges(NamedTuple):
    """Edges extracted from a container, before validation."""

    endpoints: list[object]
    """First and second endpoint of each edge, flattened to length 2 * n_edges."""
    relations: list[Hashable] | None
    """Relation of each edge, or None if the container has no relations."""
    order: EdgeOrder | None
    """Order of the endpoints, if the `order` argument or the column names declare it."""
    graph_nodes: Iterable[object] = ()
    """All nodes of a networkx graph, including isolated ones."""


def read_edges(
    edges: object, order: EdgeOrder | None, relations: Relations | None
) -> tuple[tuple[Hashable, ...], Ints, Ints]:
    """Validate the edges of a taxonomy, and encode them as node indices.

    Parameters
    ----------
    edges : frame, networkx graph, dict, Series or iterable of tuple
        Edges of the taxonomy. A tuple has two endpoints and an optional relation.
    order : {"parent-child", "child-parent"} or None
        Order of the endpoints of each edge. None follows the column names of a frame, or else
        assumes that the parent is first and raises if the edges suggest otherwise.
    relations : str, iterable of hashable or None
        Relations whose edges are kept. Required if `edges` has several relations.

    Returns
    -------
    nodes : tuple of length n_nodes
        Labels, in order of first occurrence. The integers 0 to n_nodes - 1 are sorted instead, so
        that each equals its one-hot column index.
    parents, children : ndarray of shape (n_edges,)
        Index in `nodes` of the parent and of the child of each edge.
    """
    check_choice(order, "order", (None, "parent-child", "child-parent"))
    raw_edges = _extract_edges(edges, order)
    order = raw_edges.order
    is_selected = _select_relations(raw_edges.relations, relations)
    if raw_edges.relations and order is None:
        raise ValueError(
            f"`order` is required, because `edges` has relations such as "
            f"{format_value(raw_edges.relations[0])}. {_ORDER_HINT} {_PATH_HINT}"
        )

    nodes, parents, children = _encode_edges(raw_edges)
    if order is None:
        _check_no_blank_children(raw_edges.endpoints, parents, children)
    _check_no_misparsed_roots(nodes, parents, children)

    is_kept = (parents >= 0) & (children >= 0) & is_selected
    parents = parents[is_kept]
    children = children[is_kept]
    if order is None:
        _check_edges_not_reversed(len(nodes), parents, children)
    _check_no_node_variants(nodes, children)
    if not nodes:
        raise ValueError("`edges` is empty. Expected at least one (parent, child) pair.")
    return nodes, parents, children


def _extract_edges(edges: Any, order: EdgeOrder | None) -> _RawEdges:
    """Extract the endpoints and relations from any supported container."""
    if is_frame(edges):
        return _extract_frame_edges(edges, order)
    if is_library_instance(edges, "networkx", "Graph"):
        return _extract_graph_edges(edges, order)
    adjacency = series_to_dict(edges)
    # The edge view of a networkx graph is both a Mapping and a Set of edges.
    if isinstance(adjacency, Mapping) and not isinstance(adjacency, Set):
        return _extract_dict_edges(adjacency, order)
    return _extract_tuple_edges(edges, order)


def _extract_graph_edges(graph: Any, order: EdgeOrder | None) -> _RawEdges:
    """Extract the edges of a networkx graph.

    The relation of an edge is its multigraph key if that is a string, as in obonet. Otherwise it is
    the first attribute whose name matches `_RELATION_NAME_PATTERN`.
    """
    if not graph.is_directed():
        raise TypeError(
            "`edges` is an undirected graph, which does not distinguish parents from children. "
            "Pass a directed graph, such as `networkx.DiGraph`."
        )
    endpoints: list[object] = []
    relations: list[Hashable] = []
    view_options = {"keys": True} if graph.is_multigraph() else {}
    for source, target, *keys, attributes in graph.edges(data=True, **view_options):
        endpoints += (source, target)
        if keys and isinstance(keys[0], str):
            relations.append(keys[0])
        else:
            relations.append(_find_relation_attribute(attributes))
    return _RawEdges(endpoints, relations if any(relations) else None, order, graph.nodes)


def _find_relation_attribute(attributes: Mapping[Hashable, Hashable]) -> Hashable:
    """Return the value of the first edge attribute that is named like a relation, or None."""
    for name, value in attributes.items():
        if _RELATION_NAME_PATTERN.search(str(name)):
            return value
    return None


def _extract_frame_edges(frame: Any, order: EdgeOrder | None) -> _RawEdges:
    """Extract the edges of a frame with two endpoint columns and an optional relation column."""
    columns = list(frame.columns)
    relations = None
    if len(columns) > 2:
        relation_columns = [name for name in columns if _RELATION_NAME_PATTERN.search(str(name))]
        if relation_columns:
            relations = frame[relation_columns[0]].to_list()
            columns.remove(relation_columns[0])
    if len(columns) != 2:
        raise ValueError(
            f"`edges` has the node columns {format_value(columns)}; pass two columns, for the "
            f"parent and the child, and optionally a third named 'relation'. {_PATH_HINT}"
        )

    inferred_order = _infer_column_order(*columns)
    if order and inferred_order and order != inferred_order:
        raise ValueError(
            f"`order` is {order!r}, but the column names {format_value(columns)} of `edges` imply "
            f"{inferred_order!r}. Pass order={inferred_order!r}, or rename the columns."
        )
    if inferred_order == "child-parent" and (order is None or columns == ["child", "parent"]):
        # Fingerprints depend on the order in which the nodes first occur.
        columns.reverse()
        order = "parent-child"
    pairs = zip(*(frame[column].to_list() for column in columns), strict=True)
    return _RawEdges(list(chain.from_iterable(pairs)), relations, order or inferred_order)


def _infer_column_order(first_column: Hashable, second_column: Hashable) -> EdgeOrder | None:
    """Return the order that column names such as `parent_id` imply, or None."""
    first_role = _infer_column_role(first_column)
    second_role = _infer_column_role(second_column)
    if first_role == "child" or second_role == "parent":
        return "child-parent"
    if first_role == "parent" or second_role == "child":
        return "parent-child"
    return None


def _infer_column_role(column: Hashable) -> str | None:
    """Return "parent" or "child" if the column name contains it as a whole word, or else None.

    A word before "of" is ignored, because a column such as `child_of` contains parents.
    """
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]", " ", str(column)).lower()
    match = re.search(r"\b(parent|child)(s|ren|id)?\b(?! of\b)", words)
    return match[1] if match else None


def _extract_dict_edges(adjacency: Mapping[Hashable, object], order: EdgeOrder | None) -> _RawEdges:
    """Extract the edges of a dict that maps each node to one or several adjacent nodes."""
    if adjacency.keys() == {"parent", "child"}:
        raise TypeError(
            "`edges` is a dict of columns, but a dict must map each node to its children or "
            "parents. Convert it to a DataFrame, or pass `zip(edges['parent'], edges['child'])`."
        )
    endpoints: list[object] = []
    for node, value in adjacency.items():
        # An edge with a null parent keeps a node that has no other edge.
        endpoints += (node, None) if order == "child-parent" else (None, node)
        if isinstance(value, Iterable) and not isinstance(value, str | bytes):
            neighbors = to_ordered_list(value, f"edges[{format_value(node)}]")
        else:
            neighbors = [value]
        for neighbor in neighbors:
            if not is_blank(neighbor):
                endpoints += (node, neighbor)
    return _RawEdges(endpoints, None, order)


def _extract_tuple_edges(edges: Any, order: EdgeOrder | None) -> _RawEdges:
    """Extract the edges of an iterable of pairs, or of triples that end with a relation."""
    if type(edges).__name__ == "OutMultiEdgeDataView" and not edges.keys:
        raise TypeError(
            "`edges` is a view of a multigraph's edges without their keys, which hides their "
            "relations. Pass the graph itself."
        )
    edge_list = to_ordered_list(edges, "edges")
    has_plain_types = set(map(type, edge_list)) <= {tuple, list}
    if has_plain_types and set(map(len, edge_list)) <= {2}:
        return _RawEdges(list(chain.from_iterable(edge_list)), None, order)

    if isinstance(edge_list[0], str):
        raise TypeError(
            f"`edges[0]` must be a (parent, child) pair, got {format_value(edge_list[0])}. "
            f"{_PATH_HINT}"
        )
    edge_list = [to_list(edge, f"edges[{index}]") for index, edge in enumerate(edge_list)]
    if all(len(edge) == 3 and isinstance(edge[2], str | None) for edge in edge_list):
        endpoints = [endpoint for edge in edge_list for endpoint in edge[:2]]
        return _RawEdges(endpoints, [edge[2] for edge in edge_list], order)
    for index, edge in enumerate(edge_list):
        if len(edge) != 2:
            raise ValueError(
                f"`edges[{index}]` is {format_value(edge)}. Expected all edges to be (parent, "
                "child) pairs, or all to be triples that end with the name of a relation. "
                f"{_PATH_HINT}"
            )
    return _RawEdges(list(chain.from_iterable(edge_list)), None, order)


def to_ordered_list(items: object, name: str) -> list[Any]:
    """Convert the argument `name` to a list. A set is sorted, so that the order is reproducible."""
    if isinstance(items, set | frozenset):
        return sorted(items, key=repr)
    if isinstance(items, Set):  # The edge view of a graph, which is ordered.
        return list(items)
    return to_list(items, name)


def _select_relations(
    edge_relations: list[Hashable] | None, relations: Relations | None
) -> Bools | bool:
    """Validate `relations`, and return the mask of the edges that it keeps, or True for all."""
    edge_relations = edge_relations or []
    available = list(filterfalse(is_blank, dict.fromkeys(edge_relations)))
    if relations is None:
        if len(available) > 1:
            raise ValueError(
                f"`edges` has several relations: {format_value(available)}. Pass those that link "
                f"a node to its parent, as in relations=[{format_value(available[0])}]. "
                f"{_PATH_HINT}"
            )
        return True

    if isinstance(relations, str):
        requested = [relations]
    else:
        requested = to_ordered_list(relations, "relations")
    if not available:
        raise ValueError(
            f"`relations` is {format_value(requested)}, but `edges` has no relations. Omit "
            "`relations`, or add the relation of each edge as a third item or column."
        )
    if not requested:
        raise ValueError(f"`relations` is empty. Valid values: {format_value(available)}.")
    # An unknown name is an error only if it may be a typo for a relation that is excluded.
    unknown = [relation for relation in requested if relation not in available]
    if unknown and any(relation not in requested for relation in available):
        raise ValueError(
            f"`relations` contains {format_value(unknown)}, which no edge in `edges` has. Valid "
            f"values: {format_value(available)}."
        )
    excluded = set(available).difference(requested)
    return np.array([relation not in excluded for relation in edge_relations])


def _encode_edges(raw_edges: _RawEdges) -> tuple[tuple[Hashable, ...], Ints, Ints]:
    """Return the unique nodes, and the index of each edge's parent and child, or -1 if blank."""
    nodes, indices = _factorize_nodes([*raw_edges.graph_nodes, *raw_edges.endpoints])
    graph_node_count = len(indices) - len(raw_edges.endpoints)
    first_indices, second_indices = indices[graph_node_count:].reshape(-1, 2).T
    if raw_edges.order == "child-parent":
        return nodes, second_indices, first_indices
    return nodes, first_indices, second_indices


def _factorize_nodes(values: list[object]) -> tuple[tuple[Hashable, ...], Ints]:
    """Return the unique nodes among `values`, and the node index of each value, or -1 if blank."""
    if not set(map(type, values)) <= {str, int, type(None)}:
        values = _convert_nodes_to_python_scalars(values)
    index_by_value: dict[Hashable, int] = dict.fromkeys(values, -1)
    labels = list(filterfalse(is_blank, index_by_value))
    check_integer_aliases(labels)
    # A column of integers that contains one name is parsed as strings, so "3" may mean 3.
    aliases = find_integer_aliases(labels)
    nodes = tuple(dict.fromkeys(map(aliases.get, labels, labels)))
    if set(nodes).issuperset(range(len(nodes))):
        nodes = tuple(range(len(nodes)))
    index_by_value.update(zip(nodes, range(len(nodes)), strict=True))
    index_by_value.update({alias: index_by_value[node] for alias, node in aliases.items()})
    return nodes, np.fromiter(map(index_by_value.__getitem__, values), np.intp, len(values))


def to_node_scalars(values: list[object]) -> list[object]:
    """Convert `values` to Python scalars, and whole floats to integers."""
    # A column of integers that contains a null is parsed as floats.
    return [
        int(value) if isinstance(value, float) and value.is_integer() else value
        for value in map(to_python_scalar, values)
    ]


def _convert_nodes_to_python_scalars(values: list[object]) -> list[object]:
    """Apply `to_node_scalars`, and raise ValueError for a value that is not hashable."""
    values = to_node_scalars(values)
    unhashable_values = list(filterfalse(is_hashable, values))
    if unhashable_values:
        raise ValueError(
            f"`edges` contains {format_value(unhashable_values[0])} as a node. Expected one "
            "hashable label. Pass each (parent, child) pair as a separate edge."
        )
    return values


def _check_no_blank_children(endpoints: list[object], parents: Ints, children: Ints) -> None:
    """Raise if only the second endpoint of an edge is blank, as for a root listed child first."""
    has_blank_child = (children < 0) & (parents >= 0)
    if has_blank_child.any():
        index = has_blank_child.argmax()
        pair = tuple(endpoints[2 * index : 2 * index + 2])
        raise ValueError(
            f"`edges[{index}]` is {format_value(pair)}, which has no child if the parent is "
            f"first. {_ORDER_HINT}"
        )


def _check_edges_not_reversed(node_count: int, parents: Ints, children: Ints) -> None:
    """Raise if there are more roots than leaves, which suggests that the edges are reversed."""
    root_count = node_count - np.count_nonzero(np.bincount(children))
    leaf_count = node_count - np.count_nonzero(np.bincount(parents))
    if root_count > leaf_count:
        raise ValueError(
            f"Read with the parent first, `edges` has {root_count:,} roots and only "
            f"{leaf_count:,} leaves, so it may have the child first. {_ORDER_HINT}"
        )


def _check_no_misparsed_roots(nodes: tuple[Hashable, ...], parents: Ints, children: Ints) -> None:
    """Raise for a root that probably results from a misparsed cell.

    A misparsed parent cell becomes a root itself. A misparsed child cell leaves the nodes that it
    lists as roots. A root that is declared by an edge with a null parent is not checked.
    """
    names = list(map(str, nodes))
    root_indices = find_sorted_unique(parents[~np.isin(parents, np.append(children, -1))])
    root_names = [names[index] for index in root_indices.tolist()]
    for name in root_names:
        if name.lower() in _NULL_MARKERS:
            raise ValueError(
                f"`edges` has the root {format_value(name)}. If that means no parent, replace it "
                "with null, such as with `null_values=` in polars or `na_values=` in pandas. If it "
                "is a node, add an edge from a null parent to it."
            )
    _check_no_joined_nodes(root_names, set(names))
    _check_no_joined_nodes(filter(_LIST_SYNTAX_PATTERN.search, names), set(root_names))


def _check_no_joined_nodes(cells: Iterable[str], node_names: set[str]) -> None:
    """Raise if a cell is a delimited list of `node_names`, or one of them formatted as a float."""
    for cell in cells:
        # Remove brackets, quotes and a trailing ".0": integers are saved as floats if their
        # column contains a null.
        stripped_cell = re.sub(r"""[][{}'"]|(?<=\d)\.0+$""", "", cell)
        parsed_names = re.split(r"\s*[,;|]\s*", stripped_cell)
        if parsed_names != [cell] and node_names.issuperset(parsed_names):
            raise ValueError(
                f"`edges` has both {format_value(parsed_names)} and {format_value(cell)} as nodes. "
                "If the latter refers to the former, give each edge a row, or read the columns as "
                "numbers. If they are different nodes, add an edge from a null parent to each root."
            )


def _check_no_node_variants(nodes: tuple[Hashable, ...], children: Ints) -> None:
    """Raise if two nodes are variants of one label, which would disconnect it from some ancestors.

    Only warn if the variants differ in case and both have a parent.
    """
    variant_pairs = list(find_variant_pairs(nodes))
    if not variant_pairs:
        return
    nodes_with_parents = set(map(nodes.__getitem__, children.tolist()))
    for first, second in variant_pairs:
        prefix = f"`edges` has both {format_value(first)} and {format_value(second)}"
        differ_in_case = normalize("NFC", first).strip() != normalize("NFC", second).strip()
        if not (differ_in_case and {first, second} <= nodes_with_parents):
            raise ValueError(
                f"{prefix}. If they are one node, use the same string for both. Otherwise, rename "
                "one."
            )
        warn_user(
            f"{prefix}, which count as two nodes. If they are one node, use the same string for "
            "both."
        )
