"""Smoke test of a wheel installed without extras. `nox -s wheel` runs it."""

from importlib.resources import files
from importlib.util import find_spec
from math import isclose

import semantic_f1_score as sf

assert "site-packages" in sf.__file__
for module_name in ["pandas", "polars", "pyarrow", "matplotlib", "sklearn", "dask"]:
    assert find_spec(module_name) is None, f"{module_name} must not be installed"
for package_name in ["semantic_f1_core", "semantic_f1_score"]:
    assert (files(package_name) / "py.typed").is_file(), f"{package_name} has no py.typed"

similarity = sf.similarity.ordinal(["low", "middle", "high"])
y_true = [["low", "middle"], ["high"]]
y_pred = [["low"], ["middle"]]
assert isclose(sf.semantic_f1_score(y_true, y_pred, similarity, average="micro"), 2 / 3)
assert isclose(sf.hungarian_score(y_pred, y_true, similarity), 0.625)
assert isclose(sf.confidence_interval(y_true, y_pred, similarity, "micro").estimate, 2 / 3)
assert similarity.fingerprint in str(sf.evaluate(y_true, y_pred, similarity).report())
