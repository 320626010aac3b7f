"""Measure peak memory, excluding the inputs, and run time on large workloads."""

import resource
import warnings
from functools import partial

import numpy as np
import pandas as pd
import polars as pl

import semantic_f1_score as sf
from benchmark_utils import (
    format_status,
    make_csr_inputs,
    make_embeddings,
    make_similarity,
    make_sparse_score_inputs,
    make_true_and_pred_sets,
    measure_peak_megabytes,
    measure_seconds,
    print_table_header,
    print_table_row,
    to_csr,
    to_name_lists,
)

SIMILARITY = make_similarity(28)
MAX_DATA_SEGMENT_BYTES = 6 * 2**30
# Ten times as many samples may take at most this many times as long.
MAX_TIME_RATIO = 12


def report_peak_memory(workload, function, max_megabytes, tenth_size_function=None):
    """Print the time and memory of `function`, and its time relative to `tenth_size_function`."""
    megabytes = measure_peak_megabytes(function)
    seconds = measure_seconds(function)
    is_target_met = megabytes < max_megabytes
    ratio_text = ""
    if tenth_size_function is not None:
        time_ratio = seconds / measure_seconds(tenth_size_function)
        ratio_text = f"{time_ratio:.1f}"
        is_target_met = is_target_met and time_ratio <= MAX_TIME_RATIO
    status = format_status(is_target_met)
    print_table_row(
        workload, f"{seconds:.2f}", f"{megabytes:.0f}", max_megabytes, ratio_text, status
    )


def benchmark_many_samples():
    """Score 1 and 10 copies of a million samples in each input format."""
    label_sets = make_true_and_pred_sets(1_000_000)
    name_lists = [to_name_lists(y) for y in label_sets]
    input_factories = {
        "CSR": lambda n_copies: [to_csr(y.concatenate([y] * n_copies)) for y in label_sets],
        "one-hot int8": lambda n_copies: [
            np.tile(to_csr(y).astype(np.int8).toarray(), (n_copies, 1)) for y in label_sets
        ],
        "one integer each": lambda n_copies: [
            np.tile(y.indices[:1_000_000], n_copies) for y in label_sets
        ],
        "lists of strings": lambda n_copies: [y * n_copies for y in name_lists],
        "pandas lists": lambda n_copies: [pd.Series(y * n_copies) for y in name_lists],
        "polars lists": lambda n_copies: [pl.concat([pl.Series(y)] * n_copies) for y in name_lists],
    }
    for format_name, make_inputs in input_factories.items():
        report_peak_memory(
            f"10,000,000 samples, {format_name}",
            partial(sf.semantic_f1_score, *make_inputs(10), SIMILARITY, average="macro"),
            max_megabytes=200,
            tenth_size_function=partial(
                sf.semantic_f1_score, *make_inputs(1), SIMILARITY, average="macro"
            ),
        )


def benchmark_many_labels():
    """Score one very large sample, then many samples over a large vocabulary."""
    large_sample = [np.arange(20_000)], [np.arange(10_000, 30_000)]
    report_peak_memory(
        "One sample of 20,000 true and 20,000 predicted labels, no matrix",
        partial(sf.semantic_f1_score, *large_sample),
        max_megabytes=200,
    )
    report_peak_memory(
        "The same, 384 dimensions",
        partial(sf.semantic_f1_score, *large_sample, make_similarity(30_000)),
        max_megabytes=200,
    )
    embeddings = make_embeddings(100_000)
    y_true, y_pred = make_csr_inputs(100_000, 100_000)
    report_peak_memory(
        "100,000 labels of 384 dimensions: build, then score 100,000 samples",
        lambda: sf.semantic_f1_score(
            y_true, y_pred, sf.similarity.from_embeddings(embeddings), average="macro"
        ),
        max_megabytes=500,
    )


def benchmark_intervals():
    """Compute the macro interval of a million samples."""
    for set_size in 1.2, 2, 4:
        inputs = make_csr_inputs(1_000_000, 28, set_size)
        tenth_size_inputs = make_csr_inputs(100_000, 28, set_size)
        report_peak_memory(
            f"Macro `confidence_interval`, 1,000,000 samples with {set_size} of 28 labels",
            partial(sf.confidence_interval, *inputs, SIMILARITY, "macro"),
            max_megabytes=500,
            tenth_size_function=partial(
                sf.confidence_interval, *tenth_size_inputs, SIMILARITY, "macro"
            ),
        )


def iter_large_workloads():
    """Yield `(description, function, maximum seconds)` for each workload."""
    rng = np.random.default_rng(0)
    edges = [(int(rng.integers(max(child // 8, 1))), child) for child in range(1, 500_000)]
    yield "`hierarchy` of 100,000 nodes", partial(sf.similarity.hierarchy, edges[:99_999]), 2
    yield "`hierarchy` of 500,000 nodes", partial(sf.similarity.hierarchy, edges), 10

    y_true, y_score = make_sparse_score_inputs(100_000, 29_000, 10)
    yield (
        "Tuning per label, 100,000 samples with 10 of 29,000 labels scored",
        partial(sf.tune_thresholds, y_true, y_score, None, "macro", per_label=True),
        10,
    )

    y_true, y_score = make_sparse_score_inputs(500_000, 500, 10)
    yield (
        "A curve of 5,000,000 scores",
        partial(sf.precision_recall_curve, y_true, y_score, make_similarity(500)),
        10,
    )

    report_inputs = make_csr_inputs(10_000, 200_000)
    similarity = sf.similarity.from_embeddings(make_embeddings(200_000))
    yield (
        "`report`, 10,000 samples, 200,000 labels of 384 dimensions",
        lambda: sf.evaluate(*report_inputs, similarity).report()._repr_html_(),
        3,
    )

    y_true, y_pred = make_csr_inputs(50_000, 100_000)
    yield (
        "Macro `compare`, 50,000 samples, 100,000 labels",
        partial(sf.compare, y_true, y_pred, y_pred[::-1], average="macro"),
        10,
    )

    y_true, _ = make_csr_inputs(100_000, 30_000, 40)
    yield (
        "`cooccurrence`, 100,000 samples with 40 of 30,000 labels",
        partial(sf.similarity.cooccurrence, y_true),
        20,
    )

    # The sample count is also the seed, so these are four different matrices.
    annotations = [*make_csr_inputs(100_000), *make_csr_inputs(100_001)]
    ratings = {annotator: y[:100_000] for annotator, y in enumerate(annotations)}
    yield "`agreement`, 100,000 items, 4 annotators", partial(sf.agreement, ratings, SIMILARITY), 10


def main():
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_DATA_SEGMENT_BYTES, MAX_DATA_SEGMENT_BYTES))
    print_table_header(
        "Work", "Seconds", "Peak MB", "Bound", "Time over a tenth of the samples", "Result"
    )
    benchmark_many_samples()
    benchmark_many_labels()
    benchmark_intervals()

    print_table_header("Work", "Seconds", "Peak MB", "Bound in seconds", "Result")
    for workload, function, max_seconds in iter_large_workloads():
        seconds = measure_seconds(function)
        megabytes = measure_peak_megabytes(function)
        status = format_status(seconds < max_seconds)
        print_table_row(workload, f"{seconds:.2f}", f"{megabytes:.0f}", max_seconds, status)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
