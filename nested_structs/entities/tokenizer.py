"""The package's tokenizer as a registered one."""

from allennlp.data import Token, Tokenizer

from nested_structs.text.tokens import tokenize


@Tokenizer.register("punctuation")
class PunctuationTokenizer(Tokenizer):
    """Splits at white space and at punctuation marks. Registered as `punctuation`.

    # Parameters

    inside_words : marks that stay inside a word. With `"-"`, `IL-2` is one token.
    """

    def __init__(self, inside_words: str = "") -> None:
        self._inside_words = frozenset(inside_words)

    def offsets(self, text: str) -> list[tuple[int, int]]:
        """The characters that each token covers."""
        pieces = tokenize(text)
        if not self._inside_words:
            return pieces
        offsets: list[tuple[int, int]] = []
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
