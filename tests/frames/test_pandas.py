"""The pandas functions and the `DataFrame.semantic` accessor."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import semantic_f1_score as sf
import semantic_f1_score.pandas as sfp
from assertions import assert_allclose
from parametrization import parametrize_named
from scoring_problem import AVERAGES, LABEL_NAMES
from toy_labels import ABC_SIMILARITY

SIMILARITY = sf.similarity.ring(LABEL_NAMES)
INDEX = [9, 3, 3, 0]  # Unsorted, with a duplicate.
FRAME = pd.DataFrame(
    {
        "true": [["joy", "anger"], ["fear"], [], ["awe"]],
        "pred": [["joy"], ["trust"], ["awe"], ["awe"]],
        "group": ["y", None, "x", "y"],
        "fold": [1, 1, 2, 1],
    },
    index=INDEX,
)
LIST_DTYPES = {"object": object, "arrow": pd.ArrowDtype(pa.list_(pa.string()))}
# Under `ABC_SIMILARITY`, the samples score 1, 0.1, 0.7 and 1.
DATED_FRAME = pd.DataFrame(
    {
        "date": pd.to_datetime(["2020-01-04", "2020-01-01", None, "2020-01-02"]),
        "group": "a",
        "true": "a",
        "pred": ["a", "c", "b", "a"],
    },
    index=[5, 5, 3, 1],
)


def compute_expected_f1(frame, **options):
    """Score the columns "true" and "pred" with `semantic_f1_score`, bypassing the frontend."""
    return sf.semantic_f1_score(
        frame["true"], frame["pred"], SIMILARITY, zero_division=0, **options
    )


@parametrize_named("list_dtype", LIST_DTYPES)
def test_pointwise_returns_sample_scores_with_input_index(list_dtype):
    frame = FRAME.astype({"true": list_dtype, "pred": list_dtype})
    scores = frame.semantic.pointwise("true", "pred", SIMILARITY, zero_division=0)
    assert scores.index.tolist() == INDEX
    assert scores.columns.tolist() == ["precision", "recall", "f1"]
    assert_allclose(scores["f1"], [compute_expected_f1(FRAME[i : i + 1]) for i in range(4)])


@parametrize_named("list_dtype", LIST_DTYPES)
def test_hungarian_returns_sample_scores_with_input_index(list_dtype):
    frame = FRAME.astype({"true": list_dtype, "pred": list_dtype})
    scores = frame.semantic.hungarian("true", "pred", SIMILARITY)
    assert scores.index.tolist() == INDEX
    assert_allclose(scores.mean(), sf.hungarian_score(frame["pred"], frame["true"], SIMILARITY))


@parametrize_named("list_dtype", LIST_DTYPES)
def test_matches_returns_label_pairs_with_input_index(list_dtype):
    frame = FRAME.astype({"true": list_dtype, "pred": list_dtype})
    matches = frame.semantic.matches("true", "pred", SIMILARITY)
    assert matches.index.tolist() == INDEX
    assert matches.iloc[2].tolist() == [[("awe", None, 0)], []]
    assert matches["reverse"].iloc[1] == [("fear", "trust", SIMILARITY["fear", "trust"])]


@pytest.mark.parametrize("average", AVERAGES)
@parametrize_named(
    "key_dtype",
    {
        "object": object,
        "string": "string",
        "category": "category",
        "unused category": pd.CategoricalDtype(["unused", "x", "y"]),
    },
)
def test_grouped_score_keeps_group_with_null_key(average, key_dtype):
    frame = FRAME.astype({"group": key_dtype})

    scores = frame.semantic.score(
        "true", "pred", SIMILARITY, by="group", average=average, zero_division=0
    )

    assert scores.name == "f1"
    assert scores.index.name == "group"
    assert scores.index[:2].tolist() == ["x", "y"]
    assert pd.isna(scores.index[2])
    groups = [FRAME.iloc[[2]], FRAME.iloc[[0, 3]], FRAME.iloc[[1]]]
    assert_allclose(scores, [compute_expected_f1(group, average=average) for group in groups])


def test_score_components_grouped_by_two_keys():
    options = {"components": True, "zero_division": 0}
    grouped_scores = sfp.score(FRAME, "true", "pred", SIMILARITY, by=["fold", "group"], **options)
    overall_scores = sfp.score(FRAME, "true", "pred", SIMILARITY, **options)
    assert_allclose(grouped_scores.loc[(1, "y"), "f1"], compute_expected_f1(FRAME.iloc[[0, 3]]))
    assert overall_scores.index.tolist() == grouped_scores.columns.tolist()


def test_per_label_grouped_by_two_keys():
    table = FRAME.semantic.per_label(
        "true", "pred", SIMILARITY, by=["fold", "group"], zero_division=0
    )
    assert table.index.names == ["fold", "group", "label"]
    assert len(table) == 36  # 3 groups of 12 labels.
    assert table["support"].sum() == 4
    assert_allclose(table["f1"][-12:], compute_expected_f1(FRAME.iloc[[2]], average=None))


@parametrize_named(
    "pred_columns",
    {
        "reversed one-hot columns": LABEL_NAMES[::-1],
        "from_scores": sf.from_scores(LABEL_NAMES, top_k=1),
        "from_text": sf.from_text("text"),
    },
)
def test_score_accepts_onehot_columns_and_declared_formats(pred_columns):
    indicators = [[name in labels for name in LABEL_NAMES] for labels in FRAME["pred"]]
    onehot = pd.DataFrame(indicators, index=FRAME.index, columns=LABEL_NAMES).astype("boolean")
    frame = pd.concat([FRAME, onehot], axis=1).assign(text=FRAME["pred"].map(str).to_numpy())
    assert_allclose(sfp.score(frame, "true", pred_columns, SIMILARITY), compute_expected_f1(FRAME))


def test_pointwise_and_matches_return_no_rows_for_empty_frame():
    assert sfp.pointwise(FRAME[:0], "true", "pred", SIMILARITY).shape == (0, 3)
    assert sfp.matches(FRAME[:0], "true", "pred", SIMILARITY).shape == (0, 2)


def test_score_raises_on_empty_frame():
    with pytest.raises(ValueError, match="0 samples"):
        sfp.score(FRAME[:0], "true", "pred", SIMILARITY)


@pytest.mark.parametrize("parameter", ["true", "by", "sample_weight"])
def test_score_raises_on_missing_column(parameter):
    columns = {"true": "true", "pred": "pred"} | {parameter: "missing"}
    with pytest.raises(ValueError, match="'missing' is not a column"):
        sfp.score(FRAME, **columns)


def test_grouped_macro_score_scales_to_many_groups_and_labels():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(50_000, size=(150_000, 3)), columns=["true", "pred", "group"])
    frame.loc[::2, "pred"] = frame["true"]
    similarity = sf.similarity.identity(range(50_000))

    scores = sfp.score(frame, "true", "pred", similarity, "group", "macro")

    for key in scores.index[::9000]:
        group = frame[frame["group"] == key]
        expected = sf.semantic_f1_score(group["true"], group["pred"], average="macro")
        assert_allclose(scores[key], expected)


def test_score_by_daily_grouper_assigns_unsorted_samples_to_bins():
    by_day = pd.Grouper(key="date", freq="D")
    expected = [0.1, 1, np.nan, 1, 0.7]  # January 1 to 4, then the null date. January 3 is empty.
    for by, frame in [
        (by_day, DATED_FRAME),
        ([by_day], DATED_FRAME),
        (pd.Grouper(freq="D"), DATED_FRAME.set_index("date")),
    ]:
        assert_allclose(sfp.score(frame, "true", "pred", ABC_SIMILARITY, by), expected)


def test_score_by_column_and_daily_grouper_omits_empty_bins():
    by = ["group", pd.Grouper(key="date", freq="D")]
    assert_allclose(sfp.score(DATED_FRAME, "true", "pred", ABC_SIMILARITY, by), [0.1, 1, 1, 0.7])


def test_score_by_sorting_grouper_assigns_unsorted_samples_to_groups():
    by = pd.Grouper(key="pred", sort=True)
    assert_allclose(sfp.score(DATED_FRAME, "true", "pred", ABC_SIMILARITY, by), [1, 0.7, 0.1])
