"""Static type assertions on the public API. `nox -s types` runs mypy on this file."""

from collections.abc import Hashable
from typing import Any, assert_type

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse

import semantic_f1_score as sf
from semantic_f1_score.analysis import Curve
from semantic_f1_score.semantic_f1 import samples_semantic_f1_score, semantic_macro_f1_score

FloatArray = np.ndarray[Any, np.dtype[np.float64]]

similarity = sf.similarity.ordinal(["low", "high"])
y_true: sf.LabelsLike = [["low"], ["high"]]
y_score: sf.ScoresLike = np.eye(2)
matrix: sf.MatrixLike = [[1, 0.5], [0.5, 1]]
y_pred = sf.from_scores(y_score, threshold=0.5)

assert_type(sf.semantic_f1_score(y_true, y_pred, similarity), float)
assert_type(sf.semantic_f1_score(pd.Series(["low"]), pl.Series(["low"]), average="macro"), float)
assert_type(
    sf.semantic_recall_score(sparse.csr_array(np.eye(2)), y_pred, matrix, average=None), FloatArray
)
assert_type(sf.semantic_f1_score(y_true, y_pred, similarity, ["low"], "macro"), float)
assert_type(sf.semantic_f1_score(y_true, y_pred, similarity, None, None), FloatArray)
assert_type(y_pred, sf.Form)
assert_type(sf.semantic_fbeta_score(y_true, y_pred, beta=2, average=None), FloatArray)
assert_type(sf.semantic_precision_recall_fscore_support(y_true, y_pred, similarity)[0], FloatArray)
assert_type(sf.semantic_precision_recall_fscore_support(y_true, y_pred, average="macro")[0], float)
assert_type(sf.evaluate(y_true, y_pred, similarity).score("micro"), float)
assert_type(sf.evaluate(y_true, y_pred, similarity).score(None), FloatArray)
assert_type(sf.precision_recall_curve(y_true, y_score, similarity), Curve)
assert_type(
    sf.precision_recall_curve(y_true, y_score, similarity, average=None), dict[Hashable, Curve]
)
assert_type(sf.pandas.per_label(pd.DataFrame({"t": ["low"]}), "t", "t", similarity), pd.DataFrame)
assert_type(sf.precision_recall_curve(y_true, y_score, similarity, None), dict[Hashable, Curve])
assert_type(sf.pointwise_semantic_f1_score("low", "low", similarity).f1, float)
assert_type(sf.pointwise_semantic_f1_score("low", "low", return_components=True)["recall"], float)
assert_type(sf.pointwise_semantic_f1_score("low", "low", similarity, None, True)["recall"], float)
assert_type(sf.pointwise_semantic_f1_score(pred_set=["low"], true_set=["low"]).f1, float)
assert_type(
    sf.semantic_f1_score(y_true, y_pred, correlation_matrix=similarity, average=None), FloatArray
)
assert_type(
    sf.Accumulator(similarity).precision_recall_fscore_support(None, labels=None)[0], FloatArray
)
assert_type(samples_semantic_f1_score(y_pred, y_true, similarity), float)
assert_type(
    samples_semantic_f1_score(y_pred, y_true, similarity, return_components=True), dict[str, float]
)
assert_type(semantic_macro_f1_score(y_pred, y_true, similarity, None, None), dict[Hashable, float])
assert_type(
    semantic_macro_f1_score(y_pred, y_true, similarity, average=None, return_components=True),
    dict[Hashable, dict[str, float]],
)
assert_type(sf.polars.from_long(pl.LazyFrame(), pl.LazyFrame()), pl.LazyFrame)


def check_invalid_calls_are_type_errors() -> None:
    """Strict mypy reports unused `type: ignore` comments, so each call must be a type error."""
    sf.semantic_f1_score(y_true, y_pred, average="mean")  # type: ignore[call-overload]
    sf.semantic_f1_score(y_true, y_pred, zero_divison=0)  # type: ignore[call-overload]
    sf.semantic_f1_score(3, y_pred)  # type: ignore[call-overload]
    sf.semantic_recall_score(y_true, y_pred, correlation_matrix=similarity)  # type: ignore[call-overload]
    sf.confidence_interval(y_true, y_pred, zero_divison=0)  # type: ignore[call-overload]
    sf.evaluate(y_true, y_pred).score(metric="f2")  # type: ignore[call-overload]
    sf.evaluate(y_true, y_pred, 0.5)  # type: ignore[arg-type]
