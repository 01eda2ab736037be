"""How entities are judged on a corpus whose conventions are not the model's."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from nested_structs.scoring.mentions import snap_to_gold, standings
from nested_structs.structures import Span

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Selection:
    """Steps that are taken in this order, on the gold and the predictions alike."""

    map_types: Mapping[str, str] = field(default_factory=dict)
    types: Collection[str] = ()
    outermost: bool = False
    overlap: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.types, str):
            raise TypeError(f"`types` is a collection of types, such as [{self.types!r}]")

    def __bool__(self) -> bool:
        return bool(self.map_types or self.types or self.outermost or self.overlap)

    def as_json(self) -> dict[str, object]:
        return {**vars(self), "map_types": dict(self.map_types), "types": sorted(self.types)}

    def apply(
        self,
        gold: list[Span],
        predicted: list[Span],
        complete_for: Collection[str] | None = None,
    ) -> tuple[list[Span], list[Span]]:
        """Returns a record's mentions as they are compared. Its gold judges `complete_for`."""
        if complete_for is not None:
            judged = {self._rename(name) for name in complete_for}
            predicted = [span for span in predicted if self._rename(span.type) in judged]
        gold, predicted = self._select(gold), self._select(predicted)
        return gold, snap_to_gold(gold, predicted) if self.overlap else predicted

    def warn_of_absent(self, present: set[str]) -> None:
        """Warns of a type that is named but is in neither file, and so is probably misspelled."""
        mapped = set(map(self._rename, present))
        for name in sorted({*self.map_types} - present | {*self.types} - mapped):
            known = ", ".join(sorted(present if name in self.map_types else mapped))
            logger.warning("No mention has the type %r. The types are: %s.", name, known)

    def _rename(self, name: str) -> str:
        return self.map_types.get(name, name)

    def _select(self, mentions: list[Span]) -> list[Span]:
        if self.map_types:
            mentions = sorted({replace(m, type=self._rename(m.type)) for m in mentions})
        if self.types:
            mentions = [span for span in mentions if span.type in self.types]
        if self.outermost:
            mentions = [m for m, standing in standings(mentions).items() if standing.depth == 1]
        return mentions
