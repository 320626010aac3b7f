"""The backend of `continuous`, under which samples hold vectors instead of labels."""

from __future__ import annotations

from typing import ClassVar

from attrs import frozen

from semantic_f1_core.similarity.pairs import Identity, Pairs
from semantic_f1_core.similarity.vectors import Kernel
from semantic_f1_score._vocabulary import Vocabulary
from semantic_f1_score.similarity._fingerprint import compute_digest, describe_kernel
from semantic_f1_score.similarity._similarity import SimilarityBackend


@frozen(eq=False, kw_only=True)
class ContinuousBackend(SimilarityBackend):
    """A kernel between vectors. The pairs come from the vectors of each batch."""

    has_labels: ClassVar[bool] = False

    kernel: Kernel

    def get_pair_similarities(self, vocabulary: Vocabulary) -> Pairs:
        """Return the identity, because there are no labels to compare."""
        return Identity()

    def compute_fingerprint(self) -> str:
        """Return a digest of the kernel."""
        return compute_digest(self.vocabulary, describe_kernel(self.kernel))

    def describe_labels(self) -> str:
        """Return "vectors"."""
        return "vectors"

    def remove_partial_credit(self) -> SimilarityBackend:
        """Return this backend. The hard score replaces only the pairs of a batch."""
        return self
