"""A permutation test of whether a similarity is high for the labels that are confused."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import TIE_TOLERANCE, Floats, Ints, invert_index, sum_by_key
from semantic_f1_core.matching.best import match
from semantic_f1_core.sets import LabelSets
from semantic_f1_core.similarity.pairs import (
    Dense,
    Pairs,
    compute_paired_similarities,
    compute_similarity_matrix,
)
from semantic_f1_core.statistics.confusions import fit_quasi_independence

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Up to this many confused labels, their similarities are tabulated once for all permutations.
_MAX_TABULATED_LABELS = 2_048
# A table with more cells is replaced by a sample, which keeps 999 permutations within seconds.
_MAX_EXACT_CELLS = 1 << 17
_SAMPLED_CELLS = 1 << 12
# The expected similarity is computed only once, so it can afford a larger sample.
_CELLS_FOR_EXPECTED_MEAN = 1 << 20


class _WeightedCells(NamedTuple):
    """Cells of a square table, as three arrays of shape (n_cells,). The weights sum to 1."""

    rows: Ints
    columns: Ints
    weights: Floats

    def compute_mean_similarity(self, pairs: Pairs, labels: Ints) -> float:
        """Return the weighted mean similarity, if row and column `i` are the label `labels[i]`."""
        true = labels.take(self.rows)
        pred = labels.take(self.columns)
        if isinstance(pairs, Dense):
            return float(compute_paired_similarities(pairs, true, pred) @ self.weights)
        # Matching has kernels for taxonomies that are much faster than a lookup of each pair.
        credits = match(
            LabelSets.from_single_labels(true), LabelSets.from_single_labels(pred), pairs
        )
        return float(credits.true_entry_credit @ self.weights)


@frozen(eq=False, kw_only=True)
class MantelResult:
    """The result of `run_mantel_test`.

    Attributes
    ----------
    observed, expected : float
        Mean similarity of the confusions, and of those that label frequencies alone would give.
    pvalue : float
        One-sided p-value of `observed - expected`.
    expected_counts : ndarray of shape (n_pairs,)
        The expected count of each stored cell of the confusions.
    n_labels : int
        Number of labels that occur in a confusion, which are those that were permuted.
    is_constant : bool
        Whether every permutation gave the same statistic, so that the test has no power.
    is_sampled : bool
        Whether `expected` and the statistic were computed from a sample of label pairs.
    """

    observed: float
    expected: float
    pvalue: float
    expected_counts: Floats
    n_labels: int
    is_constant: bool
    is_sampled: bool


def run_mantel_test(
    confusions: csr_array, pairs: Pairs, n_resamples: int, rng: np.random.Generator
) -> MantelResult:
    """Test whether confused labels are more similar than their frequencies explain.

    With the confusions `C`, their expectation `E` under quasi-independence and the similarities
    `S`, the statistic is `sum((C - E) * S)`. Each resample permutes the rows and columns of `S`
    together, among the labels that occur in a confusion. Without `E`, one frequent label would
    dominate the statistic.

    A large table is replaced by a random sample of its cells. That sample does not depend on `S`,
    so the test keeps its level.

    Parameters
    ----------
    confusions : csr_array of shape (n_labels, n_labels)
        The result of `count_confusions`, with at least one stored cell.
    pairs : Pairs
        Similarity between the label indices.
    n_resamples : int
        Number of random permutations.
    rng : numpy.random.Generator
        Source of the permutations and of any samples.

    Returns
    -------
    MantelResult
        The two mean similarities and the p-value.

    References
    ----------
    Mantel, N. (1967). The detection of disease clustering and a generalized regression approach.
    """
    entries = confusions.tocoo()
    labels = np.flatnonzero(confusions.sum(axis=0) + confusions.sum(axis=1))
    positions = invert_index(labels, confusions.shape[0])
    total = entries.data.sum()
    observed_cells = _WeightedCells(
        positions.take(entries.row), positions.take(entries.col), entries.data / total
    )
    if len(labels) <= _MAX_TABULATED_LABELS:
        pairs = Dense(compute_similarity_matrix(pairs, labels, labels))
        labels = np.arange(len(labels))

    factors = fit_quasi_independence(
        sum_by_key(observed_cells.rows, observed_cells.weights, len(labels)),
        sum_by_key(observed_cells.columns, observed_cells.weights, len(labels)),
    )
    observed = observed_cells.compute_mean_similarity(pairs, labels)
    if factors is None:
        return MantelResult(
            observed=observed,
            expected=observed,
            pvalue=1.0,
            expected_counts=entries.data,
            n_labels=len(labels),
            is_constant=True,
            is_sampled=False,
        )

    row_factors, column_factors = factors
    is_sampled = np.count_nonzero(row_factors) * np.count_nonzero(column_factors) > _MAX_EXACT_CELLS
    if is_sampled:
        expected_cells = _sample_expected_cells(factors, _CELLS_FOR_EXPECTED_MEAN, rng)
        residuals = _concatenate_difference(
            _sample_cells(observed_cells, rng), _sample_expected_cells(factors, _SAMPLED_CELLS, rng)
        )
    else:
        expected_cells = _list_expected_cells(factors)
        residuals = _concatenate_difference(observed_cells, expected_cells)

    statistic = residuals.compute_mean_similarity(pairs, labels)
    null_statistics = np.array(
        [
            residuals.compute_mean_similarity(pairs, rng.permutation(labels))
            for _ in range(n_resamples)
        ]
    )
    extreme_count = np.count_nonzero(null_statistics >= statistic - TIE_TOLERANCE)
    return MantelResult(
        observed=observed,
        expected=expected_cells.compute_mean_similarity(pairs, labels),
        pvalue=float((1 + extreme_count) / (1 + n_resamples)),
        expected_counts=total
        * row_factors[observed_cells.rows]
        * column_factors[observed_cells.columns],
        n_labels=len(labels),
        is_constant=bool(np.abs(null_statistics - statistic).max() <= TIE_TOLERANCE),
        is_sampled=bool(is_sampled),
    )


def _list_expected_cells(factors: tuple[Floats, Floats]) -> _WeightedCells:
    """Return every positive cell of the table that `fit_quasi_independence` describes."""
    row_factors, column_factors = factors
    rows, columns = np.meshgrid(np.flatnonzero(row_factors), np.flatnonzero(column_factors))
    is_off_diagonal = rows != columns
    rows = rows[is_off_diagonal]
    columns = columns[is_off_diagonal]
    return _WeightedCells(rows, columns, row_factors[rows] * column_factors[columns])


def _sample_expected_cells(
    factors: tuple[Floats, Floats], n_cells: int, rng: np.random.Generator
) -> _WeightedCells:
    """Draw cells from the table that `fit_quasi_independence` describes, without building it."""
    row_factors, column_factors = factors
    other_column_sums = column_factors.sum() - column_factors
    row_sums = row_factors * other_column_sums
    rows = rng.choice(len(row_sums), n_cells, p=row_sums / row_sums.sum())

    # Invert the distribution function of the columns, skipping the interval of the diagonal.
    column_ends = column_factors.cumsum()
    quantiles = rng.random(n_cells) * other_column_sums[rows]
    is_after_diagonal = quantiles >= (column_ends - column_factors)[rows]
    quantiles += np.where(is_after_diagonal, column_factors[rows], 0.0)
    columns = column_ends[:-1].searchsorted(quantiles, side="right")
    return _WeightedCells(rows, columns, np.full(n_cells, 1 / n_cells))


def _sample_cells(cells: _WeightedCells, rng: np.random.Generator) -> _WeightedCells:
    """Return `cells` or, if there are too many, a sample in proportion to their weights."""
    if len(cells.weights) <= _SAMPLED_CELLS:
        return cells
    indices = rng.choice(len(cells.weights), _SAMPLED_CELLS, p=cells.weights)
    weights = np.full(_SAMPLED_CELLS, 1 / _SAMPLED_CELLS)
    return _WeightedCells(cells.rows[indices], cells.columns[indices], weights)


def _concatenate_difference(first: _WeightedCells, second: _WeightedCells) -> _WeightedCells:
    """Return the cells of the table `first - second`, whose weights sum to 0."""
    return _WeightedCells(
        np.append(first.rows, second.rows),
        np.append(first.columns, second.columns),
        np.append(first.weights, -second.weights),
    )
