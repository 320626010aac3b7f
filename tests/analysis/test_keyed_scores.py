"""Scores keyed by label, ranked lists, F-max, S-min and average precision."""

from math import nan

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import semantic_f1_score as sf
from assertions import assert_allclose
from chunking import patch_chunk_sizes
from parametrization import parametrize_named
from properties.strategies import chunk_sizes, problems_with_options
from scoring_problem import AVERAGES, LABEL_NAMES, to_named_options

RECORD_LIST_TYPE = pa.list_(pa.struct([("label", pa.string()), ("score", pa.float64())]))


def to_records(samples):
    """Convert each `(label, score)` pair to a dict with the keys "label" and "score"."""
    return [[{"label": label, "score": score} for label, score in pairs] for pairs in samples]


def to_arrow_records(samples):
    """Convert lists of `(label, score)` pairs to an Arrow array of lists of structs."""
    return pa.array(to_records(samples), RECORD_LIST_TYPE)


def to_zero_shot_output(samples):
    """Convert lists of `(label, score)` pairs to the output of a zero-shot pipeline."""
    outputs = []
    for pairs in samples:
        labels = [label for label, _ in pairs]
        scores = [score for _, score in pairs]
        outputs.append({"sequence": "", "labels": labels, "scores": scores})
    return outputs


def to_sparse_scores(samples, labels):
    """Convert lists of `(label, score)` pairs to a CSR array. Duplicates keep the maximum."""
    scores = np.zeros((len(samples), len(labels)))
    for sample_index, pairs in enumerate(samples):
        for label, score in pairs:
            cell = (sample_index, labels.index(label))
            scores[cell] = max(scores[cell], score)
    return sparse.csr_array(scores)


KEYED_SCORE_FORMATS = {
    "pairs": list,
    "lists": lambda samples: pd.Series([list(map(list, pairs)) for pairs in samples]),
    "dicts": lambda samples: [dict(sorted(pairs)) for pairs in samples],
    "records": to_records,
    "zero-shot": to_zero_shot_output,
    "arrow": to_arrow_records,
    "arrow map": lambda samples: pa.array(samples, pa.map_(pa.string(), pa.float64())),
    "parquet in pandas": lambda samples: to_arrow_records(samples).to_pandas(),
    "polars": lambda samples: pl.from_arrow(to_arrow_records(samples)),
}


@parametrize_named("convert", KEYED_SCORE_FORMATS)
@given(case=problems_with_options(AVERAGES), random=st.randoms(), sizes=chunk_sizes)
def test_keyed_scores_give_same_results_as_sparse_matrix(convert, case, random, sizes):
    problem, options = case
    y_true, y_pred, similarity = problem.arguments
    options = to_named_options(options)
    score_values = [0.1, 0.2, 0.5, 0.9]
    samples = [[(label, random.choice(score_values)) for label in labels] for labels in y_pred]

    def run_threshold_analyses(y_score):
        """Return the scores of all functions that accept `y_score`, as a flat list."""
        tuned = sf.tune_thresholds(y_true, y_score, similarity, per_label=True, top_k=3, **options)
        tuned_f1 = sf.semantic_f1_score(y_true, tuned.apply(y_score), similarity, **options)
        assert_allclose(tuned_f1, tuned.score)
        thresholded = sf.from_scores(y_score, threshold=0.2, top_k=2)
        return [
            *sf.precision_recall_curve(y_true, y_score, similarity, **options).fscore,
            *sf.precision_recall_at_k(y_true, y_score, similarity, **options).recall,
            sf.semantic_f1_score(y_true, thresholded, similarity, **options),
            tuned_f1,
        ]

    with patch_chunk_sizes(sizes):
        actual = run_threshold_analyses(convert(samples))
        expected = run_threshold_analyses(
            sf.from_scores(
                to_sparse_scores(samples, problem.label_names), labels=problem.label_names
            )
        )

    assert_allclose(actual, expected)


def test_curve_without_similarity_never_predicts_unscored_labels():
    y_true = [["a", "unscored"], ["b"]]
    y_score = [{"a": -1.0, "z": -2.0}, {}]

    curve = sf.precision_recall_curve(y_true, y_score, average="micro")

    assert_allclose(
        [curve.thresholds, curve.precision, curve.recall], [[-2, -1], [0.5, 1], [1 / 3, 1 / 3]]
    )


def test_per_label_thresholds_apply_to_label_unseen_in_tuning():
    y_true = [["a", "unscored"], ["b"]]
    y_score = [{"a": -1.0, "z": -2.0}, {}]

    tuned = sf.tune_thresholds(y_true, y_score, average="micro", per_label=True)

    assert sf.semantic_f1_score([["new"]], tuned.apply([{"new": -1.0, "z": -1.5}])) == 1


@parametrize_named(
    "convert",
    {
        "lists": list,
        "polars": pl.Series,
        "text": lambda samples: sf.from_text(list(map(",".join, samples))),
    },
)
def test_precision_recall_at_k_accepts_ranked_lists(convert):
    y_true = [["a", "b"], ["c"]]
    rankings = convert([["z", "z", "a", "b"], ["c"]])  # The duplicate "z" occupies one rank.

    curve = sf.precision_recall_at_k(y_true, rankings, k=[1, 2, 3], divide_by_k=False)
    divided_by_k = sf.precision_recall_at_k(y_true, rankings, k=[1, 2, 4])

    assert_allclose(curve.precision, [1 / 2, 3 / 4, 5 / 6])
    assert_allclose(divided_by_k.precision, [1 / 2, 1 / 2, 3 / 8])
    assert_allclose(divided_by_k.recall, [1 / 2, 3 / 4, 1])


def test_precision_recall_at_k_requires_from_ids_for_ambiguous_integer_array():
    y_true = [[2], [0]]
    ranked_ids = np.array([[2, 0, 1], [1, 2, 0]])

    for matrix in None, np.eye(3):
        with pytest.raises(ValueError, match=r"ranked IDs or scores.*from_ids"):
            sf.precision_recall_at_k(y_true, ranked_ids, matrix)
        curve = sf.precision_recall_at_k(y_true, sf.from_ids(ranked_ids), matrix, k=1)
        assert_allclose(curve.precision, 0.5)
    # With 9 labels, an array with 3 columns cannot be scores.
    assert_allclose(sf.precision_recall_at_k(y_true, ranked_ids, np.eye(9), k=1).precision, 0.5)


@given(case=problems_with_options(["samples"], min_set_size=1), random=st.randoms())
def test_fmax_equals_definition_on_full_curve_and_threshold_grid(case, random):
    """F-max is the maximum, over thresholds, of the harmonic mean of mean precision and recall."""
    problem, options = case
    y_true, y_pred, similarity = problem.arguments
    weights = np.add(options["sample_weight"] or 0, np.ones(len(y_true)))
    y_score = [{label: random.choice([0.1, 0.3, 0.7]) for label in labels} for labels in y_pred]

    full_curve = sf.precision_recall_curve(
        y_true, y_score, similarity, sample_weight=weights, zero_division=options["zero_division"]
    )

    for curve in full_curve, full_curve.at([0.05, 0.3, 0.5, 2]):
        harmonic_means = []
        for threshold, actual_f1 in zip(curve.thresholds, curve.fscore, strict=True):
            thresholded = sf.from_scores(y_score, threshold)
            precision, recall, expected_f1, _ = sf.semantic_precision_recall_fscore_support(
                y_true,
                thresholded,
                similarity,
                average="samples",
                sample_weight=weights,
                zero_division=nan,
            )
            assert_allclose(actual_f1, expected_f1)
            harmonic_mean = 2 * precision * recall / (precision + recall) if precision > 0 else 0
            harmonic_means.append(harmonic_mean)
        best = curve.fmax()
        best_index = curve.thresholds.tolist().index(best.threshold)
        assert_allclose(best.fmax, max(harmonic_means))
        assert_allclose(harmonic_means[best_index], max(harmonic_means))


@parametrize_named(
    ("y_score", "message"),
    {
        "NaN score": ([[("joy", nan)]], "y_score.0.`, the score of 'joy', is blank or NaN"),
        "score before label": (
            [[(0.5, "joy")]],
            "the score of 0.5, contains 'joy', which is not a number",
        ),
        "label without score": (
            [[("joy", 0.5), "awe"]],
            "'awe', which is not a label with its score",
        ),
        "labels only": ([["joy", "awe"]], "'joy', which is not a number"),
    },
)
def test_curve_raises_on_invalid_keyed_scores(y_score, message):
    with pytest.raises(ValueError, match=message):
        sf.precision_recall_curve([LABEL_NAMES[:1]], y_score)


@pytest.mark.parametrize("zero_division", [0, 1, np.nan])
def test_fmax_excludes_samples_without_true_labels(zero_division):
    y_true = [["a"], ["b"]]
    y_score = [{"a": 0.9, "b": 0.3}, {"b": 0.4, "a": 0.6}]
    expected = sf.precision_recall_curve(y_true, y_score).fmax()

    actual = sf.precision_recall_curve(
        [*y_true, [], []], [*y_score, {"a": 0.99}, {}], zero_division=zero_division
    ).fmax()

    assert actual == expected
    assert expected == pytest.approx((6 / 7, 0.4, 0.75, 1))  # F-max, threshold, precision, recall.
    assert actual.rows_without_gold == 2
    header, values = repr(actual).splitlines()[-2:]
    assert header.endswith("samples without true labels")
    assert values.split()[-1] == "2"


def test_average_precision_is_undefined_for_label_without_support():
    y_true = [["a"], ["a"]]
    y_score = [{"a": 0.9, "b": 0.3}, {"a": 0.4, "c": 0.6}]

    assert sf.precision_recall_curve(y_true, y_score, average="macro").average_precision == 1
    for zero_division, expected in (0, 1 / 3), (1, 1), (np.nan, 1):
        options = {"labels": ["a", "b", "c"], "zero_division": zero_division}
        macro_curve = sf.precision_recall_curve(y_true, y_score, average="macro", **options)
        label_curves = sf.precision_recall_curve(y_true, y_score, average=None, **options)
        assert macro_curve.average_precision == pytest.approx(expected)
        np.testing.assert_equal(label_curves["b"].average_precision, zero_division)


def test_macro_average_precision_increases_with_ranking_length_on_gnd_dataset(data_directory):
    tables = [
        pd.read_csv(data_directory / f"gnd/{name}.csv", dtype={"doc_id": str, "label_id": str})
        for name in ("gold", "predictions")
    ]
    frame = sf.pandas.from_long(*tables, id="doc_id", label="label_id", score="score")
    average_precisions = []

    for length in 5, 10, 100:
        y_score = [ranking[:length] for ranking in frame["predicted"]]
        curve = sf.precision_recall_curve(frame["gold"], y_score, None, "macro")
        average_precisions.append(curve.average_precision)

    assert average_precisions == pytest.approx([0.382, 0.437, 0.586], abs=6e-4)


@parametrize_named(
    "sample",
    {
        "confidence field": [{"label": "a", "confidence": 0.9}, {"label": "b", "confidence": 0.1}],
        "custom field names": [{"p": 0.9, "name": "a"}, {"p": 0.1, "name": "b"}],
        "mixed fields": [
            {"label": "a", "confidence": 0.9},
            {"label": "b", "score": 0.1, "rank": 2},
        ],
        "single record": {"label": "a", "confidence": 0.9},
        "label named 'label'": {"a": 0.9, "label": 0.1},
    },
)
def test_from_scores_infers_label_and_score_fields_of_records(sample):
    assert sf.semantic_f1_score([["a"]], sf.from_scores([sample], 0.5)) == 1


def test_smin_minimizes_semantic_distance_over_samples_with_true_labels():
    y_true = [["a", "b"], ["a"], []]
    y_score = [{"a": 0.9, "c": 0.5}, {"a": 0.4, "c": 0.6}, {"c": 1.0}]
    curve = sf.precision_recall_curve(y_true, y_score, label_weight={"a": 4, "b": 3, "c": 2})

    best = curve.smin()

    assert best.threshold == 0.4
    assert best.rows_without_gold == 1
    # Over two samples, "b" is a false negative once (3 / 2) and "c" a false positive twice (4 / 2).
    assert_allclose([best.smin, best.remaining_uncertainty, best.misinformation], [2.5, 1.5, 2])
    assert_allclose(curve.at([0.7, 2]).smin().smin, 3.5)


def test_smin_raises_on_micro_average():
    y_true = [["a", "b"], ["a"], []]
    y_score = [{"a": 0.9, "c": 0.5}, {"a": 0.4, "c": 0.6}, {"c": 1.0}]
    curve = sf.precision_recall_curve(y_true, y_score, average="micro")

    with pytest.raises(ValueError, match="average='samples'"):
        curve.smin()


def test_precision_recall_at_k_requires_score_dicts_for_span_labels():
    """A span such as `(0, 4)` is indistinguishable from a `(label, score)` pair."""
    similarity = sf.similarity.from_function(lambda *_: 0)
    y_true = [[(0, 4)]]

    with pytest.raises(ValueError, match="dict of scores"):
        sf.precision_recall_at_k(y_true, [[(0, 4), (6, 9)]], similarity, k=1)
    curve = sf.precision_recall_at_k(y_true, [{(0, 4): 2, (6, 9): 1}], similarity, k=1)
    assert_allclose(curve.precision, 1)


def test_fmax_precision_excludes_samples_of_weight_zero():
    curve = sf.precision_recall_curve(
        [["a"], ["a"]], [{}, {"a": 0.5}], sample_weight=[1, 0], zero_division=0
    )

    assert curve.fmax().precision == 0
