"""Check each documented size limit with 6 GB of address space. Requires Linux.

A call must succeed at 99% of the limit and raise ValueError at 101%. Each runs in a subprocess.
Every `prepare_*` function builds inputs of `limit_fraction` times the limit, and returns the call.
Usage: python limits.py [LIMIT ...], where LIMIT is a key of `LIMITS`.
"""

import resource
import subprocess
import sys
import time

import numpy as np
from scipy import sparse

import semantic_f1_score as sf
from benchmark_utils import print_table_header, print_table_row

MAX_ADDRESS_SPACE_BYTES = 6 * 2**30
rng = np.random.default_rng(0)


def prepare_dense_matrix(limit_fraction):
    """Prepare `Similarity.to_numpy`, whose limit is 20,000 labels."""
    embeddings = rng.normal(size=(round(20_000 * limit_fraction), 8))
    return sf.similarity.from_embeddings(embeddings).to_numpy


def make_chain_edges(n_nodes, chain_length):
    """Return the `(parent, child)` edges of disjoint chains. A root's parent is None."""
    return [(node - 1 if node % chain_length else None, node) for node in range(n_nodes)]


def prepare_hierarchy(limit_fraction):
    """Prepare `hierarchy`, whose limit is 50 million ancestors. A chain of 99 nodes has 4,950."""
    n_chains = int(50e6 * limit_fraction / 4950)
    edges = make_chain_edges(n_chains * 99, chain_length=99)
    return lambda: sf.similarity.hierarchy(edges, order="parent-child")


def prepare_curve(limit_fraction, has_empty_samples=False, **options):
    """Prepare `precision_recall_curve`, whose limit is 50 million scores."""
    n_samples = int(50e6 * limit_fraction / 100)
    y_score = rng.random((n_samples, 100), np.float32)
    y_true = sf.from_ids(rng.integers(100, size=n_samples), pad=0 if has_empty_samples else None)
    similarity = sf.similarity.ring(range(100))
    return lambda: sf.precision_recall_curve(y_true, y_score, similarity, **options)


def prepare_weighted_curve(limit_fraction):
    """Prepare `precision_recall_curve` with `sample_weight` and `zero_division=nan`."""
    sample_weight = rng.integers(3, size=int(50e6 * limit_fraction / 100))
    return prepare_curve(limit_fraction, zero_division=np.nan, sample_weight=sample_weight)


def prepare_fmax(limit_fraction):
    """Prepare F-max on a curve where some samples have no true label."""
    compute_curve = prepare_curve(limit_fraction, has_empty_samples=True)
    return lambda: compute_curve().fmax()


def prepare_propagated_curve(limit_fraction):
    """Prepare a curve where `with_ancestors` expands each sample's one score to 100."""
    edges = make_chain_edges(10_000, chain_length=100)
    n_samples = int(500_000 * limit_fraction)
    leaves = (100 * rng.integers(100, size=n_samples) + 99).tolist()
    y_score = sf.with_ancestors([{leaf: rng.random()} for leaf in leaves], edges)
    return lambda: sf.precision_recall_curve(leaves, y_score)


def prepare_tuning(limit_fraction, n_true_labels=1):
    """Prepare per-label `tune_thresholds`, whose limit is 25 million (true, scored) label pairs."""
    n_samples = int(25e6 * limit_fraction / 50 / n_true_labels)
    y_score = rng.random((n_samples, 50), np.float32)
    y_true = sf.from_scores(y_score + rng.random(y_score.shape, np.float32), top_k=n_true_labels)
    similarity = sf.similarity.ring(range(50), scale="shift")
    return lambda: sf.tune_thresholds(y_true, y_score, similarity, "macro", per_label=True)


def prepare_multilabel_tuning(limit_fraction):
    """Prepare per-label `tune_thresholds` with 10 true labels per sample."""
    return prepare_tuning(limit_fraction, n_true_labels=10)


def prepare_cooccurrence(limit_fraction):
    """Prepare `cooccurrence`, whose limit is 400 million label pairs, with 100 labels a sample."""
    n_samples = int(400e6 * limit_fraction / 100**2)
    indices = (rng.integers(1000, size=(n_samples, 100)) + 1000 * np.arange(100)).ravel()
    y = sparse.csr_array((np.ones(len(indices)), indices, np.arange(n_samples + 1) * 100))
    return lambda: sf.similarity.cooccurrence(y)


def prepare_hungarian_score(limit_fraction):
    """Prepare `hungarian_score` on one sample, whose limit is 5,000 by 5,000 labels."""
    set_size = round(5000 * limit_fraction)
    y_pred = [range(set_size)]
    y_true = [range(set_size, 2 * set_size)]
    similarity = sf.similarity.from_embeddings(rng.normal(size=(2 * set_size, 8)))
    return lambda: sf.hungarian_score(y_pred, y_true, similarity)


LIMITS = {
    "dense_table": prepare_dense_matrix,
    "ancestors": prepare_hierarchy,
    "curve": prepare_curve,
    "curve_with_weights": prepare_weighted_curve,
    "fmax": prepare_fmax,
    "scores_with_ancestors": prepare_propagated_curve,
    "tuning": prepare_tuning,
    "tuning_long_rows": prepare_multilabel_tuning,
    "cooccurrence": prepare_cooccurrence,
    "hungarian_row": prepare_hungarian_score,
}


def run_case(limit_name, limit_fraction):
    """Run one call in this process, and print its outcome, run time and peak memory."""
    resource.setrlimit(resource.RLIMIT_AS, (MAX_ADDRESS_SPACE_BYTES, MAX_ADDRESS_SPACE_BYTES))
    function = LIMITS[limit_name](limit_fraction)
    start = time.perf_counter()
    try:
        function()
    except ValueError:
        outcome = "raises"
    else:
        outcome = "runs"
    peak_gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{outcome} in {time.perf_counter() - start:.1f} s, {peak_gigabytes:.1f} GB")


def run_case_in_subprocess(limit_name, limit_fraction):
    """Return the output of `run_case`, or the last line of stderr if the subprocess crashed."""
    command = sys.executable, __file__, "--one", limit_name, str(limit_fraction)
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    last_error_line = process.stderr.strip().rpartition("\n")[2]
    return process.stdout.strip() or last_error_line[:60]


def check_limits(limit_names):
    """Print the outcomes below and above each limit, and return whether all are as expected."""
    print_table_header("Limit", "Below", "Above")
    has_passed = []
    for limit_name in limit_names:
        outcome_below = run_case_in_subprocess(limit_name, 0.99)
        outcome_above = run_case_in_subprocess(limit_name, 1.01)
        print_table_row(limit_name, outcome_below, outcome_above)
        has_passed.append(outcome_below.startswith("runs") and outcome_above.startswith("raises"))
    return all(has_passed)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        run_case(sys.argv[2], float(sys.argv[3]))
    elif not check_limits(sys.argv[1:] or LIMITS):
        sys.exit(1)
