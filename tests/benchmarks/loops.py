"""Compare this library's speed with plain loops and other code that computes the same score.

Usage: python loops.py [SECTION ...], where SECTION is a key of `SECTIONS`.
If torch is installed, tensors and `torch.bmm` are timed too.
"""

import sys
import warnings
from functools import cache, partial
from importlib.util import find_spec

import numpy as np
import polars as pl
import pyarrow as pa
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import average_precision_score

import semantic_f1_score as sf
from benchmark_utils import (
    format_status,
    make_csr_inputs,
    make_embeddings,
    make_list_inputs,
    make_similarity,
    make_true_and_pred_sets,
    measure_alternately,
    print_table_header,
    print_table_row,
    run_sections,
    to_csr,
    to_index_arrays,
)

rng = np.random.default_rng(0)


def report_speedups(workload, function, baselines):
    """Check that each baseline returns the same score as `function`, and print the speedup.

    `baselines` maps a name to `(baseline function, target speedup)`.
    """
    for name, (baseline, target) in baselines.items():
        np.testing.assert_allclose(function(), baseline(), atol=1e-5)
        seconds, baseline_seconds = measure_alternately(function, baseline)
        speedup = baseline_seconds / seconds
        status = format_status(speedup >= target)
        print_table_row(workload, name, f"{seconds * 1e3:.3g}", f"{speedup:.2f}", target, status)


def compute_f1(precision, recall):
    """Return the harmonic mean, or 0 unless both values are positive."""
    return 2 * precision * recall / (precision + recall) if precision > 0 and recall > 0 else 0


def compute_best_match_f1(similarities):
    """Return the F1 of one sample from its (true, predicted) similarity matrix."""
    return compute_f1(similarities.max(0).mean(), similarities.max(1).mean())


def score_vectors_with_loop(y_true, y_pred):
    """Return the mean best-match F1 under cosine similarity, one sample at a time."""
    total = 0.0
    for true_vectors, pred_vectors in zip(y_true, y_pred, strict=True):
        norms = np.linalg.norm(true_vectors, axis=1)[:, None] * np.linalg.norm(pred_vectors, axis=1)
        total += float(compute_best_match_f1(true_vectors @ pred_vectors.T / norms))
    return total / len(y_true)


def score_vectors_with_bmm(y_true, y_pred):
    """Return the mean best-match F1 under cosine similarity, in padded batches of 64 samples."""
    import torch

    def pad_and_normalize(batch):
        padded = torch.nn.utils.rnn.pad_sequence(batch, batch_first=True)
        return padded.div_(padded.norm(dim=2, keepdim=True).clamp(1e-9))

    total = 0.0
    for start in range(0, len(y_true), 64):
        true_batch = y_true[start : start + 64]
        pred_batch = y_pred[start : start + 64]
        true_vectors = pad_and_normalize(true_batch)
        pred_vectors = pad_and_normalize(pred_batch)
        cosines = torch.bmm(true_vectors, pred_vectors.transpose(1, 2))
        recall = cosines.amax(2).sum(1) / torch.tensor(list(map(len, true_batch)))
        precision = cosines.amax(1).sum(1) / torch.tensor(list(map(len, pred_batch)))
        total += (2 * precision * recall / (precision + recall)).sum().item()
    return total / len(y_true)


def make_vector_sets(n_samples, mean_set_size, n_dimensions):
    """Return one random float32 array of 1 + Poisson vectors per sample."""
    sizes = 1 + rng.poisson(mean_set_size - 1, n_samples)
    return [rng.random((size, n_dimensions), np.float32) - 0.3 for size in sizes]


def to_arrow_list_array(vector_sets):
    """Convert a list of 2-D arrays to an Arrow list array of fixed-size vectors."""
    n_dimensions = vector_sets[0].shape[1]
    vectors = pa.FixedSizeListArray.from_arrays(np.concatenate(vector_sets).ravel(), n_dimensions)
    return pa.LargeListArray.from_arrays(np.cumsum([0, *map(len, vector_sets)]), vectors)


def benchmark_continuous_formats(n_samples, set_size, n_dimensions, target):
    """Time `continuous()` on one input shape, in each input format."""
    workload = f"`continuous()`, {n_samples:,} samples of {set_size} vectors of {n_dimensions}"
    similarity = sf.similarity.continuous(scale="clip")
    score = partial(sf.semantic_f1_score, similarity=similarity)
    y_true = make_vector_sets(n_samples, set_size, n_dimensions)
    y_pred = make_vector_sets(n_samples, set_size, n_dimensions)
    baselines = {"the loop": (partial(score_vectors_with_loop, y_true, y_pred), target)}

    if find_spec("torch"):
        import torch

        tensors = [list(map(torch.from_numpy, y)) for y in (y_true, y_pred)]
        bmm_baseline = {"`torch.bmm`": (partial(score_vectors_with_bmm, *tensors), 1.5)}
        report_speedups(f"{workload}, tensors", partial(score, *tensors), baselines | bmm_baseline)
    report_speedups(f"{workload}, lists of arrays", partial(score, y_true, y_pred), baselines)

    true_column = to_arrow_list_array(y_true)
    pred_column = to_arrow_list_array(y_pred)
    report_speedups(f"{workload}, Arrow lists", partial(score, true_column, pred_column), baselines)

    frame = pl.DataFrame({"y_true": pl.Series(true_column), "y_pred": pl.Series(pred_column)})
    expression = sf.polars.score("y_true", "y_pred", similarity)
    report_speedups(f"{workload}, polars", lambda: frame.select(expression).item(), baselines)

    arrays = rng.random((2, n_samples, set_size, n_dimensions), np.float32) - 0.3
    baselines = {"the loop": (partial(score_vectors_with_loop, *arrays), target)}
    report_speedups(f"{workload}, 3-D arrays", partial(score, *arrays), baselines)


def benchmark_continuous():
    benchmark_continuous_formats(n_samples=20_000, set_size=7, n_dimensions=384, target=2)
    benchmark_continuous_formats(n_samples=3000, set_size=22, n_dimensions=1024, target=1.3)
    benchmark_continuous_formats(n_samples=300, set_size=220, n_dimensions=640, target=1.1)


def benchmark_embedding_shape(n_samples, n_labels, set_size, n_dimensions):
    """Time `from_embeddings` on one input shape."""
    embeddings = make_embeddings(n_labels, n_dimensions) + np.float32(0.5)
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
    y_true, y_pred = map(to_index_arrays, make_true_and_pred_sets(n_samples, n_labels, set_size))
    similarity = sf.similarity.from_embeddings(embeddings, scale="clip")

    def score_with_loop():
        scores = [
            compute_best_match_f1(embeddings[true_labels] @ embeddings[pred_labels].T)
            for true_labels, pred_labels in zip(y_true, y_pred, strict=True)
        ]
        return np.mean(scores)

    report_speedups(
        f"`from_embeddings`, {n_samples:,} samples with {set_size} of {n_labels:,} labels, "
        f"{n_dimensions} dimensions",
        partial(sf.semantic_f1_score, y_true, y_pred, similarity),
        {"the loop": (score_with_loop, 2)},
    )


def benchmark_from_embeddings():
    benchmark_embedding_shape(n_samples=10_000, n_labels=50_000, set_size=26, n_dimensions=768)
    benchmark_embedding_shape(n_samples=30_000, n_labels=12_000, set_size=3, n_dimensions=384)
    benchmark_embedding_shape(n_samples=4000, n_labels=8000, set_size=10, n_dimensions=1024)
    benchmark_embedding_shape(n_samples=2000, n_labels=30_000, set_size=80, n_dimensions=256)


def score_one_to_one_with_loop(y_true, y_pred, matrix):
    """Return the mean one-to-one F1, with one `linear_sum_assignment` call per sample."""
    total = 0.0
    for true_labels, pred_labels in zip(y_true, y_pred, strict=True):
        similarities = matrix[true_labels[:, None], pred_labels]
        credit = similarities[linear_sum_assignment(similarities, maximize=True)].sum()
        total += 2 * credit / (len(true_labels) + len(pred_labels))
    return total / len(y_true)


def benchmark_one_to_one():
    similarity = make_similarity(28)
    for set_size, target in (2, 4), (6, 2):
        inputs = make_true_and_pred_sets(50_000, 28, set_size)
        baseline = partial(
            score_one_to_one_with_loop, *map(to_index_arrays, inputs), similarity.to_numpy()
        )
        report_speedups(
            f"One-to-one F1, {set_size} labels per set",
            partial(sf.semantic_f1_score, *map(to_csr, inputs), similarity, matching="one-to-one"),
            {"the loop": (baseline, target)},
        )


def compute_suffix_similarity(true_label, pred_label):
    """Return 1 for equal labels, 0.5 for equal last characters, and 0 otherwise."""
    if true_label == pred_label:
        return 1.0
    return 0.5 if true_label[-1] == pred_label[-1] else 0.0


def score_with_cached_loop(y_true, y_pred):
    """Return the mean best-match F1 under `compute_suffix_similarity`, in pure Python."""
    cached_similarity = cache(compute_suffix_similarity)
    total = 0.0
    for true_labels, pred_labels in zip(y_true, y_pred, strict=True):
        matrix = [[cached_similarity(true, pred) for pred in pred_labels] for true in true_labels]
        precision = sum(map(max, zip(*matrix, strict=True))) / len(pred_labels)
        recall = sum(map(max, matrix)) / len(true_labels)
        total += compute_f1(precision, recall)
    return total / len(y_true)


def benchmark_from_function():
    def score_with_empty_cache(y_true, y_pred):
        similarity = sf.similarity.from_function(compute_suffix_similarity)
        return sf.semantic_f1_score(y_true, y_pred, similarity)

    for n_samples, n_labels, set_size in (100_000, 28, 2), (20_000, 50_000, 5), (500, 3000, 8):
        y_true, y_pred = make_list_inputs(n_samples, n_labels, set_size)
        report_speedups(
            f"`from_function`, {n_samples:,} samples with {set_size} of {n_labels:,} labels",
            partial(score_with_empty_cache, y_true, y_pred),
            {"a loop with `cache`": (partial(score_with_cached_loop, y_true, y_pred), 1)},
        )


def make_dense_score_inputs(n_samples, n_labels):
    """Return a Boolean `y_true`, and a float32 `y_score` that is 0.3 higher for true labels."""
    y_true = make_csr_inputs(n_samples, n_labels, 3)[0].toarray() > 0
    y_score = rng.random(y_true.shape, np.float32)
    y_score[y_true] += np.float32(0.3)
    return y_true, y_score


def benchmark_precision_at_k():
    def score_with_library(y_true, y_score):
        return sf.precision_recall_at_k(y_true, y_score, k=5).precision[0]

    def score_with_argpartition(y_true, y_score):
        return np.take_along_axis(y_true, np.argpartition(y_score, -5)[:, -5:], 1).mean()

    for n_samples, n_labels in (200_000, 28), (20_000, 527), (2000, 10_000):
        y_true, y_score = make_dense_score_inputs(n_samples, n_labels)
        report_speedups(
            f"`precision_recall_at_k`, {n_samples:,} samples of {n_labels:,} scores",
            partial(score_with_library, y_true, y_score),
            {"`argpartition`": (partial(score_with_argpartition, y_true, y_score), 1)},
        )


def benchmark_keyed_score_shape(n_samples, n_labels, scores_per_sample, threshold):
    """Time dicts and records of uniform scores on one input shape."""
    y_true, _ = make_list_inputs(n_samples, n_labels, 3)
    scored_labels, _ = make_list_inputs(n_samples, n_labels, scores_per_sample)
    score_dicts = [
        dict(zip(labels, rng.random(len(labels)).tolist(), strict=True)) for labels in scored_labels
    ]
    score_records = [
        [{"label": label, "score": score} for label, score in sample.items()]
        for sample in score_dicts
    ]

    def score_sets(pred_sets):
        pairs = zip(map(set, y_true), pred_sets, strict=True)
        total = sum(2 * len(true & pred) / (len(true) + len(pred)) for true, pred in pairs)
        return total / len(y_true)

    def score_dicts_with_loop():
        return score_sets(
            {label for label, score in sample.items() if score >= threshold}
            for sample in score_dicts
        )

    def score_records_with_loop():
        return score_sets(
            {record["label"] for record in sample if record["score"] >= threshold}
            for sample in score_records
        )

    for format_name, y_score, baseline in (
        ("dicts", score_dicts, score_dicts_with_loop),
        ("records", score_records, score_records_with_loop),
    ):
        report_speedups(
            f"{n_samples:,} samples of {scores_per_sample} scores as {format_name}, at {threshold}",
            partial(sf.semantic_f1_score, y_true, sf.from_scores(y_score, threshold)),
            {"a loop over sets": (baseline, 0.6)},
        )


def benchmark_dict_and_record_scores():
    benchmark_keyed_score_shape(n_samples=50_000, n_labels=500, scores_per_sample=10, threshold=0.5)
    benchmark_keyed_score_shape(n_samples=20_000, n_labels=28, scores_per_sample=28, threshold=0.8)
    benchmark_keyed_score_shape(n_samples=5000, n_labels=500, scores_per_sample=100, threshold=0.97)


def benchmark_average_precision():
    def compute_average_precision(y_true, y_score):
        return sf.precision_recall_curve(y_true, y_score, average="macro").average_precision

    for n_samples, n_labels in (20_000, 527), (200_000, 28):
        y_true, y_score = make_dense_score_inputs(n_samples, n_labels)
        report_speedups(
            f"Macro average precision, {n_samples:,} samples of {n_labels}",
            partial(compute_average_precision, y_true, y_score),
            {"`average_precision_score`": (partial(average_precision_score, y_true, y_score), 1)},
        )


SECTIONS = {
    "continuous": benchmark_continuous,
    "embeddings": benchmark_from_embeddings,
    "one_to_one": benchmark_one_to_one,
    "function": benchmark_from_function,
    "at_k": benchmark_precision_at_k,
    "keyed": benchmark_dict_and_record_scores,
    "average_precision": benchmark_average_precision,
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print_table_header("Work", "Peer", "Our ms", "Ratio", "Target", "Result")
    run_sections(SECTIONS, sys.argv[1:])
