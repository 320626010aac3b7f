"""The shared-ancestor kernel, which matches labels without looking up label pairs.

Its cost per sample is linear in the number of labels, rather than proportional to the number of
true labels times the number of predicted labels.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from semantic_f1_core.arrays import Floats, iter_row_slices_by_entries
from semantic_f1_core.matching.credits import Credits
from semantic_f1_core.matching.shared_nodes import (
    TABLE_CELLS,
    find_max_shared_ranks,
    find_shared_nodes,
)
from semantic_f1_core.sets import LabelSets
from semantic_f1_core.similarity.ancestry import SharedAncestorSimilarity

CHUNK_ANCESTORS = 1 << 18
"""Approximate number of ancestors gathered at a time, which bounds the temporary arrays."""

# Approximate costs in nanoseconds, used only to select the faster kernel.
_ANCESTOR_KERNEL_NS_PER_ANCESTOR = 8
_ANCESTOR_KERNEL_NS_PER_TABLE_CHUNK = 10_000
_ANCESTOR_KERNEL_TABLE_CELLS_PER_NS = 10
_PAIR_KERNEL_NS_PER_SAMPLE = 10
_PAIR_KERNEL_NS_PER_ENTRY = 3
_PAIR_KERNEL_NS_PER_PAIR = 2


def match_exactly(true: LabelSets, pred: LabelSets, n_labels: int) -> Credits:
    """Compute the credits under the identity similarity, where each label is its only ancestor.

    Parameters
    ----------
    true, pred : LabelSets
        True and predicted labels of the same samples.
    n_labels : int
        Exclusive upper bound of the label indices.

    Returns
    -------
    credits : Credits
        1 for a label that is both true and predicted in its sample, and otherwise 0.
    """
    is_predicted, is_true = find_shared_nodes((true, pred), [true.indices, pred.indices], n_labels)
    return Credits.from_entry_credits(
        true, pred, is_predicted.astype(np.float64), is_true.astype(np.float64)
    )


def match_by_ancestors(
    true: LabelSets, pred: LabelSets, pairs: SharedAncestorSimilarity
) -> Credits:
    """Compute the best-match credits as a maximum over the ancestors of each label.

    With weights `w`, the credit of label `x` is the maximum over its ancestors `a` of
    `2 w(a) / (w(x) + w(y))`, where `y` is the lowest-weight label of the other input that also has
    the ancestor `a`. It is 0 if no ancestor is shared.

    Parameters
    ----------
    true, pred : LabelSets
        True and predicted labels of the same samples.
    pairs : Ancestry
        Ancestors and weights of the labels.

    Returns
    -------
    credits : Credits
        The highest similarity of each label to a label of the other input in its sample.
    """
    true_credit = np.empty(len(true.indices))
    pred_credit = np.empty(len(pred.indices))
    entries_per_chunk = CHUNK_ANCESTORS * len(pairs.ancestors) // len(pairs.ancestors.indices)
    match_chunk = (
        _match_by_ancestor_weight if pairs.weight_layers is None else _match_by_ancestor_layer
    )
    for chunk in iter_row_slices_by_entries(true.offsets + pred.offsets, entries_per_chunk):
        chunk_credits = match_chunk((true.slice_rows(chunk), pred.slice_rows(chunk)), pairs)
        true_credit[true.get_entry_slice(chunk)] = chunk_credits[0]
        pred_credit[pred.get_entry_slice(chunk)] = chunk_credits[1]
    return Credits.from_entry_credits(true, pred, true_credit, pred_credit)


def is_ancestor_kernel_faster(
    true: LabelSets, pred: LabelSets, ancestors_per_label: float, n_nodes: int
) -> bool:
    """Estimate whether the shared-ancestor kernel is faster than looking up every label pair.

    Parameters
    ----------
    true, pred : LabelSets
        True and predicted labels of the same samples.
    ancestors_per_label : float
        Mean number of ancestors of a label, scaled down where they are cheaper to process.
    n_nodes : int
        Number of distinct ancestors.

    Returns
    -------
    is_faster : bool
        Whether its estimated time is lower.
    """
    n_samples = len(true)
    n_entries = len(true.indices) + len(pred.indices)
    n_pairs = int(true.sizes @ pred.sizes)
    n_table_chunks = n_samples * min(n_nodes / TABLE_CELLS, 1)
    n_table_cells = min(n_samples * n_nodes, TABLE_CELLS)

    table_ns = (
        _ANCESTOR_KERNEL_NS_PER_TABLE_CHUNK * n_table_chunks
        + n_table_cells / _ANCESTOR_KERNEL_TABLE_CELLS_PER_NS
    )
    ancestor_ns = _ANCESTOR_KERNEL_NS_PER_ANCESTOR * ancestors_per_label * n_entries
    pair_kernel_ns = (
        _PAIR_KERNEL_NS_PER_SAMPLE * n_samples
        + _PAIR_KERNEL_NS_PER_ENTRY * n_entries
        + _PAIR_KERNEL_NS_PER_PAIR * n_pairs
    )
    return ancestor_ns + table_ns < pair_kernel_ns


def _match_by_ancestor_layer(
    inputs: Sequence[LabelSets], pairs: SharedAncestorSimilarity
) -> list[Floats]:
    """Return the true and the predicted credits, if each label has one ancestor per layer."""
    credits = [np.zeros(len(label_sets.indices)) for label_sets in inputs]
    for layer_nodes, label_nodes, layer_credit in pairs.weight_layers or ():
        shared_masks = find_shared_nodes(
            inputs,
            [label_nodes.take(label_sets.indices) for label_sets in inputs],
            len(layer_nodes),
        )
        for credit, is_shared in zip(credits, shared_masks, strict=True):
            np.maximum(credit, is_shared * layer_credit, out=credit)
    return credits


def _match_by_ancestor_weight(
    inputs: Sequence[LabelSets], pairs: SharedAncestorSimilarity
) -> list[Floats]:
    """Return the true and the predicted credits, for arbitrary ancestors and weights.

    The best match through an ancestor is its lowest-weight descendant in the other input, which has
    the highest rank. Rank 0 means that there is none: its weight is infinite, so the credit is 0.
    """
    descending_weights, label_ranks = pairs.label_weight_ranks
    entry_ancestors = [pairs.ancestors.take(label_sets.indices) for label_sets in inputs]
    max_ranks = find_max_shared_ranks(
        inputs,
        entry_ancestors,
        [label_ranks.take(label_sets.indices) for label_sets in inputs],
        len(pairs.node_weights),
    )

    credits = []
    for label_sets, ancestors, ranks in zip(inputs, entry_ancestors, max_ranks, strict=True):
        weight_sums = descending_weights.take(ranks, mode="wrap")
        weight_sums += ancestors.broadcast_to_entries(pairs.label_weights.take(label_sets.indices))
        weight_ratios = pairs.node_weights.take(ancestors.indices, mode="wrap")
        np.divide(weight_ratios, weight_sums, out=weight_ratios)
        credits.append(2 * ancestors.compute_row_maxima(weight_ratios))
    return credits
