"""`tune_thresholds`: choose thresholds on one set of scores, to apply to another."""

from __future__ import annotations

from collections.abc import Hashable
from math import inf, nan

import numpy as np
from attrs import evolve, field, frozen

from semantic_f1_core.batch import Matching
from semantic_f1_core.scored import ScoredLabels
from semantic_f1_core.scoring.average import AverageKind
from semantic_f1_core.scoring.metrics import Counting
from semantic_f1_core.thresholds.candidates import RankedCandidates
from semantic_f1_core.thresholds.tuning import find_best_global_threshold, find_per_label_thresholds
from semantic_f1_score._checks import check_bool, check_integer
from semantic_f1_score._chunks import map_in_threads
from semantic_f1_score._options import (
    MEAN_AVERAGES,
    check_options,
    get_metric_name,
    make_fbeta_metric,
)
from semantic_f1_score._pipeline import LabeledBatch, compute_averages, sum_batch
from semantic_f1_score._results import describe_absent_labels, describe_empty_samples
from semantic_f1_score._table import Table, TabularResult, transpose_to_columns
from semantic_f1_score._types import LabelList, LabelWeight, Weights, ZeroDivision
from semantic_f1_score.analysis._padding import compute_labels_per_sample
from semantic_f1_score.analysis._ranking import read_ranking
from semantic_f1_score.inputs.base import Form, LabelsLike, ScoresLike
from semantic_f1_score.inputs.scores import make_scores_form
from semantic_f1_score.similarity._similarity import MatrixLike

# Limits memory use, because per-label tuning holds every pair of a true and a scored label.
_MAX_LABEL_PAIRS = 25_000_000


@frozen(repr=False, kw_only=True)
class Thresholds(TabularResult):
    """Thresholds and their scores on the tuning samples, as `tune_thresholds` returns them.

    If `labels_per_row` far exceeds `gold_labels_per_row` and `hard_score` is low, the tuning has
    exploited the similarity matrix.

    Attributes
    ----------
    threshold : float or dict of float
        One threshold, or one per label. Infinity means that it was best never to predict the label.
    score : float
        F-beta score of the thresholded predictions.
    hard_score : float
        Score of the same predictions with no partial credit.
    labels_per_row : float
        Mean number of predicted labels per sample.
    gold_labels_per_row : float
        Mean number of true labels per sample.
    top_k : int or None
        Maximum number of predicted labels per sample.
    notes : tuple of str
        Number of samples, or of labels for the macro average, that are empty in both inputs.

    Examples
    --------
    >>> tuned = sf.tune_thresholds([[1, 0, 1]], [[0.9, 0.1, 0.4]])
    >>> tuned.score, tuned.labels_per_row
    (1.0, 2.0)
    """

    threshold: float | dict[Hashable, float]
    score: float
    hard_score: float
    labels_per_row: float
    gold_labels_per_row: float
    top_k: int | None = None
    notes: tuple[str, ...] = ()
    _metric_name: str = field(default="f1", eq=False)
    _default_threshold: float = field(default=nan, eq=False)
    _requires_column_names: bool = field(default=False, eq=False)
    _is_binary: bool = field(default=False, eq=False)

    def apply(self, y_score: ScoresLike) -> Form:
        """Binarize new scores with the tuned thresholds.

        A label without a tuned threshold uses the best single threshold.

        Parameters
        ----------
        y_score : array-like, sparse matrix or frame of length n_samples
            Scores of shape (n_samples, n_labels), or a dict or (label, score) pairs per sample.

        Returns
        -------
        y_pred : Form
            Predictions, accepted wherever labels are.

        Raises
        ------
        ValueError
            If the threshold was tuned on a single score per sample. Use `y_score >= threshold`
            instead.

        Examples
        --------
        >>> tuned = sf.tune_thresholds([[1, 0, 1]], [[0.9, 0.1, 0.4]])
        >>> sf.semantic_f1_score([[0, 1, 0]], tuned.apply([[0.2, 0.8, 0.3]]))
        1.0
        """
        if self._is_binary:
            raise ValueError(
                "`apply` expects one score per label, but the threshold was tuned on one score per "
                "sample. Predict with `y_score >= tuned.threshold`."
            )
        return evolve(
            make_scores_form(y_score, self.threshold, self.top_k),
            default_threshold=self._default_threshold,
            requires_column_names=self._requires_column_names,
        )

    @property
    def table(self) -> Table:
        """Table of the scores and the number of labels per sample."""
        threshold = "per label" if isinstance(self.threshold, dict) else self.threshold
        hard_name = f"hard_{self._metric_name}"
        names = ["threshold", self._metric_name, hard_name, "labels per row", "in gold"]
        row = [
            threshold,
            self.score,
            self.hard_score,
            self.labels_per_row,
            self.gold_labels_per_row,
        ]
        return Table(transpose_to_columns(names, [row]), notes=self.notes, unrounded="threshold")


def tune_thresholds(
    y_true: LabelsLike,
    y_score: ScoresLike,
    similarity: MatrixLike | None = None,
    average: AverageKind = "samples",
    *,
    per_label: bool = False,
    top_k: int | None = None,
    beta: float = 1.0,
    sample_weight: Weights | None = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision | None = None,
    counting: Counting = "paper",
    matching: Matching = "best",
) -> Thresholds:
    """Find the threshold that maximizes the F-beta score.

    Parameters
    ----------
    y_true : array-like, sparse matrix, frame or Form of length n_samples
        True labels: a collection of labels per sample, one label per sample, or one-hot rows of
        shape (n_samples, n_labels). A wrapper such as `from_text` declares the format.
    y_score : array-like, sparse matrix or frame of length n_samples
        Scores of shape (n_samples, n_labels), or a dict or (label, score) pairs per sample. A
        single score per sample is the score of `pos_label`.
    similarity : Similarity, array-like of shape (n_labels, n_labels) or None, default=None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
    average : {"samples", "micro", "macro", "weighted"}, default="samples"
        `"samples"` is the mean over samples, `"micro"` pools all labels, `"macro"` is the mean over
        labels and `"weighted"` weights that mean by support.
    per_label : bool, default=False
        Whether to tune one threshold per label. The single threshold is the exact optimum.
        Per-label thresholds are a local optimum that never scores lower.
    top_k : int, default=None
        Maximum number of predicted labels per sample, taken in order of decreasing score.
    beta : float, default=1.0
        Weight of recall relative to precision. 0 gives precision and infinity gives recall.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative weight of each sample.
    labels : array-like, default=None
        Labels whose credits count, in output order. Matching still uses all labels of a sample.
    label_weight : dict, Series or callable, default=None
        Finite, non-negative weight of each label that occurs. Matching ignores the weights.
    pos_label : hashable, default=1
        Label that is scored if `y_score` has a single score per sample.
    zero_division : {"warn", 0.0, 1.0, np.nan} or None, default=None
        Value of an undefined score (0 / 0). None means 1 for the samples average with
        `0 < beta < inf`, because at 0 a false positive in a sample without true labels would have
        no cost. Otherwise, and for a single score per sample, None means 0. `"warn"` gives 0
        without a warning, and NaN excludes the score from the mean.
    counting : {"paper", "two-sided"}, default="paper"
        `"paper"` attributes partial credit to the predicted label. `"two-sided"` computes recall
        from the credit of the true labels.
    matching : {"best"}, default="best"
        Each label gets the credit of its most similar label. `"one-to-one"` is not supported.

    Returns
    -------
    tuned : Thresholds
        Thresholds and their scores. `tuned.apply` binarizes new scores.

    Raises
    ------
    ValueError
        If the inputs differ in length or are empty, `matching` is not `"best"`, `y_score` has more
        than 50,000,000 scores, or `per_label=True` and the samples have more than 25,000,000 pairs
        of a true and a scored label.
    TypeError
        If `y_score` is wrapped in `from_scores`.

    Examples
    --------
    >>> sf.tune_thresholds([[1, 0, 0]], [[0.9, 0.1, 0.4]]).threshold
    0.9
    """
    metric = make_fbeta_metric(beta)
    if top_k is not None:
        top_k = check_integer(top_k, "top_k")
    options = check_options(
        similarity,
        [metric],
        average,
        MEAN_AVERAGES,
        labels=labels,
        label_weight=label_weight,
        pos_label=pos_label,
        zero_division=0.0 if zero_division is None else zero_division,
        counting=counting,
        matching=matching,
    )
    batch, scored, options, has_reordered_columns = read_ranking(
        y_true, y_score, options, sample_weight, top_k
    )
    if zero_division is None and options.average == "samples" and 0 < metric.beta < inf:
        options = evolve(options, zero_division=1.0)
    options = options.disable_warnings()
    scored = batch.remove_ignored_scores(scored)
    core_average = batch.make_average(options)

    candidates = RankedCandidates(batch.true, scored, batch.pairs, core_average, map_in_threads)
    single_threshold = find_best_global_threshold(candidates, metric)
    del candidates
    threshold: float | dict[Hashable, float] = single_threshold
    thresholds = np.array(single_threshold)
    if check_bool(per_label, "per_label"):
        _check_label_pair_count(batch, scored)
        thresholds = find_per_label_thresholds(
            batch.true, scored, batch.pairs, metric, core_average, single_threshold
        )
        threshold = dict(zip(batch.vocabulary.labels, thresholds.tolist(), strict=False))

    tuned = evolve(batch, pred=scored.select_predictions(thresholds, None).label_sets)
    sums = sum_batch(tuned, options)
    hard_sums = sum_batch(tuned.remove_partial_credit(), options)
    notes = []
    if options.average == "samples":
        notes = describe_empty_samples(sums.totals, options)
    elif options.average == "macro":
        notes = describe_absent_labels([tuned], options)
    return Thresholds(
        threshold=threshold,
        score=compute_averages(sums, options)[0].item(),
        hard_score=compute_averages(hard_sums, options)[0].item(),
        labels_per_row=compute_labels_per_sample(tuned, tuned.pred),
        gold_labels_per_row=compute_labels_per_sample(tuned, tuned.true),
        top_k=top_k,
        notes=tuple(notes),
        metric_name=get_metric_name(metric),
        default_threshold=single_threshold,
        requires_column_names=has_reordered_columns,
        is_binary=options.average == "binary",
    )


def _check_label_pair_count(batch: LabeledBatch, scored: ScoredLabels) -> None:
    """Raise ValueError if tuning per label would hold too many label pairs in memory."""
    pair_count = int(np.maximum(batch.true.sizes, 1) @ scored.label_sets.sizes)
    if pair_count > _MAX_LABEL_PAIRS:
        raise ValueError(
            f"The samples have {pair_count:,} pairs of a true and a scored label, but `per_label` "
            f"takes at most {_MAX_LABEL_PAIRS:,}. Set `top_k`, or tune on fewer samples."
        )
