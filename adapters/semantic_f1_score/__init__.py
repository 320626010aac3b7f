"""Semantic F1: precision, recall and F-scores that give partial credit for similar labels."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from semantic_f1_score import analysis as analysis
from semantic_f1_score import semantic_f1 as semantic_f1
from semantic_f1_score import similarity
from semantic_f1_score._accumulator import Accumulator
from semantic_f1_score._checks import UndefinedMetricWarning
from semantic_f1_score._decoding import decode_labels
from semantic_f1_score._metrics import (
    semantic_f1_score,
    semantic_fbeta_score,
    semantic_fstar_score,
    semantic_precision_recall_fscore_support,
    semantic_precision_score,
    semantic_recall_score,
)
from semantic_f1_score._pointwise import pointwise_semantic_f1_score
from semantic_f1_score._training import compute_metrics
from semantic_f1_score._version import __version__
from semantic_f1_score.analysis import (
    agreement,
    compare,
    confidence_interval,
    evaluate,
    leaderboard,
    precision_recall_at_k,
    precision_recall_curve,
    runs,
    sensitivity,
    tune_thresholds,
    validate_similarity,
)
from semantic_f1_score.hungarian import extended_hungarian_match, hungarian_score
from semantic_f1_score.inputs.ancestors import with_ancestors
from semantic_f1_score.inputs.base import Form, LabelsLike, ScoresLike
from semantic_f1_score.inputs.ids import from_ids
from semantic_f1_score.inputs.ignored import ignoring
from semantic_f1_score.inputs.onehot import from_onehot
from semantic_f1_score.inputs.scores import from_scores
from semantic_f1_score.inputs.text import from_text
from semantic_f1_score.similarity._similarity import MatrixLike, Similarity

__all__ = [
    "Accumulator",
    "Form",
    "LabelsLike",
    "MatrixLike",
    "ScoresLike",
    "Similarity",
    "UndefinedMetricWarning",
    "__version__",
    "agreement",
    "compare",
    "compute_metrics",
    "confidence_interval",
    "decode_labels",
    "evaluate",
    "extended_hungarian_match",
    "from_ids",
    "from_onehot",
    "from_scores",
    "from_text",
    "hungarian_score",
    "ignoring",
    "leaderboard",
    "pointwise_semantic_f1_score",
    "precision_recall_at_k",
    "precision_recall_curve",
    "runs",
    "semantic_f1_score",
    "semantic_fbeta_score",
    "semantic_fstar_score",
    "semantic_precision_recall_fscore_support",
    "semantic_precision_score",
    "semantic_recall_score",
    "sensitivity",
    "similarity",
    "tune_thresholds",
    "validate_similarity",
    "with_ancestors",
]

if TYPE_CHECKING:
    from semantic_f1_score import dask as dask
    from semantic_f1_score import pandas as pandas
    from semantic_f1_score import plot as plot
    from semantic_f1_score import polars as polars
    from semantic_f1_score import torchmetrics as torchmetrics
else:

    def __getattr__(name: str) -> ModuleType:
        """Import a module that needs an optional library on first use."""
        if name not in ("dask", "pandas", "plot", "polars", "torchmetrics"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_module(f"{__name__}.{name}")
