"""`Options`: the validated keywords of a scoring call."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Sequence
from itertools import compress
from math import isnan
from numbers import Real
from typing import Literal

import numpy as np
from attrs import evolve, field, frozen
from attrs.converters import optional

from semantic_f1_core.arrays import Floats, Ints
from semantic_f1_core.batch import MATCH_FUNCTIONS, Batch, Matching
from semantic_f1_core.scoring.average import Average, AverageKind
from semantic_f1_core.scoring.metrics import F1, PRECISION, RECALL, Counting, Metric
from semantic_f1_score._checks import (
    UndefinedMetricWarning,
    check_choice,
    check_real,
    format_value,
    warn_user,
)
from semantic_f1_score._label_weights import LabelWeights, check_label_weights
from semantic_f1_score._labels import check_label_list
from semantic_f1_score._records import check_record_label_list
from semantic_f1_score._types import AverageName, LabelList, LabelWeight, ZeroDivision
from semantic_f1_score._version import __version__
from semantic_f1_score._vocabulary import (
    EncoderVocabulary,
    FunctionVocabulary,
    Vocabulary,
)
from semantic_f1_score.similarity._fingerprint import compute_digest
from semantic_f1_score.similarity._similarity import MatrixLike, SimilarityBackend, get_backend

MEAN_AVERAGES = ("samples", "micro", "macro", "weighted")
AVERAGES = ("auto", *MEAN_AVERAGES, "binary")
# The kind of `Average` that gives each value of `average`.
_CORE_KINDS: dict[str | None, AverageKind] = {
    "samples": "samples",
    "micro": "micro",
    "macro": "macro",
    "weighted": "weighted",
    "binary": "macro",
    None: "macro",
    "deferred": "samples",
}


def _check_zero_division(value: object) -> ZeroDivision:
    """Return "warn", or 0, 1 or NaN as a float."""
    if isinstance(value, str) and value == "warn":
        return "warn"
    if not (isinstance(value, float | int | Real) and (value in (0, 1) or isnan(value))):
        raise ValueError(f"`zero_division` must be 'warn', 0, 1 or NaN, got {format_value(value)}.")
    return float(value)


@frozen(eq=False)
class Options:
    """The options of a score. A copy that `evolve` makes is validated again.

    Attributes
    ----------
    backend : SimilarityBackend
        The similarity.
    metrics : tuple of Metric
        The metrics to compute. The F-score is last.
    average : str or None
        As in `semantic_f1_score`, or "deferred" to keep the sums that any average requires.
        `resolve_average` replaces "auto" once the format of the inputs is known.
    warn_for : tuple of Metric or None
        The metrics that warn if they are undefined. None means all.

    The other attributes are the keywords of `semantic_f1_score`.
    """

    backend: SimilarityBackend
    metrics: tuple[Metric, ...]
    average: AverageName | Literal["deferred"] | None
    labels: tuple[Hashable, ...] | None = field(default=None, converter=optional(check_label_list))
    label_weight: LabelWeights | None = field(default=None, converter=optional(check_label_weights))
    pos_label: Hashable = 1
    zero_division: ZeroDivision = field(default="warn", converter=_check_zero_division)
    counting: Counting = "paper"
    matching: Matching = "best"
    warn_for: tuple[Metric, ...] | None = None

    def __attrs_post_init__(self) -> None:
        check_choice(self.counting, "counting", ("paper", "two-sided"))
        check_choice(self.matching, "matching", MATCH_FUNCTIONS)
        is_per_label = self.average not in ("auto", "samples", "micro", "deferred")
        if is_per_label or self.selected_labels is not None or self.label_weight:
            self.backend.check_has_labels("select, to weight or to average over")

    @property
    def selected_labels(self) -> tuple[Hashable, ...] | None:
        """The labels whose credits count, or None for all."""
        if self.average == "binary":
            return check_label_list([self.pos_label], "pos_label")
        return self.labels

    @property
    def f_metric(self) -> Metric:
        """The F-score."""
        return self.metrics[-1]

    @property
    def metric_names(self) -> list[str]:
        """The column name of each metric."""
        component_names = ["precision", "recall"][: len(self.metrics) - 1]
        return [*component_names, get_metric_name(self.f_metric)]

    @property
    def required_kinds(self) -> tuple[AverageKind, ...]:
        """The averages that the totals must support."""
        if self.average != "deferred":
            return (_CORE_KINDS[self.average],)
        return ("samples", "macro" if self.backend.has_labels else "micro")

    @property
    def undefined_value(self) -> float:
        """The value of an undefined score."""
        return 0.0 if isinstance(self.zero_division, str) else self.zero_division

    @property
    def zero_division_note(self) -> str:
        """What happens to an undefined score, as the predicate of a sentence."""
        if isnan(self.undefined_value):
            return "is excluded (zero_division)"
        return f"counts as {self.undefined_value:g} (zero_division)"

    @property
    def sum_settings(self) -> dict[str, object]:
        """The options on which the totals depend, apart from the similarity and the metrics."""
        return {"labels": self.labels, "label_weight": self.label_weight, "matching": self.matching}

    def format_signature(self, batch: Batch) -> str:
        """Return a line that identifies how the scores of `batch` were computed."""
        parts = [
            f"semantic-f1 {__version__}",
            f"matrix {self.backend.public_fingerprint}",
            f"counting {self.counting}",
            f"zero_division {self.undefined_value:g}",
        ]
        if self.matching != "best":
            parts.append(f"matching {self.matching}")
        if self.selected_labels:
            parts.append(f"labels {compute_digest(Vocabulary(self.selected_labels))}")
        if self.label_weight:
            parts.append(f"label weights {self.label_weight.description}")
        if batch.sample_weight is not None:
            parts.append("sample weights")
        if batch.ignored is not None:
            parts.append("ignoring labels")
        return " | ".join(parts)

    def resolve_average(self, is_flat: bool, vocabulary: Vocabulary, warns: bool = True) -> Options:
        """Replace the average "auto" by `choose_default_average`. `warns` concerns `pos_label`."""
        if self.average != "auto":
            return self
        average = choose_default_average(self.backend, is_flat, vocabulary)
        if warns and average != "binary":
            _warn_if_pos_label_is_set(self.pos_label)
        return evolve(self, average=average)

    def disable_warnings(self) -> Options:
        """Return a copy that does not warn about undefined scores."""
        return evolve(self, zero_division=self.undefined_value)

    def make_average(
        self,
        vocabulary: Vocabulary,
        occurring_indices: Sequence[Ints],
        is_multiclass: bool = False,
        class_indices: Ints | None = None,
        sample_weight: Floats | None = None,
    ) -> Average:
        """Convert the options to the core's `Average`, which has label indices.

        Every label in `occurring_indices` that counts must have a weight. The last three
        arguments are attributes of `Batch`.
        """
        selected_indices, vocabulary = self.index_selected_labels(vocabulary)
        class_count = None
        if class_indices is not None:  # A selected label that no sample has is its own class.
            class_indices = np.append(class_indices, np.arange(len(class_indices), vocabulary.size))
        if selected_indices is None:
            if _CORE_KINDS[self.average] in ("macro", "weighted"):
                vocabulary.check_labels_are_classes()
            averaged_count = vocabulary.count_averaged_classes(is_multiclass)
            if self.backend.vocabulary.classes and vocabulary.unknown_labels:
                class_count = len(vocabulary.classes)
        else:
            averaged_count = len(selected_indices)
        average = Average(
            kind=_CORE_KINDS[self.average],
            n_labels=vocabulary.size,
            labels=selected_indices,
            n_listed=averaged_count,
            n_classes=class_count,
            class_indices=class_indices,
            sample_weight=sample_weight,
            counting=self.counting,
            zero_division=self.undefined_value,
        )
        if self.label_weight is None:
            return average

        weights = self.label_weight.get_weights(vocabulary, class_indices)
        _check_weights_exist(weights, average, occurring_indices, vocabulary)
        average = evolve(average, label_weight=np.nan_to_num(weights))
        return average if self.average is None else average.drop_zero_weight_labels()

    def index_selected_labels(self, vocabulary: Vocabulary) -> tuple[Ints | None, Vocabulary]:
        """Return the indices of `selected_labels`, and a vocabulary that includes them."""
        selected_labels = self.selected_labels
        if selected_labels is None:
            return None, vocabulary
        name = "pos_label" if self.average == "binary" else "labels"
        indices, vocabulary = vocabulary.index_labels(selected_labels, name)
        class_count = len(self.backend.vocabulary.classes)
        if isinstance(vocabulary, EncoderVocabulary) and 0 < class_count <= indices.max():
            label = vocabulary.get_label(indices.max())
            raise ValueError(
                f"`{name}` contains {format_value(label)}, which is not in the `labels` of "
                "`from_encoder`. Such text is counted as its nearest listed label, so it has no "
                "score of its own. Add it to that list."
            )
        return indices, vocabulary

    def warn_if_undefined(self, is_undefined: Iterable[object], absent_count: int = 0) -> None:
        """Warn if `zero_division` is "warn" and has decided a score.

        `is_undefined` has a flag for each metric. `absent_count` labels never occur.
        """
        if self.zero_division != "warn":
            return
        warning_metrics = self.metrics if self.warn_for is None else self.warn_for
        undefined_metrics = set(compress(self.metrics, is_undefined)).intersection(warning_metrics)
        if not undefined_metrics:
            return
        unit = "sample" if self.average == "samples" else "label"
        message = (
            f"A score is 0 / 0 and counts as 0: a {unit} has no predictions (for precision), no "
            "true labels (for recall) or neither (for F). Set zero_division to 0, to 1, or to NaN, "
            "which excludes it from the mean."
        )
        has_empty_samples = unit == "sample" and not undefined_metrics <= {PRECISION, RECALL}
        if has_empty_samples:
            message += (
                " For the F-score of a sample that is empty in both inputs, zero_division=1.0 "
                "gives the paper's convention."
            )
        if absent_count:
            message += f" {format_absent_labels(absent_count)}"
        elif unit == "sample":
            message += " If such samples are blank lines of a file, drop them."
        warn_user(message, UndefinedMetricWarning)


def check_options(
    similarity: MatrixLike | None,
    metrics: Sequence[Metric] = (F1,),
    average: AverageName | None = "samples",
    allowed_averages: Collection[str | None] = (*AVERAGES, None),
    *,
    labels: LabelList | None = None,
    label_weight: LabelWeight | LabelWeights | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
) -> Options:
    """Validate the arguments of a call."""
    check_choice(average, "average", allowed_averages)
    if average not in ("auto", "binary") and "binary" in allowed_averages:
        _warn_if_pos_label_is_set(pos_label)
    backend = get_backend(similarity)
    if labels is not None and isinstance(backend.vocabulary, FunctionVocabulary):
        labels = check_record_label_list(labels)
    return Options(
        backend,
        tuple(metrics),
        average,
        labels=labels,
        label_weight=label_weight,
        pos_label=pos_label,
        zero_division=zero_division,
        counting=counting,
        matching=matching,
    )


def choose_default_average(
    backend: SimilarityBackend, is_flat: bool, vocabulary: Vocabulary
) -> AverageName:
    """Return the average that "auto" stands for.

    `is_flat` says that all inputs are one-dimensional labels, and `vocabulary` has their labels.
    For those, scikit-learn's default is "binary" and the reference package's is "samples", which
    is the accuracy if there is no partial credit.
    """
    if not is_flat:
        return "samples"
    if backend.is_implicit:
        if vocabulary.size > 2:
            raise ValueError(
                f"The inputs have one label per sample and {vocabulary.size:,} classes, but the "
                "default `average` is 'binary' for such inputs, as in scikit-learn. Pass "
                "average='macro', 'weighted', 'micro' or 'samples'."
            )
        return "binary"
    if backend.vocabulary.has_matrix and len(backend.vocabulary.classes) == 2:
        raise ValueError(
            "`average` is required for one label per sample under a `similarity` of two labels. "
            "Pass average='binary' to score `pos_label`, as scikit-learn does by default, or "
            "average='samples' for the mean credit of all samples."
        )
    return "samples"


def check_frame_metrics(average: object, beta: float, components: bool) -> tuple[Metric, ...]:
    """Return the metrics of a frame library's `score`, which has no `average=None`."""
    if average is None:
        raise ValueError("`average` cannot be None here. For one score per label, use `per_label`.")
    return make_component_metrics(beta) if components else (make_fbeta_metric(beta),)


def check_average_list(averages: Sequence[AverageName]) -> tuple[AverageName, ...]:
    """Validate a list of averages that are computed from the same totals."""
    for average in averages:
        check_choice(average, "average", MEAN_AVERAGES)
    if not averages or len(set(averages)) < len(averages):
        raise ValueError(
            f"`average` must list at least one average, and each only once, got {averages!r}."
        )
    return tuple(averages)


def make_fbeta_metric(beta: object) -> Metric:
    """Validate `beta` and return its F-score."""
    return Metric(check_real(beta, "beta", low=0))


def make_component_metrics(beta: object) -> tuple[Metric, ...]:
    """Return precision, recall and F-beta."""
    return PRECISION, RECALL, make_fbeta_metric(beta)


def get_metric_name(f_metric: Metric) -> str:
    """Return a name such as "f1", "f2" or "f0.5"."""
    return f"f{f_metric.beta:g}"


def format_absent_labels(absent_count: int) -> str:
    """Return a note on labels that the macro average includes although they never occur."""
    return (
        f"{absent_count:,} of the labels never occur in either input, yet macro includes them. To "
        "exclude them, pass zero_division=float('nan'), or select labels with labels=."
    )


def _warn_if_pos_label_is_set(pos_label: Hashable) -> None:
    """Warn that `pos_label` has no effect, unless it is None or the default."""
    if pos_label is None or (isinstance(pos_label, int | Real) and pos_label == 1):
        return
    warn_user(
        f"`pos_label` is ignored unless average='binary'. To score that label, pass "
        f"labels=[{format_value(pos_label)}]."
    )


def _check_weights_exist(
    weights: Floats, average: Average, occurring_indices: Sequence[Ints], vocabulary: Vocabulary
) -> None:
    """Raise ValueError if a label that occurs and counts has a weight of NaN."""
    is_missing = np.isnan(weights) & (average.selected_positions >= 0)
    if not is_missing.any():
        return
    for indices in occurring_indices:
        missing_indices = indices[is_missing.take(indices)]
        if len(missing_indices):
            label = vocabulary.get_label(
                average.selected_labels[average.selected_positions[missing_indices[0]]]
            )
            raise ValueError(
                f"`label_weight` has no weight for {format_value(label)}. Add one, or 0 to "
                "exclude the label."
            )
