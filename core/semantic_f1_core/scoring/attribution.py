"""Attribution of credit to the label pairs that produced it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from semantic_f1_core.arrays import Floats, divide_or_zero
from semantic_f1_core.matching.match_indices import Matches

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def sum_credit_by_label_pair(
    matches: Matches, weights: Floats, n_labels: int, *, is_true: bool
) -> tuple[csr_array, csr_array]:
    """Sum the matches with positive weighted credit for each pair of different labels.

    Parameters
    ----------
    matches : Matches
        Best match and credit of each true entry, or of each predicted entry.
    weights : ndarray of shape (n_entries,)
        Weight of each entry.
    n_labels : int
        Number of labels.
    is_true : bool
        Whether `matches` describes the true entries instead of the predicted ones.

    Returns
    -------
    counts : csr_array of shape (n_labels, n_labels)
        Weighted number of matches, indexed by (true label, predicted label).
    credits : csr_array of shape (n_labels, n_labels)
        Weighted sum of their credits, with the same sparsity pattern.
    """
    from scipy.sparse import csr_array

    labels, matched_labels, credits = matches
    weighted_credits = credits * weights
    is_included = (labels != matched_labels) & (weighted_credits > 0)
    if is_true:
        cells = (labels[is_included], matched_labels[is_included])
    else:
        cells = (matched_labels[is_included], labels[is_included])
    shape = (n_labels, n_labels)
    count_matrix = csr_array((weights[is_included], cells), shape)
    credit_matrix = csr_array((weighted_credits[is_included], cells), shape)
    return count_matrix, credit_matrix


def compute_inexact_credit_fraction(matches: Matches, weights: Floats) -> float:
    """Compute the fraction of the weighted credit that comes from matches to a different label.

    Parameters
    ----------
    matches : Matches
        Best match and credit of each true entry, or of each predicted entry.
    weights : ndarray of shape (n_entries,)
        Weight of each entry.

    Returns
    -------
    float
        Fraction in [0, 1]. It is 0 if the total credit is 0.
    """
    weighted_credits = matches.credit * weights
    inexact_credit = weighted_credits[matches.label != matches.partner].sum()
    return float(divide_or_zero(inexact_credit, weighted_credits.sum()))
