"""Heatmaps of true labels by predicted labels."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from math import ceil
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, PowerNorm

from semantic_f1_core.arrays import Floats, compute_offsets, iter_chunk_slices
from semantic_f1_core.similarity.derived import ReindexedSimilarity
from semantic_f1_core.similarity.ordering import order_labels_by_cluster
from semantic_f1_core.similarity.pairs import Dense, Pairs, compute_similarity_matrix
from semantic_f1_score._checks import check_choice, check_type
from semantic_f1_score.analysis._evaluation import Evaluation
from semantic_f1_score.plot._style import LITERAL_TEXT, get_or_create_axes, truncate_label
from semantic_f1_score.similarity._similarity import MatrixLike, get_backend

# Limits the tick labels per axis, so that they do not overlap.
_MAX_TICKS = 45
# With more labels, the tick labels use a smaller font.
_MAX_LABELS_FOR_LARGER_FONT = 30
# With more labels, the cells are too small to contain their values as text.
_MAX_ANNOTATED_LABELS = 12
# More labels would outnumber the pixels of an axis, so they are averaged in blocks.
_MAX_CELLS_PER_AXIS = 600
# A larger block is subsampled, which limits the number of similarities to compute.
_MAX_LABELS_PER_BLOCK = 8
# Cells above this normalized value are dark, and need white text.
_DARK_CELL_THRESHOLD = 0.6
# Clustering holds several copies of the dense matrix, about 0.5 GB at this size.
_MAX_CLUSTERED_LABELS = 5_000


def matrix(
    similarity: MatrixLike,
    *,
    order: Literal["labels", "cluster"] = "labels",
    ax: Axes | None = None,
) -> Axes:
    """Plot a similarity matrix as a heatmap.

    With more than 600 labels, each cell shows the mean of a block of labels.

    Parameters
    ----------
    similarity : Similarity or array-like of shape (n_labels, n_labels)
        Similarity of each true label (row) to each predicted label (column), from 0 to 1.
    order : {"labels", "cluster"}, default="labels"
        Order of the rows and columns: that of `similarity`, or one that puts similar labels side by
        side, from average-linkage clustering. Clustering takes at most 5,000 labels.
    ax : matplotlib.axes.Axes, default=None
        Axes to draw on. None creates a figure.

    Returns
    -------
    ax : matplotlib.axes.Axes
        Axes that contain the plot.

    Raises
    ------
    ValueError
        If `similarity` has no list of labels, or too many to cluster.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> ax = sf.plot.matrix(sf.similarity.ordinal(["low", "medium", "high"]))
    >>> [label.get_text() for label in ax.get_xticklabels()]
    ['low', 'medium', 'high']
    >>> plt.close(ax.figure)
    """
    check_choice(order, "order", ("labels", "cluster"))
    backend = get_backend(similarity)
    pairs = backend.get_class_similarities()
    labels = backend.vocabulary.classes
    if order == "cluster":
        if len(labels) > _MAX_CLUSTERED_LABELS:
            raise ValueError(
                f"`similarity` has {len(labels):,} labels, but order='cluster' takes at most "
                f"{_MAX_CLUSTERED_LABELS:,}. Select some with `similarity.subset`."
            )
        indices = np.arange(len(labels))
        indices = order_labels_by_cluster(compute_similarity_matrix(pairs, indices, indices))
        pairs = ReindexedSimilarity(pairs, indices, indices)
        labels = tuple(labels[index] for index in indices)
    return _draw_heatmap(pairs, labels, "Similarity", Normalize(0, 1), ax)


def partial_credit(
    evaluation: Evaluation,
    *,
    side: Literal["predicted", "gold"] = "predicted",
    top: int = 40,
    ax: Axes | None = None,
) -> Axes:
    """Plot the total credit of each pair of distinct labels as a heatmap.

    Parameters
    ----------
    evaluation : Evaluation
        Result of `evaluate`.
    side : {"predicted", "gold"}, default="predicted"
        `"predicted"` uses the credit of the predicted labels, which determines precision. `"gold"`
        uses that of the true labels, which determines recall.
    top : int, default=40
        Maximum number of labels. Those with the highest total credit in their row and column are
        shown.
    ax : matplotlib.axes.Axes, default=None
        Axes to draw on. None creates a figure.

    Returns
    -------
    ax : matplotlib.axes.Axes
        Axes that contain the plot.

    Raises
    ------
    TypeError
        If `evaluation` is not an `Evaluation`.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
    >>> ax = sf.plot.partial_credit(sf.evaluate([["disgust"]], [["anger"]], S))
    >>> ax.get_xlabel()
    'Predicted'
    >>> plt.close(ax.figure)
    """
    check_type(evaluation, "evaluation", Evaluation)
    credit_table = evaluation.partial_credit(side).busiest(top)
    credit = credit_table.to_numpy()
    # A few pairs usually have most of the credit. A square-root scale keeps the others visible.
    norm = PowerNorm(gamma=0.5, vmin=0, vmax=credit.max(initial=0) or 1)
    colorbar_label = f"Partial credit of {side} labels"
    return _draw_heatmap(Dense(credit), credit_table.labels, colorbar_label, norm, ax)


def _draw_heatmap(
    pairs: Pairs, labels: Sequence[Hashable], colorbar_label: str, norm: Normalize, ax: Axes | None
) -> Axes:
    """Draw the value of each (true, predicted) pair of `labels`, with a color bar."""
    n_labels = len(labels)
    if not n_labels:
        raise ValueError(
            "There are no labels to draw: expected at least one, got 0. Pass a `similarity` that "
            "has a list of labels, or an `evaluation` of samples that contain labels."
        )
    # In inches. The figure grows with the number of labels, and is wider for the color bar.
    height = min(4.2 + 0.14 * n_labels, 9.5)
    ax = get_or_create_axes(ax, width=height + 0.8, height=height)

    block_size = ceil(n_labels / _MAX_CELLS_PER_AXIS)
    cell_values = _compute_block_means(pairs, n_labels, block_size)
    if block_size > 1:
        colorbar_label += f": mean of each {block_size} by {block_size} labels"
    if block_size > _MAX_LABELS_PER_BLOCK:
        colorbar_label += f", from {_MAX_LABELS_PER_BLOCK} by {_MAX_LABELS_PER_BLOCK} of them"

    extent = (-0.5, n_labels - 0.5, n_labels - 0.5, -0.5)
    image = ax.imshow(cell_values, cmap="Blues", norm=norm, extent=extent, interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, label=colorbar_label, shrink=0.7)
    _label_axes(ax, labels)
    if n_labels <= _MAX_ANNOTATED_LABELS:
        _annotate_cells(ax, cell_values, norm)
    return ax


def _label_axes(ax: Axes, labels: Sequence[Hashable]) -> None:
    """Set the axis labels, and tick labels for an evenly spaced subset of `labels`."""
    n_labels = len(labels)
    tick_step = ceil(n_labels / _MAX_TICKS)
    ticks = range(0, n_labels, tick_step)
    tick_labels = [truncate_label(labels[index]) for index in ticks]
    font_size = "small" if n_labels <= _MAX_LABELS_FOR_LARGER_FONT else "x-small"
    ax.set_xticks(ticks, tick_labels, rotation=90, fontsize=font_size, **LITERAL_TEXT)
    ax.set_yticks(ticks, tick_labels, fontsize=font_size, **LITERAL_TEXT)

    x_label = "Predicted"
    if tick_step > 1:
        x_label += f" (1 label in {tick_step} is named)"
    ax.set(xlabel=x_label, ylabel="True")


def _annotate_cells(ax: Axes, cell_values: Floats, norm: Normalize) -> None:
    """Write the value of each cell in a color that contrasts with the cell."""
    for (row, column), value in np.ndenumerate(cell_values):
        color = "white" if norm(value) > _DARK_CELL_THRESHOLD else "black"
        text = f"{value:.2f}" if value < 10 else f"{value:.0f}"
        ax.text(column, row, text, ha="center", va="center", color=color, fontsize="small")


def _compute_block_means(pairs: Pairs, n_labels: int, block_size: int) -> Floats:
    """Return the mean of each `block_size` by `block_size` block, subsampling large blocks."""
    blocks = [np.arange(span.start, span.stop) for span in iter_chunk_slices(n_labels, block_size)]
    # Rows and columns are subsampled independently, or the diagonal would be overrepresented.
    rng = np.random.default_rng(0)
    row_blocks = [rng.permutation(block)[:_MAX_LABELS_PER_BLOCK] for block in blocks]
    column_blocks = [rng.permutation(block)[:_MAX_LABELS_PER_BLOCK] for block in blocks]
    sizes = np.array([len(block) for block in row_blocks])
    offsets = compute_offsets(sizes)[:-1]

    values = compute_similarity_matrix(
        pairs, np.concatenate(row_blocks), np.concatenate(column_blocks)
    )
    means: Floats = np.add.reduceat(np.add.reduceat(values, offsets, axis=1), offsets, axis=0)
    means /= np.outer(sizes, sizes)
    return means
