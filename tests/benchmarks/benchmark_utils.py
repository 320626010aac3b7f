"""Timing, data generation and Markdown output shared by the benchmark scripts."""

import gc
import time
import tracemalloc
from itertools import pairwise

import numpy as np
from scipy import sparse

import semantic_f1_score as sf
from semantic_f1_core import LabelSets

AVERAGES = "samples", "micro", "macro", "weighted"
MIN_ROUNDS = 7


def _time_call(function):
    """Return the seconds of one call."""
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def measure_seconds(function, time_budget=0.5, max_runs=300):
    """Return the minimum run time of `function`, repeating it for `time_budget` seconds.

    It runs at least three times, or twice if two runs take 2 seconds or more.
    """
    durations = []
    gc.collect()
    while len(durations) < max_runs:
        total_seconds = sum(durations)
        min_runs = 3 if total_seconds < 2 else 2
        if total_seconds >= time_budget and len(durations) >= min_runs:
            break
        durations.append(_time_call(function))
    return min(durations)


def measure_alternately(*functions):
    """Return the minimum run time of each function, over rounds that call each once.

    There are at least `MIN_ROUNDS` rounds, and more until half a second has passed.
    """
    durations = []
    gc.collect()
    deadline = time.perf_counter() + 0.5
    while len(durations) < MIN_ROUNDS or time.perf_counter() < deadline:
        durations.append([_time_call(function) for function in functions])
    return np.min(durations, axis=0).tolist()


def measure_peak_megabytes(function):
    """Return the peak memory that `tracemalloc` records while `function` runs."""
    tracemalloc.start()
    function()
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak_bytes / 1e6


def make_label_names(n_labels):
    """Return the names "label_0", "label_1", and so on."""
    return [f"label_{index}" for index in range(n_labels)]


def make_embeddings(n_labels, n_dimensions=384):
    """Return one standard normal float32 vector per label."""
    return np.random.default_rng(0).standard_normal((n_labels, n_dimensions), np.float32)


def make_similarity(n_labels):
    """Return a random symmetric matrix, or an embedding similarity above 10,000 labels."""
    labels = make_label_names(n_labels)
    if n_labels > 10_000:
        return sf.similarity.from_embeddings(make_embeddings(n_labels), labels, scale="clip")
    upper_triangle = np.triu(np.random.default_rng(0).random((n_labels, n_labels)), 1)
    return sf.Similarity(upper_triangle + upper_triangle.T + np.eye(n_labels), labels)


def make_label_sets(sizes, n_labels, rng):
    """Return random label sets of up to `sizes`, with frequencies proportional to rank ** -0.7."""
    frequencies = np.random.default_rng(n_labels).permutation(np.arange(1, n_labels + 1) ** -0.7)
    probabilities = frequencies / frequencies.sum()
    target_sizes = np.minimum(sizes, n_labels)
    label_sets = LabelSets.from_sizes_with_distinct_labels(np.zeros_like(target_sizes))
    for _ in range(6):  # Duplicates are removed, so resample for the sets that are too small.
        missing = LabelSets.from_sizes_with_distinct_labels(target_sizes - label_sets.sizes)
        new_labels = rng.choice(n_labels, len(missing.indices), p=probabilities)
        flat_indices = np.append(
            label_sets.row_indices * n_labels + label_sets.indices,
            missing.row_indices * n_labels + new_labels,
        )
        label_sets = LabelSets.from_flat_indices(np.unique(flat_indices), len(sizes), n_labels)
    return label_sets


def make_true_and_pred_sets(n_samples, n_labels=28, mean_set_size=2):
    """Return true and predicted `LabelSets` of size 1 + Poisson that share about half of labels."""
    rng = np.random.default_rng(n_samples)
    true_sets = make_label_sets(1 + rng.poisson(mean_set_size - 1, n_samples), n_labels, rng)
    pred_sets = make_label_sets(1 + rng.poisson(mean_set_size - 1, n_samples), n_labels, rng)

    # With probability 0.5, replace a predicted label by the true label at the same position.
    n_entries = len(pred_sets.indices)
    positions = np.arange(n_entries) - pred_sets.broadcast_to_entries(pred_sets.offsets[:-1])
    has_true_label = positions < pred_sets.broadcast_to_entries(true_sets.sizes)
    is_replaced = has_true_label & (rng.random(n_entries) < 0.5)
    true_entry_indices = pred_sets.broadcast_to_entries(true_sets.offsets[:-1]) + positions
    true_labels = true_sets.indices.take(true_entry_indices, mode="clip")
    pred_labels = np.where(is_replaced, true_labels, pred_sets.indices)
    return true_sets, LabelSets.from_sizes(pred_sets.sizes, pred_labels)


def make_csr_inputs(n_samples, n_labels=28, mean_set_size=2):
    """Return `y_true` and `y_pred` as CSR indicator matrices."""
    true_sets, pred_sets = make_true_and_pred_sets(n_samples, n_labels, mean_set_size)
    return to_csr(true_sets, n_labels), to_csr(pred_sets, n_labels)


def make_dense_inputs(n_samples):
    """Return `y_true` and `y_pred` as dense float32 indicator matrices of 28 labels."""
    y_true, y_pred = make_csr_inputs(n_samples)
    return y_true.toarray(), y_pred.toarray()


def make_list_inputs(n_samples, n_labels=28, mean_set_size=2):
    """Return `y_true` and `y_pred` as lists of lists of label names."""
    true_sets, pred_sets = make_true_and_pred_sets(n_samples, n_labels, mean_set_size)
    return to_name_lists(true_sets, n_labels), to_name_lists(pred_sets, n_labels)


def make_sparse_score_inputs(n_samples, n_labels, scores_per_sample):
    """Return CSR `y_true` and `y_score`, where true labels tend to have higher scores."""
    rng = np.random.default_rng(0)
    y_true, _ = make_csr_inputs(n_samples, n_labels)
    random_sets = make_label_sets(np.full(n_samples, scores_per_sample - 1), n_labels, rng)
    random_scores = to_csr(random_sets, n_labels)
    true_scores = y_true.copy()
    true_scores.data = np.where(rng.random(y_true.nnz) < 0.6, np.float32(0.3), np.float32(0))
    random_scores.data = rng.random(random_scores.nnz, np.float32) * 0.7
    y_score = true_scores + random_scores
    y_score.data += rng.random(y_score.nnz, np.float32) * 0.2
    return y_true, y_score


def to_csr(label_sets, n_labels=28, dtype=np.float32):
    """Convert `label_sets` to a CSR indicator matrix. scikit-learn validates float32 fastest."""
    data = np.ones(len(label_sets.indices), dtype)
    indices = label_sets.indices.astype(np.int32)
    indptr = label_sets.offsets.astype(np.int32)
    return sparse.csr_array((data, indices, indptr), shape=(len(label_sets), n_labels))


def to_name_lists(label_sets, n_labels=28):
    """Convert `label_sets` to lists of label names, unsorted like typical user input."""
    names = np.array(make_label_names(n_labels), object)
    shuffled_names = np.random.default_rng(0).permutation(names)
    flat_names = shuffled_names[label_sets.indices].tolist()
    return [flat_names[start:stop] for start, stop in pairwise(label_sets.offsets.tolist())]


def to_index_arrays(label_sets):
    """Convert `label_sets` to a list with one array of label indices per sample."""
    return np.split(label_sets.indices, label_sets.offsets[1:-1])


def format_status(is_target_met):
    """Return the text of a table's "Result" column."""
    return "met" if is_target_met else "missed"


def print_table_row(*cells):
    """Print one row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_table_header(*column_names):
    """Start a Markdown table."""
    print()
    print_table_row(*column_names)
    print_table_row(*["---"] * len(column_names))


def run_sections(sections, selected_names):
    """Call the functions in the dict `sections` named in `selected_names`, or all if it's empty."""
    for name, run_section in sections.items():
        if not selected_names or name in selected_names:
            run_section()
