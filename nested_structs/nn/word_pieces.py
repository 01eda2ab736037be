"""Word pieces as a transformer met them in pretraining: those of running text.

AllenNLP's indexer tokenises each word alone. RoBERTa and ModernBERT mark a word's start by the
space before it, so they then read every word as the middle of one.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from allennlp.data import IndexedTokenList, Token, TokenIndexer, Vocabulary
from allennlp.data.token_indexers import PretrainedTransformerMismatchedIndexer

from nested_structs.text.tokens import Offsets


class AttachedToken(Token):
    """A token with no space before it, such as a comma."""

    __slots__ = ()


@TokenIndexer.register("word_pieces")
class WordPieceIndexer(PretrainedTransformerMismatchedIndexer):
    """Tokenises a sentence as a whole, and gives each word the pieces that overlap it.

    Registered as `word_pieces`. It has the parameters of `pretrained_transformer_mismatched`, and
    goes with that embedder. Words that are not an `AttachedToken` are joined by spaces.
    """

    def tokens_to_indices(self, tokens: list[Token], vocabulary: Vocabulary) -> IndexedTokenList:
        if not self._tokenizer.is_fast:  # Only a fast one tells where its pieces are.
            return super().tokens_to_indices(tokens, vocabulary)
        text, words = _join_tokens(tokens)
        pieces = self._tokenizer(
            text,
            add_special_tokens=False,
            split_special_tokens=True,  # A `<s>` in the user's text is text.
            return_offsets_mapping=True,
            verbose=False,
        )
        starts = [start for start, _ in pieces["offset_mapping"]]
        ends = [end for _, end in pieces["offset_mapping"]]
        ranges = [(bisect_right(ends, start), bisect_left(starts, end)) for start, end in words]

        # AllenNLP's ends are inclusive, and it gives zeros to a word at (-1, -1).
        shift = self._num_added_start_tokens
        offsets = [(a + shift, b + shift - 1) if a < b else (-1, -1) for a, b in ranges]
        plain = [Token(text_id=number) for number in pieces["input_ids"]]
        wrapped = self._allennlp_tokenizer.add_special_tokens(plain)
        indexed = {
            "token_ids": [piece.text_id for piece in wrapped],
            "mask": [True] * len(tokens),
            "type_ids": [piece.type_id for piece in wrapped],
            "offsets": offsets,
            "wordpiece_mask": [True] * len(wrapped),
        }
        return self._matched_indexer._postprocess_output(indexed)


def _join_tokens(tokens: Sequence[Token]) -> tuple[str, Offsets]:
    """Returns the tokens' running text, and the characters of each in it."""
    text, offsets = "", []
    for token in tokens:
        if text and token.text and not isinstance(token, AttachedToken):
            text += " "
        offsets.append((len(text), len(text) + len(token.ensure_text())))
        text += token.ensure_text()
    return text, offsets
