"""Score an LLM's free text against the true emotions with MiniLM, at several baselines.

Usage: python docs/examples/free_text.py GOEMOTIONS_DIRECTORY
Requires: pip install polars sentence-transformers
"""

import sys
from pathlib import Path

import polars as pl
from sentence_transformers import SentenceTransformer

import semantic_f1_score as sf

OFF_TOPIC_WORDS = [
    "banana",
    "table",
    "Tuesday",
    "engine",
    "copper",
    "invoice",
    "bicycle",
    "river",
    "algebra",
    "carpet",
]

model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
data_directory = Path(sys.argv[1])
labels = (data_directory / "labels.txt").read_text().split()
samples = pl.read_ndjson(data_directory / "llama_test.jsonl")
y_true = samples["gold"]
free_text = samples["free_text"].fill_null([])  # Null if the response contained no list.

hard_f1 = sf.semantic_f1_score(y_true, free_text)
print(f"hard samples F1: {hard_f1:.3f}")
similarity = sf.similarity.from_encoder(model, labels)
semantic_f1 = sf.semantic_f1_score(y_true, free_text, similarity)
print(f"semantic samples F1 at the default baseline: {semantic_f1:.3f}\n")

sample_count = len(y_true)
systems = {
    "Llama": free_text,
    "shuffled": free_text.shuffle(seed=0),
    "all labels": [labels] * sample_count,
    "off topic": [[OFF_TOPIC_WORDS[index % len(OFF_TOPIC_WORDS)]] for index in range(sample_count)],
}
print("baseline", *(f"{name:>10}" for name in systems), "hate~anger", "joy~sadness")
for baseline in [0.0, 0.2, 0.3, 0.4, 0.5, 0.6]:
    similarity = sf.similarity.from_encoder(model, labels, baseline=baseline)
    scores = [sf.semantic_f1_score(y_true, y_pred, similarity) for y_pred in systems.values()]
    pair_similarities = [similarity["hate", "anger"], similarity["joy", "sadness"]]
    print(f"{baseline:8.1f}", *(f"{value:10.3f}" for value in scores + pair_similarities))
