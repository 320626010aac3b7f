"""The Dask frontend, on a cluster of two worker processes on the loopback interface."""

import os
import signal

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import semantic_f1_score as sf
import semantic_f1_score.dask as sfd
from assertions import assert_allclose
from parametrization import parametrize_named
from scoring_problem import AVERAGES, LABEL_NAMES

SIMILARITY = sf.similarity.ring(LABEL_NAMES)
N_SAMPLES = 2000
pytestmark = [
    # A cluster leaves unclosed sockets to the garbage collector.
    pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning"),
    pytest.mark.xdist_group("cluster"),
]


@pytest.fixture(scope="module")
def cluster():
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with Client(cluster) as client:
        yield client


@pytest.fixture
def synchronous_scheduler():
    with dask.config.set(scheduler="synchronous"):
        yield


def make_label_lists(rng):
    """Return `N_SAMPLES` random lists of 0 to 3 label names."""
    return [rng.choice(LABEL_NAMES, size).tolist() for size in rng.integers(4, size=N_SAMPLES)]


@pytest.fixture(scope="module")
def frame():
    """Return random samples with a nullable `group` key and 20 blocks of 100 consecutive rows."""
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "true": make_label_lists(rng),
            "pred": make_label_lists(rng),
            "group": rng.choice(["x", "y", None], N_SAMPLES),
            "block": np.arange(N_SAMPLES) // 100,
        }
    )


@pytest.mark.parametrize("average", AVERAGES)
def test_grouped_score_with_empty_partitions_equals_pandas(client, frame, average):
    dask_frame = dd.from_pandas(frame, npartitions=20)
    options = {"by": ["group", "block"], "average": average, "components": True, "zero_division": 0}

    scores = sfd.score(
        dask_frame[dask_frame["block"] % 3 == 1], "true", "pred", SIMILARITY, **options
    )

    expected = sf.pandas.score(
        frame[frame["block"] % 3 == 1], "true", "pred", SIMILARITY, **options
    )
    # The filter keeps 7 blocks, and each has a group with a null key.
    assert scores.reset_index()["group"].isna().sum() == 7
    assert_allclose(scores, expected)


def test_score_recovers_from_killed_worker(client, frame, tmp_path):
    marker_path = tmp_path / "killed"

    def kill_worker_once(partition):
        if partition["block"].iloc[0] == 10 and not marker_path.exists():
            marker_path.touch()
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return partition

    dask_frame = dd.from_pandas(frame, npartitions=20)
    dask_frame = dask_frame.map_partitions(kill_worker_once, meta=dask_frame._meta)

    score = sfd.score(dask_frame, "true", "pred", SIMILARITY, average="macro")

    assert marker_path.exists()
    expected = sf.semantic_f1_score(frame["true"], frame["pred"], SIMILARITY, average="macro")
    assert_allclose(score, expected)
    client.wait_for_workers(2)


def test_score_sends_similarity_to_each_worker_once(client, frame, tmp_path):
    class RecordingEncoder:
        """An encoder whose copies each create a file, named by process ID, on first use."""

        def __call__(self, texts):
            if not hasattr(self, "is_used"):
                self.is_used = True
                (tmp_path / f"{os.getpid()}-{os.urandom(8).hex()}").touch()
            return [[1, len(text)] for text in texts]

    dask_frame = dd.from_pandas(frame, npartitions=20)
    similarity = sf.similarity.from_encoder(RecordingEncoder())

    sfd.score(dask_frame, "true", "pred", similarity, zero_division=0)

    worker_pids = [path.name.split("-")[0] for path in tmp_path.iterdir()]
    assert 0 < len(worker_pids) == len(set(worker_pids))


@pytest.mark.usefixtures("synchronous_scheduler")
@pytest.mark.parametrize("convert_string", [True, False])
@parametrize_named(
    "convert_labels",
    {
        "list": list,
        "array": np.array,
        "list of numpy strings": lambda labels: list(np.array(labels)),
        "set": set,
        "tuple": tuple,
        "ids": lambda labels: [LABEL_NAMES.index(label) for label in labels],
        "one-hot booleans": lambda labels: np.isin(LABEL_NAMES, labels),
        "one-hot floats": lambda labels: np.isin(LABEL_NAMES, labels).astype(float),
        "list of numpy integers": lambda labels: list(np.isin(LABEL_NAMES, labels).astype(int)),
    },
)
def test_score_reads_object_columns_with_and_without_convert_string(
    frame, convert_string, convert_labels
):
    subset = frame[:200]
    converted = subset.assign(pred=subset["pred"].map(convert_labels))

    with dask.config.set({"dataframe.convert-string": convert_string}):
        dask_frame = dd.from_pandas(converted, npartitions=3)
        score = sfd.score(dask_frame, "true", "pred", SIMILARITY, zero_division=0)

    expected = sf.semantic_f1_score(subset["true"], subset["pred"], SIMILARITY, zero_division=0)
    assert_allclose(score, expected)


def test_per_label_from_parquet_equals_pandas(client, frame, tmp_path):
    parquet_path = tmp_path / "samples.parquet"
    frame.to_parquet(parquet_path, row_group_size=300)
    dask_frame = dd.read_parquet(parquet_path, split_row_groups=True)

    assert_allclose(
        sfd.per_label(dask_frame, "true", "pred", SIMILARITY, by="group"),
        sf.pandas.per_label(frame, "true", "pred", SIMILARITY, by="group"),
    )


@pytest.fixture
def dask_frame_with_scores(frame):
    """Return `frame` in two partitions, with an object column of score arrays."""
    return dd.from_pandas(frame.assign(scores=[np.full(12, 0.5)] * len(frame)), npartitions=2)


@pytest.mark.usefixtures("synchronous_scheduler")
def test_score_raises_on_score_arrays_converted_to_strings(dask_frame_with_scores):
    message = r"pred.0.` .* (contains floats|is not one flat list).*convert-string"
    with pytest.raises(ValueError, match=message):
        sfd.score(dask_frame_with_scores, "true", sf.from_scores("scores", 0.5), SIMILARITY)


@pytest.mark.usefixtures("synchronous_scheduler")
def test_score_raises_on_empty_frame(dask_frame_with_scores):
    empty_frame = dask_frame_with_scores[dask_frame_with_scores["block"] < 0]
    with pytest.raises(ValueError, match="0 samples"):
        sfd.score(empty_frame, "true", "pred", SIMILARITY)


@pytest.mark.usefixtures("synchronous_scheduler")
def test_score_raises_on_missing_column(dask_frame_with_scores):
    with pytest.raises(ValueError, match="'missing' is not a column"):
        sfd.score(dask_frame_with_scores, "missing", "pred", SIMILARITY)


def make_single_sample_frame(true_labels, pred_labels):
    """Return a Dask frame with one sample, in the columns "true" and "pred"."""
    frame = pd.DataFrame({"true": [true_labels], "pred": [pred_labels]})
    return dd.from_pandas(frame, npartitions=1)


@pytest.mark.usefixtures("synchronous_scheduler")
@parametrize_named(
    ("true_labels", "pred_labels"),
    {"frozenset": (frozenset("a"), ["a"]), "tuple and set": ((2, 3), {3, 2})},
)
def test_score_parses_flat_collections_converted_to_strings(true_labels, pred_labels):
    dask_frame = make_single_sample_frame(true_labels, pred_labels)
    assert sf.dask.score(dask_frame, "true", "pred") == 1


@pytest.mark.usefixtures("synchronous_scheduler")
@parametrize_named(
    ("true_labels", "pred_labels"),
    {
        "tuple labels": ([(2, 3)], [(3, 2)]),
        "dict": ({"a": 1}, ["a"]),
        "null in list": (["a", None], ["a"]),
    },
)
def test_score_raises_on_unparsable_objects_converted_to_strings(true_labels, pred_labels):
    dask_frame = make_single_sample_frame(true_labels, pred_labels)
    with pytest.raises(ValueError, match="convert-string"):
        sf.dask.score(dask_frame, "true", "pred")


def test_repeated_group_column_equals_pandas():
    frame = pd.DataFrame({"true": [["joy"], ["awe"]], "pred": [["joy"], ["joy"]], "id": [1, 2]})
    arguments = "true", "pred", SIMILARITY, ["id", "id"]

    with dask.config.set(scheduler="synchronous"):
        actual = sfd.score(dd.from_pandas(frame, npartitions=2), *arguments)

    pd.testing.assert_series_equal(actual, sf.pandas.score(frame, *arguments))
