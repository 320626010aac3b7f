"""Every public metric function. `test_registry.py` fails if one is missing."""

from functools import partial
from math import inf

import semantic_f1_score as sf

semantic_f2_score = partial(sf.semantic_fbeta_score, beta=2)


def compute_f_half_score(*args, **options):
    """Return the F-score of `semantic_precision_recall_fscore_support` with `beta=0.5`."""
    _, _, f_score, _ = sf.semantic_precision_recall_fscore_support(*args, beta=0.5, **options)
    return f_score


F_SCORES = {
    "semantic_f1_score": sf.semantic_f1_score,
    "semantic_fbeta_score": semantic_f2_score,
    "semantic_fstar_score": sf.semantic_fstar_score,
    "semantic_precision_recall_fscore_support": compute_f_half_score,
}
METRICS = {
    "semantic_precision_score": sf.semantic_precision_score,
    "semantic_recall_score": sf.semantic_recall_score,
    **F_SCORES,
}
# The `beta` and `star` arguments with which the oracle and the core compute each metric.
METRIC_PARAMETERS = {
    sf.semantic_precision_score: (0, False),
    sf.semantic_recall_score: (inf, False),
    sf.semantic_f1_score: (1, False),
    semantic_f2_score: (2, False),
    sf.semantic_fstar_score: (1, True),
    compute_f_half_score: (0.5, False),
}
