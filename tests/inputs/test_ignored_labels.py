"""Labels excluded per sample by `ignoring`, `from_onehot(ignore=...)` or `ignore_index`."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse

import semantic_f1_score as sf
from assertions import assert_raises
from parametrization import parametrize_named
from toy_labels import ABC_LABELS, ABC_SIMILARITY, a, b, c, make_abc_frame

# -1 marks an ignored label. `Y_PRED` is correct except for the ignored labels.
MASKED_ONEHOT = np.array([[1, -1, 0], [-1, 0, 1]])
IS_IGNORED = MASKED_ONEHOT < 0
Y_PRED = [[a, b], [a, c]]


@parametrize_named(
    "y_true",
    {
        "lists": sf.from_onehot(MASKED_ONEHOT.tolist(), ignore=-1),
        "sparse": sf.from_onehot(sparse.csr_array(MASKED_ONEHOT), ignore=-1),
        "text": sf.from_onehot(sf.from_text(["1,-1,0", "-1,0,1"]), ignore=-1),
        "nullable": sf.from_onehot(
            make_abc_frame(MASKED_ONEHOT).astype("Int64").replace(-1, pd.NA), ignore=np.nan
        ),
        "boolean mask": sf.ignoring(MASKED_ONEHOT > 0, IS_IGNORED),
        "text mask": sf.ignoring([a, c], sf.from_text([b, a])),
        "sentinel and mask": sf.ignoring(
            sf.from_onehot([[1, -1, 0], [0, 0, 1]], ignore=-1), [[], [a]]
        ),
    },
)
def test_predicted_ignored_labels_are_not_false_positives(y_true):
    assert sf.semantic_f1_score(y_true, Y_PRED, ABC_SIMILARITY) == 1
    assert sf.hungarian_score(Y_PRED, y_true, ABC_SIMILARITY) == 1


def test_frame_frontends_ignore_nulls_in_onehot_columns():
    onehot = make_abc_frame(np.where(IS_IGNORED, None, MASKED_ONEHOT))
    columns = {**onehot.to_dict("list"), "pred": Y_PRED}
    true_columns = sf.from_onehot(ABC_LABELS, ignore=np.nan)

    polars_score = sf.polars.score(true_columns, "pred", ABC_SIMILARITY)
    assert pl.DataFrame(columns).select(polars_score).item() == 1

    pandas_scores = sf.pandas.pointwise(pd.DataFrame(columns), true_columns, "pred", ABC_SIMILARITY)
    assert pandas_scores["f1"].tolist() == [1, 1]


def test_ignored_label_gives_no_partial_credit():
    assert sf.pointwise_semantic_f1_score([b], sf.ignoring([a], [b]), ABC_SIMILARITY).f1 == 0


def test_ignoring_applies_after_ancestor_expansion():
    edges = {"root": [a, b]}
    for y_true in [
        sf.ignoring(sf.with_ancestors([a], edges), ["root"]),
        sf.with_ancestors(sf.ignoring([a], ["root"]), edges),
    ]:
        assert sf.semantic_f1_score(y_true, sf.with_ancestors([b], edges)) == 0


def test_ignoring_applies_after_top_k_selection():
    y_pred = sf.from_scores([{a: 0.5, b: 0.9}], top_k=1)
    assert sf.semantic_f1_score(sf.ignoring([a], [b]), y_pred) == 0


def test_report_baselines_exclude_ignored_labels():
    """Only the true label of each sample is scored, so predicting all labels is perfect."""
    y_true = sf.ignoring([[a], [b]] * 20, [[b, c], [a, c]] * 20)
    averages = sf.evaluate(y_true, [ABC_LABELS] * 40, ABC_SIMILARITY).report().averages
    assert averages["all_f1"][-1] == 1
    assert averages["shuffled_f1"][-1] == 1
    assert averages["constant_f1"][-1] == 0.5


@parametrize_named(
    "y_true",
    {
        "array": MASKED_ONEHOT,
        "lists": MASKED_ONEHOT.tolist(),
        "NaN": np.where(IS_IGNORED, np.nan, MASKED_ONEHOT),
    },
)
def test_undeclared_sentinel_raises_and_suggests_ignore(y_true):
    with assert_raises(r"from_onehot\(y, ignore=(-1|nan)\)"):
        sf.semantic_f1_score(y_true, Y_PRED, ABC_SIMILARITY)


def test_ignored_labels_outside_y_true_raise():
    masked_labels = sf.ignoring(Y_PRED, Y_PRED)
    message = "`(y_pred|y)` has ignored labels, which only the true labels"
    with assert_raises(message):
        sf.semantic_f1_score(Y_PRED, masked_labels)
    with assert_raises(message):
        sf.similarity.cooccurrence(masked_labels)


def test_from_onehot_raises_on_ignore_zero():
    with assert_raises("other than 0 and 1"):
        sf.from_onehot(MASKED_ONEHOT, ignore=0)


@parametrize_named(
    ("y_true", "logits"),
    {
        "multilabel": (np.where(IS_IGNORED, -100, MASKED_ONEHOT), [[1.0, 1, -1], [1, -1, 1]]),
        "multiclass": ([0, -100, 2], [[1.0, -1, -1], [1, 1, 1], [-1, -1, 1]]),
        "single logit": ([[1], [-100], [0]], [[1.0], [1], [-1]]),
    },
)
def test_compute_metrics_excludes_ignore_index(y_true, logits):
    compute_metrics = sf.compute_metrics(threshold=0, ignore_index=-100)
    prediction = SimpleNamespace(predictions=np.array(logits), label_ids=np.array(y_true))
    assert compute_metrics(prediction)["semantic_f1"] == 1
