"""Find the index of the label that each label is best matched with."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from semantic_f1_core.arrays import TIE_TOLERANCE, Array, Floats, Ints
from semantic_f1_core.matching.best import CHEAP_SIMILARITIES, specialize_similarity
from semantic_f1_core.matching.blocks import iter_sample_blocks
from semantic_f1_core.sets import LabelSets
from semantic_f1_core.similarity.pairs import Pairs, check_matrix_indices

# A single sample with at most this many label pairs is matched directly, to avoid the block setup.
_MAX_UNBLOCKED_PAIRS = 1 << 12


class Matches(NamedTuple):
    """The true or the predicted labels, each with its match in the other input.

    Among equally good matches, a label is matched with itself, or else with the lowest index.

    Attributes
    ----------
    label : ndarray of shape (n_entries,)
        Label index of each entry.
    partner : ndarray of shape (n_entries,)
        Index of the label that it is matched with, or -1 if there is none.
    credit : ndarray of shape (n_entries,)
        Similarity of the two labels, or 0 if there is no match.
    """

    label: Ints
    partner: Ints
    credit: Floats

    @classmethod
    def from_unmatched(cls, label_sets: LabelSets) -> Matches:
        """Build matches in which no entry is matched.

        Parameters
        ----------
        label_sets : LabelSets
            The true or the predicted labels.

        Returns
        -------
        matches : Matches
            New arrays with `partner` equal to -1 and `credit` equal to 0.
        """
        n_entries = len(label_sets.indices)
        return cls(label_sets.indices, np.full(n_entries, -1), np.zeros(n_entries))


def partners(true: LabelSets, pred: LabelSets, pairs: Pairs) -> tuple[Matches, Matches]:
    """Find the most similar label of the other input for each label of each sample.

    Parameters
    ----------
    true, pred : LabelSets
        True and predicted labels of the same samples.
    pairs : Pairs
        Similarity between label indices.

    Returns
    -------
    pred_matches : Matches
        The best true label for each entry of `pred`.
    true_matches : Matches
        The best predicted label for each entry of `true`.

    Raises
    ------
    IndexError
        If `pairs` is a matrix and a label index is outside it.
    """
    check_matrix_indices(pairs, true.indices, pred.indices)
    pairs = specialize_similarity(pairs, true, pred)
    if len(true) == 1 and 0 < len(true.indices) * len(pred.indices) <= _MAX_UNBLOCKED_PAIRS:
        return _match_single_sample(true.indices[:, None], pred.indices[:, None], pairs)

    pred_matches = Matches.from_unmatched(pred)
    true_matches = Matches.from_unmatched(true)
    for block in iter_sample_blocks(true, pred, pad=isinstance(pairs, CHEAP_SIMILARITIES)):
        for true_slice, pred_slice, similarities in block.iter_similarity_tiles(pairs):
            pred_tile, true_tile = _match_tile(
                block.true.labels[true_slice], block.pred.labels[pred_slice], similarities
            )
            is_only_tile = true_slice.stop is None
            _update_matches(
                pred_matches, block.pred.entry_indices[pred_slice], pred_tile, is_only_tile
            )
            _update_matches(
                true_matches, block.true.entry_indices[true_slice], true_tile, is_only_tile
            )
    return pred_matches, true_matches


def _match_single_sample(
    true_labels: Ints, pred_labels: Ints, pairs: Pairs
) -> tuple[Matches, Matches]:
    """Return the predicted and the true matches of one sample, from labels of shape (size, 1)."""
    similarities = pairs.compute_block(true_labels, pred_labels)
    pred_tile, true_tile = _match_tile(true_labels, pred_labels, similarities)
    return _ravel_match_arrays(pred_tile), _ravel_match_arrays(true_tile)


def _ravel_match_arrays(matches: Matches) -> Matches:
    """Return `matches` with one-dimensional arrays."""
    return Matches(matches.label.ravel(), matches.partner.ravel(), matches.credit.ravel())


def _match_tile(
    true_labels: Ints, pred_labels: Ints, similarities: Array
) -> tuple[Matches, Matches]:
    """Return the predicted and the true matches within one tile.

    The labels have shapes (n_true, n_samples) and (n_pred, n_samples), and ascend along axis 0.
    """
    # Priority among ties: 2 for the label itself, and 1 for any other label.
    tie_priority = (true_labels[:, None] == pred_labels) + np.uint8(1)
    sample_indices = np.arange(true_labels.shape[1])

    def match_along_axis(labels: Ints, candidates: Ints, axis: int) -> Matches:
        maxima = np.maximum.reduce(similarities, axis, np.float64, keepdims=True)
        # `argmax` returns the first candidate of highest priority, which has the lowest index.
        best_indices = ((similarities >= maxima - TIE_TOLERANCE) * tie_priority).argmax(axis)
        return Matches(labels, candidates[best_indices, sample_indices], maxima.squeeze(axis))

    pred_matches = match_along_axis(pred_labels, true_labels, axis=0)
    true_matches = match_along_axis(true_labels, pred_labels, axis=1)
    return pred_matches, true_matches


def _update_matches(
    matches: Matches, entry_indices: Ints, tile_matches: Matches, is_only_tile: bool
) -> None:
    """Write the matches of a tile into `matches`, where they improve on those of earlier tiles."""
    label, partner, credit = tile_matches
    if not is_only_tile:
        # Earlier tiles have lower label indices, so only the label itself replaces a tied match.
        is_better = credit > matches.credit[entry_indices] + TIE_TOLERANCE
        is_better |= matches.partner[entry_indices] < 0
        is_better |= (credit >= matches.credit[entry_indices] - TIE_TOLERANCE) & (partner == label)
        entry_indices = entry_indices[is_better]
        partner = partner[is_better]
        credit = credit[is_better]
    matches.partner[entry_indices] = partner
    matches.credit[entry_indices] = credit
