"""`sensitivity`: the ranking of systems under perturbed similarity matrices."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from attrs import evolve, frozen

from semantic_f1_core.arrays import Floats, Ints
from semantic_f1_core.batch import Matching
from semantic_f1_core.scored import compute_competition_ranks
from semantic_f1_core.scoring.metrics import Counting
from semantic_f1_core.similarity.derived import NoisySimilarity, WeightedMeanSimilarity
from semantic_f1_core.similarity.expensive import ExpensiveSimilarity
from semantic_f1_core.similarity.pairs import ExtendedSimilarity, Identity, Pairs
from semantic_f1_score._checks import check_integer, check_real, check_rng, to_list
from semantic_f1_score._libraries import add_progress_bar
from semantic_f1_score._options import AVERAGES, Options, check_options, make_fbeta_metric
from semantic_f1_score._pipeline import LabeledBatch, compute_averages, read_dataset, sum_batch
from semantic_f1_score._table import Table, TabularResult
from semantic_f1_score._types import (
    AverageName,
    LabelList,
    LabelWeight,
    Seed,
    Weights,
    ZeroDivision,
)
from semantic_f1_score._vocabulary import OpenVocabulary, Vocabulary
from semantic_f1_score.analysis._systems import name_system_arguments
from semantic_f1_score.inputs.base import LabelsLike
from semantic_f1_score.similarity._similarity import MatrixLike, precompute_small_similarity_table

# Upper bounds of the arguments `noise` and `n_draws`.
_MAX_NOISE = 1e6
_MAX_DRAWS = 10**5
# A precomputed table is faster where the samples have more label pairs than it has cells. This is
# the number of pairs assumed per true label.
_PAIRS_PER_TRUE_LABEL = 4


@frozen(eq=False, repr=False)
class Sensitivity(TabularResult):
    """F-scores under perturbed similarity matrices, as `sensitivity` returns them.

    Attributes
    ----------
    systems : list of length n_systems
        System names, in the order of the last axis of each score array.
    scores : ndarray of shape (n_systems,)
        Scores under the unperturbed matrix.
    mix : ndarray of shape (n_mix,)
        Weights of the identity matrix. A weight of 1 gives the hard score.
    mix_scores : ndarray of shape (n_mix, n_systems)
        Scores for each weight in `mix`.
    noise : ndarray of shape (n_noise,)
        Standard deviations of the noise.
    noise_scores : ndarray of shape (n_noise, n_draws, n_systems)
        Scores under each noisy matrix of each standard deviation in `noise`.

    Examples
    --------
    >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
    >>> result = sf.sensitivity([["anger"]], {"a": ["anger"], "b": ["disgust"]}, S, mix=[0, 1])
    >>> result.mix_ranks.tolist(), result.noise_scores.shape
    ([[1, 2], [1, 2]], (3, 20, 2))
    """

    systems: list[Hashable]
    scores: Floats
    mix: Floats
    mix_scores: Floats
    noise: Floats
    noise_scores: Floats

    @property
    def mix_ranks(self) -> Ints:
        """Ranks of `mix_scores`, with 1 for the best system. Tied systems share a rank."""
        return compute_competition_ranks(self.mix_scores)

    @property
    def noise_ranks(self) -> Ints:
        """Ranks of `noise_scores`, with 1 for the best system. Tied systems share a rank."""
        return compute_competition_ranks(self.noise_scores)

    @property
    def agreement(self) -> Floats:
        """For each value of `noise`, the fraction of matrices that preserve the full ranking."""
        original_ranks = compute_competition_ranks(self.scores)
        is_ranking_preserved = (self.noise_ranks == original_ranks).all(axis=-1)
        fraction: Floats = is_ranking_preserved.mean(axis=-1)
        return fraction

    @property
    def table(self) -> Table:
        """Per perturbation, each system's mean score and how often the ranking is preserved."""
        means = np.concatenate([self.mix_scores, self.noise_scores.mean(axis=1)])
        original_ranks = compute_competition_ranks(self.scores)
        is_preserved_by_mix = (self.mix_ranks == original_ranks).all(axis=-1)
        same_ranking = np.append(is_preserved_by_mix, self.agreement)
        names = np.array([str(system) for system in self.systems], object)
        return Table(
            [
                ("change", ["toward identity"] * len(self.mix) + ["noise"] * len(self.noise)),
                ("amount", [*self.mix.tolist(), *self.noise.tolist()]),
                *zip(names.tolist(), means.T.tolist(), strict=True),
                ("best", names[compute_competition_ranks(means).argmin(axis=1)].tolist()),
                ("same ranking", same_ranking.tolist()),
            ],
            headers={name: name for name in names},
        )


def sensitivity(
    y_true: LabelsLike,
    systems: Mapping[Any, LabelsLike],
    similarity: MatrixLike | None,
    average: AverageName = "auto",
    *,
    mix: Sequence[float] = (0.0, 0.25, 0.5, 0.75, 1.0),
    noise: Sequence[float] = (0.05, 0.1, 0.2),
    n_draws: int = 20,
    rng: Seed = 0,
    progress: bool = False,
    beta: float = 1.0,
    sample_weight: Weights | None = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
) -> Sensitivity:
    """Score several systems under perturbed similarity matrices to check their ranking.

    Parameters
    ----------
    y_true : array-like, sparse matrix, frame or Form of length n_samples
        True labels: a collection of labels per sample, one label per sample, or one-hot rows of
        shape (n_samples, n_labels). A wrapper such as `from_text` declares the format.
    systems : dict
        Predictions by system name, each in any format that `y_true` accepts.
    similarity : Similarity, array-like of shape (n_labels, n_labels) or None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
    average : {"auto", "samples", "micro", "macro", "weighted", "binary"}, default="auto"
        `"samples"` is the mean over samples, `"micro"` pools all labels, `"macro"` is the mean over
        labels and `"weighted"` weights that mean by support. `"binary"` scores `pos_label`.
        `"auto"` is `"samples"`, except for two 1-D inputs: there it is `"binary"` if `similarity`
        is None, and raises under a matrix of two labels.
    mix : sequence of float, default=(0.0, 0.25, 0.5, 0.75, 1.0)
        Weights of the identity matrix, from 0 to 1, as in `similarity.mix`.
    noise : sequence of float, default=(0.05, 0.1, 0.2)
        Standard deviations of the noise, as in `similarity.add_noise`.
    n_draws : int, default=20
        Number of noisy matrices per value of `noise`.
    rng : int, numpy.random.Generator or None, default=0
        Seed or random number generator.
    progress : bool, default=False
        Whether to show a progress bar. Requires tqdm.
    beta : float, default=1.0
        Weight of recall relative to precision. 0 gives precision and infinity gives recall.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative weight of each sample.
    labels : array-like, default=None
        Labels whose credits count, in output order. Matching still uses all labels of a sample.
    label_weight : dict, Series or callable, default=None
        Finite, non-negative weight of each label that occurs. Matching ignores the weights.
    pos_label : hashable, default=1
        Label that `average="binary"` scores.
    zero_division : {"warn", 0.0, 1.0, np.nan}, default="warn"
        Value of an undefined score (0 / 0). `"warn"` gives 0 and a warning, and NaN excludes the
        score from the mean.
    counting : {"paper", "two-sided"}, default="paper"
        `"paper"` attributes partial credit to the predicted label. `"two-sided"` computes recall
        from the credit of the true labels.
    matching : {"best", "one-to-one"}, default="best"
        `"best"` gives each label the credit of its most similar label. `"one-to-one"` pairs the
        labels of a sample, and unpaired labels score 0.

    Returns
    -------
    result : Sensitivity
        Scores and ranks of the systems under every matrix.

    Raises
    ------
    TypeError
        If `systems` is not a non-empty dict.
    ValueError
        If the inputs differ in length, or `mix`, `noise` or `n_draws` is out of range.

    Examples
    --------
    >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
    >>> systems = {"a": ["anger"], "b": ["disgust"]}
    >>> sf.sensitivity([["anger"]], systems, S, mix=[0, 0.5, 1]).mix_scores.round(2).tolist()
    [[1.0, 0.7], [1.0, 0.35], [1.0, 0.0]]
    """
    arguments = {"y_true": y_true, **name_system_arguments(systems)}
    mix_weights = [check_real(weight, "mix", 0, 1) for weight in to_list(mix, "mix")]
    noise_levels = [check_real(level, "noise", 0, _MAX_NOISE) for level in to_list(noise, "noise")]
    draw_count = check_integer(n_draws, "n_draws", high=_MAX_DRAWS)
    seeds = check_rng(rng).integers(2**63, size=(len(noise_levels), draw_count)).tolist()
    options = check_options(
        similarity,
        [make_fbeta_metric(beta)],
        average,
        AVERAGES,
        labels=labels,
        label_weight=label_weight,
        pos_label=pos_label,
        zero_division=zero_division,
        counting=counting,
        matching=matching,
    )
    dataset = read_dataset(arguments, options.backend, sample_weight)
    options = dataset.check_not_empty().resolve_options(options)
    batches = dataset.encode_systems()
    original = batches[0].pairs

    variants: list[Pairs] = [
        WeightedMeanSimilarity(original, Identity(), weight) for weight in mix_weights
    ]
    for level, level_seeds in zip(noise_levels, seeds, strict=True):
        for seed in level_seeds:
            noisy = NoisySimilarity(original, level, seed, options.backend.is_symmetric)
            variants.append(_exclude_unknown_labels_from_noise(noisy, dataset.vocabulary))

    original_scores = _score_systems_with_similarity(batches, original, options)
    options = options.disable_warnings()
    steps = add_progress_bar(variants, progress, "matrices", len(variants))
    scores = np.array([_score_systems_with_similarity(batches, pairs, options) for pairs in steps])
    mix_scores, noise_scores = np.split(scores.reshape(-1, len(systems)), [len(mix_weights)])
    return Sensitivity(
        systems=list(systems),
        scores=np.array(original_scores),
        mix=np.array(mix_weights),
        mix_scores=mix_scores,
        noise=np.array(noise_levels),
        noise_scores=noise_scores.reshape(len(noise_levels), draw_count, len(systems)),
    )


def _exclude_unknown_labels_from_noise(noisy: Pairs, vocabulary: Vocabulary) -> Pairs:
    """Remove the noise from labels that are outside a matrix."""
    has_unknown = vocabulary.classes and vocabulary.unknown_labels
    if has_unknown and not isinstance(vocabulary, OpenVocabulary):
        return ExtendedSimilarity(noisy, len(vocabulary.classes))
    return noisy


def _score_systems_with_similarity(
    batches: list[LabeledBatch], pairs: Pairs, options: Options
) -> list[float]:
    """Return the score of each system under another similarity."""
    first_batch = batches[0]
    vocabulary = first_batch.vocabulary
    is_expensive = isinstance(first_batch.pairs, ExpensiveSimilarity)
    can_tabulate = not vocabulary.unknown_labels and not is_expensive
    estimated_pair_count = _PAIRS_PER_TRUE_LABEL * len(first_batch.true.indices)
    if can_tabulate and vocabulary.size**2 < estimated_pair_count:
        pairs = precompute_small_similarity_table(pairs, vocabulary.size)
    return [
        compute_averages(sum_batch(evolve(batch, pairs=pairs), options), options)[0].item()
        for batch in batches
    ]
