"""`build_edges`: the edges of a taxonomy whose labels are paths."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

from semantic_f1_score._checks import check_type, format_value, to_list
from semantic_f1_score._edges import to_node_scalars, to_ordered_list
from semantic_f1_score._labels import is_blank, is_hashable
from semantic_f1_score._libraries import is_frame

_DEFAULT_SEPARATOR = ">"


def build_edges(
    paths: Iterable[Any], sep: str | None = None
) -> list[tuple[Hashable | None, Hashable]]:
    """Convert paths from the root to the (parent, child) edges of a taxonomy.

    Each prefix of a path is a node. So a label that spells its path is a node, and two leaves with
    the same name under different parents stay distinct.

    Parameters
    ----------
    paths : iterable of str, iterable of sequence, or frame
        Strings such as `"Apparel > Shoes"`, sequences such as `("Apparel", "Shoes")`, or a frame
        with one column per level. Paths may repeat. Blank paths, and blank levels at the end of a
        path, are ignored.
    sep : str, default=None
        Separator of the levels in a string. None means `">"`. The nodes of sequences are tuples,
        unless `sep` is given, which joins their levels to strings.

    Returns
    -------
    edges : list of tuple
        One (parent, child) pair per node, for `hierarchy` and `with_ancestors`. The parent of a
        root is None.

    Raises
    ------
    ValueError
        If a path lacks a level before its last, one node has two spellings, or `sep` is None and
        no string contains `">"`.

    Examples
    --------
    >>> sf.similarity.build_edges(["Shoes > Other", "Bags > Other"])
    [(None, 'Shoes'), ('Shoes', 'Shoes > Other'), (None, 'Bags'), ('Bags', 'Bags > Other')]
    >>> sf.similarity.build_edges([("Shoes", "Boots")])
    [(None, ('Shoes',)), (('Shoes',), ('Shoes', 'Boots'))]
    """
    if sep is not None:
        check_type(sep, "sep", str, "a string")
    if sep == "":
        raise ValueError("`sep` is empty. Expected the separator of the levels, such as '>'.")
    path_list = _list_paths(paths)
    if sep is None:
        _check_default_separator_occurs(path_list)

    parent_by_node: dict[Hashable, Hashable | None] = {}
    node_by_levels: dict[tuple[Hashable, ...], Hashable] = {}
    for index, path in enumerate(path_list):
        if is_blank(path) or (isinstance(path, str) and path in parent_by_node):
            continue
        name = f"paths[{index}]"
        if isinstance(path, str):
            levels, nodes = _split_string_path(path, sep or _DEFAULT_SEPARATOR)
        else:
            levels, nodes = _read_sequence_path(path, sep, name)
        _check_levels(levels, path, name)

        parent = None
        for depth, node in enumerate(nodes, start=1):
            first_spelling = node_by_levels.setdefault(tuple(levels[:depth]), node)
            if first_spelling != node:
                raise ValueError(
                    f"`{name}` has the node {format_value(node)}, which an earlier path spells "
                    f"{format_value(first_spelling)}. Use one spelling in all paths and labels."
                )
            parent_by_node[node] = parent
            parent = node
    return [(parent, node) for node, parent in parent_by_node.items()]


def _list_paths(paths: Any) -> list[Any]:
    """Return the paths as a non-empty list."""
    if is_frame(paths):
        columns = [paths[column].to_list() for column in paths.columns]
        paths = columns[0] if len(columns) == 1 else zip(*columns, strict=True)
    path_list = to_ordered_list(paths, "paths")
    if all(map(is_blank, path_list)):
        raise ValueError("`paths` is empty or blank. Expected at least one path.")
    return path_list


def _check_default_separator_occurs(paths: list[Any]) -> None:
    """Raise ValueError for strings that have another separator, and so would all be roots."""
    strings = [path for path in paths if isinstance(path, str) and not is_blank(path)]
    if strings and not any(_DEFAULT_SEPARATOR in path for path in strings):
        raise ValueError(
            f"No string in `paths`, such as {format_value(strings[0])}, contains "
            f"{_DEFAULT_SEPARATOR!r}. Pass the separator of the levels as `sep`."
        )


def _split_string_path(path: str, sep: str) -> tuple[list[Hashable], list[Hashable]]:
    """Return the levels of `path`, and its prefixes as it spells them."""
    parts = path.split(sep)
    # A separator may lead, as in "/Arts/Music", or trail.
    start = 1 if is_blank(parts[0]) else 0
    stop = len(parts)
    while stop > start and is_blank(parts[stop - 1]):
        stop -= 1
    if start == stop:
        return [], []
    levels: list[Hashable] = [part.strip() for part in parts[start:stop]]
    inner_nodes = [sep.join(parts[:end]).strip() for end in range(start + 1, stop)]
    return levels, [*inner_nodes, path.strip()]


def _read_sequence_path(
    path: object, sep: str | None, name: str
) -> tuple[list[Hashable], list[Hashable]]:
    """Return the levels of `path`, and its prefixes as tuples, or joined by `sep`."""
    levels = to_node_scalars(to_list(path, name))
    while levels and is_blank(levels[-1]):
        levels.pop()
    prefixes = [tuple(levels[:depth]) for depth in range(1, len(levels) + 1)]
    if sep is None:
        return levels, list(prefixes)
    for level in levels:
        if sep in str(level):
            raise ValueError(
                f"`{name}` has the level {format_value(level)}, which contains sep={sep!r}. Pass "
                "another `sep`, or pass one flat list of strings that are whole paths."
            )
    return levels, [sep.join(map(str, prefix)) for prefix in prefixes]


def _check_levels(levels: list[Hashable], path: object, name: str) -> None:
    """Raise ValueError unless every level is a label."""
    if any(map(is_blank, levels)) or not all(map(is_hashable, levels)):
        raise ValueError(
            f"`{name}` is {format_value(path)}, which has a blank or unhashable level. Expected "
            "one name for each level from the root down."
        )
