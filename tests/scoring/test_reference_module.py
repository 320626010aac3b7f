"""API compatibility with the reference package. `nox -s reference` compares the scores."""

import pytest

import semantic_f1_score as sf
from assertions import assert_allclose
from semantic_f1_score import semantic_f1 as reference_api
from toy_labels import ABC_SIMILARITY

SIMILARITY_FRAME = ABC_SIMILARITY.to_pandas()
Y_TRUE = [["b"], ["a"], ["a", "b"]]
Y_PRED = [["a"], ["b", "c"], ["c"]]


@pytest.mark.parametrize(
    ("score_function", "average"),
    [
        (reference_api.samples_semantic_f1_score, "samples"),
        (reference_api.semantic_micro_f1_score, "micro"),
        (reference_api.semantic_macro_f1_score, "macro"),
    ],
)
def test_reference_functions_take_y_pred_first(score_function, average):
    precision, recall, f1, _ = sf.semantic_precision_recall_fscore_support(
        Y_TRUE, Y_PRED, SIMILARITY_FRAME, average=average
    )

    score = score_function(Y_PRED, Y_TRUE, correlation_matrix=SIMILARITY_FRAME)
    components = score_function(Y_PRED, Y_TRUE, SIMILARITY_FRAME, return_components=True)

    assert score == f1
    assert components == {"f1": f1, "precision": precision, "recall": recall}


def test_macro_f1_score_without_average_returns_dict_by_label():
    scores = reference_api.semantic_macro_f1_score(Y_PRED, Y_TRUE, SIMILARITY_FRAME, None, None)
    expected = reference_api.semantic_f1_score(Y_TRUE, Y_PRED, SIMILARITY_FRAME, None, None)
    assert list(scores) == ["a", "b", "c"]
    assert_allclose(list(scores.values()), expected)


def test_reference_keyword_arguments_are_accepted():
    """Each score is the similarity of "a" and "b", 0.7."""
    arguments = {"pred_set": ["a"], "true_set": ["b"], "correlation_matrix": SIMILARITY_FRAME}
    assert_allclose(sf.pointwise_semantic_f1_score(**arguments).f1, 0.7)
    assert_allclose(sf.extended_hungarian_match(**arguments)[0], 0.7)
    assert_allclose(sf.hungarian_score(["a"], ["b"], correlation_matrix=SIMILARITY_FRAME), 0.7)
    assert_allclose(sf.semantic_f1_score(["a"], ["b"], correlation_matrix=SIMILARITY_FRAME), 0.7)


def test_f1_score_raises_on_both_correlation_matrix_and_similarity():
    with pytest.raises(TypeError, match="give only one"):
        sf.semantic_f1_score(
            ["a"], ["b"], correlation_matrix=SIMILARITY_FRAME, similarity=SIMILARITY_FRAME
        )
