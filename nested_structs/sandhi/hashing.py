"""A number for any stretch of a text, at the cost of one product."""

import numpy as np
from numpy.typing import NDArray

from nested_structs.sandhi.paths import Ints

Hashes = NDArray[np.uint64]

_BASE = 0x9E3779B97F4A7C15
_MIXER = np.uint64(0xD6E8FEB86659FD93)
# Editions differ in these letters at random, so they hash alike.
_ALIKE = np.frombuffer(bytes.maketrans(b"NYM~L", b"mmmmx"), np.uint8).astype(np.uint64)


class Stretches:
    """Polynomial hashes, modulo 2**64: letter `n` of a string counts `_BASE**n` times."""

    def __init__(self, codes: NDArray[np.uint8]) -> None:
        self.powers = _list_powers(_BASE, len(codes) + 1)
        self.inverses = _list_powers(pow(_BASE, -1, 2**64), len(codes) + 1)
        self.prefixes = np.zeros(len(codes) + 1, np.uint64)
        np.cumsum(_ALIKE[codes] * self.powers[:-1], out=self.prefixes[1:])

    def between(self, start: Ints, end: Ints) -> Hashes:
        return (self.prefixes[end] - self.prefixes[start]) * self.inverses[start]


def hash_texts(texts: list[str]) -> Hashes:
    """As `Stretches` hashes them."""
    ends = np.cumsum([0, *map(len, texts)])
    return Stretches(np.frombuffer("".join(texts).encode(), np.uint8)).between(ends[:-1], ends[1:])


def mix_hashes(*parts: Hashes | Ints | int) -> Hashes:
    """One hash for each tuple of numbers. Its highest bits are its best."""
    result = np.zeros(1, np.uint64)
    for part in parts:
        result = ((result ^ result >> np.uint64(32)) + np.asarray(part).astype(np.uint64)) * _MIXER
    return result


def take_top_bits(hashes: Hashes, bits: int) -> Ints:
    return (hashes >> np.uint64(64 - bits)).view(np.int64)


def _list_powers(base: int, size: int) -> Hashes:
    factors = np.full(size, base, np.uint64)
    factors[0] = 1
    return np.cumprod(factors)
