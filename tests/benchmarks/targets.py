"""Print each target speedup next to the measured one: a baseline's time over this library's.

Usage: python targets.py REFERENCE_PYTHON [SECTION ...]
REFERENCE_PYTHON is an interpreter that has the reference package installed, and SECTION is a key
of `SECTIONS`. The targets assume two cores.
"""

import os
import subprocess
import sys
import warnings
from functools import cache, partial
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from scipy.sparse import csr_array
from sklearn.metrics import f1_score, precision_recall_curve
from sklearn.preprocessing import MultiLabelBinarizer

import semantic_f1_score as sf
from against_reference import make_request, run_reference_requests
from benchmark_utils import (
    AVERAGES,
    format_status,
    make_csr_inputs,
    make_dense_inputs,
    make_label_names,
    make_label_sets,
    make_list_inputs,
    make_similarity,
    make_sparse_score_inputs,
    make_true_and_pred_sets,
    measure_alternately,
    measure_seconds,
    print_table_header,
    print_table_row,
    run_sections,
    to_csr,
)

SIMILARITY = make_similarity(28)
MILLION = 1_000_000
IS_SINGLE_CORE = len(os.sched_getaffinity(0)) == 1


def format_speedup(speedup):
    """Format `speedup` with two or three significant digits, or as an integer from 20."""
    if speedup >= 20:
        return f"{speedup:,.0f}"
    if speedup >= 10:
        return f"{speedup:.1f}"
    return f"{speedup:.2g}"


def report_speedup(workload, function, baseline_name, baseline, target, averages=AVERAGES, scale=1):
    """Time two functions of `average` alternately, and print the range of speedups.

    The time of `baseline` is multiplied by `scale`, for a baseline that does part of the work.
    """
    seconds = {}
    baseline_seconds = {}
    for average in averages:
        seconds[average], unscaled_seconds = measure_alternately(
            partial(function, average=average), partial(baseline, average=average)
        )
        baseline_seconds[average] = scale * unscaled_seconds
    print_speedup(workload, seconds, baseline_name, baseline_seconds, target)


def print_speedup(workload, seconds, baseline_name, baseline_seconds, target):
    """Print the range of speedups. `seconds` and `baseline_seconds` are dicts keyed by average."""
    speedups = {average: baseline_seconds[average] / seconds[average] for average in seconds}
    worst_average = min(speedups, key=speedups.get)
    lowest = format_speedup(speedups[worst_average])
    highest = format_speedup(max(speedups.values()))
    speedup_range = lowest if lowest == highest else f"{lowest} to {highest}"
    status = "met" if speedups[worst_average] >= target else f"missed for {worst_average}"
    milliseconds = max(seconds.values()) * 1e3
    print_table_row(
        workload, baseline_name, f"{milliseconds:.3g}", speedup_range, f"{target:.3g}", status
    )


def report_speedup_over_f1_score(
    workload, y_true, y_pred, similarity, target, averages=AVERAGES, other_dtypes=()
):
    """Compare with scikit-learn's `f1_score` on its fastest dtype, original or `other_dtypes`."""
    baselines = [partial(f1_score, y_true, y_pred)]
    for dtype in other_dtypes:
        baselines.append(partial(f1_score, y_true.astype(dtype), y_pred.astype(dtype)))
    if other_dtypes:
        baselines.sort(key=lambda baseline: measure_seconds(partial(baseline, average="macro")))
    score = partial(sf.semantic_f1_score, y_true, y_pred, similarity)
    report_speedup(workload, score, "`f1_score`", baselines[0], target, averages)


def time_reference(function_name, args, n_repeats=2, **kwargs):
    """Return the seconds that a function of the reference package takes."""
    request = make_request(function_name, args, SIMILARITY, n_repeats, **kwargs)
    (response,) = run_reference_requests(sys.argv[1], [request])
    return response["seconds"]


@cache
def get_million_list_inputs():
    """Return cached `y_true` and `y_pred` with a million lists of label names each."""
    return make_list_inputs(MILLION)


def score_with_binarizer(y_true, y_pred, average):
    """Return scikit-learn's `f1_score` of label lists, through `MultiLabelBinarizer`."""
    binarizer = MultiLabelBinarizer(classes=make_label_names(28), sparse_output=True).fit([])
    true_matrix = binarizer.transform(y_true).astype(np.float32)
    pred_matrix = binarizer.transform(y_pred).astype(np.float32)
    return f1_score(true_matrix, pred_matrix, average=average)


def benchmark_sparse_inputs():
    for n_samples, n_labels, set_size, dense_matrix_target in (
        (MILLION, 28, 2, 1 if IS_SINGLE_CORE else 1.5),
        (MILLION, 28, 1.2, 1 if IS_SINGLE_CORE else 1.5),
        (200_000, 32, 1.5, 1 if IS_SINGLE_CORE else 1.5),
        (40_000, 28, 1.2, 1.5),
        (5000, 28, 1.2, 1.5),
        (150_000, 3000, 5, 0.6),
        (40_000, 1200, 18, 0.35),
        (5000, 5000, 150, None),
    ):
        y_true, y_pred = make_csr_inputs(n_samples, n_labels, set_size)
        workload = f"{n_samples:,} samples, {n_labels:,} labels, {set_size} per set"
        n_groups = max(n_labels // 8, 6)
        groups = {name: index % n_groups for index, name in enumerate(make_label_names(n_labels))}
        for similarity_name, similarity, target in (
            ("dense matrix", make_similarity(n_labels), dense_matrix_target),
            ("no matrix", None, 1.5),
            ("`groups`", sf.similarity.groups(groups), 1),
        ):
            if target is None:
                continue
            report_speedup_over_f1_score(
                f"{workload}, {similarity_name}", y_true, y_pred, similarity, target
            )


def benchmark_skewed_set_sizes():
    rng = np.random.default_rng(0)
    for workload, n_labels, sample_set_sizes in (
        (
            "200,000 samples of 1 to 500 labels (Zipf)",
            1000,
            lambda: np.minimum(rng.zipf(2, 200_000), 500),
        ),
        ("1,000,000 samples, 97% with no label", 28, lambda: rng.binomial(3, 0.01, MILLION)),
        (
            "One sample of 2,000 labels among 100,000",
            4000,
            lambda: np.append(2000, rng.integers(1, 4, 99_999)),
        ),
    ):
        y_true = to_csr(make_label_sets(sample_set_sizes(), n_labels, rng), n_labels)
        y_pred = to_csr(make_label_sets(sample_set_sizes(), n_labels, rng), n_labels)
        report_speedup_over_f1_score(
            f"{workload}, dense matrix", y_true, y_pred, make_similarity(n_labels), target=0.35
        )


def benchmark_dense_inputs():
    y_true, y_pred = make_dense_inputs(500_000)

    # `f1_score` is fastest after conversion to CSR, so the baseline includes the conversion.
    def convert_and_score(average):
        return f1_score(csr_array(y_true), csr_array(y_pred), average=average)

    for dtype in "bool", "int64", "float32":
        score = partial(
            sf.semantic_f1_score, y_true.astype(dtype), y_pred.astype(dtype), SIMILARITY
        )
        workload = f"500,000 samples, one-hot {dtype}"
        report_speedup(workload, score, "`csr_array` and `f1_score`", convert_and_score, target=2)


def benchmark_multiclass_inputs():
    true_sets, pred_sets = make_true_and_pred_sets(MILLION, mean_set_size=1)
    report_speedup_over_f1_score(
        "1,000,000 samples, one integer each",
        true_sets.indices[:MILLION],
        pred_sets.indices[:MILLION],
        SIMILARITY,
        target=2,
        averages=["micro", "macro", "weighted"],
        other_dtypes=["int8", "float32"],
    )


def benchmark_string_lists():
    y_true, y_pred = get_million_list_inputs()
    workload = "1,000,000 samples, lists of strings"
    score = partial(sf.semantic_f1_score, y_true, y_pred, SIMILARITY)

    baseline = partial(score_with_binarizer, y_true, y_pred)
    report_speedup(workload, score, "binarizer and `f1_score`", baseline, target=4)

    # The reference is timed on 1/500 of the samples and extrapolated.
    subset = [y_true[:2000], y_pred[:2000]]
    reference_seconds = {
        average: 500 * time_reference("semantic_f1_score", subset, average=average)
        for average in AVERAGES
    }
    seconds = {average: measure_seconds(partial(score, average=average)) for average in AVERAGES}
    print_speedup(workload, seconds, "the reference", reference_seconds, target=500)


def benchmark_small_inputs():
    y_true, y_pred = make_dense_inputs(32)
    report_speedup_over_f1_score(
        "32 samples, one-hot", y_true, y_pred, SIMILARITY, target=2, other_dtypes=["bool", "int64"]
    )

    labels = make_label_names(28)
    sample = [labels[1:3], labels[2:4]]
    reference_seconds = time_reference("pointwise_semantic_f1_score", sample, n_repeats=300)
    for workload, similarity, target in (
        ("One pointwise call", SIMILARITY, 2),
        ("The same, raw DataFrame", SIMILARITY.to_pandas(), 1),
    ):
        seconds = measure_seconds(partial(sf.pointwise_semantic_f1_score, *sample, similarity))
        print_speedup(
            workload, {"row": seconds}, "the reference", {"row": reference_seconds}, target
        )


def benchmark_hungarian_score():
    y_true, y_pred = make_list_inputs(100_000)
    # The reference is timed on 1/50 of the samples and extrapolated.
    reference_seconds = 50 * time_reference("hungarian_score", [y_pred[:2000], y_true[:2000]])
    seconds = measure_seconds(partial(sf.hungarian_score, y_pred, y_true, SIMILARITY))
    workload = "`hungarian_score`, 100,000 samples"
    print_speedup(
        workload, {"mean": seconds}, "the reference", {"mean": reference_seconds}, target=100
    )


def score_with_polars_joins(frame, average):
    """Return Semantic F1 computed with polars' `explode`, `join` and `group_by` alone."""
    similarities = (
        SIMILARITY.to_polars()
        .lazy()
        .unpivot(index="label", variable_name="y_pred", value_name="credit")
        .rename({"label": "y_true"})
    )
    samples = frame.lazy().with_row_index()
    true_entries = samples.select("index", "y_true").explode("y_true").unique()
    pred_entries = samples.select("index", "y_pred").explode("y_pred").unique()
    pairs = true_entries.join(pred_entries, "index").join(similarities, ["y_true", "y_pred"])
    credit = pl.col("credit")
    true_credits = pairs.group_by("index", "y_true").agg(credit.max())
    pred_credits = pairs.group_by("index", "y_pred").agg(credit.max())

    if average == "samples":
        recalls = true_credits.group_by("index").agg(recall=credit.mean())
        precisions = pred_credits.group_by("index").agg(precision=credit.mean())
        recall = pl.col("recall")
        precision = pl.col("precision")
        f1 = 2 * recall * precision / (recall + precision)
        return recalls.join(precisions, "index").select(f1.mean()).collect().item()

    true_sums = true_credits.group_by(label="y_true").agg(true_credit=credit.sum(), n_true=pl.len())
    pred_sums = pred_credits.group_by(label="y_pred").agg(pred_credit=credit.sum(), n_pred=pl.len())
    sums = true_sums.join(pred_sums, "label").drop("label")
    if average == "micro":
        sums = sums.sum()
    pred_credit = pl.col("pred_credit")
    denominator = pred_credit + pl.col("n_pred") + pl.col("n_true") - pl.col("true_credit")
    f1 = 2 * pred_credit / denominator
    weight = pl.col("n_true") if average == "weighted" else f1 * 0 + 1
    return sums.select((f1 * weight).sum() / weight.sum()).collect().item()


def make_arrow_table():
    """Return a million samples in 10,000 groups, as the columns y_true, y_pred and group."""
    y_true, y_pred = get_million_list_inputs()
    groups = np.random.default_rng(0).integers(10_000, size=MILLION)
    return pa.table({"y_true": y_true, "y_pred": y_pred, "group": groups})


def report_grouping_overhead(score_groups, score_frame):
    """Print the speed of scoring 10,000 groups relative to scoring the ungrouped frame."""
    report_speedup(
        "The same in 10,000 groups", score_groups, "ours, ungrouped", score_frame, target=0.5
    )


def benchmark_polars():
    frame = pl.from_arrow(make_arrow_table())

    def score_frame(average):
        return frame.select(sf.polars.score("y_true", "y_pred", SIMILARITY, average)).item()

    def score_groups(average):
        return frame.group_by("group").agg(sf.polars.score("y_true", "y_pred", SIMILARITY, average))

    for average in AVERAGES:
        np.testing.assert_allclose(score_frame(average), score_with_polars_joins(frame, average))
    baseline = partial(score_with_polars_joins, frame)
    workload = "polars expression, 1,000,000 samples"
    report_speedup(workload, score_frame, "explode, join and group", baseline, target=8)
    report_grouping_overhead(score_groups, score_frame)

    def score_all_averages(average):
        return score_frame(AVERAGES)

    report_speedup("Four averages at once", score_all_averages, "one", score_frame, target=1 / 1.5)


def benchmark_pandas():
    y_true, y_pred = get_million_list_inputs()
    arrow_frame = make_arrow_table().to_pandas(types_mapper=pd.ArrowDtype)
    frames = {
        "Arrow": arrow_frame,
        "object": arrow_frame.assign(y_true=y_true, y_pred=y_pred),
        "object (arrays)": make_arrow_table().to_pandas(),
    }
    for column_type, frame in frames.items():
        score_frame = partial(sf.pandas.score, frame, "y_true", "y_pred", SIMILARITY)
        baseline = partial(score_with_binarizer, y_true, y_pred)
        if column_type == "object (arrays)":
            baseline = partial(score_with_binarizer, frame["y_true"], frame["y_pred"])
        workload = f"pandas {column_type} column, 1,000,000 samples"
        report_speedup(workload, score_frame, "binarizer and `f1_score`", baseline, target=3)
        report_grouping_overhead(partial(score_frame, by="group"), score_frame)


def benchmark_confidence_interval():
    y_true, y_pred = make_dense_inputs(5427)
    rng = np.random.default_rng(0)

    def score_resample(average):
        indices = rng.integers(len(y_true), size=len(y_true))
        return f1_score(y_true[indices], y_pred[indices], average=average)

    interval = partial(sf.confidence_interval, y_true, y_pred, SIMILARITY)
    baseline_name = "`f1_score` on 1,000 resamples"
    report_speedup(
        "An interval for 5,427 samples", interval, baseline_name, score_resample, 150, scale=1000
    )


def shuffle_samples(y_pred, fraction, seed):
    """Return `y_pred` with about `fraction` of its samples permuted among themselves."""
    rng = np.random.default_rng(seed)
    indices = np.arange(y_pred.shape[0])
    is_shuffled = rng.random(len(indices)) < fraction
    indices[is_shuffled] = rng.permutation(indices[is_shuffled])
    return y_pred[indices]


def benchmark_leaderboard():
    y_true, y_pred = make_csr_inputs(5427)
    for fraction in 1, 0.2:
        systems = {seed: shuffle_samples(y_pred, fraction, seed) for seed in range(20)}
        report_speedup(
            f"`leaderboard` of 20 systems, 5,427 samples, of which each changes {fraction:.0%}",
            partial(sf.leaderboard, y_true, systems, SIMILARITY),
            "our `compare` on 190 pairs, with as many resamples",
            partial(sf.compare, y_true, systems[0], systems[1], SIMILARITY, n_resamples=7600),
            target=10,
            averages=["samples", "macro"],
            scale=190,
        )


def compute_hard_curve(y_true, y_score, average):
    """Return scikit-learn's curve of all cells, which is the same for every `average`."""
    return precision_recall_curve(y_true.ravel(), y_score.ravel())


def benchmark_precision_recall_curve():
    y_true, _ = make_dense_inputs(50_000)
    for dtype in "float32", "float64":
        y_score = (np.random.default_rng(0).random(y_true.shape) + 0.3 * y_true).astype(dtype)
        report_speedup(
            f"Exact curve, 50,000 samples, {dtype}",
            partial(sf.precision_recall_curve, y_true, y_score, SIMILARITY),
            "`precision_recall_curve`",
            partial(compute_hard_curve, y_true, y_score),
            target=1,
        )


def benchmark_evaluate():
    def format_report(y_true, y_pred, average):
        return str(sf.evaluate(y_true, y_pred, SIMILARITY).report())

    inputs_by_format = {"CSR": make_csr_inputs(MILLION), "lists": get_million_list_inputs()}
    for format_name, inputs in inputs_by_format.items():
        report_speedup(
            f"`evaluate` and its report, 1,000,000 samples, {format_name}",
            partial(format_report, *inputs),
            "one score of ours",
            partial(sf.semantic_f1_score, *inputs, SIMILARITY),
            target=0.1,
            averages=["samples"],
        )


def benchmark_from_text():
    list_frame = pl.DataFrame({"y_true": make_list_inputs(MILLION, 500, 3)[0]})
    list_frame = list_frame.with_columns(y_pred=pl.col("y_true").reverse())
    text_frame = list_frame.select(pl.all().list.join(", "))
    similarity = make_similarity(500)

    def split_and_score(average):
        frame = text_frame.select(pl.all().str.split(", "))
        return sf.semantic_f1_score(frame["y_true"], frame["y_pred"], similarity, average=average)

    y_true = sf.from_text(text_frame["y_true"])
    y_pred = sf.from_text(text_frame["y_pred"])
    report_speedup(
        "`from_text`, 1,000,000 polars cells, mostly distinct",
        partial(sf.semantic_f1_score, y_true, y_pred, similarity),
        "ours, split first",
        split_and_score,
        target=0.5,
    )


def benchmark_tune_thresholds():
    y_true, y_score = make_sparse_score_inputs(100_000, 500, 10)
    tune_thresholds = partial(sf.tune_thresholds, y_true, y_score, make_similarity(500))
    report_speedup(
        "Tuning per label, 100,000 samples with 10 of 500 labels scored",
        partial(tune_thresholds, per_label=True),
        "ours, one threshold",
        tune_thresholds,
        target=0.1,
    )


def time_import(module_name, environment):
    """Return the minimum seconds to import `module_name`, over 15 new interpreters."""
    code = f"from time import time; start = time(); import {module_name}; print(time() - start)"
    command = [sys.executable, "-c", code]
    return min(float(subprocess.check_output(command, env=environment)) for _ in range(15))


def benchmark_import():
    # Both packages are imported from cached bytecode, as after `pip install`.
    with TemporaryDirectory() as cache_directory:
        environment = os.environ | {
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": cache_directory,
        }
        seconds = time_import("semantic_f1_score", environment)
        numpy_seconds = time_import("numpy", environment)
    print_table_row(
        "`import semantic_f1_score`",
        "`import numpy`",
        f"{seconds * 1e3:.3g}",
        f"{numpy_seconds / seconds:.2f}",
        0.667,
        format_status(seconds <= 1.5 * numpy_seconds),
    )


SECTIONS = {
    "sparse_rows": benchmark_sparse_inputs,
    "odd_shapes": benchmark_skewed_set_sizes,
    "text": benchmark_from_text,
    "tuning": benchmark_tune_thresholds,
    "dense": benchmark_dense_inputs,
    "integers": benchmark_multiclass_inputs,
    "small": benchmark_small_inputs,
    "hungarian": benchmark_hungarian_score,
    "intervals": benchmark_confidence_interval,
    "leaderboard": benchmark_leaderboard,
    "curves": benchmark_precision_recall_curve,
    "imports": benchmark_import,
    "strings": benchmark_string_lists,
    "evaluate": benchmark_evaluate,
    "polars": benchmark_polars,
    "pandas": benchmark_pandas,
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print_table_header("Work", "Peer", "Our ms", "Ratio", "Target", "Result")
    run_sections(SECTIONS, sys.argv[2:])
