"""The core's baselines under a call's options, with their names and notes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from attrs import evolve

from semantic_f1_core.arrays import Floats
from semantic_f1_core.similarity.expensive import ExpensiveSimilarity
from semantic_f1_core.statistics.baselines import BaselineScorer, FixedBaselines
from semantic_f1_score._checks import check_bool, format_value
from semantic_f1_score._options import Options
from semantic_f1_score._pipeline import LabeledBatch
from semantic_f1_score._types import AverageName

BASELINE_KEYS = ("shuffled", "all", "constant")


class Baselines:
    """The baselines for systems that share their true labels, under each of `averages`.

    `is_enabled` is the `baselines` argument. None means True, except under a user's function,
    whose additional calls may cost money.
    """

    def __init__(
        self,
        systems: Sequence[LabeledBatch],
        options: Options,
        averages: Sequence[AverageName],
        is_enabled: bool | None,
    ) -> None:
        if options.label_weight is not None:  # A baseline may predict labels without a weight.
            options = evolve(options, label_weight=evolve(options.label_weight, default_weight=0.0))
        self._batch = systems[0]
        if is_enabled is None:
            is_enabled = not isinstance(self._batch.pairs, ExpensiveSimilarity)
        self._is_enabled = check_bool(is_enabled, "baselines")
        # Neither vectors nor the classes of a `class_key` give a list of labels to predict.
        self._has_labels = options.backend.has_labels and self._batch.vocabulary.class_key is None
        self._scorer = BaselineScorer(
            systems,
            [self._batch.make_average(evolve(options, average=average)) for average in averages],
            options.f_metric,
            options.matching,
            self._batch.vocabulary.count_averaged_classes(is_multiclass=False),
            self._batch.vocabulary.size,
        )

    def compute_scores(self, system: LabeledBatch) -> dict[str, Floats]:
        """Return each baseline that can be computed, by its key, with one score per average."""
        if not self._is_enabled:
            return {}
        scores = {"shuffled": self._scorer.score_shuffled_baseline(system)}
        if self._fixed_baselines is not None:
            scores["all"] = self._fixed_baselines.all_labels_scores
            scores["constant"] = self._fixed_baselines.constant_scores
        return scores

    def estimate_chance_margins(self) -> Floats:
        """Return by how much the first system may exceed a baseline by chance."""
        return self._scorer.estimate_chance_margins()

    def describe_baseline(self, key: str, column_name: str, average_index: int) -> str:
        """Return `column_name`, with the best constant label, which depends on the average."""
        if key != "constant" or self._fixed_baselines is None:
            return column_name
        label_index = self._fixed_baselines.constant_labels[average_index]
        if label_index < 0:
            return f"{column_name} with no label"
        return f"{column_name} with {format_value(self._batch.vocabulary.get_label(label_index))}"

    def describe_approximations(self) -> list[str]:
        """Return a note if the baselines are disabled, or were estimated from a subsample."""
        if not self._is_enabled:
            return ["Baselines are omitted. Pass baselines=True to compute them."]
        sample_count = self._scorer.smallest_subsample
        if sample_count < self._batch.sample_count:
            return [f"Baselines are estimated from {sample_count:,} or more samples."]
        return []

    @cached_property
    def _fixed_baselines(self) -> FixedBaselines | None:
        """The baselines that all systems share."""
        return self._scorer.score_constant_baselines() if self._has_labels else None


def describe_unbeaten_baselines(system_name: str, descriptions: Sequence[str]) -> list[str]:
    """Return one note that lists the baselines that a system does not clearly beat."""
    if not descriptions:
        return []
    return [f"{system_name} does not clearly beat these baselines: {'; '.join(descriptions)}."]
