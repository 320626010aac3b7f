"""`Accumulator` gives the same scores over batches as one call over all samples."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import semantic_f1_score as sf
from assertions import assert_allclose
from input_formats import INPUT_FORMATS, POSITIONAL_FORMATS, REORDERED_FORMATS
from parametrization import parametrize_named
from properties.strategies import problems_with_options
from scoring_problem import AVERAGES, to_named_options
from toy_labels import PERMUTED_ONEHOT, a

ORDINAL_SIMILARITY = sf.similarity.ordinal(["a", "b", "c"])


def make_updated_accumulator(y_true, y_pred, similarity=ORDINAL_SIMILARITY, **options):
    """Return a new `Accumulator` that has been updated with one batch."""
    accumulator = sf.Accumulator(similarity, **options)
    accumulator.update(y_true, y_pred)
    return accumulator


@st.composite
def compatible_format_lists(draw):
    """Draw 9 input format names, without mixing reordered and positional formats."""
    excluded_formats = draw(st.sampled_from([REORDERED_FORMATS, POSITIONAL_FORMATS]))
    format_names = sorted(INPUT_FORMATS.keys() - excluded_formats)
    return draw(st.lists(st.sampled_from(format_names), min_size=9, max_size=9))


@given(
    case=problems_with_options(["micro", "macro", "weighted", None], min_labels=2),
    format_names=compatible_format_lists(),
)
def test_accumulator_with_mixed_input_formats_equals_single_call(case, format_names):
    """Each sample is a batch in its own format, followed by a pickle round trip."""
    problem, options = case
    options = to_named_options(options)
    sample_weight = options.pop("sample_weight")
    accumulator = sf.Accumulator(problem.similarity)

    for index, format_name in enumerate(format_names[: len(problem.y_true)]):
        convert = INPUT_FORMATS[format_name]
        y_true = convert([problem.y_true[index]], problem.label_names)
        y_pred = convert([problem.y_pred[index]], problem.label_names)
        batch_weight = None if sample_weight is None else [sample_weight[index]]
        accumulator.update(y_true, y_pred, batch_weight)
        accumulator = pickle.loads(pickle.dumps(accumulator))

    actual = accumulator.precision_recall_fscore_support(beta=3, **options)
    expected = sf.semantic_precision_recall_fscore_support(
        *problem.arguments, beta=3, sample_weight=sample_weight, **options
    )
    assert_allclose(actual[:3], expected[:3])
    expected_fstar = sf.semantic_fstar_score(
        *problem.arguments, sample_weight=sample_weight, **options
    )
    assert_allclose(accumulator.score(metric="fstar", **options), expected_fstar)


@parametrize_named(
    "similarity",
    {
        "no similarity": None,
        "unknown labels allowed": sf.Similarity(ORDINAL_SIMILARITY, unknown="unrelated"),
    },
)
def test_failed_update_leaves_state_unchanged(similarity):
    accumulator = make_updated_accumulator([["a"]], [["b"]], similarity, zero_division=0)
    initial_state = pickle.dumps(accumulator)
    samples_with_trailing_null = [["new"]] * 70_000 + [None]
    invalid_batches = [
        (samples_with_trailing_null, samples_with_trailing_null),
        ([["a"]], [["a"]], [-1]),  # Negative sample weight.
        (np.eye(4), np.eye(4)),  # Wrong column count.
    ]

    for batch in invalid_batches:
        with pytest.raises(ValueError, match=r"null|weight|columns"):
            accumulator.update(*batch)

    assert pickle.dumps(accumulator) == initial_state
    assert accumulator.n_rows == 1


def test_accumulator_memory_does_not_grow_with_sample_count():
    accumulator = sf.Accumulator(ORDINAL_SIMILARITY)
    pickle_sizes = []
    for _ in range(2):
        for _ in range(300):
            accumulator.update(["a", "b"] * 20, ["b", "c"] * 20)
        running_totals = accumulator._running
        assert len(running_totals.parts) + len(running_totals.queue) < 200
        pickle_sizes.append(len(pickle.dumps(accumulator)))
    assert pickle_sizes[0] == pickle_sizes[1]


def test_merge_aligns_vocabularies_with_different_label_order():
    first = make_updated_accumulator(["x", "y"], ["x", "x"], similarity=None)
    second = make_updated_accumulator(["z", "y"], ["y", "y"], similarity=None)

    merged = first.merge(second).merge(sf.Accumulator())

    assert merged is first
    for average in [*AVERAGES, None]:
        expected = sf.semantic_f1_score(list("xyzy"), list("xxyy"), average=average)
        assert_allclose(first.score(average), expected)
    assert first.n_rows == 4
    assert second.n_rows == 2


def test_merge_raises_on_different_similarity():
    accumulator = make_updated_accumulator(["a"], ["b"])
    identity = sf.similarity.identity(ORDINAL_SIMILARITY.labels)
    with pytest.raises(ValueError, match="different similarity matrices"):
        accumulator.merge(sf.Accumulator(identity))


def test_merge_raises_on_different_beta():
    accumulator = make_updated_accumulator(["a"], ["b"])
    with pytest.raises(ValueError, match="different `beta`"):
        accumulator.merge(sf.Accumulator(ORDINAL_SIMILARITY, beta=2))


def test_samples_score_raises_on_beta_override():
    accumulator = make_updated_accumulator(["a"], ["b"])
    with pytest.raises(ValueError, match="are fixed at construction"):
        accumulator.score(beta=2)


def test_score_raises_after_reset_and_empty_batch():
    accumulator = make_updated_accumulator(["a"], ["b"])
    accumulator.reset()
    accumulator.update([], [])
    with pytest.raises(ValueError, match="no samples yet"):
        accumulator.score()


def test_update_is_thread_safe():
    accumulator = sf.Accumulator()
    labels = [str(index) for index in range(500)]

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: accumulator.update(labels, labels), range(400)))

    *_, support = accumulator.precision_recall_fscore_support(None)
    assert support.sum() == 400 * 500
    assert accumulator.n_rows == 400 * 500


def test_score_with_unseen_label_does_not_extend_vocabulary():
    accumulator = sf.Accumulator(zero_division=0)
    accumulator.update([a], [a])
    evaluation = sf.evaluate([a], [a], zero_division=0)

    assert accumulator.score("macro", labels=["zzz"]) == 0
    assert evaluation.score("macro", labels=["zzz"]) == 0

    accumulator.update(PERMUTED_ONEHOT, PERMUTED_ONEHOT)
    assert accumulator.score(None).tolist() == [1, 1, 1]
    assert evaluation.report().labels["label"] == [a]
