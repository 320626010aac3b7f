"""The classification report."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from attrs import evolve, frozen

from semantic_f1_core.arrays import TIE_TOLERANCE, Floats
from semantic_f1_core.scoring.metrics import FSTAR, PRECISION, RECALL
from semantic_f1_score._checks import format_value
from semantic_f1_score._options import Options, get_metric_name
from semantic_f1_score._pipeline import LabeledBatch, LabeledTotals, compute_averages, sum_batch
from semantic_f1_score._results import (
    compute_label_scores,
    describe_absent_labels,
    describe_empty_samples,
    find_covered_labels,
)
from semantic_f1_score._table import Table, TabularResult
from semantic_f1_score._types import AverageName
from semantic_f1_score._vocabulary import OpenVocabulary
from semantic_f1_score.analysis._baselines import Baselines, describe_unbeaten_baselines
from semantic_f1_score.analysis._padding import compute_labels_per_sample, has_different_scores

# A printed report shows only this many labels, the most frequent. Exports contain all.
_MAX_PRINTED_LABELS = 30
# With more classes, the label table omits those that do not occur.
_MAX_CLASSES_FOR_FULL_TABLE = 100


@frozen(repr=False)
class Report(TabularResult):
    """Scores per average and per label, as `Evaluation.report` returns them.

    It prints as text, renders as HTML in a notebook, and converts to other formats.

    Attributes
    ----------
    labels : Table
        Scores of the labels that occur or were selected. For a similarity matrix with at most 100
        labels, of all its labels.
    averages : Table
        Scores of each average, with the hard score, the baseline scores and, if it differs, the
        score under two-sided counting.
    labels_per_row, gold_labels_per_row : float
        Mean number of predicted labels per sample, and of true labels.
    notes : list of str
        Baselines that the system does not outperform, and samples with undefined scores.
    signature : str
        Version, similarity fingerprint and options needed to reproduce the scores.

    Examples
    --------
    >>> report = sf.evaluate([["a"], ["a", "b"]], [["a"], ["a"]]).report()
    >>> report.averages["average"]
    ['micro', 'macro', 'weighted', 'samples']
    """

    labels: Table
    averages: Table
    labels_per_row: float
    gold_labels_per_row: float
    notes: list[str]
    signature: str
    # The row indices in `labels` of the labels that occur in `y_true` or `y_pred`.
    _occurring_rows: list[int]

    @property
    def table(self) -> Table:
        """Table of the averages, followed by all labels."""
        return self._build_combined_table(range(len(self.labels)), [])

    def to_dict(self) -> dict[str, Any]:
        """Convert the report to nested dicts.

        Returns
        -------
        report : dict
            `"labels"` and `"averages"` map each name to a dict of its scores. The other keys are
            `"labels_per_row"`, `"gold_labels_per_row"`, `"notes"` and `"signature"`.

        Examples
        --------
        >>> report = sf.evaluate([["a"], ["a", "b"]], [["a"], ["a"]]).report()
        >>> report.to_dict()["averages"]["macro"]["f1"]
        0.5
        """
        return {
            "labels": _index_by_first_column(self.labels),
            "averages": _index_by_first_column(self.averages),
            "labels_per_row": self.labels_per_row,
            "gold_labels_per_row": self.gold_labels_per_row,
            "notes": list(self.notes),
            "signature": self.signature,
        }

    def _get_display_table(self) -> Table:
        """Return the table to print, which has only the most frequent labels that occur."""
        rows = self._occurring_rows
        if len(rows) <= _MAX_PRINTED_LABELS:
            return self._build_combined_table(rows, [])
        rows_by_support = sorted(rows, key=self.labels["support"].__getitem__, reverse=True)
        note = (
            f"These are the {_MAX_PRINTED_LABELS} most frequent of {len(rows):,} labels. "
            "Exports contain all."
        )
        return self._build_combined_table(rows_by_support[:_MAX_PRINTED_LABELS], [note])

    def _build_combined_table(self, label_rows: Sequence[int], extra_notes: list[str]) -> Table:
        """Return one table of the averages, followed by the rows `label_rows` of `labels`."""
        label_columns = {
            name: [values[row] for row in label_rows] for name, values in self.labels.columns
        }
        row_names = [f"{average} avg" for average in self.averages["average"]]
        row_names.extend(map(str, label_columns["label"]))

        columns = [("label", row_names)]
        missing_values = [None] * len(label_rows)  # The baselines have no per-label scores.
        for name, average_values in self.averages.columns[1:]:
            columns.append((name, average_values + label_columns.get(name, missing_values)))
        sizes = (
            f"Labels per sample: {self.labels_per_row:.2f} predicted, "
            f"{self.gold_labels_per_row:.2f} true."
        )
        return Table(columns, notes=[sizes, *extra_notes, *self.notes, self.signature])


def _index_by_first_column(table: Table) -> dict[Hashable, dict[str, object]]:
    """Return each row as a dict of its other columns, keyed by its value in the first column."""
    (_, row_keys), *columns = table.columns
    return {
        row_key: {name: values[row] for name, values in columns}
        for row, row_key in enumerate(row_keys)
    }


def build_report(
    batch: LabeledBatch, totals: LabeledTotals, options: Options, has_baselines: bool | None
) -> Report:
    """Return the report of a matched batch, whose `totals` support every average."""
    # The notes and the signature state `zero_division`, so no warning is needed.
    options = options.disable_warnings()
    f_name = get_metric_name(options.f_metric)
    metrics = {
        "precision": PRECISION,
        "recall": RECALL,
        f_name: options.f_metric,
        "fstar": FSTAR,
    }
    all_options = evolve(options, metrics=tuple(metrics.values()))
    f_options = evolve(options, metrics=(options.f_metric,))
    hard_totals = sum_batch(batch.remove_partial_credit(), f_options)

    averages: list[AverageName]
    if _has_class_labels(options):
        averages = ["micro", "macro", "weighted", "samples"]
        label_table, occurring_rows = _build_label_table(
            batch, totals, hard_totals, all_options, list(metrics)
        )
        support = sum(label_table["support"])
    else:
        averages = ["micro", "samples"]
        label_table = Table([("label", [])])
        occurring_rows = []
        support = totals.totals.label_sums.counts.support.sum().item()
        if not totals.totals.is_weighted:
            support = round(support)

    columns = dict(zip(metrics, _score_averages(totals, all_options, averages), strict=True))
    columns["support"] = [support] * len(averages)
    (columns[f"hard_{f_name}"],) = _score_averages(hard_totals, f_options, averages)
    baselines = Baselines([batch], options, averages, has_baselines)
    baseline_scores, baseline_notes = _compare_baselines(
        batch, baselines, f_name, averages, columns[f_name]
    )
    for key, scores in baseline_scores.items():
        columns[f"{key}_{f_name}"] = scores.tolist()

    (two_sided_scores,) = _score_averages(totals, evolve(f_options, counting="two-sided"), averages)
    if has_different_scores(columns[f_name], two_sided_scores):
        columns[f"two_sided_{f_name}"] = two_sided_scores

    notes = describe_empty_samples(totals.totals, options) + _describe_unknown_predictions(batch)
    if "macro" in averages:
        notes += describe_absent_labels([batch], options)
    average_table = Table([("average", list(averages)), *columns.items()])
    return Report(
        labels=label_table,
        averages=average_table,
        labels_per_row=compute_labels_per_sample(batch, batch.pred),
        gold_labels_per_row=compute_labels_per_sample(batch, batch.true),
        notes=notes + baseline_notes,
        signature=options.format_signature(batch),
        occurring_rows=occurring_rows,
    )


def _has_class_labels(options: Options) -> bool:
    """Return False for vectors, and for free text in which every string is its own label."""
    vocabulary = options.backend.vocabulary
    if isinstance(vocabulary, OpenVocabulary):
        return bool(vocabulary.classes or options.labels or vocabulary.class_key)
    return options.backend.has_labels


def _describe_unknown_predictions(batch: LabeledBatch) -> list[str]:
    """Return a note on the predictions outside a matrix, which often are badly parsed text."""
    vocabulary = batch.vocabulary
    if not vocabulary.has_matrix or vocabulary.class_key:
        return []
    indices = batch.pred.indices
    unknown_indices = indices[indices >= len(vocabulary.classes)]
    if not len(unknown_indices):
        return []
    most_frequent = vocabulary.get_label(int(np.bincount(unknown_indices).argmax()))
    return [
        f"{len(unknown_indices):,} of {len(indices):,} predicted labels are unknown. The most "
        f"frequent is {format_value(most_frequent)}."
    ]


def _score_averages(
    totals: LabeledTotals, options: Options, averages: list[AverageName]
) -> list[list[float]]:
    """Return the score of each metric under each average."""
    scores = [compute_averages(totals, evolve(options, average=average)) for average in averages]
    return list(np.array(scores)[..., 0].T.tolist())


def _build_label_table(
    batch: LabeledBatch,
    totals: LabeledTotals,
    hard_totals: LabeledTotals,
    options: Options,
    metric_names: list[str],
) -> tuple[Table, list[int]]:
    """Return the scores of each label, and the rows of the labels that occur."""
    vocabulary = batch.vocabulary
    occurring_labels = find_covered_labels([batch], options)
    has_many_classes = len(vocabulary.classes) > _MAX_CLASSES_FOR_FULL_TABLE
    if options.labels is None and has_many_classes and occurring_labels:
        options = evolve(options, labels=tuple(occurring_labels))

    table = compute_label_scores(totals, options)
    f_index = 2  # The F-score follows precision and recall.
    hard_options = evolve(options, metrics=(options.metrics[f_index],))
    (hard_scores,) = compute_label_scores(hard_totals, hard_options).scores
    names = [*metric_names, "support", f"hard_{metric_names[f_index]}"]
    arrays = [*table.scores, table.support, hard_scores]
    columns = [(name, values[0].tolist()) for name, values in zip(names, arrays, strict=True)]
    occurring_set = set(occurring_labels)
    rows = [row for row, label in enumerate(table.labels) if label in occurring_set]
    return Table([("label", table.labels), *columns]), rows


def _compare_baselines(
    batch: LabeledBatch,
    baselines: Baselines,
    f_name: str,
    averages: list[AverageName],
    scores: list[float],
) -> tuple[dict[str, Floats], list[str]]:
    """Return the baselines' scores, and a note on those that the system may beat only by chance."""
    scores_by_baseline = baselines.compute_scores(batch)
    if not scores_by_baseline:
        return {}, baselines.describe_approximations()
    margins = baselines.estimate_chance_margins()
    averages_by_baseline = defaultdict(list)
    for key, baseline_scores in scores_by_baseline.items():
        is_unbeaten = np.array(scores) <= baseline_scores + margins + TIE_TOLERANCE
        for index in np.flatnonzero(is_unbeaten).tolist():
            description = baselines.describe_baseline(key, f"{key}_{f_name}", index)
            averages_by_baseline[description].append(averages[index])
    descriptions = [
        description if names == averages else f"{description} ({', '.join(names)})"
        for description, names in averages_by_baseline.items()
    ]
    notes = describe_unbeaten_baselines("The system", descriptions)
    return scores_by_baseline, notes + baselines.describe_approximations()
