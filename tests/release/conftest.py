"""What users stored with a release must open. fixtures/release/README.md says what is kept."""

import json
import os

import pytest

from nested_structs.cli.main import main


def differences(then, now, path=""):
    """Where `now` does not hold all of `then`. It may have more keys."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            if key in now:
                yield from differences(value, now[key], f"{path}/{key}")
            else:
                yield f"{path}/{key} is gone"
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for index, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(*pair, f"{path}/{index}")
    elif now != (pytest.approx(then, rel=2e-3, abs=2e-4) if isinstance(then, float) else then):
        yield f"{path} was {then!r}, and is {now!r}"


@pytest.fixture
def as_released(fixtures):
    """Asserts that a JSON value holds all that it held in the release."""

    def check(name, value, release="601910f"):
        path = fixtures / f"release/{release}/outputs/{name}.json"
        if os.environ.get("NESTED_STRUCTS_RECORD") and not path.exists():
            rounded = json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 5))
            lines = [json.dumps({k: v}, ensure_ascii=False)[1:-1] for k, v in rounded.items()]
            path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
        released = json.loads(path.read_text(encoding="utf-8"))
        if lost := list(differences(released, json.loads(json.dumps(value)))):
            pytest.fail("\n".join([f"Against {path.name}:", *lost]))

    return check


@pytest.fixture
def nested_structs_command(capsys):
    """Runs `nested-structs ARGUMENTS`, and gives its standard output."""

    def run(*arguments):
        try:
            status = main([str(each) for each in arguments])
        except SystemExit as exit:
            status = exit.code
        output = capsys.readouterr()
        assert status == 0, output.err
        return output.out

    return run
