"""The one path from arguments to scores: read, encode each chunk, match, sum and average.

The plain functions, the frame libraries, the accumulator, Dask and torchmetrics all take it.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import partial, reduce
from typing import NamedTuple, Self, TypeVar

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import Floats, Ints
from semantic_f1_core.batch import Batch, Matching, remove_labels
from semantic_f1_core.matching.credits import Credits
from semantic_f1_core.scoring.average import Average
from semantic_f1_core.scoring.totals import Totals, compute_totals, merge_totals
from semantic_f1_core.sets import LabelSets
from semantic_f1_core.similarity.expensive import ExpensiveSimilarity
from semantic_f1_core.similarity.pairs import Dense, Identity, Pairs
from semantic_f1_core.similarity.vectors import Kernel
from semantic_f1_score._checks import check_type, format_value, to_float_array
from semantic_f1_score._chunks import map_chunks
from semantic_f1_score._options import Options
from semantic_f1_score._types import IdFunction
from semantic_f1_score._vocabulary import Vocabulary, merge_vocabularies
from semantic_f1_score.inputs._consistency import (
    check_equal_lengths,
    check_labels_follow_column_order,
    check_pandas_indexes_align,
)
from semantic_f1_score.inputs.base import Form
from semantic_f1_score.inputs.embeddings import (
    EmbeddingInput,
    encode_embeddings,
    parse_embedding_inputs,
)
from semantic_f1_score.inputs.ignored import split_off_ignored_labels
from semantic_f1_score.inputs.read import IndexedInput, index_inputs, parse_arguments
from semantic_f1_score.similarity._continuous import ContinuousBackend
from semantic_f1_score.similarity._similarity import SimilarityBackend

Result = TypeVar("Result")

# Larger weights could overflow in the sums.
_MAX_SAMPLE_WEIGHT = 1e250
# With fewer label pairs to look up in a matrix, two threads mostly wait for the GIL.
_MIN_THREADED_LOOKUPS = 1 << 18
# Partial totals are merged when there are this many, or they hold this many cells.
_MAX_UNMERGED_PARTS = 32
_MAX_UNMERGED_CELLS = 1 << 18


@frozen(eq=False, kw_only=True)
class LabeledBatch(Batch):
    """A core `Batch`, with the vocabulary that names its label indices.

    `is_flat` says that all inputs were one-dimensional labels, which decides the default average.
    """

    vocabulary: Vocabulary
    is_flat: bool = False

    def make_average(self, options: Options) -> Average:
        """Return the core's form of `options` for these samples."""
        return options.make_average(
            self.vocabulary,
            (self.true.indices, self.pred.indices),
            self.is_multiclass,
            self.class_indices,
            self.sample_weight,
        )


class LabeledTotals(NamedTuple):
    """Core `Totals`, with `vocabulary` and `is_flat` as in `LabeledBatch`."""

    totals: Totals
    vocabulary: Vocabulary
    is_flat: bool


@frozen(eq=False, kw_only=True)
class Dataset(ABC):
    """The validated arguments of one call, which are encoded one chunk at a time.

    Attributes
    ----------
    arguments : dict
        The true labels and then each system's predictions, by name, as they were passed.
    sample_count : int
        Number of samples.
    vocabulary : Vocabulary
        All labels of the call.
    sample_weight, groups, group_count
        As in `Batch`.
    """

    arguments: Mapping[str, object]
    sample_count: int
    vocabulary: Vocabulary
    sample_weight: Floats | None
    groups: Ints | None = None
    group_count: int = 1

    @property
    def is_flat(self) -> bool:
        """Whether all arguments are one-dimensional sequences of labels."""
        return False

    @abstractmethod
    def estimate_entries(self, rows: slice) -> float:
        """Return about how many labels `rows` holds in all inputs."""

    @abstractmethod
    def encode_chunk(self, rows: slice) -> LabeledBatch:
        """Return `rows` of a data set with one system, for matching within each sample."""

    @abstractmethod
    def encode_systems(self) -> list[LabeledBatch]:
        """Return all samples, in one batch per system."""

    @abstractmethod
    def benefits_from_threads(self, matching: Matching) -> bool:
        """Return whether matching is faster on two threads."""

    def map_batches(
        self, function: Callable[[LabeledBatch], Result], matching: Matching = "best"
    ) -> Iterator[Result]:
        """Apply `function` to each chunk, in order. Memory does not grow with the samples."""
        return map_chunks(
            lambda rows: function(self.encode_chunk(rows)),
            self.sample_count,
            self.estimate_entries,
            self.benefits_from_threads(matching),
        )

    def check_not_empty(self) -> Self:
        """Return the data set if it has a sample with a positive weight."""
        if not self.sample_count:
            names = "` and `".join(self.arguments)
            raise ValueError(f"`{names}` have 0 samples. Expected at least one.")
        if self.sample_weight is not None and not self.sample_weight.any():
            raise ValueError("`sample_weight` is 0 for every sample. Expected a positive weight.")
        return self

    def check_labels_are_not_column_names(self, options: Options) -> None:
        """Raise ValueError if `options.labels` may be meant to name the columns of an array."""
        return

    def resolve_options(self, options: Options) -> Options:
        """Return `options` with the default average of these arguments, and validate them."""
        if options.average is not None:
            self.check_labels_are_not_column_names(options)
        return options.resolve_average(self.is_flat, self.vocabulary)

    def _make_batch(
        self,
        rows: slice,
        true: LabelSets,
        pred: LabelSets,
        pairs: Pairs,
        class_indices: Ints | None = None,
        is_multiclass: bool = False,
        ignored: LabelSets | None = None,
    ) -> LabeledBatch:
        """Return a batch with the weights and groups of `rows`."""
        # A queued batch may outlive the caller's array of weights.
        weights = None if self.sample_weight is None else self.sample_weight[rows].copy()
        return LabeledBatch(
            true=true,
            pred=pred,
            pairs=pairs,
            vocabulary=self.vocabulary,
            sample_weight=weights,
            groups=None if self.groups is None else self.groups[rows],
            group_count=self.group_count,
            class_indices=class_indices,
            is_multiclass=is_multiclass,
            is_flat=self.is_flat,
            ignored=ignored,
        )


@frozen(eq=False, kw_only=True)
class LabelDataset(Dataset):
    """Arguments that hold labels.

    Attributes
    ----------
    inputs : list of IndexedInput
        One per argument, followed by any that hold ignored labels.
    pairs, class_indices
        As in `Batch`.
    """

    inputs: list[IndexedInput]
    pairs: Pairs
    class_indices: Ints | None

    @property
    def is_flat(self) -> bool:
        """Whether all arguments are one-dimensional sequences of labels."""
        return all(indexed.parsed.is_flat for indexed in self.inputs[: len(self.arguments)])

    def check_labels_are_not_column_names(self, options: Options) -> None:
        """Raise ValueError if `options.labels` may be meant to name the columns of an array."""
        if options.labels is not None:
            parsed_inputs = [indexed.parsed for indexed in self.inputs]
            check_labels_follow_column_order(parsed_inputs, options.labels, self.vocabulary)

    def estimate_entries(self, rows: slice) -> float:
        """Return about how many labels `rows` holds in all inputs."""
        return sum(indexed.parsed.estimate_entries(rows) for indexed in self.inputs)

    def encode_chunk(self, rows: slice) -> LabeledBatch:
        """Return `rows` of a data set with one system."""
        (batch,) = self.make_batches(rows, [indexed.encode(rows) for indexed in self.inputs])
        return batch

    def encode_systems(self) -> list[LabeledBatch]:
        """Return all samples, in one batch per system."""
        label_sets = [indexed.encode_all() for indexed in self.inputs]
        return self.make_batches(slice(0, self.sample_count), label_sets)

    def benefits_from_threads(self, matching: Matching) -> bool:
        """Return False for little work, and where a function or the solver holds the GIL."""
        if matching != "best" or isinstance(self.pairs, ExpensiveSimilarity):
            return False
        if not isinstance(self.pairs, Dense | Identity):
            return True
        entries_per_input = self.estimate_entries(slice(0, self.sample_count)) / 2
        return entries_per_input**2 > _MIN_THREADED_LOOKUPS * self.sample_count

    def remove_ignored_labels(
        self, label_sets: Sequence[LabelSets]
    ) -> tuple[LabelSets, LabelSets | None]:
        """From the label sets of each input, return the true labels that count, and any ignored."""
        ignored_sets = label_sets[len(self.arguments) :]
        if not ignored_sets:
            return label_sets[0], None
        ignored = reduce(LabelSets.union, ignored_sets)
        return remove_labels(label_sets[0], ignored), ignored

    def make_batches(self, rows: slice, label_sets: Sequence[LabelSets]) -> list[LabeledBatch]:
        """Return one batch per system, from the label sets of each input."""
        argument_count = len(self.arguments)
        predictions = label_sets[1:argument_count]
        true, ignored = self.remove_ignored_labels(label_sets)
        is_multiclass = all(
            indexed.parsed.is_multiclass for indexed in self.inputs[:argument_count]
        )

        batches = []
        for pred in predictions:
            batch = self._make_batch(
                rows,
                true,
                pred,
                self.pairs,
                class_indices=self.class_indices,
                is_multiclass=is_multiclass,
                ignored=ignored,
            )
            batches.append(batch if ignored is None else batch.replace_predictions(pred))
        return batches


@frozen(eq=False, kw_only=True)
class EmbeddingDataset(Dataset):
    """Arguments that hold vectors. Within a batch, each distinct vector is a label."""

    inputs: list[EmbeddingInput]
    kernel: Kernel
    entries_per_sample: float

    def estimate_entries(self, rows: slice) -> float:
        """Return the work of `rows`, in units of one label to match."""
        return float(self.entries_per_sample * (rows.stop - rows.start))

    def encode_chunk(self, rows: slice) -> LabeledBatch:
        """Return `rows` of a data set with one system, without copying its vectors."""
        (true, pred), pairs = encode_embeddings(self.inputs, rows, self.kernel, in_place=True)
        return self._make_batch(rows, true, pred, pairs)

    def encode_systems(self) -> list[LabeledBatch]:
        """Return all samples, in one batch per system."""
        rows = slice(0, self.sample_count)
        label_sets, pairs = encode_embeddings(self.inputs, rows, self.kernel, in_place=False)
        true, *predictions = label_sets
        return [self._make_batch(rows, true, pred, pairs) for pred in predictions]

    def benefits_from_threads(self, matching: Matching) -> bool:
        """Return True, because matrix products take most of the time."""
        return True


def read_dataset(
    arguments: Mapping[str, object],
    backend: SimilarityBackend,
    sample_weight: object = None,
    *,
    id_function: IdFunction | None = None,
    is_batch: bool = False,
) -> Dataset:
    """Parse and validate the arguments of a call.

    Parameters
    ----------
    arguments : dict
        The true labels and then each system's predictions, by name.
    backend : SimilarityBackend
        The similarity.
    sample_weight : array-like of shape (n_samples,), default=None
        Weight of each sample.
    id_function : callable, default=None
        The `num_to_str_fn` argument.
    is_batch : bool, default=False
        Whether the samples are only part of the data set.

    Returns
    -------
    Dataset
        The arguments, ready to encode.
    """
    weights = None if sample_weight is None else _check_sample_weight(sample_weight)
    if isinstance(backend, ContinuousBackend):
        embeddings = parse_embedding_inputs(arguments)
        lengths = {vectors.column.name: vectors.column.row_count for vectors in embeddings}
        _check_samples_aligned(arguments, lengths, sample_weight, weights)
        return EmbeddingDataset(
            arguments=arguments,
            sample_count=embeddings[0].column.row_count,
            vocabulary=backend.vocabulary,
            sample_weight=weights,
            inputs=embeddings,
            kernel=backend.kernel,
            entries_per_sample=sum(vectors.estimate_entries_per_sample() for vectors in embeddings),
        )

    if id_function is not None:
        check_type(id_function, "num_to_str_fn", Callable, "a function (for a dict, use from_ids)")
    all_arguments = _append_ignored_labels(arguments)
    parsed_inputs = parse_arguments(all_arguments, backend.vocabulary, id_function)
    lengths = {parsed.name: parsed.sample_count for parsed in parsed_inputs}
    _check_samples_aligned(all_arguments, lengths, sample_weight, weights)
    inputs, vocabulary = index_inputs(parsed_inputs, backend.vocabulary, is_batch)
    return LabelDataset(
        arguments=arguments,
        sample_count=parsed_inputs[0].sample_count,
        vocabulary=vocabulary,
        sample_weight=weights,
        inputs=inputs,
        pairs=backend.get_pair_similarities(vocabulary),
        class_indices=backend.get_class_indices(vocabulary),
    )


def sum_batch(
    batch: LabeledBatch, options: Options, credits: Credits | None = None
) -> LabeledTotals:
    """Return the totals that `options` requires. Without `credits`, the batch is matched."""
    options = options.resolve_average(batch.is_flat, batch.vocabulary, warns=False)
    average = batch.make_average(options)  # Invalid options raise before any function is called.
    if credits is None:
        credits = batch.compute_credits(options.matching)
    totals = compute_totals(batch, credits, average, options.metrics, options.required_kinds)
    return LabeledTotals(totals, batch.vocabulary.get_class_vocabulary(), batch.is_flat)


def sum_dataset(dataset: Dataset, options: Options) -> LabeledTotals:
    """Encode, match and sum each chunk, and add up the results."""
    # The order of `labels` has a meaning only where scores per label may follow.
    if options.average not in (None, "deferred"):
        dataset.check_labels_are_not_column_names(options)
    parts: Sequence[LabeledTotals] = ()
    for part in dataset.map_batches(partial(sum_batch, options=options), options.matching):
        parts = append_totals(parts, part)
    return merge_labeled_totals(parts)


def sum_arguments(
    y_true: object,
    y_pred: object,
    options: Options,
    sample_weight: object = None,
    id_function: IdFunction | None = None,
) -> LabeledTotals:
    """Validate `y_true` and `y_pred`, and return the totals that `options` requires."""
    arguments = {"y_true": y_true, "y_pred": y_pred}
    dataset = read_dataset(arguments, options.backend, sample_weight, id_function=id_function)
    return sum_dataset(dataset.check_not_empty(), options)


def append_totals(parts: Sequence[LabeledTotals], new_part: LabeledTotals) -> list[LabeledTotals]:
    """Return `parts` and `new_part`, merged if the later parts have outgrown the first."""
    parts = [*parts, new_part]
    first_size, *later_sizes = (
        part.totals.group_count + len(part.totals.label_sums.label) for part in parts
    )
    is_large = sum(later_sizes) > max(_MAX_UNMERGED_CELLS, first_size)
    if is_large or len(parts) > _MAX_UNMERGED_PARTS:
        return [merge_labeled_totals(parts)]
    return parts


def merge_labeled_totals(parts: Sequence[LabeledTotals]) -> LabeledTotals:
    """Add up totals that have the same options and groups, but may index their labels apart."""
    if len(parts) == 1:
        return parts[0]
    vocabulary, new_indices = merge_vocabularies([part.vocabulary for part in parts])
    remapped = [
        part.totals if indices is None else part.totals.remap_labels(indices)
        for part, indices in zip(parts, new_indices, strict=True)
    ]
    return LabeledTotals(merge_totals(remapped), vocabulary, all(part.is_flat for part in parts))


def compute_averages(sums: LabeledTotals, options: Options) -> list[Floats]:
    """Return the score of each group, for each metric."""
    totals, vocabulary, is_flat = sums
    options = options.resolve_average(is_flat, vocabulary)
    check_group_weights(totals)
    occurring_indices = totals.label_sums.label
    if options.average == "binary":
        check_pos_label(options.pos_label, occurring_indices, vocabulary)
    average = options.make_average(vocabulary, [occurring_indices], totals.is_multiclass)
    means = totals.compute_means(average, options.metrics)

    is_undefined = [mean.has_undefined for mean in means]
    absent_count = 0
    if any(is_undefined) and options.average == "macro" and totals.group_count == 1:
        absent_count = average.count_absent_labels(occurring_indices)
    options.warn_if_undefined(is_undefined, absent_count)
    return [mean.mean(options.undefined_value) for mean in means]


def check_group_weights(totals: Totals) -> None:
    """Raise ValueError if the weights of a group's samples are all 0."""
    if totals.is_weighted:
        check_sample_weights_not_zero(totals.group_weights)


def check_sample_weights_not_zero(group_weights: Floats) -> None:
    """Raise ValueError if the total sample weight of a group is 0."""
    if not group_weights.all():
        samples = "every sample" if len(group_weights) == 1 else "every sample of a group"
        raise ValueError(
            f"`sample_weight` is 0 for {samples}. Drop those samples, or give one a weight."
        )


def check_pos_label(pos_label: Hashable, occurring_indices: Ints, vocabulary: Vocabulary) -> None:
    """Raise ValueError if `pos_label` is not among the labels."""
    (index,), vocabulary = vocabulary.index_labels([pos_label], "pos_label")
    label = vocabulary.get_label(index)
    occurring_indices = np.unique(occurring_indices)
    # The default of 1 must not select whichever name is second in the matrix.
    is_default_position = pos_label == 1 and isinstance(label, str) and not label.isdigit()
    is_absent = index not in occurring_indices and len(occurring_indices) > 1
    if is_default_position or (is_absent and not vocabulary.classes):
        valid_labels = vocabulary.classes or list(map(vocabulary.get_label, occurring_indices[:7]))
        raise ValueError(
            f"pos_label={format_value(pos_label)} is not a label. Valid values: "
            f"{format_value(valid_labels)}. Pass one of them as `pos_label`, or an `average` other "
            "than 'binary'."
        )


def _append_ignored_labels(arguments: Mapping[str, object]) -> Mapping[str, object]:
    """Return `arguments`, followed by the ignored labels that wrap the first of them."""
    true_name, y_true = next(iter(arguments.items()))
    if not isinstance(y_true, Form):
        return arguments
    y_true, ignored_arguments = split_off_ignored_labels(y_true)
    all_arguments = {**arguments, true_name: y_true}
    for number, ignored in enumerate(ignored_arguments, start=1):
        all_arguments["unjudged" if number == 1 else f"unjudged ({number})"] = ignored
    return all_arguments


def _check_samples_aligned(
    arguments: Mapping[str, object],
    lengths: dict[str, int],
    sample_weight: object,
    weights: Floats | None,
) -> None:
    """Raise ValueError unless the arguments and the weights describe the same samples."""
    check_equal_lengths(lengths if weights is None else {**lengths, "sample_weight": len(weights)})
    check_pandas_indexes_align({**arguments, "sample_weight": sample_weight})


def _check_sample_weight(sample_weight: object) -> Floats:
    """Return `sample_weight` as finite, non-negative floats of shape (n_samples,)."""
    weights = to_float_array(sample_weight, "sample_weight").astype(np.float64, copy=False)
    if weights.ndim == 2 and weights.shape[1] == 1:
        weights = weights[:, 0]
    if weights.ndim != 1:
        raise ValueError(
            f"`sample_weight` must have one number per sample, got shape {weights.shape}."
        )
    if len(weights) and not (weights.min() >= 0 and weights.max() <= _MAX_SAMPLE_WEIGHT):
        index = int(np.argmin((weights >= 0) & (weights <= _MAX_SAMPLE_WEIGHT)))
        raise ValueError(
            f"`sample_weight[{index}]` is {weights[index]}, which is not a weight. Expected a "
            f"number from 0 to {_MAX_SAMPLE_WEIGHT:g}."
        )
    return weights
