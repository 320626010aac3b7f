"""Read and score systems and their runs, for intervals, comparisons and leaderboards."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import islice

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import Ints
from semantic_f1_core.sorting import group_indices_by_key
from semantic_f1_core.statistics.estimates import Estimate, combine_runs
from semantic_f1_core.statistics.jackknife import Jackknife
from semantic_f1_score._checks import check_real, format_value, to_list
from semantic_f1_score._labels import is_blank, sort_labels, to_python_scalar
from semantic_f1_score._libraries import is_frame, is_sparse
from semantic_f1_score._options import Options
from semantic_f1_score._pipeline import (
    Dataset,
    LabeledBatch,
    compute_averages,
    read_dataset,
    sum_batch,
)
from semantic_f1_score.inputs._consistency import check_equal_lengths, check_pandas_indexes_align
from semantic_f1_score.inputs.base import LabelsLike

# Every group may have notes, so only the first are printed below a table of all groups.
_MAX_GROUP_NOTES = 3


@frozen(eq=False, repr=False)
class Runs:
    """Predictions of several training runs of one system.

    Create it with `runs`, and pass it to `confidence_interval`, `compare` or `leaderboard`.
    """

    _predictions: tuple[LabelsLike, ...]

    def __repr__(self) -> str:
        return f"<{len(self._predictions)} runs, for confidence_interval, compare or leaderboard>"


def runs(predictions: Iterable[LabelsLike]) -> Runs:
    """Combine several training runs of one method, such as its seeds, into one system.

    The score of the system is the mean over runs. Its confidence intervals and tests account for
    the variance over both runs and samples.

    Parameters
    ----------
    predictions : iterable of length n_runs
        Predictions of each run for all samples, each in any format that `y_true` accepts.

    Returns
    -------
    system : Runs
        Input for `confidence_interval`, `compare` and `leaderboard`.

    Raises
    ------
    TypeError
        If `predictions` is a frame, a sparse matrix, a dict or a string, or is not iterable.
    ValueError
        If `predictions` is empty.

    Examples
    --------
    >>> sf.confidence_interval([0, 1, 1, 0], sf.runs([[0, 1, 1, 0], [0, 1, 0, 1]])).estimate
    0.75
    """
    is_table = is_frame(predictions) or is_sparse(predictions)
    if is_table or isinstance(predictions, str | Mapping) or not isinstance(predictions, Iterable):
        raise TypeError(
            f"`predictions` must be a list of runs, got {format_value(predictions)}. Pass one "
            "`y_pred` per run, as in `runs([y_pred_1, y_pred_2])`."
        )
    run_predictions = tuple(predictions)
    if not run_predictions:
        raise ValueError(
            "`predictions` is empty, but needs at least one run. Pass one `y_pred` per run, as in "
            "`runs([y_pred_1, y_pred_2])`."
        )
    return Runs(run_predictions)


def read_systems(
    y_true: object,
    systems: Mapping[str, object],
    options: Options,
    sample_weight: object,
    clusters: object,
) -> tuple[Dataset, list[list[LabeledBatch]], Ints]:
    """Return the data set, a batch for each run of each system, and each sample's cluster."""
    arguments = {"y_true": y_true}
    run_counts = []
    for name, system in systems.items():
        predictions = system._predictions if isinstance(system, Runs) else (system,)
        run_counts.append(len(predictions))
        for index, y_pred in enumerate(predictions):
            arguments[f"{name}[{index}]" if len(predictions) > 1 else name] = y_pred
    dataset = read_dataset(arguments, options.backend, sample_weight).check_not_empty()

    cluster_indices = np.arange(dataset.sample_count)
    if clusters is not None:
        cluster_indices, keys = read_sample_keys(dataset, clusters, "clusters")
        if len(keys) < 2:
            raise ValueError(
                "`clusters` has only one key. At least two are needed for a variance. Pass keys "
                "of smaller clusters, or clusters=None if the samples are independent."
            )
    batches = iter(dataset.encode_systems())
    return dataset, [list(islice(batches, count)) for count in run_counts], cluster_indices


def estimate_system(batches: Sequence[LabeledBatch], options: Options, clusters: Ints) -> Estimate:
    """Match each run of a system, and return its scores with their uncertainty."""
    present_clusters, local_clusters = np.unique(clusters, return_inverse=True)
    run_scores = []
    jackknives = []
    for batch in batches:
        credits = batch.compute_credits(options.matching)
        scores = compute_averages(sum_batch(batch, options, credits), options)
        run_scores.append(np.concatenate(scores))
        jackknives.append(
            Jackknife.from_credits(credits, batch.make_average(options), local_clusters)
        )
    return combine_runs(np.column_stack(run_scores), jackknives, options.metrics, present_clusters)


def read_sample_keys(dataset: Dataset, keys: object, name: str) -> tuple[Ints, list[Hashable]]:
    """Factorize an additional argument that has one key for each sample of `dataset`."""
    codes, distinct_keys = factorize_keys(keys, name)
    first_argument_name = next(iter(dataset.arguments))
    check_equal_lengths({first_argument_name: dataset.sample_count, name: len(codes)})
    check_pandas_indexes_align({**dataset.arguments, name: keys})
    return codes, distinct_keys


def split_samples_by_group(group_indices: Ints, keys: list[Hashable]) -> dict[Hashable, Ints]:
    """Return the sample indices of each group, in the sorted order of the keys."""
    samples_by_key = dict(zip(keys, group_indices_by_key(group_indices, len(keys)), strict=True))
    return {key: samples_by_key[key] for key in sort_labels(keys)}


def merge_group_notes(notes_by_group: Mapping[Hashable, Sequence[str]]) -> list[str]:
    """Return each distinct note once, with the keys of its groups unless all groups have it."""
    keys_by_note = defaultdict(list)
    for key, notes in notes_by_group.items():
        for note in notes:
            keys_by_note[note].append(key)

    merged = []
    for note, keys in islice(keys_by_note.items(), _MAX_GROUP_NOTES):
        if len(keys) == len(notes_by_group):
            merged.append(note)
        elif len(keys) == 1:
            merged.append(f"{keys[0]}: {note}")
        else:
            merged.append(f"{format_value(keys)}: {note}")
    omitted_count = len(keys_by_note) - len(merged)
    if omitted_count:
        merged.append(f"Further notes on single groups are omitted: {omitted_count:,}.")
    return merged


def factorize_keys(values: object, name: str) -> tuple[Ints, list[Hashable]]:
    """Return the code of each key, and the distinct keys in order of first occurrence."""
    keys = to_list(values, name)
    if not set(map(type, keys)) <= {str, int}:
        keys = list(map(to_python_scalar, keys))
    try:
        code_by_key = {key: code for code, key in enumerate(dict.fromkeys(keys))}
    except TypeError:
        raise TypeError(
            f"`{name}` must have one hashable key per sample, such as a string."
        ) from None
    for key in code_by_key:
        if is_blank(key):
            raise ValueError(
                f"`{name}[{keys.index(key)}]` is {format_value(key)}, which is not a key. "
                "Replace each missing value with a key, such as a string or an integer."
            )
    return np.fromiter(map(code_by_key.__getitem__, keys), np.intp, len(keys)), list(code_by_key)


def check_confidence_level(confidence_level: object) -> float:
    """Return `confidence_level` if it is strictly between 0 and 1."""
    return check_real(confidence_level, "confidence_level", 1e-9, 1 - 1e-9)


def name_system_arguments(systems: object) -> dict[str, object]:
    """Return the predictions in a dict of systems, by the names that error messages use."""
    if not isinstance(systems, Mapping) or not systems:
        raise TypeError(
            f"`systems` must be a dict of names to predictions, got {format_value(systems)}."
        )
    return {f"systems[{name!r}]": y_pred for name, y_pred in systems.items()}
