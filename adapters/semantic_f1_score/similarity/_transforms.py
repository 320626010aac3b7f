"""Transforms of a similarity. Each accepts any matrix that `Similarity` accepts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from attrs import evolve

from semantic_f1_core.similarity.ancestry import SharedAncestorSimilarity
from semantic_f1_core.similarity.derived import (
    MinMaxSimilarity,
    NoisySimilarity,
    ReindexedSimilarity,
    RescaledSimilarity,
    ThresholdedSimilarity,
    TransposedSimilarity,
    WeightedMeanSimilarity,
)
from semantic_f1_core.similarity.expensive import ExpensiveSimilarity
from semantic_f1_core.similarity.pairs import Identity, Pairs
from semantic_f1_score._checks import check_choice, check_real, check_rng
from semantic_f1_score._labels import check_label_list
from semantic_f1_score._types import LabelList, Seed
from semantic_f1_score._vocabulary import EncoderVocabulary, OpenVocabulary, Vocabulary
from semantic_f1_score.similarity._encoder import EncoderBackend
from semantic_f1_score.similarity._predefined import make_group_pairs, read_group_memberships
from semantic_f1_score.similarity._similarity import (
    NO_MATRIX,
    MatrixBackend,
    MatrixLike,
    Similarity,
    SimilarityBackend,
    get_backend,
    make_similarity,
    wrap_backend_as_similarity,
)
from semantic_f1_score.similarity._transformed import Transform, TransformedBackend


def subset(similarity: MatrixLike, labels: LabelList) -> Similarity:
    """Restrict a similarity to the selected labels.

    Parameters
    ----------
    similarity : Similarity or array-like of shape (n_labels, n_labels)
        A `Similarity`, or any matrix that it accepts.
    labels : array-like
        Labels to keep, in order. A similarity from an encoder or a function accepts any labels.

    Returns
    -------
    transformed : Similarity
        New similarity of `labels`, in their order.

    Raises
    ------
    ValueError
        If a label is duplicated or is not in `similarity`.

    Examples
    --------
    >>> S = sf.similarity.ordinal(["low", "medium", "high"])
    >>> sf.similarity.subset(S, ["medium", "low"]).to_numpy()
    array([[1. , 0.5],
           [0.5, 1. ]])
    """
    backend = _get_labeled_backend(similarity)
    selected = check_label_list(labels)
    if isinstance(backend, EncoderBackend) and backend.matrix is None:
        return make_similarity(backend.encoder.embed_labels(selected), Vocabulary(selected))

    if isinstance(backend.vocabulary, OpenVocabulary):
        indices, extended = backend.vocabulary.index_labels(selected, "labels")
        backend = evolve(backend, vocabulary=extended)
        vocabulary = Vocabulary(selected)
    else:
        closed = evolve(backend.vocabulary, allows_unknown=False)
        indices, _ = closed.index_labels(selected, "labels")
        classes = tuple(map(closed.get_label, indices.tolist()))
        vocabulary = Vocabulary(classes, allows_unknown=backend.vocabulary.allows_unknown)

    # These two keep their type, and so their faster kernel.
    if isinstance(backend, MatrixBackend) and isinstance(backend.pairs, Identity):
        return make_similarity(backend.pairs, vocabulary)
    if isinstance(backend, MatrixBackend) and isinstance(backend.pairs, SharedAncestorSimilarity):
        return make_similarity(backend.pairs.select_labels(indices), vocabulary)
    transform = Transform("Reindexed", ReindexedSimilarity, {"rows": indices, "columns": indices})
    return _apply_transform([backend], transform, vocabulary)


def symmetrize(
    similarity: MatrixLike, method: Literal["mean", "min", "max"] = "mean"
) -> Similarity:
    """Replace `S[a, b]` and `S[b, a]` with one value.

    Parameters
    ----------
    similarity : Similarity or array-like of shape (n_labels, n_labels)
        A `Similarity`, or any matrix that it accepts.
    method : {"mean", "min", "max"}, default="mean"
        Function that combines the two values.

    Returns
    -------
    transformed : Similarity
        New symmetric similarity.

    Raises
    ------
    ValueError
        If `method` is invalid, or `similarity` comes from `continuous`.

    Examples
    --------
    >>> sf.similarity.symmetrize([[1, 0.25], [0.75, 1]]).to_numpy()
    array([[1. , 0.5],
           [0.5, 1. ]])
    """
    check_choice(method, "method", ("mean", "min", "max"))
    if not isinstance(similarity, Similarity):
        similarity = Similarity(similarity, symmetric=False)
    if method == "mean":
        transform = Transform("_mean_of_both", _average_with_transpose)
    else:
        transform = Transform(
            "_bound_of_both", _min_or_max_with_transpose, {"use_maximum": method == "max"}
        )
    return _apply_transform([_get_labeled_backend(similarity)], transform, is_symmetric=True)


def rescale(similarity: MatrixLike, low: float, high: float = 1.0) -> Similarity:
    """Rescale the similarities between different labels linearly.

    This can remove a minimum credit that every pair of labels receives.

    Parameters
    ----------
    similarity : Similarity or array-like of shape (n_labels, n_labels)
        A `Similarity`, or any matrix that it accepts.
    low : float
        Value that maps to 0.
    high : float, default=1.0
        Value that maps to 1.

    Returns
    -------
    transformed : Similarity
        New similarity, clipped to [0, 1].

    Raises
    ------
    ValueError
        If `low` is outside [-1, 1] or is not less than `high`, or `high` is negative.

    Examples
    --------
    >>> S = sf.Similarity([[1, 0.6], [0.6, 1]], ["a", "b"])
    >>> round(sf.similarity.rescale(S, low=0.5)["a", "b"], 3)
    0.2
    """
    low = check_real(low, "low", -1, 1)
    high = check_real(high, "high", 0, 1e6)
    if low >= high:
        raise ValueError(f"`low` ({low:g}) must be below `high` ({high:g}).")
    transform = Transform("Rescaled", RescaledSimilarity, {"low": low, "high": high})
    return _apply_transform([_get_labeled_backend(similarity)], transform)


def cutoff(similarity: MatrixLike, below: float) -> Similarity:
    """Set the similarities between different labels to 0 below a threshold.

    Parameters
    ----------
    similarity : Similarity or array-like of shape (n_labels, n_labels)
        A `Similarity`, or any matrix that it accepts.
    below : float
        Lowest value that is kept.

    Returns
    -------
    transformed : Similarity
        New similarity.

    Raises
    ------
    ValueError
        If `below` is outside [0, 1].

    Examples
    --------
    >>> S = sf.similarity.ordinal(["low", "medium", "high"])
    >>> sf.similarity.cutoff(S, below=0.6)["low", "medium"]
    0.0
    """
    transform = Transform(
        "CutOff", ThresholdedSimilarity, {"threshold": check_real(below, "below", 0, 1)}
    )
    return _apply_transform([_get_labeled_backend(similarity)], transform)


def cap(similarity: MatrixLike, mapping: Mapping[Any, object], across: float = 0.0) -> Similarity:
    """Limit the similarity between labels that share no group.

    Parameters
    ----------
    similarity : Similarity or array-like of shape (n_labels, n_labels)
        A `Similarity`, or any matrix that it accepts.
    mapping : dict or Series
        Labels of each group, or group of each label. A label in no group shares a group with no
        other label.
    across : float, default=0.0
        Maximum similarity of two labels that share no group.

    Returns
    -------
    transformed : Similarity
        New similarity.

    Raises
    ------
    ValueError
        If `similarity` has no fixed list of labels, `mapping` contains none of them, or
        `across` is outside [0, 1].

    Examples
    --------
    >>> S = sf.similarity.ordinal(["low", "medium", "high"])
    >>> capped = sf.similarity.cap(S, {"elevated": ["medium", "high"]}, across=0.1)
    >>> capped["low", "medium"], capped["medium", "high"]
    (0.1, 0.5)
    """
    backend = _restrict_backend_to_classes(similarity)
    groups_by_label = read_group_memberships(mapping)
    upper_bound = make_group_pairs(groups_by_label, backend.vocabulary.classes, 1.0, across)
    return _apply_transform(
        [backend], Transform("Bounded", MinMaxSimilarity, {"second": upper_bound})
    )


def mix(similarity: MatrixLike, other: MatrixLike | None = None, weight: float = 0.5) -> Similarity:
    """Compute `(1 - weight) * similarity + weight * other`, aligned by label name.

    Parameters
    ----------
    similarity : Similarity or array-like of shape (n_labels, n_labels)
        A `Similarity`, or any matrix that it accepts.
    other : Similarity or array-like of shape (n_labels, n_labels), default=None
        Second similarity, with the same labels. None is the identity matrix.
    weight : float, default=0.5
        Weight of `other`, from 0 to 1.

    Returns
    -------
    transformed : Similarity
        New similarity.

    Raises
    ------
    ValueError
        If the two similarities have different labels, or `weight` is outside [0, 1].

    Examples
    --------
    >>> S = sf.similarity.ordinal(["low", "medium", "high"])
    >>> sf.similarity.mix(S, weight=0.5)["low", "medium"]
    0.25
    """
    first = _get_labeled_backend(similarity)
    second_weight = check_real(weight, "weight", 0, 1)
    if other is None:
        transform = Transform(
            "Mixed", WeightedMeanSimilarity, {"second_weight": second_weight, "second": Identity()}
        )
        return _apply_transform([first], transform)

    transform = Transform("Mixed", WeightedMeanSimilarity, {"second_weight": second_weight})
    second = _get_labeled_backend(other)
    vocabularies = [first.vocabulary, second.vocabulary]
    class_lists = {vocabulary.classes for vocabulary in vocabularies} - {()}
    are_open = all(isinstance(vocabulary, OpenVocabulary) for vocabulary in vocabularies)
    if are_open and len(class_lists) < 2:
        return _apply_transform(
            [first, second], transform, max(vocabularies, key=_get_vocabulary_priority)
        )

    first, second = _align_backend_labels(first, second)
    vocabulary = first.vocabulary if first.vocabulary.has_names else second.vocabulary
    return _apply_transform([first, second], transform, vocabulary)


def add_noise(similarity: MatrixLike, spread: float = 0.1, rng: Seed = 0) -> Similarity:
    """Add Gaussian noise to the similarities between different labels.

    Parameters
    ----------
    similarity : Similarity or array-like of shape (n_labels, n_labels)
        A `Similarity`, or any matrix that it accepts.
    spread : float, default=0.1
        Standard deviation of the noise.
    rng : int, numpy.random.Generator or None, default=0
        Seed or random number generator.

    Returns
    -------
    transformed : Similarity
        New similarity, clipped to [0, 1].

    Raises
    ------
    ValueError
        If `similarity` has no fixed list of labels, `spread` is negative, or `rng` is invalid.

    Examples
    --------
    >>> S = sf.similarity.ordinal(["low", "medium", "high"])
    >>> noisy = sf.similarity.add_noise(S, spread=0.1, rng=0)
    >>> round(noisy["low", "medium"], 2), noisy["low", "low"]
    (0.54, 1.0)
    """
    backend = _restrict_backend_to_classes(similarity)
    parameters = {
        "standard_deviation": check_real(spread, "spread", 0, 1e6),
        "seed": int(check_rng(rng).integers(2**63)),
        "symmetric": backend.is_symmetric,
    }
    return _apply_transform([backend], Transform("Noisy", NoisySimilarity, parameters))


def permute_rows(similarity: MatrixLike, rng: Seed = 0) -> Similarity:
    """Permute the rows of a similarity at random, as the paper's study A does.

    Each true label gets the row of a random label. The diagonal moves with the rows, so a
    perfect prediction no longer scores 1. To test a matrix, use `validate_similarity`.

    Parameters
    ----------
    similarity : Similarity or array-like of shape (n_labels, n_labels)
        A `Similarity`, or any matrix that it accepts.
    rng : int, numpy.random.Generator or None, default=0
        Seed or random number generator.

    Returns
    -------
    transformed : Similarity
        New asymmetric similarity.

    Raises
    ------
    ValueError
        If `similarity` has no fixed list of labels, or `rng` is invalid.

    Examples
    --------
    >>> S = sf.similarity.ordinal(["low", "medium", "high"])
    >>> sf.similarity.permute_rows(S, rng=0).to_numpy()
    array([[0. , 0.5, 1. ],
           [1. , 0.5, 0. ],
           [0.5, 1. , 0.5]])
    """
    backend = _restrict_backend_to_classes(similarity)
    columns = np.arange(backend.vocabulary.size)
    rows = check_rng(rng).permutation(columns)
    transform = Transform("Reindexed", ReindexedSimilarity, {"rows": rows, "columns": columns})
    return _apply_transform([backend], transform, is_symmetric=False)


def _average_with_transpose(pairs: Pairs) -> Pairs:
    """Return the mean of `pairs` and its transpose."""
    return WeightedMeanSimilarity(pairs, TransposedSimilarity(pairs), 0.5)


def _min_or_max_with_transpose(pairs: Pairs, use_maximum: bool) -> Pairs:
    """Return the minimum of `pairs` and its transpose or, with `use_maximum`, the maximum."""
    return MinMaxSimilarity(pairs, TransposedSimilarity(pairs), use_maximum)


def _get_vocabulary_priority(vocabulary: Vocabulary) -> tuple[bool, bool, bool]:
    """Prefer a vocabulary with a `class_key`, then with classes, then one that merges variants."""
    has_class_key = vocabulary.class_key is not None
    return has_class_key, bool(vocabulary.classes), isinstance(vocabulary, EncoderVocabulary)


def _get_labeled_backend(similarity: MatrixLike) -> SimilarityBackend:
    """Return the backend of a similarity that compares labels."""
    backend = get_backend(similarity)
    if not backend.vocabulary.classes and not isinstance(backend.vocabulary, OpenVocabulary):
        raise ValueError(
            "`similarity` must be a similarity with labels, got one that has none, such as "
            "`continuous()`. To adjust the similarity of vectors, pass `baseline` to `continuous`."
        )
    return backend


def _restrict_backend_to_classes(
    similarity: MatrixLike, fallback: SimilarityBackend = NO_MATRIX
) -> SimilarityBackend:
    """Restrict an encoder or a function to its classes, or else to those of `fallback`."""
    backend = _get_labeled_backend(similarity)
    if not isinstance(backend.vocabulary, OpenVocabulary):
        return backend
    classes = backend.vocabulary.classes or fallback.check_has_classes().classes
    return get_backend(subset(similarity, classes))


def _align_backend_labels(
    first: SimilarityBackend, second: SimilarityBackend
) -> tuple[SimilarityBackend, SimilarityBackend]:
    """Return both backends with fixed classes, in the order of the first if both have names."""
    closed_first = _restrict_backend_to_classes(wrap_backend_as_similarity(first), second)
    closed_second = _restrict_backend_to_classes(wrap_backend_as_similarity(second), first)
    first_vocabulary = closed_first.vocabulary
    second_vocabulary = closed_second.vocabulary
    if first_vocabulary.size != second_vocabulary.size:
        raise ValueError(
            f"`similarity` has {first_vocabulary.size} labels and `other` has "
            f"{second_vocabulary.size}. Give them the same labels with `subset`."
        )
    if first_vocabulary.has_names and second_vocabulary.has_names:
        closed_second = get_backend(
            subset(wrap_backend_as_similarity(closed_second), first_vocabulary.classes)
        )
    return closed_first, closed_second


def _apply_transform(
    sources: Sequence[SimilarityBackend],
    transform: Transform,
    vocabulary: Vocabulary | None = None,
    is_symmetric: bool | None = None,
) -> Similarity:
    """Transform fixed values now, and those of an encoder or a function in each call.

    By default the result has the first source's labels, and is symmetric if all sources are.
    """
    if vocabulary is None:
        vocabulary = sources[0].vocabulary
    if is_symmetric is None:
        is_symmetric = all(source.is_symmetric for source in sources)
    backend = TransformedBackend(
        vocabulary=vocabulary,
        is_symmetric=is_symmetric,
        sources=tuple(sources),
        transform=transform,
    )
    if isinstance(vocabulary, OpenVocabulary):
        return wrap_backend_as_similarity(backend)
    pairs = backend.get_pair_similarities(vocabulary)
    if isinstance(pairs, ExpensiveSimilarity):
        return wrap_backend_as_similarity(backend)
    return make_similarity(pairs, vocabulary, is_symmetric)
