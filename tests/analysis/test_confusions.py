"""`Evaluation.confusions` and `validate_similarity`."""

import json
from collections import Counter
from itertools import permutations, product

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import confusion_matrix

import semantic_f1_score as sf
from assertions import assert_allclose
from parametrization import parametrize_named
from properties.strategies import problems_with_options
from semantic_f1_core.statistics import mantel
from semantic_f1_core.statistics.confusions import fit_quasi_independence

N_LABELS = 12
FREQUENCIES = {
    "even": np.full(N_LABELS, 1 / N_LABELS),
    "uneven": 0.55 ** np.arange(N_LABELS) / (0.55 ** np.arange(N_LABELS)).sum(),
}


def get_counts(table):
    """Return the count of each (true, predicted) pair of a table of confusions."""
    return dict(
        zip(zip(table["gold"], table["predicted"], strict=True), table["count"], strict=True)
    )


def make_random_similarity(rng):
    """Return a symmetric matrix with a unit diagonal."""
    upper = np.triu(rng.random((N_LABELS, N_LABELS)) ** 3, 1)
    return upper + upper.T + np.eye(N_LABELS)


def simulate_confusions(rng, matrix, frequencies, n_samples=1000):
    """Return `y_true`, and a `y_pred` that favors frequent labels and those close in `matrix`."""
    y_true = rng.choice(N_LABELS, n_samples, p=frequencies)
    log_odds = np.log((0.1 + matrix[y_true]) * frequencies)
    return y_true, (log_odds + rng.gumbel(size=log_odds.shape)).argmax(axis=1)


@given(case=problems_with_options())
def test_confusions_split_the_weight_of_each_sample_over_its_error_pairs(case):
    problem, options = case
    y_true, y_pred, similarity = problem.arguments
    weights = options["sample_weight"] or [1] * len(y_true)
    expected = Counter()
    for true, pred, weight in zip(map(set, y_true), map(set, y_pred), weights, strict=True):
        pairs = list(product(true - pred, pred - true))
        expected.update({pair: weight / len(pairs) for pair in pairs if weight})

    table = sf.evaluate(y_true, y_pred, similarity, sample_weight=weights).confusions()

    assert get_counts(table) == pytest.approx(dict(expected))
    assert_allclose(table["count"], sorted(table["count"], reverse=True))
    assert_allclose(table["similarity"], [similarity[pair] for pair in get_counts(table)])


def test_multiclass_confusions_are_the_off_diagonal_of_the_confusion_matrix():
    y_true, y_pred = np.random.default_rng(0).integers(5, size=(2, 200))
    expected = confusion_matrix(y_true, y_pred)

    counts = get_counts(sf.evaluate(y_true, y_pred).confusions())

    assert counts == {pair: expected[pair] for pair in permutations(range(5), 2)}


def test_confusions_apply_top_and_selected_labels():
    arguments = (list("aaabc"), list("bbbca"))
    assert get_counts(sf.evaluate(*arguments).confusions(top=1)) == {("a", "b"): 3}
    assert set(get_counts(sf.evaluate(*arguments, labels=["c"]).confusions())) == {
        ("b", "c"),
        ("c", "a"),
    }


@given(seed=st.integers(0, 2**16), n_labels=st.integers(3, 8))
def test_expected_table_has_the_observed_margins(seed, n_labels):
    table = np.random.default_rng(seed).random((n_labels, n_labels)) ** 4
    np.fill_diagonal(table, 0)

    expected = np.outer(*fit_quasi_independence(table.sum(axis=1), table.sum(axis=0)))
    np.fill_diagonal(expected, 0)

    assert_allclose(expected.sum(axis=1), table.sum(axis=1), atol=1e-8)
    assert_allclose(expected.sum(axis=0), table.sum(axis=0), atol=1e-8)


@pytest.mark.parametrize("is_sampled", [False, True], ids=["exact", "sampled"])
@parametrize_named("frequencies", FREQUENCIES)
def test_relabeled_matrix_passes_at_the_nominal_rate_and_planted_one_is_found(
    frequencies, is_sampled, monkeypatch
):
    if is_sampled:
        monkeypatch.setattr(mantel, "_MAX_EXACT_CELLS", 0)
        monkeypatch.setattr(mantel, "_SAMPLED_CELLS", 1000)
        monkeypatch.setattr(mantel, "_CELLS_FOR_EXPECTED_MEAN", 1000)
    rng = np.random.default_rng(0)
    relabeled_pvalues = []
    planted_pvalues = []

    for _ in range(20):
        matrix = make_random_similarity(rng)
        inputs = simulate_confusions(rng, matrix, frequencies)
        planted_pvalues.append(sf.validate_similarity(*inputs, matrix, n_resamples=99).pvalue)
        for _ in range(20):
            order = rng.permutation(N_LABELS)
            result = sf.validate_similarity(
                *inputs, matrix[np.ix_(order, order)], n_resamples=39, rng=rng
            )
            relabeled_pvalues.append(result.pvalue)

    assert 0.025 <= np.mean(np.less_equal(relabeled_pvalues, 0.05)) <= 0.08
    assert np.mean(np.less_equal(planted_pvalues, 0.05)) >= 0.9


def test_sampled_expected_similarity_is_close_to_exact_one(monkeypatch):
    rng = np.random.default_rng(0)
    matrix = make_random_similarity(rng)
    inputs = simulate_confusions(rng, matrix, FREQUENCIES["uneven"])
    exact = sf.validate_similarity(*inputs, matrix, n_resamples=9)

    monkeypatch.setattr(mantel, "_MAX_EXACT_CELLS", 0)
    sampled = sf.validate_similarity(*inputs, matrix, n_resamples=9)

    assert sampled.observed == exact.observed
    assert_allclose(sampled.expected, exact.expected, atol=1e-3)
    assert "random sample" in sampled.notes[0]


@parametrize_named(
    ("y_true", "y_pred", "matrix", "note"),
    {
        "perfect": ([0, 1], [0, 1], np.eye(4), "no confusions"),
        "only false positives": ([[0]], [[0, 2]], np.eye(4), "no confusions"),
        "identity": ([0, 1, 2, 3], [1, 0, 3, 2], np.eye(4), "no off-diagonal similarity"),
        "constant": ([0, 1, 2, 3], [1, 0, 3, 2], (1 + np.eye(4)) / 2, "equally well"),
        "one label in every confusion": (
            [0, 0, 3],
            [1, 2, 0],
            sf.similarity.ordinal(range(4)),
            "equally well",
        ),
    },
)
def test_validation_says_when_there_is_nothing_to_test(y_true, y_pred, matrix, note):
    result = sf.validate_similarity(y_true, y_pred, matrix)
    assert note in str(result)
    assert not result.pvalue < 1


def encode_by_position(texts):
    """Return one unit vector per text, whose angle follows its first letter."""
    angles = np.array([ord(text[0]) for text in texts]) / 5
    return np.column_stack([np.cos(angles), np.sin(angles)])


LETTERS = list("abcdefgh")


@parametrize_named(
    "similarity",
    {
        "unrelated": sf.Similarity(sf.similarity.ordinal(LETTERS), unknown="unrelated"),
        "function": sf.similarity.from_function(
            lambda a, b: 1 / (1 + abs(ord(a[0]) - ord(b[0]))), LETTERS
        ),
        "encoder": sf.similarity.from_encoder(encode_by_position, LETTERS, scale="clip"),
    },
)
@pytest.mark.filterwarnings("ignore:.*same vector")
def test_validation_under_open_similarity_equals_that_under_its_matrix(similarity):
    y_true = [[letter] for letter in LETTERS[:-1]]
    y_pred = [[letter] for letter in LETTERS[1:]]
    expected = sf.validate_similarity(y_true, y_pred, similarity.to_pandas())

    result = sf.validate_similarity([*y_true, ["a"]], [*y_pred, ["a", "and more"]], similarity)

    assert_allclose(
        [result.observed, result.expected], [expected.observed, expected.expected], atol=1e-6
    )
    assert result.pvalue < 0.05


def test_validation_raises_without_listed_labels():
    with pytest.raises(ValueError, match="no fixed list of labels"):
        sf.validate_similarity(["a"], ["b"], sf.similarity.from_function(lambda a, b: 0.5))


def test_confusions_and_validation_stay_sparse_on_large_taxonomy():
    similarity = sf.similarity.hierarchy([(node // 10, node) for node in range(1, 100_000)])
    rng = np.random.default_rng(0)
    y_true = rng.integers(10_000, 100_000, size=3000)
    siblings = y_true // 10 * 10 + rng.integers(10, size=len(y_true))

    result = sf.validate_similarity(y_true, siblings, similarity, n_resamples=19)

    assert result.pvalue == 0.05
    assert result.observed > 0.8 > 0.4 > result.expected
    assert (
        sum(sf.evaluate(y_true, siblings, similarity).confusions()["count"]) == result.n_confusions
    )


@pytest.fixture
def ekman_similarity(data_directory):
    directory = data_directory / "goemotions"
    groups = json.loads((directory / "ekman_mapping.json").read_text())
    return sf.similarity.groups(groups, (directory / "labels.txt").read_text().split())


def test_ekman_groups_describe_confusions_on_goemotions(data_directory, ekman_similarity):
    model = pl.read_parquet(data_directory / "goemotions/char_sgd_test.parquet")
    y_pred = sf.from_scores(model[list(ekman_similarity.labels)], 0.25)
    llama = pl.read_ndjson(data_directory / "goemotions/llama_test.jsonl")

    table = sf.evaluate(model["gold"], y_pred, ekman_similarity).confusions(top=1)
    results = [
        sf.validate_similarity(model["gold"], y_pred, ekman_similarity),
        sf.validate_similarity(llama["gold"], llama["predicted"], ekman_similarity),
    ]

    assert get_counts(table) == pytest.approx({("approval", "neutral"): 121.583}, abs=1e-3)
    actual = [[result.observed, result.expected, result.pvalue] for result in results]
    assert_allclose(actual, [[0.076087, 0.044677, 0.001], [0.076690, 0.040345, 0.001]], atol=1e-6)


def test_plutchik_wheel_does_not_describe_disagreements_on_brighter(data_directory):
    similarity = sf.similarity.plutchik(["anger", "disgust", "fear", "joy", "sadness", "surprise"])
    ratings = pl.read_csv(data_directory / "brighter/ratings_ron.csv")
    pairs = ratings.join(ratings, on="item").filter(
        pl.col("annotator") != pl.col("annotator_right")
    )

    result = sf.validate_similarity(
        sf.from_text(pairs["labels"]), sf.from_text(pairs["labels_right"]), similarity
    )

    assert_allclose([result.observed, result.expected], [0.267954, 0.267065], atol=1e-6)
    assert_allclose(result.pvalue, 0.49, atol=0.05)
