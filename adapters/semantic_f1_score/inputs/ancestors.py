"""Labels or scores in any format, extended with the ancestors of each label."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Literal, Self

import numpy as np
from attrs import evolve, frozen

from semantic_f1_core.arrays import Ints, invert_index
from semantic_f1_core.scored import ScoredLabels
from semantic_f1_core.sets import LabelSets
from semantic_f1_core.similarity.hierarchy import (
    expand_labels_to_ancestors,
    fill_missing_ancestor_scores,
    propagate_max_scores,
)
from semantic_f1_score._checks import check_bool, check_choice, format_value
from semantic_f1_score._chunks import map_chunks
from semantic_f1_score._edges import EdgeOrder, Relations
from semantic_f1_score._labels import InvalidLabelError
from semantic_f1_score._taxonomy import Taxonomy, read_taxonomy
from semantic_f1_score._types import EdgesLike
from semantic_f1_score._vocabulary import Vocabulary
from semantic_f1_score.inputs.base import (
    Form,
    LabelsLike,
    ParsedInput,
    ScoreInput,
    ScoresLike,
    list_input_wrappers,
)


@frozen(eq=False, repr=False)
class Ancestors(Form):
    """The result of `with_ancestors`."""

    taxonomy: Taxonomy
    propagate: Literal["max", "fill"] = "max"


def with_ancestors(
    y: LabelsLike | ScoresLike,
    edges: EdgesLike,
    *,
    order: EdgeOrder | None = None,
    relations: Relations | None = None,
    propagate: Literal["max", "fill"] = "max",
    include_root: bool = False,
) -> Form:
    """Add the ancestors of each label.

    If both inputs are wrapped, the F-score without partial credit is the hierarchical F-score.

    Parameters
    ----------
    y : array-like, sparse matrix, frame or Form of length n_samples
        Labels or scores, in any format.
    edges : iterable of pairs, frame, dict or networkx.DiGraph
        Taxonomy: (parent, child) pairs, a frame of such pairs with an optional relation column, a
        dict of parents to children, or a directed graph. A blank parent marks a root.
    order : {"parent-child", "child-parent"}, default=None
        Direction of the edges: `"child-parent"` if they point to the parent. Required if roots
        would outnumber leaves or the edges have relations, unless a column is named for the
        `parent` or the `child`.
    relations : str or iterable, default=None
        Relations that define a parent, such as `["is_a", "part_of"]`. Required if `edges` has
        several relations. The relation of an edge is its key in a graph, its third item, or a
        column or attribute with a name like `relation`.
    propagate : {"max", "fill"}, default="max"
        With `"max"`, a node takes the highest score of itself and its descendants. With `"fill"`,
        as in CAFA 5, a node with a nonzero score keeps it, and any other node takes the highest
        score of its children.
    include_root : bool, default=False
        Whether to add the root of a taxonomy that has only one. Every label has that ancestor, so
        it would give credit to any prediction. Several roots are always added.

    Returns
    -------
    form : Form
        Wrapped input, accepted wherever labels or scores are.

    Raises
    ------
    ValueError
        If `edges` contains a cycle, or if `order` or `relations` is required but missing.
    TypeError
        If `y` is already wrapped in `with_ancestors`, or if `edges` is an undirected graph.

    Examples
    --------
    >>> edges = {"animal": ["cat", "dog"], "plant": ["oak"]}
    >>> sf.semantic_f1_score(sf.with_ancestors(["cat"], edges), sf.with_ancestors(["dog"], edges))
    0.5
    """
    check_choice(propagate, "propagate", ("max", "fill"))
    taxonomy = read_taxonomy(edges, order, relations)
    if not check_bool(include_root, "include_root"):
        taxonomy = taxonomy.detach_sole_root()
    return wrap_in_taxonomy(y, taxonomy, propagate)


def wrap_in_taxonomy(
    argument: object, taxonomy: Taxonomy, propagate: Literal["max", "fill"] = "max"
) -> Ancestors:
    """Return `with_ancestors` of `argument`, for edges that are already read."""
    if any(isinstance(form, Ancestors) for form in list_input_wrappers(argument)):
        raise TypeError("`y` already includes its ancestors. Pass all edges in one call.")
    return Ancestors(argument, taxonomy, propagate)


@frozen(eq=False)
class _AncestorClosure:
    """The part of a taxonomy that an input uses. A *member* is an index into `nodes`.

    Attributes
    ----------
    nodes : ndarray of shape (n_members,)
        The nodes that occur or are an ancestor of one that does.
    ancestors : LabelSets of length n_occurring
        The members at or above each label that occurs.
    occurring_members : ndarray of shape (n_occurring,)
        The member that each such label is.
    source_indices : ndarray of shape (len(source.labels),)
        The label indices with which to encode the source.
    occurring_rows : ndarray
        The row of `ancestors` for each of those label indices.
    """

    nodes: Ints
    ancestors: LabelSets
    occurring_members: Ints
    source_indices: Ints
    occurring_rows: Ints

    def convert_to_rows(self, label_sets: LabelSets) -> LabelSets:
        """Convert the encoded labels of the source to rows of `ancestors`."""
        return label_sets.replace_indices(self.occurring_rows.take(label_sets.indices))

    def index_ancestors(self, label_indices: Ints) -> LabelSets:
        """Return `ancestors` with the label index of each member."""
        return self.ancestors.replace_indices(label_indices.take(self.ancestors.indices))


_NO_INDICES = np.empty(0, np.intp)
_EMPTY_CLOSURE = _AncestorClosure(_NO_INDICES, LabelSets.from_rows([]), *[_NO_INDICES] * 3)


@frozen(eq=False, kw_only=True)
class AncestorInput(ScoreInput):
    """An input whose labels are extended with their ancestors. `labels` has one per member.

    It has scores only if `source` does.
    """

    source: ParsedInput
    form: Ancestors
    closure: _AncestorClosure = _EMPTY_CLOSURE

    @property
    def innermost(self) -> ParsedInput:
        """The input that reads the container."""
        return self.source.innermost

    @property
    def adds_labels(self) -> bool:
        """True, because ancestors usually have no column."""
        return True

    def estimate_entries(self, rows: slice) -> float:
        """Return the entries of the source, times the mean number of ancestors."""
        ancestors = self.closure.ancestors
        return self.source.estimate_entries(rows) * len(ancestors.indices) / max(len(ancestors), 1)

    def resolve_labels(self, vocabulary: Vocabulary) -> Self:
        """Find the labels that occur in the source, and resolve them and their ancestors."""
        taxonomy = self.form.taxonomy
        has_positional_classes = vocabulary.classes and not vocabulary.has_names
        if has_positional_classes and not taxonomy.node_index.has_integers:
            raise ValueError(
                f"The nodes of `edges` have names, but the columns of `{self.name}` have none. "
                "Name them with `from_onehot(y, labels)`, or pass a frame with named columns."
            )
        source = self.source.resolve_labels(vocabulary)
        closure = _find_ancestor_closure(source, taxonomy, vocabulary.add_labels(source.labels))
        labels = [
            _resolve_node(taxonomy.nodes[node], vocabulary, self.name)
            for node in closure.nodes.tolist()
        ]
        return evolve(self, source=source, closure=closure, labels=labels)

    def encode(self, rows: slice, label_indices: Ints) -> LabelSets:
        """Return the labels of `rows` with their ancestors."""
        label_sets = self.source.encode(rows, self.closure.source_indices)
        return expand_labels_to_ancestors(
            self.closure.convert_to_rows(label_sets), self.closure.index_ancestors(label_indices)
        )

    def encode_scores(self, rows: slice, label_indices: Ints) -> ScoredLabels:
        """Return the scores of `rows`, propagated to the ancestors."""
        assert isinstance(self.source, ScoreInput)
        closure = self.closure
        scored = self.source.encode_scores(rows, closure.source_indices)
        closure_rows = closure.convert_to_rows(scored.label_sets)
        propagated = propagate_max_scores(
            ScoredLabels(closure_rows, scored.scores), closure.index_ancestors(label_indices)
        )
        if self.form.propagate == "max" or not len(label_indices):
            return propagated

        # The taxonomy by label index. An index that is no member never occurs.
        taxonomy = self.form.taxonomy
        members = np.maximum(invert_index(label_indices, label_indices.max() + 1), 0)
        nodes = closure.nodes.take(members)
        indices_by_node = label_indices.take(invert_index(closure.nodes, len(taxonomy.nodes)))
        parents = taxonomy.parents.take(nodes).remap_labels(indices_by_node)
        direct_indices = label_indices.take(closure.occurring_members).take(closure_rows.indices)
        direct_scores = ScoredLabels(
            scored.label_sets.replace_indices(direct_indices), scored.scores
        )
        return fill_missing_ancestor_scores(
            direct_scores, propagated.label_sets, parents, taxonomy.depths.take(nodes)
        )


def add_ancestors(source: ParsedInput, form: Ancestors) -> AncestorInput:
    """Wrap a parsed input."""
    return AncestorInput(
        name=source.name, sample_count=source.sample_count, source=source, form=form
    )


def _find_ancestor_closure(
    source: ParsedInput, taxonomy: Taxonomy, vocabulary: Vocabulary
) -> _AncestorClosure:
    """Return the labels that occur in `source` with their ancestors. Only they must be nodes."""
    source_indices = vocabulary.get_indices(source.labels)
    is_occurring = np.zeros(vocabulary.size, np.bool_)
    for label_sets in map_chunks(
        lambda rows: source.encode(rows, source_indices),
        source.sample_count,
        source.estimate_entries,
    ):
        is_occurring[label_sets.indices] = True

    occurring_indices = np.flatnonzero(is_occurring)
    occurring_labels = [vocabulary.get_label(index) for index in occurring_indices.tolist()]
    occurring_nodes = taxonomy.find_nodes(occurring_labels, source.name)
    ancestors = taxonomy.ancestors.take(occurring_nodes)
    nodes = np.flatnonzero(np.bincount(ancestors.indices))
    members_by_node = invert_index(nodes, len(taxonomy.nodes))
    return _AncestorClosure(
        nodes=nodes,
        ancestors=ancestors.replace_indices(members_by_node.take(ancestors.indices)),
        occurring_members=members_by_node.take(occurring_nodes),
        source_indices=source_indices,
        occurring_rows=invert_index(occurring_indices, vocabulary.size),
    )


def _resolve_node(node: Hashable, vocabulary: Vocabulary, name: str) -> Hashable:
    """Return the label of a node. An integer node is never a position among named classes."""
    is_other_integer = isinstance(node, int) and node not in vocabulary.class_index.exact
    if is_other_integer and vocabulary.has_names and vocabulary.reads_positions:
        raise ValueError(
            f"`{name}` has the ancestor {node}, which would be read as a position among the "
            "named labels. Convert all nodes of `edges` to strings."
        )
    try:
        return vocabulary.resolve_label(node)
    except InvalidLabelError:
        raise ValueError(
            f"`{name}` has the ancestor {format_value(node)}, which is not a known label. Include "
            "the ancestors in the matrix, and name any columns with `from_onehot(y, labels)`."
        ) from None
