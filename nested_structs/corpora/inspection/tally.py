"""The counts of one split, gathered a record at a time."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import median
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.scoring.breakdowns import Report
from nested_structs.scoring.fractions import share
from nested_structs.scoring.mentions import entity_mentions, find_overlaps, standings
from nested_structs.structures import Document, Notice, Span
from nested_structs.structures.compounds import check_compound


@dataclass
class Tally:
    """`counts[table][key]` is how often `key` occurs, as in `counts["types"]["DNA"]`."""

    counts: defaultdict[str, Counter[Any]] = field(default_factory=lambda: defaultdict(Counter))
    first_use: dict[str, Location | None] = field(default_factory=dict)
    """Where each label is first used."""
    problems: list[Notice] = field(default_factory=list)

    def add(self, document: Document) -> None:
        self.problems += document.notices
        self.counts["record_lengths"][len(document.tokens)] += 1
        self.counts["sums"]["unlabelled"] += document.entities is document.compounds is None
        if document.tokens:
            self.counts["records"][hash(tuple(document.tokens))] += 1
        if document.doc_id is not None:
            self.counts["documents"][document.doc_id] += 1
        if document.entities is not None:
            self._add_entities(document)
        if document.compounds is not None:
            self._add_compounds(document)

    def merge(self, other: "Tally") -> None:
        for table, counts in other.counts.items():
            self.counts[table].update(counts)
        self.first_use = other.first_use | self.first_use
        self.problems += other.problems

    def _add_entities(self, document: Document) -> None:
        sums = self.counts["sums"]
        sums["with_entities"] += 1
        sums["discontinuous"] += len(document.discontinuous)
        for span in document.mentions:
            if span.identifier:
                self.counts["identifiers"][span.identifier] += 1
            if span.source:
                self.counts["sources"][span.source] += 1
        mentions = entity_mentions(document)
        for mention, standing in standings(mentions).items():
            self.first_use.setdefault(mention.type, document.location)
            self.counts["types"][mention.type] += 1
            self.counts["lengths"][mention.size] += 1
            self.counts["depths"][standing.depth] += 1
            self.counts["mentions"][hash(_get_words(document, mention))] += 1
            sums["nested"] += standing.nesting != "flat"
        for outer, inner in find_overlaps(mentions):
            if outer.strictly_contains(inner):
                sums["pairs"] += 1
                sums["left"] += outer.start == inner.start
                sums["right"] += outer.end == inner.end
                sums["either"] += outer.start == inner.start or outer.end == inner.end
            elif inner.pieces == outer.pieces:
                sums["two_types"] += 1
            else:
                message = f"{_describe(document, outer)} crosses {_describe(document, inner)}"
                self.problems.append(Notice("crossing", message, document.location))

    def _add_compounds(self, document: Document) -> None:
        sums = self.counts["sums"]
        sums["with_compounds"] += 1
        for compound in document.compounds or ():
            self.counts["sizes"][compound.end - compound.start] += 1
            self.counts["compounds"][
                hash(tuple(document.tokens[compound.start : compound.end]))
            ] += 1
            sums["unparsed"] += not compound.spans
            try:
                check_compound(compound)
            except InputError as error:
                self.problems.append(Notice("not a tree", error.message, document.location))
            if compound.spans:
                extents = {(span.start, span.end) for span in compound.spans}
                self.counts["tree_depths"][_measure_depth(extents)] += 1
            for span in compound.spans:
                self.first_use.setdefault(span.type, document.location)
                self.counts["labels"][span.type] += 1

    def report(self) -> Report:
        counts, sums = self.counts, self.counts["sums"]
        lengths = counts["record_lengths"]
        report = {
            "records": lengths.total(),
            "documents": len(counts["documents"]),
            "tokens": sum(length * count for length, count in lengths.items()),
            "empty_records": lengths[0],
            "unlabelled_records": sums["unlabelled"],
            "repeated_records": counts["records"].total() - len(counts["records"]),
            "record_length": _summarize(lengths),
        }
        if sums["with_entities"]:
            report["entities"] = self._report_entities()
        if sums["with_compounds"]:
            report["compounds"] = self._report_compounds()
        return report

    def _report_entities(self) -> Report:
        counts, sums = self.counts, self.counts["sums"]
        return {
            "mentions": counts["types"].total(),
            "nested": sums["nested"],
            "discontinuous": sums["discontinuous"],
            "with_identifier": counts["identifiers"].total(),
            "identifiers": len(counts["identifiers"]),
            "same_span_pairs": sums["two_types"],
            "length": _summarize(counts["lengths"]),
            "by_type": dict(counts["types"].most_common()),
            "by_source": dict(counts["sources"].most_common()),
            "by_length": _sort_by_key(counts["lengths"]),
            "by_depth": _sort_by_key(counts["depths"]),
            "nested_pairs": sums["pairs"],
            "shared_boundary": {
                side: share(sums[side], sums["pairs"]) for side in ("left", "right", "either")
            },
        }

    def _report_compounds(self) -> Report:
        counts = self.counts
        return {
            "compounds": counts["sizes"].total(),
            "distinct": len(counts["compounds"]),
            "unparsed": counts["sums"]["unparsed"],
            "brackets": counts["labels"].total(),
            "by_type": dict(counts["labels"].most_common()),
            "by_size": _sort_by_key(counts["sizes"]),
            "by_depth": _sort_by_key(counts["tree_depths"]),
        }


def _get_words(document: Document, mention: Span) -> tuple[str, ...]:
    return tuple(token for start, end in mention.pieces for token in document.tokens[start:end])


def _describe(document: Document, mention: Span) -> str:
    surface = " ... ".join(document.surface(start, end) for start, end in mention.pieces)
    return f"{mention.type} {surface!r} [{mention.start}, {mention.end})"


def _measure_depth(extents: set[tuple[int, int]]) -> int:
    """Returns the most brackets around one component. A unary chain counts once."""
    return max(Counter(token for start, end in extents for token in range(start, end)).values())


def _summarize(counts: Counter[int]) -> dict[str, float]:
    values = list(counts.elements()) or [0]
    return {"mean": sum(values) / len(values), "median": median(values), "max": max(values)}


def _sort_by_key(counts: Mapping[int, int]) -> dict[int, int]:
    return dict(sorted(counts.items()))
