"""`decode_labels`: any input as plain lists of labels."""

from __future__ import annotations

from collections.abc import Hashable
from itertools import pairwise
from typing import cast

from semantic_f1_score._pipeline import LabelDataset, read_dataset
from semantic_f1_score.inputs.base import LabelsLike
from semantic_f1_score.similarity._similarity import MatrixLike, get_backend


def decode_labels(y: LabelsLike, similarity: MatrixLike | None = None) -> list[list[Hashable]]:
    """Convert labels in any format to one list of labels per sample.

    The result has exactly the labels that a score of `y` would use, for inspection or saving.

    Parameters
    ----------
    y : array-like, sparse matrix, frame or Form of length n_samples
        Labels in any format, such as one-hot rows, `from_text(...)` or `tuned.apply(scores)`.
    similarity : Similarity, array-like of shape (n_labels, n_labels) or None, default=None
        Gives names to IDs and to columns without names.

    Returns
    -------
    labels : list of list
        The distinct labels of each sample, in the order of the matrix or the columns, or else
        sorted. Ignored labels are excluded.

    Raises
    ------
    ValueError
        If `y` has an ambiguous format or an unknown label, or `similarity` is `continuous()`.

    Examples
    --------
    >>> S = sf.similarity.ordinal(["low", "medium", "high"])
    >>> sf.decode_labels(sf.from_scores([[0.9, 0.6, 0.1], [0.2, 0.1, 0.3]], 0.5), S)
    [['low', 'medium'], []]
    """
    backend = get_backend(similarity)
    backend.check_has_labels("decode")
    dataset = cast(LabelDataset, read_dataset({"y": y}, backend))
    if not dataset.sample_count:
        return []
    label_sets, _ = dataset.remove_ignored_labels(
        [indexed.encode_all() for indexed in dataset.inputs]
    )
    labels = list(map(dataset.vocabulary.labels.__getitem__, label_sets.indices.tolist()))
    return [labels[start:stop] for start, stop in pairwise(label_sets.offsets.tolist())]
