"""`pointwise_semantic_f1_score` returns the score and the matched pairs of one sample."""

import numpy as np
import pytest
from hypothesis import given

import oracle
import semantic_f1_score as sf
from assertions import assert_allclose
from chunking import patch_chunk_sizes
from parametrization import parametrize_named
from properties.strategies import chunk_sizes, problems
from scoring_problem import LABEL_NAMES
from semantic_f1_score.hungarian import extended_hungarian_match, hungarian_score
from toy_labels import ABC_SIMILARITY, a, b, c


def find_best_match_pairs(labels, candidates, matrix):
    """Return the names of each unique label and its best candidate, by `matrix[label]`."""
    if not candidates:
        return []
    pairs = []
    for label in dict.fromkeys(labels):
        best_match = oracle.find_best_match(label, candidates, matrix[label].item)
        pairs.append((LABEL_NAMES[label], LABEL_NAMES[best_match]))
    return pairs


@given(problem=problems(), sizes=chunk_sizes)
def test_pointwise_equals_batch_scores_and_oracle_pairs(problem, sizes):
    y_true, y_pred, similarity = problem.arguments

    with patch_chunk_sizes(sizes):
        result = sf.pointwise_semantic_f1_score(
            y_pred[0], y_true[0], similarity, return_components=True, zero_division=1
        )

    expected_scores = sf.semantic_precision_recall_fscore_support(
        y_true[:1], y_pred[:1], similarity, average="samples", zero_division=1
    )
    assert_allclose([result["precision"], result["recall"], result["f1"]], expected_scores[:3])
    true_indices = problem.y_true[0]
    pred_indices = problem.y_pred[0]
    expected_forward = find_best_match_pairs(pred_indices, true_indices, problem.matrix.T)
    expected_reverse = find_best_match_pairs(true_indices, pred_indices, problem.matrix)
    assert result["forward_pairs"] == expected_forward
    assert result["reverse_pairs"] == expected_reverse


@parametrize_named(
    "prediction",
    {
        "scalar name": "a",
        "duplicate names": ["a", "a"],
        "set": {"a"},
        "array": np.array(["a"]),
        "list of ids": [0],
        "scalar id": 0,
        "one-hot": [1, 0, 0],
        "from_text": sf.from_text("a"),
        "from_scores": sf.from_scores([3, 1, 2], top_k=1),
    },
)
def test_pointwise_input_formats_give_same_result(prediction):
    f1, forward_pairs, reverse_pairs = sf.pointwise_semantic_f1_score(
        prediction, ["b", "a"], ABC_SIMILARITY
    )
    assert f1 == pytest.approx(0.918919)  # Precision is 1 and recall is (0.7 + 1) / 2.
    assert forward_pairs == [("a", "a")]
    assert reverse_pairs == [("b", "a"), ("a", "a")]


@parametrize_named(
    "score_empty_sets",
    {
        "pointwise_semantic_f1_score": lambda **options: (
            sf.pointwise_semantic_f1_score([], [], ABC_SIMILARITY, **options).f1
        ),
        "extended_hungarian_match": lambda **options: extended_hungarian_match(
            [], [], ABC_SIMILARITY, **options
        )[0],
        "hungarian_score": lambda **options: hungarian_score([[]], [[]], ABC_SIMILARITY, **options),
    },
)
def test_zero_division_sets_score_of_two_empty_sets(score_empty_sets):
    """By default the score is 0, with one warning that is attributed to the caller's file."""
    message = "zero_division=1.0 gives the paper"
    with pytest.warns(sf.UndefinedMetricWarning, match=message) as recorded_warnings:
        assert score_empty_sets() == 0
    assert [warning.filename for warning in recorded_warnings] == [__file__]
    assert score_empty_sets(zero_division=1) == 1


@pytest.mark.parametrize("pred_labels", [[], [a], [b, a], {a, c}, (c, b, a)])
def test_pointwise_with_label_names_equals_from_text(pred_labels):
    pred_text = sf.from_text(",".join(pred_labels))
    expected = sf.pointwise_semantic_f1_score(pred_text, [b, c], ABC_SIMILARITY, zero_division=0)

    result = sf.pointwise_semantic_f1_score(pred_labels, [b, c], ABC_SIMILARITY, zero_division=0)

    assert result.f1 == expected.f1
    assert sorted(result.forward_pairs) == sorted(expected.forward_pairs)
    assert result.reverse_pairs == expected.reverse_pairs
