"""`evaluate`: match once, for any number of scores, a report and explanations."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property
from typing import Literal

from attrs import evolve

from semantic_f1_core.arrays import Floats
from semantic_f1_core.batch import Matching
from semantic_f1_core.matching.match_indices import Matches
from semantic_f1_core.scoring.attribution import (
    compute_inexact_credit_fraction,
    sum_credit_by_label_pair,
)
from semantic_f1_core.scoring.metrics import Counting
from semantic_f1_score._checks import check_choice, check_integer
from semantic_f1_score._options import (
    MEAN_AVERAGES,
    Options,
    check_options,
    make_component_metrics,
    make_fbeta_metric,
)
from semantic_f1_score._pipeline import LabeledBatch, LabeledTotals, read_dataset, sum_batch
from semantic_f1_score._results import apply_zero_division, compute_sample_scores
from semantic_f1_score._scorable import Scorable, make_options_for_all_averages
from semantic_f1_score._table import Table
from semantic_f1_score._types import AverageName, LabelList, LabelWeight, Weights, ZeroDivision
from semantic_f1_score.analysis._confusions import build_confusion_table
from semantic_f1_score.analysis._explanations import (
    CreditTable,
    InexactShare,
    build_worst_samples_table,
)
from semantic_f1_score.analysis._report import Report, build_report
from semantic_f1_score.inputs.base import LabelsLike
from semantic_f1_score.similarity._similarity import MatrixLike

CreditSide = Literal["predicted", "gold"]


class Evaluation(Scorable):
    """The credit of every label, from which scores, reports and explanations are computed.

    Create it with `evaluate`.

    Examples
    --------
    >>> evaluation = sf.evaluate([["a"], ["a", "b"]], [["a"], ["a"]])
    >>> round(evaluation.score("samples"), 3), round(evaluation.score("micro"), 3)
    (0.833, 0.8)
    """

    def __init__(self, batch: LabeledBatch, options: Options) -> None:
        self._batch = batch
        self._options = options
        self._credits = batch.compute_credits(options.matching)
        # Created eagerly, so that invalid labels or weights raise here.
        self._average = batch.make_average(options)

    def report(self, *, baselines: bool | None = None) -> Report:
        """Build a classification report.

        Parameters
        ----------
        baselines : bool, default=None
            Whether to score trivial predictors for comparison. None means True, except under
            `similarity.from_function`, where they need up to one call per pair of a true label
            and any other label.

        Returns
        -------
        report : Report
            Scores per label and per average, with the hard score and the baseline scores.

        Examples
        --------
        >>> report = sf.evaluate([["a"], ["a", "b"]], [["a"], ["a"]]).report()
        >>> report.labels.select(["label", "f1", "support"])
        label     f1  support
        a      1.000        2
        b      0.000        1
        """
        return build_report(self._batch, self._totals, self._options, baselines)

    def hard(self) -> Evaluation:
        """Evaluate the same samples with the same options and no partial credit.

        Returns
        -------
        evaluation : Evaluation
            Evaluation in which only exact matches have credit.

        Examples
        --------
        >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
        >>> evaluation = sf.evaluate([["disgust"]], [["anger"]], S)
        >>> round(evaluation.score(), 3), evaluation.hard().score()
        (0.7, 0.0)
        """
        options = evolve(self._options, backend=self._options.backend.remove_partial_credit())
        return Evaluation(self._batch.remove_partial_credit(), options)

    def point(self, average: AverageName = "auto") -> tuple[float, float]:
        """Compute precision and recall, without a warning about `zero_division`.

        Parameters
        ----------
        average : {"auto", "samples", "micro", "macro", "weighted", "binary"}, default="auto"
            `"samples"` is the mean over samples, `"micro"` pools all labels, `"macro"` is the mean
            over labels and `"weighted"` weights that mean by support. `"binary"` scores
            `pos_label`. `"auto"` is `"samples"`, except for two 1-D inputs: there it is `"binary"`
            if `similarity` is None, and raises under a matrix of two labels.

        Returns
        -------
        precision, recall : float
            Coordinates of one point on the precision-recall plane.

        Examples
        --------
        >>> sf.evaluate([["a", "b"]], [["a"]]).point()
        (1.0, 0.5)
        """
        zero_division = self._options.undefined_value
        return self.precision_recall_fscore_support(average, zero_division=zero_division)[:2]

    def rows(self) -> Table:
        """Compute the precision, recall and F-score of each sample.

        Returns
        -------
        table : Table
            One row per sample, in input order.

        Examples
        --------
        >>> sf.evaluate([["a"], ["a", "b"]], [["a"], ["a"]]).rows()
        precision  recall     f1
            1.000   1.000  1.000
            1.000   0.500  0.667
        """
        options = self._sample_options
        scores = apply_zero_division(
            compute_sample_scores(self._batch, options, self._credits), options
        )
        return Table(list(zip(options.metric_names, scores.tolist(), strict=True)))

    def partial_credit(self, side: CreditSide = "predicted") -> CreditTable:
        """Sum the credit of each pair of distinct labels.

        Parameters
        ----------
        side : {"predicted", "gold"}, default="predicted"
            `"predicted"` uses the credit of the predicted labels, which determines precision.
            `"gold"` uses that of the true labels, which determines recall.

        Returns
        -------
        table : CreditTable
            Credit by true label and predicted label.

        Raises
        ------
        ValueError
            If the inputs are vectors without label names.

        Examples
        --------
        >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
        >>> sf.evaluate([["disgust"]], [["anger"]], S).partial_credit().to_numpy()
        array([[0. , 0. ],
               [0.7, 0. ]])
        """
        is_true = check_choice(side, "side", ("predicted", "gold")) == "gold"
        vocabulary = self._batch.vocabulary
        matches, weights = self._get_weighted_matches(is_true)
        counts, credit = sum_credit_by_label_pair(
            matches, weights, vocabulary.size, is_true=is_true
        )
        if self._batch.sample_weight is None and self._options.label_weight is None:
            counts = counts.astype(int)
        return CreditTable(vocabulary.labels, counts, credit)

    def near_misses(self, top: int = 10, side: CreditSide = "predicted") -> Table:
        """List the pairs of distinct labels with the highest total credit.

        Parameters
        ----------
        top : int, default=10
            Maximum number of pairs.
        side : {"predicted", "gold"}, default="predicted"
            `"predicted"` uses the credit of the predicted labels, which determines precision.
            `"gold"` uses that of the true labels, which determines recall.

        Returns
        -------
        table : Table
            One row per pair: its labels, similarity, match count and total credit.

        Raises
        ------
        ValueError
            If the inputs are vectors without label names.

        Examples
        --------
        >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
        >>> sf.evaluate(["disgust", "disgust"], ["anger", "anger"], S).near_misses(top=1)
        true     predicted  similarity  count  credit
        disgust  anger           0.700      2   1.400
        """
        return self.partial_credit(side).top(top)

    def confusions(self, top: int | None = None) -> Table:
        """List which true labels are confused with which predicted labels, with or without credit.

        A sample that has both false negatives and false positives adds a count of 1, or its sample
        weight, split equally over those pairs. With one label per sample, the counts are the
        off-diagonal of the confusion matrix. With `labels`, a pair must include a selected label.

        Parameters
        ----------
        top : int, default=None
            Maximum number of pairs. None lists all.

        Returns
        -------
        table : Table
            The columns `gold`, `predicted`, `similarity` and `count`, with the largest count first.

        Raises
        ------
        ValueError
            If `top` is less than 1, or the inputs are vectors without label names.

        Examples
        --------
        >>> S = sf.similarity.ordinal(["low", "medium", "high"])
        >>> sf.evaluate([["low"], ["low"]], [["high"], ["medium", "high"]], S).confusions()
        true  predicted  similarity  count
        low   high            0.000  1.500
        low   medium          0.500  0.500
        """
        self._options.backend.check_has_labels("list as confused pairs")
        if top is not None:
            top = check_integer(top, "top")
        return build_confusion_table(self._batch, self._options, top)

    def inexact_share(self) -> InexactShare:
        """Compute the fraction of the credit that comes from inexact matches.

        Returns
        -------
        share : InexactShare
            Fraction for the predicted labels and for the true labels.

        Raises
        ------
        ValueError
            If the inputs are vectors without label names.

        Examples
        --------
        >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
        >>> share = sf.evaluate([["anger"]], [["anger", "disgust"]], S).inexact_share()
        >>> round(share.predicted, 3), share.gold
        (0.412, 0.0)
        """
        return InexactShare(
            predicted=compute_inexact_credit_fraction(*self._get_weighted_matches(is_true=False)),
            gold=compute_inexact_credit_fraction(*self._get_weighted_matches(is_true=True)),
        )

    def worst_rows(self, top: int = 10) -> Table:
        """List the samples with the lowest F-score.

        Parameters
        ----------
        top : int, default=10
            Maximum number of samples.

        Returns
        -------
        table : Table
            One row per sample: its index, its scores and the best match of each of its labels.

        Raises
        ------
        ValueError
            If the inputs are vectors without label names.

        Examples
        --------
        >>> evaluation = sf.evaluate([["a"], ["a", "b"]], [["a"], ["a"]])
        >>> evaluation.worst_rows(top=1).select(["row", "f1"])
        sample     f1
             1  0.667
        """
        self._options.backend.check_has_labels("trace credit back to")
        return build_worst_samples_table(
            self._batch, self._credits, self._sample_options, check_integer(top, "top")
        )

    def __repr__(self) -> str:
        return f"<Evaluation of {self._batch.sample_count:,} samples; see .report()>"

    @cached_property
    def _totals(self) -> LabeledTotals:
        """The totals under the constructor's options."""
        return sum_batch(self._batch, self._options, self._credits)

    @cached_property
    def _matches(self) -> tuple[Matches, Matches]:
        """The matches of the predicted labels, and those of the true labels."""
        self._options.backend.check_has_labels("trace credit back to")
        return self._batch.find_matches(self._options.matching)

    @property
    def _sample_options(self) -> Options:
        """The options for the precision, recall and F-score of each sample."""
        metrics = make_component_metrics(self._options.f_metric.beta)
        return evolve(self._options, average="samples", metrics=metrics)

    def _get_weighted_matches(self, is_true: bool) -> tuple[Matches, Floats]:
        """Return the matches of the true or the predicted labels, and the weight of each."""
        pred_matches, true_matches = self._matches
        if is_true:
            return true_matches, self._average.compute_entry_weights(self._batch.true)
        return pred_matches, self._average.compute_entry_weights(self._batch.pred)

    def _get_totals(self, options: Options) -> LabeledTotals:
        """Return the cached totals, or sum the credits again under other options."""
        if self._has_totals_for(options):
            return self._totals
        return sum_batch(self._batch, options, self._credits)


def evaluate(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    similarity: MatrixLike | None = None,
    *,
    beta: float = 1.0,
    sample_weight: Weights | None = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
) -> Evaluation:
    """Match the labels once, for any number of scores, reports and explanations.

    Parameters
    ----------
    y_true : array-like, sparse matrix, frame or Form of length n_samples
        True labels: a collection of labels per sample, one label per sample, or one-hot rows of
        shape (n_samples, n_labels). A wrapper such as `from_text` declares the format.
    y_pred : array-like, sparse matrix, frame or Form of length n_samples
        Predicted labels, in any format that `y_true` accepts. Wrap scores in `from_scores`.
    similarity : Similarity, array-like of shape (n_labels, n_labels) or None, default=None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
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
    evaluation : Evaluation
        Credit of every label. It stores about 32 bytes per label of each sample.

    Raises
    ------
    ValueError
        If the inputs differ in length or are empty, or contain a label that `similarity` does not
        accept.

    Examples
    --------
    >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
    >>> sf.evaluate([["disgust"]], [["anger"]], S).near_misses()
    true     predicted  similarity  count  credit
    disgust  anger           0.700      1   0.700
    """
    options = check_options(
        similarity,
        [make_fbeta_metric(beta)],
        allowed_averages=MEAN_AVERAGES,
        labels=labels,
        label_weight=label_weight,
        pos_label=pos_label,
        zero_division=zero_division,
        counting=counting,
        matching=matching,
    )
    dataset = read_dataset({"y_true": y_true, "y_pred": y_pred}, options.backend, sample_weight)
    (batch,) = dataset.check_not_empty().encode_systems()
    return Evaluation(batch, make_options_for_all_averages(options))
