"""`from_long` joins tables with one row per (id, label) pair, identically in pandas and polars."""

from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

import semantic_f1_score as sf
from assertions import assert_allclose, assert_raises
from parametrization import parametrize_named

TRUE_TABLE = {"id": ["01", "02", "01", "03"], "label": ["a", "b", "c", "a"]}
PRED_TABLE = {
    "id": ["02", "01", "01", "01", "04", "01"],
    "label": ["b", "c", "b", "c", "a", "a"],
    "p": [0.2, 0.9, 0.5, 0.8, 0.7, 0.5],
    "is_confident": [True, True, False, False, False, False],
    "model": ["x", "x", "x", "x", "x", "y"],
}


def join_with_pandas(true_table, pred_table, **options):
    """Apply the pandas `from_long` to two dicts of columns, and return a dict of columns."""
    joined = sf.pandas.from_long(pd.DataFrame(true_table), pd.DataFrame(pred_table), **options)
    return joined.to_dict("list")


def join_with_polars(true_table, pred_table, **options):
    """Apply the polars `from_long` to two dicts of columns, and return a dict of columns."""
    joined = sf.polars.from_long(pl.DataFrame(true_table), pl.DataFrame(pred_table), **options)
    return joined.to_dict(as_series=False)


def join_with_lazy_polars(true_table, pred_table, **options):
    """Like `join_with_polars`, but on lazy frames whose strings are categorical."""
    true_frame = pl.LazyFrame(true_table).cast({pl.String: pl.Categorical})
    pred_frame = pl.LazyFrame(pred_table).cast({pl.String: pl.Categorical})
    joined = sf.polars.from_long(true_frame, pred_frame, **options)
    return joined.collect().to_dict(as_series=False)


EAGER_JOINS = {"pandas": join_with_pandas, "polars": join_with_polars}
ALL_JOINS = EAGER_JOINS | {"lazy polars": join_with_lazy_polars}


@parametrize_named("join_tables", ALL_JOINS)
@parametrize_named(
    ("options", "expected_predictions"),
    {
        "no scores": ({}, [["c", "b", "a"], ["b"], [], ["a"]]),
        "threshold": ({"score": "p", "threshold": 0.7}, [["c"], [], [], ["a"]]),
        "top_k": ({"score": "p", "top_k": 2}, [["c", "a"], ["b"], [], ["a"]]),
        "boolean scores": ({"score": "is_confident", "threshold": 0.5}, [["c"], ["b"], [], []]),
        "threshold above all scores": ({"score": "p", "threshold": 1}, [[], [], [], []]),
    },
)
def test_from_long_keeps_ids_of_both_tables(join_tables, options, expected_predictions):
    assert join_tables(TRUE_TABLE, PRED_TABLE, **options) == {
        "id": ["01", "02", "03", "04"],
        "gold": [["a", "c"], ["b"], ["a"], []],
        "predicted": expected_predictions,
    }


@parametrize_named("join_tables", ALL_JOINS)
def test_from_long_gives_each_system_the_true_ids_and_its_own(join_tables):
    """Only the system "x" predicts for the ID "04", which is not in the true table."""
    joined = join_tables(TRUE_TABLE, PRED_TABLE, by="model")
    assert joined["model"] == ["x"] * 4 + ["y"] * 3
    assert joined["id"] == ["01", "02", "03", "04", "01", "02", "03"]
    assert joined["gold"][4:] == joined["gold"][:3]
    assert joined["predicted"][4:] == [["a"], [], []]


@parametrize_named("join_tables", ALL_JOINS)
@parametrize_named(
    ("replaced_columns", "options", "message"),
    {
        "integer and zero-padded ids": ({"id": [2, 1, 1, 1, 4, 1]}, {}, "leading zeros"),
        "disjoint ids": ({"id": list("211141")}, {}, "share no ID"),
        "null label": (
            {"label": ["a", None, "a", "a", "a", "a"]},
            {},
            "`predicted`, row 1: column 'label'",
        ),
        "NaN score": (
            {"p": [0.1] * 5 + [float("nan")]},
            {"score": "p", "top_k": 1},
            "predicted.5.`, column 'p'",
        ),
        "threshold without score": ({}, {"threshold": 0.5}, "require `score`"),
        "list-valued labels": ({"label": [["a"]] * 6}, {}, "holds lists"),
        "blank label": (
            {"label": ["a", "a", " ", "a", "a", "a"]},
            {},
            "`predicted`, row 2: column 'label' is blank",
        ),
        "date and string ids": ({"id": [date(2020, 1, 1)] * 6}, {}, "both date and text"),
        "unused score column": ({"Score": [0.5] * 6}, {}, "Pass score='Score'.*drop the column"),
        "missing column": ({}, {"id": "doc"}, "'doc'"),
    },
)
def test_from_long_raises_on_invalid_input(join_tables, replaced_columns, options, message):
    with assert_raises(message):
        join_tables(TRUE_TABLE, PRED_TABLE | replaced_columns, **options)


def collect_label_sets(frame, document_ids):
    """Return the set of `label_id` values in `frame` for each of `document_ids`."""
    return [set(frame["label_id"][frame["doc_id"] == document_id]) for document_id in document_ids]


@parametrize_named("join_tables", EAGER_JOINS)
def test_from_long_f1_equals_sklearn_on_gnd_dataset(join_tables, data_directory):
    dtypes = {"doc_id": str, "label_id": str}
    true_frame = pd.read_csv(data_directory / "gnd" / "gold.csv", dtype=dtypes)
    pred_frame = pd.read_csv(data_directory / "gnd" / "predictions.csv", dtype=dtypes)

    joined = join_tables(
        true_frame.to_dict("list"),
        pred_frame.to_dict("list"),
        id="doc_id",
        label="label_id",
        score="score",
        threshold=0.3,
    )

    assert len(joined["doc_id"]) == 100
    assert [] in joined["predicted"]
    y_true = collect_label_sets(true_frame, joined["doc_id"])
    y_pred = collect_label_sets(pred_frame[pred_frame["score"] >= 0.3], joined["doc_id"])
    binarizer = MultiLabelBinarizer().fit(y_true + y_pred)
    for average in ["samples", "macro"]:
        actual = sf.semantic_f1_score(joined["gold"], joined["predicted"], average=average)
        expected = f1_score(
            binarizer.transform(y_true), binarizer.transform(y_pred), average=average
        )
        assert_allclose(actual, expected)


@parametrize_named("join_tables", EAGER_JOINS)
def test_from_long_does_not_truncate_float_ids_joined_with_integers(join_tables):
    joined = join_tables({"id": [1, 2], "label": [5, 6]}, {"id": [1.0, 2.5], "label": [5.0, 6.0]})
    assert joined["id"] == [1, 2, 2.5]
    assert joined["predicted"] == [[5], [], [6]]


@parametrize_named(
    ("frontend", "make_frame"),
    {"pandas": (sf.pandas, pd.DataFrame), "polars": (sf.polars, pl.DataFrame)},
)
def test_from_long_preserves_float32_scores_for_thresholding(frontend, make_frame):
    """A float32 score of 0.7 passes the threshold 0.7, applied after or during the join."""
    true_frame = make_frame({"id": [1, 2], "label": ["a", "b"]})
    pred_frame = make_frame(
        {"id": [1, 1, 1], "label": ["a", "c", "a"], "score": np.float32([0.1, 0.3, 0.7])}
    )

    joined = frontend.from_long(true_frame, pred_frame, score="score")
    assert sf.semantic_f1_score(joined["gold"], sf.from_scores(joined["predicted"], 0.7)) == 0.5

    binarized = frontend.from_long(true_frame, pred_frame, score="score", threshold=np.float64(0.7))
    assert [list(labels) for labels in binarized["predicted"]] == [["a"], []]


@parametrize_named(
    ("frontend", "make_frame", "pred_id_dtype"),
    {
        "pandas uint64": (sf.pandas, pd.DataFrame, np.uint64),
        "pandas float64": (sf.pandas, pd.DataFrame, np.float64),
        "polars float64": (sf.polars, pl.DataFrame, np.float64),
    },
)
def test_from_long_raises_if_ids_lose_precision_as_floats(frontend, make_frame, pred_id_dtype):
    ids = np.array([2**60, 2**60 + 1])
    true_frame = make_frame({"id": ids, "label": ["a", "b"]})
    pred_frame = make_frame({"id": ids.astype(pred_id_dtype), "label": ["a", "b"]})
    with pytest.raises(TypeError, match="too long for floats"):
        frontend.from_long(true_frame, pred_frame)


@parametrize_named("join_tables", ALL_JOINS)
@pytest.mark.parametrize("id_variant", ["1", "01 "])
def test_from_long_raises_on_id_variants_across_tables(join_tables, id_variant):
    true_table = {"id": ["01", "10"], "label": ["a", "b"]}
    with pytest.raises(ValueError, match="may be one"):
        join_tables(true_table, true_table | {"id": [id_variant, "10"]})


@parametrize_named("join_tables", ALL_JOINS)
@pytest.mark.parametrize("id_variant", ["1", "01 "])
def test_from_long_accepts_id_variants_present_in_both_tables(join_tables, id_variant):
    table = {"id": ["01", id_variant], "label": ["a", "b"]}
    assert join_tables(table, table)["predicted"] == [["a"], ["b"]]


@parametrize_named("join_tables", ALL_JOINS)
def test_from_long_raises_if_label_lists_resemble_onehot_rows(join_tables):
    table = {"id": [1, 1, 2, 2], "label": [0, 1, 1, 0]}
    with pytest.raises(ValueError, match="both the labels 0 and 1"):
        join_tables(table, table)


@pytest.mark.parametrize("dtype", ["category", "Sparse[float32]", "Float32"])
def test_from_long_compares_threshold_in_float32_for_extension_dtypes(dtype):
    true_table = {"id": [1, 1], "label": ["a", "b"]}
    pred_table = true_table | {"score": pd.Series(np.float32([0.7, 0])).astype(dtype)}
    joined = join_with_pandas(true_table, pred_table, score="score", threshold=0.7)
    assert joined["predicted"] == [["a"]]
