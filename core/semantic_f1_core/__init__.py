"""Semantic F1 on index arrays: label sets, then credits, then additive sums, then scores.

The entry point is `compute_f_score`. All functions are pure: they keep no state and do not modify
their arguments. A label index outside the similarity matrix raises `IndexError`. All other
validation and conversion is done by `semantic_f1_score`.
"""

from semantic_f1_core.matching.assignment import hungarian_pairs, hungarian_rows, match_one_to_one
from semantic_f1_core.matching.best import match
from semantic_f1_core.matching.credits import Credits
from semantic_f1_core.matching.match_indices import Matches, partners
from semantic_f1_core.scoring.average import Average, label_average
from semantic_f1_core.scoring.f_score import compute_f_score
from semantic_f1_core.scoring.means import MeanSums
from semantic_f1_core.scoring.metrics import F1, FSTAR, PRECISION, RECALL, Counts, Metric, measure
from semantic_f1_core.scoring.sums import LabelSums, label_sums, pooled_sums, row_counts
from semantic_f1_core.sets import LabelSets
from semantic_f1_core.similarity.pairs import Dense, Identity, Pairs, Sparse

__all__ = [
    "F1",
    "FSTAR",
    "PRECISION",
    "RECALL",
    "Average",
    "Counts",
    "Credits",
    "Dense",
    "Identity",
    "LabelSets",
    "LabelSums",
    "Matches",
    "MeanSums",
    "Metric",
    "Pairs",
    "Sparse",
    "compute_f_score",
    "hungarian_pairs",
    "hungarian_rows",
    "label_average",
    "label_sums",
    "match",
    "match_one_to_one",
    "measure",
    "partners",
    "pooled_sums",
    "row_counts",
]
