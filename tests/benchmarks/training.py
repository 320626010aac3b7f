"""Compare the time per small batch of tensors with torchmetrics' `MultilabelF1Score`."""

import warnings

import torch
from torchmetrics.classification import MultilabelF1Score

import semantic_f1_score as sf
from benchmark_utils import (
    make_dense_inputs,
    make_similarity,
    measure_alternately,
    print_table_header,
    print_table_row,
)
from semantic_f1_score.torchmetrics import SemanticF1

N_BATCHES = 1000
BATCH_SIZE = 32
N_LABELS = 28
TARGET_SPEEDUP = 1


def split_into_batches(y_true, y_pred):
    """Return a list of `(y_true, y_pred)` batches of `BATCH_SIZE` samples."""
    return list(zip(y_true.split(BATCH_SIZE), y_pred.split(BATCH_SIZE), strict=True))


def make_accumulator_epoch(similarity, batches, threshold=None):
    """Return a function that runs an `Accumulator` epoch. `threshold` binarizes `y_pred`."""
    accumulator = sf.Accumulator(similarity)

    def run_epoch():
        accumulator.reset()
        for y_true, y_pred in batches:
            if threshold is not None:
                y_pred = sf.from_scores(y_pred, threshold)
            accumulator.update(y_true, y_pred)
        return accumulator.score("macro")

    return run_epoch


def make_metric_epoch(metric, method_name, batches):
    """Return a function that runs an epoch by calling `method_name` of `metric`."""
    process_batch = getattr(metric, method_name)

    def run_epoch():
        metric.reset()
        for y_true, y_pred in batches:
            process_batch(y_pred, y_true)
        return metric.compute()

    return run_epoch


def report_speedups(workload, run_epoch, method_name, batches):
    """Print the speedup over `MultilabelF1Score`, with and without its input validation."""
    baselines = [
        make_metric_epoch(
            MultilabelF1Score(N_LABELS, validate_args=validates), method_name, batches
        )
        for validates in (True, False)
    ]
    seconds, *baseline_seconds = measure_alternately(run_epoch, *baselines)
    speedups = [f"{other_seconds / seconds:.2f}" for other_seconds in baseline_seconds]
    print_table_row(workload, f"{seconds / N_BATCHES * 1e6:.0f}", *speedups, TARGET_SPEEDUP)


def main():
    similarity = make_similarity(N_LABELS)
    y_true, y_pred = map(torch.tensor, make_dense_inputs(BATCH_SIZE * N_BATCHES))
    y_score = y_pred * 0.6 + torch.rand(y_pred.shape) * 0.4
    one_hot_batches = split_into_batches(y_true.long(), y_pred.long())
    score_batches = split_into_batches(y_true.long(), y_score)

    print_table_header(
        "32 samples of 28 labels", "Our µs", "Ratio", "Ratio with the peer's checks off", "Target"
    )
    run_epoch = make_accumulator_epoch(similarity, one_hot_batches)
    report_speedups("`Accumulator.update`, one-hot", run_epoch, "update", one_hot_batches)
    run_epoch = make_accumulator_epoch(similarity, score_batches, threshold=0.5)
    report_speedups("`Accumulator.update`, scores", run_epoch, "update", score_batches)
    for method_name in "update", "forward":
        metric = SemanticF1(similarity, "macro", threshold=0.5)
        run_epoch = make_metric_epoch(metric, method_name, score_batches)
        report_speedups(f"`SemanticF1.{method_name}`", run_epoch, method_name, score_batches)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
