"""The accepted formats and the validation of `label_weight`."""

import numpy as np
import pandas as pd

import semantic_f1_score as sf
from assertions import assert_allclose, assert_raises
from parametrization import parametrize_named
from toy_labels import ABC_IDENTITY, ABC_SIMILARITY, a, b, c

Y_TRUE = [[a, b]]
Y_PRED = [[a, c]]
LABEL_WEIGHT = {a: 3, b: 1, c: 1}
# Only `a` matches exactly, and it has 3 of the total weight of 4 in each input.
EXPECTED_F1 = 0.75


@parametrize_named(
    "label_weight",
    {
        "dict with extra label": {**LABEL_WEIGHT, "z": 9},
        "reversed Series": pd.Series(LABEL_WEIGHT)[::-1],
        "callable": LABEL_WEIGHT.get,
        "case and whitespace variants": {" A": 3, "B": 1, "c": 1},
        "index keys": dict(enumerate([3, 1, 1])),
    },
)
def test_label_weight_formats_give_same_score(label_weight):
    score = sf.semantic_f1_score(Y_TRUE, Y_PRED, ABC_IDENTITY, label_weight=label_weight)
    pointwise = sf.pointwise_semantic_f1_score(
        Y_PRED[0], Y_TRUE[0], ABC_IDENTITY, label_weight=label_weight
    )
    assert score == EXPECTED_F1
    assert pointwise.f1 == EXPECTED_F1


@parametrize_named(
    ("label_weight", "message"),
    {
        "missing label": ({a: 1, b: 1}, "no weight for 'c'"),
        "callable raises KeyError": ({a: 1, c: 1}.__getitem__, "no weight for 'b'"),
        "negative": ({**LABEL_WEIGHT, a: -1}, "label_weight.'a'.` must be"),
        "infinite": (lambda _: np.inf, "label_weight.'a'.` must be"),
        "NaN": (pd.Series({**LABEL_WEIGHT, c: None}), "label_weight.'c'.` must be"),
        "duplicate label": (pd.Series([1, 2], [a, a]), "more than once"),
        "list": ([1, 2, 3], "by label"),
    },
)
def test_invalid_label_weight_raises(label_weight, message):
    for average in ["samples", "micro", "macro", None]:
        with assert_raises(message):
            sf.semantic_f1_score(
                Y_TRUE, Y_PRED, ABC_SIMILARITY, average=average, label_weight=label_weight
            )
    with assert_raises(message):
        sf.Accumulator(ABC_SIMILARITY, label_weight=label_weight).update(Y_TRUE, Y_PRED)


def test_label_weight_may_omit_labels_absent_from_data():
    report = sf.evaluate([[a]], [[a]], ABC_SIMILARITY, label_weight={a: 2}).report()
    assert report.averages["f1"] == [1] * 4


def test_report_signature_depends_on_label_weight():
    first = sf.evaluate([[a]], [[a]], ABC_SIMILARITY, label_weight={a: 2}).report()
    second = sf.evaluate([[a]], [[a]], ABC_SIMILARITY, label_weight={a: 3}).report()
    assert "label weights" in first.signature
    assert first.signature != second.signature


def test_accumulator_score_accepts_label_weight_except_for_samples_average():
    accumulator = sf.Accumulator()
    accumulator.update(Y_TRUE, Y_PRED)
    assert_allclose(accumulator.score("micro", label_weight=LABEL_WEIGHT), EXPECTED_F1)
    with assert_raises("label_weight"):
        accumulator.score(label_weight=LABEL_WEIGHT)


def test_accumulator_merge_raises_on_different_label_weight():
    accumulator = sf.Accumulator()
    accumulator.update(Y_TRUE, Y_PRED)
    with assert_raises("different `label_weight`"):
        accumulator.merge(sf.Accumulator(label_weight=LABEL_WEIGHT))


def test_free_text_prediction_uses_weight_of_attributed_class():
    """The text "almost a" has cosine 0.8 with `a`, so it is attributed to `a` and has weight 3."""
    vectors = {a: [1, 0], b: [0, 1], "almost a": [4, 3]}
    similarity = sf.similarity.from_encoder(
        lambda texts: [vectors[text] for text in texts], [a, b], scale="clip"
    )
    precision = sf.semantic_precision_score(
        [[a, b]], [["almost a", b]], similarity, label_weight={a: 3, b: 1}
    )
    assert_allclose(precision, (3 * 0.8 + 1) / 4)
