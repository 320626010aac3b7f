"""`from_function` scores like the dense matrix and calls the function once per required pair."""

import pickle
from functools import partial
from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given, settings

import semantic_f1_score as sf
from assertions import assert_allclose, assert_raises
from frontends import ANALYSES, FRONTENDS
from parametrization import parametrize_named
from properties.strategies import problems_with_options
from scoring_problem import AVERAGES, LABEL_NAMES, to_named_options
from semantic_f1_score import semantic_f1_score
from semantic_f1_score import similarity as sim

rng = np.random.default_rng(0)
MATRIX = np.maximum(rng.random((12, 12)), np.eye(12))
DENSE_SIMILARITY = sf.Similarity(MATRIX, LABEL_NAMES, symmetric=False)


def get_matrix_entry(true_label, pred_label):
    """Return the entry of `MATRIX` for a pair of label names."""
    return MATRIX[LABEL_NAMES.index(true_label), LABEL_NAMES.index(pred_label)]


def make_recording_similarity():
    """Return a function similarity of constant 0.25, and the list that records its calls."""
    calls = []

    def record_call(*pair):
        calls.append(pair)
        return 0.25

    return sim.from_function(record_call), calls


def make_random_samples(sample_count, label_count):
    """Return samples of three labels each, drawn with replacement from "l0", "l1", ..."""
    return [
        [f"l{index}" for index in rng.integers(label_count, size=3)] for _ in range(sample_count)
    ]


def collect_cooccurring_pairs(y_true, y_pred):
    """Return the set of (true, predicted) pairs of distinct labels that share a sample."""
    return {
        (true_label, pred_label)
        for true_sample, pred_sample in zip(y_true, y_pred, strict=True)
        for true_label, pred_label in product(true_sample, pred_sample)
        if true_label != pred_label
    }


def count_best_matching_pairs(y_true, y_pred):
    """Count the distinct pairs within samples, except where both labels match exactly."""
    pairs = {
        (true_label, pred_label)
        for true_sample, pred_sample in zip(y_true, y_pred, strict=True)
        for true_label, pred_label in product(true_sample, pred_sample)
        if true_label not in pred_sample or pred_label not in true_sample
    }
    return len(pairs)


def make_updated_accumulator(function, **options):
    """Return an accumulator over `from_function(function)`, updated with one sample."""
    accumulator = sf.Accumulator(sim.from_function(function, **options))
    accumulator.update(["a"], ["b"])
    return accumulator


def return_constant(value, *_):
    """Return `value` for any label pair."""
    return value


def make_encoder_similarity(**options):
    """Return an encoder similarity in which "z" has cosine 0.6 with "a" and 0.8 with "b"."""
    vectors = {"a": [1, 0], "b": [0, 1], "z": [3, 4]}
    return sim.from_encoder(lambda texts: list(map(vectors.get, texts)), scale="clip", **options)


@parametrize_named("frontend", FRONTENDS | ANALYSES)
@settings(max_examples=settings().max_examples // 4)
@given(case=problems_with_options(AVERAGES, min_labels=12, min_set_size=1, min_samples=2))
def test_from_function_scores_match_dense_matrix(frontend, case):
    problem, options = case
    y_true, y_pred, _ = problem.arguments
    options = to_named_options(options)
    similarity = sim.from_function(get_matrix_entry, LABEL_NAMES)

    actual = frontend(y_true, y_pred, similarity, **options)

    assert_allclose(actual, semantic_f1_score(y_true, y_pred, DENSE_SIMILARITY, **options))


@parametrize_named(
    "transform",
    {
        "subset": lambda source: sim.subset(sim.subset(source, LABEL_NAMES[::-1]), LABEL_NAMES[:6]),
        "symmetrize": sim.symmetrize,
        "symmetrize, min": lambda source: sim.symmetrize(source, "min"),
        "rescale and cutoff": lambda source: sim.cutoff(sim.rescale(source, 0.2), 0.5),
        "mix": sim.mix,
        "mix with a matrix": lambda source: sim.mix(sim.ring(LABEL_NAMES[::-1]), source),
        "mix with itself": lambda source: sim.mix(source, sim.cutoff(source, 0.5)),
        "cap": lambda source: sim.cap(source, {"x": LABEL_NAMES[:3]}, 0.1),
        "add_noise": sim.add_noise,
        "permute_rows": sim.permute_rows,
        "subset, unknown labels unrelated": lambda source: sf.Similarity(
            sim.subset(source, LABEL_NAMES[:4]), unknown="unrelated"
        ),
    },
)
def test_transformed_function_matches_transformed_matrix_after_pickling(transform):
    y_true = [LABEL_NAMES[:3], LABEL_NAMES[4:6]]
    y_pred = [LABEL_NAMES[2:5], LABEL_NAMES[:2]]
    transformed = transform(sim.from_function(get_matrix_entry, LABEL_NAMES))

    actual = pickle.loads(pickle.dumps(transformed))
    expected = transform(DENSE_SIMILARITY)

    assert_allclose(actual.to_numpy(), expected.to_numpy())
    assert_allclose(
        semantic_f1_score(y_true, y_pred, actual), semantic_f1_score(y_true, y_pred, expected)
    )


def test_from_function_evaluates_each_cooccurring_pair_once():
    """A similarity and its transforms share one cache across analyses."""
    source, calls = make_recording_similarity()
    y_true = make_random_samples(sample_count=300, label_count=100)
    y_pred = make_random_samples(sample_count=300, label_count=100)
    labels = [f"l{index}" for index in range(100)]

    for similarity in sim.cutoff(source, 0.1), source, sim.subset(source, labels):
        assert similarity.fingerprint in repr(similarity)
        sf.evaluate(y_true, y_pred, similarity).near_misses()
        semantic_f1_score(y_true, y_pred, similarity, matching="one-to-one")
        sf.sensitivity(y_true, {"a": y_pred}, similarity, n_draws=1)

    assert sorted(calls) == sorted(collect_cooccurring_pairs(y_true, y_pred))


def test_batched_function_receives_full_batches_and_prints_progress(capsys):
    y_true = make_random_samples(sample_count=300, label_count=100)
    y_pred = make_random_samples(sample_count=300, label_count=100)
    batch_sizes = []

    def score_batch(true_labels, pred_labels):
        batch_sizes.append(len(true_labels))
        return np.full(len(pred_labels), 0.25, np.float32)

    batched = sim.from_function(score_batch, batched=True, batch_size=500, progress=True)
    unbatched, _ = make_recording_similarity()

    actual = semantic_f1_score(y_true, y_pred, batched)

    assert actual == semantic_f1_score(y_true, y_pred, unbatched)
    last_batch_size = count_best_matching_pairs(y_true, y_pred) % 500
    assert batch_sizes == [500] * (len(batch_sizes) - 1) + [last_batch_size]
    assert "calls" in capsys.readouterr().err


def test_from_function_keeps_cached_values_after_exception():
    calls = []

    def raise_on_seventh_call(*pair):
        calls.append(pair)
        if len(calls) == 7:
            raise ZeroDivisionError
        return 0.5

    similarity = sim.from_function(raise_on_seventh_call)
    y_true = make_random_samples(sample_count=9, label_count=50)
    y_pred = make_random_samples(sample_count=9, label_count=50)

    with pytest.raises(ZeroDivisionError):
        semantic_f1_score(y_true, y_pred, similarity)
    semantic_f1_score(y_true, y_pred, similarity)

    # Only the call that raised is repeated.
    assert len(calls) == count_best_matching_pairs(y_true, y_pred) + 1


@parametrize_named(
    "value", {"above 1": 85, "negative": -0.2, "NaN": np.nan, "None": None, "string": "0.5"}
)
@pytest.mark.parametrize("batched", [False, True])
def test_from_function_raises_on_invalid_return_value(value, batched):
    return_value = [value] if batched else value
    similarity = sim.from_function(lambda *_: return_value, batched=batched)
    with assert_raises(r"f\('a', 'b'\)` is .*, but a similarity"):
        semantic_f1_score(["a"], ["b"], similarity)


def test_from_function_accepts_tuple_labels_and_preserves_case():
    def compare_last_items(true_label, pred_label):
        return 0.5 if true_label[-1] == pred_label[-1] else 0.0

    similarity = sim.from_function(compare_last_items)

    assert semantic_f1_score([[(0, 3, "PER")]], [[(0, 2, "PER")]], similarity) == 0.5
    assert semantic_f1_score(["Us"], ["us"], similarity) == 0.5


def test_accumulator_merge_accepts_same_function_object():
    function = partial(return_constant, 0.2)
    merged = make_updated_accumulator(function).merge(make_updated_accumulator(function))
    assert_allclose(merged.score(), 0.2)


def test_accumulator_merge_accepts_distinct_functions_with_same_name():
    first = make_updated_accumulator(partial(return_constant, 0.2), name="low")
    second = make_updated_accumulator(partial(return_constant, 0.2), name="low")
    assert_allclose(first.merge(second).score(), 0.2)


def test_accumulator_merge_raises_on_distinct_unnamed_functions():
    for first, second in (
        (partial(return_constant, 0.2), partial(return_constant, 0.7)),
        (lambda *_: 0.2, lambda *_: 0.7),
    ):
        with assert_raises("name="):
            make_updated_accumulator(first).merge(make_updated_accumulator(second))


def test_from_function_accepts_float_tuple_labels():
    similarity = sim.from_function(lambda true_span, pred_span: pred_span[1] / true_span[1])
    assert semantic_f1_score([[(0.0, 2.0)]], [[(0.0, 1.5)]], similarity) == 0.75


def test_unwrapped_function_or_model_raises_and_suggests_wrapper():
    class Model:
        encode = None

    for invalid_similarity in get_matrix_entry, Model():
        with assert_raises("from_function.*from_encoder"):
            semantic_f1_score(["a"], ["b"], invalid_similarity)


def test_from_function_raises_when_function_raises_stop_iteration():
    """`StopIteration` must not silently truncate the list of values."""

    def stop_unless_label_is_a(true_label, _):
        if true_label != "a":
            raise StopIteration
        return 0.9

    similarity = sim.from_function(stop_unless_label_is_a)
    with assert_raises("raised StopIteration"):
        semantic_f1_score(["a", "b", "c"], ["x", "y", "z"], similarity)


def test_from_encoder_accepts_function_similarity_as_matrix():
    function_similarity, _ = make_recording_similarity()

    similarity = make_encoder_similarity(matrix=sim.subset(function_similarity, ["a", "b"]))

    assert similarity["a", "b"] == 0.25
    assert similarity["a", "z"] == 0.6


def test_mix_combines_function_and_encoder_in_either_order():
    function_similarity, _ = make_recording_similarity()
    encoder_similarity = make_encoder_similarity(labels=["a", "b"])

    for first, second in permutations([function_similarity, encoder_similarity]):
        precision = sf.semantic_precision_score(
            ["a"], ["z"], sim.mix(first, second), average=None, zero_division=0
        )
        # "z" is attributed to its nearest class "b", with credit (0.25 + 0.6) / 2 from "a".
        assert_allclose(precision, [0, 0.425])
