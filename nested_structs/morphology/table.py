"""Rows of whole numbers under string keys, in a form that is small and loads at once."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


class Table:
    """Sorted keys, each with one or more rows.

    # Parameters

    keys : the distinct keys, in order.
    sizes : how many rows each key has.
    rows : all rows in the order of their keys, in the shape (rows, columns).
    """

    def __init__(self, keys: list[str], sizes: NDArray[Any], rows: NDArray[Any]) -> None:
        self.keys, self.rows = keys, rows
        self._starts = memoryview(np.r_[0, np.cumsum(sizes)].astype(np.int32))

    @classmethod
    def from_rows(cls, keyed: Sequence[tuple[str, Sequence[int]]], columns: int) -> "Table":
        """Builds a table from pairs of a key and a row, which must be sorted by their keys."""
        sizes = Counter(key for key, _ in keyed)
        rows = np.array([row for _, row in keyed], np.int32).reshape(-1, columns)
        return cls(list(sizes), np.array(list(sizes.values()), np.int32), rows)

    def find(self, key: str) -> range:
        """Returns the numbers of a key's rows."""
        place = bisect_left(self.keys, key)
        if place == len(self.keys) or self.keys[place] != key:
            return range(0)
        return range(self._starts[place], self._starts[place + 1])

    def get(self, key: str) -> list[list[int]]:
        """Returns a key's rows."""
        numbers = self.find(key)
        return self.rows[numbers.start : numbers.stop].tolist() if numbers else []

    def __iter__(self) -> Iterator[tuple[str, list[int]]]:
        return ((key, row) for key in self.keys for row in self.get(key))

    def pack(self, name: str) -> Arrays:
        """Returns the table as arrays of bytes, whose names start with `name`."""
        return {
            f"{name}_keys": pack_strings(self.keys),
            f"{name}_sizes": _pack_numbers(np.diff(self._starts)),
            f"{name}_rows": _pack_numbers(self.rows),
        }

    @classmethod
    def unpack(cls, arrays: Arrays, name: str) -> "Table":
        """The inverse of `pack`."""
        sizes, rows = (_unpack_numbers(arrays[f"{name}_{part}"]) for part in ("sizes", "rows"))
        return cls(unpack_strings(arrays[f"{name}_keys"]), sizes, rows)


def pack_strings(strings: Sequence[str]) -> NDArray[np.uint8]:
    """Returns the bytes of strings that have no line break."""
    return np.frombuffer("".join(f"{string}\n" for string in strings).encode(), np.uint8)


def unpack_strings(codes: NDArray[np.uint8]) -> list[str]:
    """The inverse of `pack_strings`."""
    return codes.tobytes().decode().split("\n")[:-1]


def _pack_numbers(numbers: NDArray[Any]) -> NDArray[np.uint8]:
    """Puts the same byte of a column's numbers side by side, where they compress well."""
    return np.ascontiguousarray(numbers.astype("<i4")[..., None].view(np.uint8).T)


def _unpack_numbers(planes: NDArray[np.uint8]) -> NDArray[np.int32]:
    return np.ascontiguousarray(planes.T).view("<i4")[..., 0]
