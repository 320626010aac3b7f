"""The score of one sample, with the label pairs that it came from."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Literal, NamedTuple, TypeAlias, TypedDict, overload

import numpy as np

from semantic_f1_core.batch import Matching
from semantic_f1_core.matching.credits import Credits
from semantic_f1_core.matching.match_indices import Matches
from semantic_f1_core.scoring.metrics import F1, PRECISION, RECALL, Counting
from semantic_f1_core.sets import LabelSets
from semantic_f1_core.similarity.vectors import EmbeddingSimilarity
from semantic_f1_score._checks import UNSET, Unset, resolve_alias
from semantic_f1_score._options import check_options
from semantic_f1_score._pipeline import LabeledBatch, read_dataset
from semantic_f1_score._records import get_original_label, to_hashable_label
from semantic_f1_score._results import apply_zero_division, compute_sample_scores
from semantic_f1_score._types import IdFunction, LabelList, LabelWeight, ZeroDivision
from semantic_f1_score._vocabulary import Vocabulary
from semantic_f1_score.inputs.base import LabelsLike, map_wrapped_data
from semantic_f1_score.similarity._similarity import MatrixLike, SimilarityBackend

Row: TypeAlias = LabelsLike | Hashable
LabelPairs: TypeAlias = list[tuple[Hashable, Hashable]]


class Pointwise(NamedTuple):
    """F1 score and matched label pairs of one sample.

    Attributes
    ----------
    f1 : float
        F1 score.
    forward_pairs : list of tuple
        Each predicted label with its best-matching true label.
    reverse_pairs : list of tuple
        Each true label with its best-matching predicted label.
    """

    f1: float
    forward_pairs: LabelPairs
    reverse_pairs: LabelPairs


class Components(TypedDict):
    """Dict of the fields of `Pointwise`, plus precision and recall.

    Attributes
    ----------
    f1 : float
        F1 score.
    precision : float
        Precision.
    recall : float
        Recall.
    forward_pairs : list of tuple
        Each predicted label with its best-matching true label.
    reverse_pairs : list of tuple
        Each true label with its best-matching predicted label.
    """

    f1: float
    precision: float
    recall: float
    forward_pairs: LabelPairs
    reverse_pairs: LabelPairs


@overload
def pointwise_semantic_f1_score(
    pred: Row | Unset = UNSET,
    true: Row | Unset = UNSET,
    similarity: MatrixLike | Unset | None = UNSET,
    num_to_str_fn: IdFunction | None = None,
    return_components: Literal[False] = False,
    *,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
    pred_set: Row | Unset = UNSET,
    true_set: Row | Unset = UNSET,
    correlation_matrix: MatrixLike | Unset | None = UNSET,
) -> Pointwise: ...
@overload
def pointwise_semantic_f1_score(
    pred: Row | Unset,
    true: Row | Unset,
    similarity: MatrixLike | Unset | None,
    num_to_str_fn: IdFunction | None,
    return_components: Literal[True],
    *,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
    pred_set: Row | Unset = UNSET,
    true_set: Row | Unset = UNSET,
    correlation_matrix: MatrixLike | Unset | None = UNSET,
) -> Components: ...
@overload
def pointwise_semantic_f1_score(
    pred: Row | Unset = UNSET,
    true: Row | Unset = UNSET,
    similarity: MatrixLike | Unset | None = UNSET,
    num_to_str_fn: IdFunction | None = None,
    *,
    return_components: Literal[True],
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
    pred_set: Row | Unset = UNSET,
    true_set: Row | Unset = UNSET,
    correlation_matrix: MatrixLike | Unset | None = UNSET,
) -> Components: ...
@overload
def pointwise_semantic_f1_score(
    pred: Row | Unset = UNSET,
    true: Row | Unset = UNSET,
    similarity: MatrixLike | Unset | None = UNSET,
    num_to_str_fn: IdFunction | None = None,
    return_components: bool = False,
    *,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
    pred_set: Row | Unset = UNSET,
    true_set: Row | Unset = UNSET,
    correlation_matrix: MatrixLike | Unset | None = UNSET,
) -> Pointwise | Components: ...
def pointwise_semantic_f1_score(
    pred: Row | Unset = UNSET,
    true: Row | Unset = UNSET,
    similarity: MatrixLike | Unset | None = UNSET,
    num_to_str_fn: IdFunction | None = None,
    return_components: bool = False,
    *,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
    pred_set: Row | Unset = UNSET,
    true_set: Row | Unset = UNSET,
    correlation_matrix: MatrixLike | Unset | None = UNSET,
) -> Pointwise | Components:
    """Compute the F1 score and best matches of one sample.

    **The prediction is the first argument**, as in the reference package.

    Parameters
    ----------
    pred : collection, hashable or Form
        Predicted labels of the sample: a collection of labels, one label, or a one-hot row of shape
        (n_labels,). Required unless `pred_set` is passed.
    true : collection, hashable or Form
        True labels of the sample, in any format that `pred` accepts. Required unless `true_set` is
        passed.
    similarity : Similarity, array-like of shape (n_labels, n_labels) or None, default=None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
    num_to_str_fn : callable, default=None
        Function that maps the list of IDs of one sample to its labels.
    return_components : bool, default=False
        Whether to return precision and recall too.
    labels : array-like, default=None
        Labels whose credits count, in output order. Matching still uses all labels of a sample.
    label_weight : dict, Series or callable, default=None
        Finite, non-negative weight of each label that occurs. Matching ignores the weights.
    pos_label : hashable, default=1
        Unused, because one sample has no `"binary"` average. A value other than 1 warns.
    zero_division : {"warn", 0.0, 1.0, np.nan}, default="warn"
        Value of an undefined score (0 / 0). `"warn"` gives 0 and a warning.
    counting : {"paper", "two-sided"}, default="paper"
        `"paper"` attributes partial credit to the predicted label. `"two-sided"` computes recall
        from the credit of the true labels.
    matching : {"best", "one-to-one"}, default="best"
        `"best"` gives each label the credit of its most similar label. `"one-to-one"` pairs the
        labels of a sample, and unpaired labels score 0.
    pred_set : collection, hashable or Form, optional
        Alias of `pred`, as the reference package names it.
    true_set : collection, hashable or Form, optional
        Alias of `true`, as the reference package names it.
    correlation_matrix : Similarity, array-like of shape (n_labels, n_labels) or None, optional
        Alias of `similarity`, as the reference package names it.

    Returns
    -------
    result : Pointwise or dict
        Named tuple of `f1`, `forward_pairs` (each predicted label with its best true label) and
        `reverse_pairs` (each true label with its best predicted label). If `return_components` is
        True, a dict of those fields, `precision` and `recall`.

    Raises
    ------
    ValueError
        If `pred` or `true` has an invalid format, or if a parameter has an invalid value.
    TypeError
        If a parameter and its alias are both passed, or if `pred` or `true` is missing.

    Examples
    --------
    >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
    >>> result = sf.pointwise_semantic_f1_score(["anger"], ["anger", "disgust"], S)
    >>> round(result.f1, 3)
    0.919
    >>> result.reverse_pairs
    [('anger', 'anger'), ('disgust', 'anger')]
    """
    pred = resolve_alias("pred", pred, "pred_set", pred_set)
    true = resolve_alias("true", true, "true_set", true_set)
    similarity = resolve_alias(
        "similarity", similarity, "correlation_matrix", correlation_matrix, default=None
    )
    options = check_options(
        similarity,
        (PRECISION, RECALL, F1) if return_components else (F1,),
        labels=labels,
        label_weight=label_weight,
        pos_label=pos_label,
        zero_division=zero_division,
        counting=counting,
        matching=matching,
    )
    batch = read_sample(true, pred, options.backend, num_to_str_fn)
    pred_matches, true_matches = batch.find_matches(options.matching)
    credits = Credits.from_entry_credits(
        batch.true, batch.pred, true_matches.credit, pred_matches.credit
    )
    scores = apply_zero_division(compute_sample_scores(batch, options, credits), options)
    *components, f1 = scores[:, 0].tolist()
    forward_pairs = _list_label_pairs(batch, pred_matches, pred)
    reverse_pairs = _list_label_pairs(batch, true_matches, true)
    if not return_components:
        return Pointwise(f1, forward_pairs, reverse_pairs)
    precision, recall = components
    return Components(
        f1=f1,
        precision=precision,
        recall=recall,
        forward_pairs=forward_pairs,
        reverse_pairs=reverse_pairs,
    )


def read_sample(
    true: Row, pred: Row, backend: SimilarityBackend, id_function: IdFunction | None = None
) -> LabeledBatch:
    """Read one sample as a batch."""
    vocabulary = backend.vocabulary
    true_sets = _encode_class_names(true, vocabulary)
    pred_sets = _encode_class_names(pred, vocabulary)
    if true_sets is not None and pred_sets is not None and id_function is None:
        return LabeledBatch(
            true=true_sets,
            pred=pred_sets,
            pairs=backend.get_pair_similarities(vocabulary),
            vocabulary=vocabulary,
            class_indices=backend.get_class_indices(vocabulary),
        )

    arguments = {
        "true": map_wrapped_data(true, lambda sample: [sample]),
        "pred": map_wrapped_data(pred, lambda sample: [sample]),
    }
    (batch,) = read_dataset(arguments, backend, id_function=id_function).encode_systems()
    return batch


def get_batch_label(batch: LabeledBatch, index: int) -> Hashable:
    """Return the label at `index`. A vector without a name is returned as a tuple."""
    if not batch.vocabulary.size and isinstance(batch.pairs, EmbeddingSimilarity):
        return tuple(batch.pairs.vectors[index].tolist())
    return batch.vocabulary.get_label(index)


def _encode_class_names(sample: object, vocabulary: Vocabulary) -> LabelSets | None:
    """Encode a collection of distinct class names, or return None for any other sample.

    Such a sample passes every check of `read_dataset`, whose fixed cost is most of a call.
    """
    if not vocabulary.classes or not isinstance(sample, list | tuple | set):
        return None
    class_index = vocabulary.class_index
    if class_index.has_integers or not all(type(label) is str for label in sample):
        return None
    indices = {class_index.exact.get(label, -1) for label in sample}
    if -1 in indices or len(indices) < len(sample):
        return None
    return LabelSets(np.array([0, len(indices)]), np.array(sorted(indices), np.intp))


def _list_label_pairs(batch: LabeledBatch, matches: Matches, sample: object) -> LabelPairs:
    """Return each label with its match: in the order of a list or tuple, or else of the matrix."""
    match_by_label = {}
    for index, match_index in zip(matches.label.tolist(), matches.partner.tolist(), strict=True):
        if match_index >= 0:
            match_by_label[get_batch_label(batch, index)] = get_batch_label(batch, match_index)
    if len(match_by_label) > 1 and isinstance(sample, list | tuple):
        labels = [label for label in map(to_hashable_label, sample) if label in match_by_label]
        match_by_label = {label: match_by_label[label] for label in labels} | match_by_label
    return [
        (get_original_label(label), get_original_label(match))
        for label, match in match_by_label.items()
    ]
