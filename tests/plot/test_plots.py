"""Tests of `semantic_f1_score.plot`, which inspect the matplotlib artists."""

import matplotlib.pyplot as plt
import numpy as np
import polars as pl
import pytest
from matplotlib.text import Text

import semantic_f1_score as sf
from assertions import assert_allclose
from parametrization import parametrize_named
from semantic_f1_score import plot

# The first name is invalid mathtext. By default, a legend omits names with a leading underscore.
SPECIAL_NAMES = [r"$\nonsense{$", "_hidden", "plain"]
SIMILARITY = sf.similarity.ordinal(SPECIAL_NAMES)
Y_TRUE = [*SPECIAL_NAMES, "plain"]
Y_PRED = [SPECIAL_NAMES[1], SPECIAL_NAMES[1], "plain", SPECIAL_NAMES[0]]
EVALUATION = sf.evaluate(Y_TRUE, Y_PRED, SIMILARITY)


@pytest.fixture
def ax():
    """Yield the axes of a new figure, and close the figure after the test."""
    figure, ax = plt.subplots()
    yield ax
    plt.close(figure)


def get_strings(text_artists):
    """Return the string of each matplotlib `Text` in `text_artists`."""
    return [artist.get_text() for artist in text_artists]


def get_rendered_strings(ax):
    """Render the figure and return the strings of all `Text` artists in `ax`."""
    ax.figure.canvas.draw()
    return get_strings(ax.findobj(Text))


def compute_polars_group_scores():
    """Return a polars frame of precision, recall and F1, grouped by the true label."""
    frame = pl.DataFrame({"y_true": Y_TRUE, "y_pred": Y_PRED})
    scores = sf.polars.score("y_true", "y_pred", SIMILARITY, components=True)
    return frame.group_by(group="y_true").agg(scores)


def make_leaderboard_with_close_scores():
    """Return a leaderboard of 14 systems, each of which flips about 5% of the true labels."""
    rng = np.random.default_rng(0)
    y_true = rng.random((2000, 6)) < 0.3
    predictions = {}
    for index in range(14):
        is_flipped = rng.random(y_true.shape) < 0.05
        predictions[f"system {index}"] = y_true ^ is_flipped
    return sf.leaderboard(y_true, predictions, average="micro")


@parametrize_named(
    ("plot_function", "make_data"),
    {
        "matrix": (plot.matrix, lambda: SIMILARITY),
        "partial_credit": (plot.partial_credit, lambda: EVALUATION),
        "precision_recall of polars groups": (plot.precision_recall, compute_polars_group_scores),
        "precision_recall of systems": (
            plot.precision_recall,
            lambda: dict.fromkeys(SPECIAL_NAMES, EVALUATION),
        ),
        "precision_recall of labels": (plot.precision_recall, lambda: EVALUATION.report().labels),
        "precision_recall of pandas frame": (
            plot.precision_recall,
            lambda: EVALUATION.report().labels.to_pandas().set_index("label"),
        ),
        "sensitivity": (
            plot.sensitivity,
            lambda: sf.sensitivity(Y_TRUE, dict.fromkeys(SPECIAL_NAMES, Y_PRED), SIMILARITY),
        ),
    },
)
def test_plot_returns_axes_and_renders_names_literally(plot_function, make_data, ax):
    assert plot_function(make_data(), ax=ax) is ax
    new_ax = plot_function(make_data())

    assert set(SPECIAL_NAMES) <= set(get_rendered_strings(ax))
    assert set(SPECIAL_NAMES) <= set(get_rendered_strings(new_ax))
    plt.close(new_ax.figure)


def test_precision_recall_draws_points_curves_and_fbeta_contours(ax):
    """Recall is on the x axis. An evaluation has two points: its hard and its semantic score."""
    curve = sf.precision_recall_curve(Y_TRUE, np.arange(12).reshape(4, 3), SIMILARITY, "micro")

    plot.precision_recall(
        {"a": EVALUATION, "b": (0.2, 0.9)}, curves={"a": curve}, average="micro", beta=2, ax=ax
    )

    expected_points = []
    for evaluation in (EVALUATION.hard(), EVALUATION):
        precision, recall, _, _ = evaluation.precision_recall_fscore_support("micro")
        expected_points.append((recall, precision))
    expected_points.append((0.9, 0.2))
    contours, *scatters = ax.collections
    assert_allclose([scatter.get_offsets()[0] for scatter in scatters], expected_points)
    assert_allclose(ax.lines[0].get_xydata().T, [curve.recall, curve.precision])
    assert "F2 = 0.5" in get_rendered_strings(ax)
    recall, precision = contours.get_paths()[4].vertices.T  # The fifth contour level is 0.5.
    f2 = 5 * precision * recall / (4 * precision + recall)
    assert_allclose(f2, 0.5, atol=1e-3)


@pytest.mark.parametrize("average", ["samples", "macro", "weighted"])
def test_precision_recall_labels_means_with_their_f_score_and_draws_no_contours(average, ax):
    plot.precision_recall(EVALUATION, average=average, ax=ax)

    f_score_texts = [text for text in get_rendered_strings(ax) if "F1" in text]
    assert f_score_texts == [f"F1 = {EVALUATION.score(average):.3f}"]
    assert ax.get_xlabel() == f"Recall ({average})"
    assert ax.get_ylabel() == f"Precision ({average})"


def test_precision_recall_draws_contours_only_if_the_f_scores_of_a_table_lie_on_them(ax):
    report = EVALUATION.report()
    plot.precision_recall(report.labels, ax=ax)
    assert "F1 = 0.5" in get_rendered_strings(ax)

    ax.clear()
    plot.precision_recall(report.averages, ax=ax)
    macro_f1 = report.to_dict()["averages"]["macro"]["f1"]
    assert "F1 = 0.5" not in get_rendered_strings(ax)
    assert f"macro: F1 = {macro_f1:.3f}" in get_rendered_strings(ax)


def test_matrix_limits_ticks_and_downsamples_large_similarity(ax):
    plot.matrix(sf.similarity.identity(range(1500)), ax=ax)

    assert len(ax.get_xticks()) <= 45
    # A diagonal pixel is the mean of a 3 x 3 identity block.
    assert ax.images[0].get_array().diagonal().min() == 1 / 3


def test_precision_recall_raises_on_unsupported_data(ax):
    with pytest.raises(TypeError, match="Cannot plot"):
        plot.precision_recall({"a": 0.5}, ax=ax)


@pytest.mark.parametrize("label_count", [1500, 30_000])
def test_matrix_downsampling_preserves_mean_similarity(label_count):
    """One pair in 30 is within a group, so the mean similarity is about 0.9 / 30 = 0.03."""
    label_to_group = {label: label % 30 for label in range(label_count)}

    ax = plot.matrix(sf.similarity.groups(label_to_group, within=0.9))

    image = ax.images[0]
    assert abs(image.get_array().mean() - 0.03) < 0.002
    assert "mean of each" in image.colorbar.ax.get_ylabel()


def test_precision_recall_legend_of_many_curves_is_outside_axes():
    rng = np.random.default_rng(0)
    y_true = rng.random((50, 40)) < 0.3
    y_score = rng.random((50, 40))

    ax = plot.precision_recall(sf.precision_recall_curve(y_true, y_score, average=None))

    ax.figure.draw_without_rendering()
    legend_box = ax.get_legend().get_window_extent()
    assert not legend_box.overlaps(ax.get_window_extent())
    assert ax.figure.bbox.contains(legend_box.x1, legend_box.y0)


def test_leaderboard_and_precision_recall_render_system_names_literally():
    leaderboard = sf.leaderboard([0, 1] * 20, {"$a$": [0] * 40, "_b": [0, 1] * 20})

    leaderboard_ax = plot.leaderboard(leaderboard)
    assert get_strings(leaderboard_ax.get_yticklabels()) == ["_b  #1", "$a$  #2"]

    precision_recall_ax = plot.precision_recall(leaderboard)
    assert "$a$" in get_strings(precision_recall_ax.texts)


def test_leaderboard_x_limits_fit_confidence_intervals():
    """The baseline of 0.46 is listed in the legend, and does not widen the x axis."""
    leaderboard = make_leaderboard_with_close_scores()

    ax = sf.plot.leaderboard(leaderboard)

    left, right = ax.get_xlim()
    assert 0.85 < left < min(leaderboard.table["low"]) < max(leaderboard.table["high"]) < right
    assert "every label (0.46)" in get_strings(ax.get_legend().get_texts())


def test_precision_recall_annotates_all_systems_without_overlap():
    leaderboard = make_leaderboard_with_close_scores()

    ax = sf.plot.precision_recall(leaderboard)

    annotations = [text for text in ax.texts if "system" in text.get_text()]
    assert sorted(get_strings(annotations)) == sorted(leaderboard.table["system"])
    boxes = [annotation.get_window_extent() for annotation in annotations]
    assert max(box.count_overlaps(boxes) for box in boxes) == 1  # Each box overlaps only itself.


def test_precision_recall_draws_marker_for_single_point_curve(ax):
    curve = sf.precision_recall_at_k(Y_TRUE, np.eye(4, 3), SIMILARITY, k=1)
    plot.precision_recall(curve, ax=ax)
    assert ax.lines[0].get_marker() == "o"


def test_leaderboard_truncation_preserves_name_suffixes(ax):
    """Long names that differ only near the end have distinct tick labels."""
    names = [f"meta-llama/Llama-3.1-70B-Instruct {shot_count}-shot" for shot_count in (0, 5)]
    plot.leaderboard(sf.leaderboard(Y_TRUE, dict.fromkeys(names, Y_TRUE), SIMILARITY), ax=ax)
    assert len(set(get_strings(ax.get_yticklabels()))) == 2


def test_matrix_in_cluster_order_puts_groups_side_by_side(ax):
    similarity = sf.similarity.groups({"x": ["a", "c", "e"], "y": ["b", "d"]}, list("abcde"))

    plot.matrix(similarity, order="cluster", ax=ax)

    labels = [tick.get_text() for tick in ax.get_xticklabels()]
    assert abs(labels.index("b") - labels.index("d")) == 1
    assert {labels[0], labels[-1]} & {"b", "d"}
    assert_allclose(ax.images[0].get_array(), sf.similarity.subset(similarity, labels).to_numpy())
