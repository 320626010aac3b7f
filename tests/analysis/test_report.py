"""The evaluation report: scores, baselines and notes."""

import re
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given

import semantic_f1_score as sf
from assertions import assert_allclose
from chunking import patch_chunk_sizes
from parametrization import parametrize_named
from properties.strategies import chunk_sizes, problems_with_options
from scoring_problem import AVERAGES, to_named_options
from toy_labels import ABC_SIMILARITY, OPEN_SIMILARITY

BALANCED_Y_TRUE = ["a", "b", "c"] * 50


def compute_metric_columns(y_true, y_pred, similarity, **options):
    """Return the expected value of each metric column of the report, by column name."""
    identity = sf.similarity.identity(similarity.labels)
    return {
        "precision": sf.semantic_precision_score(y_true, y_pred, similarity, **options),
        "recall": sf.semantic_recall_score(y_true, y_pred, similarity, **options),
        "f1": sf.semantic_f1_score(y_true, y_pred, similarity, **options),
        "fstar": sf.semantic_fstar_score(y_true, y_pred, similarity, **options),
        "hard_f1": sf.semantic_f1_score(y_true, y_pred, identity, **options),
    }


def compute_baseline_columns(y_true, similarity, **options):
    """Return the F1 of predicting all labels, and of the best constant of at most one label."""

    def score_constant_prediction(labels):
        """Return the F1 of predicting `labels` for every sample."""
        return sf.semantic_f1_score(y_true, [labels] * len(y_true), similarity, **options)

    constant_scores = [score_constant_prediction([])]
    for label in options["labels"] or similarity.labels:
        constant_scores.append(score_constant_prediction([label]))
    return {
        "all_f1": score_constant_prediction(similarity.labels),
        "constant_f1": np.fmax.reduce(constant_scores),
    }


@pytest.fixture
def constant_system_report():
    """Return the report of a system that always predicts "c"."""
    return sf.evaluate(BALANCED_Y_TRUE, ["c"] * 150, ABC_SIMILARITY).report()


@pytest.fixture
def large_similarity():
    """Return a similarity over 5,000 labels in 50 groups."""
    return sf.similarity.groups({label: label % 50 for label in range(5000)})


@given(case=problems_with_options(), sizes=chunk_sizes)
def test_report_columns_equal_metric_functions(case, sizes):
    problem, options = case
    y_true, y_pred, similarity = problem.arguments
    options = to_named_options(options)
    del options["average"]

    with patch_chunk_sizes(sizes):
        report = sf.evaluate(y_true, y_pred, similarity, **options).report()

    for average in AVERAGES:
        expected = compute_metric_columns(y_true, y_pred, similarity, average=average, **options)
        expected |= compute_baseline_columns(y_true, similarity, average=average, **options)
        row_index = report.averages["average"].index(average)
        actual = [report.averages[column][row_index] for column in expected]
        assert_allclose(actual, list(expected.values()))
    per_label = compute_metric_columns(y_true, y_pred, similarity, average=None, **options)
    assert_allclose([report.labels[column] for column in per_label], list(per_label.values()))


def test_report_notes_when_system_does_not_beat_baselines(constant_system_report):
    (note,) = constant_system_report.notes

    assert note.startswith("The system does not clearly beat these baselines: shuffled_f1; all_f1")


def test_report_has_no_notes_for_perfect_system():
    report = sf.evaluate(BALANCED_Y_TRUE, BALANCED_Y_TRUE, ABC_SIMILARITY).report()

    assert report.notes == []


def test_shuffled_baseline_approximates_mean_similarity_on_balanced_labels():
    report = sf.evaluate(BALANCED_Y_TRUE, BALANCED_Y_TRUE, ABC_SIMILARITY).report()

    assert_allclose(report.averages["shuffled_f1"][0], ABC_SIMILARITY.to_numpy().mean(), atol=0.03)


def test_report_text_ends_with_signature(constant_system_report):
    assert str(constant_system_report).endswith(
        f"{sf.__version__} | matrix {ABC_SIMILARITY.fingerprint} | counting paper | zero_division 0"
    )


def test_report_converts_to_pandas_polars_and_dict(constant_system_report):
    expected_shape = (7, 10)  # One row for each of the three labels and four averages.

    assert constant_system_report.to_pandas().shape == expected_shape
    assert constant_system_report.to_polars().shape == expected_shape
    assert constant_system_report.to_dict()["labels"]["c"]["support"] == 50


@pytest.mark.parametrize("is_weighted", [False, True])
def test_subsampled_baselines_are_close_to_exact_baselines(is_weighted):
    rng = np.random.default_rng(0)
    true_ids, pred_ids = rng.zipf(1.5, (2, 20_000, 2)) % 200
    arguments = (sf.from_ids(true_ids), sf.from_ids(pred_ids), sf.similarity.ring(range(200)))
    weights = np.where(true_ids[:, 0] < 3, 1.1, 0.1) if is_weighted else None
    exact = sf.evaluate(*arguments, sample_weight=weights).report()

    with patch.multiple(
        "semantic_f1_core.statistics.baselines",
        _MAX_EXACT_PAIRS=0,
        _MAX_SHUFFLED_SAMPLES=10_000,
        _MAX_SUBSAMPLE=2_500,
    ):
        subsampled = sf.evaluate(*arguments, sample_weight=weights).report()

    assert "estimated from 2,500" in subsampled.notes[-1]
    for column in "all_f1", "shuffled_f1":
        assert_allclose(subsampled.averages[column], exact.averages[column], atol=0.03)


def test_random_predictions_beat_shuffled_baseline_in_at_most_five_percent_of_trials():
    rng = np.random.default_rng(0)
    beats_baseline = {average: [] for average in AVERAGES}

    for _ in range(60):
        y_true, y_pred = rng.random((2, 300, 3)) < 0.4
        report = sf.evaluate(y_true, y_pred, ABC_SIMILARITY).report()
        # The note lists the averages in parentheses, unless it concerns all of them.
        mention = re.search(r"shuffled_f1( \(.*?\))?", " ".join(report.notes))
        for average in AVERAGES:
            has_note = mention and average in (mention[1] or AVERAGES)
            beats_baseline[average].append(not has_note)

    for average in AVERAGES:
        assert np.mean(beats_baseline[average]) <= 0.05


def test_report_note_names_label_of_best_constant_baseline():
    report = sf.evaluate(["c"] * 90 + ["a"] * 10, ["c", "a"] * 50, ABC_SIMILARITY).report()

    assert "constant_f1 with 'c'" in report.notes[-1]


@parametrize_named(
    ("zero_division", "expected_text"),
    {"warn": ("warn", "counts as 0"), "one": (1, "counts as 1"), "NaN": (np.nan, "is excluded")},
)
def test_report_note_counts_samples_with_undefined_score(zero_division, expected_text):
    samples = [["a"], [], [], ["b"], ["c"]]

    report = sf.evaluate(samples, samples, ABC_SIMILARITY, zero_division=zero_division).report()

    assert report.notes[0].startswith("2 of 5 samples have no true and no predicted labels")
    assert expected_text in report.notes[0]


def test_report_text_is_truncated_for_large_vocabulary(large_similarity):
    y_true = np.arange(1000) % 200 // (1 + np.arange(1000) % 3)
    most_frequent_label = np.bincount(y_true).argmax()

    report = sf.evaluate(y_true, y_true, large_similarity).report()

    lines = str(report).splitlines()
    assert len(lines) < 45
    assert lines[1].startswith("micro avg")
    assert lines[5].split()[0] == str(most_frequent_label)
    # The tables keep every label that occurs.
    assert report.labels["label"] == np.unique(y_true).tolist()
    assert len(report.to_polars()) == len(np.unique(y_true)) + len(AVERAGES)


def test_macro_f1_warns_on_absent_labels_unless_zero_division_is_nan(large_similarity):
    with pytest.warns(sf.UndefinedMetricWarning, match=r"4,999 of the labels never occur.*nan"):
        sf.semantic_f1_score([[7]], [[7]], large_similarity, average="macro")

    f1 = sf.semantic_f1_score([[7]], [[7]], large_similarity, average="macro", zero_division=np.nan)
    assert f1 == 1


def test_constant_baseline_includes_empty_prediction():
    y_true = [[]] * 82 + [["a"]] * 18
    y_pred = [[]] * 70 + [["a"]] * 19 + [["b"]] * 11

    report = sf.evaluate(y_true, y_pred, zero_division=1).report()

    assert report.averages["constant_f1"][-1] == pytest.approx(0.82)
    assert "constant_f1 with no label" in str(report)


def test_report_signature_depends_on_selected_labels():
    signatures = {
        sf.evaluate(["a", "b"], ["a", "a"], labels=labels).report().signature
        for labels in (None, ["a"], ["b"])
    }

    assert len(signatures) == 3


def test_report_of_six_samples_has_few_notes():
    y_true = [["a"], ["b"], ["a", "b"], [], ["a"], ["b"]]
    y_pred = [["b"], ["a"], ["b"], [], ["b"], ["a"]]

    report = sf.evaluate(y_true, y_pred, ABC_SIMILARITY).report()

    # These are about the empty sample, the absent label and the baselines.
    assert len(report.notes) == 3


def test_report_note_counts_unknown_predictions():
    y_pred = [["a", "sorry"], ["x"], ["sorry"]]

    report = sf.evaluate([["a"], ["b"], ["c"]], y_pred, OPEN_SIMILARITY).report()

    assert "3 of 4 predicted labels are unknown. The most frequent is 'sorry'." in report.notes


def test_report_support_is_an_integer_without_classes():
    similarity = sf.similarity.from_function(lambda true, pred: 0.5)

    report = sf.evaluate([["a", "b"]], [["c"]], similarity).report()

    assert list(map(repr, report.averages["support"])) == ["2", "2"]
