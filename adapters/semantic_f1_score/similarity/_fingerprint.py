"""Fingerprints. They appear in published signatures, so their input must never change."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from semantic_f1_core.arrays import Array, iter_chunk_slices
from semantic_f1_core.sets import LabelSets
from semantic_f1_core.similarity.ancestry import AncestorJaccardSimilarity, SharedAncestorSimilarity
from semantic_f1_core.similarity.derived import (
    MinMaxSimilarity,
    NoisySimilarity,
    ReindexedSimilarity,
    RescaledSimilarity,
    ThresholdedSimilarity,
    TransposedSimilarity,
    WeightedMeanSimilarity,
)
from semantic_f1_core.similarity.pairs import (
    Dense,
    ExtendedSimilarity,
    Identity,
    Pairs,
    Sparse,
    compute_paired_similarities,
    compute_similarity_matrix,
)
from semantic_f1_core.similarity.vectors import (
    CircularSimilarity,
    CosineKernel,
    DistanceKernel,
    EmbeddingSimilarity,
    Kernel,
)
from semantic_f1_score._chunks import map_in_threads
from semantic_f1_score._libraries import is_sparse
from semantic_f1_score._vocabulary import Vocabulary

MAX_DENSE_LABELS = 20_000
"""Maximum number of labels for which a dense matrix is built, and so can be saved."""

UNNAMED_FUNCTION = "unnamed function"
"""Stands for the fingerprint of a function, which only a name from the user can identify."""

# Values are rounded and hashed in chunks, which bounds the temporary memory.
_CHUNK_CELLS = 1 << 20
# These values are part of the format.
_MAX_UNTAGGED_LABELS = 2_048
_SAMPLED_LABELS = 1000
_SAMPLED_OFFSETS = (0, 1, 1009)
_DECIMALS = 9

# The attributes that define each of the core's similarities, in the order of the format.
_DEFINING_ATTRIBUTES: dict[type, tuple[str, ...]] = {
    Identity: (),
    Dense: ("values",),
    Sparse: ("values",),
    LabelSets: ("offsets", "indices"),
    SharedAncestorSimilarity: ("ancestors", "node_weights", "label_weights", "dense_matrix"),
    AncestorJaccardSimilarity: ("ancestors",),
    EmbeddingSimilarity: ("vectors", "kernel"),
    CircularSimilarity: ("positions", "circumference", "kernel"),
    CosineKernel: ("baseline",),
    DistanceKernel: ("bandwidth",),
    ExtendedSimilarity: ("base_pairs", "n_base_labels", "fallback_pairs"),
    ReindexedSimilarity: ("source", "rows", "columns"),
    TransposedSimilarity: ("source",),
    WeightedMeanSimilarity: ("first", "second", "second_weight"),
    MinMaxSimilarity: ("first", "second", "use_maximum"),
    RescaledSimilarity: ("source", "low", "high"),
    ThresholdedSimilarity: ("source", "threshold"),
    NoisySimilarity: ("source", "standard_deviation", "seed", "symmetric"),
}


def compute_matrix_fingerprint(vocabulary: Vocabulary, pairs: Pairs) -> str:
    """Return a digest of every value or, for a matrix too large to save, of what defines it."""
    label_count = len(vocabulary.classes)
    if not label_count:
        return compute_digest(vocabulary, "'Identity'")
    indices = np.arange(label_count)
    if label_count > MAX_DENSE_LABELS and not isinstance(pairs, Dense):
        # The sampled values distinguish formulas that have the same parameters.
        sampled = indices[:: label_count // _SAMPLED_LABELS]
        values = [
            compute_paired_similarities(pairs, sampled, (sampled + offset) % label_count)
            for offset in _SAMPLED_OFFSETS
        ]
        return compute_digest(vocabulary, *iter_defining_numbers(pairs), *values)

    def compute_row_chunk(rows: slice) -> Array:
        if isinstance(pairs, Dense):
            return _round_numbers(pairs.values[rows])
        return _round_numbers(compute_similarity_matrix(pairs, indices[rows], indices))

    row_chunks = iter_chunk_slices(label_count, 4 * _CHUNK_CELLS // label_count)
    shape = str((label_count, label_count))
    if label_count > _MAX_UNTAGGED_LABELS:
        return compute_digest(
            vocabulary, f"'Dense'{shape}", map_in_threads(compute_row_chunk, row_chunks)
        )
    return compute_digest(vocabulary, shape, map(compute_row_chunk, row_chunks))


def compute_digest(vocabulary: Vocabulary, *parts: str | Array | Iterator[Array]) -> str:
    """Return a digest of the classes, of whether others may occur, and of `parts`.

    The arrays of an iterator must already be rounded.
    """
    class_names = [str(label) for label in vocabulary.classes]
    hasher = hashlib.sha256(f"{class_names!r}{vocabulary.allows_unknown}".encode())
    for part in parts:
        if isinstance(part, str):
            hasher.update(part.encode())
            continue
        if isinstance(part, np.ndarray):
            part = map(_round_numbers, np.array_split(part.ravel(), part.size // _CHUNK_CELLS + 1))
        for numbers in part:
            hasher.update(numbers.data)
    return hasher.hexdigest()[:12]


def iter_defining_numbers(value: Any) -> Iterator[Array]:
    """Yield the numbers in a number, an array, a sparse matrix or a similarity of the core."""
    if isinstance(value, np.ndarray | int | float):
        yield np.atleast_1d(value)
    elif is_sparse(value):
        yield from (value.indptr, value.indices, value.data)
    elif value is not None:
        for attribute in _DEFINING_ATTRIBUTES[type(value)]:
            yield from iter_defining_numbers(getattr(value, attribute))


def describe_kernel(kernel: Kernel) -> str:
    """Return a kernel as a string in the fixed fingerprint format."""
    if isinstance(kernel, CosineKernel):
        return f"'Cosine'{round(kernel.baseline, _DECIMALS)!r}"
    return f"'Distance'{kernel.decay!r}{round(kernel.bandwidth, _DECIMALS)!r}"


def _round_numbers(numbers: Array) -> Array:
    """Round, so that a fingerprint survives the last-digit noise of a CSV round trip."""
    rounded = np.ascontiguousarray(numbers, "<f8").round(_DECIMALS)
    rounded += 0.0  # -0.0 becomes 0.0
    return rounded
