"""What a lexicon made from the DCS says of each word's stem, as the parser's input."""

import re
from functools import lru_cache
from typing import Any, Optional

import torch
from allennlp.data import IndexedTokenList, Token, TokenIndexer, Vocabulary
from allennlp.modules import Embedding, TokenEmbedder
from torch import Tensor

from nested_structs.compounds.reader import has_next_member
from nested_structs.text.sanskrit.sounds import plain_member
from nested_structs.text.sanskrit.stems import likeliest_stem, possible_stems

_SUFFIX = re.compile("(?<=..)(tva|tA|ka|taH|[vm]at?|maya)$")
_VOWELS = "aAiIuUfeEoO"
# Members' meeting letters, and what a dictionary has in their place. The first that fits is used.
# Trained weights depend on these very rules, so they are kept apart from `joining.join`.
_JOINS = [
    (re.compile(meeting), joined)
    for meeting, joined in (
        (f"^na-(?=[{_VOWELS}])", "an"),
        ("^na-", "a"),
        ("[aA]-[aA]", "A"),
        ("[aA]-[iI]", "e"),
        ("[aA]-[uU]", "o"),
        ("[aA]-f", "ar"),
        ("[aA]-[eE]", "E"),
        ("[aA]-[oO]", "O"),
        ("[iI]-[iI]", "I"),
        ("[uU]-[uU]", "U"),
        (f"[iI]-(?=[{_VOWELS}])", "y"),
        (f"[uU]-(?=[{_VOWELS}])", "v"),
        (f"m-(?![{_VOWELS}])", "M"),
        (f"t-(?=[{_VOWELS}gGdDbByrv])", "d"),
        (f"k-(?=[{_VOWELS}gGjdDbByrlv])", "g"),
        ("aH-(?=[gGjdDnbBmyrlvh])", "o"),
        (f"H-(?=[{_VOWELS}gGjdDnbBmylvh])", "r"),
        ("(?<=[iu])H-(?=[kKpP])", "z"),
        ("H-(?=[cC])", "S"),
        ("H-(?=t)", "s"),
        ("-", ""),
    )
]


@TokenIndexer.register("sanskrit_lexicon")
class LexiconIndexer(TokenIndexer):
    """Finds each word's stem, and the stem that it makes with the member before it.

    Registered as `sanskrit_lexicon`. The namespace must list a lexicon's stems, commonest first.

    # Parameters

    namespace : the vocabulary namespace of the stems.
    """

    indexes_joined_sentences = True
    """It looks back only inside a compound, so prediction may give it a batch as one text."""

    def __init__(self, namespace: str = "stems") -> None:
        super().__init__()
        self._namespace = namespace
        self._lookup: Optional[_Lookup] = None

    def count_vocab_items(self, token: Token, counter: dict[str, dict[str, int]]) -> None:
        # The corpus adds no stem, but AllenNLP fills only the namespaces that are counted.
        counter[self._namespace].update({})

    def tokens_to_indices(self, tokens: list[Token], vocabulary: Vocabulary) -> IndexedTokenList:
        ranks = vocabulary.get_token_to_index_vocabulary(self._namespace)
        if self._lookup is None or self._lookup.ranks is not ranks:
            self._lookup = _Lookup(ranks)
        stems, joined = [], []
        member_before = None
        for token in tokens:
            word = token.ensure_text()
            is_member = has_next_member(token)
            stems.append(self._lookup.stem(word, is_member))
            joined.append(
                self._lookup.joined(member_before, word, is_member) if member_before else 0
            )
            member_before = word if is_member else None
        return {"stems": stems, "joined": joined}

    def get_empty_token_list(self) -> IndexedTokenList:
        return {"stems": [], "joined": []}

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_lookup": None}


class _Lookup:
    """Rows of the lexicon, or 0 for none."""

    def __init__(self, ranks: dict[str, int]) -> None:
        self.ranks = ranks
        self.stem = lru_cache(maxsize=2**13)(self._find_stem)
        self.joined = lru_cache(maxsize=2**13)(self._find_joined)

    def _find_row(self, word: str, is_member: bool) -> int:
        if is_member and plain_member(word) in self.ranks:
            return self.ranks[plain_member(word)]
        return self.ranks.get(likeliest_stem(word, self.ranks) or "", 0)

    def _find_stem(self, word: str, is_member: bool) -> int:
        """A derivative that the lexicon lacks, such as `Gawatvam`, has the row of its base."""
        if row := self._find_row(word, is_member):
            return row
        bases = (plain_member(_SUFFIX.sub("", stem)) for stem, _ in possible_stems(word))
        return next(filter(None, map(self.ranks.get, bases)), 0)

    def _find_joined(self, before: str, word: str, is_member: bool) -> int:
        before = plain_member(before)
        return self._find_row(
            before[:-3] + _join(f"{before[-3:]}-{word[:1]}") + word[1:], is_member
        )


@lru_cache(maxsize=2**14)
def _join(edges: str) -> str:
    """`edges` are a member's last three letters, a hyphen, and the next one's first."""
    meeting, joined = next(join for join in _JOINS if join[0].search(edges))
    return meeting.sub(joined, edges)


@TokenEmbedder.register("sanskrit_lexicon")
class LexiconEmbedder(Embedding):
    """A frozen lexicon's row for the stem, and the start of its row for the joined stem.

    Registered as `sanskrit_lexicon`.

    # Parameters

    embedding_dim : the width of the lexicon's rows.
    joined_dim : how many numbers of the joined stem's row are used.
    pretrained_file : the lexicon, as word vectors in a text file.
    vocab_namespace : the indexer's namespace.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        embedding_dim: int,
        joined_dim: int,
        pretrained_file: Optional[str] = None,
        vocab_namespace: str = "stems",
    ) -> None:
        super().__init__(
            embedding_dim,
            vocab=vocab,
            vocab_namespace=vocab_namespace,
            pretrained_file=pretrained_file,
            trainable=False,
        )
        self.weight.data[:2] = 0  # Padding and the unknown word, which the file lacks.
        self._joined_dim = joined_dim

    def get_output_dim(self) -> int:
        return self.output_dim + self._joined_dim

    def forward(self, stems: Tensor, joined: Tensor) -> Tensor:
        rows = super().forward
        return torch.cat([rows(stems), rows(joined)[..., : self._joined_dim]], dim=-1)
