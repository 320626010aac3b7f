"""Hypothesis profiles, selected by `HYPOTHESIS_PROFILE`, and shared fixtures."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.explicit, Phase.generate],  # Only the long profile shrinks failing examples.
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "long", settings.get_profile("quick"), max_examples=600, derandomize=False, phases=list(Phase)
)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))
os.environ.setdefault("MPLBACKEND", "Agg")


@pytest.fixture(scope="session")
def data_directory():
    """Return the directory of real data sets, or skip if `SEMANTIC_F1_DATA` is unset."""
    if "SEMANTIC_F1_DATA" not in os.environ:
        pytest.skip("SEMANTIC_F1_DATA is not set")
    return Path(os.environ["SEMANTIC_F1_DATA"])
