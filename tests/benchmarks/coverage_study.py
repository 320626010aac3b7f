"""Simulate the coverage of confidence intervals and the type I error rate of comparisons.

Test sets are resampled from the data sets in the directory SEMANTIC_F1_DATA.
Usage: python coverage_study.py [SECTION ...], where SECTION is a key of `SECTIONS`.
"""

import json
import os
import sys
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from sklearn.preprocessing import MultiLabelBinarizer

import semantic_f1_score as sf
from benchmark_utils import AVERAGES, print_table_header, print_table_row, run_sections

DATA_DIRECTORY = Path(os.environ["SEMANTIC_F1_DATA"])
N_SIMULATIONS = 1000
rng = np.random.default_rng(0)


def binarize_inputs(*inputs, labels=None):
    """Convert each list of label sets to a CSR indicator matrix, all with the same columns."""
    binarizer = MultiLabelBinarizer(classes=labels, sparse_output=True)
    binarizer.fit([sample for y in inputs for sample in y])
    return [csr_array(binarizer.transform(y)) for y in inputs]


def load_goemotions():
    """Return `y_true`, `y_pred` and the Ekman group similarity of the GoEmotions test set."""
    directory = DATA_DIRECTORY / "goemotions"
    labels = (directory / "labels.txt").read_text().split()
    frame = pl.read_parquet(directory / "char_sgd_test.parquet")
    groups = json.loads((directory / "ekman_mapping.json").read_text())
    (y_true,) = binarize_inputs(frame["gold"].to_list(), labels=labels)
    y_pred = csr_array(frame[labels].to_numpy() >= 0.25)
    return y_true, y_pred, sf.similarity.groups(groups, labels)


def load_audioset():
    """Return `y_true`, a synthetic `y_pred` and the hierarchy similarity of AudioSet."""
    directory = DATA_DIRECTORY / "audioset"
    labels = pl.read_csv(directory / "class_labels_indices.csv")["mid"].to_list()
    nodes = json.loads((directory / "ontology.json").read_text())
    segments = pl.read_csv(directory / "eval_segments.csv", infer_schema=False)
    y_true = segments[:, 3].str.split(",").to_list()
    label_occurrences = [label for sample in y_true for label in sample]

    def corrupt_label(label):
        """Replace `label` by a random label with probability 1/3."""
        if rng.random() < 2 / 3:
            return label
        return label_occurrences[rng.integers(len(label_occurrences))]

    y_pred = [[corrupt_label(label) for label in sample] for sample in y_true]
    similarity = sf.similarity.hierarchy({node["id"]: node["child_ids"] for node in nodes}, labels)
    return *binarize_inputs(y_true, y_pred, labels=labels), similarity


def load_gnd():
    """Return GND's `y_true` and top-5 `y_pred` as label lists, and no similarity."""
    schema = {"doc_id": pl.String, "label_id": pl.String}
    true_frame = pl.read_csv(DATA_DIRECTORY / "gnd/gold.csv", schema_overrides=schema)
    pred_frame = pl.read_csv(DATA_DIRECTORY / "gnd/predictions.csv", schema_overrides=schema)
    frame = sf.polars.from_long(
        true_frame, pred_frame, id="doc_id", label="label_id", score="score", top_k=5
    )
    return frame["gold"].to_numpy(), frame["predicted"].to_numpy(), None


def load_binarized_gnd():
    """Return GND as indicator matrices, so that macro includes labels absent from a test set."""
    y_true, y_pred, similarity = load_gnd()
    return *binarize_inputs(y_true, y_pred), similarity


def argsort_by_first_label(y_true):
    """Return the sample indices, ordered by the smallest true label of each sample."""
    if y_true.ndim == 2:
        return np.argsort(y_true.argmax(1), kind="stable")
    return np.argsort([min(sample) for sample in y_true], kind="stable")


def sample_test_set(sorted_indices, n_samples, design):
    """Return random sample indices, and the keyword arguments that describe `design`.

    The samples of one cluster come from a window of 20 in `sorted_indices`.
    """
    if design == "clusters":
        cluster_sizes = 1 + rng.poisson(3, n_samples // 4)
        cluster_ids = np.arange(len(cluster_sizes)).repeat(cluster_sizes)
        window_starts = rng.integers(len(sorted_indices), size=len(cluster_sizes))
        positions = window_starts[cluster_ids] + rng.integers(20, size=len(cluster_ids))
        return sorted_indices.take(positions, mode="wrap"), {"clusters": cluster_ids}
    options = {}
    if design == "weights":
        options["sample_weight"] = rng.lognormal(0, 0.7, n_samples)
    return rng.integers(len(sorted_indices), size=n_samples), options


def compute_intervals(y_true, y_pred, y_degraded, similarity, options):
    """Return `(estimate, low, high)` for each average, then for the macro difference."""
    intervals = [
        sf.confidence_interval(y_true, y_pred, similarity, average, **options)
        for average in AVERAGES
    ]
    intervals.append(sf.compare(y_true, y_pred, y_degraded, similarity, "macro", 200, **options))
    return [(interval.estimate, interval.low, interval.high) for interval in intervals]


def format_rates(outcomes):
    """Format the mean of each column of the Boolean table `outcomes` as a percentage."""
    return [f"{rate:.1%}" for rate in np.mean(outcomes, axis=0)]


def format_coverage(intervals):
    """Format how often each column of `(estimate, low, high)` contains its mean estimate."""
    estimates, low, high = np.transpose(intervals, (2, 0, 1))
    mean_estimates = estimates.mean(axis=0)
    return format_rates((low <= mean_estimates) & (mean_estimates <= high))


def has_significant_difference(y_true, systems, similarity, average):
    """Return whether `leaderboard` ranks any system below another."""
    return max(sf.leaderboard(y_true, systems, similarity, average).table["rank"]) > 1


def simulate_interval_coverage():
    """Print how often an interval contains the mean estimate of all simulated test sets."""
    print_table_header("Test sets", "Design", *AVERAGES, "macro `compare`")
    for name, load_dataset, test_set_sizes in (
        ("GoEmotions", load_goemotions, (200, 1000)),
        ("AudioSet", load_audioset, (2000, 10_000)),
        ("GND", load_gnd, (100,)),
        ("GND as columns", load_binarized_gnd, (100,)),
    ):
        y_true, y_pred, similarity = load_dataset()
        sorted_indices = argsort_by_first_label(y_true)
        all_indices = np.arange(y_true.shape[0])
        is_unchanged = rng.random(len(all_indices)) < 0.7
        y_degraded = y_pred[np.where(is_unchanged, all_indices, rng.permutation(all_indices))]
        for n_samples in test_set_sizes:
            for design in "rows", "weights", "clusters":
                intervals = []
                for _ in range(N_SIMULATIONS):
                    indices, options = sample_test_set(sorted_indices, n_samples, design)
                    test_set = y_true[indices], y_pred[indices], y_degraded[indices]
                    intervals.append(compute_intervals(*test_set, similarity, options))
                print_table_row(f"{name}, {n_samples:,} rows", design, *format_coverage(intervals))


def simulate_leaderboard_type_1_error():
    """Print how often `leaderboard` separates five systems with the same distribution."""
    print_table_header("Five equal systems", "Rows", *AVERAGES)
    y_true, y_pred, similarity = load_goemotions()
    y_true = y_true.toarray()
    y_pred = y_pred.toarray()
    for n_samples in 100, 1000:
        rejections = []
        for _ in range(N_SIMULATIONS):
            indices = rng.integers(len(y_true), size=n_samples)
            systems = {}
            for system_id in range(5):
                is_unchanged = rng.random((n_samples, 1)) < 0.7
                shuffled = rng.permutation(y_pred[indices])
                systems[system_id] = np.where(is_unchanged, y_pred[indices], shuffled)
            rejections.append(
                [
                    has_significant_difference(y_true[indices], systems, similarity, average)
                    for average in AVERAGES
                ]
            )
        print_table_row(
            "Leaderboards with any significant difference", n_samples, *format_rates(rejections)
        )


def simulate_rare_label_type_1_error():
    """Print how often `leaderboard` separates ten equal systems when some labels are rare."""
    print_table_header("Ten equal systems, rows per label", *AVERAGES)
    for supports in [100, 98, 2], [500, 495, 5], [100, 40, 20, 10, 8, 6, 4, 3, 2, 2]:
        y_true = np.arange(len(supports)).repeat(supports)
        accuracy = np.where(np.take(supports, y_true) > 10, 0.95, 0.5)
        rejections = []
        for _ in range(N_SIMULATIONS // 4):
            is_correct = rng.random((10, len(y_true))) < accuracy
            predictions = np.where(is_correct, y_true, rng.integers(2, size=is_correct.shape))
            systems = dict(enumerate(predictions))
            rejections.append(
                [has_significant_difference(y_true, systems, None, average) for average in AVERAGES]
            )
        print_table_row(supports, *format_rates(rejections))


def make_degraded_runs(y_pred, unchanged_masks):
    """Return one run per mask: `y_pred` where the mask is true, and shuffled samples elsewhere."""
    return sf.runs(np.where(mask, y_pred, rng.permutation(y_pred)) for mask in unchanged_masks)


def simulate_multiple_run_type_1_error():
    """Print how often `compare` gives p < 0.05 for two equal methods with several runs each."""
    print_table_header("Equal methods: rows, runs, standard deviation of accuracy", *AVERAGES)
    y_true, y_pred, similarity = load_goemotions()
    y_true = y_true.toarray()
    y_pred = y_pred.toarray()
    for setting in (2000, 5, 0), (2000, 5, 0.025), (2000, 3, 0.05), (200, 2, 0.05):
        n_samples, n_runs, accuracy_std = setting
        rejections = []
        for _ in range(N_SIMULATIONS // 2):
            indices = rng.integers(len(y_true), size=n_samples)
            uniform_values = rng.random((2, n_runs, n_samples, 1))
            run_accuracies = rng.normal(0.7, accuracy_std, (2, n_runs, 1, 1))
            is_unchanged = uniform_values < run_accuracies
            methods = [make_degraded_runs(y_pred[indices], masks) for masks in is_unchanged]
            rejections.append(
                [
                    sf.compare(y_true[indices], *methods, similarity, average).pvalue < 0.05
                    for average in AVERAGES
                ]
            )
        print_table_row(setting, *format_rates(rejections))


def simulate_absent_label_coverage():
    """Print the coverage of macro intervals where a test set may lack a listed label."""
    print_table_header(
        "Samples, prevalences, recall, false positive rate", "macro", "macro `compare`"
    )
    for setting in (
        (100, [0.5, 0.4, 0.01], 0.9, 0),
        (100, [0.5, 0.4, 0.02], 0.9, 0),
        (100, [0.5, 0.4, 0.003], 0.9, 0),
        (100, [0.5, 0.4, 0.02], 0.9, 0.02),
        (100, [0.5, 0.4, 0.01], 0.5, 0),
        (100, [0.5, 0.01, 0.01, 0.01], 0.9, 0),
        (200, [0.3, 0.2, 0.1, 0.05, *[0.01] * 6], 0.98, 0),
        (1000, [0.5, 0.4, 0.1], 0.998, 0.001),
    ):
        n_samples, prevalences, recall, false_positive_rate = setting
        results = []
        for _ in range(N_SIMULATIONS):
            y_true = rng.random((n_samples, len(prevalences))) < prevalences
            y_pred = rng.random(y_true.shape) < np.where(y_true, recall, false_positive_rate)
            y_degraded = y_pred & (rng.random(y_true.shape) < 0.7)
            interval = sf.confidence_interval(y_true, y_pred, None, "macro")
            difference = sf.compare(y_true, y_pred, y_degraded, None, "macro", 200)
            results.append(
                [(item.estimate, item.low, item.high) for item in (interval, difference)]
            )
        print_table_row(setting, *format_coverage(results))


def simulate_two_run_type_1_error():
    """Print how often `compare` gives p < 0.05 for two runs and an equally good fixed system."""
    print_table_header("Two runs against a fixed system: standard deviation of accuracy", *AVERAGES)
    y_true, y_pred, similarity = load_goemotions()
    y_true = y_true.toarray()
    y_pred = y_pred.toarray()
    for accuracy_std in 0.02, 0.05, 0.1:
        rejections = []
        for _ in range(N_SIMULATIONS // 2):
            indices = rng.integers(len(y_true), size=2000)
            accuracies = np.append(rng.normal(0.7, accuracy_std, 2), 0.7)
            is_unchanged = rng.random((3, len(indices), 1)) < accuracies[:, None, None]
            method = make_degraded_runs(y_pred[indices], is_unchanged[:2])
            fixed = make_degraded_runs(y_pred[indices], is_unchanged[2:])
            comparisons = [
                sf.compare(y_true[indices], method, fixed, similarity, average)
                for average in AVERAGES
            ]
            rejections.append([comparison.pvalue < 0.05 for comparison in comparisons])
        print_table_row(accuracy_std, *format_rates(rejections))


SECTIONS = {
    "coverage": simulate_interval_coverage,
    "absent_labels": simulate_absent_label_coverage,
    "false_findings": simulate_leaderboard_type_1_error,
    "false_findings_on_rare_labels": simulate_rare_label_type_1_error,
    "several_runs": simulate_multiple_run_type_1_error,
    "two_runs": simulate_two_run_type_1_error,
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    run_sections(SECTIONS, sys.argv[1:])
