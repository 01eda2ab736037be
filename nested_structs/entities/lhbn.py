"""LHBN: nested named entity recognition as building local hypergraphs."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import compress, count
from typing import Any, Optional

from allennlp.common import Lazy
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder, TextFieldEmbedder, TokenEmbedder
from allennlp.nn import InitializerApplicator
from torch import Tensor, nn, stack, tensor

from nested_structs.entities.builder import HypergraphBuilder
from nested_structs.entities.direction import Direction, DirectionScores, Hypergraphs
from nested_structs.entities.model import EntityBatch, EntityModel
from nested_structs.entities.partial import PartialGold
from nested_structs.entities.proposer import BoundaryProposer
from nested_structs.entities.token_encoder import TokenEncoders
from nested_structs.nn.encoders import reverse
from nested_structs.structures import Span, hypergraph

_DIRECTIONS = ("forward", "backward")
_ROLES = ("proposer", "boundary", "subsequence")
_LEAST_PROBABILITY = 0.02  # Below the lowest threshold that validation may choose.

LhbnScores = dict[str, DirectionScores]


@Model.register("lhbn")
class Lhbn(EntityModel[LhbnScores]):
    """The local hypergraph builder network of Yan, Cai and Song (2023), registered as `lhbn`.

    # Parameters

    encoder : runs over the joined vectors of `embedder` and `transformer`. It is given its input
        size.
    embedder : embeds the reader's `token_indexers`: words, parts of speech, characters.
    transformer : embeds the reader's `transformer_indexer`.
    proposer : the settings of each direction's `BoundaryProposer`.
    builder : the settings of each direction's `HypergraphBuilder`.
    directions : `forward`, `backward`, or by default both.
    shared_encoder : the roles that share one encoder, out of `proposer`, `boundary` and
        `subsequence`. By default each has its own.
    share_transformer : whether separate encoders still share one transformer.
    boundary_initialization : whether a builder starts from its boundary's vector, or from zeros.
    unmarked_inside : for a type, the types that the data leaves unmarked inside its mentions.
    threshold : fixes θ, which is otherwise chosen on the validation data.
    dropout : the dropout before and after `encoder`.
    cpu_bfloat16 : whether training steps use bfloat16 on a CPU that has instructions for it.
    initializer : applied to the parameters last.
    discontinuous : whether tags may skip tokens, so that mentions with gaps are found too. A score
        is then the probability of a mention's whole path, where the paper takes its last tag's.
    discontinuous_threshold : fixes the θ of those mentions.
    """

    _outcomes: Tensor

    def __init__(
        self,
        vocab: Vocabulary,
        encoder: Lazy[Seq2SeqEncoder],
        embedder: Optional[Lazy[TextFieldEmbedder]] = None,
        transformer: Optional[Lazy[TokenEmbedder]] = None,
        proposer: Lazy[BoundaryProposer] = Lazy(BoundaryProposer),
        builder: Lazy[HypergraphBuilder] = Lazy(HypergraphBuilder),
        directions: Optional[list[str]] = None,
        shared_encoder: Optional[list[str]] = None,
        share_transformer: bool = False,
        boundary_initialization: bool = True,
        threshold: Optional[float] = None,
        dropout: float = 0.0,
        cpu_bfloat16: bool = False,
        initializer: InitializerApplicator = InitializerApplicator(),
        unmarked_inside: Optional[dict[str, list[str]]] = None,
        discontinuous: bool = False,
        discontinuous_threshold: Optional[float] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, threshold, cpu_bfloat16=cpu_bfloat16, **kwargs)
        self._directions = _check_choices("directions", directions or _DIRECTIONS, _DIRECTIONS)
        shared = _check_choices("shared_encoder", shared_encoder or (), _ROLES)
        roles = [role for role in _ROLES if boundary_initialization or role != "boundary"]
        encoder_of = {role: "shared" if role in shared else role for role in roles}
        self.encode = TokenEncoders(
            vocab, encoder_of, embedder, transformer, encoder, share_transformer, dropout
        )

        self._tags = [hypergraph.OUTSIDE, hypergraph.INSIDE, *self.type_sets]
        if discontinuous:
            self.enable_discontinuous(discontinuous_threshold)
            self._add_skipping_tags()
        self._tag_ids = {tag: index for index, tag in enumerate(self._tags)}
        self.unmarked_inside = unmarked_inside or {}
        self.networks: Any = nn.ModuleList(
            Direction(
                proposer.construct(input_dim=self.encode.output_dim, num_types=len(self.type_sets)),
                builder.construct(
                    input_dim=self.encode.output_dim,
                    num_tags=len(self._tags),
                    boundary_initialization=boundary_initialization,
                ),
            )
            for _ in self._directions
        )
        initializer(self)

    def _add_skipping_tags(self) -> None:
        kept = [frozenset[str](), *self.type_sets]
        self._tags = [hypergraph.OUTSIDE, *kept, *(tag | {hypergraph.SKIP} for tag in kept)]
        self._types = sorted(frozenset[str]().union(*kept))
        outcomes = [hypergraph.list_outcomes(tag, self._types) for tag in self._tags]
        self.register_buffer("_outcomes", tensor(outcomes), persistent=False)

    def row_names(self) -> dict[str, Sequence[Hashable]]:
        """What the rows of the last layers stand for, so that fine-tuning can add tags."""
        layers: dict[str, Sequence[Hashable]] = {"builder.tagger": self._tags}
        if self.networks[0].proposer.by_type:
            layers["proposer.classifier.2"] = self.type_sets
        return {
            f"networks.{number}.{layer}.{weights}": rows
            for number in range(len(self.networks))
            for layer, rows in layers.items()
            for weights in ("weight", "bias")
        }

    def compute_scores(self, batch: EntityBatch) -> LhbnScores:
        """Encodes the words, and scores boundaries and tags in each direction."""
        encoded = self.encode(batch.mask, batch.words, batch.pieces, batch.context_length)
        return {
            direction: network(_orient_states(direction, encoded, batch.mask))
            for direction, network in self._pair_networks()
        }

    def compute_loss(self, scores: LhbnScores, batch: EntityBatch) -> Tensor:
        is_partial = any(gold.complete_for is not None for gold in batch.gold or ())
        losses = [
            network.partial_loss(
                scores[direction], batch.mask, self._make_partial_gold(direction, batch)
            )
            if is_partial or self.unmarked_inside or network.proposer.by_type
            else network.loss(scores[direction], batch.mask, self._make_targets(direction, batch))
            for direction, network in self._pair_networks()
        ]
        return stack(losses).sum()

    def decode_scores(self, scores: LhbnScores, batch: EntityBatch) -> list[list[Span]]:
        """Proposes boundaries, builds their hypergraphs, and merges the directions."""
        found: list[dict[str, hypergraph.Entities]] = [{} for _ in batch.lengths]
        for direction, network in self._pair_networks():
            sentences = self._decode_direction(network, scores[direction], batch.mask)
            for by_direction, entities in zip(found, sentences, strict=True):
                by_direction[direction] = entities
        return list(map(hypergraph.merge, found, batch.lengths))

    def _decode_direction(
        self, network: Direction, scores: DirectionScores, mask: Tensor
    ) -> list[hypergraph.Entities]:
        candidates = network.propose(scores, mask)
        if not self.finds_discontinuous:
            return list(map(self._to_entities, network.build(scores, candidates, mask)))
        # Across a gap the best tag is often O, so greedy tagging would miss most such mentions.
        weighed = network.weigh(scores, candidates, mask, self._outcomes, _LEAST_PROBABILITY)
        return [hypergraph.find_likely(each, self._types, _LEAST_PROBABILITY) for each in weighed]

    def report(
        self, found: list[list[Span]], scores: LhbnScores, batch: EntityBatch
    ) -> dict[str, Any]:
        if batch.gold is not None:
            for direction, network in self._pair_networks():
                rows = network.propose(scores[direction], batch.mask).tolist()
                for row, gold, length in zip(rows, batch.gold, batch.lengths, strict=True):
                    starts = {span.start for span in _orient_spans(direction, gold.spans, length)}
                    self.metric.count_boundaries(list(compress(count(), row)), starts)
        return super().report(found, scores, batch)

    def can_average(self, models: Sequence[Model]) -> bool:
        return all(
            type(m) is type(self) and m._describe_logits() == self._describe_logits()
            for m in models
        )

    def _describe_logits(self) -> tuple[Any, ...]:
        """What each logit stands for."""
        network = self.networks[0]
        return self._tags, self._directions, network.proposer.by_type, network.builder._loss

    def average(self, scores: Sequence[LhbnScores]) -> LhbnScores:
        return {
            direction: DirectionScores.mean([member[direction] for member in scores])
            for direction in self._directions
        }

    def _pair_networks(self) -> Iterator[tuple[str, Any]]:
        return zip(self._directions, self.networks, strict=True)

    def _make_targets(self, direction: str, batch: EntityBatch) -> list[dict[int, list[int]]]:
        """Each sentence's tag ids by boundary."""
        targets = []
        for expected, length in zip(batch.gold or (), batch.lengths, strict=True):
            spans = _orient_spans(direction, self.reachable(expected), length)
            graphs = hypergraph.to_hypergraphs(spans, length).items()
            targets.append({start: [self._tag_ids[tag] for tag in tags] for start, tags in graphs})
        return targets

    def _make_partial_gold(self, direction: str, batch: EntityBatch) -> list[PartialGold]:
        """What each sentence's marks tell, where they do not tell all."""
        tags, types = tuple(self._tags), frozenset[str]().union(*self.type_sets)
        marks = []
        for gold, length in zip(batch.gold or (), batch.lengths, strict=True):
            spans = _orient_spans(direction, self.reachable(gold), length)
            unmarked = types.difference(types if gold.complete_for is None else gold.complete_for)
            marks.append(PartialGold(tags, spans, length, unmarked, self.unmarked_inside))
        return marks

    def _to_entities(self, built: Hypergraphs) -> hypergraph.Entities:
        graphs = {start: [self._tags[i] for i in ids] for start, ids in built.tags.items()}
        return hypergraph.to_entities(graphs, built.probabilities)


def _check_choices(name: str, values: Sequence[str], choices: Sequence[str]) -> list[str]:
    if unknown := [value for value in values if value not in choices]:
        raise ConfigurationError(f"`{name}` has {unknown[0]!r}; choose from {', '.join(choices)}.")
    return [choice for choice in choices if choice in values]


def _orient_spans(direction: str, spans: Sequence[Span], length: int) -> Sequence[Span]:
    """Spans as a direction sees them. The function is its own inverse."""
    return hypergraph.mirror(spans, length) if direction == "backward" else spans


def _orient_states(
    direction: str, states: Mapping[str, Tensor], mask: Tensor
) -> Mapping[str, Tensor]:
    """Each role's states in the order in which a direction reads them."""
    if direction == "forward":
        return states
    # Tensors hash by identity, so one that several roles share is reversed once.
    reversal = {tensor: reverse(tensor, mask) for tensor in dict.fromkeys(states.values())}
    return {role: reversal[tensor] for role, tensor in states.items()}
