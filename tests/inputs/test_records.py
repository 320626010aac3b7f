"""Record arrays are parsed like frames. Rows from `iterrows` and `itertuples` raise."""

import pandas as pd
import pytest

import semantic_f1_score as sf
from parametrization import parametrize_named
from toy_labels import ABC_SIMILARITY

FRAME = pd.DataFrame({"b": [0, 1], "a": [1, 0], "c": [0, 0]})
FRAME_ROWS_MESSAGE = "`y_pred` contains rows of a frame.*Pass the frame itself"


@parametrize_named(
    "convert",
    {
        "record array": lambda frame: frame.to_records(index=False),
        "list of records": lambda frame: list(frame.to_records(index=False)),
    },
)
def test_record_fields_are_matched_to_labels_by_name(convert):
    y_true = [["a"], ["b"]]
    assert sf.semantic_f1_score(y_true, convert(FRAME), ABC_SIMILARITY) == 1
    y_pred = sf.from_scores(convert(FRAME * 0.9), 0.5)
    assert sf.semantic_f1_score(y_true, y_pred, ABC_SIMILARITY) == 1


@parametrize_named(
    "convert",
    {
        "iterrows": lambda frame: [row for _, row in frame.iterrows()],
        "series in two orders": lambda frame: [frame.iloc[0], frame.iloc[1].sort_index()],
        "itertuples": lambda frame: frame.itertuples(index=False),
        "series of named tuples": lambda frame: pd.Series(list(frame.itertuples(index=False))),
        "the index as a field": lambda frame: frame.itertuples(),
        "renamed fields": lambda frame: frame.add_prefix("not ").itertuples(index=False),
    },
)
def test_iterated_frame_rows_raise(convert):
    with pytest.raises(TypeError, match=FRAME_ROWS_MESSAGE):
        sf.semantic_f1_score(FRAME, convert(FRAME), ABC_SIMILARITY)
    with pytest.raises(TypeError, match=FRAME_ROWS_MESSAGE):
        sf.semantic_f1_score(FRAME, sf.from_scores(convert(FRAME * 0.9), 0.5), ABC_SIMILARITY)


def test_itertuples_of_labels_raises():
    labels = pd.DataFrame({"first": ["a", "b"], "second": ["c", "a"]})
    y_true = [["c", "a"], ["a", "b"]]
    with pytest.raises(TypeError, match=FRAME_ROWS_MESSAGE):
        sf.semantic_f1_score(y_true, labels.itertuples(index=False), ABC_SIMILARITY)
    assert sf.semantic_f1_score(y_true, labels.to_numpy().tolist(), ABC_SIMILARITY) == 1
