"""Given malformed arguments, a public function returns or raises its own validation error."""

import linecache
import traceback
from contextlib import suppress
from functools import partial
from math import inf, nan
from types import SimpleNamespace

import dask
import dask.dataframe as dd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import semantic_f1_score as sf
from assertions import ignore_warnings
from public_metrics import METRICS
from toy_labels import ABC_LABELS

SIMILARITY = sf.similarity.ordinal(ABC_LABELS)
Y_TRUE = [["a"], ["b", "c"]]
Y_PRED = [["b"], ["c"]]
LABEL_ARGUMENTS = {"y_true": Y_TRUE, "y_pred": Y_PRED, "similarity": SIMILARITY}
SCORE_ARGUMENTS = {
    "y_true": Y_TRUE,
    "y_score": np.eye(3)[:2],
    "similarity": SIMILARITY,
    "average": "macro",
}
POINTWISE_ARGUMENTS = {"pred": ["a"], "true": ["b"], "similarity": SIMILARITY}
COLUMN_ARGUMENTS = {"true": "t", "pred": "p", "similarity": SIMILARITY}
SCORING_OPTIONS = {
    "labels": None,
    "sample_weight": None,
    "zero_division": 0,
    "counting": "paper",
    "matching": "best",
    "label_weight": None,
}
KERNEL_OPTIONS = {"kernel": "cosine", "scale": None, "baseline": None, "bandwidth": None}
LONG_FORMAT_OPTIONS = {"id": "id", "label": "label", "score": "s", "top_k": 1, "threshold": None}
FRAME_DATA = {"t": Y_TRUE, "p": Y_PRED, "id": [1, 2], "label": ["a", "b"], "s": [0.1, 0.2]}
LONG_TRUE_DATA = {"id": [1, 2], "label": ["a", "b"]}
DASK_FRAME = dd.from_pandas(pd.DataFrame(FRAME_DATA), npartitions=2)
EVALUATION = sf.evaluate(**LABEL_ARGUMENTS)


def wrap_input_format(input_format):
    """Return a function that scores the result of `input_format` as `y_pred`."""

    def score_input(**arguments):
        return sf.semantic_f1_score(Y_TRUE, input_format(**arguments), SIMILARITY)

    return score_input


def wrap_polars_expression(make_expression):
    """Return a function that evaluates the result of `make_expression` on `FRAME_DATA`."""

    def evaluate_expression(**arguments):
        expression = make_expression(**arguments)
        # Polars, not the library, validates column names.
        with suppress(pl.exceptions.ColumnNotFoundError, pl.exceptions.DuplicateError):
            return pl.DataFrame(FRAME_DATA).select(expression)

    return evaluate_expression


def wrap_similarity_builder(builder):
    """Return a function that calls `builder` and asserts that all similarities are in [0, 1]."""

    def build_and_check(**arguments):
        similarity = builder(**arguments)
        values = similarity.to_numpy()
        assert np.all((values >= 0) & (values <= 1))
        return repr(similarity)

    return build_and_check


def accumulate_and_score(similarity, beta, labels, other, **batch):
    """Update a new accumulator with `batch`, merge `other` and return the score."""
    accumulator = sf.Accumulator(similarity, beta=beta, labels=labels)
    accumulator.update(**batch)
    return accumulator.merge(other).score()


def render_evaluation(top, side, **arguments):
    """Call `evaluate` and return its three tables as strings."""
    evaluation = sf.evaluate(**arguments)
    return (
        str(evaluation.report()),
        str(evaluation.near_misses(top, side)),
        str(evaluation.worst_rows(top)),
    )


def compute_trainer_metrics(logits, **options):
    """Call the `compute_metrics` callback on a stub of the Trainer's `EvalPrediction`."""
    callback = sf.compute_metrics(**options)
    return callback(SimpleNamespace(predictions=logits, label_ids=ABC_LABELS))


def build_lin_similarity(y, edges):
    """Build a Lin similarity with the information content estimated from `y`."""
    information = sf.similarity.information_content(y, edges)
    return sf.similarity.hierarchy(edges=edges, method="lin", information=information)


# Maps a test ID to a function and valid keyword arguments, each of which is fuzzed.
VALID_CALLS = {
    **{
        name: (
            metric,
            {
                **LABEL_ARGUMENTS,
                **SCORING_OPTIONS,
                "average": "macro",
                "pos_label": 1,
                "num_to_str_fn": None,
            },
        )
        for name, metric in METRICS.items()
    },
    "pointwise_semantic_f1_score": (sf.pointwise_semantic_f1_score, POINTWISE_ARGUMENTS),
    "extended_hungarian_match": (
        sf.extended_hungarian_match,
        {**POINTWISE_ARGUMENTS, "mean_type": "harmonic"},
    ),
    "hungarian_score": (
        sf.hungarian_score,
        {"preds": Y_PRED, "trues": Y_TRUE, "similarity": SIMILARITY},
    ),
    "Similarity": (
        wrap_similarity_builder(sf.Similarity),
        {"values": np.eye(3), "labels": None, "unknown": "error"},
    ),
    "from_onehot": (wrap_input_format(sf.from_onehot), {"y": np.eye(3)[:2], "labels": None}),
    "ignoring": (
        lambda **kwargs: sf.semantic_f1_score(sf.ignoring(**kwargs), ABC_LABELS, SIMILARITY),
        {"y_true": ABC_LABELS, "unjudged": ABC_LABELS},
    ),
    "from_onehot with ignore": (
        lambda **kwargs: sf.semantic_f1_score(sf.from_onehot(**kwargs), ABC_LABELS, SIMILARITY),
        {"y": np.eye(3), "ignore": -1},
    ),
    "from_ids": (wrap_input_format(sf.from_ids), {"y": [0, 1], "mapping": ABC_LABELS, "pad": None}),
    "from_scores": (
        wrap_input_format(sf.from_scores),
        {"scores": np.eye(3)[:2], "threshold": 0.5, "top_k": None, "labels": None},
    ),
    "from_text": (wrap_input_format(sf.from_text), {"y": ["a", "b,c"], "sep": ","}),
    "Accumulator": (
        accumulate_and_score,
        {
            **LABEL_ARGUMENTS,
            "beta": 1,
            "labels": None,
            "sample_weight": None,
            "other": sf.Accumulator(SIMILARITY),
        },
    ),
    "evaluate": (
        render_evaluation,
        {**LABEL_ARGUMENTS, **SCORING_OPTIONS, "beta": 1, "top": 3, "side": "gold"},
    ),
    "precision_recall_curve": (sf.precision_recall_curve, {**SCORE_ARGUMENTS, **SCORING_OPTIONS}),
    "precision_recall_at_k": (
        sf.precision_recall_at_k,
        {**SCORE_ARGUMENTS, "k": 2, "average": "micro", "divide_by_k": True},
    ),
    "tune_thresholds": (
        sf.tune_thresholds,
        {**SCORE_ARGUMENTS, "per_label": True, "top_k": 2, "beta": 1},
    ),
    "confidence_interval": (
        sf.confidence_interval,
        {
            **LABEL_ARGUMENTS,
            "average": "macro",
            "clusters": None,
            "confidence_level": 0.9,
        },
    ),
    "runs": (
        lambda **kwargs: sf.confidence_interval(ABC_LABELS, sf.runs(**kwargs), SIMILARITY),
        {"predictions": [ABC_LABELS, ABC_LABELS]},
    ),
    "compare": (
        sf.compare,
        {
            "y_true": ABC_LABELS,
            "pred_a": ABC_LABELS,
            "pred_b": ABC_LABELS,
            "similarity": SIMILARITY,
            "n_resamples": 5,
        },
    ),
    "leaderboard": (
        lambda columns, digits, **kwargs: sf.leaderboard(**kwargs).to_latex(columns, digits),
        {
            "y_true": ABC_LABELS,
            "systems": {"x": ABC_LABELS},
            "similarity": SIMILARITY,
            "average": "macro",
            "by": [1, 1, 1],
            "columns": None,
            "digits": None,
            "n_resamples": 9,
            "clusters": None,
            "labels": None,
        },
    ),
    "validate_similarity": (
        sf.validate_similarity,
        {
            "y_true": ABC_LABELS,
            "y_pred": ABC_LABELS[::-1],
            "similarity": SIMILARITY,
            "n_resamples": 5,
            "rng": 0,
            "sample_weight": None,
        },
    ),
    "decode_labels": (sf.decode_labels, {"y": ABC_LABELS, "similarity": SIMILARITY}),
    "agreement": (
        lambda **kwargs: sf.agreement(**kwargs).to_markdown(),
        {
            "ratings": [(1, "x", "a"), (1, "y", "b")],
            "similarity": SIMILARITY,
            "systems": {"z": ["a"]},
            "labels": "labels",
            "blank": None,
        },
    ),
    "agreement by annotator": (
        lambda ratings: sf.agreement({"x": ["a", "b"], "y": ratings}),
        {"ratings": ["a", None]},
    ),
    "compute_metrics": (
        compute_trainer_metrics,
        {"logits": np.eye(3), "similarity": SIMILARITY, "threshold": 0, "top_k": None},
    ),
    "plot.leaderboard": (
        sf.plot.leaderboard,
        {"board": sf.leaderboard(ABC_LABELS, {"x": ABC_LABELS}, average="samples")},
    ),
    "sensitivity": (
        sf.sensitivity,
        {
            "y_true": ABC_LABELS,
            "systems": {"x": ABC_LABELS},
            "similarity": SIMILARITY,
            "mix": [1],
            "noise": [0.1],
            "n_draws": 1,
        },
    ),
    "identity": (wrap_similarity_builder(sf.similarity.identity), {"labels": ABC_LABELS}),
    "ring": (
        wrap_similarity_builder(sf.similarity.ring),
        {"labels": ABC_LABELS, "angles": None, "scale": "clip"},
    ),
    "plutchik": (wrap_similarity_builder(sf.similarity.plutchik), {"labels": ["joy"]}),
    "groups": (
        wrap_similarity_builder(sf.similarity.groups),
        {"mapping": {"g": ABC_LABELS}, "labels": None, "within": 0.5},
    ),
    "moral_foundations": (
        wrap_similarity_builder(sf.similarity.moral_foundations),
        {"labels": ["care"], "across": 0},
    ),
    "ordinal": (
        wrap_similarity_builder(sf.similarity.ordinal),
        {"labels": ABC_LABELS, "reach": None},
    ),
    "hierarchy": (
        wrap_similarity_builder(sf.similarity.hierarchy),
        {"edges": [("a", "b")], "labels": None, "method": "overlap", "order": None},
    ),
    "information_content": (
        wrap_similarity_builder(build_lin_similarity),
        {"y": ABC_LABELS, "edges": {"a": ["b", "c"]}},
    ),
    "hierarchy with lin": (
        wrap_similarity_builder(partial(sf.similarity.hierarchy, [("a", "b")], method="lin")),
        {"information": {"a": 0, "b": 1}},
    ),
    "with_ancestors": (
        wrap_input_format(sf.with_ancestors),
        {"y": ["a", "b"], "edges": {"a": ["b"]}, "order": None, "relations": None},
    ),
    "cooccurrence": (
        wrap_similarity_builder(sf.similarity.cooccurrence),
        {"y": ABC_LABELS, "labels": None, "method": "npmi"},
    ),
    "correlation": (
        wrap_similarity_builder(sf.similarity.correlation),
        {"y": ABC_LABELS, "labels": None, "scale": "shift"},
    ),
    "from_embeddings": (
        wrap_similarity_builder(sf.similarity.from_embeddings),
        {"vectors": np.eye(3), "labels": None, **KERNEL_OPTIONS},
    ),
    "from_distances": (
        wrap_similarity_builder(sf.similarity.from_distances),
        {"distances": 1 - np.eye(3), "labels": None, **KERNEL_OPTIONS},
    ),
    "from_encoder": (
        lambda vectors, **kwargs: sf.similarity.from_encoder(lambda texts: vectors, **kwargs)[
            "a", "b"
        ],
        {"vectors": np.eye(2), "labels": None, "batch_size": 9, "matrix": None},
    ),
    "from_function": (
        lambda value, **kwargs: sf.similarity.from_function(lambda *_: value, **kwargs)["a", "b"],
        {
            "value": 0.5,
            "labels": None,
            "batched": False,
            "name": None,
            "batch_size": 9,
            "class_key": None,
            "max_workers": 1,
            "cache": None,
        },
    ),
    "build_edges": (sf.similarity.build_edges, {"paths": ["a > b"], "sep": None}),
    "continuous": (
        lambda samples, **kwargs: sf.semantic_f1_score(
            samples, samples, sf.similarity.continuous(**kwargs)
        ),
        {"samples": [[[1, 2]]], **KERNEL_OPTIONS},
    ),
    "subset": (
        wrap_similarity_builder(sf.similarity.subset),
        {"similarity": SIMILARITY, "labels": ["a"]},
    ),
    "symmetrize": (
        wrap_similarity_builder(sf.similarity.symmetrize),
        {"similarity": SIMILARITY, "method": "min"},
    ),
    "rescale": (
        wrap_similarity_builder(sf.similarity.rescale),
        {"similarity": SIMILARITY, "low": 0.1, "high": 1},
    ),
    "cutoff": (
        wrap_similarity_builder(sf.similarity.cutoff),
        {"similarity": SIMILARITY, "below": 0.1},
    ),
    "cap": (
        wrap_similarity_builder(sf.similarity.cap),
        {"similarity": SIMILARITY, "mapping": {"g": ABC_LABELS}, "across": 0},
    ),
    "mix": (
        wrap_similarity_builder(sf.similarity.mix),
        {"similarity": SIMILARITY, "other": SIMILARITY, "weight": 0.5},
    ),
    "add_noise": (
        wrap_similarity_builder(sf.similarity.add_noise),
        {"similarity": SIMILARITY, "spread": 0.1, "rng": 0},
    ),
    "permute_rows": (
        wrap_similarity_builder(sf.similarity.permute_rows),
        {"similarity": SIMILARITY, "rng": 0},
    ),
    "diagnose": (
        lambda **kwargs: repr(sf.similarity.diagnose(**kwargs)),
        {"similarity": SIMILARITY, "top": 2},
    ),
    **{
        f"pandas.{name}": (
            getattr(sf.pandas, name),
            {"df": pd.DataFrame(FRAME_DATA), **COLUMN_ARGUMENTS},
        )
        for name in ("pointwise", "matches", "hungarian")
    },
    **{
        f"pandas.{name}": (
            getattr(sf.pandas, name),
            {"df": pd.DataFrame(FRAME_DATA), **COLUMN_ARGUMENTS, "by": None, **SCORING_OPTIONS},
        )
        for name in ("score", "per_label")
    },
    **{
        f"polars.{name}": (wrap_polars_expression(getattr(sf.polars, name)), COLUMN_ARGUMENTS)
        for name in ("pointwise", "matches", "hungarian", "score", "per_label")
    },
    **{
        f"dask.{name}": (getattr(sf.dask, name), {"df": DASK_FRAME, **COLUMN_ARGUMENTS, "by": None})
        for name in ("score", "per_label")
    },
    "pandas.from_long": (
        sf.pandas.from_long,
        {
            "gold": pd.DataFrame(LONG_TRUE_DATA),
            "predicted": pd.DataFrame(FRAME_DATA),
            **LONG_FORMAT_OPTIONS,
            "by": None,
        },
    ),
    "polars.from_long": (
        sf.polars.from_long,
        {
            "gold": pl.DataFrame(LONG_TRUE_DATA),
            "predicted": pl.DataFrame(FRAME_DATA),
            **LONG_FORMAT_OPTIONS,
            "by": (),
        },
    ),
    "plot.matrix": (sf.plot.matrix, {"similarity": SIMILARITY}),
    "plot.partial_credit": (sf.plot.partial_credit, {"evaluation": EVALUATION, "top": 2}),
    "plot.precision_recall": (
        sf.plot.precision_recall,
        {"data": (0.1, 0.2), "curves": None, "beta": 1},
    ),
    "plot.sensitivity": (
        sf.plot.sensitivity,
        {"result": sf.sensitivity(ABC_LABELS, {"x": ABC_LABELS}, SIMILARITY, n_draws=1)},
    ),
}

scalars = st.sampled_from(
    [
        None,
        nan,
        inf,
        -1,
        0,
        1,
        2,
        7,
        0.5,
        True,
        2**62,
        "",
        "a",
        "b",
        "t",
        "id",
        "a,b",
        "[",
        b"a",
        1j,
        pd.NA,
    ]
)
nested_values = st.recursive(
    scalars,
    lambda elements: (
        st.lists(elements, max_size=3)
        | st.tuples(elements, elements)
        | st.dictionaries(scalars, elements, max_size=3)
        | st.frozensets(scalars, max_size=2)
    ),
    max_leaves=9,
)
CONTAINER_CONSTRUCTORS = [
    np.array,
    partial(np.array, dtype=object),
    pd.Series,
    pd.DataFrame,
    pl.Series,
    pl.DataFrame,
    sparse.csr_array,
]


def make_2d_list_strategy(shape):
    """Return a strategy for lists of lists with `shape`, biased toward the values 0 and 1."""
    row_count, column_count = shape
    cells = st.sampled_from([0, 1]) | scalars
    rows = st.lists(cells, min_size=column_count, max_size=column_count)
    return st.lists(rows, min_size=row_count, max_size=row_count)


def try_convert_to_container(value, constructor):
    """Return `constructor(value)`, or `value` if the constructor raises."""
    try:
        with ignore_warnings():
            return constructor(value)
    except (Exception, pl.exceptions.PanicException):
        return value


lists_2d = st.tuples(st.integers(0, 3), st.integers(0, 3)).flatmap(make_2d_list_strategy)
containers = st.builds(
    try_convert_to_container,
    st.lists(nested_values, min_size=2, max_size=2) | lists_2d,
    st.sampled_from(CONTAINER_CONSTRUCTORS),
)
library_objects = st.sampled_from(
    [
        sf.similarity.continuous(),
        sf.Similarity(SIMILARITY, unknown="unrelated"),
        np.eye(3),
        sf.from_text(["a", ""]),
    ]
)
malformed_values = nested_values | lists_2d | containers | library_objects


def assert_returns_or_raises_validation_error(function):
    """Call `function`, allowing only a ValueError or TypeError from a `raise` in the library."""
    try:
        with ignore_warnings(), dask.config.set(scheduler="synchronous"):
            function()
    except (ValueError, TypeError) as error:
        innermost_frame = traceback.extract_tb(error.__traceback__)[-1]
        source_line = linecache.getline(innermost_frame.filename, innermost_frame.lineno).strip()
        is_in_library = "semantic_f1_" in innermost_frame.filename
        if not (is_in_library and source_line.startswith("raise")):
            raise
    finally:
        plt.close("all")


def test_valid_calls_cover_every_public_function():
    exported_names = [*sf.__all__, *sf.similarity.__all__]
    function_names = {
        name for name in exported_names if name.islower() and not name.startswith("_")
    }
    for module_name in ["pandas", "polars", "dask", "plot"]:
        module = getattr(sf, module_name)
        function_names |= {f"{module_name}.{name}" for name in module.__all__ if name.islower()}

    # "similarity" is a subpackage.
    assert function_names - set(VALID_CALLS) == {"similarity"}


@pytest.mark.parametrize("call_name", VALID_CALLS)
def test_valid_arguments_return_result(call_name):
    function, arguments = VALID_CALLS[call_name]

    with ignore_warnings():
        assert function(**arguments) is not None
    plt.close("all")


@pytest.mark.parametrize(
    "y_pred",
    [
        pd.DataFrame([[1, 0]], columns=pd.Index([pd.NA, "a"], dtype=object)),
        sf.from_scores([{pd.NA: 0.9, "a": 0.1}], 0.5),
    ],
    ids=["column name", "key of a score"],
)
def test_pandas_na_as_a_label_name_raises_value_error(y_pred):
    with pytest.raises(ValueError, match="<NA>"):
        sf.semantic_f1_score([["a"]], y_pred)


@pytest.mark.parametrize("call_name", VALID_CALLS)
@given(data=st.data())
def test_malformed_argument_raises_only_validation_errors(call_name, data):
    function, valid_arguments = VALID_CALLS[call_name]
    parameter_name = data.draw(st.sampled_from(list(valid_arguments)))
    arguments = valid_arguments | {parameter_name: data.draw(malformed_values)}

    assert_returns_or_raises_validation_error(lambda: function(**arguments))


@settings(max_examples=settings().max_examples * 10)
@given(
    labels=malformed_values,
    similarity=st.sampled_from([None, SIMILARITY, np.eye(2)]),
    input_format=st.sampled_from([None, sf.from_ids, sf.from_onehot, sf.from_text]),
)
def test_malformed_y_true_and_y_pred_raise_only_validation_errors(labels, similarity, input_format):
    if input_format is not None and not isinstance(labels, sf.Form):
        labels = input_format(labels)

    assert_returns_or_raises_validation_error(
        lambda: sf.semantic_f1_score(labels, labels, similarity, average=None)
    )
    if isinstance(labels, pl.Series) and labels.dtype != pl.Object:
        frame = labels.rename("t").to_frame()
        assert_returns_or_raises_validation_error(
            lambda: frame.select(sf.polars.per_label("t", "t", similarity))
        )
