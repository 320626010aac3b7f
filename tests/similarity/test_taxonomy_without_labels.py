"""Without `labels`, the nodes of a `hierarchy` do not define the classes or their indices."""

import json

import numpy as np
import pandas as pd
import pytest

import semantic_f1_score as sf
from assertions import assert_raises
from parametrization import parametrize_named
from semantic_f1_score import semantic_f1_score
from semantic_f1_score import similarity as sim

EDGES = {"animal": ["cat", "dog"], "vehicle": ["car"]}
CLASSES = ["cat", "dog", "car"]
HIERARCHY = sim.hierarchy(EDGES)
# The hierarchy, and derived similarities that must inherit its lack of declared classes.
parametrize_hierarchies = parametrize_named(
    "similarity",
    {
        "hierarchy": HIERARCHY,
        "cutoff": sim.cutoff(HIERARCHY, 0.1),
        "mix": sim.mix(HIERARCHY, HIERARCHY),
        "unknown labels unrelated": sf.Similarity(HIERARCHY, unknown="unrelated"),
        "encoder with matrix": sim.from_encoder(
            lambda texts: [[1, sum(text.encode())] for text in texts], matrix=HIERARCHY
        ),
    },
)


@parametrize_hierarchies
@parametrize_named(
    "y_pred",
    {
        "one index": [2],
        "index array": np.arange(640) % 3,
        "one-hot": np.eye(5)[[2]],
        "one-hot of the classes": sf.from_onehot(np.eye(3, dtype=int)[[2]]),
        "scores": sf.from_scores(np.eye(5)[[2]], 0.5),
    },
)
def test_hierarchy_without_labels_raises_on_indices_and_unnamed_columns(similarity, y_pred):
    sample_count = 640 if np.shape(y_pred) == (640,) else 1
    y_true = ["dog"] * sample_count
    with assert_raises(r"hierarchy\(edges, labels=\.\.\.\)"):
        semantic_f1_score(y_true, y_pred, similarity)


def test_hierarchy_with_labels_or_integer_nodes_accepts_indices():
    assert semantic_f1_score([1], [2], sim.hierarchy(EDGES, CLASSES)) == 0
    assert semantic_f1_score([1], [2], sim.subset(HIERARCHY, CLASSES)) == 0
    assert semantic_f1_score(np.eye(3)[[1]], [2], sim.hierarchy([(0, 1), (0, 2)])) == 0.5


@parametrize_hierarchies
def test_hierarchy_without_labels_averages_over_observed_labels(similarity):
    samples = [["cat", "car"], ["dog"]]

    report = sf.evaluate(samples, samples, similarity).report()
    per_label_f1 = semantic_f1_score(samples, samples, similarity, average=None, zero_division=0)

    assert semantic_f1_score(samples, samples, similarity, average="macro") == 1
    assert report.averages["f1"] == [1] * 4
    assert report.labels["label"] == CLASSES
    assert per_label_f1.tolist() == [1] * len(CLASSES)


@parametrize_named("binarize_options", {"threshold": {"threshold": 0.5}, "top k": {"top_k": 1}})
def test_score_frame_does_not_require_columns_for_internal_nodes(binarize_options):
    y_score = pd.DataFrame({"car": [0.1, 0.9], "dog": [0.8, 0.2], "cat": [0.3, 0.0]})
    assert (
        semantic_f1_score(["cat", "car"], sf.from_scores(y_score, **binarize_options), HIERARCHY)
        == 0.75
    )
    assert sf.tune_thresholds(["dog", "car"], y_score, HIERARCHY, "macro").score == 1


def test_analyses_warn_about_declared_classes_absent_from_data():
    similarity = sim.identity(CLASSES)
    y_true = [["cat"]]
    y_score = [{"cat": 0.9}]
    message = "2 of the labels never occur"

    assert message in str(sf.evaluate(y_true, y_true, similarity).report())
    assert message in str(sf.tune_thresholds(y_true, y_score, similarity, "macro"))
    for function in sf.precision_recall_at_k, sf.precision_recall_curve:
        with pytest.warns(sf.UndefinedMetricWarning, match=message):
            function(y_true, y_score, similarity, "macro")


def test_audioset_class_indices_require_hierarchy_labels(data_directory):
    nodes = json.loads((data_directory / "audioset/ontology.json").read_text("utf-8"))
    edges = {node["id"]: node["child_ids"] for node in nodes}
    classes = pd.read_csv(data_directory / "audioset/class_labels_indices.csv")["mid"].tolist()
    with assert_raises("labels="):
        semantic_f1_score(classes, range(527), sim.hierarchy(edges))
    assert semantic_f1_score(classes, range(527), sim.hierarchy(edges, classes)) == 1
