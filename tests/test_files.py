import gzip
import io
import os
import stat
import tracemalloc

import pytest

from nested_structs import files
from nested_structs.errors import InputError
from nested_structs.files import atomic_folder, atomic_write, read_lines, read_text

LINES = ["IL-2 α", "", "राम\u2028x"]
TEXT = "\n".join(LINES)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "text", [TEXT, TEXT + "\n", *(TEXT.replace("\n", e) for e in ("\r\n", "\r"))]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_lines_are_the_same_however_they_were_saved(tmp_path, encoding, text, pack):
    path = tmp_path / "file"
    path.write_bytes(pack(text.encode(encoding)))
    assert list(read_lines(path)) == LINES
    assert read_text(path) == text


def test_lines_may_straddle_chunks(tmp_path):
    lines = ["a" * (files.CHUNK - 1), "b" * 3 * files.CHUNK, "c"]
    (tmp_path / "file").write_bytes("\r\n".join(lines).encode())
    assert list(read_lines(tmp_path / "file")) == lines


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"one\ncaf\xe9\n", "line 2: byte 0xe9 is not UTF-8"),
        (gzip.compress(b"text\n" * 100, mtime=0)[:-12], "truncated"),
        ("text".encode("utf-16")[:-1], "UTF-16"),
    ],
)
def test_damage_is_named(tmp_path, content, message):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match=message):
        list(read_lines(tmp_path / "file"))


def test_a_long_record_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_RECORD_CHARACTERS", 2 * files.CHUNK)
    (tmp_path / "file").write_text("a\n" + "b" * (2 * files.CHUNK + 1))
    with pytest.raises(InputError, match=r"line 2: .* limit of 131,072 characters"):
        list(read_lines(tmp_path / "file"))


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "out"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as stream:
        stream.write("new")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_writing_makes_folders_and_compresses(tmp_path):
    with atomic_write(tmp_path / "new" / "out.gz") as stream:
        stream.write("α\n")
    assert gzip.decompress((tmp_path / "new" / "out.gz").read_bytes()) == "α\n".encode()


def test_writing_keeps_links_and_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    with atomic_write(link, binary=True) as stream:
        stream.write(b"new")
    assert link.is_symlink()
    assert (real.read_bytes(), stat.S_IMODE(real.stat().st_mode)) == (b"new", 0o600)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    with atomic_write(tmp_path / "pipe") as stream:
        stream.write("new")
    assert os.read(reader, 10) == b"new"
    os.close(reader)


def test_a_folder_is_whole_or_absent_and_never_mixed_with_older_files(tmp_path):
    with pytest.raises(KeyboardInterrupt), atomic_folder(tmp_path / "out") as folder:
        (folder / "a").touch()
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())
    (tmp_path / "out").mkdir()
    with atomic_folder(tmp_path / "out") as folder:
        (folder / "b").touch()
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["b"]
    with pytest.raises(InputError, match="new or empty folder"), atomic_folder(tmp_path / "out"):
        pass


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    for name in ("in/a.ann", "in/a.txt", "other"):
        (tmp_path / name).write_text("text")
    (tmp_path / "soft").symlink_to("in/a.txt")
    (tmp_path / "hard").hardlink_to("in/a.txt")
    with (tmp_path / "in/a.txt").open() as stream:
        monkeypatch.setattr("sys.stdin", stream)
        yield


@pytest.mark.usefixtures("corpus")
@pytest.mark.parametrize("source", ["in/a.txt", "in/a.ann", "soft", "in", "*/*.txt", "i*", "-"])
def test_an_output_may_not_be_an_input(source):
    for output in ("in/a.txt", "in/../in/a.txt", "soft", "hard"):
        with pytest.raises(InputError, match="is also an input"):
            files.check_output(output, None, "absent", source)
    for output in ("other", "new", "in/new", os.devnull, None):
        files.check_output(output, source)


def test_a_pipe_is_read_as_it_arrives(monkeypatch):
    monkeypatch.setattr(files, "_PAUSE_SECONDS", 0.01)
    reader, writer = os.pipe()
    with os.fdopen(reader) as stream, os.fdopen(writer, "wb", 0) as pipe:
        monkeypatch.setattr("sys.stdin", stream)
        pipe.write(b"one\n")
        with files.open_text("-") as file:
            assert file.peek(files.CHUNK) == b"one\n"
            lines = file.lines()
            assert next(lines)[0] == "one"
            pipe.write(b"two\n")
            assert next(lines)[0] == "two"


def test_one_end_of_input_is_enough_at_a_terminal(monkeypatch):
    keyboard, terminal = os.openpty()
    with os.fdopen(terminal) as stream, os.fdopen(keyboard, "wb", 0) as keys:
        monkeypatch.setattr("sys.stdin", stream)
        keys.write(b"one\n\x04not read\n\x04\x04\x04")
        with files.open_text("-") as file:
            assert file.peek(files.CHUNK) == b"one\n"
            assert file.text() == "one\n"


def test_reading_what_was_peeked_at_copies_none_of_the_rest():
    file = files.InputFile(io.BytesIO(b"a" * 5_000_000), "name")
    file.peek(5_000_000)
    tracemalloc.start()
    assert file.read(10) == b"a" * 10
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100_000


def test_a_path_that_exists_is_no_glob(tmp_path):
    for name in ("exp [v2]/a[1].txt", "exp [v2]/a1.txt", "exp v/b.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    folder = tmp_path / "exp [v2]"
    both = [folder / "a1.txt", folder / "a[1].txt"]
    assert files.find_files(folder / "a[1].txt") is None
    assert files.find_files(folder) == files.find_files(folder / "*.txt") == both
    assert files.find_files(tmp_path / "exp [uv]/*.txt") == [tmp_path / "exp v/b.txt"]


def test_a_linked_folder_is_read_but_no_loop(tmp_path):
    for name in ("in", "elsewhere"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a").touch()
    (tmp_path / "in/link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/up").symlink_to(tmp_path)
    assert files.find_files(tmp_path / "in") == [tmp_path / "in/a", tmp_path / "in/link/a"]
