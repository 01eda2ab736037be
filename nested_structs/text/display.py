"""Users' text as a terminal shows it."""

import unicodedata


def cell_width(text: str) -> int:
    """How many columns the text fills."""
    visible = (each for each in text if unicodedata.category(each) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(each) in ("W", "F") else 1 for each in visible)


def printable(text: str) -> str:
    """Replaces, one for one, the characters that would move the cursor or steer the terminal."""

    def shown(letter: str) -> str:
        if letter.isspace():
            return " "
        return "\ufffd" if unicodedata.category(letter) in ("Cc", "Cs") else letter

    return text if text.isprintable() else "".join(map(shown, text))
