"""The shared test registries list every public metric, input format and frontend."""

import pkgutil

import semantic_f1_score as sf
from frontends import FRONTENDS
from input_formats import INPUT_FORMATS
from public_metrics import METRICS

# Public modules that `FRONTENDS` need not list.
EXEMPT_MODULES = {
    "analysis",
    "hungarian",
    "inputs",
    "plot",
    "semantic_f1",
    "similarity",
    "torchmetrics",
}


def test_every_metric_is_registered():
    metric_names = {name for name in sf.__all__ if name.startswith("semantic_")}

    assert metric_names == set(METRICS)


def test_every_input_format_is_registered():
    wrapper_names = {name for name in sf.__all__ if name.startswith("from_")}

    assert wrapper_names <= set(INPUT_FORMATS)


def test_every_frontend_is_registered():
    module_names = {module.name for module in pkgutil.iter_modules(sf.__path__)}
    public_modules = {name for name in module_names if not name.startswith("_")}
    scoring_classes = {name for name in sf.__all__ if hasattr(getattr(sf, name), "score")}

    assert (public_modules - EXEMPT_MODULES) | scoring_classes <= set(FRONTENDS)
