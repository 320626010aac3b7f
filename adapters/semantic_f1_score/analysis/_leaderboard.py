"""`leaderboard`: scores of several systems, ranked by their significant differences."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from math import comb
from typing import Any

import numpy as np
from attrs import evolve, frozen

from semantic_f1_core.arrays import TIE_TOLERANCE, Array, Floats, merge_near_ties
from semantic_f1_core.batch import Matching
from semantic_f1_core.scoring.metrics import Counting
from semantic_f1_core.statistics.ranks import build_holm_pvalue_matrix, compute_significance_ranks
from semantic_f1_score._checks import check_bool, check_rng, format_value
from semantic_f1_score._options import (
    AVERAGES,
    Options,
    check_options,
    get_metric_name,
    make_component_metrics,
)
from semantic_f1_score._table import Table, TabularResult
from semantic_f1_score._types import (
    AverageName,
    LabelList,
    LabelWeight,
    Seed,
    Weights,
    ZeroDivision,
)
from semantic_f1_score.analysis._baselines import BASELINE_KEYS, describe_unbeaten_baselines
from semantic_f1_score.analysis._padding import describe_reversed_orders, has_different_scores
from semantic_f1_score.analysis._paired_test import PairedTest, resolve_resample_count
from semantic_f1_score.analysis._system_scores import (
    SystemScores,
    average_groups,
    score_groups,
    score_systems,
)
from semantic_f1_score.analysis._systems import (
    Runs,
    check_confidence_level,
    name_system_arguments,
    read_sample_keys,
    read_systems,
)
from semantic_f1_score.inputs.base import LabelsLike
from semantic_f1_score.similarity._similarity import MatrixLike

# A table starts with the columns system, rank, precision, recall and F-score. The name of the
# last depends on `beta`.
F_SCORE_COLUMN_INDEX = 4


@frozen(eq=False, repr=False)
class Leaderboard(TabularResult):
    """Ranks, scores and pairwise p-values of several systems, as `leaderboard` returns them.

    The rank of a system is 1 plus the number of systems that are significantly better.

    Attributes
    ----------
    table : Table
        One row per system, best first. `low` and `high` are the bounds of the confidence interval
        of the F-score. `labels_per_row` and `in_gold` are the mean numbers of predicted and of true
        labels per sample. `two_sided_f1` is present if two-sided counting gives other scores.
    pvalues : dict of dict of float
        `pvalues[a][b]` is the p-value of the paired test of systems `a` and `b`, with Holm's
        correction over all pairs.
    groups : dict of Leaderboard
        With `by`, the leaderboard of each group. The other attributes then describe the mean over
        groups.
    signature : str
        Version, similarity fingerprint and options needed to reproduce the scores.

    Examples
    --------
    >>> board = sf.leaderboard([0, 1] * 20, {"a": [0] * 40, "b": [0, 1] * 20})
    >>> board.pvalues["a"]["b"] < 0.05
    True
    """

    table: Table
    pvalues: dict[Hashable, dict[Hashable, float]]
    groups: dict[Hashable, Leaderboard]
    signature: str
    _average: str

    @property
    def notes(self) -> list[str]:
        """Baselines that the best system does not outperform, and other caveats."""
        return list(self.table.notes[:-1])  # The last note is the signature.

    def by_group(self) -> Table:
        """Tabulate the F-score of each system in each group.

        Returns
        -------
        table : Table
            One row per system: its rank, its F-score in each group, and the mean over groups.

        Examples
        --------
        >>> systems = {"a": [0, 1, 0, 0], "b": [0, 1, 0, 1]}
        >>> board = sf.leaderboard([0, 1, 0, 1], systems, by=["de", "de", "en", "en"])
        >>> table = board.by_group()
        >>> table["system"], table["de"], table["en"]
        (['b', 'a'], [1.0, 1.0], [1.0, 0.0])
        """
        system_column, rank_column = self.table.columns[:2]
        mean_column = self.table.columns[F_SCORE_COLUMN_INDEX]
        f_name, _ = mean_column
        group_columns = []
        for key, board in self.groups.items():
            score_by_system = dict(zip(board.table["system"], board.table[f_name], strict=True))
            scores = [score_by_system.get(system) for system in self.table["system"]]
            group_columns.append((str(key), scores))
        columns = [system_column, rank_column, *group_columns, mean_column]
        headers = {name: name for name, _ in group_columns}
        return evolve(self.table, columns=columns, confidence_level=None, headers=headers)


def leaderboard(
    y_true: LabelsLike,
    systems: Mapping[Any, LabelsLike | Runs],
    similarity: MatrixLike | None = None,
    average: AverageName = "auto",
    by: Iterable[Hashable] | None = None,
    *,
    n_resamples: int | None = None,
    rng: Seed = 0,
    progress: bool = False,
    baselines: bool | None = None,
    confidence_level: float = 0.95,
    clusters: Iterable[Hashable] | None = None,
    beta: float = 1.0,
    labels: LabelList | Mapping[Any, LabelList] | None = None,
    sample_weight: Weights | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
) -> Leaderboard:
    """Score several systems and rank them with the paired test of `compare`.

    Parameters
    ----------
    y_true : array-like, sparse matrix, frame or Form of length n_samples
        True labels: a collection of labels per sample, one label per sample, or one-hot rows of
        shape (n_samples, n_labels). A wrapper such as `from_text` declares the format.
    systems : dict
        Predictions by system name, each in any format that `y_true` accepts. A system may also be
        the result of `runs`.
    similarity : Similarity, array-like of shape (n_labels, n_labels) or None, default=None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
    average : {"auto", "samples", "micro", "macro", "weighted", "binary"}, default="auto"
        `"samples"` is the mean over samples, `"micro"` pools all labels, `"macro"` is the mean over
        labels and `"weighted"` weights that mean by support. `"binary"` scores `pos_label`.
        `"auto"` is `"samples"`, except for two 1-D inputs: there it is `"binary"` if `similarity`
        is None, and raises under a matrix of two labels.
    by : array-like of shape (n_samples,), default=None
        Group key of each sample, such as its language. Each group has its own leaderboard and equal
        weight in the mean. The macro and weighted averages of a group cover its true labels, unless
        `labels` is set.
    n_resamples : int, default=None
        Number of resamples of the permutation test, shared by all pairs. None uses 1,000, or more
        if Holm's correction requires it: 40 per pair at `confidence_level=0.95`.
    rng : int, numpy.random.Generator or None, default=0
        Seed or random number generator.
    progress : bool, default=False
        Whether to show a progress bar. Requires tqdm.
    baselines : bool, default=None
        Whether to score trivial predictors for comparison. None means True, except under
        `similarity.from_function`, where they need up to one call per pair of a true label
        and any other label.
    confidence_level : float, default=0.95
        Probability that an interval contains the true value. Two systems differ significantly if
        their p-value is below `1 - confidence_level`.
    clusters : array-like of shape (n_samples,), default=None
        Cluster key of each sample. Samples that share a key are dependent, as the sentences of one
        document are.
    beta : float, default=1.0
        Weight of recall relative to precision. 0 gives precision and infinity gives recall.
    labels : array-like or dict, default=None
        Labels whose credits count. Matching still uses all labels of a sample. With `by`, a dict
        gives the list of labels of each group.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative weight of each sample.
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
    board : Leaderboard
        Table of the systems, best first, and the p-value of each pair.

    Raises
    ------
    TypeError
        If `systems` is not a non-empty dict.
    ValueError
        If the inputs differ in length, `clusters` has only one key, a group has fewer than two
        samples or clusters, or a dict of `labels` lacks a group or is passed without `by`.

    Examples
    --------
    >>> board = sf.leaderboard([0, 1] * 20, {"a": [0] * 40, "b": [0, 1] * 20})
    >>> board.table["system"], board.table["rank"]
    (['b', 'a'], [1, 2])
    """
    level = check_confidence_level(confidence_level)
    arguments = name_system_arguments(systems)
    resample_count = resolve_resample_count(n_resamples, comb(len(arguments), 2), level)
    test = PairedTest(level, resample_count, check_rng(rng), check_bool(progress, "progress"))

    labels_by_group = None
    if isinstance(labels, Mapping) and not any(isinstance(v, str | int) for v in labels.values()):
        if by is None:
            raise ValueError(
                "`labels` is a dict of each group's labels, so it needs `by`, which is None. Pass "
                "the group key of each sample as `by`, or one list as `labels`."
            )
        labels_by_group = labels
        labels = None
    options = check_options(
        similarity,
        make_component_metrics(beta),
        average,
        AVERAGES,
        labels=labels,
        label_weight=label_weight,
        pos_label=pos_label,
        zero_division=zero_division,
        counting=counting,
        matching=matching,
    )
    dataset, batches, cluster_indices = read_systems(
        y_true, arguments, options, sample_weight, clusters
    )
    options = dataset.resolve_options(options)

    if by is None:
        scores_by_group = {}
        all_scores = [score_systems(batches, options, cluster_indices, baselines)]
    else:
        group_indices, group_keys = read_sample_keys(dataset, by, "by")
        scores_by_group = score_groups(
            batches, options, cluster_indices, group_indices, group_keys, labels_by_group, baselines
        )
        all_scores = [*scores_by_group.values(), average_groups(scores_by_group)]
    pvalues = test.compute_pvalues([scores.estimates for scores in all_scores], [options.f_metric])
    signature = options.format_signature(batches[0][0])
    *group_boards, board = (
        _build_leaderboard(list(systems), scores, pair_pvalues[:, 0], options, test, signature)
        for scores, pair_pvalues in zip(all_scores, pvalues, strict=True)
    )
    return evolve(board, groups=dict(zip(scores_by_group, group_boards, strict=True)))


def _build_leaderboard(
    names: list[Hashable],
    scores: SystemScores,
    pvalues: Floats,
    options: Options,
    test: PairedTest,
    signature: str,
) -> Leaderboard:
    """Return the leaderboard of one group. `pvalues` has one unadjusted value per system pair."""
    f_name = get_metric_name(options.f_metric)
    columns = _collect_leaderboard_columns(scores, options, test.confidence_level)
    f_scores = columns[f_name]
    adjusted_pvalues = build_holm_pvalue_matrix(pvalues, len(names))
    ranks = compute_significance_ranks(f_scores, adjusted_pvalues, 1 - test.confidence_level)
    order = np.argsort(-merge_near_ties(np.nan_to_num(f_scores, nan=-1.0)), kind="stable")

    best_index = order[0]
    notes = test.describe_insufficient_resolution(scores.estimates)
    lower_bound = columns["low"][best_index]
    unbeaten_columns = [
        f"{key}_{f_name}"
        for key, baseline_scores in scores.reference_scores.items()
        if key in BASELINE_KEYS and lower_bound <= baseline_scores[best_index] + TIE_TOLERANCE
    ]
    notes += describe_unbeaten_baselines(format_value(names[best_index]), unbeaten_columns)
    is_significant = adjusted_pvalues < 1 - test.confidence_level
    two_sided_scores = scores.padding_scores["two_sided"]
    notes += describe_reversed_orders(names, f_scores, two_sided_scores, is_significant, options)

    columns = {"system": np.fromiter(names, object), "rank": ranks, **columns}
    percentage = test.confidence_level * 100
    table = Table(
        [(name, values.take(order).tolist()) for name, values in columns.items()],
        title=f"{scores.title_prefix}{options.average} average, {percentage:g}% intervals",
        notes=[*notes, *scores.notes, signature],
        unrounded="system",
        confidence_level=test.confidence_level,
    )
    pvalue_rows = [dict(zip(names, row, strict=True)) for row in adjusted_pvalues.tolist()]
    return Leaderboard(
        table, dict(zip(names, pvalue_rows, strict=True)), {}, signature, str(options.average)
    )


def _collect_leaderboard_columns(
    scores: SystemScores, options: Options, level: float
) -> dict[str, Array]:
    """Return the numeric columns of a board, in the order of the systems."""
    estimates = scores.estimates
    metric_scores = np.array([estimate.scores for estimate in estimates]).T
    columns = dict(zip(options.metric_names, metric_scores, strict=True))
    f_bounds = np.array([estimate.compute_bounds(level) for estimate in estimates])[..., -1]
    columns["low"] = f_bounds[:, 0]
    columns["high"] = f_bounds[:, 1]
    if any(estimate.run_count > 1 for estimate in estimates):
        columns["spread"] = np.array([estimate.std_over_runs[-1] for estimate in estimates])
        columns["runs"] = np.array([estimate.run_count for estimate in estimates])
    f_name = get_metric_name(options.f_metric)
    for key, reference_scores in scores.reference_scores.items():
        columns[f"{key}_{f_name}"] = reference_scores
    if has_different_scores(columns[f_name], scores.padding_scores["two_sided"]):
        columns[f"two_sided_{f_name}"] = scores.padding_scores["two_sided"]
    columns["labels_per_row"] = scores.padding_scores["labels_per_row"]
    columns["in_gold"] = scores.padding_scores["in_gold"]
    return columns
