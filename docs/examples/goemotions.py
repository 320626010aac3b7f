"""Print hard and semantic F1 for three systems on the GoEmotions test set.

Usage: python docs/examples/goemotions.py GOEMOTIONS_DIRECTORY
"""

import sys
from pathlib import Path

import polars as pl

import semantic_f1_score as sf

AVERAGES = ["samples", "micro", "macro", "weighted"]

data_directory = Path(sys.argv[1])
labels = (data_directory / "labels.txt").read_text().split()
similarities = {"identity": sf.similarity.identity(labels)}  # No partial credit: hard F1.
for matrix_name in ["ekman", "correlation"]:
    matrix = pl.read_csv(data_directory / f"similarity_{matrix_name}.csv")
    similarities[matrix_name] = sf.Similarity(matrix)

llama_samples = pl.read_ndjson(data_directory / "llama_test.jsonl")
systems = {"llama_test": (llama_samples["gold"], llama_samples["predicted"])}
for system_name in ["word_logreg_test", "char_sgd_test"]:
    samples = pl.read_parquet(data_directory / f"{system_name}.parquet")
    y_pred = sf.from_scores(samples[labels], threshold=0.25)
    systems[system_name] = (samples["gold"], y_pred)

print(f"{'system':17} {'matrix':12}", *(f"{average:>8}" for average in AVERAGES))
for system_name, (y_true, y_pred) in systems.items():
    for matrix_name, similarity in similarities.items():
        evaluation = sf.evaluate(y_true, y_pred, similarity)
        cells = [f"{evaluation.score(average):8.4f}" for average in AVERAGES]
        print(f"{system_name:17} {matrix_name:12}", *cells)
