import json
import shutil

import pytest

import nested_structs
from nested_structs.archives import load_archive, repack
from nested_structs.archives.unpacking import unpack
from nested_structs.archives.weights import read_weights, save
from nested_structs.compounds.ensemble import vote
from nested_structs.errors import InputError
from nested_structs.formats import read_documents
from nested_structs.sandhi.lines import Line
from nested_structs.structures import Compound, Span
from nested_structs.training.expansion.ensembling import EnsembleBuilder
from nested_structs.training.expansion.fine_tuning import expand_fine_tuning
from tests import processes
from tests.processes import DATA, ROOT

WITH_BERT, CHART = (ROOT / f"fixtures/archives/{name}.tar.gz" for name in processes.MODELS)
TOKENIZER = {"type": "punctuation", "inside_words": "-"}
SANDHI = ROOT / "fixtures/sandhi/dev.jsonl"


def released(name):
    return ROOT / f"fixtures/release/601910f/archives/{name}.tar.gz"


def config_of(members, dev, **settings):
    model = {"type": "ensemble", "members": list(map(str, members)), **settings}
    return {"model": model, "validation_data_path": str(dev)}


@pytest.fixture
def join(allennlp_command, tmp_path):
    def join(members, dev, *options, **settings):
        (tmp_path / "config.json").write_text(json.dumps(config_of(members, dev, **settings)))
        allennlp_command("train", tmp_path / "config.json", "-s", tmp_path / "run", *options)
        return tmp_path / "run"

    return join


def predictions(model, dev, **options):
    texts = [each.text or {"tokens": each.tokens} for each in read_documents(dev)]
    return [result.to_json() for result in nested_structs.load(model, **options).pipe(texts)]


def nearly(records):
    return json.loads(json.dumps(records), parse_float=lambda x: pytest.approx(float(x), abs=1e-5))


def scored(model):
    """The score of every mention that a model finds in a text of two records."""
    words = [each.tokens for each in read_documents(DATA["lhbn"])]
    records = [{"doc_id": "one", "tokens": each} for each in (*words, words[0] + words[1][::-1])]
    results = nested_structs.load(model, overrides={"model.threshold": 1e-4}).pipe(records)
    return {(n, s.start, s.end, s.type): s.score for n, r in enumerate(results) for s in r.spans}


def copied(archive, folder, **reader):
    """An archive as a folder, with other settings for its reader."""
    with unpack(archive, False) as files:
        shutil.copytree(files, folder)
    config = json.loads((folder / "config.json").read_text())
    config["dataset_reader"] |= reader
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def reverse_labels(folder, namespace):
    path = folder / f"vocabulary/{namespace}.txt"
    path.write_text("".join(reversed(path.read_text().splitlines(keepends=True))))


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize(
    ("model", "dev", "options"),
    [
        (released("lhbn_separate_encoders"), DATA["lhbn"], {"overrides": {"model.threshold": 0.1}}),
        (released("span_classifier"), DATA["lhbn"], {"overrides": {"model.threshold": 0.1}}),
        (CHART, DATA["depnecti"], {"k_best": 3}),
        (released("depnecti_fasttext"), DATA["depnecti"], {}),
        (released("compound_span_classifier"), DATA["depnecti"], {}),
    ],
    ids=["lhbn", "spans", "chart", "spanning_tree", "compound_spans"],
)
def test_a_model_alone_or_with_itself_predicts_as_it_does(model, dev, options, copies, join):
    run = join([model] * copies, dev)
    assert predictions(run, dev, **options) == nearly(predictions(model, dev, **options))


def test_so_does_a_segmenter(sandhi_run, join):
    run, options = join([sandhi_run] * 2, SANDHI), {"k_best": 2, "cut": "nectis"}
    assert predictions(run, SANDHI, **options) == nearly(predictions(sandhi_run, SANDHI, **options))


def test_two_segmenters_rank_with_their_mean(sandhi_run, join):
    ensemble = load_archive(join([sandhi_run] * 2, SANDHI)).model
    first, second = ensemble.members
    for weight in second.ranker.parameters():
        weight.data *= 0.5
    batch = first.read_batch([Line("kamalApati rAmaSca")], 3)
    own, other = first.compute_scores(batch), second.compute_scores(batch)
    expected = first.decode_scores(own._replace(ranked=(own.ranked + other.ranked) / 2), batch)
    assert ensemble(batch.lattice.lines, 3)["readings"] == expected
    assert expected != first.decode_scores(own, batch)


def test_the_archive_needs_no_member_and_has_the_threshold_of_dev(lhbn_run, join, tmp_path):
    members = [copied(WITH_BERT, tmp_path / "bert"), copied(lhbn_run, tmp_path / "lstm")]
    run = join(members, DATA["lhbn"])
    chosen = json.loads((run / "metrics.json").read_text())
    join(members, DATA["lhbn"], "--force")
    shutil.move(run / "model.tar.gz", tmp_path)
    for folder in (run, *members):
        shutil.rmtree(folder)
    repack(tmp_path / "model.tar.gz", tmp_path / "small.tar.gz")
    scores = processes.evaluate(tmp_path / "small.tar.gz", DATA["lhbn"])
    assert scores == {key.removeprefix("best_validation_"): chosen[key] for key in chosen}
    assert scores["f1"] == 1
    assert load_archive(tmp_path / "small.tar.gz").model.averages_scores


@pytest.mark.parametrize("context", [{"context_words": 5}, {"passage_words": 100}])
def test_unlike_members_read_in_their_own_ways_and_vote(lhbn_run, join, tmp_path, context):
    members = [
        copied(lhbn_run, tmp_path / "lstm"),
        copied(WITH_BERT, tmp_path / "bert", **context),
        copied(released("outermost_tagger"), tmp_path / "flat", tokenizer=TOKENIZER),
    ]
    reverse_labels(members[0], "entity_tags")
    own = list(map(scored, members))
    means = {key: sum(each.get(key, 0) for each in own) / 3 for key in set().union(*own)}
    assert scored(join(members, DATA["lhbn"])) == pytest.approx(means, abs=1e-5)
    assert own[1] != pytest.approx(scored(WITH_BERT), abs=1e-4), "the context makes no difference"


def test_a_member_has_no_say_in_a_type_that_it_lacks(lhbn_run, join, tmp_path):
    other = copied(lhbn_run, tmp_path / "other")
    tags = other / "vocabulary/entity_tags.txt"
    tags.write_text(tags.read_text().replace("DNA", "gene"))
    assert scored(join([lhbn_run, other], DATA["lhbn"])) == scored(lhbn_run) | scored(other)


def test_the_order_of_a_parsers_labels_makes_no_difference(join, tmp_path):
    other = copied(CHART, tmp_path / "other")
    reverse_labels(other, "link_labels")
    weights = read_weights(other / "weights.th", False)
    for name in weights:
        if name.endswith((".own", ".shared")):
            weights[name] = weights[name].flip(0)
    save(weights, other / "weights.th")
    run, dev = join([other, CHART], DATA["depnecti"]), DATA["depnecti"]
    assert predictions(run, dev, k_best=2) == nearly(predictions(CHART, dev, k_best=2))


def test_parsers_of_other_kinds_vote_and_list_no_further_trees(join):
    members = [CHART, *[released("compound_biaffine_parser")] * 2]
    run, dev = join(members, DATA["depnecti"]), DATA["depnecti"]
    parses = [[each["parse"] for each in predictions(model, dev)] for model in (run, *members)]
    assert parses[0] == parses[2] != parses[1]
    with pytest.raises(InputError, match="k_best needs"):
        nested_structs.load(run, k_best=2)("rAja-putra-gfham")


def test_the_tree_whose_brackets_have_most_support_wins():
    def tree(outer, inner, score):
        return [Compound(0, 3, (Span(0, 3, outer, score), Span(0, 2, inner, score)), score)]

    [winner] = vote([tree("T6", "Di", 0.9), tree("T6", "K1", 0.6), tree("Bs6", "K1", 0.6)])
    assert [span.type for span in winner.spans] == ["T6", "K1"]
    assert [each.score for each in (*winner.spans, winner)] == pytest.approx([0.5, 0.4, 0.2])


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        (WITH_BERT, CHART, 'its task is "compounds", not "entities"'),
        (WITH_BERT, released("span_classifier"), "its reader's `tokenizer` is null"),
        (CHART, "builtin:necti", "only one of them has the labels A2, "),
    ],
    ids=["task", "tokenizer", "labels"],
)
def test_members_that_cannot_go_together_are_named(first, second, cause, tmp_path):
    with pytest.raises(InputError) as refusal:
        EnsembleBuilder(config_of([first, second], "dev"), "config", tmp_path)
    assert str(refusal.value).startswith(
        f"{second}: it cannot join {first} in an ensemble: {cause}"
    )


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (config_of([], "dev"), "needs a list of `members`"),
        (config_of([CHART], ""), "needs a `validation_data_path`"),
        (config_of([CHART], "dev") | {"trainer": {}}, "no use for `trainer`"),
        (config_of(["runs/absent"], "dev"), "runs/absent: there is no such file"),
    ],
    ids=["members", "dev", "trainer", "absent"],
)
def test_a_faulty_config_is_explained(config, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        EnsembleBuilder(config, "config", tmp_path)


def test_an_ensemble_is_not_fine_tuned_or_joined_or_replaced_by_recovery(join, tmp_path):
    run = join([CHART], DATA["depnecti"])
    with pytest.raises(InputError, match="cannot be fine-tuned"):
        expand_fine_tuning({"model": {"type": "from_archive", "archive_file": str(run)}})
    with pytest.raises(InputError, match="is an ensemble itself"):
        EnsembleBuilder(config_of([CHART, run], "dev"), "config", tmp_path)
    with pytest.raises(SystemExit):
        join([CHART, CHART], DATA["depnecti"], "--recover")
    assert len(load_archive(run).model.members) == 1


def test_the_shipped_config(allennlp_command, lhbn_run, tmp_path):
    changes = {
        "members": [str(lhbn_run), str(WITH_BERT)],
        "validation_data_path": str(DATA["lhbn"]),
    }
    config = "training_config/ensemble_genia.jsonnet"
    allennlp_command("train", config, "-s", tmp_path, "-o", json.dumps(changes))
    assert json.loads((tmp_path / "metrics.json").read_text())["best_validation_f1"] == 1
