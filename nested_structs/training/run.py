"""AllenNLP's `train_model`, in a folder that it has to itself."""

import logging
import multiprocessing
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from allennlp.commands import train
from allennlp.common import Params

from nested_structs.archives.layout import RUN_ARCHIVE
from nested_structs.archives.ownership import uses_our_parts
from nested_structs.cli.allennlp import console
from nested_structs.console import Terminated
from nested_structs.training.run_folder import claimed, keep_earlier_parts

logger = logging.getLogger(__name__)


def train_in_folder(
    params: Params,
    serialization_dir: str | os.PathLike[str],
    recover: bool = False,
    force: bool = False,
    *args: Any,
    config_file: str | None = None,
    **kwargs: Any,
) -> Any:
    """Takes `train_model`'s arguments. An experiment of ours also gets the brief console."""
    run = Path(serialization_dir)
    with (
        claimed(run, recover, force, inputs=[config_file, params.params]),
        _reported(run) if uses_our_parts(params.params) else nullcontext(),
        _workers_waited_for(),
    ):
        if recover:
            params.params = keep_earlier_parts(params.params, run)
        return train.train_model.__wrapped__(params, str(run), recover, False, *args, **kwargs)


@contextmanager
def _reported(run: Path) -> Iterator[None]:
    with console.brief():
        logger.info("Training in %s, which gets the full log.", run)
        try:
            yield
        except Exception:
            train.logger.info("Stopped by this error:", exc_info=True)
            raise
        if (run / RUN_ARCHIVE).exists():
            logger.info("The model is %s", run / RUN_ARCHIVE)


@contextmanager
def _workers_waited_for() -> Iterator[None]:
    """The folder is not free while workers write to it. Ctrl-C reaches them, SIGTERM may not."""
    others = set(multiprocessing.active_children())
    try:
        yield
    except KeyboardInterrupt as stop:
        workers = {each for each in multiprocessing.active_children() if not each.daemon} - others
        for worker in workers if isinstance(stop, Terminated) else ():
            worker.terminate()
        for worker in workers:
            worker.join()
        raise
