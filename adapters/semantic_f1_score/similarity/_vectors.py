"""Similarities from vectors, distances and text encoders."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np

from semantic_f1_core.arrays import Array
from semantic_f1_core.similarity.calibration import estimate_bandwidth
from semantic_f1_core.similarity.vectors import (
    DECAY_CUTOFF_DISTANCES,
    CosineKernel,
    Decay,
    DistanceKernel,
    EmbeddingSimilarity,
    Kernel,
    compute_euclidean_distances,
    rescale_to_unit_interval,
)
from semantic_f1_score._checks import (
    check_choice,
    check_integer,
    check_real,
    check_type,
    format_value,
    to_float_array,
    to_list,
)
from semantic_f1_score._containers.convert import convert_container
from semantic_f1_score._containers.table import Container, DenseTable
from semantic_f1_score._labels import check_label_list
from semantic_f1_score._libraries import is_frame, is_library_instance
from semantic_f1_score._types import LabelList, Rows
from semantic_f1_score._vocabulary import EncoderVocabulary, Vocabulary
from semantic_f1_score.inputs.embeddings import check_vectors_comparable
from semantic_f1_score.inputs.scores import ID_COLUMN_NAME
from semantic_f1_score.similarity._continuous import ContinuousBackend
from semantic_f1_score.similarity._encoder import TEXT_BASELINE, CachedEncoder, EncoderBackend
from semantic_f1_score.similarity._matrix import (
    ROUNDING_TOLERANCE,
    check_similarity_matrix,
    read_square_matrix,
)
from semantic_f1_score.similarity._scale import Scale, get_scale_baseline
from semantic_f1_score.similarity._similarity import (
    MatrixLike,
    Similarity,
    get_backend,
    make_similarity,
    wrap_backend_as_similarity,
)
from semantic_f1_score.similarity._transforms import subset

KernelName: TypeAlias = Literal["cosine"] | Decay

_KERNELS = ("cosine", *DECAY_CUTOFF_DISTANCES)
# The default bandwidth is estimated from at most this many labels, because the cost is quadratic.
_MAX_BANDWIDTH_LABELS = 1_000
# Only this many rows of a frame are inspected for a column of IDs.
_MAX_INSPECTED_ROWS = 1_000
# The cosine kernel divides by `1 - baseline`.
_MAX_BASELINE = 0.999999
# Within these limits the square of a bandwidth neither underflows nor overflows.
_MIN_BANDWIDTH = 1e-150
_MAX_BANDWIDTH = 1e150


def from_embeddings(
    vectors: Rows,
    labels: LabelList | None = None,
    *,
    kernel: KernelName = "cosine",
    scale: Scale | None = None,
    baseline: float | None = None,
    bandwidth: float | None = None,
) -> Similarity:
    """Build a similarity from one vector per label.

    With many labels, only the pairs that occur are computed.

    Parameters
    ----------
    vectors : array-like of shape (n_labels, n_dimensions), dict or frame
        An array with one row per label, a dict by label, or a frame with the labels in its
        index or its first column.
    labels : array-like of shape (n_labels,), default=None
        Names of the rows. For a dict or a frame, the labels to select.
    kernel : {"cosine", "linear", "gaussian", "exponential", "inverse"}, default="cosine"
        Cosine similarity, or a function of `x = distance / bandwidth`: `"linear"` is
        `max(1 - x, 0)`, `"gaussian"` is `exp(-x**2 / 2)`, `"exponential"` is `exp(-x)` and
        `"inverse"` is `1 / (1 + x)`.
    scale : {"clip", "shift"}, default=None
        Mapping of a cosine `x` to [0, 1]: `"clip"` is `max(x, 0)`, and `"shift"` is the paper's
        `(1 + x) / 2`. None uses `baseline`.
    baseline : float, default=None
        Cosine `b` that maps to 0, by `(x - b) / (1 - b)`. If neither this nor `scale` is set,
        it is `TEXT_BASELINE`, because text embeddings of unrelated words have cosines well
        above 0.
    bandwidth : float, default=None
        Unit of distance for the distance kernels. None selects it so that the median pair has a
        similarity of at most 0.05.

    Returns
    -------
    similarity : Similarity
        Similarity of the labels, in their order.

    Raises
    ------
    ValueError
        If `vectors` has the wrong shape, lacks a label or has a non-finite value, a vector is
        zero with the cosine kernel, or `scale`, `baseline` or `bandwidth` does not apply to
        `kernel`.

    Examples
    --------
    >>> S = sf.similarity.from_embeddings([[1, 0], [3, 4]], ["a", "b"], scale="clip")
    >>> round(S["a", "b"], 3)
    0.6
    """
    classes = None if labels is None else check_label_list(labels)
    array, classes = _read_label_vectors(vectors, classes)
    if array.ndim != 2 or not array.size or (classes and len(classes) != len(array)):
        expected_rows = len(classes) if classes else "n_labels"
        raise ValueError(
            f"`vectors` must have shape ({expected_rows}, n_dimensions), with one non-empty vector "
            f"per label, got {array.shape}."
        )
    vocabulary = Vocabulary(classes or tuple(range(len(array))), has_names=classes is not None)

    def sample_distances() -> Array:
        """Return the pairwise distances of evenly spaced rows of `array`."""
        step = len(array) // _MAX_BANDWIDTH_LABELS + 1
        sampled_vectors = array[None, ::step].astype(np.float64)
        distance_matrix: Array = compute_euclidean_distances(sampled_vectors, sampled_vectors)[0]
        return distance_matrix

    # The vectors are validated before a bandwidth is estimated from them.
    check_choice(kernel, "kernel", _KERNELS)
    validation_kernel = CosineKernel() if kernel == "cosine" else DistanceKernel("linear", 1.0)
    check_vectors_comparable(
        array,
        validation_kernel,
        lambda index: f"`vectors`, label {format_value(vocabulary.classes[index])},",
    )
    vector_kernel = _make_kernel(kernel, scale, baseline, bandwidth, sample_distances)
    return make_similarity(EmbeddingSimilarity(array, vector_kernel), vocabulary)


def from_distances(
    distances: MatrixLike,
    labels: LabelList | None = None,
    *,
    kernel: KernelName = "linear",
    scale: Scale | None = None,
    baseline: float | None = None,
    bandwidth: float | None = None,
) -> Similarity:
    """Build a similarity from a matrix of distances.

    `kernel="cosine"` interprets the distances as `1 - cosine`.

    Parameters
    ----------
    distances : array-like, frame or dict of shape (n_labels, n_labels)
        Symmetric distance matrix, in any dense container that `Similarity` accepts.
    labels : array-like of shape (n_labels,), default=None
        Label names for a matrix without names, or the label order for a matrix with names.
    kernel : {"cosine", "linear", "gaussian", "exponential", "inverse"}, default="linear"
        Cosine similarity, or a function of `x = distance / bandwidth`: `"linear"` is
        `max(1 - x, 0)`, `"gaussian"` is `exp(-x**2 / 2)`, `"exponential"` is `exp(-x)` and
        `"inverse"` is `1 / (1 + x)`.
    scale : {"clip", "shift"}, default=None
        Mapping of a cosine `x` to [0, 1]: `"clip"` is `max(x, 0)`, and `"shift"` is the paper's
        `(1 + x) / 2`. None uses `baseline`.
    baseline : float, default=None
        Cosine `b` that maps to 0, by `(x - b) / (1 - b)`. If neither this nor `scale` is set,
        it is `TEXT_BASELINE`, because text embeddings of unrelated words have cosines well
        above 0.
    bandwidth : float, default=None
        Unit of distance for the distance kernels. None selects it so that the median pair has a
        similarity of at most 0.05.

    Returns
    -------
    similarity : Similarity
        Similarity of the labels, in their order.

    Raises
    ------
    TypeError
        If `distances` is sparse.
    ValueError
        If `distances` is asymmetric, has a negative or missing value or a nonzero diagonal, or
        `scale`, `baseline` or `bandwidth` does not apply to `kernel`.

    Examples
    --------
    >>> S = sf.similarity.from_distances([[0, 1], [1, 0]], ["a", "b"], bandwidth=4)
    >>> S["a", "b"]
    0.75
    """
    matrix, vocabulary = read_square_matrix(distances, labels, "distances")
    if not isinstance(matrix, np.ndarray):
        raise TypeError(
            "`distances` must be dense, got a sparse matrix, in which a missing entry would mean "
            "identical labels. Pass a dense array with a distance for every pair."
        )
    _check_distance_values(matrix, vocabulary.classes)
    np.fill_diagonal(matrix, 0.0)

    step = len(matrix) // _MAX_BANDWIDTH_LABELS + 1
    vector_kernel = _make_kernel(kernel, scale, baseline, bandwidth, lambda: matrix[::step, ::step])
    if isinstance(vector_kernel, CosineKernel):
        values = rescale_to_unit_interval(1 - matrix, vector_kernel.baseline)
    else:
        values = vector_kernel.convert_distances(np.maximum(matrix, 0))
    pairs = check_similarity_matrix(values, vocabulary.classes, symmetric=True)
    return make_similarity(pairs, vocabulary)


class TextEncoderModel(Protocol):
    """A model with an `encode` method, such as a `SentenceTransformer`."""

    def encode(self, texts: list[str], /) -> Any:
        """Return one vector per text."""


def from_encoder(
    encode: Callable[[list[str]], Any] | TextEncoderModel,
    labels: LabelList | None = None,
    *,
    matrix: MatrixLike | None = None,
    kernel: KernelName = "cosine",
    scale: Scale | None = None,
    baseline: float | None = None,
    bandwidth: float | None = None,
    batch_size: int = 1024,
    name: str | None = None,
) -> Similarity:
    """Build a similarity of arbitrary strings from a text encoder.

    Each distinct string is encoded once, when it first occurs.

    Parameters
    ----------
    encode : callable or model
        Function that maps a list of strings to one vector per string, or a model that has such
        an `encode` method.
    labels : array-like of shape (n_labels,), default=None
        Labels of the task. Any other text is scored by its own vector and attributed to the
        nearest of these labels, so the macro average covers only them. If None, it covers every
        text.
    matrix : Similarity or array-like of shape (n_labels, n_labels), default=None
        Similarities between the labels of the task, which are the labels of `matrix` unless
        `labels` selects a subset. The encoder then scores only the pairs that include another
        text.
    kernel : {"cosine", "linear", "gaussian", "exponential", "inverse"}, default="cosine"
        Cosine similarity, or a function of `x = distance / bandwidth`: `"linear"` is
        `max(1 - x, 0)`, `"gaussian"` is `exp(-x**2 / 2)`, `"exponential"` is `exp(-x)` and
        `"inverse"` is `1 / (1 + x)`.
    scale : {"clip", "shift"}, default=None
        Mapping of a cosine `x` to [0, 1]: `"clip"` is `max(x, 0)`, and `"shift"` is the paper's
        `(1 + x) / 2`. None uses `baseline`.
    baseline : float, default=None
        Cosine `b` that maps to 0, by `(x - b) / (1 - b)`. If neither this nor `scale` is set,
        it is `TEXT_BASELINE`, because text embeddings of unrelated words have cosines well
        above 0. That default is increased for an encoder that gives higher cosines to a fixed
        list of unrelated words.
    bandwidth : float, default=None
        Unit of distance. Required for the distance kernels, because the distances are not known
        in advance.
    batch_size : int, default=1024
        Maximum number of strings per call of `encode`.
    name : str, default=None
        Identifier that is included in the fingerprint, in addition to the output of the
        encoder.

    Returns
    -------
    similarity : Similarity
        Similarity that accepts any text.

    Raises
    ------
    TypeError
        If `encode` is not callable and has no `encode` method or, during scoring, if a label is
        not a string.
    ValueError
        If `scale`, `baseline` or `bandwidth` does not apply to `kernel`, a required `bandwidth`
        is missing or, during scoring, `encode` does not return one valid vector per string.

    Examples
    --------
    >>> vectors = {"cat": [1, 0], "kitten": [4, 3]}
    >>> def encode(texts):
    ...     return [vectors[text] for text in texts]
    >>> S = sf.similarity.from_encoder(encode, scale="clip")
    >>> round(S["cat", "kitten"], 3)
    0.8
    """
    function: Any = encode if isinstance(encode, str) else getattr(encode, "encode", encode)
    check_type(function, "encode", Callable, "a function or a model with an `encode` method")
    vector_kernel = _make_kernel(kernel, scale, baseline, bandwidth, None)
    is_default_kernel = kernel == "cosine" and scale is None and baseline is None
    encoder = CachedEncoder(
        function,
        None if is_default_kernel else vector_kernel,
        check_integer(batch_size, "batch_size"),
        str(name or ""),
    )
    classes = () if labels is None else check_label_list(labels)
    if matrix is None:
        backend = EncoderBackend(
            vocabulary=EncoderVocabulary(classes), encoder=encoder, matrix=None
        )
        return wrap_backend_as_similarity(backend)

    full_matrix = get_backend(matrix)
    class_matrix = wrap_backend_as_similarity(full_matrix)
    if not full_matrix.vocabulary.has_names:
        values = class_matrix.to_numpy()
        class_matrix = Similarity(values, classes or None, symmetric=full_matrix.is_symmetric)
    class_matrix = subset(class_matrix, classes or class_matrix.labels)
    is_taxonomy = full_matrix.vocabulary.is_taxonomy and not classes
    backend = EncoderBackend(
        vocabulary=EncoderVocabulary(class_matrix.labels, is_taxonomy=is_taxonomy),
        is_symmetric=get_backend(class_matrix).is_symmetric,
        encoder=encoder,
        matrix=get_backend(class_matrix),
    )
    return wrap_backend_as_similarity(backend)


def continuous(
    *,
    kernel: KernelName = "cosine",
    scale: Scale | None = None,
    baseline: float | None = None,
    bandwidth: float | None = None,
) -> Similarity:
    """Build a similarity for samples that are sets of unnamed vectors.

    Parameters
    ----------
    kernel : {"cosine", "linear", "gaussian", "exponential", "inverse"}, default="cosine"
        Cosine similarity, or a function of `x = distance / bandwidth`: `"linear"` is
        `max(1 - x, 0)`, `"gaussian"` is `exp(-x**2 / 2)`, `"exponential"` is `exp(-x)` and
        `"inverse"` is `1 / (1 + x)`.
    scale : {"clip", "shift"}, default=None
        Mapping of a cosine `x` to [0, 1]: `"clip"` is `max(x, 0)`, and `"shift"` is the paper's
        `(1 + x) / 2`. None uses `baseline`.
    baseline : float, default=None
        Cosine `b` that maps to 0, by `(x - b) / (1 - b)`. If neither this nor `scale` is set,
        it is `TEXT_BASELINE`, because text embeddings of unrelated words have cosines well
        above 0.
    bandwidth : float, default=None
        Unit of distance. Required for the distance kernels, because the distances are not known
        in advance.

    Returns
    -------
    similarity : Similarity
        Similarity with no labels, for the `"samples"` and `"micro"` averages.

    Raises
    ------
    ValueError
        If `scale`, `baseline` or `bandwidth` does not apply to `kernel`, or a required
        `bandwidth` is missing.

    Examples
    --------
    >>> S = sf.similarity.continuous(scale="clip")
    >>> round(sf.semantic_f1_score([[[1, 0]]], [[[3, 4]]], S, average="micro"), 3)
    0.6
    """
    vector_kernel = _make_kernel(kernel, scale, baseline, bandwidth, None)
    return wrap_backend_as_similarity(
        ContinuousBackend(vocabulary=Vocabulary(), kernel=vector_kernel)
    )


def _check_distance_values(matrix: Array, labels: tuple[Hashable, ...]) -> None:
    """Raise ValueError for a negative or missing distance, or for a nonzero diagonal."""
    if not (matrix >= -ROUNDING_TOLERANCE).all():
        row, column = np.argwhere(~(matrix >= -ROUNDING_TOLERANCE))[0]
        raise ValueError(
            f"`distances[{format_value(labels[row])}, {format_value(labels[column])}]` is negative "
            f"or missing: got {matrix[row, column]:.9g}. Expected a distance of 0 or more."
        )
    diagonal = matrix.diagonal()
    max_finite_distance = matrix.max(where=np.isfinite(matrix), initial=0)
    if diagonal.max() > ROUNDING_TOLERANCE * max(1, max_finite_distance):
        label = format_value(labels[diagonal.argmax()])
        raise ValueError(
            f"`distances[{label}, {label}]` must be 0, got {diagonal.max():.9g}. If the values are "
            "similarities already, pass them to `Similarity`."
        )


def _read_label_vectors(
    vectors: Any, labels: tuple[Hashable, ...] | None
) -> tuple[Array, tuple[Hashable, ...] | None]:
    """Return `vectors` as a new array, and the label of each row, or None if there are none."""
    if is_frame(vectors):
        vectors = _read_frame_vectors(vectors, labels)
    if isinstance(vectors, Mapping):
        labels = labels or check_label_list(list(vectors), "vectors")
        missing_labels = [label for label in labels if label not in vectors]
        if missing_labels:
            raise ValueError(
                f"`vectors` has no vector for the label {format_value(missing_labels[0])}. Add "
                "one, or remove the label from `labels`."
            )
        vectors = [to_float_array(vectors[label], "vectors") for label in labels]
    elif any(is_library_instance(vectors, library, "Series") for library in ("pandas", "polars")):
        vectors = list(vectors.to_numpy())
    return np.array(to_float_array(vectors, "vectors"), order="C"), labels


def _read_frame_vectors(
    frame: Any, labels: tuple[Hashable, ...] | None
) -> Array | dict[Hashable, Array]:
    """Return a dict by label if the index or first column of `frame` has labels, else an array."""
    columns = list(frame.columns)
    if hasattr(frame, "index"):
        row_labels = to_list(frame.index, "vectors")
    else:
        row_labels = list(range(len(frame)))
    if len(columns) > 1 and len(frame):
        first_column = to_list(frame[columns[0]], "vectors")
        is_label_column = (
            ID_COLUMN_NAME.fullmatch(str(columns[0]))
            or isinstance(first_column[0], str)
            or (labels and tuple(first_column) == labels)
        )
        if is_label_column:
            row_labels = first_column
            frame = frame[columns[1:]]
    _check_no_id_dimension(convert_container(frame, "vectors"))
    values: Array = frame.to_numpy()
    if row_labels == list(range(len(row_labels))):
        return values
    return dict(zip(check_label_list(row_labels, "vectors"), values, strict=True))


def _check_no_id_dimension(container: Container) -> None:
    """Raise ValueError for a column of distinct integers, which would outweigh the others."""
    if not isinstance(container, DenseTable):
        return
    cells = container.read_rows(slice(0, min(container.row_count, _MAX_INSPECTED_ROWS)))
    is_integral = (cells == cells.round()).all(axis=0)
    is_float = ~is_integral | [dtype.kind == "f" for dtype in container.column_dtypes]
    names = container.column_names or range(container.column_count)
    for index in np.flatnonzero(is_integral).tolist():
        values = cells[:, index]
        is_among_floats = is_float.any() and not is_float[index] and (abs(values) > 1).any()
        is_candidate = is_among_floats or ID_COLUMN_NAME.fullmatch(str(names[index]))
        if is_candidate and len(set(values)) == len(values):
            raise ValueError(
                f"`vectors` has the column {format_value(names[index])}, of integers that all "
                "differ. If it contains IDs, drop it or make it the index. Otherwise cast it to "
                "float, or rename it."
            )


def _make_kernel(
    name: KernelName,
    scale: Scale | None,
    baseline: float | None,
    bandwidth: float | None,
    sample_distances: Callable[[], Array] | None,
) -> Kernel:
    """Validate the kernel parameters, and return the kernel.

    `sample_distances` returns a distance matrix from which to estimate the default bandwidth. It
    is None if the distances are not known in advance.
    """
    check_choice(name, "kernel", _KERNELS)
    if name == "cosine":
        if bandwidth is not None:
            raise ValueError(
                "`bandwidth` applies to distance kernels, not to kernel='cosine'; got "
                f"bandwidth={format_value(bandwidth)}. Omit it, or pass a distance kernel such as "
                "kernel='gaussian'."
            )
        return CosineKernel(_resolve_cosine_baseline(scale, baseline))

    if scale is not None or baseline is not None:
        raise ValueError(
            f"`scale` and `baseline` apply to kernel='cosine', not to kernel={name!r}; got "
            f"scale={format_value(scale)} and baseline={format_value(baseline)}. Omit both, and "
            "use `bandwidth` to adjust a distance kernel."
        )
    if bandwidth is None:
        if sample_distances is None:
            raise ValueError(
                f"kernel={name!r} needs a `bandwidth`, got None. It cannot be estimated, because "
                "the vectors are not known in advance. Pass a positive distance."
            )
        bandwidth = estimate_bandwidth(sample_distances(), name)
    return DistanceKernel(name, check_real(bandwidth, "bandwidth", _MIN_BANDWIDTH, _MAX_BANDWIDTH))


def _resolve_cosine_baseline(scale: Scale | None, baseline: float | None) -> float:
    """Return the cosine that maps to 0: from `baseline`, else `scale`, else `TEXT_BASELINE`."""
    if baseline is None:
        return TEXT_BASELINE if scale is None else get_scale_baseline(scale)
    if scale is not None and get_scale_baseline(scale) != 0:
        raise ValueError(
            f"Pass `baseline` or scale='shift', not both; got baseline={format_value(baseline)}. "
            "scale='shift' is equivalent to baseline=-1."
        )
    return check_real(baseline, "baseline", -1, _MAX_BASELINE)
