"""The scoring methods that `Accumulator` and `Evaluation` share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Literal, TypeAlias, TypeVar, overload

from attrs import evolve

from semantic_f1_core.arrays import Floats
from semantic_f1_core.batch import Matching
from semantic_f1_core.scoring.metrics import FSTAR, PRECISION, RECALL, Counting, Metric
from semantic_f1_score._checks import UNSET, Unset, check_choice
from semantic_f1_score._libraries import call_uncompiled
from semantic_f1_score._options import (
    Options,
    check_options,
    choose_default_average,
    make_fbeta_metric,
)
from semantic_f1_score._pipeline import LabeledTotals
from semantic_f1_score._results import compute_components, compute_score
from semantic_f1_score._types import (
    AveragedScores,
    AverageName,
    LabelList,
    LabelWeight,
    PerLabelScores,
    ZeroDivision,
)
from semantic_f1_score.similarity._similarity import wrap_backend_as_similarity

Requested = TypeVar("Requested")
Result = TypeVar("Result")

MetricName: TypeAlias = Literal["f", "precision", "recall", "fstar"]


class Scorable(ABC):
    """An object that has matched its samples, and computes any score from the result."""

    _options: Options

    @overload
    def score(
        self,
        average: AverageName = "auto",
        *,
        metric: MetricName = "f",
        beta: float | None = None,
        labels: LabelList | Unset | None = UNSET,
        label_weight: LabelWeight | Unset | None = UNSET,
        pos_label: Hashable | Unset = UNSET,
        zero_division: ZeroDivision | Unset = UNSET,
        counting: Counting | Unset = UNSET,
        matching: Matching | Unset = UNSET,
    ) -> float: ...
    @overload
    def score(
        self,
        average: None,
        *,
        metric: MetricName = "f",
        beta: float | None = None,
        labels: LabelList | Unset | None = UNSET,
        label_weight: LabelWeight | Unset | None = UNSET,
        pos_label: Hashable | Unset = UNSET,
        zero_division: ZeroDivision | Unset = UNSET,
        counting: Counting | Unset = UNSET,
        matching: Matching | Unset = UNSET,
    ) -> Floats: ...
    def score(
        self,
        average: AverageName | None = "auto",
        *,
        metric: MetricName = "f",
        beta: float | None = None,
        labels: LabelList | Unset | None = UNSET,
        label_weight: LabelWeight | Unset | None = UNSET,
        pos_label: Hashable | Unset = UNSET,
        zero_division: ZeroDivision | Unset = UNSET,
        counting: Counting | Unset = UNSET,
        matching: Matching | Unset = UNSET,
    ) -> float | Floats:
        """Compute one score over all samples.

        `beta` and the parameters after it default to the values set at construction.

        Parameters
        ----------
        average : {"auto", "samples", "micro", "macro", "weighted", "binary"} or None
            `"samples"` is the mean over samples, `"micro"` pools all labels, `"macro"` is the mean
            over labels and `"weighted"` weights that mean by support. `"binary"` scores
            `pos_label`, and None gives one score per label. `"auto"`, the default, is `"samples"`,
            except for two 1-D inputs: there it is `"binary"` if `similarity` is None, and raises
            under a matrix of two labels.
        metric : {"f", "precision", "recall", "fstar"}, default="f"
            Metric to compute. `"f"` is F-beta.
        beta : float, optional
            Weight of recall relative to precision. 0 gives precision and infinity gives recall.
        labels : array-like or None, optional
            Labels whose credits count, in output order. Matching still uses all labels of a sample.
            None selects all labels.
        label_weight : dict, Series, callable or None, optional
            Finite, non-negative weight of each label that occurs. Matching ignores the weights.
            None weights all labels equally.
        pos_label : hashable, optional
            Label that `average="binary"` scores.
        zero_division : {"warn", 0.0, 1.0, np.nan}, optional
            Value of an undefined score (0 / 0). `"warn"` gives 0 and a warning, and NaN excludes
            the score from the mean.
        counting : {"paper", "two-sided"}, optional
            `"paper"` attributes partial credit to the predicted label. `"two-sided"` computes
            recall from the credit of the true labels.
        matching : {"best", "one-to-one"}, optional
            Must equal the value set at construction, because the samples are already matched.

        Returns
        -------
        score : float or ndarray of shape (n_labels,)
            Value of `metric`, or one score per label, in label order, if `average` is None.

        Raises
        ------
        ValueError
            If there are no samples, a parameter has an invalid value or `matching` differs from its
            value at construction. With `average="samples"`, an `Accumulator` also raises if `beta`,
            `labels` or `label_weight` differs.

        Examples
        --------
        >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
        >>> evaluation = sf.evaluate([["anger", "disgust"]], [["anger"]], S)
        >>> round(evaluation.score(), 3)
        0.919
        >>> round(evaluation.score(metric="recall"), 3)
        0.85
        """
        metrics = {
            "f": self._get_f_metric(beta),
            "precision": PRECISION,
            "recall": RECALL,
            "fstar": FSTAR,
        }
        result: float | Floats = call_uncompiled(
            self._compute,
            compute_score,
            [metrics[check_choice(metric, "metric", metrics)]],
            average,
            labels=labels,
            label_weight=label_weight,
            pos_label=pos_label,
            zero_division=zero_division,
            counting=counting,
            matching=matching,
        )
        return result

    @overload
    def precision_recall_fscore_support(
        self,
        average: AverageName = "auto",
        *,
        beta: float | None = None,
        labels: LabelList | Unset | None = UNSET,
        label_weight: LabelWeight | Unset | None = UNSET,
        pos_label: Hashable | Unset = UNSET,
        zero_division: ZeroDivision | Unset = UNSET,
        counting: Counting | Unset = UNSET,
        matching: Matching | Unset = UNSET,
    ) -> AveragedScores: ...
    @overload
    def precision_recall_fscore_support(
        self,
        average: None,
        *,
        beta: float | None = None,
        labels: LabelList | Unset | None = UNSET,
        label_weight: LabelWeight | Unset | None = UNSET,
        pos_label: Hashable | Unset = UNSET,
        zero_division: ZeroDivision | Unset = UNSET,
        counting: Counting | Unset = UNSET,
        matching: Matching | Unset = UNSET,
    ) -> PerLabelScores: ...
    def precision_recall_fscore_support(
        self,
        average: AverageName | None = "auto",
        *,
        beta: float | None = None,
        labels: LabelList | Unset | None = UNSET,
        label_weight: LabelWeight | Unset | None = UNSET,
        pos_label: Hashable | Unset = UNSET,
        zero_division: ZeroDivision | Unset = UNSET,
        counting: Counting | Unset = UNSET,
        matching: Matching | Unset = UNSET,
    ) -> AveragedScores | PerLabelScores:
        """Compute precision, recall, F-beta and support over all samples.

        `beta` and the parameters after it default to the values set at construction.

        Parameters
        ----------
        average : {"auto", "samples", "micro", "macro", "weighted", "binary"} or None
            `"samples"` is the mean over samples, `"micro"` pools all labels, `"macro"` is the mean
            over labels and `"weighted"` weights that mean by support. `"binary"` scores
            `pos_label`, and None gives one score per label. `"auto"`, the default, is `"samples"`,
            except for two 1-D inputs: there it is `"binary"` if `similarity` is None, and raises
            under a matrix of two labels.
        beta : float, optional
            Weight of recall relative to precision. 0 gives precision and infinity gives recall.
        labels : array-like or None, optional
            Labels whose credits count, in output order. Matching still uses all labels of a sample.
            None selects all labels.
        label_weight : dict, Series, callable or None, optional
            Finite, non-negative weight of each label that occurs. Matching ignores the weights.
            None weights all labels equally.
        pos_label : hashable, optional
            Label that `average="binary"` scores.
        zero_division : {"warn", 0.0, 1.0, np.nan}, optional
            Value of an undefined score (0 / 0). `"warn"` gives 0 and a warning, and NaN excludes
            the score from the mean.
        counting : {"paper", "two-sided"}, optional
            `"paper"` attributes partial credit to the predicted label. `"two-sided"` computes
            recall from the credit of the true labels.
        matching : {"best", "one-to-one"}, optional
            Must equal the value set at construction, because the samples are already matched.

        Returns
        -------
        precision : float or ndarray of shape (n_labels,)
            Precision, or one score per label, in label order, if `average` is None.
        recall : float or ndarray of shape (n_labels,)
            Recall, or one score per label, in label order, if `average` is None.
        fbeta : float or ndarray of shape (n_labels,)
            F-beta score, or one score per label, in label order, if `average` is None.
        support : None or ndarray of shape (n_labels,)
            Support of each label if `average` is None, and None otherwise.

        Raises
        ------
        ValueError
            If there are no samples, a parameter has an invalid value or `matching` differs from its
            value at construction. With `average="samples"`, an `Accumulator` also raises if `beta`,
            `labels` or `label_weight` differs.

        Examples
        --------
        >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
        >>> evaluation = sf.evaluate([["anger", "disgust"]], [["anger"]], S)
        >>> precision, recall, f1, _ = evaluation.precision_recall_fscore_support()
        >>> round(precision, 3), round(recall, 3), round(f1, 3)
        (1.0, 0.85, 0.919)
        """
        result: AveragedScores | PerLabelScores = call_uncompiled(
            self._compute,
            compute_components,
            [PRECISION, RECALL, self._get_f_metric(beta)],
            average,
            labels=labels,
            label_weight=label_weight,
            pos_label=pos_label,
            zero_division=zero_division,
            counting=counting,
            matching=matching,
        )
        return result

    @abstractmethod
    def _get_totals(self, options: Options) -> LabeledTotals:
        """Return totals that support `options`."""

    def _has_totals_for(self, options: Options) -> bool:
        """Return whether the totals under the constructor's options support `options`."""
        if options.average != "samples":
            return True
        has_metrics = set(options.metrics) <= set(self._options.metrics)
        return has_metrics and options.sum_settings == self._options.sum_settings

    def _get_f_metric(self, beta: float | None) -> Metric:
        """Return F-beta, or the constructor's F-score if `beta` is None."""
        return self._options.f_metric if beta is None else make_fbeta_metric(beta)

    def _compute(
        self,
        function: Callable[[LabeledTotals, Options], Result],
        metrics: Sequence[Metric],
        average: AverageName | None,
        **overrides: Any,
    ) -> Result:
        """Apply `function` to the totals, under the constructor's options with `overrides`."""
        options = self._override_options(metrics, average, **overrides)
        return function(self._get_totals(options), options)

    def _resolve_average(self, average: Requested) -> Requested | AverageName:
        """Replace "auto" by the default average of the samples."""
        if not isinstance(average, str) or average != "auto":
            return average
        _, vocabulary, is_flat = self._get_totals(self._options)
        return choose_default_average(self._options.backend, is_flat, vocabulary)

    def _override_options(
        self, metrics: Sequence[Metric], average: AverageName | None, **overrides: Any
    ) -> Options:
        """Return the constructor's options, with the `overrides` that are not `UNSET`."""
        average = self._resolve_average(average)
        keywords = {
            name: getattr(self._options, name) if value is UNSET else value
            for name, value in overrides.items()
        }
        if average != "binary" and overrides["pos_label"] is UNSET:
            del keywords["pos_label"]  # The constructor's value must not cause a warning.
        options = check_options(
            wrap_backend_as_similarity(self._options.backend), metrics, average, **keywords
        )
        if options.matching != self._options.matching:
            raise ValueError(
                f"`matching` is fixed at construction: expected {self._options.matching!r}, got "
                f"{options.matching!r}."
            )
        return options


def make_options_for_all_averages(options: Options) -> Options:
    """Return options whose totals support every average of every metric."""
    metrics = (PRECISION, RECALL, FSTAR, options.f_metric)
    return evolve(options, metrics=metrics, average="deferred")
