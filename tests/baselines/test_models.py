"""Every span parser as a model of each task."""

import json
from pathlib import Path

import pytest
import torch
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.data import Batch, DatasetReader, Vocabulary
from allennlp.models import Model

import nested_structs
from nested_structs.baselines.parsers.parser import Labelled
from nested_structs.compounds.chart import Place
from nested_structs.errors import InputError
from nested_structs.structures import Span
from nested_structs.structures.brackets import parse_brackets
from nested_structs.structures.compounds import check_compound

CONFIGS = Path(__file__).parents[2] / "training_config/baselines"
SYSTEMS = ["tree_crf", "bottom_up", "lexicalized", "seq2seq"]
ENTITIES = [f"{system}_entities" for system in SYSTEMS] + ["locate_and_label"]
COMPOUNDS = [f"{system}_compounds" for system in SYSTEMS]
SENTENCES = [
    ("the IL2 gene is on", [(1, 3, "DNA"), (1, 2, "protein")]),
    ("T cells bind human NFAT sites", [(0, 2, "cell"), (3, 6, "DNA"), (4, 5, "protein")]),
    ("p53 binds", [(0, 1, "DNA"), (0, 1, "protein")]),
    ("nothing here", []),
]
PARSES = [
    "<<rAja-putra>T6-gfham>T6 asti",
    "<Darma-arTa-kAmAH>Di <yaTA-Sakti>A1",
    "<<pIta-ambaraH>K1>Bs6 hariH",
    "<deva-<mahA-utsavaH>K1>T6",
    "saH paWati",
]


def tiny_config(name, bart):
    """The shipped config, with a small encoder of words alone."""
    config = Params.from_file(CONFIGS / f"{name}.jsonnet").as_dict(quiet=True)
    config = json.loads(json.dumps(config).replace('"facebook/bart-base"', json.dumps(str(bart))))
    config["model"]["cpu_bfloat16"] = False
    if "encoder" in config["model"]:
        words = {"type": "dropped_embedding", "embedding_dim": 16, "word_dropout": 0, "std": 1}
        config["dataset_reader"]["token_indexers"] = {"words": {"type": "single_id"}}
        config["model"] |= {"embedder": {"token_embedders": {"words": words}}, "dropout": 0}
        config["model"]["encoder"] = {"type": "fast_lstm", "hidden_size": 16}
    return config


class Experiment:
    def __init__(self, config):
        self.reader = DatasetReader.from_params(Params(config["dataset_reader"]).duplicate())
        self.is_entities = config["dataset_reader"]["type"] == "nested_entities"
        self.examples = SENTENCES if self.is_entities else PARSES
        vocab = Vocabulary.from_instances(self.instances(self.examples))
        torch.manual_seed(0)
        self.model = Model.from_params(Params(config["model"]).duplicate(), vocab=vocab)

    def instances(self, examples):
        for example in examples:
            if self.is_entities:
                text, spans = example
                instance = self.reader.text_to_instance(text.split(), [Span(*s) for s in spans])
            else:
                instance = self.reader.text_to_instance(parse_brackets(example), labelled=True)
            self.reader.apply_token_indexers(instance)
            yield instance

    def batch(self, *examples):
        batch = Batch(self.instances(examples))
        batch.index_instances(self.model.vocab)
        return batch.as_tensor_dict()

    def learn(self, examples, steps, until=lambda metrics: False):
        batch, model = self.batch(*examples), self.model
        optimizer = torch.optim.Adam(model.parameters(), lr=0.005)
        for step in range(1, steps + 1):
            optimizer.zero_grad()
            model.train()(**batch)["loss"].backward()
            optimizer.step()
            if step % 10 == 0:
                model.eval()(**batch)
                if until(metrics := model.get_metrics(reset=True)):
                    break
        return metrics

    def found(self, *examples):
        """The loss, and each example's spans with their scores, before any threshold."""
        model = self.model.eval()
        batch = model.read_batch(**self.batch(*examples))
        scores = model.compute_scores(batch)
        found = model.decode_scores(scores, batch)
        spans = found if self.is_entities else [tree.spans for [tree] in found]
        loss = model.compute_loss(scores, batch).item() * len(found)
        return loss, [{span: span.score for span in each} for each in spans]


@pytest.fixture
def experiment(request, tiny_bart):
    return Experiment(tiny_config(request.param, tiny_bart))


def each_of(*names):
    return pytest.mark.parametrize("experiment", names, indirect=True)


@each_of(*ENTITIES, *COMPOUNDS)
def test_it_learns_nesting_flat_brackets_and_two_types_on_a_span(experiment):
    name = "f1" if experiment.is_entities else "em"
    assert experiment.learn(experiment.examples, 300, lambda now: now[name] == 1)[name] == 1


@each_of(*ENTITIES)
def test_crossing_entities_are_found_or_else_missed_with_a_warning(experiment, caplog):
    example = ("a IL2 gene is", [(0, 3, "DNA"), (2, 4, "cell")])
    is_tree = not experiment.model.parser.finds_crossing
    best = {"precision": 1, "recall": 0.5 if is_tree else 1, "recall-DNA": 1}.items()
    assert best <= experiment.learn([example], 300, lambda now: best <= now.items()).items()
    assert caplog.text.count("counts as missed") == is_tree


@each_of(*ENTITIES, *COMPOUNDS)
def test_padding_and_neighbours_change_nothing(experiment):
    experiment.learn(experiment.examples, steps=20)
    if experiment.is_entities:
        examples = [*SENTENCES, ("p53", [(0, 1, "DNA")]), ("a IL2 gene " * 3, [(4, 6, "DNA")])]
    else:
        examples = [*PARSES[:4], "x y <<a-b-c>Di-d>T6", "<a-b-c-d-e-f-g-h>Di"]
    loss, together = experiment.found(*examples)
    losses, alone = zip(*map(experiment.found, examples), strict=True)
    assert loss == pytest.approx(sum(losses), rel=1e-4)
    assert together == [pytest.approx(spans, abs=1e-4) for each in alone for spans in each]
    scores = [score for spans in together for score in spans.values()]
    assert scores and all(0 <= score <= 1 for score in scores)


@each_of(*COMPOUNDS, "locate_and_label")
def test_random_weights_give_each_compound_a_tree(experiment, tiny_bart):
    if experiment.is_entities:
        config = tiny_config(COMPOUNDS[0], tiny_bart)
        config["model"]["parser"] = {"type": "locate_and_label"}
        experiment = Experiment(config)
    batch = experiment.batch("<a-b-c>Di <d-e>T6 x <f-g-h-i-j-k-l>Unseen", "x y")
    for _ in range(5):
        for weight in experiment.model.parameters():
            torch.nn.init.normal_(weight, std=0.5)
        output = experiment.model.eval()(**batch)
        assert output["loss"].isfinite() and output["trees"][1] == []
        for [tree], place in zip(output["trees"][0], [(0, 3), (3, 5), (6, 13)], strict=True):
            check_compound(tree)
            assert (tree.spans[0].start, tree.spans[0].end) == place


@each_of("seq2seq_compounds")
def test_a_tree_loses_its_single_components_and_the_less_likely_of_crossing_spans(experiment):
    spans = [(0, 4, 1, 0.1), (0, 2, 1, 0.5), (1, 3, 1, 0.6), (3, 4, 1, 0.9)]
    tree = experiment.model._build_tree([Labelled(*span) for span in spans], Place(0, 2, 6))
    assert [(span.start, span.end) for span in tree.spans] == [(2, 6), (3, 5)]


@each_of(*ENTITIES, *COMPOUNDS)
def test_the_smallest_batches_train_and_decode(experiment):
    example = ("x", []) if experiment.is_entities else "x"
    experiment.model(**experiment.batch(example))["loss"].backward()
    gradients = [each.grad for each in experiment.model.parameters() if each.grad is not None]
    assert gradients and all(each.isfinite().all() for each in gradients)
    output = experiment.model.eval()(**experiment.batch(example))
    assert len(output["entities" if experiment.is_entities else "trees"]) == 1


@pytest.mark.skipif(not hasattr(torch, "set_default_device"), reason="needs torch 2")
@each_of(*ENTITIES, *COMPOUNDS)
def test_it_runs_in_mixed_precision_and_makes_no_tensor_on_the_default_device(experiment, bfloat16):
    batch, model = experiment.batch(*experiment.examples), experiment.model.eval()
    exact = model(**batch)["loss"].item()
    with torch.device("meta"):
        with bfloat16:
            loss = model(**batch)["loss"]
        loss.backward()
        with torch.inference_mode():
            assert model(**batch)["loss"].item() == pytest.approx(exact)
    assert loss.dtype == torch.float32 and loss.item() == pytest.approx(exact, rel=0.05)


@pytest.mark.parametrize(
    ("experiment", "words", "message"),
    [
        ("tree_crf_entities", 513, "at most 512"),
        ("lexicalized_entities", 161, "at most 160"),
        ("seq2seq_entities", 127, "129 word pieces"),
    ],
    indirect=["experiment"],
)
def test_too_long_a_sentence_is_refused(experiment, words, message):
    with pytest.raises(InputError, match=message):
        experiment.found(("a " * words, []))


@each_of("seq2seq_entities")
def test_more_spans_than_the_decoder_can_write_are_refused(experiment):
    spans = [(start, end, "DNA") for end in range(10) for start in range(end)]
    with pytest.raises(InputError, match=r"45 spans.*at most 42"):
        experiment.found(("a " * 9, spans))


@each_of("seq2seq_entities")
def test_the_pointer_skips_the_context_before_a_sentence(experiment):
    def keys(text, context, length):
        fields = experiment.batch((text, []))
        fields |= {"context_length": torch.tensor([context]), "length": torch.tensor([length])}
        [group] = experiment.model.compute_scores(experiment.model.read_batch(**fields))
        return group.scores.keys[0][0, 1:]

    assert keys("the IL2 gene is on", 2, 2).equal(keys("the IL2 gene is on", 0, 5)[2:4])


@pytest.mark.parametrize("task", ["entities", "compounds"])
def test_only_the_scores_of_tree_crfs_are_averaged(task, tiny_bart):
    crf, pointer = (Experiment(tiny_config(f"{name}_{task}", tiny_bart)) for name in SYSTEMS[:2])
    model = crf.model
    assert model.can_average([model, model]) and not model.can_average([model, pointer.model])
    assert not pointer.model.can_average([pointer.model, pointer.model])
    groups = model.compute_scores(model.read_batch(**crf.batch(*crf.examples)))
    opposite = [group._replace(scores=2 - group.scores) for group in groups]
    means = [group.scores for group in model.average([groups, opposite])]
    assert means and all(torch.allclose(each, torch.ones(())) for each in means)


@pytest.mark.parametrize("task", ["entities", "compounds"])
def test_a_parser_with_the_wrong_encoder_is_refused(task, tiny_bart):
    own, shared = (tiny_config(f"{name}_{task}", tiny_bart) for name in ("seq2seq", "tree_crf"))
    own["model"]["parser"], shared["model"]["parser"] = (
        c["model"]["parser"] for c in (shared, own)
    )
    for config, message in ((own, "needs the model's"), (shared, "has its own encoder")):
        with pytest.raises(ConfigurationError, match=message):
            Experiment(config)


@pytest.mark.parametrize("name", ["tree_crf_compounds", "seq2seq_compounds"])
def test_an_archive_is_fine_tuned_with_a_new_label(name, tiny_bart, allennlp_command, tmp_path):
    config, data = tiny_config(name, tiny_bart), tmp_path / "data.txt"
    config |= {f"{split}_data_path": str(data) for split in ("train", "validation")}
    config |= {"vocabulary": {}, "data_loader": {"batch_size": 2}}
    config["trainer"] |= {"num_epochs": 1, "optimizer": {"type": "adam", "lr": 0.005}}
    del config["trainer"]["learning_rate_scheduler"]
    for run, lines in (("first", PARSES[:1]), ("second", [PARSES[0], "<a-b-c>New"])):
        data.write_text("\n".join(lines * 50))
        (tmp_path / "config.json").write_text(json.dumps(config))
        allennlp_command("train", tmp_path / "config.json", "-s", tmp_path / run)
        archive = tmp_path / run / "model.tar.gz"
        config["model"] = {"type": "from_archive", "archive_file": str(archive)}
    found = nested_structs.load(archive).pipe(["rAja-putra-gfham asti", "a-b-c"])
    assert [result.parse for result in found] == lines
