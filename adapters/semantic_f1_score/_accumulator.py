"""Score samples that arrive in batches."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from copy import copy
from threading import RLock
from typing import Any, Self

from semantic_f1_core.batch import Matching
from semantic_f1_core.scoring.metrics import Counting
from semantic_f1_score._checks import check_type
from semantic_f1_score._libraries import call_uncompiled
from semantic_f1_score._options import MEAN_AVERAGES, Options, check_options, make_fbeta_metric
from semantic_f1_score._pipeline import LabeledTotals, read_dataset
from semantic_f1_score._running_totals import RunningTotals
from semantic_f1_score._scorable import Scorable, make_options_for_all_averages
from semantic_f1_score._storage import decode_keywords, decode_totals, encode_state
from semantic_f1_score._types import LabelList, LabelWeight, Weights, ZeroDivision
from semantic_f1_score.inputs.base import LabelsLike
from semantic_f1_score.similarity._similarity import (
    MatrixLike,
    get_backend,
    wrap_backend_as_similarity,
)


class Accumulator(Scorable):
    """Accumulate the sums that give every score of the samples added so far.

    Accumulators can be added with `+` or `sum`, and stored with `to_dict`. Memory grows with the
    number of labels, not with the number of samples. The score of a sample cannot be recovered from
    the sums, so set `beta`, `labels` and `label_weight` here for `average="samples"`, and
    `matching` for any average. All other parameters can also be passed to `score`.

    Parameters
    ----------
    similarity : Similarity, array-like of shape (n_labels, n_labels) or None, default=None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
    beta : float, default=1.0
        Weight of recall relative to precision. 0 gives precision and infinity gives recall.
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

    Raises
    ------
    ValueError
        If a parameter has an invalid value.

    Examples
    --------
    >>> accumulator = sf.Accumulator()
    >>> accumulator.update([["a"]], [["a"]])
    >>> accumulator.update([["b"]], [["a"]])
    >>> accumulator.score(average="micro")
    0.5
    """

    def __init__(
        self,
        similarity: MatrixLike | None = None,
        *,
        beta: float = 1.0,
        labels: LabelList | None = None,
        label_weight: LabelWeight | None = None,
        pos_label: Hashable = 1,
        zero_division: ZeroDivision = "warn",
        counting: Counting = "paper",
        matching: Matching = "best",
    ) -> None:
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
        self._options = make_options_for_all_averages(options)
        self._running = RunningTotals(self._options)
        self._lock = RLock()

    def reset(self) -> None:
        """Discard all samples, for example at the start of an epoch."""
        with self._lock:
            self._running = call_uncompiled(RunningTotals, self._options)

    @property
    def n_rows(self) -> int:
        """Number of samples added so far."""
        return self._running.sample_count

    def update(
        self, y_true: LabelsLike, y_pred: LabelsLike, sample_weight: Weights | None = None
    ) -> None:
        """Add a batch of samples.

        A batch that raises an error leaves the accumulator unchanged.

        Parameters
        ----------
        y_true : array-like, sparse matrix, frame or Form of length n_samples
            True labels: a collection of labels per sample, one label per sample, or one-hot rows of
            shape (n_samples, n_labels). A wrapper such as `from_text` declares the format.
        y_pred : array-like, sparse matrix, frame or Form of length n_samples
            Predicted labels, in any format that `y_true` accepts. Wrap scores in `from_scores`.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative weight of each sample.

        Raises
        ------
        ValueError
            If the inputs differ in length, or if their format is invalid or inconsistent with
            earlier batches.

        Examples
        --------
        >>> accumulator = sf.Accumulator()
        >>> accumulator.update([["a"], ["b"]], [["a"], ["a"]], sample_weight=[3, 1])
        >>> accumulator.n_rows, accumulator.score()
        (2, 0.75)
        """
        call_uncompiled(self._add_batch, y_true, y_pred, sample_weight)

    def merge(self, other: Accumulator) -> Self:
        """Add the samples of another accumulator.

        Parameters
        ----------
        other : Accumulator
            Accumulator with the same `similarity`, `beta`, `labels`, `label_weight` and `matching`.
            It is not modified.

        Returns
        -------
        self : Accumulator
            This accumulator.

        Raises
        ------
        ValueError
            If `other` differs in one of those parameters.
        TypeError
            If `other` is not an `Accumulator`.

        Examples
        --------
        >>> first, second = sf.Accumulator(), sf.Accumulator()
        >>> first.update([["a"]], [["a"]])
        >>> second.update([["b"]], [["a"]])
        >>> first.merge(second).score()
        0.5
        """
        other_options = check_type(other, "other", Accumulator)._options
        self._options.backend.check_mergeable(other_options.backend)
        other_running = other._running.merge_parts()
        is_equal = {
            "beta": self._options.f_metric == other_options.f_metric,
            "labels": self._options.labels == other_options.labels,
            "label_weight": self._has_label_weights_of(other_running),
            "matching": self._options.matching == other_options.matching,
        }
        for name in is_equal:
            if not is_equal[name]:
                raise ValueError(
                    f"Cannot merge accumulators with different `{name}`. Construct both with the "
                    "same arguments."
                )
        with self._lock:
            self._running = self._running.add(other_running)
        return self

    def to_dict(self) -> dict[str, Any]:
        """Export the options and the sums, for storage as JSON.

        Every later release can read the result. Its size depends on the number of labels that have
        occurred, and not on the number of samples.

        Returns
        -------
        state : dict
            Only dicts, lists, strings, finite numbers, booleans and None.

        Raises
        ------
        ValueError
            If the similarity is from `from_function` without `name`.
        TypeError
            If a label outside the matrix is not a string, a number, or a tuple or record of those.

        Examples
        --------
        >>> accumulator = sf.Accumulator()
        >>> accumulator.update([["a", "b"]], [["a"]])
        >>> state = accumulator.to_dict()
        >>> state["version"], state["n_samples"]
        (2, 1)
        """
        return encode_state(self._running)

    @classmethod
    def from_dict(
        cls,
        state: Mapping[str, Any],
        similarity: MatrixLike | None = None,
        *,
        label_weight: Callable[[Any], float] | None = None,
    ) -> Self:
        """Restore an accumulator from the result of `to_dict`.

        Parameters
        ----------
        state : dict
            The stored options and sums.
        similarity : Similarity, array-like of shape (n_labels, n_labels) or None, default=None
            The similarity of the stored accumulator. The state has only its fingerprint.
        label_weight : callable, default=None
            The function that the stored accumulator had as `label_weight`, if it had one.

        Returns
        -------
        accumulator : Accumulator
            An accumulator with the same options and samples.

        Raises
        ------
        ValueError
            If `state` is truncated, is not from `to_dict` or has a later version, or if
            `similarity` or `label_weight` differs from the stored one.
        TypeError
            If `state` is not a dict.

        Examples
        --------
        >>> accumulator = sf.Accumulator()
        >>> accumulator.update([["a", "b"]], [["a"]])
        >>> sf.Accumulator.from_dict(accumulator.to_dict()).score(metric="recall")
        0.5
        """
        backend = get_backend(similarity)
        keywords = decode_keywords(state, backend, label_weight)
        accumulator = cls(wrap_backend_as_similarity(backend), **keywords)
        accumulator._running = decode_totals(state, accumulator._options)
        return accumulator

    def __add__(self, other: Accumulator) -> Self:
        """Return a new accumulator with the samples of both. Neither is modified."""
        if not isinstance(other, Accumulator):
            return NotImplemented
        return copy(self).merge(other)

    def __radd__(self, other: int) -> Self:
        """Return a copy if `other` is the 0 with which `sum` starts."""
        if not isinstance(other, int) or other != 0:
            return NotImplemented
        return copy(self)

    def __repr__(self) -> str:
        return f"<Accumulator of {self.n_rows:,} samples>"

    def __getstate__(self) -> RunningTotals:
        return self._running.merge_parts()

    def __setstate__(self, running: RunningTotals) -> None:
        self._options = running.options
        self._running = running
        self._lock = RLock()

    def _add_batch(self, y_true: object, y_pred: object, sample_weight: object) -> None:
        """Read a batch, and add it to the running totals."""
        arguments = {"y_true": y_true, "y_pred": y_pred}
        dataset = read_dataset(arguments, self._options.backend, sample_weight, is_batch=True)
        batch_totals = RunningTotals.from_dataset(dataset, self._options)
        with self._lock:
            self._running = self._running.add(batch_totals)

    def _has_label_weights_of(self, other: RunningTotals) -> bool:
        """Return whether this accumulator would have weighted the labels of `other` as it did."""
        weights = self._options.label_weight
        other_weights = other.options.label_weight
        if weights is None or other_weights is None:
            return weights is other_weights
        vocabulary = other.options.backend.vocabulary
        if other.sample_count:
            vocabulary = other.compute_total().vocabulary
        return weights.has_equal_weights(other_weights, vocabulary)

    def _get_totals(self, options: Options) -> LabeledTotals:
        """Return the totals of all samples so far."""
        if not self._has_totals_for(options):
            raise ValueError(
                "With average='samples', each sample is scored as it arrives, so `beta`, `labels` "
                "and `label_weight` are fixed at construction. Pass them to `Accumulator(...)`."
            )
        with self._lock:
            running = self._running.merge_parts()
            self._running = running
        return running.compute_total()
