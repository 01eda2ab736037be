"""Fetches from the Hugging Face Hub, and uploads to it. A repository holds an archive, unpacked."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatch
from http import HTTPStatus
from pathlib import Path

import huggingface_hub
from huggingface_hub import utils

from nested_structs.archives import layout, safety
from nested_structs.errors import InputError, Location

logger = logging.getLogger(__name__)

CARD = "README.md"
_TRY_LATER = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
_LOGS = "log/*"  # AllenNLP's own command uploaded them.
# What an earlier model may have left, that would be taken for a part of the next.
_MEMBERS = (
    *layout.FORMAT_VERSIONS,
    layout.RUN_ARCHIVE,
    f"{layout.VOCABULARY}/*",
    "transformers/*",
)


def download(repo: str, revision: str | None, trusted: bool) -> Path:
    """Returns the repository's folder in the hub's cache, which serves too if the hub is down."""
    with _explain_failures(), _hide_bars_off_terminal():
        try:
            return _fetch_snapshot(repo, revision, trusted)
        except Exception as error:
            if not _is_outage(error):
                raise
            state = f"answers {_get_status(error)}" if _get_status(error) else "is out of reach"
        try:
            folder = huggingface_hub.snapshot_download(
                repo, revision=revision, ignore_patterns=_LOGS, local_files_only=True
            )
        except OSError:
            raise InputError(f"the hub {state}, and its cache lacks this model") from None
    logger.info("The hub %s, so %s comes from its cache.", state, repo)
    return Path(str(folder))


def _fetch_snapshot(repo: str, revision: str | None, trusted: bool) -> Path:
    api = huggingface_hub.HfApi()
    info = api.model_info(repo, revision=revision, files_metadata=True, timeout=10)
    files = [file for file in info.siblings or () if not fnmatch(file.rfilename, _LOGS)]
    _check_is_model([file.rfilename for file in files])
    if not trusted:
        safety.check_size(sum(file.size or 0 for file in files), len(files))
    return Path(str(api.snapshot_download(repo, revision=revision, ignore_patterns=_LOGS)))


def _is_outage(error: Exception) -> bool:
    """Returns whether the hub failed to answer, as against refusing what was asked."""
    if status := _get_status(error):
        return status >= HTTPStatus.INTERNAL_SERVER_ERROR or status in _TRY_LATER
    is_local = isinstance(error, OSError) and error.filename is not None  # Such as a full disk.
    return not (is_local or isinstance(error, InputError | utils.HFValidationError))


def _check_is_model(names: list[str]) -> None:
    has_vocabulary = any(name.startswith(f"{layout.VOCABULARY}/") for name in names)
    if not (has_vocabulary or layout.RUN_ARCHIVE in names):
        raise InputError(
            f"it has neither {layout.RUN_ARCHIVE} nor a {layout.VOCABULARY} folder, "
            "so it is no model of nested_structs or AllenNLP"
        )


def upload(
    repo: str,
    files: dict[str, Path],
    card: Callable[[str, str], str],
    message: str,
    private: bool = False,
    token: str | None = None,
) -> str:
    """Replaces the repository's model in one commit, and returns its address.

    `card` is given the repository's full name and its present card, and returns the new card.
    """
    api = huggingface_hub.HfApi()
    with _explain_failures(Location(f"hf://{repo}")), _hide_bars_off_terminal():
        url = str(api.create_repo(repo, token=token, private=private, exist_ok=True))
        repo = "/".join(url.split("/")[-2:])
        info = api.model_info(repo, token=token)
        if private and not info.private:
            raise InputError(f"{repo} exists and is public; make it private on the hub first")
        present = [file.rfilename for file in info.siblings or ()]
        old_card = ""
        if CARD in present:
            found = huggingface_hub.hf_hub_download(repo, CARD, token=token)
            old_card = Path(found).read_text(encoding="utf-8")
        contents: dict[str, str | bytes] = {name: str(path) for name, path in files.items()}
        contents[CARD] = card(repo, old_card).encode()
        additions = [huggingface_hub.CommitOperationAdd(*pair) for pair in contents.items()]
        deletions = [
            huggingface_hub.CommitOperationDelete(name)
            for name in present
            if name not in files and any(fnmatch(name, member) for member in _MEMBERS)
        ]
        api.create_commit(repo, [*additions, *deletions], commit_message=message, token=token)
    return url


@contextmanager
def _hide_bars_off_terminal() -> Iterator[None]:
    with ExitStack() as undo:
        if not (sys.stderr.isatty() or utils.are_progress_bars_disabled()):
            utils.disable_progress_bars()
            undo.callback(utils.enable_progress_bars)
        yield


def _get_status(error: Exception) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


@contextmanager
def _explain_failures(location: Location | None = None) -> Iterator[None]:
    """Turns the client's errors, which have no common class, into messages."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if _get_status(error) in (401, 403, 404):
            cause = (
                "the hub has no such model or revision, or you have no access to it "
                f"(status {_get_status(error)}). Check the name, and log in with `hf auth login`"
            )
        else:
            cause = f"the request to the hub failed: {str(error).strip()}"
        raise InputError(cause, location) from error
