"""The comparison of two systems in each group of samples, or for each label."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import Ints
from semantic_f1_core.statistics.inference import align_interval_with_pvalue, apply_holm_correction
from semantic_f1_core.statistics.jackknife import Jackknife
from semantic_f1_core.statistics.label_differences import LabelDifferences
from semantic_f1_score._options import Options, get_metric_name
from semantic_f1_score._pipeline import LabeledBatch, check_sample_weights_not_zero
from semantic_f1_score._table import Table, TabularResult, transpose_to_columns
from semantic_f1_score.analysis._paired_test import PairedTest


@frozen(eq=False, repr=False)
class ComparisonTable(TabularResult):
    """Differences a - b in F-score per group or per label, as `compare` returns them.

    Attributes
    ----------
    table : Table
        The columns `group`, `label` or both, then the difference as `estimate`, `low`, `high` and
        `pvalue`, then the score of each system. The p-values have Holm's correction over all rows.
        Each interval has the confidence level by itself, without a correction.
    """

    table: Table

    @property
    def notes(self) -> list[str]:
        """Messages if no p-value can be significant, or two-sided counting reverses one that is."""
        return list(self.table.notes)


class ComparisonRow(NamedTuple):
    """One row of a `ComparisonTable`, before the correction of `pvalue`.

    `keys` has its group, its label or both. `is_tested` is False for a label that never occurs.
    """

    keys: tuple[Hashable, ...]
    estimate: float
    low: float
    high: float
    pvalue: float
    first_score: float
    second_score: float
    is_tested: bool = True


def compare_labels(
    systems: Sequence[Sequence[LabeledBatch]], options: Options, clusters: Ints, test: PairedTest
) -> list[ComparisonRow]:
    """Return the difference between two systems, each with one batch per run, for each label."""
    first_batch = systems[0][0]
    check_sample_weights_not_zero(first_batch.sum_weights())
    _, local_clusters = np.unique(clusters, return_inverse=True)
    first, second = (
        [
            Jackknife.from_credits(
                batch.compute_credits(options.matching), batch.make_average(options), local_clusters
            )
            for batch in runs
        ]
        for runs in systems
    )
    differences = LabelDifferences(first, second, options.f_metric)
    first_scores, second_scores, low, high = differences.compute_intervals(test.confidence_level)
    estimates = first_scores - second_scores
    pvalues = test.compute_label_pvalues(differences, estimates)
    if test.can_reject:
        low, high = align_interval_with_pvalue(
            estimates, (low, high), pvalues, test.confidence_level
        )

    is_occurring = np.any([run.cluster_counts for run in (*first, *second)], axis=0)
    _, vocabulary = options.index_selected_labels(first_batch.vocabulary)
    label_indices = first[0].average.selected_labels.tolist()
    numbers = np.column_stack([estimates, low, high, pvalues, first_scores, second_scores]).tolist()
    return [
        ComparisonRow._make([(vocabulary.get_label(index),), *row_numbers, is_tested])
        for index, row_numbers, is_tested in zip(label_indices, numbers, is_occurring, strict=True)
    ]


def build_comparison_table(
    key_names: list[str],
    rows: list[ComparisonRow],
    options: Options,
    test: PairedTest,
    notes: list[str],
) -> ComparisonTable:
    """Apply Holm's correction to the p-values of `rows`, and return them as a table."""
    pvalues = np.array([row.pvalue for row in rows], np.float64)
    is_tested = np.array([row.is_tested for row in rows], np.bool_) & ~np.isnan(pvalues)
    pvalues[is_tested] = apply_holm_correction(pvalues[is_tested])

    f_name = get_metric_name(options.f_metric)
    names = [*key_names, "estimate", "low", "high", "pvalue", f"{f_name}_a", f"{f_name}_b"]
    values = [
        (*row.keys, row.estimate, row.low, row.high, pvalue, row.first_score, row.second_score)
        for row, pvalue in zip(rows, pvalues.tolist(), strict=True)
    ]
    score_name = (
        f_name.upper() if options.average is None else f"{options.average} {f_name.upper()}"
    )
    percentage = test.confidence_level * 100
    title = f"Difference a - b in {score_name}, {percentage:g}% intervals, Holm-adjusted p-values"
    table = Table(
        transpose_to_columns(names, values),
        title,
        notes,
        unrounded=key_names[0],
        confidence_level=test.confidence_level,
        headers={"estimate": "Difference"},
    )
    return ComparisonTable(table)
