"""A model's card: what it finds, how well, how to use it, and its config."""

import json
import re
from collections.abc import Mapping
from typing import Any

from allennlp.models import Model

from nested_structs.archives.layout import Config
from nested_structs.structures.arcs import COMPOUND_ROOT, NO_RELATION
from nested_structs.structures.compounds import parse_link

Scores = Mapping[str, Mapping[str, Any]]
"""The metrics on each set of data, by its title."""

_START = "<!-- `allennlp push-to-hf` rewrites what follows. Put your own text above or below. -->"
_END = "<!-- End of what `allennlp push-to-hf` rewrites. -->"
_OUR_PART = re.compile(f"^{re.escape(_START)}.*^{re.escape(_END)}", re.DOTALL | re.MULTILINE)
_FRONT_MATTER = "---\nlibrary_name: allennlp\ntags:\n- allennlp\n{}---"
_OUR_TAGS = "- nested-structs\npipeline_tag: token-classification\n"
# By the model's predictor: what it does, and a text for it.
_TASKS = {
    "nested_entities": ("finds nested named entities", "Your text."),
    "nested_compounds": ("parses nested Sanskrit compounds", "rāja-puruṣaḥ gacchati"),
    "nested_morphology": ("gives Sanskrit words their lemmas and morphology", "rāmaḥ gacchati"),
    "nested_sandhi": ("undoes sandhi in Sanskrit text", "rājapuruṣo gacchati"),
}


def write_card(
    repo: str, old: str, *, model: Model, config: Config, scores: Scores, needs_trust: bool
) -> str:
    """Returns a model's card, which keeps whatever the owner wrote in the `old` one."""
    task = _TASKS.get(str(model.default_predictor))
    parts = [_START, f"# {_escape_markdown(repo)}"]
    if task:
        parts.append(f"This model {task[0]}. It needs nested_structs, a plugin for AllenNLP.")
    parts += ["## Usage", *_format_usage(f"hf://{repo}", task and task[1], needs_trust)]
    if types := types_of(model):
        parts += ["## Types", ", ".join(map(_escape_markdown, types))]
    parts += ["## Scores", _format_scores(scores) if scores else "None were given."]
    parts += [
        "## Config",
        f"```json\n{json.dumps(config, indent=2, ensure_ascii=False)}\n```",
        _END,
    ]
    ours = "\n\n".join(parts)
    if _OUR_PART.search(old):
        return _OUR_PART.sub(lambda _: ours, old)
    return f"{old.strip() or _FRONT_MATTER.format(_OUR_TAGS if task else '')}\n\n{ours}\n"


def _format_usage(address: str, example: str | None, needs_trust: bool) -> list[str]:
    flag, argument = (" --trust-archive", ", trust=True") if needs_trust else ("", "")
    if not example:
        return [f"```sh\nallennlp predict {address} input.jsonl{flag}\n```"]
    program = (
        f'import nested_structs\n\nmodel = nested_structs.load("{address}"{argument})\n'
        f'print(model("{example}").to_json())'
    )
    return [f"```sh\nallennlp predict {address} text.txt{flag}\n```", f"```python\n{program}\n```"]


def types_of(model: Model) -> list[str]:
    """Returns the types that a model can give a span."""

    def list_labels(namespace: str) -> list[str]:
        is_known = namespace in model.vocab.get_namespaces()
        return list(model.vocab.get_token_to_index_vocabulary(namespace)) if is_known else []

    entities = {name for types in getattr(model, "type_sets", ()) for name in types}
    links = set(list_labels("link_labels")) - {COMPOUND_ROOT, NO_RELATION}
    return sorted({*entities, *(parse_link(link).type for link in links), *list_labels("labels")})


def _format_scores(scores: Scores) -> str:
    def format_cell(value: Any) -> str:
        return f"{value:.4f}" if isinstance(value, float) else _escape_markdown(str(value))

    names = dict.fromkeys(name for metrics in scores.values() for name in metrics)
    rows = [
        ["Metric", *map(_escape_markdown, scores)],
        ["---", *["---:"] * len(scores)],
    ]
    for name in names:
        values = (metrics.get(name, "") for metrics in scores.values())
        rows.append([_escape_markdown(name), *map(format_cell, values)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _escape_markdown(text: str) -> str:
    """Returns Markdown that shows a text as it is."""
    return re.sub(r"[\\`*\[\]<>|&~#$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
