"""`--overrides` that reach a Jsonnet config's hidden fields, such as `learning_rate::`."""

import json
import logging
import os
from typing import Any

from allennlp.common import params
from allennlp.common.file_utils import cached_path

from nested_structs.archives.layout import Config

logger = logging.getLogger(__name__)


def read_config(path: str, overrides: str = "") -> Config:
    """Evaluates a config. Hidden fields are overridden first, so what follows from them changes."""
    changes = params.parse_overrides(overrides)
    if not changes:
        return params.Params.from_file(path).as_dict(quiet=True)
    source = f"(import {json.dumps(os.fspath(cached_path(path)))})"
    hidden = _evaluate(
        f"local c = {source}; std.setDiff(std.objectFieldsAll(c), std.objectFields(c))"
    )
    for key in [key for key in changes if key.partition(".")[0] in hidden]:
        changed = f"{source} + {_make_patch(key, changes.pop(key))}"
        if _is_ignored(key.partition(".")[0], source, changed):
            logger.warning("--overrides sets `%s`, which this config makes no use of.", key)
        source = changed
    return params.Params(params.with_overrides(_evaluate(source), changes)).as_dict(quiet=True)


def _make_patch(key: str, value: Any) -> str:
    """Returns a Jsonnet object that sets one dotted key. A field that was hidden stays so."""
    name, _, rest = key.partition(".")
    field = f"+: {_make_patch(rest, value)}" if rest else f": {json.dumps(value)}"
    return f"{{{json.dumps(name)}{field}}}"


def _is_ignored(field: str, before: str, after: str) -> bool:
    """Returns whether a hidden field has a new value that leaves the config as it was."""
    name = json.dumps(field)
    try:
        return _evaluate(f"local a = {before}, b = {after}; a[{name}] != b[{name}] && a == b")
    except RuntimeError:  # The config is incomplete without the overrides.
        return False


def _evaluate(source: str) -> Any:
    return json.loads(params.evaluate_snippet("", source, ext_vars=params._environment_variables()))
