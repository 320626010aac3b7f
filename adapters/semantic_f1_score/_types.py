"""Names for the types of public arguments."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import (
    TYPE_CHECKING,
    Any,
    Literal,
    Protocol,
    TypeAlias,
    Union,
)

from semantic_f1_core.arrays import Array, Floats
from semantic_f1_core.scoring.average import AverageKind

if TYPE_CHECKING:
    from numpy.random import Generator


class Shaped(Protocol):
    """An array, a tensor, a frame or a sparse matrix."""

    @property
    def shape(self) -> object: ...


Rows: TypeAlias = Iterable[object] | Shaped
EdgesLike: TypeAlias = Iterable[object] | Shaped
"""Pairs of nodes, a frame of two columns, a dict or a networkx graph."""

LabelList: TypeAlias = Iterable[Hashable]
Weights: TypeAlias = Iterable[float] | Shaped
Seed: TypeAlias = Union[int, "Generator", None]
IdFunction: TypeAlias = Callable[[list[Any]], Any]
AverageName: TypeAlias = Literal["auto", AverageKind, "binary"]
LabelWeight: TypeAlias = Mapping[Any, float] | Callable[[Any], float] | Shaped
ZeroDivision: TypeAlias = Literal["warn"] | float
AveragedScores: TypeAlias = tuple[float, float, float, None]
"""Averaged precision, recall and F-score, and None in place of the support."""
PerLabelScores: TypeAlias = tuple[Floats, Floats, Floats, Array]
"""Precision, recall, F-score and support of each label."""
