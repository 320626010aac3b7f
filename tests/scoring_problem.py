"""A scoring problem over label indices, and its conversion to label names and one-hot arrays."""

from typing import NamedTuple

import numpy as np

import semantic_f1_score as sf
from assertions import ignore_warnings

AVERAGES = ["samples", "micro", "macro", "weighted"]
# Unsorted, so that matrix order and alphabetical order differ.
LABEL_NAMES = [
    "joy",
    "anger",
    "trust",
    "fear",
    "awe",
    "shame",
    "calm",
    "zeal",
    "envy",
    "hope",
    "guilt",
    "pride",
]


class Problem(NamedTuple):
    """`y_true` and `y_pred` have one list per sample, of indices into the similarity `matrix`."""

    y_true: list
    y_pred: list
    matrix: np.ndarray

    @property
    def label_names(self):
        """The name of each row of `matrix`."""
        return LABEL_NAMES[: len(self.matrix)]

    @property
    def similarity(self):
        """`matrix` as a `Similarity` over `label_names`."""
        with ignore_warnings():  # A diagonal other than 1 triggers a warning.
            return sf.Similarity(self.matrix, self.label_names, symmetric=False)

    @property
    def arguments(self):
        """The arguments `(y_true, y_pred, similarity)` of a public function, with label names."""
        return to_label_names(self.y_true), to_label_names(self.y_pred), self.similarity


def to_label_names(samples):
    """Replace each label index in `samples` with its name."""
    return [[LABEL_NAMES[index] for index in sample] for sample in samples]


def to_named_options(options):
    """Return a copy of `options` with the indices in `labels` replaced by names."""
    labels = options.get("labels")
    if labels:
        labels = [LABEL_NAMES[index] for index in labels]
    return {**options, "labels": labels}


def to_onehot(samples, label_count):
    """Convert lists of label indices to a 0/1 array with `label_count` columns."""
    return np.array([[int(index in sample) for index in range(label_count)] for sample in samples])


# Random problems rarely have undefined scores, so tests add this case as an explicit example.
# Label 1 is only in `y_true`, label 2 is only in `y_pred`, and label 3 is in neither.
UNDEFINED_SCORES_CASE = (
    Problem(y_true=[[0, 1], [], [0], []], y_pred=[[0], [2], [], []], matrix=(np.eye(4) + 1) / 2),
    {
        "average": None,
        "labels": None,
        "sample_weight": None,
        "zero_division": np.nan,
        "counting": "paper",
    },
)
