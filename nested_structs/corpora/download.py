"""Fetches a corpus's files from their pinned source, and checks them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.parse import quote
from urllib.request import urlopen

from tqdm import tqdm

from nested_structs.errors import InputError

MAX_BYTES = 100_000_000
_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Source:
    """A public folder at a fixed version, and what to tell a user who cannot reach it."""

    url: str
    otherwise: str

    def fetch(self, name: str, checksum: str, folder: Path) -> Path:
        """Downloads one file into `folder`. `checksum` is a SHA-256, or a git blob id."""
        return self.fetch_all([name], checksum, folder)[0]

    def fetch_all(self, names: Sequence[str], checksum: str, folder: Path) -> list[Path]:
        """Downloads files into `folder`, once their joined contents match `checksum`."""
        label = names[0] if len(names) == 1 else f"{len(names)} files"
        with tqdm(desc=label, unit="B", unit_scale=True) as progress:
            contents = [self._read(name, progress, len(names) - i) for i, name in enumerate(names)]
        found = _digest(b"".join(contents), like=checksum)
        if found != checksum:
            raise InputError(
                f"the download of {label} from {self.url} has the checksum {found}, not "
                f"{checksum}: it was damaged, or the source has changed. {self.otherwise}"
            )
        for name, content in zip(names, contents, strict=True):
            (folder / name).write_bytes(content)
        return [folder / name for name in names]

    def _read(self, name: str, progress: tqdm, files_left: int) -> bytes:
        url = f"{self.url}/{quote(name)}"
        content = bytearray()
        try:
            with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
                if response.length:  # The total is exact at the last file, and a guess before it.
                    progress.total = progress.n + response.length * files_left
                while len(content) <= MAX_BYTES and (chunk := response.read(1 << 16)):
                    content += chunk
                    progress.update(len(chunk))
        except (OSError, HTTPException) as error:
            reason = getattr(error, "reason", error)
            raise InputError(f"could not download {url} ({reason}). {self.otherwise}") from error
        if len(content) > MAX_BYTES:
            raise InputError(f"{url} is far larger than the file we expect. {self.otherwise}")
        return bytes(content)


def on_github(repository: str, commit: str, folder: str) -> str:
    """The address of a repository's folder at one commit."""
    return f"https://raw.githubusercontent.com/{repository}/{commit}/{quote(folder)}"


def _digest(content: bytes, like: str) -> str:
    if len(like) == 2 * hashlib.sha1().digest_size:
        return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
    return hashlib.sha256(content).hexdigest()
