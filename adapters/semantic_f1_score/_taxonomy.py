"""`Taxonomy`: validated edges, with the depth and the ancestors of each node."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import repeat

import numpy as np
from attrs import evolve, frozen

from semantic_f1_core.arrays import Ints
from semantic_f1_core.sets import LabelSets
from semantic_f1_core.similarity.hierarchy import (
    build_adjacency_lists,
    compute_ancestor_sets,
    iter_depth_levels,
)
from semantic_f1_score._checks import format_value
from semantic_f1_score._edges import EdgeOrder, Relations, read_edges
from semantic_f1_score._labels import format_suggestion
from semantic_f1_score._vocabulary import LabelIndex

# Limit on the number of (node, ancestor) pairs, which bounds the memory of the transitive closure.
MAX_ANCESTORS = 50_000_000
# A longer cycle is truncated in the error message.
_MAX_SHOWN_CYCLE_NODES = 20


@frozen(eq=False, kw_only=True)
class Taxonomy:
    """A directed acyclic graph of labels.

    Attributes
    ----------
    nodes : tuple
        The label of each node.
    node_index : LabelIndex
        Lookup tables for `nodes`.
    parents, ancestors : LabelSets of length n_nodes
        The parents of each node, and its ancestors including itself.
    depths : ndarray of shape (n_nodes,)
        The length of the longest path from a root, which has depth 1.
    """

    nodes: tuple[Hashable, ...]
    node_index: LabelIndex
    parents: LabelSets
    ancestors: LabelSets
    depths: Ints

    def find_nodes(self, labels: Sequence[Hashable], name: str) -> Ints:
        """Return the node index of each label in the argument `name`. Integers are labels too."""
        exact_nodes = self.node_index.exact
        nodes = np.fromiter(map(exact_nodes.get, labels, repeat(-1)), np.intp)
        for index in np.flatnonzero(nodes < 0).tolist():
            label = labels[index]
            variants = self.node_index.find_variants(label)
            if len(variants) != 1:
                raise ValueError(
                    f"`{name}` contains {format_value(label)}, which is in no edge."
                    f"{format_suggestion(label, self.nodes)} Replace an alternative ID by its "
                    "node, and drop a predicted term that the ontology lacks. For a label without "
                    "relatives, add an edge with None as its parent."
                )
            nodes[index] = exact_nodes[variants[0]]
        return nodes

    def detach_sole_root(self) -> Taxonomy:
        """Remove the edges of the root if there is only one, so that it is no node's ancestor."""
        roots = np.flatnonzero(self.parents.sizes == 0)
        if len(roots) != 1:
            return self
        root = roots[0]
        is_root_itself = self.ancestors.row_indices == root
        return evolve(
            self,
            parents=self.parents.select_entries(self.parents.indices != root),
            ancestors=self.ancestors.select_entries(
                (self.ancestors.indices != root) | is_root_itself
            ),
            depths=np.maximum(self.depths - 1, 1),
        )


def read_taxonomy(edges: object, order: EdgeOrder | None, relations: Relations | None) -> Taxonomy:
    """Read `edges`, and compute the depth and the ancestors of each node."""
    nodes, edge_parents, edge_children = read_edges(edges, order, relations)
    parents = build_adjacency_lists(edge_children, edge_parents, len(nodes))
    depths = np.zeros(len(nodes), np.intp)
    nodes_by_depth = []
    min_ancestor_count = 0
    for depth, level in enumerate(iter_depth_levels(parents), start=1):
        nodes_by_depth.append(level)
        depths[level] = depth
        min_ancestor_count += len(level) * depth
        if min_ancestor_count > MAX_ANCESTORS:
            raise _make_size_error()

    closure = compute_ancestor_sets(parents, nodes_by_depth, MAX_ANCESTORS)
    if closure is None:
        raise _make_size_error()
    _check_acyclic(nodes, parents, np.flatnonzero(depths == 0))
    return Taxonomy(
        nodes=nodes, node_index=LabelIndex(nodes), parents=parents, ancestors=closure, depths=depths
    )


def _make_size_error() -> ValueError:
    """Return the error for a taxonomy with too many (node, ancestor) pairs."""
    return ValueError(
        f"The nodes of `edges` have over {MAX_ANCESTORS:,} ancestors in all, which is the limit. "
        "Keep only the branches that contain your labels. For one long chain, use "
        "`similarity.ordinal`."
    )


def _check_acyclic(nodes: Sequence[Hashable], parents: LabelSets, unreached_nodes: Ints) -> None:
    """Raise ValueError for a cycle, which lies among the nodes that no root reaches."""
    graph = {node: parents.slice_rows(slice(node, node + 1)).indices for node in unreached_nodes}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        cycle = error.args[1][:_MAX_SHOWN_CYCLE_NODES]
        path = " -> ".join(format_value(nodes[node]) for node in cycle)
        raise ValueError(f"`edges` has a cycle: {path}. Remove one of its edges.") from None
