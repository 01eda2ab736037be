import json
from pathlib import Path

import pytest
import torch
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.data import Batch, DatasetReader, Vocabulary
from allennlp.models import Model
from allennlp.training.optimizers import Optimizer

from nested_structs.compounds.chart import Chart
from nested_structs.errors import InputError
from nested_structs.structures.brackets import parse_brackets
from nested_structs.structures.compounds import check_compound, from_splits
from tests.processes import allennlp, evaluate

ROOT = Path(__file__).parents[2]
CONFIGS = ROOT / "training_config"
TRAIN = str(ROOT / "fixtures/depnecti/train.txt")
DEV = str(ROOT / "fixtures/depnecti/dev.txt")
SHIPPED = [
    # Those need a lexicon or an archive. test_lexicon.py and test_every_config.py train them.
    *set(CONFIGS.glob("**/depnecti_*.jsonnet"))
    - {CONFIGS / "depnecti_dcs.jsonnet", CONFIGS / "depnecti_verse.jsonnet"},
    *CONFIGS.glob("baselines/*_compounds.jsonnet"),
    CONFIGS / "baselines/biaffine_parser.jsonnet",
]
KINDS = [
    "depnecti_chart",
    "depnecti_lstm",
    "ablations/depnecti_chart_decoder",
    "baselines/triaffine_compounds",
    "baselines/biaffine_parser",
]


def shrunk(value, transformer):
    """A config with small layers, a tiny transformer, and the fixture as its FastText corpus."""
    if not isinstance(value, dict):
        return value
    small = {key: shrunk(inner, transformer) for key, inner in value.items()}
    for key, inner in value.items():
        if key.endswith("_dim") or key in ("hidden_size", "num_filters"):
            small[key] = 8
        elif key == "model_name":
            small[key] = str(transformer)
        elif key == "pretrained_file" and inner:
            small[key] = TRAIN
    return small


class Experiment:
    def __init__(self, path, transformer=None, **model_options):
        self.config = shrunk(Params.from_file(str(path)).as_dict(quiet=True), transformer)
        self.config["model"] |= model_options
        params = Params(self.config).duplicate()
        self.reader = DatasetReader.from_params(params.pop("dataset_reader"))
        self.instances = list(self.reader.read(TRAIN))
        vocab = Vocabulary.from_instances(self.instances)
        torch.manual_seed(0)
        self.model = Model.from_params(params.pop("model"), vocab=vocab)

    def randomize(self):
        for weight in self.model.parameters():
            torch.nn.init.normal_(weight, std=0.5)
        self.model.eval()

    def batch(self, *lines, labelled=True):
        instances = [self.reader.text_to_instance(parse_brackets(x), labelled) for x in lines]
        for instance in instances:
            self.reader.apply_token_indexers(instance)
        batch = Batch(instances)
        batch.index_instances(self.model.vocab)
        return batch.as_tensor_dict()


@pytest.fixture(params=KINDS)
def experiment(request):
    return Experiment(CONFIGS / f"{request.param}.jsonnet")


@pytest.mark.parametrize("path", sorted(SHIPPED), ids=lambda path: path.stem)
def test_every_shipped_config_learns_and_decodes(path, tiny_transformer, tiny_bart):
    transformer = tiny_bart if "seq2seq" in path.stem else tiny_transformer
    experiment = Experiment(path, transformer, dropout=0)
    model = experiment.model.eval()
    batch = experiment.batch(*Path(TRAIN).read_text().splitlines()[:6])
    weights = [(name, each) for name, each in model.named_parameters() if each.requires_grad]
    options = Params(experiment.config["trainer"]["optimizer"])
    optimizer = Optimizer.from_params(options, model_parameters=weights)
    before = model(**batch)["loss"]
    model.train()(**batch)["loss"].backward()
    optimizer.step()
    assert model.eval()(**batch)["loss"] < before
    assert set(model.get_metrics(True)) == {"uss", "lss", "em", "arc_uss", "arc_lss", "arc_em"}


@pytest.mark.parametrize("line", ["saH paWati", "x", "<a-b>T6"])
def test_every_weight_gets_a_gradient_from_the_smallest_batches(experiment, line):
    """Distributed workers would hang on a weight that one of them leaves out."""
    experiment.model(**experiment.batch(line))["loss"].backward()
    for name, weight in experiment.model.named_parameters():
        assert weight.grad is not None and weight.grad.isfinite().all(), name


def test_random_weights_give_each_compound_its_own_tree(experiment):
    experiment.randomize()
    batch = experiment.batch("a-b-c d-e x f-g-h-i-j-k", "x y", labelled=False)
    trees, none = experiment.model(**batch)["trees"]
    assert [(tree.start, tree.end) for [tree] in trees] == [(0, 3), (3, 5), (6, 12)]
    assert none == []
    for [tree] in trees:
        check_compound(tree)
        assert {span.type for span in tree.spans}.isdisjoint({"No_rel", "Comp_root"})


@pytest.mark.parametrize("kind", KINDS[:2])
def test_two_models_scores_are_averaged_and_then_decoded(kind):
    first, second = (Experiment(CONFIGS / f"{name}.jsonnet") for name in (kind, KINDS[0]))
    first.randomize()
    torch.manual_seed(1)
    second.randomize()
    scores = []
    for each in (second, first):
        batch = each.model.read_batch(**each.batch("a-b-c d-e x f-g-h-i", labelled=False))
        scores.append(each.model.compute_scores(batch))
    trees = first.model.decode_scores(first.model.average(scores), batch)

    chart = Chart(batch.places, first.model.grammar)
    best = chart.best((scores[0].of(chart) + scores[1].of(chart)) / 2)
    assert [tree for [tree] in trees] == [from_splits(parse.splits) for parse in best]
    for each in scores:
        assert [parse.splits for parse in chart.best(each.of(chart))] != [p.splits for p in best]


def test_a_model_says_beforehand_whether_it_gives_k_best(experiment):
    model, batch = experiment.model.eval(), experiment.batch("a-b-c", labelled=False)
    assert model.gives_k_best == (experiment.config["model"].get("decoder") == "chart")
    if model.gives_k_best:
        assert len(model(**batch, k_best=torch.tensor([2]))["trees"][0][0]) == 2
    else:
        with pytest.raises(InputError, match="chart decoder"):
            model(**batch, k_best=torch.tensor([2]))


def test_a_batch_with_no_compound_decodes(experiment):
    assert experiment.model.eval()(**experiment.batch("x y"))["trees"] == [[]]


def test_neighbours_in_a_batch_change_nothing(experiment):
    experiment.randomize()
    line, long = "rAja-putra-gfham asti", "mahAmahopADyAyaH " * 30 + "a-b-c-d-e-f-g"
    [[alone]], [[together]] = (
        experiment.model(**experiment.batch(*lines, labelled=False))["trees"][0]
        for lines in ([line], [line, long])
    )
    assert alone == together
    scores = [[each.score for each in (tree, *tree.spans)] for tree in (alone, together)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-4)


def test_an_unseen_label_is_missed_with_a_warning(experiment, caplog):
    experiment.randomize()
    assert experiment.model(**experiment.batch("<a-b>Xeno"))["loss"].isfinite()
    scores = experiment.model.get_metrics(True)
    assert (scores["uss"], scores["lss"]) == (1, 0)
    assert "'Xeno'" in caplog.text


@pytest.mark.skipif(not hasattr(torch, "set_default_device"), reason="needs torch 2")
@pytest.mark.parametrize("kind", KINDS[:4])
def test_no_tensor_is_made_on_the_default_device(kind, bfloat16):
    experiment = Experiment(CONFIGS / f"{kind}.jsonnet")
    batch = experiment.batch("x <<a-b>T6-c>K1", "<a-b-c>Di")
    k_best = torch.tensor([1, 3] if "chart" in kind else [1, 1])
    with torch.device("meta"):
        with bfloat16:
            loss = experiment.model(**batch)["loss"]
        loss.backward()
        assert len(experiment.model.eval()(**batch)["trees"]) == 2
        assert len(experiment.model(**batch, k_best=k_best)["trees"][1][0]) == k_best[1]


@pytest.mark.parametrize("kind", KINDS[:2])
def test_new_labels_can_be_added_for_fine_tuning(kind):
    experiment = Experiment(CONFIGS / f"{kind}.jsonnet")
    model, line = experiment.model, "<a-b-c>New"
    instance = experiment.reader.text_to_instance(parse_brackets(line), labelled=True)
    experiment.reader.apply_token_indexers(instance)
    model.vocab.extend_from_instances([instance])
    model.extend_embedder_vocab()
    optimizer = torch.optim.Adam(model.parameters(), lr=0.05)
    batch = experiment.batch(line)
    for _ in range(30):
        optimizer.zero_grad()
        model(**batch)["loss"].backward()
        optimizer.step()
    output = model.make_output_human_readable(model.eval()(**batch))
    assert output["parse"] == [line]


def test_the_papers_decoder_needs_its_scorer():
    with pytest.raises(ConfigurationError, match="needs a BiaffineScorer"):
        Experiment(CONFIGS / "depnecti_chart.jsonnet", decoder="spanning_tree")


def test_the_dependency_parser_trains_the_layer_that_it_predicts_with():
    layer = Experiment(CONFIGS / "baselines/biaffine_parser.jsonnet").model.parser.tag_bilinear
    heads, children = torch.randn(2, 3, 5, layer.in1_features)
    trained = layer.train()(heads, children)
    assert torch.allclose(trained, layer.eval()(heads, children), atol=1e-5)


def test_the_dependency_parser_trains_on_two_workers(tmp_path):
    config = Experiment(CONFIGS / "baselines/biaffine_parser.jsonnet").config
    del config["model"]["embedder"]["token_embedders"]["words"]["pretrained_file"]
    config |= {"train_data_path": TRAIN, "validation_data_path": DEV}
    config["distributed"] = {"cuda_devices": [-1, -1]}
    config["data_loader"] = {"batch_size": 2}
    config["trainer"]["num_epochs"] = 2
    (tmp_path / "config.json").write_text(json.dumps(config))
    result = allennlp("train", tmp_path / "config.json", "-s", tmp_path / "run")
    assert result.status == 0, result.stderr
    validated = json.loads((tmp_path / "run/metrics.json").read_text())
    assert validated["best_validation_arc_uss"] == evaluate(tmp_path / "run", DEV)["arc_uss"]
