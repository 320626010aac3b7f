"""Without partial credit, `SemanticF1` equals torchmetrics' F1 at equal average and threshold."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torchmetrics.classification import MulticlassF1Score, MultilabelF1Score

from assertions import assert_allclose
from semantic_f1_score.torchmetrics import SemanticF1

pytestmark = pytest.mark.filterwarnings("ignore")
IGNORE_INDEX = -100
FLOAT32_TOLERANCE = 1e-6

averages = st.sampled_from(["micro", "macro", "weighted", None])
batch_sizes = st.lists(st.integers(1, 6), min_size=1, max_size=3)
label_counts = st.integers(2, 6)
seeds = st.integers(0, 2**16)
ignore_indices = st.sampled_from([None, IGNORE_INDEX])


def mask_targets(target, ignore_index, rng):
    """Replace a fifth of `target` by `ignore_index`, except in the first sample."""
    if ignore_index is None:
        return torch.tensor(target)
    is_masked = rng.random(target.shape) < 0.2
    is_masked[0] = False
    return torch.tensor(np.where(is_masked, ignore_index, target))


def assert_metrics_agree(metric, peer, batches):
    """Assert that the score of each batch, and that of all batches, are equal."""
    for preds, target in batches:
        assert_allclose(metric(preds, target), peer(preds, target), atol=FLOAT32_TOLERANCE)
    assert_allclose(metric.compute(), peer.compute(), atol=FLOAT32_TOLERANCE)


@settings(max_examples=5 * settings().max_examples)
@given(averages, batch_sizes, label_counts, ignore_indices, st.sampled_from([0.2, 0.5, 0.9]), seeds)
def test_multilabel_score_equals_torchmetrics(
    average, sizes, n_labels, ignore_index, threshold, seed
):
    """No probability equals the threshold: there we predict the label, unlike torchmetrics."""
    rng = np.random.default_rng(seed)
    options = {"average": average, "threshold": threshold, "ignore_index": ignore_index}
    batches = []
    for size in sizes:
        target = mask_targets(rng.integers(2, size=(size, n_labels)), ignore_index, rng)
        batches.append((torch.tensor(rng.random((size, n_labels))), target))

    metric = SemanticF1(num_labels=n_labels, **options)
    assert_metrics_agree(metric, MultilabelF1Score(n_labels, **options), batches)


@settings(max_examples=5 * settings().max_examples)
@given(averages, batch_sizes, label_counts, ignore_indices, st.booleans(), seeds)
def test_multiclass_score_equals_torchmetrics(
    average, sizes, n_classes, ignore_index, is_argmax, seed
):
    rng = np.random.default_rng(seed)
    options = {"average": average, "ignore_index": ignore_index}
    batches = []
    for size in sizes:
        logits = torch.tensor(rng.normal(size=(size, n_classes)))
        target = mask_targets(rng.integers(n_classes, size=size), ignore_index, rng)
        batches.append((logits.argmax(dim=1) if is_argmax else logits, target))

    metric = SemanticF1(num_labels=n_classes, top_k=None if is_argmax else 1, **options)
    assert_metrics_agree(metric, MulticlassF1Score(n_classes, **options), batches)


def test_score_equal_to_threshold_is_predicted():
    metric = SemanticF1(num_labels=2, average="micro", threshold=0.5)
    assert metric(torch.tensor([[0.5, 0.1]]), torch.tensor([[1, 0]])) == 1
