"""A similarity from any function of two labels."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import Array, Ints
from semantic_f1_core.similarity.expensive import ExpensiveSimilarity, encode_pair_keys
from semantic_f1_core.similarity.pairs import Pairs
from semantic_f1_score._checks import check_bool, check_integer, check_type, format_value
from semantic_f1_score._classified_vocabulary import ClassifiedVocabulary
from semantic_f1_score._records import check_record_label_list, get_original_label
from semantic_f1_score._types import LabelList
from semantic_f1_score._vocabulary import FunctionVocabulary, Vocabulary
from semantic_f1_score.similarity._fingerprint import UNNAMED_FUNCTION, compute_digest
from semantic_f1_score.similarity._function_calls import CachedFunction
from semantic_f1_score.similarity._pair_cache import CacheMapping, PersistentCache
from semantic_f1_score.similarity._similarity import (
    Similarity,
    SimilarityBackend,
    wrap_backend_as_similarity,
)


def from_function(
    f: Callable[[Any, Any], object],
    labels: LabelList | None = None,
    *,
    batched: bool = False,
    name: str | None = None,
    batch_size: int = 1024,
    progress: bool = False,
    class_key: Callable[[Any], Hashable] | None = None,
    max_workers: int = 1,
    cache: CacheMapping | None = None,
) -> Similarity:
    """Build a similarity from a function of two labels.

    `f` is called once for each distinct pair that can change the score. Equal labels have
    similarity 1 without a call. Results are cached, and remain cached if a later call raises.

    A label may be a record: a dict, a list, a struct, a dataclass or any nesting of these. Records
    are equal by value, and `f` receives them unchanged.

    Parameters
    ----------
    f : callable
        `f(true, predicted)` returns a number from 0 to 1. It need not be symmetric.
    labels : array-like of shape (n_labels,), default=None
        Labels of the task, in order, which the macro average covers. Other labels are scored
        too. With `class_key`, these are the classes.
    batched : bool, default=False
        Whether `f` takes a list of true labels and a list of predicted labels, and returns one
        number per pair.
    name : str, default=None
        Identifier of `f` in the fingerprint. With None, signatures say "unnamed function".
        Accumulators can be merged if they have the same `f` object or the same `name`.
    batch_size : int, default=1024
        Maximum number of pairs per call, if `batched` is True.
    progress : bool, default=False
        Whether to show a progress bar. Requires tqdm.
    class_key : callable, default=None
        Maps a label to its class, such as an entity to its type. Scores per label, their averages,
        `labels` and `label_weight` then refer to the classes. Matching is unchanged.
    max_workers : int, default=1
        Maximum number of concurrent calls. Above 1, `f` runs in threads and must be thread-safe.
    cache : mutable mapping, default=None
        Stores each result under a string key, so that another process need not call `f` again. A
        `shelve` or a `diskcache.Cache` keeps them on disk. Requires `name`.

    Returns
    -------
    similarity : Similarity
        Similarity that accepts any label.

    Raises
    ------
    TypeError
        If `f` or `class_key` is not callable, or `cache` is not a mutable mapping.
    ValueError
        If `cache` is given without `name`. During scoring, if `f` does not return one number
        from 0 to 1 per pair.

    Examples
    --------
    >>> S = sf.similarity.from_function(lambda true, predicted: 0.5 * (true[0] == predicted[0]))
    >>> sf.semantic_f1_score(["cat", "dog"], ["cow", "dog"], S)
    0.75
    """
    check_type(f, "f", Callable, "a function of two labels")
    pairs_per_call = None
    if check_bool(batched, "batched"):
        pairs_per_call = check_integer(batch_size, "batch_size")
    if class_key is not None:
        check_type(class_key, "class_key", Callable, "a function from a label to its class")
    name = None if name is None else str(name)
    function = CachedFunction(
        function=f,
        batch_size=pairs_per_call,
        max_workers=check_integer(max_workers, "max_workers"),
        progress=check_bool(progress, "progress"),
        persistent_cache=None if cache is None else _check_cache(cache, name),
    )
    classes = () if labels is None else check_record_label_list(labels)
    backend = FunctionBackend(
        vocabulary=FunctionVocabulary(classes, class_key=class_key),
        is_symmetric=False,
        function=function,
        name=name,
    )
    return wrap_backend_as_similarity(backend)


def _check_cache(cache: CacheMapping, name: str | None) -> PersistentCache:
    """Validate the `cache` argument, and return the part of it that belongs to `name`."""
    if not hasattr(cache, "get") or not hasattr(cache, "__setitem__"):
        raise TypeError(
            "`cache` must be a mutable mapping, such as `shelve.open(path)`, got "
            f"{format_value(cache)}."
        )
    if not name:
        raise ValueError(
            "`cache` requires `name`, which keeps the results of different functions apart. Pass "
            "a name that changes whenever `f` does, such as 'judge-v1'."
        )
    return PersistentCache(cache, name)


@frozen(eq=False, kw_only=True)
class FunctionBackend(SimilarityBackend):
    """A user's function compares any two labels.

    Attributes
    ----------
    function : CachedFunction
        The function, with a cache of its results.
    name : str or None
        Identifies the function in the fingerprint. Its `__name__` would not: lambdas, closures,
        partials and methods share theirs.
    """

    function: CachedFunction
    name: str | None

    @property
    def has_unnamed_function(self) -> bool:
        """Whether `name` is missing."""
        return self.name is None

    @property
    def description(self) -> str:
        """The function's name."""
        if self.name is None:
            return f", by an {UNNAMED_FUNCTION}"
        return f", by the function {self.name}"

    def compute_fingerprint(self) -> str:
        """Return a digest of the classes, the name, and whether there is a `class_key`."""
        kind = "function" if self.vocabulary.class_key is None else "function with class_key"
        return compute_digest(self.vocabulary, kind, self.name or "")

    def get_pair_similarities(self, vocabulary: Vocabulary) -> Pairs:
        """Return pairs that call the function on demand."""
        labels = vocabulary.labels
        label_array = np.fromiter(map(get_original_label, labels), object)
        label_ids = self.function.memory_cache.assign_label_ids(labels)
        pairs = _FunctionPairs(self.function, label_array, label_ids)
        return ExpensiveSimilarity(pairs, has_unit_diagonal=True)

    def get_class_indices(self, vocabulary: Vocabulary) -> Ints | None:
        """Return the class that `class_key` gave each label, if there is a `class_key`."""
        return vocabulary.class_indices if isinstance(vocabulary, ClassifiedVocabulary) else None

    def check_mergeable(self, other: SimilarityBackend) -> None:
        """Raise ValueError unless both have the same function, or were given the same name."""
        super().check_mergeable(other)
        if self.name is not None or not isinstance(other, FunctionBackend):
            return
        has_same_function = self.function.function == other.function.function
        if not has_same_function or self.vocabulary.class_key != other.vocabulary.class_key:
            raise ValueError(
                "Cannot merge accumulators whose similarities use different function objects "
                "without a name. If the functions are equivalent, pass the same `name=` to both "
                "`from_function` calls."
            )


@frozen(eq=False)
class _FunctionPairs:
    """Pairs that a `CachedFunction` computes.

    Attributes
    ----------
    function : CachedFunction
        The function, with a cache of its results.
    labels : ndarray of shape (n_labels,)
        Label at each index, with dtype object.
    label_ids : ndarray of shape (n_labels,)
        ID of each label in the cache.
    """

    function: CachedFunction
    labels: Array
    label_ids: Ints

    def compute_block(self, true: Ints, pred: Ints) -> Array:
        """Return the similarities, of shape (1, 1, n_pairs), for indices of shape (1, n_pairs).

        The enclosing `ExpensiveSimilarity` passes only distinct pairs in that shape.
        """
        is_different = true != pred
        values = np.ones(true.shape)
        true = true[is_different]
        pred = pred[is_different]
        pair_keys = encode_pair_keys(self.label_ids.take(true), self.label_ids.take(pred))
        values[is_different] = self.function.compute_similarities(
            pair_keys, self.labels.take(true), self.labels.take(pred)
        )
        return values[None]
