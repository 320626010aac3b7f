"""The polars expressions, in every context, on enough rows that polars processes them in chunks."""

import pickle
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import semantic_f1_score as sf
import semantic_f1_score.polars as sfp
from assertions import assert_allclose
from parametrization import parametrize_named
from scoring_problem import AVERAGES, LABEL_NAMES
from semantic_f1_score.polars import _expressions

SIMILARITY = sf.similarity.ring(LABEL_NAMES)
N_SAMPLES = 250_000
N_GROUPS = 7
# Each runner applies `query`, a function of a frame, to `frame` and returns a DataFrame.
QUERY_RUNNERS = {
    "eager": lambda frame, query: query(frame),
    "lazy": lambda frame, query: query(frame.lazy()).collect(engine="in-memory"),
    "streaming": lambda frame, query: query(frame.lazy()).collect(engine="streaming"),
}
SMALL_FRAME = pl.DataFrame(
    {
        "true": [["joy", "anger"], ["fear"], []],
        "pred": [["joy"], [], ["awe"]],
        "group": [1, 1, None],
    }
)


@pytest.fixture(scope="module")
def large_frame():
    """Return a sliced frame of many chunks.

    The second half scores higher than the first, so no single chunk has the overall score.
    """
    rng = np.random.default_rng(0)
    true_ids, pred_ids = rng.integers(len(LABEL_NAMES), size=(2, N_SAMPLES, 3))
    pred_ids[N_SAMPLES // 2 :, 0] = true_ids[N_SAMPLES // 2 :, 0]
    frame = pl.DataFrame(
        {
            "true": true_ids,
            "pred": pred_ids,
            "group": rng.integers(N_GROUPS, size=N_SAMPLES),
            "weight": rng.random(N_SAMPLES),
        }
    )
    id_to_name = pl.element().replace_strict(dict(enumerate(LABEL_NAMES)))
    for column in ["true", "pred"]:
        label_counts = pl.lit(pl.Series(rng.integers(4, size=N_SAMPLES)))
        label_ids = pl.col(column).arr.to_list().list.head(label_counts)
        frame = frame.with_columns(label_ids.list.eval(id_to_name))
    return pl.concat(frame.iter_slices(9_973), rechunk=False).slice(17, N_SAMPLES - 40)


def compute_expected_f1(frame, **options):
    """Score the columns "true" and "pred" with `semantic_f1_score`, bypassing the frontend."""
    return sf.semantic_f1_score(
        frame["true"], frame["pred"], SIMILARITY, zero_division=0, **options
    )


@parametrize_named("run_query", QUERY_RUNNERS)
@pytest.mark.parametrize("average", AVERAGES)
def test_score_equals_semantic_f1_score_in_every_context(large_frame, run_query, average):
    score = sfp.score("true", "pred", SIMILARITY, average, sample_weight="weight", zero_division=0)
    overall_f1 = compute_expected_f1(
        large_frame, average=average, sample_weight=large_frame["weight"]
    )
    group_f1 = np.array(
        [
            compute_expected_f1(group, average=average, sample_weight=group["weight"])
            for group in large_frame.sort("group").partition_by("group")
        ]
    )

    selected = run_query(large_frame, lambda frame: frame.select(score))
    assert_allclose(selected["f1"], [overall_f1])

    broadcast = run_query(large_frame, lambda frame: frame.with_columns(score))
    assert_allclose(broadcast["f1"], np.full(len(large_frame), overall_f1))

    aggregated = run_query(
        large_frame, lambda frame: frame.group_by("group").agg(score).sort("group")
    )
    assert_allclose(aggregated["f1"], group_f1)

    windowed = run_query(large_frame, lambda frame: frame.select(score.over("group")))
    assert_allclose(windowed["f1"], group_f1[large_frame["group"]])

    threshold = np.sort(group_f1)[-2:].mean()  # Between the two highest group scores.
    filtered = run_query(large_frame, lambda frame: frame.filter(score.over("group") > threshold))
    assert filtered["group"].unique().to_list() == [group_f1.argmax()]


@parametrize_named("run_query", QUERY_RUNNERS)
def test_pointwise_equals_evaluate_in_every_context(large_frame, run_query):
    f1 = sfp.pointwise("true", "pred", SIMILARITY, zero_division=0).struct.field("f1")
    evaluation = sf.evaluate(large_frame["true"], large_frame["pred"], SIMILARITY, zero_division=0)
    sample_f1 = np.array(evaluation.rows()["f1"])
    group_f1 = [sample_f1[large_frame["group"] == key].mean() for key in range(N_GROUPS)]

    appended = run_query(large_frame, lambda frame: frame.with_columns(f1))
    assert_allclose(appended["f1"], sample_f1)

    windowed = run_query(large_frame, lambda frame: frame.select(f1.over("group")))
    assert_allclose(windowed["f1"], sample_f1)

    aggregated = run_query(
        large_frame, lambda frame: frame.group_by("group").agg(f1.mean()).sort("group")
    )
    assert_allclose(aggregated["f1"], group_f1)

    filtered = run_query(large_frame, lambda frame: frame.filter(f1 > 0.9))
    assert filtered.height == np.count_nonzero(sample_f1 > 0.9)


@parametrize_named("run_query", QUERY_RUNNERS)
def test_hungarian_mean_equals_hungarian_score(large_frame, run_query):
    hungarian = sfp.hungarian("true", "pred", SIMILARITY, zero_division=0)
    result = run_query(large_frame, lambda frame: frame.select(hungarian.mean()))
    expected = sf.hungarian_score(
        large_frame["pred"], large_frame["true"], SIMILARITY, zero_division=0
    )
    assert_allclose(result.item(), expected)


@parametrize_named("run_query", QUERY_RUNNERS)
def test_matches_mean_forward_credit_equals_precision(large_frame, run_query):
    forward_matches = sfp.matches("true", "pred", SIMILARITY).struct.field("forward")
    mean_credit = forward_matches.list.eval(pl.element().struct.field("credit")).list.mean()
    result = run_query(large_frame, lambda frame: frame.select(mean_credit))
    expected = sf.semantic_precision_score(
        large_frame["true"], large_frame["pred"], SIMILARITY, zero_division=0
    )
    assert_allclose(result.fill_null(0).mean().item(), expected)


@parametrize_named("run_query", QUERY_RUNNERS)
def test_grouped_per_label_equals_unaveraged_f1(large_frame, run_query):
    per_label = sfp.per_label("true", "pred", SIMILARITY)
    result = run_query(
        large_frame, lambda frame: frame.group_by("group").agg(per_label).sort("group")
    )
    label_scores = result["per_label"][3].struct.unnest()
    assert label_scores["label"].to_list() == LABEL_NAMES
    expected = compute_expected_f1(large_frame.filter(group=3), average=None)
    assert_allclose(label_scores["f1"], expected)


def test_grouped_score_does_not_call_python_per_group(large_frame):
    def score_5000_groups(frame):
        score = sfp.score("true", "pred", SIMILARITY, zero_division=0)
        return frame.group_by(key=(pl.col("weight") * 5000).floor()).agg(score)

    with patch.object(_expressions, "compute_averages", wraps=_expressions.compute_averages) as spy:
        for run_query in QUERY_RUNNERS.values():
            run_query(large_frame, score_5000_groups)

    assert 3 <= len(spy.call_args_list) < 200


@parametrize_named(
    "label_dtype",
    {
        "string": pl.String,
        "categorical": pl.Categorical,
        "enum": pl.Enum(sorted(LABEL_NAMES)),
        "uint8": pl.UInt8,
        "int64": pl.Int64,
    },
)
@pytest.mark.parametrize("container", ["list", "array", "scalar"])
def test_score_accepts_column_dtype(label_dtype, container):
    labels_per_sample = 1 if container == "scalar" else 2
    ids = np.random.default_rng(1).integers(len(LABEL_NAMES), size=(2, 500, labels_per_sample))
    labels = ids if label_dtype.is_integer() else np.array(LABEL_NAMES)[ids]
    frame = pl.DataFrame({"true": labels[0].tolist(), "pred": labels[1].tolist()})
    if container == "scalar":
        frame = frame.select(pl.all().list.first().cast(label_dtype))
    elif container == "list":
        frame = frame.cast(pl.List(label_dtype))
    else:
        frame = frame.cast(pl.List(label_dtype)).cast(pl.Array(label_dtype, 2))

    actual = frame.select(sfp.score("true", "pred", SIMILARITY, "macro")).item()

    expected = sf.semantic_f1_score(
        sf.from_ids(ids[0]), sf.from_ids(ids[1]), SIMILARITY, average="macro"
    )
    assert_allclose(actual, expected)


@parametrize_named(
    "pred_columns",
    {
        "reversed one-hot columns": LABEL_NAMES[::-1],
        "struct": pl.struct(LABEL_NAMES),
        "multi-column expression": pl.col(LABEL_NAMES) > 0,
        "one-hot lists": pl.concat_list(LABEL_NAMES).cast(pl.List(pl.Int8)),
        "from_scores": sf.from_scores(LABEL_NAMES, threshold=0.5),
        "from_text": sf.from_text("text", "|"),
    },
)
def test_score_accepts_onehot_columns_and_declared_formats(pred_columns):
    y_pred = SMALL_FRAME["pred"].to_list()
    onehot = pl.DataFrame({name: [name in labels for labels in y_pred] for name in LABEL_NAMES})
    frame = SMALL_FRAME.hstack(onehot).with_columns(text=pl.col("pred").list.join("|"))
    actual = frame.select(sfp.score("true", pred_columns, SIMILARITY)).item()
    assert_allclose(actual, compute_expected_f1(SMALL_FRAME))


def test_score_requires_declared_format_for_ambiguous_integer_lists():
    frame = pl.DataFrame({"true": [[0, 1], [1, 0]]})
    with pytest.raises(ValueError, match="one-hot row"):
        frame.select(sfp.score("true", "true", np.eye(2)))
    declared_score = sfp.score(sf.from_ids("true"), sf.from_onehot("true"), np.eye(2))
    assert frame.select(declared_score).item() == 2 / 3


def test_pointwise_raises_on_onehot_row_among_id_lists():
    frame = pl.DataFrame({"true": [[1], [1, 0, 0]]})
    with pytest.raises(ValueError, match=r"true.1.` repeats an integer"):
        frame.select(sfp.pointwise("true", "true", np.eye(3)))


def test_score_broadcasts_literal_prediction():
    actual = SMALL_FRAME.select(sfp.score("true", pl.lit(["joy"]), SIMILARITY)).item()
    assert_allclose(actual, sf.semantic_f1_score(SMALL_FRAME["true"], ["joy"] * 3, SIMILARITY))


def test_per_sample_expressions_keep_schema_on_empty_frame():
    expressions = [
        sfp.pointwise("true", "pred", SIMILARITY, zero_division=0),
        sfp.matches("true", "pred", SIMILARITY),
        sfp.hungarian("true", "pred", SIMILARITY),
    ]
    assert SMALL_FRAME.clear().select(expressions).schema == SMALL_FRAME.select(expressions).schema


def test_score_on_empty_frame_returns_null_or_no_groups():
    score = sfp.score("true", "pred", SIMILARITY)
    assert SMALL_FRAME.clear().select(score).item() is None
    assert SMALL_FRAME.clear().group_by("group").agg(score).height == 0


def test_score_returns_null_for_empty_group():
    has_key = pl.col("group").is_not_null()
    score = sfp.score(pl.col("true").filter(has_key), pl.col("pred").filter(has_key), SIMILARITY)
    result = SMALL_FRAME.reverse().group_by("group", maintain_order=True).agg(score)
    assert result["f1"].to_list() == [None, compute_expected_f1(SMALL_FRAME[:2])]


def test_grouped_macro_and_per_label_use_only_labels_present_in_group():
    frame = pl.DataFrame({"true": ["a", "b", "c"], "pred": ["a", "b", "a"], "group": [1, 1, 2]})
    grouped = frame.group_by("group", maintain_order=True)
    assert grouped.agg(sfp.score("true", "pred", average="macro"))["f1"].to_list() == [1, 0]
    label_scores = grouped.agg(sfp.per_label("true", "pred", zero_division=0))["per_label"]
    assert label_scores.list.len().to_list() == [2, 2]


def test_matches_returns_label_match_and_credit_structs():
    matches = SMALL_FRAME.select(sfp.matches("true", "pred", SIMILARITY)).unnest("matches")
    assert matches["forward"].to_list() == [
        [{"label": "joy", "match": "joy", "credit": 1}],
        [],
        [{"label": "awe", "match": None, "credit": 0}],
    ]
    credit = SIMILARITY["anger", "joy"]
    assert matches["reverse"][0][1] == {"label": "anger", "match": "joy", "credit": credit}


def test_score_components_returns_precision_recall_and_fbeta():
    score = sfp.score("true", "pred", SIMILARITY, "micro", components=True, beta=2)
    precision, recall, f2, _ = sf.semantic_precision_recall_fscore_support(
        SMALL_FRAME["true"], SMALL_FRAME["pred"], SIMILARITY, average="micro", beta=2
    )
    assert SMALL_FRAME.select(score).item() == {"precision": precision, "recall": recall, "f2": f2}


@pytest.mark.parametrize("name", ["pointwise", "hungarian", "score", "per_label", "matches"])
def test_semantic_namespace_method_equals_module_function(name):
    options = {} if name == "matches" else {"zero_division": 0}
    method = getattr(pl.col("true").semantic, name)
    function = getattr(sfp, name)
    assert_frame_equal(
        SMALL_FRAME.select(method("pred", SIMILARITY, **options)),
        SMALL_FRAME.select(function("true", "pred", SIMILARITY, **options)),
    )


def test_score_raises_on_average_none():
    with pytest.raises(ValueError, match="per_label"):
        sfp.score("true", "pred", average=None)


def test_score_raises_on_series_argument():
    with pytest.raises(TypeError, match="`true` must be a column name"):
        sfp.score(SMALL_FRAME["true"], "pred")


def test_lazy_score_raises_on_unknown_label():
    with pytest.raises(ValueError, match=r"pred.0.` contains 'jo'"):
        SMALL_FRAME.lazy().select(sfp.score("true", pl.lit(["jo"]), SIMILARITY)).collect()


def test_score_raises_on_group_with_zero_total_weight():
    score = sfp.score("true", "pred", SIMILARITY, sample_weight=pl.col("group").fill_null(0))
    with pytest.raises(ValueError, match="0 for every sample of a group"):
        SMALL_FRAME.group_by("group").agg(score)


def compute_rolling_f1(frame, period, expression):
    """Aggregate `expression` over rolling windows of `period` rows and return the "f1" column."""
    return frame.with_row_index().rolling("index", period=period).agg(expression)["f1"]


def test_score_supports_small_rolling_windows(large_frame):
    score = sfp.score("true", "pred", SIMILARITY, zero_division=0)
    rolling_f1 = compute_rolling_f1(large_frame[:50], "7i", score)
    assert_allclose(rolling_f1[-1], compute_expected_f1(large_frame[43:50]))


def test_score_raises_on_large_rolling_windows_and_suggests_pointwise(large_frame):
    score = sfp.score("true", "pred", SIMILARITY, zero_division=0)
    with pytest.raises(ValueError, match=r"249,\d+,\d+ rows in total.*pointwise"):
        compute_rolling_f1(large_frame, "1000i", score)

    mean_f1 = sfp.pointwise("true", "pred", SIMILARITY, zero_division=0).struct.field("f1").mean()
    rolling_f1 = compute_rolling_f1(large_frame, "1000i", mean_f1)
    assert_allclose(rolling_f1[-1], compute_expected_f1(large_frame[-1000:]))


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
def test_score_handles_large_disjoint_groups_with_filter_and_after_pickling(engine):
    row_indices = np.arange(10_000_004)
    frame = pl.LazyFrame({"group": row_indices % 2 == 0, "label": row_indices % 3 == 0})
    filtered = pl.col("label").filter(pl.col("label"))
    scores = {
        "filtered": sfp.score(filtered, filtered),
        "pickled": pickle.loads(pickle.dumps(sfp.score("label", "label"))),
    }

    result = frame.group_by("group").agg(**scores).collect(engine=engine)

    assert result.drop("group").rows() == [(1, 1), (1, 1)]


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
def test_pointwise_is_not_evaluated_on_rows_excluded_by_query(engine):
    """The rows with keys 2 (null) and 3 (unknown label) would raise if they were scored."""
    frame = pl.LazyFrame({"true": [["joy"], None, ["zz"], ["awe"]], "key": [1, 2, 3, 4]})
    f1 = sfp.pointwise("true", "true", SIMILARITY).struct.field("f1")
    is_valid = pl.col("key") % 3 == 1

    for valid_rows in [
        frame.filter(pl.col("key") != 3).drop_nulls(),
        frame.filter(is_valid),
        frame.join(pl.LazyFrame({"key": [1, 4]}), "key"),
    ]:
        assert sorted(valid_rows.filter(f1 > 0.5).collect(engine=engine)["key"]) == [1, 4]

    masked_f1 = frame.select(pl.when(is_valid).then(f1)).collect(engine=engine)
    assert masked_f1.to_series().to_list() == [1, None, None, 1]


@pytest.mark.parametrize("components", [False, True])
@parametrize_named(
    "keywords",
    {
        "default": {},
        "weighted": {"sample_weight": "weight", "labels": LABEL_NAMES[2:7], "beta": 2},
        "one-to-one": {"matching": "one-to-one", "counting": "two-sided"},
    },
)
def test_list_of_averages_equals_each_average(large_frame, components, keywords):
    keywords = {"zero_division": np.nan, **keywords}

    def score_groups(average, components):
        expression = sfp.score(
            "true", "pred", SIMILARITY, average, components=components, **keywords
        )
        return large_frame.head(2000).group_by("group").agg(expression).sort("group")

    actual = score_groups(AVERAGES, components).unnest("scores").drop("group")

    expected = {}
    for average in AVERAGES:
        columns = score_groups(average, True)["scores"].struct.unnest().get_columns()
        for column in columns if components else columns[-1:]:
            expected[f"{average}_{column.name}"] = column
    assert_frame_equal(actual, pl.DataFrame(expected))


def test_list_of_averages_is_null_without_samples():
    expression = sfp.score("true", "pred", SIMILARITY, ["micro", "macro"])

    assert SMALL_FRAME.clear().select(expression).item() is None


@pytest.mark.parametrize("average", [[], ["micro", "micro"], ["micro", None], ["binary"], [[]]])
def test_invalid_list_of_averages_raises(average):
    with pytest.raises(ValueError, match="`average`"):
        sfp.score("true", "pred", SIMILARITY, average)


def test_lazy_frame_in_plain_call_raises_with_advice():
    with pytest.raises(TypeError, match=r"LazyFrame. Call `collect\(\)`"):
        sf.semantic_f1_score(SMALL_FRAME.lazy(), SMALL_FRAME.lazy())
