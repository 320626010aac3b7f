"""`sample_weight` must contain one finite, non-negative number per sample."""

from math import inf, nan

import pandas as pd

from assertions import assert_allclose, assert_raises
from parametrization import parametrize_named
from semantic_f1_score import semantic_f1_score
from toy_labels import ABC_LABELS, ABC_SIMILARITY, a, b


@parametrize_named(
    ("sample_weight", "message"),
    {
        "negative": ([1, -1], r"`sample_weight\[1\]` .*not a weight"),
        "infinite": ([inf, 1], r"`sample_weight\[0\]` .*not a weight"),
        "NaN": ([1, nan], r"`sample_weight\[1\]` .*not a weight"),
        "all zero": ([0, 0], "`sample_weight` is 0 for every sample"),
        "length mismatch": ([1], "length 2 but `sample_weight` has length 1"),
    },
)
def test_invalid_sample_weight_raises(sample_weight, message):
    with assert_raises(message):
        semantic_f1_score([a, b], [a, b], ABC_SIMILARITY, sample_weight=sample_weight)


def test_sample_weight_series_with_mismatched_index_raises_until_reset():
    labels = pd.Series(ABC_LABELS, index=["x1", "x2", "x3"])
    weights = pd.Series([1, 1, 1], index=[1, 2, 3])
    with assert_raises("`sample_weight` have different indexes"):
        semantic_f1_score(labels, labels, sample_weight=weights, average="samples")
    assert_allclose(
        semantic_f1_score(
            labels, labels, sample_weight=weights.reset_index(drop=True), average="samples"
        ),
        1,
    )
