"""A user's models and parts, written against the release. Never change it to suit the code."""

import torch
from allennlp.common import Lazy
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder, TextFieldEmbedder

from nested_structs.baselines.span_scorers import SpanScorer
from nested_structs.compounds.chart import Chart, Place
from nested_structs.compounds.decoders import CompoundDecoder
from nested_structs.compounds.links import LinkGrammar
from nested_structs.compounds.losses import CompoundLoss
from nested_structs.compounds.scorers import CompoundScorer
from nested_structs.entities.gold import Gold, types_by_span
from nested_structs.entities.lhbn import Lhbn
from nested_structs.entities.model import EntityModel
from nested_structs.entities.token_encoder import TokenEncoders
from nested_structs.nn.precision import fast_matmuls
from nested_structs.structures import Compound, Span


@Model.register("one_word_proteins")
class OneWordProteins(EntityModel):
    """It uses what the span classifier used, as the docs advised."""

    def __init__(
        self, vocab, embedder: Lazy[TextFieldEmbedder], encoder: Lazy[Seq2SeqEncoder], **kwargs
    ):
        super().__init__(vocab, **kwargs)
        self.encode = TokenEncoders(vocab, {"spans": "shared"}, embedder, None, encoder, True, 0)
        self.scorer = SpanScorer.by_name("biaffine")(self.encode.output_dim, 1, hidden_dim=4)

    def forward(self, length, words, gold: list[Gold] | None = None):
        mask = torch.arange(int(length.max())) < length[:, None]
        with fast_matmuls(mask.device, False):
            logits = self.scorer(self.encode(mask, words, None, None)["spans"], 1)[:, :, 0, 0]
        output = {}
        if gold is not None:
            targets = torch.zeros_like(logits)
            for row, expected in enumerate(gold):
                for (start, end), types in types_by_span(self.reachable(expected)).items():
                    if end - start == 1 and "protein" in types:
                        targets[row, start] = 1
            output["loss"] = torch.nn.functional.binary_cross_entropy_with_logits(logits, targets)
        scored = [
            [Span(start, start + 1, "protein", score) for start, score in enumerate(row[:size])]
            for row, size in zip(logits.sigmoid().tolist(), length.tolist(), strict=True)
        ]
        output["entities"] = self.keep(scored, gold)
        return output


@Model.register("lhbn_without_dna")
class LhbnWithoutDna(Lhbn):
    def forward(self, length, words=None, pieces=None, context_length=None, gold=None):
        output = super().forward(length, words, pieces, context_length, gold)
        if "entities" in output:
            output["entities"] = [[s for s in row if s.type != "DNA"] for row in output["entities"]]
        return output


@CompoundScorer.register("heads")
class HeadsScorer(CompoundScorer):
    def __init__(self, input_dim: int, grammar: LinkGrammar):
        super().__init__(grammar)
        self.output = torch.nn.Linear(2 * input_dim, len(grammar.links))

    def score_splits(self, encoded, chart: Chart):
        components = encoded[chart.sentence, chart.token]
        heads = [components[chart.left_last], components[chart.right_last]]
        return self.output(torch.cat(heads, dim=1))


@CompoundLoss.register("links_alone")
class LinksAloneLoss(CompoundLoss):
    scorer_type = CompoundScorer.by_name("biaffine")

    def __call__(self, scorer, encoded, mask, places: list[Place], gold):
        arcs = [(each.sentence, t) for each in places for t in range(each.start, each.end - 1)]
        rows, tokens = torch.tensor(arcs).T
        heads = encoded[rows, gold.heads[rows, tokens]]
        scores = scorer.score_links(encoded[rows, tokens], heads)
        return torch.nn.functional.cross_entropy(scores, gold.links[rows, tokens], ignore_index=-1)


@CompoundLoss.register("doubled")
class DoubledLoss(CompoundLoss.by_name("tree_crf")):
    def __call__(self, scorer, encoded, mask, places, gold):
        return 2 * super().__call__(scorer, encoded, mask, places, gold)


@CompoundDecoder.register("left_branching")
class LeftBranchingDecoder(CompoundDecoder):
    def __call__(self, scorer, encoded, mask, places, k_best):
        trees = []
        for sentence, start, end in places:
            assert mask[sentence, end - 1] and k_best[sentence] == 1
            arcs = encoded[sentence, start : end - 1], encoded[sentence, start + 1 : end]
            scores = scorer.score_links(*arcs).softmax(1).amax(1).tolist()
            spans = [Span(start, start + 2 + i, "T6", score) for i, score in enumerate(scores)]
            trees.append([Compound(start, end, tuple(reversed(spans)), min(scores))])
        return trees


@CompoundDecoder.register("sure")
class SureDecoder(CompoundDecoder.by_name("chart")):
    def __call__(self, scorer, encoded, mask, places, k_best):
        found = super().__call__(scorer, encoded, mask, places, k_best)
        return [[Compound(t.start, t.end, t.spans, 1.0) for t in trees] for trees in found]
