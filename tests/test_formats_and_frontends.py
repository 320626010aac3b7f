"""Every input format and every frontend gives the same score as the oracle."""

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import oracle
import semantic_f1_score as sf
from assertions import assert_allclose
from chunking import patch_chunk_sizes
from frontends import FRONTENDS
from input_formats import INPUT_FORMATS, are_formats_compatible
from parametrization import parametrize_named
from properties.strategies import betas, chunk_sizes, problems_with_options
from scoring_problem import to_named_options


@pytest.mark.parametrize("input_format", INPUT_FORMATS)
@settings(max_examples=settings().max_examples // 2)
@given(
    case=problems_with_options(min_labels=2),
    other_format=st.sampled_from(list(INPUT_FORMATS)),
    sizes=chunk_sizes,
)
def test_input_format_score_equals_oracle(input_format, case, other_format, sizes):
    """Each format is used for `y_true`, then for `y_pred`, paired with a random format."""
    assume(are_formats_compatible([input_format, other_format]))
    problem, options = case
    # Beside columns without names, a reordered list of all labels is ambiguous in an average.
    labels = options["labels"]
    if labels and len(labels) == len(problem.matrix) and options["average"] is not None:
        options = options | {"labels": sorted(labels)}
    named_options = to_named_options(options)
    expected = oracle.compute_score(*problem, **options)

    for true_format, pred_format in [(input_format, other_format), (other_format, input_format)]:
        y_true = INPUT_FORMATS[true_format](problem.y_true, problem.label_names)
        y_pred = INPUT_FORMATS[pred_format](problem.y_pred, problem.label_names)
        with patch_chunk_sizes(sizes):
            actual = sf.semantic_f1_score(y_true, y_pred, problem.similarity, **named_options)
        assert_allclose(actual, expected)


@parametrize_named("frontend", FRONTENDS)
@given(case=problems_with_options(), beta=betas, sizes=chunk_sizes)
def test_frontend_score_equals_oracle(frontend, case, beta, sizes):
    problem, options = case

    with patch_chunk_sizes(sizes):
        actual = frontend(*problem.arguments, beta=beta, **to_named_options(options))

    assert_allclose(actual, oracle.compute_score(*problem, beta, **options))


@parametrize_named("frontend", FRONTENDS)
@given(case=problems_with_options(min_set_size=1), use_similarity=st.booleans())
def test_frontend_equals_fbeta_score_with_unknown_labels(frontend, case, use_similarity):
    """The similarity is either None or covers only the first two labels."""
    problem, options = case
    y_true, y_pred, _ = problem.arguments
    similarity = None
    if use_similarity:
        subset = sf.similarity.subset(problem.similarity, problem.label_names[:2])
        similarity = sf.Similarity(subset, unknown="unrelated")
    options = to_named_options(options) | {"beta": 1}

    actual = frontend(y_true, y_pred, similarity, **options)

    assert_allclose(actual, sf.semantic_fbeta_score(y_true, y_pred, similarity, **options))
