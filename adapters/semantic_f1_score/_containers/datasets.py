"""Convert a Hugging Face `Dataset`, or one of its columns, through its Arrow data."""

from __future__ import annotations

from collections.abc import Mapping
from functools import reduce
from typing import Any

import pyarrow.compute as pc
from attrs import evolve

from semantic_f1_score._containers.arrow import convert_arrow
from semantic_f1_score._containers.column import Column
from semantic_f1_score._containers.python import convert_sequence
from semantic_f1_score._containers.table import Container, to_column
from semantic_f1_score._libraries import is_library_instance


def convert_dataset(data: Any, name: str) -> Container:
    """Convert a dataset or a column. The names of a `ClassLabel` become `class_names`."""
    dataset = data
    field_path: list[str] = []
    while hasattr(dataset, "source"):
        field_path.insert(0, dataset.column_name)
        dataset = dataset.source

    container: Container
    # An iterable data set has no Arrow table, and a transform computes values that the table lacks.
    is_iterable = is_library_instance(dataset, "datasets", "IterableDataset")
    if is_iterable or dataset.format["type"] == "custom":
        container = convert_sequence(list(data), name)
    else:
        column_names = field_path[:1] or dataset.format["columns"]
        arrow_data = dataset.with_format(None).select_columns(column_names).with_format("arrow")[:]
        if field_path:
            arrow_data = reduce(pc.struct_field, field_path[1:], arrow_data[field_path[0]])
        container = convert_arrow(arrow_data, name)

    feature = dataset.features
    for field_name in field_path:
        feature = feature.get(field_name) if isinstance(feature, Mapping) else None
    class_names = _get_class_names(feature)
    if not class_names:
        return container
    column: Column = to_column(container)
    return evolve(column, class_names=class_names)


def _get_class_names(feature: Any) -> list[str] | None:
    """Return the names of a `ClassLabel` feature, or of a list of it."""
    if isinstance(feature, dict) and len(feature) == 1:
        (feature,) = feature.values()
    value_feature = getattr(feature, "feature", feature)
    return getattr(value_feature, "names", None)
