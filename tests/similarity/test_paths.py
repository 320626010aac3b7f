"""`build_edges` makes each prefix of a path a node."""

import pandas as pd
import polars as pl
import pytest

import semantic_f1_score as sf
from semantic_f1_score.similarity import build_edges

PATHS = [("Apparel", "Shoes", "Other"), ("Apparel", "Bags", "Other"), ("Toys", "Other")]
STRINGS = [" > ".join(path) for path in PATHS]
PADDED_PATHS = [(*path, None)[:3] for path in PATHS]


@pytest.mark.parametrize(
    ("labels", "sep"),
    [
        (STRINGS, None),
        (STRINGS, " > "),
        (["/" + "/".join(path) for path in PATHS], "/"),
        (PATHS, None),
    ],
)
def test_leaves_with_one_name_stay_apart(labels, sep):
    edges = build_edges(labels, sep)
    y_true = sf.with_ancestors([[labels[0]]] * 3, edges)
    y_pred = sf.with_ancestors([[label] for label in labels], edges)

    assert len(edges) == 7
    assert sf.evaluate(y_true, y_pred).rows()["f1"] == pytest.approx([1, 1 / 3, 0])
    assert set(labels) <= set(sf.similarity.hierarchy(edges).labels)


@pytest.mark.parametrize(
    "paths",
    [
        PADDED_PATHS,
        pd.DataFrame(PADDED_PATHS),
        pl.DataFrame(PADDED_PATHS, orient="row"),
        pl.Series(list(map(list, PATHS))),
        pd.Series(STRINGS * 2),
        [*STRINGS, None, " ", ()],
        pl.DataFrame({"path": STRINGS}),
    ],
)
def test_containers_give_the_same_edges(paths):
    assert build_edges(paths, " > ") == build_edges(STRINGS)


def test_path_of_one_level_is_a_root():
    assert build_edges(["A > B", "C"]) == [(None, "A"), ("A", "A > B"), (None, "C")]


@pytest.mark.parametrize(
    ("paths", "sep", "message"),
    [
        ([], None, "empty"),
        (STRINGS, "", "`sep` is empty"),
        (["a/b"], None, "as `sep`"),
        (["a > > b"], None, "blank"),
        ([("a", None, "b")], None, "blank"),
        (["a > b", "a>b>c"], None, "one spelling"),
        ([["a > b", "a > c"]], ">", "flat list"),
    ],
)
def test_invalid_paths_raise(paths, sep, message):
    with pytest.raises(ValueError, match=message):
        build_edges(paths, sep)


@pytest.mark.parametrize(
    "edges",
    [STRINGS, PATHS, PATHS[:2], [("a", "b", "c"), ("a", "b", "d")], pd.DataFrame(PADDED_PATHS)],
)
def test_paths_passed_as_edges_name_build_edges(edges):
    with pytest.raises((TypeError, ValueError), match="build_edges"):
        sf.similarity.hierarchy(edges)
