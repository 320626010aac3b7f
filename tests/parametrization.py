"""Parametrization of tests over named cases."""

import pytest


def parametrize_named(argument_names, cases):
    """Parametrize a test over the values of the dict `cases`, with its keys as test IDs."""
    return pytest.mark.parametrize(argument_names, cases.values(), ids=cases)
