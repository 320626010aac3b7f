"""An order of labels in which similar ones are adjacent."""

from __future__ import annotations

import numpy as np

from semantic_f1_core.arrays import Floats, Ints

# The optimal order of the leaves takes cubic time, which is about a second for this many labels.
_MAX_OPTIMALLY_ORDERED_LABELS = 500


def order_labels_by_cluster(matrix: Floats) -> Ints:
    """Order labels as the leaves of an average-linkage clustering of their similarities.

    Parameters
    ----------
    matrix : ndarray of shape (n_labels, n_labels)
        Similarities from 0 to 1. The distance of two labels is 1 minus the mean of both directions.

    Returns
    -------
    order : ndarray of shape (n_labels,)
        A permutation of the label indices.
    """
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform

    if len(matrix) <= 2:
        return np.arange(len(matrix))
    similarities = (squareform(matrix, checks=False) + squareform(matrix.T, checks=False)) / 2
    is_small = len(matrix) <= _MAX_OPTIMALLY_ORDERED_LABELS
    tree = linkage(1 - similarities, "average", optimal_ordering=is_small)
    return leaves_list(tree).astype(np.intp)
