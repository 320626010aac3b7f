"""Find the nodes that the true and the predicted labels of a sample share, in linear time.

One input marks its (sample, node) cells in a lookup table, and the other input reads its cells.
Consecutive chunks of samples reuse the table, so that it stays in the CPU cache.

Every sequence argument and result here has two items: one for the true labels, and then one for
the predicted labels.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import Array, Bools, Ints
from semantic_f1_core.sets import LabelSets

TABLE_CELLS = 1 << 21
"""Size of the lookup table in one-byte cells; a wider dtype gets fewer. Must be a power of two."""

# Generations are nonzero uint8 values, and each chunk uses two, so their number must be even.
_GENERATION_COUNT = 254


@frozen(eq=False)
class _TableChunks:
    """The table cells of one input, split into chunks of samples that fit in the table.

    Attributes
    ----------
    cells : ndarray of shape (n_cells,)
        Index in the table of each (sample, node) item.
    slices : list of slice
        The slice of `cells` that belongs to each chunk.
    sizes : ndarray of shape (n_chunks,)
        Length of each slice.
    """

    cells: Ints
    slices: list[slice]
    sizes: Ints


def find_shared_nodes(
    inputs: Sequence[LabelSets], entry_nodes: Sequence[Ints], n_nodes: int
) -> list[Bools]:
    """Test for each entry whether the other input has the same node in the same sample.

    Parameters
    ----------
    inputs : sequence of two LabelSets
        True and predicted labels of the same samples.
    entry_nodes : sequence of two ndarrays of shape (n_entries,)
        The node of each entry, in `range(n_nodes)`.
    n_nodes : int
        Number of nodes.

    Returns
    -------
    is_shared : list of two ndarrays of shape (n_entries,)
        Boolean result for each true entry, and for each predicted entry.
    """
    table, chunks = _build_lookup_table(inputs, entry_nodes, n_nodes, np.dtype(np.uint8))
    read_generations = [np.empty(len(nodes), np.uint8) for nodes in entry_nodes]
    # Each pass writes a new generation, so the table is cleared only when the counter wraps.
    n_passes = 2 * len(chunks[0].slices)
    generations = (np.arange(n_passes) % _GENERATION_COUNT + 1).astype(np.uint8).reshape(-1, 2)

    for chunk_index, chunk_generations in enumerate(generations.tolist()):
        if chunk_index > 0 and chunk_generations[0] == 1:
            table.fill(0)
        passes = zip(chunks, chunks[::-1], chunk_generations, read_generations, strict=True)
        for reader, writer, generation, output in passes:
            read_slice = reader.slices[chunk_index]
            table[writer.cells[writer.slices[chunk_index]]] = generation
            table.take(reader.cells[read_slice], out=output[read_slice], mode="wrap")

    return [read_generations[i] == generations[:, i].repeat(chunks[i].sizes) for i in (0, 1)]


def find_max_shared_ranks(
    inputs: Sequence[LabelSets],
    entry_nodes: Sequence[LabelSets],
    ranks: Sequence[Array],
    n_nodes: int,
) -> list[Array]:
    """Find for each node of each entry the highest rank that it has in the other input.

    Parameters
    ----------
    inputs : sequence of two LabelSets
        True and predicted labels of the same samples.
    entry_nodes : sequence of two LabelSets
        One row of nodes, in `range(n_nodes)`, for each entry of `inputs`.
    ranks : sequence of two ndarrays of shape (n_entries,)
        Positive integer rank of each entry of `inputs`.
    n_nodes : int
        Number of nodes.

    Returns
    -------
    max_ranks : list of two ndarrays
        For each item of `entry_nodes[i].indices`, the highest rank among the other input's entries
        in the same sample that have that node, or 0 if there are none.
    """
    table, chunks = _build_lookup_table(inputs, entry_nodes, n_nodes, ranks[0].dtype)
    ranks = [
        nodes.broadcast_to_entries(values) for nodes, values in zip(entry_nodes, ranks, strict=True)
    ]
    max_ranks = [np.empty_like(values) for values in ranks]

    passes = zip(chunks, chunks[::-1], ranks[::-1], max_ranks, strict=True)
    for reader, writer, writer_ranks, output in passes:
        for read_slice, write_slice in zip(reader.slices, writer.slices, strict=True):
            written_cells = writer.cells[write_slice]
            np.maximum.at(table, written_cells, writer_ranks[write_slice])
            table.take(reader.cells[read_slice], out=output[read_slice], mode="wrap")
            table[written_cells] = 0
    return max_ranks


def _build_lookup_table(
    inputs: Sequence[LabelSets],
    entry_nodes: Sequence[Ints | LabelSets],
    n_nodes: int,
    dtype: np.dtype[np.generic],
) -> tuple[Array, list[_TableChunks]]:
    """Return a table of zeros that holds at least one sample, and the cells of both inputs."""
    n_samples = len(inputs[0])
    preferred_size = min(TABLE_CELLS // dtype.itemsize, n_nodes * n_samples)
    min_size = max(preferred_size, n_nodes, 1)
    # With a power of two, a bit mask computes the index modulo the table size.
    table_size = 1 << (min_size - 1).bit_length()
    samples_per_chunk = table_size // max(n_nodes, 1)
    sample_bounds = np.append(np.arange(0, n_samples, samples_per_chunk), n_samples)

    chunks = []
    for label_sets, nodes in zip(inputs, entry_nodes, strict=True):
        cells = label_sets.row_indices * n_nodes
        bounds = label_sets.offsets.take(sample_bounds)
        if isinstance(nodes, LabelSets):
            cells = nodes.broadcast_to_entries(cells)
            bounds = nodes.offsets.take(bounds)
            cells += nodes.indices
        else:
            cells += nodes
        cells &= table_size - 1
        slices = list(map(slice, bounds.tolist(), bounds[1:].tolist()))
        chunks.append(_TableChunks(cells, slices, np.diff(bounds)))
    return np.zeros(table_size, dtype), chunks
