"""A sentence's gold entities as an AllenNLP field, and the tags that they add to the vocabulary."""

import json
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from allennlp.data import Vocabulary
from allennlp.data.fields import MetadataField

from nested_structs.entities.windows import Window, has_alphanumeric
from nested_structs.structures import Document, Span
from nested_structs.text.english import PlainText
from nested_structs.text.tokens import Offsets, compute_joined_offsets, tokens_within

TAG_NAMESPACE = "entity_tags"


class InRecord(NamedTuple):
    """Where a window stands: its `number` among the `windows` of a record."""

    record: Hashable
    number: int
    windows: int


@dataclass(frozen=True)
class Gold:
    """What a model should find in a window."""

    spans: Sequence[Span]
    """The mentions that lie in the window, counted in its words."""
    discontinuous: Sequence[Span] = ()
    unreachable: Sequence[Span] = ()
    """Mentions that end inside a token, run past the window, or have no letter or digit."""
    complete_for: Sequence[str] | None = None
    """The only types of which `spans` has every mention; `None` for all types."""
    window: Window | None = field(default=None, compare=False)
    place: InRecord | None = field(default=None, compare=False)
    sampling_weight: Any = field(default=None, compare=False)
    """The record's key of that name, for `type_weighted_bucket`."""

    @property
    def missed(self) -> list[Span]:
        """The mentions that no model can find, and that recall counts."""
        return [*self.discontinuous, *self.unreachable]

    def to_comparable(self, predicted: Sequence[Span]) -> tuple[list[Span], Sequence[Span]]:
        """Returns the predicted and the gold mentions that scoring compares, in tokens."""
        expected, window = self.spans, self.window
        if window is not None:
            predicted = window.to_mentions(predicted)
            owned = (span for span in expected if window.owns(span.start, span.end))
            expected = [Span(*window.to_tokens(s.start, s.end), s.type) for s in owned]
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
        characters = given[mention.start][0], given[mention.end - 1][1]
        tokens = (mention.start, mention.end) if is_same else tokens_within(offsets, *characters)
        start, end = (bisect_left(word_tokens, token) for token in tokens)
        owner = max(bisect_right(core_starts, (start + end - 1) // 2) - 1, 0)
        window = windows[owner]
        if len(mention.pieces) > 1:
            discontinuous[owner].append(mention)
        elif (
            _holds(window, start, end)
            and window.to_tokens(start - window.start, end - window.start) == tokens
            and (is_same or _has_same_edges(prepared.text or "", offsets, tokens, characters))
        ):
            for number in range(max(owner - 1, 0), min(owner + 2, len(windows))):
                if _holds(windows[number], start, end):
                    first = windows[number].start
                    spans[number].append(Span(start - first, end - first, mention.type))
        else:
            unreachable[owner].append(mention)

    golds, weight = [], labelled.extra.get("sampling_weight")
    for number, window in enumerate(windows):
        place = InRecord(record, number, len(windows))
        mentions = spans[number], discontinuous[number], unreachable[number]
        golds.append(Gold(*mentions, labelled.complete_for, window, place, weight))
    return golds


def _holds(window: Window, start: int, end: int) -> bool:
    """Whether words `[start, end)` of the document lie in the window, and could be a mention."""
    start, end = start - window.start, end - window.start
    return 0 <= start < end <= len(window.words) and has_alphanumeric(window.words[start:end])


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
        for types in types_by_span(self.metadata.spans).values():
            counter[TAG_NAMESPACE][json.dumps(sorted(types), ensure_ascii=False)] += 1

    def __len__(self) -> int:
        return len(self.metadata.spans)

    def human_readable_repr(self) -> list[tuple[int, int, str]]:
        return [(span.start, span.end, span.type) for span in self.metadata.spans]


def types_by_span(spans: Iterable[Span]) -> dict[tuple[int, int], frozenset[str]]:
    """Returns the set of types that each (start, end) has."""
    types: dict[tuple[int, int], frozenset[str]] = defaultdict(frozenset)
    for span in spans:
        types[span.start, span.end] |= {span.type}
    return dict(types)


def type_sets(vocab: Vocabulary) -> list[frozenset[str]]:
    """Returns the sets of types in the vocabulary, in the order of their ids."""
    tags = vocab.get_index_to_token_vocabulary(TAG_NAMESPACE)
    return [frozenset(json.loads(tags[index])) for index in range(len(tags))]
