"""F-max and S-min, the two measures of the Critical Assessment of Functional Annotation (CAFA)."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen

from semantic_f1_core.arrays import TIE_TOLERANCE, Array, Bools, Floats
from semantic_f1_core.scored import cast_thresholds
from semantic_f1_core.scoring.average import Average
from semantic_f1_core.scoring.metrics import F1, PRECISION, RECALL, Counts, measure
from semantic_f1_core.thresholds.candidates import RankedCandidates
from semantic_f1_core.thresholds.curves import compute_score_curve


class Optimum(NamedTuple):
    """The best value of a measure over some thresholds.

    Attributes
    ----------
    value : float
        F-max or S-min.
    threshold : float
        The lowest threshold that attains `value`.
    first_component : float
        Precision for F-max, and remaining uncertainty for S-min.
    second_component : float
        Recall for F-max, and misinformation for S-min.
    """

    value: float
    threshold: float
    first_component: float
    second_component: float


@frozen(eq=False)
class CafaEvaluator:
    """Compute F-max and S-min over the samples that have true labels, even of weight 0.

    Attributes
    ----------
    candidates : RankedCandidates
        The scored labels, with the samples average.
    has_true_labels : ndarray of shape (n_samples,)
        Whether each sample has a true label.

    References
    ----------
    Radivojac et al. (2013). A large-scale evaluation of computational protein function prediction.

    Clark and Radivojac (2013). Information-theoretic evaluation of predicted ontological
    annotations.
    """

    candidates: RankedCandidates
    has_true_labels: Bools

    @property
    def effective_sample_weight(self) -> Floats:
        """Weight of each sample, which is 0 if it has no true label."""
        raw_weights = self.candidates.average.sample_weight
        return np.where(self.has_true_labels, 1.0 if raw_weights is None else raw_weights, 0.0)

    @property
    def n_unlabeled_samples(self) -> int:
        """Number of samples that are excluded because they have no true label."""
        return int(np.count_nonzero(~self.has_true_labels))

    def compute_f_curves(self) -> list[Floats]:
        """Compute the harmonic mean of the mean precision and the mean recall.

        Precision is averaged over the samples with a prediction, and recall over all samples.

        Returns
        -------
        list of ndarray of shape (1 + n_thresholds,)
            F1, precision and recall: with no predicted label, then at each descending threshold.
        """
        average = evolve(self.candidates.average, kind="samples", zero_division=np.nan)
        candidates = self._exclude_unlabeled_samples(average)
        curve = compute_score_curve(candidates, (RECALL, PRECISION))
        recall, precision = map(np.nan_to_num, curve.scores)
        # If only samples of weight 0 have a prediction, their mean would be unweighted.
        precision *= curve.predicted_counts > 0
        # A sample whose true labels all have weight 0 was left out of the mean, but counts as 0.
        recall *= np.average(
            candidates.initial_counts.support > 0, weights=self.effective_sample_weight
        )
        ones = np.ones(len(recall))
        return [measure(Counts(ones, precision, ones, recall), F1), precision, recall]

    def compute_distance_curves(self) -> list[Floats]:
        """Compute the semantic distance ``S = sqrt(ru**2 + mi**2)``.

        The remaining uncertainty ru is the weighted sum of ``1 - credit`` over the true labels of
        a sample, averaged over samples. The misinformation mi is the same for predicted labels.

        Returns
        -------
        list of ndarray of shape (1 + n_thresholds,)
            S, ru and mi: with no predicted label, then at each descending threshold.
        """
        average = evolve(
            self.candidates.average, kind="micro", counting="two-sided", zero_division=0.0
        )
        candidates = self._exclude_unlabeled_samples(average)
        curve = compute_score_curve(candidates, (RECALL, PRECISION))
        recall, precision = curve.scores
        total_weight = self.effective_sample_weight.sum()
        uncertainty = (1 - recall) * candidates.initial_counts.support / total_weight
        misinformation = (1 - precision) * curve.predicted_counts / total_weight
        return [np.hypot(uncertainty, misinformation), uncertainty, misinformation]

    def find_fmax(self, thresholds: Array) -> Optimum:
        """Return the highest F1 over the ascending `thresholds`, with precision and recall."""
        return self._find_optimal_threshold(self.compute_f_curves(), thresholds, sign=1)

    def find_smin(self, thresholds: Array) -> Optimum:
        """Return the lowest S over the ascending `thresholds`, with its two components."""
        return self._find_optimal_threshold(self.compute_distance_curves(), thresholds, sign=-1)

    def _find_optimal_threshold(
        self, curves: list[Floats], thresholds: Array, sign: int
    ) -> Optimum:
        """Maximize `sign * curves[0]`. Ties go to the lowest threshold."""
        scores = self.candidates.get_thresholds()[::-1]
        point_indices = len(scores) - scores.searchsorted(cast_thresholds(thresholds, scores.dtype))
        objective = sign * curves[0].take(point_indices)
        maximum = objective.max()
        best_index = np.argmax(objective >= maximum - TIE_TOLERANCE * abs(maximum))
        value, first, second = (float(curve[point_indices[best_index]]) for curve in curves)
        return Optimum(value, float(thresholds[best_index]), first, second)

    def _exclude_unlabeled_samples(self, average: Average) -> RankedCandidates:
        """Return the candidates under `average`, with weight 0 for samples without true labels."""
        if not self.has_true_labels.all():
            average = evolve(average, sample_weight=self.effective_sample_weight)
        return self.candidates.replace_average(average)
