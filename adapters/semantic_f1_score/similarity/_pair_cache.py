"""The results of a similarity function: in memory, and in a mapping that outlives the process."""

from __future__ import annotations

import datetime
import itertools
import json
import threading
from collections.abc import Hashable, Sequence
from decimal import Decimal
from enum import Enum
from hashlib import sha256
from itertools import filterfalse, repeat
from pathlib import PurePath
from typing import Any, Protocol
from uuid import UUID

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import Bools, Floats, Ints
from semantic_f1_score._checks import format_value
from semantic_f1_score._records import compute_value_key

# Types whose `str` identifies a value, and is the same in every process.
_PRINTABLE_TYPES = (
    bytes,
    datetime.date,
    datetime.time,
    datetime.timedelta,
    Decimal,
    PurePath,
    UUID,
)
# One lock serves all mappings, because several similarities may share one that is not thread-safe.
_MAPPING_LOCK = threading.RLock()


class CacheMapping(Protocol):
    """The methods of a mutable mapping that the `cache` argument must have."""

    def get(self, key: str, /) -> Any:
        """Return the value of `key`, or None."""

    def __setitem__(self, key: str, value: float, /) -> None: ...


class MemoryCache:
    """The similarity of each pair key, and the pairs that a thread is computing. Thread-safe.

    A pair key encodes two label IDs. Its lookup takes half the time of a tuple of labels.
    """

    def __init__(self) -> None:
        self._id_by_label: dict[Hashable, int] = {}
        self._value_by_pair_key: dict[int, float] = {}
        # Each claim is an array of pair keys, stored under its `id`.
        # A thread keeps its entry once it has one, so a single entry means that there is no race.
        self._claims_by_thread: dict[int, dict[int, Ints]] = {}
        self._condition = threading.Condition()

    def __getstate__(self) -> tuple[dict[Hashable, int], dict[int, float]]:
        """Return a consistent copy of the labels and the values."""
        with self._condition:
            return self._id_by_label.copy(), self._value_by_pair_key.copy()

    def __setstate__(self, state: tuple[dict[Hashable, int], dict[int, float]]) -> None:
        """Restore `state`, with a new lock and no claims."""
        MemoryCache.__init__(self)
        self._id_by_label, self._value_by_pair_key = state

    def assign_label_ids(self, labels: Sequence[Hashable]) -> Ints:
        """Return the permanent ID of each of `labels`, assigning IDs to new ones."""
        with self._condition:
            new_labels = dict.fromkeys(filterfalse(self._id_by_label.__contains__, labels))
            new_ids = itertools.count(len(self._id_by_label))
            self._id_by_label.update(zip(new_labels, new_ids, strict=False))
            return np.fromiter(map(self._id_by_label.__getitem__, labels), np.intp, len(labels))

    def get_values(self, pair_keys: Ints) -> Floats:
        """Return the similarity of each pair, or NaN if it is not cached."""
        with self._condition:
            values = map(self._value_by_pair_key.get, pair_keys.tolist(), repeat(np.nan))
            return np.fromiter(values, float, len(pair_keys))

    def store_values(self, pair_keys: Ints, values: Floats) -> None:
        """Cache `values`, which belong to the first pairs, and release the claim on `pair_keys`.

        NaN leaves a pair uncached.
        """
        with self._condition:
            own_claims = self._claims_by_thread.setdefault(threading.get_ident(), {})
            own_claims.pop(id(pair_keys), None)
            self._value_by_pair_key.update(zip(pair_keys.tolist(), values.tolist(), strict=False))
            self._condition.notify_all()

    def claim_pairs(self, pair_keys: Ints, indices: Ints) -> tuple[Ints, Ints]:
        """Claim the pairs at `indices` that no other thread has computed or claimed.

        This thread must have found them uncached. Return the indices and keys of those claimed.
        """
        with self._condition:
            own_claims = self._claims_by_thread.setdefault(threading.get_ident(), {})
            if len(self._claims_by_thread) > 1:
                is_uncached = np.isnan(self.get_values(pair_keys[indices]))
                indices = indices[is_uncached & ~self._is_claimed_elsewhere(pair_keys[indices])]
            claimed_keys = pair_keys[indices]
            own_claims[id(claimed_keys)] = claimed_keys
            return indices, claimed_keys

    def release_claims(self) -> None:
        """Release all claims of this thread."""
        with self._condition:
            self._claims_by_thread[threading.get_ident()] = {}
            self._condition.notify_all()

    def wait_for_values(self, pair_keys: Ints) -> Floats:
        """Return the similarities once no other thread computes any, with NaN where one failed."""
        with self._condition:
            while True:
                values = self.get_values(pair_keys)
                if not self._is_claimed_elsewhere(pair_keys[np.isnan(values)]).any():
                    return values
                self._condition.wait()

    def _is_claimed_elsewhere(self, pair_keys: Ints) -> Bools:
        """Return whether another thread has a claim on each pair."""
        claims = [pair_keys[:0]]
        for thread_id, thread_claims in self._claims_by_thread.items():
            if thread_id != threading.get_ident():
                claims.extend(thread_claims.values())
        return np.isin(pair_keys, np.concatenate(claims))


@frozen(eq=False)
class PersistentCache:
    """The user's mapping, which holds one similarity per label pair.

    Attributes
    ----------
    mapping : CacheMapping
        The `cache` of `from_function`.
    name : str
        Identifies the function, so that several can share a mapping.
    """

    mapping: CacheMapping
    name: str

    def make_keys(self, true_labels: list[Any], pred_labels: list[Any]) -> list[str]:
        """Return the key of each pair. Users store these keys, so they must never change."""
        keys = []
        for pair in zip(true_labels, pred_labels, strict=True):
            text = _serialize_value_key(compute_value_key(pair))
            keys.append(f"{self.name}:{sha256(text.encode()).hexdigest()}")
        return keys

    def read_values(self, keys: list[str]) -> list[Any]:
        """Return the stored value of each key, or None."""
        with _MAPPING_LOCK:
            return list(map(self.mapping.get, keys))

    def write_values(self, keys: list[str], values: Floats) -> None:
        """Store `values`, which belong to the first keys, except those that are NaN."""
        with _MAPPING_LOCK:
            for key, value in zip(keys, values.tolist(), strict=False):
                if not np.isnan(value):
                    self.mapping[key] = value


def _serialize_value_key(key: Hashable) -> str:
    """Return text that is equal for equal results of `compute_value_key`, in every process."""
    if isinstance(key, tuple):
        return "[" + ",".join(map(_serialize_value_key, key)) + "]"
    if isinstance(key, frozenset):
        return "{" + ",".join(sorted(map(_serialize_value_key, key))) + "}"
    if isinstance(key, int) or (isinstance(key, float) and key.is_integer()):
        return str(int(key))
    if isinstance(key, str | float | None):
        return json.dumps(key)
    if isinstance(key, Enum):
        return f"{type(key).__qualname__}({json.dumps(key.name)})"
    if isinstance(key, _PRINTABLE_TYPES):
        return f"{type(key).__name__}({json.dumps(str(key))})"
    raise TypeError(
        f"A label contains {format_value(key)}, a {type(key).__name__} that has no stable key for "
        "`cache`. Use strings, numbers, dates, or lists, dicts and dataclasses of them."
    )
