"""Lists of numbers and of strings as the members of a compressed `.npz` file."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy

Arrays = dict[str, numpy.ndarray]


def pack_numbers(numbers: Any, are_sorted: bool = False) -> numpy.ndarray:
    """Returns a row for each byte of the numbers, or of the steps between them: those compress."""
    array = numpy.asarray(numbers, "<i8")
    if are_sorted:
        array = numpy.diff(array, prepend=0)
    width = max(1, (int(array.max(initial=0)).bit_length() + 7) // 8)
    return array.view(numpy.uint8).reshape(-1, 8)[:, :width].T.copy()


def unpack_numbers(rows: numpy.ndarray, are_sorted: bool = False) -> Sequence[int]:
    """Undoes `pack_numbers`. Unlike an array, the result is quick to read item by item."""
    size = 8 if are_sorted or len(rows) > 3 else 4
    cells = numpy.zeros((rows.shape[1], size), numpy.uint8)
    for place, row in enumerate(rows):
        cells[:, place] = row
    numbers = cells.view(f"<i{size}").ravel()
    return (numbers.cumsum(out=numbers) if are_sorted else numbers).data


def pack_sorted(texts: Iterable[str]) -> numpy.ndarray:
    """Returns a row for each place in sorted strings, with the steps between their bytes there."""
    array = numpy.array([text.encode() for text in texts], bytes)
    cells = array.view(numpy.uint8).reshape(len(array), array.itemsize)
    return numpy.diff(cells.T, prepend=numpy.uint8(0)).copy(order="C")


def unpack_sorted(rows: numpy.ndarray) -> numpy.ndarray:
    """Undoes `pack_sorted`, as an array of byte strings."""
    return rows.cumsum(axis=1, dtype=numpy.uint8).T.copy().view(f"S{len(rows)}").ravel()


def pack_lines(lines: Iterable[str]) -> numpy.ndarray:
    """Returns the bytes of strings that hold no line break."""
    text = "".join(f"{line}\n" for line in lines)
    return numpy.frombuffer(text.encode(errors="replace"), numpy.uint8)


class Lines:
    """Undoes `pack_lines`, for each string as it is asked for."""

    def __init__(self, characters: numpy.ndarray) -> None:
        self._bytes = characters.data
        self._ends = numpy.flatnonzero(characters == ord("\n")).data

    def __len__(self) -> int:
        return len(self._ends)

    def __getitem__(self, number: int) -> str:
        start = self._ends[number - 1] + 1 if number else 0
        return str(self._bytes[start : self._ends[number]], "utf-8")

    def search(self, part: str) -> Iterator[int]:
        """Yields the number of each line that holds `part`, in any case of its ASCII letters."""
        pattern = re.compile(re.escape(part.encode(errors="replace")) + b".*", re.IGNORECASE)
        return (bisect_left(self._ends, match.start()) for match in pattern.finditer(self._bytes))
