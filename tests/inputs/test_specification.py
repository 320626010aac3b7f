"""The documented input rules: what is scored, what raises and what warns."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import semantic_f1_score as sf
from assertions import assert_allclose
from parametrization import parametrize_named
from semantic_f1_score import from_ids, from_onehot, from_scores, from_text
from toy_labels import ABC_IDENTITY, ABC_SIMILARITY, OPEN_SIMILARITY, a, b

compute_samples_f1 = partial(sf.semantic_f1_score, average="samples")

CONSTANT_HALF_SIMILARITY = sf.similarity.from_function(lambda first, second: 0.5)
SIX_LABEL_IDENTITY = sf.similarity.identity(list("abcdef"))
BINARY_PAIRS = [[0, 1], [1, 0]]  # Valid both as one-hot rows and as lists of ids.
BINARY_PAIRS_MESSAGE = r"Every sample of `y_true` is \[0, 1\] or \[1, 0\].*from_onehot.*from_ids"


def encode_characters(texts):
    """Return a 3-D embedding of each text, from its length and first character."""
    return np.array([[1.0, len(text), ord(text[0]) % 8] for text in texts])


@parametrize_named(
    ("y_true", "y_pred"),
    {
        "comma in label": ([["1000"]], ["1,000"]),
        "zeros and ones as text": ([["x"]], [["1", "0"]]),
        "tuple ending in float": ([["x"]], [[("dose", 0.5)]]),
    },
)
def test_from_function_accepts_ambiguous_labels(y_true, y_pred):
    assert_allclose(compute_samples_f1(y_true, y_pred, CONSTANT_HALF_SIMILARITY), 0.5)


def test_accumulator_with_function_similarity_accepts_label_with_comma():
    accumulator = sf.Accumulator(CONSTANT_HALF_SIMILARITY)
    accumulator.update(["Paris"], ["Paris, France"])
    accumulator.update(["France"], ["France"])
    assert_allclose(accumulator.score("samples"), 0.75)  # The mean of 0.5 and 1.


@parametrize_named(
    "labels",
    {
        "names": ["Smith, John", "Smith, Jane", "Doe, John"],
        "products": ["Shirts, red", "Shirts, blue", "Hats, red"],
    },
)
def test_labels_that_share_comma_separated_parts_are_not_split(labels):
    assert compute_samples_f1(labels, labels) == 1
    assert compute_samples_f1(labels, labels[1:] + labels[:1]) == 0


def test_labels_that_share_words_are_not_split():
    labels = ["very bad", "very good", "bad"]
    assert compute_samples_f1(from_text(labels), from_text(labels)) == 1
    assert compute_samples_f1(from_text(labels), [[label] for label in labels]) == 1


def test_binary_vector_of_length_n_classes_warns_and_is_scored_as_multiclass():
    with pytest.warns(UserWarning, match="read as 6 samples"):
        assert_allclose(
            compute_samples_f1([0, 1, 1, 0, 0, 1], [0, 1, 0, 0, 0, 1], SIX_LABEL_IDENTITY), 5 / 6
        )


def test_from_text_error_suggests_space_delimiter_for_uris():
    uris = ["<http://x.org/p1>", "<http://x.org/p2>"]
    texts = [" ".join(uris), *uris]
    with pytest.raises(ValueError, match=r"`y_true\[0\]`.*from_text\(y_true, sep=' '\)"):
        compute_samples_f1(from_text(texts), from_text(texts))
    assert compute_samples_f1(from_text(texts, sep=" "), [uris, uris[:1], uris[1:]]) == 1


@parametrize_named(
    "tags",
    {"BIO": ["B-PER", "I-PER", "O", "O"], "BIOES": ["S-LOC", "B-PER", "E-PER", "S-LOC"]},
)
def test_token_tag_sequences_raise(tags):
    with pytest.raises(ValueError, match=r"`y_true\[1\]` .*one tag per token.*get_entities"):
        compute_samples_f1([["O"], tags], [["O"], tags])


@parametrize_named(
    "tags",
    {
        "no repeat": ["B-PER", "I-PER", "O"],
        "no B- prefix": ["I-PER", "O", "O"],
        "non-tag label": ["B-cell", "B-cell", "T-cell"],
    },
)
def test_labels_that_only_resemble_tag_sequences_are_scored(tags):
    assert compute_samples_f1([tags], [set(tags)]) == 1


def compare_span_ends(first, second):
    """Return a similarity of 0.5 if two spans have the same end, and 0 otherwise."""
    return 0.5 if first["end"] == second["end"] else 0.0


@parametrize_named("make_column", {"polars": pl.Series, "arrow": pa.array})
def test_from_function_reads_struct_column_as_one_label_per_sample(make_column):
    similarity = sf.similarity.from_function(compare_span_ends)
    y_true = make_column([{"start": 0, "end": 1}, {"start": 1, "end": 1}, {"start": 0, "end": 0}])
    y_pred = make_column([{"start": 0, "end": 1}, {"start": 0, "end": 1}, {"start": 0, "end": 1}])
    assert_allclose(compute_samples_f1(y_true, y_pred, similarity), (1 + 0.5 + 0) / 3)


@parametrize_named(
    ("y_true", "y_pred", "similarity", "message"),
    {
        "case variants": (["A", "B", "a"], ["a", "b", "B"], None, "count as different labels"),
        **{
            f"{delimiter} with encoder": (
                [f"a{delimiter}b", f"c{delimiter}d"],
                [f"b{delimiter}a", "c"],
                sf.similarity.from_encoder(encode_characters),
                rf"`y_true\[0\]` .*encoded as one label.*sep='[{delimiter}]'",
            )
            for delimiter in ";|"
        },
        "flat one-hot": (
            [1, 0, 0],
            [0, 1, 0],
            ABC_SIMILARITY,
            r"`y_true` .*read as 3 samples.*y\[None\]",
        ),
    },
)
def test_ambiguous_input_warns_once_per_call(y_true, y_pred, similarity, message):
    for _ in range(2):
        with pytest.warns(UserWarning, match=message) as records:
            compute_samples_f1(y_true, y_pred, similarity)
        assert [warning.filename for warning in records] == [__file__]


@pytest.mark.filterwarnings("error")
@parametrize_named(
    ("y_true", "y_pred", "similarity"),
    {
        "case variants with matrix": (["A", "B"], [a, b], ABC_SIMILARITY),
        "list with encoder": ([["a;b"]], [["a;b"]], sf.similarity.from_encoder(encode_characters)),
        "two classes": ([0, 1], [0, 1], np.eye(2)),
        "more samples than classes": ([0, 1, 0, 0], [0, 1, 0, 0], ABC_SIMILARITY),
    },
)
def test_unambiguous_input_does_not_warn(y_true, y_pred, similarity):
    assert_allclose(compute_samples_f1(y_true, y_pred, similarity), 1)


@parametrize_named("similarity", {"no matrix": None, "two labels": np.eye(2)})
def test_binary_pairs_with_id_list_predictions_require_declared_format(similarity):
    y_pred = [[1], [0]]
    with pytest.raises(ValueError, match=BINARY_PAIRS_MESSAGE):
        compute_samples_f1(BINARY_PAIRS, y_pred, similarity)
    assert_allclose(compute_samples_f1(from_onehot(BINARY_PAIRS), y_pred, similarity), 1)
    assert_allclose(compute_samples_f1(from_ids(BINARY_PAIRS), y_pred, similarity), 2 / 3)


def test_binary_pairs_with_three_classes_raise_as_array_but_not_as_lists():
    y_pred = [[a, b], [a, b]]
    with pytest.raises(ValueError, match=BINARY_PAIRS_MESSAGE):
        compute_samples_f1(np.array(BINARY_PAIRS), y_pred, ABC_IDENTITY)
    assert compute_samples_f1(from_ids(np.array(BINARY_PAIRS)), y_pred, ABC_IDENTITY) == 1
    assert compute_samples_f1(BINARY_PAIRS, y_pred, ABC_IDENTITY) == 1


@parametrize_named("make_column", {"lists": list, "array": np.array})
def test_binary_pairs_in_both_arguments_raise_except_for_single_sample(make_column):
    with pytest.raises(ValueError, match=BINARY_PAIRS_MESSAGE):
        compute_samples_f1(make_column(BINARY_PAIRS), make_column(BINARY_PAIRS), ABC_IDENTITY)
    assert compute_samples_f1(make_column([[0, 1]]), make_column([[1, 0]]), ABC_IDENTITY) == 1


@parametrize_named("similarity", {"no matrix": None, "two labels": np.eye(2)})
def test_binary_pairs_as_text_raise_with_at_most_two_classes(similarity):
    y_true = [["0", "1"]]
    y_pred = [["1", "0"]]
    with pytest.raises(ValueError, match=r"`y_true` .*zeros and ones as text.*from_onehot"):
        compute_samples_f1(y_true, y_pred, similarity)
    assert compute_samples_f1(from_onehot(y_true), from_onehot(y_pred), similarity) == 0
    assert compute_samples_f1(from_ids(y_true), from_ids(y_pred), similarity) == 1


def test_binary_pairs_as_text_are_labels_with_three_classes():
    assert (
        compute_samples_f1([["0", "1"]], [["1", "0"]], sf.similarity.identity(["0", "1", "2"])) == 1
    )


@pytest.mark.parametrize("text", ["{'a', 'b'}", "('a', 'b')", '("a", "b",)', "[a, b]", "[a,b]"])
@parametrize_named(
    "similarity", {"no matrix": None, "matrix": ABC_SIMILARITY, "open matrix": OPEN_SIMILARITY}
)
def test_collection_repr_in_multiclass_input_raises(text, similarity):
    with pytest.raises(ValueError, match=r"`y_true\[1\]` .*several labels.*from_text\(y_true\)"):
        compute_samples_f1(["c", text], ["c", "c"], similarity)
    assert compute_samples_f1(from_text(["c", text]), [["c"], [a, b]], similarity) == 1


@pytest.mark.parametrize("label", ["[UNK]", "(none)", "{x}"])
def test_bracketed_word_in_multiclass_input_is_one_label(label):
    assert compute_samples_f1([label], [[label]]) == 1


@parametrize_named("similarity", {"no matrix": None, "matrix": np.eye(30)})
def test_from_text_requires_sep_for_space_delimited_ids(similarity):
    texts = ["7", "12 25"]
    with pytest.raises(ValueError, match=r"`y_true\[1\]` contains '12 25'.*sep=' '"):
        compute_samples_f1(from_text(texts), from_text(texts), similarity)
    assert compute_samples_f1(from_text(texts, sep=" "), [[7], [25, 12]], similarity) == 1


@pytest.mark.parametrize("column_name", ["id", "index", "label", "Unnamed: 0"])
def test_from_scores_raises_on_integer_id_column_without_similarity(column_name):
    scores = pd.DataFrame({column_name: [0, 1], a: [3, 0], b: [0, 2]})
    with pytest.raises(ValueError, match=f"`y_pred` has the column '{column_name}'.*Drop it"):
        compute_samples_f1([a, b], from_scores(scores, top_k=1))
    assert compute_samples_f1([a, b], from_scores(scores.drop(columns=column_name), top_k=1)) == 1
    assert compute_samples_f1([a, b], from_scores(scores.astype(float), top_k=1)) == 1
    assert (
        compute_samples_f1(
            [a, b], from_scores(scores, top_k=1), sf.similarity.identity(list(scores))
        )
        == 1
    )


def test_onehot_text_error_includes_delimiter_in_suggested_call():
    y_true = sf.from_text(["1;0;0"], ";")
    with pytest.raises(ValueError, match=r"from_onehot\(from_text\(y_true, sep=';'\)\)"):
        sf.semantic_f1_score(y_true, [[0]])
    assert sf.semantic_f1_score(sf.from_onehot(y_true), [[0]]) == 1


def test_onehot_row_among_id_lists_raises():
    y_true = [[2], [2, 1, 1], [1, 0, 0]]
    with pytest.raises(ValueError, match=r"y_true\[2\]` looks like a one-hot row"):
        compute_samples_f1(y_true, y_true, ABC_SIMILARITY)
    assert compute_samples_f1(from_ids(y_true), [[2], [1, 2], [0, 1]], ABC_SIMILARITY) == 1
