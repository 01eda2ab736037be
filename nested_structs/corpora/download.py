"""Fetches a corpus's files from their pinned source, and checks them."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from nested_structs.errors import InputError

RETRIES = 3
_GIT_BLOB_ID_LENGTH = 40


@dataclass(frozen=True)
class Host:
    """A public folder at a fixed version, and what to tell a user who cannot reach it."""

    url: str
    otherwise: str

    def fetch(self, name: str, checksum: str | None, folder: Path) -> Path:
        """Downloads one file into `folder`. `checksum` is a SHA-256, or a git blob id.

        It is `None` for an archive that the host packs anew, whose contents the caller checks.
        """
        if checksum is None or len(checksum) != _GIT_BLOB_ID_LENGTH:
            return self._download(name, checksum, folder, progress=True)
        path = self._download(name, None, folder, progress=True)
        blob = b"blob %d\0" % path.stat().st_size + path.read_bytes()
        self._compare(name, hashlib.sha1(blob).hexdigest(), checksum)
        return path

    def fetch_all(self, names: Sequence[str], checksum: str, folder: Path) -> list[Path]:
        """Downloads small files into `folder`. `checksum` is the SHA-256 of them all, joined."""
        from tqdm import tqdm

        paths = [self._download(name, None, folder) for name in tqdm(names, unit=" files")]
        joined = b"".join(path.read_bytes() for path in paths)
        self._compare(f"{len(names)} files", hashlib.sha256(joined).hexdigest(), checksum)
        return paths

    def _download(
        self, name: str, sha256: str | None, folder: Path, progress: bool = False
    ) -> Path:
        import pooch
        from requests import RequestException

        url = f"{self.url}/{quote(name)}"
        files = pooch.Pooch(folder, "", {name: sha256}, {name: url}, retry_if_failed=RETRIES)
        narration = pooch.get_logger()
        level = narration.level
        narration.setLevel(logging.WARNING)
        try:
            downloader = pooch.HTTPDownloader(progressbar=progress, chunk_size=1 << 16)
            return Path(files.fetch(name, downloader=downloader))
        except RequestException as error:
            raise InputError(f"could not download {url} ({error}). {self.otherwise}") from error
        except ValueError as error:
            raise InputError(f"{url} has the wrong checksum. {error} {self.otherwise}") from error
        finally:
            narration.setLevel(level)

    def _compare(self, what: str, found: str, checksum: str) -> None:
        if found != checksum:
            raise InputError(
                f"the download of {what} from {self.url} has the checksum {found}, not "
                f"{checksum}: it was damaged, or the source has changed. {self.otherwise}"
            )


def make_github_url(repository: str, commit: str, folder: str) -> str:
    """Returns the address of a repository's folder at one commit."""
    return f"https://raw.githubusercontent.com/{repository}/{commit}/{quote(folder)}".removesuffix(
        "/"
    )
