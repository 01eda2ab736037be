"""The step that applies a table of rules to documents."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence

from nested_structs.files import PathName
from nested_structs.rules.matching import Match, NameMatcher, RegexMatcher
from nested_structs.rules.table import IGNORE, read_rules
from nested_structs.structures import Document, Span
from nested_structs.structures.document import Pieces
from nested_structs.text.tokens import compute_joined_offsets

logger = logging.getLogger(__name__)


class Rules:
    """A step that gives each match of a rule its mention, in the place of any that was there.

    The table is read at once, and the step can be pickled, so a worker needs no copy of the file.

    # Parameters

    path : a table with the columns `pattern` and `type`, and optionally `identifier`, `concept`,
        `regex` and `case_sensitive`.
    """

    task = "entities"

    def __init__(self, path: PathName) -> None:
        self.source = os.fspath(path)
        rules = list(read_rules(path))
        if not rules:
            logger.warning("%s holds no rule", self.source)
        self._names = NameMatcher(rule for rule in rules if not rule.is_regex)
        self._expressions = RegexMatcher([rule for rule in rules if rule.is_regex])
        self._unchecked_types = {rule.type.casefold(): rule.type for rule in rules}

    def annotate(self, documents: Sequence[Document]) -> None:
        """Changes the mentions of the documents in place."""
        for document in documents:
            self._check_types(document)
            if not (matches := self._find_matches(document)):
                continue
            mentions = [span for span in document.mentions if span.pieces not in matches]
            for alike in matches.values():
                mentions += self._make_mentions(alike)
            document.set_mentions(sorted(mentions, key=lambda span: (span.start, -span.end)))

    def _find_matches(self, document: Document) -> dict[Pieces, list[Match]]:
        text, offsets = document.text, document.offsets
        if text is None or offsets is None:
            text, offsets = " ".join(document.tokens), compute_joined_offsets(document.tokens)
        matches: dict[Pieces, list[Match]] = defaultdict(list)
        for match in (
            *self._names.find(text, offsets),
            *self._expressions.find(text, offsets, document.location),
        ):
            matches[((match.start, match.end),)].append(match)
        return matches

    def _make_mentions(self, matches: list[Match]) -> Iterator[Span]:
        """Settles the rules that match one place: by the text's capitals, and then for IGNORE."""
        rules = [match.rule for match in matches if match.has_its_case]
        rules = rules or [match.rule for match in matches]
        if any(rule.type == IGNORE for rule in rules):
            return
        linked_types = {rule.type for rule in rules if rule.identifier}
        concepts: dict[tuple[str, str | None], str | None] = {}
        for rule in rules:
            if rule.identifier or rule.type not in linked_types:
                key = rule.type, rule.identifier
                concepts[key] = concepts.get(key) or rule.concept
        start, end = matches[0].start, matches[0].end
        for (label, identifier), concept in concepts.items():
            yield Span(
                start, end, label, 1.0, identifier=identifier, concept=concept, source=self.source
            )

    def _check_types(self, document: Document) -> None:
        """Warns, once for each, of a type that is a model's but for its capitals."""
        for span in document.mentions:
            own = self._unchecked_types.pop(span.type.casefold(), span.type)
            if own != span.type:
                message = (
                    "%s has the type %r, which is counted and linked apart from the model's %r"
                )
                logger.warning(message, self.source, own, span.type)
