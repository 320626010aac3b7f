"""Select the columns and groups of a pandas frame, and convert results to pandas objects."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from attrs import evolve, frozen

from semantic_f1_core.arrays import Array, Ints, compute_offsets
from semantic_f1_score._checks import format_value
from semantic_f1_score._labels import is_hashable
from semantic_f1_score._options import Options
from semantic_f1_score._pipeline import Dataset, LabeledTotals, compute_averages
from semantic_f1_score._results import compute_label_scores
from semantic_f1_score.inputs.base import Form, map_wrapped_data

Selector: TypeAlias = Hashable | Sequence[Hashable] | Form


@frozen(eq=False)
class GroupedTotals:
    """The totals of a frame, with the key of each group.

    Attributes
    ----------
    sums : LabeledTotals
        The sums of each group.
    keys : Index or None
        The key of each group. None if the samples were not grouped.
    all_keys : Index or None
        All keys if some groups have no samples, such as empty time bins. Otherwise None.
    """

    sums: LabeledTotals
    keys: pd.Index | None
    all_keys: pd.Index | None = None

    def compute_scores(self, options: Options) -> float | pd.Series[float] | pd.DataFrame:
        """Return the averages, with an axis for any groups and an axis for any components."""
        scores = compute_averages(self.sums, options)
        if self.keys is None:
            values = [float(group_scores[0]) for group_scores in scores]
            return values[0] if len(values) == 1 else pd.Series(values, options.metric_names)
        frame = pd.DataFrame(dict(zip(options.metric_names, scores, strict=True)), self.keys)
        if self.all_keys is not None:
            frame = frame.reindex(self.all_keys)
        return frame.iloc[:, 0] if len(scores) == 1 else frame

    def compute_label_frame(self, options: Options) -> pd.DataFrame:
        """Return the scores of each label, indexed by any groups and then by label."""
        table = compute_label_scores(self.sums, options)
        group_indices, label_indices, columns = table.to_long_format(options.metric_names)
        index = pd.Index(table.labels, name="label", tupleize_cols=False).take(label_indices)
        if self.keys is not None:
            keys = self.keys.take(group_indices)
            levels = [keys.get_level_values(level) for level in range(keys.nlevels)]
            index = pd.MultiIndex.from_arrays([*levels, index])
        return pd.DataFrame(columns, index)


def assign_groups(
    dataset: Dataset, df: pd.DataFrame, by: object
) -> tuple[Dataset, pd.Index | None, pd.Index | None]:
    """Return `dataset` with each sample's group, and the keys of `GroupedTotals`."""
    if by is None:
        return dataset, None, None
    groups, keys = factorize_groups(df, by)
    has_samples = np.bincount(groups, minlength=len(keys)) > 0
    if has_samples.all():
        return evolve(dataset, groups=groups, group_count=len(keys)), keys, None
    used_keys = keys[has_samples]
    groups = compute_offsets(has_samples).take(groups)
    return evolve(dataset, groups=groups, group_count=len(used_keys)), used_keys, keys


def select_arguments(df: pd.DataFrame, true: Selector, pred: Selector) -> dict[str, object]:
    """Replace the column names in `true` and `pred` by those columns of `df`."""
    return {
        "true": map_wrapped_data(true, partial(select_columns, df, name="true")),
        "pred": map_wrapped_data(pred, partial(select_columns, df, name="pred")),
    }


def select_columns(df: pd.DataFrame, columns: Any, name: str) -> Any:
    """Return one column as a Series, or a list of columns as a frame.

    `name` is the parameter to report if a column is missing.
    """
    is_list = isinstance(columns, list | pd.Index)
    column_list = list(columns) if is_list else [columns]
    for column in column_list:
        if not is_hashable(column) or column not in df.columns:
            raise _make_missing_column_error(df, format_value(column), name)
    return df[column_list if is_list else columns]


def _make_missing_column_error(df: pd.DataFrame, column_text: str, name: str) -> ValueError:
    """Return the error for a column, requested through the parameter `name`, that `df` lacks."""
    return ValueError(
        f"`{name}`: {column_text} is not a column of the frame. Available columns: "
        f"{format_value(list(df))}."
    )


def factorize_groups(df: pd.DataFrame, by: Any) -> tuple[Ints, pd.Index]:
    """Return the group index of each row, and the sorted group keys. A null key forms a group."""
    try:
        if isinstance(by, list) and len(by) == 1 and isinstance(by[0], pd.Grouper):
            by = by[0]
        if isinstance(by, pd.Grouper):
            return _factorize_grouper(df, by)
        if isinstance(by, list):
            by = [_compute_row_keys(df, key) if isinstance(key, pd.Grouper) else key for key in by]
        grouped = df.groupby(by, dropna=False, observed=True)
        return np.asarray(grouped.ngroup(), np.intp), grouped.size().index
    except KeyError as error:
        raise _make_missing_column_error(df, str(error), "by") from None
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"`by` must be valid for `DataFrame.groupby`, such as a column name or a list of "
            f"them, got {format_value(by)}: {error}"
        ) from error


def _factorize_grouper(df: pd.DataFrame, grouper: pd.Grouper) -> tuple[Ints, pd.Index]:
    """Return the group index of each row under `grouper`, and the group keys."""
    # A `Grouper` may sort the rows before it numbers them, so an extra column records the original
    # row indices. Its name is a new object, which cannot collide with another column.
    index_column: Any = object()
    indexed_frame = df.copy(deep=False)
    indexed_frame[index_column] = np.arange(len(df))
    grouped = indexed_frame.groupby(grouper, dropna=False, observed=True)
    keys = grouped.size().index
    row_indices = grouped.head(len(df) + 1)[index_column].to_numpy()

    # Rows that are in no bin form a last group, whose key is NaT.
    groups = np.full(len(df), len(keys), np.intp)
    groups[row_indices] = grouped.ngroup().dropna().to_numpy()
    if len(row_indices) < len(df):
        keys = keys.insert(len(keys), pd.NaT)
    return groups, keys


def _compute_row_keys(df: pd.DataFrame, grouper: pd.Grouper) -> pd.Index:
    """Return the group key of each row under `grouper`."""
    groups, keys = _factorize_grouper(df, grouper)
    return keys.take(groups)


def split_into_lists(values: Array, sizes: Array) -> Array:
    """Split the object array `values` into an object array of lists with lengths `sizes`."""
    items = values.tolist()
    bounds = pairwise(compute_offsets(sizes).tolist())
    return np.fromiter((items[start:stop] for start, stop in bounds), object, len(sizes))
