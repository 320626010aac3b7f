"""`from_encoder` encodes arbitrary texts and caches their vectors."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import semantic_f1_score as sf
from assertions import assert_allclose, assert_raises
from parametrization import parametrize_named
from scoring_problem import LABEL_NAMES
from semantic_f1_score import similarity as sim

VECTORS = np.random.default_rng(0).normal(0.5, 1, (len(LABEL_NAMES), 4)).astype(np.float32)


def encode_label_names(texts):
    """Return the row of `VECTORS` for each label name in `texts`."""
    return VECTORS[[LABEL_NAMES.index(text) for text in texts]]


def test_from_encoder_encodes_each_text_once_in_batches_across_threads():
    batches = []
    samples = [LABEL_NAMES[start : start + 7] for start in range(8)]

    def record_and_encode(texts):
        batches.append(texts)
        return encode_label_names(texts)

    def score_slice(start, similarity):
        return sf.semantic_f1_score(samples[start:], samples[::-1][start:], similarity)

    similarity = sim.from_encoder(record_and_encode, batch_size=5, baseline=0.4)
    with ThreadPoolExecutor(8) as pool:
        scores = list(pool.map(lambda start: score_slice(start, similarity), range(8)))

    assert sorted(text for batch in batches for text in batch) == sorted(LABEL_NAMES)
    assert max(map(len, batches)) == 5
    expected = [score_slice(start, sim.subset(similarity, LABEL_NAMES)) for start in range(8)]
    assert_allclose(scores, expected)


def test_from_encoder_without_labels_scores_only_texts_in_current_input():
    similarity = pickle.loads(pickle.dumps(sim.from_encoder(encode_label_names)))
    sf.semantic_f1_score(LABEL_NAMES, LABEL_NAMES, similarity)  # Caches all 12 texts.

    scores = sf.semantic_f1_score([["joy"], ["awe"]], [["joy"], ["calm"]], similarity, average=None)

    assert len(scores) == 3
    assert scores[2] == 1  # "joy" sorts after "awe" and "calm".


def test_accumulator_merge_raises_on_different_encoders_with_same_name():
    first = sf.Accumulator(sim.from_encoder(encode_label_names, name="same"))
    second = sf.Accumulator(sim.from_encoder(lambda texts: -encode_label_names(texts), name="same"))
    first.update(["joy"], ["awe"])
    second.update(["joy"], ["awe"])

    with pytest.raises(ValueError, match="different vectors"):
        first.merge(second)


def test_from_encoder_scores_free_text_against_onehot_frame():
    y_true = pd.DataFrame({"joy": [1], "awe": [0]})
    cosine = 1 - cdist(VECTORS, VECTORS, "cosine")[0, 6]  # Between "joy" and "calm".
    expected = np.clip((cosine - 0.4) / 0.6, 0, 1)  # The default baseline is 0.4.

    score = sf.semantic_f1_score(y_true, [["calm"]], sim.from_encoder(encode_label_names))

    assert_allclose(score, expected)


@parametrize_named(
    ("invalid_call", "message"),
    {
        "zero vector": (
            lambda: sim.from_encoder(lambda texts: [[0, 0]] * len(texts))["a", "b"],
            "of 'a' has a vector of all zeros",
        ),
        "too few vectors": (
            lambda: sim.from_encoder(lambda texts: [[1, 0]])["a", "b"],
            "one vector per text",
        ),
        "dimension mismatch between batches": (
            lambda: sim.from_encoder(lambda texts: [[1] * len(texts[0])], batch_size=1)["a", "bb"],
            "same dimensions",
        ),
        "non-string labels": (lambda: sim.from_encoder(encode_label_names)[1, 2], "takes strings"),
    },
)
def test_from_encoder_raises_on_invalid_vectors_or_labels(invalid_call, message):
    with assert_raises(message):
        invalid_call()
