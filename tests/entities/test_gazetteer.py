import json

import pytest
import torch
from allennlp.common.checks import ConfigurationError

from nested_structs.entities.gazetteer import Gazetteer, hash_word

NAMES = {"acute renal failure": "disease", "renal failure": "disease", "aspirin": "drug"}


@pytest.fixture
def names(tmp_path):
    path = tmp_path / "names.jsonl"
    with path.open("w") as file:
        for name, kind in NAMES.items():
            entity = {"start_char": 0, "end_char": len(name), "type": kind}
            print(json.dumps({"text": name, "entities": [entity]}), file=file)
    return str(path)


def test_a_word_knows_its_place_in_each_listed_name_with_no_file_at_hand(names):
    loaded = Gazetteer(4, 20)
    loaded.load_state_dict(Gazetteer(4, 20, names).state_dict())
    words = ["Aspirin", "in", "acute", "renal", "failures", "renal"]
    [features] = loaded.features(torch.tensor([[*map(hash_word, words), 0]]))
    places = ("whole", "first", "inside", "last", "known")
    found = [
        {(places[place], ("disease", "drug")[kind]) for place, kind in word.nonzero().tolist()}
        for word in features
    ]
    assert found == [
        {("whole", "drug")},
        set(),
        {("first", "disease"), ("known", "disease")},
        {("first", "disease"), ("inside", "disease"), ("known", "disease")},
        {("last", "disease"), ("known", "disease")},
        {("known", "disease")},
        set(),
    ]


def test_too_little_room_is_refused_with_the_size_needed(names):
    with pytest.raises(ConfigurationError, match="`size` 6"):
        Gazetteer(4, 5, names)
