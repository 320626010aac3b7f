"""Reports, explanations, curves, confidence intervals, significance tests and agreement.

The functions are also exported by `semantic_f1_score`. This package adds their result types.
"""

from semantic_f1_score._table import Table
from semantic_f1_score.analysis._agreement import Agreement, agreement
from semantic_f1_score.analysis._at_k import precision_recall_at_k
from semantic_f1_score.analysis._comparison import Comparison, Difference, compare
from semantic_f1_score.analysis._confusions import SimilarityValidation, validate_similarity
from semantic_f1_score.analysis._curve import Curve, FMax, SMin, precision_recall_curve
from semantic_f1_score.analysis._evaluation import Evaluation, evaluate
from semantic_f1_score.analysis._explanations import CreditTable, InexactShare
from semantic_f1_score.analysis._interval import (
    ConfidenceInterval,
    Interval,
    LabelIntervals,
    confidence_interval,
)
from semantic_f1_score.analysis._leaderboard import Leaderboard, leaderboard
from semantic_f1_score.analysis._report import Report
from semantic_f1_score.analysis._sensitivity import Sensitivity, sensitivity
from semantic_f1_score.analysis._subset_comparison import ComparisonTable
from semantic_f1_score.analysis._systems import Runs, runs
from semantic_f1_score.analysis._tuning import Thresholds, tune_thresholds

__all__ = [
    "Agreement",
    "Comparison",
    "ComparisonTable",
    "ConfidenceInterval",
    "CreditTable",
    "Curve",
    "Difference",
    "Evaluation",
    "FMax",
    "InexactShare",
    "Interval",
    "LabelIntervals",
    "Leaderboard",
    "Report",
    "Runs",
    "SMin",
    "Sensitivity",
    "SimilarityValidation",
    "Table",
    "Thresholds",
    "agreement",
    "compare",
    "confidence_interval",
    "evaluate",
    "leaderboard",
    "precision_recall_at_k",
    "precision_recall_curve",
    "runs",
    "sensitivity",
    "tune_thresholds",
    "validate_similarity",
]
