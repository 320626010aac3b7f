"""Sums that are stored as JSON, restored and added in any order equal one call on all samples."""

import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import semantic_f1_score as sf
from assertions import assert_allclose
from properties.strategies import betas, problems_with_options
from scoring_problem import to_named_options


@given(
    case=problems_with_options(min_set_size=1),
    beta=betas,
    n_known_labels=st.sampled_from([0, 1, None]),
    data=st.data(),
)
def test_sum_of_restored_accumulators_equals_one_call(case, beta, n_known_labels, data):
    """The similarity is None, lists one label and accepts others, or lists all labels."""
    problem, options = case
    y_true, y_pred, similarity = problem.arguments
    if n_known_labels == 0:
        similarity = None
    elif n_known_labels == 1:
        similarity = sf.Similarity(
            sf.similarity.subset(similarity, similarity.labels[:1]), unknown="unrelated"
        )
    options = to_named_options(options) | {"beta": beta}
    expected = sf.semantic_precision_recall_fscore_support(y_true, y_pred, similarity, **options)
    average = options.pop("average")
    weights = options.pop("sample_weight")

    accumulators = [sf.Accumulator(similarity, **options) for _ in range(3)]
    for index, (true, pred) in enumerate(zip(y_true, y_pred, strict=True)):
        accumulator = accumulators[data.draw(st.integers(0, 2))]
        accumulator.update([true], [pred], weights and [weights[index]])
    texts = [json.dumps(accumulator.to_dict(), allow_nan=False) for accumulator in accumulators]
    restored = [sf.Accumulator.from_dict(json.loads(text), similarity) for text in texts]
    total = sum(data.draw(st.permutations(restored)))

    actual = total.precision_recall_fscore_support(average)
    assert_allclose(np.array(actual, float), np.array(expected, float))
    assert [accumulator.to_dict() for accumulator in restored] == list(map(json.loads, texts))
