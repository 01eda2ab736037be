"""The package's tokenizer as a registered one."""

from itertools import pairwise

import regex
from allennlp.data import Token, Tokenizer

from nested_structs.text.tokens import Offsets, tokenize

_HUMP = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\d)(?=\p{L})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")


@Tokenizer.register("punctuation")
class PunctuationTokenizer(Tokenizer):
    """Splits at white space and at punctuation marks. Registered as `punctuation`.

    # Parameters

    inside_words : marks that stay inside a word. With `"-"`, `IL-2` is one token.
    camel_case : whether a word is split where a capital follows a small letter or starts a word,
        and where a letter follows a digit. Names that lost a superscript run together so.
    """

    def __init__(self, inside_words: str = "", camel_case: bool = False) -> None:
        self._camel_case = camel_case
        self._inside_words = frozenset(inside_words)

    def offsets(self, text: str) -> Offsets:
        """The characters that each token covers."""
        pieces = tokenize(text)
        if self._camel_case:
            pieces = [part for piece in pieces for part in _split_at_humps(text, *piece)]
        if not self._inside_words:
            return pieces
        offsets: Offsets = []
        for start, end in pieces:
            if offsets and (self._joins(text, start) or self._joins(text, start - 1)):
                start = offsets.pop()[0]
            offsets.append((start, end))
        return offsets

    def _joins(self, text: str, mark: int) -> bool:
        return (
            0 < mark < len(text) - 1
            and text[mark] in self._inside_words
            and text[mark - 1].isalnum()
            and text[mark + 1].isalnum()
        )

    def tokenize(self, text: str) -> list[Token]:
        return [Token(text[start:end], start, end) for start, end in self.offsets(text)]


def _split_at_humps(text: str, start: int, end: int) -> Offsets:
    word = text[start:end]
    if word.isalpha() and word[1:].islower():  # Most are, so be quick.
        return [(start, end)]
    return list(pairwise([start, *(start + hump.start() for hump in _HUMP.finditer(word)), end]))
