"""`Similarity`, and the backend that it wraps. Each kind of similarity is a backend type."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeAlias

import numpy as np
from attrs import evolve, frozen

from semantic_f1_core.arrays import Floats, Ints, merge_near_ties
from semantic_f1_core.similarity.ancestry import SharedAncestorSimilarity
from semantic_f1_core.similarity.expensive import ExpensiveSimilarity
from semantic_f1_core.similarity.pairs import (
    Dense,
    ExtendedSimilarity,
    Identity,
    Pairs,
    compute_paired_similarities,
    compute_similarity_matrix,
)
from semantic_f1_score._checks import check_bool, check_choice
from semantic_f1_score._table import Table
from semantic_f1_score._types import LabelList, Shaped
from semantic_f1_score._vocabulary import NO_CLASSES, EncoderVocabulary, OpenVocabulary, Vocabulary
from semantic_f1_score.similarity._fingerprint import (
    MAX_DENSE_LABELS,
    UNNAMED_FUNCTION,
    compute_matrix_fingerprint,
)
from semantic_f1_score.similarity._matrix import check_similarity_matrix, read_square_matrix
from semantic_f1_score.similarity._tables import labeled_matrix_to_pandas, labeled_matrix_to_polars

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

# Up to this many labels, a computed similarity is stored as a table of at most 34 MB.
MAX_TABULATED_LABELS = 2_048
_MAX_SHOWN_LABELS = 8
# Processors round a product of vectors differently, even from one cell to the next.
_PRODUCT_ROUNDING = 2e-15


class Similarity:
    """Similarity of each true label (row) to each predicted label (column), from 0 to 1.

    Instances are validated once, immutable and thread-safe.

    Parameters
    ----------
    values : array-like, frame, dict, sparse matrix or Similarity
        Matrix of shape (n_labels, n_labels): an array, a pandas or polars frame, a nested dict,
        a scipy sparse matrix or a `Similarity`. Named rows and columns are aligned by name.
    labels : array-like of shape (n_labels,), default=None
        Label names for a matrix without names, or the label order for a matrix with names.
    symmetric : bool, default=True
        Whether to require symmetry. False allows `S[true, predicted] != S[predicted, true]`.
    unknown : {"error", "unrelated"}, default=None
        Handling of a label that is not in the matrix. `"error"` raises, and `"unrelated"`
        scores it as similar only to itself. None raises, unless `values` is a `Similarity` that
        accepts the label.

    Attributes
    ----------
    labels : tuple
        Labels, in matrix order.
    fingerprint : str
        Short digest of the labels and values.

    Raises
    ------
    TypeError
        If `values` is a function, an encoder or a file path.
    ValueError
        If the matrix is not square, has a value outside [0, 1] or an all-zero diagonal, is
        asymmetric while `symmetric` is True, or does not match `labels`.

    Examples
    --------
    >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
    >>> S["anger", "disgust"]
    0.7
    """

    __slots__ = ("_backend",)

    def __init__(
        self,
        values: MatrixLike,
        labels: LabelList | None = None,
        *,
        symmetric: bool = True,
        unknown: Literal["error", "unrelated"] | None = None,
    ) -> None:
        check_choice(unknown, "unknown", ("error", "unrelated", None))
        symmetric = check_bool(symmetric, "symmetric")
        backend: SimilarityBackend
        if not isinstance(values, Similarity):
            matrix, vocabulary = read_square_matrix(values, labels, "similarity")
            pairs = check_similarity_matrix(matrix, vocabulary.classes, symmetric)
            backend = MatrixBackend(vocabulary=vocabulary, pairs=pairs, is_symmetric=symmetric)
        elif labels is None:
            backend = values._backend
        else:
            raise ValueError(
                "`labels` cannot be given with a `Similarity`, which has its own. Reorder them "
                "with `similarity.subset`."
            )
        vocabulary = backend.vocabulary
        if (
            unknown is not None
            and vocabulary.classes
            and not isinstance(vocabulary, OpenVocabulary)
        ):
            vocabulary = evolve(vocabulary, allows_unknown=unknown == "unrelated")
            backend = evolve(backend, vocabulary=vocabulary)
        self._backend: SimilarityBackend = backend

    @property
    def labels(self) -> tuple[Hashable, ...]:
        """Labels, in matrix order."""
        return self._backend.vocabulary.classes

    @property
    def fingerprint(self) -> str:
        """Short digest of the labels and values, identical across machines and runs.

        It is "unnamed function" for `from_function` without `name`, and for transforms of that.
        """
        return self._backend.public_fingerprint

    def to_numpy(self) -> Floats:
        """Return the matrix as a new array.

        Returns
        -------
        matrix : ndarray of shape (n_labels, n_labels)
            Similarities, with rows and columns in the order of `labels`.

        Raises
        ------
        ValueError
            If there is no fixed list of labels, or there are too many for a dense matrix.

        Examples
        --------
        >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
        >>> S.to_numpy()
        array([[1. , 0.7],
               [0.7, 1. ]])
        """
        indices = np.arange(check_dense_label_limit(len(self.labels)))
        return compute_similarity_matrix(self._backend.get_class_similarities(), indices, indices)

    def to_pandas(self) -> pd.DataFrame:
        """Return the matrix as a pandas frame that `Similarity` accepts.

        Returns
        -------
        matrix : pandas.DataFrame of shape (n_labels, n_labels)
            Similarities, with the labels as index and columns.

        Raises
        ------
        ValueError
            If there is no fixed list of labels, or there are too many for a dense matrix.

        Examples
        --------
        >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
        >>> S.to_pandas()
                 anger  disgust
        anger      1.0      0.7
        disgust    0.7      1.0
        """
        return labeled_matrix_to_pandas(self.to_numpy(), self.labels)

    def to_polars(self) -> pl.DataFrame:
        """Return the matrix as a polars frame that `Similarity` accepts.

        Returns
        -------
        matrix : polars.DataFrame of shape (n_labels, n_labels + 1)
            Similarities, with the labels as strings in the first column and as column names.

        Raises
        ------
        ValueError
            If there is no fixed list of labels, or there are too many for a dense matrix.

        Examples
        --------
        >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
        >>> S.to_polars().rows()
        [('anger', 1.0, 0.7), ('disgust', 0.7, 1.0)]
        """
        return labeled_matrix_to_polars(self.to_numpy(), self.labels)

    def __getitem__(self, pair: tuple[Hashable, Hashable]) -> float:
        """Return the similarity of a pair of labels.

        Parameters
        ----------
        pair : tuple of (label, label)
            True label and predicted label.

        Returns
        -------
        similarity : float
            Value from 0 to 1.

        Raises
        ------
        TypeError
            If `pair` is not a tuple of two labels.
        ValueError
            If a label is unknown and this similarity does not accept unknown labels.

        Examples
        --------
        >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
        >>> S["disgust", "anger"]
        0.7
        """
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise TypeError("Index a `Similarity` with two labels: `S[true, predicted]`.")
        labels = self._backend.vocabulary.resolve_labels(pair, "similarity[...]")
        vocabulary = self._backend.vocabulary.add_labels(labels)
        true_index, pred_index = vocabulary.get_indices(labels)[:, None]
        pairs = self._backend.get_pair_similarities(vocabulary)
        return float(compute_paired_similarities(pairs, true_index, pred_index)[0])

    def __repr__(self) -> str:
        """Return a title and a preview of the matrix."""
        return str(self._make_preview())

    def _repr_html_(self) -> str:
        """Return the preview as HTML, for notebooks."""
        return self._make_preview()._repr_html_()

    def _make_preview(self) -> Table:
        """Return a title, and the values of the first few labels unless those are expensive."""
        backend = self._backend
        label_count = len(self.labels)
        title = f"Similarity of {backend.describe_labels()}{backend.description}"
        # Between these sizes the fingerprint takes seconds.
        is_slow = MAX_TABULATED_LABELS < label_count <= MAX_DENSE_LABELS
        if not is_slow and not backend.has_unnamed_function:
            title += f", fingerprint {self.fingerprint}"
        if not label_count or backend.vocabulary.class_key is not None:
            return Table([], title)
        pairs = backend.get_class_similarities()
        if isinstance(pairs, ExpensiveSimilarity):
            return Table([], title)

        labels = self.labels[:_MAX_SHOWN_LABELS]
        indices = np.arange(len(labels))
        columns = zip(
            map(str, labels),
            compute_similarity_matrix(pairs, indices, indices).T.tolist(),
            strict=True,
        )
        return Table([("", list(labels)), *columns], title, digits=2)


MatrixLike: TypeAlias = (
    Similarity | Shaped | Sequence[Sequence[float]] | Mapping[Any, Mapping[Any, float]]
)
"""A `Similarity`, or a matrix that it accepts."""


@frozen(eq=False, kw_only=True)
class SimilarityBackend(ABC):
    """One kind of similarity: the labels that it accepts, and how it compares them.

    The subclasses are `MatrixBackend`, `EncoderBackend`, `FunctionBackend`, `ContinuousBackend`
    and `TransformedBackend`.

    Attributes
    ----------
    vocabulary : Vocabulary
        The classes, and which other labels may occur.
    is_symmetric : bool
        Whether the similarity of (a, b) equals that of (b, a).
    is_implicit : bool
        Whether this is the identity that stands for an omitted `similarity`.
    """

    has_labels: ClassVar[bool] = True

    vocabulary: Vocabulary
    is_symmetric: bool = True
    is_implicit: bool = False

    @abstractmethod
    def get_pair_similarities(self, vocabulary: Vocabulary) -> Pairs:
        """Return the similarity between the labels of a call: classes and unknown labels."""

    @abstractmethod
    def compute_fingerprint(self) -> str:
        """Return a digest of the labels and the values. It must never change."""

    @cached_property
    def fingerprint(self) -> str:
        """The cached result of `compute_fingerprint`."""
        return self.compute_fingerprint()

    @property
    def has_unnamed_function(self) -> bool:
        """Whether the values come from a function that `fingerprint` does not identify."""
        return False

    @property
    def public_fingerprint(self) -> str:
        """`fingerprint`, unless other values could have the same one."""
        return UNNAMED_FUNCTION if self.has_unnamed_function else self.fingerprint

    @property
    def description(self) -> str:
        """Suffix of the printed title, with a leading comma."""
        return ""

    def describe_labels(self) -> str:
        """Return which labels the similarity accepts, for its printed title."""
        class_count = len(self.vocabulary.classes)
        if not class_count:
            return "any text" if isinstance(self.vocabulary, EncoderVocabulary) else "any labels"
        description = f"{class_count:,} labels"
        if class_count > _MAX_SHOWN_LABELS:
            description += f" (the first {_MAX_SHOWN_LABELS} shown)"
        if self.vocabulary.allows_unknown:
            description += " and any others"
        return description

    def get_class_indices(self, vocabulary: Vocabulary) -> Ints | None:
        """Return the label under which each label's credit is summed, or None for itself."""
        return None

    def get_class_similarities(self) -> Pairs:
        """Return the similarity between the classes."""
        return self.get_pair_similarities(self.check_has_classes())

    def remove_partial_credit(self) -> SimilarityBackend:
        """Return the identity over the same labels."""
        return MatrixBackend(
            vocabulary=self.vocabulary, pairs=Identity(), is_implicit=self.is_implicit
        )

    def check_has_classes(self) -> Vocabulary:
        """Return the vocabulary if it lists labels that the similarity compares."""
        if not self.vocabulary.classes or self.vocabulary.class_key is not None:
            raise ValueError(
                "This similarity has no fixed list of labels, so it has no matrix. Select labels "
                "with `similarity.subset(S, labels)`."
            )
        return self.vocabulary

    def check_has_labels(self, purpose: str) -> None:
        """Raise ValueError if the samples are vectors. `purpose` completes "labels to ..."."""
        if not self.has_labels:
            raise ValueError(
                f"Vectors with no names have no labels to {purpose}. Use average='samples' or "
                "'micro', or name them with `similarity.from_embeddings`."
            )

    def check_mergeable(self, other: SimilarityBackend) -> None:
        """Raise ValueError unless sums under both similarities can be added."""
        if self is not other and self.fingerprint != other.fingerprint:
            raise ValueError(
                "Cannot merge accumulators with different similarity matrices (fingerprints "
                f"{self.public_fingerprint} and {other.public_fingerprint}). Construct both with "
                "the same `similarity`."
            )


@frozen(eq=False, kw_only=True)
class MatrixBackend(SimilarityBackend):
    """Fixed similarities between the classes. An unknown label is similar only to itself."""

    pairs: Pairs

    def get_pair_similarities(self, vocabulary: Vocabulary) -> Pairs:
        """Return the matrix, extended by the identity if there are unknown labels."""
        if not vocabulary.unknown_labels or isinstance(self.pairs, Identity):
            return self.pairs
        return ExtendedSimilarity(self.pairs, len(vocabulary.classes))

    def compute_fingerprint(self) -> str:
        """Return a digest of the classes and the values."""
        return compute_matrix_fingerprint(self.vocabulary, self.pairs)


NO_MATRIX = MatrixBackend(vocabulary=NO_CLASSES, pairs=Identity(), is_implicit=True)


def get_backend(similarity: MatrixLike | None) -> SimilarityBackend:
    """Validate a `similarity` argument and return its backend."""
    if similarity is None:
        return NO_MATRIX
    if not isinstance(similarity, Similarity):
        similarity = Similarity(similarity)
    return similarity._backend


def wrap_backend_as_similarity(backend: SimilarityBackend) -> Similarity:
    """Return the public object for `backend`."""
    similarity = object.__new__(Similarity)
    similarity._backend = backend
    return similarity


def make_similarity(pairs: Pairs, vocabulary: Vocabulary, is_symmetric: bool = True) -> Similarity:
    """Return a `Similarity` of fixed pairs that need no validation."""
    pairs = precompute_small_similarity_table(pairs, len(vocabulary.classes))
    return wrap_backend_as_similarity(
        MatrixBackend(vocabulary=vocabulary, pairs=pairs, is_symmetric=is_symmetric)
    )


def precompute_small_similarity_table(pairs: Pairs, label_count: int) -> Pairs:
    """Return the same similarities as a table, if that is small and so faster to look up."""
    if not 0 < label_count <= MAX_TABULATED_LABELS or isinstance(pairs, Dense | Identity):
        return pairs
    values = compute_similarity_matrix(pairs, np.arange(label_count), np.arange(label_count))
    if isinstance(pairs, SharedAncestorSimilarity):
        return evolve(pairs, dense_matrix=Dense(values))
    return Dense(merge_near_ties(values, _PRODUCT_ROUNDING))


def check_dense_label_limit(label_count: int) -> int:
    """Return `label_count` if a dense matrix of that many labels is within the limit."""
    if label_count > MAX_DENSE_LABELS:
        raise ValueError(
            f"A dense table of {label_count:,} labels would take {8e-9 * label_count**2:,.1f} GB; "
            f"the limit is {MAX_DENSE_LABELS:,} labels. Scoring needs no such table: "
            "`similarity.hierarchy`, `from_embeddings` and a scipy sparse matrix compute only the "
            "pairs that occur. To inspect some labels, use `similarity.subset(S, labels)`."
        )
    return label_count
