"""`Accumulator.to_dict`, `from_dict` and `+`, and `decode_labels`."""

import copy
import datetime
import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given

import semantic_f1_score as sf
from assertions import assert_allclose
from input_formats import INPUT_FORMATS
from parametrization import parametrize_named
from properties.strategies import problems

# A state that a release has stored. Never regenerate it: every later release must read it.
FIXTURE_PATH = Path(__file__).parents[1] / "fixtures" / "accumulator_v2.json"
SIMILARITY = sf.Similarity(sf.similarity.ordinal(["low", "medium", "high"]), unknown="unrelated")
Y_TRUE = [["low", "medium"], ["high"], ["other", ("span", 3)], []]
Y_PRED = [["low"], ["medium", "invented"], ["other", ("span", 3)], []]
WEIGHTS = [1, 2, 0.5, 1]
OPTIONS = {
    "beta": 2,
    "label_weight": {"low": 1, "medium": 2, "high": 3, "other": 1, "invented": 1, ("span", 3): 4},
    "zero_division": np.nan,
    "counting": "two-sided",
}


def load_fixture():
    """Return the stored state of an accumulator of `Y_TRUE` and `Y_PRED`."""
    return json.loads(FIXTURE_PATH.read_text("utf-8"))


def restore(accumulator, similarity=None, **keywords):
    """Return `accumulator` after a round trip through strict JSON."""
    text = json.dumps(accumulator.to_dict(), allow_nan=False)
    return sf.Accumulator.from_dict(json.loads(text), similarity, **keywords)


@pytest.mark.parametrize("average", ["samples", "micro", "macro", "weighted", None])
def test_stored_version_2_gives_the_scores_of_its_samples(average):
    accumulator = sf.Accumulator.from_dict(load_fixture(), SIMILARITY)
    expected = sf.semantic_fbeta_score(
        Y_TRUE, Y_PRED, SIMILARITY, average=average, sample_weight=WEIGHTS, **OPTIONS
    )

    assert_allclose(accumulator.score(average), expected)
    accumulator.update(Y_TRUE, Y_PRED, WEIGHTS)
    assert_allclose(accumulator.score(average), expected)
    assert accumulator.n_rows == 8


def iter_truncations(value):
    """Yield each copy of `value` that lacks one key of a dict or the last item of a list."""
    if isinstance(value, list) and value:
        yield value[:-1]
    if isinstance(value, dict):
        for key, item in value.items():
            yield {other: value[other] for other in value if other != key}
            for truncated in iter_truncations(item):
                yield value | {key: truncated}


def test_every_truncation_of_a_state_raises():
    states = list(iter_truncations(load_fixture()))
    assert len(states) > 50
    for state in states:
        with pytest.raises(
            ValueError, match=r"truncated or damaged|not from `Accumulator\.to_dict`"
        ):
            sf.Accumulator.from_dict(state, SIMILARITY)


@parametrize_named(
    ("make_state", "similarity", "message"),
    {
        "JSON text": (json.dumps, SIMILARITY, "`state` must be the dict"),
        "foreign dict": (lambda state: {"version": 2}, SIMILARITY, "not from"),
        "later version": (lambda state: state | {"version": 3}, SIMILARITY, "version 3"),
        "other matrix": (copy.copy, np.eye(3), "fingerprint"),
        "no matrix": (copy.copy, None, "fingerprint"),
        "negative sum": (
            lambda state: state | {"sums": state["sums"] | {"support": [-1] * 6}},
            SIMILARITY,
            "'support' has -1",
        ),
    },
)
def test_foreign_state_raises(make_state, similarity, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sf.Accumulator.from_dict(make_state(load_fixture()), similarity)


def encode_lengths(texts):
    """Return one vector per text, from its length."""
    return np.array([[np.cos(len(text)), np.sin(len(text))] for text in texts])


@pytest.mark.filterwarnings("ignore:.*same vector")
@parametrize_named(
    ("y_true", "y_pred", "similarity"),
    {
        "binary": ([0, 0, 1, 1], [0, 0, 0, 1], None),
        "variants": ([[7, "a"]], [["007", "b"]], None),
        "positional columns": (np.eye(3)[:2], np.ones((2, 3)), None),
        "named columns": (pd.DataFrame({"a": [1, 0], "b": [0, 0]}), [["a"], ["a"]], None),
        "columns that name a matrix": (
            pd.DataFrame({"a": [1], "b": [0]}),
            [["b"]],
            (1 + np.eye(2)) / 2,
        ),
        "spans": (
            [[(0, 3, "PER")]],
            [[(0, 2, "PER")]],
            sf.similarity.from_function(lambda a, b: 0.5, [(0, 1, "PER")], name="half"),
        ),
        "records": (
            pl.Series([{"x": 1}]),
            pl.Series([{"x": 2}]),
            sf.similarity.from_function(lambda a, b: 0.5, [{"x": 0}], name="half"),
        ),
        "encoder": (
            [["a"], ["bb"]],
            [["free text"], ["BB"]],
            sf.similarity.from_encoder(encode_lengths, ["a", "bb"], scale="shift"),
        ),
        "taxonomy": ([["a"]], [["b"]], sf.similarity.hierarchy({"root": ["a", "b", "c"]})),
        "vectors": ([np.eye(2)], [np.ones((1, 2))], sf.similarity.continuous()),
    },
)
def test_restored_accumulator_scores_and_updates_like_the_original(y_true, y_pred, similarity):
    accumulator = sf.Accumulator(similarity, zero_division=0)
    accumulator.update(y_true, y_pred)

    restored = restore(accumulator, similarity)
    restored.update(y_true, y_pred)
    total = restored + accumulator

    averages = (
        ["auto", "micro"]
        if isinstance(y_true, list) and isinstance(y_true[0], np.ndarray)
        else ["auto", "micro", "macro", None]
    )
    for average in averages:
        assert_allclose(total.score(average), accumulator.score(average))


def test_state_size_does_not_grow_with_free_text_that_is_counted_as_a_class():
    similarity = sf.similarity.from_encoder(
        lambda texts: np.random.default_rng(len(texts)).random((len(texts), 4)), ["a", "b"]
    )
    accumulator = sf.Accumulator(similarity)
    accumulator.update([["a"]] * 500, [[f"text {index}"] for index in range(500)])
    assert len(json.dumps(accumulator.to_dict())) < 1500


def test_weight_function_must_be_passed_again_and_agree():
    accumulator = sf.Accumulator(label_weight=len)
    accumulator.update([["a", "bbb"]], [["a"]])

    assert restore(accumulator, label_weight=len).score(metric="recall") == 0.25
    with pytest.raises(ValueError, match="Pass `label_weight`"):
        restore(accumulator)
    with pytest.raises(ValueError, match="other weights"):
        restore(accumulator, label_weight=lambda label: 1)


def test_to_dict_raises_for_unnamed_function_and_for_label_that_json_lacks():
    with pytest.raises(ValueError, match="Pass `name=`"):
        sf.Accumulator(sf.similarity.from_function(max)).to_dict()
    accumulator = sf.Accumulator()
    accumulator.update([[datetime.date(2020, 1, 1)]], [[]])
    with pytest.raises(TypeError, match="date, which JSON cannot hold"):
        accumulator.to_dict()


def test_addition_modifies_neither_operand_and_checks_the_options():
    first = sf.Accumulator()
    first.update([["a"]], [["a"]])
    second = restore(first)

    totals = [first + second, first + second, sum([first])]
    totals[-1].update([["a"]], [["b"]])

    assert [total.n_rows for total in totals] == [2, 2, 2]
    assert first.n_rows == second.n_rows == 1
    with pytest.raises(ValueError, match="different `beta`"):
        first + restore(sf.Accumulator(beta=2))
    with pytest.raises(TypeError, match="unsupported operand"):
        first + 1


@parametrize_named("convert", INPUT_FORMATS)
@given(problem=problems(min_labels=2))
def test_decode_labels_gives_the_names_in_matrix_order(convert, problem):
    decoded = sf.decode_labels(convert(problem.y_true, problem.label_names), problem.similarity)
    assert decoded == [
        [problem.label_names[index] for index in sorted(set(sample))] for sample in problem.y_true
    ]


def test_decoded_tuned_predictions_are_json_safe_and_keep_their_score():
    y_true = [["low"], ["high"]]
    y_score = np.array([[0.9, 0.2, 0.1], [0.3, 0.1, 0.4]])
    tuned = sf.tune_thresholds(y_true, y_score, SIMILARITY, per_label=True)

    decoded = json.loads(json.dumps(sf.decode_labels(tuned.apply(y_score), SIMILARITY)))

    assert sf.semantic_f1_score(y_true, decoded, SIMILARITY) == tuned.score == 1


def test_decode_labels_without_similarity():
    assert sf.decode_labels([]) == []
    assert sf.decode_labels(["b", "a"]) == [["b"], ["a"]]
    assert sf.decode_labels(sf.from_onehot([[1, -1, 1]], ignore=-1)) == [[0, 2]]
    assert sf.decode_labels(sf.ignoring([["b", "c", "a"]], [["c"]])) == [["a", "b"]]
