"""Scores of three predictors that ignore their input. Large inputs are subsampled.

- shuffled: a system's own predictions, assigned to random samples
- all: every label in every sample
- constant: the best single label in every sample, or no label
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from attrs import evolve, frozen

from semantic_f1_core.arrays import Floats, Ints, invert_index, iter_chunk_slices, sum_by_key
from semantic_f1_core.batch import Batch, Matching
from semantic_f1_core.matching.best import CHEAP_SIMILARITIES
from semantic_f1_core.scoring.average import Average, AverageKind
from semantic_f1_core.scoring.metrics import Metric
from semantic_f1_core.scoring.sums import LabelSums
from semantic_f1_core.scoring.totals import Totals, compute_totals, merge_totals
from semantic_f1_core.sets import LabelSets
from semantic_f1_core.similarity.derived import ReindexedSimilarity
from semantic_f1_core.similarity.pairs import Dense, Pairs, compute_similarity_matrix
from semantic_f1_core.statistics.jackknife import Jackknife

# Subsample sizes that keep a report near one second.
_MAX_SHUFFLED_SAMPLES = 100_000
_MAX_SUBSAMPLE = 25_000
_MAX_SHUFFLES = 20
# Limits on (sample, label) pairs: scored exactly, subsampled beyond that, and per chunk.
_MAX_EXACT_PAIRS = 12_000_000
_SUBSAMPLED_PAIRS = 1_000_000
_CHUNK_PAIRS = 1 << 18
# Limits on memory: the entries per chunk of predictors, and the cells of a precomputed table.
_CHUNK_ENTRIES = 1 << 20
_MAX_TABLE_CELLS = 30_000_000
# With very many labels, the subsample may exceed `_SUBSAMPLED_PAIRS` by this factor to reach the
# preferred number of samples. It never has fewer than the minimum.
_MAX_PAIR_EXCESS = 5
_PREFERRED_SAMPLES = 100
_MIN_SAMPLES = 20
# Limits on the labels that are tried as the constant prediction.
_MAX_CONSTANT_PAIRS = 200_000
_MIN_CONSTANT_CANDIDATES = 4
_MAX_CONSTANT_CANDIDATES = 1000
# A difference within this many standard errors may be chance.
_MARGIN_STANDARD_ERRORS = 2
# Scores are compared at this precision, so that rounding error does not break ties.
_TIE_DECIMALS = 12


@frozen(eq=False)
class FixedBaselines:
    """The baselines that do not depend on a system. Each array has shape (n_averages,).

    Attributes
    ----------
    all_labels_scores : ndarray
        Score of predicting every label.
    constant_scores : ndarray
        Score of the best constant prediction.
    constant_labels : ndarray
        The label of that prediction, or -1 if predicting nothing is best.
    """

    all_labels_scores: Floats
    constant_scores: Floats
    constant_labels: Ints


class BaselineScorer:
    """Score the baselines for systems that share their true labels.

    Parameters
    ----------
    systems : sequence of Batch
        The predictions of each system, without groups.
    averages : sequence of Average
        The averages to compute. They differ only in their kind.
    metric : Metric
        The F-score to compute.
    matching : {"best", "one-to-one"}
        How labels are matched.
    class_count : int
        The labels below this index are predicted by "all", even if they never occur.
    label_count : int
        Number of label indices that the similarity of `systems` covers.

    Attributes
    ----------
    smallest_subsample : int
        The lowest number of samples on which a score was computed so far.
    """

    def __init__(
        self,
        systems: Sequence[Batch],
        averages: Sequence[Average],
        metric: Metric,
        matching: Matching,
        class_count: int,
        label_count: int,
    ) -> None:
        self._systems = systems
        self._batch = systems[0]
        self._averages = averages
        self._metric = metric
        self._matching = matching
        self._class_count = class_count
        self._label_count = label_count
        self._rng = np.random.default_rng(0)
        self.smallest_subsample = self._batch.sample_count

    def score_shuffled_baseline(self, system: Batch) -> Floats:
        """Compute the mean score of a system whose predictions are assigned to random samples.

        Parameters
        ----------
        system : Batch
            One of `systems`.

        Returns
        -------
        ndarray of shape (n_averages,)
            Mean score over the shuffles.
        """
        pred = system.pred if system.unfiltered_pred is None else system.unfiltered_pred
        self._rng = np.random.default_rng(0)  # Every system gets the same shuffles.
        subsample = self._draw_subsample(_MAX_SHUFFLED_SAMPLES)
        shuffle_count = int(np.clip(_MAX_SUBSAMPLE // subsample.sample_count, 1, _MAX_SHUFFLES))
        shuffles = [
            self._rng.choice(system.sample_count, subsample.sample_count, replace=False)
            for _ in range(shuffle_count)
        ]
        shuffled = pred.take(np.concatenate(shuffles))
        mean_scores: Floats = self._score_baseline_predictions(subsample, shuffled).mean(axis=1)
        return mean_scores

    def score_constant_baselines(self) -> FixedBaselines:
        """Compute the scores of predicting every label, and of the best constant prediction.

        Returns
        -------
        FixedBaselines
            The scores under each average.
        """
        totals = self._sum_all_labels_baseline()
        constant_scores, constant_labels = self._find_best_constant(totals.label_sums)
        return FixedBaselines(
            self._score_totals_under_each_average(totals)[:, 0], constant_scores, constant_labels
        )

    def estimate_chance_margins(self) -> Floats:
        """Estimate by how much the first system may exceed a baseline by chance.

        The baseline's score is taken to be as uncertain as the system's.

        Returns
        -------
        ndarray of shape (n_averages,)
            Two jackknife standard errors of the difference between the two scores.
        """
        subsample = self._draw_subsample(_MAX_SUBSAMPLE)
        credits = subsample.compute_credits(self._matching)
        clusters = np.arange(subsample.sample_count)
        variances = []
        for average in self._averages:
            reweighted = evolve(average, sample_weight=subsample.sample_weight)
            jackknife = Jackknife.from_credits(credits, reweighted, clusters)
            (deviations,) = jackknife.compute_deviations([self._metric])
            variances.append(deviations @ deviations)
        inflation = 1 + subsample.sample_count / self._batch.sample_count
        margins: Floats = _MARGIN_STANDARD_ERRORS * np.sqrt(np.array(variances) * inflation)
        return margins

    def _draw_subsample(self, max_count: int) -> Batch:
        """Return at most `max_count` samples, drawn in proportion to their weight."""
        batch = self._batch
        if batch.sample_count <= max_count:
            return batch
        self.smallest_subsample = min(self.smallest_subsample, max_count)
        if batch.sample_weight is None:
            indices = self._rng.choice(batch.sample_count, max_count, replace=False)
        else:
            probabilities = batch.sample_weight / batch.sample_weight.sum()
            indices = self._rng.choice(batch.sample_count, max_count, p=probabilities)
        return evolve(batch.take_samples(np.sort(indices)), sample_weight=None)

    def _sum_all_labels_baseline(self) -> Totals:
        """Return the totals of predicting every class in every sample."""
        occurring = np.concatenate([system.find_occurring_classes() for system in self._systems])
        n_classes = self._averages[0].n_classes
        if n_classes is not None:
            occurring = occurring[occurring < n_classes]
        labels = np.union1d(np.arange(self._class_count), occurring)
        label_count = max(len(labels), 1)
        subsample = self._draw_subsample(_choose_sample_count(self._batch, label_count))
        subsample = evolve(
            subsample, pairs=_precompute_true_label_similarities(subsample, self._label_count)
        )

        chunk_totals = []
        for samples in iter_chunk_slices(subsample.sample_count, _CHUNK_PAIRS // label_count):
            chunk = subsample.take_samples(np.arange(samples.start, samples.stop))
            chunk = chunk.replace_predictions(
                LabelSets.from_repeated_row(labels, chunk.sample_count)
            )
            chunk_totals.append(self._sum_batch(chunk, ("samples", "macro")))
        totals = merge_totals(chunk_totals)
        if subsample.sample_count == self._batch.sample_count:
            return totals

        # A subsample lacks rare labels, so the support comes from all samples.
        support = _compute_support(self._batch, self._label_count)
        return evolve(totals, label_sums=totals.label_sums.redistribute_support(support))

    def _find_best_constant(self, all_label_sums: LabelSums) -> tuple[Floats, Ints]:
        """Return the best score of a constant prediction and its label, for each average.

        With many labels, only those with the most credit or the most support are tried.
        """
        subsample = self._draw_subsample(_MAX_SUBSAMPLE)
        is_selected = self._averages[0].selected_positions.take(all_label_sums.label) >= 0
        if is_selected.any():
            all_label_sums = all_label_sums.take(is_selected)

        candidate_count = min(
            _MAX_CONSTANT_PAIRS // subsample.sample_count,
            _MAX_EXACT_PAIRS // _count_entries(subsample),
            _MAX_CONSTANT_CANDIDATES,
        )
        candidate_count = max(candidate_count, _MIN_CONSTANT_CANDIDATES)
        credit_ranks = np.argsort(-all_label_sums.counts.predicted_credit, kind="stable").argsort()
        support_ranks = np.argsort(-all_label_sums.counts.support, kind="stable").argsort()
        order = np.minimum(credit_ranks, support_ranks).argsort(kind="stable")
        candidates = np.sort(all_label_sums.label.take(order[:candidate_count]))

        single_labels = LabelSets.from_single_labels(candidates.repeat(subsample.sample_count))
        no_labels = LabelSets.from_repeated_row(candidates[:0], subsample.sample_count)
        predictions = LabelSets.concatenate([single_labels, no_labels])
        scores = self._score_baseline_predictions(subsample, predictions)
        best_indices = np.nan_to_num(scores, nan=-1.0).round(_TIE_DECIMALS).argmax(axis=1)
        best_scores = scores[np.arange(len(best_indices)), best_indices]
        return best_scores, np.append(candidates, -1).take(best_indices)

    def _score_baseline_predictions(self, subsample: Batch, predictions: LabelSets) -> Floats:
        """Score the concatenated predictions of several predictors, as groups of one batch.

        The result has shape (n_averages, n_predictors).
        """
        sample_count = subsample.sample_count
        predictors_per_chunk = max(_CHUNK_ENTRIES // _count_entries(subsample), 1)
        kinds = [average.kind for average in self._averages]
        scores = []
        for samples in iter_chunk_slices(len(predictions), sample_count * predictors_per_chunk):
            groups, sample_indices = np.divmod(
                np.arange(samples.stop - samples.start), sample_count
            )
            chunk = subsample.take_samples(sample_indices)
            chunk = evolve(chunk, groups=groups, group_count=groups[-1] + 1)
            chunk = chunk.replace_predictions(predictions.slice_rows(samples))
            scores.append(self._score_totals_under_each_average(self._sum_batch(chunk, kinds)))
        return np.hstack(scores)

    def _sum_batch(self, batch: Batch, kinds: Sequence[AverageKind]) -> Totals:
        """Match `batch` and return the totals that `kinds` require."""
        average = evolve(self._averages[0], kind="samples", sample_weight=batch.sample_weight)
        credits = batch.compute_credits(self._matching)
        return compute_totals(batch, credits, average, [self._metric], kinds)

    def _score_totals_under_each_average(self, totals: Totals) -> Floats:
        """Return the scores of `totals`, with shape (n_averages, n_groups)."""
        scores = []
        for average in self._averages:
            (mean_sums,) = totals.compute_means(average, [self._metric])
            scores.append(mean_sums.mean(average.zero_division))
        return np.array(scores)


def _choose_sample_count(batch: Batch, label_count: int) -> int:
    """Return on how many samples to predict all `label_count` labels."""
    if batch.sample_count * label_count <= _MAX_EXACT_PAIRS:
        return batch.sample_count
    affordable_count = _MAX_PAIR_EXCESS * _SUBSAMPLED_PAIRS // label_count
    minimum_count = int(np.clip(affordable_count, _MIN_SAMPLES, _PREFERRED_SAMPLES))
    return max(_SUBSAMPLED_PAIRS // label_count, minimum_count)


def _count_entries(batch: Batch) -> int:
    """Return the number of samples, true labels and ignored labels, as a measure of work."""
    entry_count = batch.sample_count + len(batch.true.indices)
    if batch.ignored is not None:
        entry_count += len(batch.ignored.indices)
    return entry_count


def _compute_support(batch: Batch, label_count: int) -> Floats:
    """Return the weighted number of true samples of each label."""
    classes = batch.true.indices
    if batch.class_indices is not None:
        classes = batch.class_indices.take(classes)
    if batch.sample_weight is None:
        return sum_by_key(classes, None, label_count)
    return sum_by_key(classes, batch.true.broadcast_to_entries(batch.sample_weight), label_count)


def _precompute_true_label_similarities(batch: Batch, label_count: int) -> Pairs:
    """Tabulate the similarity of each true label to every label, if it is slow to compute."""
    true_labels = np.unique(batch.true.indices)
    if (
        isinstance(batch.pairs, CHEAP_SIMILARITIES)
        or len(true_labels) * label_count > _MAX_TABLE_CELLS
    ):
        return batch.pairs
    all_labels = np.arange(label_count)
    values = Dense(compute_similarity_matrix(batch.pairs, true_labels, all_labels))
    return ReindexedSimilarity(values, invert_index(true_labels, label_count), all_labels)
