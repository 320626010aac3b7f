"""Scores with pretrained encoders, and equivalence with the `bert-score` package."""

from collections import Counter

import bert_score
import numpy as np
import pytest
import torch
import transformers
from sentence_transformers import SentenceTransformer

import semantic_f1_score as sf
from assertions import assert_allclose
from parametrization import parametrize_named

pytestmark = pytest.mark.filterwarnings("ignore")
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
REFERENCES = ["The cat sat on the mat.", "Prices rose sharply in March.", "It is cold, very cold."]
CANDIDATES = ["A cat was lying on the rug.", "Inflation jumped.", "It is cold, very cold."]


@pytest.fixture(scope="module")
def tokenized_texts():
    """Map each text to its model inputs. The first and last tokens are [CLS] and [SEP]."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(MINILM)
    return {text: tokenizer(text, return_tensors="pt") for text in REFERENCES + CANDIDATES}


@pytest.fixture(scope="module")
def token_embeddings(tokenized_texts):
    """Map each text to its last hidden state, with one row per token."""
    model = transformers.AutoModel.from_pretrained(MINILM).eval()
    with torch.no_grad():
        return {
            text: model(**inputs).last_hidden_state[0] for text, inputs in tokenized_texts.items()
        }


def compute_reference_bertscore(**options):
    """Return the per-sample precision, recall and F1 from `bert-score`, as a 3-row array."""
    return np.array(bert_score.score(CANDIDATES, REFERENCES, MINILM, num_layers=6, **options))


def test_continuous_similarity_reproduces_bertscore(token_embeddings):
    """BERTScore can match to [CLS] and [SEP], but does not average over them."""
    y_true = [token_embeddings[text] for text in REFERENCES]
    y_pred = [token_embeddings[text] for text in CANDIDATES]
    true_without_special = [embeddings[1:-1] for embeddings in y_true]
    pred_without_special = [embeddings[1:-1] for embeddings in y_pred]
    similarity = sf.similarity.continuous(scale="clip")

    precision = sf.evaluate(y_true, pred_without_special, similarity).rows()["precision"]
    recall = sf.semantic_recall_score(true_without_special, y_pred, similarity)

    expected_precision, expected_recall, _ = compute_reference_bertscore()
    assert_allclose(precision, expected_precision, atol=1e-6)
    assert_allclose(recall, expected_recall.mean(), atol=1e-6)


@pytest.mark.parametrize("idf", [False, True])
def test_from_embeddings_with_label_weight_reproduces_bertscore(
    tokenized_texts, token_embeddings, idf
):
    """Each token occurrence is a label, identified by (text, token index)."""
    token_ids = {text: inputs["input_ids"][0].tolist() for text, inputs in tokenized_texts.items()}
    label_embeddings = {
        (text, index): embedding
        for text, embeddings in token_embeddings.items()
        for index, embedding in enumerate(embeddings)
    }
    document_counts = Counter(token_id for text in REFERENCES for token_id in set(token_ids[text]))

    def compute_token_weight(label):
        text, index = label
        if idf:
            document_count = document_counts[token_ids[text][index]]
            return np.log((len(REFERENCES) + 1) / (document_count + 1))
        return 0 < index < len(token_ids[text]) - 1  # False for [CLS] and [SEP].

    def make_token_labels(text):
        return [(text, index) for index in range(len(token_ids[text]))]

    y_true = [make_token_labels(text) for text in REFERENCES]
    y_pred = [make_token_labels(text) for text in CANDIDATES]
    similarity = sf.similarity.from_embeddings(label_embeddings, scale="clip")

    scores = sf.evaluate(y_true, y_pred, similarity, label_weight=compute_token_weight).rows()

    actual = [scores["precision"], scores["recall"], scores["f1"]]
    assert_allclose(actual, compute_reference_bertscore(idf=idf), atol=1e-6)


@parametrize_named(
    ("model_name", "baseline_text"),
    {"MiniLM": (MINILM, "baseline 0.4,"), "E5": ("intfloat/e5-small-v2", "baseline 0.8")},
)
def test_from_encoder_baseline_scores_unrelated_labels_near_zero(model_name, baseline_text):
    y_true = [["neural networks", "time delays"]]
    similarity = sf.similarity.from_encoder(SentenceTransformer(model_name, device="cpu"))
    assert baseline_text in repr(similarity)
    assert sf.semantic_f1_score(y_true, [["banana", "weather", "guitar"]], similarity) < 0.03
    assert sf.semantic_f1_score(y_true, [["neural network", "time delay"]], similarity) > 0.6


@parametrize_named(
    ("true_label", "pred_label"), {"Chinese": ("癌症", "咖啡"), "emoji": ("😀", "😡")}
)
def test_from_encoder_warns_on_identical_embeddings_of_unknown_tokens(true_label, pred_label):
    similarity = sf.similarity.from_encoder(SentenceTransformer(MINILM, device="cpu"))
    with pytest.warns(UserWarning, match="returns the same vector"):
        sf.semantic_f1_score([true_label], [pred_label], similarity)
