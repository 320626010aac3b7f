"""Imports are acyclic, no adapter imports a higher layer, and the core imports no adapter."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import semantic_f1_core
import semantic_f1_score

ADAPTER_PACKAGE = semantic_f1_score.__name__
# The top-level modules and subpackages of the adapters, from the lowest layer to the highest.
LAYERS = (
    ("_blas",),
    ("_checks", "_chunks", "_export", "_labels", "_libraries", "_table", "_types", "_version"),
    ("_records",),
    ("_containers",),
    ("_classified_vocabulary", "_vocabulary"),
    ("_edges", "_paths", "_taxonomy"),
    ("inputs",),
    ("similarity",),
    ("_label_weights", "_options"),
    ("_pipeline",),
    ("_results", "_running_totals", "_storage"),
    (
        "_accumulator",
        "_decoding",
        "_long_tables",
        "_metrics",
        "_pointwise",
        "_scorable",
        "_training",
        "hungarian",
        "semantic_f1",
    ),
    ("analysis", "dask", "pandas", "plot", "polars", "torchmetrics"),
    ("__init__", "__main__"),
)
LAYER_INDICES = {name: index for index, layer in enumerate(LAYERS) for name in layer}


def find_modules(package):
    """Return the source path of each module of `package`, by its dotted name."""
    root = Path(package.__file__).parent
    paths = {}
    for path in sorted(root.rglob("*.py")):
        name = ".".join(path.relative_to(root.parent).with_suffix("").parts)
        paths[name.removesuffix(".__init__")] = path
    return paths


CORE_MODULES = find_modules(semantic_f1_core)
ADAPTER_MODULES = find_modules(semantic_f1_score)
MODULES = CORE_MODULES | ADAPTER_MODULES


def parse_imports(source, package_name):
    """Return the modules that `source` imports, also in functions and under `TYPE_CHECKING`."""
    imported = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            imported.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parent = resolve_name("." * node.level + (node.module or ""), package_name)
            for alias in node.names:
                submodule = f"{parent}.{alias.name}"
                imported.add(submodule if submodule in MODULES else parent)
    return imported


def read_imports(module_name):
    """Return the modules that the source file of `module_name` imports."""
    path = MODULES[module_name]
    package_name = module_name if path.stem == "__init__" else module_name.rpartition(".")[0]
    return parse_imports(path.read_text("utf-8"), package_name)


def get_top_level_name(module_name):
    """Return the name under which a module of the adapters appears in `LAYERS`."""
    return "__init__" if module_name == ADAPTER_PACKAGE else module_name.split(".")[1]


def list_parent_packages(module_name):
    """Return the subpackages that contain `module_name`, without the top-level package."""
    return [module_name.rsplit(".", count)[0] for count in range(1, module_name.count("."))]


IMPORTS = {name: read_imports(name) for name in MODULES}


@pytest.mark.parametrize(
    "source",
    [
        "import semantic_f1_score.plot as plot",
        "from semantic_f1_score import plot",
        "from ..plot import heatmap",
        "def draw():\n    from .. import plot",
        "if TYPE_CHECKING:\n    from semantic_f1_score.plot import heatmap",
    ],
)
def test_parse_imports_finds_every_import_style(source):
    assert parse_imports(source, f"{ADAPTER_PACKAGE}.inputs") == {f"{ADAPTER_PACKAGE}.plot"}


def test_every_module_is_in_exactly_one_layer():
    assigned = [name for layer in LAYERS for name in layer]
    assert sorted(assigned) == sorted({get_top_level_name(name) for name in ADAPTER_MODULES})


def test_no_module_imports_from_a_higher_layer():
    violations = [
        f"{name} imports {imported}"
        for name in ADAPTER_MODULES
        for imported in sorted(IMPORTS[name] & ADAPTER_MODULES.keys())
        if LAYER_INDICES[get_top_level_name(imported)] > LAYER_INDICES[get_top_level_name(name)]
    ]
    assert violations == []


def test_core_does_not_import_the_adapters():
    violations = [
        f"{name} imports {imported}"
        for name in CORE_MODULES
        for imported in sorted(IMPORTS[name])
        if imported.partition(".")[0] == ADAPTER_PACKAGE
    ]
    assert violations == []


def test_import_graph_is_acyclic():
    """Importing a module from outside its subpackage also runs that subpackage's `__init__`."""
    graph = {}
    for name in MODULES:
        imported = IMPORTS[name] & MODULES.keys()
        parents = {parent for other in imported for parent in list_parent_packages(other)}
        graph[name] = imported | (parents - {name, *list_parent_packages(name)})
    order = list(TopologicalSorter(graph).static_order())  # Raises CycleError.
    assert order.index(f"{ADAPTER_PACKAGE}.inputs.read") < order.index(
        f"{ADAPTER_PACKAGE}._pipeline"
    )
