"""With no `similarity`, replacing a scikit-learn function by ours never changes a result.

The inputs are drawn in the containers and dtypes that scikit-learn accepts, and each keyword
argument is drawn or omitted, so that the defaults are compared too.
"""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.sparse import csc_array, csr_matrix
from sklearn import metrics as sklearn_metrics

import semantic_f1_score as sf
from assertions import assert_allclose

FUNCTIONS = {
    "precision_score": sf.semantic_precision_score,
    "recall_score": sf.semantic_recall_score,
    "f1_score": sf.semantic_f1_score,
    "fbeta_score": sf.semantic_fbeta_score,
    "jaccard_score": sf.semantic_fstar_score,
    "precision_recall_fscore_support": sf.semantic_precision_recall_fscore_support,
}
CLASS_LISTS = [
    [0, 1],
    [-1, 1],
    [1, 2],
    [False, True],
    [0.0, 1.0],
    ["ham", "spam"],
    ["0", "1"],
    [0, 1, 2, 3],
    [-100, 1, 7],
    [1.0, 2.0, 5.0],
    ["b", "c", "a"],
    ["10", "2", "1"],
]
CONTAINERS_1D = {
    "list": list,
    "tuple": tuple,
    "array": np.array,
    "column vector": lambda values: np.array(values)[:, None],
    "pandas Series": pd.Series,
    "pandas categorical": lambda values: pd.Series(values, dtype="category"),
    "pandas frame": lambda values: pd.DataFrame({"target": values}),
    "polars Series": pl.Series,
}
CONTAINERS_2D = {
    "list": lambda table: table.tolist(),
    "int8 array": lambda table: table.astype(np.int8),
    "bool array": lambda table: table.astype(bool),
    "float array": lambda table: table.astype(np.float32),
    "csr": csr_matrix,
    "csc": csc_array,
    "pandas frame": pd.DataFrame,
    "named pandas frame": lambda table: pd.DataFrame(table).add_prefix("label "),
}


def keyword_arguments(labels, n_samples):
    """Draw any subset of the keyword arguments that all the functions share."""
    weights = st.lists(st.sampled_from([0, 0.5, 1, 3]), min_size=n_samples, max_size=n_samples)
    return st.fixed_dictionaries(
        {},
        optional={
            "average": st.sampled_from(["binary", "micro", "macro", "weighted", "samples", None]),
            "labels": st.none() | st.lists(st.sampled_from(labels), min_size=1, unique=True),
            "pos_label": st.sampled_from(labels),
            "sample_weight": st.none() | weights.filter(any),
            "zero_division": st.sampled_from(["warn", 0, 1.0, np.nan]),
        },
    )


@st.composite
def binary_or_multiclass_calls(draw):
    """Draw `y_true` and `y_pred` with one label per sample, and keyword arguments."""
    classes = draw(st.sampled_from(CLASS_LISTS))
    n_samples = draw(st.integers(1, 6))
    targets = st.lists(st.sampled_from(classes), min_size=n_samples, max_size=n_samples)
    containers = st.sampled_from(list(CONTAINERS_1D))
    y_true = CONTAINERS_1D[draw(containers)](draw(targets))
    y_pred = CONTAINERS_1D[draw(containers)](draw(targets))
    return y_true, y_pred, draw(keyword_arguments(classes, n_samples))


@st.composite
def multilabel_calls(draw):
    """Draw `y_true` and `y_pred` as indicator matrices, and keyword arguments."""
    n_labels = draw(st.integers(2, 4))
    n_samples = draw(st.integers(1, 5))
    rows = st.lists(st.integers(0, 1), min_size=n_labels, max_size=n_labels)
    tables = st.lists(rows, min_size=n_samples, max_size=n_samples).map(np.array)
    containers = st.sampled_from(list(CONTAINERS_2D))
    y_true = CONTAINERS_2D[draw(containers)](draw(tables))
    y_pred = CONTAINERS_2D[draw(containers)](draw(tables))
    return y_true, y_pred, draw(keyword_arguments(range(n_labels), n_samples))


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("calls", [binary_or_multiclass_calls, multilabel_calls])
@settings(max_examples=3 * settings().max_examples)
@given(data=st.data(), beta=st.sampled_from([0, 0.5, 1, 2, np.inf]))
def test_result_equals_sklearn_wherever_it_accepts_the_call(name, calls, data, beta):
    y_true, y_pred, keywords = data.draw(calls())
    if name == "fbeta_score" or (name == "precision_recall_fscore_support" and beta != 1):
        keywords["beta"] = beta

    with warnings.catch_warnings(action="ignore"):
        try:
            expected = getattr(sklearn_metrics, name)(y_true, y_pred, **keywords)
        except (TypeError, ValueError):
            assume(False)
        actual = FUNCTIONS[name](y_true, y_pred, **keywords)

    assert np.shape(actual) == np.shape(expected)
    assert_allclose(np.array(actual, float), np.array(expected, float))
