"""Axes, series styles, label formatting and legends that all plots share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.container import Container
from matplotlib.lines import Line2D

from semantic_f1_score._checks import check_type
from semantic_f1_score._table import escape_unprintable

# A legend handle and the name that is shown beside it.
LegendEntry: TypeAlias = tuple[Artist | Container, object]

# Text properties that prevent matplotlib from parsing a user's label as math or TeX.
LITERAL_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}

# The Okabe-Ito colors stay distinct under common color blindness. The markers differ as well.
_COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "osD^vP"
_LINE_STYLES = ("-", "--", ":", "-.")

# Longer labels, in characters, are truncated so that they leave space for the axes.
_MAX_LABEL_LENGTH = 32
# Long names often differ only at the end, so truncation keeps this many final characters.
_LABEL_SUFFIX_LENGTH = 10
# A legend with more entries would cover the data, so it is placed outside the axes.
_MAX_INSIDE_LEGEND_ENTRIES = 4
# Limits the height of a legend. The last entry counts the omitted ones.
_MAX_LEGEND_ENTRIES = 29
# Figure width, in inches, that is reserved for a legend outside the axes.
_OUTSIDE_LEGEND_WIDTH = 2.0
# Left edge of a legend outside the axes, in axes coordinates. The default leaves space for
# contour labels.
_ADJACENT_LEGEND_X = 1.02
_DEFAULT_LEGEND_X = 1.13


def get_or_create_axes(ax: Axes | None, width: float, height: float) -> Axes:
    """Return `ax` or, if it is None, the axes of a new figure of this size in inches."""
    if ax is not None:
        return check_type(ax, "ax", Axes)
    import matplotlib.pyplot as plt

    _, new_ax = plt.subplots(figsize=(width, height), layout="compressed")
    return new_ax


def get_series_color(series_index: int) -> str:
    """Return the color of a series."""
    return _COLORS[series_index % len(_COLORS)]


def get_series_marker(series_index: int) -> str:
    """Return the marker of a series."""
    return _MARKERS[series_index % len(_MARKERS)]


def get_series_line_style(series_index: int) -> str:
    """Return a line style that distinguishes the series that share a color."""
    color_cycle = series_index // len(_COLORS)
    return _LINE_STYLES[color_cycle % len(_LINE_STYLES)]


def truncate_label(label: object) -> str:
    """Return `label` as printable text, with an ellipsis for its middle if it is too long."""
    text = escape_unprintable(label)
    if len(text) <= _MAX_LABEL_LENGTH:
        return text
    prefix_length = _MAX_LABEL_LENGTH - _LABEL_SUFFIX_LENGTH - 1
    return f"{text[:prefix_length]}…{text[-_LABEL_SUFFIX_LENGTH:]}"


def add_legend(ax: Axes, entries: Sequence[LegendEntry], *, force_outside: bool = False) -> None:
    """Add a legend, outside the axes if it has many entries or `force_outside` is True."""
    if len(entries) > _MAX_LEGEND_ENTRIES:
        shown_count = _MAX_LEGEND_ENTRIES - 1
        summary_entry = (Line2D([], [], linestyle=""), f"and {len(entries) - shown_count:,} more")
        entries = [*entries[:shown_count], summary_entry]

    placement: dict[str, Any] = {"loc": "best"}
    if force_outside or len(entries) > _MAX_INSIDE_LEGEND_ENTRIES:
        anchor_x = _ADJACENT_LEGEND_X if force_outside else _DEFAULT_LEGEND_X
        placement = {"loc": "upper left", "bbox_to_anchor": (anchor_x, 1), "frameon": False}

    # The names are set afterwards, because matplotlib omits a name that starts with an underscore.
    handles = [handle for handle, _ in entries]
    legend = ax.legend(handles, ["name"] * len(entries), fontsize="small", **placement)
    for text, (_, name) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=truncate_label(name), **LITERAL_TEXT)


def get_extra_width_for_legend(entry_count: int) -> float:
    """Return the figure width, in inches, to add for a legend with `entry_count` entries."""
    return _OUTSIDE_LEGEND_WIDTH if entry_count > _MAX_INSIDE_LEGEND_ENTRIES else 0.0
