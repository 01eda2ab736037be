"""Hard-wrapped prose, as editors, mail and `pdftotext` write it: a record a paragraph."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from nested_structs.errors import InputError
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import SANSKRIT_TASKS, Source
from nested_structs.structures import Document, DocumentOrError
from nested_structs.structures.mentions import text_document

# A longer paragraph is split at the end of a sentence, or failing that anywhere.
_LONG_PARAGRAPH_LINES, _MAX_PARAGRAPH_LINES = 200, 2_000
_WIDTHS = range(20, 200)
_NARROW = 50
# Lines in a proportional font, or wrapped by hand, differ this much from the usual width.
_SHORTEST, _LONGEST = 0.7, 1.3

_SENTENCE_END = re.compile(r"""[.!?।॥]["'”’»)\]]*\Z""")
_INNER_SENTENCE_END = re.compile(r"(?:\w\w|[)\]%])[.!?] +[A-Z][a-z ]")
_ITEM = re.compile(r"(?!> \d)(?:[-*•–—#>]+|\(?(?:\d{1,2}|[a-z])[.)])\s")
_BROKEN_WORD = re.compile(r"\w[-\u2010]\Z")
_CONJUNCTION = re.compile(r"(?:and|or|to)\s")
_FUNCTION_WORD = re.compile(
    r"\b(?:the|an?|and|or|but|of|in|on|at|to|for|from|with|by|as|than|after|that|this|these|those"
    r"|their|which|is|are|was|were|be|been|has|have|had|not|we)\b",
    re.IGNORECASE,
)


def is_hard_wrapped(source: Source) -> bool:
    """Whether line breaks fall within the sentences of a file, at about one width.

    Sanskrit goes by lines of verse, and a pipe that has paused awaits an answer to each line.
    """
    if source.among_others or source.is_interactive or source.task in SANSKRIT_TASKS:
        return False
    blocks = _split_blocks(source.head_lines)
    wrapped = sum(len(line) for block in blocks if _is_wrapped(block) for line in block)
    return 3 * wrapped > sum(len(line) for block in blocks for line in block)


def _split_blocks(lines: Sequence[str]) -> list[list[str]]:
    """Returns the runs of lines between blank ones."""
    return [list(block) for has_text, block in groupby(map(str.strip, lines), bool) if has_text]


def _measure_width(lines: Sequence[str]) -> int:
    """Returns the length of the longest lines, less the odd address that could not be wrapped."""
    return sorted(map(len, lines))[len(lines) * 9 // 10] if lines else 0


def _is_wrapped(block: list[str]) -> bool:
    """Whether a block has whole sentences, which a list lacks, and full lines that break them."""
    width = _measure_width(block)
    if len(block) < 2 or width not in _WIDTHS or any("\t" in line for line in block):
        return False
    breaks = sum(
        _is_full(line, following, width) and _breaks_sentence(line, following)
        for line, following in pairwise(block)
    )
    if 3 * breaks < len(block) - 1:
        return False
    text = " ".join(block)
    inner_ends = sum(len(_INNER_SENTENCE_END.findall(line)) for line in block)
    ends = inner_ends + sum(bool(_SENTENCE_END.search(line)) for line in block)
    if 100 * ends < len(text.split()) or (text[0].islower() and not inner_ends):
        return False
    # A list of long names can pass for a narrow column, but has few words such as `the`.
    return width >= _NARROW or 2 * len(_FUNCTION_WORD.findall(text)) >= len(block)


def _is_full(line: str, following: str, width: int) -> bool:
    """Whether the next word would hardly have fitted on `line`."""
    next_word = following.partition(" ")[0]
    length = len(line) + 1 + len(next_word)
    return length >= _SHORTEST * width if " " in line else length > width


def _breaks_sentence(line: str, following: str) -> bool:
    """Whether a sentence evidently goes on from one line to the next."""
    if _SENTENCE_END.search(line) or line.endswith(":") or _ITEM.match(following):
        return False
    last_word = line.rpartition(" ")[2]
    ends_openly = last_word.islower() and _FUNCTION_WORD.fullmatch(last_word) is not None
    goes_on = following[0] == "(" or (line[-1] in ",;" and not following[0].isupper())
    return following[0].islower() or ends_openly or goes_on or _leaves_bracket_open(line)


def _leaves_bracket_open(line: str) -> bool:
    return line.rfind("(") > line.rfind(")") or line.rfind("[") > line.rfind("]")


def _continues(line: str, following: str, width: int) -> bool:
    """Whether two lines belong to one paragraph, and neither is a heading or an item of a list."""
    if max(len(line), len(following)) > _LONGEST * width and _SENTENCE_END.search(line):
        return False
    if _is_full(line, following, width):
        return not _ITEM.match(following) or _is_within_sentence(line, following)
    if _BROKEN_WORD.search(line[-2:]) and following[0].isalnum():
        return True
    ends_here = line.count(" ") > 1 and _SENTENCE_END.search(following) is not None
    return (2 * len(line) >= width or ends_here) and _breaks_sentence(line, following)


def _is_within_sentence(line: str, following: str) -> bool:
    """Whether what looks like an item's number ends a sentence, as in `type` above `2. It`."""
    is_number = following[0].isalnum() and line[-1].isalpha() and not _ITEM.match(line)
    return is_number or _leaves_bracket_open(line)


def _read(source: Source) -> Iterator[DocumentOrError]:
    blocks = _split_blocks(source.head_lines)
    wrapped = list(filter(_is_wrapped, blocks)) or blocks
    width = _measure_width([line for block in wrapped for line in block])
    held: list[Document] = []
    previous = ""
    for record in source.parse_lines(text_document, keep_blank=True):
        line = "" if isinstance(record, InputError) else (record.text or "").strip()
        most = _LONG_PARAGRAPH_LINES if _SENTENCE_END.search(previous) else _MAX_PARAGRAPH_LINES
        if held and not (line and len(held) < most and _continues(previous, line, width)):
            yield _join(held)
            held = []
        if isinstance(record, InputError):
            yield record
        elif line:
            held.append(record)
        previous = line
    if held:
        yield _join(held)


def _join(records: list[Document]) -> Document:
    """Joins lines by a space; but `non-` and `small` by nothing, unlike `alpha-` and `and`."""
    lines = [(record.text or "").strip() for record in records]
    parts = lines[:1]
    for line, following in pairwise(lines):
        is_one_word = _BROKEN_WORD.search(line[-2:]) and not _CONJUNCTION.match(following)
        parts.append(following if is_one_word else f" {following}")
    return text_document("".join(parts), records[0].location)


PARAGRAPHS = Format(
    name="paragraphs", description="hard-wrapped plain text: a record a paragraph", read=_read
)
register_format(PARAGRAPHS)
