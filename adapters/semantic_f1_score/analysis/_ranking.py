"""Read true labels together with scores that have no threshold yet."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple, cast

from attrs import evolve

from semantic_f1_core.arrays import Ints
from semantic_f1_core.scored import ScoredLabels
from semantic_f1_score._checks import UndefinedMetricWarning, warn_user
from semantic_f1_score._chunks import map_chunks
from semantic_f1_score._options import Options
from semantic_f1_score._pipeline import LabelDataset, LabeledBatch, check_pos_label, read_dataset
from semantic_f1_score._results import describe_absent_labels
from semantic_f1_score._types import AverageName
from semantic_f1_score.inputs.base import ScoreInput
from semantic_f1_score.inputs.rankings import BinaryScoreInput, Ranking
from semantic_f1_score.inputs.scores import is_thresholded

# Limits memory use, because a curve holds all scores at once.
MAX_SCORES = 50_000_000


class RankedSamples(NamedTuple):
    """The input of a curve or of tuning.

    Attributes
    ----------
    batch : LabeledBatch
        All samples, in which every candidate label is predicted.
    scored : Scored
        The candidates' scores, including those of ignored labels.
    options : Options
        The call's options. With one score per sample, they select `pos_label`.
    has_reordered_columns : bool
        Whether the score columns were not in the order of the classes.
    """

    batch: LabeledBatch
    scored: ScoredLabels
    options: Options
    has_reordered_columns: bool


def read_ranking(
    y_true: object,
    y_score: object,
    options: Options,
    sample_weight: object,
    top_k: int | None = None,
    accepts_ranked_lists: bool = False,
) -> RankedSamples:
    """Read all samples, keeping the `top_k` highest scores of each."""
    options.backend.check_has_labels("give scores to")
    if options.matching != "best":
        raise ValueError(
            "Curves and tuning require matching='best', because under one-to-one matching a "
            "further label can change earlier pairs. Score `from_scores(y_score, threshold)` "
            "instead."
        )
    if is_thresholded(y_score):
        raise TypeError(
            "`y_score` must be the scores themselves, with no `threshold` or `top_k`, because "
            "every threshold is evaluated. To name their columns, pass `from_scores(y_score, "
            "labels=...)`."
        )
    max_rank = top_k if accepts_ranked_lists else None
    ranking = Ranking(y_score, pos_label=options.pos_label, max_rank=max_rank)
    dataset = read_dataset({"y_true": y_true, "y_score": ranking}, options.backend, sample_weight)
    dataset = cast(LabelDataset, dataset.check_not_empty())

    dataset.check_labels_are_not_column_names(options)
    true, scores, *ignored = dataset.inputs
    scored = _collect_scores(cast(ScoreInput, scores.parsed), scores.label_indices, top_k)
    label_sets = [
        true.encode_all(),
        scored.label_sets,
        *(labels.encode_all() for labels in ignored),
    ]
    (batch,) = dataset.make_batches(slice(0, dataset.sample_count), label_sets)
    if isinstance(scores.parsed, BinaryScoreInput):
        average: AverageName | None = None if options.average is None else "binary"
        options = evolve(options, average=average, labels=[options.pos_label])
        check_pos_label(options.pos_label, batch.true.indices, batch.vocabulary)
    has_reordered_columns = scores.parsed.innermost.label_order == "reordered"
    return RankedSamples(batch, scored, options, has_reordered_columns)


def check_score_count(score_count: int, description: str) -> None:
    """Raise ValueError if a curve would have more scores than the limit."""
    if score_count > MAX_SCORES:
        raise ValueError(
            f"{description} has over {MAX_SCORES:,} scores, which is the limit. Pass each "
            "sample's best scores, as a sparse matrix or keyed by label, or fewer samples."
        )


def warn_about_absent_labels(batch: LabeledBatch, options: Options) -> None:
    """Warn if the macro average of a curve includes labels that never occur."""
    if options.average == "macro" and options.zero_division == "warn":
        for note in describe_absent_labels([batch], options):
            warn_user(note, UndefinedMetricWarning)


def _collect_scores(scores: ScoreInput, label_indices: Ints, top_k: int | None) -> ScoredLabels:
    """Encode all scores, and stop as soon as there are too many."""
    parts = []
    score_count = 0
    encode_scores = partial(scores.encode_scores, label_indices=label_indices)
    for scored in map_chunks(encode_scores, scores.sample_count, scores.estimate_entries):
        parts.append(scored.select_predictions(None, top_k))
        score_count += len(parts[-1].scores)
        check_score_count(score_count, "`y_score`")
    return ScoredLabels.concatenate(parts)
