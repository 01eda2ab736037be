"""What the analyses say of each token, as the parser's input.

A token's marks are its part of speech and its features. The last member of a compound also has the
signs of a bahuvrīhi: a gender that is not its noun's own, and a word that it agrees with.
"""

from array import array
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

import torch
from allennlp.data import IndexedTokenList, Token, TokenIndexer, Vocabulary
from allennlp.modules import TokenEmbedder
from torch import Tensor

from nested_structs.morphology.lexicon import GENDERS
from nested_structs.morphology.predictor import load_analyser
from nested_structs.structures import Analysis, Document
from nested_structs.structures.analyses import parse_feats
from nested_structs.text.sanskrit.scripts import to_slp1

NAMESPACE = "analysis_labels"

_FEATURES = ("Case", "Gender", "Number", "VerbForm")
_MOST_MARKS = 16
_FARTHEST_AGREEMENT = 8
_ENOUGH_USES = 20
_FOREIGN_SHARE, _RARE_SHARE = 0.02, 0.2


def list_marks(sentence: Document) -> list[str]:
    """Returns each token's marks, with spaces between them. The sentence must have analyses."""
    analyses = sentence.analyses or []
    marks = [_mark_features(analysis.upos, analysis.feats) for analysis in analyses]
    cells = [_get_cell(analysis.feats) for analysis in analyses]
    lasts = {compound.end - 1 for compound in sentence.compounds or ()}
    for compound in sentence.compounds or ():
        last = compound.end - 1
        if not cells[last]:
            continue
        lemma, upos, feats = analyses[last][:3]
        signs = _mark_gender(lemma, feats, sentence.script) if upos == "NOUN" else []
        if compound.end - compound.start == len(analyses):
            signs = [*signs, "alone"]
        else:
            found = _mark_agreement(analyses, cells, lasts, compound.start, last)
            signs = [*signs, *(dict.fromkeys(found) or ["agrees=none"])]
        marks[last] = " ".join([marks[last], *signs])
    return marks


@lru_cache(maxsize=4096)
def _mark_features(upos: str, feats: str) -> str:
    features = parse_feats(feats)
    return " ".join([upos, *(f"{name}={features[name]}" for name in _FEATURES if name in features)])


@lru_cache(maxsize=4096)
def _get_cell(feats: str) -> tuple[str, ...]:
    """Returns the case, gender and number of a declined word, and nothing for any other."""
    cell = tuple(parse_feats(feats).get(name, "") for name in _FEATURES[:3])
    return cell if all(cell) else ()


@lru_cache(maxsize=2**13)
def _mark_gender(lemma: str, feats: str, script: str | None) -> list[str]:
    """Marks how usual its gender is for a noun, where that stands outside compounds."""
    [name] = to_slp1([lemma], script or "slp1")
    gender, known = parse_feats(feats)["Gender"], load_analyser().lexicon.find_lemma(name, "NOUN")
    total = sum(known.uses_alone) if known else 0
    if known is None or not total or gender not in GENDERS:
        return ["gender=unknown"]
    share = known.uses_alone[GENDERS.index(gender)] / total
    usual = f"usual={GENDERS[known.uses_alone.index(max(known.uses_alone))]}"
    if share >= _RARE_SHARE:
        return [usual, "gender=own"]
    is_foreign = share < _FOREIGN_SHARE and total >= _ENOUGH_USES
    return [usual, "gender=rare", *["gender=foreign"] * is_foreign]


def _mark_agreement(
    analyses: Sequence[Analysis],
    cells: Sequence[tuple[str, ...]],
    lasts: set[int],
    start: int,
    last: int,
) -> Iterator[str]:
    """Marks the kinds of words near a compound that have its case, gender and number."""
    near = range(
        max(start - _FARTHEST_AGREEMENT, 0), min(last + 1 + _FARTHEST_AGREEMENT, len(cells))
    )
    for token in near:
        if token != last and cells[token] == cells[last]:
            upos = analyses[token].upos
            kind = "compound" if token in lasts else upos if upos in ("NOUN", "PRON") else "other"
            yield f"agrees={kind}"
            if token in (start - 1, last + 1):
                yield "agrees=neighbour"


@TokenIndexer.register("analysis_marks")
class MarksIndexer(TokenIndexer):
    """Indexes the marks that a reader with `analyses` gives. Registered as `analysis_marks`."""

    indexes_joined_sentences = True
    """A token's row depends on that token alone."""

    def count_vocab_items(self, token: Token, counter: dict[str, dict[str, int]]) -> None:
        counts = counter[NAMESPACE]
        for mark in _get_marks(token).split():
            counts[mark] += 1

    def tokens_to_indices(self, tokens: list[Token], vocabulary: Vocabulary) -> IndexedTokenList:
        known = tuple(vocabulary.get_index_to_token_vocabulary(NAMESPACE).values())
        index = _make_index(known)
        return {"marks": [index(_get_marks(token)) for token in tokens]}

    def get_empty_token_list(self) -> IndexedTokenList:
        return {"marks": []}

    def as_padded_tensor_dict(
        self, tokens: IndexedTokenList, padding_lengths: dict[str, int]
    ) -> dict[str, Tensor]:
        size = padding_lengths["marks"] * _MOST_MARKS * array("h").itemsize
        rows = bytearray().join(tokens["marks"]).ljust(size, b"\0")
        return {"marks": torch.frombuffer(rows, dtype=torch.int16).view(-1, _MOST_MARKS)}


def _get_marks(token: Token) -> str:
    return token.ent_type_ or ""


@lru_cache(maxsize=8)
def _make_index(known: tuple[str, ...]) -> Callable[[str], bytes]:
    """Returns a function from a token's marks to their numbers, from 1 and padded with 0."""
    numbers = {mark: number for number, mark in enumerate(known, 1)}

    @lru_cache(maxsize=2**14)
    def index(marks: str) -> bytes:
        row = [numbers[mark] for mark in marks.split() if mark in numbers] + [0] * _MOST_MARKS
        return array("h", row[:_MOST_MARKS]).tobytes()

    return index


@TokenEmbedder.register("analysis_marks")
class MarksEmbedder(TokenEmbedder):
    """A 1 or 0 for each mark of the vocabulary. Registered as `analysis_marks`.

    It has no weights, and no width until the vocabulary has marks. So fine-tuning can add it to a
    model that was trained without it, if its name comes last among the embedders'.
    """

    def __init__(self, vocab: Vocabulary) -> None:
        super().__init__()
        self._size = vocab.get_vocab_size(NAMESPACE)

    def get_output_dim(self) -> int:
        return self._size

    def forward(self, marks: Tensor) -> Tensor:
        """From the shape (batch, tokens, marks) to (batch, tokens, marks of the vocabulary)."""
        rows = torch.zeros(*marks.shape[:2], 1 + self._size, device=marks.device)
        known = marks.long().masked_fill(marks > self._size, 0)
        return rows.scatter_(2, known, 1.0)[..., 1:]
