"""`agreement` aligns ratings by item, and requires `blank` to interpret blank cells."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

import semantic_f1_score as sf
from assertions import assert_raises
from parametrization import parametrize_named
from toy_labels import a, b

X_RATINGS = [[a], [b], [], [a, b]]
Y_RATINGS = [[a], [], [], [b]]
# The ratings of raters "x" and "y", with one column per rater and with one row per rating.
WIDE_CSV = 'item,x,y\n0,a,a\n1,b,\n2,,\n3,"a,b",b\n'
LONG_FRAME = pd.read_csv(io.StringIO(WIDE_CSV)).melt(
    "item", var_name="annotator", value_name="labels"
)
parametrize_csv_readers = parametrize_named(
    "read_csv",
    {
        "pandas": pd.read_csv,
        "pandas, as text": lambda file: pd.read_csv(file, dtype=str, keep_default_na=False),
        "polars": pl.read_csv,
    },
)


@parametrize_csv_readers
@pytest.mark.parametrize("is_long", [False, True])
def test_agreement_requires_blank_argument_for_empty_text(read_csv, is_long):
    if is_long:
        ratings = read_csv(io.StringIO(LONG_FRAME.to_csv(index=False)))
        options = {"labels": sf.from_text("labels")}
    else:
        table = read_csv(io.StringIO(WIDE_CSV))
        ratings = {rater: sf.from_text(table[rater]) for rater in "xy"}
        options = {}

    with assert_raises('blank="no labels"'):
        sf.agreement(ratings, **options)
    for blank, replacement in [("no labels", []), ("not rated", None)]:
        explicit_ratings = {
            "x": [labels or replacement for labels in X_RATINGS],
            "y": [labels or replacement for labels in Y_RATINGS],
        }
        expected = sf.agreement(explicit_ratings)
        assert sf.agreement(ratings, blank=blank, **options).alpha == expected.alpha


@parametrize_named(
    "y_ratings",
    {
        "shuffled Series": pd.Series(Y_RATINGS).iloc[[3, 1, 0]],
        "dict": {3: Y_RATINGS[3], 0: Y_RATINGS[0], 1: Y_RATINGS[1]},
        "one-hot frame": pd.DataFrame({a: [0, 1, 0], b: [1, 0, 0]}, [3, 0, 1]),
    },
)
def test_agreement_aligns_raters_by_item(y_ratings):
    """`y_ratings` is out of order and omits item 2."""
    expected = sf.agreement(
        {"x": X_RATINGS, "y": [*Y_RATINGS[:2], None, Y_RATINGS[3]]}, systems={"model": Y_RATINGS}
    )
    actual = sf.agreement(
        {"y": y_ratings, "x": pd.Series(X_RATINGS)}, systems={"model": pd.Series(Y_RATINGS)}
    )
    assert actual.alpha == pytest.approx(expected.alpha)
    assert actual.gaps["model"].estimate == pytest.approx(expected.gaps["model"].estimate)


@parametrize_named(
    ("ratings", "message"),
    {
        "no shared item": (
            {"x": pd.Series(X_RATINGS), "y": pd.Series(Y_RATINGS, list("0123"))},
            "shares no item",
        ),
        "duplicate item": (
            {"x": pd.Series(X_RATINGS), "y": pd.Series(Y_RATINGS, [0, 1, 1, 2])},
            "1 twice",
        ),
        "list with conflicting index orders": (
            {"x": pd.Series(X_RATINGS), "y": pd.Series(Y_RATINGS)[::-1], "z": Y_RATINGS},
            "as a dict by item",
        ),
    },
)
def test_agreement_raises_on_unalignable_raters(ratings, message):
    with assert_raises(message):
        sf.agreement(ratings)


def test_agreement_raises_on_column_argument_for_non_table_ratings():
    for ratings in {"x": X_RATINGS, "y": Y_RATINGS}, [(0, "x", a), (0, "y", a)]:
        with assert_raises("name the columns of a table"):
            sf.agreement(ratings, labels=["AF"])


def test_pivot_suggested_by_agreement_error_preserves_empty_ratings():
    """After the pivot, all zeros is an empty rating and all NaN is a missing rating."""
    records = [
        (item, label, label in X_RATINGS[item], label in Y_RATINGS[item])
        for item in range(4)
        for label in (a, b)
    ]
    table = pd.DataFrame(records, columns=["item", "label", "x", "y"])
    table = table.astype({"x": float, "y": float})
    table.loc[table["item"] == 1, "y"] = np.nan
    with assert_raises(r"df.pivot\(index=item"):
        sf.agreement(table)

    ratings = {rater: table.pivot(index="item", columns="label", values=rater) for rater in "xy"}
    expected = sf.agreement({"x": X_RATINGS, "y": [Y_RATINGS[0], None, *Y_RATINGS[2:]]})
    assert sf.agreement(ratings).alpha == expected.alpha


@parametrize_csv_readers
def test_agreement_requires_blank_argument_for_multiclass_ratings(read_csv):
    table = read_csv(io.StringIO("x,y\na,a\n,b\nb,b\n"))
    ratings = {rater: table[rater] for rater in "xy"}
    with assert_raises('blank="no labels"'):
        sf.agreement(ratings)
    assert sf.agreement(ratings, blank="not rated").alpha == 1


def test_agreement_raises_on_list_mixed_with_reordered_dict():
    rating_list = [["a"], ["b"], ["c"]]
    ratings_by_item = {2: ["c"], 1: ["b"], 0: ["a"]}
    with pytest.raises(ValueError, match="as a dict by item"):
        sf.agreement({"x": rating_list, "y": ratings_by_item})
    assert sf.agreement({"x": dict(enumerate(rating_list)), "y": ratings_by_item}).alpha == 1


def test_agreement_raises_on_integer_and_string_variants_of_item_key():
    integer_keyed = {1: "a", 2: "b", 3: "b"}
    mixed_keyed = {1: "a", "2": "a", 3: "b"}
    with pytest.raises(ValueError, match="may be one"):
        sf.agreement({"x": integer_keyed, "y": mixed_keyed})
    with pytest.raises(ValueError, match="may be one"):
        sf.agreement({"x": integer_keyed, "y": integer_keyed}, systems={"model": mixed_keyed})
