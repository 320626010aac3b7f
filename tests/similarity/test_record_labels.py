"""Under `from_function`, records are labels, and `class_key` groups labels into classes."""

import json
import pickle
from dataclasses import dataclass
from operator import itemgetter

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_fscore_support

import semantic_f1_score as sf


def make_entity(kind, start, stop):
    return {"type": kind, "start": start, "stop": stop}


def compute_overlap(true, pred):
    shared = max(min(true["stop"], pred["stop"]) - max(true["start"], pred["start"]), 0)
    length = max(true["stop"], pred["stop"]) - min(true["start"], pred["start"])
    return (true["type"] == pred["type"]) * shared / length


def make_similarity(**options):
    return sf.similarity.from_function(compute_overlap, name="overlap", **options)


@dataclass
class Call:
    name: str
    arguments: dict


@dataclass(eq=False)
class IdentityCall:
    name: str
    arguments: dict


@dataclass(frozen=True)
class FrozenCall:
    name: str
    arguments: dict


get_type = itemgetter("type")
Y_TRUE = [
    [make_entity("PER", 0, 4), make_entity("LOC", 8, 10)],
    [make_entity("PER", 2, 4)],
    [make_entity("PER", 5, 6)],
]
Y_PRED = [[make_entity("PER", 0, 2)], [make_entity("PER", 2, 4)], [make_entity("PER", 5, 6)]]
# PER has the credit 2.5 of 3 predicted and of 3 true entities. LOC has none.
PER_F1 = 2.5 / 3


def score_plain(similarity, average):
    return sf.semantic_f1_score(Y_TRUE, Y_PRED, similarity, average=average)


def score_evaluation(similarity, average):
    return sf.evaluate(Y_TRUE, Y_PRED, similarity).score(average)


def score_pandas(similarity, average):
    frame = pd.DataFrame({"true": Y_TRUE, "pred": Y_PRED})
    return sf.pandas.score(frame, "true", "pred", similarity, average=average)


def score_polars(similarity, average):
    frame = pl.DataFrame({"true": Y_TRUE, "pred": Y_PRED})
    return frame.select(sf.polars.score("true", "pred", similarity, average=average)).item()


def score_arrow(similarity, average):
    columns = pl.Series(Y_TRUE).to_arrow(), pl.Series(Y_PRED).to_pandas()
    return sf.semantic_f1_score(*columns, similarity, average=average)


def score_stored_accumulator(similarity, average):
    accumulator = sf.Accumulator(similarity)
    for true, pred in zip(Y_TRUE, Y_PRED, strict=True):
        accumulator.update([true], [pred])
        state = json.loads(json.dumps(accumulator.to_dict()))
        accumulator = sf.Accumulator.from_dict(state, similarity)
    return pickle.loads(pickle.dumps(accumulator)).score(average)


SCORERS = [
    score_plain,
    score_evaluation,
    score_pandas,
    score_polars,
    score_arrow,
    score_stored_accumulator,
]


@pytest.mark.parametrize("score", SCORERS)
def test_samples_average_of_entities(score):
    assert score(make_similarity(), "samples") == pytest.approx((1 / 3 + 1 + 1) / 3)


@pytest.mark.parametrize("score", SCORERS)
def test_macro_is_by_class(score):
    assert score(make_similarity(class_key=get_type), "macro") == pytest.approx(PER_F1 / 2)


@pytest.mark.parametrize("score", SCORERS)
@pytest.mark.parametrize("average", ["macro", "weighted"])
def test_per_label_average_of_records_requires_classes(score, average):
    with pytest.raises(ValueError, match="class_key"):
        score(make_similarity(), average)


def test_tuples_require_classes_before_any_call():
    similarity = sf.similarity.from_function(lambda true, pred: pytest.fail("called"))

    with pytest.raises(ValueError, match="class_key"):
        sf.semantic_f1_score([[(0, 1)]], [[(0, 2)]], similarity, average=None)


def test_grouped_leaderboard_of_records_requires_classes():
    systems = {"a": Y_PRED * 2, "b": Y_TRUE * 2}

    with pytest.raises(ValueError, match="class_key"):
        sf.leaderboard(Y_TRUE * 2, systems, make_similarity(), "macro", by=list("xxxyyy"))


def test_three_found_spans_and_one_missed_type_give_macro_half():
    people = [(0, 1, "PER"), (2, 3, "PER"), (4, 5, "PER")]
    similarity = sf.similarity.from_function(lambda true, pred: 0, class_key=itemgetter(2))

    score = sf.semantic_f1_score([[*people, (6, 7, "LOC")]], [people], similarity, average="macro")

    assert score == 0.5


def test_listed_records_are_classes():
    labels = [make_entity("PER", 2, 4), make_entity("LOC", 8, 10)]

    scores = sf.semantic_f1_score(Y_TRUE, Y_PRED, make_similarity(), average=None, labels=labels)

    assert scores.tolist() == [1, 0]


@pytest.mark.parametrize("score", [score_plain, score_polars, score_stored_accumulator])
def test_listed_classes_are_averaged_even_if_absent(score):
    similarity = make_similarity(labels=["PER", "ORG"], class_key=get_type)

    with pytest.warns(sf.UndefinedMetricWarning):
        assert score(similarity, "macro") == pytest.approx(PER_F1 / 3)


def test_labels_and_label_weight_refer_to_classes():
    similarity = make_similarity(class_key=get_type)
    weights = {"PER": 3, "LOC": 1, "ORG": 4}

    score = sf.semantic_f1_score(
        Y_TRUE,
        Y_PRED,
        similarity,
        average="macro",
        labels=["ORG", "PER"],
        label_weight=weights.__getitem__,
        zero_division=0,
    )

    assert score == pytest.approx(3 * PER_F1 / 7)


def test_report_has_one_row_per_class():
    evaluation = sf.evaluate(Y_TRUE, Y_PRED, make_similarity(class_key=get_type))

    report = evaluation.report(baselines=True)

    assert report.labels["label"] == ["LOC", "PER"]
    assert report.labels["support"] == [1, 3]
    assert report.labels["hard_f1"] == pytest.approx([0, 2 / 3])
    assert "shuffled_f1" in report.averages.to_dict()
    assert evaluation.near_misses()["predicted"] == [make_entity("PER", 0, 2)]


def test_label_may_equal_the_name_of_another_class():
    similarity = sf.similarity.from_function(lambda true, pred: 0, class_key=lambda n: n // 2)

    scores = sf.semantic_f1_score([[1, 2, 4]], [[1, 4]], similarity, average=None)

    assert scores.tolist() == [1, 0, 1]


entity_sets = st.sets(st.tuples(st.sampled_from("abc"), st.integers(0, 3)), max_size=5)


@given(st.lists(st.tuples(entity_sets, entity_sets), min_size=1, max_size=6))
def test_scores_by_class_equal_sklearn_on_one_decision_per_entity(samples):
    decisions = [
        (entity[0] if entity in true else "-", entity[0] if entity in pred else "-")
        for true, pred in samples
        for entity in true | pred
    ]
    options = {"labels": list("abc"), "average": None, "zero_division": 0}
    expected = precision_recall_fscore_support(*zip(("-", "-"), *decisions, strict=True), **options)
    y_true, y_pred = (
        [[list(entity) for entity in entities] for entities in column]
        for column in zip(*samples, strict=True)
    )
    similarity = sf.similarity.from_function(lambda true, pred: 0, class_key=itemgetter(0))

    actual = sf.semantic_precision_recall_fscore_support(y_true, y_pred, similarity, **options)

    np.testing.assert_allclose(actual, expected)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"a": 1, "b": [1, {"c": 2}]}, {"b": (1, {"c": 2.0}), "a": 1}),
        ({"a": np.array([1, 2]), "b": None}, {"a": [1, 2], "c": np.nan}),
        ([0, 4, "PER"], (0, 4, "PER")),
        ({"tags": {"x", "y"}}, {"tags": frozenset("yx")}),
        (Call("f", {"x": [1]}), Call("f", {"x": [1]})),
        (IdentityCall("f", {"x": [1]}), IdentityCall("f", {"x": [1]})),
        (FrozenCall("f", {"x": [1]}), FrozenCall("f", {"x": [1]})),
    ],
)
def test_records_are_equal_by_value(first, second):
    similarity = sf.similarity.from_function(lambda true, pred: 0)

    assert sf.semantic_f1_score([[first, second]], [[second]], similarity) == 1


@pytest.mark.parametrize(
    ("true", "pred"),
    [
        ({"a": [1, 2]}, {"a": [2, 1]}),
        ({"a": 1}, {"a": "1"}),
        ({"a": 1}, [["a", 1]]),
        ({"a": {}}, {"a": []}),
        (Call("f", {}), IdentityCall("f", {})),
        ([1, 2], np.array([1, 3])),
    ],
)
def test_function_receives_different_records_unchanged(true, pred):
    calls = []
    similarity = sf.similarity.from_function(lambda *labels: calls.append(labels) or 0.5)

    assert sf.semantic_f1_score([[true]], [[pred]], similarity) == 0.5
    ((received_true, received_pred),) = calls
    assert received_true is true
    assert received_pred is pred


def test_struct_columns_with_different_fields_have_equal_records():
    search = {"name": "search", "arguments": {"query": "x"}}
    frame = pl.DataFrame(
        {
            "true": [[search, {"name": "open", "arguments": {"path": "a"}}]],
            "pred": [[search, {"name": "wait", "arguments": {"seconds": 1}}]],
        },
        strict=False,
    )
    similarity = sf.similarity.from_function(lambda true, pred: 0)

    assert frame.select(sf.polars.score("true", "pred", similarity)).item() == 0.5


@pytest.mark.parametrize("convert", [list, pd.Series, pl.Series])
def test_one_record_per_sample(convert):
    y_true = convert([{"name": "a", "ids": [1]}, {"name": "b", "ids": [2]}])
    y_pred = convert([{"name": "a", "ids": [1]}, {"name": "b", "ids": [3]}])

    assert sf.semantic_f1_score(y_true, y_pred, sf.similarity.from_function(lambda *_: 0.5)) == 0.75


def test_pointwise_returns_the_original_records():
    true = Call("f", {"x": 1})
    pred = Call("f", {"x": 2})
    similarity = sf.similarity.from_function(lambda *_: 0.5)

    ((pred_label, true_label),) = sf.pointwise_semantic_f1_score([pred], [true], similarity)[1]

    assert pred_label is pred
    assert true_label is true


@pytest.mark.parametrize("convert", [list, pl.Series])
@pytest.mark.parametrize("samples", [Y_TRUE, Y_TRUE[0]])
def test_records_without_a_function_name_from_function(convert, samples):
    with pytest.raises(ValueError, match="from_function") as error:
        sf.semantic_f1_score(convert(samples), convert(samples))

    assert "from_scores" not in str(error.value)


def test_null_class_names_its_label():
    similarity = make_similarity(class_key=lambda entity: entity.get("kind"))

    with pytest.raises(ValueError, match=r"class_key\(\{.*null"):
        sf.semantic_f1_score(Y_TRUE, Y_PRED, similarity)


def test_accumulators_with_and_without_class_key_do_not_merge():
    by_class = sf.Accumulator(make_similarity(class_key=get_type))

    with pytest.raises(ValueError, match="Cannot merge"):
        by_class + sf.Accumulator(make_similarity())
