"""Changes in credit as the threshold decreases and candidates become predictions.

The credit of a candidate does not depend on the threshold. The credit of a true label is a
cumulative maximum along its sample's ranking, so it increases in a few steps, called *gains*.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semantic_f1_core.arrays import Array, Floats, Ints
from semantic_f1_core.matching.best import match
from semantic_f1_core.matching.blocks import iter_sample_blocks
from semantic_f1_core.sets import LabelSets
from semantic_f1_core.similarity.pairs import Identity, Pairs


class Gains(NamedTuple):
    """Increases in the credit of true labels.

    Attributes
    ----------
    candidates : ndarray of shape (n_gains,)
        Index of the candidate that causes each gain.
    targets : ndarray of shape (n_gains,)
        Index of the true label whose credit increases, or of its unit once units are assigned.
    amounts : ndarray of shape (n_gains,)
        Increase in credit.
    """

    candidates: Array
    targets: Ints
    amounts: Floats

    @classmethod
    def from_parts(cls, parts: Sequence[Gains]) -> Gains:
        """Concatenate one or more `parts`, in order."""
        return cls._make(np.concatenate(columns) for columns in zip(*parts, strict=True))

    def take(self, index: Array | slice) -> Gains:
        """Select gains by an index array, a boolean mask or a slice."""
        return Gains._make(column[index] for column in self)


def compute_credits_and_gains(
    true: LabelSets, ranked: LabelSets, pairs: Pairs
) -> tuple[Floats, Gains]:
    """Compute the credit of each candidate, and the gains that it causes.

    With similarity S, the credit of a candidate c is ``max(S[t, c])`` over the true labels t of
    its sample. It causes a gain for t if ``S[t, c]`` exceeds ``S[t, b]`` for every candidate b
    that is ranked before c, and 0.

    Parameters
    ----------
    true : LabelSets
        The true labels of each sample.
    ranked : LabelSets
        The candidates of each sample, in order of descending score.
    pairs : Pairs
        Similarity between label indices.

    Returns
    -------
    candidate_credit : ndarray of shape (n_candidates,)
        Credit of each entry of `ranked`.
    gains : Gains
        `candidates` holds entry indices of `ranked`, and `targets` holds label indices.
    """
    if isinstance(pairs, Identity):
        # A true label has at most one gain: full credit, from the same label.
        candidate_credit = match(true, ranked, pairs).pred_entry_credit
        matched = np.flatnonzero(candidate_credit)
        return candidate_credit, Gains(matched, ranked.indices.take(matched), np.ones(len(matched)))

    candidate_credit = np.zeros(len(ranked.indices))
    true_credit = np.zeros(len(true.indices))
    parts = [Gains(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0))]
    for block in iter_sample_blocks(true, ranked, pad=True):
        is_unpadded = np.ones(block.true.entry_indices.shape, np.bool_)
        is_unpadded[block.true.padding_slice] = block.true.is_unpadded
        for true_slice, pred_slice, similarities in block.iter_similarity_tiles(pairs):
            true_entries = block.true.entry_indices[true_slice]
            pred_entries = block.pred.entry_indices[pred_slice]
            maxima = similarities.max(axis=0)
            if true_slice.start:  # An earlier tile covered other true labels of these candidates.
                maxima = np.maximum(maxima, candidate_credit[pred_entries])
            candidate_credit[pred_entries] = maxima

            cumulative = _compute_cumulative_maxima(true_credit.take(true_entries), similarities)
            true_credit[true_entries] = cumulative[-1]
            is_gain = cumulative[1:] > cumulative[:-1]
            is_gain &= is_unpadded[true_slice]
            gain_indices = np.flatnonzero(is_gain)
            ranks, true_cells = np.divmod(gain_indices, true_entries.size)
            amounts = cumulative[1:].take(gain_indices) - cumulative[:-1].take(gain_indices)
            labels = block.true.labels[true_slice].take(true_cells)
            n_samples = true_entries.shape[1]
            parts.append(Gains(pred_entries[ranks, true_cells % n_samples], labels, amounts))
    return candidate_credit, Gains.from_parts(parts)


def _compute_cumulative_maxima(initial_credit: Floats, similarities: Array) -> Floats:
    """Return the credit of each true label initially and after each candidate.

    `similarities` has shape (n_true, n_candidates, n_samples), and the result has shape
    (1 + n_candidates, n_true, n_samples).
    """
    maxima = np.concatenate([initial_credit[None], similarities.transpose(1, 0, 2)])
    return np.maximum.accumulate(maxima, out=maxima)
