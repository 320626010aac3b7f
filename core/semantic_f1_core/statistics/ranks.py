"""Rank systems by the pairwise differences that are statistically significant."""

from __future__ import annotations

import numpy as np

from semantic_f1_core.arrays import Floats, Ints
from semantic_f1_core.statistics.inference import apply_holm_correction


def build_holm_pvalue_matrix(pvalues: Floats, system_count: int) -> Floats:
    """Apply Holm's correction and arrange the p-values as a symmetric matrix.

    Parameters
    ----------
    pvalues : ndarray of shape (n_pairs,)
        One p-value per pair, in the order of `itertools.combinations`. NaN counts as 1.
    system_count : int
        Number of systems.

    Returns
    -------
    ndarray of shape (n_systems, n_systems)
        Adjusted p-values, with 1 on the diagonal.
    """
    rows, columns = np.triu_indices(system_count, 1)
    adjusted = apply_holm_correction(np.nan_to_num(pvalues, nan=1.0))
    matrix = np.eye(system_count)
    matrix[rows, columns] = adjusted
    matrix[columns, rows] = adjusted
    return matrix


def compute_significance_ranks(scores: Floats, pvalues: Floats, alpha: float) -> Ints:
    """Rank each system as one plus the number of significantly better systems.

    Parameters
    ----------
    scores : ndarray of shape (n_systems,)
        Score of each system, where higher is better.
    pvalues : ndarray of shape (n_systems, n_systems)
        P-value of the difference between each two systems.
    alpha : float
        Significance level. A p-value below it is significant.

    Returns
    -------
    ndarray of shape (n_systems,)
        Ranks, starting at 1. Several systems can share a rank.
    """
    is_better = (pvalues < alpha) & (scores[:, None] > scores)
    ranks: Ints = 1 + is_better.sum(axis=0)
    return ranks
