"""Algorithms on taxonomies: trees, forests and other directed acyclic graphs.

The ancestors of a node include the node itself.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterator

import numpy as np

from semantic_f1_core.arrays import (
    Bools,
    Floats,
    Ints,
    compute_offsets,
    find_sorted_unique,
    iter_row_slices_by_entries,
)
from semantic_f1_core.scored import ScoredLabels
from semantic_f1_core.sets import LabelSets, build_index_ranges
from semantic_f1_core.similarity.ancestry import SharedAncestorSimilarity
from semantic_f1_core.sorting import group_indices_by_key

# Replaces a label weight of 0. It is negligible, but gives a self-similarity of 1 and not 0 / 0.
_MIN_LABEL_WEIGHT = 1e-300
# Approximate number of ancestor entries that are gathered at once. It bounds temporary memory.
_CHUNK_ANCESTORS = 1 << 20


def build_adjacency_lists(sources: Ints, targets: Ints, n_nodes: int) -> LabelSets:
    """Convert directed edges to adjacency lists.

    Parameters
    ----------
    sources, targets : ndarray of shape (n_edges,)
        Node indices of the start and the end of each edge. Duplicate edges are dropped.
    n_nodes : int
        Number of nodes.

    Returns
    -------
    LabelSets of length n_nodes
        Targets of the edges that start at each node.
    """
    return LabelSets.from_flat_indices(
        find_sorted_unique(sources * n_nodes + targets), n_nodes, n_nodes
    )


def iter_depth_levels(parents: LabelSets) -> Iterator[Ints]:
    """Group the nodes by depth, the length of the longest path from a root.

    Parameters
    ----------
    parents : LabelSets of length n_nodes
        Parents of each node.

    Yields
    ------
    ndarray of shape (n_level_nodes,)
        Sorted nodes of one depth, starting with the roots. Nodes in or below a cycle are omitted.

    References
    ----------
    Kahn (1962). Topological sorting of large networks.
    """
    children = build_adjacency_lists(parents.indices, parents.row_indices, len(parents))
    unvisited_parent_counts = parents.sizes.copy()
    level = np.flatnonzero(unvisited_parent_counts == 0)
    while len(level):
        yield level
        level_children = children.take(level).indices
        np.subtract.at(unvisited_parent_counts, level_children, 1)
        level = find_sorted_unique(
            level_children[unvisited_parent_counts.take(level_children) == 0]
        )


def compute_ancestor_sets(
    parents: LabelSets, nodes_by_depth: list[Ints], max_total_size: int
) -> LabelSets | None:
    """Compute the ancestors of each node, which is the reflexive transitive closure of `parents`.

    Parameters
    ----------
    parents : LabelSets of length n_nodes
        Parents of each node.
    nodes_by_depth : list of ndarray
        The levels from `iter_depth_levels`.
    max_total_size : int
        Limit on the number of ancestors, summed over all nodes.

    Returns
    -------
    LabelSets of length n_nodes, or None
        Ancestors of each node. None is returned as soon as `max_total_size` is exceeded.
    """
    # The ancestors of node `i` are `buffer[starts[i] : starts[i] + sizes[i]]`.
    buffer = array(np.dtype(np.intp).char)
    starts = np.zeros(len(parents), np.intp)
    sizes = np.zeros(len(parents), np.intp)
    for level in nodes_by_depth:
        for chunk in _split_depth_level(level, parents, sizes):
            nodes = level[chunk]
            node_parents = parents.take(nodes)
            inherited = build_index_ranges(
                starts.take(node_parents.indices), sizes.take(node_parents.indices)
            )
            offsets = inherited.offsets.take(node_parents.offsets)
            # Append each node to the concatenated ancestors of its parents, then deduplicate.
            candidates = np.insert(np.take(buffer, inherited.indices), offsets[1:], nodes)
            node_ancestors = LabelSets.from_sizes(np.diff(offsets) + 1, candidates)
            if len(buffer) + len(node_ancestors.indices) > max_total_size:
                return None
            starts[nodes] = len(buffer) + node_ancestors.offsets[:-1]
            sizes[nodes] = node_ancestors.sizes
            buffer.frombytes(node_ancestors.indices.tobytes())
    return LabelSets(
        compute_offsets(sizes), np.take(buffer, build_index_ranges(starts, sizes).indices)
    )


def _split_depth_level(level: Ints, parents: LabelSets, ancestor_counts: Ints) -> Iterator[slice]:
    """Split `level` into chunks whose parents have about `_CHUNK_ANCESTORS` ancestors in total.

    Parents share most of their ancestors, so far more entries are gathered than are kept.
    """
    level_parents = parents.take(level)
    parent_offsets = compute_offsets(ancestor_counts.take(level_parents.indices))
    return iter_row_slices_by_entries(parent_offsets.take(level_parents.offsets), _CHUNK_ANCESTORS)


def impute_unseen_information(
    information: Floats, is_unseen: Bools, single_sample_information: float, parents: LabelSets
) -> Floats:
    """Impute the information content of the nodes that occur in no sample.

    Such a node gets half the frequency of a single sample, or half the frequency of its rarest
    parent if that is lower. Halving a frequency adds `log(2)` to the information content.

    Parameters
    ----------
    information : ndarray of shape (n_nodes,)
        Information content in nats.
    is_unseen : ndarray of shape (n_nodes,)
        Mask of the nodes to impute.
    single_sample_information : float
        Information content of a node that occurs in exactly one sample.
    parents : LabelSets of length n_nodes
        Parents of each node.

    Returns
    -------
    ndarray of shape (n_nodes,)
        Copy of `information` with the imputed values.
    """
    imputed = np.where(is_unseen, single_sample_information + np.log(2), information)
    if not is_unseen.any():
        return imputed
    non_root_levels = list(iter_depth_levels(parents))[1:]
    for level in non_root_levels:
        nodes = level[is_unseen.take(level)]
        node_parents = parents.take(nodes)
        max_parent_information = node_parents.compute_row_maxima(imputed[node_parents.indices])
        imputed[nodes] = np.maximum(imputed[nodes], max_parent_information + np.log(2))
    return imputed


def build_taxonomy_similarity(
    node_ancestors: LabelSets, label_nodes: Ints, node_weights: Floats
) -> SharedAncestorSimilarity:
    """Build the similarity `2 * w(a) / (w(t) + w(p))` of nodes `t` and `p` of a taxonomy.

    `a` is their shared ancestor with the highest weight `w`. With depths as weights this is the
    Wu-Palmer similarity, and with information content it is the Lin similarity.

    Parameters
    ----------
    node_ancestors : LabelSets of length n_nodes
        Ancestors of each node.
    label_nodes : ndarray of shape (n_labels,)
        Node index of each label.
    node_weights : ndarray of shape (n_nodes,)
        Non-negative weight of each node.

    Returns
    -------
    SharedAncestorSimilarity
        Similarity of the labels.

    References
    ----------
    Wu and Palmer (1994). Verb Semantics and Lexical Selection.

    Lin (1998). An Information-Theoretic Definition of Similarity.
    """
    label_ancestors = node_ancestors.take(label_nodes)
    label_weights = node_weights.take(label_nodes)
    is_label_node = label_ancestors.indices == label_ancestors.broadcast_to_entries(label_nodes)
    has_weight = node_weights.take(label_ancestors.indices) > 0

    # Ancestors of weight 0 contribute nothing and are dropped. A label of weight 0 gets a new,
    # unshared node instead, so that its similarity to itself is 1.
    is_zero_weight_label = label_weights == 0
    new_nodes = label_ancestors.broadcast_to_entries(
        len(node_weights) + compute_offsets(is_zero_weight_label)[:-1]
    )
    new_node_weights = np.full(np.count_nonzero(is_zero_weight_label), _MIN_LABEL_WEIGHT)
    label_ancestors = label_ancestors.replace_indices(
        np.where(has_weight, label_ancestors.indices, new_nodes)
    )
    return SharedAncestorSimilarity(
        label_ancestors.select_entries(has_weight | is_label_node),
        np.append(node_weights, new_node_weights),
        np.maximum(label_weights, _MIN_LABEL_WEIGHT),
    )


def expand_labels_to_ancestors(label_sets: LabelSets, label_ancestors: LabelSets) -> LabelSets:
    """Replace the labels of each sample by the union of their ancestors.

    Parameters
    ----------
    label_sets : LabelSets of length n_samples
        Labels of each sample.
    label_ancestors : LabelSets of length n_labels
        Ancestors of each label.

    Returns
    -------
    LabelSets of length n_samples
        Ancestors of each sample's labels.
    """
    entry_ancestors = label_ancestors.take(label_sets.indices)
    sizes = np.diff(entry_ancestors.offsets.take(label_sets.offsets))
    return LabelSets.from_sizes(sizes, entry_ancestors.indices)


def propagate_max_scores(scored_labels: ScoredLabels, label_ancestors: LabelSets) -> ScoredLabels:
    """Propagate scores to the ancestors, each taking the maximum of itself and its descendants.

    Parameters
    ----------
    scored_labels : Scored
        Labels and scores of each sample.
    label_ancestors : LabelSets of length n_labels
        Ancestors of each label.

    Returns
    -------
    Scored
        Ancestors of each sample's labels, with their scores.
    """
    entry_ancestors = label_ancestors.take(scored_labels.label_sets.indices)
    sizes = np.diff(entry_ancestors.offsets.take(scored_labels.label_sets.offsets))
    scores = entry_ancestors.broadcast_to_entries(scored_labels.scores)
    return ScoredLabels.from_sizes(sizes, entry_ancestors.indices, scores)


def fill_missing_ancestor_scores(
    scored_labels: ScoredLabels, closure: LabelSets, parents: LabelSets, depths: Ints
) -> ScoredLabels:
    """Give each label whose score is missing or 0 the highest score of its children.

    Nonzero scores are kept, and a score of 0 is never lowered. This is CAFA's "fill" propagation.

    Parameters
    ----------
    scored_labels : Scored
        Labels and scores of each sample.
    closure : LabelSets of length n_samples
        The labels of `scored_labels` together with their ancestors.
    parents : LabelSets of length n_labels
        Parents of each label.
    depths : ndarray of shape (n_labels,)
        Depth of each label, which exceeds that of its parents.

    Returns
    -------
    Scored
        `closure` with a score for each entry.
    """
    n_labels = len(depths)
    # A key encodes one (sample, label) entry. The keys are sorted, so a search finds an entry.
    keys = closure.row_indices * n_labels + closure.indices
    scored_entries = keys.searchsorted(
        scored_labels.label_sets.row_indices * n_labels + scored_labels.label_sets.indices
    )
    scores = np.full(len(keys), -np.inf, scored_labels.scores.dtype)
    scores[scored_entries] = scored_labels.scores
    needs_score = np.ones(len(keys), np.bool_)
    needs_score[scored_entries] = scored_labels.scores == 0

    # Find the (child entry, parent entry) edges whose parent needs a score.
    edges = parents.take(closure.indices)
    parent_entries = keys.searchsorted(
        edges.broadcast_to_entries(closure.row_indices) * n_labels + edges.indices
    )
    is_active_edge = needs_score.take(parent_entries)
    child_entries = edges.row_indices[is_active_edge]
    parent_entries = parent_entries[is_active_edge]

    # Start with the deepest children, so that each score is final before it is propagated.
    n_depths = depths.max(initial=0) + 1
    edges_by_depth = group_indices_by_key(
        depths.take(closure.indices.take(child_entries)), n_depths
    )
    for level_edges in reversed(edges_by_depth):
        child_scores = scores.take(child_entries.take(level_edges))
        np.maximum.at(scores, parent_entries.take(level_edges), child_scores)
    return ScoredLabels(closure, scores)
