import pytest

from nested_structs import Pipeline
from nested_structs.structures.checking import get_checked, set_checked
from nested_structs.structures.records import from_record, to_record


class Nothing:
    def annotate(self, documents):
        return documents


def test_a_models_labels_are_never_called_checked():
    record = Pipeline(Nothing())({"text": "a", "entities": [], "checked": True}).to_json()
    assert record["checked"] is False


@pytest.mark.parametrize("own", ["in May", True, None])
def test_a_key_of_the_users_own_is_left_alone(own):
    document = from_record({"text": "a", "checked": own})
    assert get_checked(document) is None
    set_checked(document, False)
    record = Pipeline(Nothing())(to_record(document)).to_json()
    assert (record["checked"], get_checked(from_record(record))) == (own, False)
