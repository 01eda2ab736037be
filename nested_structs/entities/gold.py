"""A sentence's gold entities as an AllenNLP field, and the tags that they add to the vocabulary."""

import json
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple, Optional

from allennlp.data import Vocabulary
from allennlp.data.fields import MetadataField

from nested_structs.entities.windows import Window, has_alphanumeric
from nested_structs.structures import Document, Span
from nested_structs.structures.document import Edges, Pieces
from nested_structs.text.english import PlainText
from nested_structs.text.tokens import Offsets, compute_joined_offsets, tokens_within

TAG_NAMESPACE = "entity_tags"
DISCONTINUOUS_NAMESPACE = "discontinuous_tags"
"""Apart from the others, so that a model that finds no such mention has no tags for them."""


class InRecord(NamedTuple):
    """Where a window stands: its `number` among the `windows` of a record."""

    record: Hashable
    number: int
    windows: int


@dataclass(frozen=True)
class Gold:
    """What a model should find in a window."""

    spans: Sequence[Span]
    """The continuous mentions that lie in the window, counted in its words."""
    discontinuous: Sequence[Span] = ()
    """Those with gaps, likewise."""
    unreachable: Sequence[Span] = ()
    """Mentions that end inside a token, run past the window, or have no letter or digit."""
    complete_for: Sequence[str] | None = None
    """The only types of which `spans` has every mention; `None` for all types."""
    window: Window | None = field(default=None, compare=False)
    place: InRecord | None = field(default=None, compare=False)
    sampling_weight: Any = field(default=None, compare=False)
    """The record's key of that name, for `type_weighted_bucket`."""

    @property
    def mentions(self) -> list[Span]:
        """`spans`, and then `discontinuous`."""
        return [*self.spans, *self.discontinuous]

    def to_comparable(self, predicted: Sequence[Span]) -> tuple[list[Span], Sequence[Span]]:
        """Returns the predicted and the gold mentions that scoring compares, in tokens."""
        expected, window = self.mentions, self.window
        if window is not None:
            predicted = window.to_mentions(predicted)
            owned = (span for span in expected if window.owns(span.start, span.end))
            expected = [span.with_pieces(window.to_token_pieces(span.pieces)) for span in owned]
        marked = self.complete_for
        return [span for span in predicted if marked is None or span.type in marked], expected


def align_gold(
    labelled: Document, prepared: Document, windows: Sequence[Window], record: Hashable = None
) -> list[Gold]:
    """Returns each window's gold: the mentions of `labelled`, in the tokens of `prepared`."""
    if not windows:
        return []
    given = labelled.offsets or compute_joined_offsets(labelled.tokens)
    offsets = prepared.offsets or compute_joined_offsets(prepared.tokens)
    is_same = given == offsets
    token_of = {w.start + n: token for w in windows for n, token in enumerate(w.tokens)}
    word_tokens = list(token_of.values())
    core_starts = [window.start + window.core[0] for window in windows]
    spans: list[list[Span]] = [[] for _ in windows]
    discontinuous: list[list[Span]] = [[] for _ in windows]
    unreachable: list[list[Span]] = [[] for _ in windows]

    for mention in dict.fromkeys(labelled.mentions):
        characters = [(given[start][0], given[end - 1][1]) for start, end in mention.pieces]
        tokens = mention.pieces if is_same else [tokens_within(offsets, *c) for c in characters]
        words = [(bisect_left(word_tokens, a), bisect_left(word_tokens, b)) for a, b in tokens]
        middle = (words[0][0] + words[-1][1] - 1) // 2
        owner = max(bisect_right(core_starts, middle) - 1, 0)
        place = _place_in(windows[owner], words)
        is_reachable = place and windows[owner].to_token_pieces(place) == tuple(tokens)
        if is_reachable and not is_same:
            is_reachable = all(
                _has_same_edges(prepared.text or "", offsets, *piece)
                for piece in zip(tokens, characters, strict=True)
            )
        if is_reachable:
            kind = spans if len(tokens) == 1 else discontinuous
            for number in range(max(owner - 1, 0), min(owner + 2, len(windows))):
                if place := _place_in(windows[number], words):
                    kind[number].append(Span(0, 0, mention.type).with_pieces(place))
        else:
            unreachable[owner].append(mention)

    golds, weight = [], labelled.extra.get("sampling_weight")
    for number, window in enumerate(windows):
        in_record = InRecord(record, number, len(windows))
        mentions = spans[number], discontinuous[number], unreachable[number]
        golds.append(Gold(*mentions, labelled.complete_for, window, in_record, weight))
    return golds


def _place_in(window: Window, words: Sequence[tuple[int, int]]) -> Optional[Pieces]:
    """Returns ranges of the document's words as the window's, if they could be a mention there."""
    pieces = tuple((start - window.start, end - window.start) for start, end in words)
    edges = [-1, *(edge for piece in pieces for edge in piece), len(window.words) + 1]
    is_in_order = all(edge < following for edge, following in pairwise(edges))
    return pieces if is_in_order and has_alphanumeric(window.list_words(pieces)) else None


def _has_same_edges(
    text: str, offsets: Offsets, tokens: tuple[int, int], characters: tuple[int, int]
) -> bool:
    """Whether a mention's characters are those of the tokens, apart from inline tags."""
    before = text[characters[0] : offsets[tokens[0]][0]]
    after = text[offsets[tokens[1] - 1][1] : characters[1]]
    return not (before or after) or not PlainText(before + after).text


class EntitiesField(MetadataField):
    """Hands `Gold` to the model, and counts a tag for each set of types that a span has."""

    __slots__ = ()

    def count_vocab_items(self, counter: dict[str, dict[str, int]]) -> None:
        for edges, types in types_by_span(self.metadata.mentions).items():
            namespace = TAG_NAMESPACE if len(edges) == 2 else DISCONTINUOUS_NAMESPACE
            counter[namespace][json.dumps(sorted(types), ensure_ascii=False)] += 1

    def __len__(self) -> int:
        return len(self.metadata.spans)

    def human_readable_repr(self) -> list[tuple[int, int, str]]:
        return [(span.start, span.end, span.type) for span in self.metadata.spans]


def types_by_span(spans: Iterable[Span]) -> dict[Edges, frozenset[str]]:
    """Returns the set of types at each (start, end), or at the `edges` of each span with gaps."""
    types: dict[Edges, frozenset[str]] = defaultdict(frozenset)
    for span in spans:
        types[span.edges] |= {span.type}
    return dict(types)


def type_sets(vocab: Vocabulary, namespace: str = TAG_NAMESPACE) -> list[frozenset[str]]:
    """Returns the sets of types in the vocabulary, in the order of their ids."""
    if namespace not in vocab.get_namespaces():  # Asking would add it, empty and unfit to save.
        return []
    tags = vocab.get_index_to_token_vocabulary(namespace)
    return [frozenset(json.loads(tags[index])) for index in range(len(tags))]
