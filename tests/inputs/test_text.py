"""Serialized label lists are parsed only by `from_text`, which raises on malformed text."""

from math import nan

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import semantic_f1_score as sf
from assertions import assert_allclose, assert_raises
from parametrization import parametrize_named
from semantic_f1_score import from_ids, from_onehot, from_text, semantic_f1_score
from toy_labels import ABC_IDENTITY, ABC_SIMILARITY, OPEN_SIMILARITY, a, b, c

CONTAINERS = {"list": list, "polars": pl.Series, "arrow": pa.array, "pandas": pd.Series}


@parametrize_named(
    "text",
    {
        "commas": "a,b",
        "commas and spaces": "a, b",
        "extra spaces and commas": " b ,a,",
        "python list": "['a', 'b']",
        "json": '["a","b"]',
        "numpy array": "['a' 'b']",
        "unquoted list": "[a, b]",
        "python set": "{'a', 'b'}",
        "python tuple": "('a', 'b')",
        "quotes without brackets": "'a', 'b'",
        "json escape": '["\\u0061", "b"]',
        "numpy strings": "[np.str_('a'), np.str_('b')]",
        "numpy ids": "[0 1]",
        "ids": "0, 1",
    },
)
def test_from_text_parses_list_syntax(text):
    assert semantic_f1_score(from_text([text]), [[a, b]], ABC_IDENTITY) == 1


def test_from_text_parses_empty_and_null_text_as_empty_set():
    texts = from_text(["a;b", "", None, nan, "[]", " "], sep=";")
    assert (
        semantic_f1_score(texts, [[a, b], [], [], [], [], []], ABC_IDENTITY, zero_division=1) == 1
    )


def test_from_text_keeps_quotes_and_commas_inside_quoted_labels():
    assert semantic_f1_score(from_text(["""["it's", 'x, y']"""]), [["it's", "x, y"]]) == 1


@parametrize_named(
    ("y_true", "y_pred", "similarity", "options", "expected"),
    {
        "one-hot rows": (
            from_onehot(from_text(["[1, 0, 0]"])),
            from_onehot(from_text(["[0. 1. 0.]"])),
            ABC_SIMILARITY,
            {},
            0.7,
        ),
        "number and NaN": (
            from_text([0, nan]),
            [[a], []],
            ABC_SIMILARITY,
            {"zero_division": 1},
            1,
        ),
        "space-delimited ids": ([[a, b], [c]], from_text(["0 1", "2"], " "), ABC_SIMILARITY, {}, 1),
        "space-delimited ids, open matrix": (
            [[a, b], [c]],
            from_text(["0 1", "2"], " "),
            OPEN_SIMILARITY,
            {},
            1,
        ),
        "year as unknown label": ([[a]], from_text(["a, 2020"]), OPEN_SIMILARITY, {}, 2 / 3),
        "known label with pipe": (
            from_text(["a|b"]),
            from_text(["a|b"]),
            sf.similarity.identity(["a|b", a, b]),
            {},
            1,
        ),
        "brackets and quotes in labels": (
            from_text(["Tick (insect), it's, :), [3H]x"]),
            [["Tick (insect)", "it's", ":)", "[3H]x"]],
            None,
            {},
            1,
        ),
        "known labels in brackets": (
            from_text(["[UNK], [PAD]"]),
            [["[UNK]", "[PAD]"]],
            sf.similarity.identity(["[UNK]", "[PAD]"]),
            {},
            1,
        ),
        "numpy integers": (
            from_ids(from_text(["[np.int64(0), np.int64(1)]"])),
            [[a, b]],
            ABC_SIMILARITY,
            {},
            1,
        ),
        "array repr": (
            from_ids(from_text(["array([0., 1.], dtype=float32)"])),
            [[a, b]],
            ABC_SIMILARITY,
            {},
            1,
        ),
        "numpy one-hot scalars": (
            from_onehot(from_text(["[np.int64(0), np.int64(1), np.True_]"])),
            [[b, c]],
            ABC_SIMILARITY,
            {},
            1,
        ),
        "sets and tuples": (
            from_text(["frozenset({'a', 'b'})", "set()", "('c',)"]),
            [[a, b], [], [c]],
            ABC_SIMILARITY,
            {"zero_division": 1},
            1,
        ),
    },
)
def test_from_text_parses_numbers_reprs_and_punctuated_labels(
    y_true, y_pred, similarity, options, expected
):
    assert_allclose(semantic_f1_score(y_true, y_pred, similarity, **options), expected)


@parametrize_named(
    ("y_true", "y_pred", "similarity", "expected"),
    {
        "category and number": (
            ["Married, absent", "1,000"],
            ["Married, present", "1,000"],
            None,
            0.5,
        ),
        "no part is a label": (["anger,joy"], ["joy,fear"], None, 0),
        "comma and space, one part is a label": (["a, b", a], ["b, a", a], None, 0.5),
        "phrase": (["Male speech, man speaking"], ["Male speech, man speaking"], None, 1),
        "chemical names": (
            ["N,N-dimethyl", "N,N-diethyl"],
            ["N,N-dimethyl", "N,N-diethyl"],
            None,
            1,
        ),
    },
)
def test_multiclass_label_with_comma_is_not_split(y_true, y_pred, similarity, expected):
    assert_allclose(semantic_f1_score(y_true, y_pred, similarity, average="samples"), expected)


@parametrize_named(
    ("y_true", "y_pred", "similarity"),
    {
        "commas": (["anger,joy"], ["joy"], None),
        "commas and spaces": (["a, b", a], ["b, a", b], None),
        "list repr": (["['a', 'b']"], [[a]], ABC_SIMILARITY),
        "commas, with a matrix": (["a,b"], [[a]], ABC_SIMILARITY),
        "list repr, no matrix": (["['a', 'b']"], [[a]], None),
        "commas, open matrix": (["a,b"], [[a]], OPEN_SIMILARITY),
        "commas, list predictions": (["a, b"], [[a, b]], None),
    },
)
def test_serialized_lists_raise_without_from_text(y_true, y_pred, similarity):
    with assert_raises(r"`y_true\[0\]` .*several labels.*from_text"):
        semantic_f1_score(y_true, y_pred, similarity)


@parametrize_named(
    ("y_true", "y_pred", "similarity", "message"),
    {
        "one-hot integers": (
            from_text(["[1, 0, 0]"]),
            from_text(["[0, 0, 1]"]),
            ABC_SIMILARITY,
            r"from_onehot\(from_text",
        ),
        "one-hot floats": (
            from_text(["[1. 0.]"]),
            from_text(["[0. 1.]"]),
            None,
            r"from_onehot\(from_text",
        ),
        "unclosed quote": (
            from_text(["['a', 'b"]),
            [[a]],
            ABC_SIMILARITY,
            r"`y_true\[0\]` .* do not pair up",
        ),
        "ellipsis": (
            from_text(["['a' ... 'c']"]),
            [[a]],
            ABC_SIMILARITY,
            r"`y_true\[0\]` .* was truncated",
        ),
        "list input": (from_text([[a]]), [[a]], ABC_SIMILARITY, "`y_true` already contains lists"),
    },
)
def test_from_text_raises_on_invalid_input(y_true, y_pred, similarity, message):
    with assert_raises(message):
        semantic_f1_score(y_true, y_pred, similarity)


@parametrize_named(
    ("text", "cause"),
    {
        "code fence": ('```json\n["a", "b"]\n```', "text around a list"),
        "period after json": ('["a", "b"].', "text around a list"),
        "text prefix": ('Labels: ["a"]', "text around a list"),
        "period after unquoted list": ("[a].", "text around a list"),
        "unclosed bracket": ("['a', 'b'", "do not pair up"),
        "partially quoted": ('"a", b', "do not pair up"),
        "comma in parentheses": ("a (b, c)", "do not pair up"),
        "truncated array": (str(np.arange(2000)), "was truncated"),
        "json object": ('{"choices": ["a", "b"]}', "is a dict"),
        "nested lists": ('[["a"], ["b"]]', "not one flat list"),
        "tuple in list": ("[(2, 3)]", "not one flat list"),
        "json null": ('["a", null]', "contains a null"),
        "bytes": ("[b'a']", "not one flat list"),
    },
)
@parametrize_named("make_column", CONTAINERS)
def test_from_text_reports_index_and_cause_of_malformed_text(text, cause, make_column):
    with pytest.raises(ValueError, match=rf"`y_pred\[301\]` .*{cause}"):
        semantic_f1_score([a] * 302, from_text(make_column([a] * 301 + [text])))


@parametrize_named(
    ("sep", "sep_pattern"),
    {"semicolon": (";", "';'"), "pipe": ("|", r"'\|'"), "tab": ("\t", r"'\\t'")},
)
@parametrize_named(
    "similarity", {"no matrix": None, "matrix": ABC_SIMILARITY, "open matrix": OPEN_SIMILARITY}
)
@parametrize_named("make_column", {"list": list, "polars": pl.Series})
def test_from_text_requires_sep_for_semicolon_pipe_and_tab(
    sep, sep_pattern, similarity, make_column
):
    y_true = make_column([f"a{sep}b"])
    y_pred = make_column([f"b{sep}a"])
    with assert_raises(f"sep={sep_pattern}"):
        semantic_f1_score(from_text(y_true), from_text(y_pred), similarity)
    assert_allclose(
        semantic_f1_score(from_text(y_true, sep=sep), from_text(y_pred, sep=sep), similarity), 1
    )


def test_from_text_requires_sep_for_space_delimited_numbers():
    with assert_raises("sep=' '"):
        semantic_f1_score(from_text(["5 6"]), from_text(["6 5"]))
    assert_allclose(semantic_f1_score(from_text(["5 6"], sep=" "), from_text(["6 5"], sep=" ")), 1)


def test_ambiguous_comma_requires_from_text_or_nested_lists():
    y_true = ["a,b", b]
    y_pred = ["b,a", b]
    with assert_raises(r"`y_true\[0\]` .*from_text\(y_true, sep=','\).*as a list"):
        semantic_f1_score(y_true, y_pred)
    assert_allclose(semantic_f1_score(from_text(y_true), from_text(y_pred)), 1)
    assert_allclose(semantic_f1_score([["a,b"], [b]], [["b,a"], [b]]), 0.5)


@parametrize_named(
    ("y_true", "y_pred"),
    {
        "json booleans": ("[true, false, false]", "[false, true, false]"),
        "spreadsheet booleans": ("TRUE,FALSE,FALSE", "FALSE,TRUE,FALSE"),
        "decimals": ("1.00,0.00,0.00", "0.00,1.00,0.00"),
        "numpy booleans": ("[ True False]", "[False  True]"),
    },
)
@parametrize_named("similarity", {"no matrix": None, "identity": np.eye(2)})
def test_onehot_text_requires_from_onehot(y_true, y_pred, similarity):
    with assert_raises(r"from_onehot\(from_text"):
        semantic_f1_score(from_text([y_true]), from_text([y_pred]), similarity)
    assert_allclose(
        semantic_f1_score(from_onehot(from_text([y_true])), from_onehot(from_text([y_pred]))), 0
    )


@parametrize_named(
    ("text", "labels"),
    {
        "DuckDB": ("['x, y', b]", ["x, y", "b"]),
        "DuckDB with an escape": (r"[b, 'it\'s']", ["it's", "b"]),
        "Postgres": ('{"hate speech",b}', ["hate speech", "b"]),
        "Postgres with an escape": (r'{b,"a \"c\", d"}', ['a "c", d', "b"]),
    },
)
def test_from_text_parses_partially_quoted_sql_arrays(text, labels):
    assert semantic_f1_score([labels], sf.from_text([text])) == 1


@pytest.mark.parametrize("unknown", ["error", "unrelated"])
def test_from_text_raises_if_known_label_contains_delimiter(unknown):
    similarity = sf.Similarity(np.eye(2), ["Paris, France", "Lyon"], unknown=unknown)
    with pytest.raises(
        ValueError, match=r"`y_pred\[0\]` .*contains the delimiter.*pass it as `sep`"
    ):
        semantic_f1_score([similarity.labels], sf.from_text(["Paris, France, Lyon"]), similarity)
    assert (
        semantic_f1_score(
            [similarity.labels], sf.from_text(["Paris, France; Lyon"], ";"), similarity
        )
        == 1
    )


@pytest.mark.parametrize("sep", [" ", "/", "+", " / ", " & ", "\u060c", "\uff0c", "\u3001"])
@parametrize_named(
    "similarity", {"no matrix": None, "matrix": ABC_SIMILARITY, "open matrix": OPEN_SIMILARITY}
)
def test_from_text_error_suggests_detected_delimiter(sep, similarity):
    y_true = [f"a{sep}b", a, b]
    y_pred = [f"b{sep}a", a, b]
    with assert_raises(f"sep='[{sep.strip() or sep}]'"):
        semantic_f1_score(from_text(y_true), from_text(y_pred), similarity)
    assert semantic_f1_score(from_text(y_true, sep), from_text(y_pred, sep), similarity) == 1


def test_from_text_requires_sep_if_label_consists_of_other_labels():
    texts = ["a b, a", b]
    with assert_raises(r"`y_true\[0\]` contains 'a b'.*sep=' '.*sep=','"):
        semantic_f1_score(from_text(texts), from_text(texts))
    assert semantic_f1_score(from_text(texts, ","), [["a b", a], [b]]) == 1


def test_from_text_raises_on_id_mixed_with_label_names():
    assert semantic_f1_score([["c"], [a]], from_text(["2", "0"]), OPEN_SIMILARITY) == 1
    with assert_raises("not a position"):
        semantic_f1_score([["c"], [a]], from_text(["2", a]), OPEN_SIMILARITY)


@parametrize_named("container", CONTAINERS)
@pytest.mark.parametrize("similarity", [ABC_SIMILARITY, OPEN_SIMILARITY])
@pytest.mark.parametrize(
    "text",
    [
        "a, B.",
        "**a**, *b*",
        "`a`, `b`!",
        "a, and b",
        "**a, b**",
        "### _a_, __b__",
        "- a\n- b",
        "1. A\r\n2. b.\n",
        "a,\nb",
        '[\n  "a",\n  "b"\n]',
        "- a, 2. **b**.",
        '["a.", "b"]',
        "[\u201ca\u201d, \u2018b\u2019]",
    ],
)
def test_classes_are_recognized_inside_punctuation(text, similarity, container):
    assert sf.decode_labels(from_text(container([text, "c"])), similarity) == [[a, b], [c]]


def test_punctuation_is_kept_in_classes_and_unknown_labels():
    similarity = sf.Similarity(np.eye(3), ["C", "etc.", "etc"], unknown="unrelated")

    labels = sf.decode_labels(from_text(["C#", "Etc.", "**etc.**", "other."]), similarity)

    assert labels == [["C#"], ["etc."], ["etc."], ["other."]]
