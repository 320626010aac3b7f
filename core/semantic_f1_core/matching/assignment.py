"""One-to-one matching, which solves a linear assignment problem for each sample.

The Hungarian baseline extends that assignment to the labels that it leaves unmatched.
"""

from __future__ import annotations

from operator import itemgetter
from typing import Literal, TypeAlias

import numpy as np

from semantic_f1_core.arrays import TIE_TOLERANCE, Floats, Ints
from semantic_f1_core.matching.best import match, specialize_similarity
from semantic_f1_core.matching.blocks import iter_sample_blocks
from semantic_f1_core.matching.credits import Credits
from semantic_f1_core.matching.match_indices import Matches
from semantic_f1_core.sets import LabelSets
from semantic_f1_core.similarity.pairs import (
    Identity,
    Pairs,
    check_matrix_indices,
    compute_similarity_matrix,
)

MeanType: TypeAlias = Literal["arithmetic", "harmonic"]
MEAN_TYPES = ("arithmetic", "harmonic")

MAX_SAMPLE_PAIRS = 25_000_000
"""Maximum number of label pairs in a sample. The solver needs its full matrix, and cubic time."""

# Weight of the secondary objective that decides between assignments of equal total similarity.
_TIE_BREAK_WEIGHT = 1e-9
# Similarities are rounded to the precision of `TIE_TOLERANCE`, so that near ties become exact.
_TIE_DECIMALS = 12


def find_one_to_one_matches(
    true: LabelSets, pred: LabelSets, pairs: Pairs
) -> tuple[Matches, Matches]:
    """Find the one-to-one assignment with the highest total similarity in each sample.

    Among tied assignments, one with the most labels matched with themselves is selected. An
    unmatched label has credit 0.

    Parameters
    ----------
    true, pred : LabelSets
        True and predicted labels of the same samples.
    pairs : Pairs
        Similarity between label indices.

    Returns
    -------
    pred_matches : Matches
        The true label assigned to each entry of `pred`.
    true_matches : Matches
        The predicted label assigned to each entry of `true`.

    Raises
    ------
    IndexError
        If `pairs` is a matrix and a label index is outside it.
    ValueError
        If a sample has more than `MAX_SAMPLE_PAIRS` label pairs.
    """
    check_matrix_indices(pairs, true.indices, pred.indices)
    pairs = specialize_similarity(pairs, true, pred, is_one_to_one=True)
    pred_matches = Matches.from_unmatched(pred)
    true_matches = Matches.from_unmatched(true)
    for block in iter_sample_blocks(true, pred, pad=False):
        similarities = _compute_sample_matrices(pairs, block.true.labels, block.pred.labels)
        is_same_label = block.true.labels.T[:, :, None] == block.pred.labels.T[:, None]
        gains = similarities + _TIE_BREAK_WEIGHT * is_same_label

        true_entries = block.true.entry_indices.T
        pred_entries = block.pred.entry_indices.T
        _, n_true, n_pred = similarities.shape
        if n_true <= n_pred:
            assignment = _solve_assignments(gains)
            credit = _take_assigned_values(similarities, assignment)
            pred_entries = np.take_along_axis(pred_entries, assignment, axis=1)
        else:
            assignment = _solve_assignments(gains.mT)
            credit = _take_assigned_values(similarities.mT, assignment)
            true_entries = np.take_along_axis(true_entries, assignment, axis=1)

        true_matches.partner[true_entries] = pred.indices.take(pred_entries)
        true_matches.credit[true_entries] = credit
        pred_matches.partner[pred_entries] = true.indices.take(true_entries)
        pred_matches.credit[pred_entries] = credit
    return pred_matches, true_matches


def match_one_to_one(true: LabelSets, pred: LabelSets, pairs: Pairs) -> Credits:
    """Compute the credit of each label under one-to-one matching.

    The true and the predicted labels of each sample are paired so that the total similarity is
    highest. Both labels of a pair get its similarity as credit, and an unmatched label gets 0.

    Parameters
    ----------
    true, pred : LabelSets
        True and predicted labels of the same samples.
    pairs : Pairs
        Similarity between label indices.

    Returns
    -------
    credits : Credits
        The credit of each entry of `true` and of `pred`.

    Raises
    ------
    IndexError
        If `pairs` is a matrix and a label index is outside it.
    ValueError
        If a sample has more than 25,000,000 label pairs, unless `pairs` is `Identity`.

    References
    ----------
    Kuhn (1955). The Hungarian method for the assignment problem.
    """
    if isinstance(pairs, Identity):
        return match(true, pred, pairs)
    pred_matches, true_matches = find_one_to_one_matches(true, pred, pairs)
    return Credits.from_entry_credits(true, pred, true_matches.credit, pred_matches.credit)


def hungarian_rows(
    true: LabelSets, pred: LabelSets, pairs: Pairs, mean_type: MeanType = "arithmetic"
) -> Floats:
    """Compute the Hungarian score of each sample.

    The labels are paired one to one so that the total similarity is highest, and each unmatched
    label is then paired with its most similar label of the other input. The score is the mean
    similarity of these `max(n_true, n_pred)` pairs.

    Parameters
    ----------
    true, pred : LabelSets
        True and predicted labels of the same samples.
    pairs : Pairs
        Similarity between label indices.
    mean_type : {"arithmetic", "harmonic"}, default="arithmetic"
        The mean to take over the pairs.

    Returns
    -------
    scores : ndarray of shape (n_samples,)
        0 if one of the sample's two label sets is empty, and NaN if both are.

    Raises
    ------
    IndexError
        If `pairs` is a matrix and a label index is outside it.
    ValueError
        If a sample has more than 25,000,000 label pairs.

    References
    ----------
    Kuhn (1955). The Hungarian method for the assignment problem.
    """
    check_matrix_indices(pairs, true.indices, pred.indices)
    pairs = specialize_similarity(pairs, true, pred, is_one_to_one=True)
    scores = np.where(true.sizes + pred.sizes > 0, 0.0, np.nan)
    for block in iter_sample_blocks(true, pred, pad=False):
        similarities = _compute_sample_matrices(pairs, block.true.labels, block.pred.labels)
        _, n_true, n_pred = similarities.shape
        if n_true < n_pred:
            similarities = similarities.mT
        credit = _take_assigned_values(similarities, _solve_extended_assignments(similarities))
        if mean_type == "arithmetic":
            means = credit.mean(axis=1)
        else:
            with np.errstate(divide="ignore", over="ignore"):
                means = 1 / (1 / credit).mean(axis=1)
        scores[block.sample_indices] = means
    return scores


def hungarian_pairs(true: Ints, pred: Ints, pairs: Pairs) -> tuple[Ints, Ints]:
    """Find the label pairs over which `hungarian_rows` averages, for one sample.

    Parameters
    ----------
    true : ndarray of shape (n_true,)
        True label indices.
    pred : ndarray of shape (n_pred,)
        Predicted label indices.
    pairs : Pairs
        Similarity between label indices.

    Returns
    -------
    true_labels, pred_labels : ndarray of shape (max(n_true, n_pred),)
        The true and the predicted label of each pair. Empty if `true` or `pred` is empty.

    Raises
    ------
    IndexError
        If `pairs` is a matrix and a label index is outside it.
    ValueError
        If there are more than 25,000,000 label pairs.
    """
    check_matrix_indices(pairs, true, pred)
    if not len(true) or not len(pred):
        return true[:0], pred[:0]
    similarities = _compute_sample_matrices(pairs, true[:, None], pred[:, None])
    if len(true) >= len(pred):
        assignment = _solve_extended_assignments(similarities)[0]
        return true, pred[assignment]
    assignment = _solve_extended_assignments(similarities.mT)[0]
    return true[assignment], pred


def _compute_sample_matrices(pairs: Pairs, true_labels: Ints, pred_labels: Ints) -> Floats:
    """Return similarities of shape (n_samples, n_true, n_pred).

    The labels have shapes (n_true, n_samples) and (n_pred, n_samples).
    """
    n_true, n_samples = true_labels.shape
    n_pred = len(pred_labels)
    if n_true * n_pred > MAX_SAMPLE_PAIRS:
        raise ValueError(
            f"A sample has {n_true:,} true and {n_pred:,} predicted labels, which form "
            f"{n_true * n_pred:,} pairs. One-to-one matching and the Hungarian score support at "
            f"most {MAX_SAMPLE_PAIRS:,} pairs per sample. Pass fewer labels per sample, or compute "
            "Semantic F1 with `matching='best'`, which has no such limit."
        )
    if n_samples == 1:
        return compute_similarity_matrix(pairs, true_labels[:, 0], pred_labels[:, 0])[None]
    return (
        pairs.compute_block(true_labels, pred_labels)
        .transpose(2, 0, 1)
        .astype(np.float64, order="C")
    )


def _take_assigned_values(matrices: Floats, assignment: Ints) -> Floats:
    """Return `matrices[i, j, assignment[i, j]]` for each sample `i` and row `j`."""
    return np.take_along_axis(matrices, assignment[..., None], axis=2)[..., 0]


def _solve_extended_assignments(similarities: Floats) -> Ints:
    """Return a column for each row of matrices of shape (n_samples, n_rows, n_columns).

    Requires `n_rows >= n_columns`. Rows outside the optimal assignment get their best column.
    """
    n_samples, _, n_columns = similarities.shape
    row_maxima = similarities.max(axis=2, keepdims=True)
    columns: Ints = (similarities >= row_maxima - TIE_TOLERANCE).argmax(axis=2)
    if n_columns > 1:
        # Tied assignments can leave different rows unmatched. Preferring the one whose unmatched
        # rows have the highest maxima makes the arithmetic score independent of the label order.
        penalties = _TIE_BREAK_WEIGHT * row_maxima.round(_TIE_DECIMALS)
        gains = similarities.round(_TIE_DECIMALS) - penalties
        assigned_rows = _solve_assignments(gains.mT)
        columns[np.arange(n_samples)[:, None], assigned_rows] = np.arange(n_columns)
    return columns


def _solve_assignments(gains: Floats) -> Ints:
    """Return a distinct column for each row of each matrix, so that the total gain is highest.

    `gains` has shape (n_samples, n_rows, n_columns), with `n_rows <= n_columns`.
    """
    columns: Ints = gains.argmax(axis=2)
    sorted_columns = np.sort(columns)
    # If all rows of a sample have different best columns, that assignment is already optimal.
    has_conflict = (sorted_columns[:, 1:] == sorted_columns[:, :-1]).any(axis=1)
    if has_conflict.any():
        from scipy.optimize import linear_sum_assignment

        costs = np.negative(gains[has_conflict], order="C")
        solutions = map(linear_sum_assignment, costs)
        solved_columns = list(map(itemgetter(1), solutions))
        columns[has_conflict] = np.concatenate(solved_columns).reshape(len(costs), -1)
    return columns
