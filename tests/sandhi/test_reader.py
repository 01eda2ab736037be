import json

import pytest
from allennlp.common.checks import ConfigurationError

from nested_structs.errors import InputError
from nested_structs.sandhi.reader import SandhiReader


def read(path):
    return [instance["lines"].line for instance in SandhiReader().read(path)]


@pytest.mark.parametrize(
    "content",
    [
        '{"text": "so \'pi devālayam", "segmented": "saḥ api deva-ālayam"}\n',
        "\ufeffid\tprinted\tsegmented\r\n7\tso 'pi devālayam\tsaḥ api deva-ālayam\r\n\r\n",
        "text\tsegmented\nSo ’pi  devālayam || 3 ||\tsaḥ api deva-ālayam || 3 ||",
        'printed,segmented\r\n"so \'pi devālayam",saḥ api deva-ālayam\r\n',
        '{"printed": "so \'pi devālayam", "segmented": "saḥ api deva-ālayam"}\n',
        '{"text": "सो ऽपि देवालयम् ।", "segmented": "सः अपि देव-आलयम् ।"}',
        '{"text": "so \'pi devAlayam", "segmented": "saH api deva-Alayam"}',
    ],
)
def test_every_spelling_of_a_file_gives_one_line(tmp_path, content):
    (tmp_path / "lines").write_bytes(content.encode())
    [line] = read(tmp_path / "lines")
    assert (line.text, line.segmented) == ("so api devAlayam", "saH api deva-Alayam")
    assert line.gold


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"text": "ca", "segmented": "ca"}\n{"text": "ca"}', 'line 2: needs "text" and "segm'),
        ('{"text": ', "line 1, column 10: not valid JSON"),
        ("rāmo gacchati", "not in a corpus format"),
        ("text\tsegmented\nrāmo\tgacchati\trāmaḥ gacchati", "line 2: the row has 3 cells for 2"),
        ('{"segmented": "ca"}', 'line 1: needs "text" and "segm'),
        ("text\tsegmented\nrāmo", 'line 2: the row needs "text" and "segm'),
        ('{"text": "12", "segmented": "12"}', "line 1: has no Sanskrit word"),
    ],
)
def test_a_bad_line_is_named(tmp_path, content, message):
    (tmp_path / "lines").write_text(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "lines")


def test_a_line_that_cannot_be_reached_is_scored_but_not_trained_on(tmp_path):
    (tmp_path / "lines").write_text("text\tsegmented\nme\tmama\nca\tca\n")
    assert [line.text for line in read(tmp_path / "lines")] == ["me", "ca"]
    assert [line.text for line in read({"printed": tmp_path / "lines"})] == ["ca"]


def test_training_prints_a_line_in_several_ways(tmp_path):
    record = {"text": "tasmād āhur devālayam", "segmented": "tasmāt āhuḥ deva-ālayam"}
    (tmp_path / "lines").write_text(f"{json.dumps(record)}\n" * 500)
    assert {line.text for line in read({"printed": tmp_path / "lines"})} == {
        "tasmAd Ahur devAlayam",
        "tasmAdAhurdevAlayam",
        "tasmAd Ahur deva-Alayam",
        "tasmAt AhuH devAlayam",
    }


def test_training_leaves_out_what_quotes_a_held_out_sentence(tmp_path, fixtures):
    (tmp_path / "test.txt").write_text("adya <rAjan-putraH>T6 api vanam gacCati sma\n")
    paths = {"printed": fixtures / "sandhi/train.jsonl"}
    kept = read(paths | {"held_out": [tmp_path / "test.txt"]})
    assert len(kept) == len(read(paths)) - 1
    assert not any("putroapivanaM" in line.text.replace(" ", "") for line in kept)
    with pytest.raises(ConfigurationError, match="held_out"):
        read(paths | {"heldout": []})
