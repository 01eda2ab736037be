import json

import pytest

from nested_structs.cli.main import main


@pytest.mark.parametrize("output", [[], ["-o", "-"]], ids=["terminal", "page"])
def test_an_absent_type_gets_a_warning_that_names_the_others(tmp_path, capsys, output):
    path = tmp_path / "in.jsonl"
    path.write_text(
        json.dumps({"tokens": ["a"], "entities": [{"start": 0, "end": 1, "type": "p"}]})
    )
    assert main(["view", str(path), "--type", "p", *output]) == 0
    assert capsys.readouterr().err == ""
    assert main(["view", str(path), "--type", "P", *output]) == 0
    assert "No span has the type P. The types are: p." in capsys.readouterr().err
