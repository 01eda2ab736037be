"""What both `allennlp train` and AllenNLP's `train_model` do with a config of ours."""

import logging
import multiprocessing
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from allennlp.commands import train
from allennlp.common import Params
from allennlp.models import Model

from nested_structs.archives import layout
from nested_structs.archives.ownership import uses_our_parts
from nested_structs.console import Terminated
from nested_structs.training.expansion.distillation import LABELLED, expand_distillation
from nested_structs.training.expansion.ensembling import EnsembleBuilder
from nested_structs.training.expansion.fine_tuning import expand_fine_tuning
from nested_structs.training.expansion.inputs import check_inputs, warn_of_needs
from nested_structs.training.run_folder import claim_folder

logger = logging.getLogger(__name__)


def train_in_folder(
    params: Params,
    serialization_dir: str | os.PathLike[str],
    recover: bool = False,
    force: bool = False,
    node_rank: int = 0,
    include_package: list[str] | None = None,
    dry_run: bool = False,
    file_friendly_logging: bool = False,
    return_model: bool | None = None,
    *,
    config_file: str | None = None,
) -> Model | None:
    """Expands and checks a config, and trains it in a folder that no other run may use meanwhile.

    # Parameters

    config_file : the file that `params` came from. Messages name it, and `force` never deletes it.

    The other parameters, and the result, are those of AllenNLP's `train_model`.
    """
    run, config = Path(serialization_dir), params.as_dict(quiet=True)
    if layout.model_type(config) == layout.ENSEMBLE:
        model = _build_ensemble(config, config_file, run, recover, force, dry_run)
        return None if return_model is False else model

    is_ours = uses_our_parts(config)
    if is_ours:
        config = expand_fine_tuning(config)
    check_inputs(config, config_file, is_distilled=recover and (run / LABELLED).exists())
    if is_ours:
        warn_of_needs(config)
    config = expand_distillation(config)
    with (
        claim_folder(run, recover, force, inputs=[config_file, config]),
        _report_outcome(run) if is_ours else nullcontext(),
        _wait_for_workers(),
    ):
        return train.train_model.__wrapped__(
            Params(_match_stored_trainer(config, run) if recover else config),
            str(run),
            recover=recover,
            node_rank=node_rank,
            include_package=include_package,
            dry_run=dry_run,
            file_friendly_logging=file_friendly_logging,
            return_model=return_model,
        )


def _build_ensemble(
    config: layout.Config,
    config_file: str | None,
    run: Path,
    recover: bool,
    force: bool,
    dry_run: bool,
) -> Model | None:
    check_inputs(config, config_file)
    with tempfile.TemporaryDirectory() as scratch:
        builder = EnsembleBuilder(config, config_file, Path(scratch))
        if dry_run:
            return None
        with claim_folder(run, recover, force, inputs=[config_file, config]):
            return builder.write(run, recover)


def _match_stored_trainer(config: layout.Config, run: Path) -> layout.Config:
    """Leaves our trainer unnamed if the run's config does: AllenNLP resumes only an equal one."""
    stored, trainer = layout.read_json(run / layout.CONFIG).get("trainer"), config.get("trainer")
    is_named = isinstance(trainer, dict) and trainer.get("type") == layout.TRAINER
    if is_named and isinstance(stored, dict) and "type" not in stored:
        return config | {"trainer": {k: v for k, v in config["trainer"].items() if k != "type"}}
    return config


@contextmanager
def _report_outcome(run: Path) -> Iterator[None]:
    """Tells where the run and its model are, and puts any error in the run's log."""
    logger.info("Training in %s, which gets the full log.", run)
    try:
        yield
    except Exception:
        train.logger.info("Stopped by this error:", exc_info=True)
        raise
    if (run / layout.RUN_ARCHIVE).exists():
        logger.info("The model is %s", run / layout.RUN_ARCHIVE)


@contextmanager
def _wait_for_workers() -> Iterator[None]:
    """Waits for the workers of an interrupted run, which still write to its folder."""
    others = set(multiprocessing.active_children())
    try:
        yield
    except KeyboardInterrupt as stop:
        workers = {child for child in multiprocessing.active_children() if not child.daemon}
        workers -= others
        if isinstance(stop, Terminated):  # Ctrl-C reaches them by itself, but SIGTERM may not.
            for worker in workers:
                worker.terminate()
        for worker in workers:
            worker.join()
        raise
