"""Formulas that turn four additive sums into precision, recall, F-beta and F*."""

from __future__ import annotations

from math import inf
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from semantic_f1_core.arrays import TIE_TOLERANCE, Array, Floats, Ints, divide_or_zero, sum_by_key

Counting: TypeAlias = Literal["paper", "two-sided"]


class Counts(NamedTuple):
    """The four additive sums of some samples, labels or groups, as arrays of one shape.

    Attributes
    ----------
    predicted : ndarray
        Weighted number of predicted labels.
    predicted_credit : ndarray
        Weighted credit of the predicted labels.
    support : ndarray
        Weighted number of true labels.
    true_credit : ndarray
        Weighted credit of the true labels.
    """

    predicted: Array
    predicted_credit: Array
    support: Array
    true_credit: Array

    def add_changes(self, changes: Counts) -> Counts:
        """Add `changes` of either sign. A sum that is only rounding residue becomes 0.

        Parameters
        ----------
        changes : Counts
            Arrays that broadcast against these sums.

        Returns
        -------
        counts : Counts
            The new sums.
        """
        columns = []
        for old, change in zip(self, changes, strict=True):
            new = np.add(old, change)
            columns.append(new * (new > TIE_TOLERANCE * old))
        return Counts(*columns).clip_credit()

    def clip_credit(self) -> Counts:
        """Limit each credit to its number of labels, which rounding error can make it exceed."""
        return Counts(
            self.predicted,
            np.minimum(self.predicted_credit, self.predicted),
            self.support,
            np.minimum(self.true_credit, self.support),
        )

    def subtract_counts(self, part: Counts) -> Counts:
        """Subtract `part`, which must be included in these sums.

        Parameters
        ----------
        part : Counts
            The sums of a subset of the entries.

        Returns
        -------
        counts : Counts
            The sums of the other entries.
        """
        return self.add_changes(part.apply_weights(-1.0))

    def apply_weights(self, weights: Floats | float) -> Counts:
        """Multiply each of the four arrays elementwise by `weights`.

        Parameters
        ----------
        weights : ndarray
            An array that broadcasts against these sums.

        Returns
        -------
        counts : Counts
            The weighted sums.
        """
        return Counts(*(column * weights for column in self))

    def take(self, index: Array | slice | tuple[slice, ...]) -> Counts:
        """Select the elements at `index` from each of the four arrays.

        Parameters
        ----------
        index : ndarray or slice
            Any numpy index into the arrays.

        Returns
        -------
        counts : Counts
            The selected elements.
        """
        return Counts(*(column[index] for column in self))

    def sum_by_key(self, keys: Ints, n_keys: int) -> Counts:
        """Sum the elements that have the same key.

        Parameters
        ----------
        keys : ndarray of shape (n_elements,)
            Key of each element, from 0 to `n_keys - 1`.
        n_keys : int
            Number of keys.

        Returns
        -------
        Counts
            Arrays of shape (n_keys,).
        """
        return Counts(*(sum_by_key(keys, column, n_keys) for column in self))


class Metric(NamedTuple):
    """A member of the F-beta family, optionally transformed to F*.

    Attributes
    ----------
    beta : float, default=1.0
        Weight of recall relative to precision. 0 gives precision and infinity gives recall.
    star : bool, default=False
        Whether the score F is transformed to F* = F / (2 - F).
    """

    beta: float = 1.0
    star: bool = False


PRECISION = Metric(0.0)
RECALL = Metric(inf)
F1 = Metric(1.0)
FSTAR = Metric(1.0, star=True)


def measure(counts: Counts, metric: Metric, counting: Counting = "two-sided") -> Floats:
    """Compute a metric for each element of `counts`.

    Precision is ``P = predicted_credit / predicted``, and F-beta is
    ``(1 + beta**2) * P * R / (beta**2 * P + R)``. The recall R depends on `counting`.

    Parameters
    ----------
    counts : Counts
        The four sums.
    metric : Metric
        The metric to compute.
    counting : {"paper", "two-sided"}, default="two-sided"
        `"two-sided"` uses ``R = true_credit / support``, and always applies to the sums of a
        sample. `"paper"` uses ``R = TP / (TP + FN)``, with ``TP = predicted_credit`` and
        ``FN = support - true_credit``.

    Returns
    -------
    scores : ndarray of the same shape as the arrays of `counts`
        Values from 0 to 1, or NaN where the metric is undefined.

    References
    ----------
    Hand, Christen and Kirielle (2021). F*: an interpretable transformation of the F-measure.
    """
    predicted, predicted_credit, support, true_credit = counts
    precision_weight = 1 / (1 + metric.beta * metric.beta)  # in the harmonic mean
    recall_weight = 1 - precision_weight

    # A score is undefined where `total_count` is 0.
    if metric.beta == 0:
        scores = divide_or_zero(predicted_credit, predicted)
        total_count = predicted
    elif counting == "paper":
        # The weighted sum of false positives and false negatives.
        errors = precision_weight * (predicted - predicted_credit) + recall_weight * (
            support - true_credit
        )
        scores = divide_or_zero(predicted_credit, predicted_credit + np.maximum(errors, 0))
        total_count = support + (predicted_credit if metric.beta == inf else predicted)
    elif metric.beta == inf:
        scores = divide_or_zero(true_credit, support)
        total_count = support
    else:
        precision = divide_or_zero(predicted_credit, predicted)
        recall = divide_or_zero(true_credit, support)
        scores = divide_or_zero(
            precision * recall, precision_weight * recall + recall_weight * precision
        )
        total_count = predicted + support

    np.minimum(scores, 1.0, out=scores)
    if metric.star:
        scores /= 2 - scores
    scores[total_count == 0] = np.nan
    return scores
