import gzip
import json
import logging
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nested_structs import InputError
from nested_structs.pipeline import resuming
from nested_structs.pipeline.output import Writer
from tests.pipeline import fakes

RECORDS = [{"text": text} for text in "abcdefghij"]
JOB = {"the model": "one", "--keep-going": True}


@pytest.fixture(autouse=True)
def _all_messages(caplog):
    caplog.set_level(logging.INFO, "nested_structs")


def run(folder, records=RECORDS, *, stop=None, workers=1, name="out", job=JOB, resume=True):
    """Gives the output's bytes; or is interrupted after it has read `stop` records."""

    def outcomes():
        for number, outcome in enumerate(fakes.read(folder, records)):
            if number == stop:
                raise KeyboardInterrupt
            yield outcome

    path = Path(folder, name)
    with fakes.pipeline(workers) as pipeline:
        try:
            made = Writer(str(Path(folder, "in.jsonl")), str(path), job["--keep-going"], resume)
            made.write(pipeline, outcomes(), lambda: job)
        except KeyboardInterrupt:
            return None
    return path.read_bytes()


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir())


stops = st.tuples(
    st.integers(0, 24),
    st.integers(1, 2),
    st.integers(0, 30),
    st.integers(0, 300),
    st.sampled_from([b"", b'{"torn', b"\0\xff\n", b"7\n"]),
)


@settings(max_examples=30)
@given(fakes.records, st.lists(stops, max_size=3), st.integers(1, 3), st.sampled_from(["", ".gz"]))
def test_stopped_and_torn_anywhere_it_ends_as_an_unbroken_run(records, stops, workers, suffix):
    with tempfile.TemporaryDirectory() as folder:
        whole, name = run(folder, records, name=f"whole{suffix}", resume=False), f"out{suffix}"
        for stop, earlier_workers, victim, lost, litter in stops:
            run(folder, records, stop=stop, workers=earlier_workers, name=name)
            if files := sorted(Path(folder).glob(f".{name}.resume/run-*/*")):
                file = files[victim % len(files)]
                data = file.read_bytes()
                file.write_bytes(data[: max(0, len(data) - lost)] + litter)
        assert run(folder, records, workers=workers, name=name) == whole
        assert (gzip.decompress(whole) if suffix else whole).count(b"\n") == len(records)
        assert names(folder) == ["in.jsonl", name, f"whole{suffix}"]


def test_finished_records_are_neither_annotated_nor_tokenised_again(tmp_path, monkeypatch, caplog):
    run(tmp_path, stop=8)
    assert "6 finished records are kept" in caplog.text
    cut = []
    monkeypatch.setattr(
        "nested_structs.structures.document.tokenize", lambda t: cut.append(t) or []
    )
    assert run(tmp_path).count(b"\n") == 10
    assert cut == list("ghij")


def test_the_stored_format_of_version_2(tmp_path):
    (folder := tmp_path / ".out.resume/run-a").mkdir(parents=True)
    (folder / "job.json").write_text(json.dumps({"format_version": 2, "job": JOB}))
    (folder / "000000000000-000000000009-0-792a3107.part").write_text("saved\n")
    (folder / "000000000009-000000000010-0-792a3107.part").write_text("torn")
    assert run(tmp_path) == b'saved\n{"text": "j", "chunk": ["j"]}\n'


@pytest.mark.parametrize("version", [1, 3])
def test_the_work_of_another_version_is_left_alone(tmp_path, fixtures, caplog, version):
    folder = tmp_path / ".out.resume"
    if version == 1:  # What a killed `predict` of version 0.1.0 left.
        shutil.copytree(fixtures / "resume/format_1", folder)
    else:
        (folder / "run-a").mkdir(parents=True)
        (folder / "run-a/job.json").write_text('{"format_version": 3}')

    def read_work():
        paths = (path for path in folder.rglob("*") if path.name != "lock")
        return {path: path.is_file() and path.read_bytes() for path in paths}

    before = read_work()
    with pytest.raises(InputError, match="another version of nested_structs saved"):
        run(tmp_path)
    assert read_work() == before
    assert run(tmp_path, resume=False).count(b"\n") == len(RECORDS)
    assert "leaves that work alone" in caplog.text
    assert read_work() == before


@pytest.mark.parametrize("stops", [(5, 8), (8, 5), (5, 8, 5)])
def test_of_several_stopped_runs_the_furthest_is_resumed(tmp_path, caplog, monkeypatch, stops):
    monkeypatch.setattr(resuming, "_WORTH_KEEPING_SECONDS", 0)
    for stop in stops:
        run(tmp_path, stop=stop, resume=False)
    assert run(tmp_path) == run(tmp_path, name="whole")
    assert "Resuming after 6 " in caplog.text
    assert names(tmp_path) == ["in.jsonl", "out", "whole"]


def test_the_further_work_of_another_job_is_passed_over(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(resuming, "_WORTH_KEEPING_SECONDS", 0)
    run(tmp_path, RECORDS[::-1], stop=8, job=JOB | {"the model": "two"})
    run(tmp_path, stop=5, resume=False)
    assert run(tmp_path) == run(tmp_path, name="whole")
    assert "Resuming after 3 " in caplog.text


def test_another_job_is_refused_by_name_and_the_work_stays(tmp_path, caplog):
    run(tmp_path, stop=8)
    with pytest.raises(InputError) as refusal:
        run(tmp_path, job=JOB | {"the model": "two", "--new": 3})
    assert 'the model was "one", and is "two"\n  --new was null, and is 3' in str(refusal.value)
    run(tmp_path)
    assert "Resuming after 6 " in caplog.text


def test_keep_going_may_be_added_after_a_bad_record_but_not_taken_away(tmp_path, caplog):
    records, strict = [*RECORDS[:4], {"text": "bad"}, *RECORDS], JOB | {"--keep-going": False}
    with pytest.raises(InputError, match="line 5"):
        run(tmp_path, records, job=strict)
    run(tmp_path, records, stop=10)
    assert "Resuming after 3 " in caplog.text
    with pytest.raises(InputError, match="--keep-going was true"):
        run(tmp_path, records, job=strict)
    assert run(tmp_path, records) == run(tmp_path, records, name="whole")
    assert caplog.text.count("1 bad record(s)") == 2


def test_a_short_run_without_resume_leaves_the_old_output_and_advice(tmp_path, caplog):
    (tmp_path / "out").write_text("good")
    run(tmp_path, stop=8, resume=False)
    assert (names(tmp_path), (tmp_path / "out").read_text()) == (["in.jsonl", "out"], "good")
    assert "give it --resume" in caplog.text


def test_a_long_run_without_resume_keeps_its_work_all_the_same(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(resuming, "_WORTH_KEEPING_SECONDS", 0)
    run(tmp_path, stop=8, resume=False)
    assert "Run this again with --resume" in caplog.text
    assert run(tmp_path) == run(tmp_path, name="whole")
    assert "Resuming after 6 " in caplog.text


def test_starting_again_spares_the_saved_work_until_it_has_succeeded(tmp_path, caplog):
    run(tmp_path, stop=8)
    run(tmp_path, RECORDS[::-1], stop=5, resume=False)
    assert "stop this run and add --resume" in caplog.text
    first, _ = sorted(tmp_path.glob(".out.resume/run-*/*.part"))
    assert first.read_text().startswith('{"text": "a"')
    assert run(tmp_path, RECORDS[::-1], resume=False).startswith(b'{"text": "j"')
    assert names(tmp_path) == ["in.jsonl", "out"]


def test_a_finished_file_is_not_made_again_unless_it_or_the_job_has_changed(tmp_path):
    whole = run(tmp_path)
    try:
        os.setxattr(tmp_path / "in.jsonl", "user.test", b"")
    except (AttributeError, OSError):
        pytest.skip("there are no extended attributes here")
    assert run(tmp_path, stop=0) == whole
    assert run(tmp_path, stop=0, job=JOB | {"the model": "two"}) is None
    os.truncate(tmp_path / "out", 20)
    assert run(tmp_path) == whole


@pytest.mark.parametrize("resume", [True, False])
def test_a_second_run_on_one_output_is_refused(tmp_path, resume):
    with resuming.save_run(str(tmp_path / "out"), JOB, True):
        with pytest.raises(InputError, match="another run is writing it"):
            run(tmp_path, resume=resume)
        assert list(tmp_path.glob(".out.resume/run-*/job.json"))


def test_an_output_keeps_its_link_and_its_mode_and_an_empty_one_is_gzip(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "out.gz").symlink_to("real")
    assert run(tmp_path, [], name="out.gz").startswith(b"\x1f\x8b")
    assert (tmp_path / "out.gz").is_symlink()
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("source", "path", "cause"),
    [("-", "out", "standard input"), ("in", None, "--output-file"), ("in", os.devnull, "device")],
)
def test_resume_needs_files(source, path, cause):
    with pytest.raises(InputError, match=cause):
        Writer(source, path, resume=True)
