"""The backend of a transformed similarity whose values an encoder or a function computes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from itertools import chain

from attrs import Factory, frozen

from semantic_f1_core.arrays import Ints
from semantic_f1_core.similarity.expensive import ExpensiveSimilarity
from semantic_f1_core.similarity.pairs import ExtendedSimilarity, Pairs
from semantic_f1_score._vocabulary import OpenVocabulary, Vocabulary
from semantic_f1_score.similarity._fingerprint import compute_digest, iter_defining_numbers
from semantic_f1_score.similarity._similarity import SimilarityBackend


@frozen(eq=False)
class Transform:
    """A function of the pairs of one or two similarities.

    Attributes
    ----------
    tag : str
        Identifies the transform in fingerprints, so it must never change.
    function : callable
        Takes the pairs of each source, and then `parameters` by keyword.
    parameters : dict
        Fingerprints include their numbers in this order.
    """

    tag: str
    function: Callable[..., Pairs]
    parameters: Mapping[str, object] = Factory(dict)


@frozen(eq=False, kw_only=True)
class TransformedBackend(SimilarityBackend):
    """A transform that is applied to the pairs of its sources in each call."""

    sources: tuple[SimilarityBackend, ...]
    transform: Transform

    @property
    def description(self) -> str:
        """The first source's description."""
        return f"{self.sources[0].description}, transformed"

    @property
    def has_unnamed_function(self) -> bool:
        """Whether any source is a function without a name."""
        return any(source.has_unnamed_function for source in self.sources)

    def compute_fingerprint(self) -> str:
        """Return a digest of the sources and the transform."""
        fingerprints = [source.fingerprint for source in self.sources]
        numbers = chain.from_iterable(
            map(iter_defining_numbers, self.transform.parameters.values())
        )
        return compute_digest(self.vocabulary, *fingerprints, self.transform.tag, *numbers)

    def get_pair_similarities(self, vocabulary: Vocabulary) -> Pairs:
        """Transform the pairs of the sources. Only an open vocabulary passes them new labels."""
        is_open = isinstance(self.vocabulary, OpenVocabulary)
        source_pairs = [
            source.get_pair_similarities(vocabulary if is_open else source.vocabulary)
            for source in self.sources
        ]
        pairs = self.transform.function(*source_pairs, **self.transform.parameters)
        if vocabulary.unknown_labels and not is_open:
            pairs = ExtendedSimilarity(pairs, len(vocabulary.classes))
        if any(isinstance(source, ExpensiveSimilarity) for source in source_pairs):
            return ExpensiveSimilarity(pairs)
        return pairs

    def get_class_indices(self, vocabulary: Vocabulary) -> Ints | None:
        """Return the class indices of the first source that has any."""
        if not isinstance(self.vocabulary, OpenVocabulary):
            return None
        for source in self.sources:
            class_indices = source.get_class_indices(vocabulary)
            if class_indices is not None:
                return class_indices
        return None

    def check_mergeable(self, other: SimilarityBackend) -> None:
        """Raise ValueError unless the fingerprints and all sources agree."""
        super().check_mergeable(other)
        if isinstance(other, TransformedBackend):
            for source, other_source in zip(self.sources, other.sources, strict=True):
                source.check_mergeable(other_source)
