"""`Accumulator` parses and validates each batch independently of earlier batches."""

import numpy as np
import pandas as pd
import pytest

import semantic_f1_score as sf
from assertions import assert_allclose
from parametrization import parametrize_named
from toy_labels import ABC_SIMILARITY, PERMUTED_ONEHOT, a, b, c

SIX_LABEL_IDENTITY = sf.similarity.identity(list("abcdef"))


def make_accumulator(y_true, y_pred, similarity=ABC_SIMILARITY, **options):
    """Return an `Accumulator` updated with one batch."""
    accumulator = sf.Accumulator(similarity, **options)
    accumulator.update(y_true, y_pred)
    return accumulator


def test_onehot_columns_keep_their_names_across_batches():
    onehot = pd.DataFrame({"b": [1], "a": [0]})
    accumulator = make_accumulator(["a"], ["a"], None)
    accumulator.update(onehot, onehot)
    accumulator.update(onehot[["a", "b"]], ["a"])
    assert_allclose(accumulator.score(None), [2 / 3, 2 / 3])


def test_update_infers_format_per_batch():
    accumulator = make_accumulator([[0, 2], [1]], [[a, c], [b]])
    accumulator.update([[0, 1]], [[1, 0]])
    accumulator.update([[1, 0, 0]], [[a]])
    accumulator.merge(make_accumulator([[0, 0, 1]], [[c]]))
    assert (accumulator.score(), accumulator.n_rows) == (1, 5)


def test_merge_raises_on_different_column_orders_with_unlabeled_matrix():
    onehot = pd.DataFrame([[1, 0, 0]], columns=["a", "b", "c"])
    reordered = onehot.iloc[:, ::-1]
    first = make_accumulator(onehot, onehot, ABC_SIMILARITY.to_numpy())
    second = make_accumulator(reordered, reordered, ABC_SIMILARITY.to_numpy())
    with pytest.raises(ValueError, match="no names"):
        first.merge(second)


@parametrize_named("is_flat_first", {"2-D batch first": False, "1-D batch first": True})
def test_update_warns_on_1d_onehot_and_counts_each_element_as_sample(is_flat_first):
    accumulator = sf.Accumulator(SIX_LABEL_IDENTITY)
    onehot = np.eye(6)
    if not is_flat_first:
        accumulator.update(onehot, onehot)
    with pytest.warns(UserWarning, match=r"read as 6 samples.*y\[None\]"):
        accumulator.update(onehot[0], onehot[0])
    if is_flat_first:
        accumulator.update(onehot, onehot)
    assert accumulator.n_rows == 12


def test_column_order_is_checked_within_a_batch_only():
    accumulator = make_accumulator(PERMUTED_ONEHOT, PERMUTED_ONEHOT)
    accumulator.update(PERMUTED_ONEHOT.values, PERMUTED_ONEHOT.values)
    with pytest.raises(ValueError, match=r"not in the order of the labels.*subset"):
        accumulator.update(PERMUTED_ONEHOT, PERMUTED_ONEHOT.values)
    assert (accumulator.score(), accumulator.n_rows) == (1, 6)


def test_label_types_are_checked_within_a_batch_only():
    accumulator = make_accumulator([[a]], [[]], None, zero_division=0)
    accumulator.update([[]], [[0]])
    with pytest.raises(ValueError, match="can never be equal"):
        accumulator.update([[a]], [[0]])
    assert (accumulator.score(), accumulator.n_rows) == (0, 2)


def test_update_parses_binary_batch_as_onehot_after_id_batch():
    accumulator = make_accumulator([[0, 1], [1]], [[0], [1]], np.eye(4))
    with pytest.raises(ValueError, match=r"`y_true` has 2 columns, but there are 4.*from_ids"):
        accumulator.update([[1, 1]], [[1]])
    accumulator.update(sf.from_ids([[1, 1]]), [[1]])
    assert accumulator.score() == pytest.approx(8 / 9)  # Mean of 2/3, 1 and 1.


def test_case_variants_warn_once_per_update_and_stay_distinct():
    accumulator = sf.Accumulator()
    frame = pd.DataFrame({"a": [1], "b": [0]})
    for _ in range(2):
        with pytest.warns(UserWarning, match="'A' and 'a' count as different") as warnings:
            accumulator.update([["A"]], [["a"]])
        assert len(warnings) == 1
    accumulator.update(frame, frame)
    assert_allclose(accumulator.score("micro"), 1 / 3)


@parametrize_named(
    "batches",
    {
        "delimited text last": [["a", "b"], ["a,b"]],
        "delimited text first": [["a, b"], ["a", "b"]],
        "three variants of an integer": [["7"], ["007"], [7]],
    },
)
def test_labels_are_not_validated_against_earlier_batches(batches):
    accumulator = sf.Accumulator()
    for batch in batches:
        accumulator.update(batch, batch)
    assert (accumulator.score("samples"), accumulator.n_rows) == (1, 3)


def test_interrupted_update_leaves_state_unchanged(monkeypatch):
    def raise_keyboard_interrupt(*_):
        raise KeyboardInterrupt

    accumulator = sf.Accumulator(ABC_SIMILARITY)
    accumulator.update([a], [a])
    monkeypatch.setattr("semantic_f1_score._pipeline.compute_totals", raise_keyboard_interrupt)
    with pytest.raises(KeyboardInterrupt):
        accumulator.update([a] * 5000, ["b"] * 5000)
    monkeypatch.undo()
    assert (accumulator.score(), accumulator.n_rows) == (1, 1)


def test_from_ids_suppresses_1d_onehot_warning():
    """Parsed as six IDs each, the two vectors agree at four indices."""
    y_true = np.array([1, 0, 0, 0, 0, 0])
    y_pred = np.array([0, 1, 0, 0, 0, 0])
    with pytest.warns(UserWarning, match=r"read as 6 samples.*from_ids\(y\)"):
        inferred = make_accumulator(y_true, y_pred, SIX_LABEL_IDENTITY).score("micro")
    declared = make_accumulator(sf.from_ids(y_true), y_pred, SIX_LABEL_IDENTITY).score("micro")
    assert_allclose(inferred, 4 / 6)
    assert_allclose(declared, 4 / 6)
