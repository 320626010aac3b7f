"""Similarities based on shared ancestors. They represent both taxonomies and label groups."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import Array, Floats, Ints, compute_offsets, downcast_integers
from semantic_f1_core.sets import LabelSets, build_index_ranges
from semantic_f1_core.similarity.pairs import Dense

# A block whose cost exceeds this number of ancestor entries is split, to bound temporary memory.
_CHUNK_ANCESTORS = 1 << 20
# Number of cells of the shared-ancestor table that count as one ancestor entry in that cost.
_CELLS_PER_ANCESTOR = 16


class WeightLayer(NamedTuple):
    """The ancestors of one weight, of which each label has exactly one.

    Attributes
    ----------
    nodes : ndarray of shape (n_layer_nodes,)
        Sorted node indices.
    node_index_by_label : ndarray of shape (n_labels,)
        Index in `nodes` of the ancestor of each label.
    similarity : float
        Similarity that a shared node of this layer gives.
    """

    nodes: Ints
    node_index_by_label: Ints
    similarity: float


@frozen(eq=False)
class SharedAncestorSimilarity:
    """Similarity `2 * w(a) / (w(t) + w(p))` of labels `t` and `p`, for weights `w`.

    `a` is the shared ancestor with the highest weight. Without one, the similarity is 0.

    The highest weight among the ancestors of a label must equal the weight of the label, so that
    its similarity to itself is 1 and no similarity exceeds 1.

    Attributes
    ----------
    ancestors : LabelSets of length n_labels
        Node indices of the ancestors of each label.
    node_weights : ndarray of shape (n_nodes,)
        Weight of each node.
    label_weights : ndarray of shape (n_labels,)
        Weight of each label.
    dense_matrix : Dense or None, default=None
        The same similarities, precomputed. With few labels, a lookup is faster.
    """

    ancestors: LabelSets
    node_weights: Floats
    label_weights: Floats
    dense_matrix: Dense | None = None

    def compute_block(self, true: Ints, pred: Ints) -> Array:
        """Compute the shared-ancestor similarities. See `Pairs.compute_block`."""
        if self.dense_matrix is not None:
            return self.dense_matrix.compute_block(true, pred)
        doubled_weights, node_ranks = self._node_weight_ranks
        similarities = doubled_weights.take(
            _reduce_shared_ancestors(self.ancestors, true, pred, node_ranks, np.maximum)
        )
        similarities /= self.label_weights.take(true)[:, None] + self.label_weights.take(pred)
        return similarities

    def select_labels(self, labels: Ints) -> SharedAncestorSimilarity:
        """Restrict the similarity to a subset of its labels.

        Parameters
        ----------
        labels : ndarray of shape (n_selected,)
            Indices of the labels to keep, in their new order.

        Returns
        -------
        SharedAncestorSimilarity
            Similarity of the selected labels, without a `dense_matrix`.
        """
        return SharedAncestorSimilarity(
            self.ancestors.take(labels), self.node_weights, self.label_weights[labels]
        )

    @cached_property
    def weight_layers(self) -> list[WeightLayer] | None:
        """One layer per distinct node weight, or None if the ancestors do not form layers.

        They form layers if all labels have the same weight and one ancestor of each node weight,
        as label groups do.
        """
        if not self.ancestors.uniform_row_size or np.ptp(self.label_weights):
            return None
        ancestors_by_layer = self.ancestors.indices.reshape(len(self.ancestors), -1).T
        weights = self.node_weights.take(ancestors_by_layer)
        if np.ptp(weights, axis=1).any():
            return None
        layer_weights = weights[:, 0]
        if len(np.unique(layer_weights)) < len(layer_weights):
            return None

        similarities = layer_weights / self.label_weights[0]
        result = []
        for layer_ancestors, similarity in zip(ancestors_by_layer, similarities, strict=True):
            nodes, node_index_by_label = np.unique(layer_ancestors, return_inverse=True)
            result.append(WeightLayer(nodes, node_index_by_label, similarity))
        return result

    @cached_property
    def label_weight_ranks(self) -> tuple[Floats, Array]:
        """The distinct label weights in descending order, and the index of each label in them.

        The first weight is infinity, so that rank 0 can denote the absence of a label.
        """
        negated_weights, ranks = np.unique(
            -np.append(np.inf, self.label_weights), return_inverse=True
        )
        return -negated_weights, downcast_integers(ranks[1:], len(negated_weights))

    @cached_property
    def _node_weight_ranks(self) -> tuple[Floats, Array]:
        """Twice the distinct node weights in ascending order, and the index of each node in them.

        The first weight is 0, so that rank 0 can denote the absence of a shared ancestor.
        """
        doubled_weights, ranks = np.unique(
            np.append(0.0, 2 * self.node_weights), return_inverse=True
        )
        return doubled_weights, downcast_integers(ranks[1:], len(doubled_weights))


@frozen(eq=False)
class AncestorJaccardSimilarity:
    """Jaccard index of the ancestor sets of two labels: `|A & B| / |A | B|`.

    Attributes
    ----------
    ancestors : LabelSets of length n_labels
        Node indices of the ancestors of each label.
    """

    ancestors: LabelSets

    def compute_block(self, true: Ints, pred: Ints) -> Array:
        """Compute the Jaccard indices. See `Pairs.compute_block`."""
        sizes = self.ancestors.sizes
        shared_counts = _reduce_shared_ancestors(self.ancestors, true, pred, None, np.add)
        similarities: Array = shared_counts / (
            sizes.take(true)[:, None] + sizes.take(pred) - shared_counts
        )
        return similarities


def _reduce_shared_ancestors(
    ancestors: LabelSets, true: Ints, pred: Ints, node_values: Array | None, reduction: np.ufunc
) -> Array:
    """Reduce `node_values` over the shared ancestors of each label pair, starting from 0.

    If `node_values` is None, each node has the value 1. The shapes of `true`, `pred` and the
    result are those of `Pairs.compute_block`.
    """
    n_true, n_samples = true.shape
    n_pred = len(pred)
    ancestor_counts = ancestors.sizes.take(true.ravel())
    true_cost = ancestor_counts.sum() * (1 + n_pred / _CELLS_PER_ANCESTOR)
    pred_cost = ancestors.sizes.take(pred).sum()
    if true_cost + pred_cost > _CHUNK_ANCESTORS and (n_samples > 1 or n_true > 1):
        return _reduce_shared_ancestors_in_halves(ancestors, true, pred, node_values, reduction)

    # In descending order of ancestor count, the labels that have a k-th ancestor form a prefix.
    order = np.argsort(-ancestor_counts, kind="stable")
    true_ancestors = ancestors.take(true.take(order))
    # A key encodes one (ancestor, sample) pair.
    true_keys, key_indices = np.unique(
        true_ancestors.indices * n_samples + true_ancestors.broadcast_to_entries(order % n_samples),
        return_inverse=True,
    )
    shared_values = _tabulate_shared_ancestor_values(ancestors, true_keys, pred, node_values)

    totals = np.zeros((true.size, n_pred), shared_values.dtype)
    prefix_lengths = true.size - compute_offsets(np.bincount(true_ancestors.sizes))[1:-1]
    for ancestor_index, prefix_length in enumerate(prefix_lengths.tolist()):
        table_rows = key_indices.take(true_ancestors.offsets[:prefix_length] + ancestor_index)
        prefix_totals = totals[:prefix_length]
        reduction(prefix_totals, shared_values.take(table_rows, axis=0), out=prefix_totals)
    totals = totals.take(order.argsort(), axis=0)
    return totals.reshape(n_true, n_samples, n_pred).transpose(0, 2, 1)


def _reduce_shared_ancestors_in_halves(
    ancestors: LabelSets, true: Ints, pred: Ints, node_values: Array | None, reduction: np.ufunc
) -> Array:
    """Apply `_reduce_shared_ancestors` to each half of the samples, or of one sample's `true`."""
    if true.shape[1] > 1:
        true_halves = np.array_split(true, 2, axis=1)
        pred_halves = np.array_split(pred, 2, axis=1)
        result_axis = 2
    else:
        true_halves = np.array_split(true, 2, axis=0)
        pred_halves = [pred, pred]
        result_axis = 0
    blocks = [
        _reduce_shared_ancestors(ancestors, true_half, pred_half, node_values, reduction)
        for true_half, pred_half in zip(true_halves, pred_halves, strict=True)
    ]
    return np.concatenate(blocks, axis=result_axis)


def _tabulate_shared_ancestor_values(
    ancestors: LabelSets, true_keys: Ints, pred: Ints, node_values: Array | None
) -> Array:
    """Return a table of shape (len(true_keys), n_pred) of the values of shared ancestors.

    `true_keys` holds the sorted, distinct `ancestor * n_samples + sample` of the true labels. A
    cell holds the value of the ancestor if that predicted label of the sample has it too, else 0.
    """
    n_pred, n_samples = pred.shape
    pred_ancestors = ancestors.take(pred.ravel())
    columns, samples = np.divmod(pred_ancestors.row_indices, n_samples)
    pred_keys = pred_ancestors.indices * n_samples + samples
    rows = np.searchsorted(true_keys, pred_keys)
    is_shared = true_keys.take(rows, mode="clip") == pred_keys

    dtype = np.int32 if node_values is None else node_values.dtype
    shared_values = np.zeros((len(true_keys), n_pred), dtype)
    values = 1 if node_values is None else node_values.take(pred_ancestors.indices[is_shared])
    shared_values[rows[is_shared], columns[is_shared]] = values
    return shared_values


def build_group_similarity(
    groups: LabelSets, within_similarity: float, across_similarity: float, min_group_count: int
) -> SharedAncestorSimilarity:
    """Build the similarity of labels that belong to groups.

    Parameters
    ----------
    groups : LabelSets of length n_labels
        Indices of the groups of each label.
    within_similarity : float
        Similarity of different labels that share a group.
    across_similarity : float
        Similarity of labels that share no group. Must not exceed `within_similarity`.
    min_group_count : int
        A label with fewer groups is padded with singleton groups, because matching is faster if
        all labels have the same number of ancestors.

    Returns
    -------
    SharedAncestorSimilarity
        The ancestors of a label are its groups, its padding, a leaf of weight 1 and, if
        `across_similarity` is positive, a root that all labels share.
    """
    n_labels = len(groups)
    n_groups = int(groups.indices.max(initial=-1)) + 1
    n_roots = 1 if across_similarity > 0 else 0
    # The nodes are numbered: groups, one padding node per label, one leaf per label, the root.
    first_leaf = n_groups + n_labels
    root = first_leaf + n_labels

    layout = LabelSets.from_sizes_with_distinct_labels(
        np.maximum(groups.sizes, min_group_count) + 1 + n_roots
    )
    last_entries = layout.offsets[1:] - 1
    nodes = n_groups + layout.row_indices  # Entries that are not overwritten below remain padding.
    nodes[build_index_ranges(layout.offsets[:-1], groups.sizes).indices] = groups.indices
    if n_roots:
        nodes[last_entries] = root
    nodes[last_entries - n_roots] = first_leaf + np.arange(n_labels)

    node_weights = np.concatenate(
        [np.full(first_leaf, within_similarity), np.ones(n_labels), [across_similarity]]
    )
    return SharedAncestorSimilarity(
        LabelSets(layout.offsets, nodes), node_weights, np.ones(n_labels)
    )
