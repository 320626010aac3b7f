"""The cumulative sums of some units. A *step* is one change to the sums of one unit."""

from __future__ import annotations

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import Array, Bools, Floats, is_last_of_run
from semantic_f1_core.scoring.means import fill_undefined_scores
from semantic_f1_core.scoring.metrics import Counts
from semantic_f1_core.sets import LabelSets


@frozen(eq=False)
class CumulativeCounts:
    """The four sums of some units, initially and after each of their steps.

    Attributes
    ----------
    steps : LabelSets
        One row per unit, with an index for each of its steps, in the order in which they apply.
    initial : Counts
        Sums before any step, with shape (n_units,).
    cumulative : Counts
        Sums of the step's unit after each step, with shape (n_steps,).
    """

    steps: LabelSets
    initial: Counts
    cumulative: Counts

    @classmethod
    def from_increments(
        cls,
        steps: LabelSets,
        initial: Counts,
        predicted: Array,
        predicted_credit: Array,
        true_credit: Array,
    ) -> CumulativeCounts:
        """Accumulate the increments of each unit. The support is constant.

        Parameters
        ----------
        steps : LabelSets
            The steps of each unit.
        initial : Counts
            Sums before any step, with shape (n_units,).
        predicted, predicted_credit, true_credit : ndarray of shape (n_steps,)
            What each step adds to the field of `Counts` with the same name.

        Returns
        -------
        CumulativeCounts
            The sums after each step.
        """

        def accumulate_increments(initial_sums: Array, increments: Array) -> Floats:
            sums = steps.compute_row_cumsums(increments)
            if initial_sums.any():
                sums += initial_sums.repeat(steps.sizes)
            return sums

        cumulative = Counts(
            accumulate_increments(initial.predicted, predicted),
            accumulate_increments(initial.predicted_credit, predicted_credit),
            initial.support.repeat(steps.sizes),
            accumulate_increments(initial.true_credit, true_credit),
        )
        return cls(steps, initial, cumulative)

    def compute_final_counts(self) -> Counts:
        """Return the sums of each unit after its last step, with shape (n_units,)."""
        has_steps = self.steps.sizes > 0
        last_steps = self.steps.offsets[1:][has_steps] - 1
        sums = np.array(self.initial)
        sums[:, has_steps] = self.cumulative.take(last_steps)
        return Counts(*sums)

    def is_last_of_tie(self, step_scores: Array) -> Bools:
        """Return whether each step is the last of its unit with that value of `step_scores`."""
        is_last = is_last_of_run(step_scores)
        last_steps = self.steps.offsets[1:][self.steps.sizes > 0] - 1
        is_last[last_steps] = True
        return is_last

    def compute_pr_areas(
        self, precision: Floats, initial_recall: Floats, recall: Floats, step_scores: Array
    ) -> Floats:
        """Compute the area under the precision-recall curve of each unit, without interpolation.

        The area is ``sum((R[n] - R[n - 1]) * P[n])`` over the unit's distinct thresholds n. An
        undefined precision or recall counts as 0.

        Parameters
        ----------
        precision : ndarray of shape (n_steps,)
            Precision after each step.
        initial_recall : ndarray of shape (n_units,)
            Recall before any step.
        recall : ndarray of shape (n_steps,)
            Recall after each step.
        step_scores : ndarray of shape (n_steps,)
            Score of the candidate that causes each step.

        Returns
        -------
        ndarray of shape (n_units,)
            The areas.
        """
        steps = self.steps
        is_last = self.is_last_of_tie(step_scores)
        recall = fill_undefined_scores(recall, 0.0)
        precision = fill_undefined_scores(precision, 0.0)
        if not is_last.all():
            steps = steps.select_entries(is_last)
            recall = recall[is_last]
            precision = precision[is_last]
        step_areas = (
            compute_increments(steps, fill_undefined_scores(initial_recall, 0.0), recall)
            * precision
        )
        return steps.compute_row_sums(step_areas)


def compute_increments(steps: LabelSets, initial: Floats, cumulative: Floats) -> Floats:
    """Compute what each step adds to the value of its unit.

    Parameters
    ----------
    steps : LabelSets
        The steps of each unit.
    initial : ndarray of shape (..., n_units)
        Value before any step.
    cumulative : ndarray of shape (..., n_steps)
        Value after each step.

    Returns
    -------
    ndarray of shape (..., n_steps)
        Differences along the last axis, within each unit.
    """
    increments = np.empty(cumulative.shape)
    np.subtract(cumulative[..., 1:], cumulative[..., :-1], out=increments[..., 1:])
    units = (steps.sizes > 0).nonzero()[0]
    first_steps = steps.offsets.take(units)
    increments[..., first_steps] = cumulative.take(first_steps, -1) - initial.take(units, -1)
    return increments
