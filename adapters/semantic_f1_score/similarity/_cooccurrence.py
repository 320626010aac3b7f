"""Similarities from the co-occurrence of labels in training samples."""

from __future__ import annotations

from typing import Literal

from semantic_f1_core.similarity.association import (
    AssociationMeasure,
    build_cooccurrence_similarity,
    estimate_max_cooccurring_pairs,
)
from semantic_f1_score._checks import check_choice
from semantic_f1_score._labels import check_label_list
from semantic_f1_score._types import LabelList
from semantic_f1_score._vocabulary import NO_CLASSES, Vocabulary
from semantic_f1_score.inputs.base import LabelsLike
from semantic_f1_score.inputs.read import read_single_input
from semantic_f1_score.similarity._scale import Scale, get_scale_baseline
from semantic_f1_score.similarity._similarity import (
    Similarity,
    check_dense_label_limit,
    make_similarity,
)

# Bounds the memory of the sparse result, which has up to one entry per co-occurring pair.
MAX_COOCCURRING_PAIRS = 400_000_000


def cooccurrence(
    y: LabelsLike,
    labels: LabelList | None = None,
    *,
    method: Literal["jaccard", "cosine", "npmi"] = "jaccard",
    scale: Scale = "clip",
) -> Similarity:
    """Build a similarity from how often two labels occur in the same sample.

    Parameters
    ----------
    y : array-like, sparse matrix, frame or Form of length n_samples
        Training labels, in any format that `y_true` of `semantic_f1_score` accepts.
    labels : array-like of shape (n_labels,), default=None
        Labels, in matrix order. None uses the columns of `y`, or the labels that occur in it.
    method : {"jaccard", "cosine", "npmi"}, default="jaccard"
        Association measure. `"npmi"` is normalized pointwise mutual information.
    scale : {"clip", "shift"}, default="clip"
        Mapping of a value `x` from [-1, 1] to [0, 1]: `"clip"` is `max(x, 0)`, and `"shift"` is
        the paper's `(1 + x) / 2`.

    Returns
    -------
    similarity : Similarity
        Similarity of the labels, in their order.

    Raises
    ------
    ValueError
        If `y` contains a label that is not in `labels`, or more than 400 million label pairs
        may co-occur.

    Examples
    --------
    >>> S = sf.similarity.cooccurrence([["a", "b"], ["a"], ["c"]])
    >>> S["a", "b"]
    0.5
    """
    check_choice(method, "method", ("jaccard", "cosine", "npmi"))
    return _build_association_similarity(y, labels, method, scale)


def correlation(
    y: LabelsLike, labels: LabelList | None = None, *, scale: Scale = "clip"
) -> Similarity:
    """Build a similarity from Pearson's r between the one-hot columns of the labels.

    The correlation is 0 for a label that occurs in no sample or in every sample.

    Parameters
    ----------
    y : array-like, sparse matrix, frame or Form of length n_samples
        Training labels, in any format that `y_true` of `semantic_f1_score` accepts.
    labels : array-like of shape (n_labels,), default=None
        Labels, in matrix order. None uses the columns of `y`, or the labels that occur in it.
    scale : {"clip", "shift"}, default="clip"
        Mapping of a value `x` from [-1, 1] to [0, 1]: `"clip"` is `max(x, 0)`, and `"shift"` is
        the paper's `(1 + x) / 2`.

    Returns
    -------
    similarity : Similarity
        Similarity of the labels, in their order.

    Raises
    ------
    ValueError
        If `y` contains a label that is not in `labels`, or more than 400 million label pairs
        may co-occur.

    Examples
    --------
    >>> S = sf.similarity.correlation([["a", "b"], ["a"], ["c"]])
    >>> round(S["a", "b"], 3)
    0.5
    """
    return _build_association_similarity(y, labels, "pearson", scale)


def _build_association_similarity(
    y: LabelsLike, labels: LabelList | None, measure: AssociationMeasure, scale: Scale
) -> Similarity:
    """Build a similarity from an association measure between the labels of `y`."""
    baseline = get_scale_baseline(scale)
    vocabulary = NO_CLASSES if labels is None else Vocabulary(check_label_list(labels))
    samples, vocabulary = read_single_input("y", y, vocabulary)
    label_sets = samples.encode_all()
    if vocabulary.unknown_labels or not vocabulary.classes:
        vocabulary = Vocabulary(check_label_list(vocabulary.labels, "y"))

    n_labels = vocabulary.size
    if baseline < 0:
        # Labels that never co-occur can have a positive similarity, so the result is dense.
        check_dense_label_limit(n_labels)
    n_pairs = estimate_max_cooccurring_pairs(label_sets, n_labels)
    if n_pairs > MAX_COOCCURRING_PAIRS:
        raise ValueError(
            f"Up to {n_pairs:,} pairs of labels co-occur in the samples of `y`; the limit is "
            f"{MAX_COOCCURRING_PAIRS:,}. Pass a subset of the samples."
        )
    return make_similarity(
        build_cooccurrence_similarity(label_sets, n_labels, measure, baseline), vocabulary
    )
