"""The test of whether two systems differ, which `compare` and `leaderboard` share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import combinations, compress
from math import comb

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import Array, Floats
from semantic_f1_core.scoring.metrics import Metric
from semantic_f1_core.statistics.estimates import Estimate, PairedDifference
from semantic_f1_core.statistics.label_differences import LabelDifferences
from semantic_f1_core.statistics.permutation import (
    LabelPermutationSums,
    PermutationSums,
    PermutationTest,
    compute_min_pvalue,
)
from semantic_f1_score._checks import check_integer
from semantic_f1_score._chunks import map_in_threads
from semantic_f1_score._libraries import add_progress_bar

# Upper bound of `n_resamples`, which limits the running time.
MAX_RESAMPLES = 10**7
# Bounds of the default `n_resamples`. The upper one limits the running time.
_MIN_DEFAULT_RESAMPLES = 1000
_MAX_DEFAULT_RESAMPLES = 10**6


def resolve_resample_count(n_resamples: int | None, test_count: int, level: float) -> int:
    """Validate `n_resamples` or, if it is None, derive it from the number of corrected tests."""
    if n_resamples is not None:
        return check_integer(n_resamples, "n_resamples", high=MAX_RESAMPLES)
    # Holm's correction needs p-values below alpha divided by the number of tests.
    required_count = round(2 * test_count / (1 - level))
    return min(max(required_count, _MIN_DEFAULT_RESAMPLES), _MAX_DEFAULT_RESAMPLES)


@frozen(eq=False)
class PairedTest:
    """A paired permutation test or, where a system has several runs, a t-test.

    Attributes
    ----------
    confidence_level : float
        1 minus the significance level.
    resample_count : int
        Number of random permutations.
    rng : numpy.random.Generator
        Source of the permutations.
    show_progress : bool
        Whether to show a progress bar.
    """

    confidence_level: float
    resample_count: int
    rng: np.random.Generator
    show_progress: bool

    @property
    def can_reject(self) -> bool:
        """Whether there are enough resamples for a significant p-value."""
        return (1 + self.resample_count) * (1 - self.confidence_level) > 1

    def compute_pvalues(
        self, estimates_by_group: Sequence[Sequence[Estimate]], metrics: Sequence[Metric]
    ) -> Floats:
        """Return p-values of shape (n_groups, n_pairs, n_metrics).

        Each group has one estimate per system, whose last metrics are `metrics`. If there are
        several groups, the last is the mean over the others.
        """
        pairs = list(combinations(range(len(estimates_by_group[0])), 2))
        pvalues = np.ones((len(estimates_by_group), len(pairs), len(metrics)))
        run_counts = [estimate.run_count for estimate in estimates_by_group[0]]
        has_runs = np.array([max(run_counts[a], run_counts[b]) > 1 for a, b in pairs], np.bool_)
        for pair_index in np.flatnonzero(has_runs):
            first, second = pairs[pair_index]
            for group_index, estimates in enumerate(estimates_by_group):
                difference = PairedDifference(estimates[first], estimates[second])
                t_test_pvalues = difference.compute_t_test_pvalues()
                pvalues[group_index, pair_index] = t_test_pvalues[-len(metrics) :]
        if has_runs.all():
            return pvalues

        # The permutation test derives the mean over groups from the groups themselves.
        sample_groups = (
            estimates_by_group[:-1] if len(estimates_by_group) > 1 else estimates_by_group
        )
        permutation_sums = []
        for estimates in sample_groups:
            jackknives = [estimate.jackknives[0] for estimate in estimates]
            permutation_sums.append(PermutationSums(jackknives, metrics, estimates[0].clusters))
        single_run_pairs = list(compress(pairs, ~has_runs))
        test = PermutationTest(permutation_sums, single_run_pairs, self.resample_count)
        pvalues[:, ~has_runs] = self._run_permutations(test)[: len(estimates_by_group)]
        return pvalues

    def compute_label_pvalues(self, differences: LabelDifferences, estimates: Floats) -> Floats:
        """Return the p-value of each label, whose differences in score are `estimates`."""
        jackknives = [*differences.first, *differences.second]
        if len(jackknives) > 2:
            return differences.compute_t_test_pvalues(estimates)
        clusters = np.arange(jackknives[0].n_clusters)
        sums = LabelPermutationSums(jackknives, [differences.metric], clusters)
        test = PermutationTest([sums], [(0, 1)], self.resample_count)
        pvalues = np.where(np.isnan(estimates), np.nan, 1.0)
        pvalues[sums.labels] = self._run_permutations(test)[0, 0]
        return pvalues

    def _run_permutations(self, test: PermutationTest) -> Floats:
        """Draw and score all resamples of `test`, and return its p-values."""
        counts: Iterable[Array] = map_in_threads(
            test.count_extreme_resamples, test.generate_swap_batches(self.rng)
        )
        counts = add_progress_bar(counts, self.show_progress, "permutations", len(test.batch_sizes))
        return test.compute_pvalues(counts)

    def describe_insufficient_resolution(self, systems: Sequence[Estimate]) -> list[str]:
        """Return a note if there are too few clusters or resamples for any significant result."""
        cluster_count = len(systems[0].clusters)
        alpha = 1 - self.confidence_level
        min_pvalues = {
            f"{cluster_count} samples or clusters": float(compute_min_pvalue(cluster_count))
        }
        if all(estimate.run_count == 1 for estimate in systems):
            min_pvalues[f"{self.resample_count:,} resamples"] = 1 / (1 + self.resample_count)
        return [
            f"With only {cause}, no p-value can be below {alpha:g}, so this shows no difference."
            for cause, pvalue in min_pvalues.items()
            if comb(len(systems), 2) * pvalue >= alpha
        ]
