"""Best matching: each label gets its highest similarity to the other input in its sample."""

from __future__ import annotations

import numpy as np

from semantic_f1_core.arrays import Array, Bools, Ints
from semantic_f1_core.matching.ancestors import (
    is_ancestor_kernel_faster,
    match_by_ancestors,
    match_exactly,
)
from semantic_f1_core.matching.blocks import BlockEntries, SampleBlock, iter_sample_blocks
from semantic_f1_core.matching.credits import BlockedCredits, CreditBlock, Credits
from semantic_f1_core.sets import LabelSets, enumerate_entry_pairs
from semantic_f1_core.similarity.ancestry import SharedAncestorSimilarity
from semantic_f1_core.similarity.cosines import PerLabelCosine, PerSampleCosine
from semantic_f1_core.similarity.expensive import ExpensiveSimilarity
from semantic_f1_core.similarity.pairs import (
    Dense,
    ExtendedSimilarity,
    Identity,
    Pairs,
    check_matrix_indices,
    compute_paired_similarities,
)
from semantic_f1_core.similarity.vectors import EmbeddingSimilarity

MAX_FLAT_PAIRS = 1 << 12
"""Up to this many label pairs, one flat lookup is faster than setting up blocks."""

CHEAP_SIMILARITIES = (Dense, Identity, SharedAncestorSimilarity)
"""Similarities so cheap per pair that padding saves time and a precomputed table does not."""

# Cost of an ancestor in the two special cases of the shared-ancestor kernel, relative to its cost
# in the general case.
_LAYERED_ANCESTOR_COST = 0.7
_IDENTITY_ANCESTOR_COST = 0.5


def match(true: LabelSets, pred: LabelSets, pairs: Pairs) -> Credits:
    """Compute the credit of each label as the similarity of its best match.

    Within a sample, a true label `t` gets the maximum of `S[t, p]` over the predicted labels `p`,
    and a predicted label `p` gets the maximum over the true labels `t`. The credit is 0 if the
    other set is empty.

    Parameters
    ----------
    true, pred : LabelSets
        True and predicted labels of the same samples.
    pairs : Pairs
        The similarity `S` between label indices.

    Returns
    -------
    credits : Credits
        The credit of each entry of `true` and of `pred`.

    Raises
    ------
    IndexError
        If `pairs` is a matrix and a label index is outside it.

    Examples
    --------
    >>> from semantic_f1_core import Dense
    >>> similarity = Dense(np.array([[1, 0.7], [0.7, 1]]))
    >>> credits = match(LabelSets.from_rows([[0, 1]]), LabelSets.from_rows([[0]]), similarity)
    >>> credits.true_entry_credit
    array([1. , 0.7])
    """
    check_matrix_indices(pairs, true.indices, pred.indices)
    if not len(true.indices) or not len(pred.indices):
        return Credits(BlockedCredits(true), BlockedCredits(pred))
    if isinstance(pairs, ExpensiveSimilarity) or (
        isinstance(pairs, CHEAP_SIMILARITIES) and _is_flat_kernel_faster(true, pred)
    ):
        return _match_flat_pairs(true, pred, pairs)

    pairs = specialize_similarity(pairs, true, pred)
    if isinstance(pairs, ExtendedSimilarity) and isinstance(pairs.fallback_pairs, Identity):
        return _match_known_and_unknown(true, pred, pairs)
    if isinstance(pairs, SharedAncestorSimilarity) and _prefers_ancestor_kernel(true, pred, pairs):
        return match_by_ancestors(true, pred, pairs)
    if true.has_one_label_per_row and pred.has_one_label_per_row:
        credit = compute_paired_similarities(pairs, true.indices, pred.indices)
        return Credits.from_entry_credits(true, pred, credit, credit)
    if isinstance(pairs, Identity):
        n_labels = int(max(true.indices.max(), pred.indices.max())) + 1
        if is_ancestor_kernel_faster(true, pred, _IDENTITY_ANCESTOR_COST, n_labels):
            return match_exactly(true, pred, n_labels)
    return _match_in_sample_blocks(true, pred, pairs)


def is_in_same_row(label_sets: LabelSets, reference: LabelSets) -> Bools:
    """Test for each entry whether its label is in the same row of `reference`.

    Parameters
    ----------
    label_sets : LabelSets
        The entries to test.
    reference : LabelSets
        Label sets with the same number of rows.

    Returns
    -------
    is_member : ndarray of shape (n_entries,)
        Boolean result for each entry of `label_sets`.
    """
    return match(reference, label_sets, Identity()).pred_entry_credit > 0


def specialize_similarity(
    pairs: Pairs, true: LabelSets, pred: LabelSets, is_one_to_one: bool = False
) -> Pairs:
    """Return the fastest form of a similarity for matching the given samples.

    Parameters
    ----------
    pairs : Pairs
        Similarity between label indices.
    true, pred : LabelSets
        True and predicted labels of the same samples.
    is_one_to_one : bool, default=False
        Whether the matching is one-to-one, rather than best matching.

    Returns
    -------
    pairs : Pairs
        A similarity that covers at least the label pairs that can change a credit.
    """
    if isinstance(pairs, ExpensiveSimilarity):
        return pairs.precompute_sample_pairs(true, pred, is_one_to_one)
    if isinstance(pairs, EmbeddingSimilarity):
        return pairs.native_precision_pairs
    return pairs


def _is_flat_kernel_faster(true: LabelSets, pred: LabelSets) -> bool:
    """Return whether the true entries and the label pairs both number at most `MAX_FLAT_PAIRS`."""
    return len(true.indices) <= MAX_FLAT_PAIRS and int(true.sizes @ pred.sizes) <= MAX_FLAT_PAIRS


def _prefers_ancestor_kernel(
    true: LabelSets, pred: LabelSets, pairs: SharedAncestorSimilarity
) -> bool:
    """Return whether `pairs` has no precomputed table, or the shared-ancestor kernel is faster."""
    ancestors_per_label = len(pairs.ancestors.indices) / len(pairs.ancestors)
    if pairs.weight_layers:
        ancestors_per_label *= _LAYERED_ANCESTOR_COST
    if pairs.dense_matrix is None:
        return True
    return is_ancestor_kernel_faster(true, pred, ancestors_per_label, len(pairs.node_weights))


def _match_flat_pairs(true: LabelSets, pred: LabelSets, pairs: Pairs) -> Credits:
    """Look up all label pairs in one call, which is slower per pair but needs almost no setup."""
    if isinstance(pairs, ExpensiveSimilarity):
        true_entries, pred_entries = pairs.list_required_pairs(true, pred)
    else:
        true_entries, pred_entries = enumerate_entry_pairs(true, pred)
    similarities = pairs.compute_block(
        true.indices.take(true_entries)[None], pred.indices.take(pred_entries)[None]
    )
    similarities = similarities[0, 0].astype(np.float64, copy=False)
    true_credit = np.zeros(len(true.indices))
    pred_credit = np.zeros(len(pred.indices))
    np.maximum.at(true_credit, true_entries, similarities)
    np.maximum.at(pred_credit, pred_entries, similarities)
    return Credits.from_entry_credits(true, pred, true_credit, pred_credit)


def _match_known_and_unknown(
    true: LabelSets, pred: LabelSets, pairs: ExtendedSimilarity
) -> Credits:
    """Match the labels inside and outside the matrix separately.

    An unknown label is similar only to itself, so the known labels can use their own fast kernel.
    """
    is_true_known = true.indices < pairs.n_base_labels
    is_pred_known = pred.indices < pairs.n_base_labels
    known_credits = match(
        true.select_entries(is_true_known), pred.select_entries(is_pred_known), pairs.base_pairs
    )
    unknown_credits = match(
        true.select_entries(~is_true_known),
        pred.select_entries(~is_pred_known),
        pairs.fallback_pairs,
    )

    true_credit = np.empty(len(true.indices))
    true_credit[is_true_known] = known_credits.true_entry_credit
    true_credit[~is_true_known] = unknown_credits.true_entry_credit
    pred_credit = np.empty(len(pred.indices))
    pred_credit[is_pred_known] = known_credits.pred_entry_credit
    pred_credit[~is_pred_known] = unknown_credits.pred_entry_credit
    return Credits.from_entry_credits(true, pred, true_credit, pred_credit)


def _match_in_sample_blocks(true: LabelSets, pred: LabelSets, pairs: Pairs) -> Credits:
    """Run the pair kernel: look up every label pair by block, and take the maxima."""
    true_blocks = []
    pred_blocks = []
    pad = isinstance(pairs, (*CHEAP_SIMILARITIES, PerLabelCosine, PerSampleCosine))
    for block in iter_sample_blocks(true, pred, pad=pad):
        true_maxima, pred_maxima = _compute_block_maxima(block, pairs)
        true_blocks.append(_build_credit_block(block.sample_indices, block.true, true_maxima))
        pred_blocks.append(_build_credit_block(block.sample_indices, block.pred, pred_maxima))
    return Credits(BlockedCredits(true, true_blocks), BlockedCredits(pred, pred_blocks))


def _compute_block_maxima(block: SampleBlock, pairs: Pairs) -> tuple[Array, Array]:
    """Return the highest similarity of each true label of `block`, and of each predicted label."""
    for true_slice, pred_slice, similarities in block.iter_similarity_tiles(pairs):
        tile_true_maxima = similarities.max(axis=1)
        tile_pred_maxima = similarities.max(axis=0)
        is_only_tile = true_slice.stop is None
        if is_only_tile:
            return tile_true_maxima, tile_pred_maxima

        is_first_tile = true_slice.start == pred_slice.start == 0
        if is_first_tile:
            true_maxima = np.zeros(block.true.labels.shape, similarities.dtype)
            pred_maxima = np.zeros(block.pred.labels.shape, similarities.dtype)
        np.maximum(true_maxima[true_slice], tile_true_maxima, out=true_maxima[true_slice])
        np.maximum(pred_maxima[pred_slice], tile_pred_maxima, out=pred_maxima[pred_slice])
    return true_maxima, pred_maxima


def _build_credit_block(sample_indices: Ints, entries: BlockEntries, maxima: Array) -> CreditBlock:
    """Convert `maxima` to float64 credits, with 0 for padding."""
    credit = maxima.astype(np.float64, copy=False)
    credit[entries.padding_slice] *= entries.is_unpadded
    return CreditBlock(sample_indices, entries.labels, credit)
