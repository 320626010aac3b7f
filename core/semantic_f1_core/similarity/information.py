"""Information content of the nodes of a taxonomy."""

from __future__ import annotations

import numpy as np

from semantic_f1_core.arrays import Floats
from semantic_f1_core.sets import LabelSets
from semantic_f1_core.similarity.hierarchy import impute_unseen_information


def compute_information_content(
    node_counts: Floats, sample_count: int, parents: LabelSets
) -> Floats:
    """Return `-log(node_counts / sample_count)` for each node.

    A node with a count of 0 gets half a sample, or half the count of its rarest parent if that
    is less.

    Parameters
    ----------
    node_counts : ndarray of shape (n_nodes,)
        Number of samples that contain each node or one of its descendants.
    sample_count : int
        Number of samples that have any label.
    parents : LabelSets of length n_nodes
        The parents of each node.

    Returns
    -------
    ndarray of shape (n_nodes,)
        Information content in nats.

    References
    ----------
    Resnik (1995). Using Information Content to Evaluate Semantic Similarity in a Taxonomy.
    """
    information = np.log(sample_count / np.maximum(node_counts, 1))
    return impute_unseen_information(information, node_counts == 0, np.log(sample_count), parents)


def compute_ancestor_maximum(values: Floats, ancestors: LabelSets) -> Floats:
    """Compute the maximum of `values` over each node and its ancestors.

    Parameters
    ----------
    values : ndarray of shape (n_nodes,)
        Value of each node.
    ancestors : LabelSets of length n_nodes
        Ancestors of each node, including the node itself.

    Returns
    -------
    ndarray of shape (n_nodes,)
        Maximum for each node.
    """
    return ancestors.compute_row_maxima(values.take(ancestors.indices))
