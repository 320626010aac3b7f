"""Overrides of the library's chunk sizes, so that small inputs cross chunk boundaries."""

from contextlib import ExitStack, contextmanager
from unittest.mock import patch


@contextmanager
def patch_chunk_sizes(sizes):
    """Patch module constants. `sizes` maps the dotted path of each constant to its value."""
    with ExitStack() as stack:
        for target, size in sizes.items():
            stack.enter_context(patch(target, size))
        yield
