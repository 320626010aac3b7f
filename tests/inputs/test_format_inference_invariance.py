"""Format inference does not depend on sample order, chunk size or batch boundaries."""

import numpy as np
import pandas as pd
import polars as pl
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import semantic_f1_score as sf
from assertions import assert_allclose, ignore_warnings
from chunking import patch_chunk_sizes
from properties.strategies import chunk_sizes

ORDINAL_SIMILARITY = sf.similarity.ordinal(["a", "b", "c"])
similarities = st.sampled_from(
    [
        None,
        ORDINAL_SIMILARITY,
        sf.Similarity(ORDINAL_SIMILARITY, unknown="unrelated"),
        np.eye(2),
        np.eye(5),
    ]
)
# Values that are valid in more than one input format.
AMBIGUOUS_VALUE_POOLS = [
    [0, 1],
    [0, 1, 2],
    [0, 1, -1],
    ["0", "1"],
    ["a", "0", "7"],
    ["a", "b", "a,b", "B"],
    [7, 8],
    ["7", "8"],
]
MANY_EXAMPLES = settings(max_examples=settings().max_examples * 15)


@st.composite
def ambiguous_inputs(draw, sample_count):
    """Generate one input of scalars, fixed-length lists or variable-length lists."""
    values = st.sampled_from(draw(st.sampled_from(AMBIGUOUS_VALUE_POOLS)))
    width = draw(st.integers(1, 3))
    sample_strategies = [
        values,
        st.lists(values, min_size=width, max_size=width),
        st.lists(values, max_size=3),
    ]
    samples = draw(st.sampled_from(sample_strategies))
    return draw(st.lists(samples, min_size=sample_count, max_size=sample_count))


@st.composite
def input_pairs(draw):
    """Generate `(y_true, y_pred)` of equal length and independent formats."""
    sample_count = draw(st.integers(1, 6))
    return draw(ambiguous_inputs(sample_count)), draw(ambiguous_inputs(sample_count))


def try_score(scorer, *args, **options):
    """Call `scorer` with warnings suppressed. Return None if it raises ValueError."""
    try:
        with ignore_warnings():
            return scorer(*args, **options)
    except ValueError:
        return None


def score_with_accumulator(y_true, y_pred, similarity, batch_size):
    """Return the F1 of an `Accumulator` updated with `batch_size` samples at a time."""
    accumulator = sf.Accumulator(similarity)
    for start in range(0, len(y_true), batch_size):
        batch = slice(start, start + batch_size)
        accumulator.update(y_true[batch], y_pred[batch])
    return accumulator.score("samples")


def score_polars_slices(y_true, y_pred, similarity, batch_size):
    """Return the mean pointwise F1, computed on slices of `batch_size` samples."""
    batches = pl.DataFrame({"y_true": y_true, "y_pred": y_pred}).iter_slices(batch_size)
    scores = pl.concat(
        batch.select(sf.polars.pointwise("y_true", "y_pred", similarity)) for batch in batches
    )
    return scores.unnest("scores")["f1"].mean()


def is_binary_list_with_duplicates(sample):
    """Return whether `sample` is a list of zeros and ones in which a value repeats."""
    return isinstance(sample, list) and len(set(sample)) < len(sample) and set(sample) <= {0, 1}


@MANY_EXAMPLES
@given(input_pairs(), similarities, st.randoms(), chunk_sizes)
def test_score_or_error_is_invariant_to_sample_order_and_chunk_size(inputs, similarity, rng, sizes):
    y_true, y_pred = inputs
    permutation = rng.sample(range(len(y_true)), len(y_true))
    shuffled_true = [y_true[index] for index in permutation]
    shuffled_pred = [y_pred[index] for index in permutation]

    expected = try_score(sf.semantic_f1_score, y_true, y_pred, similarity, average=None)
    with patch_chunk_sizes(sizes):
        actual = try_score(
            sf.semantic_f1_score, shuffled_true, shuffled_pred, similarity, average=None
        )

    assert (actual is None) == (expected is None)
    if expected is not None:
        assert_allclose(actual, expected)


@MANY_EXAMPLES
@given(input_pairs(), similarities, st.integers(1, 3))
def test_batched_score_equals_unbatched_score_or_raises(inputs, similarity, batch_size):
    y_true, y_pred = inputs
    if similarity is None:
        # Without a similarity, a batch of only samples such as [0, 1, 1] is parsed as one-hot.
        assume(not any(map(is_binary_list_with_duplicates, y_true + y_pred)))
    frame = pd.DataFrame({"y_true": y_true, "y_pred": y_pred})

    expected = try_score(sf.pandas.score, frame, "y_true", "y_pred", similarity, None, "samples")

    for scorer in [score_with_accumulator, score_polars_slices]:
        actual = try_score(scorer, y_true, y_pred, similarity, batch_size)
        if actual is not None and expected is not None:
            assert_allclose(actual, expected)
