"""Score a Parquet data set that is larger than the total memory of the Dask workers.

Usage: python docs/examples/larger_than_memory.py [FILE_COUNT]
The default of 300 files takes about 2 GB in the temporary directory.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from distributed import Client, LocalCluster

import semantic_f1_score as sf

LABELS = pa.array([f"emotion_{index:02}" for index in range(28)])
DEFAULT_FILE_COUNT = 300
SAMPLES_PER_FILE = 100_000
WORKER_COUNT = 2
WORKER_MEMORY_MB = 600


def generate_label_lists(rng: np.random.Generator) -> pa.ListArray:
    """Return `SAMPLES_PER_FILE` lists of 1 to 3 random labels."""
    lengths = rng.integers(1, 4, SAMPLES_PER_FILE)
    offsets = np.append(0, lengths.cumsum())
    label_indices = rng.integers(len(LABELS), size=offsets[-1])
    return pa.ListArray.from_arrays(offsets, LABELS.take(label_indices))


def score_on_cluster(data_directory: Path, similarity: sf.Similarity) -> float:
    """Compute the macro F1 of the Parquet files in `data_directory` on a local Dask cluster."""
    cluster = LocalCluster(
        dashboard_address="127.0.0.1:0",
        n_workers=WORKER_COUNT,
        threads_per_worker=1,
        memory_limit=f"{WORKER_MEMORY_MB}MB",
    )
    with cluster, Client(cluster):
        # Arrow list columns are read several times faster than object columns.
        frame = dd.read_parquet(data_directory, arrow_to_pandas={"types_mapper": pd.ArrowDtype})
        return sf.dask.score(frame, "gold", "predicted", similarity, average="macro")


def main(data_directory: Path, file_count: int) -> None:
    """Write `file_count` random files and check the Dask score against an `Accumulator`."""
    similarity = sf.similarity.ring(LABELS)
    rng = np.random.default_rng(0)
    accumulator = sf.Accumulator(similarity)
    for index in range(file_count):
        y_true = generate_label_lists(rng)
        y_pred = generate_label_lists(rng)
        table = pa.table({"gold": y_true, "predicted": y_pred})
        path = data_directory / f"{index}.parquet"
        pq.write_table(table, path, use_dictionary=False, compression=None)
        accumulator.update(y_true, y_pred)
    size_mb = sum(path.stat().st_size for path in data_directory.iterdir()) / 1e6
    print(
        f"{accumulator.n_rows:,} rows, {size_mb:,.0f} MB; "
        f"{WORKER_COUNT} workers of {WORKER_MEMORY_MB} MB"
    )

    score = score_on_cluster(data_directory, similarity)
    np.testing.assert_allclose(score, accumulator.score("macro"), rtol=1e-12)
    print(f"macro F1 {score:.9f}, equal to the score on one machine")


if __name__ == "__main__":
    file_count = int(sys.argv[1]) if len(sys.argv) > 1 else DEFAULT_FILE_COUNT
    with TemporaryDirectory() as temporary_directory:
        main(Path(temporary_directory), file_count)
