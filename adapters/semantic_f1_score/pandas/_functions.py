"""The frame functions, and the accessor that forwards to them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from functools import partial, singledispatch
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, overload

import numpy as np
import pandas as pd

from semantic_f1_core.arrays import Array
from semantic_f1_core.batch import Matching
from semantic_f1_core.matching.assignment import MEAN_TYPES, MeanType
from semantic_f1_core.matching.match_indices import Matches
from semantic_f1_core.scoring.metrics import Counting
from semantic_f1_score._checks import check_choice, check_type
from semantic_f1_score._options import (
    AVERAGES,
    Options,
    check_frame_metrics,
    check_options,
    make_component_metrics,
)
from semantic_f1_score._pipeline import Dataset, read_dataset, sum_dataset
from semantic_f1_score._results import (
    compute_hungarian_scores,
    compute_sample_columns,
    find_named_matches,
)
from semantic_f1_score._types import AverageName, LabelList, LabelWeight, Shaped, ZeroDivision
from semantic_f1_score.pandas._frames import (
    GroupedTotals,
    Selector,
    assign_groups,
    select_arguments,
    select_columns,
    split_into_lists,
)
from semantic_f1_score.similarity._similarity import MatrixLike

if TYPE_CHECKING:
    import dask.dataframe as dd

Frame: TypeAlias = "pd.DataFrame | dd.DataFrame"
"""A pandas DataFrame or, once `semantic_f1_score.dask` is imported, a Dask one."""
GroupBy: TypeAlias = str | int | pd.Grouper | Iterable[object] | Shaped | Callable[[Any], Hashable]
"""The `by` argument of `DataFrame.groupby`, excluding None."""


def pointwise(
    df: pd.DataFrame,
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
) -> pd.DataFrame:
    """Compute the precision, recall and F-score of each sample.

    Parameters
    ----------
    df : pandas.DataFrame
        Frame with one sample per row.
    true : hashable, list or Form
        Column of true labels, or a list of one-hot columns. A wrapper such as `from_text`
        around it declares the format.
    pred : hashable, list or Form
        Column of predicted labels, in any format that `true` accepts. Wrap score columns in
        `from_scores`.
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
    scores : pandas.DataFrame of shape (n_samples, 3)
        Columns `precision`, `recall` and `f1`, with the index of `df`. The F-score is named for
        `beta`, such as `f2`.

    Raises
    ------
    TypeError
        If `df` is not a pandas frame.
    ValueError
        If a column is missing, a label is not in `similarity`, or an option is invalid.

    Examples
    --------
    >>> import pandas as pd
    >>> S = sf.Similarity([[1, 0.5], [0.5, 1]], ["cat", "dog"])
    >>> df = pd.DataFrame({"true": [["cat"], ["dog"]], "pred": [["cat"], ["cat"]]})
    >>> sf.pandas.pointwise(df, "true", "pred", S)
       precision  recall   f1
    0        1.0     1.0  1.0
    1        0.5     0.5  0.5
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
    dataset = _read_frame(df, true, pred, options)
    return pd.DataFrame(compute_sample_columns(dataset, options), df.index)


def matches(
    df: pd.DataFrame,
    true: Selector,
    pred: Selector,
    similarity: MatrixLike | None = None,
    *,
    matching: Matching = "best",
) -> pd.DataFrame:
    """List the best match of each label in each sample.

    Parameters
    ----------
    df : pandas.DataFrame
        Frame with one sample per row.
    true : hashable, list or Form
        Column of true labels, or a list of one-hot columns. A wrapper such as `from_text`
        around it declares the format.
    pred : hashable, list or Form
        Column of predicted labels, in any format that `true` accepts. Wrap score columns in
        `from_scores`.
    similarity : Similarity, array-like of shape (n_labels, n_labels) or None, default=None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
    matching : {"best", "one-to-one"}, default="best"
        `"best"` gives each label the credit of its most similar label. `"one-to-one"` pairs the
        labels of a sample, and unpaired labels score 0.

    Returns
    -------
    matches : pandas.DataFrame of shape (n_samples, 2)
        Lists of (label, match, credit) tuples, with the index of `df`: `forward` for the
        predicted labels and `reverse` for the true labels. The match is None for an unmatched
        label.

    Raises
    ------
    TypeError
        If `df` is not a pandas frame.
    ValueError
        If a column is missing, a label is not in `similarity`, or an option is invalid.

    Examples
    --------
    >>> import pandas as pd
    >>> S = sf.Similarity([[1, 0.5], [0.5, 1]], ["cat", "dog"])
    >>> df = pd.DataFrame({"true": [["cat"], ["dog"]], "pred": [["cat"], ["cat"]]})
    >>> sf.pandas.matches(df, "true", "pred", S)
                 forward            reverse
    0  [(cat, cat, 1.0)]  [(cat, cat, 1.0)]
    1  [(cat, dog, 0.5)]  [(dog, cat, 0.5)]
    """
    options = check_options(similarity, matching=matching)
    options.backend.check_has_labels("list as matched pairs")
    (batch,) = _read_frame(df, true, pred, options).encode_systems()
    labels = np.fromiter([*batch.vocabulary.labels, None], object)
    columns = {}
    for name, (label_matches, label_sets) in find_named_matches(batch, matching).items():
        columns[name] = split_into_lists(_to_match_tuples(label_matches, labels), label_sets.sizes)
    return pd.DataFrame(columns, df.index)


def hungarian(
    df: pd.DataFrame,
    true: Selector,
    pred: Selector,
    similarity: MatrixLike | None = None,
    *,
    mean_type: MeanType = "arithmetic",
    zero_division: ZeroDivision = "warn",
) -> pd.Series[float]:
    """Compute the Hungarian score of each sample.

    Parameters
    ----------
    df : pandas.DataFrame
        Frame with one sample per row.
    true : hashable, list or Form
        Column of true labels, or a list of one-hot columns. A wrapper such as `from_text`
        around it declares the format.
    pred : hashable, list or Form
        Column of predicted labels, in any format that `true` accepts. Wrap score columns in
        `from_scores`.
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
    scores : pandas.Series of shape (n_samples,)
        Scores, with the index of `df`. Their mean is `hungarian_score`.

    Raises
    ------
    TypeError
        If `df` is not a pandas frame.
    ValueError
        If a column is missing, a label is not in `similarity`, or an option is invalid.

    Examples
    --------
    >>> import pandas as pd
    >>> S = sf.Similarity([[1, 0.5], [0.5, 1]], ["cat", "dog"])
    >>> df = pd.DataFrame({"true": [["cat"], ["dog"]], "pred": [["cat"], ["cat"]]})
    >>> sf.pandas.hungarian(df, "true", "pred", S)
    0    1.0
    1    0.5
    Name: hungarian, dtype: float64
    """
    check_choice(mean_type, "mean_type", MEAN_TYPES)
    options = check_options(similarity, zero_division=zero_division)
    scores = compute_hungarian_scores(_read_frame(df, true, pred, options), options, mean_type)
    return pd.Series(scores, df.index, name="hungarian")


@overload
def score(
    df: Frame,
    true: Selector,
    pred: Selector,
    similarity: MatrixLike | None = None,
    by: None = None,
    average: AverageName = "auto",
    *,
    components: Literal[False] = False,
    beta: float = 1.0,
    sample_weight: Hashable = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
) -> float: ...
@overload
def score(
    df: Frame,
    true: Selector,
    pred: Selector,
    similarity: MatrixLike | None = None,
    by: None = None,
    average: AverageName = "auto",
    *,
    components: Literal[True],
    beta: float = 1.0,
    sample_weight: Hashable = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
) -> pd.Series[float]: ...
@overload
def score(
    df: Frame,
    true: Selector,
    pred: Selector,
    similarity: MatrixLike | None = None,
    by: None = None,
    average: AverageName = "auto",
    *,
    components: bool = False,
    beta: float = 1.0,
    sample_weight: Hashable = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
) -> float | pd.Series[float]: ...
@overload
def score(
    df: Frame,
    true: Selector,
    pred: Selector,
    similarity: MatrixLike | None = None,
    by: GroupBy = ...,
    average: AverageName = "auto",
    *,
    components: Literal[False] = False,
    beta: float = 1.0,
    sample_weight: Hashable = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
) -> pd.Series[float]: ...
@overload
def score(
    df: Frame,
    true: Selector,
    pred: Selector,
    similarity: MatrixLike | None = None,
    by: GroupBy = ...,
    average: AverageName = "auto",
    *,
    components: Literal[True],
    beta: float = 1.0,
    sample_weight: Hashable = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
) -> pd.DataFrame: ...
@overload
def score(
    df: Frame,
    true: Selector,
    pred: Selector,
    similarity: MatrixLike | None = None,
    by: GroupBy = ...,
    average: AverageName = "auto",
    *,
    components: bool = False,
    beta: float = 1.0,
    sample_weight: Hashable = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
) -> pd.Series[float] | pd.DataFrame: ...
def score(
    df: Frame,
    true: Selector,
    pred: Selector,
    similarity: MatrixLike | None = None,
    by: GroupBy | None = None,
    average: AverageName = "auto",
    *,
    components: bool = False,
    beta: float = 1.0,
    sample_weight: Hashable = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
) -> float | pd.Series[float] | pd.DataFrame:
    """Compute the F-score of the whole frame or of each group.

    Parameters
    ----------
    df : pandas.DataFrame or dask.dataframe.DataFrame
        Frame with one sample per row. A Dask frame requires `semantic_f1_score.dask` to be
        imported, and is computed immediately.
    true : hashable, list or Form
        Column of true labels, or a list of one-hot columns. A wrapper such as `from_text`
        around it declares the format.
    pred : hashable, list or Form
        Column of predicted labels, in any format that `true` accepts. Wrap score columns in
        `from_scores`.
    similarity : Similarity, array-like of shape (n_labels, n_labels) or None, default=None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
    by : column name, list, array-like, dict, callable or pandas.Grouper, default=None
        Group keys, as in `DataFrame.groupby`. For a Dask frame, column names only. Samples with
        a missing key form a separate group.
    average : {"auto", "samples", "micro", "macro", "weighted", "binary"}, default="auto"
        `"samples"` is the mean over samples, `"micro"` pools all labels, `"macro"` is the mean over
        labels and `"weighted"` weights that mean by support. `"binary"` scores `pos_label`. For one
        score per label, use `per_label`. `"auto"` is `"samples"`, except for two 1-D inputs: there
        it is `"binary"` if `similarity` is None, and raises under a matrix of two labels.
    components : bool, default=False
        Whether to return precision and recall too.
    beta : float, default=1.0
        Weight of recall relative to precision. 0 gives precision and infinity gives recall.
    sample_weight : hashable, default=None
        Column with the non-negative weight of each sample.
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
    score : float, pandas.Series or pandas.DataFrame
        A float, or with `by` a Series indexed by group. With `components=True`, a Series of
        `precision`, `recall` and `f1`, or with `by` a frame of those columns indexed by group.
        The F-score is named for `beta`, such as `f2`.

    Raises
    ------
    TypeError
        If `df` is not a pandas or Dask frame.
    ValueError
        If a column is missing, `df` is empty, `average` is None, a label is not in
        `similarity`, or an option is invalid.

    Examples
    --------
    >>> import pandas as pd
    >>> S = sf.Similarity([[1, 0.5], [0.5, 1]], ["cat", "dog"])
    >>> df = pd.DataFrame({"true": [["cat"], ["dog"]], "pred": [["cat"], ["cat"]]})
    >>> sf.pandas.score(df, "true", "pred", S)
    0.75
    >>> df["split"] = ["dev", "test"]
    >>> sf.pandas.score(df, "true", "pred", S, by="split").to_dict()
    {'dev': 1.0, 'test': 0.5}
    """
    options = check_options(
        similarity,
        check_frame_metrics(average, beta, components),
        average,
        AVERAGES,
        labels=labels,
        label_weight=label_weight,
        pos_label=pos_label,
        zero_division=zero_division,
        counting=counting,
        matching=matching,
    )
    return sum_frame(df, true, pred, by, sample_weight, options).compute_scores(options)


def per_label(
    df: Frame,
    true: Selector,
    pred: Selector,
    similarity: MatrixLike | None = None,
    by: GroupBy | None = None,
    *,
    beta: float = 1.0,
    sample_weight: Hashable = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
) -> pd.DataFrame:
    """Compute the scores of each label, in the whole frame or in each group.

    Parameters
    ----------
    df : pandas.DataFrame or dask.dataframe.DataFrame
        Frame with one sample per row. A Dask frame requires `semantic_f1_score.dask` to be
        imported, and is computed immediately.
    true : hashable, list or Form
        Column of true labels, or a list of one-hot columns. A wrapper such as `from_text`
        around it declares the format.
    pred : hashable, list or Form
        Column of predicted labels, in any format that `true` accepts. Wrap score columns in
        `from_scores`.
    similarity : Similarity, array-like of shape (n_labels, n_labels) or None, default=None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
    by : column name, list, array-like, dict, callable or pandas.Grouper, default=None
        Group keys, as in `DataFrame.groupby`. For a Dask frame, column names only. Samples with
        a missing key form a separate group.
    beta : float, default=1.0
        Weight of recall relative to precision. 0 gives precision and infinity gives recall.
    sample_weight : hashable, default=None
        Column with the non-negative weight of each sample.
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
    scores : pandas.DataFrame
        Columns `precision`, `recall`, `f1` and `support`, indexed by the group keys, if any,
        and by label. The F-score is named for `beta`, such as `f2`.

    Raises
    ------
    TypeError
        If `df` is not a pandas or Dask frame.
    ValueError
        If a column is missing, `df` is empty, a label is not in `similarity`, or an option is
        invalid.

    Examples
    --------
    >>> import pandas as pd
    >>> S = sf.Similarity([[1, 0.5], [0.5, 1]], ["cat", "dog"])
    >>> df = pd.DataFrame({"true": [["cat"], ["dog"]], "pred": [["cat"], ["cat"]]})
    >>> scores = sf.pandas.per_label(df, "true", "pred", S, zero_division=0.0)
    >>> scores["f1"].round(3).to_dict()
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
    return sum_frame(df, true, pred, by, sample_weight, options).compute_label_frame(options)


@pd.api.extensions.register_dataframe_accessor("semantic")
class SemanticAccessor:
    """Accessor `df.semantic`, registered when `semantic_f1_score.pandas` is imported.

    `pointwise`, `matches`, `hungarian`, `score` and `per_label` call the function of the same
    name with the frame as `df`.

    Parameters
    ----------
    df : pandas.DataFrame
        Frame with one sample per row.

    Examples
    --------
    >>> import pandas as pd
    >>> import semantic_f1_score.pandas
    >>> S = sf.Similarity([[1, 0.5], [0.5, 1]], ["cat", "dog"])
    >>> df = pd.DataFrame({"true": [["cat"], ["dog"]], "pred": [["cat"], ["cat"]]})
    >>> df.semantic.score("true", "pred", S)
    0.75
    """

    def __init__(self, df: pd.DataFrame) -> None:
        self.pointwise = partial(pointwise, df)
        self.matches = partial(matches, df)
        self.hungarian = partial(hungarian, df)
        self.score = partial(score, df)
        self.per_label = partial(per_label, df)


@singledispatch
def sum_frame(
    df: Any, true: Selector, pred: Selector, by: object, weight_column: Hashable, options: Options
) -> GroupedTotals:
    """Return the totals of each group. The `dask` module registers its own implementation."""
    dataset = _read_frame(df, true, pred, options, weight_column).check_not_empty()
    dataset, keys, all_keys = assign_groups(dataset, df, by)
    return GroupedTotals(sum_dataset(dataset, options), keys, all_keys)


def _read_frame(
    df: pd.DataFrame,
    true: Selector,
    pred: Selector,
    options: Options,
    weight_column: Hashable = None,
) -> Dataset:
    """Select and read the columns of a call."""
    check_type(df, "df", pd.DataFrame)
    weights = None
    if weight_column is not None:
        weights = select_columns(df, weight_column, "sample_weight")
    return read_dataset(select_arguments(df, true, pred), options.backend, weights)


def _to_match_tuples(label_matches: Matches, labels: Array) -> Array:
    """Return (label, match, credit) for each entry. `labels[-1]` represents no match."""
    # A pair has the same credit in every sample, so its entries share one tuple.
    codes, pair_keys = pd.factorize(label_matches.label * len(labels) + label_matches.partner + 1)
    entries = np.empty(len(pair_keys), np.intp)
    entries[codes] = np.arange(len(codes))
    tuples = zip(
        labels[label_matches.label[entries]].tolist(),
        labels[label_matches.partner[entries]].tolist(),
        label_matches.credit[entries].tolist(),
        strict=True,
    )
    return np.fromiter(tuples, object).take(codes)
