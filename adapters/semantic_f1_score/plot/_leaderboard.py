"""The plot of a leaderboard."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from semantic_f1_score._checks import check_type
from semantic_f1_score._table import Table, escape_unprintable
from semantic_f1_score.analysis._leaderboard import F_SCORE_COLUMN_INDEX, Leaderboard
from semantic_f1_score.plot._style import (
    LITERAL_TEXT,
    LegendEntry,
    add_legend,
    get_or_create_axes,
    get_series_color,
    get_series_marker,
    truncate_label,
)

# The legend name, matplotlib format string and color of each baseline, by its column prefix.
_BASELINE_STYLES = {
    "shuffled": ("shuffled", "x", "0.45"),
    "all": ("every label", "|--", get_series_color(1)),
    "constant": ("best constant", "|:", get_series_color(2)),
}


def leaderboard(board: Leaderboard, *, ax: Axes | None = None) -> Axes:
    """Plot the F-score, confidence interval, rank and hard score of each system.

    The x-axis spans the scores of the systems. The legend lists the baseline scores.

    Parameters
    ----------
    board : Leaderboard
        Result of `semantic_f1_score.leaderboard`.
    ax : matplotlib.axes.Axes, default=None
        Axes to draw on. None creates a figure.

    Returns
    -------
    ax : matplotlib.axes.Axes
        Axes that contain the plot.

    Raises
    ------
    TypeError
        If `board` is not a `Leaderboard`.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> board = sf.leaderboard([0, 1] * 20, {"a": [0] * 40, "b": [0, 1] * 20})
    >>> ax = sf.plot.leaderboard(board)
    >>> ax.get_xlabel()
    'F1'
    >>> plt.close(ax.figure)
    """
    table = check_type(board, "board", Leaderboard).table
    metric_name, _ = table.columns[F_SCORE_COLUMN_INDEX]
    system_count = len(table)
    # In inches. The figure grows with the number of systems, up to a limit.
    ax = get_or_create_axes(ax, width=7.5, height=1.6 + min(0.3 * system_count, 20))

    legend_entries = _draw_system_scores(ax, table, metric_name)
    # The limits exclude the baselines, which may be far from the scores of the systems.
    x_limits = ax.get_xlim()
    legend_entries += _draw_baseline_scores(ax, table, metric_name)

    tick_labels = [
        f"{truncate_label(system)}  #{rank}"
        for system, rank in zip(table["system"], table["rank"], strict=True)
    ]
    ax.set_yticks(np.arange(system_count), tick_labels, **LITERAL_TEXT)
    ax.set(xlim=x_limits, ylim=(system_count - 0.5, -0.5), xlabel=metric_name.upper())
    ax.set_title(escape_unprintable(table.title), fontsize="medium", **LITERAL_TEXT)
    ax.grid(axis="y", color="0.92")
    ax.set_axisbelow(True)
    add_legend(ax, legend_entries, force_outside=True)
    return ax


def _draw_system_scores(ax: Axes, table: Table, metric_name: str) -> list[LegendEntry]:
    """Draw each system's score, confidence interval and hard score, and return legend entries."""
    y_positions = np.arange(len(table))
    scores = np.array(table[metric_name])
    errors = [scores - table["low"], table["high"] - scores]
    color = get_series_color(0)
    error_bars = ax.errorbar(
        scores, y_positions, xerr=errors, fmt=get_series_marker(0), color=color, capsize=3, zorder=3
    )
    hard_scores = table[f"hard_{metric_name}"]
    hard_markers = ax.scatter(hard_scores, y_positions, s=30, c="white", edgecolors=color)
    return [(error_bars, "semantic"), (hard_markers, "hard")]


def _draw_baseline_scores(ax: Axes, table: Table, metric_name: str) -> list[LegendEntry]:
    """Draw each baseline in `table`, and return legend entries that state its range of scores."""
    y_positions = np.arange(len(table))
    columns = dict(table.columns)
    legend_entries: list[LegendEntry] = []
    for column_prefix, (name, line_format, color) in _BASELINE_STYLES.items():
        scores = columns.get(f"{column_prefix}_{metric_name}")
        if not scores:
            continue
        (line,) = ax.plot(scores, y_positions, line_format, color=color)
        min_text = f"{min(scores):.2f}"
        max_text = f"{max(scores):.2f}"
        range_text = min_text if min_text == max_text else f"{min_text} to {max_text}"
        legend_entries.append((line, f"{name} ({range_text})"))
    return legend_entries
