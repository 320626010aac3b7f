"""The plot of a sensitivity analysis."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from semantic_f1_core.arrays import Floats
from semantic_f1_score._checks import check_type
from semantic_f1_score.analysis._sensitivity import Sensitivity
from semantic_f1_score.plot._style import (
    LegendEntry,
    add_legend,
    get_extra_width_for_legend,
    get_or_create_axes,
    get_series_color,
    get_series_marker,
)

# The band of a system contains the central 90% of its scores under noise.
_BAND_LOWER_QUANTILE = 0.05
_BAND_UPPER_QUANTILE = 0.95


def sensitivity(result: Sensitivity, *, ax: Axes | None = None) -> Axes:
    """Plot the score of each system under perturbed similarity matrices.

    The matrix approaches the identity to the left, and the noise increases to the right. Bands
    contain the central 90% of the scores under noise. The ranking changes where lines cross.

    Parameters
    ----------
    result : Sensitivity
        Result of `semantic_f1_score.sensitivity`.
    ax : matplotlib.axes.Axes, default=None
        Axes to draw on. None creates a figure.

    Returns
    -------
    ax : matplotlib.axes.Axes
        Axes that contain the plot.

    Raises
    ------
    TypeError
        If `result` is not a `Sensitivity`.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
    >>> result = sf.sensitivity([["anger"]], {"a": ["anger"], "b": ["disgust"]}, S)
    >>> ax = sf.plot.sensitivity(result)
    >>> ax.get_ylabel()
    'F-score'
    >>> plt.close(ax.figure)
    """
    check_type(result, "result", Sensitivity)
    legend_width = get_extra_width_for_legend(len(result.systems))
    ax = get_or_create_axes(ax, width=7.0 + legend_width, height=4.2)

    # The mix weights occupy x in [-1, 0], and the noise levels x in [0, 1].
    mix_order = np.argsort(-result.mix)
    noise_order = np.argsort(result.noise)
    mix_x = -result.mix[mix_order]
    noise_x = result.noise[noise_order] / (result.noise.max(initial=0) or 1)

    legend_entries: list[LegendEntry] = []
    for index, name in enumerate(result.systems):
        color = get_series_color(index)
        original_score = result.scores[index]
        mix_scores = result.mix_scores[mix_order, index]
        noise_scores = result.noise_scores[noise_order, :, index]
        (line,) = ax.plot(
            [*mix_x, 0, *noise_x],
            [*mix_scores, original_score, *noise_scores.mean(axis=1)],
            color=color,
            marker=get_series_marker(index),
            markersize=4,
        )
        legend_entries.append((line, name))
        _draw_noise_band(ax, noise_x, noise_scores, original_score, color)

    amounts = [*result.mix[mix_order], *result.noise[noise_order]]
    tick_labels = {x: f"{amount:g}" for x, amount in zip([*mix_x, *noise_x], amounts, strict=True)}
    tick_labels[0] = "as given"
    ax.set_xticks(list(tick_labels), list(tick_labels.values()))
    ax.axvline(0, color="0.6", linewidth=0.8, zorder=0)
    ax.set(
        xlabel="← weight on the identity          standard deviation of noise →", ylabel="F-score"
    )
    add_legend(ax, legend_entries)
    return ax


def _draw_noise_band(
    ax: Axes, noise_x: Floats, noise_scores: Floats, original_score: float, color: str
) -> None:
    """Shade the quantile range of `noise_scores`, which has shape (n_noise, n_draws)."""
    lower_bounds = [np.quantile(scores, _BAND_LOWER_QUANTILE) for scores in noise_scores]
    upper_bounds = [np.quantile(scores, _BAND_UPPER_QUANTILE) for scores in noise_scores]
    ax.fill_between(
        [0, *noise_x],
        [original_score, *lower_bounds],
        [original_score, *upper_bounds],
        color=color,
        alpha=0.18,
        linewidth=0,
    )
