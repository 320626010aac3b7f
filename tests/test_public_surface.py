"""Public functions are plain `def`s, and their literal docstrings list exactly their parameters."""

import ast
import inspect
import re
import textwrap

import attrs
import pytest

import semantic_f1_core as core
import semantic_f1_score as sf

MODULES = (
    sf,
    sf.similarity,
    sf.analysis,
    sf.pandas,
    sf.polars,
    sf.dask,
    sf.plot,
    sf.semantic_f1,
    sf.hungarian,
)
WRAPPERS = {
    "from_ids": lambda data: sf.from_ids(data, ["a", "b"]),
    "from_onehot": lambda data: sf.from_onehot(data, labels=["a", "b"]),
    "from_scores": lambda data: sf.from_scores(data, threshold=0.5),
    "from_text": lambda data: sf.from_text(data, sep=","),
    "ignoring": lambda data: sf.ignoring(data, [["a"]]),
    "with_ancestors": lambda data: sf.with_ancestors(data, {"a": "b"}),
}


def collect_exports(predicate):
    """Return the exported objects that satisfy `predicate`, each under its first name."""
    names = {}
    for module in MODULES:
        for name in module.__all__:
            value = getattr(module, name)
            if predicate(value):
                names.setdefault(value, f"{module.__name__}.{name}")
    return {name: value for value, name in names.items()}


def is_exported_function(value):
    """Accept any callable but a class or a type alias, so that a `partial` is collected too."""
    is_alias = type(value).__module__ in ("typing", "types", "collections.abc")
    return callable(value) and not inspect.isclass(value) and not is_alias


def is_defined_in_package(value):
    return str(getattr(value, "__module__", None)).startswith((sf.__name__, core.__name__))


def collect_methods(cls):
    """Return the public methods that `cls` defines or inherits from this package."""
    return {
        f"{cls.__name__}.{name}": getattr(method, "__func__", method)
        for name, method in inspect.getmembers(cls, inspect.isroutine)
        if not name.startswith("_") and is_defined_in_package(method)
    }


def parse_definition(value):
    """Return the syntax tree of a function or a class, as an editor reads it."""
    return ast.parse(textwrap.dedent(inspect.getsource(value))).body[0]


def get_literal_docstring(value):
    return ast.get_docstring(parse_definition(value)) or ""


def get_section(docstring, title):
    """Return the body of a numpydoc section, or an empty string if there is none."""
    _, *parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", docstring, flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True)).get(title, "")


def list_documented_parameters(docstring):
    """Return the names under `Parameters` that have both a type and a description."""
    section = get_section(docstring, "Parameters")
    entries = re.findall(r"^(\S[^:\n]*) : \S.*\n +\S", section, flags=re.MULTILINE)
    return [name.lstrip("*") for entry in entries for name in entry.split(", ")]


def list_parameters(function):
    return [name for name in inspect.signature(function).parameters if name not in ("self", "cls")]


def list_public_fields(cls):
    """Return the public fields of an attrs class or a named tuple."""
    names = attrs.fields_dict(cls) if attrs.has(cls) else getattr(cls, "_fields", ())
    return {name for name in names if not name.startswith("_")}


def list_public_attributes(value):
    return {name for name in dir(value) if not name.startswith("_")}


FUNCTIONS = collect_exports(is_exported_function)
CLASSES = collect_exports(inspect.isclass)
METHODS = {name: f for cls in CLASSES.values() for name, f in collect_methods(cls).items()}
ROUTINES = FUNCTIONS | METHODS
CORE_EXPORTS = {f"core.{name}": getattr(core, name) for name in core.__all__}
CORE_CLASSES = {name: value for name, value in CORE_EXPORTS.items() if inspect.isclass(value)}
CORE_ROUTINES = {name: value for name, value in CORE_EXPORTS.items() if inspect.isfunction(value)}
for core_class in CORE_CLASSES.values():
    CORE_ROUTINES |= collect_methods(core_class)
RECORD_CLASSES = {
    name: cls for name, cls in (CLASSES | CORE_CLASSES).items() if list_public_fields(cls)
}


@pytest.mark.parametrize("name", ROUTINES)
def test_routine_is_a_plain_def(name):
    function = ROUTINES[name]
    assert inspect.isfunction(function)
    assert not hasattr(function, "__wrapped__")
    assert not hasattr(function, "__signature__")
    definition = parse_definition(function)
    assert isinstance(definition, ast.FunctionDef)
    assert definition.name == name.rpartition(".")[2]
    assert definition.args.kwarg is None


@pytest.mark.parametrize("name", ROUTINES)
def test_docstring_is_literal_and_lists_exactly_the_parameters(name):
    function = ROUTINES[name]
    docstring = get_literal_docstring(function)
    assert docstring
    assert docstring == inspect.cleandoc(function.__doc__)
    assert list_documented_parameters(docstring) == list_parameters(function)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_function_documents_its_result(name):
    assert get_section(get_literal_docstring(FUNCTIONS[name]), "Returns").strip()


@pytest.mark.parametrize("cls", [sf.Similarity, sf.Accumulator])
def test_class_docstring_lists_exactly_the_constructor_parameters(cls):
    assert parse_definition(cls.__init__).args.kwarg is None
    assert list_documented_parameters(get_literal_docstring(cls)) == list_parameters(cls.__init__)


@pytest.mark.parametrize("name", CORE_ROUTINES)
def test_core_docstring_lists_exactly_the_parameters(name):
    function = CORE_ROUTINES[name]
    assert list_documented_parameters(get_literal_docstring(function)) == list_parameters(function)


@pytest.mark.parametrize("name", RECORD_CLASSES)
def test_class_docstring_lists_every_public_field(name):
    cls = RECORD_CLASSES[name]
    docstrings = [inspect.cleandoc(base.__doc__ or "") for base in cls.__mro__]
    section = "\n".join(get_section(docstring, "Attributes") for docstring in docstrings)
    entries = re.findall(r"^(\S[^:\n]*) : ", section, flags=re.MULTILINE)
    documented_fields = {field for entry in entries for field in entry.split(", ")}
    assert list_public_fields(cls) <= documented_fields


@pytest.mark.parametrize("name", WRAPPERS)
def test_wrapper_is_an_immutable_record_without_public_methods(name):
    data = [[0, 1]]
    form = WRAPPERS[name](data)
    assert isinstance(form, sf.Form)
    assert form.data is data
    assert list_public_attributes(form) <= set(attrs.fields_dict(type(form)))
    with pytest.raises(AttributeError):
        form.data = None


def test_declared_wrapper_type_exposes_only_data():
    assert list_public_attributes(sf.Form) == {"data"}


def test_similarity_exposes_no_internals():
    expected = {"labels", "fingerprint", "to_numpy", "to_pandas", "to_polars"}
    assert list_public_attributes(sf.similarity.identity([0])) == expected
