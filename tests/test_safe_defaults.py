"""Calls that omit their options give the score that the caller means, or raise."""

import json
import pickle
from functools import partial

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import semantic_f1_score as sf
import semantic_f1_score.dask
from assertions import assert_allclose
from parametrization import parametrize_named

pytestmark = pytest.mark.filterwarnings("ignore::semantic_f1_score.UndefinedMetricWarning")

SEVERITIES = ["none", "mild", "moderate", "severe"]
SEVERITY_SIMILARITY = sf.similarity.ordinal(SEVERITIES)


def score_in_accumulator(y_true, y_pred, similarity):
    """Score the first sample and the other samples as two batches."""
    accumulator = sf.Accumulator(similarity)
    accumulator.update(y_true[:1], y_pred[:1])
    accumulator.update(y_true[1:], y_pred[1:])
    return pickle.loads(pickle.dumps(accumulator)).score()


def score_in_dask(y_true, y_pred, similarity):
    """Score two partitions."""
    frame = dd.from_pandas(pd.DataFrame({"true": y_true, "pred": y_pred}), npartitions=2)
    return sf.dask.score(frame, "true", "pred", similarity)


DEFAULT_SCORERS = {
    "function": sf.semantic_f1_score,
    "accumulator": score_in_accumulator,
    "dask": score_in_dask,
    "evaluate": lambda *arguments: sf.evaluate(*arguments).score(),
    "pandas": lambda y_true, y_pred, similarity: sf.pandas.score(
        pd.DataFrame({"true": y_true, "pred": y_pred}), "true", "pred", similarity
    ),
    "polars": lambda y_true, y_pred, similarity: (
        pl.DataFrame({"true": y_true, "pred": y_pred})
        .select(sf.polars.score("true", "pred", similarity))
        .item()
    ),
    "compute_metrics": lambda y_true, y_pred, similarity: sf.compute_metrics(similarity, top_k=1)(
        (np.array(y_pred), np.array(y_true))
    )["semantic_f1"],
    "confidence_interval": lambda *arguments: sf.confidence_interval(*arguments).estimate,
    "compare": lambda y_true, y_pred, similarity: sf.compare(
        y_true, y_pred, y_true, similarity
    ).means[0],
    "leaderboard": lambda y_true, y_pred, similarity: sf.leaderboard(
        y_true, {"system": y_pred}, similarity
    ).table["f1"][0],
    "sensitivity": lambda y_true, y_pred, similarity: sf.sensitivity(
        y_true, {"system": y_pred}, similarity, n_draws=1
    ).scores[0],
}


@parametrize_named("score", DEFAULT_SCORERS)
def test_default_average_of_1d_labels_follows_the_similarity(score):
    y_true = [0] * 94 + [1] * 6
    y_pred = [0] * 98 + [1] * 2

    assert_allclose(score(y_true, y_pred, None), 0.5)
    assert_allclose(score(y_true, y_pred, np.eye(3)), 0.96)
    with pytest.raises(ValueError, match=r"`average` is required.*two labels"):
        score(y_true, y_pred, np.eye(2))
    with pytest.raises(ValueError, match=r"3 classes.*average='macro'"):
        score(y_true, [2, *y_pred[1:]], None)


@parametrize_named(
    "y_pred",
    {
        "label sets": [[0]] * 4,
        "from_text": sf.from_text(["0"] * 4),
        "from_scores": sf.from_scores([{0: 0.9, 1: 0.1}] * 4, top_k=1),
        "with_ancestors": sf.with_ancestors([0] * 4, {"root": [0, 1]}),
    },
)
def test_default_average_is_samples_if_one_input_has_sets(y_pred):
    assert sf.semantic_f1_score([0, 0, 0, 1], y_pred) == 0.75


@pytest.mark.parametrize("dtype", [bool, float])
def test_column_vector_of_booleans_or_floats_as_lists_is_binary(dtype):
    y_pred = np.zeros((4, 1), dtype).tolist()
    assert sf.semantic_f1_score([0, 0, 0, 1], y_pred) == 0


def test_pos_label_applies_to_default_average_or_warns():
    assert_allclose(sf.semantic_f1_score(["a", "b"], ["a", "a"], pos_label="a"), 2 / 3)
    with pytest.warns(UserWarning, match="`pos_label` is ignored") as recorded_warnings:
        sf.semantic_f1_score([["a"], ["b"]], [["a"], ["a"]], pos_label="a")
    assert len(recorded_warnings) == 1


def test_precision_recall_fscore_support_defaults_to_scores_per_label():
    *_, support = sf.semantic_precision_recall_fscore_support([[0]], [[1]], np.eye(3))
    assert support.tolist() == [1, 0, 0]


@parametrize_named(
    "score",
    {
        "at k": lambda *args, **options: sf.precision_recall_at_k(*args, k=1, **options).recall[0],
        "curve": lambda *args, **options: sf.precision_recall_curve(*args, **options).recall[-1],
        "tuning": lambda *args, **options: sf.tune_thresholds(*args, **options).hard_score,
        "score": lambda y_true, y_score, similarity, **options: sf.semantic_f1_score(
            y_true, sf.from_scores(y_score, top_k=1), similarity, **options
        ),
    },
)
def test_labels_option_is_not_mistaken_for_column_names(score):
    classes = sorted(SEVERITIES)
    named_scores = sf.from_scores(np.eye(4), labels=classes)

    with pytest.raises(ValueError, match=r"does not name columns.*from_scores\(scores, labels="):
        score(classes, np.eye(4), SEVERITY_SIMILARITY, labels=classes)
    assert score(classes, named_scores, SEVERITY_SIMILARITY, labels=classes) == 1
    assert score(SEVERITIES, np.eye(4), SEVERITY_SIMILARITY, labels=SEVERITIES) == 1


def test_named_scores_without_threshold_are_not_labels():
    with pytest.raises(ValueError, match=r"`y_pred` is scores.*`threshold`"):
        sf.semantic_f1_score(["a"], sf.from_scores([[0.9, 0.1]], labels=["a", "b"]))


@parametrize_named(
    "make_column",
    {
        "pandas": lambda categories: pd.Series(pd.Categorical(categories, categories)),
        "polars": lambda categories: pl.Series(categories, dtype=pl.Enum(categories)),
        "arrow": lambda categories: pa.array(categories).dictionary_encode(),
    },
)
def test_categorical_against_its_codes_requires_the_order_of_the_matrix(make_column):
    codes = [0, 1, 2, 3]
    reordered = make_column(sorted(SEVERITIES))

    assert sf.semantic_f1_score(make_column(SEVERITIES), codes, SEVERITY_SIMILARITY) == 1
    assert sf.semantic_f1_score(reordered, sorted(SEVERITIES), SEVERITY_SIMILARITY) == 1
    with pytest.raises(ValueError, match=r"categories.*not in the order of the labels"):
        sf.semantic_f1_score(reordered, codes, SEVERITY_SIMILARITY)


@parametrize_named(
    "similarity",
    {
        "matrix": sf.Similarity(sf.similarity.identity(["a", "b"]), unknown="unrelated"),
        "function": sf.similarity.from_function(lambda true, predicted: 0, ["a", "b"]),
    },
)
def test_macro_covers_unknown_true_labels_but_not_invented_predictions(similarity):
    y_true = [["a"], ["b"], ["rare"], ["a"]]
    y_pred = [["a", "invented"], ["b", "rare"], ["rare"], ["a", "other"]]
    scores = {"a": 1, "b": 1, "rare": 2 / 3}
    arguments = (y_true, y_pred, similarity)
    y_score = [dict.fromkeys(sample, 0.9) for sample in y_pred]

    macro_scores = [
        sf.semantic_f1_score(*arguments, average="macro"),
        sf.confidence_interval(*arguments, "macro").estimate,
        sf.precision_recall_curve(y_true, y_score, similarity, "macro").fscore[0],
        sf.tune_thresholds(y_true, y_score, similarity, "macro").score,
    ]

    assert_allclose(macro_scores, np.mean(list(scores.values())))
    assert_allclose(sf.semantic_f1_score(*arguments, average=None), list(scores.values()))
    assert_allclose(sf.semantic_precision_score(*arguments, average="micro"), 4 / 7)
    assert sf.evaluate(*arguments).report().labels["label"] == list(scores)
    assert list(sf.confidence_interval(*arguments, None)) == list(scores)
    assert list(sf.precision_recall_curve(y_true, y_score, similarity, None)) == list(scores)
    comparison = sf.compare(
        y_true, y_pred, [["a"], ["b", "rare"], ["rare"], ["a"]], similarity, "macro"
    )
    assert (comparison.estimate, comparison.pvalue) == (0, 1)


def test_unknown_label_is_in_the_macro_of_only_the_groups_where_it_is_true():
    similarity = sf.Similarity(sf.similarity.identity(["a"]), unknown="unrelated")
    frame = pd.DataFrame(
        {"true": [["a"], ["a", "x"]], "pred": [["a", "x"], ["a"]], "group": [0, 1]}
    )

    scores = sf.pandas.score(frame, "true", "pred", similarity, "group", "macro")
    table = sf.pandas.per_label(frame, "true", "pred", similarity, "group")

    assert scores.tolist() == [1, 0.5]
    assert table.index.tolist() == [(0, "a"), (1, "a"), (1, "x")]


def test_all_labels_baseline_predicts_only_the_labels_of_the_matrix():
    similarity = sf.Similarity(sf.similarity.identity(["a", "b"]), unknown="unrelated")
    report = sf.evaluate([["a"], ["b"]], [["x", "y"], ["z"]], similarity).report()
    assert_allclose(report.to_dict()["averages"]["samples"]["all_f1"], 2 / 3)


def test_scores_per_label_under_taxonomy_cover_the_labels_of_macro():
    similarity = sf.similarity.hierarchy({"root": ["a", "b", "c"], "c": ["d"]})
    y_true = [["a"], ["d"]]
    arguments = (y_true, [["a"], ["b"]], similarity)

    scores = sf.semantic_f1_score(*arguments, average=None)

    assert len(scores) == 3
    assert_allclose(scores.mean(), sf.semantic_f1_score(*arguments, average="macro"))
    assert list(sf.confidence_interval(*arguments, None)) == ["a", "b", "d"]
    y_score = [{"a": 0.9}, {"b": 0.9}]
    assert list(sf.precision_recall_curve(y_true, y_score, similarity, None)) == ["a", "b", "d"]


def test_macro_of_top_1_predictions_equals_macro_of_argmax():
    target = np.array([0, 1, 2, 0, 1, 2])
    compute = sf.compute_metrics(np.eye(10), "macro", top_k=1)
    assert compute((np.eye(10)[target], target))["semantic_f1"] == 1


def test_compute_metrics_raises_on_token_classifier_output():
    compute = sf.compute_metrics(np.eye(5), top_k=1)
    target = np.array([[0, 1], [2, 3]])

    with pytest.raises(ValueError, match=r"shape \(2, 2, 5\).*per token"):
        compute((np.eye(5)[target], target))
    with pytest.raises(ValueError, match="one class per position"):
        compute((target[:, ::-1], target))


@pytest.mark.parametrize("propagate", ["max", "fill"])
@parametrize_named(
    ("extra_edges", "options", "expected"),
    {
        "sole root": ({}, {}, 0),
        "included root": ({}, {"include_root": True}, 1 / 3),
        "several roots": ({"other root": ["c"]}, {}, 1 / 3),
    },
)
def test_with_ancestors_adds_a_sole_root_only_on_request(extra_edges, options, expected, propagate):
    edges = {"root": ["a", "b"], "a": ["a1"], "b": ["b1"]} | extra_edges
    expand = partial(sf.with_ancestors, edges=edges, propagate=propagate, **options)
    y_true = expand(["a1"])

    assert_allclose(sf.semantic_f1_score(y_true, expand(["b1"])), expected)
    assert_allclose(sf.precision_recall_curve(y_true, expand([{"b1": 0.5}])).fscore, expected)


@parametrize_named(
    ("function", "y_pred", "average", "mentions_paper"),
    {
        "F of empty sample": (sf.semantic_f1_score, [[], [0]], "samples", True),
        "precision of sample": (sf.semantic_precision_score, [[0], []], "samples", False),
        "F of label": (sf.semantic_f1_score, [[0], [0]], "macro", False),
    },
)
def test_zero_division_warning_cites_the_paper_only_for_empty_samples(
    function, y_pred, average, mentions_paper
):
    with pytest.warns(sf.UndefinedMetricWarning) as recorded_warnings:
        function([[], [0]], y_pred, np.eye(3), average=average)
    assert ("paper" in str(recorded_warnings[0].message)) == mentions_paper


def get_signature(y_true=(("a",), ("b",)), similarity=None, **options):
    """Return the signature of a report on two samples."""
    return sf.evaluate(y_true, [["a"], ["a"]], similarity, **options).report().signature


def test_signature_has_no_digest_for_unnamed_function():
    unnamed = sf.similarity.from_function(lambda true, predicted: 0.5)
    named = sf.similarity.from_function(lambda true, predicted: 0.5, name="constant")

    assert "| matrix unnamed function |" in get_signature(similarity=unnamed)
    assert "| matrix unnamed function |" in get_signature(similarity=sf.similarity.mix(unnamed))
    assert f"| matrix {named.fingerprint} |" in get_signature(similarity=named)
    assert unnamed.fingerprint == "unnamed function" != named.fingerprint
    assert get_signature(label_weight={"a": 1, "b": 2}.get).endswith("weights unnamed function")


def test_signature_mentions_sample_weights_and_ignored_labels():
    signature = get_signature()
    assert get_signature(sample_weight=[1, 2]) == f"{signature} | sample weights"
    assert (
        get_signature(sf.ignoring([["a"], ["b"]], [[], ["a"]])) == f"{signature} | ignoring labels"
    )


def test_accumulators_with_weight_functions_merge_if_the_weights_agree():
    accumulator = sf.Accumulator(label_weight={"a": 1, "b": 3}.get)
    accumulator.update([["a", "b"]], [["a"]])
    other = sf.Accumulator(label_weight={"a": 1, "b": 4}.get)
    other.update([["b"]], [["b"]])

    accumulator.merge(pickle.loads(pickle.dumps(accumulator)))

    assert accumulator.n_rows == 2
    assert accumulator.score(metric="recall") == 0.25
    with pytest.raises(ValueError, match="different `label_weight`"):
        accumulator.merge(other)


@parametrize_named(
    "dtype", {"polars": pl.Enum(SEVERITIES), "pandas": pd.CategoricalDtype(SEVERITIES, True)}
)
def test_ordinal_accepts_ordered_dtype(dtype):
    assert sf.similarity.ordinal(dtype).fingerprint == SEVERITY_SIMILARITY.fingerprint


def test_ordinal_raises_on_unordered_dtype():
    with pytest.raises(ValueError, match="ordered=False"):
        sf.similarity.ordinal(pd.CategoricalDtype(SEVERITIES))


def test_probabilities_as_onehot_suggest_only_from_scores():
    with pytest.raises(ValueError, match="from_scores") as error:
        sf.semantic_f1_score([[1, 0]], np.array([[0.009, 0.8]]))
    assert "ignore" not in str(error.value)


def test_padding_with_related_labels_is_reported(data_directory):
    """Adding each prediction's group mates halves hard macro F1, yet raises the paper's."""
    directory = data_directory / "goemotions"
    labels = (directory / "labels.txt").read_text().split()
    similarity = sf.similarity.groups(
        json.loads((directory / "ekman_mapping.json").read_text()), labels
    )
    frame = pl.read_parquet(directory / "char_sgd_test.parquet")
    y_true = frame["gold"]
    y_pred = frame[labels].to_numpy() >= 0.25
    padded = y_pred @ similarity.to_numpy() > 0

    board = sf.leaderboard(y_true, {"model": y_pred, "padded": padded}, similarity, "macro")
    comparison = sf.compare(y_true, y_pred, padded, similarity, "macro")
    report = sf.evaluate(y_true, padded, similarity).report()

    assert_allclose(board.table["f1"], [0.535, 0.494], atol=5e-4)
    assert_allclose(board.table["two_sided_f1"], [0.464, 0.509], atol=5e-4)
    assert_allclose(board.table["labels_per_row"], [padded.sum(1).mean(), y_pred.sum(1).mean()])
    assert_allclose(board.table["in_gold"], y_true.list.len().mean())
    assert any("'padded' beats 'model' only under" in note for note in board.notes)
    assert "'pred_b' beats 'pred_a' only under" in comparison.notes[0]
    assert_allclose(report.to_dict()["averages"]["macro"]["two_sided_f1"], 0.464, atol=5e-4)
    assert f"{padded.sum(1).mean():.2f} predicted, 1.17 true" in str(report)


def test_two_sided_score_is_omitted_where_it_is_the_same():
    y_true = [["mild"], ["severe"]] * 20
    y_pred = [["none"], ["severe"]] * 20
    report = sf.evaluate(y_true, y_pred).report()
    board = sf.leaderboard(y_true, {"a": y_pred, "b": y_true}, SEVERITY_SIMILARITY)

    assert "two_sided" not in str(report)
    assert "two_sided" not in str(board)
    assert not sf.compare(y_true, y_pred, y_true, SEVERITY_SIMILARITY, "macro").notes


def test_onehot_arrays_raise_if_labels_may_be_meant_to_name_their_columns():
    similarity = sf.similarity.ordinal(["low", "middle", "high"])
    onehot = np.eye(3)

    with pytest.raises(ValueError, match=r"does not name columns.*from_onehot"):
        sf.semantic_f1_score(onehot, onehot, similarity, labels=["high", "low", "middle"])
