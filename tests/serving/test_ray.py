"""Ray starts only in ray_jobs.py, which keeps it to this machine. No test here may import it."""

import gzip
import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest

import nested_structs
from nested_structs import InputError
from nested_structs.archives.unpacking import locate, unpack
from nested_structs.formats import read_documents
from nested_structs.pipeline.loading import describe_pipeline
from nested_structs.serving.ray import predict, prediction, read_articles
from nested_structs.serving.ray.prediction import ModelFiles
from nested_structs.serving.ray.reading import find_articles, read_tables

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")

ROOT = Path(__file__).parents[2]
PUBMED = ROOT / "fixtures/articles/pubmed.xml"
# Whole blocks of eight are null, empty and failed.
TEXTS = [None] * 8 + [""] * 8 + [f"The IL-{n} gene is on in T cells." for n in range(64)]
FAILED = range(16, 24)


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    """The folder in which ray_jobs.py has left its results."""
    if not find_spec("ray"):
        pytest.skip("Ray is not installed")
    folder = tmp_path_factory.mktemp("ray")
    ids = range(len(TEXTS))
    errors = ["it was lost" if n in FAILED else None for n in ids]
    records = pa.table({"id": ids, "abstract": TEXTS, "error": errors})
    pq.write_table(records, folder / "records.parquet")
    shutil.copy(locate("builtin:genia"), folder / "model.tar.gz")
    (folder / "pubmed").mkdir()
    packed = gzip.compress(PUBMED.read_bytes())
    for name, content in {"a.xml.gz": packed, "b.xml.gz": packed[:99], "a.xml.gz.md5": b""}.items():
        (folder / "pubmed" / name).write_bytes(content)

    path = os.pathsep.join(map(str, [ROOT, ROOT / "scripts"]))
    # The actors' threads outnumber this machine's cores, so they must not spin.
    env = {**os.environ, "PYTHONPATH": path, "OMP_WAIT_POLICY": "PASSIVE"}
    command = [sys.executable, Path(__file__).with_name("ray_jobs.py"), folder]
    with (folder / "log").open("w") as log:
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        driver = subprocess.Popen(command, env=env, start_new_session=True, **streams)
    try:
        driver.wait(timeout=900)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(driver.pid, signal.SIGKILL)  # A worker ends when its node does.
        assert driver.wait() == 0, (folder / "log").read_text()[-20_000:]
    return folder


def assert_same_mentions(mentions, result):
    expected = [(span.start_char, span.end_char, span.type) for span in result.spans]
    assert [(m["start_char"], m["end_char"], m["type"]) for m in mentions] == expected
    scores = [span.score for span in result.spans]
    assert [mention["score"] for mention in mentions] == pytest.approx(scores, abs=0.01)


def batches_of(jobs):
    return [json.loads(path.read_text()) for path in sorted(jobs.glob("batch-*"))]


@pytest.mark.slow
def test_an_actor_is_killed_midway_and_its_block_is_done_again(jobs):
    batches, victim = batches_of(jobs), int((jobs / "victim").readlink().name)
    its_own = [number for number, batch in enumerate(batches) if batch["pid"] == victim]
    assert len(its_own) == 4
    later = [batch["ids"] for batch in batches[its_own[-1] + 1 :]]
    assert batches[its_own[-2]]["ids"] in later
    assert batches[its_own[-1]]["ids"] in later


@pytest.mark.slow
def test_actors_work_on_both_nodes_with_their_share_of_threads(jobs):
    assert len({batch["node"] for batch in batches_of(jobs)}) == 2
    assert {batch["threads"] for batch in batches_of(jobs)} == {2}


@pytest.mark.slow
def test_every_record_comes_out_once_as_the_pipeline_gives_it(jobs):
    rows = pq.read_table(jobs / "survived").sort_by("id").to_pylist()
    assert [(row["id"], row["abstract"]) for row in rows] == list(enumerate(TEXTS))
    results = nested_structs.load("builtin:genia")(text or "" for text in TEXTS)
    for row, result in zip(rows, results, strict=True):
        if row["id"] in FAILED:
            assert (row["mentions"], row["error"]) == (None, "it was lost")
        else:
            assert row["error"] is None
            assert_same_mentions(row["mentions"], result)
    assert rows[-1]["mentions"]


@pytest.mark.slow
def test_every_file_has_one_schema(jobs):
    first, *others = map(pq.read_schema, (jobs / "survived").iterdir())
    assert others
    assert all(schema == first for schema in others)


@pytest.mark.slow
def test_the_documented_example_goes_from_pubmed_to_parquet(jobs):
    *rows, failed = pq.read_table(jobs / "tagged").sort_by("doc_id").to_pylist()
    assert failed["error"].startswith(f"{jobs}/pubmed/b.xml.gz: the gzip file is truncated")
    assert failed["file"] == f"{jobs}/pubmed/b.xml.gz"
    documents = sorted(read_documents(PUBMED), key=lambda document: document.doc_id)
    results = nested_structs.load("builtin:biomed")(document.text for document in documents)
    for row, document, result in zip(rows, documents, results, strict=True):
        assert (row["doc_id"], row["text"]) == (document.doc_id, document.text)
        assert row["year"] == document.extra.get("year")
        assert_same_mentions(row["mentions"], result)
    [(commonest, _)] = Counter(m["text"] for row in rows for m in row["mentions"]).most_common(1)
    assert commonest in (jobs / "printed").read_text()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("model", "the built-in ones are"),
        ("archive", "there is no such file"),
        ("column", "there is no column or key 'body'. There are: 'doc_id', 'text'"),
        ("numbers", "'year' holds int64, not text"),
        ("overrides", "model.no.such"),
        ("cuda_device", "pass num_gpus"),
        ("workers", "pass actors"),
        ("int8", "int8 runs on the CPU alone"),
    ],
)
@pytest.mark.slow
def test_a_mistake_is_refused_before_the_job_runs(jobs, mistake, message):
    assert message in json.loads((jobs / "mistakes.json").read_text())[mistake]


@pytest.mark.slow
def test_actors_that_take_every_cpu_get_a_warning(jobs):
    [warning] = (jobs / "warnings").read_text().splitlines()
    assert warning.startswith("6 actors leave none of the cluster's 6 CPUs")


@pytest.mark.parametrize(
    "call", [lambda: predict(None, "builtin:genia"), lambda: read_articles("")]
)
def test_a_missing_extra_is_named(monkeypatch, call):
    monkeypatch.setitem(sys.modules, "ray.data", None)
    with pytest.raises(InputError, match=r"pip install 'nested_structs\[ray\]'"):
        call()


def test_a_folder_is_shipped_without_its_checkpoints(tmp_path):
    with unpack("builtin:genia", trusted=False) as folder:
        (folder / "model_state_e1_b0.th").write_bytes(b"large")
        files = ModelFiles.read(str(folder), trust=False)
    assert nested_structs.load(files.write(tmp_path))("The IL-2 gene is on.").spans
    assert not list(tmp_path.rglob("model_state*"))


def test_a_model_of_the_hub_is_fetched_by_the_driver_alone(monkeypatch, tmp_path):
    with unpack("builtin:genia", trusted=False) as blobs, monkeypatch.context() as patch:
        snapshot = tmp_path / "snapshot"
        shutil.copytree(blobs, snapshot, copy_function=os.symlink)
        patch.setattr("nested_structs.archives.hub.download", lambda *_: snapshot)
        files = ModelFiles.read("hf://someone/genia", trust=False)
    assert nested_structs.load(files.write(tmp_path))("The IL-2 gene is on.").spans


def rows_of(path, format="pubmed"):
    return pa.concat_tables(read_tables(path, format)).to_pylist()


def test_the_articles_before_the_damage_are_kept(tmp_path):
    path = tmp_path / "cut.xml"
    path.write_text(PUBMED.read_text("utf-8").partition("</PubmedArticle>")[0], "utf-8")
    with path.open("a") as file:
        file.write("</PubmedArticle><PubmedArticle>")
    article, failed = rows_of(path)
    assert (article["doc_id"], article["error"]) == (next(read_documents(PUBMED)).doc_id, None)
    assert "not well-formed XML" in failed["error"]


@pytest.mark.parametrize("format", ["pubmed", "medline", "jats"])
@pytest.mark.parametrize("content", [b"", b"<html>Try later</html>", b"\x1f\x8b\x08", b"\0\xff"])
def test_a_file_without_articles_is_an_error_row(tmp_path, content, format):
    path = tmp_path / "a.xml.gz"
    path.write_bytes(content)
    [row] = rows_of(path, format)
    assert row["error"].startswith(str(path))


def test_a_file_that_a_node_lacks_stops_the_job(tmp_path):
    with pytest.raises(InputError, match="this node does not see the file"):
        rows_of(tmp_path / "a.xml.gz")


def test_files_are_named_for_any_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("README.txt", "a.xml.gz.md5", "a_stats.html"):
        Path(name).touch()
    for source in (".", "*.gz", "a.xml.gz", "s3://bucket/pubmed"):
        with pytest.raises(InputError, match="there is no file of articles here"):
            find_articles(source)
    Path("a.xml.gz").touch()
    for source in (".", "*.gz", "a.xml.gz"):
        assert find_articles(source) == [Path.cwd() / "a.xml.gz"]


def test_an_actor_loads_a_chain_from_its_files_and_keeps_the_names(monkeypatch, tmp_path):
    archive = shutil.copy(locate("builtin:genia"), tmp_path / "mine.tar.gz")
    spec = describe_pipeline("builtin:genia", then=archive, cuda_device=-1)
    files = {name: ModelFiles.read(name, trust=False) for name in spec.model_names}
    archive.unlink()
    monkeypatch.setattr(prediction, "import_ray", lambda: SimpleNamespace(get=lambda x: x))
    monkeypatch.setenv("RAYON_NUM_THREADS", "1")
    actor = prediction.Predict(pickle.loads(pickle.dumps(spec)), files, 1)
    [row] = actor(pa.table({"text": ["IL-2 rose."]}), with_json=True).to_pylist()
    sources = [entity["source"] for entity in json.loads(row["json"])["entities"]]
    assert sources == ["builtin:genia", str(archive)]
