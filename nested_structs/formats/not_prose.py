"""Detects markup and tables that no format reads, so that they are not taken for prose."""

import re
from collections import Counter

from nested_structs.formats.source import SANSKRIT_TASKS, Source
from nested_structs.formats.xml_stream import root_tag

_SAMPLE_LINES = 50
_INLINE = re.compile(r"(?i:a|b|i|u|em|strong|su[bp]|sc|span|italic|bold|underline|small|font)")
_CLOSING_TAG = re.compile(r"</([\w:.-]+)>|<([\w:.-]+)[^<>]{0,500}/>")
_OPENINGS = {
    "XML or HTML": re.compile(r"\s*<(?:\?xml\s|!doctype\s|html[\s>])", re.IGNORECASE),
    "RIS": re.compile(r"(?:.*\n){0,5}TY  - "),
    "BibTeX": re.compile(r"(?:.*\n){0,5}@\w+ ?\{[^\s,]*,"),
    "EndNote's tagged text": re.compile(r"\s*%0 .*\n%\w "),
    "Web of Science's tagged text": re.compile(r"FN .*\nVR "),
    "LaTeX": re.compile(r"(?:\s*%.*\n){0,50}\s*\\documentclass"),
    "RTF": re.compile(r"\{\\rtf"),
}
# Prose has a space after a comma or a semicolon, unless it is within a number or a chemical's name.
_SEPARATORS = {
    "tabs": re.compile(r"\S *\t"),
    "commas": re.compile(r",(?![\s\d])|(?<!\d),\d|^\d+,(?=\d+,)"),
    "semicolons": re.compile(r";\S"),
    "bars": re.compile(r"\w\|\w|^\|.*\|$"),
}


def is_binary(source: Source) -> bool:
    """Whether a file is not text at all."""
    return "\0" in source.head[:1024] or source.head.startswith("%PDF")


def detect_foreign_markup(source: Source) -> str | None:
    """Returns the name of the markup that the whole file is in."""
    root = root_tag(source)
    if root and _opens_with_block(source) and source.head.count(f"</{root}>") < 2:
        return "XML or HTML"
    return next((name for name, start in _OPENINGS.items() if start.match(source.head)), None)


def detect_lookalike(source: Source) -> str | None:
    """Returns what most of the first lines look like, if that is not prose."""
    if source.suffix in (".csv", ".tsv") and source.head.strip():
        return "a table"
    lines = [line for line in source.head_lines[:_SAMPLE_LINES] if line.strip()]
    marked = sum(bool(_find_block_tags(line)) for line in lines)
    if _opens_with_block(source) or 2 * marked >= len(lines) > 1:
        return "markup"
    for name, separator in _SEPARATORS.items():
        if name == "bars" and source.task in SANSKRIT_TASKS:  # They end half-verses.
            continue
        counts = Counter(len(separator.findall(line)) for line in lines)
        counts.pop(0, None)
        if counts.total() >= max(2, 0.9 * len(lines)) and 2 * max(counts.values()) > len(lines):
            return f"a table with {name} between its cells"
    return None


def _opens_with_block(source: Source) -> bool:
    root = root_tag(source)
    return (
        root is not None and not _INLINE.fullmatch(root) and len(_find_block_tags(source.head)) > 1
    )


def _find_block_tags(text: str) -> set[str]:
    names = (closing or empty for closing, empty in _CLOSING_TAG.findall(text))
    return {name for name in names if not _INLINE.fullmatch(name)}
