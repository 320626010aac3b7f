"""Scores and similarity matrices on public data sets equal their reference values."""

import json
import subprocess
import sys
from pathlib import Path

import dask
import dask.dataframe as dd
import pandas as pd
import polars as pl
import pytest

import semantic_f1_score as sf
from assertions import assert_allclose
from scoring_problem import AVERAGES

EXAMPLES_DIRECTORY = Path(__file__).parents[1] / "docs" / "examples"
# The reference matrices are rounded to six decimals.
MATRIX_TOLERANCE = 5.1e-7


@pytest.fixture(scope="module")
def goemotions_directory(data_directory):
    return data_directory / "goemotions"


@pytest.fixture(scope="module")
def labels(goemotions_directory):
    return (goemotions_directory / "labels.txt").read_text().split()


@pytest.fixture(scope="module")
def reference_scores(goemotions_directory):
    """Return the expected F1, indexed by system, then matrix name, then average."""
    return json.loads((goemotions_directory / "expected_f1.json").read_text())


@pytest.fixture(scope="module")
def predictions(goemotions_directory, labels):
    """Return the samples of three systems, with the columns "gold", "predicted" and "system"."""
    llama_samples = pl.read_ndjson(goemotions_directory / "llama_test.jsonl")
    frames = [llama_samples.select("gold", "predicted", system=pl.lit("llama_test"))]
    labels_above_threshold = pl.concat_list(
        pl.when(pl.col(label) >= 0.25).then(pl.lit(label)) for label in labels
    ).list.drop_nulls()
    for system in ["word_logreg_test", "char_sgd_test"]:
        scores = pl.read_parquet(goemotions_directory / f"{system}.parquet")
        frames.append(
            scores.select("gold", predicted=labels_above_threshold, system=pl.lit(system))
        )
    return pl.concat(frames)


@pytest.mark.parametrize("average", AVERAGES)
@pytest.mark.parametrize("matrix_name", ["identity", "ekman", "correlation"])
def test_goemotions_f1_equals_reference_in_every_frontend(
    goemotions_directory, labels, predictions, reference_scores, matrix_name, average
):
    expected = {system: scores[matrix_name][average] for system, scores in reference_scores.items()}
    if matrix_name == "identity":
        similarity = sf.similarity.identity(labels)
    else:
        similarity = pl.read_csv(goemotions_directory / f"similarity_{matrix_name}.csv")
    arguments = ("gold", "predicted", similarity)
    pandas_frame = predictions.to_pandas()

    function_scores = {
        system: sf.semantic_f1_score(group["gold"], group["predicted"], similarity, average=average)
        for system, group in pandas_frame.groupby("system")
    }
    polars_scores = predictions.group_by("system").agg(sf.polars.score(*arguments, average))
    pandas_scores = sf.pandas.score(pandas_frame, *arguments, "system", average)
    with dask.config.set(scheduler="synchronous"):
        dask_frame = dd.from_pandas(pandas_frame, npartitions=4)
        dask_scores = sf.dask.score(dask_frame, *arguments, "system", average)

    approx_expected = pytest.approx(expected, rel=0, abs=1e-9)
    assert function_scores == approx_expected
    assert dict(polars_scores.rows()) == approx_expected
    assert pandas_scores.to_dict() == approx_expected
    assert dask_scores.to_dict() == approx_expected


def test_llama_hard_f1_equals_published_scores(predictions):
    samples = predictions.filter(system="llama_test")

    scores = [
        sf.semantic_f1_score(samples["gold"], samples["predicted"], average=average)
        for average in ["micro", "macro", "weighted"]
    ]

    assert_allclose(scores, [0.2329, 0.2133, 0.2924], atol=5e-5)


def test_groups_reproduces_ekman_matrix(goemotions_directory, labels):
    mapping = json.loads((goemotions_directory / "ekman_mapping.json").read_text())

    similarity = sf.similarity.groups(mapping, labels=labels)

    expected = pd.read_csv(goemotions_directory / "similarity_ekman.csv", index_col=0)
    assert_allclose(similarity.to_pandas(), expected, atol=MATRIX_TOLERANCE)


def test_correlation_reproduces_goemotions_matrix(goemotions_directory, labels):
    train_frame = pd.read_csv(goemotions_directory / "train_labels.tsv", sep="\t")
    y_train = sf.from_text(train_frame["labels"])

    similarity = sf.similarity.correlation(y_train, labels=labels, scale="shift")

    expected = pd.read_csv(goemotions_directory / "similarity_correlation.csv", index_col=0)
    assert_allclose(similarity.to_pandas(), expected, atol=MATRIX_TOLERANCE)


def test_report_notes_score_below_all_labels_baseline(goemotions_directory, predictions):
    """The shifted correlation matrix gives so much partial credit that a baseline scores higher."""
    samples = predictions.filter(system="char_sgd_test")
    similarity = pd.read_csv(goemotions_directory / "similarity_correlation.csv")

    report = sf.evaluate(samples["gold"], samples["predicted"], similarity).report()

    assert "all_f1 (macro)" in report.notes[-1]
    macro_scores = report.to_dict()["averages"]["macro"]
    assert_allclose([macro_scores["f1"], macro_scores["all_f1"]], [0.627, 0.665], atol=5e-4)
    assert_allclose(macro_scores["shuffled_f1"], 0.416, atol=0.03)


def test_audioset_hierarchy_similarity_decreases_with_distance(data_directory):
    nodes = json.loads((data_directory / "audioset" / "ontology.json").read_text())
    classes = pl.read_csv(data_directory / "audioset" / "class_labels_indices.csv")
    edges = [(node["id"], child_id) for node in nodes for child_id in node["child_ids"]]
    id_by_name = dict(classes.select("display_name", "mid").rows())

    similarity = sf.similarity.hierarchy(edges, labels=classes["mid"])

    # The constructor validates the dense matrix.
    assert sf.Similarity(similarity.to_numpy()).to_numpy().shape == (527, 527)
    assert sf.similarity.diagnose(similarity).indistinguishable == []
    to_bark = {
        name: similarity[id_by_name["Bark"], id_by_name[name]] for name in ["Howl", "Meow", "Piano"]
    }
    assert to_bark["Howl"] > to_bark["Meow"] > to_bark["Piano"]
    assert to_bark["Piano"] == 0


def test_physionet_matrix_is_identical_from_pandas_and_polars(data_directory):
    path = data_directory / "physionet2021" / "weights.csv"

    similarity = sf.Similarity(pd.read_csv(path))

    for frame in [pd.read_csv(path, index_col=0), pl.read_csv(path)]:
        other = sf.Similarity(frame)
        assert other.labels == similarity.labels
        assert other.fingerprint == similarity.fingerprint
    assert len(similarity.labels) == 26
    # With one label in each input, F1 equals the matrix entry of the pair.
    assert_allclose(sf.semantic_f1_score([164889003], ["733534002|164909002"], similarity), 0.475)


def test_goemotions_example_prints_reference_scores(goemotions_directory, reference_scores):
    output = subprocess.check_output(
        [sys.executable, EXAMPLES_DIRECTORY / "goemotions.py", goemotions_directory], text=True
    )

    printed_scores = {}
    for line in output.splitlines():
        system, matrix_name, *cells = line.split()
        printed_scores[system, matrix_name] = cells
    for system, scores_by_matrix in reference_scores.items():
        for matrix_name, scores in scores_by_matrix.items():
            expected = [f"{scores[average]:.4f}" for average in AVERAGES]
            assert printed_scores[system, matrix_name] == expected


def test_invented_labels_do_not_enter_macro_or_baselines(data_directory):
    """Llama's free text has hundreds of words outside the 28 labels of GoEmotions."""
    directory = data_directory / "goemotions"
    labels = (directory / "labels.txt").read_text().split()
    groups = json.loads((directory / "ekman_mapping.json").read_text())
    similarity = sf.Similarity(sf.similarity.groups(groups, labels), unknown="unrelated")
    samples = pl.read_ndjson(directory / "llama_test.jsonl")

    averages = (
        sf.evaluate(samples["gold"], samples["free_text"].fill_null([]), similarity)
        .report()
        .to_dict()["averages"]
    )

    assert_allclose(averages["macro"]["f1"], 0.353, atol=5e-4)
    assert_allclose(averages["samples"]["all_f1"], 0.223, atol=5e-4)
