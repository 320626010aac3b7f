"""`label_weight` scales each label's contribution, and ignored labels contribute nothing."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import oracle
import semantic_f1_score as sf
from assertions import assert_allclose
from chunking import patch_chunk_sizes
from frontends import ANALYSES, BATCHED_FRONTENDS, FRONTENDS
from parametrization import parametrize_named
from properties.strategies import (
    ALL_AVERAGES,
    MAX_LABELS,
    MAX_SAMPLES,
    chunk_sizes,
    problems_with_options,
    problems_with_scores,
)
from scoring_problem import AVERAGES, LABEL_NAMES, to_label_names, to_named_options, to_onehot

# One weight per label index.
label_weights = st.lists(
    st.sampled_from([0, 1, 0.25, 7.5]), min_size=MAX_LABELS, max_size=MAX_LABELS
)
# The label indices to ignore in each sample. `crop_mask` restricts them to a problem.
masks = st.lists(
    st.lists(st.integers(0, MAX_LABELS - 1), max_size=5), min_size=MAX_SAMPLES, max_size=MAX_SAMPLES
)


def crop_mask(mask, problem):
    """Drop the samples and labels of `mask` that `problem` does not have."""
    sample_count = len(problem.y_true)
    label_count = len(problem.matrix)
    return [[label for label in sample if label < label_count] for sample in mask[:sample_count]]


def remove_masked_labels(samples, mask):
    """Remove from each sample the labels that `mask` lists for it."""
    return [
        [label for label in sample if label not in ignored_labels]
        for sample, ignored_labels in zip(samples, mask, strict=True)
    ]


@parametrize_named("frontend", FRONTENDS | ANALYSES)
@given(data=st.data(), weights=label_weights, mask=masks)
def test_frontends_equal_oracle_with_label_weights_and_mask(frontend, data, weights, mask):
    """Every frontend and analysis equals the weighted oracle on the labels that are not ignored."""
    # The analyses do not return per-label scores.
    averages = ALL_AVERAGES if frontend in FRONTENDS.values() else AVERAGES
    problem, options = data.draw(problems_with_options(averages=averages, min_samples=2))
    mask = crop_mask(mask, problem)
    unmasked_true = remove_masked_labels(problem.y_true, mask)
    unmasked_pred = remove_masked_labels(problem.y_pred, mask)
    expected = oracle.compute_score(
        unmasked_true, unmasked_pred, problem.matrix, label_weight=weights, **options
    )

    y_true, y_pred, similarity = problem.arguments
    options = to_named_options(options)
    options["label_weight"] = dict(zip(LABEL_NAMES, weights, strict=True))
    if frontend in BATCHED_FRONTENDS.values():
        options["unjudged"] = to_label_names(mask)
    else:
        y_true = sf.ignoring(y_true, to_label_names(mask))

    assert_allclose(frontend(y_true, y_pred, similarity, **options), expected)


@given(case=problems_with_options(matrix_kind="any"), sizes=chunk_sizes)
def test_unit_label_weights_do_not_change_score(case, sizes):
    """A weight of 1 on every label equals no `label_weight`."""
    problem, options = case
    options = to_named_options(options)
    expected = sf.semantic_f1_score(*problem.arguments, **options)

    with patch_chunk_sizes(sizes):
        actual = sf.semantic_f1_score(*problem.arguments, **options, label_weight=lambda _: 1)

    assert_allclose(actual, expected)


@given(case=problems_with_options(averages=AVERAGES), sizes=chunk_sizes)
def test_binary_label_weights_equal_label_selection(case, sizes):
    """A weight of 1 on the labels in `labels`, and 0 on the others, equals passing `labels`."""
    problem, options = case
    options = to_named_options(options)
    labels = options.pop("labels") or problem.label_names
    expected = sf.semantic_f1_score(*problem.arguments, **options, labels=labels)

    with patch_chunk_sizes(sizes):
        actual = sf.semantic_f1_score(
            *problem.arguments, **options, label_weight=lambda label: label in labels
        )

    assert_allclose(actual, expected)


@given(
    case=problems_with_options(min_labels=2),
    mask=masks,
    ignore_value=st.sampled_from([-1, -100, np.nan]),
    sizes=chunk_sizes,
)
def test_ignore_value_equals_zeroing_cells_in_both_inputs(case, mask, ignore_value, sizes):
    """A one-hot cell of `y_true` that equals `ignore` counts as 0 in `y_true` and in `y_pred`."""
    problem, options = case
    label_count = len(problem.matrix)
    y_true = to_onehot(problem.y_true, label_count)
    y_pred = to_onehot(problem.y_pred, label_count)
    is_ignored = to_onehot(crop_mask(mask, problem), label_count) == 1
    unmasked_true = (y_true == 1) & ~is_ignored
    unmasked_pred = (y_pred == 1) & ~is_ignored
    expected = sf.semantic_f1_score(unmasked_true, unmasked_pred, problem.similarity, **options)

    marked_true = sf.from_onehot(np.where(is_ignored, ignore_value, y_true), ignore=ignore_value)
    with patch_chunk_sizes(sizes):
        actual = sf.semantic_f1_score(marked_true, y_pred, problem.similarity, **options)

    assert_allclose(actual, expected)


@given(case=problems_with_scores(), weights=label_weights, mask=masks, has_matrix=st.booleans())
def test_curves_and_tuning_equal_f1_of_binarized_scores(case, weights, mask, has_matrix):
    """With weights and a mask, each curve point and tuned score is the F1 of its predictions.

    Per-label thresholds also score at least as high as a single threshold.
    """
    problem, y_score, options = case
    options = options | {"label_weight": dict(enumerate(weights))}
    if options["labels"] is not None:  # The columns of `y_score` have no names.
        options["labels"] = sorted(options["labels"])
    y_true = sf.ignoring(sf.from_ids(problem.y_true), sf.from_ids(crop_mask(mask, problem)))
    similarity = problem.similarity if has_matrix else None

    def compute_f1(y_pred):
        return sf.semantic_f1_score(y_true, y_pred, similarity, **options)

    curve = sf.precision_recall_curve(y_true, y_score, similarity, **options)
    expected = [compute_f1(sf.from_scores(y_score, threshold)) for threshold in curve.thresholds]
    assert_allclose(curve.fscore, expected)

    at_k = sf.precision_recall_at_k(y_true, y_score, similarity, k=[1, 2], **options)
    expected = [compute_f1(sf.from_scores(y_score, top_k=k)) for k in (1, 2)]
    assert_allclose(at_k.fscore, expected)

    single = sf.tune_thresholds(y_true, y_score, similarity, top_k=3, per_label=False, **options)
    per_label = sf.tune_thresholds(y_true, y_score, similarity, top_k=3, per_label=True, **options)
    assert_allclose(per_label.score, compute_f1(per_label.apply(y_score)))
    assert not per_label.score < single.score - 1e-12  # The scores may be NaN.


@settings(max_examples=settings().max_examples // 2)
@given(case=problems_with_options(averages=AVERAGES, min_samples=3), weights=label_weights)
def test_confidence_interval_is_invariant_to_label_weight_scale(case, weights):
    """Multiplying every label weight by 1024 does not change the bounds of the interval."""
    problem, options = case
    options = to_named_options(options)
    label_weight = dict(zip(LABEL_NAMES, np.array(weights), strict=True))
    scaled_weight = {label: 1024 * weight for label, weight in label_weight.items()}

    original = sf.confidence_interval(*problem.arguments, **options, label_weight=label_weight)
    scaled = sf.confidence_interval(*problem.arguments, **options, label_weight=scaled_weight)

    assert_allclose([scaled.low, scaled.high], [original.low, original.high], atol=1e-8)
