"""`leaderboard`: scores, ranks, pairwise p-values and groups."""

from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import semantic_f1_score as sf
from assertions import assert_allclose
from parametrization import parametrize_named
from properties.strategies import problems_with_options
from scoring_problem import AVERAGES, to_named_options
from semantic_f1_core.statistics.inference import apply_holm_correction
from synthetic_systems import LABEL_COUNT, LABEL_DENSITY, RING_SIMILARITY


def simulate_leaderboard_inputs(rng, sample_count, *accuracies):
    """Return a one-hot `y_true` and a dict `{index: y_pred}` with one system per accuracy."""
    shape = (sample_count, LABEL_COUNT)
    y_true = rng.random(shape) < LABEL_DENSITY
    noise = rng.random((len(accuracies), *shape)) < LABEL_DENSITY
    systems = {}
    for index, accuracy in enumerate(accuracies):
        is_copied = rng.random(shape) < accuracy
        systems[index] = np.where(is_copied, y_true, noise[index])
    return y_true, systems


def get_f1_by_system(leaderboard):
    """Return a dict from system name to F1, in the order of the leaderboard's table."""
    return dict(zip(leaderboard.table["system"], leaderboard.table["f1"], strict=True))


@pytest.fixture
def grouped_leaderboard():
    """Return a leaderboard of two systems, with one string and one integer group key."""
    systems = {"x": list("abaa"), "y": list("bbab")}
    return sf.leaderboard(list("abab"), systems, average="samples", by=["de", "de", 7, 7])


@given(case=problems_with_options(AVERAGES))
def test_leaderboard_table_is_sorted_and_equals_per_system_scores(case):
    problem, options = case
    y_true, y_pred, similarity = problem.arguments
    options = to_named_options(options)
    systems = {"original": y_pred, "reversed": y_pred[::-1]}
    identity = sf.similarity.identity(similarity.labels)

    table = sf.leaderboard(y_true, systems, similarity, **options).table

    assert not table["f1"][0] < table["f1"][1] - 1e-12  # Negated, so that NaN passes.
    for index, name in enumerate(table["system"]):
        interval = sf.confidence_interval(y_true, systems[name], similarity, **options)
        expected = {
            "precision": interval.precision.estimate,
            "recall": interval.recall.estimate,
            "f1": interval.estimate,
            "low": interval.low,
            "high": interval.high,
            "hard_f1": sf.semantic_f1_score(y_true, systems[name], identity, **options),
        }
        assert_allclose([table[column][index] for column in expected], list(expected.values()))


def test_ranks_tie_when_difference_is_not_significant():
    rng = np.random.default_rng(0)
    y_true, systems = simulate_leaderboard_inputs(rng, 2000, 0.2, 0.8, 0.8, 0.5)
    systems["duplicate"] = systems[3]

    result = sf.leaderboard(y_true, systems, RING_SIMILARITY, zero_division=0)

    assert result.table["rank"] == [1, 1, 3, 3, 5]
    assert result.pvalues[3]["duplicate"] == 1
    assert result.pvalues[0][1] == result.pvalues[1][0] < 0.01


@given(case=problems_with_options(AVERAGES, min_samples=7), use_similarity=st.booleans())
def test_two_system_leaderboard_pvalue_equals_compare(case, use_similarity):
    problem, options = case
    y_true, y_pred_a, similarity = problem.arguments
    if not use_similarity:
        similarity = None
    options = to_named_options(options)
    y_pred_b = y_true[:4] + y_pred_a[4:][::-1]

    result = sf.leaderboard(y_true, {"a": y_pred_a, "b": y_pred_b}, similarity, **options)

    comparison = sf.compare(y_true, y_pred_a, y_pred_b, similarity, **options)
    assert result.pvalues["a"]["b"] == np.nan_to_num(comparison.pvalue, nan=1)


def test_pairwise_pvalues_equal_holm_corrected_compare_with_same_seed():
    rng = np.random.default_rng(1)
    y_true, systems = simulate_leaderboard_inputs(rng, 400, 0.5, 0.55, 0.52, 0.6)
    options = {"average": "macro", "n_resamples": 777, "rng": 5, "zero_division": 0}
    pairs = list(combinations(systems, 2))

    result = sf.leaderboard(y_true, systems, RING_SIMILARITY, **options)

    raw_pvalues = [
        sf.compare(y_true, systems[first], systems[second], RING_SIMILARITY, **options).pvalue
        for first, second in pairs
    ]
    actual = [result.pvalues[first][second] for first, second in pairs]
    assert_allclose(actual, apply_holm_correction(np.array(raw_pvalues)))


def test_perfect_system_outranks_inverted_system_with_unbalanced_clusters():
    clusters = np.arange(20).repeat([300, *[30] * 19])
    y_true = np.arange(len(clusters)) % 2

    result = sf.leaderboard(y_true, {"perfect": y_true, "inverted": 1 - y_true}, clusters=clusters)

    assert result.table["rank"] == [1, 2]


def test_rank_is_one_plus_count_of_significantly_better_systems():
    rng = np.random.default_rng(5)
    y_true, systems = simulate_leaderboard_inputs(rng, 150, *np.linspace(0, 1, 12))

    result = sf.leaderboard(y_true, systems, RING_SIMILARITY, zero_division=0)

    f1_by_system = get_f1_by_system(result)
    better_counts = []
    for name, f1 in f1_by_system.items():
        better_systems = [
            other
            for other, other_f1 in f1_by_system.items()
            if result.pvalues[name][other] < 0.05 and other_f1 > f1
        ]
        better_counts.append(len(better_systems))
    assert result.table["rank"] == [1 + count for count in better_counts]
    # The default `n_resamples` allows significance after Holm's correction for 66 pairs.
    assert max(better_counts) > 6


def test_leaderboard_notes_too_few_resamples_for_many_systems():
    rng = np.random.default_rng(5)
    y_true, systems = simulate_leaderboard_inputs(rng, 150, *np.linspace(0, 1, 12))

    result = sf.leaderboard(y_true, systems, RING_SIMILARITY, n_resamples=500, zero_division=0)

    assert "only 500 resamples" in result.notes[0]


def test_leaderboard_signature_equals_report_signature_and_appears_in_latex():
    y_true, systems = simulate_leaderboard_inputs(np.random.default_rng(6), 200, 0.1, 0.0)

    result = sf.leaderboard(y_true, systems, RING_SIMILARITY, zero_division=0)

    report = sf.evaluate(y_true, systems[0], RING_SIMILARITY, zero_division=0).report()
    assert result.signature == report.signature
    assert result.signature in result.to_latex()


def test_leaderboard_notes_when_best_system_does_not_beat_baseline():
    y_true, systems = simulate_leaderboard_inputs(np.random.default_rng(6), 200, 0.1, 0.0)

    result = sf.leaderboard(y_true, systems, RING_SIMILARITY, zero_division=0)

    assert any("does not clearly beat" in note and "all_f1" in note for note in result.notes)


def test_by_group_has_one_column_per_group(grouped_leaderboard):
    assert grouped_leaderboard.by_group().to_dict() == {
        "system": ["x", "y"],
        "rank": [1, 1],
        "7": [0.5, 1],
        "de": [1, 0.5],
        "f1": [0.75, 0.75],
    }


def test_markdown_and_latex_export_respect_columns_and_digits(grouped_leaderboard):
    table = grouped_leaderboard.by_group()

    assert "| x | 0.5 | 0.8 |" in table.to_markdown(columns=["system", 7, "f1"], digits=1)
    assert r"1.00 & y \\" in table.to_latex([7, "system"], 2)


def test_to_latex_raises_on_unknown_column(grouped_leaderboard):
    with pytest.raises(ValueError, match="`columns` must contain one or more of"):
        grouped_leaderboard.to_latex(columns=["f2"])


def test_holm_correction_scales_sorted_pvalues_and_enforces_monotonicity():
    """The sorted p-values are multiplied by 4, 3, 2 and 1, then 0.08 is raised to 0.09."""
    corrected = apply_holm_correction(np.array([0.04, 0.01, 0.03, 0.5]))

    assert_allclose(corrected, [0.09, 0.04, 0.09, 0.5])


@pytest.mark.parametrize("average", ["samples", "macro", "binary"])
@parametrize_named("groups", {"ungrouped": None, "grouped": [0, 1] * 106})
@parametrize_named(
    ("differing_count", "expected_ranks"),
    {"2 samples": (2, [1, 1]), "5 samples": (5, [1, 1]), "12 samples": (12, [1, 2])},
)
def test_ranks_tie_unless_enough_rare_label_samples_differ(
    average, groups, differing_count, expected_ranks
):
    y_true = [0] * (212 - differing_count) + [1] * differing_count
    systems = {"x": y_true, "y": [0] * 212}

    result = sf.leaderboard(y_true, systems, None, average, by=groups, zero_division=0)

    assert result.table["rank"] == expected_ranks


@pytest.mark.parametrize("average", ["samples", "macro"])
def test_leaderboard_controls_familywise_error_rate(average):
    rng = np.random.default_rng(2)
    has_false_rejection = []

    for _ in range(150):
        y_true, systems = simulate_leaderboard_inputs(rng, 120, 0.5, 0.5, 0.5, 0.5)
        result = sf.leaderboard(y_true, systems, RING_SIMILARITY, average, zero_division=0)
        has_false_rejection.append(max(result.table["rank"]) > 1)

    assert np.mean(has_false_rejection) <= 0.05


def test_label_predicted_by_one_system_does_not_affect_macro_f1_of_others():
    y_true = ["a", "b"] * 5
    systems = {"constant": ["a", "a"] * 5, "extra_label": ["a", "z"] * 5}
    groups = [0] * 4 + [1] * 6
    options = {"average": "macro", "zero_division": 0}

    ungrouped = sf.leaderboard(y_true, systems, **options)
    grouped = sf.leaderboard(y_true, {**systems, "perfect": y_true}, by=groups, **options)

    assert_allclose(ungrouped.table["f1"], [1 / 3, 1 / 3])
    assert_allclose(grouped.table["f1"], [1, 1 / 2, 1 / 3])
    assert_allclose(sf.compare(y_true, *systems.values(), **options).estimate, 0)
    assert_allclose(sf.sensitivity(y_true, systems, None, **options).scores, [1 / 3, 1 / 3])


def test_grouped_leaderboard_averages_scores_and_combines_interval_widths():
    y_true, systems = simulate_leaderboard_inputs(np.random.default_rng(3), 3000, 0.5)
    groups = ["big"] * 2500 + ["small"] * 500

    result = sf.leaderboard(y_true, systems, RING_SIMILARITY, by=groups, zero_division=0)

    group_tables = [group.table for group in result.groups.values()]
    assert_allclose(result.table["f1"], np.mean([table["f1"] for table in group_tables]))
    # The groups are independent, so their half-widths add in quadrature.
    half_width = result.table["high"][0] - result.table["f1"][0]
    group_half_widths = [table["high"][0] - table["f1"][0] for table in group_tables]
    assert_allclose(half_width, np.hypot(*group_half_widths) / 2, atol=1e-4)


@parametrize_named(
    ("labels", "expected"),
    {
        "inferred": (None, [1, 1 / 3]),
        "explicit": ({1: ["a", "b", "c"], 2: ["a"]}, [2 / 3, 2 / 3]),
    },
)
def test_grouped_macro_f1_uses_per_group_labels(labels, expected):
    systems = {"x": list("abaa")}
    similarity = sf.similarity.identity(["a", "b", "c"])

    result = sf.leaderboard(
        list("abac"), systems, similarity, "macro", by=[1, 1, 2, 2], labels=labels, zero_division=0
    )

    assert_allclose([group.table["f1"][0] for group in result.groups.values()], expected)


def test_leaderboard_raises_on_group_missing_from_labels():
    with pytest.raises(ValueError, match="no list for the group 2"):
        sf.leaderboard(
            list("abac"),
            {"x": list("abaa")},
            average="samples",
            by=[1, 1, 2, 2],
            labels={1: ["a"]},
            zero_division=0,
        )


def test_leaderboard_raises_on_misaligned_group_index():
    y_true = pd.Series(list("abac"))
    reversed_groups = pd.Series([1, 1, 2, 2])[::-1]

    with pytest.raises(ValueError, match="same values are in a different order"):
        sf.leaderboard(y_true, {"x": list("abaa")}, average="samples", by=reversed_groups)


def test_leaderboard_matches_reference_values_on_brighter_dataset(data_directory):
    true_frame = pl.read_csv(data_directory / "brighter/gold.csv", infer_schema_length=None)
    emotions = true_frame.columns[2:]
    # Macro F1 for each of the four languages, followed by their mean.
    expected_scores = {
        "char_eager": [0.286382, 0.480644, 0.717943, 0.468759, 0.488432],
        "char": [0.276591, 0.474897, 0.726267, 0.466437, 0.486048],
        "word_eager": [0.293862, 0.476477, 0.515384, 0.436098, 0.430455],
        "word": [0.291469, 0.473149, 0.527327, 0.429431, 0.430344],
    }
    y_true = true_frame[emotions].fill_null(0)
    systems = {}
    for name in expected_scores:
        pred_frame = pl.read_csv(data_directory / f"brighter/{name}.csv", infer_schema_length=None)
        aligned = true_frame.select("id").join(pred_frame, "id", maintain_order="left")
        systems[name] = aligned[emotions].fill_null(0)

    result = sf.leaderboard(y_true, systems, None, "macro", by=true_frame["language"])

    assert result.table["system"] == list(expected_scores)
    leaderboards = [*result.groups.values(), result]
    for name, expected in expected_scores.items():
        actual = [get_f1_by_system(leaderboard)[name] for leaderboard in leaderboards]
        assert_allclose(actual, expected, atol=1e-6)


@parametrize_named(
    "options",
    {"single cluster": {"clusters": [0, 0, 1, 1]}, "zero weight": {"sample_weight": [0, 0, 1, 1]}},
)
def test_leaderboard_raises_on_group_with_fewer_than_two_weighted_clusters(options):
    with pytest.raises(ValueError, match="group 0 of `by` needs two samples or clusters"):
        sf.leaderboard(
            list("aaaa"), {"p": list("aaab")}, average="samples", by=[0, 0, 1, 1], **options
        )


def test_identical_systems_have_equal_shuffled_baseline():
    result = sf.leaderboard(
        list("abcab"), {"p": list("abcca"), "q": list("abcca")}, average="samples"
    )

    assert len(set(result.table["shuffled_f1"])) == 1


def test_by_group_accepts_group_keys_equal_to_column_names():
    result = sf.leaderboard(
        list("abab"), {"x": list("abaa")}, average="samples", by=["low", "low", "high", "high"]
    )

    assert result.by_group()["low"] == [1]
    assert result.by_group()["high"] == [0.5]


def test_ranks_are_consistent_with_macro_f1_over_per_system_labels():
    """The permutation test averages over the same labels as the score in the table."""
    y_true = [["a"], ["b"]] * 200
    systems = {
        "extra_labels": [["a", f"x{index}"] for index in range(40)] + y_true[40:],
        "known_labels": [["a"]] * 60 + y_true[60:],
    }

    result = sf.leaderboard(y_true, systems, average="macro", zero_division=0)

    assert result.table["system"] == ["known_labels", "extra_labels"]
    assert result.table["rank"] == [1, 2]


def test_note_that_all_groups_share_appears_once():
    y_true = ["a", "b"] * 20

    board = sf.leaderboard(
        y_true, {"x": y_true}, average="micro", by=np.arange(40) // 4, baselines=False
    )

    assert board.notes == ["Baselines are omitted. Pass baselines=True to compute them."]


def test_printed_headers_do_not_change_column_names_or_group_names():
    y_true = ["a", "b"] * 20

    board = sf.leaderboard(y_true, {"x": y_true}, average="micro", by=["gold", "row"] * 20)

    assert str(board).splitlines()[1].endswith("predicted per sample  true per sample")
    assert board.table["in_gold"] == [1]
    assert str(board.by_group()).splitlines()[1].split() == ["system", "rank", "gold", "row", "f1"]
    with pytest.raises(KeyError, match=r"Valid names.*in_gold"):
        board.table["true per sample"]
