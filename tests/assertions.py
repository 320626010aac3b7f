"""Assertions on values and errors, and warning suppression."""

import warnings
from contextlib import contextmanager

import numpy as np
import pytest


def assert_allclose(actual, expected, atol=1e-11):
    """Assert equality within the absolute tolerance `atol`. NaN equals NaN."""
    np.testing.assert_allclose(actual, expected, rtol=0, atol=atol, equal_nan=True)


def assert_less_equal(lower, upper):
    """Assert `lower <= upper + 1e-12` where neither is NaN. The caller must check the NaNs."""
    lower, upper = np.broadcast_arrays(lower, upper)
    is_defined = ~np.isnan(lower) & ~np.isnan(upper)
    assert np.all(lower[is_defined] <= upper[is_defined] + 1e-12), (lower, upper)


def assert_raises(pattern):
    """Return a context manager that expects a ValueError or TypeError matching `pattern`."""
    return pytest.raises((ValueError, TypeError), match=pattern)


@contextmanager
def ignore_warnings():
    """Suppress all warnings, which the pytest configuration otherwise turns into errors."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield
