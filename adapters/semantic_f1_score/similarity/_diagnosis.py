"""Summary statistics of a similarity matrix."""

from __future__ import annotations

from collections.abc import Hashable

from attrs import frozen

from semantic_f1_core.similarity.summary import summarize_similarities
from semantic_f1_score._checks import check_integer
from semantic_f1_score._table import Table, TabularResult, transpose_to_columns
from semantic_f1_score.similarity._similarity import (
    MatrixLike,
    check_dense_label_limit,
    get_backend,
)

# If the lowest similarity exceeds this, the printed table suggests `rescale`.
_HIGH_MINIMUM_SIMILARITY = 0.1


@frozen(repr=False)
class Diagnosis(TabularResult):
    """Summary of a similarity matrix, as returned by `diagnose`.

    Attributes
    ----------
    low : float
        Lowest similarity between different labels.
    mean : float
        Mean similarity between different labels.
    high : float
        Highest similarity between different labels.
    closest : list of (label, label, float)
        Most similar pairs of different labels, with their similarities, in descending order.
    indistinguishable : list of list
        Groups of labels that give each other full credit. In an asymmetric matrix, one
        direction is sufficient.

    Examples
    --------
    >>> diagnosis = sf.similarity.diagnose(sf.similarity.ordinal(["low", "medium", "high"]))
    >>> diagnosis.low, diagnosis.high
    (0.0, 0.5)
    """

    low: float
    mean: float
    high: float
    closest: list[tuple[Hashable, Hashable, float]]
    indistinguishable: list[list[Hashable]]

    @property
    def table(self) -> Table:
        """Table of the most similar pairs."""
        title = f"Between different labels: {self.low:.3f} to {self.high:.3f}, mean {self.mean:.3f}"
        notes = [
            f"Cannot be told apart: {', '.join(map(str, group))}"
            for group in self.indistinguishable
        ]
        if self.low > _HIGH_MINIMUM_SIMILARITY:
            notes.append(
                f"Every wrong label scores at least {self.low:.2f}; rescale removes this minimum."
            )
        columns = transpose_to_columns(("label", "closest to", "similarity"), self.closest)
        return Table(columns, title, notes)


def diagnose(similarity: MatrixLike, top: int = 5) -> Diagnosis:
    """Summarize the values of a similarity matrix.

    Parameters
    ----------
    similarity : Similarity or array-like of shape (n_labels, n_labels)
        A `Similarity`, or any matrix that it accepts.
    top : int, default=5
        Number of most similar pairs to report.

    Returns
    -------
    diagnosis : Diagnosis
        Range of the matrix, its most similar pairs, and any indistinguishable labels.

    Raises
    ------
    ValueError
        If `similarity` has no fixed list of labels or too many for a dense matrix, or `top` is
        less than 1.

    Examples
    --------
    >>> S = sf.similarity.plutchik(["trust", "admiration"])
    >>> sf.similarity.diagnose(S).indistinguishable
    [['trust', 'admiration']]
    """
    backend = get_backend(similarity)
    labels = backend.vocabulary.classes
    pairs = backend.get_class_similarities()
    top = check_integer(top, "top")
    n_labels = check_dense_label_limit(len(labels))
    low, mean, top_pairs, representatives = summarize_similarities(
        pairs, n_labels, top, backend.is_symmetric
    )

    # A label's representative is the lowest index with which it has full credit, or its own.
    duplicate_groups: dict[int, list[Hashable]] = {}
    for index, representative in enumerate(representatives.tolist()):
        if representative != index:
            group = duplicate_groups.setdefault(representative, [labels[representative]])
            group.append(labels[index])

    closest = [(labels[row], labels[column], value) for row, column, value in top_pairs]
    high = closest[0][2] if closest else low
    return Diagnosis(low, mean, high, closest, list(duplicate_groups.values()))
