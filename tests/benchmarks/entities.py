"""Compare entity scores with seqeval and path scores with hiclass, and time a slow function."""

import time
import warnings
from functools import partial
from operator import itemgetter

import numpy as np
from hiclass import metrics as hiclass
from seqeval.metrics.v1 import precision_recall_fscore_support
from seqeval.scheme import IOB2

import semantic_f1_score as sf
from benchmark_utils import measure_seconds

ENTITY_TYPES = ["LOC", "MISC", "ORG", "PER"]
N_TOKENS = 30
rng = np.random.default_rng(0)


def make_entities():
    """Return the entities of one sentence, each within its own window of five tokens."""
    entities = []
    for window_start in range(0, N_TOKENS, 5):
        if rng.random() < 0.4:
            start = window_start + int(rng.integers(2))
            kind = str(rng.choice(ENTITY_TYPES, p=[0.3, 0.05, 0.25, 0.4]))
            entities.append({"type": kind, "start": start, "stop": start + int(rng.integers(1, 4))})
    return entities


def corrupt_entities(entities):
    """Return `entities` with some dropped, some extended and some of another type."""
    corrupted = []
    for entity in entities:
        changes = [{}, {"stop": entity["stop"] + 1}, {"type": "MISC"}]
        if rng.random() < 0.9:
            corrupted.append(entity | changes[rng.choice(3, p=[0.7, 0.2, 0.1])])
    return corrupted


def convert_to_tags(entities):
    """Return one IOB2 tag per token."""
    tags = ["O"] * N_TOKENS
    for entity in entities:
        for index in range(entity["start"], entity["stop"]):
            prefix = "B" if index == entity["start"] else "I"
            tags[index] = f"{prefix}-{entity['type']}"
    return tags


def score_entities(y_true, y_pred, average):
    """Return the strict precision, recall and F1, with an empty cache."""
    strict = sf.similarity.from_function(lambda true, pred: 0, class_key=itemgetter("type"))
    return sf.semantic_precision_recall_fscore_support(y_true, y_pred, strict, average=average)[:3]


def check_seqeval_scores():
    """Compare with the strict mode of seqeval, by type and under each average."""
    y_true = [make_entities() for _ in range(5000)]
    y_pred = list(map(corrupt_entities, y_true))
    tags = list(map(convert_to_tags, y_true)), list(map(convert_to_tags, y_pred))
    for average in None, "micro", "macro", "weighted":
        run_ours = partial(score_entities, y_true, y_pred, average)
        run_peer = partial(precision_recall_fscore_support, *tags, average=average, scheme=IOB2)
        np.testing.assert_allclose(run_ours(), run_peer()[:3], rtol=0, atol=1e-12)
        speedup = measure_seconds(run_peer) / measure_seconds(run_ours)
        print(f"seqeval, average={average}: equal, at {speedup:.1f} times its speed on tags")


def make_path():
    """Return a path of one to four levels, whose names repeat under every parent."""
    return rng.choice(["Home", "Sport", "Other"], rng.integers(1, 5)).tolist()


def to_hiclass_levels(paths):
    """Return four levels per path. hiclass identifies a node by its name, so each is a prefix."""
    levels = np.full((len(paths), 4), "", object)
    for index, path in enumerate(paths):
        levels[index, : len(path)] = ["/".join(path[: depth + 1]) for depth in range(len(path))]
    return levels


def check_hiclass_scores():
    """Compare hierarchical precision, recall and F1 with hiclass."""
    true_paths = [make_path() for _ in range(5000)]
    pred_paths = [path if rng.random() < 0.4 else make_path() for path in true_paths]
    y_true = list(map(" > ".join, true_paths))
    y_pred = list(map(" > ".join, pred_paths))
    edges = sf.similarity.build_edges(y_true + y_pred)
    inputs = sf.with_ancestors(y_true, edges), sf.with_ancestors(y_pred, edges)
    levels = to_hiclass_levels(true_paths), to_hiclass_levels(pred_paths)

    for average, peer_average in ("micro", "micro"), ("samples", "macro"):
        actual = sf.semantic_precision_recall_fscore_support(*inputs, average=average)[:3]
        metrics = hiclass.precision, hiclass.recall, hiclass.f1
        expected = [metric(*levels, average=peer_average) for metric in metrics]
        np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-12)
        print(f"hiclass, average={peer_average}: equal")


def time_concurrent_calls():
    """Time 64 calls of 50 ms with eight workers."""

    def judge_slowly(true, pred):
        time.sleep(0.05)
        return 0.5

    def score_with_empty_cache():
        similarity = sf.similarity.from_function(judge_slowly, max_workers=8)
        sf.semantic_f1_score([list("abcdefgh")], [list("ijklmnop")], similarity)

    print(f"64 calls of 50 ms, 8 workers: {measure_seconds(score_with_empty_cache):.2f} s")


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # hiclass warns for each sample that scores 0.
    check_seqeval_scores()
    check_hiclass_scores()
    time_concurrent_calls()
