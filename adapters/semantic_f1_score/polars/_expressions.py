"""The expression functions, and the namespace that forwards to them."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import partial
from typing import cast

import numpy as np
import polars as pl
from attrs import evolve

from semantic_f1_core.batch import Matching
from semantic_f1_core.matching.assignment import MEAN_TYPES, MeanType
from semantic_f1_core.scoring.metrics import Counting
from semantic_f1_score._checks import check_choice
from semantic_f1_score._options import (
    AVERAGES,
    Options,
    check_average_list,
    check_frame_metrics,
    check_options,
    make_component_metrics,
)
from semantic_f1_score._pipeline import Dataset, compute_averages, sum_dataset
from semantic_f1_score._results import (
    compute_hungarian_scores,
    compute_label_scores,
    compute_sample_columns,
    find_named_matches,
)
from semantic_f1_score._types import AverageName, LabelList, LabelWeight, ZeroDivision
from semantic_f1_score._vocabulary import Vocabulary
from semantic_f1_score.polars._mapping import QueryColumns, Selector, split_into_lists
from semantic_f1_score.similarity._similarity import MatrixLike


def pointwise(
    true: Selector,
    pred: Selector,
    similarity: MatrixLike | None = None,
    *,
    beta: float = 1.0,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
) -> pl.Expr:
    """Compute the precision, recall and F-score of each sample.

    Parameters
    ----------
    true : str, polars.Expr, list of str or Form
        Column or expression of true labels, or a list of one-hot columns. A wrapper such as
        `from_text` around it declares the format.
    pred : str, polars.Expr, list of str or Form
        Column or expression of predicted labels, in any format that `true` accepts. Wrap score
        columns in `from_scores`.
    similarity : Similarity, array-like of shape (n_labels, n_labels) or None, default=None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
    beta : float, default=1.0
        Weight of recall relative to precision. 0 gives precision and infinity gives recall.
    labels : array-like, default=None
        Labels whose credits count, in output order. Matching still uses all labels of a sample.
    label_weight : dict, Series or callable, default=None
        Finite, non-negative weight of each label that occurs. Matching ignores the weights.
    pos_label : hashable, default=1
        Has no effect, because this function has no `average`. Any other value gives a warning.
    zero_division : {"warn", 0.0, 1.0, np.nan}, default="warn"
        Value of an undefined score (0 / 0). `"warn"` gives 0 and a warning, and NaN excludes
        the score from the mean.
    counting : {"paper", "two-sided"}, default="paper"
        `"paper"` attributes partial credit to the predicted label. `"two-sided"` computes
        recall from the credit of the true labels.
    matching : {"best", "one-to-one"}, default="best"
        `"best"` gives each label the credit of its most similar label. `"one-to-one"` pairs the
        labels of a sample, and unpaired labels score 0.

    Returns
    -------
    expression : polars.Expr
        Struct named `scores`, with the fields `precision`, `recall` and `f1`. The F-score is
        named for `beta`, such as `f2`.

    Raises
    ------
    TypeError
        If `true` or `pred` is not a column name, an expression or a list of column names.
    ValueError
        If an option is invalid. Invalid data raises when the expression is evaluated.

    Examples
    --------
    >>> import polars as pl
    >>> S = sf.Similarity([[1, 0.5], [0.5, 1]], ["cat", "dog"])
    >>> df = pl.DataFrame({"true": [["cat"], ["dog"]], "pred": [["cat"], ["cat"]]})
    >>> df.select(sf.polars.pointwise("true", "pred", S)).unnest("scores").to_dict(as_series=False)
    {'precision': [1.0, 0.5], 'recall': [1.0, 0.5], 'f1': [1.0, 0.5]}
    """
    options = check_options(
        similarity,
        make_component_metrics(beta),
        labels=labels,
        label_weight=label_weight,
        pos_label=pos_label,
        zero_division=zero_division,
        counting=counting,
        matching=matching,
    )

    def score_samples(dataset: Dataset) -> pl.Series:
        return pl.DataFrame(compute_sample_columns(dataset, options)).to_struct()

    columns = QueryColumns(true, pred, options.backend)
    return columns.map_rows(score_samples, _get_scores_dtype(options)).alias("scores")


def matches(
    true: Selector,
    pred: Selector,
    similarity: MatrixLike | None = None,
    *,
    matching: Matching = "best",
) -> pl.Expr:
    """List the best match of each label in each sample.

    Parameters
    ----------
    true : str, polars.Expr, list of str or Form
        Column or expression of true labels, or a list of one-hot columns. A wrapper such as
        `from_text` around it declares the format.
    pred : str, polars.Expr, list of str or Form
        Column or expression of predicted labels, in any format that `true` accepts. Wrap score
        columns in `from_scores`.
    similarity : Similarity, array-like of shape (n_labels, n_labels) or None, default=None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
    matching : {"best", "one-to-one"}, default="best"
        `"best"` gives each label the credit of its most similar label. `"one-to-one"` pairs the
        labels of a sample, and unpaired labels score 0.

    Returns
    -------
    expression : polars.Expr
        Struct named `matches`, with two lists: `forward` has an item per predicted label and
        `reverse` an item per true label. Each item has a `label`, its `match` (null if
        unmatched) and its `credit`.

    Raises
    ------
    TypeError
        If `true` or `pred` is not a column name, an expression or a list of column names.
    ValueError
        If an option is invalid. Invalid data raises when the expression is evaluated.

    Examples
    --------
    >>> import polars as pl
    >>> S = sf.Similarity([[1, 0.5], [0.5, 1]], ["cat", "dog"])
    >>> df = pl.DataFrame({"true": [["cat"], ["dog"]], "pred": [["cat"], ["cat"]]})
    >>> result = df.select(sf.polars.matches("true", "pred", S))
    >>> result["matches"][1]["forward"]
    [{'label': 'cat', 'match': 'dog', 'credit': 0.5}]
    """
    backend = check_options(similarity, matching=matching).backend
    backend.check_has_labels("list as matched pairs")
    label_dtype = _get_label_dtype(backend.vocabulary)

    def match_samples(dataset: Dataset) -> pl.Series:
        (batch,) = dataset.encode_systems()
        # Index -1 represents no match.
        labels = _to_label_series(batch.vocabulary.labels, label_dtype).extend_constant(None, 1)
        columns = {}
        for name, (label_matches, label_sets) in find_named_matches(batch, matching).items():
            fields = {
                "label": labels[label_matches.label],
                "match": labels[label_matches.partner],
                "credit": label_matches.credit,
            }
            columns[name] = split_into_lists(pl.DataFrame(fields).to_struct(), label_sets.sizes)
        return pl.DataFrame(columns).to_struct()

    entry_dtype = pl.Struct({"label": label_dtype, "match": label_dtype, "credit": pl.Float64})
    dtype = pl.Struct({"forward": pl.List(entry_dtype), "reverse": pl.List(entry_dtype)})
    return QueryColumns(true, pred, backend).map_rows(match_samples, dtype).alias("matches")


def hungarian(
    true: Selector,
    pred: Selector,
    similarity: MatrixLike | None = None,
    *,
    mean_type: MeanType = "arithmetic",
    zero_division: ZeroDivision = "warn",
) -> pl.Expr:
    """Compute the Hungarian score of each sample.

    Parameters
    ----------
    true : str, polars.Expr, list of str or Form
        Column or expression of true labels, or a list of one-hot columns. A wrapper such as
        `from_text` around it declares the format.
    pred : str, polars.Expr, list of str or Form
        Column or expression of predicted labels, in any format that `true` accepts. Wrap score
        columns in `from_scores`.
    similarity : Similarity, array-like of shape (n_labels, n_labels) or None, default=None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
    mean_type : {"arithmetic", "harmonic"}, default="arithmetic"
        Mean over the label pairs of a sample.
    zero_division : {"warn", 0.0, 1.0, np.nan}, default="warn"
        Value of an undefined score (0 / 0). `"warn"` gives 0 and a warning, and NaN excludes
        the score from the mean.

    Returns
    -------
    expression : polars.Expr
        Float column named `hungarian`. Its mean is `hungarian_score`.

    Raises
    ------
    TypeError
        If `true` or `pred` is not a column name, an expression or a list of column names.
    ValueError
        If an option is invalid. Invalid data raises when the expression is evaluated.

    Examples
    --------
    >>> import polars as pl
    >>> S = sf.Similarity([[1, 0.5], [0.5, 1]], ["cat", "dog"])
    >>> df = pl.DataFrame({"true": [["cat"], ["dog"]], "pred": [["cat"], ["cat"]]})
    >>> df.select(sf.polars.hungarian("true", "pred", S))["hungarian"].to_list()
    [1.0, 0.5]
    """
    check_choice(mean_type, "mean_type", MEAN_TYPES)
    options = check_options(similarity, zero_division=zero_division)

    def score_samples(dataset: Dataset) -> pl.Series:
        return pl.Series(compute_hungarian_scores(dataset, options, mean_type))

    columns = QueryColumns(true, pred, options.backend)
    return columns.map_rows(score_samples, pl.Float64()).alias("hungarian")


def score(
    true: Selector,
    pred: Selector,
    similarity: MatrixLike | None = None,
    average: AverageName | Sequence[AverageName] = "auto",
    *,
    components: bool = False,
    beta: float = 1.0,
    sample_weight: str | pl.Expr | None = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
) -> pl.Expr:
    """Compute the F-score of the whole frame or of each group.

    Parameters
    ----------
    true : str, polars.Expr, list of str or Form
        Column or expression of true labels, or a list of one-hot columns. A wrapper such as
        `from_text` around it declares the format.
    pred : str, polars.Expr, list of str or Form
        Column or expression of predicted labels, in any format that `true` accepts. Wrap score
        columns in `from_scores`.
    similarity : Similarity, array-like of shape (n_labels, n_labels) or None, default=None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
    average : {"auto", "samples", "micro", "macro", "weighted", "binary"} or list, default="auto"
        `"samples"` is the mean over samples, `"micro"` pools all labels, `"macro"` is the mean over
        labels and `"weighted"` weights that mean by support. `"binary"` scores `pos_label`. For one
        score per label, use `per_label`. `"auto"` is `"samples"`, except for two 1-D inputs: there
        it is `"binary"` if `similarity` is None, and raises under a matrix of two labels. A list of
        `"samples"`, `"micro"`, `"macro"` and `"weighted"` reads and matches the columns only once.
    components : bool, default=False
        Whether to return precision and recall too.
    beta : float, default=1.0
        Weight of recall relative to precision. 0 gives precision and infinity gives recall.
    sample_weight : str or polars.Expr, default=None
        Column or expression with the non-negative weight of each sample.
    labels : array-like, default=None
        Labels whose credits count, in output order. Matching still uses all labels of a sample.
    label_weight : dict, Series or callable, default=None
        Finite, non-negative weight of each label that occurs. Matching ignores the weights.
    pos_label : hashable, default=1
        Label that `average="binary"` scores.
    zero_division : {"warn", 0.0, 1.0, np.nan}, default="warn"
        Value of an undefined score (0 / 0). `"warn"` gives 0 and a warning, and NaN excludes
        the score from the mean.
    counting : {"paper", "two-sided"}, default="paper"
        `"paper"` attributes partial credit to the predicted label. `"two-sided"` computes
        recall from the credit of the true labels.
    matching : {"best", "one-to-one"}, default="best"
        `"best"` gives each label the credit of its most similar label. `"one-to-one"` pairs the
        labels of a sample, and unpaired labels score 0.

    Returns
    -------
    expression : polars.Expr
        Aggregation named `f1`, which is null where there are no samples. With
        `components=True`, a struct named `scores`, with the fields `precision`, `recall` and
        `f1`. The F-score is named for `beta`, such as `f2`. With a list as `average`, a struct
        named `scores`, with a field for each average and metric, such as `macro_f1`.

    Raises
    ------
    TypeError
        If `true` or `pred` is not a column name, an expression or a list of column names.
    ValueError
        If `average` is None or an option is invalid. Invalid data raises when the expression is
        evaluated.

    Examples
    --------
    >>> import polars as pl
    >>> S = sf.Similarity([[1, 0.5], [0.5, 1]], ["cat", "dog"])
    >>> df = pl.DataFrame({"true": [["cat"], ["dog"]], "pred": [["cat"], ["cat"]]})
    >>> df.select(sf.polars.score("true", "pred", S)).item()
    0.75
    >>> df.select(sf.polars.score("true", "pred", S, ["samples", "micro"])).item()
    {'samples_f1': 0.75, 'micro_f1': 0.75}
    """
    averages = check_average_list(average) if isinstance(average, list | tuple) else ()
    options = check_options(
        similarity,
        check_frame_metrics(average, beta, components),
        averages[0] if averages else cast(AverageName, average),
        AVERAGES,
        labels=labels,
        label_weight=label_weight,
        pos_label=pos_label,
        zero_division=zero_division,
        counting=counting,
        matching=matching,
    )
    columns = QueryColumns(true, pred, options.backend, sample_weight)
    if averages:
        return _score_several_averages(columns, options, averages)

    def score_groups(dataset: Dataset) -> pl.Series:
        scores = compute_averages(sum_dataset(dataset, options), options)
        frame = pl.DataFrame(scores, options.metric_names)
        return frame.to_struct() if components else frame.to_series()

    if components:
        return columns.map_groups(score_groups, _get_scores_dtype(options)).alias("scores")
    return columns.map_groups(score_groups, pl.Float64()).alias(options.metric_names[0])


def per_label(
    true: Selector,
    pred: Selector,
    similarity: MatrixLike | None = None,
    *,
    beta: float = 1.0,
    sample_weight: str | pl.Expr | None = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
) -> pl.Expr:
    """Compute the scores of each label, in the whole frame or in each group.

    Parameters
    ----------
    true : str, polars.Expr, list of str or Form
        Column or expression of true labels, or a list of one-hot columns. A wrapper such as
        `from_text` around it declares the format.
    pred : str, polars.Expr, list of str or Form
        Column or expression of predicted labels, in any format that `true` accepts. Wrap score
        columns in `from_scores`.
    similarity : Similarity, array-like of shape (n_labels, n_labels) or None, default=None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
    beta : float, default=1.0
        Weight of recall relative to precision. 0 gives precision and infinity gives recall.
    sample_weight : str or polars.Expr, default=None
        Column or expression with the non-negative weight of each sample.
    labels : array-like, default=None
        Labels whose credits count, in output order. Matching still uses all labels of a sample.
    label_weight : dict, Series or callable, default=None
        Finite, non-negative weight of each label that occurs. Matching ignores the weights.
    pos_label : hashable, default=1
        Has no effect, because this function has no `average`. Any other value gives a warning.
    zero_division : {"warn", 0.0, 1.0, np.nan}, default="warn"
        Value of an undefined score (0 / 0). `"warn"` gives 0 and a warning, and NaN excludes
        the score from the mean.
    counting : {"paper", "two-sided"}, default="paper"
        `"paper"` attributes partial credit to the predicted label. `"two-sided"` computes
        recall from the credit of the true labels.
    matching : {"best", "one-to-one"}, default="best"
        `"best"` gives each label the credit of its most similar label. `"one-to-one"` pairs the
        labels of a sample, and unpaired labels score 0.

    Returns
    -------
    expression : polars.Expr
        List named `per_label`, of structs with the fields `label`, `precision`, `recall`, `f1`
        and `support`. The F-score is named for `beta`, such as `f2`.

    Raises
    ------
    TypeError
        If `true` or `pred` is not a column name, an expression or a list of column names.
    ValueError
        If an option is invalid. Invalid data raises when the expression is evaluated.

    Examples
    --------
    >>> import polars as pl
    >>> S = sf.Similarity([[1, 0.5], [0.5, 1]], ["cat", "dog"])
    >>> df = pl.DataFrame({"true": [["cat"], ["dog"]], "pred": [["cat"], ["cat"]]})
    >>> result = df.select(sf.polars.per_label("true", "pred", S, zero_division=0.0))
    >>> {item["label"]: round(item["f1"], 3) for item in result.item()}
    {'cat': 0.857, 'dog': 0.0}
    """
    options = check_options(
        similarity,
        make_component_metrics(beta),
        None,
        labels=labels,
        label_weight=label_weight,
        pos_label=pos_label,
        zero_division=zero_division,
        counting=counting,
        matching=matching,
    )
    label_dtype = _get_label_dtype(options.backend.vocabulary)

    def score_labels(dataset: Dataset) -> pl.Series:
        table = compute_label_scores(sum_dataset(dataset, options), options)
        group_indices, label_indices, columns = table.to_long_format(options.metric_names)
        label_column = _to_label_series(table.labels, label_dtype)[label_indices]
        entries = pl.DataFrame({"label": label_column, **columns}).to_struct()
        return split_into_lists(entries, np.bincount(group_indices, minlength=len(table.support)))

    is_weighted = sample_weight is not None or options.label_weight is not None
    fields = {
        "label": label_dtype,
        **_get_scores_dtype(options).to_schema(),
        "support": pl.Float64 if is_weighted else pl.Int64,
    }
    query_columns = QueryColumns(true, pred, options.backend, sample_weight)
    return query_columns.map_groups(score_labels, pl.List(pl.Struct(fields))).alias("per_label")


@pl.api.register_expr_namespace("semantic")
class SemanticNamespace:
    """Namespace `Expr.semantic`, registered when `semantic_f1_score.polars` is imported.

    `pointwise`, `matches`, `hungarian`, `score` and `per_label` call the function of the same
    name with the expression as `true`.

    Parameters
    ----------
    true : polars.Expr
        Expression of true labels.

    Examples
    --------
    >>> import polars as pl
    >>> import semantic_f1_score.polars
    >>> S = sf.Similarity([[1, 0.5], [0.5, 1]], ["cat", "dog"])
    >>> df = pl.DataFrame({"true": [["cat"], ["dog"]], "pred": [["cat"], ["cat"]]})
    >>> df.select(pl.col("true").semantic.score("pred", S)).item()
    0.75
    """

    def __init__(self, true: pl.Expr) -> None:
        self.pointwise = partial(pointwise, true)
        self.matches = partial(matches, true)
        self.hungarian = partial(hungarian, true)
        self.score = partial(score, true)
        self.per_label = partial(per_label, true)


def _score_several_averages(
    columns: QueryColumns, options: Options, averages: Sequence[AverageName]
) -> pl.Expr:
    """Return a struct with each metric of `options` under each of `averages`."""
    options_per_average = [evolve(options, average=average) for average in averages]
    field_names = [f"{average}_{name}" for average in averages for name in options.metric_names]

    def score_groups(dataset: Dataset) -> pl.Series:
        dataset.check_labels_are_not_column_names(options)
        totals = sum_dataset(dataset, evolve(options, average="deferred"))
        scores = []
        for average_options in options_per_average:
            scores.extend(compute_averages(totals, average_options))
        return pl.DataFrame(dict(zip(field_names, scores, strict=True))).to_struct()

    dtype = pl.Struct(dict.fromkeys(field_names, pl.Float64))
    return columns.map_groups(score_groups, dtype).alias("scores")


def _get_scores_dtype(options: Options) -> pl.Struct:
    """Return a struct with a float for each metric."""
    return pl.Struct(dict.fromkeys(options.metric_names, pl.Float64))


def _get_label_dtype(vocabulary: Vocabulary) -> pl.DataType:
    """Return String unless only integer classes can occur. polars needs it before any data."""
    is_closed = vocabulary.has_names and not vocabulary.allows_unknown
    if is_closed and set(map(type, vocabulary.classes)) == {int}:
        return pl.Int64()
    return pl.String()


def _to_label_series(labels: Sequence[Hashable], dtype: pl.DataType) -> pl.Series:
    """Convert labels to `dtype`."""
    if dtype == pl.String:
        labels = [str(label) for label in labels]
    return pl.Series(list(labels), dtype=dtype)
