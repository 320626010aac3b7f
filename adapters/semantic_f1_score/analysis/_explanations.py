"""Attribution of credit to label pairs and to samples."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import TIE_TOLERANCE, Floats, Ints, merge_near_ties
from semantic_f1_core.matching.credits import Credits
from semantic_f1_core.matching.match_indices import Matches
from semantic_f1_core.scoring.means import fill_undefined_scores
from semantic_f1_core.sets import LabelSets
from semantic_f1_score._checks import check_integer
from semantic_f1_score._options import Options
from semantic_f1_score._pipeline import LabeledBatch
from semantic_f1_score._results import compute_sample_scores, find_named_matches
from semantic_f1_score._table import Table, TabularResult, make_single_row_table
from semantic_f1_score._vocabulary import Vocabulary
from semantic_f1_score.similarity._similarity import check_dense_label_limit
from semantic_f1_score.similarity._tables import labeled_matrix_to_pandas, labeled_matrix_to_polars

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    from scipy.sparse import csr_array


class _InexactShare(NamedTuple):
    predicted: float
    gold: float


class InexactShare(TabularResult, _InexactShare):
    """Fraction of the credit that comes from matches between distinct labels.

    Attributes
    ----------
    predicted : float
        Fraction of the credit of the predicted labels, which determines precision.
    gold : float
        Fraction of the credit of the true labels, which determines recall.
    """

    @property
    def table(self) -> Table:
        """Table of both fractions, in one row."""
        return make_single_row_table(self._asdict())


@frozen(eq=False, repr=False)
class CreditTable:
    """Partial credit by true label (row) and predicted label (column).

    `Evaluation.partial_credit` returns it. The diagonal is 0.

    Attributes
    ----------
    labels : sequence of length n_labels
        Labels of the rows and of the columns.

    Examples
    --------
    >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
    >>> list(sf.evaluate([["disgust"]], [["anger"]], S).partial_credit().labels)
    ['anger', 'disgust']
    """

    labels: Sequence[Hashable]
    # The weighted match count and the total credit of each pair, with the same sparsity pattern.
    _match_counts: csr_array[np.float64 | np.int64, tuple[int, int]]
    _credit: csr_array[np.float64, tuple[int, int]]

    def to_numpy(self) -> Floats:
        """Convert the table to a dense array.

        Returns
        -------
        credit : ndarray of shape (n_labels, n_labels)
            Total credit of each pair, in the order of `labels`.

        Raises
        ------
        ValueError
            If there are too many labels for a dense array.
        """
        check_dense_label_limit(len(self.labels))
        values: Floats = self._credit.toarray()
        return values

    def to_dict(self) -> dict[Hashable, dict[Hashable, float]]:
        """Convert the pairs that have credit to nested dicts.

        Returns
        -------
        credit : dict of dict of float
            `credit[true][predicted]` is the total credit of that pair of labels.
        """
        entries = self._credit.tocoo()
        credit: dict[Hashable, dict[Hashable, float]] = {}
        cells = zip(entries.row.tolist(), entries.col.tolist(), entries.data.tolist(), strict=True)
        for row, column, value in cells:
            credit.setdefault(self.labels[row], {})[self.labels[column]] = value
        return credit

    def to_pandas(self) -> pd.DataFrame:
        """Convert the table to a pandas DataFrame.

        Returns
        -------
        frame : pandas.DataFrame of shape (n_labels, n_labels)
            Total credit, with the true labels as index and the predicted labels as columns.
        """
        frame = labeled_matrix_to_pandas(self.to_numpy(), self.labels)
        return frame.rename_axis(index="gold", columns="predicted")

    def to_polars(self) -> pl.DataFrame:
        """Convert the table to a polars DataFrame.

        Returns
        -------
        frame : polars.DataFrame of shape (n_labels, n_labels + 1)
            Total credit, with the true labels in the first column.
        """
        return labeled_matrix_to_polars(self.to_numpy(), self.labels)

    def busiest(self, top: int) -> CreditTable:
        """Select the labels with the highest total credit in their row and column.

        Parameters
        ----------
        top : int
            Maximum number of labels.

        Returns
        -------
        table : CreditTable
            Table restricted to those labels.

        Examples
        --------
        >>> S = sf.similarity.ordinal(["low", "medium", "high"])
        >>> sf.evaluate([["high"]], [["medium"]], S).partial_credit().busiest(2).labels
        ['medium', 'high']
        """
        label_totals: Floats = self._credit.sum(axis=0) + self._credit.sum(axis=1)
        indices = np.sort(find_largest_indices(label_totals, check_integer(top, "top")))
        return CreditTable(
            [self.labels[index] for index in indices],
            self._match_counts[indices][:, indices],
            self._credit[indices][:, indices],
        )

    def top(self, top: int = 10) -> Table:
        """List the label pairs with the highest total credit.

        Parameters
        ----------
        top : int, default=10
            Maximum number of pairs.

        Returns
        -------
        table : Table
            One row per pair: its labels, similarity, match count and total credit.

        Examples
        --------
        >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
        >>> sf.evaluate([["disgust"]], [["anger"]], S).partial_credit().top(1)["credit"]
        [0.7]
        """
        match_counts = self._match_counts.tocoo()
        credit = self._credit.data
        top_pairs = find_largest_indices(credit, check_integer(top, "top"))
        return Table(
            [
                ("gold", [self.labels[index] for index in match_counts.row[top_pairs]]),
                ("predicted", [self.labels[index] for index in match_counts.col[top_pairs]]),
                ("similarity", (credit / match_counts.data)[top_pairs].tolist()),
                ("count", match_counts.data[top_pairs].tolist()),
                ("credit", credit[top_pairs].tolist()),
            ]
        )

    def __repr__(self) -> str:
        return f"Partial credit in {self._credit.nnz:,} pairs, the most in:\n{self.top()}"


def find_largest_indices(values: Floats, count: int | None) -> Ints:
    """Return the indices of the `count` largest values. Near ties keep their input order."""
    candidates = np.arange(len(values))
    if count and count < len(values):
        lowest_value = np.partition(values, -count)[-count]
        candidates = np.flatnonzero(values >= lowest_value - TIE_TOLERANCE)
    order = np.argsort(-merge_near_ties(values[candidates]), kind="stable")
    return candidates[order[:count]]


def build_worst_samples_table(
    batch: LabeledBatch, credits: Credits, options: Options, top: int
) -> Table:
    """Return the `top` lowest-scoring samples, except those with an undefined score or weight 0."""
    scores = compute_sample_scores(batch, options, credits)
    f_scores = scores[-1]
    is_candidate = ~np.isnan(f_scores)
    if batch.sample_weight is not None:
        is_candidate &= batch.sample_weight > 0
    candidates = np.flatnonzero(is_candidate)
    worst_indices = candidates[
        np.argsort(merge_near_ties(f_scores[candidates]), kind="stable")[:top]
    ]

    worst_scores = fill_undefined_scores(scores[:, worst_indices], options.undefined_value).tolist()
    columns = [
        ("row", worst_indices.tolist()),
        *zip(options.metric_names, worst_scores, strict=True),
    ]
    named_matches = find_named_matches(batch.take_samples(worst_indices), options.matching)
    for name, (matches, label_sets) in named_matches.items():
        columns.append((name, _list_matches(matches, label_sets, batch.vocabulary)))
    return Table(columns)


def _list_matches(
    matches: Matches, label_sets: LabelSets, vocabulary: Vocabulary
) -> list[list[dict[str, object]]]:
    """Return the labels of each sample, with their matches and credits."""
    labels = (*vocabulary.labels, None)  # Index -1 means no match.
    entries = [
        {"label": labels[index], "match": labels[match_index], "credit": credit}
        for index, match_index, credit in zip(*(values.tolist() for values in matches), strict=True)
    ]
    return [entries[start:stop] for start, stop in pairwise(label_sets.offsets.tolist())]
