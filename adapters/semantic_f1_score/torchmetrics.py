"""Semantic F1 as a torchmetrics `Metric`, for Lightning and for loops that span processes."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from semantic_f1_score._libraries import import_optional

import_optional("torchmetrics")

import numpy as np
import torch
from attrs import evolve
from torchmetrics import Metric

from semantic_f1_core.arrays import Floats
from semantic_f1_core.batch import Matching
from semantic_f1_core.scoring.means import MeanSums
from semantic_f1_core.scoring.metrics import Counting, Counts
from semantic_f1_core.scoring.sums import LabelSums
from semantic_f1_core.scoring.totals import Totals
from semantic_f1_score._checks import check_integer, format_value
from semantic_f1_score._options import check_options, make_fbeta_metric
from semantic_f1_score._pipeline import LabeledTotals, read_dataset, sum_batch
from semantic_f1_score._results import compute_score
from semantic_f1_score._running_totals import RunningTotals
from semantic_f1_score._training import apply_ignore_index, check_not_id_sequences
from semantic_f1_score._types import AverageName, LabelList, LabelWeight, Shaped, ZeroDivision
from semantic_f1_score._vocabulary import make_positional_vocabulary
from semantic_f1_score.inputs.scores import make_scores_form
from semantic_f1_score.similarity._similarity import (
    NO_MATRIX,
    MatrixLike,
    wrap_backend_as_similarity,
)

__all__ = ["SemanticF1"]


# The state starts with a table that has one column per label. Its rows are the four fields of
# `Counts`, followed by a flag for whether the label has occurred.
_COUNT_ROWS = slice(0, 4)
_OCCURRENCE_ROW = 4
_NUMBERS_PER_LABEL = 5
# The state ends with the six sums of the samples average, the total weight, and a flag for whether
# any sample was a set of labels.
_TRAILING_NUMBERS = 8


class SemanticF1(Metric):  # type: ignore[misc]
    """Compute the F-score over all batches. **The predictions come first**, as in torchmetrics.

    Parameters
    ----------
    similarity : Similarity, array-like of shape (n_labels, n_labels) or None, default=None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit. It must have a fixed list of labels. If None, `num_labels` is
        required.
    average : {"auto", "samples", "micro", "macro", "weighted", "binary"} or None, default="auto"
        `"samples"` is the mean over samples, `"micro"` pools all labels, `"macro"` is the mean over
        labels and `"weighted"` weights that mean by support. `"binary"` scores `pos_label`, and
        None gives one score per label. `"auto"` is `"samples"`, except for two 1-D inputs: there it
        is `"binary"` if `similarity` is None, and raises under a matrix of two labels.
    threshold : float, array-like of shape (n_labels,) or dict, default=None
        Lowest score that is predicted, such as 0 for logits or 0.5 for probabilities. It is never
        inferred: if both `threshold` and `top_k` are None, the predictions must be one-hot rows or
        IDs.
    top_k : int, default=None
        Number of highest-scoring labels to predict per sample. Use 1 for a multiclass task.
    num_labels : int, default=None
        Number of labels. Required if `similarity` is None.
    ignore_index : int or float, default=None
        Target value to exclude, such as -100: the cell of a one-hot target, or the whole sample if
        each target is one ID.
    beta : float, default=1.0
        Weight of recall relative to precision. 0 gives precision and infinity gives recall.
    labels : array-like, default=None
        Labels whose credits count, in output order. Matching still uses all labels of a sample.
    label_weight : dict, Series or callable, default=None
        Finite, non-negative weight of each label that occurs. Matching ignores the weights.
    pos_label : hashable, default=1
        Label that `average="binary"` scores.
    zero_division : {"warn", 0.0, 1.0, np.nan}, default=0.0
        Value of an undefined score (0 / 0). `"warn"` gives 0 and a warning, and NaN excludes the
        score from the mean.
    counting : {"paper", "two-sided"}, default="paper"
        `"paper"` attributes partial credit to the predicted label. `"two-sided"` computes recall
        from the credit of the true labels.
    matching : {"best", "one-to-one"}, default="best"
        `"best"` gives each label the credit of its most similar label. `"one-to-one"` pairs the
        labels of a sample, and unpaired labels score 0.
    **kwargs : dict
        Keyword arguments of `torchmetrics.Metric`.

    Raises
    ------
    ValueError
        If neither `similarity` nor `num_labels` gives the number of labels, if they disagree, or if
        a parameter has an invalid value.

    Examples
    --------
    >>> import torch
    >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
    >>> metric = sf.torchmetrics.SemanticF1(S, threshold=0.5)
    >>> metric.update(torch.tensor([[0.9, 0.2]]), torch.tensor([[1, 1]]))
    >>> round(metric.compute().item(), 3)
    0.919
    """

    is_differentiable = False
    higher_is_better = True
    full_state_update = False
    plot_lower_bound = 0.0
    plot_upper_bound = 1.0

    def __init__(
        self,
        similarity: MatrixLike | None = None,
        average: AverageName | None = "auto",
        *,
        threshold: float | Sequence[float] | Mapping[Any, float] | Shaped | None = None,
        top_k: int | None = None,
        num_labels: int | None = None,
        ignore_index: float | None = None,
        beta: float = 1.0,
        labels: LabelList | None = None,
        label_weight: LabelWeight | None = None,
        pos_label: Hashable = 1,
        zero_division: ZeroDivision = 0.0,
        counting: Counting = "paper",
        matching: Matching = "best",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if similarity is None and num_labels is not None:
            vocabulary = make_positional_vocabulary(check_integer(num_labels, "num_labels"))
            similarity = wrap_backend_as_similarity(evolve(NO_MATRIX, vocabulary=vocabulary))
        options = check_options(
            similarity,
            [make_fbeta_metric(beta)],
            average,
            labels=labels,
            label_weight=label_weight,
            pos_label=pos_label,
            zero_division=zero_division,
            counting=counting,
            matching=matching,
        )
        label_count = options.backend.vocabulary.size
        if not label_count or num_labels not in (None, label_count):
            raise ValueError(
                "`SemanticF1` requires either a `similarity` that lists its labels, or "
                "`num_labels`. If both are given, they must have the same number of labels."
            )
        self._selection = None
        if threshold is not None or top_k is not None:
            self._selection = make_scores_form(None, threshold, top_k)
        self._ignore_index = ignore_index
        self._options = options
        self._sum_options = evolve(options, average="deferred", labels=options.selected_labels)
        self._pending = RunningTotals(self._sum_options)

        state_size = _NUMBERS_PER_LABEL * label_count + _TRAILING_NUMBERS
        self.add_state("sums", torch.zeros(state_size, dtype=torch.int64), _add_states)
        # A `MetricCollection` updates only one of the metrics whose states agree after one batch.
        # This state separates those that might not agree after the next, and identifies the sums
        # of another metric.
        self.add_state("settings", self._hash_metric_settings(), dist_reduce_fx="max")

    @property
    def sums(self) -> torch.Tensor:
        """Metric state, as an int64 tensor.

        Pending batches are added only when the state is read, because matching has a fixed cost.
        The tensor holds the bits of float64 values as int64, which every device supports and casts
        to half precision do not change. The values are four sums and an occurrence flag per label,
        six sums over samples, the total sample weight, and a flag for whether any sample was a set
        of labels.
        """
        if self._pending.sample_count:
            numbers = _decode_state(self._sums) + self._pack_pending_totals()
            self.sums = _encode_state(numbers, self._sums.device)
        return self._sums

    @sums.setter
    def sums(self, state: torch.Tensor) -> None:
        self._sums = state
        self._pending = RunningTotals(self._sum_options)

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def update(self, preds: Any, target: Any, sample_weight: Any = None) -> None:
        """Add a batch of samples.

        A batch that raises an error leaves the state unchanged.

        Parameters
        ----------
        preds : Tensor of shape (n_samples, n_labels) or (n_samples,)
            Scores, or predicted labels if both `threshold` and `top_k` are None.
        target : Tensor of shape (n_samples, n_labels) or (n_samples,)
            True labels: one-hot rows or IDs.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative weight of each sample.

        Raises
        ------
        ValueError
            If the inputs differ in length, have an invalid format or contain an unknown label.

        Examples
        --------
        >>> import torch
        >>> metric = sf.torchmetrics.SemanticF1(num_labels=3, top_k=1)
        >>> metric.update(torch.tensor([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]]), torch.tensor([0, 1]))
        >>> metric.compute().item()
        0.5
        """
        self._add_batch(preds, target, sample_weight)

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def forward(self, preds: Any, target: Any, sample_weight: Any = None) -> torch.Tensor:
        """Add a batch as `update` does, and return the score of that batch.

        Parameters
        ----------
        preds : Tensor of shape (n_samples, n_labels) or (n_samples,)
            Scores, or predicted labels if both `threshold` and `top_k` are None.
        target : Tensor of shape (n_samples, n_labels) or (n_samples,)
            True labels: one-hot rows or IDs.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative weight of each sample.

        Returns
        -------
        score : Tensor of shape () or (n_labels,)
            Score of this batch only, per label if `average` is None.

        Raises
        ------
        ValueError
            If the inputs differ in length, have an invalid format or contain an unknown label.

        Examples
        --------
        >>> import torch
        >>> metric = sf.torchmetrics.SemanticF1(num_labels=3, top_k=1)
        >>> metric(torch.tensor([[0.7, 0.2, 0.1]]), torch.tensor([0])).item()
        1.0
        >>> metric(torch.tensor([[0.1, 0.3, 0.6]]), torch.tensor([1])).item()
        0.0
        >>> metric.compute().item()
        0.5
        """
        if self.dist_sync_on_step or self._is_synced:
            return super().forward(preds, target, sample_weight)
        # The base class resets the state temporarily, so an invalid batch would discard it.
        batch_totals = self._add_batch(preds, target, sample_weight)
        options = self._options
        parts = [*batch_totals.parts, *(sum_batch(batch, options) for batch in batch_totals.queue)]
        if parts and parts[0].totals.group_weights.all():
            score = self._to_tensor(compute_score(parts[0], options))
        else:
            score = self._to_tensor(options.undefined_value)
        update_count = self._update_count + 1
        self.__dict__.update(_forward_cache=score, _computed=None, _update_count=update_count)
        return score

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def compute(self) -> torch.Tensor:
        """Compute the score of all samples added so far.

        Returns
        -------
        score : Tensor of shape () or (n_labels,)
            F-beta score, per label if `average` is None.

        Examples
        --------
        >>> import torch
        >>> metric = sf.torchmetrics.SemanticF1(average=None, num_labels=3)
        >>> metric.update(torch.tensor([[1, 0, 1]]), torch.tensor([[1, 1, 0]]))
        >>> metric.compute().tolist()
        [1.0, 0.0, 0.0]
        """
        numbers = _decode_state(self.sums)
        label_table = numbers[:-_TRAILING_NUMBERS].reshape(_NUMBERS_PER_LABEL, -1)
        *sample_sums, total_weight, set_count = numbers[-_TRAILING_NUMBERS:]
        labels = np.flatnonzero(label_table[_OCCURRENCE_ROW])
        counts = Counts(*label_table[_COUNT_ROWS, labels])
        totals = Totals(
            sample_sums={self._options.f_metric: MeanSums(*np.reshape(sample_sums, (2, 3, 1)))},
            label_sums=LabelSums(np.zeros_like(labels), labels, counts),
            group_weights=np.array([total_weight]),
            is_weighted=bool(len(labels)),  # So that samples whose weights are all 0 raise.
            is_multiclass=not set_count,
        )
        is_flat = totals.is_multiclass and self._selection is None
        sums = LabeledTotals(totals, self._options.backend.vocabulary, is_flat)
        return self._to_tensor(compute_score(sums, self._options))

    def plot(self, val: Any = None, ax: Any = None) -> Any:
        """Plot the current score or earlier scores, as any torchmetrics metric does.

        Parameters
        ----------
        val : Tensor or sequence of Tensor, default=None
            Results of `forward` or `compute`. None plots the current score.
        ax : matplotlib.axes.Axes, default=None
            Axes to draw on. None creates a figure.

        Returns
        -------
        figure : matplotlib.figure.Figure
            Figure that contains the axes.
        ax : matplotlib.axes.Axes
            Axes of the plot.

        Examples
        --------
        >>> import torch
        >>> metric = sf.torchmetrics.SemanticF1(num_labels=3, top_k=1)
        >>> metric.update(torch.tensor([[0.7, 0.2, 0.1]]), torch.tensor([0]))
        >>> figure, ax = metric.plot()
        """
        return self._plot(val, ax)

    def set_dtype(self, dst_type: torch.dtype | str) -> SemanticF1:
        """Return the metric unchanged, because the state keeps its precision.

        Parameters
        ----------
        dst_type : torch.dtype or str
            Ignored.

        Returns
        -------
        self : SemanticF1
            This metric.
        """
        return self

    def merge_state(self, incoming_state: dict[str, Any] | Metric) -> None:
        """Add the samples of another `SemanticF1`.

        Parameters
        ----------
        incoming_state : SemanticF1 or dict
            A metric with the same arguments, or its `metric_state`.

        Raises
        ------
        ValueError
            If its sums were computed with other arguments.
        """
        state = (
            incoming_state.metric_state if isinstance(incoming_state, Metric) else incoming_state
        )
        self._check_settings(state.get("settings"))
        self.sums = _add_states(torch.stack([self.sums, state["sums"].to(self.sums.device)]))
        self._update_count += 1
        self._computed = None

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *args: Any) -> None:
        """Check that any stored sums were computed with the same arguments, and load them."""
        if f"{prefix}sums" in state_dict:
            self._check_settings(state_dict.get(f"{prefix}settings"))
            self._computed = None
        super()._load_from_state_dict(state_dict, prefix, *args)

    def _check_settings(self, settings: torch.Tensor | None) -> None:
        """Raise ValueError unless `settings` is the digest of this metric's arguments."""
        if settings is None or settings.tolist() != self._defaults["settings"].tolist():
            raise ValueError(
                "The state is from a metric with another `similarity`, `beta`, `labels`, "
                "`label_weight`, `matching`, `threshold`, `top_k` or `ignore_index`, so its sums "
                "do not apply. Construct both with the same arguments, and give any "
                "`from_function` a `name`."
            )

    def _add_batch(self, preds: object, target: object, sample_weight: object) -> RunningTotals:
        """Add a batch to the pending totals, and return the totals of that batch alone."""
        target, preds, sample_weight = apply_ignore_index(
            target, self._ignore_index, preds, sample_weight
        )
        if self._selection is not None:
            preds = evolve(self._selection, data=preds)
        arguments = {"target": target, "preds": preds}
        dataset = read_dataset(arguments, self._options.backend, sample_weight, is_batch=True)
        check_not_id_sequences(dataset)
        if dataset.sample_count:
            dataset.resolve_options(self._options)  # Raises now what `compute` would.
        if dataset.vocabulary.unknown_labels:
            raise ValueError(
                f"{format_value(dataset.vocabulary.unknown_labels[0])} is not in the matrix, and "
                "the state of `SemanticF1` has a fixed size. Use `Accumulator` for unknown labels."
            )
        batch_totals = RunningTotals.from_dataset(dataset, self._sum_options)
        # `Module.__setattr__` is slow.
        self.__dict__["_pending"] = self._pending.add(batch_totals)
        return batch_totals

    def _hash_metric_settings(self) -> torch.Tensor:
        """Return a digest of everything that determines the sums of a batch."""
        options = self._sum_options
        backend = options.backend
        sum_settings = options.sum_settings
        if options.label_weight is not None:  # The `repr` of a function differs between processes.
            weights = options.label_weight.get_weights(backend.vocabulary, None)
            sum_settings["label_weight"] = weights.tolist()
        settings: list[object] = [
            id(backend) if backend.has_unnamed_function else backend.fingerprint,
            options.f_metric,
            sum_settings,
            self._ignore_index,
        ]
        if self._selection is not None:
            threshold = self._selection.threshold
            settings.append(threshold.tolist() if isinstance(threshold, np.ndarray) else threshold)
            settings.append(self._selection.top_k)
        return torch.tensor(list(hashlib.sha256(repr(settings).encode()).digest()))

    def _pack_pending_totals(self) -> Floats:
        """Return the pending totals in the layout of the state."""
        totals = self._pending.compute_total().totals
        label_table = np.zeros((_NUMBERS_PER_LABEL, self._options.backend.vocabulary.size))
        label_table[_COUNT_ROWS, totals.label_sums.label] = totals.label_sums.counts
        label_table[_OCCURRENCE_ROW, totals.label_sums.label] = 1
        sample_sums = totals.sample_sums[self._options.f_metric]
        has_sets = np.array([not totals.is_multiclass], np.float64)
        parts = [
            label_table,
            sample_sums.weighted,
            sample_sums.unweighted,
            totals.group_weights,
            has_sets,
        ]
        return np.concatenate(parts, axis=None)

    def _to_tensor(self, score: float | Floats) -> torch.Tensor:
        """Return `score` on the metric's device. Apple's GPUs have no float64."""
        dtype = np.float32 if self.device.type == "mps" else np.float64
        return torch.from_numpy(np.array(score, dtype)).to(self.device)


def _decode_state(state: torch.Tensor) -> Floats:
    """Reinterpret the int64 bits of a state as float64."""
    return np.asarray(state.cpu().numpy()).view(np.float64)


def _encode_state(numbers: Floats, device: torch.device) -> torch.Tensor:
    """Reinterpret float64 numbers as int64 bits."""
    return torch.from_numpy(numbers.view(np.int64)).to(device)


def _add_states(states: torch.Tensor) -> torch.Tensor:
    """Add up the stacked states of all processes."""
    return _encode_state(_decode_state(states).sum(axis=0), states.device)
