"""`compare` per group and per label, and results as tables."""

import json
import pickle

import numpy as np
import pytest

import semantic_f1_score as sf
from assertions import assert_allclose, ignore_warnings
from parametrization import parametrize_named
from semantic_f1_core.statistics.inference import apply_holm_correction

pytestmark = pytest.mark.filterwarnings("ignore::semantic_f1_score.UndefinedMetricWarning")

LABELS = ["low", "medium", "high", "rare"]
SIMILARITY = sf.similarity.ordinal(LABELS)
PREVALENCES = [0.5, 0.3, 0.2, 0.04]


def simulate_predictions(rng, n_samples, *error_rates):
    """Return one-hot `y_true`, and for each error rate a copy with that share of flipped cells."""
    y_true = rng.random((n_samples, len(LABELS))) < PREVALENCES
    return y_true, *(y_true ^ (rng.random(y_true.shape) < rate) for rate in error_rates)


Y_TRUE, PRED_A, PRED_B = simulate_predictions(
    np.random.default_rng(0), 300, 0.05, [0.3, 0.05, 0.05, 0.05]
)
GROUPS = np.array(["en", "de", "fr"] * 100)


@pytest.mark.parametrize("average", ["samples", "micro", "macro"])
def test_each_group_is_compared_as_if_it_were_alone(average):
    weights = np.linspace(0.5, 2, len(Y_TRUE))
    clusters = np.arange(len(Y_TRUE)) // 6

    table = sf.compare(
        Y_TRUE,
        PRED_A,
        PRED_B,
        SIMILARITY,
        average,
        by=GROUPS,
        sample_weight=weights,
        clusters=clusters,
    ).table

    assert list(table.to_dict()) == ["group", "estimate", "low", "high", "pvalue", "f1_a", "f1_b"]
    assert table["group"] == ["de", "en", "fr"]
    rng = np.random.default_rng(0)
    expected = []
    for group in table["group"]:
        mask = group == GROUPS
        options = {"rng": rng, "sample_weight": weights[mask], "clusters": clusters[mask]}
        result = sf.compare(
            Y_TRUE[mask], PRED_A[mask], PRED_B[mask], SIMILARITY, average, **options
        )
        expected.append([result.estimate, *result.means])
    assert_allclose(np.transpose([table["estimate"], table["f1_a"], table["f1_b"]]), expected)
    assert np.all(
        np.less_equal(table["low"], table["estimate"])
        & np.less_equal(table["estimate"], table["high"])
    )


@pytest.mark.parametrize("counting", ["paper", "two-sided"])
def test_each_label_has_the_adjusted_pvalue_of_its_binary_comparison(counting):
    arguments = (Y_TRUE, PRED_A, PRED_B, SIMILARITY)
    singles = [
        sf.compare(*arguments, "binary", pos_label=label, counting=counting) for label in LABELS
    ]

    table = sf.compare(*arguments, average=None, counting=counting).table

    assert table["label"] == LABELS
    assert_allclose(table["estimate"], [single.estimate for single in singles])
    assert_allclose(table["f1_b"], [single.means[1] for single in singles])
    assert_allclose(
        table["pvalue"], apply_holm_correction(np.array([single.pvalue for single in singles]))
    )


@pytest.mark.parametrize("n_runs", [1, 3])
def test_label_comparison_has_nominal_coverage_and_family_wise_error_rate(n_runs):
    rng = np.random.default_rng(1)
    is_covered = []
    has_false_finding = []

    for _ in range(150):
        y_true, *predictions = simulate_predictions(rng, 150, *[0.1] * 2 * n_runs)
        systems = sf.runs(predictions[:n_runs]), sf.runs(predictions[n_runs:])
        table = sf.compare(y_true, *systems, SIMILARITY, None, 200, rng).table
        is_covered.append(np.less_equal(table["low"], 0) & np.less_equal(0, table["high"]))
        has_false_finding.append(min(table["pvalue"]) < 0.05)

    assert np.mean(is_covered, axis=0).min() >= 0.9
    assert np.mean(has_false_finding) <= 0.08


def test_label_comparison_finds_only_the_label_that_differs():
    table = sf.compare(Y_TRUE, PRED_A, PRED_B, average=None).table
    assert np.less(table["pvalue"], 0.05).tolist() == [True, False, False, False]


def test_label_comparison_by_group_lists_the_labels_that_occur_in_each():
    y_true = [["a"], ["a"], ["b"], ["b"]]
    table = sf.compare(
        y_true, y_true, [["a"], ["c"], ["b"], ["b"]], average=None, by=[1, 1, 2, 2]
    ).table

    assert list(zip(table["group"], table["label"], strict=True)) == [(1, "a"), (1, "c"), (2, "b")]
    assert_allclose(table["estimate"], [1 / 3, 0, 0])


def test_default_resamples_suffice_for_many_labels_and_too_few_are_noted():
    y_true = np.arange(2400) % 80
    arguments = (y_true, y_true, (y_true + 1) % 80)

    assert max(sf.compare(*arguments, average=None).table["pvalue"]) < 0.05
    assert "Pass n_resamples=3200" in sf.compare(*arguments, average=None, n_resamples=999).notes[0]


@ignore_warnings()
def make_results():
    """Return one result of each tabular type."""
    evaluation = sf.evaluate(Y_TRUE, PRED_A, SIMILARITY)
    y_score = PRED_A + np.random.default_rng(0).random(PRED_A.shape)
    curve = sf.precision_recall_curve(Y_TRUE, y_score, SIMILARITY)
    comparison = sf.compare(Y_TRUE, PRED_A, PRED_B, SIMILARITY, n_resamples=99)
    interval = sf.confidence_interval(Y_TRUE, PRED_A, SIMILARITY)
    systems = {"a": PRED_A, "b": PRED_B}
    return [
        comparison,
        comparison.recall,
        interval,
        interval.recall,
        sf.confidence_interval(Y_TRUE, PRED_A, SIMILARITY, None),
        sf.compare(Y_TRUE, PRED_A, PRED_B, SIMILARITY, None, 99),
        sf.validate_similarity(Y_TRUE, PRED_B, SIMILARITY, n_resamples=9),
        curve,
        curve.fmax(),
        curve.smin(),
        evaluation.report(),
        evaluation.confusions(),
        evaluation.inexact_share(),
        evaluation.partial_credit(),
        sf.leaderboard(Y_TRUE, systems, SIMILARITY, n_resamples=99),
        sf.sensitivity(Y_TRUE, systems, SIMILARITY, n_draws=1),
        sf.tune_thresholds(Y_TRUE, y_score),
        sf.agreement({"first": PRED_A, "second": PRED_B}, SIMILARITY),
    ]


@parametrize_named("result", {type(result).__name__: result for result in make_results()})
def test_result_prints_as_short_table_and_converts(result):
    assert 2 <= len(str(result).splitlines()) <= 20
    assert json.loads(json.dumps(result.to_dict()))
    assert len(result.to_pandas()) == len(result.to_polars()) > 0
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


def test_exports_have_readable_headers_and_one_cell_per_interval():
    y_true = [0, 1] * 20
    result = sf.compare(
        y_true, [0, 1, 1, 0] * 10, y_true, confidence_level=0.9, by=["low_1"] * 40, n_resamples=9999
    )
    table = result.table
    interval = f"-0.50 ({table['low'][0]:.2f}, {table['high'][0]:.2f})"

    markdown = result.to_markdown(digits=2).splitlines()
    latex = result.to_latex(digits=2).splitlines()

    assert markdown[2] == "| Group | Difference (90% CI) | p | F1 A | F1 B |"
    assert markdown[4] == rf"| low\_1 | {interval} | < 0.01 | 0.50 | 1.00 |"
    assert latex[3] == r"Group & Difference (90\% CI) & p & F1 A & F1 B \\"
    assert latex[5] == rf"low\_1 & {interval.replace('-', '$-$')} & $<$ 0.01 & 0.50 & 1.00 \\"


def test_exports_keep_the_names_of_groups_and_systems():
    groups = ["low"] * 100 + ["high"] * 100 + ["p"] * 100
    board = sf.leaderboard(Y_TRUE, {"a": PRED_A}, by=groups)
    sensitivity = sf.sensitivity(Y_TRUE, {"hard_f1": PRED_A}, SIMILARITY, n_draws=1)

    assert "| System | Rank | high | low | p | F1 |" in board.by_group().to_markdown()
    assert "| Recall | F1 (95% CI) | Hard F1 | Shuffled F1 | All-labels F1 |" in board.to_markdown()
    assert r"| Amount | hard\_f1 | Best |" in sensitivity.to_markdown()
