"""Similarities from a predefined structure of the labels: a circle, groups or an ordinal scale."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, TypeVar

import numpy as np

from semantic_f1_core.sets import LabelSets
from semantic_f1_core.similarity.ancestry import build_group_similarity
from semantic_f1_core.similarity.derived import RescaledSimilarity
from semantic_f1_core.similarity.pairs import Identity, Pairs
from semantic_f1_core.similarity.vectors import (
    CircularSimilarity,
    CosineKernel,
    DistanceKernel,
    EmbeddingSimilarity,
)
from semantic_f1_score._checks import (
    check_real,
    check_type,
    format_value,
    series_to_dict,
    to_float_array,
    warn_user,
)
from semantic_f1_score._labels import (
    check_label_list,
    format_suggestion,
    is_blank,
    is_hashable,
    to_python_scalar,
)
from semantic_f1_score._libraries import is_library_instance
from semantic_f1_score._types import LabelList
from semantic_f1_score._vocabulary import LabelIndex, Vocabulary
from semantic_f1_score.similarity._fingerprint import MAX_DENSE_LABELS
from semantic_f1_score.similarity._scale import Scale, get_scale_baseline
from semantic_f1_score.similarity._similarity import Similarity, make_similarity

Value = TypeVar("Value")

# The search for misspellings compares every pair from two lists, so their length is limited.
_MAX_SPELLING_CANDIDATES = 100
# Minimum `difflib` ratio at which two names are reported as a possible misspelling.
_MISSPELLING_CUTOFF = 0.85
# Up to this many groups per label, all labels are padded to the same count, which matches faster.
_MAX_PADDED_GROUPS = 8
# Bounds the memory of any wider padding.
_MAX_PADDED_ENTRIES = 1 << 27
# Angles up to this magnitude look like radians. The margin allows for a rounded 2 pi.
_MAX_RADIANS = 2 * np.pi + 0.01

_PLUTCHIK_ANGLES = {
    "fear": 0,
    "trust": 45,
    "admiration": 45,
    "love": 67.5,
    "joy": 90,
    "optimism": 112.5,
    "anticipation": 135,
    "anger": 180,
    "disgust": 225,
    "sadness": 270,
    "pessimism": 270,
    "surprise": 315,
}
# A foundation that maps to None is in no group.
_FOUNDATION_GROUPS = {
    **dict.fromkeys(["care", "harm", "fairness", "cheating"], "individualizing"),
    **dict.fromkeys(["equality", "proportionality"], "individualizing"),
    **dict.fromkeys(["loyalty", "ingroup", "betrayal", "authority", "subversion"], "binding"),
    **dict.fromkeys(["purity", "sanctity", "degradation"], "binding"),
    **dict.fromkeys(["liberty", "oppression", "thin", "non", "nonmoral", "none"]),
}


def identity(labels: LabelList) -> Similarity:
    """Build a similarity with no partial credit over a fixed list of labels.

    Parameters
    ----------
    labels : array-like of shape (n_labels,)
        Labels, in matrix order.

    Returns
    -------
    similarity : Similarity
        Similarity of the labels, in their order.

    Raises
    ------
    ValueError
        If `labels` is empty or contains a blank or duplicate label.

    Examples
    --------
    >>> sf.similarity.identity(["a", "b"]).to_numpy()
    array([[1., 0.],
           [0., 1.]])
    """
    return make_similarity(Identity(), Vocabulary(check_label_list(labels)))


def ring(
    labels: LabelList,
    angles: Sequence[float] | Mapping[Any, float] | None = None,
    *,
    scale: Scale = "clip",
) -> Similarity:
    """Build a similarity from the cosine of the angle between labels on a circle.

    Parameters
    ----------
    labels : array-like of shape (n_labels,)
        Labels, in matrix order.
    angles : array-like of shape (n_labels,) or dict, default=None
        Angle of each label, in degrees. None spaces the labels evenly.
    scale : {"clip", "shift"}, default="clip"
        Mapping of a value `x` from [-1, 1] to [0, 1]: `"clip"` is `max(x, 0)`, and `"shift"` is
        the paper's `(1 + x) / 2`.

    Returns
    -------
    similarity : Similarity
        Similarity of the labels, in their order.

    Raises
    ------
    ValueError
        If `angles` does not have one finite number per label, or all angles are within 2 pi of
        0, which suggests radians.

    Examples
    --------
    >>> S = sf.similarity.ring(["a", "b", "c", "d", "e", "f"])
    >>> round(S["a", "b"], 3)
    0.5
    """
    classes = check_label_list(labels)
    raw_angles = series_to_dict(angles)
    kernel = CosineKernel(get_scale_baseline(scale))
    n_labels = len(classes)
    if raw_angles is None:
        positions = np.arange(float(n_labels))
        return make_similarity(CircularSimilarity(positions, n_labels, kernel), Vocabulary(classes))

    if isinstance(raw_angles, Mapping):
        raw_angles = [
            _look_up_label_or_raise(label, label, raw_angles, "`angles`") for label in classes
        ]
    degrees = to_float_array(raw_angles, "angles").astype(np.float64)
    if degrees.shape != (n_labels,) or not np.isfinite(degrees).all():
        raise ValueError(
            f"`angles` must be {n_labels} finite numbers, one for each label, got "
            f"{format_value(degrees.tolist())} of shape {degrees.shape}."
        )
    if np.ptp(degrees) > 0 and np.abs(degrees).max() <= _MAX_RADIANS:
        raise ValueError(
            f"`angles` must be in degrees, got {format_value(degrees.tolist())}, which are all "
            "within 2 pi of 0 and look like radians. Convert them with `np.degrees(angles)`; if "
            "they are degrees, add 360 to each."
        )
    return make_similarity(CircularSimilarity(degrees, 360, kernel), Vocabulary(classes))


def plutchik(labels: Iterable[str], *, scale: Scale = "clip") -> Similarity:
    """Build a `ring` of emotions at their angles on Plutchik's wheel.

    Parameters
    ----------
    labels : iterable of str
        Any of anger, anticipation, disgust, fear, joy, sadness, surprise, trust, admiration,
        love, optimism and pessimism, in matrix order.
    scale : {"clip", "shift"}, default="clip"
        Mapping of a value `x` from [-1, 1] to [0, 1]: `"clip"` is `max(x, 0)`, and `"shift"` is
        the paper's `(1 + x) / 2`.

    Returns
    -------
    similarity : Similarity
        Similarity of the labels, in their order.

    Raises
    ------
    ValueError
        If a label is not one of these emotions.

    Examples
    --------
    >>> S = sf.similarity.plutchik(["anger", "disgust", "joy"])
    >>> round(S["anger", "disgust"], 3)
    0.707
    """
    classes = check_label_list(labels)
    description = "Plutchik's wheel (for other labels, use `similarity.ring` with `angles`)"
    angles = [
        _look_up_label_or_raise(label, str(label).strip().lower(), _PLUTCHIK_ANGLES, description)
        for label in classes
    ]
    return ring(classes, angles, scale=scale)


def groups(
    mapping: Mapping[Any, object],
    labels: LabelList | None = None,
    within: float = 0.5,
    across: float = 0.0,
) -> Similarity:
    """Build a similarity with one value within groups and another across groups.

    Parameters
    ----------
    mapping : dict or Series
        Labels of each group, or group of each label. A label in no group shares a group with no
        other label.
    labels : array-like of shape (n_labels,), default=None
        Labels, in matrix order. None uses the labels in `mapping`.
    within : float, default=0.5
        Similarity of two labels that share a group.
    across : float, default=0.0
        Similarity of two labels that share no group.

    Returns
    -------
    similarity : Similarity
        Similarity of the labels, in their order.

    Raises
    ------
    ValueError
        If `mapping` contains none of the labels, or `within` or `across` is outside [0, 1].

    Examples
    --------
    >>> S = sf.similarity.groups({"upset": ["anger", "disgust"]}, ["anger", "disgust", "joy"])
    >>> S.to_numpy()
    array([[1. , 0.5, 0. ],
           [0.5, 1. , 0. ],
           [0. , 0. , 1. ]])
    """
    groups_by_label = read_group_memberships(mapping)
    classes = check_label_list(list(groups_by_label) if labels is None else labels)
    pairs = make_group_pairs(groups_by_label, classes, within, across)
    return make_similarity(pairs, Vocabulary(classes))


def moral_foundations(
    labels: Iterable[str], within: float = 0.5, across: float = 0.0
) -> Similarity:
    """Build `groups` of the individualizing and the binding moral foundations.

    Care and fairness are individualizing, and equality and proportionality count as fairness.
    Loyalty, authority and purity are binding. Liberty, thin morality and non-moral are in no
    group.

    Parameters
    ----------
    labels : iterable of str
        Labels, in matrix order. Each is identified by its first word, so `Care`, `care/harm`
        and `care.virtue` are all accepted.
    within : float, default=0.5
        Similarity of two labels that share a group.
    across : float, default=0.0
        Similarity of two labels that share no group.

    Returns
    -------
    similarity : Similarity
        Similarity of the labels, in their order.

    Raises
    ------
    ValueError
        If a label is not a moral foundation, or `within` or `across` is outside [0, 1].

    Examples
    --------
    >>> S = sf.similarity.moral_foundations(["care", "fairness", "loyalty"])
    >>> S["care", "fairness"], S["care", "loyalty"]
    (0.5, 0.0)
    """
    classes = check_label_list(labels)
    description = "the moral foundations (for other labels, use `similarity.groups`)"
    group_by_label = {}
    for label in classes:
        first_word = re.split("[^a-z]", str(label).strip().lower())[0]
        group_by_label[label] = _look_up_label_or_raise(
            label, first_word, _FOUNDATION_GROUPS, description
        )
    return groups(group_by_label, classes, within, across)


def ordinal(labels: LabelList, reach: float | None = None) -> Similarity:
    """Build a similarity that decreases linearly with the distance on an ordinal scale.

    Parameters
    ----------
    labels : array-like of shape (n_labels,)
        Labels, in the order of the scale. An ordered categorical or a polars Enum, as a column or
        as a dtype, uses its category order.
    reach : float, default=None
        Number of steps at which the similarity is 0. None uses the number of steps from the
        first label to the last.

    Returns
    -------
    similarity : Similarity
        Similarity of the labels, in their order.

    Raises
    ------
    ValueError
        If `reach` is less than 1, or `labels` is empty or contains a blank or duplicate label.

    Examples
    --------
    >>> S = sf.similarity.ordinal(["low", "medium", "high"])
    >>> S["low", "medium"], S["low", "high"]
    (0.5, 0.0)
    """
    classes = check_label_list(_sort_if_ordered_categorical(labels))
    if reach is None:
        bandwidth: float = max(len(classes) - 1, 1)
    else:
        bandwidth = check_real(reach, "reach", 1)
    positions = np.arange(len(classes), dtype=np.float64)[:, None]
    return make_similarity(
        EmbeddingSimilarity(positions, DistanceKernel("linear", bandwidth)), Vocabulary(classes)
    )


def read_group_memberships(mapping: Any) -> dict[Hashable, list[Hashable]]:
    """Return the groups of each label, from `{group: [labels]}` or `{label: group}`."""
    mapping = check_type(
        series_to_dict(mapping), "mapping", Mapping, "a dict of groups to their labels"
    )
    collection_flags = [
        isinstance(value, Iterable) and not isinstance(value, str | bytes)
        for value in mapping.values()
    ]
    if not any(collection_flags):
        group_by_label = {
            to_python_scalar(label): to_python_scalar(group) for label, group in mapping.items()
        }
        return {
            label: [] if is_blank(group) else [group] for label, group in group_by_label.items()
        }

    groups_by_label: dict[Hashable, list[Hashable]] = {}
    for (group, members), is_collection in zip(mapping.items(), collection_flags, strict=True):
        if not is_collection:
            members = [members]
        elif isinstance(members, set | frozenset):
            members = sorted(members, key=repr)
        for label in members:
            if not is_hashable(label):
                raise TypeError(
                    f"`mapping[{format_value(group)}]` contains {format_value(label)}, which is "
                    "not a label. Expected a flat list of hashable labels, such as strings."
                )
            label_groups = groups_by_label.setdefault(to_python_scalar(label), [])
            if not is_blank(group):
                label_groups.append(group)
    return groups_by_label


def make_group_pairs(
    groups_by_label: dict[Hashable, list[Hashable]],
    labels: Sequence[Hashable],
    within: float,
    across: float,
) -> Pairs:
    """Return pairs with similarity `within` for labels that share a group, and else `across`.

    A key of `groups_by_label` that is a variant of a label is replaced in place with that label.
    """
    label_index = LabelIndex(labels)
    _merge_variant_keys(groups_by_label, label_index)
    if groups_by_label and not any(label in groups_by_label for label in labels):
        raise ValueError(
            f"`mapping` contains none of the labels: it has {format_value(list(groups_by_label))}, "
            f"but the labels are {format_value(labels)}. Pass {{group: [labels]}} or "
            "{label: group}."
        )
    _warn_if_misspelled(groups_by_label, labels, label_index)

    index_by_group: dict[Hashable, int] = {}
    group_indices = [
        [
            index_by_group.setdefault(group, len(index_by_group))
            for group in groups_by_label.get(label, ())
        ]
        for label in labels
    ]
    within = check_real(within, "within", 0, 1)
    across = check_real(across, "across", 0, 1)
    padded_width = _compute_padded_width(group_indices)
    group_sets = LabelSets.from_rows(group_indices)
    if across <= within:
        return build_group_similarity(group_sets, within, across, padded_width)

    # A shared ancestor cannot lower a similarity. So compute an indicator of a shared group, and
    # rescale it with a negative slope: 1 to `within` and 0 to `across`.
    indicator = build_group_similarity(group_sets, 1, 0, padded_width)
    difference = across - within
    return RescaledSimilarity(indicator, across / difference, (across - 1) / difference)


def _merge_variant_keys(
    groups_by_label: dict[Hashable, list[Hashable]], label_index: LabelIndex
) -> None:
    """Move the groups of each key that is a variant of a label to that label, in place."""
    unknown_keys = [key for key in groups_by_label if key not in label_index.exact]
    for key in unknown_keys:
        for label in label_index.find_variants(key):
            label_groups = groups_by_label.get(label, ())
            variant_groups = groups_by_label.pop(key, ())
            groups_by_label[label] = [*label_groups, *variant_groups]


def _warn_if_misspelled(
    groups_by_label: dict[Hashable, list[Hashable]],
    labels: Sequence[Hashable],
    label_index: LabelIndex,
) -> None:
    """Warn about each ungrouped label that resembles a group member that is not a label."""
    ungrouped_labels = [str(label) for label in labels if label not in groups_by_label]
    unknown_members = sorted(map(str, groups_by_label.keys() - label_index.exact.keys()))
    candidates = unknown_members[:_MAX_SPELLING_CANDIDATES]
    for label in ungrouped_labels[:_MAX_SPELLING_CANDIDATES]:
        for member in get_close_matches(label, candidates, n=1, cutoff=_MISSPELLING_CUTOFF):
            warn_user(
                f"The label {label!r} is in no group, but `mapping` has {member!r}. If they are "
                "the same label, correct the spelling of one."
            )


def _compute_padded_width(group_indices: list[list[int]]) -> int:
    """Return the number of groups to which every label is padded, or 0 for no padding."""
    width = max(map(len, group_indices))
    if width <= _MAX_PADDED_GROUPS:
        return width
    # Above `MAX_DENSE_LABELS` the fingerprint includes the padding, so it is kept if it fits.
    n_labels = len(group_indices)
    if n_labels > MAX_DENSE_LABELS and width * n_labels < _MAX_PADDED_ENTRIES:
        return width
    return 0


def _sort_if_ordered_categorical(labels: Any) -> Any:
    """Sort an ordered pandas categorical or a polars Enum, and return other input unchanged."""
    if is_library_instance(labels, "pandas", "CategoricalDtype") and not labels.ordered:
        raise ValueError(
            "`labels` is a `CategoricalDtype` with ordered=False, so it defines no scale. Pass "
            "the labels as a list, in the order of the scale."
        )
    dtype = getattr(labels, "dtype", None)
    if getattr(dtype, "ordered", False):
        return labels.sort_values()
    if is_library_instance(dtype, "polars", "Enum"):
        return labels.sort()
    return labels


def _look_up_label_or_raise(
    label: Hashable, key: Hashable, value_by_key: Mapping[Any, Value], description: str
) -> Value:
    """Return `value_by_key[key]`, or raise ValueError that `label` is not in `description`."""
    if key not in value_by_key:
        raise ValueError(
            f"`labels` has {format_value(label)}, which is not in "
            f"{description}.{format_suggestion(key, value_by_key)}"
        )
    return value_by_key[key]
