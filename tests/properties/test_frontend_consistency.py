"""Every frontend (polars, pandas, dask, ...) and analysis reports the F1 of `semantic_f1_score`."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import semantic_f1_score as sf
from assertions import assert_allclose
from frontends import ANALYSES, FRONTENDS
from parametrization import parametrize_named
from properties.strategies import problems_with_options
from scoring_problem import AVERAGES, LABEL_NAMES, to_label_names, to_named_options

TAXONOMY = sf.similarity.hierarchy(
    {"root": ["x", "y", "unused"], "x": LABEL_NAMES[:5], "y": LABEL_NAMES[5:]}
)


def make_similarity(similarity_kind, problem):
    """Return the similarity that `similarity_kind` names, or None for "none"."""
    if similarity_kind == "matrix":
        return problem.similarity
    if similarity_kind == "taxonomy":
        return TAXONOMY
    if similarity_kind == "open taxonomy":
        return sf.Similarity(sf.similarity.cutoff(TAXONOMY, 0.4), unknown="unrelated")
    return None


@parametrize_named("frontend", FRONTENDS | ANALYSES)
@settings(max_examples=settings().max_examples * 3 // 4)
@given(
    case=problems_with_options(averages=AVERAGES, matrix_kind="symmetric", min_samples=2),
    similarity_kind=st.sampled_from(["matrix", "taxonomy", "open taxonomy", "none"]),
    is_perfect=st.booleans(),
)
def test_frontends_equal_semantic_f1_score(frontend, case, similarity_kind, is_perfect):
    """For every kind of similarity, each frontend returns the same F1 as the metric function."""
    problem, options = case
    options = to_named_options(options)
    similarity = make_similarity(similarity_kind, problem)
    y_true = to_label_names(problem.y_true)
    y_true[0].insert(0, LABEL_NAMES[0])  # `y_true` has at least one label.
    y_pred = y_true if is_perfect else to_label_names(problem.y_pred)

    actual = frontend(y_true, y_pred, similarity, **options)
    expected = sf.semantic_f1_score(y_true, y_pred, similarity, **options)

    assert_allclose(actual, expected)


@parametrize_named("frontend", FRONTENDS | ANALYSES)
@pytest.mark.parametrize("average", AVERAGES)
def test_frontends_score_perfect_prediction_as_one(frontend, average):
    """A perfect prediction scores 1, even if the taxonomy has labels that never occur."""
    y_true = [LABEL_NAMES[:2], LABEL_NAMES[1:3], LABEL_NAMES[7:8]]
    observed_subset = sf.similarity.subset(TAXONOMY, np.unique(np.concatenate(y_true)))
    options = {"average": average, "sample_weight": None, "zero_division": 0}

    for similarity in (TAXONOMY, None, observed_subset):
        assert_allclose(frontend(y_true, y_true, similarity, **options), 1)
