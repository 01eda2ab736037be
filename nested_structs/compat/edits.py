"""Every change that the build makes to AllenNLP's source, and the code that makes them.

`setup.py` runs this file before anything is installed, so it imports only the standard library.
An editable install has to be repeated when it changes.
"""

import ast
from dataclasses import dataclass
from pathlib import Path

NOTICE = (
    "# Changed by nested_structs when its wheel was built.\n"
    "# nested_structs/compat/edits.py lists the changes.\n"
)
# Importing any part of AllenNLP imports all of it, and these with it. That is slow, and fails on
# libraries or names that only an unused feature needs.
DEFERRED_LIBRARIES = frozenset(
    {
        "cached_path",
        "ftfy",
        "h5py",
        "huggingface_hub",
        "lmdb",
        "nltk",
        "scipy",
        "sklearn",
        "spacy",
        "tensorboardX",
        "torchvision",
        "transformers",
        "word2number",
    }
)
_INDIRECTION = "nested_structs.compat.indirection"


@dataclass
class Replace:
    """Replaces `old`, which must occur `count` times, and imports the module that `new` needs."""

    old: str
    new: str
    count: int = 1
    needs: str = ""

    def apply(self, source: str) -> str:
        if (found := source.count(self.old)) != self.count:
            raise ValueError(f"expected `{self.old}` {self.count} times, but found {found}")
        source = source.replace(self.old, self.new)
        return _add_import(source, f"import {self.needs}") if self.needs else source


@dataclass
class Redirect:
    """Replaces `old` with `target`, a dotted name within nested_structs."""

    old: str
    target: str
    count: int = 1

    def apply(self, source: str) -> str:
        target = f"nested_structs.{self.target}"
        return Replace(self.old, target, self.count, needs=target.rpartition(".")[0]).apply(source)


@dataclass
class Wrap:
    """Sends the calls of a function or `Class.method` to `wrapper`, a name within nested_structs.

    The wrapper gets the stock function as its first argument. Of two wrappers of one function,
    the one that is listed first is called first.
    """

    function: str
    wrapper: str

    def apply(self, source: str) -> str:
        wrapper = f"nested_structs.{self.wrapper}"
        definition = _find_definition(source, self.function)
        decorator = " " * definition.col_offset + f"@wrapped_by({wrapper})"
        source = _insert_line(source, definition.lineno, decorator)
        source = _add_import(source, f"from {_INDIRECTION} import wrapped_by")
        return _add_import(source, f"import {wrapper.rpartition('.')[0]}")


Edit = Replace | Redirect | Wrap

_NEW_GRAD_SCALER = Replace("amp.GradScaler()", "torch.amp.GradScaler()")
# A run folder such as `exp [v2]` is not a pattern.
_GLOB_IN_RUN_FOLDER = "iglob(os.path.join(self._serialization_dir"
_GLOB_IN_ESCAPED_FOLDER = "iglob(os.path.join(glob.escape(self._serialization_dir)"

EDITS: dict[str, list[Edit]] = {
    "commands/__init__.py": [
        Wrap("parse_args", "plugin.add_our_subcommands"),
        Wrap("main", "plugin.run_command"),
    ],
    "commands/train.py": [
        Wrap("train_model", "plugin.train_model"),
        Wrap("_train_worker", "plugin.train_in_worker"),
    ],
    "common/cached_transformers.py": [
        Wrap("get", "compat.sandbox.guard_transformer"),
        Wrap("get", "compat.repairs.load_transformer"),
        Wrap("get_tokenizer", "compat.sandbox.guard_tokenizer"),
        Wrap("get_tokenizer", "compat.repairs.restore_tokenizer_methods"),
        Redirect("AutoConfig.from_pretrained", "compat.bare_berts.load_config", count=2),
        Redirect("AutoModel.from_pretrained", "compat.bare_berts.load_model", count=2),
        Redirect("transformers.AutoTokenizer.from_pretrained", "compat.bare_berts.load_tokenizer"),
    ],
    "common/file_utils.py": [
        Wrap("cached_path", "compat.sandbox.guard_file"),
        Wrap("cached_path", "compat.repairs.find_local_file"),
    ],
    "common/from_params.py": [
        Wrap("FromParams.from_params", "compat.repairs.explain_wrong_settings"),
    ],
    "common/logging.py": [Wrap("prepare_global_logging", "plugin.keep_console_brief")],
    "common/params.py": [Wrap("Params.to_file", "plugin.write_config_atomically")],
    "common/plugins.py": [
        Replace("sys.path.append(cwd)", "pass"),
        Replace(", import_module_and_submodules", ""),
        Redirect(
            "import_module_and_submodules", "compat.working_folder.import_recursively", count=2
        ),
        Wrap("discover_file_plugins", "compat.working_folder.discover_listed_plugins"),
    ],
    "common/registrable.py": [
        Wrap("Registrable.register", "plugin.yield_clashing_name"),
        Wrap("Registrable.list_available", "plugin.list_with_our_parts"),
        Wrap("Registrable.resolve_class_name", "compat.sandbox.guard_class"),
        Wrap("Registrable.resolve_class_name", "plugin.resolve_with_our_parts"),
        Redirect("importlib.import_module", "compat.working_folder.import_named_module"),
    ],
    "common/util.py": [
        # `torch.device(0)` fails without a GPU, before AllenNLP can say that there is none.
        Replace("torch.device(device)", 'torch.device("cuda", device)'),
        Replace("reset_max_memory_allocated", "reset_peak_memory_stats"),
        Wrap("get_spacy_model", "compat.sandbox.guard_spacy_pipeline"),
        Wrap("import_module_and_submodules", "compat.working_folder.import_included_package"),
    ],
    "data/token_indexers/pretrained_transformer_indexer.py": [
        Wrap("PretrainedTransformerIndexer._postprocess_output", "compat.repairs.pad_empty_text"),
    ],
    "data/tokenizers/pretrained_transformer_tokenizer.py": [
        Wrap(
            "PretrainedTransformerTokenizer._intra_word_tokenize",
            "compat.repairs.tokenize_each_word_once",
        ),
    ],
    "data/vocabulary.py": [
        Wrap("Vocabulary.save_to_files", "plugin.write_vocabulary_atomically"),
        # Atomic writes need no lock, and a read-only folder would refuse one.
        Replace(", read_only_ok=True", ""),
        Replace("with FileLock(", "with contextlib.nullcontext(", count=2, needs="contextlib"),
    ],
    "models/archival.py": [
        Wrap("archive_model", "plugin.archive_model"),
        Wrap("load_archive", "plugin.load_archive"),
    ],
    "modules/token_embedders/pretrained_transformer_embedder.py": [
        Wrap("PretrainedTransformerEmbedder.__init__", "compat.repairs.enable_checkpointing"),
        Wrap("PretrainedTransformerEmbedder.forward", "compat.host_copies.drop_zero_type_ids"),
    ],
    "nn/parallel/ddp_accelerator.py": [_NEW_GRAD_SCALER],
    "nn/util.py": [
        Wrap("batched_span_select", "compat.host_copies.select_spans"),
        Wrap("get_range_vector", "compat.repairs.make_range"),
        Wrap("move_to_device", "compat.host_copies.move_batch"),
        Wrap("read_state_dict", "plugin.read_safetensors_too"),
    ],
    "training/callbacks/wandb.py": [
        # wandb has dropped `generate_id` and `anonymous`, and needs no key offline.
        Replace("self.wandb.util.generate_id()", "secrets.token_hex(4)", needs="secrets"),
        Replace('anonymous="allow",', ""),
        Replace("not in os.environ", 'not in os.environ and os.getenv("WANDB_MODE") != "offline"'),
    ],
    "training/checkpointer.py": [
        # By default, torch refuses the objects that some schedulers and callbacks keep.
        Replace("map_location=", "weights_only=False, map_location=", count=2),
        Replace(_GLOB_IN_RUN_FOLDER, _GLOB_IN_ESCAPED_FOLDER, count=2),
    ],
    "training/gradient_descent_trainer.py": [
        _NEW_GRAD_SCALER,
        Replace(_GLOB_IN_RUN_FOLDER, _GLOB_IN_ESCAPED_FOLDER),
        Replace("amp.autocast(", 'torch.autocast("cuda", enabled=', count=2),
        Wrap("GradientDescentTrainer.from_partial_objects", "plugin.choose_trainer"),
    ],
    "training/learning_rate_schedulers/pytorch_lr_schedulers.py": [
        Replace("verbose=verbose,", ""),  # torch has dropped it.
    ],
    "training/metrics/attachment_scores.py": [
        # Sum before pooling: workers' batches differ in shape, which aborts `all_reduce`.
        Replace("_indices).sum()", "_indices.sum())", count=2),
        Replace("_match).sum()", "_match.sum())", count=2),
    ],
    "training/moving_average.py": [
        Wrap("MovingAverage.load_state_dict", "compat.repairs.restore_averages"),
    ],
    "training/optimizers.py": [
        Redirect("transformers.AdamW", "compat.adamw.AdamW"),
        Redirect("transformers.Adafactor", "compat.adafactor.Adafactor"),
    ],
    "training/util.py": [
        Wrap("create_serialization_dir", "plugin.create_run_folder"),
        # A config that has gained a key since the run began is a mismatch, and no `KeyError`.
        Replace("{flat_loaded[key]}", "{flat_loaded.get(key)}"),
    ],
}


def repair_package(package: Path) -> None:
    """Repairs an unpacked `allennlp` or `allennlp_models` in place, and marks each changed file."""
    edits = EDITS if package.name == "allennlp" else {}
    for path in sorted({*package.rglob("*.py"), *(package / name for name in edits)}):
        original = source = path.read_text(encoding="utf-8")
        for edit in edits.get(path.relative_to(package).as_posix(), []):
            source = edit.apply(source)
        source = defer_imports(source)
        if source != original:
            path.write_text(NOTICE + source, encoding="utf-8")


def defer_imports(source: str) -> str:
    """Rewrites each import of a deferred library, outside functions and classes, as `Deferred`."""
    if not any(library in source for library in DEFERRED_LIBRARIES):
        return source
    original_lines = source.split("\n")
    lines = list(original_lines)
    for node in reversed(_find_imports(ast.parse(source))):
        statements = [_rewrite_import(node, alias) for alias in node.names]
        if any("Deferred(" in statement for statement in statements):
            indent = " " * node.col_offset
            lines[node.lineno - 1 : node.end_lineno] = [indent + line for line in statements]
    if lines == original_lines:
        return source
    return _add_import("\n".join(lines), f"from {_INDIRECTION} import Deferred")


def _rewrite_import(node: ast.Import | ast.ImportFrom, alias: ast.alias) -> str:
    """Gives the statement that binds one name of an import."""
    if isinstance(node, ast.ImportFrom):
        target = f"{'.' * node.level}{node.module or ''}.{alias.name}"
        name = alias.asname or alias.name
        statement = ast.unparse(ast.ImportFrom(node.module, [alias], node.level))
    else:
        target = alias.name if alias.asname else alias.name.partition(".")[0]
        name = alias.asname or target
        statement = ast.unparse(ast.Import([alias]))
    if target.partition(".")[0] in DEFERRED_LIBRARIES:
        return f'{name} = Deferred("{target}")'
    return statement


def _find_imports(node: ast.AST) -> list[ast.Import | ast.ImportFrom]:
    """Lists, in order, the imports outside functions and classes."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        return [node]
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return []
    return [found for child in ast.iter_child_nodes(node) for found in _find_imports(child)]


def _find_definition(source: str, dotted_name: str) -> ast.FunctionDef | ast.ClassDef:
    body = ast.parse(source).body
    for name in dotted_name.split("."):
        definitions = [node for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
        definition = {node.name: node for node in definitions}[name]
        body = definition.body
    return definition


def _add_import(source: str, statement: str) -> str:
    """Puts an import after the docstring and `__future__`, unless it is there."""
    if statement in source.split("\n"):
        return source
    header_end = 0
    for node in ast.parse(source).body:
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        is_future = isinstance(node, ast.ImportFrom) and node.module == "__future__"
        if not (is_docstring or is_future):
            break
        header_end = node.end_lineno or node.lineno
    return _insert_line(source, header_end + 1, statement)


def _insert_line(source: str, line_number: int, line: str) -> str:
    lines = source.split("\n")
    lines.insert(line_number - 1, line)
    return "\n".join(lines)
