"""The labels "a", "b" and "c", with similarities and frames over them, for short examples."""

import numpy as np
import pandas as pd

import semantic_f1_score as sf

a = "a"
b = "b"
c = "c"
ABC_LABELS = [a, b, c]
ABC_SIMILARITY = sf.Similarity([[1, 0.7, 0.1], [0.7, 1, 0.2], [0.1, 0.2, 1]], ABC_LABELS)
ABC_IDENTITY = sf.Similarity(np.eye(3), ABC_LABELS)
# Accepts unknown labels and gives them no partial credit.
OPEN_SIMILARITY = sf.Similarity(ABC_SIMILARITY, unknown="unrelated")
# The column order differs from the label order of the similarities.
PERMUTED_ONEHOT = pd.DataFrame(np.eye(3, dtype=int), columns=[c, a, b])
MICRO_AVERAGE = {"average": "micro"}


def make_abc_frame(rows, columns=ABC_LABELS):
    """Return a pandas frame with one column per label."""
    return pd.DataFrame(rows, columns=columns)


def relabel_similarity(labels):
    """Return a similarity with the values of `ABC_SIMILARITY` over `labels`."""
    return sf.Similarity(ABC_SIMILARITY.to_numpy(), labels)
