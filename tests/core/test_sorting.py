"""The core's argsort functions equal a stable sort."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from semantic_f1_core.sorting import argsort_descending, argsort_integer_keys

# Includes signed zeros, infinities and two values that differ only in the last bit.
EDGE_CASE_SCORES = [0.0, -0.0, 1, np.nextafter(1, 2), np.inf, -np.inf, -3]


@given(values=st.lists(st.sampled_from(EDGE_CASE_SCORES) | st.floats(allow_nan=False)))
def test_argsort_descending_equals_stable_argsort(values):
    scores = np.array(values, float)
    expected = np.argsort(-scores, kind="stable")
    assert argsort_descending(scores).tolist() == expected.tolist()


@given(keys=st.lists(st.integers(0, 9)), scale=st.sampled_from([1, 2**14, 2**40, 2**59]))
def test_argsort_integer_keys_is_stable_for_any_bit_width(keys, scale):
    order = argsort_integer_keys(np.array(keys, np.intp) * scale, 10 * scale)
    expected = sorted(range(len(keys)), key=keys.__getitem__)
    assert order.tolist() == expected
