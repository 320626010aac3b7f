"""`compute_metrics` without a `Trainer`. `nox -s training` tests it with a real one."""

from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.metrics import f1_score

import semantic_f1_score as sf
from assertions import assert_allclose
from parametrization import parametrize_named

ORDINAL_SIMILARITY = sf.similarity.ordinal(["a", "b", "c"])
rng = np.random.default_rng(0)
Y_TRUE = (rng.random((20, 3)) < 0.5).astype(float)
LOGITS = rng.normal(size=(20, 3))
Y_TRUE_BATCHES = np.split(Y_TRUE, [7])
LOGIT_BATCHES = np.split(LOGITS, [7])


def make_eval_prediction(predictions, label_ids):
    """Return a stub of `transformers.EvalPrediction`."""
    return SimpleNamespace(predictions=predictions, label_ids=label_ids)


@parametrize_named(
    ("predictions", "label_ids"),
    {
        "logits": (LOGITS, Y_TRUE),
        "logits with hidden states": ((LOGITS, (np.ones((20, 2, 2)),)), Y_TRUE),
        "batches": (LOGIT_BATCHES, Y_TRUE_BATCHES),
        "batches with hidden states": (
            [(batch, (batch,)) for batch in LOGIT_BATCHES],
            Y_TRUE_BATCHES,
        ),
        "binarized": (LOGITS >= 0, Y_TRUE),
    },
)
def test_compute_metrics_accepts_model_output_formats(predictions, label_ids):
    compute_metrics = sf.compute_metrics(ORDINAL_SIMILARITY, "macro", threshold=0)

    metrics = compute_metrics(make_eval_prediction(predictions, label_ids))

    expected = sf.semantic_precision_recall_fscore_support(
        Y_TRUE, LOGITS >= 0, ORDINAL_SIMILARITY, average="macro"
    )
    assert list(metrics) == ["semantic_precision", "semantic_recall", "semantic_f1"]
    assert_allclose(list(metrics.values()), expected[:3])


def test_compute_metrics_top_1_gives_same_result_for_argmax_and_logits():
    compute_metrics = sf.compute_metrics(ORDINAL_SIMILARITY, "macro", top_k=1)
    class_ids = Y_TRUE.argmax(axis=1)

    from_argmax = compute_metrics(make_eval_prediction(LOGITS.argmax(axis=1), class_ids))
    from_logits = compute_metrics(make_eval_prediction(LOGITS, class_ids))

    assert from_argmax == from_logits


@pytest.mark.parametrize("shape", [(20,), (20, 1)])
def test_compute_metrics_with_single_logit_equals_sklearn_binary_f1(shape):
    logits = LOGITS[:, 0].reshape(shape)
    y_true = Y_TRUE[:, 0].reshape(shape)
    compute_metrics = sf.compute_metrics(None, "binary", threshold=0)

    metrics = compute_metrics(make_eval_prediction(logits, y_true))

    assert_allclose(metrics["semantic_f1"], f1_score(y_true, logits >= 0))


@pytest.mark.parametrize("shape", [(20,), (20, 1)])
def test_compute_metrics_raises_on_top_k_with_single_logit(shape):
    eval_prediction = make_eval_prediction(LOGITS[:, 0].reshape(shape), Y_TRUE[:, 0].reshape(shape))
    with pytest.raises(ValueError, match="one output for two classes"):
        sf.compute_metrics(top_k=1)(eval_prediction)


def test_compute_metrics_raises_on_batch_eval_metrics():
    compute_metrics = sf.compute_metrics(ORDINAL_SIMILARITY, threshold=0)
    with pytest.raises(ValueError, match="batch_eval_metrics"):
        compute_metrics(SimpleNamespace(), compute_result=False)


def test_compute_metrics_raises_without_threshold_or_top_k():
    with pytest.raises(ValueError, match="requires `threshold`"):
        sf.compute_metrics(ORDINAL_SIMILARITY)
