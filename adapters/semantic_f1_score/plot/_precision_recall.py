"""The plot of precision against recall."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.text import Annotation
from matplotlib.transforms import Bbox

from semantic_f1_core.arrays import Array
from semantic_f1_core.scoring.metrics import Metric
from semantic_f1_score._checks import check_type
from semantic_f1_score._options import get_metric_name, make_fbeta_metric
from semantic_f1_score._table import Table
from semantic_f1_score._types import AverageName, Shaped
from semantic_f1_score.analysis._curve import Curve
from semantic_f1_score.analysis._evaluation import Evaluation
from semantic_f1_score.analysis._leaderboard import Leaderboard
from semantic_f1_score.plot._series import Series, compute_f_scores, read_series
from semantic_f1_score.plot._style import (
    LITERAL_TEXT,
    LegendEntry,
    add_legend,
    get_extra_width_for_legend,
    get_or_create_axes,
    get_series_color,
    get_series_line_style,
    get_series_marker,
    truncate_label,
)

PlotSeries: TypeAlias = Evaluation | Curve | Leaderboard | Table | Shaped | Sequence[object]

_CONTOUR_LEVELS = np.arange(1, 10) / 10
# Grid points per axis at which the F-score is evaluated for the contours.
_CONTOUR_GRID_SIZE = 401
# The margin keeps markers at 0 and 1 visible. The contour labels are just outside it.
_AXIS_LIMITS = (-0.02, 1.02)
_CONTOUR_LABEL_POSITION = 1.03
# A longer curve is subsampled, which limits the rendering time.
_MAX_CURVE_POINTS = 4_000

# More points than this overlap: they get small translucent markers, and only outliers are labeled.
_MAX_SPARSE_POINTS = 40
_LABELED_OUTLIER_COUNT = 12
# Marker areas, in points squared.
_MARKER_AREA = 45
_DENSE_MARKER_AREA = 12
# Half the side, in pixels, of the square around a marker that no label may cover.
_MARKER_HALF_WIDTH = 3

# Candidate offsets of a label from its marker: each distance, in points, in each direction.
_LABEL_DISTANCES = (5, 20, 35, 50, 70, 90, 115, 140, 170, 200)
_LABEL_DIRECTIONS = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1), (1, -1), (-1, 1))
# Text alignment by the sign of the offset, so that a label extends away from its marker.
_HORIZONTAL_ALIGNMENTS = {0: "center", 1: "left", -1: "right"}
_VERTICAL_ALIGNMENTS = {0: "center", 1: "bottom", -1: "top"}
_LABEL_PROPERTIES: dict[str, Any] = {
    "textcoords": "offset points",
    "fontsize": "x-small",
    "in_layout": False,
    **LITERAL_TEXT,
}
# The line that connects a distant label to its marker.
_CONNECTOR_PROPERTIES = {
    "arrowstyle": "-",
    "color": "0.6",
    "linewidth": 0.5,
    "shrinkA": 0,
    "shrinkB": 2,
}


class _LabeledPoint(NamedTuple):
    """A point in data coordinates, with the label to show beside it."""

    xy: tuple[float, float]
    label: str


def precision_recall(
    data: PlotSeries | Mapping[Any, PlotSeries],
    *,
    curves: dict[Any, Curve] | None = None,
    average: AverageName = "auto",
    beta: float = 1.0,
    ax: Axes | None = None,
) -> Axes:
    """Plot precision against recall.

    Contours of equal F-beta score are drawn if they hold for all points, as for micro and per-label
    scores. The F-score of a samples, macro or weighted average does not follow from its precision
    and recall, so there each point is labeled with its F-score.

    Parameters
    ----------
    data : Evaluation, Curve, Leaderboard, Table, frame, tuple or dict
        One series, or a dict of series by name. An `Evaluation` is a point at `average`, with an
        arrow from its hard score. A `Curve` is a line. A `(precision, recall)` pair is a point. A
        `Leaderboard`, or a table or frame with `precision` and `recall` columns, is one point per
        row: for example `report().labels`, `rows()` or scores by group.
    curves : dict of Curve, default=None
        Curves by name, each drawn in the color of the series with that name.
    average : {"auto", "samples", "micro", "macro", "weighted", "binary"}, default="auto"
        Average at which an `Evaluation` is plotted. `"samples"` is the mean over samples, `"micro"`
        pools all labels, `"macro"` is the mean over labels and `"weighted"` weights that mean by
        support. `"binary"` scores its `pos_label`. `"auto"` is `"samples"`, except for two 1-D
        inputs: there it is `"binary"` if `similarity` is None, and raises under a matrix of two
        labels.
    beta : float, default=1.0
        Weight of recall relative to precision in the contours, and in the F-score of an
        `Evaluation`.
    ax : matplotlib.axes.Axes, default=None
        Axes to draw on. None creates a figure.

    Returns
    -------
    ax : matplotlib.axes.Axes
        Axes that contain the plot.

    Raises
    ------
    TypeError
        If a series has an unsupported type, or lacks a `precision` or `recall` column.
    ValueError
        If the precision and recall of a series differ in length.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> ax = sf.plot.precision_recall({"a": (0.8, 0.6), "b": (0.5, 0.9)})
    >>> ax.get_xlabel(), ax.get_ylabel()
    ('Recall', 'Precision')
    >>> plt.close(ax.figure)
    """
    series = dict(data) if isinstance(data, Mapping) else {None: data}
    metric = make_fbeta_metric(beta)
    curves = {} if curves is None else check_type(curves, "curves", dict)
    names = list(dict.fromkeys([*series, *curves]))
    legend_width = get_extra_width_for_legend(len(names) + 1)
    ax = get_or_create_axes(ax, width=6.2 + legend_width, height=6.0)
    sources = [*curves.items(), *series.items()]
    all_points = [read_series(source, average, metric) for _, source in sources]
    _label_axes(ax, all_points)
    has_contours = all(points.follows_contours for points in all_points)
    if has_contours:
        _draw_f_score_contours(ax, metric)

    handles: dict[Hashable, Line2D] = {}
    labeled_points = []
    for (name, source), points in zip(sources, all_points, strict=True):
        series_index = names.index(name)
        if isinstance(source, Evaluation):
            _draw_arrow_from_hard_score(ax, source, average, series_index)
        if isinstance(source, Curve):
            handles[name] = _draw_curve(ax, source, series_index)
        else:
            handles[name] = _draw_points(ax, points.precision, points.recall, series_index)
        # A curve that accompanies a series would crowd the labels of that series.
        is_companion_curve = name in series and source is not series[name]
        if not is_companion_curve:
            texts = _format_point_labels(points, isinstance(source, Curve), not has_contours)
            for index, text in texts.items():
                xy = (points.recall[index], points.precision[index])
                labeled_points.append(_LabeledPoint(xy, text))

    legend_entries: list[LegendEntry] = [
        (handles[name], name) for name in names if name is not None
    ]
    if any(isinstance(source, Evaluation) for source in series.values()):
        hard_handle = Line2D([], [], color="0.3", marker="o", markerfacecolor="w", linestyle="")
        legend_entries.append((hard_handle, "hard score"))
    if legend_entries:
        add_legend(ax, legend_entries)
    has_leaderboard = any(isinstance(source, Leaderboard) for source in series.values())
    _annotate_points(ax, labeled_points, annotate_all=has_leaderboard)
    return ax


def _label_axes(ax: Axes, all_points: list[Series]) -> None:
    """Set the limits of both axes, and name the averages in their labels."""
    averages = dict.fromkeys(points.average for points in all_points if points.average)
    suffix = f" ({', '.join(averages)})" if averages else ""
    ax.set(xlim=_AXIS_LIMITS, ylim=_AXIS_LIMITS, aspect="equal")
    ax.set(xlabel=f"Recall{suffix}", ylabel=f"Precision{suffix}")


def _format_point_labels(points: Series, is_curve: bool, shows_f_score: bool) -> dict[int, str]:
    """Return the text of each point by index: its name and, if `shows_f_score`, its F-score.

    Of a curve, only the point with the highest F-score is labeled.
    """
    texts = dict(enumerate(map(truncate_label, points.labels)))
    if shows_f_score and points.f_scores is not None:
        indices = np.flatnonzero(~np.isnan(points.f_scores))
        if is_curve and len(indices):
            indices = np.array([np.nanargmax(points.f_scores)])
        prefix = "max " if is_curve else ""
        for index in indices.tolist():
            score_text = f"{prefix}{points.f_name.upper()} = {points.f_scores[index]:.3f}"
            texts[index] = f"{texts[index]}: {score_text}" if index in texts else score_text
    return texts


def _draw_f_score_contours(ax: Axes, metric: Metric) -> None:
    """Draw and label the contours of equal F-beta score."""
    grid = np.linspace(0, 1, _CONTOUR_GRID_SIZE)
    recall, precision = np.meshgrid(grid, grid)
    f_scores = compute_f_scores(precision, recall, metric)
    ax.contour(
        recall, precision, f_scores, _CONTOUR_LEVELS, colors="0.82", linewidths=0.7, zorder=0
    )

    # Each contour is labeled where it leaves the axes: at the top if recall has the higher weight,
    # and otherwise on the right.
    is_labeled_at_top = metric.beta > 1
    edge_scores = f_scores[-1] if is_labeled_at_top else f_scores[:, -1]
    edge_positions = np.interp(_CONTOUR_LEVELS, edge_scores, grid)
    alignment: dict[str, Any]
    for level, position in zip(_CONTOUR_LEVELS, edge_positions, strict=True):
        if is_labeled_at_top:
            xy = (position, _CONTOUR_LABEL_POSITION)
            alignment = {"ha": "center", "rotation": 90}
        else:
            xy = (_CONTOUR_LABEL_POSITION, position)
            alignment = {"va": "center"}
        text = f"{get_metric_name(metric).upper()} = {level:.1f}"
        ax.annotate(text, xy, color="0.4", fontsize="x-small", annotation_clip=False, **alignment)


def _draw_curve(ax: Axes, curve: Curve, series_index: int) -> Line2D:
    """Draw at most `_MAX_CURVE_POINTS` points of `curve` as a line, and return the line."""
    point_count = len(curve.recall)
    line_format = get_series_line_style(series_index)
    if point_count == 1:
        # A line of one point is invisible without a marker.
        line_format += get_series_marker(series_index)
    indices = np.linspace(0, point_count - 1, min(point_count, _MAX_CURVE_POINTS), dtype=int)
    color = get_series_color(series_index)
    (line,) = ax.plot(
        curve.recall[indices], curve.precision[indices], line_format, color=color, linewidth=1.2
    )
    return line


def _draw_points(ax: Axes, precision: Array, recall: Array, series_index: int) -> Line2D:
    """Draw a scatter plot, and return an opaque legend handle for it."""
    color = get_series_color(series_index)
    marker = get_series_marker(series_index)
    point_count = len(precision)
    if point_count > _MAX_SPARSE_POINTS:
        area = _DENSE_MARKER_AREA
        # The opacity is inversely proportional to the number of points, within bounds.
        alpha = max(0.08, min(0.6, 300 / point_count))
    else:
        area = _MARKER_AREA
        alpha = 1.0
    ax.scatter(
        recall, precision, s=area, c=color, marker=marker, alpha=alpha, linewidths=0, zorder=3
    )
    return Line2D([], [], color=color, marker=marker, linestyle="")


def _draw_arrow_from_hard_score(
    ax: Axes, evaluation: Evaluation, average: AverageName, series_index: int
) -> None:
    """Draw the hard score, and an arrow from it to the semantic score."""
    hard_precision, hard_recall = evaluation.hard().point(average)
    precision, recall = evaluation.point(average)
    color = get_series_color(series_index)
    ax.scatter(
        hard_recall,
        hard_precision,
        s=_MARKER_AREA,
        c="white",
        marker=get_series_marker(series_index),
        edgecolors=color,
        zorder=3,
    )
    arrow_properties = {"arrowstyle": "->", "color": color, "shrinkA": 3, "shrinkB": 3}
    ax.annotate("", (recall, precision), (hard_recall, hard_precision), arrowprops=arrow_properties)


def _annotate_points(ax: Axes, points: list[_LabeledPoint], annotate_all: bool) -> None:
    """Label the points without overlaps, in order of decreasing distance from their median.

    Of more than `_MAX_SPARSE_POINTS` points, only outliers are labeled, unless `annotate_all`.
    """
    points = [point for point in points if np.isfinite(point.xy).all()]
    if not points:
        return
    coordinates = np.array([point.xy for point in points])
    deviations = coordinates - np.median(coordinates, axis=0)
    order = np.argsort(-np.hypot(*deviations.T), kind="stable")

    # Pixel extents are valid only after the layout is computed.
    figure: Any = ax.get_figure()
    figure.figure.draw_without_rendering()
    occupied_boxes = []
    legend = ax.get_legend()
    if legend is not None:
        occupied_boxes.append(legend.get_window_extent())
    if len(points) > _MAX_SPARSE_POINTS and not annotate_all:
        order = order[:_LABELED_OUTLIER_COUNT]
    else:
        for pixel in ax.transData.transform(coordinates):
            occupied_boxes.append(Bbox([pixel - _MARKER_HALF_WIDTH, pixel + _MARKER_HALF_WIDTH]))

    axes_box = ax.get_window_extent()
    for index in order.tolist():
        xy, label = points[index]
        annotation = ax.annotate(label, xy, (0, 0), **_LABEL_PROPERTIES)
        label_box, distance = _move_to_free_position(annotation, axes_box, occupied_boxes)
        occupied_boxes.append(label_box)
        if distance > _LABEL_DISTANCES[0]:
            offset = annotation.get_position()
            ax.annotate("", xy, offset, arrowprops=_CONNECTOR_PROPERTIES, **_LABEL_PROPERTIES)


def _move_to_free_position(
    annotation: Annotation, axes_box: Bbox, occupied_boxes: list[Bbox]
) -> tuple[Bbox, int]:
    """Move `annotation` to the nearest offset inside `axes_box` that avoids `occupied_boxes`.

    If there is none, it stays at the last candidate. Return its bounding box in pixels, and its
    distance from the marker in points.
    """
    for distance, (x_sign, y_sign) in product(_LABEL_DISTANCES, _LABEL_DIRECTIONS):
        direction_norm = np.hypot(x_sign, y_sign)
        annotation.set(
            position=(distance * x_sign / direction_norm, distance * y_sign / direction_norm),
            ha=_HORIZONTAL_ALIGNMENTS[x_sign],
            va=_VERTICAL_ALIGNMENTS[y_sign],
        )
        label_box = annotation.get_window_extent()
        is_inside_axes = axes_box.count_contains(label_box.corners()) == 4
        if is_inside_axes and not label_box.count_overlaps(occupied_boxes):
            break
    return label_box, distance
