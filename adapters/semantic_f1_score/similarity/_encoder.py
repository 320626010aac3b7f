"""The backend of `from_encoder`, and its cache of the vector of each text."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import Array, Ints, divide_or_zero, iter_chunk_slices
from semantic_f1_core.similarity.calibration import estimate_cosine_baseline
from semantic_f1_core.similarity.derived import ReindexedSimilarity
from semantic_f1_core.similarity.expensive import ExpensiveSimilarity
from semantic_f1_core.similarity.pairs import ExtendedSimilarity, Pairs
from semantic_f1_core.similarity.vectors import (
    CosineKernel,
    EmbeddingSimilarity,
    Kernel,
    find_nearest_vectors,
)
from semantic_f1_score._checks import format_value, to_float_array, warn_user
from semantic_f1_score._labels import are_variants
from semantic_f1_score._vocabulary import Vocabulary
from semantic_f1_score.inputs.embeddings import check_vectors_comparable
from semantic_f1_score.similarity._fingerprint import compute_digest, describe_kernel
from semantic_f1_score.similarity._similarity import SimilarityBackend

TEXT_BASELINE = 0.4
"""Minimum default `baseline`: the cosine up to which short texts are unrelated. Suits MiniLM."""

# The default baseline of an encoder is estimated from the cosines between these words.
_UNRELATED_WORDS = (
    *("volcano", "spreadsheet", "trombone", "mortgage", "giraffe", "parliament", "toothpaste"),
    *("algebra", "lighthouse", "pneumonia", "cinnamon", "referee", "satellite", "embroidery"),
    *("forgiveness", "bulldozer", "sonnet", "glacier", "passport", "enzyme"),
)

# These values are part of the fingerprint's format.
_N_HYPERPLANES = 64
_PROBE_TEXTS = (
    *("anger", "joy", "sadness", "fear"),
    *("a small dog", "the heart", "justice", "blue water"),
)
_BYTE_MIDPOINT = 127.5

# Two encoders are compared on at most this many texts, which bounds the cost of a merge.
_MAX_COMPARED_TEXTS = 64
# Their vectors may differ by this fraction of the largest component, for numerical noise.
_ENCODER_RELATIVE_TOLERANCE = 0.02

# The last digits of a vector depend on the text's position in its batch. So duplicates are found
# by a hash of the vector quantized to int8, and confirmed with a tolerance.
_QUANTIZATION_SCALE = 100
# Moves the quantization boundaries away from round values, such as the largest component.
_QUANTIZATION_OFFSET = 0.37
_DUPLICATE_VECTOR_TOLERANCE = 1e-5


class CachedEncoder:
    """Call `encode` once for each distinct text, in batches. Thread-safe.

    Parameters
    ----------
    encode : callable
        Maps a list of strings to one vector per string.
    kernel : Kernel or None
        Similarity of two vectors. None is the cosine with an estimated baseline.
    batch_size : int
        Maximum number of texts per call of `encode`.
    name : str
        Identifies the encoder in the fingerprint.
    """

    def __init__(
        self, encode: Callable[[list[str]], Any], kernel: Kernel | None, batch_size: int, name: str
    ) -> None:
        self.name = name
        self._encode = encode
        self._kernel = kernel
        self._batch_size = batch_size
        self._has_warned = False
        self._first_text_by_vector_hash: dict[int, str] = {}
        self._index_by_text: dict[Hashable, int] = {}
        # A buffer, of which only the first `len(self._index_by_text)` rows are initialized.
        self._vectors: Array = np.empty((0, 1))
        self._nearest_class_by_text: dict[Hashable, int] = {}
        self._lock = threading.RLock()

    def __getstate__(self) -> dict[str, Any]:
        """Return a consistent state with the cached vectors, but no derived caches or lock."""
        with self._lock:
            cache = {
                "_index_by_text": dict(self._index_by_text),
                "_vectors": self._vectors[: len(self._index_by_text)],
            }
        return {
            **vars(self),
            **cache,
            "_nearest_class_by_text": {},
            "_first_text_by_vector_hash": {},
            "_lock": None,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Restore `state` with a new lock."""
        vars(self).update(state, _lock=threading.RLock())

    @cached_property
    def kernel(self) -> Kernel:
        """The kernel: by default the cosine, with a baseline that few unrelated words exceed."""
        if self._kernel is not None:
            return self._kernel
        try:
            vectors = self._get_vectors(_UNRELATED_WORDS)
        except (LookupError, ValueError):  # `encode` is a lookup table that lacks these texts
            return CosineKernel(TEXT_BASELINE)
        return CosineKernel(estimate_cosine_baseline(vectors, TEXT_BASELINE))

    def embed_labels(self, labels: Sequence[Hashable]) -> EmbeddingSimilarity:
        """Return the similarity between `labels`, with a copy of their vectors."""
        return EmbeddingSimilarity(self._get_vectors(labels), self.kernel)

    def get_pair_similarities(self, labels: Sequence[Hashable]) -> ReindexedSimilarity:
        """Return the similarity between `labels`, as indices into the cached vectors."""
        indices = self._get_vector_indices(labels)
        return ReindexedSimilarity(
            EmbeddingSimilarity(self._vectors, self.kernel), indices, indices
        )

    def find_nearest_classes(self, texts: Sequence[Hashable], classes: Sequence[Hashable]) -> Ints:
        """Return the index in `classes` of the class that is nearest to each text.

        Results are cached by text, so `classes` must be the same in every call.
        """
        cache = self._nearest_class_by_text
        new_texts = [text for text in texts if text not in cache]
        if new_texts:
            class_indices = find_nearest_vectors(
                self.embed_labels(new_texts).vectors,
                self.embed_labels(classes).vectors,
                self.kernel,
            )
            cache.update(zip(new_texts, class_indices.tolist(), strict=True))
        return np.fromiter(map(cache.__getitem__, texts), np.intp, len(texts))

    def compute_locality_sensitive_hash(self, texts: Sequence[Hashable]) -> str:
        """Return a hash that distinguishes encoders, but is too coarse to differ between machines.

        It contains the signs of the projections of the concatenated vectors of `texts` on fixed
        pseudorandom directions. It is empty if `texts` cannot be encoded.
        """
        try:
            vectors = self.embed_labels(texts).vectors.astype(np.float64)
        except (LookupError, ValueError):  # `encode` is a lookup table that lacks these texts
            return ""
        norms = np.linalg.norm(vectors, axis=1, keepdims=True)
        if isinstance(self.kernel, CosineKernel):
            concatenated = (vectors / norms).ravel()
            magnitude = ""
        else:
            concatenated = vectors.ravel()
            magnitude = f"{norms.mean():.0e}"
        random_bytes = hashlib.shake_128().digest(_N_HYPERPLANES * concatenated.size)
        directions = np.frombuffer(random_bytes, np.uint8) - _BYTE_MIDPOINT
        sign_bits = np.packbits(directions.reshape(_N_HYPERPLANES, -1) @ concatenated > 0)
        return f"{concatenated.size} {sign_bits.tolist()} {magnitude}"

    def is_consistent_with(self, other: CachedEncoder) -> bool:
        """Return whether both encoders have nearly equal vectors for their first shared texts."""
        if other is self:
            return True
        with self._lock:
            shared_texts = [text for text in self._index_by_text if text in other._index_by_text]
        shared_texts = shared_texts[:_MAX_COMPARED_TEXTS]
        if not shared_texts:
            return True
        vectors = self.embed_labels(shared_texts).vectors
        other_vectors = other.embed_labels(shared_texts).vectors
        if vectors.shape != other_vectors.shape:
            return False
        tolerance = _ENCODER_RELATIVE_TOLERANCE * np.abs(vectors).max()
        return bool(np.abs(vectors - other_vectors).max() <= tolerance)

    def _get_vectors(self, labels: Sequence[Hashable]) -> Array:
        """Return a copy of the vector of each label, encoding any that are not cached."""
        # This call may replace `self._vectors`, so it must come first.
        indices = self._get_vector_indices(labels)
        return self._vectors.take(indices, axis=0)

    def _get_vector_indices(self, labels: Sequence[Hashable]) -> Ints:
        """Return the index of each label in `self._vectors`, encoding any that are not cached."""
        with self._lock:
            new_labels = [label for label in labels if label not in self._index_by_text]
            for batch in iter_chunk_slices(len(new_labels), self._batch_size):
                self._encode_and_cache(new_labels[batch])
            return np.fromiter(map(self._index_by_text.__getitem__, labels), np.intp, len(labels))

    def _encode_and_cache(self, texts: list[Any]) -> None:
        """Encode one batch of new texts, and validate and cache their vectors."""
        for text in texts:
            if not isinstance(text, str):
                raise TypeError(
                    f"An encoder takes strings, got the label {format_value(text)}. Map IDs to "
                    "names with `from_ids(..., mapping)`, or pass `labels` to `from_encoder`."
                )
        vectors = to_float_array(self._encode(list(texts)), "encode(texts)")
        self._check_encoded_vectors(texts, vectors)
        self._append_vectors(texts, vectors)
        if not self._has_warned and not set(texts) <= set(_UNRELATED_WORDS):
            self._warn_if_duplicate_vectors(texts, vectors)

    def _check_encoded_vectors(self, texts: list[str], vectors: Array) -> None:
        """Raise ValueError unless each text has one valid vector, as long as the cached ones."""
        if self._index_by_text:
            n_dimensions = self._vectors.shape[1]
        elif vectors.ndim:
            n_dimensions = vectors.shape[-1]
        else:
            n_dimensions = 1
        if vectors.shape != (len(texts), max(n_dimensions, 1)):
            expected_width = n_dimensions if self._index_by_text else "n_dimensions"
            raise ValueError(
                f"`encode` returned shape {vectors.shape} for {len(texts)} texts, expected "
                f"({len(texts)}, {expected_width}). It must return one vector per text, with the "
                "same dimensions in every call."
            )
        check_vectors_comparable(
            vectors,
            self._kernel or CosineKernel(),
            lambda index: f"`encode` of {format_value(texts[index])}",
        )

    def _append_vectors(self, texts: list[str], vectors: Array) -> None:
        """Add `vectors` to the cache, and reallocate it if it is full or needs a wider dtype."""
        start = len(self._index_by_text)
        stop = start + len(texts)
        dtype = np.result_type(vectors, self._vectors) if start else vectors.dtype
        if stop > len(self._vectors) or dtype != self._vectors.dtype:
            buffer = np.empty((2 * stop, vectors.shape[1]), dtype)
            buffer[:start] = self._vectors[:start]
            self._vectors = buffer
        self._vectors[start:stop] = vectors
        self._index_by_text.update(zip(texts, range(start, stop), strict=True))

    def _warn_if_duplicate_vectors(self, texts: list[str], vectors: Array) -> None:
        """Warn once if two texts that are not variants of each other have the same vector."""
        row_maxima = np.abs(vectors).max(1, keepdims=True)
        scaled = (
            _QUANTIZATION_SCALE * divide_or_zero(vectors.astype(float), row_maxima)
            + _QUANTIZATION_OFFSET
        )
        for text, quantized in zip(texts, scaled.astype(np.int8), strict=True):
            first_text = self._first_text_by_vector_hash.setdefault(hash(bytes(quantized)), text)
            if are_variants(first_text, text):
                continue
            max_difference = np.ptp(self._get_vectors((first_text, text)), axis=0).max()
            if max_difference < _DUPLICATE_VECTOR_TOLERANCE:
                self._has_warned = True
                warn_user(
                    f"`encode` returns the same vector for {format_value(first_text)} and "
                    f"{format_value(text)}, so their similarity is 1. If the model does not "
                    "support their language or script, use a multilingual model."
                )
                return


@frozen(eq=False, kw_only=True)
class EncoderBackend(SimilarityBackend):
    """Any text is a label, and an encoder gives it a vector.

    Attributes
    ----------
    encoder : CachedEncoder
        The cached model.
    matrix : SimilarityBackend or None
        Replaces the encoder between the classes.
    """

    encoder: CachedEncoder
    matrix: SimilarityBackend | None

    @property
    def description(self) -> str:
        """The baseline of a cosine kernel."""
        kernel = self.encoder.kernel
        return f", baseline {kernel.baseline:g}" if isinstance(kernel, CosineKernel) else ""

    def compute_fingerprint(self) -> str:
        """Return a digest of the vectors of the first classes or, with none, of the probes."""
        texts = self.vocabulary.classes[: len(_PROBE_TEXTS)] or _PROBE_TEXTS
        vector_hash = self.encoder.compute_locality_sensitive_hash(texts)
        matrix = "" if self.matrix is None else self.matrix.fingerprint
        kernel = describe_kernel(self.encoder.kernel)
        return compute_digest(self.vocabulary, self.encoder.name, kernel, vector_hash, matrix)

    def get_pair_similarities(self, vocabulary: Vocabulary) -> Pairs:
        """Encode any new labels, and return the similarity of their vectors."""
        if self.matrix is None:
            return self.encoder.get_pair_similarities(vocabulary.labels)
        class_pairs = self.matrix.get_class_similarities()
        pairs = class_pairs
        if vocabulary.unknown_labels:
            text_pairs = self.encoder.get_pair_similarities(vocabulary.labels)
            pairs = ExtendedSimilarity(class_pairs, len(vocabulary.classes), text_pairs)
        return ExpensiveSimilarity(pairs) if isinstance(class_pairs, ExpensiveSimilarity) else pairs

    def get_class_indices(self, vocabulary: Vocabulary) -> Ints | None:
        """Attribute each unknown text to its nearest class."""
        classes = self.vocabulary.classes
        if not classes or not vocabulary.unknown_labels:
            return None
        nearest_classes = self.encoder.find_nearest_classes(vocabulary.unknown_labels, classes)
        return np.append(np.arange(len(classes)), nearest_classes)

    def check_mergeable(self, other: SimilarityBackend) -> None:
        """Raise ValueError unless the fingerprints and the vectors of shared texts agree."""
        super().check_mergeable(other)
        if isinstance(other, EncoderBackend) and not self.encoder.is_consistent_with(other.encoder):
            raise ValueError(
                "Cannot merge accumulators whose encoders return different vectors for the same "
                "texts. Pass the same model to both `from_encoder` calls."
            )
