"""Column names, masks, samples and arguments are never discarded silently."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import semantic_f1_score as sf
from assertions import assert_raises
from parametrization import parametrize_named
from toy_labels import ABC_LABELS, ABC_SIMILARITY, PERMUTED_ONEHOT, a, b


def test_polars_score_uses_all_samples_of_exploded_expressions():
    """One row explodes into three samples, of which one is correct."""
    frame = pl.DataFrame({"group": [0], "true": [[a, b, b]], "pred": [[a, a, a]]})
    score = sf.polars.score(pl.col("true").explode(), pl.col("pred").explode(), average="samples")
    assert frame.select(score).item() == pytest.approx(1 / 3)
    assert frame.group_by("group").agg(score)["f1"].item() == pytest.approx(1 / 3)


def test_f1_score_raises_on_dask_frame():
    with assert_raises("names in a dask DataFrame would be lost"):
        sf.semantic_f1_score(
            ["c", a, b], dd.from_pandas(PERMUTED_ONEHOT, npartitions=1), ABC_SIMILARITY
        )


def test_similarity_raises_on_arrow_table():
    with assert_raises("names in a pyarrow Table would be lost"):
        sf.Similarity(pa.table(ABC_SIMILARITY.to_pandas().reset_index(drop=True)))


MASKED_IDENTITY = np.ma.masked_equal(np.eye(3), 0)


@parametrize_named(
    "call",
    {
        "sample_weight": lambda: sf.semantic_f1_score(
            ABC_LABELS, ABC_LABELS, sample_weight=MASKED_IDENTITY[0]
        ),
        "similarity matrix": lambda: sf.Similarity(MASKED_IDENTITY),
        "list of similarity rows": lambda: sf.Similarity(list(MASKED_IDENTITY)),
        "one-hot rows": lambda: sf.semantic_f1_score(list(MASKED_IDENTITY), np.eye(3)),
        "rows of scores": lambda: sf.semantic_f1_score(
            ABC_LABELS, sf.from_scores(list(MASKED_IDENTITY), 0.5), ABC_SIMILARITY
        ),
        "thresholds": lambda: sf.from_scores(np.eye(3), MASKED_IDENTITY[0]),
        "embeddings": lambda: sf.similarity.from_embeddings(MASKED_IDENTITY),
    },
)
def test_masked_array_raises(call):
    with assert_raises("masked"):
        call()


@parametrize_named(
    ("frontend", "make_frame"),
    {"pandas": (sf.pandas, pd.DataFrame), "polars": (sf.polars, pl.DataFrame)},
)
def test_from_long_raises_on_prediction_only_column_in_true_labels(frontend, make_frame):
    table = make_frame({"id": [1, 1], "label": [a, b], "varying": [1, 0], "ones": [1, 1]})
    for options in [{"score": "varying"}, {"by": "ones"}]:
        with assert_raises("`gold` has the column"):
            frontend.from_long(table, table, **options)
    # A score column of ones marks every label as true, so no information is lost.
    assert len(frontend.from_long(table, table, score="ones")) == 1


def test_threshold_list_raises_on_permuted_columns():
    with assert_raises("`threshold` is a list.*Pass a dict by label"):
        sf.semantic_f1_score(
            ["c", a, b], sf.from_scores(PERMUTED_ONEHOT * 0.6, [0.5, 0.5, 0.9]), ABC_SIMILARITY
        )
