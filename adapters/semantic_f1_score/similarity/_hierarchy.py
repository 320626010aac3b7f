"""Similarities from a taxonomy."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any, Literal

import numpy as np

from semantic_f1_core.arrays import Bools, Floats, Ints
from semantic_f1_core.similarity.ancestry import AncestorJaccardSimilarity
from semantic_f1_core.similarity.hierarchy import (
    build_taxonomy_similarity,
    impute_unseen_information,
)
from semantic_f1_core.similarity.information import (
    compute_ancestor_maximum,
    compute_information_content,
)
from semantic_f1_score._checks import (
    check_choice,
    check_type,
    format_value,
    series_to_dict,
    to_float_array,
)
from semantic_f1_score._edges import EdgeOrder, Relations
from semantic_f1_score._labels import check_label_list
from semantic_f1_score._taxonomy import Taxonomy, read_taxonomy
from semantic_f1_score._types import EdgesLike, LabelList
from semantic_f1_score._vocabulary import NO_CLASSES, Vocabulary
from semantic_f1_score.inputs.ancestors import wrap_in_taxonomy
from semantic_f1_score.inputs.base import LabelsLike
from semantic_f1_score.inputs.read import read_single_input
from semantic_f1_score.similarity._similarity import Similarity, make_similarity

# Values of `information` must be below this, which excludes infinity and overflow in their sums.
_MAX_INFORMATION = 1e100
# A child's information content may be lower than its parent's by this fraction, from rounding.
_RELATIVE_TOLERANCE = 1e-6


def hierarchy(
    edges: EdgesLike,
    labels: LabelList | None = None,
    *,
    method: Literal["wu-palmer", "lin", "overlap"] = "wu-palmer",
    information: Mapping[Any, float] | None = None,
    order: EdgeOrder | None = None,
    relations: Relations | None = None,
) -> Similarity:
    """Build a similarity from a tree, a forest or a directed acyclic graph of labels.

    Labels with no common ancestor have similarity 0.

    Parameters
    ----------
    edges : iterable of pairs, frame, dict or networkx.DiGraph
        Taxonomy: (parent, child) pairs, a frame of those with an optional relation column, a
        dict from parent to children, or a directed graph. A blank parent marks a root.
    labels : array-like of shape (n_labels,), default=None
        Labels of the task, in matrix order. If None, any node may occur, the macro average
        covers the nodes that do, and positional labels or unnamed columns raise an error unless
        the nodes are 0 to n - 1.
    method : {"wu-palmer", "lin", "overlap"}, default="wu-palmer"
        `"wu-palmer"` is twice the depth of the deepest common ancestor divided by the sum of
        both depths. `"lin"` is the same with information content in place of depth. `"overlap"`
        is the Jaccard index of the two sets of ancestors.
    information : dict or Series, default=None
        Information content of each node, for `method="lin"`. See `information_content`.
    order : {"parent-child", "child-parent"}, default=None
        Direction of the edges. Required if roots would outnumber leaves or the edges have
        relations, unless a column name identifies the `parent` or the `child`.
    relations : str or iterable, default=None
        Relations that define a parent, such as `["is_a", "part_of"]`. Required if the edges
        have several. The relation of an edge is its key in a graph, its third item, or a column
        or attribute with a name like `relation`.

    Returns
    -------
    similarity : Similarity
        Similarity of the labels, in their order.

    Raises
    ------
    ValueError
        If `edges` has a cycle or an ambiguous direction, a label is not a node, only one of
        `method="lin"` and `information` is set, or `information` is missing for a node or lower
        than for its parent.

    Examples
    --------
    >>> S = sf.similarity.hierarchy([("animal", "cat"), ("animal", "dog")])
    >>> S["cat", "dog"]
    0.5
    """
    check_choice(method, "method", ("wu-palmer", "lin", "overlap"))
    if method == "lin" and information is None:
        raise ValueError(
            "method='lin' requires `information`, got None. Pass "
            "`information=similarity.information_content(y, edges)`."
        )
    if method != "lin" and information is not None:
        raise ValueError(
            f"`information` applies only to method='lin', got method={method!r}. Pass "
            "method='lin', or omit `information`."
        )

    taxonomy = read_taxonomy(edges, order, relations)
    vocabulary = Vocabulary(taxonomy.nodes, is_taxonomy=True, class_index=taxonomy.node_index)
    label_nodes = np.arange(len(taxonomy.nodes))
    if labels is not None:
        vocabulary = Vocabulary(check_label_list(labels))
        label_nodes = taxonomy.find_nodes(vocabulary.classes, "labels")
    if method == "overlap":
        return make_similarity(
            AncestorJaccardSimilarity(taxonomy.ancestors.take(label_nodes)), vocabulary
        )

    node_weights = taxonomy.depths.astype(np.float64)
    if information is not None:
        node_weights = _read_information_weights(series_to_dict(information), taxonomy, label_nodes)
    pairs = build_taxonomy_similarity(taxonomy.ancestors, label_nodes, node_weights)
    return make_similarity(pairs, vocabulary)


def information_content(
    y: LabelsLike,
    edges: EdgesLike,
    *,
    order: EdgeOrder | None = None,
    relations: Relations | None = None,
) -> dict[Hashable, float]:
    """Compute the information content of each node of a taxonomy.

    This is -log of the fraction of labelled samples that contain the node or a descendant. A
    node that occurs in no sample gets a count of 0.5, or half the count of its rarest parent if
    that is less. Samples with no labels are excluded, so the root of a tree has information
    content 0.

    Parameters
    ----------
    y : array-like, sparse matrix, frame or Form of length n_samples
        Training labels, in any format that `y_true` of `semantic_f1_score` accepts.
    edges : iterable of pairs, frame, dict or networkx.DiGraph
        Taxonomy: (parent, child) pairs, a frame of those with an optional relation column, a
        dict from parent to children, or a directed graph. A blank parent marks a root.
    order : {"parent-child", "child-parent"}, default=None
        Direction of the edges. Required if roots would outnumber leaves or the edges have
        relations, unless a column name identifies the `parent` or the `child`.
    relations : str or iterable, default=None
        Relations that define a parent, such as `["is_a", "part_of"]`. Required if the edges
        have several. The relation of an edge is its key in a graph, its third item, or a column
        or attribute with a name like `relation`.

    Returns
    -------
    information : dict
        Information content by node, to pass to `hierarchy` as `information`.

    Raises
    ------
    ValueError
        If `y` has no labels or contains a label that is not a node, or `edges` is invalid.

    Examples
    --------
    >>> edges = {"animal": ["cat", "dog"]}
    >>> information = sf.similarity.information_content([["cat"], ["dog"]], edges)
    >>> {node: round(value, 3) for node, value in information.items()}
    {'animal': 0.0, 'cat': 0.693, 'dog': 0.693}
    """
    taxonomy = read_taxonomy(edges, order, relations)
    samples, vocabulary = read_single_input("y", wrap_in_taxonomy(y, taxonomy), NO_CLASSES)
    label_counts = np.zeros(vocabulary.size, np.intp)
    sample_count = 0
    for label_sets in samples.iter_chunks():
        label_counts += np.bincount(label_sets.indices, minlength=vocabulary.size)
        sample_count += int(np.count_nonzero(label_sets.sizes))
    if not sample_count:
        raise ValueError("`y` has no labels. Expected at least one sample with a label.")

    occurring_indices = np.flatnonzero(label_counts)
    labels = [vocabulary.get_label(index) for index in occurring_indices.tolist()]
    node_counts = np.zeros(len(taxonomy.nodes))
    node_counts[taxonomy.find_nodes(labels, "y")] = label_counts[occurring_indices]
    information = compute_information_content(node_counts, sample_count, taxonomy.parents)
    return dict(zip(taxonomy.nodes, information.tolist(), strict=True))


def _read_information_weights(
    information: Mapping[Any, float], taxonomy: Taxonomy, label_nodes: Ints
) -> Floats:
    """Validate `information`, and return the weight of each node of `taxonomy`.

    Only `label_nodes` and their ancestors require a value.
    """
    check_type(information, "information", Mapping, "a dict of nodes to numbers")
    nodes = taxonomy.nodes
    is_required = (
        np.bincount(taxonomy.ancestors.take(label_nodes).indices, minlength=len(nodes)) > 0
    )
    weights = to_float_array([information.get(node, np.nan) for node in nodes], "information")
    weights = weights.astype(np.float64)
    if weights.ndim > 1:
        raise ValueError(
            f"`information` must map each node to one number, got values of shape "
            f"{weights.shape[1:]}."
        )
    is_invalid = is_required & ~((weights >= 0) & (weights < _MAX_INFORMATION))
    if is_invalid.any():
        node = nodes[is_invalid.argmax()]
        received = format_value(information[node]) if node in information else "no entry"
        raise ValueError(
            f"`information` needs a finite number of 0 or more for {format_value(node)}, got "
            f"{received}. Compute it with `similarity.information_content(y, edges)`."
        )
    weights[~is_required] = 0

    # Other tools assign 0 to a node that occurs in no sample. The node with the highest weight is
    # assumed to occur in one sample.
    ancestor_maxima = compute_ancestor_maximum(weights, taxonomy.ancestors)
    is_unseen = is_required & (weights == 0) & (ancestor_maxima > 0)
    weights = impute_unseen_information(weights, is_unseen, weights.max(), taxonomy.parents)
    _check_information_monotonic(weights, is_required, taxonomy)
    return compute_ancestor_maximum(weights, taxonomy.ancestors)


def _check_information_monotonic(weights: Floats, is_required: Bools, taxonomy: Taxonomy) -> None:
    """Raise ValueError if a required node has a lower weight than one of its parents."""
    children = taxonomy.parents.row_indices
    parents = taxonomy.parents.indices
    is_decreasing = weights[children] < weights[parents] * (1 - _RELATIVE_TOLERANCE)
    is_decreasing &= is_required[children]
    if is_decreasing.any():
        edge_index = is_decreasing.argmax()
        child = children[edge_index]
        parent = parents[edge_index]
        raise ValueError(
            f"`information` is lower for {format_value(taxonomy.nodes[child])} than for its parent "
            f"{format_value(taxonomy.nodes[parent])} ({weights[child]:.9g} < "
            f"{weights[parent]:.9g}). It must not decrease from parent to child. Pass -log of each "
            "node's frequency, as `similarity.information_content(y, edges)` returns."
        )
