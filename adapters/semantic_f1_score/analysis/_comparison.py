"""`compare`: the paired difference between two systems."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from itertools import chain
from math import nan
from typing import overload

import numpy as np
from attrs import evolve, field, frozen

from semantic_f1_core.arrays import Ints
from semantic_f1_core.batch import Matching
from semantic_f1_core.scoring.metrics import Counting
from semantic_f1_core.statistics.estimates import PairedDifference
from semantic_f1_core.statistics.inference import align_interval_with_pvalue
from semantic_f1_score._checks import check_bool, check_rng
from semantic_f1_score._options import (
    Options,
    check_options,
    get_metric_name,
    make_component_metrics,
)
from semantic_f1_score._pipeline import LabeledBatch
from semantic_f1_score._results import select_covered_labels
from semantic_f1_score._table import Table, transpose_to_columns
from semantic_f1_score._types import (
    AverageName,
    LabelList,
    LabelWeight,
    Seed,
    Weights,
    ZeroDivision,
)
from semantic_f1_score.analysis._interval import Interval
from semantic_f1_score.analysis._padding import describe_reversed_orders, score_two_sided
from semantic_f1_score.analysis._paired_test import (
    PairedTest,
    resolve_resample_count,
)
from semantic_f1_score.analysis._subset_comparison import (
    ComparisonRow,
    ComparisonTable,
    build_comparison_table,
    compare_labels,
)
from semantic_f1_score.analysis._systems import (
    Runs,
    check_confidence_level,
    estimate_system,
    merge_group_notes,
    read_sample_keys,
    read_systems,
    split_samples_by_group,
)
from semantic_f1_score.inputs.base import LabelsLike
from semantic_f1_score.similarity._similarity import MatrixLike

_DIFFERENCE_NAMES = ("estimate", "low", "high", "pvalue")
_HEADERS = {"estimate": "Difference"}
# With more rows, the resamples that Holm's correction requires take minutes, so they are optional.
_MAX_ROWS_FOR_DEFAULT_RESAMPLES = 1000


@frozen(repr=False)
class Difference(Interval):
    """The difference a - b between two systems, with its confidence interval and p-value.

    Attributes
    ----------
    estimate : float
        Score of system a minus that of system b.
    low, high : float
        Bounds of the confidence interval of the difference.
    pvalue : float
        Two-sided p-value of the paired test.
    """

    pvalue: float

    @property
    def table(self) -> Table:
        """Table of the difference, its bounds and its p-value."""
        columns = transpose_to_columns(_DIFFERENCE_NAMES, [self._get_numbers()])
        return Table(columns, confidence_level=self._confidence_level, headers=_HEADERS)

    def _get_numbers(self) -> list[float]:
        """Return the row of a table."""
        return [self.estimate, self.low, self.high, self.pvalue]


@frozen(repr=False)
class Comparison(Difference):
    """Differences a - b in F-score, precision and recall, as `compare` returns them.

    Attributes
    ----------
    estimate : float
        F-score of system a minus that of system b.
    low, high : float
        Bounds of the confidence interval of the difference.
    pvalue : float
        Two-sided p-value of the paired test.
    precision, recall : Difference
        Differences in precision and in recall.
    means : tuple of (float, float)
        F-scores of a and b, each the mean over any `runs`.
    spreads : tuple of (float, float)
        Standard deviation of each F-score over its `runs`, or 0 for a single run.
    notes : tuple of str
        Messages if there are too few clusters or resamples for any p-value to be significant, or
        if two-sided counting reverses a significant difference.
    """

    precision: Difference
    recall: Difference
    means: tuple[float, float] = (nan, nan)
    spreads: tuple[float, float] = (0.0, 0.0)
    notes: tuple[str, ...] = ()
    _metric_name: str = field(default="f1", kw_only=True, eq=False)

    @property
    def table(self) -> Table:
        """Table with one row each for the F-score, precision and recall."""
        differences = {self._metric_name: self, "precision": self.precision, "recall": self.recall}
        rows = [[name, *difference._get_numbers()] for name, difference in differences.items()]
        first_score, second_score = self.means
        title = (
            f"Difference a - b, {self._confidence_level * 100:g}% intervals. "
            f"{self._metric_name.upper()} is {first_score:.3f} for a and {second_score:.3f} for b"
        )
        return Table(
            transpose_to_columns(["metric", *_DIFFERENCE_NAMES], rows),
            title,
            self.notes,
            confidence_level=self._confidence_level,
            headers=_HEADERS,
        )


@overload
def compare(
    y_true: LabelsLike,
    pred_a: LabelsLike | Runs,
    pred_b: LabelsLike | Runs,
    similarity: MatrixLike | None = None,
    average: AverageName = "auto",
    n_resamples: int | None = None,
    rng: Seed = 0,
    *,
    by: None = None,
    confidence_level: float = 0.95,
    clusters: Iterable[Hashable] | None = None,
    progress: bool = False,
    beta: float = 1.0,
    sample_weight: Weights | None = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
) -> Comparison: ...
@overload
def compare(
    y_true: LabelsLike,
    pred_a: LabelsLike | Runs,
    pred_b: LabelsLike | Runs,
    similarity: MatrixLike | None = None,
    average: AverageName = "auto",
    n_resamples: int | None = None,
    rng: Seed = 0,
    *,
    by: Iterable[Hashable],
    confidence_level: float = 0.95,
    clusters: Iterable[Hashable] | None = None,
    progress: bool = False,
    beta: float = 1.0,
    sample_weight: Weights | None = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
) -> ComparisonTable: ...
@overload
def compare(
    y_true: LabelsLike,
    pred_a: LabelsLike | Runs,
    pred_b: LabelsLike | Runs,
    similarity: MatrixLike | None,
    average: None,
    n_resamples: int | None = None,
    rng: Seed = 0,
    *,
    by: Iterable[Hashable] | None = None,
    confidence_level: float = 0.95,
    clusters: Iterable[Hashable] | None = None,
    progress: bool = False,
    beta: float = 1.0,
    sample_weight: Weights | None = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
) -> ComparisonTable: ...
@overload
def compare(
    y_true: LabelsLike,
    pred_a: LabelsLike | Runs,
    pred_b: LabelsLike | Runs,
    similarity: MatrixLike | None = None,
    *,
    average: None,
    n_resamples: int | None = None,
    rng: Seed = 0,
    by: Iterable[Hashable] | None = None,
    confidence_level: float = 0.95,
    clusters: Iterable[Hashable] | None = None,
    progress: bool = False,
    beta: float = 1.0,
    sample_weight: Weights | None = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
) -> ComparisonTable: ...
def compare(
    y_true: LabelsLike,
    pred_a: LabelsLike | Runs,
    pred_b: LabelsLike | Runs,
    similarity: MatrixLike | None = None,
    average: AverageName | None = "auto",
    n_resamples: int | None = None,
    rng: Seed = 0,
    *,
    by: Iterable[Hashable] | None = None,
    confidence_level: float = 0.95,
    clusters: Iterable[Hashable] | None = None,
    progress: bool = False,
    beta: float = 1.0,
    sample_weight: Weights | None = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
) -> Comparison | ComparisonTable:
    """Estimate and test the difference a - b between two systems on the same samples.

    Parameters
    ----------
    y_true : array-like, sparse matrix, frame or Form of length n_samples
        True labels: a collection of labels per sample, one label per sample, or one-hot rows of
        shape (n_samples, n_labels). A wrapper such as `from_text` declares the format.
    pred_a : array-like, sparse matrix, frame or Form of length n_samples, or Runs
        Predictions of system a, in any format that `y_true` accepts, or the result of `runs`.
    pred_b : array-like, sparse matrix, frame or Form of length n_samples, or Runs
        Predictions of system b, in any format that `pred_a` accepts.
    similarity : Similarity, array-like of shape (n_labels, n_labels) or None, default=None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
    average : {"auto", "samples", "micro", "macro", "weighted", "binary"} or None, default="auto"
        `"samples"` is the mean over samples, `"micro"` pools all labels, `"macro"` is the mean over
        labels and `"weighted"` weights that mean by support. `"binary"` scores `pos_label`.
        `"auto"` is `"samples"`, except for two 1-D inputs: there it is `"binary"` if `similarity`
        is None, and raises under a matrix of two labels. None compares the score of each label.
    n_resamples : int, default=None
        Number of resamples of the permutation test. Each swaps the predictions of the two systems
        at random, per sample or cluster. The p-value is at least `1 / (n_resamples + 1)`. With
        `runs`, a t-test is used instead. None gives 1,000 or, for Holm's correction over 26 to
        1,000 groups or labels, 40 for each.
    rng : int, numpy.random.Generator or None, default=0
        Seed or random number generator.
    by : array-like of shape (n_samples,), default=None
        Group key of each sample. Each group is compared as if its samples were passed alone.
    confidence_level : float, default=0.95
        Probability that an interval contains the true value.
    clusters : array-like of shape (n_samples,), default=None
        Cluster key of each sample. Samples that share a key are dependent, as the sentences of one
        document are.
    progress : bool, default=False
        Whether to show a progress bar. Requires tqdm.
    beta : float, default=1.0
        Weight of recall relative to precision. 0 gives precision and infinity gives recall.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative weight of each sample.
    labels : array-like, default=None
        Labels whose credits count, in output order. Matching still uses all labels of a sample.
    label_weight : dict, Series or callable, default=None
        Finite, non-negative weight of each label that occurs. Matching ignores the weights.
    pos_label : hashable, default=1
        Label that `average="binary"` scores.
    zero_division : {"warn", 0.0, 1.0, np.nan}, default="warn"
        Value of an undefined score (0 / 0). `"warn"` gives 0 and a warning, and NaN excludes the
        score from the mean.
    counting : {"paper", "two-sided"}, default="paper"
        `"paper"` attributes partial credit to the predicted label. `"two-sided"` computes recall
        from the credit of the true labels.
    matching : {"best", "one-to-one"}, default="best"
        `"best"` gives each label the credit of its most similar label. `"one-to-one"` pairs the
        labels of a sample, and unpaired labels score 0.

    Returns
    -------
    comparison : Comparison or ComparisonTable
        Difference in F-score with its paired confidence interval and two-sided p-value, and the
        same for precision and recall. With `by` or `average=None`, a table with one row per group
        or label, whose p-values have Holm's correction.

    Raises
    ------
    ValueError
        If the inputs differ in length or are empty, `confidence_level` or `n_resamples` is out of
        range, or `clusters` has only one key.

    Examples
    --------
    >>> comparison = sf.compare([0, 1] * 20, [0, 1] * 20, [0, 1, 1, 0] * 10)
    >>> comparison.estimate, comparison.pvalue < 0.05
    (0.5, True)
    """
    level = check_confidence_level(confidence_level)
    resample_count = resolve_resample_count(n_resamples, 1, level)
    test = PairedTest(level, resample_count, check_rng(rng), check_bool(progress, "progress"))
    options = check_options(
        similarity,
        make_component_metrics(beta),
        average,
        labels=labels,
        label_weight=label_weight,
        pos_label=pos_label,
        zero_division=zero_division,
        counting=counting,
        matching=matching,
    )
    arguments = {"pred_a": pred_a, "pred_b": pred_b}
    dataset, systems, cluster_indices = read_systems(
        y_true, arguments, options, sample_weight, clusters
    )
    options = dataset.resolve_options(options)
    if by is None and average is not None:
        return _compare_averages(systems, options, cluster_indices, test)

    samples_by_group = None
    if by is not None:
        samples_by_group = split_samples_by_group(*read_sample_keys(dataset, by, "by"))
    return _compare_subsets(systems, options, cluster_indices, test, samples_by_group, n_resamples)


def _compare_subsets(
    systems: Sequence[Sequence[LabeledBatch]],
    options: Options,
    clusters: Ints,
    test: PairedTest,
    samples_by_group: dict[Hashable, Ints] | None,
    n_resamples: int | None,
) -> ComparisonTable:
    """Compare two systems in each group, for each label if the average is None, or both."""
    key_names = [] if samples_by_group is None else ["group"]
    row_count = 1 if samples_by_group is None else len(samples_by_group)
    if options.average is None:
        options = select_covered_labels(list(chain.from_iterable(systems)), options)
        key_names.append("label")
        row_count *= len(systems[0][0].make_average(options).selected_labels)
    if row_count <= _MAX_ROWS_FOR_DEFAULT_RESAMPLES:
        resample_count = resolve_resample_count(n_resamples, row_count, test.confidence_level)
        test = evolve(test, resample_count=resample_count)

    if samples_by_group is None:
        rows = compare_labels(systems, options, clusters, test)
        notes: list[str] = []
    else:
        rows, notes = _compare_groups(systems, options, clusters, test, samples_by_group)

    required_count = sum(row.is_tested for row in rows) / (1 - test.confidence_level)
    has_runs = any(len(runs) > 1 for runs in systems)
    if not has_runs and test.resample_count + 1 <= required_count:
        notes.append(
            f"With only {test.resample_count:,} resamples, no adjusted p-value can be significant. "
            f"Pass n_resamples={round(2 * required_count)}."
        )
    return build_comparison_table(key_names, rows, options, test, notes)


def _compare_groups(
    systems: Sequence[Sequence[LabeledBatch]],
    options: Options,
    clusters: Ints,
    test: PairedTest,
    samples_by_group: dict[Hashable, Ints],
) -> tuple[list[ComparisonRow], list[str]]:
    """Return a row for each group, or for each label that occurs in it, and the groups' notes."""
    # The table has only the F-score, so an undefined precision or recall needs no warning.
    options = evolve(options, warn_for=(options.f_metric,))
    rows: list[ComparisonRow] = []
    notes_by_group = {}
    for key, samples in samples_by_group.items():
        group_systems = [[batch.take_samples(samples) for batch in runs] for runs in systems]
        if options.average is None:
            label_rows = compare_labels(group_systems, options, clusters[samples], test)
            rows.extend(row._replace(keys=(key, *row.keys)) for row in label_rows if row.is_tested)
            continue
        comparison = _compare_averages(group_systems, options, clusters[samples], test)
        rows.append(
            ComparisonRow._make([(key,), *comparison._get_numbers(), *comparison.means, True])
        )
        notes_by_group[key] = comparison.notes
    return rows, merge_group_notes(notes_by_group)


def _compare_averages(
    systems: Sequence[Sequence[LabeledBatch]], options: Options, clusters: Ints, test: PairedTest
) -> Comparison:
    """Compare the averages of two systems, each with one batch per run."""
    level = test.confidence_level
    first, second = (estimate_system(batches, options, clusters) for batches in systems)
    difference = PairedDifference(first, second)
    pvalues = test.compute_pvalues([[first, second]], options.metrics)[0, 0]

    first_batch, *other_batches = chain.from_iterable(systems)
    if all(batch.pred.equals(first_batch.pred) for batch in other_batches):
        bounds = (difference.scores, difference.scores)
    else:
        bounds = difference.compute_bounds(level)
    if test.can_reject:
        bounds = align_interval_with_pvalue(difference.scores, bounds, pvalues, level)

    notes = test.describe_insufficient_resolution([first, second])
    notes += describe_reversed_orders(
        ["pred_a", "pred_b"],
        np.array([first.scores[-1], second.scores[-1]]),
        np.array([score_two_sided(first, options), score_two_sided(second, options)]),
        np.full((2, 2), pvalues[-1] < 1 - level),
        options,
    )
    rows = np.column_stack([difference.scores, *bounds, pvalues]).tolist()
    precision, recall, f_score = (Difference(*row, confidence_level=level) for row in rows)
    return Comparison(
        f_score.estimate,
        f_score.low,
        f_score.high,
        f_score.pvalue,
        precision,
        recall,
        means=(first.scores[-1].item(), second.scores[-1].item()),
        spreads=(first.std_over_runs[-1].item(), second.std_over_runs[-1].item()),
        notes=tuple(notes),
        confidence_level=level,
        metric_name=get_metric_name(options.f_metric),
    )
