"""Optional libraries: recognize their objects without importing them, and import on demand."""

import sys
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Any, TypeVar

import numpy as np

from semantic_f1_core.arrays import Array

Step = TypeVar("Step")
Result = TypeVar("Result")

# Holds the one wrapper that `call_uncompiled` needs, because creating it is slow.
_UNCOMPILED_CALLERS: list[Callable[..., Any]] = []


def import_optional(module_name: str, package: str | None = None) -> Any:
    """Import a module, or raise an ImportError that names the package to install."""
    try:
        return import_module(module_name)
    except ImportError as error:
        package = package or module_name.partition(".")[0]
        raise ImportError(f"This feature requires {module_name}: pip install {package}") from error


def check_library_version(module_name: str, minimum: tuple[int, int], feature: str) -> None:
    """Raise ImportError if the imported library is older than `feature` requires."""
    version = sys.modules[module_name].__version__
    if tuple(map(int, version.split(".")[:2])) < minimum:
        required = ".".join(map(str, minimum))
        raise ImportError(
            f"{feature} requires {module_name} {required} or later, but {version} is installed: "
            f'pip install "{module_name}>={required}"'
        )


def is_library_instance(value: object, module_name: str, *class_names: str) -> bool:
    """Return whether `value` is an instance of a class of a module that is already imported."""
    module = sys.modules.get(module_name)
    if module is None:
        return False
    return any(isinstance(value, getattr(module, name, ())) for name in class_names)


def is_sparse(value: object) -> bool:
    """Return whether `value` is a scipy sparse array or matrix."""
    return is_library_instance(value, "scipy.sparse", "sparray", "spmatrix")


def is_frame(value: object) -> bool:
    """Return whether `value` is a pandas or polars DataFrame."""
    return any(is_library_instance(value, name, "DataFrame") for name in ("pandas", "polars"))


def is_tensor(value: object) -> bool:
    """Return whether `value` is a torch tensor."""
    return hasattr(value, "detach") and hasattr(value, "shape")


def is_bfloat16(value: Any) -> bool:
    """Return whether `value` is a bfloat16 tensor, which numpy cannot represent."""
    return is_tensor(value) and str(value.dtype).endswith("bfloat16")


def call_uncompiled(function: Callable[..., Result], *args: Any, **kwargs: Any) -> Result:
    """Call `function`. Under `torch.compile`, which cannot trace this package, do so eagerly."""
    if "torch._dynamo" not in sys.modules:
        return function(*args, **kwargs)
    # `torch.compiler.is_compiling` is False in a frame that runs eagerly within a compiled one.
    if not _UNCOMPILED_CALLERS:
        _UNCOMPILED_CALLERS.append(sys.modules["torch"].compiler.disable(_call_function))
    result: Result = _UNCOMPILED_CALLERS[0](function, args, kwargs)
    return result


def _call_function(function: Callable[..., Result], args: Any, kwargs: Any) -> Result:
    """Return `function(*args, **kwargs)`."""
    return function(*args, **kwargs)


def get_polars_column_names(frame: Any) -> list[str] | None:
    """Return the column names of a polars frame, or None if they are polars' defaults."""
    names: list[str] = frame.columns
    if names == [f"column_{index}" for index in range(frame.width)]:
        return None
    return names


def get_pandas_index(value: Any) -> Any:
    """Return the index of a pandas Series or DataFrame, and None for any other object."""
    if hasattr(value, "iloc") and is_library_instance(value, "pandas", "Series", "DataFrame"):
        return value.index
    return None


def add_progress_bar(
    steps: Iterable[Step], is_shown: bool, description: str, total: int
) -> Iterable[Step]:
    """Return `steps`, wrapped in a tqdm progress bar if `is_shown`."""
    if is_shown:
        steps = import_optional("tqdm.auto").tqdm(steps, description, total)
    return steps


def to_numpy(values: Any) -> Array:
    """Convert to an array, including tensors that are on a GPU, have a gradient or are bfloat16.

    Objects that would lose their column names or their mask raise an error.
    """
    if type(values) is np.ndarray:
        return values
    if is_tensor(values):
        if is_bfloat16(values):
            values = values.float()
        return np.asarray(values.numpy(force=True))

    container_type = type(values)
    has_names = hasattr(container_type, "columns") or hasattr(container_type, "indexes")
    if has_names and not is_frame(values):
        library = container_type.__module__.partition(".")[0]
        raise TypeError(
            f"The column names in a {library} {container_type.__name__} would be lost. Convert it "
            "to a pandas or polars frame first, with `compute()` or `to_pandas()`."
        )

    arrays = values if isinstance(values, list | tuple) and values else [values]
    is_masked_type = is_library_instance(arrays[0], "numpy.ma", "MaskedArray")
    if is_masked_type and any(map(np.ma.is_masked, arrays)):
        raise ValueError("An array contains masked values. Replace them with `filled()`.")
    return np.asarray(values)
