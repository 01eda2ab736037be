"""Users' text as a terminal shows it."""

import unicodedata
from collections.abc import Sequence
from itertools import zip_longest


def cell_width(text: str) -> int:
    """How many columns the text fills."""
    if text.isascii():
        return len(text)
    visible = (letter for letter in text if unicodedata.category(letter) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(letter) in ("W", "F") else 1 for letter in visible)


def printable(text: str) -> str:
    """Replaces, one for one, the characters that would move the cursor or steer the terminal."""

    def replace(letter: str) -> str:
        if letter.isspace():
            return " "
        return "\ufffd" if unicodedata.category(letter) in ("Cc", "Cs") else letter

    return text if text.isprintable() else "".join(map(replace, text))


def table(
    rows: Sequence[Sequence[str]], gap: str = "  ", rule: bool = True, left: Sequence[int] = (0,)
) -> str:
    """Lays out rows, which may be short. The columns `left` are set left, and the others right."""
    cells = [list(map(printable, row)) for row in rows]
    widths = [max(map(cell_width, column)) for column in zip_longest(*cells, fillvalue="")]
    if rule:
        cells.insert(1, ["-" * width for width in widths])

    def pad(column: int, cell: str) -> str:
        spaces = " " * (widths[column] - cell_width(cell))
        return cell + spaces if column in left else spaces + cell

    return "\n".join(gap.join(pad(*pair) for pair in enumerate(row)).rstrip() for row in cells)
